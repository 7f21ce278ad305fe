//! Dates in a given format, as `DateTime::createFromFormat` reads them.

use hathi_ops::str_to_int;

use super::{Fields, Parsed, Problem, fraction_micros, run, words};
use crate::calendar::{Civil, widen_year};
use crate::relative::Search;
use crate::zone::Zone;

type Complaint = &'static str;

struct Reader<'a> {
    rest: &'a [u8],
    parsed: Parsed,
    /// Fields that stay unset are those of 1970-01-01 00:00 rather than of now.
    from_epoch: bool,
    allows_trailing: bool,
}

pub fn parse_by_format(format: &[u8], text: &[u8]) -> Parsed {
    let mut reader = Reader { rest: text, parsed: Parsed::default(), from_epoch: false, allows_trailing: false };
    let mut letters = format.iter().copied();
    while let Some(letter) = letters.next() {
        let at = text.len() - reader.rest.len();
        if reader.rest.is_empty() && !b"!|+*".contains(&letter) {
            reader.parsed.error(at, "Not enough data available to satisfy format");
            break;
        }
        let outcome = match letter {
            b'\\' => letters
                .next()
                .ok_or("Escaped character expected")
                .and_then(|escaped| reader.one_of(&[escaped], "The escaped character could not be found")),
            _ => reader.read(letter),
        };
        if let Err(complaint) = outcome {
            reader.parsed.error(at, complaint);
            if letter != b'\\' {
                return reader.parsed;
            }
        }
    }
    let Reader { rest, mut parsed, from_epoch, allows_trailing } = reader;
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
    parsed.warn_if_invalid(at);
    parsed
}

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(count.min(self.rest.len()));
        taken
    }

    fn digits(&mut self, fewest: usize, most: usize, complaint: Complaint) -> Result<&'a [u8], Complaint> {
        let count = run(self.rest, u8::is_ascii_digit).min(most);
        Some(self.take(count)).filter(|_| count >= fewest).ok_or(complaint)
    }

    fn number(&mut self, fewest: usize, most: usize, complaint: Complaint) -> Result<i64, Complaint> {
        self.digits(fewest, most, complaint).map(str_to_int)
    }

    fn signed(&mut self, complaint: Complaint) -> Result<i64, Complaint> {
        let sign = self.take(run(self.rest, |byte| matches!(byte, b'+' | b'-')).min(1));
        Ok(self.number(1, 19, complaint)? * if sign == b"-" { -1 } else { 1 })
    }

    fn one_of(&mut self, bytes: &[u8], complaint: Complaint) -> Result<(), Complaint> {
        self.rest = self.rest.split_first().filter(|(first, _)| bytes.contains(first)).ok_or(complaint)?.1;
        Ok(())
    }

    fn word(&mut self) -> &'a [u8] {
        self.take(words::word(self.rest).len())
    }

    fn read(&mut self, letter: u8) -> Result<(), Complaint> {
        let mut fields = self.parsed.fields;
        match letter {
            b'd' | b'j' => fields.day = Some(self.number(1, 2, "A two digit day could not be found")?),
            b'm' | b'n' => fields.month = Some(self.number(1, 2, "A two digit month could not be found")?),
            b'M' | b'F' => fields.month = Some(words::month(self.word()).ok_or("A textual month could not be found")?),
            b'y' => fields.year = Some(widen_year(self.number(2, 2, "A two digit year could not be found")?)),
            b'Y' => fields.year = Some(self.number(4, 4, "A four digit year could not be found")?),
            b'x' | b'X' => fields.year = Some(self.signed("An expanded digit year could not be found")?),
            b'G' | b'H' => fields.hour = Some(self.number(1, 2, "A two digit hour could not be found")?),
            b'g' | b'h' => {
                let hour = self.number(1, 2, "A two digit hour could not be found")?;
                fields.hour = Some((hour <= 12).then_some(hour).ok_or("Hour cannot be higher than 12")?);
            }
            b'i' => fields.minute = Some(self.number(2, 2, "A two digit minute could not be found")?),
            b's' => fields.second = Some(self.number(2, 2, "A two digit second could not be found")?),
            b'u' => {
                fields.micros =
                    Some(fraction_micros(self.digits(1, 6, "A six digit microsecond could not be found")?))
            }
            b'v' => {
                fields.micros =
                    Some(fraction_micros(self.digits(1, 3, "A three digit millisecond could not be found")?));
            }
            b'a' | b'A' => {
                let hour = fields.hour.ok_or("Meridian can only come after an hour has been found")?;
                let (length, hours) = words::meridian(self.rest).ok_or("A meridian could not be found")?;
                self.take(length);
                fields.hour = Some((hour <= 12).then_some(hour % 12 + hours).ok_or("Hour cannot be higher than 12")?);
            }
            b'z' => {
                let year = fields.year.ok_or("A 'day of year' can only come after a year has been found")?;
                let day = self.number(1, 3, "A three digit day-of-year could not be found")?;
                let date = Civil::date(year, 1, day + 1).normalized();
                (fields.year, fields.month, fields.day) = (Some(date.year), Some(date.month), Some(date.day));
            }
            b'D' | b'l' => {
                let weekday = words::weekday(self.word()).ok_or("A textual day could not be found")?;
                let relative = self.parsed.relative();
                (relative.weekday, relative.search) = (Some(weekday), Search::FromToday);
            }
            b'S' => {
                let suffix = self.rest.get(..2).map(<[u8]>::to_ascii_lowercase);
                if !matches!(suffix.as_deref(), Some(b"st" | b"nd" | b"rd" | b"th")) {
                    return Err("A two digit suffix could not be found");
                }
                self.take(2);
            }
            b'U' => {
                let time = Civil::from_seconds(self.signed("Found unexpected data")?);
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
            b' ' => drop(self.take(run(self.rest, |byte| matches!(byte, b' ' | b'\t')))),
            b'?' => drop(self.take(1)),
            b'*' => {
                self.take(1);
                self.take(run(self.rest, |byte| !b" \t.,:;/-0123456789".contains(byte)));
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
