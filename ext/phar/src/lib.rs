//! The `Phar` extension. An archive is held in memory, and its file is written anew after each change.

mod archive;
mod classes;
mod compression;
mod formats;
mod loaded;
mod names;
mod scripts;
mod signature;
mod wrapper;

use hathi_vm::prelude::*;
pub use scripts::{resolve_include, runnable};
pub use wrapper::PharWrapper;

pub static EXTENSION: Extension =
    Extension { name: "Phar", parts: &[classes::EXPORTS, classes::entry::EXPORTS, loaded::EXPORTS] };
