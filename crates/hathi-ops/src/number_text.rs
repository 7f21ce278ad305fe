//! Numbers as text.

use std::fmt;
use std::io::Write;
use std::ops::Deref;

use hathi_heap::StrBuf;
use smallvec::SmallVec;

/// The precision that asks for the fewest digits that read back as the same float.
pub const SHORTEST: i32 = -1;

type Buffer = SmallVec<[u8; 32]>;

/// The decimal digits of a finite float's magnitude, which is `0.digits × 10^point`.
///
/// There are no trailing zeros, except that zero is the one digit `0` with `point` 1.
pub struct Digits {
    digits: Buffer,
    pub point: i32,
}

impl Digits {
    /// The fewest digits that identify `float`.
    pub fn shortest(float: f64) -> Self {
        Self::parse(ryu::Buffer::new().format_finite(float.abs()).as_bytes())
    }

    /// `float` correctly rounded to `count` significant digits, at least one.
    pub fn significant(float: f64, count: usize) -> Self {
        if count <= f64::DIGITS as usize && float.is_normal() {
            let shortest = Self::shortest(float);
            // The float and its shortest digits lie on one side of every tie, unless those digits are the tie.
            if shortest.get(count..) != Some(b"5") {
                return shortest.rounded(count.max(1));
            }
        }
        // No float has more significant digits than this.
        let count = count.clamp(1, 800);
        let mut text = Buffer::new();
        write!(text, "{:.*e}", count - 1, float.abs()).expect("writing to memory succeeds");
        Self::parse(&text)
    }

    fn rounded(mut self, count: usize) -> Self {
        let goes_up = self.get(count).is_some_and(|&digit| digit >= b'5');
        self.digits.truncate(count);
        while self.digits.last() == Some(if goes_up { &b'9' } else { &b'0' }) {
            self.digits.pop();
        }
        match self.digits.last_mut() {
            Some(last) => *last += u8::from(goes_up),
            None => (self.digits, self.point) = (Buffer::from_slice(b"1"), self.point + 1),
        }
        self
    }

    fn parse(text: &[u8]) -> Self {
        let (mantissa, exponent) = match text.iter().position(|&byte| byte == b'e') {
            Some(at) => (&text[..at], crate::str_to_int(&text[at + 1..]) as i32),
            None => (text, 0),
        };
        let whole = mantissa.iter().take_while(|&&byte| byte != b'.').count();
        let mut point = whole as i32 + exponent;
        let mut digits = Buffer::new();
        for &byte in mantissa {
            match byte {
                b'.' => {}
                b'0' if digits.is_empty() => point -= 1,
                digit => digits.push(digit),
            }
        }
        while digits.last() == Some(&b'0') {
            digits.pop();
        }
        if digits.is_empty() {
            digits.push(b'0');
            point = 1;
        }
        Self { digits, point }
    }
}

impl Deref for Digits {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        &self.digits
    }
}

/// A formatted float: ASCII bytes, which also implement `Display`.
pub struct FloatText(Buffer);

/// Most floats that are printed have three decimals at most, and then no shorter decimal reads back as them.
#[inline(always)]
fn thousandths(float: f64) -> Option<u64> {
    let count = (float * 1000.0 + 0.5) as i64;
    ((1..1_000_000_000_000_000).contains(&count) && count as f64 / 1000.0 == float).then_some(count as u64)
}

/// The shortest text of a float of everyday size, which has a point and no exponent.
fn plain((buffer, digits): &mut (ryu::Buffer, [u8; 16]), float: f64) -> Option<&[u8]> {
    if let Some(thousandths) = thousandths(float) {
        let (mut rest, mut start) = (thousandths, digits.len());
        while rest != 0 || start > digits.len() - 5 {
            start -= 1;
            if start == digits.len() - 4 {
                digits[start] = b'.';
            } else {
                (digits[start], rest) = (b'0' + (rest % 10) as u8, rest / 10);
            }
        }
        let zeros = digits.iter().rev().take(2).take_while(|&&digit| digit == b'0').count();
        return Some(&digits[start..digits.len() - zeros]);
    }
    (1e-4..1e15).contains(&float.abs()).then(|| buffer.format_finite(float).as_bytes())
}

