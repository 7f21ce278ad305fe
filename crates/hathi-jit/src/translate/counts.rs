//! Counting references, and not counting them.
//!
//! A value that is read is *borrowed* from whatever holds it, and gets a count of its own only if it is stored, or if its holder
//! is about to change. Most die first, so the increment and the decrement both go.

use hathi_heap::Tag;
use hathi_heap::machine::{self, COUNT};

use super::Translator;
use super::emit::Word;
use super::state::Position;
use super::value::{Hold, Val, tags};
use crate::runtime;

impl Translator<'_> {
    /// The value's cell, or if it turns out to have no count, the dummy.
    pub fn counted_cell(&mut self, val: Val) -> Word {
        let cell = self.word(val);
        if val.is(tags::COUNTED) {
            return cell;
        }
        let (is_counted, dummy) = (self.has_tags(val, tags::COUNTED), self.ir.address(self.dummy));
        self.ir.select(is_counted, cell, dummy)
    }

    /// The value with a count of its own.
    pub fn own(&mut self, val: Val) -> Val {
        match val.removed() {
            _ if !val.is_borrowed() => {}
            Some(cell) => self.state.cell_mut(cell).holders += 1,
            None => {
                let cell = self.counted_cell(val);
                let _ = self.ir.add32(cell, COUNT, 1);
            }
        }
        Val { hold: Hold::Owned, ..val }
    }

    pub fn own_at(&mut self, position: Position) {
        let val = self.state.at(position);
        if val.is_borrowed() {
            self.stub = None;
        }
        let val = self.own(val);
        self.state.set(position, val);
    }

    /// Gives each borrowed value that passes the test its own count.
    pub fn settle(&mut self, is_at_risk: impl Fn(Val) -> bool) {
        let is_due =
            |&position: &Position| self.state.at(position).is_borrowed() && is_at_risk(self.state.at(position));
        let due: Vec<_> = self.state.holders().filter(is_due).collect();
        due.into_iter().for_each(|position| self.own_at(position));
    }

    /// Comes before a change to the heap that may free or alter values with these tags.
    pub fn settle_heap(&mut self, tags: u32) {
        self.settle(|val| val.hold == Hold::Heap && val.may_be(tags));
    }

    /// Gives up the value's count, if it has one.
    pub fn release(&mut self, val: Val) {
        if val.hold != Hold::Owned || !val.may_be(tags::COUNTED) {
            return;
        }
        (self.stub, self.state.search) = (None, None);
        if val.may_be(tags::CONTAINERS) {
            self.settle_heap(tags::COUNTED);
        }
        let val = match val.removed() {
            Some(cell) if self.dies_in_layers(val, cell) => self.real(val, super::escape::Escape::Operation),
            Some(cell) => return self.release_cell(cell),
            None => val,
        };
        if val.may_be(tags::CONTAINERS) {
            self.give_back_ids();
            self.state.has_released = true;
        }
        let cell = self.counted_cell(val);
        let survives = self.ir.add32(cell, COUNT, -1)(&mut self.ir);
        let (slow, done) = (self.ir.cold_block(), self.ir.block());
        self.ir.fork(survives, done, &[], slow);
        self.ir.switch(slow);
        let [] = if val.is(tags::COUNTED) {
            self.ir.call(machine::release as _, &[cell])
        } else {
            let tag = self.tag(val);
            self.ir.call(runtime::release_tagged as _, &[cell, tag])
        };
        self.ir.jump(done, &[]);
        self.ir.switch(done);
    }

    /// Releases what has just been taken out of a slot in the heap.
    pub fn release_from_heap(&mut self, val: Val) {
        if val.may_be(Tag::Str.bit()) {
            self.settle_heap(Tag::Str.bit());
        }
        self.release(Val { hold: Hold::Owned, ..val });
    }

    /// Empties a register.
    pub fn release_register(&mut self, register: usize) {
        if self.state.registers[register].value.may_be(tags::COUNTED) {
            let val = self.vacate(register);
            self.release(val);
        }
        (self.state.registers[register], self.stub) = (super::state::Register::EMPTY, None);
    }
}
