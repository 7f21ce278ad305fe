//! Reading and writing one element, and array literals.

use std::mem::ManuallyDrop;

use hathi_bytecode::Fetch;
use hathi_heap::{Array, Field, KeyRef, Place, ShapeId, Str, Value};

use super::{Handled, Lent, Machine, aside_in_mode, lend};
use crate::interpreter::instruction::{Src, Store, Word};
use crate::interpreter::sites::FieldStep;

/// The key that an integer, a string or a boolean stands for.
#[inline(always)]
pub fn plain_key(key: &Value) -> Option<KeyRef<'_>> {
    let of_others = || key.as_str().map(KeyRef::normalized).or_else(|| Some(KeyRef::Int(key.as_bool()?.into())));
    key.as_int().map(KeyRef::Int).or_else(of_others)
}

/// `base[key]` if that needs no conversion or call: the element, or `None` inside if there is none.
#[inline(always)]
pub fn lookup(base: &Value, key: &Value) -> Option<Option<Lent>> {
    if let Some(array) = base.as_array() {
        return Some(array.get(plain_key(key)?).map(|element| lend(&element)));
    }
    match base.as_str() {
        Some(string) => {
            Some(crate::dims::byte_at(string, key.as_int()?).map(|byte| ManuallyDrop::new(Str::byte(byte).into())))
        }
        None => (base.is_null() && plain_key(key).is_some()).then_some(None),
    }
}

