//! Records a running program: heap snapshots, profiles, stacks and single steps.
//!
//! This crate looks at the live heap, and writes files. `hathi-inspect` reads them.

mod explain;
mod profile;
mod requests;
mod snapshot;
mod stacks;
mod triggers;
mod value;

pub use explain::record_steps;
use hathi_vm::prelude::*;
pub use triggers::install;

pub static EXTENSION: Extension =
    Extension { name: "Core", parts: &[snapshot::EXPORTS, triggers::EXPORTS, value::EXPORTS] };
