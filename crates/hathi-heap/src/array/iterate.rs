//! Walking arrays in order: by iterator, by position, and by PHP's internal pointer.

use std::marker::PhantomData;

use super::{Array, Form, HAS_CURSORS, IntoKey, Key, KeyRef, POINTER_SHIFT};
use crate::{Peek, Slot, Tag};

/// The values of an array, in order.
#[derive(Clone)]
pub struct Values<'a> {
    first: *const Slot,
    stride: usize,
    front: usize,
    back: usize,
    left: usize,
    array: PhantomData<&'a Array>,
}

impl<'a> Values<'a> {
    /// The value at a position between `front` and `back`, unless that is a gap.
    #[inline(always)]
    fn take_at(&mut self, position: usize) -> Option<Peek<'a>> {
        // SAFETY: the position is inside the array, which is borrowed.
        let slot = unsafe { &*self.first.byte_add(position * self.stride) };
        let is_gap = slot.tag() == Tag::Undef && self.stride != size_of::<Slot>();
        (!is_gap).then(|| {
            self.left -= 1;
            slot.peek()
        })
    }
}

impl<'a> Iterator for Values<'a> {
    type Item = Peek<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Peek<'a>> {
        while self.front < self.back {
            self.front += 1;
            if let Some(value) = self.take_at(self.front - 1) {
                return Some(value);
            }
        }
        None
    }

    #[inline]
    fn nth(&mut self, mut skipped: usize) -> Option<Peek<'a>> {
        if self.back - self.front == self.left {
            let jump = skipped.min(self.left);
            (self.front, self.left, skipped) = (self.front + jump, self.left - jump, 0);
        }
        for _ in 0..skipped {
            self.next()?;
        }
        self.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl DoubleEndedIterator for Values<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        while self.front < self.back {
            self.back -= 1;
            if let Some(value) = self.take_at(self.back) {
                return Some(value);
            }
        }
        None
    }
}

impl ExactSizeIterator for Values<'_> {}

/// The keys and values of an array, in order.
#[derive(Clone)]
pub struct Iter<'a> {
    array: &'a Array,
    values: Values<'a>,
}

impl<'a> Iterator for Iter<'a> {
    type Item = (Key, Peek<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let value = self.values.next()?;
        Some((self.array.key_at(self.values.front - 1)?.to_key(), value))
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        let value = self.values.nth(skipped)?;
        Some((self.array.key_at(self.values.front - 1)?.to_key(), value))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.values.size_hint()
    }
}

impl DoubleEndedIterator for Iter<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        let value = self.values.next_back()?;
        Some((self.array.key_at(self.values.back)?.to_key(), value))
    }
}

impl ExactSizeIterator for Iter<'_> {}

impl<'a> IntoIterator for &'a Array {
    type Item = (Key, Peek<'a>);
    type IntoIter = Iter<'a>;

    #[inline]
    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}

impl Array {
    #[inline]
    pub fn iter(&self) -> Iter<'_> {
        Iter { array: self, values: self.values() }
    }

    #[inline]
    pub fn values(&self) -> Values<'_> {
        let (first, stride, back) = self.slots();
        let front = if let Form::Map(map) = self.form() { map.first() } else { 0 };
        Values { first, stride, front, back, left: self.len(), array: PhantomData }
    }

    #[inline]
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = Key> + ExactSizeIterator {
        self.iter().map(|(key, _)| key)
    }

    /// The first position at or after `position` that holds an element.
    #[inline(always)]
    pub fn seek(&self, position: usize) -> Option<usize> {
        match self.form() {
            Form::Map(map) => (position.max(map.first())..map.used()).find(|&at| map.key_at(at).is_some()),
            _ => (position < self.len()).then_some(position),
        }
    }

    /// One step of `foreach`: the first element at or after `position`, with its own position.
    /// Start at 0, go on from one past the position returned, and ask [`Array::key_at`] for the key.
    #[inline(always)]
    pub fn next_value(&self, position: usize) -> Option<(usize, Peek<'_>)> {
        let position = self.seek(position)?;
        let (first, stride, _) = self.slots();
        // SAFETY: `seek` found an element there.
        Some((position, unsafe { (*first.byte_add(position * stride)).peek() }))
    }

    /// The key of the element at exactly this position. It is never [`KeyRef::Bytes`].
    #[inline(always)]
    pub fn key_at(&self, position: usize) -> Option<KeyRef<'_>> {
        match self.form() {
            Form::List => (position < self.len()).then_some(KeyRef::Int(position as i64)),
            Form::Record(shape) => shape.keys().get(position).map(Key::key_ref),
            Form::Map(map) => map.key_at(position),
        }
    }

    /// The first key and value at or after a position.
    #[inline]
    pub fn entry_from(&self, position: usize) -> Option<(Key, Peek<'_>)> {
        let (position, value) = self.next_value(position)?;
        Some((self.key_at(position)?.to_key(), value))
    }

    pub fn position_of(&self, key: impl IntoKey) -> Option<usize> {
        let (first, stride, _) = self.slots();
        Some((self.find(key.key_ref())? as usize - first as usize) / stride)
    }

    /// The position past the last element.
    #[inline]
    pub fn end_position(&self) -> usize {
        self.slots().2
    }

    /// The last position before `position` that holds an element.
    pub fn seek_back(&self, position: usize) -> Option<usize> {
        (0..position.min(self.end_position())).rfind(|&at| self.key_at(at).is_some())
    }

    /// How many elements lie before a position.
    pub(super) fn ordinal(&self, position: usize) -> usize {
        match self.form() {
            Form::Map(map) => (map.first()..position.min(map.used())).filter(|&at| map.key_at(at).is_some()).count(),
            _ => position.min(self.len()),
        }
    }

    /// The position of the element under PHP's internal pointer, unless it has run off the array.
    #[inline]
    pub fn pointer(&self) -> Option<usize> {
        self.seek(self.pointer_position())
    }

    /// Moves the internal pointer to a position, or off the array. Only a real move separates.
    #[inline]
    pub fn set_pointer(&mut self, position: Option<usize>) {
        if self.pointer() != position {
            self.separate();
            self.set_pointer_position(position.unwrap_or(usize::MAX).min(self.end_position()));
        }
    }

    /// The pointer as it is stored: it may be on a gap, or at the end.
    #[inline(always)]
    pub(super) fn pointer_position(&self) -> usize {
        match self.form() {
            Form::Record(_) => (self.0.flags.get() >> POINTER_SHIFT).into(),
            _ => self.long_head().pointer.get() as usize,
        }
    }

    #[inline(always)]
    pub(super) fn set_pointer_position(&self, position: usize) {
        match self.form() {
            Form::Record(_) => self.0.flags.set(self.0.flags.get() & HAS_CURSORS | (position as u8) << POINTER_SHIFT),
            _ => self.long_head().pointer.set(position as u32),
        }
    }
}
