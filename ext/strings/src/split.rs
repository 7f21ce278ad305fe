//! Splitting strings, and joining them.

use hathi_vm::prelude::*;

use crate::byte_set::{ByteSet, first_listed, listed_run};
use crate::search::{count_occurrences, each_occurrence};

#[php_function(pure)]
fn explode(separator: &[u8], string: &Str, #[default(i64::MAX, "PHP_INT_MAX")] limit: i64) -> Result<Array> {
    if separator.is_empty() {
        return Err(Error::argument(1, "must not be empty"));
    }
    /// Up to this limit, room for that many parts costs less than a count of them.
    const FEW: i64 = 4;
    let found = if (0..=FEW).contains(&limit) { usize::MAX } else { count_occurrences(string, separator) };
    let cuts = match limit {
        ..0 => (found + 1).saturating_sub(limit.unsigned_abs() as usize),
        _ => found.min((limit as usize).saturating_sub(1)),
    };
    let (mut parts, mut start) = (Array::try_with_capacity(cuts + 1)?, 0);
    if cuts > 0 {
        let _ = each_occurrence(
            string,
            separator,
            #[inline(always)]
            |at| {
                parts.push(Str::new_inlined(&string[start..at]));
                start = at + separator.len();
                if parts.len() < cuts { Ok(()) } else { Err(()) }
            },
        );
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
    match pieces.packed() {
        Some(slots) => joined(vm, separator, slots.iter().map(Slot::peek)),
        None => joined(vm, separator, pieces.values()),
    }
}

/// Joins two pieces or more.
#[inline(always)]
fn joined<'a>(vm: &mut Vm, separator: &[u8], pieces: impl ExactSizeIterator<Item = Peek<'a>> + Clone) -> Result<Str> {
    let estimate: usize = pieces.clone().map(|piece| piece.as_str().map_or(5, |piece| piece.len())).sum();
    let mut out = StrBuf::try_with_capacity(estimate.saturating_add(separator.len().saturating_mul(pieces.len())) + 2)?;
    let mut short = [0; 2];
    short.iter_mut().zip(separator).for_each(|(to, from)| *to = *from);
    for piece in pieces {
        if let Some(text) = piece.as_str() {
            out.append(text)?;
        } else if let Some(int) = piece.as_int() {
            out.push_int(int);
        } else {
            out.append(&vm.to_str(&piece.deref_value())?)?;
        }
        if separator.len() <= short.len() { out.push_first(short, separator.len()) } else { out.append(separator)? }
    }
    out.truncate(out.len() - separator.len());
    Ok(out.finish())
}

fn chunk_length(length: i64) -> Result<usize> {
    if length > 0 { Ok(length as usize) } else { Err(Error::argument(2, "must be greater than 0")) }
}

#[php_function(pure)]
fn str_split(string: &[u8], #[default(1)] length: i64) -> Result<Array> {
    let mut chunks = string.chunks(chunk_length(length)?);
    Ok(Array::try_list(chunks.len(), |_| Str::new_inlined(chunks.next().unwrap_or_default()).into())?)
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
    let separators = token.unwrap_or(string);
    let start = *position + listed_run(&text[*position..], separators);
    let end = first_listed(&text[start..], separators).map_or(text.len(), |at| start + at);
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
