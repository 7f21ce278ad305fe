//! The functions of `standard` that inspect, convert, print and serialise values.

mod convert;
mod dump;
mod property_name;
mod serial;
mod types;

use hathi_vm::prelude::*;
pub use serial::{Serializer, Unserializer};

pub static EXTENSION: Extension = Extension {
    name: "standard",
    parts: &[
        types::EXPORTS,
        convert::EXPORTS,
        dump::var_dump::EXPORTS,
        dump::print_r::EXPORTS,
        dump::var_export::EXPORTS,
        serial::write::EXPORTS,
        serial::read::EXPORTS,
        serial::incomplete::EXPORTS,
    ],
};
