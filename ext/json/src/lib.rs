//! The `json` extension, written against [`Value`] directly for PHP's exact errors and for speed.

mod decode;
mod encode;
mod error;
mod escape;
mod flags;

use hathi_vm::prelude::*;

pub static EXTENSION: Extension =
    Extension { name: "json", parts: &[encode::EXPORTS, decode::EXPORTS, error::EXPORTS, flags::EXPORTS] };
