//! The classes and functions that the language itself needs.

mod attributes;
mod closure;
mod fiber;
mod fixed_items;
mod functions;
mod generator;
mod held;
mod interfaces;
mod internal_iterator;
pub mod throwable;

pub use closure::Closure;
pub use fiber::Fiber;
pub(crate) use fiber::Fibers;
pub use fixed_items::FixedItems;
pub use generator::Generator;
pub(crate) use generator::Progress;
pub use held::HeldCallable;
pub use internal_iterator::{InternalIterator, Walk};

use crate::builtin::Extension;

/// The VM's share of the `Core` extension.
pub static EXTENSION: Extension = Extension {
    name: "Core",
    parts: &[
        interfaces::EXPORTS,
        internal_iterator::EXPORTS,
        throwable::EXPORTS,
        attributes::EXPORTS,
        closure::EXPORTS,
        generator::EXPORTS,
        fiber::EXPORTS,
        functions::EXPORTS,
        crate::settings::EXPORTS,
        crate::tier::EXPORTS,
    ],
};
