//! `strip_tags`.

use hathi_ops::is_space;
use hathi_vm::prelude::*;

use crate::search::find;

/// The length of the tag, comment or PHP block that starts `text`, if it ever closes.
fn markup_length(text: &[u8]) -> Option<usize> {
    if text.starts_with(b"<!--") {
        return find(&text[2..], b"-->").map(|at| at + 5);
    }
    let is_xml = text.get(..5).is_some_and(|start| start.eq_ignore_ascii_case(b"<?xml"));
    let is_code = text.starts_with(b"<?") && !is_xml;
    let (mut quote, mut depth) = (None, 0_usize);
    for (at, &byte) in text.iter().enumerate().skip(1) {
        let is_escaped = is_code && text[at - 1] == b'\\';
        match byte {
            b'"' | b'\'' if !is_escaped && quote.is_none_or(|open| open == byte) => quote = quote.xor(Some(byte)),
            _ if quote.is_some() => {}
            b'<' if !is_code && !text.get(at + 1).copied().is_some_and(is_space) => depth += 1,
            b'>' if depth > 0 => depth -= 1,
            b'>' if is_xml && text[at - 1] == b'-' => {}
            b'>' if !is_code || text[at - 1] == b'?' => return Some(at + 1),
            _ => {}
        }
    }
    None
}

/// `<b>` for `</B class="x">`.
fn bare_tag(tag: &[u8]) -> Vec<u8> {
    let inside = tag[1..].strip_prefix(b"/").unwrap_or(&tag[1..]);
    let name = &inside[..inside.iter().take_while(|&&byte| !is_space(byte) && byte != b'>').count()];
    [b"<", name.strip_suffix(b"/").unwrap_or(name), b">"].concat().to_ascii_lowercase()
}

#[php_function(pure)]
pub fn strip_tags(
    vm: &mut Vm,
    mut string: &[u8],
    #[ty("array|string|null")]
    #[default(null)]
    allowed_tags: &Value,
) -> Result<Str> {
    let mut allowed = allowed_tags.as_str().map_or_else(Vec::new, |tags| tags.to_vec());
    for name in allowed_tags.as_array().into_iter().flat_map(Array::values) {
        allowed.extend([b"<", &*vm.to_str(&name.deref_value())?, b">"].concat());
    }
    allowed.make_ascii_lowercase();
    let mut out = StrBuf::try_with_capacity(string.len())?;
    while let Some(at) = find(string, b"<") {
        out.extend_from_slice(&string[..at]);
        string = &string[at..];
        let is_text = string.get(1).copied().is_some_and(is_space);
        let length = if is_text { Some(1) } else { markup_length(string) };
        let (markup, rest) = length.map_or((&[][..], &[][..]), |length| string.split_at(length));
        if is_text {
            out.extend_from_slice(markup);
        } else if length.is_some() && !allowed.is_empty() {
            // Brackets that are doubled count once.
            let extra = markup.iter().skip(1).take_while(|&&byte| byte == b'<').count();
            let tag = if markup[extra..].ends_with(&vec![b'>'; extra + 1]) {
                &markup[extra..markup.len() - extra]
            } else {
                markup
            };
            out.extend_from_slice(find(&allowed, &bare_tag(tag)).map_or(&[][..], |_| tag));
        }
        string = rest;
    }
    out.extend_from_slice(string);
    let out = out.finish();
    Ok(if find(&out, &[0]).is_some() { out.iter().copied().filter(|&byte| byte != 0).collect() } else { out })
}

php_exports! {
    functions: strip_tags;
}
