//! HTML: entities and tags.

mod entities;
pub(crate) mod escape;
pub(crate) mod tags;
