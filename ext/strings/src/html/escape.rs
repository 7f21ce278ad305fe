//! Writing characters as entities, and reading them back.

use encoding_rs::Encoding;
use hathi_ops::Ranges;
use hathi_vm::prelude::*;

use super::entities::{Doctype, Names};

const HTML_SPECIALCHARS: i64 = 0;
const HTML_ENTITIES: i64 = 1;
const SINGLE_QUOTES: i64 = 1;
const ENT_COMPAT: i64 = 2;
pub const ENT_QUOTES: i64 = 3;
const ENT_IGNORE: i64 = 4;
const ENT_SUBSTITUTE: i64 = 8;
const ENT_DISALLOWED: i64 = 128;
const ENT_HTML401: i64 = 0;
const ENT_XML1: i64 = 16;
const ENT_XHTML: i64 = 32;
const ENT_HTML5: i64 = 48;

#[derive(Clone, Copy, PartialEq)]
enum Charset {
    Utf8,
    Latin1,

    Other(&'static Encoding),
}

impl Charset {
    #[inline]
    fn named(vm: &mut Vm, name: Option<&[u8]>) -> Result<Self> {
        if name == Some(b"UTF-8") { Ok(Self::Utf8) } else { Self::look_up(vm, name) }
    }

    fn look_up(vm: &mut Vm, name: Option<&[u8]>) -> Result<Self> {
        let given = name.filter(|name| !name.is_empty());
        let configured = if given.is_none() { vm.default_charset() } else { None };
        let Some(name) = given.or(configured.as_deref()).filter(|name| !name.eq_ignore_ascii_case(b"UTF-8")) else {
            return Ok(Self::Utf8);
        };
        if name.eq_ignore_ascii_case(b"ISO-8859-1") || name.eq_ignore_ascii_case(b"ISO8859-1") {
            return Ok(Self::Latin1);
        }
        let label: &[u8] = match &*name.to_ascii_lowercase() {
            b"1251" | b"win-1251" => b"cp1251",
            b"1252" => b"cp1252",
            b"932" | b"cp932" | b"sjis-win" => b"sjis",
            b"936" => b"gbk",
            b"950" => b"big5",
            b"eucjp" | b"eucjp-win" => b"euc-jp",
            b"macroman" => b"macintosh",
            b"koi8-ru" | b"koi8r" => b"koi8-r",
            _ => name,
        };
        match Encoding::for_label(label)
            .filter(|encoding| encoding.is_ascii_compatible() && *encoding != encoding_rs::UTF_8)
        {
            Some(encoding) => Ok(Self::Other(encoding)),
            None => {
                vm.warning(format!("Charset \"{}\" is not supported, assuming UTF-8", Shown(name))).map(|()| Self::Utf8)
            }
        }
    }

    fn is_multibyte(self) -> bool {
        matches!(self, Self::Other(encoding) if !encoding.is_single_byte())
    }

    /// The length of the first character of `text`, and that character unless it is malformed.
    fn first(self, text: &[u8]) -> (usize, Option<char>) {
        match self {
            Self::Utf8 if !text[0].is_ascii() => {
                let head = &text[..text.len().min(4)];
                let character = head.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
                let promised = if (0xc2..=0xf4).contains(&text[0]) { text[0].leading_ones() as usize } else { 1 };
                let strays = head.iter().take(promised).skip(1).take_while(|byte| matches!(byte, 0x80..=0xc1 | 0xf5..));
                (character.map_or(1 + strays.count(), char::len_utf8), character)
            }
            // Of an East Asian encoding only the shape matters, since its characters stay as they are.
            Self::Other(encoding) if self.is_multibyte() && !text[0].is_ascii() => {
                multibyte_length(encoding, text).map_or((1, None), |length| (length, Some(char::REPLACEMENT_CHARACTER)))
            }
            Self::Other(encoding) => {
                let decoded = |length| {
                    encoding.decode_without_bom_handling_and_without_replacement(text.get(..length)?)?.chars().next()
                };
                (1..=3).find_map(|length| Some((length, Some(decoded(length)?)))).unwrap_or((1, None))
            }
            _ => (1, Some(text[0].into())),
        }
    }

    fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Utf8 => Some(text.into()),
            Self::Latin1 => text.chars().map(|character| character.try_into().ok()).collect(),
            Self::Other(encoding) => {
                Some(encoding.encode(text)).filter(|(.., lossy)| !lossy).map(|(bytes, ..)| bytes.into())
            }
        }
    }
}

fn multibyte_length(encoding: &'static Encoding, text: &[u8]) -> Option<usize> {
    match (encoding.name(), text) {
        ("Shift_JIS", [0x81..=0x9f | 0xe0..=0xfc, 0x40..=0x7e | 0x80..=0xfc, ..]) => Some(2),
        ("Shift_JIS", [0xa1..=0xdf, ..]) => Some(1),
        ("EUC-JP", [0xa1..=0xfe | 0x8e, 0xa1..=0xfe, ..]) => Some(2),
        ("EUC-JP", [0x8f, 0xa1..=0xfe, 0xa1..=0xfe, ..]) => Some(3),
        ("EUC-JP" | "GBK", [0x80..=0x8d | 0x90..=0x9f, ..]) => Some(1),
        ("Big5", [0x81..=0xfe, 0x40..=0x7e | 0xa1..=0xfe, ..]) => Some(2),
        ("Big5", [0x80 | 0xff, ..]) => Some(1),
        ("GBK", [0xa1..=0xfe, 0xa1..=0xfe, ..]) => Some(2),
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct Flags(i64);

impl Flags {
    fn has(self, flag: i64) -> bool {
        self.0 & flag != 0
    }

    fn doctype(self) -> Doctype {
        [Doctype::Html4, Doctype::Xml, Doctype::Xhtml, Doctype::Html5][(self.0 & ENT_HTML5) as usize >> 4]
    }

    /// Whether the text is a quote that these flags leave alone.
    fn spares(self, text: &[u8]) -> bool {
        (text == b"\"" && !self.has(ENT_COMPAT)) || (text == b"'" && !self.has(SINGLE_QUOTES))
    }

    #[inline(always)]
    fn special(self, byte: u8) -> Option<&'static str> {
        match byte {
            _ if self.spares(&[byte]) => None,
            b'&' => Some("&amp;"),
            b'<' => Some("&lt;"),
            b'>' => Some("&gt;"),
            b'"' => Some("&quot;"),
            b'\'' if self.doctype() == Doctype::Html4 => Some("&#039;"),
            b'\'' => Some("&apos;"),
            _ => None,
        }
    }
}

enum Reference<'a> {
    Named(&'a str),
    Numeric(u32),
}

/// The character reference that starts `text`, and its length.
fn reference(text: &[u8]) -> Option<(Reference<'_>, usize)> {
    let (start, base) = match text {
        [b'&', b'#', b'x' | b'X', ..] => (3, Some(16)),
        [b'&', b'#', ..] => (2, Some(10)),
        _ => (1, None),
    };
    let end = start + text[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    let body = str::from_utf8(&text[start..end]).ok().filter(|_| text.get(end) == Some(&b';'))?;
    let found = match base {
        Some(base) => {
            Reference::Numeric(u32::from_str_radix(body, base).ok().filter(|&code| code <= char::MAX.into())?)
        }
        None => Reference::Named(body),
    };
    Some((found, end + 1))
}

const SPECIAL_OR_HIGH: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] = matches!(byte as u8, b'&' | b'<' | b'>' | b'"' | b'\'' | 0x80..);
        byte += 1;
    }
    table
};

/// The first byte that is special or not ASCII.
#[inline(always)]
fn first_suspect(text: &[u8]) -> Option<usize> {
    match text.len() {
        ..16 => text.iter().position(|&byte| SPECIAL_OR_HIGH[usize::from(byte)]),
        _ => hathi_ops::first_where(text, &Ranges([b"\x80\xff", b"\"\"", b"&'", b"<<", b">>"])),
    }
}

/// The entity for the first two characters together, and their length. The first has `first` bytes.
fn pair_entity(names: &Names, charset: Charset, text: &[u8], first: usize) -> Option<(usize, &'static str)> {
    let length = first + charset.first(text.get(first..).filter(|rest| !rest.is_empty())?).0;
    Some((length, names.get(str::from_utf8(&text[..length]).ok()?)?))
}