/// Formats as `echo` and `var_dump` do, given the `precision` or `serialize_precision` setting.
pub fn format_float(float: f64, precision: i32) -> FloatText {
    let mut text = Buffer::new();
    if float.is_nan() {
        return FloatText(Buffer::from_slice(b"NAN"));
    }
    if float.is_sign_negative() {
        text.push(b'-');
    }
    if float.is_infinite() {
        text.extend_from_slice(b"INF");
        return FloatText(text);
    }
    if let Some(plain) = plain(&mut Default::default(), float)
        .filter(|plain| precision < 0 || (plain.len()..=f64::DIGITS as usize).contains(&(precision as usize)))
    {
        return FloatText(Buffer::from_slice(plain.strip_suffix(b".0").unwrap_or(plain)));
    }
    let (digits, widest) = match precision {
        ..0 => (Digits::shortest(float), 17),
        _ => (Digits::significant(float, precision.max(1) as usize), precision.max(1)),
    };
    if digits.point < -3 || digits.point > widest {
        text.extend_from_slice(&[digits[0], b'.']);
        text.extend_from_slice(if digits.len() > 1 { &digits[1..] } else { b"0" });
        text.extend_from_slice(if digits.point > 0 { b"E+" } else { b"E" });
        text.extend_from_slice(itoa::Buffer::new().format(digits.point - 1).as_bytes());
    } else if digits.point <= 0 {
        text.extend_from_slice(&b"0.000"[..2 + digits.point.unsigned_abs() as usize]);
        text.extend_from_slice(&digits);
    } else if let Some((whole, fraction @ [_, ..])) = digits.split_at_checked(digits.point as usize) {
        text.extend_from_slice(whole);
        text.push(b'.');
        text.extend_from_slice(fraction);
    } else {
        text.extend_from_slice(&digits);
        text.resize(text.len() + digits.point as usize - digits.len(), b'0');
    }
    FloatText(text)
}

/// Formats a finite float with exactly `places` decimals, correctly rounded.
pub fn format_fixed(float: f64, places: usize) -> FloatText {
    let mut text = Buffer::new();
    match scaled(float, places) {
        Some(mut rest) => {
            let (mut digits, mut start) = ([b'.'; 24], 24);
            while rest != 0 || start + places + usize::from(places > 0) >= digits.len() {
                start -= 1;
                if places == 0 || start + places + 1 != digits.len() {
                    (digits[start], rest) = (b'0' + (rest % 10) as u8, rest / 10);
                }
            }
            text = Buffer::from_slice(&digits[start..]);
        }
        None => write!(text, "{float:.places$}").expect("writing to memory succeeds"),
    }
    FloatText(text)
}

/// A positive float of everyday size times `10^places`, rounded exactly, with a tie going to the even number.
fn scaled(float: f64, places: usize) -> Option<u64> {
    let shift = 1075_u64.checked_sub(float.to_bits() >> 52).filter(|shift| (1..=116).contains(shift))?;
    let mantissa = float.to_bits() & ((1 << 52) - 1) | 1 << 52;
    let product = u128::from(mantissa) * u128::from(10_u64.checked_pow(places.try_into().ok()?)?);
    ((product + (1 << (shift - 1)) - 1 + (product >> shift & 1)) >> shift).try_into().ok()
}

