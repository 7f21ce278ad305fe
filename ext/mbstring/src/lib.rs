//! The `mbstring` and `iconv` extensions.
//!
//! Every operation works on UTF-8. Text in another encoding is converted on the way in and back on
//! the way out.

mod case;
mod convert;
mod encoding;
mod iconv;
mod mime;
mod search;
mod settings;
mod slice;
mod transfer;
mod utf7;
mod utf8;

use hathi_vm::prelude::*;
pub use iconv::Converter;

pub static EXTENSION: Extension = Extension {
    name: "mbstring",
    parts: &[
        slice::EXPORTS,
        search::EXPORTS,
        case::EXPORTS,
        convert::EXPORTS,
        settings::EXPORTS,
        transfer::EXPORTS,
        mime::for_mbstring::EXPORTS,
    ],
};

pub static ICONV: Extension = Extension { name: "iconv", parts: &[iconv::EXPORTS, mime::EXPORTS] };
