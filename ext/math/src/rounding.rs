//! Rounding to decimal places.

use std::cmp::Ordering;

use hathi_ops::{float_fits_int, format_fixed, str_to_float};
use hathi_vm::prelude::*;

#[php_class(
    enum,
    cases(
        HalfAwayFromZero,
        HalfTowardsZero,
        HalfEven,
        HalfOdd,
        TowardsZero,
        AwayFromZero,
        NegativeInfinity,
        PositiveInfinity
    )
)]
struct RoundingMode;

/// How to round.
#[derive(Clone, Copy)]
pub enum Mode {
    HalfAwayFromZero,
    HalfTowardsZero,
    HalfEven,
    HalfOdd,
    Ceiling,
    Floor,
    TowardsZero,
    AwayFromZero,
}

/// In the order of their integer codes, from 1.
const MODES: [(&str, Mode); 8] = [
    ("HalfAwayFromZero", Mode::HalfAwayFromZero),
    ("HalfTowardsZero", Mode::HalfTowardsZero),
    ("HalfEven", Mode::HalfEven),
    ("HalfOdd", Mode::HalfOdd),
    ("PositiveInfinity", Mode::Ceiling),
    ("NegativeInfinity", Mode::Floor),
    ("TowardsZero", Mode::TowardsZero),
    ("AwayFromZero", Mode::AwayFromZero),
];

impl Mode {
    /// The mode that a `RoundingMode` or a `PHP_ROUND_*` number stands for.
    pub fn from_argument(mode: &Value) -> Option<Self> {
        let entry = match mode.as_object().map(|case| case.get(0)) {
            Some(name) => MODES.iter().find(|entry| name.as_str().is_some_and(|name| **name == *entry.0.as_bytes())),
            None => MODES.get(usize::try_from(mode.as_int()?).ok()?.checked_sub(1)?),
        };
        entry.map(|entry| entry.1)
    }

    /// Whether a magnitude that lies between two steps goes to the larger.
    pub fn rounds_up(self, against_half: Ordering, lower_is_odd: bool, is_negative: bool) -> bool {
        let on_tie = |up: bool| against_half.is_gt() || (against_half.is_eq() && up);
        match self {
            Self::HalfAwayFromZero => on_tie(true),
            Self::HalfTowardsZero => on_tie(false),
            Self::HalfEven => on_tie(lower_is_odd),
            Self::HalfOdd => on_tie(!lower_is_odd),
            Self::Ceiling => !is_negative,
            Self::Floor => is_negative,
            Self::TowardsZero => false,
            Self::AwayFromZero => true,
        }
    }
}

/// Compares `value` with the floats nearest to the steps and their midpoint, so 1.005 is a tie.
fn round_float(value: f64, places: i64, mode: Mode) -> f64 {
    let power = places.unsigned_abs();
    let scale = if power < 19 { 10_i64.pow(power as u32) as f64 } else { 10_f64.powf(power as f64) };
    let unscaled = |steps: f64| if places >= 0 { steps / scale } else { steps * scale };
    let magnitude = value.abs();
    let scaled = if places >= 0 { magnitude * scale } else { magnitude / scale };
    if !(0.0..1e16).contains(&scaled) {
        return value;
    }
    let mut steps = scaled as i64 as f64;
    if unscaled(steps + 1.0) == magnitude {
        steps += 1.0;
    }
    let against_half = magnitude.total_cmp(&unscaled(steps + 0.5));
    if unscaled(steps) < magnitude && mode.rounds_up(against_half, steps as i64 % 2 == 1, value < 0.0) {
        steps += 1.0;
    }
    // Powers of ten are exact floats only up to 10²².
    let exact = power <= 22;
    let rounded =
        if exact { unscaled(steps) } else { str_to_float(format!("{steps}e{}", -i128::from(places)).as_bytes()) };
    if rounded.is_finite() { rounded.copysign(value) } else { value }
}

#[php_function(pure)]
fn round(
    num: Number,
    #[default(0)] precision: i64,
    #[default(1, "RoundingMode::HalfAwayFromZero")]
    #[ty("RoundingMode|int")]
    mode: &Value,
) -> Result<f64> {
    let mode = Mode::from_argument(mode)
        .ok_or_else(|| Error::argument(3, "must be a valid rounding mode (RoundingMode::*)"))?;
    Ok(match num {
        Number::Int(int) if precision >= 0 => int as f64,
        Number::Int(int) => round_float(int as f64, precision, mode),
        Number::Float(float) => round_float(float, precision, mode),
    })
}

#[php_function(pure)]
fn floor(num: Number) -> f64 {
    num.to_float().floor()
}

#[php_function(pure)]
fn ceil(num: Number) -> f64 {
    num.to_float().ceil()
}

#[php_function(pure)]
fn number_format(
    num: Number,
    #[default(0)] decimals: i64,
    #[default(".")] decimal_separator: Option<&[u8]>,
    #[default(",")] thousands_separator: Option<&[u8]>,
) -> Result<Str> {
    let places = usize::try_from(decimals).unwrap_or(0);
    let is_whole = |float: f64| float.abs() >= 2_f64.powi(f64::MANTISSA_DIGITS as i32 - 1) && float_fits_int(float);
    let num = if is_whole(num.to_float()) { Number::Int(num.to_int()) } else { num };
    let (mut integer, fixed);
    let (is_negative, digits): (_, &[u8]) = match num {
        Number::Int(int) => {
            let step = 10_u128.pow(decimals.clamp(-20, 0).unsigned_abs() as u32);
            let magnitude = (u128::from(int.unsigned_abs()) + step / 2) / step * step;
            integer = itoa::Buffer::new();
            (int < 0 && magnitude > 0, integer.format(magnitude).as_bytes())
        }
        Number::Float(float) if float.is_nan() => return Ok(Str::new(b"nan")),
        Number::Float(float) if float.is_infinite() => return Ok(Str::new(b"inf")),
        Number::Float(float) => {
            let rounded = round_float(float, decimals, Mode::HalfAwayFromZero);
            fixed = format_fixed(rounded.abs(), places.min(318));
            (rounded < 0.0, &fixed)
        }
    };
    let mut parts = digits.split(|&byte| byte == b'.');
    let (whole, fraction) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let mut out = StrBuf::with_capacity(digits.len() + whole.len() / 3 + 1);
    out.append(if is_negative { b"-" } else { b"" })?;
    for (index, group) in whole.rchunks(3).rev().enumerate() {
        if index > 0 {
            out.append(thousands_separator.unwrap_or(b","))?;
        }
        out.append(group)?;
    }
    if places > 0 {
        out.append(decimal_separator.unwrap_or(b"."))?;
        out.append(fraction)?;
        out.pad(b'0', places - fraction.len())?;
    }
    Ok(out.finish())
}

php_exports! {
    functions: ceil, floor, round, number_format;
    classes: RoundingMode;
    constants: PHP_ROUND_HALF_UP = 1, PHP_ROUND_HALF_DOWN = 2, PHP_ROUND_HALF_EVEN = 3, PHP_ROUND_HALF_ODD = 4;
}
