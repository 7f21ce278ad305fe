//! The `pcre` extension.

mod engine;
mod matching;
mod pattern;
mod replacing;

use hathi_vm::prelude::*;
pub use matching::preg_match;

pub static EXTENSION: Extension =
    Extension { name: "pcre", parts: &[matching::EXPORTS, replacing::EXPORTS, pattern::EXPORTS] };
