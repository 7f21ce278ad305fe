//! Upper, lower and title case, and folding.

use hathi_vm::prelude::*;

use crate::settings::{chosen, encoded};
use crate::slice::part;
use crate::utf8;

const MB_CASE_UPPER: i64 = 0;
const MB_CASE_LOWER: i64 = 1;
const MB_CASE_TITLE: i64 = 2;
const MB_CASE_FOLD: i64 = 3;
/// Added to a mode, it keeps each character one character.
const SIMPLE: i64 = 4;

fn fold(character: char) -> char {
    unicode_case_mapping::case_folded(character).and_then(|code| char::from_u32(code.get())).unwrap_or(character)
}

pub fn fold_simply(text: &[u8]) -> Vec<u8> {
    convert(text, MB_CASE_FOLD + SIMPLE)
}

fn is_cased(character: char) -> bool {
    character.is_lowercase()
        || character.is_uppercase()
        || (!character.is_ascii() && character.to_lowercase().ne([character]))
}

/// Whether a word goes on past the character. The rule for a final sigma looks past just these.
#[inline]
fn is_case_ignorable(character: char) -> bool {
    #[inline(never)]
    fn lets_sigma_end(character: char) -> bool {
        !is_cased(character) && format!("a{character}Σ").to_lowercase().ends_with('ς')
    }
    if character.is_ascii() { matches!(character, '\'' | '.' | ':' | '^' | '`') } else { lets_sigma_end(character) }
}

/// Appends what `mode`, which is not a simple one, makes of a character.
fn map(out: &mut String, character: char, mode: i64) {
    match mode {
        MB_CASE_UPPER => out.extend(character.to_uppercase()),
        MB_CASE_LOWER => out.extend(character.to_lowercase()),
        MB_CASE_FOLD if fold(character).to_uppercase().len() > 1 => {
            out.extend(fold(character).to_uppercase().flat_map(char::to_lowercase));
        }
        MB_CASE_FOLD if character == 'İ' => out.extend(character.to_lowercase()),
        MB_CASE_FOLD => out.push(fold(character)),
        _ => match unicode_case_mapping::to_titlecase(character) {
            [0, ..] => out.push(character),
            codes => out.extend(codes.into_iter().filter(|&code| code != 0).filter_map(char::from_u32)),
        },
    }
}

fn convert_valid(text: &str, mode: i64) -> String {
    match mode {
        MB_CASE_LOWER => return text.to_lowercase(),
        MB_CASE_UPPER => return text.to_uppercase(),
        _ => {}
    }
    let mut out = String::with_capacity(text.len());
    let mut in_word = false;
    for (at, character) in text.char_indices() {
        let start = out.len();
        let ends_word =
            || !text[at + character.len_utf8()..].chars().find(|&next| !is_case_ignorable(next)).is_some_and(is_cased);
        let character =
            if mode == MB_CASE_TITLE && in_word && character == 'Σ' && ends_word() { 'ς' } else { character };
        map(&mut out, character, if in_word { MB_CASE_LOWER } else { mode % SIMPLE });
        if mode >= SIMPLE && out[start..].chars().count() > 1 {
            out.truncate(start);
            out.push(match mode % SIMPLE {
                MB_CASE_FOLD => fold(character),
                MB_CASE_LOWER => character.to_lowercase().next().unwrap_or(character),
                _ => character,
            });
        }
        if mode % SIMPLE == MB_CASE_TITLE && !is_case_ignorable(character) {
            in_word = is_cased(character);
        }
    }
    out
}

fn convert(text: &[u8], mode: i64) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        out.extend_from_slice(convert_valid(chunk.valid(), mode).as_bytes());
        out.extend_from_slice(chunk.invalid());
    }
    out
}

fn ascii_converted(text: &[u8], mode: i64) -> Result<Str> {
    let mut in_word = false;
    Ok(match mode % SIMPLE {
        MB_CASE_UPPER => Str::mapped(text, |byte| [byte.to_ascii_uppercase()]),
        MB_CASE_TITLE => Str::mapped(text, |byte| {
            let goes_on = is_case_ignorable(byte.into()) || std::mem::replace(&mut in_word, byte.is_ascii_alphabetic());
            [if goes_on { byte.to_ascii_lowercase() } else { byte.to_ascii_uppercase() }]
        }),
        _ => Str::mapped(text, |byte| [byte.to_ascii_lowercase()]),
    }?)
}

