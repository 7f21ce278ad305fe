//! The driver's statement: prepared on the server, or sent with its values written in.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use hathi_ext_pdo::driver::{ColumnMeta, Connection, Datum, Direction, Parameter, Statement};
use hathi_ext_pdo::placeholders::Template;
use hathi_ext_pdo::{Fault, Outcome, Pdo};
use hathi_vm::prelude::*;

use crate::connection::MyConnection;
use crate::packets::{Body, push_counted};
use crate::results::{Results, kind};
use crate::server::{Pending, Server, command};

/// The error for a kind of statement that the server cannot prepare.
const CANNOT_PREPARE: i64 = 1295;
const FLAG_NAMES: [(u16, &str); 5] =
    [(1, "not_null"), (2, "primary_key"), (8, "multiple_key"), (4, "unique_key"), (16, "blob")];
/// The names of the types from 0, and of those from 246.
const LOW_TYPES: [&str; 17] = [
    "DECIMAL",
    "TINY",
    "SHORT",
    "LONG",
    "FLOAT",
    "DOUBLE",
    "NULL",
    "TIMESTAMP",
    "LONGLONG",
    "INT24",
    "DATE",
    "TIME",
    "DATETIME",
    "YEAR",
    "NEWDATE",
    "VARCHAR",
    "BIT",
];
const HIGH_TYPES: [&str; 10] =
    ["NEWDECIMAL", "ENUM", "SET", "TINY_BLOB", "MEDIUM_BLOB", "LONG_BLOB", "BLOB", "VAR_STRING", "STRING", "GEOMETRY"];

pub(crate) struct MyStatement {
    connection: Rc<MyConnection>,
    template: Template,
    /// Its own choice, in place of the connection's.
    buffers: Option<bool>,
    id: Option<u32>,
    sent: RefCell<Option<Str>>,
    results: RefCell<Results>,
    /// The further results of a buffered run.
    later: RefCell<VecDeque<Result<Results, Fault>>>,
    /// The number of the command of an unbuffered run.
    streaming: Cell<Option<u64>>,
}

fn prepare(server: &mut Server, sql: &[u8]) -> Result<u32, Fault> {
    server.command(command::PREPARE, sql)?;
    let packet = server.receive()?;
    let [_, id, columns, parameters] = {
        let mut body = Body(&packet);
        [1, 4, 2, 2].map(|width| body.int(width))
    };
    server.read_columns(parameters)?;
    server.read_columns(columns).map(|_| id as u32)
}

impl MyStatement {
    pub fn new(connection: Rc<MyConnection>, sql: &Str, buffers: Option<bool>) -> Outcome<MyStatement> {
        let template = Template::parse(sql, connection.syntax())?;
        let prepared = (!connection.emulates_prepares.get())
            .then(|| prepare(&mut connection.server.borrow_mut(), &template.render(|_, text| text.push(b'?'))));
        let id = prepared
            .filter(|prepared| !prepared.as_ref().is_err_and(|fault| fault.code == Some(CANNOT_PREPARE)))
            .transpose()?;
        let (sent, results, later, streaming) = Default::default();
        Ok(MyStatement { connection, template, buffers, id, sent, results, later, streaming })
    }

    fn emulated_request(&self, vm: &mut Vm, parameters: &[Parameter]) -> Outcome<Str> {
        let literal = |parameter: &Parameter| match parameter.datum(vm)? {
            Datum::Null => Ok("NULL".into()),
            Datum::Bool(flag) => Ok(Str::from_int(flag.into())),
            Datum::Int(int) => Ok(Str::from_int(int)),
            Datum::Text(text) | Datum::Binary(text) => self.connection.quote(&text, parameter.kind),
        };
        self.template
            .fill(self.connection.syntax(), parameters, literal)
            .inspect(|sql| drop(self.sent.replace(Some(sql.clone()))))
    }

    /// A value's own type decides how it is sent.
    fn prepared_request(&self, vm: &mut Vm, id: u32, parameters: &[Parameter]) -> Outcome<Str> {
        let arranged = self.template.arrange(parameters);
        let (mut nulls, mut kinds, mut values) =
            (vec![0; self.template.indexes().count().div_ceil(8)], Vec::new(), Vec::new());
        if parameters.len() > arranged.len() {
            return Err(Fault::misuse("HY093", "").into());
        }
        for (position, index) in self.template.indexes().enumerate() {
            let parameter = arranged[index].ok_or_else(|| Fault::misuse("HY093", ""))?;
            let (kind, bytes) = match parameter.value.view() {
                _ if parameter.value.is_null() || parameter.base_kind() == Pdo::PARAM_NULL => (kind::NULL, None),
                View::Bool(flag) => (kind::LONGLONG, Some(i64::from(flag).to_le_bytes())),
                View::Int(int) => (kind::LONGLONG, Some(int.to_le_bytes())),
                View::Float(float) => (kind::DOUBLE, Some(float.to_le_bytes())),
                _ => {
                    push_counted(&mut values, &vm.to_str(&parameter.value)?);
                    (if parameter.base_kind() == Pdo::PARAM_LOB { kind::BLOB } else { kind::VAR_STRING }, None)
                }
            };
            nulls[position / 8] |= u8::from(kind == kind::NULL) << (position % 8);
            kinds.extend([kind, 0]);
            values.extend(bytes.into_iter().flatten());
        }
        let has_types: &[u8] = if kinds.is_empty() { &[] } else { &[1] };
        Ok(Str::concat(&[&id.to_le_bytes(), &[0, 1, 0, 0, 0], &nulls, has_types, &kinds, &values])?)
    }

