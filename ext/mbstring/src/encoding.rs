//! The encodings, and conversion between each and UTF-8.

use std::borrow::Cow;

use encoding_rs as legacy;

use crate::utf7::Flavor;
use crate::utf8;

pub struct Encoding {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Utf8,
    /// Each byte up to this one is its own code point.
    Bytes(u8),
    Ucs2(Order),
    Utf16(Order),
    Utf32(Order),
    Legacy(&'static legacy::Encoding),
    /// Escape sequences switch between character sets.
    Iso2022Jp,
    Utf7(Flavor),
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Big,
    Little,
    /// As a leading byte order mark says, and big otherwise.
    Marked,
}

macro_rules! encodings {
    ($($name:literal $(| $alias:literal)* => $kind:expr,)*) => {
        &[$(Encoding { name: $name, aliases: &[$($alias),*], kind: $kind }),*]
    };
}

pub static ENCODINGS: &[Encoding] = encodings! {
    "UTF-8" | "utf8" => Kind::Utf8,
    "ASCII" | "ANSI_X3.4-1968" | "iso-ir-6" | "ANSI_X3.4-1986" | "ISO_646.irv:1991" | "US-ASCII" | "ISO646-US" | "us"
        | "IBM367" | "IBM-367" | "cp367" | "csASCII" => Kind::Bytes(0x7f),
    "8bit" | "binary" => Kind::Bytes(0xff),
    "7bit" => Kind::Bytes(0x7f),
    "ISO-8859-1" | "ISO8859-1" | "latin1" => Kind::Bytes(0xff),
    "UCS-4" | "UCS4" => Kind::Utf32(Order::Marked),
    "UCS-4BE" => Kind::Utf32(Order::Big),
    "UCS-4LE" => Kind::Utf32(Order::Little),
    "UCS-2" | "UCS2" => Kind::Ucs2(Order::Marked),
    "UCS-2BE" => Kind::Ucs2(Order::Big),
    "UCS-2LE" => Kind::Ucs2(Order::Little),
    "UTF-32" | "utf32" => Kind::Utf32(Order::Marked),
    "UTF-32BE" => Kind::Utf32(Order::Big),
    "UTF-32LE" => Kind::Utf32(Order::Little),
    "UTF-16" | "utf16" => Kind::Utf16(Order::Marked),
    "UTF-16BE" => Kind::Utf16(Order::Big),
    "UTF-16LE" => Kind::Utf16(Order::Little),
    "UTF-7" | "utf7" => Kind::Utf7(Flavor::Standard),
    "UTF7-IMAP" | "mUTF-7" => Kind::Utf7(Flavor::Imap),
    "EUC-JP" | "EUC" | "EUC_JP" | "eucJP" | "X-EUC-JP" => Kind::Legacy(&legacy::EUC_JP_INIT),
    "eucJP-win" | "eucJP-open" | "eucJP-ms" => Kind::Legacy(&legacy::EUC_JP_INIT),
    "CP51932" => Kind::Legacy(&legacy::EUC_JP_INIT),
    "JIS" => Kind::Iso2022Jp,
    "ISO-2022-JP" => Kind::Iso2022Jp,
    "CP50220" => Kind::Iso2022Jp,
    "EUC-CN" | "CN-GB" | "EUC_CN" | "eucCN" | "GB2312" => Kind::Legacy(&legacy::GBK_INIT),
    "CP950" => Kind::Legacy(&legacy::BIG5_INIT),
    "ISO-8859-9" | "ISO8859-9" | "latin5" => Kind::Legacy(&legacy::WINDOWS_1254_INIT),
    "Windows-1250" | "CP1250" => Kind::Legacy(&legacy::WINDOWS_1250_INIT),
    "SJIS" | "SHIFT-JIS" | "Shift_JIS" => Kind::Legacy(&legacy::SHIFT_JIS_INIT),
    "CP932" | "MS932" | "Windows-31J" | "SJIS-win" => Kind::Legacy(&legacy::SHIFT_JIS_INIT),
    "GB18030" | "gb-18030" => Kind::Legacy(&legacy::GB18030_INIT),
    "CP936" | "CP-936" | "GBK" => Kind::Legacy(&legacy::GBK_INIT),
    "BIG-5" | "BIG5" | "CN-BIG5" => Kind::Legacy(&legacy::BIG5_INIT),
    "EUC-KR" | "EUC_KR" | "eucKR" => Kind::Legacy(&legacy::EUC_KR_INIT),
    "UHC" | "CP949" => Kind::Legacy(&legacy::EUC_KR_INIT),
    "Windows-1251" | "CP1251" | "CP-1251" => Kind::Legacy(&legacy::WINDOWS_1251_INIT),
    "Windows-1252" | "cp1252" => Kind::Legacy(&legacy::WINDOWS_1252_INIT),
    "Windows-1254" | "CP1254" | "CP-1254" => Kind::Legacy(&legacy::WINDOWS_1254_INIT),
    "ISO-8859-2" | "ISO8859-2" | "latin2" => Kind::Legacy(&legacy::ISO_8859_2_INIT),
    "ISO-8859-3" | "ISO8859-3" | "latin3" => Kind::Legacy(&legacy::ISO_8859_3_INIT),
    "ISO-8859-4" | "ISO8859-4" | "latin4" => Kind::Legacy(&legacy::ISO_8859_4_INIT),
    "ISO-8859-5" | "ISO8859-5" | "cyrillic" => Kind::Legacy(&legacy::ISO_8859_5_INIT),
    "ISO-8859-6" | "ISO8859-6" | "arabic" => Kind::Legacy(&legacy::ISO_8859_6_INIT),
    "ISO-8859-7" | "ISO8859-7" | "greek" => Kind::Legacy(&legacy::ISO_8859_7_INIT),
    "ISO-8859-8" | "ISO8859-8" | "hebrew" => Kind::Legacy(&legacy::ISO_8859_8_INIT),
    "ISO-8859-10" | "ISO8859-10" | "latin6" => Kind::Legacy(&legacy::ISO_8859_10_INIT),
    "ISO-8859-13" | "ISO8859-13" => Kind::Legacy(&legacy::ISO_8859_13_INIT),
    "ISO-8859-14" | "ISO8859-14" | "latin8" => Kind::Legacy(&legacy::ISO_8859_14_INIT),
    "ISO-8859-15" | "ISO8859-15" | "LATIN9" => Kind::Legacy(&legacy::ISO_8859_15_INIT),
    "ISO-8859-16" | "ISO8859-16" => Kind::Legacy(&legacy::ISO_8859_16_INIT),
    "CP866" | "CP-866" | "IBM866" => Kind::Legacy(&legacy::IBM866_INIT),
    "KOI8-R" | "KOI8R" => Kind::Legacy(&legacy::KOI8_R_INIT),
    "KOI8-U" | "KOI8U" => Kind::Legacy(&legacy::KOI8_U_INIT),
};

pub static UTF8: &Encoding = &ENCODINGS[0];
pub static ASCII: &Encoding = &ENCODINGS[1];
static BINARY: &Encoding = &ENCODINGS[2];

impl Order {
    /// The code units of `size` bytes, with `None` for an incomplete last one.
    fn units(self, mut bytes: &[u8], size: usize) -> impl Iterator<Item = Option<u32>> {
        let read = move |unit: &[u8], order| {
            let shift_in = |code: u32, &byte: &u8| code << 8 | u32::from(byte);
            (unit.len() == size).then(|| {
                if order == Self::Little { unit.iter().rfold(0, shift_in) } else { unit.iter().fold(0, shift_in) }
            })
        };
        let is_mark = |order: &Self| {
            self == Self::Marked && bytes.get(..size).and_then(|unit| read(unit, *order)) == Some(0xfeff)
        };
        let marked = [Self::Big, Self::Little].into_iter().find(is_mark);
        bytes = &bytes[marked.map_or(0, |_| size)..];
        bytes.chunks(size).map(move |unit| read(unit, marked.unwrap_or(self)))
    }

