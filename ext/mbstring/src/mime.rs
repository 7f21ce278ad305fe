//! The encoded words of mail headers (RFC 2047), as both extensions read and write them.

use hathi_ext_strings::{base64_decode, base64_encode, quoted_printable_decode};
use hathi_vm::prelude::*;

use crate::encoding::{Encoding, UTF8};
use crate::iconv::{self, refuse_pair};
use crate::settings::{Language, chosen, encoded};
use crate::utf8;

const ICONV_MIME_DECODE_STRICT: i64 = 1;
const ICONV_MIME_DECODE_CONTINUE_ON_ERROR: i64 = 2;

/// How to write encoded words.
struct Style<'a> {
    charset: &'static Encoding,
    label: &'a [u8],
    is_quoted: bool,
    /// Whether a byte stands for itself in a quoted word.
    is_plain: fn(u8) -> bool,
    newline: &'a [u8],
    width: usize,
}

impl Style<'_> {
    fn word(&self, text: &[u8]) -> Vec<u8> {
        let bytes = self.charset.encode(text, |_| "?".into());
        let quote = |&byte: &u8| {
            if (self.is_plain)(byte) { char::from(byte).into() } else { format!("={byte:02X}") }
        };
        let (scheme, body) =
            if self.is_quoted { (b"?Q?", bytes.iter().map(quote).collect()) } else { (b"?B?", base64_encode(&bytes)) };
        [b"=?", self.label, scheme, body.as_bytes(), b"?="].concat()
    }

    /// Appends UTF-8 text as words that each fill a line, the first of which has `used` bytes already.
    fn write(&self, out: &mut Vec<u8>, mut text: &[u8], mut used: usize) {
        while !text.is_empty() {
            let ends = (1..=self.width.min(text.len())).map(|count| utf8::offset(text, count));
            let fitting = ends.take_while(|&end| used + self.word(&text[..end]).len() <= self.width).last();
            let part = text.split_off(..fitting.unwrap_or(utf8::offset(text, 1))).unwrap_or_default();
            out.extend(self.word(part));
            if !text.is_empty() {
                out.extend([self.newline, b" "].concat());
            }
            used = 1;
        }
    }
}

/// The encoded word that starts `text`, as UTF-8, and what follows it.
fn read_word(text: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let mut parts = text.strip_prefix(b"=?")?.splitn(4, |&byte| byte == b'?');
    let (label, scheme, body, rest) = (parts.next()?, parts.next()?, parts.next()?, parts.next()?.strip_prefix(b"=")?);
    let bytes = match scheme {
        b"B" | b"b" => base64_decode(body, false)?,
        b"Q" | b"q" => quoted_printable_decode(
            &body.iter().map(|&byte| if byte == b'_' { b' ' } else { byte }).collect::<Vec<u8>>(),
        ),
        _ => return None,
    };
    let label = label.split(|&byte| byte == b'*').next()?;
    let by_system = || crate::Converter::new(label, b"UTF-8")?.convert(&bytes).ok();
    Some((Encoding::named(label).map(|encoding| encoding.decode(&bytes).into_owned()).or_else(by_system)?, rest))
}

/// Unfolds and decodes a header into UTF-8, and says whether every word in it was well formed.
/// `strict` takes a word for text unless white space follows it.
fn decode(mut text: &[u8], strict: bool) -> (Vec<u8>, bool) {
    let word = |text| read_word(text).filter(|(_, rest)| !strict || rest.first().is_none_or(u8::is_ascii_whitespace));
    let (mut out, mut is_sound) = (Vec::new(), true);
    while let Some((&byte, rest)) = text.split_first() {
        text = if let Some((decoded, rest)) = word(text) {
            out.extend(decoded);
            if word(rest.trim_ascii_start()).is_some() { rest.trim_ascii_start() } else { rest }
        } else if matches!(byte, b'\r' | b'\n') {
            out.extend((!rest.trim_ascii_start().is_empty()).then_some(b' '));
            rest.trim_ascii_start()
        } else {
            is_sound &= !text.starts_with(b"=?")
                || read_word(text).is_some()
                || text.iter().filter(|&&byte| byte == b'?').count() < 3;
            out.push(byte);
            rest
        };
    }
    (out, is_sound)
}

#[php_function]
fn mb_decode_mimeheader(vm: &mut Vm, string: &[u8]) -> Result<Str> {
    let internal = chosen(vm, 1, None)?;
    Ok(encoded(vm, internal, &decode(string, false).0))
}

