//! The Standard PHP Library: data structures, iterators, files as objects, and autoloading.

mod arrays;
mod autoload;
mod classes;
mod delegate;
mod exceptions;
mod files;
mod interfaces;
mod iterators;
mod structures;

pub use files::info::new_info;

use hathi_vm::prelude::*;

pub static EXTENSION: Extension = Extension {
    name: "SPL",
    parts: &[
        autoload::EXPORTS,
        classes::EXPORTS,
        exceptions::EXPORTS,
        interfaces::EXPORTS,
        arrays::classes::EXPORTS,
        files::directory::EXPORTS,
        files::info::EXPORTS,
        files::object::EXPORTS,
        iterators::caching::EXPORTS,
        iterators::filters::EXPORTS,
        iterators::functions::EXPORTS,
        iterators::multiple::EXPORTS,
        iterators::outer::EXPORTS,
        iterators::recursive::EXPORTS,
        iterators::regex::EXPORTS,
        iterators::sequences::EXPORTS,
        iterators::tree::EXPORTS,
        structures::fixed_array::EXPORTS,
        structures::heap::EXPORTS,
        structures::list::EXPORTS,
        structures::object_storage::EXPORTS,
    ],
};
