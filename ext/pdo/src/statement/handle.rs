//! A statement's state, and running it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hathi_vm::hathi_heap::weak::WeakHandle;
use hathi_vm::prelude::*;

use super::QUERY_STRING;
use super::binding::Bindings;
use super::mode::Mode;
use crate::driver::Statement;
use crate::fault::Status;
use crate::session::uninitialized;
use crate::{Outcome, Pdo, RowKeys, RowShape, Session, attributes};

#[derive(Default, Trace)]
pub(crate) struct PdoStatement {
    /// Kept alive for its callbacks.
    pdo: Slot,
    #[trace(skip)]
    shared: Option<Rc<Shared>>,
    pub(super) mode: Mode,
    pub(super) parameters: Bindings,
    pub(super) bound_columns: Bindings,
    /// The row that `foreach` is at.
    pub(super) current: Option<Slot>,
    #[trace(skip)]
    pub(super) lazy_row: WeakHandle,
}

/// The part of the state that holds no container, and so may be used while PHP code runs.
pub(super) struct Shared {
    pub session: Rc<Session>,
    pub driver: Rc<dyn Statement>,
    pub status: RefCell<Status>,
    pub has_result: Cell<bool>,
    columns: RefCell<Rc<Columns>>,
}

#[derive(Default)]
pub(super) struct Columns {
    pub names: Vec<Str>,
    pub has_large_object: bool,
    /// The one that was asked for last.
    shape: RefCell<Option<(usize, RowKeys, Rc<RowShape>)>>,
}

impl Columns {
    pub fn shape(&self, first: usize, keys: RowKeys) -> Rc<RowShape> {
        let mut last = self.shape.borrow_mut();
        last.take_if(|last| (last.0, last.1) != (first, keys));
        last.get_or_insert_with(|| (first, keys, Rc::new(RowShape::new(&self.names, first, keys)))).2.clone()
    }
}

/// A `PDOStatement` that has been prepared.
pub(crate) struct Handle<'a> {
    pub(super) object: &'a Object,
    pub(super) shared: Rc<Shared>,
}

/// Prepares a statement, lets `start` use it, and then runs its class's constructor.
pub(crate) fn create(
    vm: &mut Vm,
    pdo: &Object,
    sql: &Str,
    options: &Array,
    start: impl FnOnce(&mut Vm, &Handle) -> Outcome<()>,
) -> Result<Option<Object>> {
    let session = Session::of(vm, pdo)?;
    let (class, arguments) = match options.get(Pdo::ATTR_STATEMENT_CLASS).map(|value| value.deref_value()) {
        Some(value) => attributes::statement_class(vm, &value, |error| error)?,
        None => {
            let base = vm.builtin_class("PDOStatement");
            (pdo.state::<Pdo>().statement_class.unwrap_or(base), pdo.state::<Pdo>().statement_arguments.clone())
        }
    };
    if arguments.is_some() && class.magic.construct.is_none() {
        return Err(Error::error("User-supplied statement does not accept constructor arguments"));
    }
    let object = vm.instantiate(class)?;
    let prepared = session.connection.clone().prepare(vm, sql, options).and_then(|driver| {
        let Some(driver) = driver else { return Ok(false) };
        let mode = Mode::of_attribute(session.default_fetch_mode.get());
        let (status, has_result, columns) = Default::default();
        let shared = Rc::new(Shared { session: session.clone(), driver, status, has_result, columns });
        *object.state_mut() =
            PdoStatement { pdo: Slot::new(pdo), shared: Some(shared.clone()), mode, ..PdoStatement::default() };
        object.set(QUERY_STRING, sql);
        start(vm, &Handle { object: &object, shared }).map(|()| true)
    });
    if session.settle(vm, prepared)? != Some(true) {
        object.mark_destructed();
        return Ok(None);
    }
    if let Some(constructor) = &class.magic.construct {
        vm.call_with(&Callable::of_method(constructor.clone(), object.clone()), &arguments.unwrap_or_default())?;
    }
    Ok(Some(object))
}

impl<'a> Handle<'a> {
    pub(super) fn of(vm: &Vm, object: &'a Object) -> Result<Handle<'a>> {
        let shared = object.state::<PdoStatement>().shared.clone().ok_or_else(|| uninitialized(vm, object))?;
        Ok(Handle { object, shared })
    }

    pub(super) fn settle<T>(&self, vm: &mut Vm, outcome: Outcome<T>) -> Result<Option<T>> {
        self.shared.session.settle_in(vm, &self.shared.status, outcome)
    }

    /// Does something, and says whether it succeeded if the error mode does not throw.
    pub(super) fn attempt(&self, vm: &mut Vm, work: impl FnOnce(&mut Vm, &Handle) -> Outcome<()>) -> Result<bool> {
        let outcome = work(vm, self);
        Ok(self.settle(vm, outcome)?.is_some())
    }

    pub(super) fn columns(&self) -> Rc<Columns> {
        self.shared.columns.borrow().clone()
    }

    pub(super) fn mode(&self) -> Mode {
        self.object.state::<PdoStatement>().mode.clone()
    }

    /// `position` is that of the argument which the mode came in.
    pub fn set_mode(&self, vm: &mut Vm, bits: i64, arguments: &[Value], position: usize) -> Result<()> {
        let mode =
            Mode::of_attribute(self.shared.session.default_fetch_mode.get()).to_keep(vm, bits, arguments, position)?;
        self.object.state_mut::<PdoStatement>().mode = mode;
        Ok(())
    }

    pub fn execute(&self, vm: &mut Vm) -> Outcome<()> {
        let (parameters, shared) = (self.parameter_values(vm)?, &self.shared);
        shared.has_result.set(false);
        shared.driver.execute(vm, &parameters)?;
        shared.has_result.set(true);
        shared.status.replace(Status::Succeeded);
        if shared.driver.column_count() != self.columns().names.len() {
            self.describe_columns();
        }
        Ok(())
    }

    fn describe_columns(&self) {
        let driver = &self.shared.driver;
        let name = |column| match (self.shared.session.case.get(), driver.column_name(column)) {
            (Pdo::CASE_UPPER, name) => Str::new(&name.to_ascii_uppercase()),
            (Pdo::CASE_LOWER, name) => Str::new(&name.to_ascii_lowercase()),
            (_, name) => name,
        };
        let columns = 0..driver.column_count();
        let has_large_object = columns.clone().any(|column| driver.is_large_object(column));
        self.shared.columns.replace(Rc::new(Columns {
            names: columns.map(name).collect(),
            has_large_object,
            shape: RefCell::default(),
        }));
    }

    pub(super) fn close_cursor(&self, vm: &mut Vm) -> Outcome<()> {
        self.shared.has_result.set(false);
        self.shared.driver.close_cursor(vm)
    }

    pub(super) fn next_rowset(&self, vm: &mut Vm) -> Outcome<bool> {
        let has_more = self.shared.driver.next_rowset(vm)?;
        if has_more {
            self.describe_columns()
        } else {
            drop(self.shared.columns.take())
        }
        Ok(has_more)
    }
}
