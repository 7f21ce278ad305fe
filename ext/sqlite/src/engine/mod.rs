//! SQLite's C interface, made safe for a program that can call back into it.
//!
//! A program's function may run in the middle of a step, and do anything. So a database counts the calls that are
//! in progress and does not close under one, a statement refuses to be touched while it steps, and a database that
//! closes takes the handles of its statements and blobs with it. SQLite is built to answer a null handle with an error.
#![allow(unsafe_code)]

mod blob;
mod cache;
mod database;
mod functions;
mod query;

use std::ffi::{CStr, c_char};

pub(crate) use database::Database;
pub(crate) use functions::Flavour;
use hathi_ext_pdo::{Failure, Fault};
use hathi_vm::hathi_ops::c_string;
use hathi_vm::prelude::*;
use libsqlite3_sys as ffi;
pub(crate) use query::{Bound, Query};

/// # Safety
/// The pointer is null, or to a string that ends in NUL.
unsafe fn text_at(pointer: *const c_char) -> Option<Str> {
    // SAFETY: the caller's contract.
    (!pointer.is_null()).then(|| Str::new(unsafe { CStr::from_ptr(pointer) }.to_bytes()))
}

/// # Safety
/// The value is a column's or an argument's that is still current.
#[inline]
unsafe fn value_at(value: *mut ffi::sqlite3_value) -> Value {
    // SAFETY: the caller's contract. A string's bytes are copied before SQLite is called again.
    unsafe {
        match ffi::sqlite3_value_type(value) {
            ffi::SQLITE_INTEGER => ffi::sqlite3_value_int64(value).into(),
            ffi::SQLITE_FLOAT => ffi::sqlite3_value_double(value).into(),
            ffi::SQLITE_NULL => Value::NULL,
            _ => {
                // Asking for text would copy it to add a NUL. Asking for its length makes it UTF-8.
                let length = ffi::sqlite3_value_bytes(value) as usize;
                let start = ffi::sqlite3_value_blob(value);
                if start.is_null() { Str::empty() } else { Str::new(std::slice::from_raw_parts(start.cast(), length)) }
                    .into()
            }
        }
    }
}

fn fault(code: i32, message: impl Into<String>) -> Failure {
    let state = match code {
        ffi::SQLITE_NOTFOUND => "42S02",
        ffi::SQLITE_INTERRUPT => "01002",
        ffi::SQLITE_NOLFS => "HYC00",
        ffi::SQLITE_TOOBIG => "22001",
        ffi::SQLITE_CONSTRAINT => "23000",
        _ => "HY000",
    };
    Fault::new(state, code.into(), message).into()
}

pub(crate) fn version() -> (&'static str, i64) {
    (ffi::SQLITE_VERSION.to_str().unwrap_or_default(), ffi::SQLITE_VERSION_NUMBER.into())
}

/// The text with each quote doubled.
pub(crate) fn escaped(text: &[u8]) -> Vec<u8> {
    text.split(|&byte| byte == b'\'').collect::<Vec<_>>().join(&b"''"[..])
}
