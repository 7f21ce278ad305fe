//! The virtual machine: linking, calls, the interpreter, and the API that built-ins are written against.
//!
//! Start at [`Vm`]. Built-ins import [`prelude`].

extern crate self as hathi_vm;

pub mod builtin;
mod builtin_index;
mod callable;
mod calls;
mod carrier;
mod class;
pub mod classes;
pub mod clock;
mod compare;
mod constants;
mod convert;
mod diagnostics;
mod dims;
mod error;
mod frame;
mod function;
mod include;
pub mod inspect;
mod interpreter;
mod iterate;
pub mod lazy;
mod libraries;
mod lifecycle;
mod link;
mod objects;
mod observers;
mod operators;
mod output;
mod place;
mod properties;
mod real_path;
mod renewal;
mod safepoint;
mod settings;
mod stack;
mod states;
mod symbols;
mod table;
mod trace;
mod type_check;
mod unwind;
mod variables;
mod vm;

pub use callable::Callable;
pub use class::{
    Class, ClassConstant, ClassFlags, ClassRef, INCOMPLETE_CLASS, INCOMPLETE_NAME, Magic, Members, Property, Storage,
};
pub use classes::EXTENSION;
pub use diagnostics::{Diagnostic, Errors, Handler, Level};
pub use error::{Error, Result};
pub use function::{Function, FunctionRef};
pub use hathi_macros::{php_class, php_exports, php_function};
pub use include::{Host, SourceKind};
pub use interpreter::tier;
pub use libraries::call_back;
pub use observers::Observer;
pub use output::{OutputBuffer, OutputFlags};
pub use properties::Found;
pub use settings::is_on;
pub use symbols::Constant;
pub use table::Table;
pub use trace::{TraceOptions, escaped};
pub use type_check::TypeCheck;
pub use vm::Vm;
pub use {hathi_bytecode, hathi_heap, hathi_ops};

/// What nearly every built-in needs.
pub mod prelude {
    pub use hathi_heap::{
        self, Array, Key, KeyRef, Object, Peek, Ref, Resource, Shown, Slot, Str, StrBuf, Trace, Tracer, Value, View,
    };
    pub use hathi_ops::{BinaryOp, Number};

    pub use crate as hathi_vm;
    pub use crate::builtin::{Call, Extension, Literal, Purpose, if_any, is_instance};
    pub use crate::{
        Callable, ClassRef, Error, FunctionRef, Level, Result, Vm, name, php_class, php_exports, php_function, record,
    };
}
