//! Orders of strings and distances between them.

use hathi_ops::{Case, compare_natural};
use hathi_vm::prelude::*;

/// Eight bytes in lower case.
#[inline(always)]
fn lowered_word(word: u64) -> u64 {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let low = word & (ONES * 0x7f);
    let is_upper = (low + ONES * u64::from(0x80 - b'A')) & !(low + ONES * u64::from(0x7f - b'Z')) & !word;
    word | (is_upper & (ONES << 7)) >> 2
}

/// The difference of the first bytes that differ within `limit`, or else the sign of that of the lengths.
#[inline(always)]
pub fn difference(a: &[u8], b: &[u8], limit: usize, case: Case) -> i64 {
    const PIECE: usize = 2048;
    let (by_length, common) = (a.len().min(limit).cmp(&b.len().min(limit)) as i64, a.len().min(b.len()).min(limit));
    let (mut a, mut b) = (&a[..common], &b[..common]);
    while a.len() > 64
        && let Some((piece, rest)) = a.split_at_checked(a.len().min(PIECE))
        && b.starts_with(piece)
    {
        (a, b) = (rest, &b[piece.len()..]);
    }
    let fold = |word| if case == Case::Sensitive { word } else { lowered_word(word) };
    let ((a_words, a_rest), (b_words, b_rest)) = (a.as_chunks(), b.as_chunks());
    for (x, y) in a_words.iter().zip(b_words) {
        let [x, y] = [fold(u64::from_le_bytes(*x)), fold(u64::from_le_bytes(*y))];
        if x != y {
            let shift = (x ^ y).trailing_zeros() & !7;
            return (x >> shift & 0xff) as i64 - (y >> shift & 0xff) as i64;
        }
    }
    let code = |byte: &u8| i64::from(if case == Case::Sensitive { *byte } else { byte.to_ascii_lowercase() });
    a_rest.iter().zip(b_rest).map(|(x, y)| code(x) - code(y)).find(|&step| step != 0).unwrap_or(by_length)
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
    let mut row: smallvec::SmallVec<[i64; 32]> =
        (0..=string2.len() as i64).map(|count| count.wrapping_mul(insertion_cost)).collect();
    let row = &mut row[..=string2.len()];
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
