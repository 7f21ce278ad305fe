//! Dates in free text. At each position the longest of all readings is taken: an absolute date or
//! time, a relative phrase, or a zone.

use hathi_ops::str_to_int;

use super::layouts::{self, Match};
use super::words::{self, Unit};
use super::{Fields, Parsed, Problem, fraction_micros, run};
use crate::relative::{Anchor, Search};
use crate::zone::Zone;

/// An error passes over one byte. Looking only this far ahead from then on keeps a long run of nonsense from being read again and again.
const SEEN_AFTER_ERROR: usize = 128;

pub fn parse(text: &[u8]) -> Parsed {
    if text == b"now" {
        return Parsed::default();
    }
    let mut reader = Reader::default();
    if text.is_empty() {
        reader.parsed.error(0, "Empty string");
    }
    let text = text.trim_ascii();
    let mut at = 0;
    while at < text.len() {
        let end = if reader.parsed.errors.is_empty() { text.len() } else { text.len().min(at + SEEN_AFTER_ERROR) };
        at += reader.read(&text[at..end], at);
    }
    reader.parsed.warn_if_invalid(text.len() + 1, Some(2000));
    reader.parsed
}

/// A relative phrase.
enum Phrase {
    Now,
    /// `today`, `noon`, `yesterday`.
    Day {
        offset: i64,
        hour: Option<i64>,
    },
    Ago,
    Timestamp {
        seconds: i64,
        micros: i64,
    },
    Anchor(Anchor),
    Weekday(i64),
    /// `+2 days`, or in words: `next month`.
    Amount {
        amount: i64,
        unit: Unit,
        in_words: bool,
    },
    /// `next week`, which is its Monday unless a weekday is named.
    Week(i64),
    /// `second friday of`.
    WeekdayOf {
        nth: i64,
        weekday: i64,
    },
    /// `back of 7` and `front of 7`.
    Quarter {
        hour: i64,
        minute: i64,
    },
}

#[derive(Default)]
struct Reader {
    parsed: Parsed,
    has_date: bool,
    has_time: bool,
    zones: usize,
}

impl Reader {
    /// Reads one item from `text`, which is at offset `at`, and returns its length.
    fn read(&mut self, text: &[u8], at: usize) -> usize {
        if matches!(text[0], b' ' | b'\t' | b'\n' | b',' | b'.' | 0) {
            return 1;
        }
        let (phrase, layout) = (phrase(text), layouts::longest(text));
        let layout_length = layout.map_or(0, |layout| layout.length);
        let phrase_length = phrase.as_ref().map_or(0, |(length, _)| *length);
        let could_be_zone = match text {
            [b'+' | b'-', b'0'..=b'9', ..] => phrase.is_none() && layout.is_none(),
            [b'(', letter, ..] | [letter, ..] => {
                let word = words::word(text).len();
                letter.is_ascii_alphabetic() && layout_length.max(phrase_length) < word.max(1)
            }
            [] => false,
        };
        match (phrase, layout) {
            _ if could_be_zone => return self.zone(text, at),
            (Some((_, phrase)), _) if phrase_length >= layout_length => self.phrase(phrase, at),
            (_, Some(layout)) => self.layout(layout, text, at),
            _ => self.parsed.error(at, "Unexpected character"),
        }
        layout_length.max(phrase_length).max(1)
    }

    fn zone(&mut self, text: &[u8], at: usize) -> usize {
        let (length, zone) = Zone::scan(text);
        self.zones += 1;
        let repeated = Problem { at, message: "Double timezone specification" };
        match (self.zones, zone) {
            (1, None) => self.parsed.error(at, "The timezone could not be found in the database"),
            (1, zone) => self.parsed.zone = zone,
            (2, _) => self.parsed.warnings.push(repeated),
            _ => self.parsed.errors.push(repeated),
        }
        length.max(1)
    }

