//! Branches, and merging the states of the paths that meet.

use cranelift_codegen::ir::Block;
use hathi_bytecode::Label;
use hathi_vm::ClassRef;

use super::Translator;
use super::emit::{Cond, Word};
use super::escape::Escape;
use super::state::{Position, State};
use super::value::{Hold, Payload, TagBits, Val, tags};
use crate::deopt::{Reason, Role};

/// A path whose block waits for the code that leads into a merge.
pub struct Edge {
    block: Block,
    state: State,
}

/// Which words of one value a block takes as parameters.
#[derive(Clone, Copy)]
pub struct Phi {
    position: Position,
    merged: Val,
    has_payload: bool,
    has_tag: bool,
}

impl Phi {
    pub fn merged(self) -> Val {
        self.merged
    }
}

/// What is known of a value that is one of these.
pub fn common_facts(values: impl Iterator<Item = Val> + Clone) -> Val {
    fn agreed<T: PartialEq>(mut facts: impl Iterator<Item = Option<T>>) -> Option<T> {
        facts.next().flatten().filter(|first| facts.all(|other| other.as_ref() == Some(first)))
    }
    let objects = values.clone().filter(|val| val.may_be(tags::OBJECT));
    let supertype = |one: Option<ClassRef>, other: Option<ClassRef>| {
        let (one, other) = one.zip(other)?;
        if one.is_a(other) { Some(other) } else { one.lineage().find(|ancestor| other.is_a(ancestor)) }
    };
    Val {
        class: objects.clone().map(|val| val.class).reduce(supertype).flatten(),
        is_exact: agreed(objects.map(Val::exact_class)).is_some(),
        form: agreed(values.clone().filter(|val| val.may_be(tags::ARRAY)).map(|val| val.form)),
        ..Val::unloaded(values.fold(0, |tags, val| tags | val.tags))
    }
}

