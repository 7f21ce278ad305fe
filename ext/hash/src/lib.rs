//! The `hash` extension.

mod algorithms;
mod functions;
mod keyed;

use hathi_vm::prelude::*;

pub static EXTENSION: Extension = Extension { name: "hash", parts: &[functions::EXPORTS, keyed::EXPORTS] };