    fn layout(&mut self, found: Match, text: &[u8], at: usize) {
        let mut fields = found.fields;
        // Four digits after a time are the year.
        if self.has_time && found.length == 4 && text[..4].iter().all(u8::is_ascii_digit) {
            fields = Fields { year: Some(str_to_int(&text[..4])), ..Fields::default() };
        }
        if fields.hour.is_some() {
            if std::mem::replace(&mut self.has_time, true) {
                return self.parsed.error(at, "Double time specification");
            }
            fields = fields.or(Fields::MIDNIGHT);
        }
        if fields.month.is_some() && std::mem::replace(&mut self.has_date, true) {
            return self.parsed.error(at, "Double date specification");
        }
        self.parsed.fields = fields.or(self.parsed.fields);
        if found.days_after != 0 {
            self.parsed.relative().days = found.days_after;
        }
    }

    /// Makes the time midnight, and lets a later item set it again.
    fn clear_time(&mut self) {
        self.parsed.fields = Fields::MIDNIGHT.or(self.parsed.fields);
        self.has_time = false;
    }

    fn set_time(&mut self, hour: i64, minute: i64) {
        self.clear_time();
        (self.parsed.fields.hour, self.parsed.fields.minute, self.has_time) = (Some(hour), Some(minute), true);
    }

    fn phrase(&mut self, phrase: Phrase, at: usize) {
        match phrase {
            Phrase::Now => {}
            Phrase::Day { hour: Some(hour), .. } => self.set_time(hour, 0),
            Phrase::Day { offset: 0, .. } => self.clear_time(),
            Phrase::Day { offset, .. } => {
                self.clear_time();
                self.parsed.relative().days = offset;
            }
            Phrase::Quarter { hour, minute } => self.set_time(hour, minute),
            Phrase::Ago => self.parsed.relative = self.parsed.relative.map(|relative| relative.negated()),
            Phrase::Timestamp { seconds, micros } => {
                self.zone(b"+00:00", at);
                (self.parsed.fields, self.parsed.is_timestamp) = (Fields::EPOCH, true);
                let relative = self.parsed.relative();
                (relative.seconds, relative.micros) = (relative.seconds.wrapping_add(seconds), micros);
            }
            Phrase::Anchor(anchor) => self.parsed.relative().anchor = Some(anchor),
            Phrase::Weekday(weekday) => {
                self.clear_time();
                let relative = self.parsed.relative();
                relative.weekday = Some(weekday);
                if relative.search != Search::InWeek {
                    relative.search = Search::FromToday;
                }
            }
            Phrase::Week(weeks) => {
                let relative = self.parsed.relative();
                (relative.days, relative.search) = (relative.days.wrapping_add(7 * weeks), Search::InWeek);
                relative.weekday.get_or_insert(1);
            }
            Phrase::WeekdayOf { nth, weekday } => {
                self.clear_time();
                self.count_weekdays(nth, weekday, Search::FromToday);
                let anchor = if nth > 0 { Anchor::CountFromStart } else { Anchor::CountFromEnd };
                self.parsed.relative().anchor = Some(anchor);
            }
            Phrase::Amount { amount, unit: Unit::Span(field, multiple), .. } => {
                let field = field(self.parsed.relative());
                *field = field.wrapping_add(amount.wrapping_mul(multiple));
            }
            Phrase::Amount { amount, unit: Unit::BusinessDay, in_words } => {
                if in_words {
                    self.clear_time();
                }
                self.parsed.relative().business_days = Some(amount);
            }
            Phrase::Amount { amount, unit: Unit::Weekday(weekday), in_words } => {
                if in_words {
                    self.clear_time();
                }
                let search = if in_words && amount != 0 { Search::AfterToday } else { Search::FromToday };
                self.count_weekdays(amount, weekday, search);
            }
        }
    }

    fn count_weekdays(&mut self, nth: i64, weekday: i64, search: Search) {
        let relative = self.parsed.relative();
        relative.days = relative.days.wrapping_add((nth - i64::from(nth > 0)).wrapping_mul(7));
        (relative.weekday, relative.search) = (Some(weekday), search);
    }
}

fn blanks(text: &[u8]) -> usize {
    run(text, |byte| matches!(byte, b' ' | b'\t'))
}

