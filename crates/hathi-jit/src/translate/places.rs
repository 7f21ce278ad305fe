//! Walking a place to the slot that is written.
//!
//! Up to its last property a place is only read. From there on each array is separated and entered. Leaving the code on the way
//! is harmless: the interpreter would separate and create the same arrays.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use hathi_bytecode::{Fetch, Operand, Place, Root, Step};
use hathi_heap::Tag;
use hathi_heap::machine::{
    self, ARRAY_FORM, ARRAY_LENGTH, COUNT, Form, LIST_CAPACITY, LIST_SLOTS, OBJECT_SLOTS, RECORD_SLOTS, SLOT_BYTES, TAG,
};
use hathi_vm::tier::{Access, Change, FieldStep, Probe};
use hathi_vm::{ClassFlags, TypeCheck};

use super::Translator;
use super::arrays::{Subscript, forms};
use super::emit::Word;
use super::escape::Escape;
use super::operands::References;
use super::value::{Hold, Val, tags};
use crate::runtime::Question;
use crate::runtime::arrays as runtime;

/// Where a walk has got to.
#[derive(Clone, Copy)]
pub enum Location {
    Slot(Word),
    /// A slot of a removed object.
    Field(usize, usize),
}

#[derive(Clone, Copy)]
pub struct Reached {
    pub location: Location,
    /// What samples it.
    pub probe: Probe,
    /// What may be overwritten there.
    pub overwritable: u32,
    /// What may be stored there, before its type is checked.
    pub accepted: u32,
    pub check: Option<&'static TypeCheck>,
}

impl Reached {
    pub fn plain(slot: Word, probe: Probe, overwritable: u32) -> Reached {
        Reached { location: Location::Slot(slot), probe, overwritable, accepted: tags::VALUES, check: None }
    }

    /// What may be stored there with no further look.
    pub fn takes(&self) -> u32 {
        self.check.map_or(self.accepted, |check| check.tags.bits())
    }
}

/// What a walk is for.
#[derive(Clone, Copy)]
pub struct Purpose {
    /// Whether it creates the elements that are missing.
    pub creates: bool,
    /// The tags of what is to be stored at its end.
    pub stores: u32,
    /// What is to be stored, if that has been read already. It must not be an array on the way.
    pub value: Option<Val>,
}

pub fn probe_at(place: &Place, level: usize) -> Probe {
    match place.root {
        Root::Local(local) if level == 0 => Probe::Operand(Operand::Local(local)),
        Root::Value(operand) if level == 0 => Probe::Operand(operand),
        _ => Probe::Level(level as u8),
    }
}

