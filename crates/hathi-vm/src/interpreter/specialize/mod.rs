//! Choosing an instruction's special form, when it first runs.

mod calls;
mod names;
mod places;
mod resolve;

use hathi_bytecode::{BinaryOp, Cast, Code, Comparison, Dst, Fetch, Item, Label, Op, Operand, Temp, TypeMask};
use hathi_heap::{Key, ShapeId, Tag, Value};

pub use calls::type_tested_by;
pub use resolve::Resolved;

use super::Prepared;
use super::fast::Kind;
use super::instruction::{Branch, Instruction, Src, Word};
use crate::type_check::Tags;
use crate::{Function, Vm};

/// Why an instruction gets no special form now.
enum Refusal {
    Never,
    /// It names something that running it once may load or compute.
    NotYet,
}

type Chosen = Result<Instruction, Refusal>;

struct Specializer<'a> {
    vm: &'a mut Vm,
    function: &'a Function,
    code: &'a Code,
    prepared: &'a Prepared,
    label: Label,
    /// What `static`, or a class that is computed, is taken to mean.
    called: Option<crate::ClassRef>,
}

impl Vm {
    /// Rewrites the current instruction's twin, and says whether it did.
    pub(super) fn specialize(&mut self) -> bool {
        !self.observe_step() && self.rewrite(|specializer| specializer.choose())
    }

    /// Makes a comparison with an integer constant take other values too.
    pub(super) fn generalize_comparison(&mut self) {
        self.rewrite(|specializer| match *specializer.op(0).ok_or(Refusal::Never)? {
            Op::JumpCompare { test, when, left, right, target } => {
                Ok(specializer.branching(specializer.comparison(test, left, right), when, target))
            }
            _ => Err(Refusal::Never),
        });
    }

    fn rewrite(&mut self, choose: impl FnOnce(&mut Specializer) -> Chosen) -> bool {
        let (function, label) = (self.stack.frame().function_ref(), self.stack.frame().label());
        let chosen = self.unpark_or(&function, label, |vm| {
            let mut specializer = Specializer::new(vm, &function, label);
            match choose(&mut specializer) {
                Ok(twin) => Some(specializer.deciding_by_tag(twin)),
                Err(Refusal::Never) => Some(specializer.twin(Kind::General)),
                Err(Refusal::NotYet) => None,
            }
        });
        let Some(twin) = chosen else { return false };
        function.prepared().rewrite(label, twin);
        function.refresh_handler(label);
        true
    }
}

impl<'a> Specializer<'a> {
    fn new(vm: &'a mut Vm, function: &'a Function, label: Label) -> Self {
        Specializer { vm, function, code: &function.decl.code, prepared: function.prepared(), label, called: None }
    }

    /// Whether the twin may stand for later instructions too.
    fn may_fuse(&self) -> bool {
        self.function.site(self.label).is_none_or(|site| !site.is_alone)
    }

