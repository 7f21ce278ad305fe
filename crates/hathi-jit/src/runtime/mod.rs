//! What compiled code calls for work that it does not do in line.
//!
//! Each function wraps the rule that the interpreter uses. None runs PHP code or looks at a frame. One that meets anything
//! unusual changes nothing and says so, and a guard then leaves the instruction to the interpreter.
//!
//! A value is passed as two words, its payload and its tag. It is lent, never undefined unless that is allowed for, and never
//! a reference. That is the safety contract of every function here.

pub mod arrays;
pub mod calls;
pub mod classes;
pub mod fields;
pub mod scalars;

use std::cell::Cell;
use std::mem::ManuallyDrop;

use hathi_heap::{Tag, Value};

pub use classes::{ClassTable, Question};

/// A value's two words.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pair {
    payload: u64,
    tag: u64,
}

/// In place of a tag or an answer: the case is for the interpreter.
pub const MISS: u64 = hathi_vm::builtin::Outcome::FAILED;

impl Pair {
    const MISS: Pair = Pair { payload: 0, tag: MISS };

    #[inline(always)]
    fn owned(value: Option<Value>) -> Pair {
        value.map(Value::into_raw).map_or(Pair::MISS, |(payload, tag)| Pair { payload, tag: tag as u64 })
    }

    /// What a container holds, through any reference, or undefined.
    #[inline(always)]
    fn found(value: Option<&Value>) -> Pair {
        let pair = |value: &Value| Pair { payload: value.payload(), tag: value.tag() as u64 };
        match value {
            // SAFETY: the borrow ends here.
            Some(value) if let Some(reference) = value.as_reference() => pair(&*unsafe { reference.peek() }),
            value => pair(value.unwrap_or(const { &Value::UNDEF })),
        }
    }
}

/// # Safety
/// The words are a live value's.
#[inline(always)]
pub unsafe fn lent(payload: u64, tag: u64) -> ManuallyDrop<Value> {
    // SAFETY: the function's contract.
    ManuallyDrop::new(unsafe { Value::from_raw(payload, std::mem::transmute::<u8, Tag>(tag as u8)) })
}

fn answer(answer: Option<bool>) -> u64 {
    answer.map_or(MISS, u64::from)
}

/// What code counts in place of a value that turns out to have no count, which spares it a branch.
/// It is laid out as a cell's header with no flags.
#[repr(C)]
pub struct Dummy(Cell<i32>, u32);

impl Dummy {
    const PLENTY: i32 = 1 << 30;

    pub fn new() -> Dummy {
        Dummy(Cell::new(Dummy::PLENTY), 0)
    }
}

/// [`hathi_heap::machine::release`] for a cell or a [`Dummy`], as the tag says.
pub unsafe extern "C" fn release_tagged(cell: *mut u8, tag: u64) {
    // SAFETY: the module's contract.
    unsafe {
        if lent(0, tag).is_counted() {
            hathi_heap::machine::release(cell)
        } else {
            (*cell.cast::<Dummy>()).0.set(Dummy::PLENTY)
        }
    }
}

/// Whether to fail a guard under `hathi.stress=deopt`. The sequence is the same in every run.
pub extern "C" fn should_fail() -> u64 {
    thread_local!(static STATE: Cell<u64> = const { Cell::new(1) });
    STATE.set(STATE.get().wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
    u64::from((STATE.get() >> 33).is_multiple_of(97))
}
