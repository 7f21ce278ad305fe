//! Shifts, and the bitwise operators on strings.

use crate::BinaryOp;

/// `value << count`, or `None` for a negative count.
#[inline]
pub fn shift_left(value: i64, count: i64) -> Option<i64> {
    (count >= 0).then(|| if count < 64 { value << count } else { 0 })
}

/// `value >> count`, or `None` for a negative count.
#[inline]
pub fn shift_right(value: i64, count: i64) -> Option<i64> {
    (count >= 0).then(|| value >> count.min(63))
}

/// `&`, `|` or `^` byte by byte, or `None` for any other operator.
pub fn bitwise_strings(op: BinaryOp, a: &[u8], b: &[u8]) -> Option<Vec<u8>> {
    let pairs = a.iter().zip(b);
    let (shorter, longer) = if a.len() < b.len() { (a, b) } else { (b, a) };
    match op {
        BinaryOp::BitAnd => Some(pairs.map(|(x, y)| x & y).collect()),
        BinaryOp::BitXor => Some(pairs.map(|(x, y)| x ^ y).collect()),
        BinaryOp::BitOr => Some(pairs.map(|(x, y)| x | y).chain(longer[shorter.len()..].iter().copied()).collect()),
        _ => None,
    }
}

/// `~$text`.
pub fn bitwise_not(text: &[u8]) -> Vec<u8> {
    text.iter().map(|byte| !byte).collect()
}
