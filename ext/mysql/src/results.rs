//! The columns and rows of a result, and their values. Those of a prepared statement are binary, and others text.

use std::ops::Range;

use hathi_vm::prelude::*;

use crate::packets::Body;

pub(crate) mod kind {
    pub const TINY: u8 = 1;
    pub const SHORT: u8 = 2;
    pub const LONG: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const DOUBLE: u8 = 5;
    pub const NULL: u8 = 6;
    pub const TIMESTAMP: u8 = 7;
    pub const LONGLONG: u8 = 8;
    pub const INT24: u8 = 9;
    pub const DATE: u8 = 10;
    pub const TIME: u8 = 11;
    pub const DATETIME: u8 = 12;
    pub const YEAR: u8 = 13;
    pub const BIT: u8 = 16;
    pub const BLOB: u8 = 252;
    pub const VAR_STRING: u8 = 253;
}

const UNSIGNED: u16 = 32;
const ZERO_FILLED: u16 = 64;
/// The decimals of a float that has no fixed number of them.
const NOT_FIXED: u8 = 31;

#[derive(Clone)]
pub(crate) struct Column {
    pub table: Str,
    pub name: Str,
    pub length: u32,
    pub kind: u8,
    pub flags: u16,
    pub decimals: u8,
}

impl Column {
    pub fn parse(packet: &[u8]) -> Column {
        let mut body = Body(packet);
        let [_, _, table, _, name, _] = std::array::from_fn(|_| body.counted());
        body.take(3);
        let (length, kind, flags, decimals) =
            (body.int(4) as u32, body.int(1) as u8, body.int(2) as u16, body.int(1) as u8);
        Column { table: Str::new(table), name: Str::new(name), length, kind, flags, decimals }
    }

    /// The bytes that a binary value takes, if that is fixed.
    fn width(&self) -> Option<u64> {
        match self.kind {
            kind::TINY => Some(1),
            kind::SHORT | kind::YEAR => Some(2),
            kind::LONG | kind::INT24 | kind::FLOAT => Some(4),
            kind::LONGLONG | kind::DOUBLE => Some(8),
            _ => None,
        }
    }

    pub fn is_integer(&self) -> bool {
        self.width().is_some() && !matches!(self.kind, kind::FLOAT | kind::DOUBLE)
    }

    /// One that is too large for PHP, or is padded with zeroes, is a string.
    fn unsigned(&self, int: u64) -> Value {
        match i64::try_from(int) {
            _ if self.flags & ZERO_FILLED != 0 => {
                format!("{int:0width$}", width = self.length.min(255) as usize).into()
            }
            Ok(int) => int.into(),
            Err(_) => int.to_string().into(),
        }
    }

    fn text_value(&self, text: &[u8]) -> Value {
        match self.kind {
            kind::BIT => self.unsigned(text.iter().fold(0, |int, &byte| int << 8 | u64::from(byte))),
            kind::FLOAT | kind::DOUBLE => hathi_ops::str_to_float(text).into(),
            _ if self.is_integer()
                && self.flags & ZERO_FILLED == 0
                && let Some(Number::Int(int)) = hathi_ops::numeric(text) =>
            {
                int.into()
            }
            _ => text.into(),
        }
    }

    fn fraction(&self, micros: u64) -> String {
        if (1..=6).contains(&self.decimals) {
            format!(".{micros:06}")[..=self.decimals.into()].into()
        } else {
            String::new()
        }
    }

    fn binary_value(&self, bytes: &[u8]) -> Value {
        let mut body = Body(bytes);
        match self.kind {
            kind::DOUBLE => f64::from_bits(body.int(8)).into(),
            // As the server would print it.
            kind::FLOAT => match (f32::from_bits(body.int(4) as u32), self.decimals) {
                (float, NOT_FIXED..) => hathi_ops::str_to_float(format!("{float:.5e}").as_bytes()).into(),
                (float, decimals) => hathi_ops::str_to_float(format!("{float:.0$}", decimals.into()).as_bytes()).into(),
            },
            _ if self.is_integer() && self.flags & UNSIGNED != 0 => self.unsigned(body.int(8)),
            _ if self.is_integer() => {
                let spare = 64 - 8 * bytes.len().max(1);
                ((body.int(8) as i64) << spare >> spare).into()
            }
            kind::DATE | kind::DATETIME | kind::TIMESTAMP => {
                let [year, month, day, hour, minute, second, micros] =
                    [2, 1, 1, 1, 1, 1, 4].map(|width| body.int(width));
                let time = format!(" {hour:02}:{minute:02}:{second:02}{}", self.fraction(micros));
                format!("{year:04}-{month:02}-{day:02}{}", if self.kind == kind::DATE { "" } else { &time }).into()
            }
            kind::TIME => {
                let [sign, days, hour, minute, second, micros] = [1, 4, 1, 1, 1, 4].map(|width| body.int(width));
                format!(
                    "{}{:02}:{minute:02}:{second:02}{}",
                    if sign == 0 { "" } else { "-" },
                    24 * days + hour,
                    self.fraction(micros)
                )
                .into()
            }
            _ => self.text_value(bytes),
        }
    }
}

#[derive(Default)]
pub(crate) struct Results {
    pub columns: Vec<Column>,
    pub is_binary: bool,
    /// The rows' packets, one after another.
    pub data: Vec<u8>,
    /// Where the next row starts, and the fields of the one before it.
    next: usize,
    fields: Vec<Option<Range<usize>>>,
    /// How many rows were received, or affected.
    pub count: i64,
}

impl Results {
    pub fn new(columns: Vec<Column>, is_binary: bool, count: i64) -> Results {
        Results { columns, is_binary, count, ..Results::default() }
    }

    pub fn clear_rows(&mut self) {
        self.data.clear();
        self.fields.clear();
        self.next = 0;
    }

    pub fn has_more_rows(&self) -> bool {
        self.next < self.data.len()
    }

    /// Moves to the next row that has been received, and says whether there is one.
    pub fn advance(&mut self) -> bool {
        self.fields.clear();
        if !self.has_more_rows() {
            return false;
        }
        let mut body = Body(&self.data[self.next..]);
        // A binary row starts with a byte, and then has a bit for each NULL, from the third bit on.
        let nulls = body.take(if self.is_binary { 1 + (self.columns.len() + 2).div_ceil(8) } else { 0 });
        for (bit, column) in (10..).zip(&self.columns) {
            let length = match nulls.get(bit / 8) {
                Some(byte) if byte >> (bit % 8) & 1 != 0 => None,
                Some(_) => column.width().or_else(|| body.packed()),
                None => body.packed(),
            };
            let start = self.data.len() - body.0.len();
            self.fields.push(length.map(|length| start..start + body.take(length as usize).len()));
        }
        self.next = self.data.len() - body.0.len();
        true
    }

    /// With `as_text`, a number that came as text stays as it came.
    pub fn value(&self, column: usize, as_text: bool) -> Value {
        let Some(bytes) = self.fields.get(column).cloned().flatten().map(|range| &self.data[range]) else {
            return Value::NULL;
        };
        match &self.columns[column] {
            column if self.is_binary => column.binary_value(bytes),
            column if as_text && column.kind != kind::BIT => bytes.into(),
            column => column.text_value(bytes),
        }
    }
}
