//! Positions that follow an array through writes, for `foreach` by reference.
//!
//! A cursor does not hold its array. When the array is copied the cursor is on both, as either may be
//! the one that the loop sees next.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use super::{Array, HAS_CURSORS, Key};
use crate::cell::CellPtr;
use crate::table::{Table, heap_local};
use crate::{Place, Ref};

#[derive(Default)]
struct Marks {
    /// The array that the cursor was last put on, unless that has been freed, and its position there.
    own: Option<(CellPtr, usize)>,
    /// Its positions in the copies made since.
    copies: Table<CellPtr, usize>,
}

impl Marks {
    #[inline]
    fn position_in(&mut self, array: CellPtr) -> Option<&mut usize> {
        match &mut self.own {
            Some((own, position)) if *own == array => Some(position),
            _ => self.copies.get_mut(&array),
        }
    }

    fn remove(&mut self, array: CellPtr) -> Option<usize> {
        self.own.take_if(|(own, _)| *own == array).map(|(_, position)| position).or_else(|| self.copies.remove(&array))
    }
}

struct Cursors {
    marks: Vec<Marks>,
    /// The indexes in `marks` that no cursor has.
    unused: Vec<u32>,
    /// Each array and cursor on it, placed by the array alone.
    by_array: HashTable<(CellPtr, u32)>,
}

heap_local! {
    static CURSORS: Cursors = Cursors { marks: Vec::new(), unused: Vec::new(), by_array: HashTable::new() };
}

#[inline]
fn with_cursors<T>(use_them: impl FnOnce(&mut Cursors) -> T) -> T {
    CURSORS.with(|cursors| use_them(&mut cursors.borrow_mut()))
}

fn hash(array: CellPtr) -> u64 {
    FixedState::default().hash_one(array)
}

impl Cursors {
    fn on(&self, array: CellPtr) -> Vec<u32> {
        self.by_array.iter_hash(hash(array)).filter(|(other, _)| *other == array).map(|&(_, cursor)| cursor).collect()
    }

    fn link(&mut self, array: CellPtr, cursor: u32) {
        array.set_flag(HAS_CURSORS, true);
        self.by_array.insert_unique(hash(array), (array, cursor), |&(array, _)| hash(array));
    }

    /// Takes some cursor off an array, and returns it with its position.
    fn unlink_any(&mut self, array: CellPtr) -> Option<(u32, usize)> {
        let ((_, cursor), _) = self.by_array.find_entry(hash(array), |(other, _)| *other == array).ok()?.remove();
        Some((cursor, self.marks[cursor as usize].remove(array)?))
    }

    fn add_copy(&mut self, array: CellPtr, cursor: u32, position: usize) {
        if self.marks[cursor as usize].copies.insert(array, position).is_none() {
            self.link(array, cursor);
        }
    }

    /// Takes a cursor off all arrays.
    fn lift(&mut self, cursor: u32) {
        let Marks { own, copies } = std::mem::take(&mut self.marks[cursor as usize]);
        for (array, _) in own.into_iter().chain(copies) {
            if let Ok(entry) = self.by_array.find_entry(hash(array), |&mark| mark == (array, cursor)) {
                entry.remove();
            }
        }
    }
}

/// A position in an array that survives writes, separation and changes of layout.
#[repr(transparent)]
pub struct Cursor(u32);

impl Cursor {
    /// A cursor at the start of the array, which is separated for it.
    pub fn new(array: &mut Array) -> Cursor {
        let cursor = Cursor(with_cursors(|cursors| {
            cursors.unused.pop().unwrap_or_else(|| {
                cursors.marks.push(Marks::default());
                cursors.marks.len() as u32 - 1
            })
        }));
        cursor.set(array, 0);
        cursor
    }

    /// The cursor's position in `array`. In an array that it has never been on, that is the internal
    /// pointer's.
    #[inline]
    pub fn position(&self, array: &Array) -> usize {
        with_cursors(|cursors| cursors.marks[self.0 as usize].position_in(array.0).copied())
            .unwrap_or_else(|| array.pointer_position())
    }

    /// Puts the cursor at a position of this array alone, which is separated for it.
    #[inline]
    pub fn set(&self, array: &mut Array, position: usize) {
        array.separate();
        with_cursors(|cursors| {
            let marks = &cursors.marks[self.0 as usize];
            if !marks.copies.is_empty() || marks.own.is_none_or(|(own, _)| own != array.0) {
                cursors.lift(self.0);
                cursors.link(array.0, self.0);
            }
            cursors.marks[self.0 as usize].own = Some((array.0, position));
        });
    }

    /// Steps over the next element, and returns its position. The array is separated.
    #[inline]
    pub fn advance(&self, array: &mut Array) -> Option<usize> {
        let in_place = with_cursors(|cursors| {
            let Marks { own: Some((own, position)), copies } = &mut cursors.marks[self.0 as usize] else { return None };
            let is_alone = *own == array.0 && copies.is_empty() && array.is_unshared();
            is_alone.then(|| array.seek(*position).inspect(|found| *position = found + 1))
        });
        in_place.unwrap_or_else(|| array.seek(self.position(array)).inspect(|found| self.set(array, found + 1)))
    }

    /// Steps over the next element of the array that a reference holds, and makes that element a reference.
    #[inline]
    pub fn next_reference(&self, array: &Ref) -> Option<(Key, Ref)> {
        // SAFETY: the place is used at once, and nothing is dropped meanwhile.
        let mut place = unsafe { Place::content(array) };
        let position = place.with_array(|array| self.advance(array))??;
        let key = place.peek().as_array()?.key_at(position)?.to_key();
        place.element_at(position).then(|| (key, place.make_reference()))
    }
}

impl Drop for Cursor {
    fn drop(&mut self) {
        with_cursors(|cursors| {
            cursors.lift(self.0);
            cursors.unused.push(self.0);
        });
    }
}

impl Array {
    /// Replaces the array by a rearranged one without gaps. A cursor that had `n` elements before it
    /// will have `renumber(n)`.
    pub fn replace_keeping_cursors(&mut self, mut rearranged: Array, renumber: impl Fn(usize) -> usize) {
        if self.0.has_flag(HAS_CURSORS) {
            rearranged.separate();
            copy_array(self.0, rearranged.0);
            self::renumber(rearranged.0, &|position| renumber(self.ordinal(position)));
        }
        *self = rearranged;
    }
}

#[cold]
pub(super) fn copy_array(from: CellPtr, to: CellPtr) {
    with_cursors(|cursors| {
        for cursor in cursors.on(from) {
            let position = cursors.marks[cursor as usize].position_in(from).map_or(0, |position| *position);
            cursors.add_copy(to, cursor, position);
        }
    });
}

/// `from` has been freed, and is only compared.
#[cold]
pub(super) fn move_array(from: CellPtr, to: CellPtr) {
    with_cursors(|cursors| {
        while from != to
            && let Some((cursor, position)) = cursors.unlink_any(from)
        {
            cursors.add_copy(to, cursor, position);
        }
    });
}

#[cold]
pub(super) fn forget_array(array: CellPtr) {
    with_cursors(|cursors| while cursors.unlink_any(array).is_some() {});
}

#[cold]
pub(super) fn renumber(array: CellPtr, new_position: &dyn Fn(usize) -> usize) {
    with_cursors(|cursors| {
        for cursor in cursors.on(array) {
            if let Some(position) = cursors.marks[cursor as usize].position_in(array) {
                *position = new_position(*position);
            }
        }
    });
}
