//! The API of the `ev` extension, on `mio`.
//!
//! A loop does not keep its watchers alive: one that the program lets go of stops.

mod children;
mod files;
mod loops;
mod periodic;
mod poller;
mod reactor;
mod watchers;

use hathi_vm::prelude::*;

const READ: i64 = 1;
const WRITE: i64 = 2;
const TIMER: i64 = 0x100;
const PERIODIC: i64 = 0x200;
const SIGNAL: i64 = 0x400;
const CHILD: i64 = 0x800;
const STAT: i64 = 0x1000;
const IDLE: i64 = 0x2000;
const PREPARE: i64 = 0x4000;
const CHECK: i64 = 0x8000;

pub static EXTENSION: Extension = Extension {
    name: "ev",
    parts: &[loops::EXPORTS, watchers::EXPORTS, periodic::EXPORTS, children::EXPORTS, files::EXPORTS],
};
