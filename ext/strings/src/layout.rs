//! Repeating, padding and wrapping.

use hathi_vm::prelude::*;

const STR_PAD_LEFT: i64 = 0;
const STR_PAD_RIGHT: i64 = 1;
const STR_PAD_BOTH: i64 = 2;

/// Appends `length` bytes that cycle through `pattern`.
#[inline(always)]
fn cycle(out: &mut StrBuf, pattern: &[u8], length: usize) -> Result<()> {
    out.reserve(length)?;
    if let [_] = pattern {
        out.push_repeated(pattern, length);
        return Ok(());
    }
    out.push_repeated(pattern, length / pattern.len());
    out.extend_from_slice(&pattern[..length % pattern.len()]);
    Ok(())
}

#[php_function(pure)]
fn str_repeat(string: &Str, times: i64) -> Result<Str> {
    let times = usize::try_from(times).map_err(|_| Error::argument(2, "must be greater than or equal to 0"))?;
    if string.is_empty() || times == 1 {
        return Ok(string.clone());
    }
    let length = string.len().checked_mul(times).ok_or_else(|| {
        Error::fatal(format!("Possible integer overflow in memory allocation ({} * {times} + 32)", string.len()))
    })?;
    let mut out = StrBuf::try_with_capacity(length)?;
    out.push_repeated(string, times);
    Ok(out.finish())
}

/// How much of `padding` goes before the text, given the `$pad_type` argument.
pub fn left_share(padding: usize, pad_type: i64) -> Result<usize> {
    match pad_type {
        STR_PAD_LEFT => Ok(padding),
        STR_PAD_RIGHT => Ok(0),
        STR_PAD_BOTH => Ok(padding / 2),
        _ => Err(Error::argument(4, "must be STR_PAD_LEFT, STR_PAD_RIGHT, or STR_PAD_BOTH")),
    }
}

#[php_function(pure)]
fn str_pad(
    string: &Str,
    length: i64,
    #[default(" ")] pad_string: &[u8],
    #[default(STR_PAD_RIGHT)] pad_type: i64,
) -> Result<Str> {
    if length <= string.len() as i64 {
        return Ok(string.clone());
    }
    if pad_string.is_empty() {
        return Err(Error::argument(3, "must not be empty"));
    }
    let padding = length as usize - string.len();
    let left = left_share(padding, pad_type)?;
    let mut out = StrBuf::try_with_capacity(length as usize)?;
    cycle(&mut out, pad_string, left)?;
    out.append(string)?;
    cycle(&mut out, pad_string, padding - left)?;
    Ok(out.finish())
}

#[php_function(pure)]
fn wordwrap(
    string: &[u8],
    #[default(75)] width: i64,
    #[default("\n")] r#break: &[u8],
    #[default(false)] cut_long_words: bool,
) -> Result<Str> {
    if !string.is_empty() && r#break.is_empty() {
        return Err(Error::argument(3, "must not be empty"));
    }
    if !string.is_empty() && width == 0 && cut_long_words {
        return Err(Error::argument(4, "cannot be true when argument #2 ($width) is 0"));
    }
    let mut out = StrBuf::try_with_capacity(string.len() + 8)?;
    let (mut line, mut space, mut at) = (0, 0, 0);
    while at < string.len() {
        // Until the line is full, only a break that is there already and the last space matter.
        let room = (line as i64).saturating_add(width).clamp(at as i64, string.len() as i64 - 1) as usize;
        let passed = &string[at..crate::find(&string[at..room], &r#break[..1]).map_or(room, |found| at + found)];
        space = passed.iter().rposition(|&byte| byte == b' ').map_or(space, |found| at + found);
        at += passed.len();
        let is_full = at as i64 - line as i64 >= width;
        // Where the line ends, and where the next begins.
        let cut = match string[at] {
            first
                if first == r#break[0]
                    && string[at..].starts_with(r#break)
                    && (at + r#break.len() < string.len() || r#break.len() == 1) =>
            {
                at += r#break.len() - 1;
                Some((at + 1 - r#break.len(), at + 1))
            }
            b' ' => {
                space = at;
                is_full.then_some((at, at + 1))
            }
            _ if is_full && line < space => Some((space, space + 1)),
            _ => (is_full && cut_long_words).then_some((at, at)),
        };
        if let Some((end, next)) = cut {
            out.append(&string[line..end])?;
            out.append(r#break)?;
            line = next;
        }
        at += 1;
    }
    out.append(&string[line..])?;
    Ok(out.finish())
}

#[php_function(pure)]
fn nl2br(mut string: &[u8], #[default(true)] use_xhtml: bool) -> Result<Str> {
    let mut out = StrBuf::try_with_capacity(string.len())?;
    while let Some(at) = memchr::memchr2(b'\r', b'\n', string) {
        let end = at + if matches!(string[at..], [b'\r', b'\n', ..] | [b'\n', b'\r', ..]) { 2 } else { 1 };
        out.append(&string[..at])?;
        out.append(if use_xhtml { b"<br />" } else { b"<br>" })?;
        out.append(&string[at..end])?;
        string = &string[end..];
    }
    out.append(string)?;
    Ok(out.finish())
}

php_exports! {
    functions: wordwrap, nl2br, str_repeat, str_pad;
    constants: STR_PAD_LEFT, STR_PAD_RIGHT, STR_PAD_BOTH;
}
