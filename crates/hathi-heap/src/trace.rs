//! How native state tells the collector what it holds.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use crate::cell::CellPtr;
use crate::survey::Node;
use crate::{Array, Object, Ref, Resource, Slot, Str, Value};

/// Lists the values that something owns. Usually derived; `#[trace(skip)]` leaves a field out, and
/// `#[trace(finalizer = method)]` on the type names its [`Trace::needs_finalizer`].
///
/// Leaving a value out only keeps it alive. Reporting one that is not owned, or one count twice, can
/// make the collector empty a live value.
pub trait Trace {
    fn trace(&self, tracer: &mut Tracer<'_>);

    /// Whether an object with this native state has PHP code left to run before it is freed, as a
    /// suspended generator with a `finally` block has. If so it is handed to the VM, once, like an
    /// object with a destructor.
    #[inline]
    fn needs_finalizer(&self) -> bool {
        false
    }
}

/// Receives the edges of one cell.
pub struct Tracer<'a> {
    receiver: Receiver<'a>,
    field: &'static str,
}

enum Receiver<'a> {
    /// The collector wants only containers.
    Containers(&'a mut dyn FnMut(CellPtr)),
    /// A [survey](crate::survey) wants every cell, with the field that holds it.
    Named(&'a mut dyn FnMut(&'static str, Node)),
}

impl<'a> Tracer<'a> {
    #[inline(always)]
    pub(crate) fn new(visit: &'a mut dyn FnMut(CellPtr)) -> Tracer<'a> {
        Tracer { receiver: Receiver::Containers(visit), field: "" }
    }

    /// A tracer that passes on strings too, and names the field that holds each cell.
    pub fn naming(visit: &'a mut dyn FnMut(&'static str, Node)) -> Tracer<'a> {
        Tracer { receiver: Receiver::Named(visit), field: "" }
    }

    /// Names the edges that follow, for snapshots.
    #[inline(always)]
    pub fn field(&mut self, name: &'static str) {
        self.field = name;
    }

    #[inline(always)]
    fn cell(&mut self, cell: CellPtr, is_container: bool) {
        match &mut self.receiver {
            Receiver::Containers(visit) if is_container => visit(cell),
            Receiver::Containers(_) => {}
            Receiver::Named(visit) => visit(self.field, Node(cell)),
        }
    }

    #[inline(always)]
    pub fn value(&mut self, value: &Value) {
        if let Some(cell) = value.counted_cell() {
            self.cell(cell, value.tag().is_container());
        }
    }

    #[inline]
    pub fn object(&mut self, object: &Object) {
        self.cell(object.cell(), true);
    }

    #[inline]
    pub fn reference(&mut self, reference: &Ref) {
        self.cell(reference.cell(), true);
    }

    #[inline]
    pub fn resource(&mut self, resource: &Resource) {
        self.cell(resource.cell(), true);
    }
}

impl Trace for Str {
    #[inline]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.value(&self.as_value());
    }
}

impl Trace for crate::Key {
    #[inline]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.as_str().inspect(|string| string.trace(tracer));
    }
}

impl Trace for Slot {
    #[inline(always)]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.value(&self.peek());
    }
}

impl Trace for Array {
    #[inline]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.value(&self.as_value());
    }
}

/// State that is mutably borrowed reports no edges, which keeps all that it holds alive.
impl<T: Trace> Trace for RefCell<T> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        if let Ok(state) = self.try_borrow() {
            state.trace(tracer);
        }
    }
}

impl<T: Trace + ?Sized> Trace for Box<T> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        (**self).trace(tracer);
    }

    fn needs_finalizer(&self) -> bool {
        (**self).needs_finalizer()
    }
}

impl<A: Trace, B: Trace> Trace for (A, B) {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.trace(tracer);
        self.1.trace(tracer);
    }
}

macro_rules! trace_items {
    ($($type:ty),*) => {$(
        impl<T: Trace> Trace for $type {
            fn trace(&self, tracer: &mut Tracer<'_>) {
                self.iter().for_each(|item| item.trace(tracer));
            }
        }
    )*};
}

trace_items!(Option<T>, [T], Vec<T>, VecDeque<T>);

macro_rules! trace_nothing {
    ($($type:ty),*) => {$(
        impl Trace for $type {
            #[inline]
            fn trace(&self, _: &mut Tracer<'_>) {}
        }
    )*};
}

trace_nothing!((), bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f64, char);
trace_nothing!(&'static str, String, crate::Cursor);

impl<T: Copy> Trace for Cell<T> {
    fn trace(&self, _: &mut Tracer<'_>) {}
}
