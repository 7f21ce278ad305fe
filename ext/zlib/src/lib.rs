//! The `zlib` extension, but for its streams, which are with the other file functions.

mod engine;
mod incremental;
mod strings;

pub use engine::{Engine, Flush, Settings};
use hathi_vm::prelude::*;
pub use strings::{ZLIB_ENCODING_GZIP, ZLIB_ENCODING_RAW};

pub static EXTENSION: Extension = Extension { name: "zlib", parts: &[strings::EXPORTS, incremental::EXPORTS] };
