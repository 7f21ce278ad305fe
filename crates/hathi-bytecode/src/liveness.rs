//! Which temporaries hold something at each instruction. Computing this also verifies the code.

use crate::{Arguments, Code, Dst, Effect, FRAME_HEADER, Handler, HandlerKind, Label, Op, Operand, Temp};

/// What a live temporary holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    Value,
    /// The start of a pending call's frame header.
    Callee,
    /// The error level that `@` saved.
    Silence,
}

/// The live temporaries at one point, lowest first.
pub type LiveSet = Vec<(Temp, Holds)>;

/// One temporary on top of a set of lower ones. Sets share their tails, so deep nesting stays linear.
#[derive(Clone, Copy, Debug)]
struct Node {
    temp: Temp,
    holds: Holds,
    below: SetId,
}

/// An index into the nodes, plus one; zero is the empty set.
type SetId = u32;

/// The live temporaries of a body of code.
#[derive(Debug)]
pub struct Liveness {
    nodes: Vec<Node>,
    /// For each instruction that can be reached: the set before it, and the set once it has consumed its inputs.
    sets: Vec<Option<(SetId, SetId)>>,
}

type Checked<T> = Result<T, String>;

impl Liveness {
    /// Fails, naming the instruction, if the code breaks a rule of the instruction set.
    pub fn of(code: &Code) -> Checked<Liveness> {
        let mut liveness = Liveness { nodes: Vec::new(), sets: vec![None; code.ops.len()] };
        let mut work = if code.ops.is_empty() { Vec::new() } else { vec![(Label(0), 0)] };
        let mut handlers: Vec<_> =
            code.handlers.iter().filter(|handler| handler.kind != HandlerKind::InsideFinally).collect();
        handlers.sort_by_key(|handler| handler.range.start);
        while let Some((label, set)) = work.pop() {
            liveness
                .visit(code, &handlers, label, set, &mut work)
                .map_err(|fault| format!("instruction {}: {fault}", label.0))?;
        }
        Ok(liveness)
    }

    /// The temporaries that are live before the instruction starts.
    pub fn before(&self, label: Label) -> LiveSet {
        self.list(self.sets[label.0 as usize].map_or(0, |sets| sets.0))
    }

    /// The temporaries that the frame owns while the instruction calls, is suspended or throws.
    pub fn during(&self, label: Label) -> LiveSet {
        self.list(self.sets[label.0 as usize].map_or(0, |sets| sets.1))
    }

    /// `handlers` are in the order in which their ranges start.
    /// As [`Liveness::during`], highest first and without allocating.
    #[inline]
    pub fn each_during(&self, label: Label) -> impl Iterator<Item = (Temp, Holds)> {
        self.members(self.sets[label.0 as usize].map_or(0, |sets| sets.1))
    }

    #[inline]
    fn members(&self, set: SetId) -> impl Iterator<Item = (Temp, Holds)> {
        std::iter::successors(self.top(set), |node| self.top(node.below)).map(|node| (node.temp, node.holds))
    }

    fn visit(
        &mut self,
        code: &Code,
        handlers: &[&Handler],
        label: Label,
        mut set: SetId,
        work: &mut Vec<(Label, SetId)>,
    ) -> Checked<()> {
        let op = code.ops.get(label.0 as usize).ok_or("control runs off the end")?;
        if let Some((known, _)) = self.sets[label.0 as usize] {
            let agree = known == set || self.list(known) == self.list(set);
            return if agree { Ok(()) } else { Err(format!("{:?} meets {:?}", self.list(known), self.list(set))) };
        }
        let before = set;
        let later = &handlers[handlers.partition_point(|handler| handler.range.start < label)..];
        for handler in later.iter().take_while(|handler| handler.range.start == label) {
            work.push((handler.target, self.define(code, set, handler.temp, Holds::Value)?));
        }

        let mut effects = Vec::new();
        op.effects(&mut |effect| effects.push(effect));
        for effect in &effects {
            if let Effect::Reads(Operand::Peek(temp)) = *effect {
                self.consume(set, temp)?;
            }
        }
        for effect in effects.iter().rev() {
            if let Effect::Reads(Operand::Temp(temp)) = *effect {
                set = self.consume(set, temp)?;
            }
        }
        set = self.consume_implied(op, set)?;
        self.sets[label.0 as usize] = Some((before, set));

        let during = set;
        set = self.define_implied(code, op, set)?;
        for effect in &effects {
            if let Effect::Writes(Dst::Temp(temp)) = *effect {
                set = self.define(code, set, temp, Holds::Value)?;
            }
        }
        for effect in effects {
            if let Effect::JumpsTo(target) = effect {
                work.push((target, set));
            }
        }
        if op.falls_through() {
            work.push((Label(label.0 + 1), if matches!(op, Op::IterNext { .. }) { during } else { set }));
        }
        match op {
            Op::Return { .. } | Op::ReturnRef { .. } if set != 0 => Err(format!("{:?} left live", self.list(set))),
            _ => Ok(()),
        }
    }

