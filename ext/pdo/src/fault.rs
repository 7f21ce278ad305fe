//! Errors of a database, and `PDOException`.

use hathi_vm::classes::throwable;
use hathi_vm::prelude::*;

/// Each SQLSTATE that has a description, with it.
const STATES: &str = include_str!("states.txt");

#[derive(Clone)]
pub struct Fault {
    pub state: String,
    /// The database's own number. A misuse that PDO itself finds has none.
    pub code: Option<i64>,
    pub message: String,
}

pub enum Failure {
    /// Reported as the error mode says.
    Fault(Fault),
    /// Passed on whatever the mode.
    Thrown(Error),
}

pub type Outcome<T> = std::result::Result<T, Failure>;

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Failure {
        Failure::Fault(fault)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Thrown(error)
    }
}

impl From<hathi_heap::OutOfMemory> for Failure {
    fn from(failure: hathi_heap::OutOfMemory) -> Failure {
        Failure::Thrown(failure.into())
    }
}

impl Fault {
    pub fn new(state: &str, code: i64, message: impl Into<String>) -> Fault {
        Fault { state: state.into(), code: Some(code), message: message.into() }
    }

    pub fn misuse(state: &str, message: impl Into<String>) -> Fault {
        Fault { state: state.into(), code: None, message: message.into() }
    }

    pub(crate) fn text(&self) -> String {
        let described = STATES.lines().find_map(|line| line.strip_prefix(&*self.state)?.strip_prefix(' '));
        let start = format!("SQLSTATE[{}]: {}", self.state, described.unwrap_or("<<Unknown error>>"));
        match (self.code, &*self.message) {
            (Some(code), message) => format!("{start}: {code} {message}"),
            (None, "") => start,
            (None, message) => format!("{start}: {message}"),
        }
    }

    /// What `errorInfo()` gives, after a statement that has succeeded if `fault` is `None`.
    pub(crate) fn info(fault: Option<&Fault>, state: &str) -> Array {
        let detail = fault.and_then(|fault| Some((fault.code?, fault.message_value())));
        let (code, message) = detail.unzip();
        Array::from_iter([Value::from(state), code.into(), message.into()])
    }

    fn message_value(&self) -> Value {
        Str::new(&hathi_heap::message_bytes(&self.message)).into()
    }

    fn exception(&self, vm: &mut Vm, text: &str, code: Value) -> Error {
        let class = vm.builtin_class("PDOException");
        let make = |vm: &mut Vm| {
            let exception = vm.construct(class, [Str::new(&hathi_heap::message_bytes(text)).into()])?;
            exception.set(throwable::CODE, code);
            let mut info = vec![Value::from(&*self.state), self.code.unwrap_or(0).into()];
            info.extend(self.code.map(|_| self.message_value()));
            vm.set_property(&exception, &Str::intern(b"errorInfo"), Array::from_iter(info).into())?;
            Ok(Error::thrown(exception))
        };
        make(vm).unwrap_or_else(|error| error)
    }

    pub(crate) fn thrown(&self, vm: &mut Vm) -> Error {
        self.exception(vm, &self.text(), (*self.state).into())
    }

    /// The exception for a connection that could not be made.
    pub(crate) fn refusal(&self, vm: &mut Vm) -> Error {
        let code = self.code.unwrap_or(0);
        self.exception(vm, &format!("SQLSTATE[{}] [{code}] {}", self.state, self.message), code.into())
    }
}

/// The outcome of the last operation on a connection or a statement.
#[derive(Clone, Default)]
pub(crate) enum Status {
    #[default]
    Unused,
    Succeeded,
    Failed(Box<Fault>),
}

impl Status {
    pub fn code(&self) -> Option<&str> {
        match self {
            Status::Unused => None,
            Status::Succeeded => Some("00000"),
            Status::Failed(fault) => Some(&fault.state),
        }
    }

    pub fn info(&self) -> Array {
        Fault::info(if let Status::Failed(fault) = self { Some(fault) } else { None }, self.code().unwrap_or(""))
    }
}

#[php_class(name = "PDOException", extends = "RuntimeException", stateless)]
#[property("code", protected, default = 0)]
#[property("errorInfo", ty = "?array", default = null)]
struct PdoException;

php_exports! { classes: PdoException; }
