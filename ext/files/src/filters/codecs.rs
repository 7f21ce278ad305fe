//! The built-in filters.

use hathi_ext_mbstring::{Converter, Stop};
use hathi_ext_strings::{base64_decode, base64_encode, quoted_printable_decode, str_rot13};
use hathi_ext_zlib::{Engine, Flush, Settings, ZLIB_ENCODING_RAW};
use hathi_vm::prelude::*;

use super::Pass;

/// Converts what it can of the bytes so far and leaves the rest, unless the stream is closing.
pub type Codec = Box<dyn FnMut(&mut Vec<u8>, Pass) -> Result<Vec<u8>, &'static str>>;

pub const NAMES: [&str; 7] =
    ["zlib.*", "convert.iconv.*", "string.rot13", "string.toupper", "string.tolower", "convert.*", "dechunk"];
const INVALID: &str = "invalid byte sequence";

/// Takes all but the last `kept` bytes, or all if closing.
fn take(held: &mut Vec<u8>, kept: usize, pass: Pass) -> Vec<u8> {
    held.drain(..held.len() - if pass == Pass::Closing { 0 } else { kept }).collect()
}

/// Decodes quoted-printable text. After a malformed escape, the next bytes are still taken as following `=`.
fn unquote(held: &mut Vec<u8>, pass: Pass) -> std::result::Result<Vec<u8>, &'static str> {
    let mut unfinished = 0;
    for escape in held.split(|&byte| byte == b'=').skip(1) {
        let blanks = escape.iter().take_while(|byte| b" \t".contains(byte)).count();
        unfinished = match (escape, &escape[blanks..]) {
            _ if unfinished > 0 => usize::MAX,
            ([high, low, ..], _) if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => 0,
            ([_], _) | (_, [] | [b'\r']) => escape.len() + 1,
            (_, [b'\r' | b'\n', ..]) => 0,
            _ => usize::MAX,
        };
    }
    if unfinished == usize::MAX {
        *held = vec![b'='];
        return Err(INVALID);
    }
    Ok(quoted_printable_decode(&take(held, unfinished, pass)))
}

fn bytewise(change: fn(&[u8]) -> Vec<u8>) -> Codec {
    Box::new(move |held, _| Ok(change(&std::mem::take(held))))
}

/// The `line-length` and `line-break-chars` options.
struct Lines {
    width: usize,
    ending: Str,
    column: usize,
}

impl Lines {
    fn from_options(vm: &mut Vm, options: &Array) -> Result<Self> {
        let width = options.get("line-length").map_or(Ok(0), |width| vm.to_int(&width.deref_value()))?;
        let ending = options.get("line-break-chars").map(|ending| vm.to_str(&ending.deref_value())).transpose()?;
        let ending = ending.unwrap_or_else(|| if width >= 4 { "\r\n" } else { "" }.into());
        Ok(Self { width: if width >= 4 { width as usize } else { usize::MAX }, ending, column: 0 })
    }

    /// Appends `text`, on a new line if it and the `marker` that ends a line would not fit.
    fn write(&mut self, out: &mut Vec<u8>, text: &[u8], marker: &[u8]) {
        if self.column + text.len() + marker.len() > self.width {
            out.extend([marker, &self.ending].concat());
            self.column = 0;
        }
        out.extend(text);
        self.column += text.len();
    }
}

fn quoted_printable(mut lines: Lines, is_binary: bool) -> Codec {
    Box::new(move |held, _| {
        let (bytes, mut out) = (std::mem::take(held), Vec::new());
        let mut rest = &bytes[..];
        while let Some((&byte, after)) = rest.split_first() {
            let ends_line = |text: &[u8]| !is_binary && !lines.ending.is_empty() && text.starts_with(&lines.ending);
            if ends_line(rest) {
                out.extend(rest.split_off(..lines.ending.len()).unwrap_or_default());
                lines.column = 0;
                continue;
            }
            let blanks = after.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            match byte {
                b'!'..=b'<' | b'>'..=b'~' => lines.write(&mut out, &[byte], b"="),
                b' ' | b'\t' if !is_binary && !ends_line(&after[blanks..]) => lines.write(&mut out, &[byte], b"="),
                _ => lines.write(&mut out, format!("={byte:02X}").as_bytes(), b"="),
            }
            rest = after;
        }
        Ok(out)
    })
}

/// HTTP's chunked transfer coding. From a malformed chunk on, bytes pass unchanged.
fn dechunk(held: &mut Vec<u8>, pass: Pass) -> Result<Vec<u8>, &'static str> {
    let mut out = Vec::new();
    while let Some(end) = held.iter().position(|&byte| byte == b'\n') {
        let digits = held.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        match str::from_utf8(&held[..digits]).ok().and_then(|digits| usize::from_str_radix(digits, 16).ok()) {
            None if held[..end].trim_ascii().is_empty() => drop(held.drain(..=end)),
            None => out.append(held),
            Some(0) => {
                *held = b"0\n".into();
                return Ok(out);
            }
            Some(size) if size < held.len() - end || pass == Pass::Closing => {
                out.extend(held.drain(..held.len().min(size.saturating_add(end + 1))).skip(end + 1));
            }
            Some(_) => break,
        }
    }
    out.extend(take(held, held.len(), pass));
    Ok(out)
}

