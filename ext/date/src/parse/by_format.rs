//! Dates in a given format, as `DateTime::createFromFormat` reads them. Reading goes on after an error, and all are reported.

use hathi_ops::{str_to_int, up_to_nul};

use super::{Fields, Parsed, Problem, fraction_micros, run, words};
use crate::calendar::{Civil, widen_year};
use crate::relative::Search;
use crate::zone::Zone;

type Complaint = &'static str;

struct Reader<'a> {
    rest: &'a [u8],
    /// The offset at which the current letter began to read.
    at: usize,
    parsed: Parsed,
    /// Fields that stay unset are those of 1970-01-01 00:00 rather than of now.
    from_epoch: bool,
    allows_trailing: bool,
}

pub fn parse_by_format(format: &[u8], text: &[u8]) -> Parsed {
    let mut reader = Reader { rest: text, at: 0, parsed: Parsed::default(), from_epoch: false, allows_trailing: false };
    let mut letters = up_to_nul(format).iter().copied();
    while let Some(letter) = letters.next() {
        reader.at = text.len() - reader.rest.len();
        if reader.rest.is_empty() && !b"!|+".contains(&letter) {
            reader.complain("Not enough data available to satisfy format");
            break;
        }
        let outcome = match letter {
            b'\\' => letters
                .next()
                .ok_or("Escaped character expected")
                .and_then(|escaped| reader.one_of(&[escaped], "The escaped character could not be found")),
            _ => reader.read(letter),
        };
        outcome.unwrap_or_else(|complaint| reader.complain(complaint));
    }
    let Reader { rest, mut parsed, from_epoch, allows_trailing, .. } = reader;
    let at = text.len() - rest.len();
    if !rest.is_empty() {
        let problems = if allows_trailing { &mut parsed.warnings } else { &mut parsed.errors };
        problems.push(Problem { at, message: "Trailing data" });
    }
    if from_epoch {
        parsed.fields = parsed.fields.or(Fields::EPOCH);
    } else if parsed.fields.has_time() {
        parsed.fields = parsed.fields.or(Fields::MIDNIGHT);
    }
    parsed.warn_if_invalid(at, None);
    parsed
}

impl<'a> Reader<'a> {
    fn complain(&mut self, complaint: Complaint) {
        self.parsed.error(self.at, complaint);
    }

