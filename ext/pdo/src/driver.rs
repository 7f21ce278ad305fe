//! What a database's driver implements.

use std::any::Any;
use std::rc::Rc;

use hathi_vm::prelude::*;

use crate::{Closable, Fault, Outcome, Pdo};

pub struct Driver {
    /// What its data source names begin with.
    pub name: &'static str,
    /// Its subclass of `PDO`.
    pub class: &'static str,
    pub connect: fn(&mut Vm, &Login<'_>) -> Outcome<Rc<dyn Connection>>,
}

pub struct Login<'a> {
    /// What follows the driver's name and its colon.
    pub source: &'a [u8],
    pub user: Option<&'a Str>,
    pub password: Option<&'a Str>,
    /// Afterwards each of these is also set as an attribute.
    pub options: &'a Array,
}

impl Login<'_> {
    pub fn option(&self, attribute: i64) -> Option<Value> {
        self.options.get(attribute).map(|value| value.deref_value())
    }
}

pub trait Connection: Closable + Any {
    /// `None` if the options ask for what the driver lacks.
    fn prepare(self: Rc<Self>, vm: &mut Vm, sql: &Str, options: &Array) -> Outcome<Option<Rc<dyn Statement>>>;
    /// Gives the number of rows affected.
    fn exec(&self, vm: &mut Vm, sql: &[u8]) -> Outcome<i64>;
    fn quote(&self, text: &[u8], kind: i64) -> Outcome<Str>;
    fn last_insert_id(&self, vm: &mut Vm, sequence: Option<&Str>) -> Outcome<Str>;
    fn is_in_transaction(&self) -> bool;
    /// `None` for an attribute that the driver lacks.
    fn attribute(&self, vm: &mut Vm, attribute: i64) -> Outcome<Option<Value>>;
    /// Says whether the driver has taken it.
    fn set_attribute(&self, vm: &mut Vm, attribute: i64, value: &Value) -> Outcome<bool>;

    fn begin_statement(&self) -> &'static str {
        "BEGIN"
    }

    /// Whether a persistent connection can be used again.
    fn is_alive(&self, _: &mut Vm) -> bool {
        true
    }
}

/// Which row a fetch moves to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Next,
    Prior,
    First,
    Last,
    Absolute(i64),
    Relative(i64),
}

pub trait Statement {
    fn execute(&self, vm: &mut Vm, parameters: &[Parameter]) -> Outcome<()>;
    fn column_count(&self) -> usize;
    fn column_name(&self, column: usize) -> Str;
    /// Moves to another row, and says whether there is one. A forward-only result ignores the direction.
    fn advance(&self, vm: &mut Vm, direction: Direction) -> Outcome<bool>;
    /// A column of the current row; null if there is none.
    fn value(&self, column: usize) -> Value;
    fn row_count(&self) -> i64;
    fn close_cursor(&self, vm: &mut Vm) -> Outcome<()>;
    fn describe_column(&self, vm: &mut Vm, column: usize) -> Outcome<Option<ColumnMeta>>;

    /// Whether a column's values are given to the program as streams.
    fn is_large_object(&self, _column: usize) -> bool {
        false
    }

    /// The stream that a value stands for when its column is bound as a large object, if it is not the data itself.
    fn open_large_object(&self, _: &mut Vm, _column: usize) -> Outcome<Option<Resource>> {
        Ok(None)
    }

    fn next_rowset(&self, _: &mut Vm) -> Outcome<bool> {
        Err(Fault::misuse("IM001", "driver does not support multiple rowsets").into())
    }

    fn attribute(&self, _attribute: i64) -> Option<Value> {
        None
    }

    fn set_attribute(&self, _: &mut Vm, _attribute: i64, _: &Value) -> Outcome<bool> {
        Err(Fault::misuse("IM001", "This driver doesn't support setting attributes").into())
    }

    /// Refuses, as it is bound, a parameter that the statement is known to lack.
    fn check_parameter(&self, _: &Key) -> Outcome<()> {
        Ok(())
    }

    /// The text that was last sent, if the parameters were written into it.
    fn sent_sql(&self) -> Option<Str> {
        None
    }
}

pub struct ColumnMeta {
    /// The driver's own entries, which come first.
    pub entries: Array,
    pub length: i64,
    pub precision: i64,
}

pub struct Parameter {
    /// A position from zero, or a name with its colon.
    pub key: Key,
    /// A `PDO::PARAM_*`, with its flags.
    pub kind: i64,
    pub value: Value,
}

/// A parameter's value as its declared type.
pub enum Datum {
    Null,
    Bool(bool),
    Int(i64),
    Text(Str),
    Binary(Str),
}

/// A `PDO::PARAM_*` without its flags.
pub fn base_kind(kind: i64) -> i64 {
    kind & 0xffff
}

impl Parameter {
    pub fn base_kind(&self) -> i64 {
        base_kind(self.kind)
    }

    pub fn datum(&self, vm: &mut Vm) -> Result<Datum> {
        Ok(match self.base_kind() {
            _ if self.value.is_null() => Datum::Null,
            Pdo::PARAM_NULL => Datum::Null,
            Pdo::PARAM_BOOL => Datum::Bool(hathi_ops::to_bool(&self.value)),
            Pdo::PARAM_INT => Datum::Int(vm.to_int(&self.value)?),
            Pdo::PARAM_LOB => Datum::Binary(vm.to_str(&self.value)?),
            _ => Datum::Text(vm.to_str(&self.value)?),
        })
    }
}
