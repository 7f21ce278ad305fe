//! The answers of `hathi heap`. Each is shown as text by `Display`, or as JSON.

use serde::Serialize;

use crate::classes::{self, ClassRow, Tally};
use crate::format::NodeType;
use crate::holders::{self, Holder};
use crate::paths::Way;
use crate::treemap::{self, Tile};
use crate::{Dominators, Owners, Snapshot};

/// Told what is about to be worked out.
pub type Progress<'a> = &'a dyn Fn(&str);

const DOMINATORS: &str = "finding what each cell retains";
const HOLDERS: &str = "finding holders";

#[derive(Serialize)]
pub struct Summary {
    pub bytes: u64,
    pub cells: u64,
    pub holders: Vec<Holder>,
    pub classes: Vec<ClassRow>,
    /// How many more classes there are.
    pub other_classes: usize,
}

impl Summary {
    /// Each list has at most `most` rows.
    pub fn of(snapshot: &Snapshot, most: usize, progress: Progress) -> Summary {
        progress(HOLDERS);
        Summary::by(&Owners::of(snapshot), most, most, progress)
    }

    fn by(owners: &Owners<'_>, most_holders: usize, most_classes: usize, progress: Progress) -> Summary {
        let (snapshot, holders) = (owners.snapshot, holders::find(owners, None, most_holders));
        progress(DOMINATORS);
        let mut classes = classes::table(snapshot, &Dominators::of(snapshot));
        let other_classes = classes.len().saturating_sub(most_classes);
        classes.truncate(most_classes);
        Summary { bytes: snapshot.bytes(), cells: snapshot.cells(), holders, classes, other_classes }
    }
}

#[derive(Serialize)]
pub struct Why {
    pub class: String,
    pub count: u64,
    pub paths: Vec<Way>,
}

impl Why {
    /// One answer for each class with this name, in any case; if there is none, with this name in any namespace.
    pub fn of(snapshot: &Snapshot, name: &str, most: usize, progress: Progress) -> Vec<Why> {
        let mut found = hashbrown::HashMap::new();
        for node in (0..snapshot.nodes.len() as u32).filter(|&node| snapshot.node(node).kind != NodeType::Synthetic) {
            found.entry(snapshot.class_key(node)).or_insert((snapshot.class_name(node), 0)).1 += 1;
        }
        let name = name.strip_prefix('\\').unwrap_or(name);
        let is_exact = found.values().any(|(class, _)| class.eq_ignore_ascii_case(name));
        found.retain(|_, (class, _)| {
            if is_exact { Some(*class) } else { class.rsplit('\\').next() }
                .is_some_and(|class| class.eq_ignore_ascii_case(name))
        });
        let mut keys: Vec<_> = found.keys().copied().collect();
        keys.sort_unstable_by_key(|key| found[key]);
        progress(HOLDERS);
        let ways = Owners::of(snapshot).ways(&keys, most);
        keys.iter()
            .zip(ways)
            .map(|(key, paths)| Why { class: found[key].0.into(), count: found[key].1, paths })
            .collect()
    }
}

#[derive(Serialize)]
pub struct Diff {
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub cells_before: u64,
    pub cells_after: u64,
    pub suspects: Vec<Holder>,
    pub classes: Vec<Tally>,
}

impl Diff {
    pub fn of(before: &Snapshot, after: &Snapshot, most: usize, progress: Progress) -> Diff {
        progress(HOLDERS);
        Diff::by(before, &Owners::of(after), most, most)
    }

    fn by(before: &Snapshot, owners: &Owners<'_>, most_suspects: usize, most_classes: usize) -> Diff {
        let after = owners.snapshot;
        let tally = |snapshot: &Snapshot| classes::tally(snapshot, 0..snapshot.nodes.len() as u32);
        let mut classes = classes::difference(tally(before), tally(after));
        classes.truncate(most_classes);
        Diff {
            bytes_before: before.bytes(),
            bytes_after: after.bytes(),
            cells_before: before.cells(),
            cells_after: after.cells(),
            suspects: holders::find(owners, Some(&Owners::of(before)), most_suspects),
            classes,
        }
    }
}

/// All that the page shows.
#[derive(Serialize)]
pub struct Report {
    title: String,
    summary: Summary,
    /// For each of the summary's classes.
    paths: Vec<Vec<Way>>,
    diff: Option<Diff>,
    treemap: Tile,
}

impl Report {
    pub fn of(title: &str, before: Option<&Snapshot>, snapshot: &Snapshot, progress: Progress) -> Report {
        progress(HOLDERS);
        let owners = Owners::of(snapshot);
        let (diff, treemap) = (before.map(|before| Diff::by(before, &owners, 5, usize::MAX)), treemap::of(&owners));
        let summary = Summary::by(&owners, 5, 500, progress);
        progress("finding paths");
        let paths = owners.ways(&summary.classes.iter().map(|row| row.key).collect::<Vec<_>>(), 5);
        Report { title: title.into(), summary, paths, diff, treemap }
    }
}
