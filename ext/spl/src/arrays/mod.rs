//! `ArrayObject` and `ArrayIterator`.

mod backing;
pub(crate) mod classes;
