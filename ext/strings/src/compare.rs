//! Orders of strings and distances between them.

use hathi_ops::{Case, compare_natural};
use hathi_vm::prelude::*;

/// The length of the whole blocks that both start with.
#[inline(always)]
fn equal_blocks<const N: usize>(a: &[u8], b: &[u8]) -> usize {
    N * a.as_chunks::<N>().0.iter().zip(b.as_chunks::<N>().0).take_while(|(x, y)| x == y).count()
}

/// The difference of the first bytes that differ within `limit`, or else the sign of that of the lengths.
#[inline]
pub fn difference(a: &[u8], b: &[u8], limit: usize, case: Case) -> i64 {
    let (a, b) = (&a[..a.len().min(limit)], &b[..b.len().min(limit)]);
    let code = |byte: &u8| i64::from(if case == Case::Sensitive { *byte } else { byte.to_ascii_lowercase() });
    let mut same = equal_blocks::<512>(a, b);
    same += equal_blocks::<8>(&a[same..], &b[same..]);
    a[same..]
        .iter()
        .zip(&b[same..])
        .map(|(x, y)| code(x) - code(y))
        .find(|&step| step != 0)
        .unwrap_or(a.len().cmp(&b.len()) as i64)
}

#[php_function(pure)]
fn strnatcmp(string1: &[u8], string2: &[u8]) -> i64 {
    compare_natural(string1, string2, Case::Sensitive) as i64
}

#[php_function(pure)]
fn strnatcasecmp(string1: &[u8], string2: &[u8]) -> i64 {
    compare_natural(string1, string2, Case::Insensitive) as i64
}

#[php_function(pure)]
fn substr_compare(
    haystack: &[u8],
    needle: &[u8],
    offset: i64,
    #[default(null)] length: Option<i64>,
    #[default(false)] case_insensitive: bool,
) -> Result<i64> {
    let limit = match length {
        None => usize::MAX,
        Some(0) => return Ok(0),
        Some(..0) => return Err(Error::argument(4, "must be greater than or equal to 0")),
        Some(length) => length as usize,
    };
    let start = if offset < 0 { (haystack.len() as i64 + offset).max(0) } else { offset };
    let rest = haystack
        .get(start as usize..)
        .ok_or_else(|| Error::argument(3, "must be contained in argument #1 ($haystack)"))?;
    Ok(difference(rest, needle, limit, if case_insensitive { Case::Insensitive } else { Case::Sensitive }))
}

#[php_function(pure)]
fn levenshtein(
    string1: &[u8],
    string2: &[u8],
    #[default(1)] insertion_cost: i64,
    #[default(1)] replacement_cost: i64,
    #[default(1)] deletion_cost: i64,
) -> i64 {
    let mut row: Vec<i64> = (0..=string2.len() as i64).map(|count| count.wrapping_mul(insertion_cost)).collect();
    for from in string1 {
        let mut diagonal = row[0];
        row[0] = diagonal.wrapping_add(deletion_cost);
        for (index, to) in string2.iter().enumerate() {
            let replaced = diagonal.wrapping_add(if from == to { 0 } else { replacement_cost });
            diagonal = row[index + 1];
            row[index + 1] =
                replaced.min(diagonal.wrapping_add(deletion_cost)).min(row[index].wrapping_add(insertion_cost));
        }
    }
    row[string2.len()]
}

/// The first longest run of bytes that both have: its start in each, and its length.
fn longest_common(a: &[u8], b: &[u8]) -> (usize, usize, usize) {
    let mut best = (0, 0, 0);
    for i in 0..a.len() {
        for j in 0..b.len() {
            // A longer run must match at its last byte.
            let Some((x, y)) = a.get(i + best.2).zip(b.get(j + best.2)) else { break };
            if x != y {
                continue;
            }
            let length = a[i..].iter().zip(&b[j..]).take_while(|(x, y)| x == y).count();
            if length > best.2 {
                best = (i, j, length);
            }
        }
    }
    best
}

#[php_function]
fn similar_text(vm: &mut Vm, string1: &[u8], string2: &[u8], #[default(null)] percent: Option<&Ref>) -> Result<usize> {
    let mut common = 0;
    let mut pending = vec![(string1, string2)];
    while let Some((a, b)) = pending.pop() {
        if let (i, j, length @ 1..) = longest_common(a, b) {
            common += length;
            pending.extend([(&a[..i], &b[..j]), (&a[i + length..], &b[j + length..])]);
        }
    }
    if let Some(percent) = percent {
        vm.assign(percent, common as f64 * 200.0 / (string1.len() + string2.len()).max(1) as f64)?;
    }
    Ok(common)
}

#[php_function(pure)]
fn soundex(string: &[u8]) -> Vec<u8> {
    // Letters without a code (0) separate equal codes.
    const CODES: &[u8; 26] = b"01230120022455012623010202";
    let mut key = Vec::new();
    let mut previous = 0;
    for letter in string.iter().filter(|byte| byte.is_ascii_alphabetic()).map(u8::to_ascii_uppercase) {
        let code = CODES[usize::from(letter - b'A')];
        if key.is_empty() {
            key.push(letter);
        } else if code != previous && code != b'0' {
            key.push(code);
        }
        previous = code;
    }
    key.resize(4, b'0');
    key
}

php_exports! {
    functions: similar_text, strnatcmp, strnatcasecmp, substr_compare, levenshtein, soundex;
}
