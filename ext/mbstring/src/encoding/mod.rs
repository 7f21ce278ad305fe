//! The encodings, and conversion between each and UTF-8.

mod table;

use std::borrow::Cow;
use std::sync::LazyLock;

use encoding_rs as legacy;

pub use self::table::{ASCII, BINARY, ENCODINGS, UTF8};
use crate::armor::Armor;
use crate::japanese::{self, Escaped};
use crate::system::{Converter, Stop};
use crate::utf7::Flavor;
use crate::{hz, utf8};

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
    Iso2022Jp(Escaped),
    Hz,
    Armor(Armor),
    /// By its name in the C library.
    System(&'static str),
    Utf7(Flavor),
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Big,
    Little,
    /// As a leading byte order mark says, and big otherwise.
    Marked,
}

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

fn decode_by_system(name: &str, mut bytes: &[u8], out: &mut Vec<u8>) {
    let Some(mut converter) = Converter::new(name.as_bytes(), b"UTF-8") else {
        return bytes.iter().for_each(|&byte| utf8::push(out, byte.is_ascii().then_some(byte.into())));
    };
    while let Err(stop) = converter.feed(&mut bytes, out) {
        utf8::push(out, None);
        bytes = if stop == Stop::Incomplete { &[] } else { &bytes[1..] };
    }
    converter.finish(out).ok();
}

impl Encoding {
    pub fn armor(&self) -> Option<Armor> {
        if let Kind::Armor(armor) = self.kind { Some(armor) } else { None }
    }

    /// Whether what a byte means depends on escapes before it.
    pub fn has_state(&self) -> bool {
        matches!(
            self.kind,
            Kind::Iso2022Jp(_) | Kind::Utf7(_) | Kind::Hz | Kind::System("ISO-2022-JP-3" | "ISO-2022-KR")
        )
    }

    fn is_jis(&self) -> bool {
        matches!(self.name, "SJIS" | "EUC-JP")
    }

    /// Whether `encoding_rs` has the encoding only in the form that Windows gave it.
    fn differs_from_table(&self) -> bool {
        self.is_jis() || self.name == "ISO-8859-9"
    }

    fn character(&self, table: &'static legacy::Encoding, bytes: &[u8]) -> Option<char> {
        match bytes {
            [byte @ 0..0xa0] if byte.is_ascii() || self.name == "ISO-8859-9" => Some((*byte).into()),
            [0x80] | [0x87 | 0xeb..=0xff, _] if self.name == "SJIS" => None,
            [0xad | 0xf5..=0xff, _] if self.name == "EUC-JP" => None,
            _ => table
                .decode_without_bom_handling_and_without_replacement(bytes)?
                .chars()
                .next()
                .map(|found| if self.is_jis() { japanese::to_standard(found) } else { found }),
        }
    }

    /// How many bytes the character at the start of `bytes` has by its first, where that tells.
    pub fn length_at(&self, bytes: &[u8]) -> Option<usize> {
        let is_shift_jis = self.mime_name() == "Shift_JIS";
        Some(match (self.kind, bytes.first().copied().unwrap_or(0)) {
            (Kind::Ucs2(_), _) => 2,
            (Kind::Utf32(_), _) => 4,
            (Kind::Utf16(order), _)
                if bytes.get(usize::from(order == Order::Little)).is_some_and(|high| high & 0xfc == 0xd8) =>
            {
                4
            }
            (Kind::Utf16(_), _) => 2,
            _ if self.has_state() || self.armor().is_some() => return None,
            (Kind::Utf8, first) => {
                [0xc2, 0xe0, 0xf0].iter().filter(|&&least| (least..0xf8).contains(&first)).count() + 1
            }
            (Kind::Bytes(_) | Kind::System("CP850" | "ARMSCII-8"), _) | (_, ..0x81 | 0xff) => 1,
            (Kind::Legacy(table), _) if table.is_single_byte() => 1,
            (_, 0xa0..0xe0 | 0xfd..) if is_shift_jis => 1,
            (_, 0x8f) if self.mime_name() == "EUC-JP" || self.name == "CP51932" => 3,
            (_, 0x8e) if self.name == "EUC-TW" => 4,
            (_, first) if matches!(first, ..0x8e | 0x90..0xa1) && self.name.to_ascii_uppercase().starts_with("EUC") => {
                1
            }
            _ if self.name == "GB18030" && bytes.get(1).is_some_and(u8::is_ascii_digit) => 4,
            _ => 2,
        })
    }

