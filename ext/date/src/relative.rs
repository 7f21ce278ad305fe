//! Relative times: `+1 month`, `next friday`, `last day of`.

use crate::calendar::Civil;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Relative {
    pub years: i64,
    pub months: i64,
    pub days: i64,
    pub hours: i64,
    pub minutes: i64,
    pub seconds: i64,
    pub micros: i64,
    /// Days from Monday to Friday.
    pub business_days: Option<i64>,
    /// A day of the week to move to, 0 for Sunday.
    pub weekday: Option<i64>,
    pub search: Search,
    pub anchor: Option<Anchor>,
}

/// Where a named weekday is looked for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Search {
    #[default]
    AfterToday,
    FromToday,
    /// From Monday to Sunday around the date.
    InWeek,
    BackFromToday,
}

/// A place in the month.
#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    FirstDay,
    LastDay,
    /// `second friday of`: weekdays count from the first of the month.
    CountFromStart,
    /// `last friday of`: they count back from the first of the next.
    CountFromEnd,
}

impl Relative {
    pub fn amounts(&mut self) -> [&mut i64; 7] {
        let Self { years, months, days, hours, minutes, seconds, micros, .. } = self;
        [years, months, days, hours, minutes, seconds, micros]
    }

    /// Whether it names a day that has no opposite.
    pub fn is_special(&self) -> bool {
        self.weekday.or(self.business_days).is_some()
    }

    /// The same distance the other way.
    pub fn negated(mut self) -> Self {
        for amount in self.amounts() {
            *amount = amount.wrapping_neg();
        }
        Self { business_days: self.business_days.map(i64::wrapping_neg), search: Search::BackFromToday, ..self }
    }

    /// Applies the parts that are a day or longer.
    pub fn shift_date(&self, mut date: Civil) -> Civil {
        let mut months = self.months;
        match self.anchor {
            Some(Anchor::CountFromStart | Anchor::CountFromEnd) => {
                let from_end = i64::from(self.anchor == Some(Anchor::CountFromEnd));
                (date.month, date.day, months) = (date.month.wrapping_add(months).wrapping_add(from_end), 1, 0);
            }
            Some(Anchor::FirstDay | Anchor::LastDay) => date.day = 1,
            None => {}
        }
        if let Some(weekday) = self.weekday {
            date = date.normalized();
            date.day += self.days_to(weekday, date.weekday());
        }
        if months != 0 || self.years != 0 {
            date = date.normalized();
        }
        date.year = date.year.wrapping_add(self.years);
        date.month = date.month.wrapping_add(months);
        date.day = date.day.wrapping_add(self.days);
        match self.anchor {
            Some(Anchor::FirstDay) => date.day = 1,
            Some(Anchor::LastDay) => (date.month, date.day) = (date.month.wrapping_add(1), 0),
            _ => {}
        }
        if let Some(count) = self.business_days {
            date.day = date.day.wrapping_add(calendar_days(count, date.iso_weekday()));
        }
        date
    }

    fn days_to(&self, weekday: i64, today: i64) -> i64 {
        let ahead = (weekday - today).rem_euclid(7);
        match self.search {
            Search::InWeek => (weekday + 6) % 7 - (today + 6) % 7,
            Search::BackFromToday => -(today - weekday).rem_euclid(7),
            Search::AfterToday if ahead == 0 && self.days >= 0 => 7,
            _ => ahead,
        }
    }
}

/// The days that it takes to pass `count` business days from an ISO weekday.
fn calendar_days(count: i64, weekday: i64) -> i64 {
    // A weekend counts as the Friday before when going forwards, else as the Monday after.
    let position = if count > 0 { weekday.min(5) - 1 } else { weekday.min(6) - 1 }.wrapping_add(count);
    position.div_euclid(5).wrapping_mul(7).wrapping_add(position.rem_euclid(5) + 1 - weekday)
}
