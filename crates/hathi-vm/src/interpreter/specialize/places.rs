//! Special forms of instructions that have a [`Place`].

use hathi_bytecode::{BinaryOp, ClassExpr, Comparison, Dst, Increment, Op, Operand, Place, Position, Root, Step};
use hathi_heap::Str;

use super::{Chosen, Refusal, Specializer};
use crate::interpreter::fast::Kind;
use crate::interpreter::instruction::{Instruction, Word};
use crate::interpreter::sites::{FastPath, FastStart, FastStep, FieldStep, Site};

/// The operand that a place starts from, unless it starts from a name.
fn root_operand(place: &Place) -> Option<Operand> {
    match place.root {
        Root::Local(local) => Some(Operand::Local(local)),
        Root::Value(operand @ (Operand::This | Operand::Temp(_) | Operand::Peek(_))) => Some(operand),
        _ => None,
    }
}

/// What an increment adds, and what its result has more than the old value.
fn amounts(kind: Increment) -> (i32, i32) {
    match kind {
        Increment::PreIncrement => (1, 1),
        Increment::PreDecrement => (-1, -1),
        Increment::PostIncrement => (1, 0),
        Increment::PostDecrement => (-1, 0),
    }
}

impl<'a> Specializer<'a> {
    pub(super) fn choose_write(&mut self, op: &'a Op) -> Chosen {
        Ok(match *op {
            Op::Assign { ref place, value, .. } => match (root_operand(place), &place.steps[..]) {
                (Some(local @ Operand::Local(_)), &[Step::Dim(key)]) if self.field_name(key).is_none() => {
                    Instruction { c: self.src(value).bits(), ..self.binary(Kind::SetElement, local, key) }
                }
                (Some(local @ Operand::Local(_)), &[Step::Dim(key)]) if let Some(name) = self.field_name(key) => {
                    Instruction {
                        data: self.prepared.keep(self.field_step(name)),
                        ..self.binary(Kind::SetField, local, value)
                    }
                }
                (Some(local @ Operand::Local(_)), [Step::Append]) => self.binary(Kind::Push, local, value),
                (Some(base @ (Operand::Local(_) | Operand::This)), &[Step::Property(name)])
                    if self.constant(name).is_some() =>
                {
                    Instruction { b: self.src(value), ..self.on_property(Kind::SetProperty, base, name)? }
                }
                _ => Instruction { b: self.src(value), ..self.on_path(Kind::AssignPath, place)? },
            },
            Op::AssignOp { ref op, dst, ref place, value } => match (place.root, &place.steps[..], dst) {
                (Root::Local(local), [], Dst::Discard) if *op == BinaryOp::Concat => {
                    self.binary(Kind::Append, Operand::Local(local), value)
                }
                (Root::Local(local), [], Dst::Discard) => {
                    self.arithmetic(op, Dst::Local(local), Operand::Local(local), value)?
                }
                _ => {
                    let twin = Instruction {
                        b: self.src(value),
                        cache: Word::pointing_at(op),
                        ..self.on_path(Kind::UpdatePath, place)?
                    };
                    let index = |step: &Step| match *step {
                        Step::Dim(key) if self.field_name(key).is_none() && key != Operand::This => {
                            Some(self.src(key).bits())
                        }
                        _ => None,
                    };
                    match (place.root, place.steps.iter().map(index).collect::<Option<Vec<_>>>().as_deref()) {
                        (Root::Local(local), Some(&[c, ref inner @ ..]))
                            if inner.len() < 2
                                && dst == Dst::Discard
                                && matches!(op, BinaryOp::Add | BinaryOp::Sub) =>
                        {
                            let (a, jump) =
                                (self.src(Operand::Local(local)), inner.first().map_or(0, |&index| index as i32));
                            Instruction { kind: Kind::UpdateInLists, a, c, jump, ..twin }
                        }
                        _ => twin,
                    }
                }
            },
            Op::Increment { kind, dst, ref place } => self.increment(kind, dst, place)?,
            Op::MakeRef { ref place, .. }
                if let (Root::Variable { scope: hathi_bytecode::Scope::Global, name }, []) =
                    (place.root, &place.steps[..]) =>
            {
                Instruction { data: Word::pointing_at(self.name(name)?), ..self.twin(Kind::GlobalReference) }
            }
            Op::MakeRef { ref place, .. } => self.on_path(Kind::ReferencePath, place)?,
            Op::BindRef { dst: Dst::Discard, ref place, reference: reference @ Operand::Temp(_) } => {
                match (place.root, &place.steps[..]) {
                    (Root::Local(local), []) => self.binary(Kind::Bind, Operand::Local(local), reference),
                    _ => return Err(Refusal::Never),
                }
            }
            Op::Unset { ref place } => self.on_path(Kind::UnsetPath, place)?,
            Op::Argument { dst, callee, position: Position::Index(index @ ..63), ref place }
                if dst == Dst::Temp(callee.argument(index)) =>
            {
                // A function called by name is always the same one, so what it takes by value needs no asking.
                let is_by_value = self.is_called_by_name(callee) && !self.callee_takes_reference(callee, index);
                let twin = match (root_operand(place), &place.steps[..]) {
                    (Some(local @ Operand::Local(_)), []) if is_by_value => return Ok(self.unary(Kind::Copy, local)),
                    (Some(base), &[Step::Property(name)]) if is_by_value && self.constant(name).is_some() => {
                        return self.on_property(Kind::Property, base, name);
                    }
                    (Some(local @ Operand::Local(_)), []) => self.unary(Kind::LocalArgument, local),
                    _ if self.callee_takes_reference(callee, index) => self.on_path(Kind::PathArgument, place)?,
                    (Some(base), &[Step::Property(name)]) if self.constant(name).is_some() => {
                        self.on_property(Kind::PropertyArgument, base, name)?
                    }
                    (Some(base), &[Step::Dim(key)]) => {
                        let kind =
                            if self.field_name(key).is_some() { Kind::FieldArgument } else { Kind::ElementArgument };
                        Instruction { kind, ..self.element(hathi_bytecode::Fetch::Read, base, key) }
                    }
                    _ => self.on_path(Kind::PathArgument, place)?,
                };
                Instruction { fused: index as u8, ..twin }
            }
            _ => self.choose_call(op)?,
        })
    }

