//! The binary operators that produce a new value.

use crate::{Number, exact_int, modulo, shift_left, shift_right};

/// An operator that also has a compound assignment (`+` and `+=`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Pow,
    Concat,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
}

impl BinaryOp {
    /// The operator as source code and error messages spell it.
    pub const fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Mod => "%",
            Self::Pow => "**",
            Self::Concat => ".",
            Self::BitAnd => "&",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::Shl => "<<",
            Self::Shr => ">>",
        }
    }

    /// Whether numeric operands are converted to integers first.
    #[inline]
    pub const fn takes_integers(self) -> bool {
        matches!(self, Self::Mod | Self::BitAnd | Self::BitOr | Self::BitXor | Self::Shl | Self::Shr)
    }

    /// Whether it takes any numeric string for a number, with no warning.
    #[inline(always)]
    pub fn reads_numbers_in_text(self) -> bool {
        self != Self::Concat && !self.takes_integers()
    }

    /// The number that the operator takes an operand for, if that goes without a warning whatever the other is.
    #[inline(always)]
    pub fn plain_term(self, operand: &hathi_heap::Value) -> Option<Number> {
        match operand.view() {
            hathi_heap::View::Null => Some(Number::Int(0)),
            hathi_heap::View::Bool(bool) => Some(Number::Int(bool.into())),
            hathi_heap::View::Str(text) if self.reads_numbers_in_text() => crate::numeric(text),
            _ => Number::of(operand),
        }
    }

    /// The result on two numbers, or `None` for `.` and wherever PHP warns or throws.
    #[inline(always)]
    pub fn on_numbers(self, a: Number, b: Number) -> Option<Number> {
        let whole = |number| match number {
            Number::Int(int) => Some(int),
            Number::Float(float) => exact_int(float),
        };
        match self {
            Self::Add => Some(a + b),
            Self::Sub => Some(a - b),
            Self::Mul => Some(a * b),
            Self::Div => a.checked_div(b),
            Self::Pow => (!a.is_deprecated_power(b)).then(|| a.pow(b)),
            Self::Concat => None,
            Self::Mod => modulo(whole(a)?, whole(b)?).map(Number::Int),
            Self::BitAnd => Some(Number::Int(whole(a)? & whole(b)?)),
            Self::BitOr => Some(Number::Int(whole(a)? | whole(b)?)),
            Self::BitXor => Some(Number::Int(whole(a)? ^ whole(b)?)),
            Self::Shl => shift_left(whole(a)?, whole(b)?).map(Number::Int),
            Self::Shr => shift_right(whole(a)?, whole(b)?).map(Number::Int),
        }
    }
}
