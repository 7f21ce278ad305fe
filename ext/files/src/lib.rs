//! The file, stream and directory functions of the `standard` extension.

mod confinement;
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
mod real_paths;
mod select;
mod shell;
mod sockets;
mod status;
mod stream_options;
mod system;
mod tree;
mod user;
mod wildcards;
mod wrappers;

pub use confinement::{allows, contains as is_within_reach};
pub use contents::{file_get_contents, is_plain_file, read_file, read_script};
pub use context::{of_stream as context_of, options_for, set_option};
pub use directory::names_in;
pub use filters::layer::unfiltered;
pub use gzip::gunzip;
pub use handle::{borrow, fclose, feof, fflush, fgets, fread, read_all, write};
use hathi_vm::prelude::*;
pub use ini::{SyntaxError, parse_ini};
pub use open::{
    Open, Opened, find_url_to_include, fopen, include_directories, new_stream, redirect_relative_paths, try_open,
};
pub use paths::basename;
pub use select::selectable;
pub use shell::{environment, program};
pub use sockets::host_of;
pub use status::Status;
pub use system::{as_path, describe, path_argument};
pub use wrappers::php::RequestBody;
pub use wrappers::{Additions, Change, FOR_INCLUDE, Opening, Wrapper, install, scheme};

pub static ZLIB: Extension = Extension { name: "zlib", parts: &[gzip::EXPORTS] };

pub static EXTENSION: Extension = Extension {
    name: "standard",
    parts: &[
        handle::EXPORTS,
        confinement::EXPORTS,
        contents::EXPORTS,
        paths::EXPORTS,
        real_paths::EXPORTS,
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
        wrappers::EXPORTS,
        wrappers::http::EXPORTS,
        sockets::transfer::EXPORTS,
        sockets::names::EXPORTS,
        sockets::dns::EXPORTS,
        user::stream::EXPORTS,
        filters::EXPORTS,
        filters::layer::EXPORTS,
        filters::user::EXPORTS,
    ],
};
