//! Choosing how each instruction is translated.

use hathi_bytecode::{Arguments, BinaryOp, Cast, ClassExpr, Dst, Fetch, Label, Op, Operand, Place, Root};
use hathi_vm::tier::{Probe, Resolved, offsets};

use super::Translator;
use super::value::{Val, tags};
use crate::deopt::{Reason, Role};
use crate::runtime::scalars;

impl Translator<'_> {
    pub fn op(&self) -> &'static Op {
        &self.code().ops[self.frame().label.0 as usize]
    }

    pub fn next_label(&self) -> Label {
        Label(self.frame().label.0 + 1)
    }

    pub fn resolve(&mut self) -> Option<Resolved> {
        let called = match self.op().class() {
            Some(ClassExpr::Static) => Some(self.expect_called_class()?),
            Some(ClassExpr::Dynamic(src)) if self.op().place().is_none() => Some(self.expect_computed_class(src)?),
            _ => None,
        };
        self.vm.resolve(self.frame().function, self.frame().label, called)
    }

    /// Whether compiled code has failed at the instruction for reasons that samples do not show.
    pub fn is_general(&self) -> bool {
        self.frame().function.site(self.frame().label).is_some_and(|site| site.is_general)
    }

    /// Whether the instruction gets no code, since it has not run. The interpreter passes over some that do little.
    pub fn is_left_out(&self) -> bool {
        let has_run = self.frame().function.site(self.frame().label).is_some_and(|site| site.has_run);
        !has_run && !self.is_cautious && !matches!(self.op(), Op::Jump { .. } | Op::Copy { src: Operand::Temp(_), .. })
    }

    pub fn translate_instruction(&mut self) {
        let (op, next) = (self.op(), self.next_label());
        (self.stub, self.size) = (None, self.size + 1);
        self.made.clear();
        self.state.search.take_if(|_| !super::searches::keeps_search(op));
        if self.is_left_out() {
            return self.exit(Reason::Unreached);
        }
        self.fail_at_random();
        let has_no_other_way = matches!(op, Op::Jump { .. } | Op::Return { .. } | Op::Call { .. });
        if self.is_general() && !has_no_other_way || self.translate_specially(op).is_none() {
            self.translate_generally(op);
        }
        if self.is_live && self.is_general() && std::mem::take(&mut self.state.has_released) {
            let is_due = self.attention(hathi_heap::machine::PAUSED_RELEASE);
            self.when(is_due, |this| {
                this.attend(next, super::escape::Escape::Operation);
                this.go_to(next);
            });
        } else if self.is_live {
            self.check_destructors(Reason::Destructor(next));
        }
    }

    fn translate_specially(&mut self, op: &'static Op) -> Option<()> {
        let result = match *op {
            Op::Copy { dst: Dst::Discard, src: Operand::Temp(_) } => Val::NULL,
            Op::Copy { src, .. } => self.lazy_operand(src).map(|val| self.take(src, val))?,
            Op::Move { src: Operand::Temp(temp), .. } => self.vacate(self.temp(temp)),
            _ if let Some((local, tail)) = op.as_append()
                && self.has_held_only(Probe::Operand(Operand::Local(local)), tags::STR) =>
            {
                let place = Place { root: Root::Local(local), steps: Box::default() };
                self.update(&BinaryOp::Concat, &place, tail, Dst::Discard)?;
                self.consume_operands();
                return Some(());
            }
            Op::Binary { op: BinaryOp::Concat, left, right, .. } if self.concat_converted(left, right).is_some() => {
                return Some(());
            }
            Op::Binary { op: BinaryOp::Concat, left, right, .. } => self.concat(left, right)?,
            Op::Binary { op: BinaryOp::Add, left, right, .. } if let Some(union) = self.union(left, right) => union,
            Op::Binary { ref op, left, right, .. } => {
                let (left, right) = (self.term(op, left)?, self.term(op, right)?);
                self.arithmetic(op, left, right)?
            }
            Op::BitNot { src, .. } => self.bit_not(src)?,
            Op::Compare { test, left, right, .. } => Val::boolean(self.comparison(test, left, right)?),
            Op::Spaceship { left, right, .. } => self.spaceship(left, right)?,
            Op::Not { src, .. } => Val::boolean(!self.condition(src)?),
            Op::Cast { to: Cast::Bool, src, .. } => Val::boolean(self.condition(src)?),
            Op::Cast { to: Cast::String, src, .. } if self.object_to_string(src).is_some() => return Some(()),
            Op::Cast { ref to, src, .. } => self.cast(to, src)?,
            Op::Join { ref parts, .. } if self.join_converted(parts).is_some() => return Some(()),
            Op::Join { ref parts, .. } => self.join(parts)?,
            Op::InstanceOf { src, class, .. } => {
                let is_instance = self.instance_of(src, class)?;
                // As on PHP, what named the class goes before the value.
                if let ClassExpr::Dynamic(Operand::Temp(named)) = class {
                    self.release_register(self.temp(named));
                }
                Val::boolean(is_instance)
            }
            Op::Echo { src } => self.echo(src)?,
            Op::Clone { src, .. } => self.duplicate(src)?,
            Op::BeginSilence { saved } => {
                let vm = self.vm_address();
                let [level] = self.ir.call(scalars::begin_silence as _, &[vm]);
                self.define(self.temp(saved), Role::Value, Val::int(level));
                Val::NULL
            }
            Op::EndSilence { saved } => {
                let level = self.vacate(self.temp(saved));
                let arguments = [self.vm_address(), self.word(level)];
                let [] = self.ir.call(scalars::end_silence as _, &arguments);
                Val::NULL
            }

            Op::Jump { target } => return self.jump(target),
            Op::JumpIf { src, when, target } => {
                return self.condition(src).and_then(|cond| self.end_with_branch(cond, when, target));
            }
            Op::JumpIfNull { src, when, target } => return self.jump_if_null(src, when, target),
            Op::JumpCompare { test, when, left, right, target } => {
                return self.comparison(test, left, right).and_then(|cond| self.end_with_branch(cond, when, target));
            }
            Op::Switch { src, ref table } => return self.switch(src, table),
            Op::JumpUnlessAsserting { target } => {
                let vm = self.vm_address();
                let assertions = self.ir.load(vm, offsets::VM_ASSERTIONS);
                let is_asserting = self.ir.equals(assertions, 1);
                return self.branch(!is_asserting, target);
            }
            Op::JumpIfPassed { parameter, target } => {
                let val = self.load(self.local(parameter));
                let is_passed = self.has_tags(val, !tags::UNDEF);
                return self.branch(is_passed, target);
            }

            Op::GetLocal { mode, src, .. } => {
                self.quiet_operand(src).and_then(|val| self.fetched(val, mode, Probe::Operand(src)))?
            }
            Op::GetDim { mode, base, key, .. } if self.read_offset(base, key, mode).is_some() => return Some(()),
            Op::GetProperty { ref mode, base, name, .. } if self.read_overloaded(base, name, mode).is_some() => {
                return Some(());
            }
            Op::GetDim { mode, base, key, .. } => {
                let container = self.base(base, mode)?;
                let element = self.element(container, Probe::Operand(base), key, mode, 1)?;
                self.fetched(element, mode, Probe::Level(1))?
            }
            Op::GetProperty { mode, base, name, .. } => {
                let object = self.base(base, mode)?;
                let property = self.property(object, Probe::Operand(base), name, mode, 1)?;
                self.fetched(property, mode, Probe::Level(1))?
            }
            Op::GetStatic { mode, .. } => {
                self.static_value().and_then(|val| self.fetched(val, mode, Probe::Level(0)))?
            }
            Op::GetClassName { class: ClassExpr::Dynamic(object), .. } => self.class_name(object)?,
            Op::GetConstant { .. } | Op::GetClassConstant { .. } | Op::GetClassName { .. } => self.named_constant()?,

            Op::Assign { dst: Dst::Discard, ref place, value } if self.write_overloaded(place, value).is_some() => {
                return Some(());
            }
            Op::Assign { dst, ref place, value } => self.assign(place, value, dst)?,
            Op::AssignOp { ref op, dst, ref place, value } => self.update(op, place, value, dst)?,
            Op::Increment { kind, ref place, .. } => self.increment(kind, place)?,
            Op::MakeRef { ref place, .. } => self.reference(place)?,
            Op::BindRef { dst: Dst::Discard, ref place, reference } => self.bind(place, reference)?,
            Op::BindStatic { local, index, target } => return self.bind_static(local, index, target),
            Op::Unset { ref place } => self.unset(place)?,
            Op::NewArray { ref items, .. } => self.literal(items)?,
            Op::ArrayAdd { array, item } => self.add_item(array, item)?,
            Op::ArraySpread { array, src } => self.spread_items(array, src)?,

            Op::IterStart { iterator, src, by_reference: false } => return self.start_iteration(iterator, src),
            Op::IterNext { iterator, value, key, by_reference: false, body } => {
                return self.next_element(iterator, value, key, body);
            }
            Op::IterNext { iterator, value, key, body, .. } => return self.next_reference(iterator, value, key, body),
            Op::IterEnd { iterator } => return self.end_iteration(iterator),

            Op::InitFunction { callee, .. } | Op::InitStaticMethod { callee, .. } => return self.init_named(callee),
            Op::InitMethod { callee, object, name } => return self.init_method(callee, object, name),
            Op::InitDynamic { callee, target } => return self.init_closure(callee, target),
            Op::InitNew { callee, .. } => return self.init_new(callee),
            Op::Argument { callee, position, ref place, .. } => match self.takes_reference(callee, position)? {
                true => self.reference(place)?,
                false => self.read_place(place, place.steps.len(), Fetch::Read)?,
            },
            Op::Call { callee, arguments: Arguments::Positional { count, .. }, wants, .. } => {
                return self.call(callee, count as usize, wants);
            }
            Op::AddArgument { callee, name, value, .. } => self.add_argument(callee, name, value)?,
            Op::SpreadArguments { callee, src } => self.spread_arguments(callee, src)?,
            Op::Call { callee, arguments: Arguments::Collected, wants, .. } => {
                return self.call_collected(callee, wants);
            }
            Op::CheckParameter { parameter } => self.check_parameter(parameter)?,
            Op::MakeClosure { index, .. } => self.make_closure(index)?,
            Op::CheckReturn { src, .. } => self.check_return(src)?,
            Op::Yield { key, value: Some(value), .. } => return self.yield_element(key, value),
            Op::Return { src } => return self.leave(src),
            _ => return None,
        };
        self.finish(result);
        Some(())
    }
}
