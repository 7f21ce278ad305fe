//! The Reflection extension: the VM's classes, functions and their parts, as objects.

mod attribute;
mod class;
mod constant;
mod enums;
mod extension;
mod fiber;
mod function;
mod generator;
mod lazy;
mod method;
mod parameter;
mod property;
mod reference;
mod reflector;
mod text;
mod types;

use hathi_vm::prelude::*;

pub static EXTENSION: Extension = Extension {
    name: "Reflection",
    parts: &[
        reflector::EXPORTS,
        attribute::EXPORTS,
        class::EXPORTS,
        constant::EXPORTS,
        enums::EXPORTS,
        extension::EXPORTS,
        fiber::EXPORTS,
        function::EXPORTS,
        generator::EXPORTS,
        method::EXPORTS,
        parameter::EXPORTS,
        property::EXPORTS,
        reference::EXPORTS,
        types::EXPORTS,
    ],
};
