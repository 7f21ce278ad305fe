//! Arithmetic on `int|float`, where integers overflow into floats.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use crate::compare_floats;

/// PHP's `int|float`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i64),
    Float(f64),
}

impl Number {
    #[inline]
    pub fn to_float(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Float(float) => float,
        }
    }

    /// As `(int)` does.
    #[inline]
    pub fn to_int(self) -> i64 {
        match self {
            Self::Int(int) => int,
            Self::Float(float) => float_to_int(float),
        }
    }

    /// `self / divisor`, or `None` for a division by zero.
    #[inline(always)]
    pub fn checked_div(self, divisor: Self) -> Option<Self> {
        match (self, divisor) {
            _ if divisor.to_float() == 0.0 => None,
            (Self::Int(a), Self::Int(b)) if a.checked_rem(b) == Some(0) => Some(Self::Int(a / b)),
            _ => Some(Self::Float(self.to_float() / divisor.to_float())),
        }
    }

    /// `self ** exponent`.
    pub fn pow(self, exponent: Self) -> Self {
        match (self, exponent) {
            (Self::Int(base), Self::Int(exponent)) if exponent >= 0 => integer_power(base, exponent),
            _ => Self::Float(self.to_float().powf(exponent.to_float())),
        }
    }

    /// Whether `self ** exponent` raises "Power of base 0 and negative exponent is deprecated".
    pub fn is_deprecated_power(self, exponent: Self) -> bool {
        self.to_float() == 0.0 && exponent.to_float() < 0.0
    }

    /// `self <=> other`.
    #[inline]
    pub fn compare(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a.cmp(&b),
            _ => compare_floats(self.to_float(), other.to_float()),
        }
    }

    #[inline]
    fn combine(self, other: Self, ints: fn(i64, i64) -> Option<i64>, floats: fn(f64, f64) -> f64) -> Self {
        if let (Self::Int(a), Self::Int(b)) = (self, other)
            && let Some(result) = ints(a, b)
        {
            return Self::Int(result);
        }
        Self::Float(floats(self.to_float(), other.to_float()))
    }
}

/// Squares and multiplies, and finishes in floats from the step that overflows.
fn integer_power(mut base: i64, mut exponent: i64) -> Number {
    let mut result = 1_i64;
    while exponent > 0 {
        if exponent % 2 == 1 {
            exponent -= 1;
            match result.checked_mul(base) {
                Some(product) => result = product,
                None => return Number::Float(result as f64 * base as f64 * (base as f64).powf(exponent as f64)),
            }
        } else {
            exponent /= 2;
            match base.checked_mul(base) {
                Some(square) => base = square,
                None => return Number::Float(result as f64 * (base as f64 * base as f64).powf(exponent as f64)),
            }
        }
    }
    Number::Int(result)
}

impl Add for Number {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        self.combine(other, i64::checked_add, f64::add)
    }
}

impl Sub for Number {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        self.combine(other, i64::checked_sub, f64::sub)
    }
}

impl Mul for Number {
    type Output = Self;
    #[inline]
    fn mul(self, other: Self) -> Self {
        self.combine(other, i64::checked_mul, f64::mul)
    }
}

impl Neg for Number {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        self * Self::Int(-1)
    }
}

/// `a % b`, or `None` for a modulo by zero.
#[inline(always)]
pub fn modulo(a: i64, b: i64) -> Option<i64> {
    (b != 0).then(|| a.wrapping_rem(b))
}

const TWO_TO_63: f64 = 9_223_372_036_854_775_808.0;

/// Whether the whole part of `float` is an `int`. If not, a cast warns that it is not representable.
#[inline]
pub fn float_fits_int(float: f64) -> bool {
    (-TWO_TO_63..TWO_TO_63).contains(&float)
}

/// The `int` equal to `float`, if there is one.
#[inline]
pub fn exact_int(float: f64) -> Option<i64> {
    let int = float as i64;
    (int as f64 == float && float < TWO_TO_63).then_some(int)
}

/// `(int) $float`: truncates, wraps modulo 2⁶⁴, and gives 0 for infinities and NAN.
#[inline]
pub fn float_to_int(float: f64) -> i64 {
    if float_fits_int(float) { float as i64 } else { wrap_to_int(float) }
}

#[cold]
fn wrap_to_int(float: f64) -> i64 {
    (float % (2.0 * TWO_TO_63)) as i128 as i64
}

#[cfg(test)]
mod tests {
    use super::Number::{Float, Int};
    use super::*;

    #[test]
    fn integers_overflow_into_floats() {
        assert_eq!(Int(i64::MAX) + Int(1), Float(TWO_TO_63));
        assert_eq!(-Int(i64::MIN), Float(TWO_TO_63));
        assert_eq!(Int(i64::MIN).checked_div(Int(-1)), Some(Float(TWO_TO_63)));
        assert_eq!(Int(2).pow(Int(62)), Int(1 << 62));
        assert_eq!(Int(2).pow(Int(64)), Float(2.0 * TWO_TO_63));
        assert_eq!(modulo(i64::MIN, -1), Some(0));
    }

    #[test]
    fn large_floats_wrap() {
        assert_eq!(float_to_int(1e30), 5_076_964_154_930_102_272);
        assert_eq!(float_to_int(TWO_TO_63), i64::MIN);
        assert_eq!(float_to_int(f64::INFINITY), 0);
        assert_eq!(exact_int(TWO_TO_63), None);
    }
}
