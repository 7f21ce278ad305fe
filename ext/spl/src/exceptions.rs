//! The standard exceptions.

use hathi_vm::prelude::*;

pub(crate) fn runtime(message: impl Into<String>) -> Error {
    Error::exception("RuntimeException", message)
}

pub(crate) fn unexpected_value(message: impl Into<String>) -> Error {
    Error::exception("UnexpectedValueException", message)
}

pub(crate) fn bad_call(message: impl Into<String>) -> Error {
    Error::exception("BadMethodCallException", message)
}

pub(crate) fn out_of_bounds(message: impl Into<String>) -> Error {
    Error::exception("OutOfBoundsException", message)
}

#[php_class(stateless, extends = "Exception")]
struct LogicException;

#[php_class(stateless, extends = "LogicException")]
struct BadFunctionCallException;

#[php_class(stateless, extends = "BadFunctionCallException")]
struct BadMethodCallException;

#[php_class(stateless, extends = "LogicException")]
struct DomainException;

#[php_class(stateless, extends = "LogicException")]
struct InvalidArgumentException;

#[php_class(stateless, extends = "LogicException")]
struct LengthException;

#[php_class(stateless, extends = "LogicException")]
struct OutOfRangeException;

#[php_class(stateless, extends = "Exception")]
struct RuntimeException;

#[php_class(stateless, extends = "RuntimeException")]
struct OutOfBoundsException;

#[php_class(stateless, extends = "RuntimeException")]
struct OverflowException;

#[php_class(stateless, extends = "RuntimeException")]
struct RangeException;

#[php_class(stateless, extends = "RuntimeException")]
struct UnderflowException;

#[php_class(stateless, extends = "RuntimeException")]
struct UnexpectedValueException;

php_exports! {
    classes:
        LogicException, BadFunctionCallException, BadMethodCallException, DomainException,
        InvalidArgumentException, LengthException, OutOfRangeException, RuntimeException,
        OutOfBoundsException, OverflowException, RangeException, UnderflowException,
        UnexpectedValueException;
}
