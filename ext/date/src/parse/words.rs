//! The English words in dates.

use super::run;
use crate::calendar::{MONTHS, WEEKDAYS};
use crate::relative::Relative;

/// The letters at the start of `text`.
pub fn word(text: &[u8]) -> &[u8] {
    &text[..run(text, |byte| byte.is_ascii_alphabetic() || "µ".as_bytes().contains(byte))]
}

fn position(word: &[u8], names: &[&str]) -> Option<i64> {
    names.iter().position(|name| name.as_bytes().eq_ignore_ascii_case(word)).map(|index| index as i64)
}

/// Finds a name that is written in full or cut to three letters.
fn abbreviated(word: &[u8], names: &[&str]) -> Option<i64> {
    let is_name =
        |name: &&str| name.as_bytes()[..if word.len() == 3 { 3 } else { name.len() }].eq_ignore_ascii_case(word);
    names.iter().position(is_name).map(|index| index as i64)
}

/// 1 for January.
pub fn month(word: &[u8]) -> Option<i64> {
    const ROMAN: [&str; 12] = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"];
    let roman = || matches!(word, [b'I' | b'V' | b'X', ..]).then(|| position(word, &ROMAN)).flatten();
    let september = || word.eq_ignore_ascii_case(b"sept").then_some(8);
    abbreviated(word, &MONTHS).or_else(september).or_else(roman).map(|index| index + 1)
}

/// 0 for Sunday.
pub fn weekday(word: &[u8]) -> Option<i64> {
    abbreviated(word, &WEEKDAYS)
        .or_else(|| position(singular(word), &WEEKDAYS))
        .or_else(|| position(word, &["tues", "wednes", "thur", "thurs"]).map(|index| (index + 2).min(4)))
}

/// The amount that `next`, `last` or `third` stands for.
pub fn ordinal(word: &[u8]) -> Option<i64> {
    const ORDINALS: [&str; 13] = [
        "this", "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
        "eleventh", "twelfth",
    ];
    let others = || position(word, &["next", "last", "previous", "eight"]).map(|index| [1, -1, -1, 8][index as usize]);
    position(word, &ORDINALS).or_else(others)
}

fn singular(word: &[u8]) -> &[u8] {
    match word {
        [stem @ .., b's' | b'S'] if stem.len() > 1 => stem,
        _ => word,
    }
}

#[derive(Clone, Copy)]
pub enum Unit {
    /// A multiple of one of the amounts.
    Span(fn(&mut Relative) -> &mut i64, i64),
    Weekday(i64),
    BusinessDay,
}

pub fn unit(word: &[u8]) -> Option<Unit> {
    let mut buffer = [0; 12];
    let lower = buffer.get_mut(..singular(word).len())?;
    lower.copy_from_slice(singular(word));
    lower.make_ascii_lowercase();
    Some(match &*lower {
        b"usec" | b"\xc2\xb5" | b"\xc2\xb5sec" | b"microsecond" => Unit::Span(|span| &mut span.micros, 1),
        b"ms" | b"msec" | b"millisecond" => Unit::Span(|span| &mut span.micros, 1000),
        b"sec" | b"second" => Unit::Span(|span| &mut span.seconds, 1),
        b"min" | b"minute" => Unit::Span(|span| &mut span.minutes, 1),
        b"hour" => Unit::Span(|span| &mut span.hours, 1),
        b"day" => Unit::Span(|span| &mut span.days, 1),
        b"week" => Unit::Span(|span| &mut span.days, 7),
        b"fortnight" | b"forthnight" => Unit::Span(|span| &mut span.days, 14),
        b"month" => Unit::Span(|span| &mut span.months, 1),
        b"year" => Unit::Span(|span| &mut span.years, 1),
        b"weekday" => Unit::BusinessDay,
        _ => Unit::Weekday(weekday(word)?),
    })
}

/// Reads `am`, `p.m.` and the like. Returns their length and the hours that they add.
pub fn meridian(text: &[u8]) -> Option<(usize, i64)> {
    let hours = match text.first()? {
        b'a' | b'A' => 0,
        b'p' | b'P' => 12,
        _ => return None,
    };
    let skip_dot = |at: usize| at + usize::from(text.get(at) == Some(&b'.'));
    let second = skip_dot(1);
    matches!(text.get(second), Some(b'm' | b'M')).then(|| (skip_dot(second + 1), hours))
}
