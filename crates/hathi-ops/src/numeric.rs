//! Numeric strings: `" 12"`, `"1e3 "`, and the leading-numeric `"12 apples"`.

use crate::Number;

/// How much of a string is a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Numeric {
    /// All of it, apart from white space around it.
    Whole(Number),
    /// Its start; arithmetic warns about the rest.
    Leading(Number),
    None,
}

/// White space as C's `isspace` has it, which unlike Rust's includes the vertical tab.
#[inline]
pub const fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// The number that starts a string.
pub(crate) struct Prefix {
    pub number: Number,
    /// It is written as an integer, but is too large for one.
    pub overflowed: bool,
    /// Only white space follows.
    pub whole: bool,
}

#[inline]
pub(crate) fn prefix(text: &[u8]) -> Option<Prefix> {
    match short_digits(text) {
        Some(int) => Some(Prefix { number: Number::Int(int), overflowed: false, whole: true }),
        None => any_prefix(text),
    }
}

/// The usual number: only digits, and too few of them to overflow.
#[inline]
fn short_digits(text: &[u8]) -> Option<i64> {
    let add = |sum: i64, byte: &u8| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0'));
    (1..=i64::MAX.ilog10() as usize).contains(&text.len()).then(|| text.iter().try_fold(0, add))?
}

fn any_prefix(text: &[u8]) -> Option<Prefix> {
    let text = &text[text.iter().position(|&byte| !is_space(byte))?..];
    let digits_end = |from: usize| from + text[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let start = usize::from(matches!(text[0], b'+' | b'-'));
    let integer_end = digits_end(start);
    let mut end = integer_end;
    if text.get(end) == Some(&b'.') {
        end = digits_end(end + 1);
    }
    if integer_end == start && end <= start + 1 {
        return None;
    }
    if let Some(b'e' | b'E') = text.get(end) {
        let exponent = end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')));
        if digits_end(exponent) > exponent {
            end = digits_end(exponent);
        }
    }
    let int = if end == integer_end { integer(&text[start..end], text[0] == b'-') } else { None };
    let number = match int {
        Some(int) => Number::Int(int),
        None => Number::Float(fast_float2::parse(&text[..end]).ok()?),
    };
    let whole = text[end..].iter().all(|&byte| is_space(byte));
    Some(Prefix { number, overflowed: end == integer_end && int.is_none(), whole })
}

fn integer(digits: &[u8], negative: bool) -> Option<i64> {
    let negated =
        digits.iter().try_fold(0_i64, |sum, digit| sum.checked_mul(10)?.checked_sub((digit - b'0').into()))?;
    if negative { Some(negated) } else { negated.checked_neg() }
}

/// Reads the number at the start of `text`.
#[inline]
pub fn parse_numeric(text: &[u8]) -> Numeric {
    if text.first().is_none_or(|&byte| byte > b'9') {
        return Numeric::None;
    }
    match prefix(text) {
        Some(Prefix { number, whole: true, .. }) => Numeric::Whole(number),
        Some(Prefix { number, .. }) => Numeric::Leading(number),
        None => Numeric::None,
    }
}

/// The number, if `is_numeric($text)`.
#[inline]
pub fn numeric(text: &[u8]) -> Option<Number> {
    // Blanks, signs and the point all come before the digits.
    text.first().filter(|&&first| first <= b'9')?;
    match parse_numeric(text) {
        Numeric::Whole(number) => Some(number),
        _ => None,
    }
}

/// `(int) $text`. Unlike a cast from a float it saturates.
#[inline]
pub fn str_to_int(text: &[u8]) -> i64 {
    match prefix(text).map(|prefix| prefix.number) {
        Some(Number::Int(int)) => int,
        Some(Number::Float(float)) if float.is_finite() => float as i64,
        _ => 0,
    }
}

/// `(float) $text`.
pub fn str_to_float(text: &[u8]) -> f64 {
    match prefix(text).map(|prefix| prefix.number) {
        Some(Number::Int(0)) if text.iter().find(|&&byte| !is_space(byte)) == Some(&b'-') => -0.0,
        Some(number) => number.to_float(),
        None => 0.0,
    }
}

/// `(bool) $text`.
#[inline]
pub fn str_to_bool(text: &[u8]) -> bool {
    !matches!(text, [] | [b'0'])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Number::{Float, Int};

    #[test]
    fn classifies_strings() {
        for (text, expected) in [
            (" 12\n", Numeric::Whole(Int(12))),
            ("1.", Numeric::Whole(Float(1.0))),
            ("-.5e1", Numeric::Whole(Float(-5.0))),
            ("-9223372036854775808", Numeric::Whole(Int(i64::MIN))),
            ("9223372036854775808", Numeric::Whole(Float(9223372036854775808.0))),
            ("1e", Numeric::Leading(Int(1))),
            ("0x1A", Numeric::Leading(Int(0))),
            (".", Numeric::None),
            ("-", Numeric::None),
            (" ", Numeric::None),
        ] {
            assert_eq!(parse_numeric(text.as_bytes()), expected, "{text:?}");
        }
    }

    #[test]
    fn casts_saturate() {
        assert_eq!(str_to_int(b"1e30"), i64::MAX);
        assert!(str_to_float(b"-0").is_sign_negative());
    }
}
