//! Assigning, updating, unsetting and taking references.

use hathi_bytecode::{BinaryOp, Dst, Increment, Operand, Place, Root, Step};
use hathi_heap::Tag;
use hathi_vm::tier::Probe;

use super::Translator;
use super::emit::Word;
use super::escape::Escape;
use super::operands::References;
use super::places::{Location, Purpose, Reached, probe_at};
use super::value::{Hold, Payload, Val, tags};
use crate::runtime::{arrays, scalars};

/// The local that a place is, if it is no more.
fn bare_local(place: &Place) -> Option<hathi_bytecode::Local> {
    if let (Root::Local(local), []) = (place.root, &*place.steps) { Some(local) } else { None }
}

impl Translator<'_> {
    /// Checks a store to what a walk has reached, of what `compute` makes of the value there, which is one of `wanted`. Gives
    /// where it goes, the old value and the new.
    fn overwrite(
        &mut self,
        reached: Reached,
        wanted: u32,
        compute: impl FnOnce(&mut Self, Val) -> Option<Val>,
    ) -> Option<(Location, Val, Val)> {
        let wanted = wanted & reached.overwritable;
        let slot = match reached.location {
            Location::Field(cell, slot) => {
                let old = self.field(cell, slot).filter(|old| old.is(wanted))?;
                return Some((reached.location, old, compute(self, old)?));
            }
            Location::Slot(_) if reached.overwritable == tags::NULL => {
                return Some((reached.location, Val::NULL, compute(self, Val::NULL)?));
            }
            Location::Slot(slot) => slot,
        };
        let seen = self.seen(reached.probe);
        let references = References::of(seen.filter(|_| reached.overwritable & tags::REF != 0));
        let stored = self.load_value(slot, 0, tags::ANY | tags::UNINIT, Hold::Heap);
        let content = self.content_slot(stored, slot, references);
        let old = if references == References::Never {
            stored
        } else {
            self.load_value(content, 0, tags::VALUES | tags::MISSING, Hold::Heap)
        };
        // What has never had a count there needs no release, if that is checked. A sample finds nothing where a walk creates null.
        let sampled = seen.map_or(tags::COUNTED, |seen| tags::widen(seen.tags));
        let wanted = if sampled & tags::COUNTED == 0 && sampled & (tags::NUMBER | tags::BOOL | tags::UNINIT) != 0 {
            wanted & !tags::COUNTED
        } else {
            wanted
        };
        let old = self.expect(old, wanted & !tags::REF)?;
        let old = self.typed(old, reached.check.filter(|_| references == References::Never));
        let new = compute(self, old)?;
        self.check_holders(stored, references, Some(new));
        Some((Location::Slot(content), old, new))
    }

    /// Stores an owned value in place of another, which is the caller's to release.
    fn put(&mut self, location: Location, val: Val, old: Val) {
        match location {
            Location::Slot(slot) if old.single_tag().is_some() && old.tags == val.tags => {
                self.store_payload(val, slot, 0)
            }
            Location::Slot(slot) => self.store_value(val, slot, 0),
            Location::Field(cell, slot) => self.state.cell_mut(cell).fields[slot + 1] = val,
        }
        self.stub = None;
    }

    pub fn assign(&mut self, place: &Place, src: Operand, dst: Dst) -> Option<Val> {
        if let Some(local) = bare_local(place) {
            let (target, value) = (self.target(Dst::Local(local)), self.lazy_operand(src)?);
            let value = self.take_owned(src, value);
            self.state.result = Some(self.own(Val { hold: Hold::Heap, ..value }));
            self.assign_target(target, value);
            return self.state.result.take();
        }
        if self.assign_byte(place, src, dst).is_some() {
            return Some(Val::NULL);
        }
        let (mut value, probe) = (self.lazy_operand(src)?, Probe::Operand(src));
        let is_in_object = matches!(place.steps.last(), Some(Step::Property(_)));
        // A removed cell may go into another only if that can make no cycle.
        let has_removed_fields =
            |this: &Self, cell| this.state.cell(cell).fields.iter().any(|field| field.removed().is_some());
        if !is_in_object || value.removed().is_some_and(|cell| has_removed_fields(self, cell)) {
            value = self.real(value, Escape::Stored);
        }
        let stores = self.likely(value, probe);
        let reached = self.walk(place, place.steps.len(), Purpose { creates: true, stores, value: Some(value) })?;
        let is_nested = matches!(reached.location, Location::Field(cell, _) if value.removed() != Some(cell));
        let is_still_removed = value.removed().is_none_or(|cell| self.state.cells[cell].is_some());
        if !is_nested || !is_still_removed {
            value = self.real(value, Escape::Stored);
        }
        if let Location::Field(cell, _) = reached.location {
            self.state.cells[cell].as_ref()?;
        }
        let admitted =
            self.expect(value, reached.accepted).and_then(|value| self.admit(value, reached.check, Some(probe)))?;
        let (location, old, _) = self.overwrite(reached, tags::ANY | tags::UNINIT, |_, _| Some(admitted))?;
        let val = if admitted.is(tags::FLOAT) { admitted } else { self.take_owned(src, admitted) };
        self.put(location, val, old);
        self.state.result =
            Some(if dst == Dst::Discard { Val::NULL } else { self.own(Val { hold: Hold::Heap, ..val }) });
        self.consume_operands();
        self.release_from_heap(old);
        self.state.result.take()
    }

    /// `string[offset] = byte`, if samples have shown a string.
    fn assign_byte(&mut self, place: &Place, src: Operand, dst: Dst) -> Option<()> {
        let (Some((&Step::Dim(key), steps)), Dst::Discard) = (place.steps.split_last(), dst) else { return None };
        let is_shallow = !steps.iter().any(|step| matches!(step, Step::Dim(_) | Step::Append));
        self.seen(probe_at(place, steps.len())).filter(|seen| is_shallow && tags::within(seen.tags, tags::STR))?;
        let offset = self.operand(key).and_then(|key| self.expect(key, tags::INT))?;
        let byte = self.operand(src).and_then(|byte| self.expect(byte, tags::STR))?;
        self.settle_heap(Tag::Str.bit());
        let string = Place { root: place.root, steps: steps.into() };
        let reached = self.walk(&string, steps.len(), Purpose { creates: false, stores: tags::STR, value: None })?;
        let arguments = [self.slot_for_change(reached)?, self.word(offset), self.word(byte)];
        let [is_done] = self.ir.call(scalars::set_byte as _, &arguments);
        self.guard(is_done);
        Some(())
    }

    /// Replaces the number at a place by what `compute` makes of it. Gives the old one and the new.
    fn change_number(
        &mut self,
        place: &Place,
        compute: impl FnOnce(&mut Self, Val) -> Option<Val>,
    ) -> Option<(Val, Val)> {
        if let Some(local) = bare_local(place) {
            let (target, old) = (self.target(Dst::Local(local)), self.number(Operand::Local(local))?);
            let new = compute(self, old)?;
            self.assign_target(target, new);
            return Some((old, new));
        }
        let sampled = self.seen(Probe::Level(place.steps.len() as u8)).map_or(tags::INT, |seen| seen.tags);
        tags::within(sampled, tags::NUMBER).then_some(())?;
        let reached = self.walk(place, place.steps.len(), Purpose { creates: false, stores: sampled, value: None })?;
        let fitting = |this: &mut Self, old| compute(this, old).and_then(|new| this.expect(new, reached.takes()));
        let (location, old, new) = self.overwrite(reached, sampled, fitting)?;
        self.put(location, new, old);
        Some((old, new))
    }

    pub fn update(&mut self, op: &'static BinaryOp, place: &Place, src: Operand, dst: Dst) -> Option<Val> {
        if *op != BinaryOp::Concat {
            let operand = self.term(op, src)?;
            return self.change_number(place, |this, old| this.arithmetic(op, old, operand)).map(|(_, new)| new);
        }
        let probe = bare_local(place)
            .map_or(Probe::Level(place.steps.len() as u8), |local| Probe::Operand(Operand::Local(local)));
        (dst == Dst::Discard && self.seen(probe).is_none_or(|seen| tags::within(seen.tags, tags::STR))).then_some(())?;
        let tail = self.text(src)?;
        let others = self.state.holders().filter(|&position| !matches!(src, Operand::Temp(temp) if position == super::state::Position::Register(self.temp(temp))));
        let at_risk: Vec<_> = others
            .filter(|&position| {
                self.state.at(position).hold == Hold::Heap && self.state.at(position).may_be(Tag::Str.bit())
            })
            .collect();
        at_risk.into_iter().for_each(|position| self.own_at(position));
        let reached =
            self.walk(place, place.steps.len(), Purpose { creates: false, stores: tags::STR, value: None })?;
        let slot = self.slot_for_change(reached)?;
        let arguments = [&[slot][..], &self.words(tail)].concat();
        let [is_done] = self.ir.call(scalars::append as _, &arguments);
        self.guard(is_done);
        Some(Val::NULL)
    }

    /// The slot of an initialised value that is changed without changing its type.
    fn slot_for_change(&mut self, reached: Reached) -> Option<Word> {
        let (Location::Slot(slot), true) = (reached.location, reached.overwritable & (tags::STR | tags::REF) != 0)
        else {
            return None;
        };
        let stored = self.load_value(slot, 0, tags::ANY | tags::UNINIT, Hold::Heap);
        let references = if reached.overwritable == tags::REF {
            References::Always
        } else {
            References::of(self.seen(reached.probe))
        };
        Some(self.content_slot(stored, slot, references))
    }

    pub fn increment(&mut self, kind: Increment, place: &Place) -> Option<Val> {
        let (op, gives_old) = match kind {
            Increment::PreIncrement => (&BinaryOp::Add, false),
            Increment::PreDecrement => (&BinaryOp::Sub, false),
            Increment::PostIncrement => (&BinaryOp::Add, true),
            Increment::PostDecrement => (&BinaryOp::Sub, true),
        };
        let (old, new) = self.change_number(place, |this, old| this.arithmetic(op, old, Val::constant_int(1)))?;
        Some(if gives_old { old } else { new })
    }

    pub fn unset(&mut self, place: &Place) -> Option<Val> {
        if let Some(local) = bare_local(place) {
            self.set_local(self.local(local), Val::UNDEF);
            return Some(Val::NULL);
        }
        let &Step::Dim(key) = place.steps.last()? else { return None };
        let (key, purpose) = (self.subscript(key)?, Purpose { creates: false, stores: tags::ARRAY, value: None });
        let slot =
            self.walk(place, place.steps.len() - 1, purpose).and_then(|reached| self.array_slot(reached, purpose))?;
        // Removing the element frees its key at once.
        self.settle_heap(Tag::Str.bit());
        let key = self.subscript_value(&key);
        let arguments = [&[slot][..], &self.words(key)].concat();
        let removed = Val::pair(
            self.ir.call(arrays::remove as _, &arguments),
            tags::VALUES | tags::REF | tags::MISS,
            Hold::Owned,
        );
        let removed = self.expect(removed, !tags::MISS)?;
        self.consume_operands();
        self.release_from_heap(removed);
        Some(Val::NULL)
    }

    pub fn bind(&mut self, place: &Place, src: Operand) -> Option<Val> {
        let (Operand::Temp(temp), false) = (src, matches!(place.steps.last(), Some(Step::Property(_)))) else {
            return None;
        };
        let given = Some(self.load(self.temp(temp)))
            .filter(|_| self.seen(Probe::Operand(src)).is_none_or(|seen| !seen.was_direct))?;
        self.expect(given, tags::REF)?;
        if let Some(local) = bare_local(place) {
            let reference = self.take_owned(src, given);
            self.set_local(self.local(local), reference);
            return Some(Val::NULL);
        }
        let purpose = Purpose { creates: true, stores: tags::VALUES, value: None };
        let reached = self.walk(Some(place).filter(|place| !place.steps.is_empty())?, place.steps.len(), purpose)?;
        let Location::Slot(slot) = reached.location else { return None };
        let (old, reference) =
            (self.load_value(slot, 0, reached.overwritable, Hold::Heap), self.take_owned(src, given));
        self.store_value(reference, slot, 0);
        self.consume_operands();
        self.release_from_heap(old);
        Some(Val::NULL)
    }

    pub fn bind_static(
        &mut self,
        local: hathi_bytecode::Local,
        index: u32,
        target: hathi_bytecode::Label,
    ) -> Option<()> {
        let (register, closure) = (self.local(local), self.frame().base + 2);
        let (reference, is_there) = if self.frame().function.is_closure() {
            let closure =
                (self.state.registers[closure].role == crate::deopt::Role::Word).then(|| self.load(closure))?;
            let closure = self.real(closure, Escape::Operation);
            let arguments = [self.word(closure), self.ir.int(index.into())];
            let [reference] = self.ir.call(crate::runtime::calls::closure_static as _, &arguments);
            (Val::new(Payload::Word(reference), tags::REF), reference.into())
        } else {
            (self.named_constant()?, super::emit::Cond::Always(true))
        };
        self.when(is_there, |this| {
            this.set_local(register, reference);
            this.go_to(target);
        });
        Some(())
    }

    /// Makes a place a reference, and borrows that.
    pub fn reference(&mut self, place: &Place) -> Option<Val> {
        let local = bare_local(place).map(|local| self.local(local));
        if let Some(register) = local.filter(|&register| self.state.registers[register].value.is(tags::REF)) {
            return Some(self.view(register));
        }
        (!matches!(place.root, Root::Value(Operand::Peek(_)))).then_some(())?;
        let reached =
            self.walk(place, place.steps.len(), Purpose { creates: true, stores: tags::VALUES, value: None })?;
        let Location::Slot(slot) = reached.location else { return None };
        let stored = self.load_value(slot, 0, tags::ANY | tags::UNINIT, Hold::Heap);
        // A typed property has to be entered in a new reference, which the interpreter does.
        let reference = if reached.check.is_some()
            || References::of(self.seen(reached.probe)) == References::Always && reached.overwritable != tags::NULL
        {
            let may_be_one =
                reached.overwritable & tags::REF != 0 && self.seen(reached.probe).is_none_or(|seen| !seen.was_direct);
            may_be_one.then(|| self.expect(stored, tags::REF))??
        } else {
            if local.is_none() && reached.overwritable != tags::NULL {
                self.expect(stored, reached.overwritable & !tags::UNINIT)?;
            }
            let [reference] = self.ir.call(arrays::make_reference as _, &[slot]);
            Val { hold: Hold::Heap, ..Val::new(Payload::Word(reference), tags::REF) }
        };
        let Some(register) = local else { return Some(reference) };
        self.state.registers[register].value = Val { hold: Hold::Owned, ..reference };
        Some(self.view(register))
    }
}
