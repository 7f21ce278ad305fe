//! Loose comparison of numbers and strings.
//!
//! Operands that have no order, such as NAN, compare as `Greater` both ways round. Since PHP
//! evaluates `a > b` as `b < a`, every ordering test on them is false.

use std::cmp::Ordering;

use crate::numeric::prefix;
use crate::{Number, format_float, numeric};

/// `a <=> b`.
#[inline]
pub fn compare_floats(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).unwrap_or(Ordering::Greater)
}

/// `a <=> b`: by value if both are numeric, else by bytes.
#[inline]
pub fn compare_strings(a: &[u8], b: &[u8]) -> Ordering {
    compare_as_numbers(a, b).unwrap_or_else(|| a.cmp(b))
}

/// `a == b`.
#[inline]
pub fn strings_loosely_equal(a: &[u8], b: &[u8]) -> bool {
    compare_as_numbers(a, b).map_or_else(|| hathi_heap::same_bytes(a, b), Ordering::is_eq)
}

#[inline]
fn compare_as_numbers(a: &[u8], b: &[u8]) -> Option<Ordering> {
    if *a.first()? > b'9' || *b.first()? > b'9' { None } else { parse_and_compare(a, b) }
}

fn parse_and_compare(a: &[u8], b: &[u8]) -> Option<Ordering> {
    let a = prefix(a).filter(|prefix| prefix.whole)?;
    let b = prefix(b).filter(|prefix| prefix.whole)?;
    match (a.number, b.number) {
        // Floats cannot tell such numbers apart, so their text does.
        (Number::Float(x), Number::Float(y)) if x == y && (x.is_infinite() || a.overflowed && b.overflowed) => None,
        (Number::Int(_), Number::Float(y)) if b.overflowed => Some(compare_floats(0.0, y)),
        (Number::Float(x), Number::Int(_)) if a.overflowed => Some(compare_floats(x, 0.0)),
        (x, y) => Some(x.compare(y)),
    }
}

/// `number <=> text`, or `None` for NAN. A number is compared with a non-numeric string as text,
/// for which a float needs the `precision` setting.
pub fn compare_number_with_string(number: Number, text: &[u8], precision: i32) -> Option<Ordering> {
    Some(match (number, numeric(text)) {
        (Number::Float(float), _) if float.is_nan() => return None,
        (_, Some(other)) => number.compare(other),
        (Number::Int(int), None) => itoa::Buffer::new().format(int).as_bytes().cmp(text),
        (Number::Float(float), None) => (*format_float(float, precision)).cmp(text),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numeric_strings_compare_by_value() {
        assert!(strings_loosely_equal(b"1e3", b" 1000"));
        assert!(!strings_loosely_equal(b"1e1000", b"1e1001"));
        assert!(!strings_loosely_equal(b"9223372036854775808", b"9223372036854775809"));
        assert_eq!(compare_strings(b"10", b"9"), Ordering::Greater);
        assert_eq!(compare_strings(b"10", b"9a"), Ordering::Less);
        assert_eq!(compare_number_with_string(Number::Int(0), b"a", 14), Some(Ordering::Less));
    }
}