#[php_function]
fn mb_encode_mimeheader(
    vm: &mut Vm,
    string: &[u8],
    #[default(null)] charset: Option<&[u8]>,
    #[default(null)] transfer_encoding: Option<&[u8]>,
    #[default("\r\n")] newline: &[u8],
    #[default(0)] indent: i64,
) -> Result<Vec<u8>> {
    const WIDTH: usize = 74;
    let (language, is_default) = (Language::current(vm), charset.is_none());
    let charset = chosen(vm, 2, Some(charset.unwrap_or(language.mail_charset.as_bytes())))?;
    let usual = if is_default { language.mail_encodings()[0] } else { "B" };
    let is_quoted =
        matches!(transfer_encoding.filter(|name| !name.is_empty()).unwrap_or(usual.as_bytes()), [b'Q' | b'q', ..]);
    let style = Style {
        charset,
        label: charset.mime_name().as_bytes(),
        is_quoted,
        is_plain: |byte| byte.is_ascii_alphabetic() || b"!*+-/".contains(&byte),
        newline,
        width: WIDTH + 1 + usize::from(is_quoted),
    };
    let text = chosen(vm, 1, None)?.decode(string);
    let (mut out, mut rest, mut used) =
        (Vec::new(), &*text, if (0..WIDTH as i64).contains(&indent) { indent as usize } else { 0 });
    // Words stay as they are up to the first that is not plain.
    loop {
        let blanks = rest.iter().take_while(|&&byte| byte == b' ').count();
        let length = blanks + rest[blanks..].iter().take_while(|&&byte| byte != b' ').count();
        let is_plain = length <= WIDTH
            && rest[blanks..length].iter().all(|byte| byte.is_ascii_graphic() && !b"=?_".contains(byte));
        let needed = if is_plain { length } else { style.label.len() + 12 };
        if rest.is_empty() {
            return Ok(out);
        } else if !out.is_empty() {
            let folds = used + needed > WIDTH + 1;
            out.extend([if folds { newline } else { b"" }, b" "].concat());
            (rest, used) = (&rest[1..], if folds { 1 } else { used + 1 });
        }
        if !is_plain {
            style.write(&mut out, rest, used);
            return Ok(out);
        }
        let word = rest.split_off(..length - usize::from(!out.is_empty())).unwrap_or_default();
        out.extend(word);
        used += word.len();
    }
}

#[php_function(or_false)]
fn iconv_mime_encode(
    vm: &mut Vm,
    field_name: &[u8],
    field_value: &[u8],
    #[default([])] options: &Array,
) -> Result<Option<Vec<u8>>> {
    let internal = iconv::internal_name(vm);
    let mut option =
        |name, default: &[u8]| options.get(name).map_or(Ok(default.into()), |value| vm.to_str(&value.deref_value()));
    let (from, to) = (option("input-charset", &internal)?, option("output-charset", &internal)?);
    let (scheme, width, newline) =
        (option("scheme", b"B")?, option("line-length", b"76")?, option("line-break-chars", b"\r\n")?);
    let Some(charset) = Encoding::named(&to) else { return refuse_pair(vm, &from, &to) };
    let Some(text) = iconv::iconv(vm, &from, UTF8.name.as_bytes(), field_value)? else { return Ok(None) };
    let (is_quoted, width) =
        (matches!(*scheme, [b'Q' | b'q', ..]), hathi_ops::str_to_int(&width).clamp(0, 1000) as usize);
    let mut out = [field_name, b": "].concat();
    let style = Style {
        charset,
        label: &to,
        is_quoted,
        is_plain: |byte| byte.is_ascii_graphic() && !b"=?_".contains(&byte),
        newline: &newline,
        width,
    };
    out.extend(if text.is_empty() { style.word(b"") } else { Vec::new() });
    style.write(&mut out, &text, field_name.len() + 2);
    Ok(Some(out))
}

#[php_function(or_false)]
fn iconv_mime_decode(
    vm: &mut Vm,
    string: &[u8],
    #[default(0)] mode: i64,
    #[default(null)] encoding: Option<&Str>,
) -> Result<Option<Vec<u8>>> {
    let mut target = encoding.cloned().unwrap_or_else(|| iconv::internal_name(vm)).to_vec();
    let (text, is_sound) = decode(fields(string).next().unwrap_or_default(), mode & ICONV_MIME_DECODE_STRICT != 0);
    if mode & ICONV_MIME_DECODE_CONTINUE_ON_ERROR != 0 {
        target.extend(b"//IGNORE");
    } else if !is_sound {
        return vm.warning("Malformed string").map(|()| None);
    }
    let is_lenient = mode & ICONV_MIME_DECODE_CONTINUE_ON_ERROR != 0;
    let bare: Vec<u8> = if string.is_ascii() {
        text
    } else if is_lenient {
        decode(&string.iter().copied().filter(u8::is_ascii).collect::<Vec<_>>(), false).0
    } else {
        vec![0xff]
    };
    iconv::iconv(vm, UTF8.name.as_bytes(), &target, &bare)
}