/// Upper or lower case. The ASCII letters change all at once, and then each other character that does.
fn converted_by_character(text: &str, mode: i64) -> Result<Str> {
    let changed = ascii_converted(text.as_bytes(), mode)?;
    let (mut out, mut copied) = (StrBuf::try_with_capacity(text.len() + 8)?, 0);
    let outcome = hathi_ops::each_where(&changed, &hathi_ops::Ranges([b"\xc0\xff"]), |at| {
        let character = text[at..].chars().next().unwrap_or_default();
        // Only a sigma depends on what is around it.
        if character == 'Σ' && mode == MB_CASE_LOWER {
            return Err(());
        }
        out.extend_from_slice(&changed[copied..at]);
        copied = at + character.len_utf8();
        let push = |character: char| {
            let mut bytes = [0; 4];
            let length = character.encode_utf8(&mut bytes).len();
            out.push_first(bytes, length);
        };
        if mode == MB_CASE_LOWER {
            character.to_lowercase().for_each(push)
        } else {
            character.to_uppercase().for_each(push)
        }
        Ok(())
    });
    out.extend_from_slice(&changed[copied..]);
    Ok(if outcome.is_ok() { out.finish() } else { convert_valid(text, mode).into() })
}

fn converted(vm: &mut Vm, string: &[u8], mode: i64, position: usize, encoding: Option<&[u8]>) -> Result<Str> {
    let encoding = chosen(vm, position, encoding)?;
    if encoding.is_utf8() && string.is_ascii() {
        return ascii_converted(string, mode);
    }
    match simdutf8::basic::from_utf8(string).ok().filter(|_| encoding.is_utf8()) {
        Some(text) if mode <= MB_CASE_LOWER => return converted_by_character(text, mode),
        Some(text) => return Ok(convert_valid(text, mode).into()),
        None => {}
    }
    let mut text = encoding.decode(string).into_owned();
    // In Turkish, the letter with a dot and the one without are two.
    if encoding.name == "ISO-8859-9" && mode % SIMPLE != MB_CASE_TITLE {
        let pairs = if mode % SIMPLE == MB_CASE_UPPER { [("i", "İ"); 2] } else { [("I", "ı"), ("İ", "i")] };
        text = pairs
            .into_iter()
            .fold(String::from_utf8_lossy(&text).into_owned(), |text, (from, to)| text.replace(from, to))
            .into();
    }
    Ok(encoded(vm, encoding, &convert(&text, mode)))
}

#[php_function(pure)]
fn mb_convert_case(vm: &mut Vm, string: &[u8], mode: i64, #[default(null)] encoding: Option<&[u8]>) -> Result<Str> {
    if !(0..2 * SIMPLE).contains(&mode) {
        return chosen(vm, 3, encoding).and(Err(Error::argument(2, "must be one of the MB_CASE_* constants")));
    }
    converted(vm, string, mode, 3, encoding)
}

#[php_function(pure)]
fn mb_strtoupper(vm: &mut Vm, string: &[u8], #[default(null)] encoding: Option<&[u8]>) -> Result<Str> {
    converted(vm, string, MB_CASE_UPPER, 2, encoding)
}

#[php_function(pure)]
fn mb_strtolower(vm: &mut Vm, string: &[u8], #[default(null)] encoding: Option<&[u8]>) -> Result<Str> {
    converted(vm, string, MB_CASE_LOWER, 2, encoding)
}

fn first_converted(vm: &mut Vm, string: &Str, mode: i64, name: Option<&[u8]>) -> Result<Str> {
    let encoding = chosen(vm, 2, name)?;
    let first = part(vm, encoding, string, |text| 0..utf8::offset(text, 1));
    let rest = part(vm, encoding, string, |text| utf8::range(text, 1, None));
    Ok(Str::concat(&[&converted(vm, &first, mode, 2, name)?, &rest])?)
}

#[php_function(pure)]
fn mb_ucfirst(vm: &mut Vm, string: &Str, #[default(null)] encoding: Option<&[u8]>) -> Result<Str> {
    first_converted(vm, string, MB_CASE_TITLE, encoding)
}

#[php_function(pure)]
fn mb_lcfirst(vm: &mut Vm, string: &Str, #[default(null)] encoding: Option<&[u8]>) -> Result<Str> {
    first_converted(vm, string, MB_CASE_LOWER, encoding)
}

php_exports! {
    functions: mb_convert_case, mb_strtoupper, mb_strtolower, mb_ucfirst, mb_lcfirst;
    constants: MB_CASE_UPPER, MB_CASE_LOWER, MB_CASE_TITLE, MB_CASE_FOLD, MB_CASE_UPPER_SIMPLE = MB_CASE_UPPER + SIMPLE,
        MB_CASE_LOWER_SIMPLE = MB_CASE_LOWER + SIMPLE, MB_CASE_TITLE_SIMPLE = MB_CASE_TITLE + SIMPLE,
        MB_CASE_FOLD_SIMPLE = MB_CASE_FOLD + SIMPLE;
}