    fn consume_implied(&mut self, op: &Op, mut set: SetId) -> Checked<SetId> {
        match *op {
            Op::Call { callee, arguments, .. } => {
                let count = if let Arguments::Positional { count, .. } = arguments { count } else { 1 };
                for index in (0..count).rev() {
                    set = self.consume(set, callee.argument(index))?;
                }
                set = self.consume(set, callee)?;
                match self.top(set) {
                    Some(node) if node.temp > callee => Err(format!("{:?} is live above the callee", node.temp)),
                    _ => Ok(set),
                }
            }
            Op::MakeCallable { callee: temp, .. } | Op::EndSilence { saved: temp } => self.consume(set, temp),
            Op::IterEnd { iterator } => {
                set = self.consume(set, iterator.next())?;
                self.consume(set, iterator)
            }
            _ => Ok(set),
        }
    }

    fn define_implied(&mut self, code: &Code, op: &Op, set: SetId) -> Checked<SetId> {
        match *op {
            Op::InitFunction { callee, .. }
            | Op::InitMethod { callee, .. }
            | Op::InitStaticMethod { callee, .. }
            | Op::InitDynamic { callee, .. }
            | Op::InitNew { callee, .. }
            | Op::InitParentHook { callee, .. } => self.define(code, set, callee, Holds::Callee),
            Op::BeginSilence { saved } => self.define(code, set, saved, Holds::Silence),
            Op::IterStart { iterator, .. } => {
                let set = self.define(code, set, iterator, Holds::Value)?;
                self.define(code, set, iterator.next(), Holds::Value)
            }
            _ => Ok(set),
        }
    }

    fn define(&mut self, code: &Code, set: SetId, temp: Temp, holds: Holds) -> Checked<SetId> {
        let end = |temp: Temp, holds| temp.0 + if holds == Holds::Callee { FRAME_HEADER } else { 1 };
        if end(temp, holds) > code.temps {
            return Err(format!("{temp:?} is outside the frame"));
        }
        let (below, above) = self.split(set, temp);
        let overlaps_below = self.top(below).is_some_and(|node| end(node.temp, node.holds) > temp.0);
        if overlaps_below || above.last().is_some_and(|node| node.temp.0 < end(temp, holds)) {
            return Err(format!("{temp:?} is defined while it is live"));
        }
        let set = self.stack(below, &[Node { temp, holds, below }]);
        Ok(self.stack(set, &above))
    }

    fn consume(&mut self, set: SetId, temp: Temp) -> Checked<SetId> {
        let (rest, above) = self.split(set, temp);
        let node = self.top(rest).filter(|node| node.temp == temp).ok_or_else(|| format!("{temp:?} is not live"))?;
        Ok(self.stack(node.below, &above))
    }

    /// Takes the temporaries above `temp` off the set, highest first.
    fn split(&self, mut set: SetId, temp: Temp) -> (SetId, Vec<Node>) {
        let mut above = Vec::new();
        while let Some(node) = self.top(set).filter(|node| node.temp > temp) {
            above.push(node);
            set = node.below;
        }
        (set, above)
    }

    /// Puts temporaries, given highest first, on top of the set.
    fn stack(&mut self, set: SetId, above: &[Node]) -> SetId {
        above.iter().rev().fold(set, |below, node| {
            self.nodes.push(Node { below, ..*node });
            self.nodes.len() as SetId
        })
    }

    #[inline]
    fn top(&self, set: SetId) -> Option<Node> {
        set.checked_sub(1).map(|index| self.nodes[index as usize])
    }

    fn list(&self, set: SetId) -> LiveSet {
        let mut list: LiveSet = self.members(set).collect();
        list.reverse();
        list
    }
}
