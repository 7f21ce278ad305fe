//! Native stacks: the carriers that fibers run on, and the further segments that deep recursion chains.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ptr::NonNull;

use corosensei::stack::{Stack, StackPointer};

use crate::{Error, Result, Vm};

const SEGMENT_BYTES: usize = 512 << 10;
/// What any built-in may use without asking [`Vm::deeper`].
const RESERVE_BYTES: usize = 160 << 10;
const SEGMENTS_IN_SLAB: usize = 16;
/// What a new slab must leave under a cap on the process's memory, so that the error for the next can still be thrown.
const HEADROOM_BYTES: usize = 32 << 20;
/// The most native stack that one fiber may chain.
const MOST_BYTES: usize = 256 << 20;
/// How many free segments keep their pages.
const WARM_SEGMENTS: usize = 4;
/// Linux 6.13's guard pages, which need no mapping of their own.
const MADV_GUARD_INSTALL: i32 = 102;

thread_local! {
    static FREE: RefCell<Vec<NonNull<u8>>> = const { RefCell::new(Vec::new()) };
}

/// One native stack from the thread's pool, with a guard page at its low end.
pub(crate) struct Segment(NonNull<u8>);

impl Segment {
    pub fn take() -> Result<Segment> {
        FREE.with_borrow_mut(|free| {
            if free.is_empty() {
                free.extend(map_slab()?);
            }
            free.pop().map(Segment)
        })
        .ok_or_else(|| Error::error("Cannot allocate a native stack: out of memory"))
    }

    /// The bounds of code that starts on this segment, under `chained` others.
    pub fn bounds(&self, chained: usize) -> NativeBounds {
        NativeBounds { low: self.0.addr().get() + RESERVE_BYTES, chained: chained + 1 }
    }
}

fn map_slab() -> Option<impl Iterator<Item = NonNull<u8>>> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
    // SAFETY: a fresh anonymous mapping aliases nothing.
    let slab = unsafe {
        libc::mmap(
            std::ptr::null_mut(),
            SEGMENT_BYTES * SEGMENTS_IN_SLAB + HEADROOM_BYTES,
            libc::PROT_READ | libc::PROT_WRITE,
            flags,
            -1,
            0,
        )
    };
    let slab = NonNull::new(slab.cast::<u8>()).filter(|_| slab != libc::MAP_FAILED)?;
    // SAFETY: this is the unused end of the new mapping.
    unsafe { libc::munmap(slab.as_ptr().add(SEGMENT_BYTES * SEGMENTS_IN_SLAB).cast(), HEADROOM_BYTES) };
    // SAFETY: each segment and its first page lie in the slab, which nothing uses yet.
    Some((0..SEGMENTS_IN_SLAB).map(move |index| unsafe {
        let segment = slab.add(index * SEGMENT_BYTES);
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        if libc::madvise(segment.as_ptr().cast(), page, MADV_GUARD_INSTALL) != 0 {
            libc::mprotect(segment.as_ptr().cast(), page, libc::PROT_NONE);
        }
        // Valgrind is told that this is a stack, for good.
        #[cfg(feature = "valgrind")]
        std::mem::forget(corosensei::stack::valgrind::ValgrindStackRegistration::new(segment.as_ptr(), SEGMENT_BYTES));
        segment
    }))
}

impl Drop for Segment {
    fn drop(&mut self) {
        // Once the thread's pool is gone, the segment goes with the thread.
        let _ = FREE.try_with(|free| {
            let mut free = free.borrow_mut();
            if let Some(cold) = free.len().checked_sub(WARM_SEGMENTS) {
                // SAFETY: nothing runs on a free segment, so its contents may go.
                unsafe { libc::madvise(free[cold].as_ptr().cast(), SEGMENT_BYTES, libc::MADV_DONTNEED) };
            }
            free.push(self.0);
        });
    }
}

// SAFETY: the segment is aligned, large enough, guarded, and mapped for good.
unsafe impl Stack for Segment {
    fn base(&self) -> StackPointer {
        self.0.addr().saturating_add(SEGMENT_BYTES)
    }

    fn limit(&self) -> StackPointer {
        self.0.addr()
    }
}

/// How much native stack the running code has.
#[derive(Clone, Copy)]
pub(crate) struct NativeBounds {
    /// Below this address, recursion moves to another segment.
    pub low: usize,
    chained: usize,
}

impl NativeBounds {
    /// For the embedder's own stack, whose size is unknown.
    pub const FOREIGN: NativeBounds = NativeBounds { low: usize::MAX, chained: 0 };
}

impl Vm {
    /// Whether there is room for another level of native recursion on this segment.
    #[inline(always)]
    pub fn has_native_stack(&self) -> bool {
        let marker = 0u8;
        (&raw const marker).addr() > self.native.low
    }

    /// Runs one level of native recursion, on a further stack segment if this one is nearly full.
    #[inline]
    pub fn deeper<T>(&mut self, run: impl FnOnce(&mut Vm) -> Result<T>) -> Result<T> {
        if self.has_native_stack() { run(self) } else { self.on_fresh_stack(run) }
    }

    /// Runs on a further stack segment, for work that needs much of one.
    #[inline]
    pub fn on_fresh_stack<T>(&mut self, run: impl FnOnce(&mut Vm) -> Result<T>) -> Result<T> {
        let (mut run, mut result) = (Some(run), None);
        self.on_next_segment(&mut |vm| result = run.take().map(|run| run(vm)))?;
        result.expect("the closure has run")
    }

    #[cold]
    fn on_next_segment(&mut self, run: &mut dyn FnMut(&mut Vm)) -> Result<()> {
        let bounds = self.native;
        if bounds.chained * SEGMENT_BYTES >= MOST_BYTES {
            return Err(Error::error(format!(
                "Maximum call stack size of {MOST_BYTES} bytes (zend.max_allowed_stack_size - zend.reserved_stack_size) reached. Infinite recursion?"
            )));
        }
        let segment = Segment::take()?;
        self.native = segment.bounds(bounds.chained);
        corosensei::on_stack(segment, || run(self));
        self.native = bounds;
        Ok(())
    }
}
