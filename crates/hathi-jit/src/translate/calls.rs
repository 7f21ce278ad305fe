//! Making a call: in line, to a built-in without a frame, or through the callee's code.

use cranelift_codegen::ir::InstBuilder;
use hathi_bytecode::{Cast, FRAME_HEADER, Operand, Temp, Wants};
use hathi_vm::Function;
use hathi_vm::builtin::{Check, FunctionDef};
use hathi_vm::tier::{Code, Frame, FrameFlags, Probe, offsets};

use super::Translator;
use super::escape::Escape;
use super::state::{Register, offset_of};
use super::value::{Hold, Val, tags};
use crate::deopt::Role;

/// A pending call whose arguments have all been computed.
#[derive(Clone, Copy)]
pub struct Pending {
    pub callee: Temp,
    /// The first register of its header.
    pub header: usize,
    pub count: usize,
    pub wants: Wants,
}

impl Pending {
    pub fn argument(self, index: usize) -> usize {
        self.header + FRAME_HEADER as usize + index
    }

    pub fn probe(self, index: usize) -> Probe {
        Probe::Operand(Operand::Temp(self.callee.argument(index as u32)))
    }

    /// Its arguments, and then its header.
    pub fn registers(self) -> impl Iterator<Item = usize> + Clone {
        (self.argument(0)..self.argument(self.count)).chain(self.header..self.argument(0))
    }
}

