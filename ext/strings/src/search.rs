//! Finding one string in another.

use hathi_ops::find_nearby;
use memchr::{memchr, memmem, memrchr};

use hathi_vm::prelude::*;

use crate::byte_set::ByteSet;
use crate::slice::clamp_range;

/// Up to here, preparing a searcher costs more than it saves.
const SHORT: usize = 256;

/// Where `needle` first occurs.
#[inline]
pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    match needle {
        [] => Some(0),
        [byte] if haystack.len() < 8 => haystack.iter().position(|other| other == byte),
        [byte] => find_byte(haystack, *byte),
        _ if haystack.len() <= SHORT => find_nearby(haystack, needle),
        _ => find_nearby(&haystack[..SHORT], needle).or_else(|| memmem::find(haystack, needle)),
    }
}

/// Searches eight bytes or more. Two words, which may overlap, cover a short haystack.
#[inline]
fn find_byte(haystack: &[u8], byte: u8) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let within = |word: &[u8; 8]| {
        let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
        // The top bit of every zero byte, and perhaps of bytes above one.
        let found = differences.wrapping_sub(ONES) & !differences & (ONES << 7);
        (found != 0).then(|| found.trailing_zeros() as usize / 8)
    };
    within(haystack.first_chunk()?).or_else(|| match haystack.len() {
        ..=16 => Some(haystack.len() - 8 + within(haystack.last_chunk()?)?),
        _ => memchr(byte, haystack),
    })
}

/// Where a needle that is not empty occurs, without overlaps.
pub(crate) fn occurrences<'a>(haystack: &'a [u8], needle: &'a [u8]) -> impl Iterator<Item = usize> {
    let searcher = (haystack.len() > SHORT && needle.len() > 1).then(|| Box::new(memmem::Finder::new(needle)));
    let mut from = 0;
    std::iter::from_fn(move || {
        let rest = &haystack[from..];
        let at = from + searcher.as_ref().map_or_else(|| find(rest, needle), |searcher| searcher.find(rest))?;
        from = at + needle.len();
        Some(at)
    })
}

fn find_ignoring_case(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    let Some(first) = needle.first() else { return Some(0) };
    memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), haystack)
        .find(|&at| haystack[at..].get(..needle.len()).is_some_and(|part| part.eq_ignore_ascii_case(needle)))
}

#[cold]
fn outside(argument: usize) -> Error {
    Error::argument(argument, "must be contained in argument #1 ($haystack)")
}

/// An offset from the start, or from the end if negative.
#[inline]
fn position(length: usize, offset: i64, argument: usize) -> Result<usize> {
    let position = if offset < 0 { offset + length as i64 } else { offset };
    if (0..=length as i64).contains(&position) { Ok(position as usize) } else { Err(outside(argument)) }
}

#[php_function(pure, or_false)]
fn strpos(haystack: &[u8], needle: &[u8], #[default(0)] offset: i64) -> Result<Option<usize>> {
    let start = position(haystack.len(), offset, 3)?;
    Ok(find(&haystack[start..], needle).map(|at| start + at))
}

#[php_function(pure, or_false)]
fn stripos(haystack: &[u8], needle: &[u8], #[default(0)] offset: i64) -> Result<Option<usize>> {
    let start = position(haystack.len(), offset, 3)?;
    Ok(find_ignoring_case(&haystack[start..], needle).map(|at| start + at))
}

#[php_function(pure, or_false)]
fn strrpos(haystack: &[u8], needle: &[u8], #[default(0)] offset: i64) -> Result<Option<usize>> {
    let at = position(haystack.len(), offset, 3)?;
    let (start, end) = if offset < 0 { (0, haystack.len().min(at + needle.len())) } else { (at, haystack.len()) };
    let found = match needle {
        [byte] => memrchr(*byte, &haystack[start..end]),
        [first, ..] if end - start <= SHORT => {
            haystack[start..end].windows(needle.len()).rposition(|window| window[0] == *first && window == needle)
        }
        _ => memmem::rfind(&haystack[start..end], needle),
    };
    Ok(found.map(|at| start + at))
}

