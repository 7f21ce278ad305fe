//! A point in time, with the zone that it is shown in.

use std::time::{SystemTime, UNIX_EPOCH};

use crate::calendar::{Civil, SECONDS_PER_DAY, clock_seconds, days_in_month};
use crate::relative::Relative;
use crate::zone::Zone;

pub const MICROS_PER_SECOND: i64 = 1_000_000;

#[derive(Clone)]
pub struct Moment {
    pub timestamp: i64,
    /// From 0 to 999,999.
    pub micros: i64,
    pub zone: Zone,
}

/// The calendar distance between two moments.
pub struct Difference {
    pub span: Relative,
    pub inverted: bool,
    pub total_days: i64,
}

impl Moment {
    pub fn at(timestamp: i64, zone: Zone) -> Self {
        Self { timestamp, micros: 0, zone }
    }

    pub fn now(zone: Zone) -> Self {
        let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Self { timestamp: elapsed.as_secs() as i64, micros: elapsed.subsec_micros().into(), zone }
    }

    /// What moments are ordered by.
    pub fn instant(&self) -> (i64, i64) {
        (self.timestamp, self.micros)
    }

    pub fn offset(&self) -> i64 {
        self.zone.offset_at(self.timestamp)
    }

    pub fn civil(&self) -> Civil {
        Civil::from_seconds(self.timestamp.wrapping_add(self.offset()))
    }

    /// Moves to a wall-clock time. In an hour that repeats, the reading that it has keeps its instant.
    pub fn set_civil(&mut self, civil: Civil) {
        let wall = civil.to_seconds();
        if wall != self.timestamp.wrapping_add(self.offset()) {
            self.timestamp = self.zone.timestamp_of(wall);
        }
    }

    pub fn add_micros(&mut self, micros: i64) {
        let total = self.micros.wrapping_add(micros);
        self.timestamp = self.timestamp.wrapping_add(total.div_euclid(MICROS_PER_SECOND));
        self.micros = total.rem_euclid(MICROS_PER_SECOND);
    }

    /// Moves to `civil` shifted by `relative`: days and longer on the wall clock, the rest in elapsed time.
    pub fn set_shifted(&mut self, civil: Civil, relative: &Relative) {
        self.set_civil(relative.shift_date(civil));
        let elapsed = clock_seconds(relative.hours, relative.minutes, relative.seconds);
        self.timestamp = self.timestamp.wrapping_add(elapsed);
        self.add_micros(relative.micros);
    }

    /// How far `other` lies after this. Moments in one region are compared by their wall clocks.
    pub fn until(&self, other: &Self) -> Difference {
        let inverted = other.instant() < self.instant();
        let (first, last) = if inverted { (other, self) } else { (self, other) };
        let elapsed = last.timestamp.saturating_sub(first.timestamp);
        let by_wall_clock = first.zone == last.zone && elapsed >= SECONDS_PER_DAY - (last.offset() - first.offset());
        // A day on which the clocks go back is not over after 24 hours.
        let is_long_day = first.zone == last.zone && !by_wall_clock && elapsed >= SECONDS_PER_DAY;
        let last_offset = if by_wall_clock { last.offset() } else { first.offset() };
        let borrowed = i64::from(last.micros < first.micros);
        let from = first.civil();
        let to = Civil::from_seconds(last.timestamp.wrapping_add(last_offset - borrowed));

        let mut time = clock_seconds(to.hour - from.hour, to.minute - from.minute, to.second - from.second);
        let short_day = i64::from(time < 0);
        time += short_day * SECONDS_PER_DAY;
        let mut days = to.day - from.day - short_day;
        let mut months = (to.year - from.year) * 12 + to.month - from.month;
        // Going forwards a missing month is the one before the end; going backwards, the one at the start.
        let (mut lender, step) = if inverted { (from.month - 1, 1) } else { (to.month - 2, -1) };
        while days < 0 {
            let year = if inverted { from.year } else { to.year } + lender.div_euclid(12);
            days += days_in_month(year, lender.rem_euclid(12) + 1);
            months -= 1;
            lender += step;
        }
        let span = Relative {
            years: months / 12,
            months: months % 12,
            days,
            hours: time / 3600,
            minutes: time / 60 % 60,
            seconds: time % 60,
            micros: last.micros - first.micros + borrowed * MICROS_PER_SECOND,
            ..Relative::default()
        };
        match is_long_day {
            true => Difference {
                span: Relative { years: 0, months: 0, days: 0, hours: elapsed / 3600, ..span },
                inverted,
                total_days: 0,
            },
            false => Difference { span, inverted, total_days: to.days() - from.days() - short_day },
        }
    }
}
