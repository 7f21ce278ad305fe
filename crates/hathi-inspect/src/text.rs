//! Reports as text for a terminal.

use std::fmt::{self, Display, Formatter, Write};

use crate::holders::{self, Holder};
use crate::reports::{Diff, Summary, Why};
use crate::{Owners, Snapshot};

fn count(number: impl TryInto<i64>) -> String {
    let number = number.try_into().unwrap_or(i64::MAX);
    let digits = number.unsigned_abs().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{}{}", if number < 0 { "-" } else { "" }, groups.join(","))
}

fn bytes(number: impl TryInto<i64>) -> String {
    let number = number.try_into().unwrap_or(i64::MAX);
    match number.unsigned_abs().checked_ilog2().unwrap_or(0) / 10 {
        0 => format!("{number} B"),
        1 => format!("{:.1} KiB", number as f64 / 1024.0),
        2 => format!("{:.1} MiB", number as f64 / 1024f64.powi(2)),
        _ => format!("{:.2} GiB", number as f64 / 1024f64.powi(3)),
    }
}

fn signed(text: String) -> String {
    if text.starts_with(['-', '0']) { text } else { format!("+{text}") }
}

/// A program's name or key, with what a terminal would act on escaped.
struct Plain<'a>(&'a str);

impl Display for Plain<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0
            .chars()
            .try_for_each(|char| if char.is_control() { char.escape_default().fmt(f) } else { f.write_char(char) })
    }
}

fn holder_list(holders: &[Holder], sign: fn(String) -> String) -> String {
    let row = |(rank, holder): (usize, &Holder)| {
        let contents =
            holder.contents.iter().map(|tally| format!("{} {}", sign(count(tally.count)), Plain(&tally.class)));
        let contents = contents.collect::<Vec<_>>().join(", ");
        format!("{rank:>3}. {:>11}  {}\n{:18}{contents}\n", sign(bytes(holder.bytes)), Plain(&holder.path), "")
    };
    (1..).zip(holders).map(row).collect()
}

/// What follows the error for `memory_limit`.
pub fn top_holders(snapshot: &Snapshot) -> String {
    let holders = holders::find(&Owners::of(snapshot), None, 5);
    format!("Top holders of the {} in use:\n{}", bytes(snapshot.bytes()), holder_list(&holders, |text| text))
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} in {} cells\n", bytes(self.bytes), count(self.cells))?;
        writeln!(f, "Top holders\n{}", holder_list(&self.holders, |text| text))?;
        writeln!(f, "{:>12} {:>11} {:>11}  Class or type", "Count", "Own", "Retained")?;
        for row in &self.classes {
            let (own, retained) = (bytes(row.tally.own_bytes), bytes(row.retained_bytes));
            writeln!(f, "{:>12} {own:>11} {retained:>11}  {}", count(row.tally.count), Plain(&row.tally.class))?;
        }
        if self.other_classes > 0 { writeln!(f, "{:38}and {} more", "", count(self.other_classes)) } else { Ok(()) }
    }
}

impl Display for Why {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} × {}\n\n{:>12} {:>11}  Held like", count(self.count), Plain(&self.class), "Count", "Own")?;
        for way in &self.paths {
            writeln!(f, "{:>12} {:>11}  {}", count(way.count), bytes(way.own_bytes), Plain(&way.path))?;
        }
        match self.count - self.paths.iter().map(|way| way.count).sum::<u64>() {
            0 => Ok(()),
            rest => writeln!(f, "{:>12} {:11}  in other ways", count(rest), ""),
        }
    }
}

impl Display for Diff {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let growth = signed(bytes(self.bytes_after as i64 - self.bytes_before as i64));
        let cells = signed(count(self.cells_after as i64 - self.cells_before as i64));
        writeln!(f, "{} to {}: {growth}, {cells} cells\n", bytes(self.bytes_before), bytes(self.bytes_after))?;
        match &*self.suspects {
            [] => writeln!(f, "No holder has grown.\n")?,
            suspects => writeln!(f, "Suspects\n{}", holder_list(suspects, signed))?,
        }
        writeln!(f, "{:>12} {:>11}  Class or type", "Count", "Own")?;
        self.classes.iter().try_for_each(|row| {
            writeln!(f, "{:>12} {:>11}  {}", signed(count(row.count)), signed(bytes(row.own_bytes)), Plain(&row.class))
        })
    }
}
