//! `goto` and its labels.

use foldhash::HashMap;
use hathi_bytecode::{Label, Op};
use hathi_heap::Shown;
use hathi_syntax::tree::{Block, Stmt, StmtKind};

use super::exit::{RegionKind, region_id};
use crate::Result;
use crate::compiler::Compiler;

/// A statement around a label.
#[derive(Clone, Copy, PartialEq)]
enum Around {
    Loop,
    Try,
    Finally,
}

struct Target {
    label: Label,
    /// Outermost first, each with its statement's address.
    path: Vec<(usize, Around)>,
    is_bound: bool,
}

/// A function's labels, found when the first label or `goto` is compiled.
#[derive(Default)]
pub(crate) struct Labels<'a> {
    targets: HashMap<&'a [u8], Target>,
}

/// The blocks of a statement, and what each of them is.
fn blocks<'a>(statement: &Stmt<'a>) -> Vec<(Block<'a>, Option<Around>)> {
    match statement.kind {
        StmtKind::Block(body)
        | StmtKind::Declare { body: Some(body), .. }
        | StmtKind::Namespace { body: Some(body), .. } => vec![(body, None)],
        StmtKind::If { branches, otherwise } => {
            branches.iter().map(|branch| branch.1).chain(otherwise).map(|body| (body, None)).collect()
        }
        StmtKind::While { body, .. } | StmtKind::DoWhile { body, .. } => vec![(body, Some(Around::Loop))],
        StmtKind::For(parts) => vec![(parts.body, Some(Around::Loop))],
        StmtKind::Foreach(parts) => vec![(parts.body, Some(Around::Loop))],
        StmtKind::Switch { cases, .. } => cases.iter().map(|case| (case.body, Some(Around::Loop))).collect(),
        StmtKind::Try(parts) => {
            let around = Some(Around::Try);
            let protected = parts.catches.iter().map(|catch| catch.body).chain([parts.body]).map(|body| (body, around));
            protected.chain(parts.finally.map(|body| (body, Some(Around::Finally)))).collect()
        }
        _ => Vec::new(),
    }
}

impl<'a> Compiler<'a> {
    fn labels(&mut self) -> &mut Labels<'a> {
        self.function.labels.get_or_insert_with(|| {
            let mut labels = Labels::default();
            let mut work = vec![(self.function.body, Vec::new())];
            while let Some((block, path)) = work.pop() {
                for statement in block {
                    if let StmtKind::Label(name) = statement.kind {
                        labels
                            .targets
                            .insert(name, Target { label: self.code.label(), path: path.clone(), is_bound: false });
                    }
                    for (body, around) in blocks(statement) {
                        work.push((
                            body,
                            path.iter().copied().chain(around.map(|around| (region_id(statement), around))).collect(),
                        ));
                    }
                }
            }
            labels
        })
    }

    pub(super) fn goto_label(&mut self, name: &'a [u8]) -> Result {
        let target = self.labels().targets.get_mut(name).expect("every label was found");
        let label = target.label;
        if std::mem::replace(&mut target.is_bound, true) {
            fail!(self, "Label '{}' already defined", Shown(name));
        }
        self.code.bind(label);
        // A handler is found from the start of its range, which a `goto` may pass by. A jump that is never taken
        // shows the verifier the way there.
        let depth =
            self.function.regions.iter().rposition(|region| !matches!(region.kind, RegionKind::Protected { .. }));
        for (_, target) in self.function.try_starts.clone().into_iter().filter(|&(outer, _)| Some(outer) > depth) {
            let src = self.constant(false);
            self.emit(Op::JumpIf { src, when: true, target });
        }
        Ok(())
    }

    pub(super) fn goto(&mut self, name: &'a [u8]) -> Result {
        let Some(target) = self.labels().targets.get(name) else {
            fail!(self, "'goto' to undefined label '{}'", Shown(name))
        };
        let (label, path) = (target.label, target.path.clone());
        let mut depth = 0;
        for (id, around) in path {
            let is_inside = self.function.regions.get(depth).is_some_and(|region| {
                region.id == id && matches!(region.kind, RegionKind::Finally(_)) == (around == Around::Finally)
            });
            match around {
                _ if is_inside => depth += 1,
                Around::Loop => fail!(self, "'goto' into loop or switch statement is disallowed"),
                Around::Finally => fail!(self, "jump into a finally block is disallowed"),
                Around::Try => {}
            }
        }
        self.jump_out(label, depth)
    }
}
