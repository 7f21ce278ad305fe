//! The `filter` extension.

mod addresses;
mod apply;
mod flags;
mod numbers;
mod sanitize;

use hathi_vm::prelude::*;

pub static EXTENSION: Extension = Extension { name: "filter", parts: &[apply::EXPORTS, flags::EXPORTS] };
