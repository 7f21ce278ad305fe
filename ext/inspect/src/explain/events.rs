//! What has happened between two steps.

use hashbrown::{HashMap, HashSet};
use hathi_inspect::recording::{CellId, Event, EventKind, Step};
use hathi_vm::hathi_heap::collector;
use hathi_vm::hathi_heap::survey::Node;
use hathi_vm::hathi_heap::survey::journal::{self, Entry};
use hathi_vm::prelude::*;

use super::scene::Scene;
use crate::snapshot::Reach;

/// The ids of the cells that have been shown and are still allocated.
#[derive(Default)]
pub(super) struct Names {
    by_survey_id: HashMap<u64, CellId>,
    by_address: HashMap<usize, CellId>,
    literals: HashMap<usize, CellId>,
    last: CellId,
}

impl Names {
    pub fn of_cell(&mut self, survey_id: u64, node: Node) -> CellId {
        *self.by_survey_id.entry(survey_id).or_insert_with(|| {
            self.last += 1;
            self.by_address.insert(node.address(), self.last);
            self.last
        })
    }

    pub fn of_literal(&mut self, array: &Array) -> CellId {
        *self.literals.entry(array.identity()).or_insert_with(|| {
            self.last += 1;
            self.last
        })
    }

    /// Forgets the cells that have been freed, and follows those that have moved. Gives each copy that was made of
    /// a known array: the original, and the copy's address.
    fn catch_up(&mut self, reach: &Reach) -> Vec<(CellId, usize)> {
        let (mut moved, mut copies) = (HashMap::new(), Vec::new());
        for entry in journal::take() {
            let (Entry::Copied { from, to } | Entry::Moved { from, to }) = entry;
            let known = moved.get(&from).or(self.by_address.get(&from)).or(self.literals.get(&from)).copied();
            if let Entry::Copied { .. } = entry {
                copies.extend(known.map(|original| (original, to)));
                continue;
            }
            moved.remove(&from);
            self.by_address.remove(&from);
            moved.extend(known.map(|id| (to, id)));
            copies.iter_mut().filter(|(_, copy)| *copy == from).for_each(|(_, copy)| *copy = to);
        }
        let earlier = std::mem::take(&mut self.by_survey_id);
        self.by_address.clear();
        for node in reach.survey.nodes() {
            if let Some(id) = earlier.get(&reach.survey.id(node)).copied().or_else(|| moved.remove(&node.address())) {
                self.by_survey_id.insert(reach.survey.id(node), id);
                self.by_address.insert(node.address(), id);
            }
        }
        copies
    }
}

#[derive(Default)]
pub(super) struct History {
    names: Names,
    /// The counted cells of the step before, with their titles.
    shown: Vec<(CellId, String)>,
    capacities: HashMap<Option<CellId>, usize>,
    collected: usize,
}

/// At most three titles, and how many more there are.
fn listed(cells: &[(CellId, String)]) -> String {
    let titles: Vec<_> = cells.iter().take(3).map(|(_, title)| &**title).collect();
    titles.join(", ") + &if cells.len() > 3 { format!(" and {} more", cells.len() - 3) } else { String::new() }
}

impl History {
    pub fn step(&mut self, vm: &Vm, next: Option<(usize, u32)>, output: String) -> Step {
        let reach = Reach::of(vm);
        let copies = self.names.catch_up(&reach);
        let newest = self.names.last;
        let Scene { stacks, statics, cells, has_more_cells, .. } = Scene::of(vm, &reach, &mut self.names);
        let mut step = Step { next, stacks, statics, cells, has_more_cells, output, events: Vec::new() };
        for (original, copy) in copies {
            let cells = self.names.by_address.get(&copy).copied().into_iter().chain([original]).collect();
            let text = "The array was shared, so the writer got a copy of its own.".into();
            step.events.push(Event { kind: EventKind::Copy, text, cells });
        }
        for cell in step.cells.iter().filter(|cell| cell.kind == "reference" && cell.id > newest) {
            let text = "The value moved into a reference cell, which its holders now share.".into();
            step.events.push(Event { kind: EventKind::Reference, text, cells: vec![cell.id] });
        }
        self.note_frees(&mut step);
        self.note_stacks(&mut step);
        step
    }

    fn note_frees(&mut self, step: &mut Step) {
        let shown = step.cells.iter().filter(|cell| cell.count.is_some()).map(|cell| (cell.id, cell.title.clone()));
        let mut freed = std::mem::replace(&mut self.shown, shown.collect());
        let live: HashSet<_> = self.names.by_address.values().collect();
        freed.retain(|(id, _)| !live.contains(id));
        let total = collector::statistics().freed;
        let (kind, text) = match total - std::mem::replace(&mut self.collected, total) {
            0 if freed.is_empty() => return,
            0 => (EventKind::Free, format!("The count fell to zero: {}.", listed(&freed))),
            count => (
                EventKind::Cycle,
                format!("The collector freed garbage that only a cycle held: {count} arrays and objects."),
            ),
        };
        step.events.push(Event { kind, text, cells: freed.into_iter().map(|(id, _)| id).collect() });
    }

    fn note_stacks(&mut self, step: &mut Step) {
        for stack in &step.stacks {
            let (name, now) = (&stack.name, stack.capacity);
            let text = match self.capacities.insert(stack.owner, now) {
                Some(before) if before < now => {
                    format!("The stack of {name} was full: it grew from {before} to {now} bytes, by copying.")
                }
                Some(before) if before > now => {
                    format!("The stack of {name} was mostly empty: it shrank from {before} to {now} bytes.")
                }
                _ => continue,
            };
            step.events.push(Event { kind: EventKind::Stack, text, cells: stack.owner.into_iter().collect() });
        }
    }
}
