//! The file: nodes, then edges, then the strings that both name by index.
//!
//! Node 0 is the root, and holds one synthetic node for each kind of root. The cells follow, in the survey's order.

use std::fmt::Write as _;
use std::io::{self, BufWriter, Write};

use hathi_inspect::format::{self, EdgeType, NodeType};
use hathi_vm::hathi_heap::survey::{Node, is_literal};
use hathi_vm::inspect::{Label, RootKind};
use hathi_vm::prelude::*;
use indexmap::IndexSet;

use super::{Reach, Strings};

const GROUPS: usize = RootKind::ALL.len() + 2;
const FIRST_CELL: usize = 1 + GROUPS;
/// How much of a string is kept, if strings are.
const KEPT_BYTES: usize = 256;

struct Writer<'a> {
    vm: &'a Vm,
    reach: &'a Reach,
    strings: Strings,
    out: BufWriter<&'a mut dyn Write>,
    /// The first failure. Walks cannot be cut short, so they go on without writing.
    outcome: io::Result<()>,
    is_first_row: bool,
    names: IndexSet<String, hashbrown::DefaultHashBuilder>,
    /// The names of classes and properties, by the address of their interned string.
    known: hashbrown::HashMap<usize, usize>,
    scratch: String,
}

/// JavaScript's objects have odd ids, and tools expect that.
fn id_in_file(ordinal: u64) -> u64 {
    2 * ordinal + 1
}

