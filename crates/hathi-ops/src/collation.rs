//! Orders of strings other than by bytes: ignoring case, and "natural", where `img2` precedes `img10`.

use std::cmp::Ordering;

use crate::is_space;

/// Whether ASCII letters that differ in case are different.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    Sensitive,
    Insensitive,
}

pub fn compare_ignoring_case(a: &[u8], b: &[u8]) -> Ordering {
    a.iter().map(u8::to_ascii_lowercase).cmp(b.iter().map(u8::to_ascii_lowercase))
}

/// The order of `strnatcmp`: white space is skipped, and runs of digits compare by value.
pub fn compare_natural(a: &[u8], b: &[u8], case: Case) -> Ordering {
    if a.is_empty() || b.is_empty() {
        return a.len().cmp(&b.len());
    }
    let (mut a, mut b) = (without_leading_zeros(a), without_leading_zeros(b));
    loop {
        // Most bytes are neither digits nor spaces, and the same on both sides.
        while let ([x @ b':'..=u8::MAX, rest_a @ ..], [y, rest_b @ ..]) = (a, b)
            && x == y
            && !rest_a.is_empty()
            && !rest_b.is_empty()
        {
            (a, b) = (rest_a, rest_b);
        }
        (a, b) = (split_run(a, is_space).1, split_run(b, is_space).1);
        let ((x, after_x), (y, after_y)) = (split_run(a, is_digit), split_run(b, is_digit));
        if !x.is_empty() && !y.is_empty() {
            // A run that starts with a zero is read as a fraction.
            let order = if x[0] == b'0' || y[0] == b'0' { x.cmp(y) } else { (x.len(), x).cmp(&(y.len(), y)) };
            (a, b) = (after_x, after_y);
            if order.is_ne() || a.is_empty() || b.is_empty() {
                return order.then(a.len().cmp(&b.len()));
            }
        }
        let first = |text: &[u8]| match (text.first(), case) {
            (Some(byte), Case::Insensitive) => byte.to_ascii_uppercase(),
            (byte, _) => byte.copied().unwrap_or(0),
        };
        let order = first(a).cmp(&first(b));
        (a, b) = (a.get(1..).unwrap_or_default(), b.get(1..).unwrap_or_default());
        if order.is_ne() || a.is_empty() || b.is_empty() {
            return order.then(a.len().cmp(&b.len()));
        }
    }
}

fn is_digit(byte: u8) -> bool {
    byte.is_ascii_digit()
}

fn split_run(text: &[u8], belongs: fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|&&byte| belongs(byte)).count())
}

fn without_leading_zeros(mut text: &[u8]) -> &[u8] {
    while let [b'0', b'0'..=b'9', ..] = text {
        text = &text[1..];
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_compare_by_value() {
        assert_eq!(compare_natural(b"img2", b"img10", Case::Sensitive), Ordering::Less);
        assert_eq!(compare_natural(b"1.05", b"1.1", Case::Sensitive), Ordering::Less);
        assert_eq!(compare_natural(b"007", b"7", Case::Sensitive), Ordering::Equal);
        assert_eq!(compare_natural(b"A1", b"a1", Case::Insensitive), Ordering::Equal);
    }
}