    fn take(&mut self, count: usize) -> &'a [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(count.min(self.rest.len()));
        taken
    }

    fn take_while(&mut self, belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
        self.take(run(self.rest, belongs))
    }

    /// Passes over what cannot start a number, with a complaint if there is any.
    fn find_number(&mut self, starts: impl Fn(&u8) -> bool) {
        if !self.take_while(|byte| !starts(byte)).is_empty() {
            self.complain("Unexpected data found.");
        }
    }

    fn take_digits(&mut self, most: usize) -> &'a [u8] {
        self.take(run(&self.rest[..most.min(self.rest.len())], u8::is_ascii_digit))
    }

    fn digits(&mut self, fewest: usize, most: usize, complaint: Complaint) -> Result<&'a [u8], Complaint> {
        self.find_number(u8::is_ascii_digit);
        Some(self.take_digits(most)).filter(|digits| digits.len() >= fewest).ok_or(complaint)
    }

    fn number(&mut self, fewest: usize, most: usize, complaint: Complaint) -> Result<i64, Complaint> {
        self.digits(fewest, most, complaint).map(str_to_int)
    }

    /// Whatever is passed over counts as leading zeros.
    fn fraction(&mut self, most: usize, complaint: Complaint) -> Result<i64, Complaint> {
        let zeros = run(self.rest, |byte| !byte.is_ascii_digit()).min(6);
        Ok(fraction_micros(self.digits(1, most, complaint)?) / 10_i64.pow(zeros as u32))
    }

    /// Zero, after a complaint, if there is no such number.
    fn signed(&mut self, most: usize) -> i64 {
        self.find_number(|byte| matches!(byte, b'+' | b'-' | b'0'..=b'9'));
        let minuses = self.take_while(|byte| matches!(byte, b'+' | b'-')).iter().filter(|&&sign| sign == b'-').count();
        self.take_while(|byte| !byte.is_ascii_digit());
        let digits = self.take_digits(most);
        let magnitude = digits.iter().fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0'));
        let number = i64::try_from(if minuses % 2 == 1 { -magnitude } else { magnitude });
        match number {
            Ok(_) if digits.is_empty() => self.complain("Found unexpected data"),
            Ok(_) => {}
            Err(_) => self.complain("Number out of range"),
        }
        number.unwrap_or(0)
    }

    fn one_of(&mut self, bytes: &[u8], complaint: Complaint) -> Result<(), Complaint> {
        self.rest = self.rest.split_first().filter(|(first, _)| bytes.contains(first)).ok_or(complaint)?.1;
        Ok(())
    }

    /// The hours that the next `am` or `p.m.` adds.
    fn meridian(&mut self) -> Option<i64> {
        self.take_while(|byte| !b"aApP".contains(byte));
        let hours = if self.take(1).first()?.eq_ignore_ascii_case(&b'p') { 12 } else { 0 };
        let ending: &[&[u8]] = if self.rest.starts_with(b".") { &[b".", b"mM", b"."] } else { &[b"mM"] };
        ending.iter().all(|bytes| self.one_of(bytes, "").is_ok()).then_some(hours)
    }

    fn read(&mut self, letter: u8) -> Result<(), Complaint> {
        let mut fields = self.parsed.fields;
        match letter {
            b'd' | b'j' => fields.day = Some(self.number(1, 2, "A two digit day could not be found")?),
            b'm' | b'n' => fields.month = Some(self.number(1, 2, "A two digit month could not be found")?),
            b'M' | b'F' => {
                let word = self.take_while(u8::is_ascii_alphabetic);
                let month = words::month(word).or_else(|| words::month(&word.to_ascii_uppercase()));
                fields.month = Some(month.ok_or("A textual month could not be found")?);
            }
            b'y' => fields.year = Some(widen_year(self.number(1, 2, "A two digit year could not be found")?)),
            b'Y' => fields.year = Some(self.number(1, 4, "A four digit year could not be found")?),
            b'x' | b'X' => fields.year = Some(self.signed(19)),
            b'G' | b'H' | b'g' | b'h' => {
                fields.hour = Some(self.number(1, 2, "A two digit hour could not be found")?);
                if letter.is_ascii_lowercase() && fields.hour > Some(12) {
                    self.complain("Hour cannot be higher than 12");
                }
            }
            b'i' => fields.minute = Some(self.number(2, 2, "A two digit minute could not be found")?),
            b's' => fields.second = Some(self.number(2, 2, "A two digit second could not be found")?),
            b'u' => fields.micros = Some(self.fraction(6, "A six digit microsecond could not be found")?),
            b'v' => fields.micros = Some(self.fraction(3, "A three digit millisecond could not be found")?),
            b'a' | b'A' => {
                if fields.hour.is_none() {
                    self.complain("Meridian can only come after an hour has been found");
                }
                let hours = self.meridian().ok_or("A meridian could not be found")?;
                fields.hour = fields.hour.map(|hour| if hour == 12 { hours } else { hour + hours });
            }
            b'z' => {
                if fields.year.is_none() {
                    self.complain("A 'day of year' can only come after a year has been found");
                }
                let day = self.number(1, 3, "A three digit day-of-year could not be found")?;
                if let Some(date) = fields.year.map(|year| Civil::date(year, 1, day + 1).normalized()) {
                    (fields.year, fields.month, fields.day) = (Some(date.year), Some(date.month), Some(date.day));
                }
            }
            b'D' | b'l' => {
                let word = self.take_while(|byte| !b" \t,;:/.-()".contains(byte));
                let weekday = words::weekday(word).ok_or("A textual day could not be found")?;
                let relative = self.parsed.relative();
                (relative.weekday, relative.search) = (Some(weekday), Search::FromToday);
            }
            b'S' => {
                let is_suffix =
                    |two: &[u8]| [b"st", b"nd", b"rd", b"th"].iter().any(|it| two.eq_ignore_ascii_case(*it));
                self.take(if self.rest.get(..2).is_some_and(is_suffix) { 2 } else { 0 });
            }
            b'U' => {
                let time = Civil::from_seconds(self.signed(24));
                (fields.year, fields.month, fields.day) = (Some(time.year), Some(time.month), Some(time.day));
                (fields.hour, fields.minute, fields.second) = (Some(time.hour), Some(time.minute), Some(time.second));
                self.parsed.zone = Some(Zone::Offset(0));
            }
            b'e' | b'P' | b'p' | b'T' | b'O' => {
                let (length, zone) = Zone::scan(self.rest);
                self.take(length);
                self.parsed.zone = Some(zone.ok_or("The timezone could not be found in the database")?);
            }
            b'#' => self.one_of(b";:/.,-()", "The separation symbol ([;:/.,-]) could not be found")?,
            b';' | b':' | b'/' | b'.' | b',' | b'-' | b'(' | b')' => {
                self.one_of(&[letter], "The separation symbol could not be found")?;
            }
            // No-break spaces count too.
            b' ' => {
                while let [b' ' | b'\t', rest @ ..] | [0xc2, 0xa0, rest @ ..] | [0xe2, 0x80, 0xaf, rest @ ..] =
                    self.rest
                {
                    self.rest = rest;
                }
            }
            b'?' => drop(self.take(1)),
            b'*' => {
                self.take(1);
                self.take_while(|byte| !b" \t.,:;/-0123456789".contains(byte));
            }
            b'!' => (fields, self.parsed.zone) = (Fields::EPOCH, None),
            b'|' => self.from_epoch = true,
            b'+' => self.allows_trailing = true,
            _ if self.take(1) == [letter] => {}
            _ => return Err("The format separator does not match"),
        }
        self.parsed.fields = fields;
        Ok(())
    }
}
