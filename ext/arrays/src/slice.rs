//! Copying parts of an array.

use std::ops::Range;

use hathi_heap::Peek;
use hathi_vm::prelude::*;

use crate::sort::stable::Indexes;

/// The two ways in which entries are copied to the end of another array.
pub(crate) trait Renumbered {
    /// Integer keys are renumbered, and string keys kept.
    fn append_renumbered<'a>(&mut self, entries: impl Iterator<Item = (Key, Peek<'a>)>);
    fn append_keyed<'a>(&mut self, entries: impl Iterator<Item = (Key, Peek<'a>)>);
}

impl Renumbered for Array {
    #[inline]
    fn append_renumbered<'a>(&mut self, entries: impl Iterator<Item = (Key, Peek<'a>)>) {
        for (key, value) in entries {
            match key {
                Key::Int(_) => drop(self.push(value.copy_element())),
                Key::Str(key) => self.set_in_map(KeyRef::Str(&key), value.copy_element()),
            }
        }
    }

    #[inline]
    fn append_keyed<'a>(&mut self, entries: impl Iterator<Item = (Key, Peek<'a>)>) {
        self.extend(entries.map(|(key, value)| (key, value.copy_element())));
    }
}

/// The elements that an offset and a length select, either of which counts from the end if negative.
pub(crate) fn span(len: usize, offset: i64, length: Option<i64>) -> Range<usize> {
    let len = len as i64;
    let start = if offset < 0 { (len + offset).max(0) } else { offset.min(len) };
    let end = match length {
        None => len,
        Some(length @ ..0) => (len + length).max(start),
        Some(length) => start.saturating_add(length).min(len),
    };
    start as usize..end as usize
}

fn copy<'a>(entries: impl ExactSizeIterator<Item = (Key, Peek<'a>)>, preserve_keys: bool) -> Array {
    let mut copy = Array::with_capacity(if preserve_keys { 0 } else { entries.len() });
    if preserve_keys {
        copy.append_keyed(entries)
    } else {
        copy.append_renumbered(entries)
    };
    copy
}

#[php_function(pure)]
fn array_slice(
    array: &Array,
    offset: i64,
    #[default(null)] length: Option<i64>,
    #[default(false)] preserve_keys: bool,
) -> Array {
    let range = span(array.len(), offset, length);
    if array.has_list_layout() && !preserve_keys {
        let mut part = Array::with_capacity(range.len());
        part.extend_from(array, range);
        return part;
    }
    if (preserve_keys || array.has_only_string_keys()) && array.end_position() == array.len() {
        return array.permuted(&(range.start as u32..range.end as u32).collect::<Indexes>());
    }
    copy(array.iter().skip(range.start).take(range.len()), preserve_keys)
}

#[php_function(pure)]
fn array_reverse(array: &Array, #[default(false)] preserve_keys: bool) -> Array {
    if let Some(slots) = array.packed().filter(|_| array.has_list_layout() && !preserve_keys) {
        return Array::list(slots.len(), |index| slots[slots.len() - 1 - index].peek().copy_element());
    }
    if array.has_only_string_keys() || preserve_keys {
        return array.permuted(&(0..array.len() as u32).rev().collect::<Indexes>());
    }
    copy(array.iter().rev(), preserve_keys)
}

#[php_function(pure)]
fn array_chunk(array: &Array, length: i64, #[default(false)] preserve_keys: bool) -> Result<Array> {
    if length < 1 {
        return Err(Error::argument(2, "must be greater than 0"));
    }
    let (length, mut entries, mut values) = (length as usize, array.iter(), array.values());
    Ok(Array::list(array.len().div_ceil(length), |_| match preserve_keys {
        true => copy(entries.by_ref().take(length), true).into(),
        false => Array::list_of(length.min(values.len()), values.by_ref().map(|value| value.copy_element())).into(),
    }))
}

#[php_function(pure)]
fn array_pad(array: &Array, length: i64, value: &Value) -> Result<Array> {
    let len = length.unsigned_abs() as usize;
    if len > Array::MAX_LEN {
        return Err(Error::argument(2, "must not exceed the maximum allowed array size"));
    }
    if len <= array.len() {
        return Ok(array.clone());
    }
    let padding = len - array.len();
    if let Some(slots) = array.packed().filter(|_| array.has_list_layout()) {
        let before = if length < 0 { padding } else { 0 };
        let element = |index: usize| {
            slots.get(index.wrapping_sub(before)).map_or_else(|| value.clone(), |own| own.peek().copy_element())
        };
        return Ok(Array::try_list(len, element)?);
    }
    let mut padded = Array::try_with_capacity(len)?;
    padded.extend(std::iter::repeat_n(value.clone(), if length < 0 { padding } else { 0 }));
    crate::merge::append(&mut padded, array);
    padded.extend(std::iter::repeat_n(value.clone(), if length < 0 { 0 } else { padding }));
    Ok(padded)
}

php_exports! {
    functions: array_slice, array_reverse, array_chunk, array_pad;
}
