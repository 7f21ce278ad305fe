//! The curl extension, on a bundled libcurl.

mod callbacks;
mod constants;
mod easy;
mod files;
mod functions;
mod handle;
mod info;
mod library;
mod multi;
mod options;
mod share;

use hathi_vm::prelude::*;

pub static EXTENSION: Extension = Extension {
    name: "curl",
    parts: &[
        constants::EXPORTS,
        handle::EXPORTS,
        files::EXPORTS,
        functions::EXPORTS,
        info::EXPORTS,
        multi::EXPORTS,
        options::EXPORTS,
        share::EXPORTS,
    ],
};
