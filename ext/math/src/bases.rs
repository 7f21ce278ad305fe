//! Numbers in other bases.

use hathi_ops::{format_radix, is_space};
use hathi_vm::prelude::*;

/// Reads digits, skipping whatever is not one, and goes on in floats past the largest integer.
fn parse(vm: &mut Vm, text: &[u8], base: u32) -> Result<Number> {
    let start = text.iter().position(|&byte| !is_space(byte)).unwrap_or(text.len());
    let end = text.iter().rposition(|&byte| !is_space(byte)).map_or(start, |last| last + 1);
    let digits = match (base, &text[start..end]) {
        (16, [b'0', b'x' | b'X', rest @ ..])
        | (8, [b'0', b'o' | b'O', rest @ ..])
        | (2, [b'0', b'b' | b'B', rest @ ..]) => rest,
        (_, all) => all,
    };
    let mut number = Number::Int(0);
    let mut skipped = false;
    for &byte in digits {
        match char::from(byte).to_digit(base) {
            Some(digit) => number = number * Number::Int(base.into()) + Number::Int(digit.into()),
            None => skipped = true,
        }
    }
    if skipped {
        vm.raise(Level::DEPRECATED, "Invalid characters passed for attempted conversion, these have been ignored")?;
    }
    Ok(number)
}

#[php_function(pure)]
fn bindec(vm: &mut Vm, binary_string: &[u8]) -> Result<Number> {
    parse(vm, binary_string, 2)
}

#[php_function(pure)]
fn octdec(vm: &mut Vm, octal_string: &[u8]) -> Result<Number> {
    parse(vm, octal_string, 8)
}

#[php_function(pure)]
fn hexdec(vm: &mut Vm, hex_string: &[u8]) -> Result<Number> {
    parse(vm, hex_string, 16)
}

#[php_function(pure)]
fn decbin(num: i64) -> Str {
    Str::new(format_radix(num as u64, 2, &mut [0; 64]))
}

#[php_function(pure)]
fn decoct(num: i64) -> Str {
    Str::new(format_radix(num as u64, 8, &mut [0; 64]))
}

#[php_function(pure)]
fn dechex(num: i64) -> Str {
    Str::new(format_radix(num as u64, 16, &mut [0; 64]))
}

#[php_function(pure)]
fn base_convert(vm: &mut Vm, num: &[u8], from_base: i64, to_base: i64) -> Result<Str> {
    let checked = |position, base: i64| match base {
        2..=36 => Ok(base as u32),
        _ => Err(Error::argument(position, "must be between 2 and 36 (inclusive)")),
    };
    let (from_base, to_base) = (checked(2, from_base)?, checked(3, to_base)?);
    match parse(vm, num, from_base)? {
        Number::Int(int) => Ok(Str::new(format_radix(int as u64, to_base, &mut [0; 64]))),
        Number::Float(float) if float.is_infinite() => {
            Err(Error::value_error(format!("An infinite value cannot be converted to base {to_base}")))
        }
        Number::Float(float) => {
            let base = f64::from(to_base);
            let quotients =
                std::iter::successors(Some(float), |rest| Some((rest / base).floor()).filter(|&q| q >= 1.0));
            let mut digits: Vec<u8> =
                quotients.take(64).map(|rest| format_radix((rest % base) as u64, to_base, &mut [0; 64])[0]).collect();
            digits.reverse();
            Ok(Str::new(&digits))
        }
    }
}

php_exports! {
    functions: bindec, hexdec, octdec, decbin, decoct, dechex, base_convert;
}
