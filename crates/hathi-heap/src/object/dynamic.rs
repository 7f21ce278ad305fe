//! Dynamic properties: one array, in a hidden slot or in a side table.
//!
//! The heap does not interpret its keys. The side table also has room for one more value, the *companion*.

use super::{HAS_SIDE_PROPERTIES, Object};
use crate::cell::{CellPtr, Kind};
use crate::table::{Table, heap_local, new_table};
use crate::{Array, IntoKey, Slot, Trace, Tracer, Value};

heap_local! {
    /// By object id. Boxed, so that a [`crate::Place`] survives the table's growth.
    static SIDE_PROPERTIES: Table<u32, Box<[Slot; 2]>> = new_table();
}

impl Object {
    #[inline(always)]
    fn hidden_slot(&self) -> Option<*mut Slot> {
        let layout = self.class_id().layout();
        layout.expects_dynamic_properties.then(|| self.slot(layout.typed.len() as u32))
    }

    #[inline(always)]
    pub(super) fn side_slot(&self) -> Option<*mut Slot> {
        self.0.has_flag(HAS_SIDE_PROPERTIES).then(|| self.make_side_slot())
    }

    /// The cell of the dynamic properties, if they are in the side table.
    pub(crate) fn side_properties(&self) -> Option<CellPtr> {
        // SAFETY: the slot is live.
        unsafe { (*self.side_slot()?).counted_cell() }
    }

    /// The first of the two slots in the side table.
    #[cold]
    fn make_side_slot(&self) -> *mut Slot {
        self.0.set_flag(HAS_SIDE_PROPERTIES, true);
        SIDE_PROPERTIES.with(|table| table.borrow_mut().entry(self.id()).or_default().as_mut_ptr())
    }

    pub(super) fn remove_side_slot(&self) {
        self.0.set_flag(HAS_SIDE_PROPERTIES, false);
        drop(SIDE_PROPERTIES.with(|table| table.borrow_mut().remove(&self.id())));
    }

    /// The slot of the dynamic properties, made to hold an array.
    #[inline]
    pub(crate) fn dynamic_slot(&self) -> *mut Slot {
        let slot = self.hidden_slot().unwrap_or_else(|| self.make_side_slot());
        // SAFETY: the slot is live, and nothing borrows it.
        unsafe {
            if !(*slot).tag().is_array() {
                (*slot).set(Array::new());
            }
        }
        slot
    }

    /// A value that the VM keeps with a few objects, such as lazy ones. It is null until set, and is not cloned.
    pub fn companion(&self) -> Value {
        // SAFETY: the slot is live, and the borrow ends here.
        self.side_slot().map_or(Value::NULL, |slot| unsafe { (*slot.add(1)).get() })
    }

    pub fn set_companion(&self, value: Value) {
        // SAFETY: the slot is live, and nothing borrows it.
        unsafe { (*self.make_side_slot().add(1)).set(value) };
    }

    /// The dynamic properties, if the object has ever had any.
    #[inline]
    pub fn dynamic_properties(&self) -> Option<Array> {
        // SAFETY: the slot is live, and the borrow ends here.
        unsafe { (*self.hidden_slot().or_else(|| self.side_slot())?).get() }.into_array()
    }

    /// Visits the arrays that the object holds outside its declared slots.
    #[inline(always)]
    pub(crate) fn for_each_own_array(&self, mut visit: impl FnMut(CellPtr)) {
        let class = self.class_id().registered();
        if !class.layout.expects_dynamic_properties && !self.has_attachments(class) {
            return;
        }
        let mut visit_array = |cell: CellPtr| {
            if cell.kind == Kind::Array {
                visit(cell);
            }
        };
        let mut tracer = Tracer::new(&mut visit_array);
        // SAFETY: the slot is live, and the borrow ends here.
        self.hidden_slot().inspect(|&slot| unsafe { (*slot).trace(&mut tracer) });
        self.trace_attachments(&mut tracer);
    }

    /// A copy of one dynamic property, which may be a reference.
    #[inline]
    pub fn get_dynamic(&self, name: impl IntoKey) -> Option<Value> {
        self.with_dynamic(name, |found| found.cloned())
    }

    /// Looks at one dynamic property without counting it. `look` must not change the object.
    #[inline(always)]
    pub fn with_dynamic<T>(&self, name: impl IntoKey, look: fn(Option<&Value>) -> T) -> T {
        // SAFETY: the slot is live, and the borrow ends here.
        let properties = self.hidden_slot().or_else(|| self.side_slot()).map(|slot| unsafe { (*slot).peek() });
        look(properties.as_ref().and_then(|properties| properties.as_array()?.get(name.key_ref())).as_deref())
    }

    #[inline]
    pub fn set_dynamic_properties(&self, properties: Array) {
        // SAFETY: the slot is live, and nothing borrows it.
        unsafe { (*self.dynamic_slot()).set(properties) };
    }

    /// Changes the dynamic properties in place. The object has none meanwhile, so `change` should run
    /// no PHP code.
    #[inline]
    pub fn with_dynamic_properties<T>(&self, change: impl FnOnce(&mut Array) -> T) -> T {
        // SAFETY: the slot is live, and nothing borrows it.
        let mut properties = unsafe { (*self.dynamic_slot()).take() }.into_array().unwrap_or_default();
        let result = change(&mut properties);
        self.set_dynamic_properties(properties);
        result
    }
}
