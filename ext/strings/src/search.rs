//! Finding one string in another.

use std::convert::Infallible;

use hathi_heap::same_bytes;
use hathi_ops::{AnyOf, ByteTest, each_where, first_where, matches_nearby};
use memchr::{memchr, memmem, memrchr};

use hathi_vm::prelude::*;

use crate::byte_set::{first_listed, listed_run};
use crate::slice::clamp_range;

/// Up to here, preparing a searcher costs more than it saves.
const SHORT: usize = 256;
/// A longer needle needs a searcher, or it could be compared at every place of a long haystack.
const SHORT_NEEDLE: usize = 32;

/// Where `needle` first occurs.
#[inline(always)]
pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    match needle {
        [] => Some(0),
        [byte] => find_byte(haystack, *byte),
        _ => find_longer(haystack, needle),
    }
}

#[inline(never)]
fn find_longer(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    #[inline(never)]
    fn search(haystack: &[u8], needle: &[u8]) -> Option<usize> {
        memmem::find(haystack, needle)
    }
    let near = matches_nearby(&haystack[..haystack.len().min(SHORT)], needle, Err).err();
    if near.is_some() || haystack.len() <= SHORT { near } else { search(haystack, needle) }
}

/// Where a byte first occurs. Two words, which may overlap, cover a short haystack.
#[inline(always)]
pub(crate) fn find_byte(haystack: &[u8], byte: u8) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let within = |word: &[u8; 8]| {
        let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
        // The top bit of every zero byte, and perhaps of bytes above one.
        let found = differences.wrapping_sub(ONES) & !differences & (ONES << 7);
        (found != 0).then(|| found.trailing_zeros() as usize / 8)
    };
    match haystack.len() {
        ..8 => haystack.iter().position(|&other| other == byte),
        8..16 => within(haystack.first_chunk()?).or_else(|| Some(haystack.len() - 8 + within(haystack.last_chunk()?)?)),
        _ if let Some(at) = first_where(&haystack[..haystack.len().min(64)], &AnyOf([byte])) => Some(at),
        16..=64 => None,
        _ => memchr(byte, haystack),
    }
}

/// Visits each place of a needle that is not empty, without overlaps, until `visit` fails.
#[inline(always)]
pub(crate) fn each_occurrence<E>(
    haystack: &[u8],
    needle: &[u8],
    mut visit: impl FnMut(usize) -> Result<(), E>,
) -> Result<(), E> {
    if needle.len() > SHORT_NEEDLE && haystack.len() > SHORT {
        return memmem::find_iter(haystack, needle).collect::<Vec<_>>().into_iter().try_for_each(visit);
    }
    let start = if haystack.len() > SHORT { find(haystack, needle).unwrap_or(haystack.len()) } else { 0 };
    let mut free = 0;
    matches_nearby(
        &haystack[start..],
        needle,
        #[inline(always)]
        |at| {
            if at < free {
                return Ok(());
            }
            free = at + needle.len();
            visit(start + at)
        },
    )
}

/// How often a needle that is not empty occurs, without overlaps.
#[inline]
pub(crate) fn count_occurrences(haystack: &[u8], needle: &[u8]) -> usize {
    let mut count = 0;
    match *needle {
        [byte] if haystack.len() < 64 => {
            count = haystack.iter().fold(0_u8, |count, &other| count + u8::from(other == byte)).into()
        }
        [byte] => count = memchr::memchr_iter(byte, haystack).count(),
        _ => {
            let Ok(()) = each_occurrence::<Infallible>(haystack, needle, |_| {
                count += 1;
                Ok(())
            });
        }
    }
    count
}