#[php_function(pure, or_false)]
fn strripos(haystack: &[u8], needle: &[u8], #[default(0)] offset: i64) -> Result<Option<usize>> {
    strrpos(&haystack.to_ascii_lowercase(), &needle.to_ascii_lowercase(), offset)
}

fn side(haystack: &Str, at: usize, before: bool) -> Str {
    haystack.slice(if before { 0..at } else { at..haystack.len() })
}

#[php_function(pure, or_false)]
fn strstr(haystack: &Str, needle: &[u8], #[default(false)] before_needle: bool) -> Option<Str> {
    find(haystack, needle).map(|at| side(haystack, at, before_needle))
}

#[php_function(pure, or_false)]
fn stristr(haystack: &Str, needle: &[u8], #[default(false)] before_needle: bool) -> Option<Str> {
    find_ignoring_case(haystack, needle).map(|at| side(haystack, at, before_needle))
}

#[php_function(pure, or_false)]
fn strrchr(haystack: &Str, needle: &[u8], #[default(false)] before_needle: bool) -> Option<Str> {
    memrchr(needle.first().copied().unwrap_or(0), haystack).map(|at| side(haystack, at, before_needle))
}

#[php_function(pure, or_false)]
fn strpbrk(string: &Str, characters: &[u8]) -> Result<Option<Str>> {
    if characters.is_empty() {
        return Err(Error::argument(2, "must be a non-empty string"));
    }
    let set = ByteSet::of(characters);
    Ok(string.iter().position(|&byte| set.contains(byte)).map(|at| side(string, at, false)))
}

#[php_function(pure)]
fn str_contains(haystack: &[u8], needle: &[u8]) -> bool {
    find(haystack, needle).is_some()
}

#[php_function(pure)]
fn str_starts_with(haystack: &[u8], needle: &[u8]) -> bool {
    haystack.starts_with(needle)
}

#[php_function(pure)]
fn str_ends_with(haystack: &[u8], needle: &[u8]) -> bool {
    haystack.ends_with(needle)
}

#[php_function(pure)]
fn substr_count(
    haystack: &[u8],
    needle: &[u8],
    #[default(0)] offset: i64,
    #[default(null)] length: Option<i64>,
) -> Result<usize> {
    if needle.is_empty() {
        return Err(Error::argument(2, "must not be empty"));
    }
    let mut part = &haystack[position(haystack.len(), offset, 3)?..];
    if let Some(length) = length {
        part = &part[..position(part.len(), length, 4)?];
    }
    Ok(match needle {
        [byte] => memchr::memchr_iter(*byte, part).count(),
        _ => occurrences(part, needle).count(),
    })
}

#[php_function(pure)]
fn strspn(string: &[u8], characters: &[u8], #[default(0)] offset: i64, #[default(null)] length: Option<i64>) -> usize {
    let set = ByteSet::of(characters);
    string[clamp_range(string.len(), offset, length)].iter().take_while(|&&byte| set.contains(byte)).count()
}

#[php_function(pure)]
fn strcspn(string: &[u8], characters: &[u8], #[default(0)] offset: i64, #[default(null)] length: Option<i64>) -> usize {
    let set = ByteSet::of(characters);
    string[clamp_range(string.len(), offset, length)].iter().take_while(|&&byte| !set.contains(byte)).count()
}

#[cfg(test)]
mod tests {
    #[test]
    fn finding_agrees_with_a_plain_scan() {
        let haystack: Vec<u8> =
            (0..600_u32).map(|index| b"abab\x00\x01\x80"[(index * index / 7 % 7) as usize]).collect();
        for (start, length) in (0..590).flat_map(|start| [1, 2, 3, 9].map(|length| (start, length))) {
            let needle = &haystack[start..start + length];
            for text in [&haystack[..], &haystack[start / 2..start + length - 1], &haystack[start / 2..start + length]]
            {
                assert_eq!(super::find(text, needle), text.windows(length).position(|window| window == needle));
            }
        }
    }
}

php_exports! {
    functions: strspn, strcspn, stristr, strstr, strchr = strstr, strpos, stripos, strrpos, strripos, strrchr,
        str_contains, str_starts_with, str_ends_with, substr_count, strpbrk;
}
