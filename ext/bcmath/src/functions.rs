//! The functions on numeric strings.

use hathi_ext_math::Mode;
use hathi_vm::prelude::*;

use crate::decimal::Decimal;

pub fn operand(position: usize, text: &[u8]) -> Result<Decimal> {
    Decimal::parse(text).ok_or_else(|| Error::argument(position, "is not well-formed"))
}

pub fn checked_scale(position: usize, scale: i64) -> Result<usize> {
    let range = || Error::argument(position, format!("must be between 0 and {}", i32::MAX));
    (0..=i32::MAX.into()).contains(&scale).then_some(scale as usize).ok_or_else(range)
}

fn scale_or_default(vm: &Vm, position: usize, scale: Option<i64>) -> Result<usize> {
    checked_scale(position, scale.unwrap_or_else(|| vm.ini_int("bcmath.scale").clamp(0, i32::MAX.into())))
}

/// Rounds as the `$precision` argument at `position`, and the mode after it, ask.
pub fn rounded(number: &Decimal, position: usize, precision: i64, mode: &Value) -> Result<Decimal> {
    if precision > i32::MAX.into() {
        return Err(Error::argument(position, format!("must be between {} and {}", i64::MIN, i32::MAX)));
    }
    number.round(precision, Mode::from_argument(mode).unwrap_or(Mode::HalfAwayFromZero))
}

macro_rules! operations {
    ($($name:ident = |$a:ident, $b:ident, $scale:pat_param| $result:expr;)*) => {$(
        #[php_function]
        fn $name(vm: &mut Vm, num1: &[u8], num2: &[u8], #[default(null)] scale: Option<i64>) -> Result<Str> {
            let scale = scale_or_default(vm, 3, scale)?;
            let ($a, $b, $scale) = (operand(1, num1)?, operand(2, num2)?, scale);
            Ok($result?.at_scale(scale)?.text())
        }
    )*};
}

operations! {
    bcadd = |a, b, _| a.add(&b);
    bcsub = |a, b, _| a.subtract(&b);
    bcmul = |a, b, _| a.multiply(&b);
    bcdiv = |a, b, scale| a.divide(&b, scale);
    bcmod = |a, b, _| a.remainder(&b);
}

#[php_function]
fn bcdivmod(vm: &mut Vm, num1: &[u8], num2: &[u8], #[default(null)] scale: Option<i64>) -> Result<Array> {
    scale_or_default(vm, 3, scale)?;
    Ok([bcdiv(vm, num1, num2, Some(0))?, bcmod(vm, num1, num2, scale)?].into_iter().map(Value::from).collect())
}

#[php_function]
fn bcpow(vm: &mut Vm, num: &[u8], exponent: &[u8], #[default(null)] scale: Option<i64>) -> Result<Str> {
    let (scale, base) = (scale_or_default(vm, 3, scale)?, operand(1, num)?);
    let exponent = operand(2, exponent)?.as_exponent().map_err(|complaint| Error::argument(2, complaint))?;
    Ok(base.power(exponent, scale)?.at_scale(scale)?.text())
}

#[php_function]
fn bcpowmod(
    vm: &mut Vm,
    num: &[u8],
    exponent: &[u8],
    modulus: &[u8],
    #[default(null)] scale: Option<i64>,
) -> Result<Str> {
    let scale = scale_or_default(vm, 4, scale)?;
    let power = operand(1, num)?.power_modulo(&operand(2, exponent)?, &operand(3, modulus)?)?;
    Ok(power.map_err(|(index, complaint)| Error::argument(index + 1, complaint))?.at_scale(scale)?.text())
}

#[php_function]
fn bcsqrt(vm: &mut Vm, num: &[u8], #[default(null)] scale: Option<i64>) -> Result<Str> {
    let (scale, number) = (scale_or_default(vm, 2, scale)?, operand(1, num)?);
    if number.is_negative() {
        return Err(Error::argument(1, "must be greater than or equal to 0"));
    }
    Ok(number.square_root(scale)?.text())
}

#[php_function]
fn bccomp(vm: &mut Vm, num1: &[u8], num2: &[u8], #[default(null)] scale: Option<i64>) -> Result<i64> {
    let scale = scale_or_default(vm, 3, scale)?;
    let cut = |number: Decimal| number.at_scale(scale.min(number.scale));
    Ok(cut(operand(1, num1)?)?.compare(&cut(operand(2, num2)?)?)? as i64)
}

#[php_function]
fn bcscale(vm: &mut Vm, #[default(null)] scale: Option<i64>) -> Result<usize> {
    let previous = scale_or_default(vm, 1, None)?;
    if let Some(scale) = scale {
        vm.set_ini(b"bcmath.scale", Some(Str::from_int(checked_scale(1, scale)? as i64)))?;
    }
    Ok(previous)
}

#[php_function(pure)]
fn bcfloor(num: &[u8]) -> Result<Str> {
    Ok(operand(1, num)?.round(0, Mode::Floor)?.text())
}

#[php_function(pure)]
fn bcceil(num: &[u8]) -> Result<Str> {
    Ok(operand(1, num)?.round(0, Mode::Ceiling)?.text())
}

#[php_function(pure)]
fn bcround(
    num: &[u8],
    #[default(0)] precision: i64,
    #[ty("RoundingMode")]
    #[default(null, "RoundingMode::HalfAwayFromZero")]
    mode: &Value,
) -> Result<Str> {
    Ok(rounded(&operand(1, num)?, 2, precision, mode)?.text())
}

php_exports! {
    functions: bcadd, bcsub, bcmul, bcdiv, bcmod, bcdivmod, bcpowmod, bcpow, bcsqrt, bccomp, bcscale, bcfloor, bcceil, bcround;
    settings: "bcmath.scale" = "0";
}
