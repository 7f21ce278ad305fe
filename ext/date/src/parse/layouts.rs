//! The layouts of absolute dates and times in free text, and the matcher for them.
//!
//! A layout is a sequence of letters that each read one field, and of byte sets such as `[.-]`,
//! which may be followed by `?`, `*` or `+`. Any other byte stands for itself.
//!
//! | Letters | Field: 1 or 2 digits, exactly 2 digits |
//! |---|---|
//! | `m` `M`, `d` `D` | month, day (`d` may have a suffix such as `th`) |
//! | `h` `H`, `i` `I`, `s` `S` | hour, minute, second |
//! | `g`, `a`, `f` | hour up to 12, meridian, fraction |
//! | `y`, `z`, `Y`, `X` | year of 1 to 4 digits, of 2, of 4, and with a sign |
//! | `F`, `j`, `k`, `N` | month name, day of the year, ISO week and weekday |
//! | `1`, `$` | reads nothing: the day is the first; a day cannot go on here |

use std::ops::RangeInclusive;

use hathi_ops::str_to_int;

use super::{Fields, fraction_micros, run, words};
use crate::calendar::{iso_day_of_january, widen_year};

/// The longest match wins, and of equally long ones the first.
const LAYOUTS: &[&str] = &[
    "g[ \t]*a",
    "g[:.]I[ \t]*a",
    "g[:.]i[:.]S[ \t]*a",
    "g:I:S[:.]fa",
    "[tT]h",
    "[tT]?h[:.]i",
    "[tT]?h[:.]i[:.]s",
    "[tT]?h[:.]i[:.]s.f",
    "[tT]?HI",
    "[tT]?HIS",
    "m/d",
    "m/d/y",
    "Y-M-D",
    "X-M-D",
    "Y/m/d[/]?",
    "z-M-D",
    "Y-m1",
    "y-m-d",
    "d[ \t.-]*F[ .-]*y",
    "d[.\t-]m[.-]Y",
    "d[.\t]m.z",
    "F[ .\t-]*Y1",
    "Y[ .\t-]*F1",
    "F[ .\t-]*d[,.stndrh\t ]+y",
    "F[ .\t-]*d$",
    "d[ .\t-]*F",
    "YMD",
    "YMD[tT]h:I:S",
    "YMD[tT]hIS",
    "YMDHIS",
    "Y-m-dTh:i:s",
    "Y-M-DTH:I:S.f",
    "Y:M:D H:I:S",
    "Y[.-]?j",
    "Y[-]?Wk[-]?N",
    "Y[-]?Wk",
    "F-D-y",
    "y-F-D",
    "d/F/Y:H:I:S",
    "F[ .\t-]*d[,.stndrh\t ]+g[:.]I[ \t]*a",
    "F[ .\t-]*d[,.stndrh\t ]+g[:.]i[:.]S[ \t]*a",
    "F[ .\t-]*d[,.stndrh\t ]+h[:.]i",
    "F[ .\t-]*d[,.stndrh\t ]+h[:.]i[:.]s",
    "Y",
    "F",
];

#[derive(Clone, Copy, Default)]
pub struct Match {
    pub length: usize,
    pub fields: Fields,
    /// For a week date, the days to add to the first of January.
    pub days_after: i64,
}

/// The longest absolute date or time at the start of `text`.
pub fn longest(text: &[u8]) -> Option<Match> {
    let could_start = match text {
        [b'0'..=b'9', ..] | [b't' | b'T', b'0'..=b'9', ..] => true,
        [b'+' | b'-', rest @ ..] => run(rest, u8::is_ascii_digit) >= 4,
        _ => words::month(words::word(text)).is_some(),
    };
    if !could_start {
        return None;
    }
    // Nothing longer can match where one of the ISO 8601 layouts ends cleanly.
    let ends_cleanly = |found: &Match| match &text[found.length..] {
        [b' ', rest @ ..] => words::meridian(rest.trim_ascii_start()).is_none(),
        rest => matches!(rest, [] | [b'+' | b'-' | b'Z', ..]),
    };
    let usual = ["Y-M-DTH:I:S", "Y-M-DTH:I:S.f", "Y-M-D", "H:I:S", "H:I:S.f"]
        .iter()
        .filter(|layout| layout.len() < 9 || text.get(10) == Some(&b'T'));
    if let Some(found) = usual.filter_map(|layout| follow(layout.as_bytes(), text, Match::default())).find(ends_cleanly)
    {
        return Some(found);
    }
    let matches = LAYOUTS.iter().rev().filter_map(|layout| follow(layout.as_bytes(), text, Match::default()));
    matches.max_by_key(|found| found.length)
}

/// The number that exactly these digits spell, if it is in range.
#[inline(always)]
fn field_value(digits: &[u8], values: &RangeInclusive<i64>) -> Option<i64> {
    let add = |sum, digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0'));
    digits.iter().try_fold(0, add).filter(|value| values.contains(value))
}

