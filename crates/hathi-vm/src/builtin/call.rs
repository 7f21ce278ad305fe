//! How the VM calls a built-in.
//!
//! A generated wrapper tests whether every argument already has its parameter's type, and if so
//! calls the Rust function with no copying. Otherwise [`Call::coerce_and_retry`] converts all the
//! arguments and calls the wrapper again, so the slow path exists once rather than in each wrapper.

use hathi_heap::{Array, Object, Ref, Resource, Str, Value};
use hathi_ops::Number;

use super::{Check, Outcome, ParamDef};
use crate::classes::Closure;
use crate::{Callable, ClassRef, Error, Result, Vm};

pub type Native = extern "C" fn(&mut Vm, &Call) -> Outcome;

/// The arguments of one call to a built-in.
///
/// The VM has checked their number and placed the named ones; one that was skipped is undefined.
/// By-reference parameters get references, and no others do.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub args: &'a [Value],
    /// An object, or undefined.
    pub this: &'a Value,
    /// The called class, in a method.
    pub class: Option<ClassRef>,
    /// Unknown named arguments, if the function takes them.
    pub named: Option<&'a Array>,
}

const ABSENT: &Value = &Value::UNDEF;

impl<'a> Call<'a> {
    /// The argument at `index`, which is undefined if it was not passed.
    #[inline]
    pub fn argument(&self, index: usize) -> &'a Value {
        self.args.get(index).unwrap_or(ABSENT)
    }

    /// The arguments from `index` on.
    #[inline]
    pub fn rest(&self, index: usize) -> &'a [Value] {
        self.args.get(index..).unwrap_or_default()
    }

    /// `$this`, in an instance method.
    #[inline]
    pub fn object(&self) -> &'a Object {
        self.this.as_object().expect("an instance method is called on an object")
    }

    /// `static`, in a static method.
    #[inline]
    pub fn called_class(&self) -> ClassRef {
        self.class.expect("a static method is called on a class")
    }

    #[inline(always)]
    fn closure(&self, index: usize) -> Option<&'a Object> {
        self.args.get(index)?.as_object().filter(|object| object.state_cell::<Closure>().is_some())
    }

    /// The argument at `index` as a callback.
    #[inline(always)]
    pub fn callable(&self, vm: &mut Vm, index: usize) -> Result<Callable> {
        if let Some(closure) = self.closure(index) {
            return Ok(Closure::callable(closure));
        }
        vm.callable(self.argument(index))?
            .map_err(|reason| Error::argument_type(index + 1, format!("must be a valid callback, {reason}")))
    }

    /// The argument at `index` as a callback, unless it is null or absent.
    #[inline(always)]
    pub fn callable_or_null(&self, vm: &mut Vm, index: usize) -> Result<Option<Callable>> {
        if let Some(closure) = self.closure(index) {
            return Ok(Some(Closure::callable(closure)));
        }
        let argument = self.argument(index);
        if argument.is_undef() || argument.is_null() {
            return Ok(None);
        }
        vm.callable(argument)?
            .map(Some)
            .map_err(|reason| Error::argument_type(index + 1, format!("must be a valid callback or null, {reason}")))
    }

    /// Converts each argument to its parameter's type, in order, and calls `wrapper` with the results.
    #[cold]
    pub fn coerce_and_retry(&self, vm: &mut Vm, params: &[ParamDef], wrapper: Native) -> Result<Value> {
        vm.require_frame()?;
        let mut args = self.args.to_vec();
        for (index, argument) in args.iter_mut().enumerate().filter(|(_, argument)| !argument.is_undef()) {
            let not_resource = |vm: &mut Vm, expected: &str| {
                let given = vm.value_name(argument);
                Err(Error::argument_type(index + 1, format!("must be of type {expected}, {given} given")))
            };
            match ParamDef::receiving(params, index).map_or(Check::None, |param| param.check) {
                Check::Declared if argument.as_reference().is_some() => {
                    let inner = argument.deref_value();
                    let coerced = vm.coerce_argument(index, &inner)?;
                    if let Some(reference) = argument.as_reference().filter(|_| coerced.tag() != inner.tag()) {
                        vm.assign(reference, coerced)?;
                    }
                }
                Check::Declared => *argument = vm.coerce_argument(index, argument)?,
                Check::Callable => drop(self.callable(vm, index)?),
                Check::CallableOrNull => drop(self.callable_or_null(vm, index)?),
                Check::Resource if argument.as_resource().is_none() => return not_resource(vm, "resource"),
                Check::ResourceOrNull if argument.as_resource().is_none() && !argument.is_null() => {
                    return not_resource(vm, "resource or null");
                }
                _ => {}
            }
        }
        vm.deeper(|vm| wrapper(vm, &Call { args: &args, ..*self }).into_result())
    }
}

/// A parameter type that an argument may already have.
pub trait FromArgument<'a>: Sized {
    fn exact(value: &'a Value) -> Option<Self>;
}

macro_rules! from_argument {
    ($($ty:ty => |$value:ident| $exact:expr;)*) => {$(
        impl<'a> FromArgument<'a> for $ty {
            #[inline]
            fn exact($value: &'a Value) -> Option<Self> {
                $exact
            }
        }
    )*};
}

from_argument! {
    i64 => |value| value.as_int();
    f64 => |value| value.as_float().or(value.as_int().map(|int| int as f64));
    bool => |value| value.as_bool();
    Number => |value| value.as_int().map(Number::Int).or(value.as_float().map(Number::Float));
    &'a Str => |value| value.as_str();
    &'a [u8] => |value| value.as_str().map(|string| &**string);
    &'a Array => |value| value.as_array();
    &'a Object => |value| value.as_object();
    &'a Resource => |value| value.as_resource();
    &'a Ref => |value| value.as_reference();
    &'a Value => |value| Some(value);
}

/// Whether `value` is an instance of the built-in class `name`.
#[inline]
pub fn is_instance(vm: &mut Vm, value: &Value, name: &'static str) -> bool {
    value.as_object().is_some_and(|object| {
        let class = vm.builtin_class(name);
        vm.instance_of(object, class)
    })
}

/// Bytes from a static table. Even empty ones are at a real address: the C library's `memcmp` is slow on any other.
#[inline(always)]
pub fn default_bytes(text: &'static str) -> &'static [u8] {
    if text.is_empty() { &b" "[..0] } else { text.as_bytes() }
}
