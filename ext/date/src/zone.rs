//! Time zones in PHP's three kinds.

use jiff::Timestamp;
use jiff::tz::{self, AmbiguousOffset, Offset, TimeZone};

use crate::calendar::{DAYS_PER_ERA, SECONDS_PER_DAY};

#[derive(Clone, Default, PartialEq)]
pub enum Zone {
    /// A region, apart because it needs no database.
    #[default]
    Utc,
    Offset(i64),
    Abbreviation(&'static Abbreviation),
    Region(TimeZone),
}

#[derive(PartialEq)]
pub struct Abbreviation {
    pub name: &'static str,
    pub offset: i64,
    pub is_dst: bool,
    /// A region that uses it.
    pub region: &'static str,
}

macro_rules! abbreviations {
    ($($name:ident $minutes:literal $is_dst:literal $region:literal,)*) => {
        &[$(Abbreviation { name: stringify!($name), offset: $minutes * 60, is_dst: $is_dst, region: $region }),*]
    };
}

pub static ABBREVIATIONS: &[Abbreviation] = abbreviations! {
    GMT 0 false "Etc/GMT", UCT 0 false "Etc/UTC", Z 0 false "",
    EST -300 false "America/New_York", EDT -240 true "America/New_York",
    CST -360 false "America/Chicago", CDT -300 true "America/Chicago",
    MST -420 false "America/Denver", MDT -360 true "America/Denver",
    PST -480 false "America/Los_Angeles", PDT -420 true "America/Los_Angeles",
    AKST -540 false "America/Anchorage", AKDT -480 true "America/Anchorage",
    HST -600 false "Pacific/Honolulu", HDT -540 true "America/Adak",
    AST -240 false "America/Halifax", ADT -180 true "America/Halifax",
    NST -210 false "America/St_Johns", NDT -150 true "America/St_Johns",
    BST 60 true "Europe/London", WET 0 false "Atlantic/Azores", WEST 60 true "Europe/Lisbon",
    CET 60 false "Europe/Berlin", CEST 120 true "Europe/Berlin", MET 60 false "", MEST 120 true "",
    EET 120 false "Europe/Helsinki", EEST 180 true "Europe/Helsinki",
    MSK 180 false "Europe/Moscow", MSD 240 true "Europe/Moscow",
    IST 120 false "Asia/Jerusalem", IDT 180 true "Asia/Jerusalem",
    WAT 60 false "Africa/Brazzaville", CAT 120 false "Africa/Maputo", EAT 180 false "Africa/Nairobi",
    SAST 120 false "Africa/Johannesburg", PKT 300 false "Asia/Karachi", HKT 480 false "Asia/Hong_Kong",
    WIB 420 false "Asia/Jakarta", WITA 480 false "Asia/Makassar", WIT 540 false "Asia/Jayapura",
    JST 540 false "Asia/Tokyo", KST 510 false "Asia/Seoul", AWST 480 false "Australia/Perth",
    ACST 570 false "Australia/Adelaide", ACDT 630 true "Australia/Adelaide",
    AEST 600 false "Australia/Sydney", AEDT 660 true "Australia/Sydney",
    NZST 720 false "Pacific/Auckland", NZDT 780 true "Pacific/Auckland", SST -660 false "Pacific/Samoa",
    A 60 false "", B 120 false "", C 180 false "", D 240 false "", E 300 false "", F 360 false "",
    G 420 false "", H 480 false "", I 540 false "", K 600 false "", L 660 false "", M 720 false "",
    N -60 false "", O -120 false "", P -180 false "", Q -240 false "", R -300 false "", S -360 false "",
    T -420 false "", U -480 false "", V -540 false "", W -600 false "", X -660 false "", Y -720 false "",
};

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
                let known = ABBREVIATIONS.iter().find(|known| known.name.as_bytes().eq_ignore_ascii_case(name));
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