/// The word after any blanks from `from` on, and where it ends.
fn next_word(text: &[u8], from: usize) -> (&[u8], usize) {
    let start = from + blanks(&text[from..]);
    let word = words::word(&text[start..]);
    (word, start + word.len())
}

fn phrase(text: &[u8]) -> Option<(usize, Phrase)> {
    match text[0] {
        b'@' => timestamp(text),
        b'+' | b'-' | b'0'..=b'9' => {
            let signs = run(text, |byte| matches!(byte, b'+' | b'-'));
            let start = signs + blanks(&text[signs..]);
            let end = start
                + Some(run(&text[start..text.len().min(start + 14)], u8::is_ascii_digit))
                    .filter(|count| (1..=13).contains(count))?;
            let sign = if text[..signs].iter().filter(|&&sign| sign == b'-').count() % 2 == 1 { -1 } else { 1 };
            let (word, length) = next_word(text, end);
            let amount = sign * str_to_int(&text[start..end]);
            Some((length, Phrase::Amount { amount, unit: words::unit(word)?, in_words: false }))
        }
        _ => worded_phrase(text),
    }
}

fn timestamp(text: &[u8]) -> Option<(usize, Phrase)> {
    let negative = text.get(1) == Some(&b'-');
    let start = 1 + usize::from(negative);
    let end = start + Some(run(&text[start..], u8::is_ascii_digit)).filter(|&count| count > 0)?;
    let fraction = text[end..].strip_prefix(b".").map(|rest| &rest[..run(rest, u8::is_ascii_digit)]);
    let micros = fraction.map_or(0, fraction_micros) * if negative { -1 } else { 1 };
    let length = end + fraction.map_or(0, |digits| 1 + digits.len());
    Some((length, Phrase::Timestamp { seconds: str_to_int(&text[1..end]), micros }))
}

fn worded_phrase(text: &[u8]) -> Option<(usize, Phrase)> {
    let (first, first_end) = next_word(text, 0);
    let (second, second_end) = next_word(text, first_end);
    let (third, third_end) = next_word(text, second_end);
    let is = |word: &[u8], expected: &str| word.eq_ignore_ascii_case(expected.as_bytes());
    if let Some(amount) = words::ordinal(first)
        && let Some(unit) = words::unit(second)
    {
        return Some(match unit {
            Unit::Weekday(weekday) if is(third, "of") => (third_end, Phrase::WeekdayOf { nth: amount, weekday }),
            _ if is(second, "day") && is(third, "of") && (is(first, "first") || is(first, "last")) => {
                (third_end, Phrase::Anchor(if amount > 0 { Anchor::FirstDay } else { Anchor::LastDay }))
            }
            _ if is(second, "week") && amount <= 1 => (second_end, Phrase::Week(amount)),
            _ => (second_end, Phrase::Amount { amount, unit, in_words: true }),
        });
    }
    let phrase = match &*first.to_ascii_lowercase() {
        b"now" => Phrase::Now,
        b"ago" => Phrase::Ago,
        b"today" | b"midnight" => Phrase::Day { offset: 0, hour: None },
        b"noon" => Phrase::Day { offset: 0, hour: Some(12) },
        b"yesterday" => Phrase::Day { offset: -1, hour: None },
        b"tomorrow" => Phrase::Day { offset: 1, hour: None },
        side @ (b"back" | b"front") if is(second, "of") => {
            let start = second_end + blanks(&text[second_end..]);
            let end = start + Some(run(&text[start..], u8::is_ascii_digit)).filter(|count| (1..=2).contains(count))?;
            let (hour, after) = (str_to_int(&text[start..end]), end + blanks(&text[end..]));
            let (end, hour) =
                words::meridian(&text[after..]).map_or((end, hour), |(length, add)| (after + length, hour % 12 + add));
            let (hour, minute) = if side == b"back" { (hour, 15) } else { (hour - 1, 45) };
            return Some((end, Phrase::Quarter { hour, minute }));
        }
        _ => Phrase::Weekday(words::weekday(first)?),
    };
    Some((first_end, phrase))
}
