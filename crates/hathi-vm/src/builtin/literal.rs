//! PHP values that can stand in a static table.

use hathi_heap::{Array, Str, Value};

use crate::{Result, Vm};

#[derive(Clone, Copy)]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(&'static str),
    EmptyArray,
    /// A value that only a running VM can make, such as `STDIN` or an enum case.
    Computed(fn(&mut Vm) -> Result<Value>),
}

impl Literal {
    #[inline]
    pub fn to_value(self, vm: &mut Vm) -> Result<Value> {
        match self {
            Self::Computed(compute) => compute(vm),
            _ => Ok(self.constant().unwrap_or(Value::NULL)),
        }
    }

    /// The value, unless it takes a VM to compute.
    #[inline]
    pub fn constant(self) -> Option<Value> {
        Some(match self {
            Self::Null => Value::NULL,
            Self::Bool(bool) => bool.into(),
            Self::Int(int) => int.into(),
            Self::Float(float) => float.into(),
            Self::Str(text) => Str::intern(text.as_bytes()).into(),
            Self::EmptyArray => Array::new().into(),
            Self::Computed(_) => return None,
        })
    }
}

/// Picks a [`Literal`] by the type of a constant expression, as `From` would if it were `const`.
pub struct Constant<T>(pub T);

impl Constant<bool> {
    pub const fn literal(self) -> Literal {
        Literal::Bool(self.0)
    }
}

impl Constant<i64> {
    pub const fn literal(self) -> Literal {
        Literal::Int(self.0)
    }
}

impl Constant<f64> {
    pub const fn literal(self) -> Literal {
        Literal::Float(self.0)
    }
}

impl Constant<&'static str> {
    pub const fn literal(self) -> Literal {
        Literal::Str(self.0)
    }
}

impl Constant<Literal> {
    pub const fn literal(self) -> Literal {
        self.0
    }
}
