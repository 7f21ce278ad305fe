//! The table entry of a built-in function or method.

use hathi_bytecode::{Attribute, Initializer};
use hathi_heap::Str;

use super::{Literal, Native, name_hash};

/// A built-in function or method. Types are PHP source, and empty where none is declared.
#[derive(Clone, Copy)]
pub struct FunctionDef {
    pub name: &'static str,
    /// The [`name_hash`] of `name`.
    pub hash: u32,
    /// `None` for an abstract method.
    pub native: Option<Native>,
    pub params: &'static [ParamDef],
    /// How many arguments a call must have.
    pub required: u8,
    pub returns: &'static str,
    /// An override with another result type is deprecated rather than refused.
    pub tentative: bool,
    /// It has no effect before it fails, warns or calls PHP code, so it can be tried without a frame and run again.
    pub pure: bool,
    /// It is given the VM.
    pub reaches_vm: bool,
    /// Its variadic parameter collects unknown named arguments.
    pub takes_named: bool,
    pub visibility: Visibility,
    pub is_static: bool,
    pub is_final: bool,
    pub deprecated: Option<&'static Deprecation>,
    /// Why its result should be used, if it is marked `#[\NoDiscard]`.
    pub no_discard: &'static str,
}

impl FunctionDef {
    /// The same function under another name.
    pub const fn alias(self, name: &'static str) -> Self {
        Self { name, hash: name_hash(name.as_bytes()), ..self }
    }

    /// Its markers, as Reflection shows them.
    pub fn attributes(&self) -> Box<[Attribute]> {
        let marker = |name: &str, arguments: &[(&str, &str)]| Attribute {
            name: Str::intern(name.as_bytes()),
            arguments: (arguments.iter().filter(|(_, text)| !text.is_empty()))
                .map(|&(name, text)| (Some(name.into()), Initializer::Value(text.into())))
                .collect(),
            file: Str::empty(),
            line: 0,
            strict_types: false,
        };
        let deprecated = self.deprecated.map(|it| marker("Deprecated", &[("since", it.since), ("message", it.note)]));
        let no_discard = (!self.no_discard.is_empty()).then(|| marker("NoDiscard", &[("message", self.no_discard)]));
        deprecated.into_iter().chain(no_discard).collect()
    }

    pub fn is_variadic(&self) -> bool {
        self.params.last().is_some_and(|last| last.variadic)
    }

    /// The parameter that receives the argument at `index`.
    pub fn param(&self, index: usize) -> Option<&'static ParamDef> {
        ParamDef::receiving(self.params, index)
    }
}

pub struct ParamDef {
    pub name: &'static str,
    pub ty: &'static str,
    /// An optional parameter without one cannot be skipped by naming a later one.
    pub default: Option<&'static DefaultValue>,
    pub passing: Passing,
    pub variadic: bool,
    /// Stack traces hide its argument.
    pub sensitive: bool,
    pub check: Check,
}

impl ParamDef {
    pub(super) fn receiving(params: &[Self], index: usize) -> Option<&Self> {
        params.get(index).or(params.last().filter(|last| last.variadic))
    }
}

pub struct DefaultValue {
    pub value: Literal,
    /// As Reflection shows it.
    pub source: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    ByValue,
    ByReference,
    /// By reference if the argument is a variable, else by value without complaint.
    PreferReference,
}

/// What an argument is checked against before the built-in sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    None,
    /// The parameter's declared type.
    Declared,
    Callable,
    CallableOrNull,
    Resource,
    ResourceOrNull,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Public,
    Protected,
    Private,
}

/// The arguments of `#[\Deprecated]`; either may be empty.
pub struct Deprecation {
    pub since: &'static str,
    pub note: &'static str,
}

/// The note of a built-in `__wakeup`.
pub const OBSOLETE: &str =
    "this method is obsolete, as serialization hooks are provided by __unserialize() and __serialize()";

/// What follows "is deprecated" in the message.
impl std::fmt::Display for Deprecation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if !self.since.is_empty() {
            write!(formatter, " since {}", self.since)?;
        }
        if !self.note.is_empty() {
            write!(formatter, ", {}", self.note)?;
        }
        Ok(())
    }
}
