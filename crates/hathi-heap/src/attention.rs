//! The one flag by which the heap asks the VM for work.

use std::cell::Cell;

#[derive(Clone, Copy)]
pub(crate) enum Reason {
    PausedRelease = 1,
    LimitPassed = 2,
    CollectionDue = 4,
}

thread_local! {
    static REASONS: Cell<u8> = const { Cell::new(0) };
}

/// Whether the VM has work to do at its next safepoint. Calling [`take_paused`](crate::take_paused),
/// [`memory::take_limit_passed`](crate::memory::take_limit_passed) and
/// [`collector::take_due`](crate::collector::take_due) clears it.
#[inline(always)]
pub fn attention() -> bool {
    REASONS.get() != 0
}

pub(crate) fn raise(reason: Reason) {
    REASONS.set(REASONS.get() | reason as u8);
}

/// Clears a reason, and says whether it was raised.
#[inline]
pub(crate) fn take(reason: Reason) -> bool {
    REASONS.replace(REASONS.get() & !(reason as u8)) & reason as u8 != 0
}
