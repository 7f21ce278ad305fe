//! Finding a holder for every cell.
//!
//! What the program's roots do not reach is either held by the runtime, which shows in a count that the edges from
//! other such cells do not explain, or is garbage that the collector has not got to.

use fixedbitset::FixedBitSet;
use hathi_vm::hathi_heap::survey::{Node, Survey};
use hathi_vm::inspect::{Label, RootKind};
use hathi_vm::prelude::*;

/// Beyond this many waiting cells the rest are only flagged, and found again by a walk.
const MOST_WAITING: usize = 1 << 18;

pub(crate) struct Reach {
    pub survey: Survey,
    /// The arrays whose elements are shown as their holder's.
    tables: FixedBitSet,
    /// The cells that only the runtime holds.
    pub runtime: FixedBitSet,
    /// Enough cells to reach all garbage from.
    pub garbage: FixedBitSet,
    /// The edges from roots and cells, those to `runtime` and `garbage` included.
    pub edges: usize,
}

struct Marker<'a> {
    vm: &'a Vm,
    survey: &'a Survey,
    tables: FixedBitSet,
    marked: FixedBitSet,
    waiting: Vec<Node>,
    flagged: FixedBitSet,
    has_flagged: bool,
    edges: usize,
}

impl Marker<'_> {
    fn follow(&mut self, label: Label<'_>, target: Option<Node>) {
        let Some(node) = target else { return };
        let index = self.survey.index(node);
        self.edges += 1;
        if matches!(label, Label::Table) {
            self.tables.insert(index);
        }
        if self.marked.put(index) || !node.is_container() || self.tables[index] {
            return;
        }
        if self.waiting.len() < MOST_WAITING {
            self.waiting.push(node);
        } else {
            self.flagged.insert(index);
            self.has_flagged = true;
        }
    }

    fn drain(&mut self) {
        while let Some(node) = self.waiting.pop() {
            self.vm.for_each_held(node, &mut |label, target| self.follow(label, target.node()));
        }
    }

    fn finish(&mut self) {
        self.drain();
        while std::mem::take(&mut self.has_flagged) {
            for (index, node) in self.survey.nodes().enumerate() {
                if self.flagged[index] {
                    self.flagged.remove(index);
                    self.waiting.push(node);
                    self.drain();
                }
            }
        }
    }

    /// How many edges each cell has from unmarked ones. Only the pages of the result that are written take memory.
    fn tally_unmarked(&mut self) -> Vec<u32> {
        let (vm, survey) = (self.vm, self.survey);
        let unmarked = || survey.nodes().enumerate().filter(|&(index, _)| !self.marked[index]);
        for (_, node) in unmarked() {
            vm.for_each_held(node, &mut |label, target| {
                self.tables
                    .extend(target.node().filter(|_| matches!(label, Label::Table)).map(|table| survey.index(table)));
            });
        }
        let mut tallies = vec![0; survey.len()];
        for (_, node) in unmarked().filter(|&(index, _)| !self.tables[index]) {
            vm.for_each_held(node, &mut |_, target| {
                target.node().into_iter().for_each(|node| tallies[survey.index(node)] += 1)
            });
        }
        tallies
    }

    /// Makes a root of each cell that passes a test and is still unmarked when its turn comes.
    fn adopt(&mut self, roots: &mut FixedBitSet, is_root: impl Fn(usize, Node) -> bool) {
        for (index, node) in self.survey.nodes().enumerate() {
            if !self.marked[index] && !self.tables[index] && is_root(index, node) {
                roots.insert(index);
                self.follow(Label::Internal(""), Some(node));
                self.finish();
            }
        }
    }
}

impl Reach {
    pub fn of(vm: &Vm) -> Reach {
        let survey = Survey::take();
        let bits = || FixedBitSet::with_capacity(survey.len());
        let (mut runtime, mut garbage) = (bits(), bits());
        let (tables, marked, flagged) = (bits(), bits(), bits());
        let mut marker =
            Marker { vm, survey: &survey, tables, marked, waiting: Vec::new(), flagged, has_flagged: false, edges: 0 };
        for kind in RootKind::ALL {
            vm.for_each_root(kind, &mut |label, target| marker.follow(label, target.node()));
        }
        marker.finish();
        let tallies = marker.tally_unmarked();
        marker.adopt(&mut runtime, |index, node| node.holders() == 0 || node.holders() > tallies[index]);
        marker.adopt(&mut garbage, |_, node| node.is_container());
        let Marker { tables, edges, .. } = marker;
        Reach { survey, tables, runtime, garbage, edges }
    }

    /// Shows the edges of the cell with this index.
    #[inline]
    pub fn for_each_edge(&self, vm: &Vm, index: usize, node: Node, mut visit: impl FnMut(Label<'_>, Node)) {
        if node.is_container() && !self.tables[index] {
            vm.for_each_held(node, &mut |label, target| target.node().into_iter().for_each(|node| visit(label, node)));
        }
    }
}
