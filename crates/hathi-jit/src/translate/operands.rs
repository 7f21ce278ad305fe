//! Reading operands, and storing results.

use cranelift_codegen::ir::InstBuilder;
use hathi_bytecode::{Dst, Effect, Fetch, Label, Operand};
use hathi_heap::Tag;
use hathi_heap::machine::{FLAGS, REFERENCE_CONTENT, REFERENCE_IS_TYPED};
use hathi_vm::tier::{Probe, Seen};

use super::Translator;
use super::emit::{Cond, Word};
use super::escape::Escape;
use super::value::{Hold, TagBits, Val, tags};
use crate::deopt::{Reason, Role};

/// Where an assignment to a variable goes, once that has been checked.
#[derive(Clone, Copy)]
pub enum Target {
    Nowhere,
    Temp(usize),
    Local(usize),
    /// The content of a reference, or perhaps the register itself.
    Through(Word, Option<usize>),
}

/// Whether a place has held references.
#[derive(Clone, Copy, PartialEq)]
pub enum References {
    Never,
    Sometimes,
    Always,
}

impl References {
    pub fn of(seen: Option<Seen>) -> References {
        match seen {
            Some(Seen { was_reference: true, was_direct: true, .. }) => References::Sometimes,
            Some(Seen { was_reference: true, .. }) => References::Always,
            _ => References::Never,
        }
    }
}

