//! The format letters of `date()`.

use hathi_vm::prelude::{Str, StrBuf};

use crate::calendar::{Civil, MONTHS, SECONDS_PER_DAY, WEEKDAYS, days_in_month, is_leap};
use crate::moment::Moment;

/// The value of a letter that stands for a number, and the width that zeros pad it to.
#[inline(always)]
pub fn number(letter: u8, moment: &Moment, civil: Civil) -> Option<(i64, usize)> {
    Some(match letter {
        b'd' => (civil.day, 2),
        b'j' => (civil.day, 1),
        b'w' => (civil.weekday(), 1),
        b'N' => (civil.iso_weekday(), 1),
        b'z' => (civil.day_of_year(), 1),
        b'W' => (civil.iso_week().1, 2),
        b'o' => (civil.iso_week().0, 1),
        b'm' => (civil.month, 2),
        b'n' => (civil.month, 1),
        b't' => (days_in_month(civil.year, civil.month), 1),
        b'L' => (is_leap(civil.year).into(), 1),
        b'y' => (civil.year % 100, 2),
        b'Y' => (civil.year, 4),
        b'B' => (moment.timestamp.wrapping_add(3600).rem_euclid(SECONDS_PER_DAY) * 10 / 864, 3),
        b'g' => ((civil.hour + 11) % 12 + 1, 1),
        b'G' => (civil.hour, 1),
        b'h' => ((civil.hour + 11) % 12 + 1, 2),
        b'H' => (civil.hour, 2),
        b'i' => (civil.minute, 2),
        b's' => (civil.second, 2),
        b'u' => (moment.micros, 6),
        b'v' => (moment.micros / 1000, 3),
        b'I' => (moment.zone.is_dst_at(moment.timestamp).into(), 1),
        b'Z' => (moment.offset(), 1),
        b'U' => (moment.timestamp, 1),
        _ => return None,
    })
}

#[inline]
pub fn push_padded(out: &mut StrBuf, number: i64, width: usize) {
    if let (2, 0..100) = (width, number) {
        return out.extend_from_slice(&[b'0' + number as u8 / 10, b'0' + number as u8 % 10]);
    }
    push_any_padded(out, number, width);
}

fn push_any_padded(out: &mut StrBuf, number: i64, width: usize) {
    let digits = number.unsigned_abs().checked_ilog10().unwrap_or(0) as usize + 1;
    if digits >= width {
        return out.push_int(number);
    }
    out.extend((number < 0).then_some(b'-'));
    (digits..width).for_each(|_| out.push(b'0'));
    out.push_int(number.abs());
}

pub fn format(pattern: &[u8], moment: &Moment) -> Str {
    let mut out = StrBuf::with_capacity(pattern.len().min(1024) * 2 + 8);
    write(&mut out, pattern, moment, moment.civil());
    out.finish()
}

fn write(out: &mut StrBuf, pattern: &[u8], moment: &Moment, civil: Civil) {
    let month = MONTHS[civil.month as usize - 1].as_bytes();
    let weekday = || WEEKDAYS[civil.weekday() as usize].as_bytes();
    let mut letters = pattern.iter().copied();
    while let Some(letter) = letters.next() {
        match letter {
            b'D' => out.extend_from_slice(&weekday()[..3]),
            b'l' => out.extend_from_slice(weekday()),
            b'M' => out.extend_from_slice(&month[..3]),
            b'F' => out.extend_from_slice(month),
            b'S' => out.extend_from_slice(match civil.day {
                1 | 21 | 31 => b"st",
                2 | 22 => b"nd",
                3 | 23 => b"rd",
                _ => b"th",
            }),
            b'X' | b'x' => {
                if civil.year >= if letter == b'X' { 0 } else { 10_000 } {
                    out.push(b'+');
                }
                push_padded(out, civil.year, 4);
            }
            b'a' => out.extend_from_slice(if civil.hour < 12 { b"am" } else { b"pm" }),
            b'A' => out.extend_from_slice(if civil.hour < 12 { b"AM" } else { b"PM" }),
            b'p' if matches!(&*moment.zone.name(), "UTC" | "Etc/UTC" | "Z" | "+00:00") => out.push(b'Z'),
            b'O' | b'P' | b'p' => {
                let offset = moment.offset();
                out.push(if offset < 0 { b'-' } else { b'+' });
                push_padded(out, offset.abs() / 3600, 2);
                out.extend((letter != b'O').then_some(b':'));
                push_padded(out, offset.abs() / 60 % 60, 2);
            }
            b'T' => out.extend_from_slice(moment.zone.abbreviation_at(moment.timestamp).as_bytes()),
            b'e' => out.extend_from_slice(moment.zone.name().as_bytes()),
            b'c' => write(out, br"Y-m-d\TH:i:sP", moment, civil),
            b'r' => write(out, b"D, d M Y H:i:s O", moment, civil),
            b'\\' => out.push(letters.next().unwrap_or(0)),
            b' '..=b'@' => out.push(letter),
            _ => match number(letter, moment, civil) {
                Some((number, width)) => push_padded(out, number, width),
                None => out.push(letter),
            },
        }
    }
}
