//! Reading and writing elements. A function that gives a slot gives null if it misses.

use std::mem::{ManuallyDrop, MaybeUninit};

use hathi_bytecode::Temp;
use hathi_heap::{Array, KeyRef, Place, Ref, Slot, Str, Tag, Value, machine};
use hathi_vm::tier::{FieldStep, Frame, lookup, plain_key, spread_array};

use super::{Pair, lent};

/// A slot that is undefined, which a search gives in place of an element that is not there.
pub static MISSING: [u8; size_of::<Slot>()] = [Tag::Undef as u8; _];

#[inline(always)]
fn find(array: &Array, key: KeyRef<'_>) -> *const Slot {
    machine::find_slot(array, key).unwrap_or(MISSING.as_ptr().cast())
}

pub extern "C" fn find_int(array: ManuallyDrop<Array>, key: i64) -> *const Slot {
    find(&array, KeyRef::Int(key))
}

pub extern "C" fn find_str(array: ManuallyDrop<Array>, key: ManuallyDrop<Str>) -> *const Slot {
    find(&array, KeyRef::normalized(&key))
}

/// The key is not numeric.
pub extern "C" fn find_field(array: ManuallyDrop<Array>, key: ManuallyDrop<Str>) -> *const Slot {
    find(&array, KeyRef::Str(&key))
}

pub unsafe extern "C" fn get(base: u64, base_tag: u64, key: u64, key_tag: u64) -> Pair {
    // SAFETY: the module's contract.
    unsafe { lookup(&lent(base, base_tag), &lent(key, key_tag)) }
        .map_or(Pair::MISS, |found| Pair::found(found.as_deref()))
}

#[repr(C)]
pub struct Found {
    slot: *mut Slot,
    position: usize,
}

#[inline(always)]
fn first_from(array: &Array, position: usize) -> Found {
    let (position, slot) = machine::next_slot(array, position).unwrap_or((position, std::ptr::null_mut()));
    Found { slot, position }
}

/// The first element at or after a position.
pub extern "C" fn next_value(array: ManuallyDrop<Array>, position: usize) -> Found {
    first_from(&array, position)
}

/// The same, and lends its key.
pub extern "C" fn next_entry(array: ManuallyDrop<Array>, position: usize, key: &mut MaybeUninit<Pair>) -> Found {
    let next = first_from(&array, position);
    match array.key_at(next.position) {
        Some(KeyRef::Str(found)) => *key = MaybeUninit::new(Pair::found(Some(&found.as_value()))),
        Some(KeyRef::Int(found)) => *key = MaybeUninit::new(Pair::found(Some(&found.into()))),
        _ => {}
    }
    next
}

/// One step of the frame's loop by reference. Gives the element and its key, each with a count, or else null.
pub extern "C" fn next_reference(
    frame: &Frame,
    iterator: u32,
    array: ManuallyDrop<Ref>,
    key: &mut MaybeUninit<Pair>,
) -> Option<Ref> {
    let (found, element) = frame.next_reference(Temp(iterator), &array)?;
    key.write(Pair::owned(Some(found.into())));
    Some(element)
}

/// Takes a step from the array in a slot.
#[inline(always)]
fn step(slot: &mut Slot, take: impl FnOnce(&mut Place) -> bool) -> *mut Slot {
    // SAFETY: compiled code keeps the contract of a place while it walks.
    let mut place = unsafe { Place::slot(slot) };
    if take(&mut place) { place.address() } else { std::ptr::null_mut() }
}

/// The element, which is null if it is new.
pub unsafe extern "C" fn make_element(slot: &mut Slot, key: u64, key_tag: u64) -> *mut Slot {
    // SAFETY: the module's contract.
    step(slot, |place| plain_key(&*unsafe { lent(key, key_tag) }).and_then(|key| place.element(key)).is_some())
}

pub unsafe extern "C" fn existing_element(slot: &mut Slot, key: u64, key_tag: u64) -> *mut Slot {
    // SAFETY: the module's contract.
    step(slot, |place| plain_key(&*unsafe { lent(key, key_tag) }).is_some_and(|key| place.existing_element(key)))
}

pub extern "C" fn make_field(slot: &mut Slot, field: &FieldStep) -> *mut Slot {
    step(slot, |place| field.enter(place, true))
}

pub extern "C" fn existing_field(slot: &mut Slot, field: &FieldStep) -> *mut Slot {
    step(slot, |place| field.enter(place, false))
}

/// A new null element under the next index.
pub extern "C" fn push(slot: &mut Slot) -> *mut Slot {
    step(slot, |place| place.push())
}

/// Gives the element that was removed, or null.
pub unsafe extern "C" fn remove(slot: &mut Slot, key: u64, key_tag: u64) -> Pair {
    // SAFETY: the module's contract, and the place is used at once.
    let (mut place, key) = unsafe { (Place::slot(slot), lent(key, key_tag)) };
    Pair::owned(plain_key(&key).filter(|_| place.tag().is_array()).map(|key| place.remove(key).unwrap_or(Value::NULL)))
}

/// Makes what is in the slot a reference, and lends that.
pub extern "C" fn make_reference(slot: &mut Slot) -> u64 {
    // SAFETY: the place is used at once.
    Value::from(unsafe { Place::slot(slot) }.make_reference()).payload()
}

/// Whether so many elements can be added to an array under its next indexes.
fn has_indexes_for(array: &Array, count: usize) -> bool {
    array.next_index().checked_add(count as i64 + 1).is_some()
}

/// A literal of so many lent items, each a key and a value. The keys are plain ones.
pub unsafe extern "C" fn keyed_literal(items: *const [Value; 2], count: usize) -> Pair {
    let mut array = Array::new();
    // SAFETY: that many items are there.
    for [key, value] in unsafe { std::slice::from_raw_parts(items, count) } {
        plain_key(key).inspect(|&key| array.set(key, value.clone()));
    }
    Pair::owned(Some(array.into()))
}

/// Adds the elements of `...source` to the array in a slot. Gives zero if it misses.
pub extern "C" fn spread(slot: &mut Slot, source: ManuallyDrop<Array>) -> u64 {
    let spread = |array: &mut Array| has_indexes_for(array, source.len()) && spread_array(array, &source).is_ok();
    // SAFETY: the place is used at once.
    (unsafe { Place::slot(slot) }.with_array(spread) == Some(true)).into()
}

/// `left + right`
pub extern "C" fn union(left: ManuallyDrop<Array>, right: ManuallyDrop<Array>) -> Pair {
    let mut union = Array::clone(&left);
    hathi_vm::tier::add_missing(&mut union, &right);
    Pair::owned(Some(union.into()))
}
