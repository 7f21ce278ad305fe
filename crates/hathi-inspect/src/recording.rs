//! A run of a small program, step by step, as the explorer's page shows it.

use serde::Serialize;

/// Names a cell for as long as it lives, even if it moves.
pub type CellId = u32;

#[derive(Serialize, Default)]
pub struct Recording {
    pub files: Vec<File>,
    pub steps: Vec<Step>,
    /// Whether the program was stopped before its end.
    pub is_cut: bool,
}

#[derive(Serialize)]
pub struct File {
    pub name: String,
    pub source: String,
}

/// The state between two lines.
#[derive(Serialize)]
pub struct Step {
    /// The file, by index, and the line that run next.
    pub next: Option<(usize, u32)>,
    pub stacks: Vec<Stack>,
    pub statics: Vec<Slot>,
    pub cells: Vec<Cell>,
    /// Whether there are more cells than are listed.
    pub has_more_cells: bool,
    /// What has been printed, and what has happened, since the step before.
    pub output: String,
    pub events: Vec<Event>,
}

#[derive(Serialize)]
pub struct Stack {
    pub name: String,
    /// Its fiber or generator.
    pub owner: Option<CellId>,
    pub is_running: bool,
    pub used: usize,
    pub capacity: usize,
    /// Outermost first. The frames of a deep stack that are left out come after the first.
    pub frames: Vec<Frame>,
    pub omitted_frames: usize,
}

#[derive(Serialize)]
pub struct Frame {
    pub name: String,
    pub line: Option<u32>,
    pub slots: Vec<Slot>,
}

#[derive(Serialize)]
pub struct Slot {
    pub name: String,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    Text(String),
    Cell(CellId),
    Unset(()),
}

#[derive(Serialize)]
pub struct Cell {
    pub id: CellId,
    /// `array`, `object`, `string`, `reference` or `resource`.
    pub kind: &'static str,
    pub title: String,
    /// A literal has none.
    pub count: Option<u32>,
    pub bytes: usize,
    /// How many arrows lie between it and a variable.
    pub depth: usize,
    pub is_garbage: bool,
    pub slots: Vec<Slot>,
    pub omitted_slots: usize,
}

#[derive(Serialize)]
pub struct Event {
    pub kind: EventKind,
    pub text: String,
    pub cells: Vec<CellId>,
}

#[derive(Serialize, Clone, Copy)]
#[serde(rename_all = "lowercase")]
pub enum EventKind {
    Copy,
    Reference,
    Free,
    Stack,
    Cycle,
}
