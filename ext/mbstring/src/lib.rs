//! The `mbstring` and `iconv` extensions.
//!
//! Every operation works on UTF-8. Text in another encoding is converted on the way in and back on
//! the way out.

mod armor;
mod case;
mod convert;
mod encoding;
mod hz;
mod iconv;
mod japanese;
mod kana;
mod mime;
mod script;
mod search;
mod settings;
mod slice;
mod system;
mod transfer;
mod utf7;
mod utf8;

use hathi_vm::prelude::*;
pub use script::{convert_script, is_encoding};
pub use system::{Converter, Stop};

pub static EXTENSION: Extension = Extension {
    name: "mbstring",
    parts: &[
        slice::EXPORTS,
        search::EXPORTS,
        case::EXPORTS,
        kana::EXPORTS,
        script::EXPORTS,
        convert::EXPORTS,
        settings::EXPORTS,
        transfer::EXPORTS,
        mime::for_mbstring::EXPORTS,
    ],
};

pub static ICONV: Extension = Extension { name: "iconv", parts: &[iconv::EXPORTS, mime::EXPORTS] };
