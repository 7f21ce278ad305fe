//! The one flag by which the heap, a signal handler or another thread asks the VM for work.

use std::sync::atomic::{AtomicU8, Ordering};

#[derive(Clone, Copy)]
pub(crate) enum Reason {
    PausedRelease = 1,
    LimitPassed = 2,
    CollectionDue = 4,
}

/// A reason for attention that may come from outside the thread.
#[derive(Clone, Copy)]
pub enum Interrupt {
    /// Something wants to look at the program, unnoticed by it.
    Observation = 8,
    /// The program itself must react, as to a signal.
    Event = 16,
}

thread_local! {
    static REASONS: AtomicU8 = const { AtomicU8::new(0) };
}

/// Whether the VM has work to do at its next safepoint. Calling [`take_paused`](crate::take_paused),
/// [`memory::take_limit_passed`](crate::memory::take_limit_passed), [`collector::take_due`](crate::collector::take_due)
/// and [`Interrupt::take`] clears it.
#[inline(always)]
pub fn attention() -> bool {
    REASONS.with(|reasons| reasons.load(Ordering::Relaxed)) != 0
}

#[inline]
fn is_set(bit: u8) -> bool {
    REASONS.with(|reasons| reasons.load(Ordering::Relaxed)) & bit != 0
}

fn set(bit: u8) {
    if !is_set(bit) {
        REASONS.with(|reasons| reasons.fetch_or(bit, Ordering::Relaxed));
    }
}

#[inline]
fn clear(bit: u8) -> bool {
    is_set(bit) && REASONS.with(|reasons| reasons.fetch_and(!bit, Ordering::Acquire)) & bit != 0
}

/// The bit of the flag that says that a destructor is due.
pub const PAUSED_RELEASE: u8 = Reason::PausedRelease as u8;

/// The address of this thread's flag, a byte.
pub fn attention_address() -> usize {
    REASONS.with(|reasons| reasons.as_ptr().expose_provenance())
}

pub(crate) fn raise(reason: Reason) {
    set(reason as u8);
}

/// Clears a reason, and says whether it was raised.
#[inline]
pub(crate) fn take(reason: Reason) -> bool {
    clear(reason as u8)
}

impl Interrupt {
    pub fn raise(self) {
        set(self as u8);
    }

    #[inline]
    pub fn is_raised(self) -> bool {
        is_set(self as u8)
    }

    /// Clears the interrupt, and says whether it was raised.
    #[inline]
    pub fn take(self) -> bool {
        clear(self as u8)
    }
}

/// One thread's attention flag, for signal handlers and other threads to raise.
#[derive(Clone, Copy)]
pub struct Interrupter(&'static AtomicU8);

impl Interrupter {
    /// # Safety
    /// The result is not used once the calling thread has ended.
    pub unsafe fn for_this_thread() -> Interrupter {
        Interrupter(&*REASONS.with(std::ptr::from_ref))
    }

    /// Safe to call in a signal handler.
    pub fn raise(self, interrupt: Interrupt) {
        self.0.fetch_or(interrupt as u8, Ordering::Release);
    }
}
