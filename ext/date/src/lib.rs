//! The `date` extension, and the clocks of `standard`.

mod calendar;
mod classes;
mod clock;
mod format;
mod functions;
mod moment;
mod parse;
mod relative;
mod strftime;
mod strptime;
mod sun;
mod zone;

use hathi_vm::prelude::*;

pub static EXTENSION: Extension = Extension {
    name: "date",
    parts: &[
        functions::EXPORTS,
        classes::date_time::EXPORTS,
        classes::time_zone::EXPORTS,
        classes::interval::EXPORTS,
        classes::period::EXPORTS,
        classes::procedural::EXPORTS,
        classes::errors::EXPORTS,
        strftime::EXPORTS,
        zone::catalogue::EXPORTS,
        sun::EXPORTS,
    ],
};

pub static STANDARD: Extension = Extension { name: "standard", parts: &[clock::EXPORTS, strptime::EXPORTS] };