    fn write(self, out: &mut Vec<u8>, unit: u32, size: usize) {
        match self {
            Self::Little => out.extend(&unit.to_le_bytes()[..size]),
            _ => out.extend(&unit.to_be_bytes()[4 - size..]),
        }
    }
}

fn decode_legacy(encoding: &'static legacy::Encoding, bytes: &[u8]) -> impl Iterator<Item = Option<char>> {
    let characters: Vec<char> = encoding.decode_without_bom_handling(bytes).0.chars().collect();
    characters.into_iter().map(|character| (character != char::REPLACEMENT_CHARACTER).then_some(character))
}

impl Encoding {
    pub fn mime_name(&self) -> &'static str {
        match self.name {
            "SJIS" | "CP932" => "Shift_JIS",
            "eucJP-win" | "CP51932" => "EUC-JP",
            "JIS" | "CP50220" => "ISO-2022-JP",
            "ASCII" => "US-ASCII",
            "BIG-5" | "CP950" => "BIG5",
            "EUC-CN" => "CN-GB",
            name => name,
        }
    }

    /// A whole text in an encoding that has state, or `None` in any other.
    fn encode_whole(&self, text: &str) -> Option<Vec<u8>> {
        match self.kind {
            Kind::Utf7(flavor) => Some(flavor.encode(text)),
            Kind::Iso2022Jp => Some(legacy::ISO_2022_JP.encode(text).0.into_owned()),
            _ => None,
        }
    }

