//! The PDO driver.

use std::cell::Cell;
use std::rc::Rc;

use hathi_ext_pdo::driver::{ColumnMeta, Connection, Datum, Direction, Driver, Login, Parameter, Statement};
use hathi_ext_pdo::{Closable, Outcome, Pdo, as_integer};
use hathi_vm::prelude::*;

use crate::classes::{SQLITE3_BLOB, SQLITE3_FLOAT, SQLITE3_INTEGER, SQLITE3_NULL};
use crate::engine::{self, Bound, Database, Flavour, Query};
use crate::subclass::Sqlite;

pub static DRIVER: Driver = Driver { name: "sqlite", class: r"Pdo\Sqlite", connect };

const DEFAULT_TIMEOUT_SECONDS: i64 = 60;
const BEGIN: [&str; 3] = ["BEGIN DEFERRED TRANSACTION", "BEGIN IMMEDIATE TRANSACTION", "BEGIN EXCLUSIVE TRANSACTION"];

pub(crate) struct SqliteConnection {
    pub database: Rc<Database>,
    /// An index into [`BEGIN`].
    transaction_mode: Cell<usize>,
}

fn connect(vm: &mut Vm, login: &Login<'_>) -> Outcome<Rc<dyn Connection>> {
    let flags = login.option(Sqlite::ATTR_OPEN_FLAGS).map(|flags| vm.to_int(&flags)).transpose()?;
    crate::confinement::check(vm, login.source, "PDOException")?;
    let database =
        Database::open(vm, login.source, flags.unwrap_or(Sqlite::OPEN_READWRITE | Sqlite::OPEN_CREATE), Flavour::Pdo)?;
    database.set_busy_timeout(DEFAULT_TIMEOUT_SECONDS * 1000);
    Ok(Rc::new(SqliteConnection { database, transaction_mode: 0.into() }))
}

impl Closable for SqliteConnection {
    fn close(&self) {
        self.database.close();
    }
}

impl Connection for SqliteConnection {
    fn prepare(self: Rc<Self>, vm: &mut Vm, sql: &Str, options: &Array) -> Outcome<Option<Rc<dyn Statement>>> {
        if options.get(Pdo::ATTR_CURSOR).is_some_and(|cursor| cursor.as_int() != Some(Pdo::CURSOR_FWDONLY)) {
            return Ok(None);
        }
        let query = Query::new(vm, &self.database, sql)?;
        Ok(Some(Rc::new(SqliteStatement { query, next: Next::End.into(), changes: 0.into() })))
    }

    fn exec(&self, vm: &mut Vm, sql: &[u8]) -> Outcome<i64> {
        if sql == b"COMMIT" || sql == self.begin_statement().as_bytes() {
            return Query::new(vm, &self.database, &Str::new(sql))?.step(vm).map(|_| self.database.changes());
        }
        self.database.exec(vm, sql).map(|()| self.database.changes())
    }

    fn quote(&self, text: &[u8], _: i64) -> Outcome<Str> {
        if text.contains(&0) {
            return Err(Error::exception("PDOException", "SQLite PDO::quote does not support null bytes").into());
        }
        Ok(Str::concat(&[b"'", &engine::escaped(text), b"'"])?)
    }

    fn last_insert_id(&self, _: &mut Vm, _: Option<&Str>) -> Outcome<Str> {
        Ok(Str::from_int(self.database.last_row_id()))
    }

    fn is_in_transaction(&self) -> bool {
        self.database.is_in_transaction()
    }