fn encode(string: &Str, flags: Flags, charset: Charset, names: Option<&Names>, double_encode: bool) -> Result<Str> {
    let doctype = flags.doctype();
    let checks_all = flags.has(ENT_DISALLOWED) || (names.is_some() && doctype == Doctype::Html5);
    let next_suspect = |rest: &[u8]| if checks_all && !rest.is_empty() { Some(0) } else { first_suspect(rest) };
    let replacement = if charset == Charset::Utf8 { "\u{fffd}" } else { "&#xFFFD;" };
    let is_reference = |text| match reference(text)? {
        (Reference::Named(name), length) => doctype.text_of(name).map(|_| length),
        (Reference::Numeric(code), length) => {
            (!flags.has(ENT_DISALLOWED) || doctype.allows_reference(code)).then_some(length)
        }
    };
    let mut out = StrBuf::new();
    let (mut at, mut copied) = (0, 0);
    while let Some(skipped) = next_suspect(&string[at..]) {
        let start = at + skipped;
        let rest = &string[start..];
        let (length, character) = charset.first(rest);
        at = start + length;
        let written = match character {
            None if flags.has(ENT_IGNORE) => [""; 3],
            None if flags.has(ENT_SUBSTITUTE) => [replacement, "", ""],
            None => return Ok(Str::empty()),
            Some('&') if !double_encode && let Some(length) = is_reference(rest) => {
                at = start + length;
                continue;
            }
            Some(_) if flags.spares(&rest[..1]) => continue,
            Some(_)
                if checks_all
                    && let Some((length, name)) = names.and_then(|names| pair_entity(names, charset, rest, length)) =>
            {
                at = start + length;
                ["&", name, ";"]
            }
            Some(_) if let Some(entity) = flags.special(rest[0]) => [entity, "", ""],
            Some(character) => match names.and_then(|names| names.get(&*character.encode_utf8(&mut [0; 4]))) {
                Some(name) => ["&", name, ";"],
                None if flags.has(ENT_DISALLOWED) && !doctype.allows(character) => [replacement, "", ""],
                None => continue,
            },
        };
        if copied == 0 {
            out = StrBuf::try_with_capacity(string.len() + 16)?;
        }
        out.append(&string[copied..start])?;
        written.iter().filter(|part| !part.is_empty()).try_for_each(|part| out.append(part.as_bytes()))?;
        copied = at;
    }
    if copied == 0 {
        return Ok(string.clone());
    }
    out.append(&string[copied..])?;
    Ok(out.finish())
}

/// Decodes the references whose text `accepts` passes.
fn decode(string: &Str, flags: Flags, charset: Charset, accepts: fn(Doctype, &Reference) -> bool) -> Result<Str> {
    let doctype = flags.doctype();
    let decoded = |text| {
        let (found, length) = reference(text).filter(|(found, _)| accepts(doctype, found))?;
        let bytes = match found {
            Reference::Named(name) => charset.encode(doctype.text_of(name)?),
            Reference::Numeric(0x0d) if doctype == Doctype::Html5 => None,
            Reference::Numeric(code) => {
                charset.encode(char::from_u32(code).filter(|&it| doctype.allows(it))?.encode_utf8(&mut [0; 4]))
            }
        };
        Some((bytes.filter(|bytes| !flags.spares(bytes))?, length))
    };
    let mut out = StrBuf::new();
    let mut copied = 0;
    hathi_ops::each_where(string, &hathi_ops::AnyOf([b'&']), |at| -> Result<()> {
        let rare;
        // The commonest are the same for every doctype and charset.
        let (bytes, length): (&[u8], _) = match string[at + 1..] {
            [b'l', b't', b';', ..] => (b"<", 4),
            [b'g', b't', b';', ..] => (b">", 4),
            [b'a', b'm', b'p', b';', ..] => (b"&", 5),
            _ => {
                rare = decoded(&string[at..]);
                let Some((bytes, length)) = &rare else { return Ok(()) };
                (bytes, *length)
            }
        };
        out.reserve(string.len() - copied)?;
        out.append(&string[copied..at])?;
        copied = at + length;
        Ok(out.append(bytes)?)
    })?;
    if copied == 0 {
        return Ok(string.clone());
    }
    out.append(&string[copied..])?;
    Ok(out.finish())
}

