//! Bytes as text: hexadecimal, Base64 and quoted-printable; and Latin-1 as UTF-8.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64_simd::Out;
use hathi_vm::prelude::*;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Two digits, whose letters start at `ten`.
#[inline(always)]
fn hex_digits(byte: u8, ten: u8) -> [u8; 2] {
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { ten - 10 };
    [digit(byte >> 4), digit(byte & 15)]
}

/// `marker` and the byte in upper-case hexadecimal, as in `%2F`.
#[inline(always)]
pub(crate) fn hex_escape(marker: u8, byte: u8) -> [u8; 3] {
    let [high, low] = hex_digits(byte, b'A');
    [marker, high, low]
}

/// The byte that the first two of `digits` spell.
#[inline(always)]
pub(crate) fn hex_byte(digits: &[u8]) -> Option<u8> {
    let nibble = |digit: u8| digit.is_ascii_hexdigit().then_some((digit & 15) + 9 * (digit >> 6));
    let &[high, low] = digits.first_chunk()?;
    Some(nibble(high)? << 4 | nibble(low)?)
}

#[php_function(pure)]
pub fn bin2hex(string: &[u8]) -> Result<Str> {
    Ok(Str::mapped(string, |byte| hex_digits(byte, b'a'))?)
}

#[php_function(pure, or_false)]
fn hex2bin(vm: &mut Vm, string: &[u8]) -> Result<Option<Str>> {
    let (pairs, []) = string.as_chunks::<2>() else {
        return vm.warning("Hexadecimal input string must have an even length").map(|()| None);
    };
    let mut bytes = zeros(pairs.len())?;
    for (byte, digits) in bytes.iter_mut().zip(pairs) {
        let Some(decoded) = hex_byte(digits) else {
            return vm.warning("Input string must be hexadecimal string").map(|()| None);
        };
        *byte = decoded;
    }
    Ok(Some(bytes.finish()))
}

#[inline(always)]
fn zeros(length: usize) -> Result<StrBuf> {
    let mut out = StrBuf::try_with_capacity(length)?;
    out.resize(length, 0);
    Ok(out)
}

pub fn base64_encode(bytes: &[u8]) -> String {
    base64_simd::STANDARD.encode_to_string(bytes)
}

#[php_function(pure, name = "base64_encode")]
fn encode_in_heap(string: &[u8]) -> Result<Str> {
    let mut out = zeros(string.len().div_ceil(3) * 4)?;
    let _ = base64_simd::STANDARD.encode(string, Out::from_slice(&mut out));
    Ok(out.finish())
}

#[php_function(pure, or_false, name = "base64_decode")]
fn decode_in_heap(string: &[u8], #[default(false)] strict: bool) -> Result<Option<Str>> {
    let mut out = zeros(string.len().div_ceil(4) * 3)?;
    if let Ok(length) = base64_simd::STANDARD.decode(string, Out::from_slice(&mut out)).map(|bytes| bytes.len()) {
        out.truncate(length);
        return Ok(Some(out.finish()));
    }
    Ok(base64_decode(string, strict).map(Str::from))
}

/// Reads Base64 with all the liberties that PHP allows.
pub fn base64_decode(string: &[u8], strict: bool) -> Option<Vec<u8>> {
    let is_kept = |byte: &u8| match strict {
        true => !matches!(byte, b' ' | b'\t' | b'\r' | b'\n'),
        false => byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/'),
    };
    let mut symbols: Vec<u8> = string.iter().copied().filter(is_kept).collect();
    if !strict && symbols.len() % 4 == 1 {
        symbols.pop();
    }
    let is_half_padded = symbols.ends_with(b"=") && !symbols.len().is_multiple_of(4);
    BASE64.decode(symbols).ok().filter(|_| !is_half_padded)
}