impl Translator<'_> {
    fn references_in(&self, val: Val, seen: Option<Seen>) -> References {
        match References::of(seen) {
            _ if val.is(tags::REF) => References::Always,
            _ if !val.may_be(tags::REF) => References::Never,
            References::Never if self.is_general() => References::Sometimes,
            references => references,
        }
    }

    /// The slot that holds the content of `stored`, if that is a reference, or else `slot`, where `stored` lies.
    pub fn content_slot(&mut self, stored: Val, slot: Word, references: References) -> Word {
        let is_reference = match references {
            References::Never => return slot,
            References::Sometimes => self.has_tags(stored, tags::REF),
            References::Always => Cond::Always(self.expect(stored, tags::REF).is_some()),
        };
        let reference = self.word(stored);
        let content = self.ir.offset(reference, REFERENCE_CONTENT);
        self.ir.select(is_reference, content, slot)
    }

    /// Checks that `stored`, if it is a reference that typed properties hold, takes the value as it is. With no value, that none do.
    pub fn check_holders(&mut self, stored: Val, references: References, value: Option<Val>) {
        let is_reference = match references {
            References::Never => return,
            References::Sometimes => self.has_tags(stored, tags::REF),
            References::Always => Cond::Always(true),
        };
        let (reference, dummy) = (self.word(stored), self.ir.address(self.dummy));
        let header = self.ir.select(is_reference, reference, dummy);
        let flags = self.ir.load8(header, FLAGS);
        let is_typed = self.ir.has_bits(flags, REFERENCE_IS_TYPED);
        let Some(value) = value else { return self.guard(!is_typed) };
        let (typed, done) = (self.ir.cold_block(), self.ir.block());
        self.ir.fork(is_typed, typed, &[], done);
        self.ir.switch(typed);
        let arguments = [&[reference][..], &self.words(value), &[self.vm_address()]].concat();
        let [admit] = self.ir.call(crate::runtime::classes::holders_admit as _, &arguments);
        self.guard(admit);
        self.ir.jump(done, &[]);
        self.ir.switch(done);
    }

    /// A local's value, through any reference. It may be undefined, and a reference where samples have shown none.
    fn variable(&mut self, register: usize, seen: Option<Seen>) -> Val {
        let references = self.references_in(self.state.registers[register].value, seen);
        if references == References::Never {
            return self.view(register);
        }
        if references == References::Sometimes {
            self.store_register(register, Escape::Operation);
        }
        let (stored, slot) = (self.load(register), self.register_address(register));
        let content = self.content_slot(stored, slot, references);
        self.load_value(content, 0, tags::VALUES | stored.tags & tags::UNDEF, Hold::Heap)
    }

    fn operand_among(&mut self, operand: Operand, wanted: u32) -> Option<Val> {
        let seen = self.seen(Probe::Operand(operand));
        let val = match operand {
            Operand::Const(constant) => return Some(self.constant(&self.code().constants[constant.0 as usize])),
            Operand::Local(local) => self.variable(self.local(local), seen),
            Operand::This => self.view(self.frame().base),
            Operand::Temp(temp) | Operand::Peek(temp) => self.view(self.temp(temp)),
        };
        let is_hopeless =
            seen.is_some_and(|seen| seen.tags & val.tags & !wanted != 0 || seen.was_reference && val.may_be(tags::REF));
        if is_hopeless { None } else { self.expect_narrowly(val, seen, wanted) }
    }

    /// Borrows an operand, which is defined and not a reference. It may be a removed cell.
    pub fn lazy_operand(&mut self, operand: Operand) -> Option<Val> {
        self.operand_among(operand, tags::VALUES)
    }

    /// The same, allocated.
    pub fn operand(&mut self, operand: Operand) -> Option<Val> {
        self.lazy_operand(operand).map(|val| self.real(val, Escape::Operation))
    }

    /// As [`Translator::lazy_operand`], with null for what is undefined.
    pub fn quiet_operand(&mut self, operand: Operand) -> Option<Val> {
        self.operand_among(operand, tags::VALUES | tags::UNDEF).map(|val| self.defined(val))
    }

    /// What a fetch in this mode starts from.
    pub fn base(&mut self, operand: Operand, mode: Fetch) -> Option<Val> {
        if mode.is_quiet() && operand != Operand::This {
            self.quiet_operand(operand)
        } else {
            self.lazy_operand(operand)
        }
    }

    /// The value, or null if it is missing.
    pub fn defined(&mut self, val: Val) -> Val {
        if val.is(tags::MISSING | tags::NULL) {
            return Val::NULL;
        }
        if !val.may_be(tags::MISSING) {
            return val;
        }
        let (tag, null) = (self.tag(val), self.ir.int(Tag::Null as i64));
        let (is_missing, zero, payload) = (self.has_tags(val, tags::MISSING), self.ir.int(0), self.word(val));
        let payload = super::value::Payload::Word(self.ir.select(is_missing, zero, payload));
        Val {
            payload,
            tag: TagBits::Word(self.ir.ins().umax(tag, null)),
            tags: val.tags & !tags::MISSING | tags::NULL,
            ..val
        }
    }

    /// What a fetch gives for what it has found.
    pub fn fetched(&mut self, found: Val, mode: Fetch, probe: Probe) -> Option<Val> {
        Some(match mode {
            Fetch::Isset => Val::boolean(self.has_tags(found, !(tags::MISSING | tags::NULL))),
            Fetch::Empty => Val::boolean(!self.truth(found, probe)),
            _ => self.defined(found),
        })
    }

    /// The operand's value, moved if it is a temporary and else still borrowed.
    pub fn take(&mut self, operand: Operand, view: Val) -> Val {
        match operand {
            Operand::Temp(temp) => self.vacate(self.temp(temp)),
            _ => view,
        }
    }

    /// The same, with a count of its own.
    pub fn take_owned(&mut self, operand: Operand, view: Val) -> Val {
        let val = self.take(operand, view);
        self.own(val)
    }

    /// Releases the instruction's temporaries that have not been taken.
    pub fn consume_operands(&mut self) {
        let mut consumed = smallvec::SmallVec::<[usize; 4]>::new();
        self.op().effects(&mut |effect| {
            if let Effect::Reads(Operand::Temp(temp)) = effect {
                consumed.push(self.temp(temp));
            }
        });
        self.release_registers(consumed);
    }

    /// The same, while the state holds a value that they may have lent. Gives that value as it is afterwards.
    pub fn consume_operands_keeping(&mut self, val: Val) -> Option<Val> {
        self.state.result = Some(val);
        self.consume_operands();
        self.state.result.take()
    }

    /// Whether there are samples, and all have one of these tags.
    pub fn has_held_only(&self, probe: Probe, wanted: u32) -> bool {
        self.seen(probe).is_some_and(|seen| tags::within(seen.tags, wanted))
    }

    /// Those that are only borrowed go first, so that releasing the others does not count them.
    pub fn release_registers(&mut self, registers: impl IntoIterator<Item = usize> + Clone) {
        for hold_matters in [true, false] {
            for register in registers.clone() {
                let super::state::Register { role, value, .. } = self.state.registers[register];
                if role != Role::Empty && (!hold_matters || value.hold != Hold::Owned) {
                    self.release_register(register);
                }
            }
        }
    }

    /// Checks that a result can be stored with no PHP code run.
    pub fn target(&mut self, dst: Dst) -> Target {
        let register = match dst {
            Dst::Discard => return Target::Nowhere,
            Dst::Temp(temp) => return Target::Temp(self.temp(temp)),
            Dst::Local(local) => self.local(local),
        };
        let probes = [Probe::Overwritten(dst)].into_iter().chain(if let Dst::Local(local) = dst {
            Some(Probe::Operand(Operand::Local(local)))
        } else {
            None
        });
        let (seen, old) = (probes.filter_map(|probe| self.seen(probe)).next(), self.state.registers[register].value);
        let references = self.references_in(old, seen);
        if references == References::Never {
            if old.may_be(tags::REF) {
                let is_scalar = seen.is_some_and(|seen| {
                    seen.tags & tags::widen(tags::COUNTED) == 0 && seen.tags & (tags::NUMBER | tags::BOOL) != 0
                });
                let old = self.load(register);
                self.expect(old, if is_scalar && old.may_be(!tags::COUNTED) { !tags::COUNTED } else { !tags::REF });
            }
            return Target::Local(register);
        }
        let is_mixed = references == References::Sometimes;
        if is_mixed {
            self.store_register(register, Escape::Operation);
        }
        let (stored, slot) = (self.load(register), self.register_address(register));
        let content = self.content_slot(stored, slot, references);
        self.check_holders(stored, references, None);
        Target::Through(content, is_mixed.then_some(register))
    }

    /// Stores a value, which is borrowed or owned and is in no register.
    pub fn assign_target(&mut self, target: Target, val: Val) {
        match target {
            Target::Nowhere => self.release(val),
            Target::Temp(register) => self.define(register, Role::Value, val),
            Target::Local(register) => self.set_local(register, val),
            Target::Through(slot, register) => {
                let val = self.real(val, Escape::Stored);
                let (val, old) = (self.own(val), self.load_value(slot, 0, tags::VALUES | tags::UNDEF, Hold::Owned));
                if let Some(register) = register {
                    self.settle(|other| other.hold == Hold::Register(register));
                    self.forget(register, tags::VALUES | tags::REF);
                }
                self.store_value(val, slot, 0);
                self.release_from_heap(old);
            }
        }
    }

    /// The unit's own locals are written to the frame at once, which keeps its exits small.
    pub fn set_local(&mut self, register: usize, val: Val) {
        let old = self.state.registers[register];
        let is_written = self.frames.len() == 1 && val.removed().is_none();
        let val = if is_written || val.hold == Hold::Register(register) { self.own(val) } else { val };
        let outer = self.state.result.replace(val);
        let dying = old.value.may_be(tags::COUNTED).then(|| self.vacate(register));
        let val = std::mem::replace(&mut self.state.result, outer).expect("it was put there above");
        self.define(register, Role::Value, val);
        if is_written && old.is_stored && old.value.single_tag().is_some() && old.value.tags == val.tags {
            self.store_payload(val, self.state.frame, super::state::offset_of(register));
            self.state.registers[register].is_stored = true;
        } else if is_written {
            self.store_register(register, Escape::Stored);
        }
        dying.into_iter().for_each(|dying| self.release(dying));
    }

    /// Ends the instruction: consumes its operands, and stores its result.
    pub fn finish(&mut self, result: Val) {
        self.state.result = Some(result);
        self.consume_operands();
        self.store_result();
    }

    pub fn store_result(&mut self) {
        let dst = self.op().result();
        (self.reason, self.stub) = (Reason::Overwritten(dst), None);
        if let (Dst::Local(_), Some(result)) = (dst, self.state.result)
            && self.expect(result, tags::VALUES).is_none()
        {
            self.guard(Cond::Always(false));
        }
        let target = self.target(dst);
        (self.reason, self.stub) = (Reason::Guard, None);
        let result = self.state.result.take().expect("there is a result");
        self.assign_target(target, result);
    }

    /// Ends an instruction that jumps if the test gives `when`.
    pub fn end_with_branch(&mut self, cond: Cond, when: bool, target: Label) -> Option<()> {
        self.consume_operands();
        self.branch(if when { cond } else { !cond }, target)
    }
}
