//! Reading a snapshot, and checking it so that nothing later need.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::path::Path;

use serde::de::{self, Deserialize, Deserializer, SeqAccess};

use crate::format::{self, EdgeType, NodeType};

/// An index into a snapshot's nodes.
pub type NodeIndex = u32;

pub const ROOT: NodeIndex = 0;

pub struct Node {
    pub kind: NodeType,
    pub(crate) name: u32,
    pub id: u64,
    pub size: u64,
    /// While the file is being read, how many edges it has.
    edges_end: u32,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub kind: EdgeType,
    /// An element's key, or else an index into the strings.
    pub(crate) name: u32,
    pub to: NodeIndex,
}

pub struct Snapshot {
    pub nodes: Vec<Node>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) strings: Vec<Box<str>>,
}

#[derive(Debug)]
pub enum ReadError {
    Io(std::io::Error),
    CutOff,
    Foreign(String),
    Damaged(&'static str),
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ReadError::Io(error) => error.fmt(f),
            ReadError::CutOff => f.write_str("the file is cut off before the end of the snapshot"),
            ReadError::Foreign(cause) => write!(f, "not a heap snapshot of Hathi's: {cause}"),
            ReadError::Damaged(cause) => write!(f, "the snapshot is damaged: {cause}"),
        }
    }
}

impl std::error::Error for ReadError {}

/// What a fixed number of fields in a flat list stand for.
trait Row<const N: usize>: Sized {
    fn of(fields: [u64; N]) -> Option<Self>;
}

impl Row<6> for Node {
    fn of([kind, name, id, size, edges, _]: [u64; 6]) -> Option<Node> {
        let kinds = [NodeType::Object, NodeType::Array, NodeType::String, NodeType::Native, NodeType::Synthetic];
        let kind = kinds.into_iter().find(|&known| known as u64 == kind)?;
        Some(Node { kind, name: name.try_into().ok()?, id, size, edges_end: edges.try_into().ok()? })
    }
}

impl Row<3> for Edge {
    fn of([kind, name, offset]: [u64; 3]) -> Option<Edge> {
        let kinds = [EdgeType::Context, EdgeType::Element, EdgeType::Property, EdgeType::Internal];
        let width = format::NODE_FIELDS.len() as u64;
        let to = offset.is_multiple_of(width).then_some(offset / width)?;
        Some(Edge { kind: *kinds.get(kind as usize)?, name: name.try_into().ok()?, to: to.try_into().ok()? })
    }
}

fn rows<'de, D: Deserializer<'de>, T: Row<N>, const N: usize>(input: D) -> Result<Vec<T>, D::Error> {
    struct Rows<T, const N: usize>(PhantomData<T>);

    impl<'de, T: Row<N>, const N: usize> de::Visitor<'de> for Rows<T, N> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list of numbers")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut numbers: A) -> Result<Vec<T>, A::Error> {
            let mut rows = Vec::new();
            while let Some(first) = numbers.next_element()? {
                let mut fields = [first; N];
                for field in &mut fields[1..] {
                    *field = numbers.next_element()?.ok_or_else(|| de::Error::custom("a row is incomplete"))?;
                }
                rows.push(T::of(fields).ok_or_else(|| de::Error::custom("a field is out of range"))?);
            }
            Ok(rows)
        }
    }

    input.deserialize_seq(Rows(PhantomData))
}

fn own_header<'de, D: Deserializer<'de>>(input: D) -> Result<(), D::Error> {
    #[derive(serde::Deserialize)]
    struct Header {
        hathi: Option<u32>,
    }

    match Header::deserialize(input)?.hathi {
        Some(format::VERSION) => Ok(()),
        Some(_) => Err(de::Error::custom("another version of Hathi wrote it")),
        None => Err(de::Error::custom("another runtime wrote it")),
    }
}

