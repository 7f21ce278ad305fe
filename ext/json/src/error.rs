//! What can go wrong, and the record of what last did.

use hathi_vm::prelude::*;

/// The discriminants are PHP's error codes.
#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    Depth = 1,
    StateMismatch,
    ControlCharacter,
    Syntax,
    Utf8,
    Recursion,
    InfOrNan,
    UnsupportedType,
    InvalidPropertyName,
    Utf16,
    NonBackedEnum,
}

impl Fault {
    fn message(self) -> &'static str {
        match self {
            Fault::Depth => "Maximum stack depth exceeded",
            Fault::StateMismatch => "State mismatch (invalid or malformed JSON)",
            Fault::ControlCharacter => "Control character error, possibly incorrectly encoded",
            Fault::Syntax => "Syntax error",
            Fault::Utf8 => "Malformed UTF-8 characters, possibly incorrectly encoded",
            Fault::Recursion => "Recursion detected",
            Fault::InfOrNan => "Inf and NaN cannot be JSON encoded",
            Fault::UnsupportedType => "Type is not supported",
            Fault::InvalidPropertyName => "The decoded property name is invalid",
            Fault::Utf16 => "Single unpaired UTF-16 surrogate in unicode escape",
            Fault::NonBackedEnum => "Non-backed enums have no default serialization",
        }
    }

    pub fn exception(self) -> Error {
        Error::exception("JsonException", self.message()).with_code(self as i64)
    }
}

/// Why encoding or decoding ends early.
pub enum Stop {
    Fault(Fault),
    Thrown(Error),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Fault(fault)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Thrown(error)
    }
}

/// Runs one level of nesting. Running out of native stack counts as too much depth.
#[inline(always)]
pub fn deeper<T>(vm: &mut Vm, run: impl FnOnce(&mut Vm) -> Result<T, Stop>) -> Result<T, Stop> {
    vm.deeper(|vm| Ok(run(vm))).unwrap_or(Err(Stop::Fault(Fault::Depth)))
}

#[derive(Default)]
pub struct LastFault(pub Option<Fault>);

#[php_class(extends = "Exception", stateless)]
struct JsonException;

#[php_function(pure)]
fn json_last_error(vm: &mut Vm) -> i64 {
    vm.state::<LastFault>().0.map_or(0, |fault| fault as i64)
}

#[php_function(pure)]
fn json_last_error_msg(vm: &mut Vm) -> Str {
    vm.state::<LastFault>().0.map_or_else(|| name!("No error"), |fault| fault.message().into())
}

php_exports! {
    functions: json_last_error, json_last_error_msg;
    classes: JsonException;
    constants: JSON_ERROR_NONE = 0, JSON_ERROR_DEPTH = Fault::Depth as i64,
        JSON_ERROR_STATE_MISMATCH = Fault::StateMismatch as i64, JSON_ERROR_CTRL_CHAR = Fault::ControlCharacter as i64,
        JSON_ERROR_SYNTAX = Fault::Syntax as i64, JSON_ERROR_UTF8 = Fault::Utf8 as i64,
        JSON_ERROR_RECURSION = Fault::Recursion as i64, JSON_ERROR_INF_OR_NAN = Fault::InfOrNan as i64,
        JSON_ERROR_UNSUPPORTED_TYPE = Fault::UnsupportedType as i64,
        JSON_ERROR_INVALID_PROPERTY_NAME = Fault::InvalidPropertyName as i64, JSON_ERROR_UTF16 = Fault::Utf16 as i64,
        JSON_ERROR_NON_BACKED_ENUM = Fault::NonBackedEnum as i64;
}