#[php_function(pure)]
fn quoted_printable_encode(mut string: &[u8]) -> Result<Str> {
    const LINE: usize = 75;
    let mut out = StrBuf::try_with_capacity(string.len())?;
    let mut column = 0;
    while let Some((&byte, rest)) = string.split_first() {
        string = rest;
        if byte == b'\r' && rest.starts_with(b"\n") {
            out.append(b"\r\n")?;
            (string, column) = (&rest[1..], 0);
            continue;
        }
        let is_plain = matches!(byte, b'!'..=b'<' | b'>'..=b'~') || (byte == b' ' && !rest.starts_with(b"\r"));
        let text = if is_plain { &[byte][..] } else { &hex_escape(b'=', byte) };
        // The rest of a UTF-8 sequence has to fit on the line too.
        let following = match byte {
            0x80..=0xdf => 3,
            0xe0..=0xef => 6,
            0xf0..=0xf4 => 9,
            _ => 0,
        };
        if column + text.len() + following > LINE {
            out.append(b"=\r\n")?;
            column = 0;
        }
        out.append(text)?;
        column += text.len();
    }
    Ok(out.finish())
}

#[php_function(pure)]
pub fn quoted_printable_decode(mut string: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(string.len());
    while let Some((&byte, rest)) = string.split_first() {
        let decoded;
        (decoded, string) = match (byte, hex_byte(rest)) {
            (b'=', Some(decoded)) => (Some(decoded), &rest[2..]),
            (b'=', None) => match &rest[rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()..] {
                [b'\r', b'\n', after @ ..] | [b'\r' | b'\n', after @ ..] | after @ [] => (None, after),
                _ => (Some(byte), rest),
            },
            _ => (Some(byte), rest),
        };
        out.extend(decoded);
    }
    out
}

#[php_function(pure)]
fn convert_uuencode(string: &[u8]) -> Vec<u8> {
    let digit = |six_bits: u32| if six_bits & 63 == 0 { b'`' } else { b' ' + (six_bits & 63) as u8 };
    let mut out = Vec::new();
    for line in string.chunks(45).chain([&[][..]]) {
        out.push(digit(line.len() as u32));
        for group in line.chunks(3) {
            let bits = group.iter().chain(&[0, 0]).take(3).fold(0, |bits, &byte| bits << 8 | u32::from(byte));
            out.extend([18, 12, 6, 0].map(|shift| digit(bits >> shift)));
        }
        out.push(b'\n');
    }
    out
}

#[php_function(or_false)]
fn convert_uudecode(vm: &mut Vm, string: &[u8]) -> Result<Option<Vec<u8>>> {
    let six_bits = |digit: u8| u32::from(digit.wrapping_sub(b' ') & 63);
    let mut out = Vec::new();
    for (&count, digits) in string.split(|&byte| byte == b'\n').map_while(<[u8]>::split_first) {
        let groups = digits
            .as_chunks::<4>()
            .0
            .iter()
            .map(|group| group.iter().fold(0, |bits, &digit| bits << 6 | six_bits(digit)));
        let expected = out.len() + six_bits(count) as usize;
        out.extend(groups.flat_map(|bits| bits.to_be_bytes().into_iter().skip(1)).take(six_bits(count) as usize));
        if out.len() < expected {
            return vm.warning("Argument #1 ($data) is not a valid uuencoded string").map(|()| None);
        }
    }
    Ok((!string.is_empty()).then_some(out))
}

#[php_function(deprecated(since = "8.2", note = "visit the php.net documentation for various alternatives"))]
fn utf8_encode(string: &[u8]) -> Vec<u8> {
    string.iter().copied().map(char::from).collect::<String>().into_bytes()
}

#[php_function(deprecated(since = "8.2", note = "visit the php.net documentation for various alternatives"))]
fn utf8_decode(string: &[u8]) -> Vec<u8> {
    String::from_utf8_lossy(string).chars().map(|character| u8::try_from(character).unwrap_or(b'?')).collect()
}

php_exports! {
    functions: encode_in_heap, decode_in_heap, bin2hex, hex2bin, utf8_encode, utf8_decode, quoted_printable_decode,
        quoted_printable_encode, convert_uuencode, convert_uudecode;
}
