//! PDO's driver for PostgreSQL. It speaks the server's protocol itself, with results as text, and words errors as libpq does.

mod connection;
mod large_object;
mod login;
mod messages;
mod report;
mod results;
mod server;
mod settings;
mod statement;
mod subclass;

pub use connection::DRIVER;
use hathi_vm::prelude::*;

pub static EXTENSION: Extension = Extension { name: "pdo_pgsql", parts: &[subclass::EXPORTS] };
