//! Lawrence Philips's Metaphone, with the spellings that PHP adds.

use hathi_vm::prelude::*;

fn is_vowel(letter: u8) -> bool {
    b"AEIOU".contains(&letter)
}

/// Whether it softens a `C` or a `G` before it.
fn softens(letter: u8) -> bool {
    b"EIY".contains(&letter)
}

/// The sound of a word's start where that is special, and how many letters it stands for.
fn opening(word: &[u8]) -> (&'static [u8], usize) {
    match word {
        [b'A', b'E', ..] => (b"E", 2),
        [b'G' | b'K' | b'P', b'N', ..] => (b"N", 2),
        [b'W', b'R', ..] => (b"R", 2),
        [b'W', next, ..] if *next == b'H' || is_vowel(*next) => (b"W", 2),
        [b'X', ..] => (b"S", 1),
        [first, ..] if let Some(at) = b"AEIOU".iter().position(|vowel| vowel == first) => (&b"AEIOU"[at..=at], 1),
        _ => (b"", 0),
    }
}

/// The sound of the letter at an offset, and how many letters it stands for.
fn sound(word: &[u8], at: usize) -> (&[u8], usize) {
    let near = |distance: isize| at.checked_add_signed(distance).and_then(|at| word.get(at)).copied().unwrap_or(0);
    let (last, next) = (near(-1), near(1));
    match &word[at..] {
        [letter, ..] if *letter == last && last != b'C' => (b"", 1),
        [b'B'] if last == b'M' => (b"", 1),
        [b'C', b'I', b'A', ..] | [b'C' | b'S', b'H', ..] => (b"X", 2),
        [b'C', ..] if softens(next) => (if last == b'S' { b"" } else { b"S" }, 2),
        [b'D', b'G', third, ..] if softens(*third) => (b"J", 2),
        [b'D', ..] => (b"T", 1),
        [b'G', b'H', ..] if b"BDH".contains(&near(-3)) || near(-4) == b'H' => (b"", 1),
        [b'G' | b'P', b'H', ..] => (b"F", 1 + usize::from(word[at] == b'G')),
        [b'G', b'N', ..] if !near(2).is_ascii_alphabetic() || word[at + 2..].starts_with(b"ED") => (b"", 1),
        [b'G', ..] if softens(next) && last != b'G' => (b"J", 1),
        [b'K', ..] if last == b'C' => (b"", 1),
        [b'C' | b'G' | b'K' | b'Q', ..] => (b"K", 1),
        [b'H', ..] if is_vowel(next) && !b"CGPST".contains(&last) => (b"H", 1),
        [b'S' | b'T', b'I', b'O' | b'A', ..] => (b"X", 1),
        [b'T', b'H', b'M', ..] if last == b'T' => (b"", 2),
        [b'T', b'H', ..] => (b"0", 2),
        [b'T', b'C', b'H', ..] => (b"", 1),
        [b'V', ..] => (b"F", 1),
        [b'W' | b'Y', ..] if is_vowel(next) => (&word[at..=at], 1),
        [b'X', ..] => (b"KS", 1),
        [b'Z', ..] => (b"S", 1),
        [b'B' | b'F' | b'J' | b'L' | b'M' | b'N' | b'P' | b'R' | b'S' | b'T', ..] => (&word[at..=at], 1),
        _ => (b"", 1),
    }
}

#[php_function(pure)]
fn metaphone(string: &[u8], #[default(0)] max_phonemes: i64) -> Result<Vec<u8>> {
    let most = usize::try_from(max_phonemes).map_err(|_| Error::argument(2, "must be greater than or equal to 0"))?;
    let word = hathi_ops::up_to_nul(string).to_ascii_uppercase();
    let start = word.iter().position(u8::is_ascii_alphabetic).unwrap_or(word.len());
    let (first, length) = opening(&word[start..]);
    let (mut code, mut at) = (first.to_vec(), start + length);
    while at < word.len() && (most == 0 || code.len() < most) {
        let (phonemes, length) = sound(&word, at);
        code.extend(phonemes);
        at += length;
    }
    Ok(code)
}

php_exports! {
    functions: metaphone;
}
