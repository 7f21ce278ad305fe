//! Objects.
//!
//! ```text
//!  0        8       12    16
//! | header | class | id  | 9-byte slots ... | dynamic properties' slot? | native state? |
//! ```

mod create;
mod dynamic;
mod ids;
mod layout;
pub(crate) mod machine;
mod teardown;

use std::cell::{self, RefCell};
use std::fmt;

pub use create::Template;
pub use layout::{ClassId, Layout, NativeType};

use crate::cell::{CellPtr, Header, Kind};
use crate::collector::{self, barrier};
use crate::{Peek, Slot, Value};

#[repr(C)]
struct Head {
    header: Header,
    class: ClassId,
    id: u32,
}

const SLOTS: usize = size_of::<Head>();

const DESTRUCTED: u8 = 1;
/// The object has a record in [`crate::weak`].
pub(crate) const WEAKLY_KNOWN: u8 = 2;
const HAS_SIDE_PROPERTIES: u8 = 4;
const FIRST_SPARE_FLAG: u8 = 8;

/// A handle to a PHP object. Handles are equal if they name the same object.
#[derive(PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Object(CellPtr);

impl Object {
    /// How many flags [`Object::flag`] offers.
    pub const SPARE_FLAGS: u8 = 5;

    #[inline(always)]
    pub(crate) fn cell(&self) -> CellPtr {
        self.0
    }

    /// Lends an object's cell as a handle.
    ///
    /// # Safety
    /// The cell is an object.
    #[inline(always)]
    pub(crate) unsafe fn lend(cell: &CellPtr) -> &Object {
        &*std::ptr::from_ref(cell).cast()
    }

    #[inline(always)]
    fn head(&self) -> &Head {
        // SAFETY: an object's cell starts with its head.
        unsafe { &*self.0.at(0) }
    }

    #[inline(always)]
    pub fn class_id(&self) -> ClassId {
        self.head().class
    }

    /// PHP's object id. The id freed last is the next one used.
    #[inline(always)]
    pub fn id(&self) -> u32 {
        self.head().id
    }

    #[inline(always)]
    pub fn holders(&self) -> u32 {
        self.0.holders()
    }

    #[inline(always)]
    pub fn ptr_eq(&self, other: &Object) -> bool {
        self == other
    }

    #[inline]
    pub fn slot_count(&self) -> u32 {
        self.class_id().layout().typed.len() as u32
    }

    #[inline(always)]
    pub(crate) fn slot(&self, slot: u32) -> *mut Slot {
        self.0.at(SLOTS + slot as usize * size_of::<Slot>())
    }

    /// Borrows a slot's value without counting it.
    ///
    /// # Safety
    /// The class has that slot, and it is not written while the result is in use.
    #[inline(always)]
    pub unsafe fn peek_unchecked(&self, slot: u32) -> Peek<'_> {
        (*self.slot(slot)).peek()
    }

    /// Stores a value, and returns the old one for the caller to drop.
    ///
    /// # Safety
    /// The class has that slot.
    #[inline(always)]
    pub unsafe fn replace_unchecked(&self, slot: u32, value: Value) -> Value {
        (*self.slot(slot)).replace(value)
    }

    /// A copy of what a slot holds, which may be a reference or undefined.
    #[inline]
    pub fn get(&self, slot: u32) -> Value {
        assert!(slot < self.slot_count());
        // SAFETY: the slot exists, and the borrow ends here.
        unsafe { self.peek_unchecked(slot) }.to_value()
    }

    /// Stores a value in the slot itself, even if it holds a reference.
    #[inline]
    pub fn replace(&self, slot: u32, value: impl Into<Value>) -> Value {
        assert!(slot < self.slot_count());
        // SAFETY: the slot exists.
        unsafe { self.replace_unchecked(slot, value.into()) }
    }

    /// As [`Object::replace`], dropping the old value.
    #[inline]
    pub fn set(&self, slot: u32, value: impl Into<Value>) {
        drop(self.replace(slot, value));
    }

    /// The native state, if the class has state of that type.
    #[inline]
    pub fn state_cell<T: 'static>(&self) -> Option<&RefCell<T>> {
        barrier::before_rearranging(self.0);
        self.state_to_read()
    }

    #[inline]
    fn state_to_read<T: 'static>(&self) -> Option<&RefCell<T>> {
        let class = self.class_id().registered();
        // SAFETY: objects of the class hold a `RefCell<T>` at that offset for as long as they live.
        class.layout.native.as_ref()?.is::<T>().then(|| unsafe { &*self.0.at(class.native_offset) })
    }

    /// [`Object::state_cell`] with no look-up.
    ///
    /// # Safety
    /// The class has state of that type, and no slots, not even for dynamic properties.
    #[inline(always)]
    pub unsafe fn bare_state<T: 'static>(&self) -> &RefCell<T> {
        let state = self.0.at::<RefCell<T>>(size_of::<Head>());
        debug_assert!(self.state_cell::<T>().is_some_and(|checked| std::ptr::eq(checked, state)));
        &*state
    }

    /// Borrows the native state. Let go of it before running PHP code.
    ///
    /// # Panics
    /// If the class has no state of that type, or it is mutably borrowed.
    #[inline]
    #[track_caller]
    pub fn state<T: 'static>(&self) -> cell::Ref<'_, T> {
        self.state_to_read().expect("the class has native state of this type").borrow()
    }

    /// As [`Object::state`], to change it.
    #[inline]
    #[track_caller]
    pub fn state_mut<T: 'static>(&self) -> cell::RefMut<'_, T> {
        self.state_cell().expect("the class has native state of this type").borrow_mut()
    }

    /// Whether the destructor has been called, or must never be.
    #[inline]
    pub fn is_destructed(&self) -> bool {
        self.0.has_flag(DESTRUCTED)
    }

    #[inline]
    pub fn mark_destructed(&self) {
        self.0.set_flag(DESTRUCTED, true);
    }

    /// Reads one of the flags that are left to the VM, numbered from 0. A new object has none set.
    #[inline(always)]
    pub fn flag(&self, number: u8) -> bool {
        self.0.has_flag(FIRST_SPARE_FLAG << number)
    }

    #[inline(always)]
    pub fn set_flag(&self, number: u8, on: bool) {
        self.0.set_flag(FIRST_SPARE_FLAG << number, on);
    }
}

/// Every live object of this thread, in order of id.
pub fn live_objects() -> Vec<Object> {
    Object::all_where(|_| true)
}

impl Object {
    /// The live objects that pass a test, in order of id.
    pub fn all_where(mut is_wanted: impl FnMut(&Object) -> bool) -> Vec<Object> {
        // SAFETY: the kind is tested first.
        let cells =
            collector::retain_all(|cell| cell.kind == Kind::Object && is_wanted(unsafe { Object::lend(&cell) }));
        let mut objects: Vec<_> = cells.into_iter().map(Object).collect();
        objects.sort_unstable_by_key(Object::id);
        objects
    }
}

impl Clone for Object {
    #[inline(always)]
    fn clone(&self) -> Object {
        self.0.increment();
        Object(self.0)
    }
}

impl Drop for Object {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the handle owns a count.
        unsafe { self.0.release() };
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.id())
    }
}
