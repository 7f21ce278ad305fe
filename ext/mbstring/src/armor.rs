//! The deprecated "encodings" that write bytes or characters as ASCII.

use hathi_ext_strings::{base64_decode, base64_encode, quoted_printable_decode};

use crate::utf8;

#[derive(Clone, Copy, PartialEq)]
pub enum Armor {
    Base64,
    Uuencode,
    Entities,
    QuotedPrintable,
}

/// The entities of HTML 4, with their characters.
fn entities() -> impl Iterator<Item = (char, &'static str)> {
    hathi_ext_strings::html4_entities()
}

fn entity(text: &[u8]) -> Option<(char, usize)> {
    let name = str::from_utf8(&text[1..text.iter().take(16).position(|&byte| byte == b';')?]).ok()?;
    let character = match name.strip_prefix('#') {
        Some(number) => char::from_u32(
            number
                .strip_prefix(['x', 'X'])
                .map_or_else(|| number.parse(), |digits| u32::from_str_radix(digits, 16))
                .ok()?,
        ),
        None => entities().find(|known| known.1 == name).map(|known| known.0),
    };
    Some((character?, name.len() + 2))
}

fn uudecode(text: &[u8]) -> Vec<u8> {
    let lines = text.split(|&byte| byte == b'\n').skip_while(|line| !line.starts_with(b"begin ")).skip(1);
    let line = |line: &[u8]| {
        let digits: Vec<u32> = line.iter().map(|digit| u32::from(digit.wrapping_sub(b' ') & 63)).collect();
        let groups =
            digits.get(1..).unwrap_or_default().chunks_exact(4).flat_map(|group| {
                group.iter().fold(0, |bits, digit| bits << 6 | digit).to_be_bytes().into_iter().skip(1)
            });
        groups.take(digits.first().map_or(0, |&length| length as usize)).collect::<Vec<u8>>()
    };
    lines.take_while(|line| line.trim_ascii() != b"end").flat_map(line).collect()
}

fn uuencode(bytes: &[u8]) -> Vec<u8> {
    if bytes.is_empty() {
        return Vec::new();
    }
    let group = |group: &[u8]| {
        let bits = (0..3).fold(0, |bits, at| bits << 8 | u32::from(group.get(at).copied().unwrap_or(0)));
        [18, 12, 6, 0].map(|shift| b' ' + (bits >> shift & 63) as u8)
    };
    let lines = bytes
        .chunks(45)
        .flat_map(|line| [b' ' + line.len() as u8].into_iter().chain(line.chunks(3).flat_map(group)).chain(*b"\n"));
    b"begin 0644 filename\n".iter().copied().chain(lines).collect()
}

fn quote(bytes: &[u8]) -> Vec<u8> {
    let (mut out, mut column) = (Vec::new(), 0);
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'\r' if bytes.get(at + 1) == Some(&b'\n') => continue,
            b'\r' | b'\n' => out.extend(b"\r\n"),
            0 => out.push(0),
            _ => {
                if column >= 72 {
                    out.extend(b"=\r\n");
                    column = 0;
                }
                let text =
                    if byte.is_ascii() && byte != b'=' { char::from(byte).into() } else { format!("={byte:02X}") };
                out.extend(text.bytes());
                column += text.len();
                continue;
            }
        }
        column = 0;
    }
    out
}

impl Armor {
    pub fn advice(self) -> &'static str {
        match self {
            Self::Base64 => "Base64 via mbstring is deprecated; use base64_encode/base64_decode",
            Self::Uuencode => "Uuencode via mbstring is deprecated; use convert_uuencode/convert_uudecode",
            Self::Entities => {
                "HTML entities via mbstring is deprecated; use htmlspecialchars, htmlentities, or mb_encode_numericentity/mb_decode_numericentity"
            }
            Self::QuotedPrintable => {
                "QPrint via mbstring is deprecated; use quoted_printable_encode/quoted_printable_decode"
            }
        }
    }

    /// Appends the text as UTF-8. Bytes are the first 256 characters.
    pub fn decode(self, mut text: &[u8], out: &mut Vec<u8>) {
        let bytes = match self {
            Self::Base64 => {
                out.extend(
                    text.iter()
                        .filter(|byte| !byte.is_ascii_alphanumeric() && !b"+/= \t\r\n".contains(byte))
                        .map(|_| 0xff),
                );
                base64_decode(text, false).unwrap_or_default()
            }
            Self::Uuencode => uudecode(text),
            Self::QuotedPrintable => quoted_printable_decode(text),
            Self::Entities => {
                while let Some(&byte) = text.first() {
                    let (character, length) =
                        (byte == b'&').then(|| entity(text)).flatten().unwrap_or((byte.into(), 1));
                    utf8::push(out, Some(character));
                    text = &text[length..];
                }
                return;
            }
        };
        bytes.into_iter().for_each(|byte| utf8::push(out, Some(byte.into())));
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let bytes = || text.chars().map(|character| character as u8).collect::<Vec<u8>>();
        let named = |character: char| match entities().find(|known| !character.is_ascii() && known.0 == character) {
            _ if character.is_ascii() => character.into(),
            Some((_, name)) => format!("&{name};"),
            None => format!("&#{};", u32::from(character)),
        };
        match self {
            Self::Base64 => base64_encode(&bytes()).as_bytes().chunks(76).collect::<Vec<_>>().join(&b"\r\n"[..]),
            Self::Uuencode => uuencode(&bytes()),
            Self::QuotedPrintable => quote(&bytes()),
            Self::Entities => text.chars().map(named).collect::<String>().into(),
        }
    }
}
