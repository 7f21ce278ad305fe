//! Checking a verdict, under stress.

use super::barrier;
use super::edges;
use super::worklist::Worklist;
use crate::cell::CellPtr;
use crate::cell::state::{ON_TRIAL, TALLIED};
use crate::table::{Table, new_table};
use crate::weak;

/// Traces the condemned afresh and in one go, and then lets them off.
///
/// # Panics
/// If anything but the condemned refers to one of them.
pub(super) fn check_and_pardon(members: &Worklist) {
    let condemned = || members.iter().filter_map(|handle| handle.resolve()).filter(|cell| cell.has_state(ON_TRIAL));
    let mut references: Table<CellPtr, u32> = new_table();
    let mut count = |target| *references.entry(target).or_default() += 1;
    for cell in condemned() {
        edges::for_each(cell, &mut count);
        let ephemerons = if edges::is_weakly_known(cell) { weak::ephemerons_of(cell) } else { Vec::new() };
        let is_own = |ephemeron: &&weak::Ephemeron| ephemeron.key == cell || !ephemeron.key.has_state(ON_TRIAL);
        ephemerons.iter().filter(is_own).for_each(|ephemeron| count(ephemeron.value));
    }
    for cell in condemned() {
        let from_garbage = references.get(&cell).copied().unwrap_or(0);
        assert_eq!(cell.holders(), from_garbage, "the collector condemned a live {:?}", cell.kind);
    }
    for cell in condemned() {
        cell.set_state(TALLIED, false);
        barrier::rescue(cell);
    }
}
