//! Resources: handles to native things, such as streams.

use std::any::Any;
use std::cell::{self, Cell, RefCell};
use std::fmt;

use crate::cell::{CellPtr, Header, Kind};
use crate::collector::{self, barrier};
use crate::{Trace, Tracer, alloc};

trait State: Any + Trace {}

impl<T: Any + Trace> State for T {}

#[repr(C)]
struct Body {
    header: Header,
    id: i64,
    kind: &'static str,
    state: RefCell<Option<Box<dyn State>>>,
}

const CLOSED: u8 = 1;

thread_local! {
    static LAST_ID: Cell<i64> = const { Cell::new(0) };
}

/// A handle to a PHP resource. Its state is dropped when it is closed or freed.
///
/// Dropping runs no PHP code. State that needs some to run holds an object whose native state
/// [needs a finalizer](Trace::needs_finalizer).
#[derive(PartialEq, Eq)]
#[repr(transparent)]
pub struct Resource(CellPtr);

impl Resource {
    /// A resource with the next id. `kind` is what `get_resource_type` reports.
    pub fn new(kind: &'static str, state: impl Trace + 'static) -> Resource {
        LAST_ID.set(LAST_ID.get() + 1);
        let cell = alloc::allocate(Kind::Resource, size_of::<Body>());
        let (header, state) = (Header::new(Kind::Resource, 1, 0), RefCell::new(Some(Box::new(state) as _)));
        // SAFETY: the cell is new, small, and of this size.
        unsafe { cell.at::<Body>(0).write(Body { header, id: LAST_ID.get(), kind, state }) };
        Resource(cell)
    }

    /// Makes 1 the next id.
    pub fn restart_ids() {
        LAST_ID.set(0);
    }

    #[inline(always)]
    pub(crate) fn cell(&self) -> CellPtr {
        self.0
    }

    /// Lends a resource's cell as a handle.
    ///
    /// # Safety
    /// The cell is a resource.
    pub(crate) unsafe fn lend(cell: &CellPtr) -> &Resource {
        &*std::ptr::from_ref(cell).cast()
    }

    #[inline]
    fn body(&self) -> &Body {
        // SAFETY: a resource's cell is a `Body`.
        unsafe { &*self.0.at(0) }
    }

    pub fn id(&self) -> i64 {
        self.body().id
    }

    /// The kind given at creation, or "Unknown" once closed.
    pub fn kind(&self) -> &'static str {
        if self.is_closed() { "Unknown" } else { self.body().kind }
    }

    pub fn is_closed(&self) -> bool {
        self.0.has_flag(CLOSED)
    }

    /// Borrows the state, if it is of that type, open, and not mutably borrowed.
    pub fn state<T: 'static>(&self) -> Option<cell::Ref<'_, T>> {
        let state = self.body().state.try_borrow().ok().filter(|_| !self.is_closed())?;
        cell::Ref::filter_map(state, |state| (state.as_deref()? as &dyn Any).downcast_ref()).ok()
    }

    /// Borrows the state, if it is of that type, open, and not borrowed.
    pub fn state_mut<T: 'static>(&self) -> Option<cell::RefMut<'_, T>> {
        barrier::before_rearranging(self.0);
        let state = self.body().state.try_borrow_mut().ok().filter(|_| !self.is_closed())?;
        cell::RefMut::filter_map(state, |state| (state.as_deref_mut()? as &mut dyn Any).downcast_mut()).ok()
    }

    /// Drops the state. If it is borrowed, that waits until the resource is freed.
    pub fn close(&self) {
        self.0.set_flag(CLOSED, true);
        drop(self.body().state.try_borrow_mut().map(|mut state| state.take()));
    }

    /// Every live resource of this thread, in order of id.
    pub fn all() -> Vec<Resource> {
        let mut resources: Vec<_> =
            collector::retain_all(|cell| cell.kind == Kind::Resource).into_iter().map(Resource).collect();
        resources.sort_unstable_by_key(Resource::id);
        resources
    }

    pub(crate) fn trace_edges(&self, tracer: &mut Tracer<'_>) {
        self.body().state.trace(tracer);
    }
}

impl Clone for Resource {
    #[inline]
    fn clone(&self) -> Resource {
        self.0.increment();
        Resource(self.0)
    }
}

impl Drop for Resource {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the handle owns a count.
        unsafe { self.0.release() };
    }
}

impl fmt::Debug for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Resource id #{}", self.id())
    }
}
