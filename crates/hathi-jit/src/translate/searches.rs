//! Searching an array for a key, and not searching it again.
//!
//! Programs often ask twice, as `isset($a[$k]) ? $a[$k] : …` and `$a[$k] = ($a[$k] ?? 0) + 1` do. So the state remembers the
//! last search for as long as no array can have been changed or freed, and no key.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use hathi_bytecode::{BinaryOp, Op};
use hathi_heap::Tag;
use hathi_heap::machine::{COUNT, TAG};

use super::Translator;
use super::emit::{Cond, Word};
use super::value::{Payload, Val, tags};
use crate::runtime::arrays::MISSING;

#[derive(Clone, Copy, PartialEq)]
pub struct Search {
    array: Word,
    /// The key, and whether it is an integer.
    key: (Payload, bool),
    /// The element's slot, or [`MISSING`].
    slot: Word,
}

fn identity(key: Val) -> Option<(Payload, bool)> {
    (key.is(tags::INT) || key.is(tags::STR)).then_some((key.payload, key.is(tags::INT)))
}

/// Whether the instruction changes the heap only by walking to a place, releasing a value or writing the frames out. Each of
/// those ends the memory of a search by itself.
pub fn keeps_search(op: &Op) -> bool {
    match op {
        Op::Binary { op, .. } => *op != BinaryOp::Concat,
        _ => matches!(
            op,
            Op::Copy { .. }
                | Op::Not { .. }
                | Op::Compare { .. }
                | Op::Jump { .. }
                | Op::JumpIf { .. }
                | Op::JumpIfNull { .. }
                | Op::JumpCompare { .. }
                | Op::GetDim { .. }
                | Op::GetProperty { .. }
                | Op::GetStatic { .. }
                | Op::Assign { .. }
                | Op::AssignOp { .. }
                | Op::Increment { .. }
        ),
    }
}

impl Translator<'_> {
    /// The address of the element's slot, or of one that is undefined. `find` is what the runtime has for such a key.
    pub fn search(&mut self, array: Val, key: Val, find: *const ()) -> Word {
        let (array, word, key) = (self.word(array), self.word(key), identity(key));
        let find = |this: &mut Self| this.ir.call::<1>(find, &[array, word])[0];
        let slot = match self.state.search.filter(|last| Some(last.key) == key) {
            Some(last) if last.array == array => last.slot,
            Some(last) => {
                let is_same = self.ir.ins().icmp(IntCC::Equal, last.array, array);
                self.reuse_if(is_same.into(), last.slot, find)
            }
            None => find(self),
        };
        self.state.search = key.map(|key| Search { array, key, slot });
        slot
    }

    /// The slot that a write reaches in the array at `holder`: the one that was found last, or else what `enter` gives.
    pub fn enter_after(
        &mut self,
        last: Option<Search>,
        holder: Word,
        key: Val,
        enter: impl FnOnce(&mut Self) -> Word,
    ) -> Word {
        let Some(last) = last.filter(|last| Some(last.key) == identity(key)) else { return enter(self) };
        let (tag, array) = (self.ir.load8(holder, TAG), self.ir.load(holder, 0));
        let tests = [
            self.ir.equals(tag, Tag::Array as i64),
            self.ir.ins().icmp(IntCC::Equal, last.array, array).into(),
            self.ir.holds32(last.array, COUNT, 1),
            !self.ir.equals(last.slot, MISSING.as_ptr().addr() as i64),
        ];
        let is_writable = tests.into_iter().fold(Cond::Always(true), |all, test| self.ir.both(all, test));
        self.reuse_if(is_writable, last.slot, enter)
    }

    fn reuse_if(&mut self, cond: Cond, slot: Word, otherwise: impl FnOnce(&mut Self) -> Word) -> Word {
        let done = self.ir.block();
        self.ir.leave_if(cond, done, &[slot]);
        let other = otherwise(self);
        self.ir.jump(done, &[other]);
        self.ir.switch(done);
        self.ir.parameter(done)
    }
}
