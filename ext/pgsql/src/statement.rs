//! The driver's statement.
//!
//! Its first run parses, binds and executes in one round trip, under no name. Only one that is run again is
//! given a name, and so stays prepared on the server.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hathi_ext_pdo::driver::{ColumnMeta, Connection, Datum, Direction, Parameter, Statement};
use hathi_ext_pdo::placeholders::Template;
use hathi_ext_pdo::{Fault, Outcome, Pdo};
use hathi_vm::prelude::*;

use crate::connection::{Habits, PgConnection};
use crate::large_object;
use crate::messages::{Argument, Request};
use crate::report::FATAL_ERROR;
use crate::results::{Results, oid};
use crate::server::{Server, Until};
use crate::subclass::Pgsql;

pub(crate) struct PgStatement {
    connection: Rc<PgConnection>,
    template: Template,
    habits: Habits,
    scrolls: bool,
    /// The SQL that was last sent.
    sent: RefCell<Str>,
    name: RefCell<Option<String>>,
    /// The number of the request that last ran it.
    request: Cell<Option<u64>>,
    results: RefCell<Results>,
    /// The current row, from one.
    position: Cell<i64>,
}

impl PgStatement {
    pub fn new(vm: &mut Vm, connection: Rc<PgConnection>, sql: &Str, options: &Array) -> Outcome<PgStatement> {
        let (template, mut habits) = (Template::parse(sql, connection.syntax())?, connection.habits.get());
        for (attribute, value) in options.iter() {
            habits.set(vm, attribute.as_int().unwrap_or(-1), &value.deref_value())?;
        }
        let scrolls = options.get(Pdo::ATTR_CURSOR).is_some_and(|cursor| cursor.as_int() == Some(Pdo::CURSOR_SCROLL));
        habits.is_unbuffered &= !scrolls;
        let sent = Str::new(&template.render(|index, text| text.extend(format!("${}", index + 1).bytes()))).into();
        let (name, request, results, position) = Default::default();
        Ok(PgStatement { connection, template, habits, scrolls, sent, name, request, results, position })
    }

    fn until(&self) -> Until<'static> {
        if self.habits.is_unbuffered { Until::Row } else { Until::End }
    }

    fn run_emulated(&self, vm: &mut Vm, parameters: &[Parameter]) -> Outcome<Results> {
        let literal = |parameter: &Parameter| match parameter.datum(vm)? {
            Datum::Null => Ok("NULL".into()),
            Datum::Bool(flag) => Ok(if flag { "'t'" } else { "'f'" }.into()),
            Datum::Int(int) => Ok(Str::from_int(int)),
            Datum::Text(text) | Datum::Binary(text) => self.connection.quote(&text, parameter.kind),
        };
        let sql = self.template.fill(self.connection.syntax(), parameters, literal)?;
        self.sent.replace(sql.clone());
        self.connection.talk(vm, |server| server.run(&sql, |request| request.query(&sql), self.until()))
    }

    fn run_prepared(&self, vm: &mut Vm, parameters: &[Parameter]) -> Outcome<Results> {
        let mut text_of = |parameter: &Parameter| match parameter.value.view() {
            _ if parameter.value.is_null() || parameter.base_kind() == Pdo::PARAM_NULL => Ok(None),
            View::Bool(flag) => Ok(Some(Str::byte(if flag { b't' } else { b'f' }))),
            _ => vm.to_str(&parameter.value).map(Some),
        };
        let bound = self.template.arrange(parameters).into_iter().map_while(|parameter| parameter);
        let texts =
            bound.map(|parameter| Ok((text_of(parameter)?, parameter.base_kind()))).collect::<Result<Vec<_>>>()?;
        if texts.len() > u16::MAX.into() {
            return Err(Fault::new("HY000", FATAL_ERROR, "number of parameters must be between 0 and 65535").into());
        }
        let arguments: Vec<_> = (texts.iter())
            .map(|(text, kind)| {
                text.as_ref().map_or(Argument::Null, |text| {
                    if *kind == Pdo::PARAM_LOB { Argument::Binary(text) } else { Argument::Text(text) }
                })
            })
            .collect();
        let sql = self.sent.borrow().clone();
        self.connection.talk(vm, |server| {
            if self.request.get().is_some() && !self.habits.disables_prepares && self.name.borrow().is_none() {
                let name = format!("pdo_stmt_{:08x}", server.requests);
                server.run(&sql, |request| request.parse(&name, &sql).message(b'S', &[]), Until::End)?;
                self.name.replace(Some(name));
            }
            let build = |request: Request| match &*self.name.borrow() {
                Some(name) => request.execute(name, &arguments),
                None => request.parse("", &sql).execute("", &arguments),
            };
            server.run(&sql, build, self.until())
        })
    }

    /// Whether the server is still sending this statement's rows.
    fn is_streaming(&self, server: &Server) -> bool {
        server.is_answering && self.request.get() == Some(server.requests)
    }
}