/// The digits of `number` in a base from 2 to 36, in lower case, at the end of `digits`.
#[inline(always)]
pub fn format_radix(mut number: u64, base: u32, digits: &mut [u8; 64]) -> &mut [u8] {
    let (mut start, mut word) = (digits.len(), 0_u64);
    loop {
        start -= 1;
        let quotient = if base.is_power_of_two() { number >> base.trailing_zeros() } else { number / u64::from(base) };
        let digit = b"0123456789abcdefghijklmnopqrstuvwxyz"[(number - quotient * u64::from(base)) as usize];
        // Whole words are stored, since reading several narrow stores at once would wait for them.
        (number, word) = (quotient, word | u64::from(digit) << (8 * (start % 8)));
        if number == 0 || start % 8 == 0 {
            digits.as_chunks_mut().0[start / 8] = std::mem::take(&mut word).to_le_bytes();
        }
        if number == 0 {
            return &mut digits[start..];
        }
    }
}

/// Appends what [`format_float`] gives.
#[inline]
pub fn push_float(out: &mut StrBuf, float: f64, precision: i32) {
    match thousandths(float.abs()) {
        Some(count)
            if !(0..14).contains(&precision) && precision <= f64::DIGITS as i32 && count < 100_000_000_000_000 =>
        {
            out.push_first([b'-'], usize::from(float < 0.0));
            out.push_int((count / 1000) as i64);
            let [tenths, hundredths, last] =
                [count % 1000 / 100, count % 100 / 10, count % 10].map(|digit| digit as u8);
            let len = if last != 0 {
                4
            } else if hundredths != 0 {
                3
            } else {
                2 * usize::from(tenths != 0)
            };
            out.push_first([b'.', b'0' + tenths, b'0' + hundredths, b'0' + last], len);
        }
        _ => out.extend_from_slice(&format_float(float, precision)),
    }
}

impl FloatText {
    /// Adds `.0` to a whole number, so that it reads back as a float.
    pub fn with_fraction(mut self) -> Self {
        if self.0.iter().all(|&byte| byte.is_ascii_digit() || byte == b'-') {
            self.0.extend_from_slice(b".0");
        }
        self
    }
}

impl Deref for FloatText {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for FloatText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&String::from_utf8_lossy(&self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_shortest_digits_is_exact() {
        for step in 1..20_000_u32 {
            let (float, count) = (f64::from(step) / [7.0, 8.0, 1000.0, 0.3][step as usize % 4], 1 + step as usize % 15);
            let (quick, exact) =
                (Digits::significant(float, count), Digits::parse(format!("{:.*e}", count - 1, float).as_bytes()));
            assert_eq!((&*quick, quick.point), (&*exact, exact.point), "{float} to {count}");
        }
    }

    #[test]
    fn short_ways_agree_with_the_general_ones() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let float = (random.i64(..) >> random.u32(..64)) as f64 / [1.0, 8.0, 10.0, 1000.0, 7e9][random.usize(..5)];
            let (places, precision) = (random.usize(..22), random.i32(-1..18));
            assert_eq!(format_fixed(float, places).to_string(), format!("{float:.places$}"));
            let mut pushed = StrBuf::new();
            push_float(&mut pushed, float, precision);
            assert_eq!(*pushed, *format_float(float, precision), "{float} to {precision}");
        }
    }

    #[test]
    fn formats_as_php() {
        for (float, precision, expected) in [
            (0.1 + 0.2, 14, "0.3"),
            (0.1 + 0.2, SHORTEST, "0.30000000000000004"),
            (0.1, 17, "0.10000000000000001"),
            (1e14, 14, "1.0E+14"),
            (1e15, SHORTEST, "1000000000000000"),
            (1.5e17, SHORTEST, "1.5E+17"),
            (0.0001, 14, "0.0001"),
            (0.00001, 14, "1.0E-5"),
            (-0.0, 14, "-0"),
            (100.0, 14, "100"),
            (-12.5, 14, "-12.5"),
            (f64::NEG_INFINITY, 14, "-INF"),
        ] {
            assert_eq!(format_float(float, precision).to_string(), expected);
        }
    }
}