/// Tries the start of the haystack directly, and then pieces in lower case, each twice as long as the last.
fn find_ignoring_case(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    let Some(first) = needle.first() else { return Some(0) };
    let (mut start, cases) = (haystack.len().min(64), AnyOf([first.to_ascii_lowercase(), first.to_ascii_uppercase()]));
    let is_at = |at: usize| haystack[at..].get(..needle.len()).is_some_and(|part| part.eq_ignore_ascii_case(needle));
    if let Err(at) = each_where(&haystack[..start], &cases, |at| if is_at(at) { Err(at) } else { Ok(()) }) {
        return Some(at);
    }
    let needle = (start + needle.len() <= haystack.len()).then(|| needle.to_ascii_lowercase())?;
    while start < haystack.len() {
        let step = (start + needle.len()).max(1024);
        let piece = &haystack[start..haystack.len().min(start + step + needle.len() - 1)];
        if let Some(at) = find(&piece.to_ascii_lowercase(), &needle) {
            return Some(start + at);
        }
        start += step;
    }
    None
}

/// Where a byte last occurs. That is mostly near the end, as the last `/` of a path is.
#[inline(always)]
pub fn find_last_byte(haystack: &[u8], byte: u8) -> Option<usize> {
    match haystack.split_last_chunk() {
        Some((before, last)) => match AnyOf([byte]).mask(last).checked_ilog2() {
            Some(at) => Some(before.len() + at as usize),
            None => memrchr(byte, before),
        },
        None => haystack.iter().rposition(|&other| other == byte),
    }
}

/// Searches short pieces forwards, from the last piece back.
fn find_last(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    if !(1..=SHORT_NEEDLE).contains(&needle.len()) {
        return memmem::rfind(haystack, needle);
    }
    (0..haystack.len().div_ceil(SHORT)).rev().map(|piece| piece * SHORT).find_map(|start| {
        let mut last = None;
        let Ok(()) = matches_nearby::<Infallible>(
            &haystack[start..haystack.len().min(start + SHORT + needle.len() - 1)],
            needle,
            |at| {
                last = Some(start + at);
                Ok(())
            },
        );
        last
    })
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
        [byte] => find_last_byte(&haystack[start..end], *byte),
        _ => find_last(&haystack[start..end], needle),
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
    find_last_byte(haystack, needle.first().copied().unwrap_or(0)).map(|at| side(haystack, at, before_needle))
}

#[php_function(pure, or_false)]
fn strpbrk(string: &Str, characters: &[u8]) -> Result<Option<Str>> {
    if characters.is_empty() {
        return Err(Error::argument(2, "must be a non-empty string"));
    }
    Ok(first_listed(string, characters).map(|at| side(string, at, false)))
}

#[php_function(pure)]
fn str_contains(haystack: &[u8], needle: &[u8]) -> bool {
    find(haystack, needle).is_some()
}

#[php_function(pure)]
fn str_starts_with(haystack: &[u8], needle: &[u8]) -> bool {
    haystack.get(..needle.len()).is_some_and(|start| same_bytes(start, needle))
}

#[php_function(pure)]
fn str_ends_with(haystack: &[u8], needle: &[u8]) -> bool {
    haystack.len().checked_sub(needle.len()).is_some_and(|start| same_bytes(&haystack[start..], needle))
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
    Ok(count_occurrences(part, needle))
}

#[php_function(pure)]
fn strspn(string: &[u8], characters: &[u8], #[default(0)] offset: i64, #[default(null)] length: Option<i64>) -> usize {
    listed_run(&string[clamp_range(string.len(), offset, length)], characters)
}

#[php_function(pure)]
fn strcspn(string: &[u8], characters: &[u8], #[default(0)] offset: i64, #[default(null)] length: Option<i64>) -> usize {
    let part = &string[clamp_range(string.len(), offset, length)];
    first_listed(part, characters).unwrap_or(part.len())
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
                assert_eq!(super::find_last(text, needle), text.windows(length).rposition(|window| window == needle));
                assert_eq!(super::find_ignoring_case(text, &needle.to_ascii_uppercase()), super::find(text, needle));
                assert_eq!(super::count_occurrences(text, needle), memchr::memmem::find_iter(text, needle).count());
            }
        }
    }
}

php_exports! {
    functions: strspn, strcspn, stristr, strstr, strchr = strstr, strpos, stripos, strrpos, strripos, strrchr,
        str_contains, str_starts_with, str_ends_with, substr_count, strpbrk;
}
