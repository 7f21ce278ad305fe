//! Splitting strings, and joining them.

use hathi_vm::prelude::*;

use crate::byte_set::ByteSet;
use crate::search::occurrences;

#[php_function(pure)]
fn explode(separator: &[u8], string: &Str, #[default(i64::MAX, "PHP_INT_MAX")] limit: i64) -> Result<Array> {
    if separator.is_empty() {
        return Err(Error::argument(1, "must not be empty"));
    }
    let cuts = match limit {
        ..0 => (occurrences(string, separator).count() + 1).saturating_sub(limit.unsigned_abs() as usize),
        _ => (limit as usize).saturating_sub(1),
    };
    let mut parts = match separator {
        [byte] => Array::try_with_capacity(1 + memchr::memchr_iter(*byte, string).count().min(cuts))?,
        _ => Array::new(),
    };
    let mut start = 0;
    for at in occurrences(string, separator).take(cuts) {
        parts.push(string.slice(start..at));
        start = at + separator.len();
    }
    if limit >= 0 {
        parts.push(string.slice(start..string.len()));
    }
    Ok(parts)
}

#[php_function(pure)]
fn implode(
    vm: &mut Vm,
    #[ty("array|string")] separator: &Value,
    #[default(null)] array: Option<&Array>,
) -> Result<Str> {
    let (separator, pieces): (&[u8], _) = match (separator.view(), array) {
        (View::Str(separator), Some(pieces)) => (separator, pieces),
        (View::Array(pieces), None) => (b"", pieces),
        (_, Some(_)) => return Err(Error::argument_type(1, "must be of type string, array given")),
        (_, None) => {
            let rule = "If argument #1 ($separator) is of type string, argument #2 ($array) must be of type array";
            return Err(Error::type_error(format!("{}(): {rule}, null given", vm.running_name())));
        }
    };
    if pieces.len() <= 1 {
        return pieces.values().next().map_or(Ok(Str::empty()), |piece| vm.to_str(&piece.deref_value()));
    }
    let estimate = |piece: Peek| piece.as_str().map_or(4, |piece| piece.len()) + separator.len();
    let mut out = StrBuf::try_with_capacity(pieces.values().map(estimate).sum::<usize>() - separator.len())?;
    for (index, piece) in pieces.values().enumerate() {
        match separator {
            _ if index == 0 => {}
            [] => {}
            &[byte] => out.push(byte),
            _ => out.append(separator)?,
        }
        match piece.view() {
            View::Str(piece) => out.append(piece)?,
            View::Int(piece) => out.push_int(piece),
            _ => out.append(&vm.to_str(&piece.deref_value())?)?,
        }
    }
    Ok(out.finish())
}

fn chunk_length(length: i64) -> Result<usize> {
    if length > 0 { Ok(length as usize) } else { Err(Error::argument(2, "must be greater than 0")) }
}

#[php_function(pure)]
fn str_split(string: &[u8], #[default(1)] length: i64) -> Result<Array> {
    let chunks = string.chunks(chunk_length(length)?);
    let mut parts = Array::try_with_capacity(chunks.len())?;
    for chunk in chunks {
        parts.push(Str::new(chunk));
    }
    Ok(parts)
}

#[php_function(pure)]
fn chunk_split(string: &[u8], #[default(76)] length: i64, #[default("\r\n")] separator: &[u8]) -> Result<Str> {
    let mut out = StrBuf::new();
    for chunk in string.chunks(chunk_length(length)?).chain(string.is_empty().then_some(string)) {
        out.append(chunk)?;
        out.append(separator)?;
    }
    Ok(out.finish())
}

/// The string that `strtok` is working through, and how far it has come.
#[derive(Default)]
struct Tokenizing(Option<(Str, usize)>);

#[php_function(pure, or_false)]
fn strtok(vm: &mut Vm, string: &Str, #[default(null)] token: Option<&[u8]>) -> Result<Option<Str>> {
    if token.is_some() {
        vm.state::<Tokenizing>().0 = Some((string.clone(), 0));
    }
    let Some((text, position)) = &mut vm.state::<Tokenizing>().0 else {
        vm.warning("Both arguments must be provided when starting tokenization")?;
        return Ok(None);
    };
    let separators = ByteSet::of(token.unwrap_or(string));
    let start = *position + text[*position..].iter().take_while(|&&byte| separators.contains(byte)).count();
    let end = start + text[start..].iter().take_while(|&&byte| !separators.contains(byte)).count();
    let (token, had_more) = ((start < end).then(|| text.slice(start..end)), *position < text.len());
    *position = text.len().min(end + 1);
    if token.is_none() && had_more {
        vm.state::<Tokenizing>().0 = None;
    }
    Ok(token)
}

#[php_function(pure, returns = "array|int")]
fn str_word_count(
    vm: &mut Vm,
    string: &[u8],
    #[default(0)] format: i64,
    #[default(null)] characters: Option<&[u8]>,
) -> Result<Value> {
    if !(0..=2).contains(&format) {
        return Err(Error::argument(2, "must be a valid format value"));
    }
    let extra = ByteSet::with_ranges(vm, characters.unwrap_or_default())?;
    let is_stray =
        |byte: Option<&u8>, among: &[u8]| byte.is_some_and(|&byte| among.contains(&byte) && !extra.contains(byte));
    let mut at = usize::from(is_stray(string.first(), b"'-"));
    let end = (string.len() - usize::from(is_stray(string.last(), b"-"))).max(at);
    let mut words = Array::new();
    for word in
        string[at..end].split(|&byte| !byte.is_ascii_alphabetic() && !b"'-".contains(&byte) && !extra.contains(byte))
    {
        if !word.is_empty() {
            words.set(if format == 2 { at } else { words.len() } as i64, word);
        }
        at += word.len() + 1;
    }
    Ok(if format == 0 { Value::from(words.len() as i64) } else { words.into() })
}

php_exports! {
    functions: explode, implode, join = implode, strtok, chunk_split, str_word_count, str_split;
}
