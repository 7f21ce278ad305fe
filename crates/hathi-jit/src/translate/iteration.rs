//! `foreach` over an array, a generator or another object, and `yield`.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use hathi_bytecode::{Dst, Fetch, HandlerKind, Label, Operand, Temp};
use hathi_heap::machine::{
    ARRAY_FORM, ENTRY_BYTES, ENTRY_KEY, ENTRY_KEY_TAG, Form, MAP_ENTRIES, MAP_FORM, MAP_USED, REFERENCE_CONTENT,
    SLOT_BYTES,
};
use hathi_heap::{Tag, Value};
use hathi_vm::tier::{self, Probe};

use super::Translator;
use super::arrays::are_lists;
use super::emit::{Cond, Word};
use super::escape::Escape;
use super::operands::Target;
use super::state::offset_of;
use super::value::{Hold, Payload, Val, tags};
use crate::deopt::{Reason, Role};
use crate::runtime::arrays as runtime;

impl Translator<'_> {
    pub fn start_iteration(&mut self, iterator: Temp, src: Operand) -> Option<()> {
        let probe = Probe::Operand(src);
        let mut array = self.operand(src).and_then(|val| self.expect_if_likely(val, probe, tags::ARRAY))?;
        if self.forms_of(array, probe).as_deref() == Some(&[Form::List]) {
            array = self.expect_form(array, Form::List)?;
        }
        let array = self.take(src, array);
        self.define(self.temp(iterator), Role::Value, array);
        self.define(self.temp(iterator.next()), Role::Value, Val::constant_int(0));
        Some(())
    }

    pub fn next_element(&mut self, iterator: Temp, value: Dst, key: Dst, body: Label) -> Option<()> {
        let (probe, counter) = (Probe::Operand(Operand::Peek(iterator)), self.temp(iterator.next()));
        let subject = self.operand(Operand::Peek(iterator)).filter(|_| value != key)?;
        if let Some(object) = self.expect_if_likely(subject, probe, tags::OBJECT) {
            let object = self.expect_sampled_class(object, probe);
            if !object.exact_class()?.is_generator() {
                return self.next_in_object(counter, [value, key], body);
            }
            self.next_in_generator(object, counter, [value, key], body);
            return Some(());
        }
        let array = self.expect_if_likely(subject, probe, tags::ARRAY)?;
        let targets = [self.target(value), self.target(key)];
        let position = self.load(counter);
        let (mut position, forms) = (self.word(position), self.forms_of(array, probe).filter(|forms| are_lists(forms)));
        let is_map = self.forms_of(array, probe).as_deref() == Some(&[Form::Map]);
        let (mut slot, is_there) = match &forms {
            Some(forms) => self.list_slot(array, forms, position)?,
            None if is_map => self.map_entry(array, position),
            None => {
                let slot;
                let arguments = [self.word(array), position, self.ir.room(self.scratch, size_of::<Value>())];
                let next =
                    if key == Dst::Discard { runtime::next_value as *const () } else { runtime::next_entry as _ };
                [slot, position] = self.ir.call(next, &arguments);
                (slot, Cond::from(slot))
            }
        };
        self.when(is_there, |this| {
            let keys = tags::INT | tags::STR;
            if is_map {
                [slot, position] = this.pass_gaps(array, slot, position);
            }
            let found_key = match forms {
                _ if key == Dst::Discard => Val::NULL,
                Some(_) => Val::int(position),
                None if is_map => {
                    Val::pair([this.ir.load(slot, ENTRY_KEY), this.ir.load8(slot, ENTRY_KEY_TAG)], keys, Hold::Heap)
                }
                None => {
                    let found = this.ir.room(this.scratch, 0);
                    this.load_value(found, 0, keys, Hold::Heap)
                }
            };
            let found_key = this.expect(found_key, this.likely(found_key, Probe::Level(0)));
            let next = this.ir.offset(position, 1);
            this.deliver(slot, found_key, (counter, Val::int(next)), targets, body);
        });
        Some(())
    }

    /// Checks that an array is a map. Gives the address of its entry at a position, and whether an element is there or later.
    fn map_entry(&mut self, map: Val, position: Word) -> (Word, Cond) {
        let address = self.word(map);
        let is_map = self.ir.holds32(address, ARRAY_FORM, MAP_FORM);
        self.guard(is_map);
        let used = self.ir.load32(address, MAP_USED);
        let is_inside = self.ir.ins().icmp(IntCC::UnsignedLessThan, position, used);
        (self.ir.element(address, position, ENTRY_BYTES, MAP_ENTRIES), is_inside.into())
    }

    /// The first entry from this one on that is not a gap, and its position. A map does not end in one.
    fn pass_gaps(&mut self, map: Val, entry: Word, position: Word) -> [Word; 2] {
        let (gap, done, tag) = (self.ir.cold_block(), self.ir.block(), self.ir.load8(entry, ENTRY_KEY_TAG));
        let is_gap = self.ir.equals(tag, Tag::Undef as i64);
        self.ir.fork(!is_gap, done, &[entry, position], gap);
        self.ir.switch(gap);
        let map = self.word(map);
        let found: [Word; 2] = self.ir.call(runtime::next_value as _, &[map, position]);
        self.ir.jump(done, &found);
        self.ir.switch(done);
        found.map(|_| self.ir.parameter(done))
    }

    /// One step of a loop by reference over an array.
    pub fn next_reference(&mut self, iterator: Temp, value: Dst, key: Dst, body: Label) -> Option<()> {
        let (Dst::Temp(value), Some(seen)) = (value, self.seen(Probe::Operand(Operand::Peek(iterator)))) else {
            return None;
        };
        (!seen.was_direct && tags::within(seen.tags, tags::ARRAY)).then_some(())?;
        let subject = self.load(self.temp(iterator));
        let subject = self.expect(subject, tags::REF).map(|subject| self.word(subject))?;
        let array = self.load_value(subject, REFERENCE_CONTENT, tags::VALUES, Hold::Heap);
        self.expect(array, tags::ARRAY)?;
        let target = self.target(key);
        self.settle_heap(tags::COUNTED);
        let (frame, found) = (self.register_address(self.frame().base), self.ir.room(self.scratch, size_of::<Value>()));
        let iterator = self.ir.int(iterator.0.into());
        let [reference] = self.ir.call(runtime::next_reference as _, &[frame, iterator, subject, found]);
        self.when(reference.into(), |this| {
            this.define(this.temp(value), Role::Value, Val::new(Payload::Word(reference), tags::REF));
            let key = this.load_value(found, 0, tags::INT | tags::STR, Hold::Owned);
            this.assign_target(target, key);
            this.go_to(body);
        });
        Some(())
    }

    /// Stores the value that is in a slot, and its key, moves the loop on, and jumps to its body.
    fn deliver(
        &mut self,
        slot: Word,
        key: Option<Val>,
        (counter, next): (usize, Val),
        targets: [Target; 2],
        body: Label,
    ) {
        let Some((value, key)) = self.read_slot(slot, 0, Probe::Level(1), Fetch::Read).zip(key) else {
            return self.exit(Reason::Guard);
        };
        let found = [self.own(value), self.own(key)];
        self.define(counter, Role::Value, next);
        targets.into_iter().zip(found).for_each(|(target, val)| self.assign_target(target, val));
        self.go_to(body);
    }

    /// Once the generator has run, the loop is as if it had yet to take the current element, so the code can be left.
    fn next_in_generator(&mut self, generator: Val, counter: usize, [value, key]: [Dst; 2], body: Label) {
        let (base, position) = (self.frame().base, self.load(counter));
        let arguments = [self.register_address(base), self.vm_address(), self.word(generator), self.word(position)];
        self.define(counter, Role::Value, Val::constant_int(0));
        self.flush(Escape::Operation);
        let [slots, word] = self.ir.call(tier::next_in_generator as _, &arguments);
        self.come_back(word, base);
        self.when(slots.into(), |this| {
            let targets = [this.target(value), this.target(key)];
            let key = if key == Dst::Discard {
                Some(Val::NULL)
            } else {
                this.read_slot(slots, 0, Probe::Level(0), Fetch::Read)
            };
            let slot = this.ir.offset(slots, SLOT_BYTES);
            this.deliver(slot, key, (counter, Val::constant_int(tier::DELIVERED)), targets, body);
        });
    }

    /// The code cannot be left once the object has moved on, so its variables must be plain ones that stay so.
    fn next_in_object(&mut self, counter: usize, [value, key]: [Dst; 2], body: Label) -> Option<()> {
        let targets =
            (!self.frames[0].is_open || self.frames.len() > 1).then(|| [self.target(value), self.target(key)])?;
        (!targets.iter().any(|target| matches!(target, Target::Through(..)))).then_some(())?;
        self.flush(Escape::Operation);
        let (base, found) = (self.frame().base, self.ir.room(self.scratch, 2 * size_of::<Value>()));
        let [iterator, wants_key] =
            [offset_of(counter - 1 - base).into(), (key != Dst::Discard).into()].map(|argument| self.ir.int(argument));
        let arguments = [self.register_address(base), self.vm_address(), iterator, wants_key, found];
        let [is_there, word] = self.ir.call(tier::next_in_object as _, &arguments);
        self.come_back(word, base);
        self.forget(counter, tags::INT);
        self.when(is_there.into(), |this| {
            let found = [0, 1].map(|index| this.load_value(found, offset_of(index), tags::VALUES, Hold::Owned));
            targets.into_iter().zip(found).for_each(|(target, val)| this.assign_target(target, val));
            this.go_to(body);
        });
        Some(())
    }

    pub fn yield_element(&mut self, key: Option<Operand>, value: Operand) -> Option<()> {
        // Only in a `finally` block can a generator be forbidden to yield.
        (!self.frame().function.decl.returns_reference
            && self.code().handlers.iter().all(|handler| handler.kind == HandlerKind::Catch))
        .then_some(())?;
        let (given_value, given_key) =
            (self.operand(value)?, if let Some(key) = key { Some((key, self.operand(key)?)) } else { None });
        let (value, key) = (
            self.take_owned(value, given_value),
            given_key.map_or(Val::UNDEF, |(key, given)| self.take_owned(key, given)),
        );
        self.flush(Escape::Returned);
        let live = self.state.registers.iter().rposition(|register| register.role != Role::Empty).unwrap_or(0);
        // One more, for the end of a pending call's header.
        let live = self.ir.int((live + 2).saturating_sub(hathi_bytecode::FRAME_HEADER as usize) as i64);
        let arguments = [self.state.frame, self.vm_address(), self.lend_all(&[key, value]), live];
        let returned = self.ir.call(tier::yield_element as _, &arguments);
        self.ir.return_pair(returned);
        self.is_live = false;
        Some(())
    }

    pub fn end_iteration(&mut self, iterator: Temp) -> Option<()> {
        let counter = self.temp(iterator.next());
        self.state.registers[counter] = super::state::Register::EMPTY;
        self.release_register(self.temp(iterator));
        Some(())
    }
}
