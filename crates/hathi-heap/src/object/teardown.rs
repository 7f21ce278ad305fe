//! What releasing and collecting need to know about an object.

use super::ids::give_back_id;
use super::layout::Registered;
use super::{HAS_SIDE_PROPERTIES, Object, WEAKLY_KNOWN};
use crate::{Slot, Trace, Tracer, TypedProperty, Value, alloc, weak};

impl Object {
    /// Whether PHP code must still run before the object is freed: a destructor, or whatever its
    /// native state asks for.
    #[inline]
    pub fn needs_finalizer(&self) -> bool {
        self.needs_finalizer_as(self.class_id().registered())
    }

    #[inline(always)]
    pub(crate) fn needs_finalizer_as(&self, class: &Registered) -> bool {
        // SAFETY: the object holds native state of this type at that offset.
        let asks = |native: &super::NativeType| unsafe { (native.needs_finalizer)(self.0.at(class.native_offset)) };
        (class.layout.has_destructor || class.layout.native.as_ref().is_some_and(asks)) && !self.is_destructed()
    }

    /// Whether the object holds anything outside its slots.
    #[inline(always)]
    pub(crate) fn has_attachments(&self, class: &Registered) -> bool {
        self.0.has_flag(WEAKLY_KNOWN | HAS_SIDE_PROPERTIES) || class.layout.native.is_some()
    }

    #[inline]
    fn remove_side_entries(&self) {
        if self.0.has_flag(WEAKLY_KNOWN) {
            weak::forget(self.0);
        }
        if self.0.has_flag(HAS_SIDE_PROPERTIES) {
            self.remove_side_slot();
        }
    }

    /// Drops all that a dying object holds outside its slots.
    ///
    /// # Safety
    /// Nothing uses the native state afterwards.
    #[inline]
    pub(crate) unsafe fn drop_attachments(&self, class: &Registered) {
        self.remove_side_entries();
        if let Some(native) = &class.layout.native {
            (native.drop)(self.0.at(class.native_offset));
        }
    }

    /// Tells the reference in a slot, if the slot is typed, that this property is letting go of it.
    #[inline]
    pub(crate) fn unbind(&self, slot: u32, value: &Value) {
        if let Some(reference) = value.as_reference()
            && reference.is_typed()
            && self.class_id().layout().typed[slot as usize]
        {
            reference.remove_typed_property(TypedProperty { class: self.class_id(), slot });
        }
    }

    /// # Safety
    /// The object is dead, and all that it held has been released.
    #[inline(always)]
    pub(crate) unsafe fn free(&self) {
        give_back_id(self.id());
        alloc::free(self.0);
    }

    /// Reports the edges outside the slots, but for those of a weak map.
    pub(crate) fn trace_attachments(&self, tracer: &mut Tracer<'_>) {
        let class = self.class_id().registered();
        // SAFETY: the object has these slots, and native state of this type at that offset.
        unsafe {
            if let Some(slots) = self.side_slot() {
                std::slice::from_raw_parts(slots, 2).trace(tracer);
            }
            if let Some(native) = &class.layout.native {
                (native.trace)(self.0.at(class.native_offset), tracer);
            }
        }
    }

    /// Drops all that a condemned object holds, leaving it valid but empty. Returns how many slots it has.
    #[inline(always)]
    pub(crate) fn clear(&self, empty_slot: impl Fn(&mut Slot)) -> usize {
        let class = self.class_id().registered();
        self.mark_destructed();
        self.remove_side_entries();
        // SAFETY: the object has these slots, and native state of this type at that offset.
        unsafe {
            for slot in 0..class.all_slots as u32 {
                self.unbind(slot, &(*self.slot(slot)).peek());
                empty_slot(&mut *self.slot(slot));
            }
            if let Some(native) = &class.layout.native {
                (native.reset)(self.0.at(class.native_offset));
            }
        }
        class.all_slots
    }
}
