//! `mb_convert_kana`: between full-width and half-width forms, and between the two syllabaries.

use hathi_vm::prelude::*;

use crate::settings::{chosen, encoded};
use crate::utf8;

/// The full-width forms of U+FF61 and those after it.
const FULL: &str = "。「」、・ヲァィゥェォャュョッーアイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワン゛゜";
const FIRST_HALF: u32 = 0xff61;
const WIDENING: i32 = 0xfee0;
/// From a hiragana to its katakana.
const SYLLABARIES: i32 = 0x60;

fn shifted(character: char, distance: i32) -> char {
    char::from_u32(u32::from(character).wrapping_add_signed(distance)).unwrap_or(character)
}

/// A katakana with a half-width voicing mark, if they make one character.
fn voiced(base: char, mark: char) -> Option<char> {
    match mark {
        'ﾞ' if base == 'ウ' => Some('ヴ'),
        'ﾞ' if "カキクケコサシスセソタチツテトハヒフヘホ".contains(base) => {
            Some(shifted(base, 1))
        }
        'ﾟ' if "ハヒフヘホ".contains(base) => Some(shifted(base, 2)),
        _ => None,
    }
}

fn narrowed(katakana: char) -> Option<String> {
    let katakana = match katakana {
        'ヮ' => 'ワ',
        'ヰ' => 'イ',
        'ヱ' => 'エ',
        other => other,
    };
    FULL.chars().zip(FIRST_HALF..).find_map(|(full, half)| {
        let mark = if full == katakana {
            None
        } else {
            Some(['ﾞ', 'ﾟ'].into_iter().find(|&mark| voiced(full, mark) == Some(katakana))?)
        };
        Some(char::from_u32(half).into_iter().chain(mark).collect())
    })
}

/// Converts the character at the front of `text`.
fn convert(text: &mut &[char], has: &dyn Fn(u8) -> bool) -> Option<String> {
    let character = *text.split_off_first()?;
    let is_chosen = |narrow: char, [all, letters, digits]: [u8; 3]| {
        has(all) && matches!(narrow, '!'..='}') && !"\"'\\".contains(narrow)
            || has(letters) && narrow.is_ascii_alphabetic()
            || has(digits) && narrow.is_ascii_digit()
    };
    let half = u32::from(character).checked_sub(FIRST_HALF).and_then(|at| FULL.chars().nth(at as usize));
    let is_mark = "、。「」゛゜・ー".contains(character);
    Some(match character {
        _ if is_chosen(character, *b"ARN") => shifted(character, WIDENING).into(),
        '！'..='｝' if is_chosen(shifted(character, -WIDENING), *b"arn") => shifted(character, -WIDENING).into(),
        '−' if has(b'a') => "-".into(),
        ' ' if has(b'S') => "　".into(),
        '　' if has(b's') => " ".into(),
        _ if let Some(full) = half.filter(|_| has(b'K') || has(b'H')) => {
            let joined = text
                .first()
                .and_then(|&mark| voiced(full, mark))
                .filter(|&joined| has(b'V') && (has(b'K') || joined != 'ヴ'));
            *text = &text[usize::from(joined.is_some())..];
            let full = joined.unwrap_or(full);
            if has(b'H') && matches!(full, 'ァ'..='ン') { shifted(full, -SYLLABARIES) } else { full }.into()
        }
        _ if is_mark && (has(b'k') || has(b'h')) || has(b'k') && matches!(character, 'ァ'..='ヴ') => {
            narrowed(character)?
        }
        'ぁ'..='ん' if has(b'h') => narrowed(shifted(character, SYLLABARIES))?,
        'ぁ'..='ん' | 'ゝ' | 'ゞ' if has(b'C') => shifted(character, SYLLABARIES).into(),
        'ァ'..='ン' | 'ヽ' | 'ヾ' if has(b'c') => shifted(character, -SYLLABARIES).into(),
        '\\' | '¥' if has(b'M') => "￥".into(),
        '~' | '‾' if has(b'M') => "￣".into(),
        '\'' if has(b'M') => "’".into(),
        '"' if has(b'M') => "”".into(),
        '￥' | '＼' if has(b'm') => "\\".into(),
        '￣' | '‾' if has(b'm') => "~".into(),
        '‘' | '’' if has(b'm') => "'".into(),
        '“' | '”' if has(b'm') => "\"".into(),
        _ => character.into(),
    })
}

#[php_function]
fn mb_convert_kana(
    vm: &mut Vm,
    string: &[u8],
    #[default("KV")] mode: &[u8],
    #[default(null)] encoding: Option<&[u8]>,
) -> Result<Str> {
    if let Some(&flag) = mode.iter().find(|flag| !b"AaRrNnSsKkHhMmCcV".contains(flag)) {
        return Err(Error::argument(2, format!("contains invalid flag: '{}'", char::from(flag))));
    }
    let mut conflicts = "Aa Ar An Rr Ra Nn Na Ss Kk Hh Mm Cc HK hC hc kC kc".split(' ').map(str::as_bytes);
    if let Some(&[first, second]) = conflicts.find(|pair| pair.iter().all(|flag| mode.contains(flag))) {
        return Err(Error::argument(
            2,
            format!("must not combine '{}' and '{}' flags", char::from(first), char::from(second)),
        ));
    }
    let (encoding, mut out) = (chosen(vm, 3, encoding)?, Vec::new());
    for chunk in encoding.decode(string).utf8_chunks() {
        let characters: Vec<char> = chunk.valid().chars().collect();
        let mut rest = &characters[..];
        out.extend(
            std::iter::from_fn(|| convert(&mut rest, &|flag| mode.contains(&flag))).flat_map(String::into_bytes),
        );
        if !chunk.invalid().is_empty() {
            utf8::push(&mut out, None);
        }
    }
    Ok(encoded(vm, encoding, &out))
}

php_exports! {
    functions: mb_convert_kana;
}
