//! A cursor for nested writes, such as `$this->a['k'][] = $x`.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use crate::{Array, Field, IntoKey, Object, OutOfMemory, Peek, Ref, Slot, Str, Tag, Transition, Value};

/// Somewhere a value can be written: a register, an element, a property or a reference's content.
///
/// Descending into an array separates it, and stores the copy in its parent.
///
/// # Safety
/// Every constructor has the same contract: while the place is in use, nothing on the path that it
/// has walked is written, copied or freed by other means. So it crosses no safepoint, and an old value
/// that it hands out is dropped only after its last use.
pub struct Place<'a>(*mut Slot, PhantomData<&'a mut Slot>);

impl<'a> Place<'a> {
    /// # Safety
    /// See [`Place`].
    #[inline(always)]
    pub unsafe fn register(value: &'a mut Value) -> Place<'a> {
        Place(std::ptr::from_mut(value).cast(), PhantomData)
    }

    /// # Safety
    /// See [`Place`].
    #[inline(always)]
    pub unsafe fn slot(slot: &'a mut Slot) -> Place<'a> {
        Place(slot, PhantomData)
    }

    /// # Safety
    /// See [`Place`]. The object's class has that slot.
    #[inline(always)]
    pub unsafe fn property(object: &Object, slot: u32) -> Place<'a> {
        Place(object.slot(slot), PhantomData)
    }

    /// The array of an object's dynamic properties, created if need be.
    ///
    /// # Safety
    /// See [`Place`].
    #[inline]
    pub unsafe fn dynamic_properties(object: &Object) -> Place<'a> {
        Place(object.dynamic_slot(), PhantomData)
    }

    /// # Safety
    /// See [`Place`].
    #[inline(always)]
    pub unsafe fn content(reference: &Ref) -> Place<'a> {
        Place(reference.slot(), PhantomData)
    }

    /// Where the value lies, laid out as a slot.
    #[inline(always)]
    pub fn address(&self) -> *mut Slot {
        self.0
    }

    #[inline(always)]
    fn target(&mut self) -> &mut Slot {
        // SAFETY: the constructors' contract.
        unsafe { &mut *self.0 }
    }

    #[inline(always)]
    pub fn peek(&self) -> Peek<'_> {
        // SAFETY: the constructors' contract.
        unsafe { (*self.0).peek() }
    }

    #[inline(always)]
    pub fn tag(&self) -> Tag {
        self.peek().tag()
    }

    /// Stores a value here, even if a reference is here, and returns the old one.
    #[inline(always)]
    pub fn replace(&mut self, value: Value) -> Value {
        self.target().replace(value)
    }

    /// Moves to the content of the reference that is here, if one is, and says whether it did.
    /// A caller that must respect typed properties looks at [`Place::peek`] first.
    #[inline(always)]
    pub fn follow_reference(&mut self) -> bool {
        let content = self.peek().as_reference().map(Ref::slot);
        self.move_to(content)
    }

    /// The reference that is here, made from the value (null, if undefined) unless there is one.
    #[inline]
    pub fn make_reference(&mut self) -> Ref {
        if let Some(reference) = self.peek().as_reference() {
            return reference.clone();
        }
        let value = self.replace(Value::NULL);
        let reference = Ref::new(if value.is_undef() { Value::NULL } else { value });
        self.target().set(&reference);
        reference
    }

    /// Changes the string that is here. Returns `None` if there is none.
    #[inline(always)]
    pub fn with_str<T>(&mut self, change: impl FnOnce(&mut Str) -> T) -> Option<T> {
        if !self.tag().is_str() {
            return None;
        }
        let mut string = self.target().exchange(Value::NULL).into_str()?;
        let result = change(&mut string);
        std::mem::forget(self.target().exchange(string.into()));
        Some(result)
    }

    /// Appends to the string that is here. Returns `None` if there is none.
    /// The bytes must not be borrowed from this very string without a count of their own.
    #[inline(always)]
    pub fn append(&mut self, bytes: &[u8]) -> Option<Result<(), OutOfMemory>> {
        self.with_str(|string| string.append(bytes))
    }

    /// Changes the array that is here. Returns `None` if there is none.
    #[inline(always)]
    pub fn with_array<T>(&mut self, change: impl FnOnce(&mut Array) -> T) -> Option<T> {
        // SAFETY: the handle stands in for the slot's, which is overwritten if the array moves.
        let mut array = ManuallyDrop::new(unsafe { std::ptr::read(self.peek().as_array()?) });
        let before = array.identity();
        let result = change(&mut array);
        if array.identity() != before {
            std::mem::forget(self.target().exchange(ManuallyDrop::into_inner(array).into()));
        }
        Some(result)
    }

    #[inline(always)]
    fn move_to(&mut self, slot: Option<*mut Slot>) -> bool {
        slot.map(|slot| self.0 = slot).is_some()
    }

    #[inline(always)]
    fn move_to_new(&mut self, slot: Option<*mut Slot>) -> bool {
        // SAFETY: the slot has just been added, and holds nothing to drop.
        self.move_to(slot.inspect(|slot| unsafe { slot.write(Slot::default()) }))
    }

    /// Moves to an element of the array that is here, creating it as null if it is missing.
    /// Returns whether it was created, or `None`, without moving, if no array is here.
    #[inline(always)]
    pub fn element(&mut self, key: impl IntoKey) -> Option<bool> {
        let (slot, created) = self.with_array(|array| array.slot_or_insert(key.key_ref()))?;
        self.0 = slot;
        Some(created)
    }

    /// Moves to an element if an array is here and has the key, and says whether it did.
    #[inline(always)]
    pub fn existing_element(&mut self, key: impl IntoKey) -> bool {
        let slot = self.with_array(|array| array.existing_slot(key.key_ref())).flatten();
        self.move_to(slot)
    }

    /// The quick part of [`Place::existing_element`]: an unshared list is here, and has the index.
    #[inline(always)]
    pub fn own_list_element(&mut self, index: i64) -> bool {
        let slot = self.peek().as_array().and_then(|array| array.own_list_slot(index));
        self.move_to(slot)
    }

    /// Moves to the element at a position if an array is here and has one, and says whether it did.
    #[inline]
    pub fn element_at(&mut self, position: usize) -> bool {
        let slot = self.with_array(|array| {
            array.key_at(position)?;
            array.separate();
            let (first, stride, _) = array.slots();
            Some(first.wrapping_byte_add(position * stride))
        });
        self.move_to(slot.flatten())
    }

    /// Moves to a field if a record of its shape is here, and says whether it did.
    #[inline(always)]
    pub fn field(&mut self, field: Field) -> bool {
        let slot = self.with_array(|array| array.field_slot(field)).flatten();
        self.move_to(slot)
    }

    /// Moves to a new null field if an array of the transition's shape is here, and says whether it did.
    #[inline(always)]
    pub fn add_field(&mut self, transition: Transition) -> bool {
        let slot = self.with_array(|array| array.added_slot(transition)).flatten();
        self.move_to_new(slot)
    }

    /// Moves to a new null element under the next index, if an array is here and that index is free,
    /// and says whether it did.
    #[inline(always)]
    pub fn push(&mut self) -> bool {
        let slot = self.with_array(Array::pushed_slot).flatten();
        self.move_to_new(slot)
    }

    /// Removes an element of the array that is here.
    #[inline]
    pub fn remove(&mut self, key: impl IntoKey) -> Option<Value> {
        self.with_array(|array| array.remove(key)).flatten()
    }
}
