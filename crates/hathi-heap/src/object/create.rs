//! Making objects.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use super::ids::take_id;
use super::layout::Registered;
use super::{ClassId, Head, NativeType, Object};
use crate::cell::Kind;
use crate::{Slot, TypedProperty, Value, alloc};

/// A class's initial slots, ready to be copied into each new object.
pub struct Template {
    class: ClassId,
    registered: &'static Registered,
    /// Followed by one spare slot, so that it can be read in whole words.
    slots: Box<[Slot]>,
    words: usize,
    /// The slots whose values are counted.
    counted: Box<[u32]>,
}

impl Template {
    /// # Panics
    /// Unless there is one default for each slot of the class.
    pub fn new(class: ClassId, defaults: impl IntoIterator<Item = Value>) -> Template {
        let registered = class.registered();
        let mut slots: Vec<Slot> = defaults.into_iter().map(Slot::new).collect();
        assert_eq!(slots.len(), registered.layout.typed.len());
        slots.resize(registered.all_slots + 1, Slot::new(Value::UNDEF));
        let counted = (0..slots.len() as u32).filter(|&slot| slots[slot as usize].tag().is_counted()).collect();
        let words = (registered.all_slots * size_of::<Slot>()).div_ceil(8);
        Template { class, registered, slots: slots.into(), words, counted }
    }

    #[inline]
    pub fn class_id(&self) -> ClassId {
        self.class
    }

    /// How many slots its objects have, if that is all that they have: no native state, and no destructor.
    pub fn plain_slots(&self) -> Option<usize> {
        self.registered.is_plain.then_some(self.registered.all_slots)
    }

    /// The initial value of a slot.
    pub fn get(&self, slot: u32) -> Value {
        self.slots[slot as usize].get()
    }
}

/// An object of a class with [plain slots](Template::plain_slots), under an id that the caller has taken.
///
/// # Safety
/// The caller fills the slots before anything else sees the object.
pub unsafe extern "C" fn new_unfilled_object(template: &Template, id: u32) -> Object {
    ManuallyDrop::into_inner(Object::allocate(template.class, id, template.registered, default_state))
}

/// The fast path of [`new_unfilled_object`], but for the id.
pub fn object_allocator(template: &Template) -> crate::machine::Allocator {
    crate::machine::Allocator::new(Kind::Object, template.registered.size, &[template.class.0.into()])
}

#[inline(always)]
fn default_state(native: &NativeType, address: *mut u8) {
    // SAFETY: `Object::allocate` passes the address of a new object's state, which has this type.
    unsafe { (native.initialize)(address) };
}

impl Object {
    /// An object with an id, whose slots the caller initialises. `initialize` is given the native state's
    /// type and address, if there is any.
    #[inline(always)]
    fn allocate(
        class: ClassId,
        id: u32,
        registered: &Registered,
        initialize: impl FnOnce(&NativeType, *mut u8),
    ) -> ManuallyDrop<Object> {
        let cell = alloc::allocate(Kind::Object, registered.size);
        let head = cell.at::<Head>(0);
        // SAFETY: the cell is new, and has the class's size.
        unsafe { ((*head).class, (*head).id) = (class, id) };
        if let Some(native) = &registered.layout.native {
            initialize(native, cell.at(registered.native_offset));
        }
        ManuallyDrop::new(Object(cell))
    }

    #[inline(always)]
    pub fn new(template: &Template) -> Object {
        Object::from_template(template, default_state)
    }

    /// A new object with this native state.
    ///
    /// # Panics
    /// If the class's native state has another type.
    #[inline(always)]
    pub fn with_state<T: 'static>(template: &Template, state: T) -> Object {
        assert!(template.registered.layout.native.as_ref().is_some_and(NativeType::is::<T>));
        // SAFETY: the address is that of the new object's state, which has this type.
        Object::from_template(template, |_, address| unsafe { address.cast::<RefCell<T>>().write(RefCell::new(state)) })
    }

    #[inline(always)]
    fn from_template(template: &Template, initialize: impl FnOnce(&NativeType, *mut u8)) -> Object {
        let object = Object::allocate(template.class, take_id(), template.registered, initialize);
        let (from, to) = (template.slots.as_ptr().cast::<u64>(), object.slot(0).cast::<u64>());
        // SAFETY: both sides have that many words, and each counted value gains a holder.
        unsafe {
            for word in 0..template.words {
                // Volatile, or this short loop becomes a call to `memcpy`.
                to.add(word).write_volatile(from.add(word).read_unaligned());
            }
            for &slot in &template.counted {
                std::mem::forget((*object.slot(slot)).get());
            }
        }
        ManuallyDrop::into_inner(object)
    }

    /// A new object with copies of this one's slots and dynamic properties, and default native state.
    pub fn duplicate(&self) -> Object {
        let (class, registered) = (self.class_id(), self.class_id().registered());
        let copy = Object::allocate(class, take_id(), registered, default_state);
        for slot in 0..registered.all_slots as u32 {
            // SAFETY: both objects have the slot, and the copy's is uninitialised.
            let value = unsafe { self.peek_unchecked(slot) }.copy_element();
            if let Some(reference) = value.as_reference()
                && registered.layout.typed[slot as usize]
            {
                reference.add_typed_property(TypedProperty { class, slot });
            }
            // SAFETY: as above.
            unsafe { copy.slot(slot).write(Slot::new(value)) };
        }
        if let Some(mut properties) = self.dynamic_properties() {
            // Separating now is what turns references with one holder into plain values.
            properties.separate();
            copy.set_dynamic_properties(properties);
        }
        ManuallyDrop::into_inner(copy)
    }
}