/// Each header field with its continuation lines, up to an empty line.
fn fields(headers: &[u8]) -> impl Iterator<Item = &[u8]> {
    headers
        .chunk_by(|&byte, next| byte != b'\n' || b" \t".contains(next))
        .take_while(|field| !field.trim_ascii().is_empty())
}

#[php_function(or_false)]
fn iconv_mime_decode_headers(
    vm: &mut Vm,
    headers: &[u8],
    #[default(0)] mode: i64,
    #[default(null)] encoding: Option<&Str>,
) -> Result<Option<Array>> {
    let mut decoded = Array::new();
    for field in fields(headers) {
        let Some(field) = iconv_mime_decode(vm, field, mode, encoding)? else { return Ok(None) };
        let Some(colon) = field.iter().position(|&byte| byte == b':') else { continue };
        let value = Value::from(field[colon + 1..].trim_ascii_start());
        decoded.update(KeyRef::normalized_bytes(&field[..colon]), |entry| {
            *entry = match entry.view() {
                View::Str(earlier) => Array::from_iter([earlier.into(), value]).into(),
                View::Array(earlier) => earlier.values().map(Value::from).chain([value]).collect::<Array>().into(),
                _ => value,
            };
        });
    }
    Ok(Some(decoded))
}

#[php_function]
fn mb_send_mail(
    vm: &mut Vm,
    to: &Str,
    subject: &[u8],
    message: &[u8],
    #[ty("array|string")]
    #[default([])]
    additional_headers: &Value,
    #[default(null)] additional_params: Option<&Str>,
) -> Result<bool> {
    let texts = [
        &to[..],
        subject,
        message,
        additional_headers.as_str().map_or(&[][..], Str::as_bytes),
        additional_params.map_or(&[][..], Str::as_bytes),
    ];
    if let Some(index) = texts.iter().position(|text| text.contains(&0)) {
        return Err(Error::argument(index + 1, "must not contain any null bytes"));
    }
    let (language, internal) = (Language::current(vm), chosen(vm, 1, None)?);
    let (charset, transfer) = (chosen(vm, 1, Some(language.mail_charset.as_bytes()))?, language.mail_encodings()[1]);
    let mut body = encoded(vm, charset, &internal.decode(message)).to_vec();
    if transfer == "BASE64" {
        body = crate::armor::Armor::Base64.encode(&encoding_rs::mem::decode_latin1(&body));
    }
    let mut headers = additional_headers.clone();
    for (name, value) in [
        ("MIME-Version", "1.0".into()),
        ("Content-Type", format!("text/plain; charset={}", charset.mime_name())),
        ("Content-Transfer-Encoding", transfer.into()),
    ] {
        let has_name = |line: &[u8]| {
            line.split(|&byte| byte == b':').next().is_some_and(|own| own.eq_ignore_ascii_case(name.as_bytes()))
        };
        headers = match headers.view() {
            View::Array(all) if !all.keys().any(|key| has_name(&key.into_str())) => all
                .iter()
                .map(|(key, line)| (key, Value::from(line)))
                .chain([(name.into(), value.into())])
                .collect::<Array>()
                .into(),
            View::Str(all) if !all.split(|&byte| byte == b'\n').any(has_name) => {
                format!("{}\r\n{name}: {value}", Shown(all.trim_ascii_end())).trim_start().into()
            }
            _ => continue,
        };
    }
    let subject = mb_encode_mimeheader(vm, subject, None, None, b"\r\n", "Subject: ".len() as i64)?;
    let sent = vm.call_function(
        "mail",
        [to.into(), subject.into(), body.into(), headers, additional_params.cloned().unwrap_or_default().into()],
    )?;
    Ok(sent.as_bool() == Some(true))
}

pub mod for_mbstring {
    use super::*;
    php_exports! {
        functions: mb_encode_mimeheader, mb_decode_mimeheader, mb_send_mail;
    }
}

php_exports! {
    functions: iconv_mime_encode, iconv_mime_decode, iconv_mime_decode_headers;
    constants: ICONV_MIME_DECODE_STRICT, ICONV_MIME_DECODE_CONTINUE_ON_ERROR;
}
