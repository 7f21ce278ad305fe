//! Joining, comparing and indexing strings.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use hathi_bytecode::{Fetch, Operand};
use hathi_heap::Tag;
use hathi_heap::machine::{self, STRING_BYTES, STRING_LENGTH};
use hathi_vm::tier::Probe;

use super::Translator;
use super::emit::{Cond, Word};
use super::state::Register;
use super::value::{Hold, Payload, Val, tags};
use crate::runtime::scalars;

impl Translator<'_> {
    /// An operand that is likely to turn into a string simply. The runtime checks that it does.
    pub fn text(&mut self, operand: Operand) -> Option<Val> {
        let (val, probe) = (self.operand(operand)?, Probe::Operand(operand));
        Some(val).filter(|_| {
            tags::within(self.likely(val, probe), tags::TEXT) || self.seen(probe).is_none() && val.may_be(tags::TEXT)
        })
    }

    fn new_string(&mut self, call: *const (), arguments: &[Word]) -> Option<Val> {
        let string = Val::pair(self.ir.call(call, arguments), tags::STR | tags::MISS, Hold::Owned);
        self.expect(string, tags::STR)
    }

    pub fn concat(&mut self, left: Operand, right: Operand) -> Option<Val> {
        let (first, second) = (self.text(left)?, self.text(right)?);
        if let Some(joined) = self.join_constants(&[first, second]) {
            return Some(joined);
        }
        let arguments = [self.words(first), self.words(second)].concat();
        let Operand::Temp(temp) = left else { return self.new_string(scalars::concat as _, &arguments) };
        let register = self.temp(temp);
        let is_lent = self.state.holders().any(|position| self.state.at(position).hold == Hold::Register(register));
        if first.hold != Hold::Register(register) || !first.is(tags::STR) || is_lent {
            return self.new_string(scalars::concat as _, &arguments);
        }
        let joined = self.new_string(scalars::extend as _, &arguments)?;
        self.state.registers[register] = Register::EMPTY;
        Some(joined)
    }

    pub fn join(&mut self, parts: &[Operand]) -> Option<Val> {
        if let &[left, right] = parts {
            return self.concat(left, right);
        }
        let parts = parts.iter().map(|&part| self.text(part)).collect::<Option<Vec<_>>>()?;
        self.join_constants(&parts).or_else(|| {
            let arguments = [self.lend_all(&parts), self.ir.int(parts.len() as i64)];
            self.new_string(scalars::join as _, &arguments)
        })
    }

    /// Joins literals and named constants now, as patterns are often built. The result is interned, so only what is already counts.
    fn join_constants(&self, parts: &[Val]) -> Option<Val> {
        const MOST_BYTES: usize = 2048;
        let interned = |part: &Val| part.known()?.as_str().filter(|text| text.is_interned()).cloned();
        let parts = parts.iter().map(interned).collect::<Option<Vec<_>>>()?;
        (parts.iter().map(|part| part.len()).sum::<usize>() <= MOST_BYTES)
            .then(|| self.constant(&hathi_heap::Str::intern(&parts.concat()).into()))
    }

    pub fn echo(&mut self, src: Operand) -> Option<Val> {
        let text = self.text(src)?;
        let arguments = [&self.words(text)[..], &[self.vm_address()]].concat();
        let [is_done] = self.ir.call(scalars::echo as _, &arguments);
        self.generally_if(!Cond::from(is_done));
        Some(Val::NULL)
    }

    pub fn string_length(&mut self, string: Val) -> Val {
        string.known().and_then(|known| known.as_str().map(|text| Val::constant_int(text.len() as i64))).unwrap_or_else(
            || {
                let address = self.word(string);
                Val::int(self.ir.load32(address, STRING_LENGTH))
            },
        )
    }

    /// The string of one byte.
    pub fn string_of_byte(&mut self, byte: Word) -> Val {
        let (first, stride) = machine::one_byte_strings();
        let first = self.ir.int(first as i64);
        Val::new(Payload::Word(self.ir.element(first, byte, stride as i32, 0)), Tag::StaticStr.bit())
    }

    /// `string[offset]`, which is missing only if `mode` allows that.
    pub fn byte_at(&mut self, string: Val, offset: Val, mode: Fetch, found: Probe) -> Option<Val> {
        let length = self.string_length(string);
        let (address, length, given) = (self.word(string), self.word(length), self.word(offset));
        let (is_negative, from_end) =
            (self.ir.compare(IntCC::SignedLessThan, given, 0), self.ir.ins().iadd(given, length));
        let mut offset =
            self.ir.select(offset.known_int().map_or(is_negative, |known| Cond::Always(known < 0)), from_end, given);
        let is_inside = self.ir.ins().icmp(IntCC::UnsignedLessThan, offset, length).into();
        let may_be_missing = mode.is_quiet() && (self.has_been_missing(found) || mode == Fetch::Isset);
        if may_be_missing {
            // Any byte of the cell will do in place of one that is not there.
            let in_head = self.ir.int(-1);
            offset = self.ir.select(is_inside, offset, in_head);
        } else {
            self.guard(is_inside);
        }
        let address = self.ir.ins().iadd(address, offset);
        let byte = self.ir.load8(address, STRING_BYTES);
        let byte = self.string_of_byte(byte);
        if !may_be_missing {
            return Some(byte);
        }
        let [there, missing] = [Tag::StaticStr, Tag::Undef].map(|tag| self.ir.int(tag as i64));
        Some(Val::pair(
            [self.word(byte), self.ir.select(is_inside, there, missing)],
            byte.tags | tags::UNDEF,
            Hold::Owned,
        ))
    }

    /// Whether `other`, which may be anything, is the same string as `string`.
    pub fn same_strings(&mut self, string: Val, other: Val) -> Cond {
        if other.known().is_some() && string.known().is_none() {
            return self.same_strings(other, string);
        }
        if let Some((string, other)) = string.known().zip(other.known()) {
            return Cond::Always(string.as_str() == other.as_str());
        }
        let (first, second, is_string) = (self.word(string), self.word(other), self.has_tags(other, tags::STR));
        let is_same = Cond::from(self.ir.ins().icmp(IntCC::Equal, first, second));
        // Strings without a count are interned, so two of them are equal only if they are the same.
        if !(string.may_be(Tag::Str.bit()) || other.may_be(Tag::Str.bit())) {
            return self.ir.both(is_string, is_same);
        }
        let (done, [no, yes]) = (self.ir.block(), [0, 1].map(|answer| self.ir.int(answer)));
        if is_string != Cond::Always(true) {
            self.ir.leave_if(!is_string, done, &[no]);
        }
        let [length, other_length] = [string, other.only(tags::STR)].map(|val| self.string_length(val));
        let (length, other_length) = (self.word(length), self.word(other_length));
        let differ = self.ir.ins().icmp(IntCC::NotEqual, length, other_length);
        self.ir.leave_if(differ, done, &[no]);
        let known = string.known();
        let answer =
            match known.as_ref().and_then(|known| known.as_str()).filter(|text| text.len() <= 2 * size_of::<u64>()) {
                // A cell's size is a multiple of a word.
                Some(text) => {
                    let mut difference = no;
                    for (chunk, index) in text.chunks(size_of::<u64>()).zip(0..) {
                        let mut bytes = [0; size_of::<u64>()];
                        bytes[..chunk.len()].copy_from_slice(chunk);
                        let word = if chunk.len() == 1 {
                            self.ir.load8(second, STRING_BYTES + index * 8)
                        } else {
                            self.ir.load(second, STRING_BYTES + index * 8)
                        };
                        let word = self.ir.ins().bxor_imm_s(word, i64::from_le_bytes(bytes));
                        let word = self.ir.ins().ishl_imm_u(word, 8 * (size_of::<u64>() - chunk.len()) as i64);
                        difference = self.ir.ins().bor(difference, word);
                    }
                    self.ir.as_int(!Cond::from(difference))
                }
                None => {
                    self.ir.leave_if(is_same, done, &[yes]);
                    self.ir.call::<1>(scalars::same_strings as _, &[first, second])[0]
                }
            };
        self.ir.jump(done, &[answer]);
        self.ir.switch(done);
        self.ir.parameter(done).into()
    }
}
