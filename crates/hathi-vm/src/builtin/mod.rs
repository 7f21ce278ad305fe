//! What built-ins are made of: the static tables that `hathi-macros` fills, and the calling contract.
//!
//! The tables are plain data, so start-up does no work for a built-in that a program never names.

mod call;
mod class;
mod extension;
mod function;
mod literal;
mod names;
mod outcome;

pub use crate::dims::{as_fetched, index_occupied, not_an_array};
pub use call::{Call, FromArgument, Native, default_bytes, is_instance};
pub use class::{
    AttributeDef, CaseDef, ClassDef, ClassKind, Hooks, Member, PropertyDef, Purpose, StateDef, Touch, state_of,
};
pub use extension::{ConstantDef, Exports, Extension, SettingDef, name_hash};
pub use function::{Check, DefaultValue, Deprecation, FunctionDef, OBSOLETE, ParamDef, Passing, Visibility};
pub use literal::{Constant, Literal};
pub use names::{KnownName, KnownShapes, if_any};
pub use outcome::Outcome;

// Generated code reaches everything through this module.
#[doc(hidden)]
pub use {
    crate::{Result, Vm},
    hathi_heap::{Array, Value},
    hathi_ops::Number,
};