/// Where an assignment to the place goes, unless that is a reference which a typed property holds.
#[inline(always)]
pub(super) fn assignable(mut place: Place<'_>) -> Option<Place<'_>> {
    if place.peek().as_reference().is_some_and(|reference| reference.is_typed()) {
        return None;
    }
    place.follow_reference();
    Some(place)
}

impl FieldStep {
    /// Moves to the field of the array that is there, and says whether it did.
    #[inline(always)]
    pub fn enter(&self, place: &mut Place, creates: bool) -> bool {
        place.field(self.field.get())
            || creates && place.add_field(self.transition.get())
            || self.enter_other(place, creates)
    }

    fn enter_other(&self, place: &mut Place, creates: bool) -> bool {
        if let Some(array) = place.peek().as_array().filter(|array| array.shape().is_some()) {
            match array.locate(&self.key) {
                Some(field) => self.field.set(field),
                None if creates => self.transition.set(array.transition(&self.key).unwrap_or(self.transition.get())),
                None => {}
            }
        }
        if creates { place.element(&self.key).is_some() } else { place.existing_element(&self.key) }
    }
}

impl Word {
    pub fn of_field(field: Field) -> Word {
        // SAFETY: a field is two `u32`s.
        Word(unsafe { std::mem::transmute::<Field, u64>(field) })
    }

    #[inline(always)]
    fn field(self) -> Field {
        // SAFETY: only words that `of_field` made are read so.
        unsafe { std::mem::transmute::<u64, Field>(self.0) }
    }
}

impl Machine {
    /// `a[b]`
    #[inline(always)]
    pub(super) fn list_element(&mut self) -> Handled {
        let (a, b) = (self.a(), self.b());
        let (base, key) = (self.raw(a), self.raw(b));
        if let Some(index) = key.as_int() {
            if let Some(array) = base.as_array() {
                if let Some(element) = array.get_in_list(index) {
                    return self.fetched(Some(lend(&element)), Fetch::Read, &[a]);
                }
            } else if let Some(string) = base.as_str()
                && let Some(&byte) = string.get(index as usize).filter(|_| self.op().c == 0)
            {
                return self.finish(Str::byte(byte).into(), self.release(a));
            }
        }
        self.aside(|machine| machine.element(Fetch::Read))
    }

    #[inline(always)]
    pub(super) fn element(&mut self, mode: Fetch) -> Handled {
        let op = self.op();
        let (base, key) = (self.peek(self.a()), self.peek(self.b()));
        // `c` is set for destructuring, which does not look into strings.
        if !base.tag().is_array() && op.c != 0 {
            return None;
        }
        self.fetched(lookup(&base, &key)?, mode, &[self.a(), self.b()])
    }

    /// `data` points at the key, a string, and `cache` says where the last record had it.
    #[inline(always)]
    pub(super) fn field(&mut self, mode: Fetch) -> Handled {
        let op = self.op();
        let base = self.peek(self.a());
        let array = base.as_array()?;
        match array.get_field(op.cache.field()) {
            Some(value) => self.fetched(Some(lend(&value)), mode, &[self.a()]),
            None => aside_in_mode!(self.other_field(mode)),
        }
    }

    /// `c` is where the last map had it.
    #[inline(always)]
    fn other_field(&mut self, mode: Fetch) -> Handled {
        let (src, key) = (self.a(), self.site::<Str>());
        let base = self.peek(src);
        let array = base.as_array()?;
        let found = if array.shape().is_some() {
            array.locate(key).and_then(|field| {
                self.op_mut().cache = Word::of_field(field);
                array.get_field(field)
            })
        } else if matches!(array.key_at(self.op().c as usize), Some(KeyRef::Str(known)) if known.ptr_eq(key)) {
            array.next_value(self.op().c as usize).map(|(_, value)| value)
        } else {
            array.position_of(key).and_then(|position| {
                self.op_mut().c = position as u32;
                array.next_value(position).map(|(_, value)| value)
            })
        };
        self.fetched(found.map(|value| lend(&value)), mode, &[src])
    }

    /// The array in the local `a`, unless `value` is that very array, which has to be copied first.
    #[inline(always)]
    fn local_array<'a>(&self, value: &Value) -> Option<Place<'a>> {
        // SAFETY: nothing else touches the variable until the handler has stored.
        let mut place = unsafe { Place::register(self.register(self.a().offset())) };
        place.follow_reference();
        (place.tag().is_array() && place.peek().payload() != value.payload()).then_some(place)
    }

    /// Stores the value, and ends an assignment whose result it is.
    #[inline(always)]
    pub(super) fn assigned(&mut self, mut place: Place, value: Value, is_safepoint: bool) -> Handled {
        if self.op().store == Store::Discard {
            let released = place.replace(value).release();
            return self.advance(released || is_safepoint);
        }
        place.replace(value.clone()).release();
        self.finish(value, true)
    }

    /// As [`Machine::set_element`], in place where that overwrites something uncounted in a list.
    #[inline(always)]
    pub(super) fn set_list_element(&mut self) -> Handled {
        let src = Src::from_bits(self.op().c);
        let (key, value) = (self.raw(self.b()), self.raw(src));
        // SAFETY: the place is used at once.
        let mut place = unsafe { Place::register(self.register(self.a().offset())) };
        let is_plain = crate::type_check::Tags::VALUES.contains(value.tag()) && value.tag() != hathi_heap::Tag::Array;
        match key.as_int() {
            Some(index)
                if is_plain
                    && self.op().store == Store::Discard
                    && place.own_list_element(index)
                    && !place.tag().is_counted() =>
            {
                std::mem::forget(place.replace(self.own(src, value)));
                self.next()
            }
            _ => self.aside(Machine::set_element),
        }
    }

    /// `a[b] = c`, where `a` is a local.
    #[inline(always)]
    pub(super) fn set_element(&mut self) -> Handled {
        let op = self.op();
        let (key, src) = (self.peek(self.b()), Src::from_bits(op.c));
        let value = self.defined(src)?;
        let Some(mut place) = self.local_array(&value) else { return self.set_other_element(src) };
        place.element(plain_key(&key)?)?;
        let place = assignable(place)?;
        self.release(self.b());
        self.assigned(place, self.own(src, value), true)
    }

    /// `a[b] = src`, for a byte inside a string or an offset of an object, where the result is not used.
    #[inline(always)]
    fn set_other_element(&mut self, src: Src) -> Handled {
        let (base, key, value) = (self.peek(self.a()), self.defined(self.b())?, self.defined(src)?);
        (self.op().store == Store::Discard).then_some(())?;
        if let Some(object) = base.as_object() {
            let setter = &self.vm().class_of(object).protocols().array_access.as_ref()?.set;
            let (vm, arguments) = (self.save(), [self.own(self.b(), key), self.own(src, value)]);
            return self.leave_with(vm.call_on(object, setter, arguments).map(|_| crate::interpreter::Next::Advance));
        }
        // SAFETY: the place is used at once.
        let mut place = unsafe { Place::register(self.register(self.a().offset())) };
        place.follow_reference();
        super::set_byte_in(&mut place, key.as_int()?, value.as_str()?)?;
        self.release(src);
        self.advance(true)
    }

    /// `a[key] = b`, where `a` is a local and `data` points at the key's step.
    #[inline(always)]
    pub(super) fn set_field(&mut self) -> Handled {
        let src = self.b();
        let value = self.defined(src)?;
        let mut place = self.local_array(&value)?;
        self.site::<FieldStep>().enter(&mut place, true).then_some(())?;
        self.assigned(assignable(place)?, self.own(src, value), true)
    }

    /// `a[] = b`, where `a` is a local.
    #[inline(always)]
    pub(super) fn push(&mut self) -> Handled {
        let src = self.b();
        let value = self.defined(src)?;
        let mut place = self.local_array(&value)?;
        place.push().then_some(())?;
        self.assigned(place, self.own(src, value), true)
    }

    /// Takes over an element of a literal, which is known to be defined. A reference in a temporary stays one.
    #[inline(always)]
    pub(super) fn item(&self, src: Src) -> Value {
        if src.is_consumed() { ManuallyDrop::into_inner(self.raw_register(src)) } else { Value::clone(&self.peek(src)) }
    }

    /// The values of a literal, which `data` points at, if all are defined.
    #[inline(always)]
    fn items<'a>(&self) -> Option<&'a [Src]> {
        let items = self.site::<Box<[Src]>>();
        items.iter().all(|&item| !self.raw(item).is_undef()).then_some(items)
    }

    #[inline(always)]
    pub(super) fn new_list(&mut self) -> Handled {
        let items = self.items()?;
        self.finish(Array::list(items.len(), |index| self.item(items[index])).into(), true)
    }

    /// `cache` points at the shape.
    #[inline(always)]
    pub(super) fn new_record(&mut self) -> Handled {
        let items = self.items()?;
        self.finish(Array::record(*self.cached::<ShapeId>(), |index| self.item(items[index])).into(), true)
    }
}
