//! `strftime`, in the C locale.

use hathi_vm::prelude::*;

use crate::format::format;
use crate::functions::{at, default_zone};
use crate::moment::Moment;
use crate::zone::Zone;

/// What `%letter` stands for. Most conversions are a format of `date()`.
fn conversion(letter: u8, moment: &Moment) -> Option<Vec<u8>> {
    let civil = moment.civil();
    let week = |weekday: i64| (civil.day_of_year() + 7 - weekday) / 7;
    let computed = |text: String| Some(text.into_bytes());
    let pattern = match letter {
        b'a' => "D",
        b'A' => "l",
        b'b' | b'h' => "M",
        b'B' => "F",
        b'c' => {
            return Some(
                [&*format(b"D M ", moment), &conversion(b'e', moment)?, &format(b" H:i:s Y", moment)].concat(),
            );
        }
        b'C' => return computed(format!("{:02}", civil.year.div_euclid(100))),
        b'd' => "d",
        b'D' | b'x' => "m/d/y",
        b'e' => return computed(format!("{:2}", civil.day)),
        b'F' => "Y-m-d",
        b'g' => return computed(format!("{:02}", civil.iso_week().0.rem_euclid(100))),
        b'G' => "o",
        b'H' => "H",
        b'I' => "h",
        b'j' => return computed(format!("{:03}", civil.day_of_year() + 1)),
        b'k' => return computed(format!("{:2}", civil.hour)),
        b'l' => return computed(format!("{:2}", (civil.hour + 11) % 12 + 1)),
        b'm' => "m",
        b'M' => "i",
        b'n' => "\n",
        b'p' => "A",
        b'P' => "a",
        b'r' => "h:i:s A",
        b'R' => "H:i",
        b's' => "U",
        b'S' => "s",
        b't' => "\t",
        b'T' | b'X' => "H:i:s",
        b'u' => "N",
        b'U' => return computed(format!("{:02}", week(civil.weekday()))),
        b'V' => "W",
        b'w' => "w",
        b'W' => return computed(format!("{:02}", week(civil.iso_weekday() - 1))),
        b'y' => "y",
        b'Y' => return computed(civil.year.to_string()),
        b'z' => "O",
        b'Z' => "T",
        b'%' => "%",
        _ => return None,
    };
    Some(format(pattern.as_bytes(), moment).to_vec())
}

fn expand(mut pattern: &[u8], moment: &Moment) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    while let Some(&byte) = pattern.split_off_first() {
        let converted = match pattern {
            [b'E' | b'O', letter, rest @ ..] | [letter, rest @ ..] if byte == b'%' => {
                conversion(*letter, moment).zip(Some(rest))
            }
            _ => None,
        };
        let text;
        (text, pattern) = converted.unwrap_or((vec![byte], pattern));
        out.extend(text);
    }
    (!out.is_empty()).then_some(out)
}

#[php_function(or_false, deprecated(since = "8.1", note = "use IntlDateFormatter::format() instead"))]
fn strftime(vm: &mut Vm, format: &[u8], #[default(null)] timestamp: Option<i64>) -> Option<Vec<u8>> {
    expand(format, &at(timestamp, default_zone(vm)))
}

#[php_function(or_false, deprecated(since = "8.1", note = "use IntlDateFormatter::format() instead"))]
fn gmstrftime(format: &[u8], #[default(null)] timestamp: Option<i64>) -> Option<Vec<u8>> {
    expand(format, &at(timestamp, Zone::gmt()))
}

php_exports! {
    functions: strftime, gmstrftime;
}
