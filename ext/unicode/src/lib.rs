//! The part of `intl` that console tools need. It has a name of its own, so that no program expects the rest.

mod grapheme;
mod normalizer;

use hathi_vm::prelude::Extension;

pub static EXTENSION: Extension = Extension { name: "unicode", parts: &[grapheme::EXPORTS, normalizer::EXPORTS] };
