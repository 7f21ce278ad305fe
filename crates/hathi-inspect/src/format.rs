//! V8's `.heapsnapshot` format, as Hathi writes it. Chrome reads the file in one pass, so the order of keys matters.

use serde_json::json;

/// Whether a snapshot has the program's data in it: the start of each string, and keys that are not literals.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Strings {
    Omitted,
    Kept,
}

impl Strings {
    pub fn kept_if(is_asked: bool) -> Strings {
        if is_asked { Strings::Kept } else { Strings::Omitted }
    }
}

/// The value of the header's key `hathi`, which V8's own snapshots lack.
pub const VERSION: u32 = 1;

pub const NODE_FIELDS: [&str; 6] = ["type", "name", "id", "self_size", "edge_count", "detachedness"];
pub const EDGE_FIELDS: [&str; 3] = ["type", "name_or_index", "to_node"];

const NODE_TYPES: [&str; 15] = [
    "hidden",
    "array",
    "string",
    "object",
    "code",
    "closure",
    "regexp",
    "number",
    "native",
    "synthetic",
    "concatenated string",
    "sliced string",
    "symbol",
    "bigint",
    "object shape",
];
const EDGE_TYPES: [&str; 7] = ["context", "element", "property", "internal", "hidden", "shortcut", "weak"];

/// Indexes into V8's list of node types.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum NodeType {
    Array = 1,
    String = 2,
    Object = 3,
    /// A reference, a resource or a stack.
    Native = 8,
    /// The root, or a group of roots.
    Synthetic = 9,
}

/// Indexes into V8's list of edge types.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum EdgeType {
    /// A variable.
    Context = 0,
    /// An integer key, which stands in place of the name's index.
    Element = 1,
    /// A property, or a string key.
    Property = 2,
    Internal = 3,
}

/// The name of an edge whose key is data.
pub const HIDDEN_KEY: &str = "…";
pub const REFERENCE: &str = "(reference)";
/// The last two groups of roots. The one before them is the call stack.
pub const RUNTIME: &str = "(runtime)";
pub const GARBAGE: &str = "(uncollected cycles)";

/// All that comes before the first node.
pub fn opening(nodes: usize, edges: usize) -> String {
    let meta = json!({
        "node_fields": NODE_FIELDS,
        "node_types": [NODE_TYPES, "string", "number", "number", "number", "number"],
        "edge_fields": EDGE_FIELDS,
        "edge_types": [EDGE_TYPES, "string_or_number", "node"],
        "trace_function_info_fields": ["function_id", "name", "script_name", "script_id", "line", "column"],
        "trace_node_fields": ["id", "function_info_index", "count", "size", "children"],
        "sample_fields": ["timestamp_us", "last_assigned_id"],
        "location_fields": ["object_index", "script_id", "line", "column"],
    });
    format!(
        "{{\"snapshot\":{{\"meta\":{meta},\"node_count\":{nodes},\"edge_count\":{edges},\"trace_function_count\":0,\
         \"hathi\":{VERSION}}},\n\"nodes\":["
    )
}

pub const BEFORE_EDGES: &str = "],\n\"edges\":[";
pub const BEFORE_STRINGS: &str =
    "],\n\"trace_function_infos\":[],\n\"trace_tree\":[],\n\"samples\":[],\n\"locations\":[],\n\"strings\":[";
