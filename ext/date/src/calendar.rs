//! The proleptic Gregorian calendar, over the whole range of a 64-bit timestamp.

pub const SECONDS_PER_DAY: i64 = 86_400;
pub const DAYS_PER_ERA: i64 = 146_097;
/// From 0000-03-01, where the 400-year eras begin, to 1970-01-01.
const ERA_TO_EPOCH: i64 = 719_468;

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// A reading of a wall clock. Fields may be out of range; they carry when it is converted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
}

impl Civil {
    pub fn date(year: i64, month: i64, day: i64) -> Self {
        Self { year, month, day, ..Self::default() }
    }

    pub fn from_seconds(seconds: i64) -> Self {
        let time = seconds.rem_euclid(SECONDS_PER_DAY);
        let days = seconds.div_euclid(SECONDS_PER_DAY) + ERA_TO_EPOCH;
        let (era, day_of_era) = (days.div_euclid(DAYS_PER_ERA), days.rem_euclid(DAYS_PER_ERA));
        let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
        let since_march = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
        let month_from_march = (5 * since_march + 2) / 153;
        Self {
            year: era * 400 + year_of_era + i64::from(month_from_march >= 10),
            month: (month_from_march + 2) % 12 + 1,
            day: since_march - (153 * month_from_march + 2) / 5 + 1,
            hour: time / 3600,
            minute: time / 60 % 60,
            second: time % 60,
        }
    }

    /// Days since 1970-01-01.
    pub fn days(self) -> i64 {
        let from_march = self.month.wrapping_sub(3);
        let year = self.year.wrapping_add(from_march.div_euclid(12));
        let (era, year_of_era) = (year.div_euclid(400), year.rem_euclid(400));
        let in_era =
            year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + (153 * from_march.rem_euclid(12) + 2) / 5;
        era.wrapping_mul(DAYS_PER_ERA).wrapping_add(in_era - 1 - ERA_TO_EPOCH).wrapping_add(self.day)
    }

    /// Seconds since 1970 on the same clock.
    pub fn to_seconds(self) -> i64 {
        self.days().wrapping_mul(SECONDS_PER_DAY).wrapping_add(clock_seconds(self.hour, self.minute, self.second))
    }

    pub fn normalized(self) -> Self {
        Self::from_seconds(self.to_seconds())
    }

    /// 0 for Sunday.
    pub fn weekday(self) -> i64 {
        (self.days().rem_euclid(7) + 4) % 7
    }

    /// 1 for Monday, 7 for Sunday.
    pub fn iso_weekday(self) -> i64 {
        (self.weekday() + 6) % 7 + 1
    }

    /// 0 for the first of January.
    pub fn day_of_year(self) -> i64 {
        self.days() - Self::date(self.year, 1, 1).days()
    }

    /// The ISO 8601 year and week, which are those of the week's Thursday.
    pub fn iso_week(self) -> (i64, i64) {
        // The calendar repeats every era, and this keeps the Thursday in a timestamp's range.
        let eras = self.year - self.year % 400;
        let thursday = Self::date(self.year - eras, self.month, self.day + 4 - self.iso_weekday()).normalized();
        (thursday.year + eras, thursday.day_of_year() / 7 + 1)
    }

    pub fn is_valid_date(self) -> bool {
        (1..=12).contains(&self.month) && (1..=days_in_month(self.year, self.month)).contains(&self.day)
    }
}

pub fn clock_seconds(hours: i64, minutes: i64, seconds: i64) -> i64 {
    hours.wrapping_mul(3600).wrapping_add(minutes.wrapping_mul(60)).wrapping_add(seconds)
}

/// The day of January, perhaps out of range, that an ISO 8601 week date falls on.
pub fn iso_day_of_january(year: i64, week: i64, weekday: i64) -> i64 {
    let before_first_week = 4 - Civil::date(year, 1, 4).iso_weekday();
    week.wrapping_sub(1).wrapping_mul(7).wrapping_add(weekday).wrapping_add(before_first_week)
}

pub fn is_leap(year: i64) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

pub fn days_in_month(year: i64, month: i64) -> i64 {
    match month {
        2 => 28 + i64::from(is_leap(year)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// Reads 0 to 69 as this century, and 70 to 99 as the last.
pub fn widen_year(year: i64) -> i64 {
    match year {
        0..70 => year + 2000,
        70..100 => year + 1900,
        _ => year,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conversions_are_inverses() {
        for seconds in (-400_000..400_000_i64).map(|step| step * 987_654).chain([i64::MIN, i64::MAX]) {
            let civil = Civil::from_seconds(seconds);
            assert!(civil.is_valid_date());
            assert_eq!(civil.to_seconds(), seconds);
        }
    }

    #[test]
    fn weeks_cross_years() {
        assert_eq!(Civil::date(2021, 1, 3).iso_week(), (2020, 53));
        assert_eq!(iso_day_of_january(2021, 1, 1), 4);
    }
}
