//! The `hash` extension.

mod algorithms;
mod functions;
mod keyed;
mod passwords;

pub use functions::hash;
use hathi_vm::prelude::*;

pub static EXTENSION: Extension = Extension { name: "hash", parts: &[functions::EXPORTS, keyed::EXPORTS] };

pub static STANDARD: Extension = Extension { name: "standard", parts: &[passwords::EXPORTS] };
