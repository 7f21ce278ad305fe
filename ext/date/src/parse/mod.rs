//! Reading dates: free text as `strtotime` takes it, and text in a given format.

mod by_format;
mod free_text;
mod layouts;
mod words;

pub use by_format::parse_by_format;
pub use free_text::parse;

use crate::calendar::{Civil, clock_seconds};
use crate::moment::Moment;
use crate::relative::Relative;
use crate::zone::Zone;

/// The text of a new date, which may be empty.
pub fn parse_or_now(text: &[u8]) -> Parsed {
    if text.is_empty() { Parsed::default() } else { parse(text).at_start_of_day() }
}

/// The parts of a date and time that a text states.
#[derive(Clone, Copy, Default)]
pub struct Fields {
    pub year: Option<i64>,
    pub month: Option<i64>,
    pub day: Option<i64>,
    pub hour: Option<i64>,
    pub minute: Option<i64>,
    pub second: Option<i64>,
    pub micros: Option<i64>,
}

impl Fields {
    const EPOCH: Self = Self {
        year: Some(1970),
        month: Some(1),
        day: Some(1),
        hour: Some(0),
        minute: Some(0),
        second: Some(0),
        micros: Some(0),
    };
    const MIDNIGHT: Self = Self { year: None, month: None, day: None, ..Self::EPOCH };

    /// These fields, with the gaps filled from `other`.
    fn or(self, other: Self) -> Self {
        Self {
            year: self.year.or(other.year),
            month: self.month.or(other.month),
            day: self.day.or(other.day),
            hour: self.hour.or(other.hour),
            minute: self.minute.or(other.minute),
            second: self.second.or(other.second),
            micros: self.micros.or(other.micros),
        }
    }

    pub fn has_date(&self) -> bool {
        self.year.or(self.month).or(self.day).is_some()
    }

    pub fn has_time(&self) -> bool {
        self.hour.or(self.minute).or(self.second).or(self.micros).is_some()
    }
}

/// A complaint about the byte at an offset.
#[derive(Clone, Copy)]
pub struct Problem {
    pub at: usize,
    pub message: &'static str,
}

#[derive(Default)]
pub struct Parsed {
    pub fields: Fields,
    pub zone: Option<Zone>,
    pub relative: Option<Relative>,
    /// The text is a Unix timestamp, which brings its zone even to `modify`.
    pub is_timestamp: bool,
    pub warnings: Vec<Problem>,
    pub errors: Vec<Problem>,
}

impl Parsed {
    /// Takes a date without a time to mean the start of that day.
    pub fn at_start_of_day(mut self) -> Self {
        if self.fields.has_date() {
            self.fields = self.fields.or(Fields::MIDNIGHT);
        }
        self
    }

    /// Sets the stated fields of `moment`, then moves it by the relative part.
    pub fn apply(&self, moment: &mut Moment) {
        let (fields, now) = (self.fields, moment.civil());
        let civil = Civil {
            year: fields.year.unwrap_or(now.year),
            month: fields.month.unwrap_or(now.month),
            day: fields.day.unwrap_or(now.day),
            hour: fields.hour.unwrap_or(now.hour),
            minute: fields.minute.unwrap_or(now.minute),
            second: fields.second.unwrap_or(now.second),
        };
        moment.micros = fields.micros.unwrap_or(moment.micros);
        // Unlike an interval's, these hours are counted on the wall clock.
        let relative = self.relative.unwrap_or_default();
        let date = relative.shift_date(civil);
        let second = date.second.wrapping_add(clock_seconds(relative.hours, relative.minutes, relative.seconds));
        moment.set_civil(Civil { second, ..date });
        moment.add_micros(relative.micros);
    }

    /// The moment that the text means when read at `now`.
    pub fn resolve(&self, mut now: Moment) -> Moment {
        if let Some(zone) = &self.zone {
            let civil = now.civil();
            now.zone = zone.clone();
            if zone.kind() != 3 {
                now.set_civil(civil);
            }
        }
        if self.fields.has_date() || self.fields.has_time() {
            now.micros = 0;
        }
        self.apply(&mut now);
        now
    }

    fn error(&mut self, at: usize, message: &'static str) {
        self.errors.push(Problem { at, message });
    }

    fn relative(&mut self) -> &mut Relative {
        self.relative.get_or_insert_default()
    }

    fn warn_if_invalid(&mut self, at: usize, assumed_year: Option<i64>) {
        let Fields { year, month, day, hour, minute, second, .. } = self.fields;
        if hour > Some(23) || minute > Some(59) || second > Some(59) {
            self.warnings.push(Problem { at, message: "The parsed time was invalid" });
        }
        if let (Some(year), Some(month), Some(day)) = (year.or(assumed_year), month, day)
            && !Civil::date(year, month, day).is_valid_date()
        {
            self.warnings.push(Problem { at, message: "The parsed date was invalid" });
        }
    }
}

/// How many bytes at the start of `text` satisfy `belongs`.
fn run(text: &[u8], belongs: impl Fn(&u8) -> bool) -> usize {
    text.iter().take_while(|byte| belongs(byte)).count()
}

/// The digits after a decimal point, in microseconds.
fn fraction_micros(digits: &[u8]) -> i64 {
    digits.iter().chain(b"000000").take(6).fold(0, |micros, digit| micros * 10 + i64::from(digit - b'0'))
}
