//! Time zones in PHP's three kinds.

mod abbreviations;
pub mod catalogue;
mod places;

use abbreviations::{ABBREVIATIONS, Abbreviation};
use jiff::Timestamp;
use jiff::tz::{self, AmbiguousOffset, Offset, TimeZone};

use crate::calendar::{DAYS_PER_ERA, SECONDS_PER_DAY};

#[derive(Clone, Default)]
pub enum Zone {
    /// A region, apart because it needs no database.
    #[default]
    Utc,
    Offset(i64),
    Abbreviation(&'static Abbreviation),
    Region(TimeZone),
}

impl PartialEq for Zone {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Utc, Self::Utc) => true,
            (Self::Offset(a), Self::Offset(b)) => a == b,
            (Self::Abbreviation(a), Self::Abbreviation(b)) => a == b,
            // As in PHP, a region differs from its aliases.
            (Self::Region(a), Self::Region(b)) => a.iana_name() == b.iana_name(),
            _ => false,
        }
    }
}

impl Zone {
    /// The zone of `gmdate`: UTC, but abbreviated as GMT.
    pub fn gmt() -> Self {
        Self::Abbreviation(&Abbreviation { name: "GMT", offset: 0, is_dst: false, region: "UTC" })
    }

    fn is_gmt(&self) -> bool {
        matches!(self, Self::Abbreviation(Abbreviation { region: "UTC", .. }))
    }

    /// A zone by its identifier, such as `Europe/Oslo`.
    pub fn region(name: &[u8]) -> Option<Self> {
        if name.eq_ignore_ascii_case(b"UTC") {
            return Some(Self::Utc);
        }
        tz::db().get(str::from_utf8(name).ok()?).ok().filter(|zone| !zone.is_unknown()).map(Self::Region)
    }

    /// Reads the offset, abbreviation or identifier that starts `text`. Returns how many bytes
    /// look like one, and the zone if it exists.
    pub fn scan(text: &[u8]) -> (usize, Option<Self>) {
        let run = |from: usize, belongs: fn(&u8) -> bool| from + text[from..].iter().take_while(|b| belongs(b)).count();
        let mut start = run(0, |byte| matches!(byte, b' ' | b'\t' | b'('));
        if let [b'G', b'M', b'T', b'+' | b'-', ..] = text[start..] {
            start += 3;
        }
        let (end, zone) = match text.get(start) {
            Some(&sign @ (b'+' | b'-')) => {
                let end = run(start + 1, |byte| byte.is_ascii_digit() || *byte == b':');
                let offset = read_offset(&text[start + 1..end]);
                (end, offset.map(|offset| Self::Offset(if sign == b'-' { -offset } else { offset })))
            }
            _ => {
                let mut end = run(start, u8::is_ascii_alphabetic);
                let long = run(start, |byte| byte.is_ascii_alphanumeric() || b"/_+-".contains(byte));
                if long > end && (text[end] == b'/' || Self::region(&text[start..long]).is_some()) {
                    end = long;
                }
                let name = &text[start..end];
                let is_named = |known: &&Abbreviation| known.name.as_bytes().eq_ignore_ascii_case(name);
                let known = if name == b"UTC" || name.len() > 4 { None } else { ABBREVIATIONS.iter().find(is_named) };
                (end, known.map(Self::Abbreviation).or_else(|| Self::region(name)))
            }
        };
        (run(end, |byte| *byte == b')'), zone)
    }

    /// PHP's `timezone_type`.
    pub fn kind(&self) -> i64 {
        match self {
            Self::Offset(_) => 1,
            Self::Abbreviation(_) => 2,
            Self::Utc | Self::Region(_) => 3,
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Region(zone) => zone.iana_name().unwrap_or("UTC").to_owned(),
            Self::Offset(offset) if offset % 60 != 0 => format!("{}:{:02}", offset_text(*offset), offset.abs() % 60),
            Self::Offset(offset) => offset_text(*offset),
            _ if self.is_gmt() => "UTC".to_owned(),
            _ => self.abbreviation_at(0),
        }
    }

    /// Seconds east of UTC.
    pub fn offset_at(&self, timestamp: i64) -> i64 {
        match self {
            Self::Utc => 0,
            Self::Offset(offset) => *offset,
            Self::Abbreviation(abbreviation) => abbreviation.offset,
            Self::Region(zone) => zone.to_offset(instant(timestamp)).seconds().into(),
        }
    }

    pub fn is_dst_at(&self, timestamp: i64) -> bool {
        match self {
            Self::Abbreviation(abbreviation) => abbreviation.is_dst,
            Self::Region(zone) => zone.to_offset_info(instant(timestamp)).dst().is_dst(),
            _ => false,
        }
    }

    pub fn abbreviation_at(&self, timestamp: i64) -> String {
        match self {
            Self::Utc => "UTC".to_owned(),
            Self::Offset(offset) => format!("GMT{}", offset_text(*offset).replace(':', "")),
            Self::Abbreviation(abbreviation) => abbreviation.name.to_owned(),
            Self::Region(zone) => zone.to_offset_info(instant(timestamp)).abbreviation().to_owned(),
        }
    }

    /// When the zone's clocks show `wall`. In a gap the earlier offset counts, and in an hour that
    /// repeats, the one in force when UTC shows that time.
    pub fn timestamp_of(&self, wall: i64) -> i64 {
        let Self::Region(zone) = self else { return wall.wrapping_sub(self.offset_at(0)) };
        let offset = match zone.to_ambiguous_timestamp(Offset::UTC.to_datetime(instant(wall))).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => offset,
            AmbiguousOffset::Fold { .. } => zone.to_offset(instant(wall)),
        };
        wall.wrapping_sub(offset.seconds().into())
    }

    /// The timestamps at which the offset changes after `timestamp`.
    pub fn transitions_after(&self, timestamp: i64) -> impl Iterator<Item = i64> {
        let zone = if let Self::Region(zone) = self { Some(zone) } else { None };
        zone.into_iter().flat_map(move |zone| zone.following(instant(timestamp))).map(|at| at.timestamp().as_second())
    }
}

/// A time in the database's range with the same rules: the calendar repeats every era.
fn instant(timestamp: i64) -> Timestamp {
    const ERA: i64 = DAYS_PER_ERA * SECONDS_PER_DAY;
    let folded = if timestamp > 2 * ERA { ERA + timestamp % ERA } else { timestamp.max(-ERA) };
    Timestamp::from_second(folded).expect("within two eras of 1970")
}

/// `1`, `130`, `0130`, `1:30`, `013000` or `01:30:00` in seconds.
fn read_offset(text: &[u8]) -> Option<i64> {
    let parts: Vec<&[u8]> = match text.len() {
        _ if text.contains(&b':') => text.split(|&byte| byte == b':').collect(),
        1..=4 | 6 => text.rchunks(2).rev().collect(),
        _ => return None,
    };
    let well_formed = parts.len() <= 3 && parts.iter().all(|part| matches!(part.len(), 1 | 2));
    well_formed.then(|| parts.iter().zip([3600, 60, 1]).map(|(part, unit)| hathi_ops::str_to_int(part) * unit).sum())
}

/// `+01:30`.
fn offset_text(offset: i64) -> String {
    let sign = if offset < 0 { '-' } else { '+' };
    format!("{sign}{:02}:{:02}", offset.abs() / 3600, offset.abs() / 60 % 60)
}
