//! Replacing parts of strings.

use std::collections::HashMap;

use hathi_ops::Case;
use hathi_vm::prelude::*;
use smallvec::SmallVec;

use crate::byte_set::ByteSet;
use crate::characters::changed;
use crate::search::{find, occurrences};

/// `subject` with `replacement` over the `width` bytes at each of `places`. Counts them.
fn replace_at(
    subject: &Str,
    places: impl Iterator<Item = usize>,
    width: usize,
    replacement: &[u8],
    count: &mut i64,
) -> Result<Str> {
    let mut places = places.peekable();
    if places.peek().is_none() {
        return Ok(subject.clone());
    }
    let mut out = StrBuf::try_with_capacity(subject.len() + replacement.len() - width)?;
    let mut copied = 0;
    for at in places {
        out.append(&subject[copied..at])?;
        out.append(replacement)?;
        copied = at + width;
        *count += 1;
    }
    out.append(&subject[copied..])?;
    Ok(out.finish())
}

fn replace_one(subject: &Str, search: &[u8], replacement: &[u8], case: Case, count: &mut i64) -> Result<Str> {
    match case {
        _ if search.is_empty() || search.len() > subject.len() => Ok(subject.clone()),
        Case::Sensitive if search.len() == 1 && find(subject, search).is_none() => Ok(subject.clone()),
        Case::Sensitive => replace_at(subject, occurrences(subject, search), search.len(), replacement, count),
        Case::Insensitive => {
            let (lower, search) = (subject.to_ascii_lowercase(), search.to_ascii_lowercase());
            replace_at(subject, occurrences(&lower, &search), search.len(), replacement, count)
        }
    }
}

#[inline]
fn text_of(vm: &mut Vm, element: &Value) -> Result<Str> {
    element.as_str().map_or_else(|| vm.to_str(&element.deref_value()), |text| Ok(text.clone()))
}

fn replace_in(vm: &mut Vm, search: &Value, replace: &Value, subject: &Str, case: Case, count: &mut i64) -> Result<Str> {
    let searches = match (search.view(), replace.view()) {
        (View::Str(search), View::Str(replacement)) => return replace_one(subject, search, replacement, case, count),
        (View::Array(searches), _) => searches,
        _ => unreachable!("the caller refuses one search with many replacements"),
    };
    let mut replacements = replace.as_array().map(Array::values);
    let mut subject = subject.clone();
    for search in searches.values() {
        if subject.is_empty() {
            break;
        }
        let search = text_of(vm, &search)?;
        let replacement = match &mut replacements {
            Some(replacements) => replacements.next().map_or(Ok(Str::empty()), |value| text_of(vm, &value))?,
            None => text_of(vm, replace)?,
        };
        subject = replace_one(&subject, &search, &replacement, case, count)?;
    }
    Ok(subject)
}

fn replace_all(vm: &mut Vm, [search, replace, subject]: [&Value; 3], count: Option<&Ref>, case: Case) -> Result<Value> {
    if search.as_str().is_some() && replace.as_array().is_some() {
        return Err(Error::argument_type(2, "must be of type string when argument #1 ($search) is a string"));
    }
    let mut total = 0;
    let result = match subject.as_str() {
        Some(subject) => replace_in(vm, search, replace, subject, case, &mut total)?.into(),
        None => {
            let mut results = Array::new();
            for (key, subject) in subject.as_array().into_iter().flat_map(Array::iter) {
                let subject = vm.to_str(&subject.deref_value())?;
                results.set(key, replace_in(vm, search, replace, &subject, case, &mut total)?);
            }
            results.into()
        }
    };
    if let Some(count) = count {
        vm.assign(count, total)?;
    }
    Ok(result)
}

#[php_function(pure, returns = "array|string")]
fn str_replace(
    vm: &mut Vm,
    #[ty("array|string")] search: &Value,
    #[ty("array|string")] replace: &Value,
    #[ty("array|string")] subject: &Value,
    #[default(null)] count: Option<&Ref>,
) -> Result<Value> {
    replace_all(vm, [search, replace, subject], count, Case::Sensitive)
}

#[php_function(pure, returns = "array|string")]
fn str_ireplace(
    vm: &mut Vm,
    #[ty("array|string")] search: &Value,
    #[ty("array|string")] replace: &Value,
    #[ty("array|string")] subject: &Value,
    #[default(null)] count: Option<&Ref>,
) -> Result<Value> {
    replace_all(vm, [search, replace, subject], count, Case::Insensitive)
}

