//! Checking assumptions, and the exits that are taken when they fail.

use std::rc::Rc;

use cranelift_codegen::ir::Block;
use hathi_heap::machine::{self, PAUSED_RELEASE};
use hathi_vm::tier::{Policy, Probe, Seen};

use super::Translator;
use super::emit::{Cond, Word};
use super::value::{Payload, Val, tags};
use crate::deopt::{self, Exit, Reason, Recipe, Repairs, Source};
use crate::runtime;

/// The words that one stub saves.
#[derive(Default)]
struct Saved(Vec<Word>);

impl Saved {
    fn index(&mut self, word: Word) -> u16 {
        self.0.iter().position(|&saved| saved == word).unwrap_or_else(|| {
            self.0.push(word);
            self.0.len() - 1
        }) as u16
    }
}

impl Translator<'_> {
    /// What the samples of the current instruction have shown.
    pub fn seen(&self, probe: Probe) -> Option<Seen> {
        self.frame().function.site(self.frame().label)?.seen(probe)
    }

    /// The tags that a value is to be expected to have.
    pub fn likely(&self, val: Val, probe: Probe) -> u32 {
        self.seen(probe).map(|seen| tags::widen(seen.tags) & val.tags).filter(|&tags| tags != 0).unwrap_or(val.tags)
    }

    /// Where a guard that fails now leads.
    pub fn stub(&mut self) -> Block {
        let stub = self.refusal.or(self.stub).unwrap_or_else(|| self.new_stub(self.reason));
        *self.stub.insert(stub)
    }

    /// Leaves the code unless the test holds.
    pub fn guard(&mut self, cond: impl Into<Cond>) {
        let cond = cond.into();
        if cond != Cond::Always(true) {
            let stub = self.stub();
            self.ir.leave_if(!cond, stub, &[]);
        }
    }

    /// The value, checked to have one of these tags. `None` if it cannot.
    pub fn expect(&mut self, val: Val, wanted: u32) -> Option<Val> {
        let cond = val.may_be(wanted).then(|| self.has_tags(val, wanted))?;
        self.guard(cond);
        Some(self.refine(val, val.only(wanted)))
    }

    /// The same, if the samples agree that it has.
    pub fn expect_if_likely(&mut self, val: Val, probe: Probe, wanted: u32) -> Option<Val> {
        tags::within(self.likely(val, probe), wanted).then(|| self.expect(val, wanted)).flatten()
    }

    /// As [`Translator::expect`]. A check that is needed anyway might as well be for the one type that samples have shown.
    pub fn expect_narrowly(&mut self, val: Val, seen: Option<Seen>, wanted: u32) -> Option<Val> {
        let sampled = seen.map_or(0, |seen| tags::widen(seen.tags)) & val.tags;
        let is_one_type = [tags::INT, tags::FLOAT, tags::STR, tags::ARRAY, tags::OBJECT, tags::BOOL]
            .iter()
            .any(|&set| tags::within(sampled, set & wanted));
        self.expect(val, if sampled != 0 && is_one_type && !val.is(wanted) { sampled } else { wanted })
    }

    /// An answer of the runtime, unless that missed.
    pub fn answered(&mut self, [answer]: [Word; 1]) -> Word {
        let missed = self.ir.equals(answer, runtime::MISS as i64);
        self.guard(!missed);
        answer
    }

    /// Has the instruction's further guards leave with the state as it is now. Its call is made before any of that changes in
    /// fact: only how the state describes it does.
    pub fn pin_exit(&mut self) {
        self.refusal = Some(self.new_stub(Reason::Guard));
    }

    /// Leaves the code here.
    pub fn exit(&mut self, reason: Reason) {
        let stub = self.new_stub(reason);
        self.ir.make_cold();
        self.ir.jump(stub, &[]);
        self.is_live = false;
    }

    pub fn exit_if(&mut self, cond: Cond, reason: Reason) {
        let stub = self.new_stub(reason);
        self.ir.leave_if(cond, stub, &[]);
    }

    pub fn fail_at_random(&mut self) {
        if self.policy == Policy::Failing {
            let [fails] = self.ir.call(runtime::should_fail as _, &[]);
            self.exit_if(fails.into(), Reason::Stress);
        }
    }

    /// Whether the heap wants attention for one of these reasons.
    pub fn attention(&mut self, reasons: u8) -> Cond {
        let flag = self.ir.int(machine::attention_address() as i64);
        let flag = self.ir.load8(flag, 0);
        if reasons == u8::MAX { flag.into() } else { self.ir.has_bits(flag, reasons) }
    }

    /// Leaves the code if what the instruction has released has a destructor to run.
    pub fn check_destructors(&mut self, reason: Reason) {
        if std::mem::take(&mut self.state.has_released) {
            let is_due = self.attention(PAUSED_RELEASE);
            self.exit_if(is_due, reason);
        }
    }

    fn recipe(&mut self, val: Val, saved: &mut Saved) -> Recipe {
        let payload = match val.payload {
            Payload::Constant(word) => Source::Constant(word),
            Payload::Word(word) | Payload::Float(word) => Source::Saved(saved.index(word)),
            Payload::Removed(cell) => Source::Removed(cell as u16),
            Payload::Unloaded => unreachable!("what is not loaded is stored"),
        };
        let tag = val.single_tag().map_or_else(|| Recipe::SAVED_TAG | saved.index(self.tag(val)), |tag| tag as u16);
        Recipe { payload, tag, is_borrowed: val.is_borrowed() }
    }

    fn repairs(&mut self, saved: &mut Saved) -> Repairs {
        let mut registers = Vec::new();
        for index in 0..self.state.registers.len() {
            let register = self.state.registers[index];
            if !register.is_stored {
                registers.push((index as u32, register.role, self.recipe(register.value, saved)));
            }
        }
        let cells = self.state.cells.clone().into_iter();
        let removed = cells
            .map(|cell| cell.map(|cell| (cell.kind, cell.fields.iter().map(|&val| self.recipe(val, saved)).collect())))
            .collect();
        let callers = self.frames[..self.frames.len() - 1]
            .iter()
            .map(|frame| (frame.base as u32, frame.function.pc(frame.label)))
            .collect();
        Repairs {
            registers: registers.into(),
            removed,
            result: self.state.result.map(|result| self.recipe(result, saved)),
            freed_ids: self.state.freed_ids.iter().map(|&id| Source::Saved(saved.index(id))).collect(),
            callers,
        }
    }

    /// A block that leaves the code with the state as it is now.
    fn new_stub(&mut self, reason: Reason) -> Block {
        let (resume, stub, mut saved) = (self.ir.current(), self.ir.cold_block(), Saved::default());
        self.ir.switch(stub);
        let repairs = self.repairs(&mut saved);
        let room = self.ir.room(self.scratch, saved.0.len() * size_of::<u64>());
        for (&word, index) in saved.0.iter().zip(0..) {
            self.ir.store(word, room, index * size_of::<u64>() as i32);
        }
        let (number, tail) = (self.ir.int(self.exits.len() as i64), self.exit_tail());
        self.ir.jump(tail, &[self.state.frame, number]);
        self.ir.switch(resume);

        let same =
            self.exits.iter().rev().take(4).find(|exit| *exit.repairs == repairs).map(|exit| exit.repairs.clone());
        let repairs = same.unwrap_or_else(|| {
            self.exit_bytes += size_of::<Repairs>() + size_of_val(&*repairs.registers) + size_of_val(&*repairs.callers);
            Rc::new(repairs)
        });
        let super::Frame { base, function, label, .. } = *self.frame();
        let revision = function.site(label).map_or(0, |site| site.revision);
        self.exits.push(Exit {
            repairs,
            base: base as u32,
            function,
            label,
            reason,
            revision,
            taken: Default::default(),
        });
        stub
    }

    /// A block that many share, made when it is first needed.
    pub fn shared_block(&mut self, known: Option<Block>, fill: impl FnOnce(&mut Self, Block)) -> Block {
        known.unwrap_or_else(|| {
            let (resume, block) = (self.ir.current(), self.ir.cold_block());
            self.ir.switch(block);
            fill(self, block);
            self.ir.switch(resume);
            block
        })
    }

    /// Takes the frame and the exit's number.
    fn exit_tail(&mut self) -> Block {
        let tail = self.shared_block(self.shared.exit, |this, block| {
            let (frame, number) = (this.ir.parameter(block), this.ir.parameter(block));
            let arguments =
                [frame, this.vm_address(), this.ir.address(this.unit), number, this.ir.room(this.scratch, 0)];
            let returned = this.ir.call(deopt::leave as _, &arguments);
            this.ir.return_pair(returned);
        });
        *self.shared.exit.insert(tail)
    }

    /// Passes on that the code is abandoned.
    pub fn abandoned(&mut self) -> Block {
        let block = self.shared_block(self.shared.abandoned, |this, _| {
            let zero = this.ir.int(0);
            this.ir.return_pair([zero, zero]);
        });
        *self.shared.abandoned.insert(block)
    }
}