/// Matches the rest of a layout. It recurses for each element that leaves a choice, and backtracks over field widths.
fn follow(mut layout: &[u8], text: &[u8], mut found: Match) -> Option<Match> {
    while let Some((&element, after)) = layout.split_first() {
        let rest = &text[found.length..];
        found.length += match numeric_field(element) {
            Some((widths, values)) if widths.start() == widths.end() => {
                store(&mut found, element, field_value(rest.get(..*widths.end())?, &values)?, *widths.end());
                *widths.end()
            }
            None if matches!(element, b'-' | b':' | b'/' | b'T') => (rest.first() == Some(&element)).then_some(1)?,
            _ => break,
        };
        layout = after;
    }
    let Some((&element, mut layout)) = layout.split_first() else { return Some(found) };
    let rest = &text[found.length..];
    if let Some((widths, values)) = numeric_field(element) {
        let digits = run(&rest[..rest.len().min(*widths.end())], u8::is_ascii_digit);
        return widths.rev().filter(|&width| width <= digits).find_map(|width| {
            let value = field_value(&rest[..width], &values)?;
            let suffix = element == b'd' && matches!(rest.get(width..width + 2), Some(b"st" | b"nd" | b"rd" | b"th"));
            let mut found = found;
            store(&mut found, element, value, width);
            found.length += width;
            let with_suffix = suffix.then(|| follow(layout, text, Match { length: found.length + 2, ..found }));
            with_suffix.flatten().or_else(|| follow(layout, text, found))
        });
    }
    found.length += match element {
        b'[' => {
            let (set, after) = layout.split_at(layout.iter().position(|&byte| byte == b']')?);
            let repeat = after.get(1).filter(|repeat| b"?*+".contains(repeat));
            layout = &after[1 + usize::from(repeat.is_some())..];
            let count = run(rest, |byte| set.contains(byte));
            let count = if matches!(repeat, Some(b'*' | b'+')) { count } else { count.min(1) };
            (count > 0 || matches!(repeat, Some(b'?' | b'*'))).then_some(count)?
        }
        b'F' => {
            let word = words::word(rest);
            found.fields.month = Some(words::month(word)?);
            word.len()
        }
        b'X' => {
            let digits = run(rest.get(1..rest.len().min(21))?, u8::is_ascii_digit);
            (matches!(rest[0], b'+' | b'-') && (4..=19).contains(&digits)).then_some(())?;
            found.fields.year = Some(str_to_int(&rest[..=digits]));
            digits + 1
        }
        b'f' if let digits @ 1.. = run(rest, u8::is_ascii_digit) => {
            found.fields.micros = Some(fraction_micros(&rest[..digits]));
            digits
        }
        b'a' => {
            let (length, hours) = words::meridian(rest)?;
            matches!(rest.get(length), None | Some(b' ' | b'\t')).then_some(())?;
            found.fields.hour = found.fields.hour.map(|hour| hour % 12 + hours);
            length
        }
        b'1' => {
            found.fields.day = Some(1);
            0
        }
        b'$' => rest.first().is_none_or(|byte| b",.stndrh\t ".contains(byte)).then_some(0)?,
        b'f' => return None,
        literal => (rest.first() == Some(&literal)).then_some(1)?,
    };
    follow(layout, text, found)
}

/// The widths and values that a letter accepts.
#[inline(always)]
fn numeric_field(letter: u8) -> Option<(RangeInclusive<usize>, RangeInclusive<i64>)> {
    let widths = if letter.is_ascii_uppercase() { 2..=2 } else { 1..=2 };
    Some(match letter {
        b'm' | b'M' => (widths, 0..=12),
        b'd' | b'D' => (widths, 0..=31),
        b'h' | b'H' => (widths, 0..=24),
        b'i' | b'I' => (widths, 0..=59),
        b's' | b'S' => (widths, 0..=60),
        b'g' => (widths, 1..=12),
        b'y' => (1..=4, 0..=9999),
        b'z' => (2..=2, 0..=99),
        b'Y' => (4..=4, 0..=9999),
        b'j' => (3..=3, 1..=366),
        b'k' => (2..=2, 1..=53),
        b'N' => (1..=1, 0..=7),
        _ => return None,
    })
}

#[inline(always)]
fn store(found: &mut Match, letter: u8, value: i64, width: usize) {
    let fields = &mut found.fields;
    match letter.to_ascii_lowercase() {
        b'm' => fields.month = Some(value),
        b'd' => fields.day = Some(value),
        b'h' | b'g' => fields.hour = Some(value),
        b'i' => fields.minute = Some(value),
        b's' => fields.second = Some(value),
        b'j' => (fields.month, fields.day) = (Some(1), Some(value)),
        b'k' => {
            (fields.month, fields.day) = (Some(1), Some(1));
            found.days_after = iso_day_of_january(fields.year.unwrap_or_default(), value, 1) - 1;
        }
        b'n' => found.days_after += value - 1,
        _ => fields.year = Some(if width < 4 { widen_year(value) } else { value }),
    }
}
