//! The driver's connection.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hathi_ext_pdo::driver::{Connection, Driver, Login, Statement, base_kind};
use hathi_ext_pdo::placeholders::{Dialect, Syntax};
use hathi_ext_pdo::{Closable, Fault, Outcome, Pdo, Registration, as_flag};
use hathi_vm::prelude::*;

use crate::login;
use crate::messages::Argument;
use crate::report::FATAL_ERROR;
use crate::server::Server;
use crate::settings::Settings;
use crate::statement::PgStatement;
use crate::subclass::Pgsql;

pub static DRIVER: Driver = Driver { name: "pgsql", class: r"Pdo\Pgsql", connect };

const DEFAULT_TIMEOUT_SECONDS: i64 = 30;
/// The encodings in which a byte of a character may look like a backslash.
const AMBIGUOUS_ENCODINGS: [&str; 7] = ["BIG5", "GB18030", "GBK", "JOHAB", "SHIFT_JIS_2004", "SJIS", "UHC"];

/// How statements are run, unless their own options say otherwise.
#[derive(Clone, Copy, Default)]
pub(crate) struct Habits {
    pub emulates_prepares: bool,
    pub disables_prepares: bool,
    pub is_unbuffered: bool,
}

impl Habits {
    /// Says whether the attribute is one of these.
    pub fn set(&mut self, vm: &Vm, attribute: i64, value: &Value) -> Result<bool> {
        match attribute {
            Pdo::ATTR_EMULATE_PREPARES => self.emulates_prepares = as_flag(vm, value)?,
            Pgsql::ATTR_DISABLE_PREPARES => self.disables_prepares = as_flag(vm, value)?,
            Pdo::ATTR_PREFETCH => self.is_unbuffered = !as_flag(vm, value)?,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

pub(crate) struct PgConnection {
    pub server: RefCell<Server>,
    pub habits: Cell<Habits>,
    pub on_notice: RefCell<Option<Registration>>,
}

fn connect(vm: &mut Vm, login: &Login<'_>) -> Outcome<Rc<dyn Connection>> {
    let timeout = login.option(Pdo::ATTR_TIMEOUT).map(|seconds| vm.to_int(&seconds)).transpose()?;
    let server = Settings::parse(&String::from_utf8_lossy(login.source)).and_then(|mut settings| {
        let text = |given: &Str| String::from_utf8_lossy(given).into_owned();
        settings.default_to("user", login.user.map(text));
        settings.default_to("password", login.password.map(text));
        settings.default_to("connect_timeout", Some(timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS).to_string()));
        settings.default_to_variables(|name| std::env::var(name).ok());
        settings.default_to("user", std::env::var("USER").ok());
        login::connect(&settings)
    });
    let server = server.map_err(|cause| Fault::new("08006", FATAL_ERROR, cause))?.into();
    Ok(Rc::new(PgConnection { server, habits: Cell::default(), on_notice: RefCell::default() }))
}

impl PgConnection {
    /// Talks to the server, and then passes on the notices that came meanwhile.
    pub fn talk<T>(&self, vm: &mut Vm, talk: impl FnOnce(&mut Server) -> Result<T, Fault>) -> Outcome<T> {
        let outcome = talk(&mut self.server.borrow_mut());
        let notices = self.server.borrow_mut().notices.as_mut().map(std::mem::take);
        for notice in notices.into_iter().flatten() {
            let callback = self.on_notice.borrow().as_ref().and_then(Registration::callback);
            callback
                .map(|callback| vm.call(&callback, [Str::new(&hathi_heap::message_bytes(&notice)).into()]))
                .transpose()?;
        }
        Ok(outcome?)
    }

    pub fn syntax(&self) -> Syntax {
        Syntax {
            dialect: Dialect::Postgres,
            has_backslash_escapes: self.server.borrow().parameter("standard_conforming_strings") != "on",
        }
    }
}

impl Closable for PgConnection {
    fn close(&self) {
        self.server.borrow_mut().disconnect();
    }
}

impl Connection for PgConnection {
    fn prepare(self: Rc<Self>, vm: &mut Vm, sql: &Str, options: &Array) -> Outcome<Option<Rc<dyn Statement>>> {
        Ok(Some(Rc::new(PgStatement::new(vm, self, sql, options)?)))
    }

    fn exec(&self, vm: &mut Vm, sql: &[u8]) -> Outcome<i64> {
        self.talk(vm, |server| server.query(sql))
            .map(|results| if results.columns.is_empty() { results.count } else { 0 })
    }

    fn quote(&self, text: &[u8], kind: i64) -> Outcome<Str> {
        let backslash: &[u8] = if self.syntax().has_backslash_escapes { br"\\" } else { br"\" };
        if base_kind(kind) == Pdo::PARAM_LOB {
            return Ok(Str::concat(&[b"'", backslash, b"x", hex::encode(text).as_bytes(), b"'"])?);
        }
        let encoding = self.server.borrow().parameter("client_encoding");
        let is_escaped = |byte: u8| byte == b'\'' || byte == b'\\' && backslash.len() > 1;
        let may_swallow_escape = text.windows(2).any(|pair| pair[0] > 127 && is_escaped(pair[1]));
        if text.contains(&0) || may_swallow_escape && AMBIGUOUS_ENCODINGS.iter().any(|name| encoding == *name) {
            let cause = if text.contains(&0) { "null bytes" } else { "this string in the connection's encoding" };
            return Err(Error::exception("PDOException", format!("Pgsql PDO::quote does not support {cause}")).into());
        }
        let escaped: Vec<_> =
            text.iter().flat_map(|&byte| std::iter::repeat_n(byte, 1 + usize::from(is_escaped(byte)))).collect();
        Ok(Str::concat(&[b"'", &escaped, b"'"])?)
    }

    fn last_insert_id(&self, vm: &mut Vm, sequence: Option<&Str>) -> Outcome<Str> {
        let id = self.talk(vm, |server| match sequence {
            Some(name) => server.ask("SELECT CURRVAL($1)", &[Argument::Text(name)]),
            None => server.ask("SELECT LASTVAL()", &[]),
        })?;
        Ok(vm.to_str(&id)?)
    }

    /// A connection that is lost in a transaction still says so, so that rolling back reports the loss.
    fn is_in_transaction(&self) -> bool {
        self.server.borrow().is_in_transaction
    }

    fn is_alive(&self, vm: &mut Vm) -> bool {
        self.exec(vm, b"").is_ok()
    }

    fn attribute(&self, _: &mut Vm, attribute: i64) -> Outcome<Option<Value>> {
        let (server, habits) = (self.server.borrow(), self.habits.get());
        Ok(Some(match attribute {
            Pdo::ATTR_EMULATE_PREPARES => habits.emulates_prepares.into(),
            Pgsql::ATTR_DISABLE_PREPARES => habits.disables_prepares.into(),
            Pdo::ATTR_CLIENT_VERSION => env!("CARGO_PKG_VERSION").into(),
            Pdo::ATTR_SERVER_VERSION => server.parameter("server_version").into(),
            Pdo::ATTR_CONNECTION_STATUS => {
                if server.is_connected() { "Connection OK; waiting to send." } else { "Bad connection." }.into()
            }
            Pdo::ATTR_SERVER_INFO => {
                let [encoding, is_superuser, user, dates] =
                    ["client_encoding", "is_superuser", "session_authorization", "DateStyle"]
                        .map(|name| server.parameter(name));
                format!("PID: {}; Client Encoding: {encoding}; Is Superuser: {is_superuser}; Session Authorization: {user}; Date Style: {dates}", server.pid).into()
            }
            _ => return Ok(None),
        }))
    }

    fn set_attribute(&self, vm: &mut Vm, attribute: i64, value: &Value) -> Outcome<bool> {
        let mut habits = self.habits.get();
        Ok(habits.set(vm, attribute, value).inspect(|_| self.habits.set(habits))?)
    }
}
