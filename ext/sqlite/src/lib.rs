//! SQLite, as a PDO driver and as the class `SQLite3`. Both stand on one safe [engine].

mod callbacks;
mod classes;
mod confinement;
mod driver;
mod engine;
mod subclass;

pub use driver::DRIVER;
use hathi_vm::prelude::*;

pub static PDO_SQLITE: Extension = Extension { name: "pdo_sqlite", parts: &[subclass::EXPORTS] };
pub static SQLITE3: Extension = Extension {
    name: "sqlite3",
    parts: &[classes::database::EXPORTS, classes::statement::EXPORTS, classes::result::EXPORTS],
};
