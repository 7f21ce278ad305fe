//! The `Core` extension, and the functions of `standard` that control the runtime.

mod assertions;
mod classes;
mod environment;
mod errors;
mod extensions;
mod gc;
mod headers;
mod info;
mod ini;
mod memory;
mod options;
mod output;
mod resources;
mod strings;
mod symbols;
mod version;
mod weak;

use hathi_vm::prelude::*;
pub use info::{IniFiles, extension_info, extension_names};

pub static EXTENSION: Extension = Extension {
    name: "Core",
    parts: &[
        strings::EXPORTS,
        classes::EXPORTS,
        symbols::EXPORTS,
        errors::EXPORTS,
        version::EXPORTS,
        resources::EXPORTS,
        extensions::EXPORTS,
        gc::EXPORTS,
        weak::EXPORTS,
    ],
};

pub static STANDARD: Extension = Extension {
    name: "standard",
    parts: &[
        output::EXPORTS,
        assertions::EXPORTS,
        info::EXPORTS,
        ini::EXPORTS,
        environment::EXPORTS,
        headers::EXPORTS,
        options::EXPORTS,
        memory::EXPORTS,
    ],
};