#[derive(serde::Deserialize)]
#[serde(expecting = "a snapshot")]
struct File {
    #[serde(rename = "snapshot", deserialize_with = "own_header")]
    _header: (),
    #[serde(deserialize_with = "rows")]
    nodes: Vec<Node>,
    #[serde(deserialize_with = "rows")]
    edges: Vec<Edge>,
    strings: Vec<Box<str>>,
}

impl Snapshot {
    pub fn read(path: &Path) -> Result<Snapshot, ReadError> {
        Snapshot::parse(&std::fs::read(path).map_err(ReadError::Io)?)
    }

    pub fn parse(bytes: &[u8]) -> Result<Snapshot, ReadError> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let File { nodes, edges, strings, .. } = serde_json::from_slice(bytes).map_err(|error| match error {
            _ if error.is_eof() => ReadError::CutOff,
            _ if error.is_syntax() => ReadError::Foreign(format!("it is not JSON in UTF-8 ({error})")),
            _ => ReadError::Foreign(error.to_string()),
        })?;
        let mut snapshot = Snapshot { nodes, edges, strings };
        snapshot.link().map_err(ReadError::Damaged)?;
        Ok(snapshot)
    }

    fn link(&mut self) -> Result<(), &'static str> {
        let (mut edges, mut bytes) = (0u32, 0i64);
        for node in &mut self.nodes {
            edges = edges.checked_add(node.edges_end).ok_or("it has too many edges")?;
            bytes = bytes
                .checked_add_unsigned(node.size)
                .filter(|&bytes| bytes < 1 << 56)
                .ok_or("its sizes are impossible")?;
            node.edges_end = edges;
        }
        let is_name = |name: u32| (name as usize) < self.strings.len();
        if self.nodes.first().is_none_or(|root| root.kind != NodeType::Synthetic) {
            return Err("it has no root");
        }
        if edges as usize != self.edges.len() {
            return Err("its nodes do not account for its edges");
        }
        if self.edges.iter().any(|edge| edge.to as usize >= self.nodes.len()) {
            return Err("an edge leads to no node");
        }
        let has_names = self.nodes.iter().all(|node| is_name(node.name))
            && self.edges.iter().all(|edge| edge.kind == EdgeType::Element || is_name(edge.name));
        if has_names { Ok(()) } else { Err("a name is missing from its strings") }
    }

    #[inline]
    pub fn node(&self, node: NodeIndex) -> &Node {
        &self.nodes[node as usize]
    }

    #[inline]
    pub(crate) fn edge_range(&self, node: NodeIndex) -> Range<u32> {
        node.checked_sub(1).map_or(0, |before| self.node(before).edges_end)..self.node(node).edges_end
    }

    #[inline]
    pub fn edges(&self, node: NodeIndex) -> &[Edge] {
        let range = self.edge_range(node);
        &self.edges[range.start as usize..range.end as usize]
    }

    pub(crate) fn string(&self, index: u32) -> &str {
        &self.strings[index as usize]
    }

    /// The sum of all cells' sizes, which was the program's `memory_get_usage()`.
    pub fn bytes(&self) -> u64 {
        self.nodes.iter().map(|node| node.size).sum()
    }

    pub fn cells(&self) -> u64 {
        self.nodes.iter().filter(|node| node.kind != NodeType::Synthetic).count() as u64
    }

    /// An object's class, or the type of any other cell.
    pub fn class_name(&self, node: NodeIndex) -> &str {
        let (node, name) = (self.node(node), self.string(self.node(node).name));
        match node.kind {
            NodeType::String => "string",
            NodeType::Array | NodeType::Native => {
                name.strip_prefix('(').and_then(|name| name.strip_suffix(')')).unwrap_or(name)
            }
            NodeType::Object | NodeType::Synthetic => name,
        }
    }

    /// Equal for nodes with the same [class name](Snapshot::class_name), and at most the number of strings.
    #[inline]
    pub(crate) fn class_key(&self, node: NodeIndex) -> usize {
        let node = self.node(node);
        if node.kind == NodeType::String { self.strings.len() } else { node.name as usize }
    }
}
