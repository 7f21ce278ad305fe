//! The stacks and the cells of one step, as far as a page can show them.

use std::collections::VecDeque;

use hashbrown::HashSet;
use hathi_inspect::recording::{Cell, CellId, Content, Frame, Slot, Stack};
use hathi_vm::hathi_heap::IntoKey;
use hathi_vm::hathi_heap::survey::{Node, Target};
use hathi_vm::inspect::{FrameView, Label, RootKind, StackView, Variable};
use hathi_vm::prelude::{Array, KeyRef, Object, Value, View, Vm};

use super::events::Names;
use crate::snapshot::Reach;

const MOST_CELLS: usize = 40;
const MOST_SLOTS: usize = 6;
const MOST_VARIABLES: usize = 40;
const MOST_FRAMES: usize = 6;
const MOST_CHARACTERS: usize = 28;
/// Left out, for the environment is in them.
const PREDEFINED: [&str; 9] =
    ["$_GET", "$_POST", "$_COOKIE", "$_FILES", "$_ENV", "$_REQUEST", "$_SERVER", "$argv", "$argc"];

enum Waiting {
    Counted(Node),
    Literal(Array),
}

pub(super) struct Scene<'a> {
    vm: &'a Vm,
    reach: &'a Reach,
    names: &'a mut Names,
    seen: HashSet<CellId>,
    waiting: VecDeque<(CellId, usize, Waiting)>,
    pub stacks: Vec<Stack>,
    pub statics: Vec<Slot>,
    pub cells: Vec<Cell>,
    pub has_more_cells: bool,
}

fn quoted(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * MOST_CHARACTERS + 1)]);
    let shown: String = text.chars().take(MOST_CHARACTERS).collect();
    format!("{shown:?}{}", if shown.len() < text.len() { "…" } else { "" })
}

