//! The `Core` extension, and the functions of `standard` that control the runtime.

mod assertions;
mod browser;
mod classes;
mod cookies;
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
mod request;
mod resources;
mod strings;
mod symbols;
mod time_limit;
mod url_rewriter;
mod version;
mod weak;

use hathi_vm::prelude::*;
pub use headers::{Response, add_header};
pub use info::{IniFiles, extension_info, extension_names};
pub use request::start_request;
pub use url_rewriter::add_session_to_links;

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
        request::EXPORTS,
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
        cookies::EXPORTS,
        url_rewriter::EXPORTS,
        browser::EXPORTS,
        time_limit::EXPORTS,
        options::EXPORTS,
        memory::EXPORTS,
    ],
};
pub use version::PHP_VERSION;
