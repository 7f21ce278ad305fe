//! What a built-in gives.
#![allow(unsafe_code)]

use hathi_heap::{Tag, Value};

use crate::{Error, Result};

/// A `Result<Value>` in two machine words, which are returned in registers where that is not.
#[must_use]
#[repr(C)]
pub struct Outcome {
    payload: u64,
    tag: u64,
}

impl Outcome {
    /// The tag of an error, which no value has.
    pub const FAILED: u64 = 31;

    #[inline(always)]
    pub fn of(run: impl FnOnce() -> Result<Value>) -> Outcome {
        match run().map(Value::into_raw) {
            Ok((payload, tag)) => Outcome { payload, tag: tag as u64 },
            Err(error) => Outcome { payload: Box::into_raw(error.0).expose_provenance() as u64, tag: Outcome::FAILED },
        }
    }

    #[inline(always)]
    pub fn into_result(self) -> Result<Value> {
        // SAFETY: the words are what `of` made them.
        unsafe {
            match self.tag {
                Outcome::FAILED => {
                    Err(Error(Box::from_raw(std::ptr::with_exposed_provenance_mut(self.payload as usize))))
                }
                tag => Ok(Value::from_raw(self.payload, std::mem::transmute::<u8, Tag>(tag as u8))),
            }
        }
    }
}
