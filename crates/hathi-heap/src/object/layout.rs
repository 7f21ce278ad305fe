//! All that the heap knows of a class.

use std::any::TypeId;
use std::cell::{RefCell, UnsafeCell};
use std::mem::ManuallyDrop;

use super::SLOTS;
use crate::{Slot, Trace, Tracer};

/// Names a registered [`Layout`]. Ids count up from zero in each thread.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct ClassId(pub u32);

/// The shape of a class's objects.
#[derive(Clone, Default)]
pub struct Layout {
    /// One entry for each declared slot: whether its property has a type.
    pub typed: Vec<bool>,
    /// Whether the VM must see each object before it is freed.
    pub has_destructor: bool,
    /// Whether objects have a hidden slot for dynamic properties. Others use a side table.
    pub expects_dynamic_properties: bool,
    pub native: Option<NativeType>,
}

/// The Rust type of a built-in class's state, which lies in each object after its slots.
#[derive(Clone, Copy)]
pub struct NativeType {
    pub(super) id: TypeId,
    size: usize,
    pub(super) initialize: unsafe fn(*mut u8),
    pub(super) drop: unsafe fn(*mut u8),
    pub(super) reset: unsafe fn(*mut u8),
    pub(super) trace: unsafe fn(*mut u8, &mut Tracer<'_>),
    pub(super) needs_finalizer: unsafe fn(*mut u8) -> bool,
}

impl NativeType {
    pub const fn of<T: Trace + Default + 'static>() -> NativeType {
        const { assert!(align_of::<T>() <= 8, "cells are aligned to 8 bytes: box this state") };
        // SAFETY: each hook is called with the address of an object's `RefCell<T>`, which is
        // uninitialised for the first and live for the others.
        unsafe {
            NativeType {
                id: TypeId::of::<T>(),
                size: size_of::<RefCell<T>>(),
                initialize: |state| state.cast::<RefCell<T>>().write(RefCell::default()),
                drop: |state| state.cast::<RefCell<T>>().drop_in_place(),
                reset: |state| {
                    if let Ok(mut state) = (*state.cast::<RefCell<T>>()).try_borrow_mut() {
                        *state = T::default();
                    }
                },
                trace: |state, tracer| (*state.cast::<RefCell<T>>()).trace(tracer),
                needs_finalizer: |state| (*state.cast::<RefCell<T>>()).try_borrow().is_ok_and(|s| s.needs_finalizer()),
            }
        }
    }

    pub fn is<T: 'static>(&self) -> bool {
        self.id == TypeId::of::<T>()
    }
}

/// A layout with its offsets worked out.
pub(crate) struct Registered {
    pub layout: Layout,
    /// The declared slots, and the hidden one if there is one.
    pub all_slots: usize,
    /// Whether freeing an object takes no more than releasing its slots.
    pub is_plain: bool,
    pub native_offset: usize,
    pub size: usize,
}

thread_local! {
    static LAYOUTS: UnsafeCell<ManuallyDrop<Vec<&'static Registered>>> =
        const { UnsafeCell::new(ManuallyDrop::new(Vec::new())) };
}

#[inline(always)]
fn with_layouts<T>(use_them: impl FnOnce(&mut Vec<&'static Registered>) -> T) -> T {
    // SAFETY: no caller's closure reaches the list again.
    LAYOUTS.with(|layouts| use_them(unsafe { &mut *layouts.get() }))
}

impl Layout {
    /// Makes the layout known to this thread's heap, for good.
    pub fn register(self) -> ClassId {
        let all_slots = self.typed.len() + usize::from(self.expects_dynamic_properties);
        let native_offset = (SLOTS + all_slots * size_of::<Slot>()).next_multiple_of(8);
        let size = native_offset + self.native.map_or(0, |native| native.size);
        let is_plain = !self.has_destructor && self.native.is_none();
        let registered = Box::leak(Box::new(Registered { layout: self, all_slots, is_plain, native_offset, size }));
        with_layouts(|layouts| {
            layouts.push(registered);
            ClassId(layouts.len() as u32 - 1)
        })
    }
}

impl ClassId {
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    pub(crate) fn registered(self) -> &'static Registered {
        with_layouts(|layouts| layouts[self.0 as usize])
    }

    #[inline(always)]
    pub fn layout(self) -> &'static Layout {
        &self.registered().layout
    }
}
