//! The `bcmath` extension.

mod decimal;
mod functions;
mod number;

use hathi_vm::prelude::*;

pub static EXTENSION: Extension = Extension { name: "bcmath", parts: &[functions::EXPORTS, number::EXPORTS] };
