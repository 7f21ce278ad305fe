//! The start and the end of a unit's own frame.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder};
use hathi_bytecode::{FRAME_HEADER, FunctionKind, Label, Local, Op, Temp};
use hathi_heap::machine::PAUSED_RELEASE;
use hathi_vm::Function;
use hathi_vm::tier::{self, FrameFlags, Returned, Start, offsets};

use super::Translator;
use super::emit::Word;
use super::escape::Escape;
use super::state::{Position, Register, offset_of};
use super::value::{Hold, Val, tags};
use crate::deopt::Role;

/// The interpreter's way into a frame writes this many registers past it.
const SLACK: usize = 4;
/// A function with more locals than this makes them undefined at its start, which keeps its exits small.
const FEW_LOCALS: usize = 3;

fn is_constructor(function: &Function) -> bool {
    function.scope.is_some() && function.name.eq_ignore_ascii_case(b"__construct")
}

impl Translator<'_> {
    /// The bytes of stack that the unit's frames take.
    pub fn reach(&self) -> i32 {
        offset_of(self.most_registers + SLACK)
    }

    pub fn translate_unit(&mut self, entry: Block) -> Option<()> {
        let (function, frame, body) = (self.keep_function(&self.unit.function), self.state.frame, self.ir.block());
        self.ir.switch(body);
        self.push_frame(function, 0);
        self.adopt_header(0);
        let has_no_this = function.decl.kind == FunctionKind::Function
            || function.decl.kind == FunctionKind::Method && function.is_static();
        if has_no_this {
            self.state.registers[0].value = Val::unloaded(tags::UNDEF);
        }
        self.assume_this(function);
        let refusal = match self.unit.start {
            Start::Call => Some(self.enter_call(function)?),
            Start::At(label) => {
                (0..function.decl.code.locals.len() as u32)
                    .for_each(|local| self.forget(self.local(Local(local)), tags::ANY));
                self.adopt_temps(label, tags::VALUES | tags::REF);
                self.frame_mut().label = label;
                self.go_to(label);
                None
            }
        };
        self.translate_body().filter(|()| !self.is_too_large)?;
        let returns = std::mem::take(&mut self.frame_mut().returns);
        self.merge(returns);
        if self.is_live {
            self.return_result();
        }
        self.ir.switch(entry);
        if let Some(refusal) = refusal {
            self.check_room(frame, refusal);
        }
        self.ir.jump(body, &[]);
        Some(())
    }

    /// A unit that makes calls also looks for attention, since recursion may have no loop in it.
    fn check_room(&mut self, frame: Word, refusal: Block) {
        let (vm, end) = (self.vm_address(), self.ir.offset(frame, self.reach()));
        let limit = self.ir.load(vm, offsets::VM_STACK_LIMIT);
        let is_full = self.ir.ins().icmp(IntCC::UnsignedGreaterThan, end, limit);
        self.ir.leave_if(is_full, refusal, &[]);
        if self.flushes > 0 {
            let (marker, low) = (self.ir.ins().get_stack_pointer(I64), self.ir.load(vm, offsets::VM_NATIVE_LOW));
            let is_low = self.ir.ins().icmp(IntCC::UnsignedLessThanOrEqual, marker, low);
            self.ir.leave_if(is_low, refusal, &[]);
            let is_wanted = self.attention(u8::MAX);
            self.ir.leave_if(is_wanted, refusal, &[]);
        }
    }

    /// Checks a call, and readies its locals. Gives the block that leaves the call to the interpreter.
    fn enter_call(&mut self, function: &'static Function) -> Option<Block> {
        let frame = self.state.frame;
        let refusal = self.shared_block(None, |this, _| {
            let vm = this.vm_address();
            let returned = this.ir.call(tier::call_slowly as _, &[frame, vm]);
            this.ir.return_pair(returned);
        });
        self.refusal = Some(refusal);
        let expected = if function.is_closure() { FrameFlags::CLOSURE } else { FrameFlags::empty() };
        let relevant = FrameFlags::MAGIC
            | FrameFlags::CLOSURE
            | if is_constructor(function) { FrameFlags::empty() } else { FrameFlags::CONSTRUCTOR };
        let flags = self.ir.load8(frame, offsets::FRAME_FLAGS);
        let flags = self.ir.ins().band_imm_u(flags, i64::from(relevant.bits()));
        let is_usual = self.ir.equals(flags, expected.bits());
        self.guard(is_usual);
        if function.is_closure() {
            self.state.registers[2] = Register::stored(Role::Word, tags::OBJECT);
        }
        let (required, parameters) = (function.required_parameters(), function.fixed_parameters());
        let count = self.ir.load16(frame, offsets::FRAME_ARGUMENTS);
        let optional = self.ir.offset(count, -(required as i64));
        let most = parameters + if function.is_variadic() { 0 } else { function.decl.code.spare_locals.into() };
        let is_enough = if function.is_variadic() {
            self.ir.compare(IntCC::UnsignedGreaterThanOrEqual, count, required as i64)
        } else if required == most {
            self.ir.equals(count, required as i64)
        } else {
            self.ir.compare(IntCC::UnsignedLessThanOrEqual, optional, (most - required) as i64)
        };
        self.guard(is_enough);
        let captured = self.captured(0, function)?;
        let surplus: Vec<_> = (parameters..most).map(|index| self.receive_surplus(function, count, index)).collect();
        (0..required).try_for_each(|index| self.receive(function, index))?;
        // A default is stored only once all the arguments have been checked.
        for index in required..parameters {
            let (register, is_passed, done) = (
                FRAME_HEADER as usize + index,
                self.ir.compare(IntCC::UnsignedGreaterThan, count, index as i64),
                self.ir.block(),
            );
            let omitted = self.ir.block();
            self.ir.leave_if(!is_passed, omitted, &[]);
            self.receive(function, index)?;
            let (passed, default) = (self.state.registers[register].value, self.default_of(function, index));
            self.ir.jump(done, &[]);
            self.ir.switch(omitted);
            self.define(register, Role::Value, default);
            self.store_register(register, Escape::Stored);
            self.ir.jump(done, &[]);
            self.ir.switch(done);
            self.state.registers[register].value = super::flow::common_facts([passed, default].into_iter());
        }
        let list = function.is_variadic().then(|| self.receive_list(count, parameters));
        self.refusal = None;
        let locals = function.decl.code.locals.len();
        for register in (parameters..locals).map(|local| FRAME_HEADER as usize + local) {
            self.define(register, Role::Value, Val::UNDEF);
            if locals - parameters > FEW_LOCALS {
                self.store_register(register, Escape::Stored);
            }
        }
        captured.into_iter().chain(surplus).for_each(|(local, val)| self.define(self.local(local), Role::Value, val));
        list.into_iter().for_each(|list| self.define_variadic(function, list));
        Some(refusal)
    }

    /// The arguments past the first `fixed`. Nothing may turn the call down after this.
    fn receive_list(&mut self, count: Word, fixed: usize) -> Val {
        let (done, empty) = (self.ir.block(), self.constant(&hathi_heap::Array::new().into()));
        let (has_any, empty) = (self.ir.compare(IntCC::UnsignedGreaterThan, count, fixed as i64), self.words(empty));
        self.ir.leave_if(!has_any, done, &empty);
        let [list] = self.ir.call(tier::gather_surplus as _, &[self.state.frame]);
        self.guard(list);
        let tag = self.ir.int(hathi_heap::Tag::Array as i64);
        self.ir.jump(done, &[list, tag]);
        self.ir.switch(done);
        let list = Val::pair([(); 2].map(|()| self.ir.parameter(done)), tags::ARRAY, Hold::Owned);
        Val { form: Some(hathi_heap::machine::Form::List), ..list }
    }

    /// A spare local, and what it is to hold: the argument at `index` if there are that many.
    fn receive_surplus(&mut self, function: &Function, count: Word, index: usize) -> (Local, Val) {
        let is_passed = self.ir.compare(IntCC::UnsignedGreaterThan, count, index as i64);
        let given = self.load_value(self.state.frame, offset_of(FRAME_HEADER as usize + index), tags::ANY, Hold::Owned);
        let ([payload, tag], [_, undefined]) = (self.words(given), self.words(Val::UNDEF));
        let tag = self.ir.select(is_passed, tag, undefined);
        let is_reference = self.ir.equals(tag, hathi_heap::Tag::Ref as i64);
        self.guard(!is_reference);
        (Local(function.register_of(index) as u32), Val::pair([payload, tag], tags::VALUES | tags::UNDEF, Hold::Owned))
    }

    fn receive(&mut self, function: &'static Function, index: usize) -> Option<()> {
        let register = FRAME_HEADER as usize + index;
        self.forget(register, tags::VALUES | tags::REF);
        let (given, check) = (self.load(register), function.parameter_check(index));
        match check {
            _ if function.takes_reference(index) => self.admit_reference(given, check),
            Some(_) => self.admit(given, check, None).map(drop),
            None => self.expect(given, tags::VALUES).map(drop),
        }
    }

    /// Returns the state's result. Where there are many returns with much to release, they share the code for that.
    pub fn leave_unit(&mut self) {
        let result = self.real(self.state.at(Position::Result), Escape::Returned);
        self.state.result = Some(self.own(result));
        let function = self.frame().function;
        let has_run = |label| self.is_cautious || function.site(Label(label)).is_some_and(|site| site.has_run);
        let returns = self
            .code()
            .ops
            .iter()
            .zip(0..)
            .filter(|&(op, label)| matches!(op, Op::Return { .. }) && has_run(label))
            .count();
        let locals = self.local(Local(0))..self.temp(Temp(0));
        let counted = locals.clone().filter(|&local| self.state.registers[local].value.may_be(tags::COUNTED)).count();
        if (returns - returns.min(1)) * counted <= 6 {
            return self.return_result();
        }
        for local in locals {
            if self.state.registers[local].role == Role::Empty {
                self.define(local, Role::Value, Val::UNDEF);
            }
        }
        let edge = self.suspend();
        self.frame_mut().returns.push(edge);
    }

    fn return_result(&mut self) {
        self.release_registers(self.local(Local(0))..self.temp(Temp(0)));
        if super::may_get_extras(self.frame().function) {
            self.give_back_ids();
            let [] = self.ir.call(tier::drop_extras as _, &[self.state.frame]);
            self.state.has_released = true;
        }
        if is_constructor(self.frame().function) {
            let flags = self.ir.load8(self.state.frame, offsets::FRAME_FLAGS);
            let is_constructing = self.ir.has_bits(flags, FrameFlags::CONSTRUCTOR.bits());
            self.when(is_constructing, |this| {
                let object = this.vacate(0);
                let returned = this.state.result.replace(object);
                returned.into_iter().for_each(|returned| this.release(returned));
                this.return_without_frame();
            });
        }
        self.release_registers([0, 2]);
        self.return_without_frame();
    }

    fn return_without_frame(&mut self) {
        self.give_back_ids();
        let ([payload, tag], frame) = (self.words(self.state.at(Position::Result)), self.state.frame);
        if self.state.has_released {
            let attend = self.shared_block(self.shared.attend, |this, block| {
                let [frame, payload, tag] = [(); 3].map(|()| this.ir.parameter(block));
                let vm = this.vm_address();
                let returned = this.ir.call(tier::attend_after_return as _, &[frame, vm, payload, tag]);
                this.ir.return_pair(returned);
            });
            let is_due = self.attention(PAUSED_RELEASE);
            self.ir.leave_if(is_due, *self.shared.attend.insert(attend), &[frame, payload, tag]);
        }
        let shifted = self.ir.ins().ishl_imm_u(frame, i64::from(Returned::FRAME_SHIFT));
        let word = self.ir.ins().bor(shifted, tag);
        self.ir.return_pair([payload, word]);
        self.is_live = false;
    }
}