    /// The instruction this many after the one in hand, if the twin may stand for it.
    fn op(&self, distance: usize) -> Option<&'a Op> {
        self.code.ops.get(self.label.0 as usize + distance).filter(|_| distance == 0 || self.may_fuse())
    }

    fn twin(&self, kind: Kind) -> Instruction {
        Instruction { kind, ..Instruction::UNSEEN }.storing(self.prepared.dst(self.label), self.code.locals.len())
    }

    fn unary(&self, kind: Kind, a: Operand) -> Instruction {
        Instruction { a: self.src(a), ..self.twin(kind) }
    }

    fn binary(&self, kind: Kind, a: Operand, b: Operand) -> Instruction {
        Instruction { b: self.src(b), ..self.unary(kind, a) }
    }

    fn temp(&self, temp: Temp) -> Src {
        Src::register(self.code.locals.len() + temp.0 as usize)
    }

    fn src(&self, operand: Operand) -> Src {
        match operand {
            Operand::Local(local) => Src::register(local.0 as usize),
            Operand::Temp(temp) => self.temp(temp).consumed(),
            Operand::Peek(temp) => self.temp(temp),
            Operand::Const(constant) => self.prepared.constant(self.label, constant),
            Operand::This => Src::THIS,
        }
    }

    fn sources(&self, operands: impl Iterator<Item = Operand>) -> Word {
        self.prepared.keep(operands.map(|operand| self.src(operand)).collect::<Box<[Src]>>())
    }

    fn constant(&self, operand: Operand) -> Option<&'a Value> {
        if let Operand::Const(constant) = operand { Some(&self.code.constants[constant.0 as usize]) } else { None }
    }

    fn distance(&self, mut target: Label) -> i32 {
        // A loop's first instruction counts its rounds, so it is not passed over.
        if let Op::Jump { target: onward } = self.code.ops[target.0 as usize]
            && target > self.label
            && self.may_fuse()
        {
            target = onward;
        }
        (target.0 as i32 - self.label.0 as i32) * size_of::<Instruction>() as i32
    }

    fn branching(&self, test: Instruction, when: bool, target: Label) -> Instruction {
        Instruction { branch: Branch::when(when), jump: self.distance(target), ..test }
    }

    /// The test, doing the work of the next instruction too if that only jumps on its answer.
    fn testing(&self, test: Instruction) -> Instruction {
        let last = Label(self.label.0 + u32::from(test.fused));
        match (self.prepared.dst(last), self.op(usize::from(test.fused) + 1)) {
            (Dst::Temp(answer), Some(&Op::JumpIf { src, when, target })) if src == Operand::Temp(answer) => {
                Instruction { fused: test.fused + 1, ..self.branching(test, when, target) }
            }
            _ => test,
        }
    }

    /// A quicker twin in front of a branching test that most tags decide by themselves.
    fn deciding_by_tag(&self, test: Instruction) -> Instruction {
        const UNCOUNTED: u32 = (1 << Tag::Str as u32) - 1;
        let falsy = Tag::Null.bit() | Tag::False.bit();
        let (passes, fails) = match test.kind {
            _ if test.branch == Branch::Store || test.a.is_constant() => return test,
            Kind::HasTag => (test.c, !test.c),
            Kind::Truth => (Tag::True.bit(), falsy),
            Kind::Falsity => (falsy, Tag::True.bit()),
            _ => return test,
        };
        let decided = Tags::VALUES.bits() & if test.a.is_consumed() { UNCOUNTED } else { u32::MAX };
        let (jumps, stays) = if test.branch == Branch::IfTrue { (passes, fails) } else { (fails, passes) };
        Instruction {
            kind: Kind::JumpOnTag,
            dst: (u32::from(test.fused) + 1) * size_of::<Instruction>() as u32,
            cache: self.prepared.keep(test.choose_handler()),
            data: Word::pair(jumps & decided, stays & decided),
            ..test
        }
    }

    fn tag_test(&self, src: Operand, tags: u32) -> Instruction {
        Instruction { c: tags, ..self.unary(Kind::HasTag, src) }
    }

    fn choose(&mut self) -> Chosen {
        let op = self.op(0).ok_or(Refusal::Never)?;
        Ok(match *op {
            Op::Copy { dst, src } | Op::Move { dst, src } => match src {
                Operand::Temp(_) => self.unary(if dst == Dst::Discard { Kind::Free } else { Kind::Move }, src),
                _ if self.constant(src).is_some_and(|value| !value.is_counted()) => self.unary(Kind::Constant, src),
                _ if matches!(op, Op::Move { .. }) => return Err(Refusal::Never),
                _ => self.unary(Kind::Copy, src),
            },
            _ if let Some((local, tail)) = op.as_append() => self.binary(Kind::Append, Operand::Local(local), tail),
            Op::Binary { ref op, dst, left, right } => self.arithmetic(op, dst, left, right)?,
            Op::Compare { test, left, right, .. } => self.testing(self.comparison(test, left, right)),
            Op::Echo { src } => self.unary(Kind::Echo, src),
            Op::Spaceship { left, right, .. } => self.binary(Kind::Spaceship, left, right),
            Op::Not { src, .. } => self.testing(self.unary(Kind::Falsity, src)),
            Op::Cast { to: Cast::Bool, src, .. } => self.testing(self.unary(Kind::Truth, src)),
            Op::Cast { ref to, src, .. } => {
                let unchanged = match to {
                    Cast::Int => TypeMask::INT,
                    Cast::Float => TypeMask::FLOAT,
                    Cast::String => TypeMask::STRING,
                    Cast::Array => TypeMask::ARRAY,
                    Cast::Object | Cast::Bool => TypeMask::empty(),
                };
                Instruction {
                    c: Tags::of(unchanged).bits(),
                    data: Word::pointing_at(to),
                    ..self.unary(Kind::Cast, src)
                }
            }
            Op::BeginSilence { saved } => self.unary(Kind::BeginSilence, Operand::Peek(saved)),
            Op::EndSilence { saved } => self.unary(Kind::EndSilence, Operand::Peek(saved)),
            Op::Join { ref parts, .. } if let [left, right] = **parts => self.binary(Kind::Concat, left, right),
            Op::Join { ref parts, .. } => {
                Instruction { data: self.sources(parts.iter().copied()), ..self.twin(Kind::Join) }
            }

            Op::Jump { target } => {
                self.leaving(target).unwrap_or(Instruction { jump: self.distance(target), ..self.twin(Kind::Jump) })
            }
            Op::JumpIf { src, when, target } => self.branching(self.unary(Kind::Truth, src), when, target),
            Op::JumpIfNull { src: src @ Operand::Peek(temp), when: false, target } if matches!(self.op(1), Some(&Op::Copy { dst: Dst::Discard, src: Operand::Temp(freed) }) if freed == temp) => {
                self.branching(self.unary(Kind::Coalesce, src), false, target)
            }
            Op::JumpIfNull { src, when, target } => self.branching(self.tag_test(src, Tag::Null.bit()), when, target),
            Op::JumpCompare { test, when, left, right, target } => self.branching(
                self.range_test(test, when, left, right).unwrap_or_else(|| self.comparison(test, left, right)),
                when,
                target,
            ),
            Op::JumpIfPassed { parameter, target } => {
                self.branching(self.quiet_test(Operand::Local(parameter), Tag::Undef.bit()), false, target)
            }
            Op::Switch { src, ref table } => {
                let jump = -(self.label.0 as i32) * size_of::<Instruction>() as i32;
                Instruction { data: Word::pointing_at(&**table), jump, ..self.unary(Kind::Switch, src) }
            }
            Op::JumpUnlessAsserting { target } => {
                Instruction { jump: self.distance(target), ..self.twin(Kind::JumpUnlessAsserting) }
            }

            Op::GetLocal { mode: Fetch::Isset, src, .. } => {
                self.testing(self.quiet_test(src, Tags::VALUES.bits() & !Tag::Null.bit()))
            }
            Op::GetLocal { mode: Fetch::Empty, src, .. } => self.testing(self.unary(Kind::Falsity, src)),
            Op::GetLocal { mode: Fetch::Quiet, src, .. } => self.unary(Kind::Copy, src),
            Op::GetDim { mode, base, key, .. } => self.element(mode, base, key),
            Op::NewArray { ref items, .. } => self.literal(items)?,
            Op::IterStart { iterator, src, by_reference: false } => {
                Instruction { b: self.temp(iterator), ..self.unary(Kind::IterStart, src) }
            }
            Op::IterNext { iterator, value, key, by_reference: false, body } if value != Dst::Discard => {
                let b = match key {
                    Dst::Temp(temp) => self.src(Operand::Temp(temp)),
                    Dst::Local(local) => self.src(Operand::Local(local)),
                    Dst::Discard => Src::THIS,
                };
                Instruction {
                    a: self.temp(iterator),
                    b,
                    jump: self.distance(body),
                    c: self.vm.builtin_class("Generator").id.0,
                    ..self.twin(if key == Dst::Discard && matches!(value, Dst::Local(_)) {
                        Kind::IterValue
                    } else {
                        Kind::IterNext
                    })
                }
                .storing(value, self.code.locals.len())
            }
            Op::IterEnd { iterator } => self.unary(Kind::Free, Operand::Temp(iterator)),
            Op::Yield { key, value: Some(value), .. }
                if !self.function.decl.returns_reference && key != Some(Operand::This) =>
            {
                self.binary(Kind::Yield, value, key.unwrap_or(Operand::This))
            }
            _ => self.choose_named(op)?,
        })
    }

    fn quiet_test(&self, src: Operand, tags: u32) -> Instruction {
        Instruction { b: self.src(src), ..self.tag_test(src, tags) }
    }

    fn arithmetic(&self, op: &BinaryOp, dst: Dst, left: Operand, right: Operand) -> Chosen {
        let addend = match (op, self.constant(left), self.constant(right).and_then(Value::as_int)) {
            (BinaryOp::Add, None, int) => int,
            (BinaryOp::Sub, None, int) => int.and_then(i64::checked_neg),
            _ => None,
        };
        let kind = match op {
            _ if dst == Dst::Discard => return Err(Refusal::Never),
            _ if addend.is_some() => Kind::AddInt,
            BinaryOp::Add => Kind::Add,
            BinaryOp::Sub => Kind::Sub,
            BinaryOp::Mul => Kind::Mul,
            BinaryOp::Div => Kind::Div,
            BinaryOp::Mod => Kind::Mod,
            BinaryOp::BitAnd => Kind::BitAnd,
            BinaryOp::BitOr => Kind::BitOr,
            BinaryOp::BitXor => Kind::BitXor,
            BinaryOp::Shl => Kind::Shl,
            BinaryOp::Shr => Kind::Shr,
            BinaryOp::Concat => Kind::Concat,
            BinaryOp::Pow => Kind::Pow,
        };
        Ok(Instruction {
            cache: Word::pointing_at(op),
            data: Word(addend.unwrap_or(0) as u64),
            ..self.binary(kind, left, right)
        }
        .storing(dst, self.code.locals.len()))
    }

    fn comparison(&self, test: Comparison, left: Operand, right: Operand) -> Instruction {
        let singleton = |operand| {
            self.constant(operand).map(Value::tag).filter(|tag| matches!(tag, Tag::Null | Tag::False | Tag::True))
        };
        let tag_test = singleton(right).map(|tag| (left, tag)).or(singleton(left).map(|tag| (right, tag)));
        let kind = match (test, tag_test) {
            (Comparison::Identical, Some((src, tag))) => return self.tag_test(src, tag.bit()),
            (Comparison::NotIdentical, Some((src, tag))) => return self.tag_test(src, !tag.bit()),
            (Comparison::Identical, _) => Kind::Identical,
            (Comparison::NotIdentical, _) => Kind::NotIdentical,
            (Comparison::Equal, _) => Kind::Equal,
            (Comparison::NotEqual, _) => Kind::NotEqual,
            (Comparison::Less, _) => Kind::Less,
            (Comparison::LessOrEqual, _) => Kind::LessOrEqual,
        };
        self.binary(kind, left, right)
    }

    /// A comparison of a register with an integer constant, as the range of integers for which it jumps.
    fn range_test(&self, test: Comparison, when: bool, left: Operand, right: Operand) -> Option<Instruction> {
        let (src, bound, is_upper) = match (self.constant(left), self.constant(right)) {
            (None, Some(bound)) => (left, bound.as_int()?, true),
            (Some(bound), None) => (right, bound.as_int()?, false),
            _ => return None,
        };
        // At the extremes a range or its complement would be empty.
        let (below, above) = (bound.checked_sub(1)?, bound.checked_add(1)?);
        let (first, last) = match (test, is_upper) {
            (Comparison::Equal | Comparison::Identical, _) => (bound, bound),
            (Comparison::NotEqual | Comparison::NotIdentical, _) => (above, below),
            (Comparison::Less, true) => (i64::MIN, below),
            (Comparison::LessOrEqual, true) => (i64::MIN, bound),
            (Comparison::Less, false) => (above, i64::MAX),
            (Comparison::LessOrEqual, false) => (bound, i64::MAX),
        };
        let (first, last) = if when { (first, last) } else { (last.wrapping_add(1), first.wrapping_sub(1)) };
        Some(Instruction {
            cache: Word(first as u64),
            data: Word(last.wrapping_sub(first) as u64),
            ..self.unary(Kind::JumpIfInRange, src)
        })
    }

    /// The key, if it is a constant string that is not numeric.
    fn field_name(&self, key: Operand) -> Option<&'a hathi_heap::Str> {
        self.constant(key)?.as_str().filter(|name| hathi_heap::integer_key(name).is_none())
    }

    /// A key from code that runs, interned if it can be, since shapes and caches work best with those. Keys of an
    /// `eval` are not interned by the compiler, and only so many are here.
    fn hot_key(&self, name: &hathi_heap::Str) -> hathi_heap::Str {
        const MOST_BYTES: usize = 256 << 10;
        let spent = &self.vm.interned_key_bytes;
        hathi_heap::Str::find_interned(name).unwrap_or_else(|| {
            spent.set(spent.get().saturating_add(name.len() + 32));
            if spent.get() < MOST_BYTES { name.interned() } else { name.clone() }
        })
    }

    fn element(&self, mode: Fetch, base: Operand, key: Operand) -> Instruction {
        let kind = match (mode, self.field_name(key).is_some()) {
            (Fetch::Read | Fetch::List, true) => Kind::Field,
            (Fetch::Read | Fetch::List, false) => Kind::Element,
            (Fetch::Quiet, true) => Kind::QuietField,
            (Fetch::Quiet, false) => Kind::QuietElement,
            (Fetch::Isset, true) => Kind::IssetField,
            (Fetch::Isset, false) => Kind::IssetElement,
            (Fetch::Empty, _) => Kind::EmptyElement,
        };
        let twin = Instruction {
            c: (mode == Fetch::List).into(),
            data: self.field_name(key).map_or(Word(0), |name| self.prepared.keep(self.hot_key(name))),
            cache: Word::of_field(hathi_heap::Field::NONE),
            ..self.binary(kind, base, key)
        };
        if matches!(mode, Fetch::Isset | Fetch::Empty) { self.testing(twin) } else { twin }
    }

    fn shape_of(&self, items: &[Item]) -> Option<ShapeId> {
        let key = |item: &Item| {
            let key = self.constant(item.key?)?;
            key.as_int().map(Key::Int).or(key.as_str().map(|name| Key::normalized(self.hot_key(name))))
        };
        items.iter().map(key).collect::<Option<Vec<_>>>().and_then(ShapeId::for_keys)
    }

    fn literal(&self, items: &[Item]) -> Chosen {
        let values = || self.sources(items.iter().map(|item| item.value));
        if items.iter().all(|item| item.key.is_none()) {
            return Ok(Instruction { data: values(), ..self.twin(Kind::NewList) });
        }
        let Some(shape) = self.shape_of(items) else {
            let pairs = items
                .iter()
                .map(|item| Some([item.key?, item.value]))
                .collect::<Option<Vec<_>>>()
                .ok_or(Refusal::Never)?;
            return Ok(Instruction { data: self.sources(pairs.into_iter().flatten()), ..self.twin(Kind::NewKeyed) });
        };
        Ok(Instruction { data: values(), cache: self.prepared.keep(shape), ..self.twin(Kind::NewRecord) })
    }
}
