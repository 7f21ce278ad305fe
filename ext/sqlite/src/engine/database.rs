//! A connection.

use hashbrown::HashSet;
use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::ptr::{null, null_mut};
use std::rc::Rc;

use hathi_ext_pdo::{Closable, Failure, Outcome};
use hathi_vm::prelude::*;
use libsqlite3_sys as ffi;

use super::cache::Cache;
use super::functions::Authorizer;
use super::{Flavour, c_string, fault, text_at};

/// What must be let go of before a database closes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Statement(*mut ffi::sqlite3_stmt),
    Blob(*mut ffi::sqlite3_blob),
}

pub(crate) struct Database {
    /// Null once it is closed.
    handle: Cell<*mut ffi::sqlite3>,
    parts: RefCell<HashSet<Part>>,
    pub(super) cache: RefCell<Cache>,
    calls: Cell<usize>,
    /// What was wrong with an authorizer's answer, to be reported before the refusal that it led to.
    pub complaint: Cell<Option<String>>,
    pub(super) authorizer: RefCell<Authorizer>,
    pub(super) flavour: Flavour,
}

impl Database {
    pub fn open(vm: &Vm, path: &[u8], flags: i64, flavour: Flavour) -> Outcome<Rc<Database>> {
        static CONFIGURED: std::sync::Once = std::sync::Once::new();
        // SAFETY: this comes before any other call. Counting memory takes a lock at each allocation.
        CONFIGURED.call_once(|| _ = unsafe { ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0) });
        let (mut handle, flags) = (null_mut(), flags as c_int & !ffi::SQLITE_OPEN_FULLMUTEX | ffi::SQLITE_OPEN_NOMUTEX);
        // SAFETY: a connection stays on its thread, and so needs no mutex.
        let code = unsafe { ffi::sqlite3_open_v2(c_string(path).as_ptr(), &mut handle, flags, null()) };
        let (parts, cache, calls, complaint, authorizer) = Default::default();
        let database = Database { handle: handle.into(), parts, cache, calls, complaint, authorizer, flavour };
        if handle.is_null() {
            // SAFETY: SQLite has a static text for every code.
            return Err(fault(code, unsafe { text_at(ffi::sqlite3_errstr(code)) }.unwrap_or_default().to_string()));
        }
        database.check(code)?;
        // The bundled library turns these on, and no other build does.
        database.configure(ffi::SQLITE_DBCONFIG_ENABLE_FKEY, false);
        // `SQLite3` shows the error code that preparing resets.
        database.cache.borrow_mut().is_on = flavour == Flavour::Pdo;
        let database = Rc::new(database);
        if crate::confinement::is_in_force(vm) {
            database.ask_for_authorization();
        }
        Ok(database)
    }

    pub(super) fn handle(&self) -> *mut ffi::sqlite3 {
        self.handle.get()
    }

    pub fn is_open(&self) -> bool {
        !self.handle().is_null()
    }

    pub fn is_busy(&self) -> bool {
        self.calls.get() > 0
    }

    pub(super) fn adopt(&self, part: Part) {
        self.parts.borrow_mut().insert(part);
    }

    /// Frees a statement or a blob, unless closing already has.
    pub(super) fn release(&self, part: Part) {
        if self.parts.borrow_mut().remove(&part) {
            match part {
                // SAFETY: it was in the set, so it is live; and whoever steps it holds it.
                Part::Statement(statement) => unsafe { ffi::sqlite3_finalize(statement) },
                // SAFETY: as above.
                Part::Blob(blob) => unsafe { ffi::sqlite3_blob_close(blob) },
            };
        }
    }

    pub(super) fn empty_cache(&self) {
        let statements = self.cache.borrow_mut().empty();
        statements.into_iter().for_each(|statement| self.release(Part::Statement(statement)));
    }

    /// Makes a call during which SQLite may call the program's callbacks.
    #[inline]
    pub(super) fn enter<T>(&self, vm: &mut Vm, call: impl FnOnce() -> T) -> Result<T> {
        self.calls.set(self.calls.get() + 1);
        let result = vm.call_library(call);
        self.calls.set(self.calls.get() - 1);
        result
    }

    pub fn error_code(&self) -> i32 {
        // SAFETY: the handle is open or null.
        unsafe { ffi::sqlite3_errcode(self.handle()) }
    }

    pub fn extended_error_code(&self) -> i32 {
        // SAFETY: the handle is open or null.
        unsafe { ffi::sqlite3_extended_errcode(self.handle()) }
    }

    pub fn error_message(&self) -> Str {
        // SAFETY: the handle is open or null, and the text is copied at once.
        unsafe { text_at(ffi::sqlite3_errmsg(self.handle())) }.unwrap_or_default()
    }

    #[cold]
    pub fn last_failure(&self) -> Failure {
        fault(self.error_code(), self.error_message().to_string())
    }

    #[inline]
    pub(super) fn check(&self, code: c_int) -> Outcome<()> {
        if code == ffi::SQLITE_OK { Ok(()) } else { Err(self.last_failure()) }
    }

    /// Runs any number of statements.
    pub fn exec(&self, vm: &mut Vm, sql: &[u8]) -> Outcome<()> {
        if !super::cache::keeps_schema(sql)
            || sql.trim_ascii_end().split_last().is_some_and(|(_, most)| most.contains(&b';'))
        {
            self.empty_cache();
        }
        let sql = c_string(sql);
        // SAFETY: the handle is open or null, and stays so during the call.
        self.check(
            self.enter(vm, || unsafe { ffi::sqlite3_exec(self.handle(), sql.as_ptr(), None, null_mut(), null_mut()) })?,
        )
    }

    pub fn changes(&self) -> i64 {
        // SAFETY: the handle is open or null.
        unsafe { ffi::sqlite3_changes64(self.handle()) }
    }

    pub fn last_row_id(&self) -> i64 {
        // SAFETY: the handle is open or null.
        unsafe { ffi::sqlite3_last_insert_rowid(self.handle()) }
    }

    pub fn is_in_transaction(&self) -> bool {
        // SAFETY: the handle is open.
        self.is_open() && unsafe { ffi::sqlite3_get_autocommit(self.handle()) } == 0
    }

    pub fn set_busy_timeout(&self, milliseconds: i64) {
        // SAFETY: the handle is open or null.
        unsafe { ffi::sqlite3_busy_timeout(self.handle(), milliseconds.clamp(0, c_int::MAX.into()) as c_int) };
    }

    pub fn use_extended_codes(&self, is_on: bool) {
        // SAFETY: the handle is open or null.
        unsafe { ffi::sqlite3_extended_result_codes(self.handle(), is_on.into()) };
    }

    fn configure(&self, switch: c_int, is_on: bool) {
        // SAFETY: each switch that is passed here takes an integer and a pointer.
        unsafe { ffi::sqlite3_db_config(self.handle(), switch, c_int::from(is_on), null_mut::<c_int>()) };
    }

    /// Forbids the SQL that can corrupt a database on purpose.
    pub fn make_defensive(&self) {
        self.configure(ffi::SQLITE_DBCONFIG_DEFENSIVE, true);
    }

    /// Fails with SQLite's message.
    pub fn load_extension(&self, path: &[u8]) -> std::result::Result<(), Str> {
        let mut message = null_mut();
        self.configure(ffi::SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, true);
        // SAFETY: the program vouches for the library. The message is SQLite's to free.
        let (code, text) = unsafe {
            let outcome = (
                ffi::sqlite3_load_extension(self.handle(), c_string(path).as_ptr(), null(), &mut message),
                text_at(message),
            );
            ffi::sqlite3_free(message.cast());
            outcome
        };
        self.configure(ffi::SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, false);
        if code == ffi::SQLITE_OK { Ok(()) } else { Err(text.unwrap_or_default()) }
    }

    /// Copies one of this connection's databases over one of another's. Fails with what went wrong.
    pub fn copy_to(&self, name: &[u8], target: &Database, target_name: &[u8]) -> std::result::Result<(), String> {
        // SAFETY: both handles are open or null, and the backup is finished before they are used again.
        let code = unsafe {
            let backup = ffi::sqlite3_backup_init(
                target.handle(),
                c_string(target_name).as_ptr(),
                self.handle(),
                c_string(name).as_ptr(),
            );
            let stepped = if backup.is_null() { ffi::SQLITE_ERROR } else { ffi::sqlite3_backup_step(backup, -1) };
            ffi::sqlite3_backup_finish(backup);
            stepped
        };
        match code {
            ffi::SQLITE_DONE => Ok(()),
            ffi::SQLITE_BUSY => Err("source database is busy".into()),
            ffi::SQLITE_LOCKED => Err("source database is locked".into()),
            _ => Err(target.error_message().to_string()),
        }
    }
}

impl Closable for Database {
    /// Does nothing during a callback.
    fn close(&self) {
        if !self.is_busy() {
            self.empty_cache();
            let parts = self.parts.borrow().clone();
            parts.into_iter().for_each(|part| self.release(part));
            // SAFETY: no call is in progress, and the handle is forgotten.
            unsafe { ffi::sqlite3_close(self.handle.replace(null_mut())) };
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.close();
    }
}
