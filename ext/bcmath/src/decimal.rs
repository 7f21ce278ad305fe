//! Decimal numbers, as an integer and the number of its digits that follow the point.

use std::cmp::Ordering;

use hathi_ext_math::Mode;
use hathi_vm::prelude::*;
use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use num_traits::{Pow, Signed, ToPrimitive, Zero};

#[derive(Clone)]
pub struct Decimal {
    units: BigInt,
    pub scale: usize,
}

/// Fails if a number with so many digits would pass `memory_limit`.
fn allow_digits(count: usize) -> Result<()> {
    Ok(hathi_heap::memory::check(count)?)
}

fn power_of_ten(exponent: usize) -> Result<BigInt> {
    allow_digits(exponent).map(|()| Pow::pow(BigInt::from(10), exponent))
}

fn by_zero(message: &str) -> Error {
    Error::exception("DivisionByZeroError", message)
}

impl From<BigInt> for Decimal {
    fn from(units: BigInt) -> Self {
        Self { units, scale: 0 }
    }
}

impl Decimal {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (sign, unsigned) = match text {
            [b'-', rest @ ..] => (Sign::Minus, rest),
            [b'+', rest @ ..] | rest => (Sign::Plus, rest),
        };
        let mut parts = unsigned.splitn(2, |&byte| byte == b'.');
        let (whole, fraction) = (parts.next()?, parts.next().unwrap_or_default());
        let digits: Vec<u8> = whole.iter().chain(fraction).map(|byte| byte.wrapping_sub(b'0')).collect();
        Some(Self { units: BigInt::from_radix_be(sign, &digits, 10)?, scale: fraction.len() })
    }

    pub fn is_zero(&self) -> bool {
        self.units.is_zero()
    }

    pub fn is_negative(&self) -> bool {
        self.units.is_negative()
    }

    /// The value, if it has no fraction.
    pub fn whole(&self) -> Option<BigInt> {
        Some(self.trimmed(0)).filter(|trimmed| trimmed.scale == 0).map(|trimmed| trimmed.units)
    }

    /// Cut off, or padded with zeros, to `scale` places.
    pub fn at_scale(&self, scale: usize) -> Result<Self> {
        let factor = power_of_ten(scale.abs_diff(self.scale))?;
        Ok(Self { units: if scale >= self.scale { &self.units * factor } else { &self.units / factor }, scale })
    }

    /// Without the zeros at its end, but with `fewest` places at least.
    pub fn trimmed(&self, fewest: usize) -> Self {
        let mut trimmed = self.clone();
        while trimmed.scale > fewest && (&trimmed.units % 10_u8).is_zero() {
            trimmed = Self { units: trimmed.units / 10, scale: trimmed.scale - 1 };
        }
        trimmed
    }

    fn aligned(&self, other: &Self) -> Result<(BigInt, BigInt, usize)> {
        let scale = self.scale.max(other.scale);
        Ok((self.at_scale(scale)?.units, other.at_scale(scale)?.units, scale))
    }

    pub fn compare(&self, other: &Self) -> Result<Ordering> {
        self.aligned(other).map(|(a, b, _)| a.cmp(&b))
    }

    pub fn add(&self, other: &Self) -> Result<Self> {
        self.aligned(other).map(|(a, b, scale)| Self { units: a + b, scale })
    }

    pub fn subtract(&self, other: &Self) -> Result<Self> {
        self.aligned(other).map(|(a, b, scale)| Self { units: a - b, scale })
    }

    pub fn multiply(&self, other: &Self) -> Result<Self> {
        Ok(Self { units: &self.units * &other.units, scale: self.scale + other.scale })
    }

    pub fn divide(&self, divisor: &Self, scale: usize) -> Result<Self> {
        if divisor.is_zero() {
            return Err(by_zero("Division by zero"));
        }
        Ok(Self { units: self.at_scale(scale + divisor.scale)?.units / &divisor.units, scale })
    }

    pub fn remainder(&self, divisor: &Self) -> Result<Self> {
        if divisor.is_zero() {
            return Err(by_zero("Modulo by zero"));
        }
        self.aligned(divisor).map(|(a, b, scale)| Self { units: a % b, scale })
    }

    /// The exponent that this is, or what is wrong with it as one.
    pub fn as_exponent(&self) -> Result<i64, &'static str> {
        self.whole().ok_or("cannot have a fractional part")?.to_i64().ok_or("is too large")
    }

    /// Exact for a positive exponent, and to `scale` places for a negative one.
    pub fn power(&self, exponent: i64, scale: usize) -> Result<Self> {
        let (base, times) = (self.trimmed(0), exponent.unsigned_abs() as usize);
        if base.is_zero() && exponent < 0 {
            return Err(by_zero("Negative power of zero"));
        }
        allow_digits(
            ((base.units.bits() as usize).saturating_sub(1).saturating_mul(times) / 3)
                .max(base.scale.saturating_mul(times)),
        )?;
        let power = Self { units: Pow::pow(base.units, times), scale: base.scale * times };
        if exponent < 0 { Self::from(BigInt::from(1)).divide(&power, scale) } else { Ok(power) }
    }

    /// Takes whole numbers; otherwise says which of the three is wrong, and how.
    pub fn power_modulo(&self, exponent: &Self, modulus: &Self) -> Result<Result<Self, (usize, &'static str)>> {
        match [self, exponent, modulus].map(Self::whole) {
            [Some(_), Some(exponent), _] if exponent.is_negative() => {
                Ok(Err((1, "must be greater than or equal to 0")))
            }
            [Some(_), Some(_), Some(modulus)] if modulus.is_zero() => Err(by_zero("Modulo by zero")),
            [Some(base), Some(exponent), Some(modulus)] => {
                let sign = if exponent.is_odd() { base.sign() } else { Sign::Plus };
                Ok(Ok(BigInt::from_biguint(sign, base.magnitude().modpow(exponent.magnitude(), modulus.magnitude()))
                    .into()))
            }
            wholes => {
                Ok(Err((wholes.iter().take_while(|whole| whole.is_some()).count(), "cannot have a fractional part")))
            }
        }
    }

    /// The root of a number that is not negative.
    pub fn square_root(&self, scale: usize) -> Result<Self> {
        Ok(Self { units: self.at_scale(2 * scale)?.units.sqrt(), scale })
    }

    pub fn round(&self, places: i64, mode: Mode) -> Result<Self> {
        let dropped = match usize::try_from(self.scale as i128 - i128::from(places)) {
            Ok(dropped @ 1..) => dropped,
            _ => return self.at_scale(places as usize),
        };
        // Dropping more digits than there are decides nothing further.
        let step = power_of_ten(dropped.min(self.units.bits() as usize + 1))?;
        let (mut steps, rest) = self.units.div_rem(&step);
        if !rest.is_zero() && mode.rounds_up((rest.abs() * 2_u8).cmp(&step), steps.is_odd(), self.is_negative()) {
            steps += self.units.signum();
        }
        let zeros = if steps.is_zero() { 0 } else { places.min(0).unsigned_abs() as usize };
        Ok(Self { units: steps * power_of_ten(zeros)?, scale: places.max(0) as usize })
    }

    pub fn text(&self) -> Str {
        let mut digits = self.units.magnitude().to_string();
        digits.insert_str(0, &"0".repeat((self.scale + 1).saturating_sub(digits.len())));
        let (whole, fraction) = digits.split_at(digits.len() - self.scale);
        [if self.is_negative() { "-" } else { "" }, whole, if self.scale > 0 { "." } else { "" }, fraction]
            .concat()
            .into()
    }
}