impl<'a> Scene<'a> {
    pub fn of(vm: &'a Vm, reach: &'a Reach, names: &'a mut Names) -> Scene<'a> {
        let (seen, waiting, stacks, statics, cells) = Default::default();
        let mut scene = Scene { vm, reach, names, seen, waiting, stacks, statics, cells, has_more_cells: false };
        scene.add_stack("main".into(), None, vm.main_stack());
        let kinds = [RootKind::StaticProperties, RootKind::StaticVariables, RootKind::Handlers];
        scene.statics = kinds.into_iter().flat_map(|kind| scene.roots(kind)).collect();
        scene.add_waiting(false);
        for (_, node) in reach.survey.nodes().enumerate().filter(|&(index, _)| reach.garbage[index]) {
            scene.content(Target::Node(node), 0);
            scene.add_waiting(true);
        }
        scene
    }

    fn content(&mut self, target: Target<'_>, depth: usize) -> Content {
        let (id, waiting) = match (target.node(), target) {
            (Some(node), _) => (self.names.of_cell(self.reach.survey.id(node), node), Waiting::Counted(node)),
            (None, Target::Node(_)) => return Content::Unset(()),
            (None, Target::Value(value)) => match value.view() {
                View::Array(array) if array.is_empty() => return Content::Text("[]".into()),
                View::Array(array) => (self.names.of_literal(array), Waiting::Literal(array.clone())),
                View::Str(string) => return Content::Text(quoted(string)),
                View::Int(int) => return Content::Text(int.to_string()),
                View::Float(float) => {
                    return Content::Text(hathi_ops::format_float(float, -1).with_fraction().to_string());
                }
                View::Bool(bool) => return Content::Text(bool.to_string()),
                View::Null => return Content::Text("null".into()),
                _ => return Content::Unset(()),
            },
        };
        if self.seen.len() == MOST_CELLS && !self.seen.contains(&id) {
            self.has_more_cells = true;
            return Content::Text("…".into());
        }
        if self.seen.insert(id) {
            self.waiting.push_back((id, depth, waiting));
        }
        Content::Cell(id)
    }

    /// A variable's slot. What a program cannot name matters only while it holds a cell.
    fn variable(&mut self, slots: &mut Vec<Slot>, name: String, target: Target<'_>) {
        let is_shown = name.contains('$') || target.node().is_some() && !["closure", "generator"].contains(&&*name);
        if is_shown && slots.len() < MOST_VARIABLES {
            slots.push(Slot { name, content: self.content(target, 0) });
        }
    }

    fn roots(&mut self, kind: RootKind) -> Vec<Slot> {
        let mut slots = Vec::new();
        self.vm.for_each_root(kind, &mut |label, target| {
            if let Label::Named(name) = label
                && !PREDEFINED.contains(&&*name.to_string())
            {
                self.variable(&mut slots, name.to_string(), target);
            }
        });
        slots
    }

    fn frame(&mut self, frame: FrameView<'_>) -> Frame {
        let mut slots = Vec::new();
        frame.for_each_value(&mut |variable, value| {
            // A built-in's frame is there only for a moment, or while its fiber waits.
            if !matches!(variable, Variable::Argument(_)) || value.is_counted() {
                self.variable(&mut slots, variable.to_string(), Target::Value(value));
            }
        });
        let name = if frame.function().is_closure() { "{closure}()".into() } else { format!("{frame}()") };
        Frame { name, line: frame.location().map(|(_, line)| line), slots }
    }

    fn add_stack(&mut self, name: String, owner: Option<(CellId, &Object)>, stack: StackView<'_>) {
        let mut views: Vec<_> = stack.frames().collect();
        views.reverse();
        let mut frames = Vec::new();
        if owner.is_none() {
            let scripts = views.iter().take_while(|frame| frame.is_script()).count();
            let line = views.drain(..scripts).next_back().and_then(|frame| frame.location()).map(|(_, line)| line);
            frames.push(Frame { name: "{main}".into(), line, slots: self.roots(RootKind::Globals) });
        }
        let (first, omitted_frames) = (1 - frames.len(), (frames.len() + views.len()).saturating_sub(MOST_FRAMES));
        for (_, &view) in views.iter().enumerate().filter(|(at, _)| !(first..first + omitted_frames).contains(at)) {
            frames.push(self.frame(view));
        }
        let is_running = self.vm.current_fiber() == owner.map(|(_, object)| object);
        let (used, capacity) = stack.used_and_capacity();
        self.stacks.push(Stack {
            name,
            owner: owner.map(|(id, _)| id),
            is_running,
            used,
            capacity,
            frames,
            omitted_frames,
        });
    }

    fn slot(&mut self, cell: &mut Cell, label: Label<'_>, target: Target<'_>) {
        let name = match label {
            Label::Element(KeyRef::Int(int)) => int.to_string(),
            Label::Element(KeyRef::Str(key)) if cell.kind == "array" => quoted(key),
            Label::Element(KeyRef::Str(name)) | Label::Property(name) => format!("${name}"),
            Label::Named(name) => name.to_string(),
            Label::Internal("stack" | "key") | Label::Table | Label::Element(KeyRef::Bytes(_)) => return,
            Label::Internal(name) => name.into(),
        };
        if cell.slots.len() == MOST_SLOTS {
            cell.omitted_slots += 1;
        } else {
            cell.slots.push(Slot { name, content: self.content(target, cell.depth + 1) });
        }
    }

    fn add_waiting(&mut self, is_garbage: bool) {
        while let Some((id, depth, waiting)) = self.waiting.pop_front() {
            let (title, slots) = Default::default();
            let mut cell =
                Cell { id, kind: "array", title, count: None, bytes: 0, depth, is_garbage, slots, omitted_slots: 0 };
            match waiting {
                Waiting::Counted(node) => self.describe(node, &mut cell),
                Waiting::Literal(array) => {
                    cell.title = format!("array({})", array.len());
                    for (key, value) in array.iter() {
                        self.slot(&mut cell, Label::Element(key.key_ref()), Target::Value(&value));
                    }
                }
            }
            self.cells.push(cell);
        }
    }

    fn describe(&mut self, node: Node, cell: &mut Cell) {
        let (vm, value) = (self.vm, node.value());
        (cell.count, cell.bytes) = (Some(node.holders()), node.size());
        (cell.kind, cell.title) = match value.as_deref().map(Value::view) {
            Some(View::Array(array)) => ("array", format!("array({})", array.len())),
            Some(View::Str(string)) => ("string", quoted(string)),
            Some(View::Object(object)) => ("object", format!("{} #{}", vm.class_of(object), object.id())),
            Some(View::Resource(resource)) => ("resource", format!("{} #{}", resource.kind(), resource.id())),
            _ => ("reference", "reference".into()),
        };
        let add_stack = |object: &Object| {
            vm.with_stack_of(object, |stack| {
                stack.frames().next().inspect(|_| self.add_stack(cell.title.clone(), Some((cell.id, object)), stack));
            })
        };
        let has_stack = value.as_deref().and_then(Value::as_object).and_then(add_stack).is_some();
        vm.for_each_held(node, &mut |label, target| {
            if !(has_stack && matches!(label, Label::Named(_))) {
                self.slot(cell, label, target);
            }
        });
    }
}