/// `usual` is how it flushes after each piece, and `asked` how it does when the stream is flushed.
pub fn zlib(mut engine: Engine, usual: Flush, asked: Flush) -> Codec {
    Box::new(move |held, pass| match std::mem::take(held) {
        _ if engine.has_ended() => Ok(Vec::new()),
        bytes => engine.run(
            &bytes,
            match pass {
                Pass::Normal => usual,
                Pass::Flushing => asked,
                Pass::Closing => Flush::FINISH,
            },
            usize::MAX,
        ),
    })
}

fn zlib_filter(vm: &mut Vm, compresses: bool, params: &Value) -> Result<Option<Codec>> {
    let options =
        if params.as_array().is_some() || params.as_object().is_some() { vm.to_array(params)? } else { Array::new() };
    let mut option = |given: Option<Value>, default, range: std::ops::RangeInclusive<i64>, complaint: &str| match given
        .map(|given| vm.to_int(&given))
        .transpose()?
    {
        Some(value) if !range.contains(&value) => vm.warning(format!("{complaint} ({value})")).map(|()| default),
        value => Ok(value.unwrap_or(default)),
    };
    let named = |name| options.get(name).map(|value| value.deref_value());
    let widest = if compresses { 31 } else { 47 };
    let window = option(named("window"), ZLIB_ENCODING_RAW, -15..=widest, "Invalid parameter given for window size")?;
    if !compresses {
        return Ok(Engine::decompressor(window, b"").map(|engine| zlib(engine, Flush::SYNC, Flush::SYNC)));
    }
    let memory = option(named("memory"), 9, 1..=9, "Invalid parameter given for memory level")? as i32;
    let level = named("level").or(Number::of(params).map(Value::from));
    let level = option(level, -1, -1..=9, "Invalid compression level specified.")?;
    Ok(Engine::compressor(Settings { memory, ..Settings::new(window, level) }, b"")
        .map(|engine| zlib(engine, Flush::NONE, Flush::SYNC)))
}

pub fn named(vm: &mut Vm, name: &[u8], params: &Value) -> Result<Option<Codec>> {
    let options = params.as_array().cloned().unwrap_or_default();
    Ok(Some(match &*name.to_ascii_lowercase() {
        b"string.rot13" => bytewise(|bytes| str_rot13(bytes).unwrap_or_default().to_vec()),
        b"string.toupper" => bytewise(<[u8]>::to_ascii_uppercase),
        b"string.tolower" => bytewise(<[u8]>::to_ascii_lowercase),
        b"convert.base64-encode" => {
            let mut lines = Lines::from_options(vm, &options)?;
            Box::new(move |held, pass| {
                let (text, mut out) = (base64_encode(&take(held, held.len() % 3, pass)), Vec::new());
                text.as_bytes().chunks(4).for_each(|group| lines.write(&mut out, group, b""));
                Ok(out)
            })
        }
        b"convert.base64-decode" => Box::new(|held, pass| {
            held.retain(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte));
            if held.starts_with(b"=") {
                return Err(INVALID);
            }
            base64_decode(&take(held, held.len() % 4, pass), true).ok_or(INVALID)
        }),
        b"convert.quoted-printable-encode" => {
            let is_binary = options.get("binary").is_some_and(|flag| hathi_ops::to_bool(&flag));
            quoted_printable(Lines::from_options(vm, &options)?, is_binary)
        }
        b"convert.quoted-printable-decode" => Box::new(unquote),
        b"dechunk" => Box::new(dechunk),
        b"zlib.deflate" => return zlib_filter(vm, true, params),
        b"zlib.inflate" => return zlib_filter(vm, false, params),
        name => {
            let pair =
                name.strip_prefix(b"convert.iconv.").map(|pair| pair.splitn(2, |byte| matches!(byte, b'/' | b'.')));
            let Some(mut converter) = pair.and_then(|mut pair| Converter::new(pair.next()?, pair.next()?)) else {
                return Ok(None);
            };
            Box::new(move |held, pass| {
                let (mut rest, mut out) = (&held[..], Vec::new());
                match converter.feed(&mut rest, &mut out) {
                    Ok(()) if pass == Pass::Closing => converter.finish(&mut out),
                    Err(Stop::Incomplete) if pass != Pass::Closing => Ok(()),
                    outcome => outcome,
                }
                .map_err(|_| "invalid multibyte sequence")?;
                let kept = rest.len();
                take(held, kept, Pass::Normal);
                Ok(out)
            })
        }
    }))
}
