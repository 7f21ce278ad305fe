//! Replacing parts of strings.

use hathi_heap::same_bytes;
use hathi_ops::{AnyOf, Case, first_where};
use hathi_vm::prelude::*;
use smallvec::SmallVec;

use crate::byte_set::{ByteSet, first_listed};
use crate::characters::lowered;
use crate::search::{each_occurrence, find};

/// `subject` with `replacement` wherever `search` is in `searched`, which is as long. Counts the places.
fn replace_found(subject: &Str, searched: &[u8], search: &[u8], replacement: &[u8], count: &mut i64) -> Result<Str> {
    let growth = replacement.len().saturating_sub(search.len());
    let (bytes, mut out, mut copied, mut found) = (subject.as_bytes(), StrBuf::new(), 0, 0);
    each_occurrence(
        searched,
        search,
        #[inline(always)]
        |at| {
            if found == 0 {
                out = StrBuf::try_with_capacity(bytes.len() + growth + growth.min(4) * 2)?;
            }
            out.append(&bytes[copied..at])?;
            (copied, found) = (at + search.len(), found + 1);
            out.append(replacement)
        },
    )?;
    if found == 0 {
        return Ok(subject.clone());
    }
    out.append(&bytes[copied..])?;
    *count += found;
    Ok(out.finish())
}

#[inline(always)]
fn replace_one(subject: &Str, search: &[u8], replacement: &[u8], case: Case, count: &mut i64) -> Result<Str> {
    match case {
        _ if search.is_empty() || search.len() > subject.len() => Ok(subject.clone()),
        Case::Sensitive if search.len() == 1 && find(subject, search).is_none() => Ok(subject.clone()),
        Case::Sensitive => replace_found(subject, subject, search, replacement, count),
        Case::Insensitive => replace_found(subject, &lowered(subject)?, &lowered(search)?, replacement, count),
    }
}

#[inline(always)]
fn text_of(vm: &mut Vm, element: &Value) -> Result<Str> {
    element.as_str().map_or_else(|| vm.to_str(&element.deref_value()), |text| Ok(text.clone()))
}

#[inline(always)]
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

#[inline(always)]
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
    let from = &from[..from.len().min(to.len())];
    if first_listed(string, from).is_none() {
        return Ok(string.clone());
    }
    if let ([from], [to, ..]) = (from, to) {
        return Ok(Str::mapped(string, |byte| [if byte == *from { *to } else { byte }])?);
    }
    if let Some((AnyOf(from), AnyOf(to))) = AnyOf::<4>::listed(from).zip(AnyOf::<4>::listed(&to[..from.len()])) {
        return Ok(Str::mapped(string, |byte| {
            [(0..4).fold(byte, |new, at| if byte == from[at] { to[at] } else { new })]
        })?);
    }
    let mut table: [u8; 256] = std::array::from_fn(|byte| byte as u8);
    from.iter().zip(to).for_each(|(&from, &to)| table[usize::from(from)] = to);
    Ok(Str::mapped(string, |byte| [table[usize::from(byte)]])?)
}

/// Replaces the longest key at each position, and never looks at a replacement again.
fn translate_pairs(vm: &mut Vm, string: &Str, pairs: &Array) -> Result<Str> {
    /// Up to here, trying every key is quicker than hashing.
    const FEW: usize = 16;
    if string.is_empty() {
        return Ok(string.clone());
    }
    let mut entries = SmallVec::<[(Str, Peek); FEW]>::new();
    let (mut starts, mut listed, mut lengths) = (ByteSet::of(&[]), SmallVec::<[u8; 16]>::new(), Vec::new());
    for (key, value) in pairs.entries() {
        let key = key.to_key().into_str();
        match key.first() {
            None => vm.warning("Ignoring replacement of empty string")?,
            Some(&first) if key.len() <= string.len() => {
                if !starts.contains(first) {
                    starts.insert(first);
                    listed.push(first);
                }
                if pairs.len() <= FEW {
                    entries.push((key, value));
                } else if let Err(at) = lengths.binary_search(&key.len()) {
                    lengths.insert(at, key.len());
                }
            }
            Some(_) => {}
        }
    }
    let few_starts = AnyOf::<4>::listed(&listed);
    let next_start = |from: usize| match &few_starts {
        Some(few) => first_where(&string[from..], few).map(|at| from + at),
        None => Some(from + starts.run(&string[from..], false)).filter(|&at| at < string.len()),
    };
    let (mut out, mut copied, mut searched) = (StrBuf::new(), 0, 0);
    while let Some(at) = next_start(searched) {
        let rest = &string[at..];
        let mut longest = lengths.iter().rev().find_map(|&length| {
            Some((length, pairs.get(KeyRef::normalized_bytes(rest.get(..length)?))?.deref_value()))
        });
        for (key, value) in entries.iter().filter(|(key, _)| key[0] == rest[0]) {
            let is_there = rest.get(..key.len()).is_some_and(|part| same_bytes(part, key));
            if is_there && longest.as_ref().is_none_or(|(length, _)| *length < key.len()) {
                longest = Some((key.len(), value.deref_value()));
            }
        }
        if let Some((length, replacement)) = longest {
            if copied == 0 {
                out = StrBuf::try_with_capacity(string.len() + 16)?;
            }
            out.append(&string[copied..at])?;
            out.append(&vm.to_str(&replacement)?)?;
            copied = at + length;
        }
        searched = copied.max(at + 1);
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
