//! The state of a built-in class whose elements are those of a list, so that compiled code reaches them without a call.

use crate::prelude::*;

/// A list that holds no reference. `$object[$index]` reads or replaces one of its elements, if that exists.
#[derive(Trace)]
#[repr(transparent)]
pub struct FixedItems(Slot);

impl Default for FixedItems {
    fn default() -> FixedItems {
        FixedItems(Slot::new(Array::new()))
    }
}

impl FixedItems {
    #[inline]
    pub fn read<T>(object: &Object, read: impl FnOnce(&Array) -> T) -> T {
        read(object.state::<FixedItems>().0.peek().as_array().expect("the items are a list"))
    }

    /// The change has to leave a list that starts at its first slot.
    #[inline]
    pub fn change<T>(object: &Object, change: impl FnOnce(&mut Array) -> T) -> T {
        let slot = &mut object.state_mut::<FixedItems>().0;
        let mut items = slot.take().into_array().expect("the items are a list");
        let result = change(&mut items);
        slot.set(items);
        result
    }
}

impl crate::Class {
    /// Whether its objects have [`FixedItems`], and no PHP code takes over access to those.
    pub fn has_fixed_items(&'static self) -> bool {
        let methods = self.protocols().array_access.as_ref();
        self.id.layout().native.is_some_and(|native| native.is::<FixedItems>())
            && methods
                .is_some_and(|own| [&own.get, &own.set, &own.exists].iter().all(|method| method.builtin.is_some()))
    }
}
