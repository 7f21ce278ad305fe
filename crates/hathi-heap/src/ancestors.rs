//! Detecting recursion while walking nested values.

use crate::table::{Table, new_table};
use crate::{Array, Object, Ref};

/// Paths up to this long are searched linearly.
const NEAR: usize = 16;

/// The arrays and objects that a walk is inside of. The walk holds each for as long as it is here.
pub struct Ancestors {
    depth: usize,
    near: [usize; NEAR],
    far: Vec<usize>,
    far_index: Table<usize, ()>,
}

impl Default for Ancestors {
    #[inline]
    fn default() -> Ancestors {
        Ancestors { depth: 0, near: [0; NEAR], far: Vec::new(), far_index: new_table() }
    }
}

impl Ancestors {
    /// Steps into an array, unless the walk is inside it already.
    #[inline]
    #[must_use]
    pub fn enter_array(&mut self, array: &Array) -> bool {
        self.enter(array.identity())
    }

    /// Steps into an object, unless the walk is inside it already.
    #[inline]
    #[must_use]
    pub fn enter_object(&mut self, object: &Object) -> bool {
        self.enter(object.cell().address() as usize)
    }

    /// Steps into a reference, unless the walk is inside it already.
    #[must_use]
    pub fn enter_reference(&mut self, reference: &Ref) -> bool {
        self.enter(reference.identity())
    }

    #[inline]
    fn enter(&mut self, address: usize) -> bool {
        if self.near[..self.depth.min(NEAR)].contains(&address) {
            return false;
        }
        match self.near.get_mut(self.depth) {
            Some(free) => *free = address,
            None if self.far_index.insert(address, ()).is_some() => return false,
            None => self.far.push(address),
        }
        self.depth += 1;
        true
    }

    /// Steps out of what was entered last.
    #[inline]
    pub fn leave(&mut self) {
        self.depth -= 1;
        if let Some(address) = self.far.pop() {
            self.far_index.remove(&address);
        }
    }
}