    fn field_step(&self, name: &Str) -> FieldStep {
        FieldStep::new(self.hot_key(name))
    }

    fn callee_takes_reference(&self, callee: hathi_bytecode::Temp, index: u32) -> bool {
        self.vm.stack.at(self.vm.callee_at(callee)).function().takes_reference(index as usize)
    }

    fn increment(&mut self, kind: Increment, dst: Dst, place: &Place) -> Chosen {
        let (step, in_result) = amounts(kind);
        let (Root::Local(local), []) = (place.root, &place.steps[..]) else {
            return Ok(Instruction {
                cache: Word::pair(step as u32, in_result as u32),
                ..self.on_path(Kind::IncrementPath, place)?
            });
        };
        let counter = Operand::Local(local);
        let twin = Instruction {
            data: Word(i64::from(step) as u64),
            cache: Word(i64::from(in_result) as u64),
            ..self.unary(Kind::Increment, counter)
        };
        Ok(match self.op(1) {
            Some(&Op::JumpCompare {
                test: Comparison::Less,
                when: true,
                left,
                right: bound @ (Operand::Local(_) | Operand::Const(_)),
                target,
            }) if (left, step, dst) == (counter, 1, Dst::Discard) && bound != counter => {
                Instruction { kind: Kind::IncrementAndLoop, b: self.src(bound), jump: self.distance(target), ..twin }
            }
            _ => twin,
        })
    }

    fn on_path(&mut self, kind: Kind, place: &Place) -> Chosen {
        let start = match (place.root, root_operand(place), place.steps.first()) {
            (Root::Static { class: ClassExpr::Static, name }, ..) => {
                FastStart::Late(Site::new(self.name(name)?.clone(), self.function.scope))
            }
            (Root::Static { class, name }, ..) => FastStart::Static(self.static_property(class, name)?),
            (Root::Local(_), Some(operand), _) | (_, Some(operand), Some(Step::Property(_))) => {
                FastStart::Register(self.src(operand))
            }
            _ => return Err(Refusal::Never),
        };
        // Giving up after an append would append twice.
        let appends_early = place.steps.iter().rev().skip(1).any(|step| *step == Step::Append);
        if appends_early
            || matches!(start, FastStart::Static(property) if !property.is_settable_from(self.function.scope))
        {
            return Err(Refusal::Never);
        }
        let mut consumed = if let FastStart::Register(src) = start { vec![src] } else { Vec::new() };
        let mut steps = Vec::new();
        for &step in &place.steps {
            steps.push(match step {
                Step::Append => FastStep::Append,
                Step::Dim(key) => match self.field_name(key) {
                    Some(name) => FastStep::Field(self.field_step(name)),
                    None => FastStep::Index(self.src(key)),
                },
                Step::Property(name @ Operand::Const(_)) => {
                    FastStep::Property(Site::new(self.name(name)?.clone(), self.function.scope), None)
                }
                Step::Property(name) => {
                    FastStep::Property(Site::new(Str::empty(), self.function.scope), Some(self.src(name)))
                }
            });
            if let Step::Dim(operand) | Step::Property(operand) = step {
                consumed.push(self.src(operand));
            }
        }
        consumed.retain(|src| src.is_consumed());
        Ok(Instruction {
            data: self.prepared.keep(FastPath { start, steps: steps.into(), consumed: consumed.into() }),
            ..self.twin(kind)
        })
    }
}
