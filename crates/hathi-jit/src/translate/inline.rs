//! Inlining. The callee's frame gets its usual place in the state, and is written to the stack only if something has to see it.

use hathi_bytecode::{CaptureMode, Initializer, Label, Local, Operand};
use hathi_heap::machine::{ARRAY_LENGTH, LIST_SLOTS, OBJECT_SLOTS, REFERENCE_CONTENT, SLOT_BYTES};
use hathi_vm::Function;
use hathi_vm::tier::FrameFlags;

use super::Translator;
use super::calls::Pending;
use super::escape::MOST_FIELDS;
use super::state::Register;
use super::value::{Hold, Val, tags};
use crate::deopt::{Reason, Role};
use crate::report::Named;

/// Sizes, in bytecode instructions that have run. A tiny function is no larger in line than its call would be.
const TINY: u32 = 8;
const SMALL: u32 = 30;
/// For a function that is given a removed cell, which may then stay removed.
const MEDIUM: u32 = 70;
/// Of all that one unit inlines, besides what is tiny.
const BUDGET: u32 = 240;
const MOST_DEPTH: usize = 6;

impl Translator<'_> {
    fn size_of(&self, function: &Function) -> u32 {
        let has_run = |&label: &u32| self.is_cautious || function.site(Label(label)).is_some_and(|site| site.has_run);
        (0..function.decl.code.ops.len() as u32).filter(has_run).count() as u32
    }

    /// Why a call, which has so many possible callees, is not to be inlined.
    pub fn refusal_to_inline(&self, call: Pending, function: &Function, cases: usize) -> Option<&'static str> {
        const MOST_OPS: usize = 150;
        let code = &function.decl.code;
        if !function.can_compile_calls()
            || code.ops.len() > MOST_OPS
            || code.locals.len() + code.temps as usize > MOST_OPS
        {
            return Some(if function.can_compile_calls() {
                "it is too large"
            } else {
                "it is a generator, or returns or collects references"
            });
        }
        let (size, recursion) =
            (self.size_of(function), self.frames.iter().filter(|frame| std::ptr::eq(frame.function, function)).count());
        let is_given_cell = call.registers().any(|register| self.state.registers[register].value.removed().is_some());
        let is_rare = self.frame().function.site(self.frame().label).is_some_and(|site| site.is_rare());
        let has_failed = |(op, label): (&hathi_bytecode::Op, u32)| {
            matches!(op, hathi_bytecode::Op::Return { .. })
                && function.site(Label(label)).is_some_and(|site| site.is_general)
        };
        let most = match cases {
            _ if is_rare => TINY,
            1 if is_given_cell => MEDIUM,
            1 => SMALL,
            _ => 2 * SMALL / cases.max(3) as u32,
        };
        let has_registers = function.takes_plainly(call.count)
            || function.takes_in_spare_locals(call.count)
            || function.takes_in_list(call.count) && call.count <= MOST_FIELDS;
        Some(match () {
            () if !has_registers => "it is not given one argument for each parameter",
            () if size == 0 => "it has not been sampled",
            () if size > most => "it is too large",
            () if recursion > 1 || recursion == 1 && (self.frames.len() > 1 || !self.frame().loops.is_empty()) => {
                "it is recursive"
            }
            () if self.frames.len() > MOST_DEPTH
                || self.inlined_size + size > if size <= TINY { 2 * BUDGET } else { BUDGET } =>
            {
                "enough has been inlined"
            }
            () if super::may_get_extras(function) => "it changes variables by name, or loops by reference",
            () if code.ops.iter().zip(0..).any(has_failed) => "it frees objects with destructors",
            () => return None,
        })
    }

    /// Checks an argument for a parameter that is taken by reference.
    pub fn admit_reference(&mut self, reference: Val, check: Option<&'static hathi_vm::TypeCheck>) -> Option<()> {
        let reference = self.expect(reference, tags::REF)?;
        if check.is_some() {
            let address = self.word(reference);
            let content = self.load_value(address, REFERENCE_CONTENT, tags::VALUES, Hold::Heap);
            self.admit(content, check, None)?;
        }
        Some(())
    }

    /// Checks that the closure at a header has all the variables that its function captures, and borrows them.
    pub fn captured(&mut self, header: usize, function: &Function) -> Option<Vec<(Local, Val)>> {
        let captures = &function.decl.captures;
        if captures.is_empty() {
            return Some(Vec::new());
        }
        let closure = (self.state.registers[header + 2].role == Role::Word).then(|| self.load(header + 2))?;
        if let Some((.., values)) = self.removed_closure(closure, header + 2) {
            return Some(captures.iter().map(|capture| capture.inner).zip(values).collect());
        }
        let closure = self.word(closure);
        let list = self.ir.load(closure, OBJECT_SLOTS + self.vm.closure_offsets().captured);
        let is_whole = self.ir.holds32(list, ARRAY_LENGTH, captures.len() as u32);
        self.guard(is_whole);
        let load = |(capture, position): (&hathi_bytecode::Capture, i32)| {
            let val = self.load_value(
                list,
                LIST_SLOTS + position * SLOT_BYTES,
                tags::VALUES | tags::REF | tags::UNINIT,
                Hold::Register(header + 2),
            );
            Some((
                capture.inner,
                self.expect(val, if capture.mode == CaptureMode::Reference { tags::REF } else { tags::VALUES })?,
            ))
        };
        captures.iter().zip(0..).map(load).collect()
    }

    /// What a parameter is when no argument is passed.
    pub fn default_of(&self, function: &Function, index: usize) -> Val {
        match &function.decl.parameters[index].default {
            Some(Initializer::Value(default)) => self.constant(default),
            _ => Val::UNDEF,
        }
    }

    /// Ends the instruction, unless it gives `None`.
    pub fn inline(&mut self, call: Pending, function: &'static Function) -> Option<()> {
        let line = self.line();
        if let Some(refusal) = self.refusal_to_inline(call, function, 1) {
            self.remark(|| format!("{} is not inlined at line {line}: {refusal}", Named(function)));
            return None;
        }
        for index in 0..call.count {
            if function.takes_reference(index) {
                let reference = self.load(call.argument(index));
                self.admit_reference(reference, function.parameter_check(index))?;
            } else {
                self.admit_argument(call, index, Some(function))?;
            }
        }
        let captured = self.captured(call.header, function)?;
        self.remark(|| format!("{} is inlined at line {line}", Named(function)));
        self.inlined_size += self.size_of(function);
        let fixed = function.fixed_parameters();
        let list = function.is_variadic().then(|| self.take_as_list(call.argument(fixed)..call.argument(call.count)));
        let call = Pending { count: if list.is_some() { call.count.min(fixed) } else { call.count }, ..call };
        self.complete_header(call);
        let registers = self.state.registers.len();
        self.push_frame(function, call.header);
        self.assume_this(function);
        let parameters = function.decl.parameters.len();
        let spare = |index| (Local(function.register_of(index) as u32), self.vacate(call.argument(index)));
        let surplus: Vec<_> = (parameters..call.count).map(spare).collect();
        for index in call.count.min(parameters)..function.decl.code.locals.len() {
            let val = if index < parameters { self.default_of(function, index) } else { Val::UNDEF };
            self.define(call.argument(index), Role::Value, val);
        }
        captured.into_iter().chain(surplus).for_each(|(local, val)| self.define(self.local(local), Role::Value, val));
        list.into_iter().for_each(|list| self.define_variadic(function, list));
        self.is_too_large |= self.translate_body().is_none();
        let frame = self.frames.pop().expect("it was pushed above");
        self.is_live = false;
        self.merge(frame.returns);
        if self.is_live {
            self.state.registers.truncate(registers);
            self.check_destructors(Reason::DestructorBeforeResult);
            self.store_result();
        }
        Some(())
    }

    /// Gives the current frame the list of its further arguments. The spare local only borrows it, until the parameter changes.
    pub fn define_variadic(&mut self, function: &Function, list: Val) {
        let parameter = self.local(Local(function.fixed_parameters() as u32));
        self.define(parameter, Role::Value, list);
        let given = self.view(parameter);
        self.define(self.local(Local(function.surplus_register() as u32)), Role::Value, given);
    }

    /// Notes that a method's `$this` is an instance of its class.
    pub fn assume_this(&mut self, function: &Function) {
        let this = &mut self.state.registers[self.frames[self.frames.len() - 1].base].value;
        let is_method =
            matches!(function.decl.kind, hathi_bytecode::FunctionKind::Method | hathi_bytecode::FunctionKind::Hook(_));
        if let Some(scope) = function.scope.filter(|_| is_method && !function.is_static() && this.may_be(tags::OBJECT))
        {
            *this = this.only(tags::OBJECT);
            if this.class.is_none_or(|known| !known.is_a(scope)) {
                *this = super::types::instance(*this, scope);
            }
        }
    }

    /// Returns from the current frame.
    pub fn leave(&mut self, src: Operand) -> Option<()> {
        let (is_inlined, base) = (self.frames.len() > 1, self.frame().base);
        (is_inlined || self.unit.start == hathi_vm::tier::Start::Call).then_some(())?;
        let view = self.lazy_operand(src)?;
        let locals = self.local(Local(0))..self.temp(hathi_bytecode::Temp(0));
        let result = match view.hold {
            Hold::Register(register)
                if locals.contains(&register)
                    && self.state.registers[register].value.payload == view.payload
                    && !matches!(src, Operand::Temp(_)) =>
            {
                self.vacate(register)
            }
            _ => self.take(src, view),
        };
        self.state.result = Some(result);
        if !is_inlined {
            self.leave_unit();
            return Some(());
        }
        self.release_registers(locals);
        if self.header_flags(base)?.contains(FrameFlags::CONSTRUCTOR) {
            let this = self.vacate(base);
            let returned = self.state.result.replace(this);
            returned.into_iter().for_each(|returned| self.release(returned));
        }
        self.release_registers([base, base + 2]);
        self.state.registers[base..].fill(Register::EMPTY);
        let edge = self.suspend();
        self.frame_mut().returns.push(edge);
        Some(())
    }
}
