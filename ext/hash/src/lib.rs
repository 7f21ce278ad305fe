//! The `hash` extension.

mod algorithms;
mod context;
mod crypt;
mod functions;
mod keyed;
mod passwords;

pub use functions::hash;
use hathi_vm::prelude::*;

pub static EXTENSION: Extension =
    Extension { name: "hash", parts: &[functions::EXPORTS, context::EXPORTS, keyed::EXPORTS] };

pub static STANDARD: Extension = Extension { name: "standard", parts: &[crypt::EXPORTS, passwords::EXPORTS] };
