//! Counting in letters and digits: `"Az"` is followed by `"Ba"`, and `"zz"` by `"aaa"`.

/// The successor of a non-numeric string. The carry stops at the first byte that is not alphanumeric.
pub fn increment_string(text: &[u8]) -> Vec<u8> {
    let mut bytes = text.to_vec();
    let mut carry = b'1';
    for byte in bytes.iter_mut().rev() {
        (*byte, carry) = match *byte {
            b'z' => (b'a', b'a'),
            b'Z' => (b'A', b'A'),
            b'9' => (b'0', b'1'),
            other => {
                *byte += u8::from(other.is_ascii_alphanumeric());
                return bytes;
            }
        };
    }
    bytes.insert(0, carry);
    bytes
}

/// The predecessor of an alphanumeric string, or `None` if it is the first of its kind.
pub fn decrement_string(text: &[u8]) -> Option<Vec<u8>> {
    if matches!(text, [] | [b'0', ..] | [b'a' | b'A']) {
        return None;
    }
    let mut bytes = text.to_vec();
    let mut borrow = true;
    for byte in bytes.iter_mut().rev() {
        (*byte, borrow) = match *byte {
            b'a' => (b'z', true),
            b'A' => (b'Z', true),
            b'0' => (b'9', true),
            other => (other.wrapping_sub(1), false),
        };
        if !borrow {
            break;
        }
    }
    if borrow || (bytes[0] == b'0' && bytes.len() > 1) {
        bytes.remove(0);
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_both_ways() {
        for (before, after) in [("a", "b"), ("Az", "Ba"), ("zz", "aaa"), ("a9", "b0"), ("9z", "10a")] {
            assert_eq!(increment_string(before.as_bytes()), after.as_bytes());
            assert_eq!(decrement_string(after.as_bytes()).unwrap(), before.as_bytes());
        }
        assert_eq!(increment_string(b"a-z"), b"a-a");
        assert_eq!(increment_string(b""), b"1");
    }
}
