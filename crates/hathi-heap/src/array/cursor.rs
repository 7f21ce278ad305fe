//! Positions that follow an array through writes, for `foreach` by reference.
//!
//! A cursor does not hold its array. When the array is copied the cursor is on both, as either may be
//! the one that the loop sees next.

use super::{Array, HAS_CURSORS};
use crate::cell::CellPtr;
use crate::table::heap_local;

struct Mark {
    cursor: u64,
    array: CellPtr,
    position: usize,
}

struct Marks {
    marks: Vec<Mark>,
    cursors_made: u64,
}

heap_local! {
    static MARKS: Marks = Marks { marks: Vec::new(), cursors_made: 0 };
}

fn with_marks<T>(use_them: impl FnOnce(&mut Vec<Mark>) -> T) -> T {
    MARKS.with(|marks| use_them(&mut marks.borrow_mut().marks))
}

/// A position in an array that survives writes, separation and changes of layout.
#[repr(transparent)]
pub struct Cursor(u64);

impl Cursor {
    /// A cursor at the start of the array, which is separated for it.
    pub fn new(array: &mut Array) -> Cursor {
        let cursor = Cursor(MARKS.with(|marks| {
            let mut marks = marks.borrow_mut();
            marks.cursors_made += 1;
            marks.cursors_made
        }));
        cursor.set(array, 0);
        cursor
    }

    /// The cursor's position in `array`. In an array that it has never been on, that is the internal
    /// pointer's.
    pub fn position(&self, array: &Array) -> usize {
        let is_here = |mark: &&Mark| mark.cursor == self.0 && mark.array == array.0;
        with_marks(|marks| marks.iter().rfind(is_here).map(|mark| mark.position))
            .unwrap_or(array.head().pointer.get() as usize)
    }

    /// Puts the cursor at a position of this array alone, which is separated for it.
    pub fn set(&self, array: &mut Array, position: usize) {
        array.separate();
        array.0.set_flag(HAS_CURSORS, true);
        with_marks(|marks| {
            marks.retain(|mark| mark.cursor != self.0);
            marks.push(Mark { cursor: self.0, array: array.0, position });
        });
    }

    /// Steps over the next element, and returns its position. The array is separated.
    pub fn advance(&self, array: &mut Array) -> Option<usize> {
        let position = array.seek(self.position(array))?;
        self.set(array, position + 1);
        Some(position)
    }
}

impl Drop for Cursor {
    fn drop(&mut self) {
        with_marks(|marks| marks.retain(|mark| mark.cursor != self.0));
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
    with_marks(|marks| {
        for index in 0..marks.len() {
            if marks[index].array == from {
                marks.push(Mark { array: to, ..marks[index] });
                to.set_flag(HAS_CURSORS, true);
            }
        }
    });
}

#[cold]
pub(super) fn move_array(from: CellPtr, to: CellPtr) {
    with_marks(|marks| marks.iter_mut().filter(|mark| mark.array == from).for_each(|mark| mark.array = to));
}

#[cold]
pub(super) fn forget_array(array: CellPtr) {
    with_marks(|marks| marks.retain(|mark| mark.array != array));
}

#[cold]
pub(super) fn renumber(array: CellPtr, new_position: &dyn Fn(usize) -> usize) {
    with_marks(|marks| {
        for mark in marks.iter_mut().filter(|mark| mark.array == array) {
            mark.position = new_position(mark.position);
        }
    });
}
