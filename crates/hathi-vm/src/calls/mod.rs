//! Calls: finding the callee, binding arguments, entering and leaving frames, and calls from native code.

mod arguments;
mod builtin;
mod callee;
mod enter;
mod implicit;
mod leave;
mod markers;
mod native;
mod quick;

pub(crate) use arguments::Arguments;
pub(crate) use arguments::Origin;
pub(crate) use callee::scope_name;
pub(crate) use implicit::Implicit;
pub(crate) use markers::find_attribute;
