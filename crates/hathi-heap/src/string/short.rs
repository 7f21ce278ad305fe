//! Short strings, for which a few words do what would otherwise take a call.

/// `left == right`.
#[inline(always)]
pub fn same_bytes(left: &[u8], right: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        (left.first_chunk::<N>() == right.first_chunk()) & (left.last_chunk::<N>() == right.last_chunk())
    }
    match left.len() {
        len if len != right.len() => false,
        33.. => left == right,
        16.. => same_ends::<16>(left, right),
        8.. => same_ends::<8>(left, right),
        4.. => same_ends::<4>(left, right),
        len @ 1.. => (left[0] == right[0]) & (left[len / 2] == right[len / 2]) & (left[len - 1] == right[len - 1]),
        0 => true,
    }
}

/// The digits of an integer that has at most eight and no sign, and how many they are.
#[inline(always)]
pub(super) fn short_decimal(int: i64) -> Option<([u8; 8], usize)> {
    if let Ok(int @ ..10_000) = u32::try_from(int) {
        let twos = (int / 100) | (int % 100) << 16;
        let tens = (twos * 103) >> 10 & 0x000f_000f;
        let digits = tens | (twos - tens * 10) << 8;
        let zeros = (digits | 1 << 24).trailing_zeros() / 8;
        return Some((u64::from((digits | 0x3030_3030) >> (8 * zeros)).to_le_bytes(), 4 - zeros as usize));
    }
    let int = Some(int as u64).filter(|&int| int < 100_000_000)?;
    // Each step halves the lanes of the word: four digits to a lane, then two, then one.
    let fours = (int / 10_000) | (int % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x0000_007f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    let digits = tens | (twos - tens * 10) << 8;
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    Some((((digits | 0x3030_3030_3030_3030) >> (8 * zeros)).to_le_bytes(), 8 - zeros as usize))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_agree_with_the_standard_library() {
        for int in (0..20_000).chain((0..100_000_000).step_by(9973)).chain([99_999_999]) {
            let (digits, len) = short_decimal(int).unwrap();
            assert_eq!(&digits[..len], int.to_string().as_bytes());
        }
        assert!(short_decimal(-1).is_none() && short_decimal(100_000_000).is_none());
    }

    #[test]
    fn any_byte_makes_a_difference() {
        for (len, at) in (1..40).flat_map(|len| (0..len).map(move |at| (len, at))) {
            let mut other = vec![7; len];
            assert!(same_bytes(&[7; 40][..len], &other) && !same_bytes(&[7; 40], &other));
            other[at] = 8;
            assert!(!same_bytes(&[7; 40][..len], &other));
        }
    }
}
