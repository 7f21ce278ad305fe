//! PHP references: a cell with one slot, shared by everything that `&` has bound together.

use std::cell::Cell;
use std::fmt;

use crate::cell::{CellPtr, Header, Kind};
use crate::table::{Table, heap_local, new_table};
use crate::{Array, ClassId, Peek, Slot, Tag, Value, alloc};

/// A typed property that holds a reference, and so constrains what may be assigned to it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct TypedProperty {
    /// For an instance property, the class of the object itself.
    pub class: ClassId,
    pub slot: u32,
}

#[repr(C)]
struct Body {
    header: Header,
    content: Slot,
    /// Initialised while the flag [`TYPED`] is set.
    first_property: Cell<TypedProperty>,
}

const TYPED: u8 = 1;
const HAS_MORE_PROPERTIES: u8 = 2;

/// The offset of a reference's slot.
pub const REFERENCE_CONTENT: i32 = std::mem::offset_of!(Body, content) as i32;
/// The flag of a reference that a typed property holds.
pub const REFERENCE_IS_TYPED: u8 = TYPED;

heap_local! {
    /// Each with the number of objects that hold the reference in it.
    static MORE_PROPERTIES: Table<CellPtr, Vec<(TypedProperty, usize)>> = new_table();
}

/// A handle to a reference cell. Its content is never another reference.
#[derive(PartialEq, Eq)]
#[repr(transparent)]
pub struct Ref(CellPtr);

impl Ref {
    #[inline]
    pub fn new(value: impl Into<Value>) -> Ref {
        let content = Slot::new(value);
        let reference = Ref(alloc::allocate(Kind::Ref, size_of::<Body>()));
        // SAFETY: the cell is new, with room for the slot.
        unsafe { reference.slot().write(content) };
        reference
    }

    #[inline(always)]
    pub(crate) fn cell(&self) -> CellPtr {
        self.0
    }

    #[inline(always)]
    pub(crate) fn slot_of(cell: CellPtr) -> *mut Slot {
        cell.at(std::mem::offset_of!(Body, content))
    }

    #[inline(always)]
    pub(crate) fn slot(&self) -> *mut Slot {
        Ref::slot_of(self.0)
    }

    /// Borrows the content without counting it.
    ///
    /// # Safety
    /// The reference is not written while the result is in use.
    #[inline(always)]
    pub unsafe fn peek(&self) -> Peek<'_> {
        (*self.slot()).peek()
    }

    #[inline(always)]
    pub fn get(&self) -> Value {
        // SAFETY: the borrow ends here.
        unsafe { self.peek() }.to_value()
    }

    /// The type of the content.
    #[inline(always)]
    pub fn tag(&self) -> Tag {
        // SAFETY: the borrow ends here.
        unsafe { self.peek() }.tag()
    }

    /// Stores a value without checking it against typed properties.
    #[inline(always)]
    pub fn replace(&self, value: impl Into<Value>) -> Value {
        let value = value.into();
        // SAFETY: the slot is live, and nothing borrows it.
        unsafe { (*self.slot()).replace(value) }
    }

    /// As [`Ref::replace`], dropping the old content.
    #[inline(always)]
    pub fn set(&self, value: impl Into<Value>) {
        drop(self.replace(value));
    }

    /// Changes the array that the reference holds, in place if nothing else shares it. Returns `None`
    /// if it holds no array. The reference reads as null meanwhile, so `change` should run no PHP code.
    #[inline]
    pub fn with_array<T>(&self, change: impl FnOnce(&mut Array) -> T) -> Option<T> {
        if !self.tag().is_array() {
            return None;
        }
        let mut array = self.replace(Value::NULL).into_array()?;
        let result = change(&mut array);
        self.set(array);
        Some(result)
    }

    /// How many variables, elements and handles share the cell.
    #[inline(always)]
    pub fn holders(&self) -> u32 {
        self.0.holders()
    }

    /// Identifies the cell for as long as it is held.
    #[inline(always)]
    pub fn identity(&self) -> usize {
        self.0.address() as usize
    }

    /// Whether any typed property holds the reference.
    #[inline(always)]
    pub fn is_typed(&self) -> bool {
        self.0.has_flag(TYPED)
    }

    fn first_property(&self) -> *mut TypedProperty {
        self.0.at(std::mem::offset_of!(Body, first_property))
    }

    /// The typed properties that hold the reference.
    #[inline]
    pub fn typed_properties(&self) -> impl Iterator<Item = TypedProperty> + use<> {
        // SAFETY: the flag says that the field is initialised.
        let first = self.is_typed().then(|| unsafe { self.first_property().read() });
        let more =
            self.0.has_flag(HAS_MORE_PROPERTIES).then(|| MORE_PROPERTIES.with(|more| more.borrow()[&self.0].clone()));
        first.into_iter().chain(more.unwrap_or_default().into_iter().map(|(property, _)| property))
    }

    /// Records that a typed property now holds the reference. Cloning and freeing an object keep the
    /// list right for the slots that its layout calls typed; the VM does so for everything else.
    #[inline]
    pub fn add_typed_property(&self, property: TypedProperty) {
        if self.is_typed() {
            self.0.set_flag(HAS_MORE_PROPERTIES, true);
            MORE_PROPERTIES.with(|table| {
                let mut table = table.borrow_mut();
                let more = table.entry(self.0).or_default();
                match more.iter_mut().find(|(other, _)| *other == property) {
                    Some((_, objects)) => *objects += 1,
                    None => more.push((property, 1)),
                }
            });
        } else {
            self.0.set_flag(TYPED, true);
            // SAFETY: the field is inside the cell.
            unsafe { self.first_property().write(property) };
        }
    }

    pub fn remove_typed_property(&self, property: TypedProperty) {
        // SAFETY: the flag says that the field is initialised.
        let is_first = self.is_typed() && unsafe { self.first_property().read() } == property;
        if !self.0.has_flag(HAS_MORE_PROPERTIES) {
            return self.0.set_flag(TYPED, self.is_typed() && !is_first);
        }
        MORE_PROPERTIES.with(|table| {
            let mut table = table.borrow_mut();
            let more = table.entry(self.0).or_default();
            if let Some((_, objects)) = more.iter_mut().find(|(other, _)| *other == property) {
                *objects -= 1;
            } else if is_first {
                // SAFETY: the field is inside the cell.
                unsafe { self.first_property().write(more[0].0) };
                more[0].1 -= 1;
            }
            more.retain(|&(_, objects)| objects > 0);
            if more.is_empty() {
                table.remove(&self.0);
                self.0.set_flag(HAS_MORE_PROPERTIES, false);
            }
        });
    }

    /// Lets go of all that a dying reference has besides its content.
    #[inline]
    pub(crate) fn begin_release(cell: CellPtr) {
        if cell.has_flag(HAS_MORE_PROPERTIES) {
            MORE_PROPERTIES.with(|more| more.borrow_mut().remove(&cell));
        }
    }
}

impl Clone for Ref {
    #[inline(always)]
    fn clone(&self) -> Ref {
        self.0.increment();
        Ref(self.0)
    }
}

impl Drop for Ref {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the handle owns a count.
        unsafe { self.0.release() };
    }
}

impl fmt::Debug for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "&{:?}", self.tag())
    }
}
