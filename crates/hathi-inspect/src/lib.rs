//! Reads heap snapshots and recordings, and makes reports and pages of them. It never sees a live heap.
//!
//! A [`Snapshot`] is a graph, and two trees are drawn through it. The [dominators](Dominators) say what each cell
//! *retains*: what would be freed without it. The [owners](Owners) give each cell one short path from a root, so
//! that every byte has exactly one holder, even if several share it.

mod classes;
mod dominators;
mod files;
pub mod format;
mod holders;
mod owners;
pub mod pages;
mod paths;
pub mod recording;
pub mod remote;
pub mod reports;
mod snapshot;
mod text;
mod treemap;

pub use dominators::Dominators;
pub use files::{check_writable, write_private_file};
pub use format::Strings;
pub use owners::Owners;
pub use snapshot::{ReadError, Snapshot};
pub use text::top_holders;
