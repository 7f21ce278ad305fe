//! The file, stream and directory functions of the `standard` extension.

mod contents;
mod context;
mod directory;
mod filters;
mod gzip;
mod handle;
mod ini;
mod open;
mod ownership;
mod paths;
mod process;
mod select;
mod shell;
mod sockets;
mod status;
mod stream_options;
mod system;
mod tree;
mod user;
mod wildcards;

pub use contents::{file_get_contents, read_file, read_script};
pub use directory::names_in;
pub use gzip::gunzip;
pub use handle::read_all;
use hathi_vm::prelude::*;
pub use ini::{SyntaxError, parse_ini};
pub use open::{redirect_relative_paths, try_open};
pub use status::Status;
pub use system::describe;

pub static ZLIB: Extension = Extension { name: "zlib", parts: &[gzip::EXPORTS] };

pub static EXTENSION: Extension = Extension {
    name: "standard",
    parts: &[
        handle::EXPORTS,
        contents::EXPORTS,
        paths::EXPORTS,
        status::EXPORTS,
        open::EXPORTS,
        tree::EXPORTS,
        directory::EXPORTS,
        stream_options::EXPORTS,
        context::EXPORTS,
        wildcards::EXPORTS,
        ini::EXPORTS,
        shell::EXPORTS,
        process::EXPORTS,
        select::EXPORTS,
        sockets::EXPORTS,
        ownership::EXPORTS,
        user::registry::EXPORTS,
        user::stream::EXPORTS,
        filters::EXPORTS,
        filters::layer::EXPORTS,
        filters::user::EXPORTS,
    ],
};