    #[inline]
    pub fn named(name: &[u8]) -> Option<&'static Self> {
        if name == b"UTF-8" {
            return Some(UTF8);
        }
        let is_name = |known: &&str| known.as_bytes().eq_ignore_ascii_case(name);
        ENCODINGS.iter().find(|encoding| is_name(&encoding.name) || encoding.aliases.iter().any(is_name))
    }

    #[inline]
    pub fn is_utf8(&self) -> bool {
        matches!(self.kind, Kind::Utf8)
    }

    /// An encoding with the same character boundaries, which converts any single byte back unchanged.
    #[inline]
    pub fn for_slicing(&'static self) -> &'static Self {
        match self.kind {
            Kind::Bytes(_) => BINARY,
            Kind::Legacy(encoding) if encoding.is_single_byte() => BINARY,
            _ => self,
        }
    }

    /// `bytes` as UTF-8, in which what was malformed is malformed still.
    #[inline]
    pub fn decode<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        if self.is_utf8() || self.is_plain(bytes) { bytes.into() } else { self.transcode(bytes).into() }
    }

    /// Whether `bytes` are the same here as in UTF-8 because they are ASCII.
    fn is_plain(&self, bytes: &[u8]) -> bool {
        matches!(self.kind, Kind::Utf8 | Kind::Bytes(_) | Kind::Legacy(_)) && bytes.is_ascii()
    }

    fn transcode(&self, bytes: &[u8]) -> Vec<u8> {
        let mut out = Vec::with_capacity(bytes.len());
        let push = |character| utf8::push(&mut out, character);
        match self.kind {
            Kind::Utf8 => utf8::decode(bytes).for_each(push),
            Kind::Bytes(last) => bytes.iter().map(|&byte| (byte <= last).then_some(byte.into())).for_each(push),
            Kind::Ucs2(order) => order.units(bytes, 2).map(|unit| char::from_u32(unit?)).for_each(push),
            Kind::Utf32(order) => order.units(bytes, 4).map(|unit| char::from_u32(unit?)).for_each(push),
            Kind::Utf16(order) => {
                const UNPAIRED: u32 = 0xd800;
                char::decode_utf16(order.units(bytes, 2).map(|unit| unit.unwrap_or(UNPAIRED) as u16))
                    .map(Result::ok)
                    .for_each(push);
            }
            Kind::Legacy(encoding) => decode_legacy(encoding, bytes).for_each(push),
            Kind::Iso2022Jp => decode_legacy(legacy::ISO_2022_JP, bytes).for_each(push),
            Kind::Utf7(flavor) => flavor.decode(bytes, &mut out),
        }
        out
    }

    pub fn is_valid(&self, bytes: &[u8]) -> bool {
        bytes.is_ascii() && self.is_plain(bytes) || simdutf8::basic::from_utf8(&self.decode(bytes)).is_ok()
    }

    /// Appends a character, and says whether this encoding has it.
    fn write(&self, out: &mut Vec<u8>, character: char) -> bool {
        let code = u32::from(character);
        match self.kind {
            Kind::Utf8 => utf8::push(out, Some(character)),
            Kind::Bytes(last) if code <= last.into() => out.push(code as u8),
            Kind::Ucs2(order) if code <= 0xffff => order.write(out, code, 2),
            Kind::Utf16(order) => {
                character.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| order.write(out, unit.into(), 2))
            }
            Kind::Utf32(order) => order.write(out, code, 4),
            Kind::Legacy(encoding) => match encoding.encode(character.encode_utf8(&mut [0; 4])) {
                (bytes, _, false) => out.extend_from_slice(&bytes),
                _ => return false,
            },
            Kind::Iso2022Jp if legacy::ISO_2022_JP.encode(character.encode_utf8(&mut [0; 4])).2 => return false,
            // These are collected as UTF-8, and encoded whole.
            Kind::Iso2022Jp | Kind::Utf7(_) => utf8::push(out, Some(character)),
            Kind::Bytes(_) | Kind::Ucs2(_) => return false,
        }
        true
    }

    /// UTF-8 `text` in this encoding. `substitute` gives the text for a character that it lacks, or
    /// for a malformed sequence.
    pub fn encode<'a>(&self, text: &'a [u8], mut substitute: impl FnMut(Option<char>) -> String) -> Cow<'a, [u8]> {
        if self.is_plain(text) || (self.is_utf8() && self.is_valid(text)) {
            return text.into();
        }
        let mut out = Vec::with_capacity(text.len());
        for character in utf8::decode(text) {
            if !character.is_some_and(|character| self.write(&mut out, character)) {
                for replacement in substitute(character).chars() {
                    let _ = self.write(&mut out, replacement) || self.write(&mut out, '?');
                }
            }
        }
        str::from_utf8(&out).ok().and_then(|text| self.encode_whole(text)).unwrap_or(out).into()
    }
}
