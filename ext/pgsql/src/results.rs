//! The columns and rows of a result, and their values.

use std::ops::Range;

use hathi_vm::prelude::*;

use crate::messages::Body;

pub(crate) mod oid {
    pub const BOOL: u32 = 16;
    pub const BYTEA: u32 = 17;
    pub const INT8: u32 = 20;
    pub const INT2: u32 = 21;
    pub const INT4: u32 = 23;
    pub const OID: u32 = 26;
    pub const FLOAT4: u32 = 700;
    pub const FLOAT8: u32 = 701;
}

#[derive(Clone)]
pub(crate) struct Column {
    pub name: Str,
    pub table: u32,
    pub kind: u32,
    pub size: i16,
    pub modifier: i32,
}

#[derive(Default)]
pub(crate) struct Results {
    pub columns: Vec<Column>,
    /// The rows' messages, and where each starts.
    data: Vec<u8>,
    starts: Vec<usize>,
    /// The fields of the selected row.
    fields: Vec<Option<Range<usize>>>,
    /// The number in the command's tag.
    pub count: i64,
}

impl Results {
    pub fn described_by(body: &[u8]) -> Results {
        let mut body = Body(body);
        let count = body.short();
        let column = |_| {
            let (name, table, _) = (Str::new(body.string()), body.int() as u32, body.short());
            let (kind, size, modifier, _) = (body.int() as u32, body.short(), body.int(), body.short());
            Column { name, table, kind, size, modifier }
        };
        Results { columns: (0..count).map(column).collect(), ..Results::default() }
    }

    /// The lines of a `COPY`, as one column of text.
    pub fn push_line(&mut self, line: &[u8]) {
        self.push_row(&[&[0, 1], &(line.len() as u32).to_be_bytes()[..], line].concat());
    }

    #[inline]
    pub fn push_row(&mut self, body: &[u8]) {
        self.starts.push(self.data.len());
        self.data.extend_from_slice(body);
    }

    pub fn clear_rows(&mut self) {
        self.data.clear();
        self.starts.clear();
        self.fields.clear();
    }

    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn bytes(&self) -> usize {
        self.data.capacity() + size_of_val(&*self.starts)
    }

    /// Makes a row the one whose values are read, and says whether there is such a row.
    pub fn select(&mut self, row: usize) -> bool {
        self.fields.clear();
        let Some(&start) = self.starts.get(row) else { return false };
        let mut body = Body(&self.data[start..]);
        for _ in 0..body.short() {
            let length = usize::try_from(body.int()).ok();
            let start = self.data.len() - body.0.len();
            self.fields.push(length.map(|length| start..start + body.take(length).len()));
        }
        true
    }

    pub fn value(&self, column: usize) -> Value {
        let Some(text) = self.fields.get(column).cloned().flatten().map(|range| &self.data[range]) else {
            return Value::NULL;
        };
        match self.columns.get(column).map_or(0, |column| column.kind) {
            oid::BOOL => (text == b"t").into(),
            oid::INT2 | oid::INT4 | oid::INT8 | oid::OID => hathi_ops::str_to_int(text).into(),
            oid::FLOAT4 | oid::FLOAT8 => {
                str::from_utf8(text).ok().and_then(|text| text.parse::<f64>().ok()).unwrap_or(f64::NAN).into()
            }
            oid::BYTEA => Str::new(&bytea(text)).into(),
            _ => text.into(),
        }
    }

    /// The first column of the first row.
    pub fn single(mut self) -> Value {
        self.select(0);
        self.value(0)
    }
}

/// From either of the server's formats.
fn bytea(mut text: &[u8]) -> Vec<u8> {
    if let Some(digits) = text.strip_prefix(br"\x") {
        return hex::decode(digits).unwrap_or_default();
    }
    let next = || {
        let (byte, rest) = match text {
            [b'\\', a @ b'0'..=b'3', b, c, rest @ ..] => ((a & 7) << 6 | (b & 7) << 3 | c & 7, rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            [] => return None,
        };
        text = rest;
        Some(byte)
    };
    std::iter::from_fn(next).collect()
}