impl Translator<'_> {
    /// Borrows what the first `steps` of a place lead to.
    pub fn read_place(&mut self, place: &Place, steps: usize, mode: Fetch) -> Option<Val> {
        let mut val = match place.root {
            _ if place.steps.len() >= usize::from(u8::MAX) => return None,
            Root::Local(local) => self.lazy_operand(Operand::Local(local))?,
            Root::Value(operand) => self.lazy_operand(operand)?,
            Root::Static { .. } => self.static_value()?,
            Root::Variable { .. } => return None,
        };
        for (level, step) in place.steps[..steps].iter().enumerate() {
            val = match *step {
                Step::Dim(key) => self.element(val, probe_at(place, level), key, mode, level as u8 + 1)?,
                Step::Property(name) => self.property(val, probe_at(place, level), name, mode, level as u8 + 1)?,
                Step::Append => return None,
            };
        }
        Some(val)
    }

    /// The slot of a property whose name is computed.
    fn computed_property(&mut self, object: Val, name: Operand, found: Probe, stores: u32) -> Option<Word> {
        let name = self
            .operand(name)
            .filter(|_| !self.has_been_missing(found))
            .and_then(|name| self.expect(name, tags::STR))?;
        let (object, site) =
            (self.real(object, Escape::Operation), hathi_vm::tier::PropertySite::new(self.frame().function.scope));
        let arguments =
            [self.word(object), self.word(name), self.keep(site), self.vm_address(), self.ir.int(stores.into())];
        let [slot] = self.ir.call(crate::runtime::classes::writable_slot as _, &arguments);
        self.guard(slot);
        Some(slot)
    }

    /// The property that a step of a place names.
    fn property_for_writing(
        &mut self,
        place: &Place,
        level: usize,
        name: Operand,
        Purpose { creates, stores, value }: Purpose,
    ) -> Option<Reached> {
        let class = value.and_then(|value| value.class);
        let (probe, found) = (probe_at(place, level), probe_at(place, level + 1));
        let object = self.read_place(place, level, Fetch::Read)?;
        let object = self.object(object, probe)?;
        let (is_last, initialised) = (level + 1 == place.steps.len(), tags::VALUES | tags::REF);
        let of_any_class =
            |slot| Reached { accepted: stores, ..Reached::plain(slot, found, initialised | tags::UNINIT) };
        let Some(name) = self.name(name) else {
            return self.computed_property(object, name, found, stores).map(of_any_class);
        };
        let (object, Some(access)) = self.access(object, probe, name) else {
            let slot = self.slot_by_table(
                object,
                probe,
                Question::Writable(
                    name.clone(),
                    self.scope(),
                    stores,
                    class.map_or(std::ptr::null(), std::ptr::from_ref),
                ),
            )?;
            return Some(of_any_class(slot));
        };
        let is_open = |class: hathi_vm::ClassRef| {
            class.flags.contains(ClassFlags::ALLOWS_DYNAMIC) && class.magic.set.is_none() && class.magic.get.is_none()
        };
        if access.slot == Access::DYNAMIC && object.exact_class().is_some_and(is_open) {
            let object = self.real(object, Escape::Operation);
            let arguments = [self.word(object), self.keep(FieldStep::new(name.clone())), self.ir.int(creates.into())];
            let [slot] = self.ir.call(crate::runtime::classes::dynamic_slot as _, &arguments);
            self.guard(slot);
            return Some(Reached::plain(slot, found, initialised));
        }
        let overwritable = match access.change {
            Change::Freely if access.has_slot() => initialised | tags::UNINIT,
            Change::Once if access.has_slot() && is_last => tags::UNINIT,
            _ => return None,
        };
        let location = match object.removed() {
            Some(cell) if is_last => Location::Field(cell, access.slot as usize),
            _ => {
                let object = self.real(object, Escape::Operation);
                let address = self.word(object);
                Location::Slot(self.ir.offset(address, OBJECT_SLOTS + access.slot as i32 * SLOT_BYTES))
            }
        };
        Some(Reached {
            location,
            probe: found,
            overwritable,
            accepted: tags::VALUES,
            check: access.property?.ty.as_ref(),
        })
    }

    /// Walks the first `steps` of a place. The values that the walk borrows are good until the heap next changes.
    pub fn walk(&mut self, place: &Place, steps: usize, purpose: Purpose) -> Option<Reached> {
        if let Some(key) = self.assigned_fixed_key(place) {
            let reached = self.walk_to_fixed_element(place, key);
            self.state.search = None;
            return reached;
        }
        let last_search = self.state.search.take();
        let last_property = place.steps.iter().rposition(|step| matches!(step, Step::Property(_)));
        let dims = last_property.map_or(0, |level| level + 1)..steps;
        // Leaving the code after an append would append twice.
        (!place.steps.iter().rev().skip(1).any(|step| *step == Step::Append)
            && place.steps.len() < usize::from(u8::MAX))
        .then_some(())?;
        let key = |this: &mut Self, step: &Step| {
            if let Step::Dim(key) = *step { this.subscript(key).map(Some) } else { Some(None) }
        };
        let keys = place.steps.get(dims.clone())?.iter().map(|step| key(self, step)).collect::<Option<Vec<_>>>()?;
        let has_arrays = dims.start < place.steps.len();
        if has_arrays {
            self.settle_heap(Tag::Array.bit());
        }
        let mut reached = match (last_property.map(|level| (level, place.steps[level])), place.root) {
            (Some((level, Step::Property(name))), _) => self.property_for_writing(
                place,
                level,
                name,
                Purpose { stores: if has_arrays { tags::ARRAY } else { purpose.stores }, ..purpose },
            )?,
            (_, Root::Local(local)) => {
                let register = self.local(local);
                self.settle(|val| val.hold == Hold::Register(register));
                self.store_register(register, Escape::Operation);
                let old = self.state.registers[register].value.tags;
                self.forget(
                    register,
                    tags::widen(old)
                        | if has_arrays && old & (tags::UNDEF | tags::NULL) != 0 { tags::ARRAY } else { 0 },
                );
                Reached::plain(self.register_address(register), probe_at(place, 0), tags::widen(old))
            }
            (_, Root::Static { .. }) => {
                let (property, slot) = self
                    .static_slot()
                    .filter(|(property, _)| property.is_settable_from(self.frame().function.scope))?;
                Reached {
                    check: property.ty.as_ref(),
                    ..Reached::plain(slot, Probe::Level(0), tags::VALUES | tags::REF | tags::UNINIT)
                }
            }
            _ => return None,
        };
        // Reading the way to a property may have searched too.
        self.state.search = None;
        for (level, key) in dims.zip(keys) {
            let array = self.array_slot(reached, purpose)?;
            let slot = match key {
                Some(key) => {
                    let (forms, val) =
                        (forms(self.seen(reached.probe)).unwrap_or_default(), self.subscript_value(&key));
                    self.enter_after(last_search, array, val, |this| {
                        this.enter_element(array, &forms, key, purpose.creates)
                    })
                }
                None => purpose.creates.then(|| self.append(array, reached.probe))?,
            };
            reached = Reached::plain(
                slot,
                probe_at(place, level + 1),
                if place.steps[level] == Step::Append { tags::NULL } else { tags::VALUES | tags::REF },
            );
        }
        Some(reached)
    }

    /// The slot of the array that is at a place, through any reference.
    pub fn array_slot(&mut self, reached: Reached, purpose: Purpose) -> Option<Word> {
        let Location::Slot(slot) = reached.location else { return None };
        let (seen, blank) = (self.seen(reached.probe), tags::NULL | reached.overwritable & tags::UNDEF);
        let references = if tags::within(reached.overwritable, tags::REF) {
            References::Always
        } else {
            References::of(seen.filter(|_| reached.overwritable & tags::REF != 0))
        };
        // A sample finds nothing where the walk creates null.
        let sampled = seen.map_or(tags::ARRAY, |seen| seen.tags);
        if !tags::within(sampled, tags::ARRAY) {
            let may_create = purpose.creates && references == References::Never && reached.takes() & tags::ARRAY != 0;
            (may_create && tags::within(sampled, tags::ARRAY | tags::NULL | tags::UNDEF)).then_some(())?;
            let stored = self.load_value(slot, 0, tags::ANY | tags::UNINIT, Hold::Heap);
            let (is_blank, vivify, done) = (self.has_tags(stored, blank), self.ir.cold_block(), self.ir.block());
            self.ir.fork(is_blank, vivify, &[], done);
            self.ir.switch(vivify);
            let empty = self.constant(&hathi_heap::Array::new().into());
            self.store_value(empty, slot, 0);
            self.ir.jump(done, &[]);
            self.ir.switch(done);
        }
        let stored = self.load_value(slot, 0, tags::ANY | tags::UNINIT, Hold::Heap);
        let slot = self.content_slot(stored, slot, references);
        if let Some(value) = purpose.value.filter(|value| value.may_be(Tag::Array.bit())) {
            // A literal is copied before it is written, so it may be the same.
            let (is_counted, array, value) =
                (self.has_tags(value, Tag::Array.bit()), self.ir.load(slot, 0), self.word(value));
            let is_same = self.ir.ins().icmp(IntCC::Equal, array, value).into();
            let is_on_the_way = self.ir.both(is_counted, is_same);
            self.guard(!is_on_the_way);
        }
        Some(slot)
    }

    /// Takes a step in line if an unshared array of this form is in the slot and `quickly` finds a way, and else by a call.
    fn step(
        &mut self,
        slot: Word,
        form: Option<u32>,
        quickly: impl FnOnce(&mut Self, Word, cranelift_codegen::ir::Block) -> Word,
        call: *const (),
        arguments: &[Word],
    ) -> Word {
        let done = form.map(|form| {
            let (slow, done) = (self.ir.cold_block(), self.ir.block());
            let (tag, array) = (self.ir.load8(slot, TAG), self.ir.load(slot, 0));
            let is_array = self.ir.equals(tag, Tag::Array as i64);
            self.ir.leave_if(!is_array, slow, &[]);
            for (offset, wanted) in [(COUNT, 1), (ARRAY_FORM, form)] {
                let is_so = self.ir.holds32(array, offset, wanted);
                self.ir.leave_if(!is_so, slow, &[]);
            }
            let element = quickly(self, array, slow);
            self.ir.jump(done, &[element]);
            self.ir.switch(slow);
            done
        });
        let [element] = self.ir.call(call, &[&[slot], arguments].concat());
        self.guard(element);
        let Some(done) = done else { return element };
        self.ir.jump(done, &[element]);
        self.ir.switch(done);
        self.ir.parameter(done)
    }

    /// `forms` are those that the array in the slot is likely to have.
    pub fn enter_element(&mut self, slot: Word, forms: &[Form], key: Subscript, creates: bool) -> Word {
        match key {
            Subscript::Field(name) => {
                let field = |&form: &Form| {
                    if let Form::Record(shape) = form { Some((shape, shape.index_of(&name)?)) } else { None }
                };
                let (field, step) = (forms.iter().find_map(field), self.keep(FieldStep::new(name)));
                let offset = field.map_or(0, |(_, index)| RECORD_SLOTS + index as i32 * SLOT_BYTES);
                let call = if creates { runtime::make_field as *const () } else { runtime::existing_field as _ };
                self.step(
                    slot,
                    field.map(|(shape, _)| machine::form_of_shape(shape)),
                    |this, array, _| this.ir.offset(array, offset),
                    call,
                    &[step],
                )
            }
            Subscript::Computed(key) => {
                let (words, is_list) = (self.words(key), key.is(tags::INT) && forms.contains(&Form::List));
                let in_list = |this: &mut Self, array, slow| {
                    let length = this.ir.load32(array, ARRAY_LENGTH);
                    let is_outside = this.ir.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, words[0], length);
                    this.ir.leave_if(is_outside, slow, &[]);
                    this.ir.element(array, words[0], SLOT_BYTES, LIST_SLOTS)
                };
                let call = if creates { runtime::make_element as *const () } else { runtime::existing_element as _ };
                self.step(slot, is_list.then_some(0), in_list, call, &words)
            }
        }
    }

    /// A new null element. The code must not be left after this.
    pub fn append(&mut self, slot: Word, probe: Probe) -> Word {
        let is_list = forms(self.seen(probe)).is_some_and(|forms| forms.contains(&Form::List));
        let in_list = |this: &mut Self, array, slow| {
            let (length, capacity) = (this.ir.load32(array, ARRAY_LENGTH), this.ir.load32(array, LIST_CAPACITY));
            let is_full = this.ir.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, length, capacity);
            this.ir.leave_if(is_full, slow, &[]);
            let longer = this.ir.offset(length, 1);
            this.ir.store32(longer, array, ARRAY_LENGTH);
            let element = this.ir.element(array, length, SLOT_BYTES, LIST_SLOTS);
            this.store_value(Val::NULL, element, 0);
            element
        };
        self.step(slot, is_list.then_some(0), in_list, runtime::push as _, &[])
    }
}
