//! The array functions of `standard`.

mod build;
mod callbacks;
mod fold;
mod keys;
mod merge;
mod pointer;
mod random;
mod range;
mod sets;
mod slice;
mod sort;
mod stack;
mod variables;
mod walk;

use hathi_vm::prelude::*;

pub static EXTENSION: Extension = Extension {
    name: "standard",
    parts: &[
        keys::EXPORTS,
        fold::EXPORTS,
        stack::EXPORTS,
        slice::EXPORTS,
        merge::EXPORTS,
        callbacks::EXPORTS,
        pointer::EXPORTS,
        sort::EXPORTS,
        sort::multisort::EXPORTS,
        sets::EXPORTS,
        build::EXPORTS,
        range::EXPORTS,
        random::EXPORTS,
        walk::EXPORTS,
        variables::EXPORTS,
    ],
};
