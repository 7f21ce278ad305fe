//! The `sqlite3` extension.

pub(crate) mod database;
pub(crate) mod result;
pub(crate) mod statement;

use hathi_vm::Error;

pub const SQLITE3_ASSOC: i64 = 1;
pub const SQLITE3_NUM: i64 = 2;
pub const SQLITE3_BOTH: i64 = 3;
pub const SQLITE3_INTEGER: i64 = 1;
pub const SQLITE3_FLOAT: i64 = 2;
pub const SQLITE3_TEXT: i64 = 3;
pub const SQLITE3_BLOB: i64 = 4;
pub const SQLITE3_NULL: i64 = 5;
pub const SQLITE3_OPEN_READONLY: i64 = 1;
pub const SQLITE3_OPEN_READWRITE: i64 = 2;
pub const SQLITE3_OPEN_CREATE: i64 = 4;
pub const SQLITE3_DETERMINISTIC: i64 = 2048;

const EXECUTING: &str = "Unable to execute statement: ";

fn closed(class: &str) -> Error {
    Error::error(format!("The {class} object has not been correctly initialised or is already closed"))
}