    fn begin_statement(&self) -> &'static str {
        BEGIN[self.transaction_mode.get()]
    }

    fn attribute(&self, _: &mut Vm, attribute: i64) -> Outcome<Option<Value>> {
        Ok(match attribute {
            Pdo::ATTR_CLIENT_VERSION | Pdo::ATTR_SERVER_VERSION => Some(engine::version().0.into()),
            Sqlite::ATTR_TRANSACTION_MODE => Some(self.transaction_mode.get().into()),
            _ => None,
        })
    }

    fn set_attribute(&self, vm: &mut Vm, attribute: i64, value: &Value) -> Outcome<bool> {
        match attribute {
            Pdo::ATTR_TIMEOUT => self.database.set_busy_timeout(as_integer(vm, value)?.saturating_mul(1000)),
            Sqlite::ATTR_EXTENDED_RESULT_CODES => self.database.use_extended_codes(as_integer(vm, value)? != 0),
            Sqlite::ATTR_TRANSACTION_MODE if let mode @ 0..=2 = as_integer(vm, value)? => {
                self.transaction_mode.set(mode as usize)
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// Where the next row comes from.
#[derive(Clone, Copy)]
enum Next {
    /// Executing has stepped to it.
    Current,
    Step,
    End,
}

struct SqliteStatement {
    query: Query,
    next: Cell<Next>,
    changes: Cell<i64>,
}

impl SqliteStatement {
    /// Lets go of the database's locks as soon as the rows run out.
    #[inline]
    fn step(&self, vm: &mut Vm, then: Next) -> Outcome<bool> {
        self.next.set(Next::End);
        let has_row = self.query.step(vm)?;
        if has_row {
            self.next.set(then)
        } else {
            self.query.reset()
        }
        Ok(has_row)
    }
}

impl Statement for SqliteStatement {
    fn execute(&self, vm: &mut Vm, parameters: &[Parameter]) -> Outcome<()> {
        self.query.reset();
        for parameter in parameters {
            let value = match parameter.datum(vm)? {
                Datum::Null => Bound::Null,
                Datum::Bool(_) => Bound::Int(vm.to_int(&parameter.value)?),
                Datum::Int(int) => Bound::Int(int),
                Datum::Text(text) => Bound::Text(text),
                Datum::Binary(bytes) => Bound::Blob(bytes),
            };
            let position = match &parameter.key {
                Key::Int(position) => position.saturating_add(1),
                Key::Str(name) => self.query.position_of(name),
            };
            self.query.bind(position, &value)?;
        }
        if !self.query.is_empty() && !self.step(vm, Next::Current)? {
            self.changes.set(self.query.database.changes());
        }
        Ok(())
    }

    fn column_count(&self) -> usize {
        self.query.column_count()
    }

    fn column_name(&self, column: usize) -> Str {
        self.query.column_name(column).unwrap_or_default()
    }

    fn advance(&self, vm: &mut Vm, _: Direction) -> Outcome<bool> {
        match self.next.get() {
            Next::Current => self.next.set(Next::Step),
            Next::Step => return self.step(vm, Next::Step),
            Next::End => return Ok(false),
        }
        Ok(true)
    }

    fn value(&self, column: usize) -> Value {
        self.query.value(column)
    }

    fn row_count(&self) -> i64 {
        self.changes.get()
    }

    fn close_cursor(&self, _: &mut Vm) -> Outcome<()> {
        self.query.reset();
        Ok(())
    }

    fn describe_column(&self, _: &mut Vm, column: usize) -> Outcome<Option<ColumnMeta>> {
        let kind = self.query.column_type(column);
        let (native, pdo_type) = match kind {
            SQLITE3_NULL => ("null", Pdo::PARAM_NULL),
            SQLITE3_INTEGER => ("integer", Pdo::PARAM_INT),
            SQLITE3_FLOAT => ("double", Pdo::PARAM_STR),
            _ => ("string", Pdo::PARAM_STR),
        };
        let mut entries = Array::from_iter([("native_type", Value::from(native)), ("pdo_type", pdo_type.into())]);
        entries.extend(self.query.declared_type(column).map(|declared| ("sqlite:decl_type", declared)));
        entries.extend(self.query.table_name(column).map(|table| ("table", table)));
        entries.set("flags", Array::from_iter((kind == SQLITE3_BLOB).then(|| Value::from("blob"))));
        Ok(Some(ColumnMeta { entries, length: -1, precision: 0 }))
    }

    fn attribute(&self, attribute: i64) -> Option<Value> {
        match attribute {
            Sqlite::ATTR_READONLY_STATEMENT => Some(self.query.is_read_only().into()),
            Sqlite::ATTR_BUSY_STATEMENT => Some(self.query.is_busy().into()),
            Sqlite::ATTR_EXPLAIN_STATEMENT => Some(self.query.explain_mode().into()),
            _ => None,
        }
    }

    fn set_attribute(&self, vm: &mut Vm, attribute: i64, value: &Value) -> Outcome<bool> {
        Ok(match value.as_int() {
            _ if attribute != Sqlite::ATTR_EXPLAIN_STATEMENT => Ok(false),
            Some(mode @ 0..=2) => self.query.set_explain_mode(vm, mode),
            Some(_) => Err(Error::value_error(r"explain mode must be one of the Pdo\Sqlite::EXPLAIN_MODE_* constants")),
            None => Err(Error::type_error(format!("explain mode must be of type int, {} given", vm.value_name(value)))),
        }?)
    }
}