impl Translator<'_> {
    /// Ends the path here for now.
    pub fn suspend(&mut self) -> Edge {
        self.is_live = false;
        Edge { block: self.ir.current(), state: self.state.clone() }
    }

    pub fn resume(&mut self, edge: Edge) {
        self.ir.switch(edge.block);
        (self.state, self.is_live, self.stub) = (edge.state, true, None);
        self.made.clear();
    }

    /// Ends the instruction, and the path, with a jump.
    pub fn go_to(&mut self, target: Label) {
        self.check_destructors(Reason::Destructor(target));
        if !self.close_loop(target) {
            let edge = self.suspend();
            self.frame_mut().waiting.entry(target).or_default().push(edge);
        }
    }

    /// Translates what happens if the test holds, which ends its path, and goes on with the case that it does not.
    pub fn when(&mut self, cond: Cond, translate: impl FnOnce(&mut Self)) {
        if let Cond::Always(answer) = cond {
            return if answer {
                translate(self)
            };
        }
        let (then, otherwise, label) = (self.ir.block(), self.ir.block(), self.frame().label);
        let rest = Edge { block: otherwise, state: self.state.clone() };
        self.ir.fork(cond, then, &[], otherwise);
        self.ir.switch(then);
        translate(self);
        self.frame_mut().label = label;
        self.resume(rest);
    }

    /// Like the other methods that end an instruction, this can give `None`; it never does.
    pub fn branch(&mut self, cond: Cond, target: Label) -> Option<()> {
        self.when(cond, |this| this.go_to(target));
        Some(())
    }

    pub fn jump(&mut self, target: Label) -> Option<()> {
        self.branch(Cond::Always(true), target)
    }

    /// Leaves the instruction to the interpreter's handler if the test holds.
    pub fn generally_if(&mut self, cond: Cond) {
        let (op, next) = (self.op(), self.next_label());
        self.when(cond, |this| {
            this.execute(op);
            if this.is_live {
                this.go_to(next);
            }
        });
    }

    /// Jumps to the target that an index gives, and past their end goes on.
    pub fn branch_by_index(&mut self, index: Word, targets: &[Option<Label>]) {
        let (otherwise, label, state) = (self.ir.block(), self.frame().label, self.state.clone());
        let mut blocks = std::collections::BTreeMap::new();
        let table: Vec<_> = targets
            .iter()
            .map(|target| target.map_or(otherwise, |target| *blocks.entry(target).or_insert_with(|| self.ir.block())))
            .collect();
        self.ir.jump_by_index(index, &table, otherwise);
        for (target, block) in blocks {
            self.resume(Edge { block, state: state.clone() });
            self.go_to(target);
            self.frame_mut().label = label;
        }
        self.resume(Edge { block: otherwise, state });
    }

    /// Goes on with all the paths that lead to this instruction.
    pub fn arrive(&mut self, label: Label) {
        self.frame_mut().label = label;
        if let Some(mut edges) = self.frame_mut().waiting.remove(&label) {
            edges.extend(self.is_live.then(|| self.suspend()));
            self.merge(edges);
        }
    }

    /// Gives a block parameters for the words of a value.
    pub fn phi(&mut self, block: Block, position: Position, facts: Val) -> Phi {
        let is_in_header =
            matches!(position, Position::Register(index) if self.state.registers[index].role != Role::Value);
        let (has_payload, has_tag) = (is_in_header || !facts.is(tags::BARE), facts.single_tag().is_none());
        let payload = match has_payload {
            false => Payload::Constant(0),
            true if facts.is(tags::FLOAT) => Payload::Float(self.ir.float_parameter(block)),
            true => Payload::Word(self.ir.parameter(block)),
        };
        let tag = if has_tag { TagBits::Word(self.ir.parameter(block)) } else { TagBits::Implied };
        Phi { position, merged: Val { payload, tag, ..facts }, has_payload, has_tag }
    }

    /// Jumps to a block that takes the frame's address, and then these.
    pub fn jump_with(&mut self, block: Block, phis: &[Phi]) {
        let mut arguments = vec![self.state.frame];
        for phi in phis {
            let val = if let Position::Register(index) = phi.position {
                self.load(index)
            } else {
                self.state.at(phi.position)
            };
            arguments.extend(
                phi.has_payload.then(|| if phi.merged.is(tags::FLOAT) { self.float(val) } else { self.word(val) }),
            );
            arguments.extend(phi.has_tag.then(|| self.tag(val)));
        }
        self.ir.jump(block, &arguments);
        self.is_live = false;
    }

    /// Keeps a cell removed only if it is so on every path, with the same holders.
    fn agree_on_cells(&mut self, edges: Vec<Edge>) -> Vec<Edge> {
        if edges.iter().all(|edge| edge.state.cells.is_empty() && edge.state.freed_ids.is_empty()) {
            return edges;
        }
        let signatures: Vec<_> = edges.iter().map(|edge| edge.state.signatures()).collect();
        let is_common = |signature| signatures.iter().all(|others| others.iter().any(|(_, other)| other == signature));
        let agreed = edges.into_iter().zip(&signatures).map(|(edge, own)| {
            self.resume(edge);
            let kept: Vec<_> =
                own.iter().filter(|(_, signature)| is_common(signature)).map(|&(cell, _)| cell).collect();
            self.keep_only(&kept, Escape::Merge);
            self.suspend()
        });
        agreed.collect()
    }

    pub fn merge(&mut self, mut edges: Vec<Edge>) {
        if edges.len() < 2 {
            return edges.pop().into_iter().for_each(|edge| self.resume(edge));
        }
        let registers = edges.iter().map(|edge| edge.state.registers.len()).max().unwrap_or(0);
        edges.iter_mut().for_each(|edge| edge.state.registers.resize(registers, super::state::Register::EMPTY));
        let edges = self.agree_on_cells(edges);
        let (block, mut merged) = (self.ir.block(), edges[0].state.clone());
        self.state.registers.clone_from(&merged.registers);
        merged.frame = self.ir.parameter(block);
        merged.has_released = edges.iter().any(|edge| edge.state.has_released);
        merged.search.take_if(|first| edges.iter().any(|edge| edge.state.search != Some(*first)));
        let (mut owned, mut stored, mut phis) = (Vec::new(), Vec::new(), Vec::new());
        for position in edges[0].state.holders().chain(edges[0].state.fields()) {
            let (values, first) = (edges.iter().map(|edge| edge.state.at(position)), merged.at(position));
            let stores = edges.iter().filter(|edge| edge.state.is_stored(position)).count();
            if values.clone().all(|val| val == first) && stores % edges.len() == 0 || first.removed().is_some() {
                continue;
            }
            let mut facts = common_facts(values.clone());
            let mut holds = values.clone().filter(|val| val.may_be(tags::COUNTED)).map(|val| val.hold);
            facts.hold = holds.next().filter(|&hold| holds.all(|other| other == hold)).unwrap_or(Hold::Owned);
            let is_loaded = values.clone().all(|val| val.payload != Payload::Unloaded);
            let is_stored = stores == edges.len() || !is_loaded && facts.hold == Hold::Owned;
            if let Position::Register(index) = position {
                merged.registers[index].is_stored = is_stored;
                stored.extend(is_stored.then_some(index));
            }
            owned.extend((facts.hold == Hold::Owned).then_some(position));
            let is_same = |val: Val| {
                (val.payload, val.tag) == (first.payload, first.tag)
                    && (val.tag != TagBits::Implied || val.tags == first.tags)
            };
            let val = if is_loaded && values.clone().all(is_same) {
                Val { payload: first.payload, tag: first.tag, ..facts }
            } else if is_stored && !(is_loaded && (facts.is(tags::INT) || facts.is(tags::FLOAT))) {
                facts
            } else {
                phis.push(self.phi(block, position, facts));
                phis[phis.len() - 1].merged
            };
            merged.set(position, val);
        }
        for edge in edges {
            self.resume(edge);
            owned.iter().for_each(|&position| self.own_at(position));
            stored.iter().for_each(|&register| self.store_register(register, Escape::Merge));
            self.jump_with(block, &phis);
        }
        self.resume(Edge { block, state: merged });
    }
}
