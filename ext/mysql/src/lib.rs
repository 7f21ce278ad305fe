//! PDO's driver for MySQL and MariaDB. It speaks their protocol itself: SQL is bytes, and a result may be read a row at a time.

mod connection;
mod login;
mod packets;
mod results;
mod server;
mod statement;
mod subclass;

pub use connection::DRIVER;
use hathi_vm::prelude::*;

pub static EXTENSION: Extension = Extension { name: "pdo_mysql", parts: &[subclass::EXPORTS] };
