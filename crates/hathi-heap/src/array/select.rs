//! Arrays made of some of another's entries. Their keys are known to differ, so none is searched for.

use super::{Array, Form, Key, KeyRef, Map, MapBuilder};
use crate::{Peek, Slot, Value};

/// Up to here, entries that come from a record make a record.
const FEW: usize = 4;

/// Where the keys of a walk come from.
#[derive(Clone, Copy)]
enum Keys {
    Positions,
    Shaped(&'static [Key]),
    Stored(Map),
}

/// Reads entries by position, having looked at the layout once.
#[derive(Clone, Copy)]
struct Reader<'a> {
    first: *const Slot,
    stride: usize,
    end: usize,
    keys: Keys,
    _array: &'a Array,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn of(array: &'a Array) -> Reader<'a> {
        let (first, stride, end) = array.slots();
        let keys = match array.form() {
            Form::List => Keys::Positions,
            Form::Record(shape) => Keys::Shaped(shape.keys()),
            Form::Map(map) => Keys::Stored(map),
        };
        Reader { first, stride, end, keys, _array: array }
    }

    /// The entry at a position, unless that is a gap or past the end.
    #[inline(always)]
    fn at(self, position: usize) -> Option<(KeyRef<'a>, Peek<'a>)> {
        (position < self.end).then_some(())?;
        let key = match self.keys {
            Keys::Positions => KeyRef::Int(position as i64),
            Keys::Shaped(keys) => super::IntoKey::key_ref(keys.get(position)?),
            Keys::Stored(map) => map.key_at(position)?,
        };
        // SAFETY: the position holds an element of the array, which is borrowed.
        Some((key, unsafe { (*self.first.byte_add(position * self.stride)).peek() }))
    }
}

impl Array {
    /// As [`Array::iter`], with the keys borrowed.
    #[inline(always)]
    pub fn entries(&self) -> impl Iterator<Item = (KeyRef<'_>, Peek<'_>)> {
        let (reader, mut next) = (Reader::of(self), self.seek(0).unwrap_or(0));
        std::iter::from_fn(
            #[inline(always)]
            move || {
                while next < reader.end {
                    next += 1;
                    if let Some(entry) = reader.at(next - 1) {
                        return Some(entry);
                    }
                }
                None
            },
        )
    }

    /// The entries that `keeps` accepts, under their keys.
    #[inline]
    pub fn filtered<E>(&self, mut keeps: impl FnMut(KeyRef<'_>, &Value) -> Result<bool, E>) -> Result<Array, E> {
        let reader = Reader::of(self);
        let (mut on_stack, mut on_heap) = ([0; 16], Vec::new());
        let positions = on_stack.get_mut(..self.len()).unwrap_or_else(|| {
            on_heap = vec![0; self.len()];
            &mut on_heap
        });
        let mut kept = 0;
        for position in self.seek(0).unwrap_or(0)..reader.end {
            if let Some((key, value)) = reader.at(position) {
                positions[kept] = position as u32;
                kept += usize::from(keeps(key, &value)?);
            }
        }
        Ok(if kept == self.len() && self.is_as_if_new() { self.clone() } else { self.picked(&positions[..kept]) })
    }

    /// Whether nothing tells the array from one that was just made of its entries: neither its pointer nor its next key.
    #[inline]
    pub fn is_as_if_new(&self) -> bool {
        self.pointer() == self.seek(0) && !matches!(self.form(), Form::Map(map) if map.next_index().is_some())
    }

    /// Some of the entries, in any order and each at most once: `order` lists how many came before each.
    pub fn permuted(&self, order: &[u32]) -> Array {
        let reader = Reader::of(self);
        if reader.end == self.len() {
            return self.picked(order);
        }
        let live: Vec<_> = (0..reader.end as u32).filter(|&position| reader.at(position as usize).is_some()).collect();
        self.picked(&order.iter().map(|&index| live[index as usize]).collect::<Vec<_>>())
    }

    /// The entries at these positions, which all differ.
    fn picked(&self, positions: &[u32]) -> Array {
        let reader = Reader::of(self);
        let entry = |position: &u32| reader.at(*position as usize).expect("an element is at each position");
        if positions.iter().zip(0..).all(|(at, index)| matches!(entry(at).0, KeyRef::Int(int) if int == index)) {
            return Array::list(positions.len(), |index| entry(&positions[index]).1.copy_element());
        }
        if matches!(reader.keys, Keys::Shaped(_)) && positions.len() <= FEW {
            return positions.iter().map(entry).map(|(key, value)| (key, value.copy_element())).collect();
        }
        let mut picked = MapBuilder::new(positions.len());
        match reader.keys {
            Keys::Stored(map) => {
                for &position in positions {
                    // SAFETY: the position has been compared with the end.
                    let pair = ((position as usize) < reader.end).then(|| unsafe { map.pair_at(position as usize) });
                    let (key, value) = pair.flatten().expect("an element is at each position");
                    picked.append(key.to_value(), value.copy_element());
                }
            }
            Keys::Positions => {
                let slots = self.packed().unwrap_or_default();
                positions.iter().for_each(|&at| picked.append(at.into(), slots[at as usize].peek().copy_element()));
            }
            Keys::Shaped(_) => {
                positions
                    .iter()
                    .map(entry)
                    .for_each(|(key, value)| picked.append(key.to_key().into(), value.copy_element()));
            }
        }
        picked.finish()
    }

    /// An array with the same keys, and the values that `convert` gives for each element in turn.
    #[inline]
    pub fn try_map<E>(&self, mut convert: impl FnMut(&Value) -> Result<Value, E>) -> Result<Array, E> {
        let Some(slots) = self.packed() else { return self.try_map_keyed(&mut convert) };
        let mapped = if slots.is_empty() { Array::new() } else { self.empty_like(slots.len()) };
        let first = mapped.slots().0;
        for (index, slot) in slots.iter().enumerate() {
            let converted = Slot::new(convert(&slot.peek())?);
            // SAFETY: only this function reaches the new array, which has room for all.
            unsafe { first.add(index).write(converted) };
            mapped.head().len.set(index as u32 + 1);
        }
        Ok(mapped)
    }

    #[inline(never)]
    fn try_map_keyed<E>(&self, mut convert: impl FnMut(&Value) -> Result<Value, E>) -> Result<Array, E> {
        let mut mapped = MapBuilder::new(self.len());
        for (key, value) in self.entries() {
            mapped.append(key.to_key().into(), convert(&value)?);
        }
        Ok(mapped.finish())
    }
}