#[php_function(pure)]
pub fn htmlspecialchars(
    vm: &mut Vm,
    string: &Str,
    #[default(ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401)] flags: i64,
    #[default(null)] encoding: Option<&[u8]>,
    #[default(true)] double_encode: bool,
) -> Result<Str> {
    let (flags, charset) = (Flags(flags), Charset::named(vm, encoding)?);
    if flags.has(ENT_DISALLOWED) || !double_encode {
        return encode(string, flags, charset, None, double_encode);
    }
    let Some(first) = first_suspect(string) else { return Ok(string.clone()) };
    if !string[first..].is_ascii() && (charset != Charset::Utf8 || simdutf8::basic::from_utf8(string).is_err()) {
        return encode(string, flags, charset, None, double_encode);
    }
    // Where every character is sound, single bytes are all that changes.
    crate::escape_bytes(
        string,
        Ranges([b"\"\"", b"&'", b"<<", b">>"]),
        #[inline(always)]
        |out, byte| Ok(out.append(flags.special(byte).map_or(&[byte], str::as_bytes))?),
    )
}

#[php_function(pure)]
pub fn htmlentities(
    vm: &mut Vm,
    string: &Str,
    #[default(ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401)] flags: i64,
    #[default(null)] encoding: Option<&[u8]>,
    #[default(true)] double_encode: bool,
) -> Result<Str> {
    let charset = Charset::named(vm, encoding)?;
    if charset.is_multibyte() {
        vm.notice("Only basic entities substitution is supported for multi-byte encodings other than UTF-8; functionality is equivalent to htmlspecialchars")?;
    }
    encode(
        string,
        Flags(flags),
        charset,
        Flags(flags).doctype().names().filter(|_| !charset.is_multibyte()),
        double_encode,
    )
}

#[php_function(pure)]
fn htmlspecialchars_decode(
    string: &Str,
    #[default(ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401)] flags: i64,
) -> Result<Str> {
    decode(string, Flags(flags), Charset::Utf8, |doctype, found| match found {
        Reference::Named(name) => doctype.special(name).is_some(),
        Reference::Numeric(code) => u8::try_from(*code).is_ok_and(|byte| b"&<>\"'".contains(&byte)),
    })
}

#[php_function(pure)]
fn html_entity_decode(
    vm: &mut Vm,
    string: &Str,
    #[default(ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401)] flags: i64,
    #[default(null)] encoding: Option<&[u8]>,
) -> Result<Str> {
    if !string.contains(&b'&') {
        return Ok(string.clone());
    }
    decode(string, Flags(flags), Charset::named(vm, encoding)?, |_, _| true)
}

#[php_function]
fn get_html_translation_table(
    vm: &mut Vm,
    #[default(HTML_SPECIALCHARS)] table: i64,
    #[default(ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401)] flags: i64,
    #[default("UTF-8")] encoding: &[u8],
) -> Result<Array> {
    let (flags, charset) = (Flags(flags), Charset::named(vm, Some(encoding))?);
    let specials = b"\"&'<>".iter().filter_map(|&byte| Some((vec![byte], flags.special(byte)?.to_owned())));
    let names =
        flags.doctype().names().filter(|_| table != HTML_SPECIALCHARS && !charset.is_multibyte()).into_iter().flatten();
    let named = names.filter_map(|(text, name)| Some((charset.encode(text)?, format!("&{name};"))));
    let mut entries: Vec<_> = named.filter(|(text, _)| !flags.spares(text)).chain(specials).collect();
    entries.sort_by_key(|(text, _)| text[0].min(0x80));
    Ok(entries.into_iter().map(|(text, entity)| (Key::Str(Str::new(&text)), Value::from(entity))).collect())
}

php_exports! {
    functions: htmlspecialchars, htmlspecialchars_decode, html_entity_decode, htmlentities, get_html_translation_table;
    constants: HTML_SPECIALCHARS, HTML_ENTITIES, ENT_COMPAT, ENT_QUOTES, ENT_NOQUOTES = 0, ENT_IGNORE, ENT_SUBSTITUTE,
        ENT_DISALLOWED, ENT_HTML401, ENT_XML1, ENT_XHTML, ENT_HTML5;
}