    /// Whether the server's pending results are this statement's.
    fn is_streaming(&self, server: &Server) -> bool {
        self.streaming.get() == Some(server.commands) && server.pending != Pending::Nothing
    }
}

impl Statement for MyStatement {
    fn execute(&self, vm: &mut Vm, parameters: &[Parameter]) -> Outcome<()> {
        let (command, request) = match self.id {
            Some(id) => (command::EXECUTE, self.prepared_request(vm, id, parameters)?),
            None => (command::QUERY, self.emulated_request(vm, parameters)?),
        };
        let (mut server, is_binary) = (self.connection.server.borrow_mut(), self.id.is_some());
        server.is_awaited &= !self.is_streaming(&server);
        self.later.take();
        server.command(command, &request)?;
        if !self.buffers.unwrap_or(self.connection.is_buffered.get()) {
            self.streaming.set(Some(server.commands));
            server.is_awaited = true;
            self.results.replace(server.read_head(is_binary)?);
            return Ok(());
        }
        self.results.replace(server.read_whole(is_binary)?);
        self.later.replace(
            std::iter::from_fn(|| (server.pending == Pending::Results).then(|| server.read_whole(is_binary))).collect(),
        );
        Ok(())
    }

    fn column_count(&self) -> usize {
        self.results.borrow().columns.len()
    }

    fn column_name(&self, column: usize) -> Str {
        let column = &self.results.borrow().columns[column];
        if self.connection.names_tables.get() {
            Str::new(&[&column.table[..], b".", &column.name].concat())
        } else {
            column.name.clone()
        }
    }

    fn advance(&self, _: &mut Vm, _: Direction) -> Outcome<bool> {
        let (mut results, mut server) = (self.results.borrow_mut(), self.connection.server.borrow_mut());
        if self.is_streaming(&server) {
            results.clear_rows();
            server.read_row(&mut results)?;
        }
        Ok(results.advance())
    }

    fn value(&self, column: usize) -> Value {
        self.results.borrow().value(column, self.connection.stringifies.get())
    }

    fn row_count(&self) -> i64 {
        self.results.borrow().count
    }

    fn close_cursor(&self, _: &mut Vm) -> Outcome<()> {
        let mut server = self.connection.server.borrow_mut();
        self.results.borrow_mut().clear_rows();
        self.later.take().into_iter().try_for_each(|later| later.map(drop))?;
        if self.is_streaming(&server) { Ok(server.skip_results()?) } else { Ok(()) }
    }

    fn next_rowset(&self, _: &mut Vm) -> Outcome<bool> {
        let mut server = self.connection.server.borrow_mut();
        if self.is_streaming(&server) {
            server.skip_rows()?;
        }
        let next = if self.is_streaming(&server) {
            Some(server.read_head(self.id.is_some()))
        } else {
            self.later.borrow_mut().pop_front()
        };
        self.results.borrow_mut().clear_rows();
        Ok(next.transpose()?.map(|next| self.results.replace(next)).is_some())
    }

    fn describe_column(&self, _: &mut Vm, column: usize) -> Outcome<Option<ColumnMeta>> {
        let Some(column) = self.results.borrow().columns.get(column).cloned() else { return Ok(None) };
        let number = usize::from(column.kind);
        let name = LOW_TYPES.get(number).or_else(|| HIGH_TYPES.get(number.checked_sub(246)?));
        let mut entries: Array = name.map(|name| ("native_type", *name)).into_iter().collect();
        entries.set(
            "pdo_type",
            if column.is_integer() || column.kind == kind::BIT { Pdo::PARAM_INT } else { Pdo::PARAM_STR },
        );
        entries.set(
            "flags",
            FLAG_NAMES
                .iter()
                .filter(|(bit, _)| column.flags & bit != 0)
                .map(|(_, name)| Value::from(*name))
                .collect::<Array>(),
        );
        entries.set("table", column.table);
        Ok(Some(ColumnMeta { entries, length: column.length.into(), precision: column.decimals.into() }))
    }

    fn attribute(&self, attribute: i64) -> Option<Value> {
        (attribute == Pdo::ATTR_EMULATE_PREPARES).then(|| self.id.is_none().into())
    }

    fn check_parameter(&self, key: &Key) -> Outcome<()> {
        if self.id.is_some() && key.as_str().is_some() { self.template.check(key) } else { Ok(()) }
    }

    fn sent_sql(&self) -> Option<Str> {
        self.sent.borrow().clone()
    }
}

impl Drop for MyStatement {
    fn drop(&mut self) {
        let mut server = self.connection.server.borrow_mut();
        server.is_awaited &= !self.is_streaming(&server);
        server.unused_statements.extend(self.id);
    }
}