impl Statement for PgStatement {
    fn execute(&self, vm: &mut Vm, parameters: &[Parameter]) -> Outcome<()> {
        let results = if self.habits.emulates_prepares {
            self.run_emulated(vm, parameters)
        } else {
            self.run_prepared(vm, parameters)
        }?;
        self.results.replace(results);
        self.request.set(Some(self.connection.server.borrow().requests));
        self.position.set(0);
        Ok(())
    }

    fn column_count(&self) -> usize {
        self.results.borrow().columns.len()
    }

    fn column_name(&self, column: usize) -> Str {
        self.results.borrow().columns[column].name.clone()
    }

    fn advance(&self, vm: &mut Vm, direction: Direction) -> Outcome<bool> {
        if self.habits.is_unbuffered && self.position.get() > 0 {
            self.results.borrow_mut().clear_rows();
            self.position.set(0);
            self.connection.talk(vm, |server| match self.is_streaming(server) {
                true => server.read(&self.sent.borrow(), &mut self.results.borrow_mut(), Until::Row),
                false => Ok(()),
            })?;
        }
        let (mut results, position) = (self.results.borrow_mut(), self.position.get());
        let count = results.len() as i64;
        let wanted = match if self.scrolls { direction } else { Direction::Next } {
            Direction::Next => position + 1,
            Direction::Prior => position - 1,
            Direction::First => 1,
            Direction::Last => count,
            Direction::Absolute(row @ 0..) => row,
            Direction::Absolute(from_end) => count + 1 + from_end,
            Direction::Relative(offset) => position.saturating_add(offset),
        };
        self.position.set(wanted.clamp(0, count + 1));
        Ok(results.select((self.position.get() as usize).wrapping_sub(1)))
    }

    fn value(&self, column: usize) -> Value {
        self.results.borrow().value(column)
    }

    fn is_large_object(&self, column: usize) -> bool {
        self.results.borrow().columns.get(column).is_some_and(|column| column.kind == oid::BYTEA)
    }

    fn open_large_object(&self, vm: &mut Vm, column: usize) -> Outcome<Option<Resource>> {
        let is_oid = self.results.borrow().columns.get(column).is_some_and(|column| column.kind == oid::OID);
        self.value(column)
            .as_int()
            .filter(|_| is_oid)
            .map(|oid| large_object::open(vm, &self.connection, oid, b"rb"))
            .transpose()
    }

    fn row_count(&self) -> i64 {
        self.results.borrow().count
    }

    fn close_cursor(&self, vm: &mut Vm) -> Outcome<()> {
        self.results.borrow_mut().clear_rows();
        self.connection.talk(vm, |server| if self.is_streaming(server) { server.skip_answer() } else { Ok(()) })
    }

    fn describe_column(&self, vm: &mut Vm, column: usize) -> Outcome<Option<ColumnMeta>> {
        let Some(column) = self.results.borrow().columns.get(column).cloned() else { return Ok(None) };
        // Asking would cut an unbuffered result short.
        let mut name_of = |sql: &str, oid: u32| {
            self.connection.talk(vm, |server| match oid == 0 || server.is_answering {
                true => Ok(None),
                false => server.ask(sql, &[Argument::Text(oid.to_string().as_bytes())]).map(Value::into_str),
            })
        };
        let mut entries =
            Array::from_iter([("pgsql:oid", i64::from(column.kind)), ("pgsql:table_oid", column.table.into())]);
        entries.extend(
            name_of("SELECT relname FROM pg_catalog.pg_class WHERE oid = $1", column.table)?
                .map(|name| ("table", name)),
        );
        entries.extend(
            name_of("SELECT typname FROM pg_catalog.pg_type WHERE oid = $1", column.kind)?
                .map(|name| ("native_type", name)),
        );
        let pdo_type = match column.kind {
            oid::BOOL => Pdo::PARAM_BOOL,
            oid::INT2 | oid::INT4 | oid::INT8 => Pdo::PARAM_INT,
            oid::OID | oid::BYTEA => Pdo::PARAM_LOB,
            _ => Pdo::PARAM_STR,
        };
        entries.set("pdo_type", pdo_type);
        Ok(Some(ColumnMeta { entries, length: column.size.into(), precision: column.modifier.into() }))
    }

    fn attribute(&self, attribute: i64) -> Option<Value> {
        match attribute {
            Pdo::ATTR_EMULATE_PREPARES => Some(self.habits.emulates_prepares.into()),
            Pgsql::ATTR_RESULT_MEMORY_SIZE => Some(self.results.borrow().bytes().into()),
            _ => None,
        }
    }

    fn check_parameter(&self, key: &Key) -> Outcome<()> {
        if self.habits.emulates_prepares { Ok(()) } else { self.template.check(key) }
    }

    fn sent_sql(&self) -> Option<Str> {
        (self.habits.emulates_prepares && self.request.get().is_some()).then(|| self.sent.borrow().clone())
    }
}

impl Drop for PgStatement {
    fn drop(&mut self) {
        self.connection.server.borrow_mut().unused_statements.extend(self.name.take());
    }
}