#[php_function(pure)]
fn strtr(
    vm: &mut Vm,
    call: &Call,
    string: &Str,
    #[ty("array|string", unchecked)] from: &Value,
    #[default(null)] to: Option<&[u8]>,
) -> Result<Str> {
    let expected = if call.args.len() > 2 { "string" } else { "array" };
    let refusal =
        |vm: &Vm| Error::argument_type(2, format!("must be of type {expected}, {} given", vm.value_name(from)));
    match (from.view(), to) {
        (View::Array(pairs), _) if call.args.len() == 2 => translate_pairs(vm, string, pairs),
        (View::Str(from), Some(to)) => translate_bytes(string, from, to),
        _ if call.args.len() == 2 => Err(refusal(vm)),
        (View::Array(_) | View::Resource(_), _) => Err(refusal(vm)),
        (_, to) => {
            vm.require_frame()?;
            let from = vm.coerce_argument(1, from)?.into_str().unwrap_or_default();
            if to.is_none() {
                vm.deprecated("Passing null to parameter #3 ($to) of type ?string is deprecated")?;
            }
            translate_bytes(string, &from, to.unwrap_or_default())
        }
    }
}

fn translate_bytes(string: &Str, from: &[u8], to: &[u8]) -> Result<Str> {
    if let ([from, ..], [to]) | ([from], [to, ..]) = (from, to) {
        let swap = |bytes: &mut [u8]| bytes.iter_mut().for_each(|byte| *byte = if byte == from { *to } else { *byte });
        return if find(string, &[*from]).is_some() { changed(string, swap) } else { Ok(string.clone()) };
    }
    let set = ByteSet::of(&from[..from.len().min(to.len())]);
    if !string.iter().any(|&byte| set.contains(byte)) {
        return Ok(string.clone());
    }
    let mut table: [u8; 256] = std::array::from_fn(|byte| byte as u8);
    from.iter().zip(to).for_each(|(&from, &to)| table[usize::from(from)] = to);
    changed(string, |bytes| bytes.iter_mut().for_each(|byte| *byte = table[usize::from(*byte)]))
}

/// Replaces the longest key at each position, and never looks at a replacement again.
fn translate_pairs(vm: &mut Vm, string: &Str, pairs: &Array) -> Result<Str> {
    /// Up to here, trying every key is quicker than hashing.
    const FEW: usize = 16;
    if string.is_empty() {
        return Ok(string.clone());
    }
    let mut entries = SmallVec::<[(Str, Value); FEW]>::new();
    let mut starts = ByteSet::of(&[]);
    for (key, value) in pairs.iter() {
        let key = key.into_str();
        match key.first() {
            None => vm.warning("Ignoring replacement of empty string")?,
            Some(&first) if key.len() <= string.len() => {
                starts.insert(first);
                entries.push((key, value.deref_value()));
            }
            Some(_) => {}
        }
    }
    let next_start = |from: usize| string[from..].iter().position(|&byte| starts.contains(byte)).map(|at| from + at);
    let mut candidate = next_start(0);
    let indexed = if candidate.is_some() && entries.len() > FEW { &entries[..] } else { &[] };
    let index: HashMap<&[u8], &(Str, Value)> = indexed.iter().map(|entry| (&*entry.0, entry)).collect();
    let mut lengths: Vec<usize> = indexed.iter().map(|(key, _)| key.len()).collect();
    lengths.sort_unstable();
    lengths.dedup();

    let mut out = StrBuf::new();
    let mut copied = 0;
    while let Some(at) = candidate {
        let rest = &string[at..];
        let longest = if index.is_empty() {
            entries
                .iter()
                .filter(|(key, _)| key[0] == rest[0] && rest.starts_with(key))
                .max_by_key(|(key, _)| key.len())
        } else {
            lengths.iter().rev().find_map(|&length| index.get(rest.get(..length)?).copied())
        };
        if let Some((key, replacement)) = longest {
            out.append(&string[copied..at])?;
            out.append(&vm.to_str(replacement)?)?;
            copied = at + key.len();
        }
        candidate = next_start(copied.max(at + 1));
    }
    if copied == 0 {
        return Ok(string.clone());
    }
    out.append(&string[copied..])?;
    Ok(out.finish())
}

php_exports! {
    functions: strtr, str_replace, str_ireplace;
}