impl Writer<'_> {
    fn text(&mut self, text: &[u8]) {
        if self.outcome.is_ok() {
            self.outcome = self.out.write_all(text);
        }
    }

    fn begin_section(&mut self, text: &str) {
        self.text(text.as_bytes());
        self.is_first_row = true;
    }

    #[inline]
    fn row<const N: usize>(&mut self, fields: [u64; N]) {
        let (mut line, mut len) = ([b','; 128], usize::from(!std::mem::take(&mut self.is_first_row)));
        for field in fields {
            let mut buffer = itoa::Buffer::new();
            let digits = buffer.format(field).as_bytes();
            line[len..len + digits.len()].copy_from_slice(digits);
            len += digits.len() + 1;
        }
        line[len - 1] = b'\n';
        self.text(&line[..len]);
    }

    /// If strings are kept, each cell has the entry of the string table at its own index, and names come after.
    fn first_name(&self) -> usize {
        if self.strings == Strings::Kept { self.reach.survey.len() } else { 0 }
    }

    fn name(&mut self, name: &str) -> usize {
        self.first_name() + self.names.get_index_of(name).unwrap_or_else(|| self.names.insert_full(name.into()).0)
    }

    fn formatted(&mut self, name: std::fmt::Arguments<'_>) -> usize {
        let mut scratch = std::mem::take(&mut self.scratch);
        scratch.clear();
        let _ = scratch.write_fmt(name);
        let index = self.name(&scratch);
        self.scratch = scratch;
        index
    }

    /// The name of a class or a property, or a key. An anonymous class's ends at its NUL.
    fn symbol(&mut self, string: &Str) -> usize {
        self.known.get(&string.address()).copied().unwrap_or_else(|| {
            let index = self.name(&String::from_utf8_lossy(hathi_ops::up_to_nul(string)));
            *self.known.entry(string.address()).or_insert(index)
        })
    }

    fn key(&mut self, key: KeyRef<'_>) -> (EdgeType, usize) {
        let name = match (key, self.strings) {
            (KeyRef::Int(int), _) if u32::try_from(int).is_ok() => return (EdgeType::Element, int as usize),
            (KeyRef::Str(string), Strings::Kept) => match Node::of(&string.as_value()) {
                Some(node) => self.reach.survey.index(node),
                None => self.symbol(string),
            },
            (KeyRef::Str(string), Strings::Omitted) if is_literal(string) => self.symbol(string),
            _ => self.name(format::HIDDEN_KEY),
        };
        (EdgeType::Property, name)
    }

    fn edge(&mut self, label: Label<'_>, to: usize) {
        let (kind, name) = match label {
            Label::Element(key) => self.key(key),
            Label::Property(name) => (EdgeType::Property, self.symbol(name)),
            Label::Named(name) => (EdgeType::Context, self.formatted(name)),
            Label::Internal(name) => (EdgeType::Internal, self.name(name)),
            Label::Table => (EdgeType::Internal, self.name("table")),
        };
        self.row([kind as u64, name as u64, (to * format::NODE_FIELDS.len()) as u64]);
    }

    fn edge_to_cell(&mut self, label: Label<'_>, node: Node) {
        self.edge(label, FIRST_CELL + self.reach.survey.index(node));
    }

    fn node(&mut self, (kind, name): (NodeType, usize), id: u64, size: usize, edges: usize) {
        self.row([kind as u64, name as u64, id_in_file(id), size as u64, edges as u64, 0]);
    }

    fn describe(&mut self, index: usize, node: Node) -> (NodeType, usize) {
        let Some(value) = node.value() else {
            return (NodeType::Native, self.name(if node.is_block() { "(stack)" } else { "(being freed)" }));
        };
        match value.view() {
            View::Str(_) if self.strings == Strings::Kept => (NodeType::String, index),
            View::Str(_) => (NodeType::String, self.name("(string)")),
            View::Array(_) => (NodeType::Array, self.name("(array)")),
            View::Object(object) => match self.vm.class_if_own(object) {
                Some(class) => (NodeType::Object, self.symbol(&class.name)),
                None => (NodeType::Object, self.name("(object)")),
            },
            View::Resource(resource) => {
                (NodeType::Native, self.formatted(format_args!("resource ({})", resource.kind())))
            }
            _ => (NodeType::Native, self.name(format::REFERENCE)),
        }
    }

    fn nodes(&mut self) {
        let (vm, reach) = (self.vm, self.reach);
        let count_roots = |kind| {
            let mut count = 0;
            vm.for_each_root(kind, &mut |_, target| count += usize::from(target.node().is_some()));
            count
        };
        let named = RootKind::ALL.map(|kind| (kind.name(), count_roots(kind)));
        let unnamed =
            [(format::RUNTIME, reach.runtime.count_ones(..)), (format::GARBAGE, reach.garbage.count_ones(..))];
        for (id, (name, edges)) in (0..).zip([("", GROUPS)].into_iter().chain(named).chain(unnamed)) {
            let name = self.name(name);
            self.node((NodeType::Synthetic, name), id, 0, edges);
        }
        for (index, node) in reach.survey.nodes().enumerate() {
            let mut edges = 0;
            reach.for_each_edge(vm, index, node, |_, _| edges += 1);
            let description = self.describe(index, node);
            self.node(description, FIRST_CELL as u64 + reach.survey.id(node), node.size(), edges);
        }
    }

    fn edges(&mut self) {
        let (vm, reach) = (self.vm, self.reach);
        (1..=GROUPS).for_each(|group| self.edge(Label::Element(KeyRef::Int(group as i64)), group));
        for kind in RootKind::ALL {
            vm.for_each_root(kind, &mut |label, target| {
                target.node().into_iter().for_each(|node| self.edge_to_cell(label, node))
            });
        }
        for roots in [&reach.runtime, &reach.garbage] {
            (0..)
                .zip(roots.ones())
                .for_each(|(nth, index)| self.edge(Label::Element(KeyRef::Int(nth)), FIRST_CELL + index));
        }
        for (index, node) in reach.survey.nodes().enumerate() {
            reach.for_each_edge(vm, index, node, |label, node| self.edge_to_cell(label, node));
        }
    }

    fn string_table(&mut self) -> io::Result<()> {
        for node in self.reach.survey.nodes().take(self.first_name()) {
            let value = node.value();
            let bytes = value
                .as_deref()
                .and_then(Value::as_str)
                .map_or(&[][..], |string| &string[..string.len().min(KEPT_BYTES)]);
            serde_json::to_writer(&mut self.out, &String::from_utf8_lossy(bytes))?;
            self.out.write_all(b",\n")?;
        }
        for (index, name) in self.names.iter().enumerate() {
            self.out.write_all(if index == 0 { b"" } else { b",\n" })?;
            serde_json::to_writer(&mut self.out, name)?;
        }
        self.out.write_all(b"]}\n")?;
        self.out.flush()
    }
}

pub(super) fn write(vm: &Vm, reach: &Reach, strings: Strings, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = Writer {
        vm,
        reach,
        strings,
        out: BufWriter::with_capacity(1 << 18, out),
        outcome: Ok(()),
        is_first_row: true,
        names: IndexSet::default(),
        known: hashbrown::HashMap::new(),
        scratch: String::new(),
    };
    writer.begin_section(&format::opening(FIRST_CELL + reach.survey.len(), GROUPS + reach.edges));
    writer.nodes();
    writer.begin_section(format::BEFORE_EDGES);
    writer.edges();
    writer.begin_section(format::BEFORE_STRINGS);
    std::mem::replace(&mut writer.outcome, Ok(())).and_then(|()| writer.string_table())
}
