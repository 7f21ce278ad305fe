//! Instructions that are left to the interpreter's handlers.

use hathi_bytecode::{CaptureMode, Code, Dst, Effect, Holds, Label, Local, Op, Operand, Root, Step, Temp, Wants};
use hathi_vm::tier::{self, Returned, Start};
use smallvec::SmallVec;

use super::Translator;
use super::escape::Escape;
use super::state::Register;
use super::value::tags;
use crate::deopt::{Reason, Role};

/// The locals that an instruction may change, besides those that get its results.
pub fn changed_locals(code: &Code, op: &Op) -> SmallVec<[Local; 2]> {
    match *op {
        Op::BindStatic { local, .. } | Op::InitStatic { local, .. } | Op::CheckParameter { parameter: local } => {
            [local].into_iter().collect()
        }
        Op::SpreadArguments { src: Operand::Local(local), .. } => [local].into_iter().collect(),
        Op::MakeClosure { index, .. } => {
            let captures = code.functions[index as usize].captures.iter();
            captures.filter(|capture| capture.mode == CaptureMode::Reference).map(|capture| capture.outer).collect()
        }
        _ => match op.place().map(|place| (place.root, place.steps.first())) {
            Some((Root::Local(local), None | Some(Step::Dim(_) | Step::Append))) => [local].into_iter().collect(),
            _ => SmallVec::new(),
        },
    }
}

/// The temporaries that an instruction changes and leaves live.
fn changed_temps(op: &Op) -> SmallVec<[Temp; 2]> {
    match *op {
        Op::ArrayAdd { array, .. } | Op::ArraySpread { array, .. } => [array].into_iter().collect(),
        Op::AddArgument { callee, .. } | Op::SpreadArguments { callee, .. } => {
            [callee.argument(0)].into_iter().collect()
        }
        _ => match op.place().map(|place| place.root) {
            Some(Root::Value(Operand::Peek(temp))) => [temp].into_iter().collect(),
            _ => SmallVec::new(),
        },
    }
}

/// The tags of the temporaries that an instruction defines.
fn result_tags(op: &Op) -> u32 {
    match op {
        Op::Compare { .. } | Op::Not { .. } | Op::InstanceOf { .. } => tags::BOOL,
        Op::Join { .. } => tags::STR,
        Op::NewArray { .. } => tags::ARRAY,
        Op::Clone { .. } | Op::MakeClosure { .. } | Op::MakeCallable { .. } => tags::OBJECT,
        Op::Binary { .. } | Op::Cast { .. } | Op::Call { wants: Wants::Value, .. } => tags::VALUES,
        _ => tags::VALUES | tags::REF,
    }
}

impl Translator<'_> {
    /// Describes the temporaries that are live before an instruction, where the frame has them all.
    pub fn adopt_temps(&mut self, label: Label, new_tags: u32) {
        let live = self.frame().function.liveness().before(label);
        let mut next = self.temp(Temp(0));
        for (temp, holds) in live {
            let register = self.temp(temp);
            self.state.registers[next..register].fill(Register::EMPTY);
            let is_new = self.state.registers[register].role == Role::Empty;
            next = register + if holds == Holds::Callee { hathi_bytecode::FRAME_HEADER as usize } else { 1 };
            match holds {
                Holds::Callee if is_new => self.adopt_header(register),
                _ if is_new => self.forget(register, new_tags),
                _ => {}
            }
        }
        self.state.registers[next..].fill(Register::EMPTY);
    }

    /// Describes a header that the interpreter has written.
    pub fn adopt_header(&mut self, register: usize) {
        let header = [
            Register::stored(Role::Header, tags::OBJECT | tags::UNDEF),
            Register::stored(Role::Word, tags::INT),
            Register::EMPTY,
        ];
        self.state.registers[register..][..header.len()].copy_from_slice(&header);
    }

    pub fn translate_generally(&mut self, op: &Op) {
        if matches!(
            op,
            Op::Return { .. } | Op::ReturnRef { .. } | Op::Yield { .. } | Op::YieldFrom { .. } | Op::StartGenerator
        ) {
            return self.hand_back();
        }
        let (function, line) = (self.frame().function, self.line());
        self.remark(|| {
            format!(
                "line {line} of {} has an operation that the interpreter runs: {}",
                crate::report::Named(function),
                op.name()
            )
        });
        self.execute(op);
    }

    /// Has the interpreter's handler run the instruction, which leaves its frame on the stack.
    pub fn execute(&mut self, op: &Op) {
        let super::Frame { function, base, label, .. } = *self.frame();
        function.isolate(label);
        self.flush(Escape::Operation);
        let arguments = [self.register_address(base), self.vm_address()];
        let [next, word] = self.ir.call(tier::execute as _, &arguments);
        self.come_back(word, base);

        let during = function.liveness().during(label);
        for (temp, _) in function.liveness().before(label).into_iter().filter(|live| !during.contains(live)) {
            let register = self.temp(temp);
            self.state.registers[register] = Register::EMPTY;
        }
        let mut targets = Vec::new();
        let mut locals = changed_locals(self.code(), op);
        op.effects(&mut |effect| match effect {
            Effect::Writes(Dst::Local(local)) => locals.push(local),
            Effect::JumpsTo(target) if !targets.contains(&target) => targets.push(target),
            _ => {}
        });
        locals.into_iter().for_each(|local| self.forget(self.local(local), tags::ANY));
        changed_temps(op).into_iter().for_each(|temp| self.forget(self.temp(temp), tags::VALUES | tags::REF));
        if let Op::IterNext { iterator, .. } = *op {
            self.forget(self.temp(iterator.next()), tags::INT);
        }
        for target in targets {
            let is_taken = self.ir.equals(next, function.pc(target).addr() as i64);
            self.when(is_taken, |this| {
                this.adopt_temps(target, result_tags(op));
                this.go_to(target);
            });
        }
        if op.falls_through() {
            self.adopt_temps(self.next_label(), result_tags(op));
        } else {
            let abandoned = self.abandoned();
            self.ir.jump(abandoned, &[]);
            self.is_live = false;
        }
    }

    /// Has the VM do what the heap has asked for, on the way to an instruction.
    pub fn attend(&mut self, next: Label, escape: Escape) {
        self.ir.make_cold();
        self.flush(escape);
        let base = self.frame().base;
        let arguments = [self.register_address(base), self.vm_address(), self.ir.int(next.0.into())];
        let [_, word] = self.ir.call(tier::attend as _, &arguments);
        self.come_back(word, base);
    }

    /// Leaves the code at an instruction that takes its frame off the stack.
    pub fn hand_back(&mut self) {
        if self.frames.len() > 1 || self.unit.start == Start::Call {
            return self.exit(Reason::Guard);
        }
        self.flush(Escape::Returned);
        self.flushes -= 1;
        let status = self.ir.int(Returned::HANDED_BACK as i64);
        self.ir.return_pair([self.state.frame, status]);
        self.is_live = false;
    }
}
