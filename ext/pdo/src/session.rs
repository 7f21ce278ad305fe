//! A connection with PDO's own settings, which its statements and, if it is persistent, other objects share.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hathi_vm::prelude::*;

use crate::driver::{Connection, Driver, Login};
use crate::fault::Status;
use crate::{Closable, Failure, Outcome, Pdo, close_at_exit};

#[derive(Default)]
pub(crate) struct Registry {
    pub drivers: &'static [&'static Driver],
    /// By data source name, user, password and the program's own key.
    persistent: Vec<([Str; 4], Rc<Session>)>,
}

/// Tells a VM which drivers there are.
pub fn install(vm: &mut Vm, drivers: &'static [&'static Driver]) {
    vm.state::<Registry>().drivers = drivers;
    vm.keep_state::<Registry>(|registry| registry.persistent.clear());
}

pub struct Session {
    pub(crate) driver: &'static Driver,
    pub(crate) connection: Rc<dyn Connection>,
    pub(crate) is_persistent: bool,
    pub(crate) error_mode: Cell<i64>,
    pub(crate) case: Cell<i64>,
    pub(crate) nulls: Cell<i64>,
    pub(crate) stringifies: Cell<bool>,
    pub(crate) default_fetch_mode: Cell<i64>,
    pub(crate) status: RefCell<Status>,
}

impl Session {
    pub(crate) fn open(vm: &mut Vm, driver: &'static Driver, dsn: &Str, login: &Login<'_>) -> Result<Rc<Session>> {
        let persistence = login.option(Pdo::ATTR_PERSISTENT).filter(hathi_ops::to_bool);
        let own_key = |asked: Value| asked.into_str().filter(|key| hathi_ops::numeric(key).is_none());
        let key =
            persistence.map(|asked| [Some(dsn.clone()), login.user.cloned(), login.password.cloned(), own_key(asked)]);
        let key = key.map(|parts| parts.map(Option::unwrap_or_default));
        let kept = vm.state::<Registry>().persistent.iter().find(|(known, _)| Some(known) == key.as_ref());
        if let Some(session) =
            kept.map(|(_, session)| session.clone()).filter(|session| session.connection.is_alive(vm))
        {
            session.error_mode.set(Pdo::ERRMODE_EXCEPTION);
            session.default_fetch_mode.set(Pdo::FETCH_BOTH);
            return Ok(session);
        }
        let connection = (driver.connect)(vm, login).map_err(|failure| match failure {
            Failure::Fault(fault) => fault.refusal(vm),
            Failure::Thrown(error) => error,
        })?;
        close_at_exit(vm, Rc::downgrade(&(connection.clone() as Rc<dyn Closable>)));
        let session = Rc::new(Session {
            driver,
            connection,
            is_persistent: key.is_some(),
            error_mode: Pdo::ERRMODE_EXCEPTION.into(),
            case: Pdo::CASE_NATURAL.into(),
            nulls: Pdo::NULL_NATURAL.into(),
            stringifies: false.into(),
            default_fetch_mode: Pdo::FETCH_BOTH.into(),
            status: RefCell::default(),
        });
        if let Some(key) = key {
            let persistent = &mut vm.state::<Registry>().persistent;
            persistent.retain(|(known, _)| *known != key);
            persistent.push((key, session.clone()));
        }
        Ok(session)
    }

    /// The session of a `PDO` object.
    pub fn of(vm: &Vm, object: &Object) -> Result<Rc<Session>> {
        object.state::<Pdo>().session.clone().ok_or_else(|| uninitialized(vm, object))
    }

    pub fn default_fetch_mode(&self) -> i64 {
        self.default_fetch_mode.get()
    }

    /// The connection, for the methods of its driver's own class.
    pub fn connection<T: Connection>(&self) -> Result<Rc<T>> {
        let connection: Rc<dyn Any> = self.connection.clone();
        connection.downcast().map_err(|_| Error::error("The connection belongs to another driver"))
    }

    /// Records how an operation on the connection went, and reports a fault as the error mode says.
    pub fn settle<T>(&self, vm: &mut Vm, outcome: Outcome<T>) -> Result<Option<T>> {
        self.settle_in(vm, &self.status, outcome)
    }

    #[inline]
    pub(crate) fn settle_in<T>(&self, vm: &mut Vm, status: &RefCell<Status>, outcome: Outcome<T>) -> Result<Option<T>> {
        let fault = match outcome {
            Ok(result) => {
                status.replace(Status::Succeeded);
                return Ok(Some(result));
            }
            Err(Failure::Thrown(error)) => return Err(error),
            Err(Failure::Fault(fault)) => fault,
        };
        status.replace(Status::Failed(Box::new(fault.clone())));
        match self.error_mode.get() {
            Pdo::ERRMODE_EXCEPTION => Err(fault.thrown(vm)),
            Pdo::ERRMODE_SILENT if fault.code.is_some() => Ok(None),
            _ => vm.warning(fault.text()).map(|()| None),
        }
    }
}

pub(crate) fn uninitialized(vm: &Vm, object: &Object) -> Error {
    Error::error(format!("{} object is uninitialized", vm.class_of(object)))
}
