//! The `Phar` extension: reading and running archives in the phar format. It does not write them.

mod archive;
mod class;
mod location;
mod wrapper;

use hathi_vm::prelude::*;
pub use location::resolve_include;

pub static EXTENSION: Extension = Extension { name: "Phar", parts: &[class::EXPORTS, wrapper::EXPORTS] };