    /// The bytes of each character, in an encoding without state.
    pub fn split<'a>(&self, mut bytes: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        std::iter::from_fn(move || {
            bytes.split_off(..self.length_at(bytes)?.min(bytes.len())).filter(|character| !character.is_empty())
        })
    }

    pub fn mime_name(&self) -> &'static str {
        match self.name {
            "SJIS" | "CP932" | "SJIS-win" | "SJIS-2004" => "Shift_JIS",
            "eucJP-win" | "EUC-JP-2004" => "EUC-JP",
            "HZ" => "HZ-GB-2312",
            "UUENCODE" => "x-uuencode",
            _ if matches!(self.kind, Kind::Iso2022Jp(_)) => "ISO-2022-JP",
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
            Kind::Iso2022Jp(flavor) => Some(flavor.encode(text)),
            Kind::Hz => Some(hz::encode(text)),
            Kind::Armor(armor) => Some(armor.encode(text)),
            Kind::System(name) => Converter::new(b"UTF-8", name.as_bytes())?.convert(text.as_bytes()).ok(),
            _ => None,
        }
    }

    #[inline]
    pub fn named(name: &[u8]) -> Option<&'static Self> {
        if name == b"UTF-8" {
            return Some(UTF8);
        }
        /// The names of each length. Where two encodings have one name, the one whose own it is comes first.
        static NAMES: LazyLock<Vec<Vec<(&str, &Encoding)>>> = LazyLock::new(|| {
            let own = ENCODINGS
                .iter()
                .flat_map(|one| [&one.name].into_iter().chain(one.aliases).map(move |&name| (name, one)));
            let mut names = Vec::new();
            for (name, one) in own.chain(ENCODINGS.iter().map(|one| (one.mime_name(), one))) {
                names.resize_with(names.len().max(name.len() + 1), Vec::new);
                names[name.len()].push((name, one));
            }
            names
        });
        let (_, encoding) =
            NAMES.get(name.len())?.iter().find(|(known, _)| known.as_bytes().eq_ignore_ascii_case(name))?;
        Some(encoding)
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
            Kind::Bytes(0xff) => return legacy::mem::decode_latin1(bytes).into_owned().into(),
            Kind::Bytes(last) => bytes.iter().map(|&byte| (byte <= last).then_some(byte.into())).for_each(push),
            Kind::Ucs2(order) => order.units(bytes, 2).map(|unit| char::from_u32(unit?)).for_each(push),
            Kind::Utf32(order) => order.units(bytes, 4).map(|unit| char::from_u32(unit?)).for_each(push),
            Kind::Utf16(order) => {
                const UNPAIRED: u32 = 0xd800;
                char::decode_utf16(order.units(bytes, 2).map(|unit| unit.unwrap_or(UNPAIRED) as u16))
                    .map(Result::ok)
                    .for_each(push);
            }
            Kind::Legacy(encoding) => match encoding
                .decode_without_bom_handling_and_without_replacement(bytes)
                .filter(|_| !self.differs_from_table())
            {
                Some(text) => return text.into_owned().into(),
                None => self.split(bytes).map(|bytes| self.character(encoding, bytes)).for_each(push),
            },
            Kind::Iso2022Jp(flavor) => {
                flavor.decode(bytes, &mut out);
            }
            Kind::Hz => hz::decode(bytes, &mut out),
            Kind::Armor(armor) => armor.decode(bytes, &mut out),
            Kind::System(name) => decode_by_system(name, bytes, &mut out),
            Kind::Utf7(flavor) => {
                flavor.decode(bytes, &mut out);
            }
        }
        out
    }

    pub fn is_valid(&self, bytes: &[u8]) -> bool {
        match self.kind {
            Kind::Iso2022Jp(flavor) if !flavor.decode(bytes, &mut Vec::new()) => false,
            Kind::Utf7(flavor) if !flavor.decode(bytes, &mut Vec::new()) => false,
            Kind::Ucs2(_) => bytes.len().is_multiple_of(2),
            Kind::Utf32(_) if self.name.starts_with("UCS") => bytes.len().is_multiple_of(4),
            _ => self.is_plain(bytes) || simdutf8::basic::from_utf8(&self.decode(bytes)).is_ok(),
        }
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
            Kind::Legacy(encoding) => match encoding.encode(
                if self.is_jis() { japanese::to_windows(character) } else { character }.encode_utf8(&mut [0; 4]),
            ) {
                (bytes, _, false) => out.extend_from_slice(&bytes),
                _ => return false,
            },
            Kind::Iso2022Jp(flavor) if !flavor.has(character) => return false,
            Kind::Hz if !character.is_ascii() && hz::code(character).is_none() => return false,
            Kind::System(_)
                if !character.is_ascii() && self.encode_whole(character.encode_utf8(&mut [0; 4])).is_none() =>
            {
                return false;
            }
            // These are collected as UTF-8, and encoded whole.
            Kind::Iso2022Jp(_) | Kind::Utf7(_) | Kind::Hz | Kind::Armor(_) | Kind::System(_) => {
                utf8::push(out, Some(character))
            }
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
        let whole = |text| match self.kind {
            Kind::Legacy(encoding) => {
                Some(encoding.encode(text)).filter(|(_, _, is_lossy)| !is_lossy).map(|(bytes, ..)| bytes)
            }
            Kind::Bytes(0xff) if legacy::mem::is_str_latin1(text) => Some(legacy::mem::encode_latin1_lossy(text)),
            Kind::System(_) => self.encode_whole(text).map(Cow::from),
            _ => None,
        };
        if let Some(bytes) = simdutf8::basic::from_utf8(text).ok().and_then(whole) {
            return bytes;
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
