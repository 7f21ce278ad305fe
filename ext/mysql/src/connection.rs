//! The driver's connection.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hathi_ext_pdo::driver::{Connection, Driver, Login, Statement};
use hathi_ext_pdo::placeholders::{Dialect, Syntax};
use hathi_ext_pdo::{Closable, Dsn, Outcome, Pdo, as_flag, as_integer};
use hathi_vm::prelude::*;

use crate::login;
use crate::server::{Server, command, status};
use crate::statement::MyStatement;
use crate::subclass::Mysql;

pub static DRIVER: Driver = Driver { name: "mysql", class: r"Pdo\Mysql", connect };

pub(crate) struct MyConnection {
    pub server: RefCell<Server>,
    pub emulates_prepares: Cell<bool>,
    pub is_buffered: Cell<bool>,
    pub stringifies: Cell<bool>,
    pub names_tables: Cell<bool>,
    commits_at_once: Cell<bool>,
    quotes_national: Cell<bool>,
}

fn connect(vm: &mut Vm, login: &Login<'_>) -> Outcome<Rc<dyn Connection>> {
    let mut server = login::connect(vm, login, &Dsn::parse(login.source))?;
    if let Some(sql) = login.option(Mysql::ATTR_INIT_COMMAND) {
        server.exec(&vm.to_str(&sql)?)?;
    }
    let ([emulates_prepares, is_buffered, commits_at_once], [stringifies, names_tables, quotes_national]) =
        ([true; 3].map(Cell::new), Default::default());
    Ok(Rc::new(MyConnection {
        server: server.into(),
        emulates_prepares,
        is_buffered,
        stringifies,
        names_tables,
        commits_at_once,
        quotes_national,
    }))
}

impl MyConnection {
    pub fn syntax(&self) -> Syntax {
        Syntax {
            dialect: Dialect::Mysql,
            has_backslash_escapes: self.server.borrow().status & status::NO_BACKSLASH_ESCAPES == 0,
        }
    }

    fn switch(&self, attribute: i64) -> Option<&Cell<bool>> {
        match attribute {
            Pdo::ATTR_EMULATE_PREPARES | Mysql::ATTR_DIRECT_QUERY => Some(&self.emulates_prepares),
            Pdo::ATTR_STRINGIFY_FETCHES => Some(&self.stringifies),
            Pdo::ATTR_FETCH_TABLE_NAMES => Some(&self.names_tables),
            Pdo::ATTR_AUTOCOMMIT => Some(&self.commits_at_once),
            Mysql::ATTR_USE_BUFFERED_QUERY => Some(&self.is_buffered),
            _ => None,
        }
    }
}

impl Closable for MyConnection {
    fn close(&self) {
        self.server.borrow_mut().disconnect();
    }
}

impl Connection for MyConnection {
    fn prepare(self: Rc<Self>, _: &mut Vm, sql: &Str, options: &Array) -> Outcome<Option<Rc<dyn Statement>>> {
        let buffers = options.get(Mysql::ATTR_USE_BUFFERED_QUERY).map(|flag| hathi_ops::to_bool(&flag.deref_value()));
        Ok(Some(Rc::new(MyStatement::new(self, sql, buffers)?)))
    }

    fn exec(&self, _: &mut Vm, sql: &[u8]) -> Outcome<i64> {
        Ok(self.server.borrow_mut().exec(sql)?)
    }

    fn quote(&self, text: &[u8], kind: i64) -> Outcome<Str> {
        let is_national =
            kind & Pdo::PARAM_STR_CHAR == 0 && (kind & Pdo::PARAM_STR_NATL != 0 || self.quotes_national.get());
        let (mut quoted, has_escapes) =
            (Vec::from(if is_national { "N'" } else { "'" }), self.syntax().has_backslash_escapes);
        for &byte in text {
            match byte {
                b'\'' if !has_escapes => quoted.extend(b"''"),
                _ if !has_escapes => quoted.push(byte),
                b'\'' | b'"' | b'\\' => quoted.extend([b'\\', byte]),
                0 => quoted.extend(br"\0"),
                b'\n' => quoted.extend(br"\n"),
                b'\r' => quoted.extend(br"\r"),
                0x1a => quoted.extend(br"\Z"),
                _ => quoted.push(byte),
            }
        }
        Ok(Str::concat(&[&quoted, b"'"])?)
    }

    fn last_insert_id(&self, _: &mut Vm, _: Option<&Str>) -> Outcome<Str> {
        Ok(Str::new(self.server.borrow().last_insert_id.to_string().as_bytes()))
    }

    fn is_in_transaction(&self) -> bool {
        self.server.borrow().status & status::IN_TRANSACTION != 0
    }

    fn begin_statement(&self) -> &'static str {
        "START TRANSACTION"
    }

    fn is_alive(&self, vm: &mut Vm) -> bool {
        self.exec(vm, b"DO 0").is_ok()
    }

    fn attribute(&self, _: &mut Vm, attribute: i64) -> Outcome<Option<Value>> {
        let mut server = self.server.borrow_mut();
        Ok(Some(match attribute {
            Pdo::ATTR_CLIENT_VERSION => concat!("Hathi ", env!("CARGO_PKG_VERSION")).into(),
            Pdo::ATTR_SERVER_VERSION => server.version.clone().into(),
            Pdo::ATTR_CONNECTION_STATUS => server.route.clone().into(),
            Pdo::ATTR_SERVER_INFO => {
                Str::new(&server.command(command::STATISTICS, b"").and_then(|()| server.receive())?).into()
            }
            Pdo::ATTR_DEFAULT_STR_PARAM => {
                if self.quotes_national.get() { Pdo::PARAM_STR_NATL } else { Pdo::PARAM_STR_CHAR }.into()
            }
            Mysql::ATTR_LOCAL_INFILE => Value::FALSE,
            Mysql::ATTR_LOCAL_INFILE_DIRECTORY => Value::NULL,
            _ => return Ok(self.switch(attribute).map(|switch| switch.get().into())),
        }))
    }

    fn set_attribute(&self, vm: &mut Vm, attribute: i64, value: &Value) -> Outcome<bool> {
        if attribute == Pdo::ATTR_DEFAULT_STR_PARAM {
            self.quotes_national.set(as_integer(vm, value)? == Pdo::PARAM_STR_NATL);
            return Ok(true);
        }
        let Some(switch) = self.switch(attribute) else { return Ok(false) };
        let is_on = as_flag(vm, value)?;
        if attribute == Pdo::ATTR_AUTOCOMMIT && is_on != switch.get() {
            self.exec(vm, format!("SET AUTOCOMMIT={}", u8::from(is_on)).as_bytes())?;
        }
        switch.set(is_on);
        Ok(true)
    }
}