impl Translator<'_> {
    pub fn call(&mut self, callee: Temp, count: usize, wants: Wants) -> Option<()> {
        let call = Pending { callee, header: self.temp(callee), count, wants };
        u16::try_from(count).ok()?;
        match self.known_callee(call.header) {
            _ if self.is_general() || self.header_flags(call.header).is_none() => self.call_directly(call),
            Some(function) if self.is_magic(call.header) => self.call_magic(call, function),
            Some(function) => self.call_known(call, function),
            None => self.call_by_cases(call).unwrap_or_else(|| self.call_directly(call)),
        }
        Some(())
    }

    pub fn call_known(&mut self, call: Pending, function: &'static Function) {
        let this = self.state.registers[call.header].value;
        let is_constructing = self.header_flags(call.header) == Some(FrameFlags::CONSTRUCTOR);
        let result = if is_constructing && this.exact_class().is_some_and(|class| class.magic.construct.is_none()) {
            Some(self.vacate(call.header))
        } else if let Some(name @ ("call_user_func" | "call_user_func_array")) = function.builtin.map(|def| def.name)
            && self.forward(call, name.ends_with("array")).is_some()
        {
            return;
        } else if function.builtin.is_some() {
            self.call_builtin(call, function)
        } else if self.inline(call, function).is_some() {
            return;
        } else {
            None
        };
        let Some(result) = result else { return self.call_directly(call) };
        self.state.result = Some(result);
        self.release_registers(call.registers());
        self.check_destructors(crate::deopt::Reason::DestructorBeforeResult);
        self.store_result();
    }

    /// Tests for each of the few functions that samples have shown, if none of them needs a frame.
    fn call_by_cases(&mut self, call: Pending) -> Option<()> {
        let callees = self.frame().function.site(self.frame().label)?.callees()?;
        let is_frameless = |callee: &hathi_vm::FunctionRef| {
            self.is_pure_call(call, callee) || self.refusal_to_inline(call, callee, callees.len()).is_none()
        };
        callees.iter().all(is_frameless).then_some(())?;
        let ((last, others), next) = (callees.split_last()?, self.next_label());
        let function = self.load(call.header + 1);
        let function = self.word(function);
        let call_one = |this: &mut Self, callee| {
            let callee = this.keep_function(callee);
            this.assume_callee(call.header, callee);
            this.call_known(call, callee);
        };
        for callee in others {
            let is_that = self.ir.equals(function, std::rc::Rc::as_ptr(callee).addr() as i64);
            self.when(is_that, |this| {
                call_one(this, callee);
                if this.is_live {
                    this.go_to(next);
                }
            });
        }
        let is_that = self.ir.equals(function, std::rc::Rc::as_ptr(last).addr() as i64);
        self.guard(is_that);
        call_one(self, last);
        Some(())
    }

    /// Adds to a header what the call itself does.
    pub fn complete_header(&mut self, call: Pending) {
        let (back, register) = (offset_of(call.header - self.frame().base), self.state.registers[call.header]);
        if let Some(flags) = self.header_flags(call.header) {
            self.state.registers[call.header].role =
                Role::This(Frame::second_word(flags, call.count as u16, back as u32));
        }
        if register.is_stored {
            let [count, back] = [call.count as i64, back.into()].map(|field| self.ir.int(field));
            self.ir.store16(count, self.state.frame, offset_of(call.header) + offsets::FRAME_ARGUMENTS);
            self.ir.store32(back, self.state.frame, offset_of(call.header) + offsets::FRAME_BACK);
        }
        (self.stub, self.refusal) = (None, None);
    }

    pub fn call_directly(&mut self, call: Pending) {
        self.call_through(call, None);
    }

    /// Calls the callee's code, or `code` in its place.
    pub fn call_through(&mut self, call: Pending, code: Option<Code>) {
        let (known, this) = (self.known_callee(call.header), self.state.registers[call.header].value);
        let is_constructing = self.header_flags(call.header).map(|flags| flags.contains(FrameFlags::CONSTRUCTOR));
        let checked = known.filter(|function| {
            function.builtin.is_none() && !self.is_general() && code.is_none() && !self.is_magic(call.header)
        });
        // The callee's code takes no integer for a float or a string.
        for (index, function) in (0..call.count).filter_map(|index| Some((index, checked?))) {
            let (given, check) = (self.state.registers[call.argument(index)].value, function.parameter_check(index));
            let becomes_float = check.is_some_and(|check| check.tags.bits() & tags::NUMBER == tags::FLOAT)
                && self.likely(given, call.probe(index)) & tags::INT != 0;
            if (becomes_float || self.becomes_text(call, index, function)) && !function.takes_reference(index) {
                self.admit_argument(call, index, Some(function));
            }
        }
        self.complete_header(call);
        let function = self.load(call.header + 1);
        let function = self.word(function);
        self.flush(Escape::Call(known));
        let code = match code {
            Some(code) => self.ir.address(code as *const ()),
            None => self.ir.load(function, offsets::FUNCTION_CODE),
        };
        let arguments = [self.register_address(call.header), self.vm_address()];
        let returned = self.ir.call_address(code, &arguments);
        call.registers().for_each(|register| self.state.registers[register] = Register::EMPTY);

        let may_be_reference = call.wants != Wants::Value
            && known.is_none_or(|function| function.decl.returns_reference || function.builtin.is_some());
        let result = self.returned(returned, call.header, tags::VALUES | if may_be_reference { tags::REF } else { 0 });
        let declared = known
            .filter(|function| function.builtin.is_none() && !function.decl.is_generator)
            .and_then(Function::return_check);
        self.state.result = Some(match is_constructing {
            Some(true) => Val { class: this.class, is_exact: this.is_exact, ..result.only(tags::OBJECT) },
            Some(false) => self.typed(result, declared),
            None => result,
        });
        self.store_result();
    }

    /// Goes on after a call that has returned a value, with the address of the frame at `register`.
    pub fn returned(&mut self, [payload, word]: [super::emit::Word; 2], register: usize, tags: u32) -> Val {
        self.come_back(word, register);
        Val::pair([payload, self.ir.ins().band_imm_u(word, 0xff)], tags, Hold::Owned)
    }

    /// Whether an argument has been an integer that its parameter takes as a string. An exit that is pinned could not describe that.
    fn becomes_text(&self, call: Pending, index: usize, function: &Function) -> bool {
        let (given, probe) = (self.state.registers[call.argument(index)].value, call.probe(index));
        let is_checked = |def: &FunctionDef| def.param(index).is_some_and(|param| param.check == Check::Declared);
        function.parameter_check(index).is_some_and(|check| check.tags.bits() & (tags::NUMBER | tags::STR) == tags::STR)
            && function.builtin.is_none_or(is_checked)
            && !self.frame().function.decl.strict_types
            && self.refusal.is_none()
            && self.has_held_only(probe, tags::INT | tags::STR)
            && self.likely(given, probe) & tags::INT != 0
    }

    /// Checks an argument that is taken by value. If it is for a parameter of `function`, converts it as that does.
    pub fn admit_argument(&mut self, call: Pending, index: usize, function: Option<&'static Function>) -> Option<()> {
        let (register, probe) = (call.argument(index), call.probe(index));
        let given = self.load(register);
        let given = self.expect_narrowly(given, self.seen(probe), tags::VALUES)?;
        if function.is_some_and(|function| self.becomes_text(call, index, function)) {
            let text = self
                .expect(given, tags::INT | tags::STR)
                .and_then(|given| self.cast_by_call(given, &Cast::String, tags::STR))?;
            self.release_register(register);
            self.define(register, Role::Value, text);
            return Some(());
        }
        let admitted = self.admit(given, function.and_then(|function| function.parameter_check(index)), Some(probe))?;
        if admitted.payload != given.payload {
            self.define(register, Role::Value, admitted);
        }
        Some(())
    }
}
