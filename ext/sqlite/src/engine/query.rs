//! A prepared statement.

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::null_mut;
use std::rc::Rc;

use hathi_ext_pdo::Outcome;
use hathi_vm::prelude::*;
use libsqlite3_sys as ffi;

use super::cache::{Ticket, keeps_schema};
use super::database::Part;
use super::{Database, c_string, fault, text_at, value_at};

pub(crate) enum Bound {
    Null,
    Int(i64),
    Float(f64),
    Text(Str),
    Blob(Str),
}

pub(crate) struct Query {
    pub database: Rc<Database>,
    /// Null for SQL that has no statement in it.
    statement: *mut ffi::sqlite3_stmt,
    is_stepping: Cell<bool>,
    keeps_schema: bool,
    ticket: Cell<Option<Ticket>>,
}

impl Query {
    /// Prepares the first statement of the SQL.
    pub fn new(vm: &mut Vm, database: &Rc<Database>, sql: &Str) -> Outcome<Query> {
        let (ticket, idle) = database.cache.borrow_mut().take(sql);
        let query = |statement, ticket: Option<_>| Query {
            database: database.clone(),
            statement,
            is_stepping: false.into(),
            keeps_schema: keeps_schema(sql),
            ticket: ticket.into(),
        };
        if let Some(statement) = idle {
            return Ok(query(statement, ticket));
        }
        let (mut statement, length) = (null_mut(), sql.len().min(c_int::MAX as usize) as c_int);
        // SAFETY: the handle is open or null, and the SQL has this length.
        let code = database.enter(vm, || unsafe {
            ffi::sqlite3_prepare_v2(database.handle(), sql.as_ptr().cast(), length, &mut statement, null_mut())
        });
        database.adopt(Part::Statement(statement));
        let query = query(statement, ticket.filter(|_| !statement.is_null()));
        database.check(code?).map(|()| query)
    }

    /// Null if the statement is gone, or is in the middle of a step.
    #[inline]
    fn handle(&self) -> *mut ffi::sqlite3_stmt {
        if self.database.is_open() && !self.is_stepping.get() { self.statement } else { null_mut() }
    }

    pub fn is_empty(&self) -> bool {
        self.statement.is_null()
    }

    /// Runs on to the next row, and says whether there is one.
    #[inline]
    pub fn step(&self, vm: &mut Vm) -> Outcome<bool> {
        let handle = self.handle();
        if handle.is_null() {
            return Err(fault(ffi::SQLITE_MISUSE, "the statement is empty, closed or already running"));
        }
        if !self.keeps_schema {
            self.database.empty_cache();
        }
        self.is_stepping.set(true);
        // SAFETY: the statement is live, and nothing else can reach it meanwhile.
        let code = self.database.enter(vm, || unsafe { ffi::sqlite3_step(handle) });
        self.is_stepping.set(false);
        match code.inspect_err(|_| self.reset())? {
            ffi::SQLITE_ROW => Ok(true),
            ffi::SQLITE_DONE => Ok(false),
            _ => Err((self.database.last_failure(), self.reset()).0),
        }
    }

    /// Positions count from one.
    pub fn bind(&self, position: i64, value: &Bound) -> Outcome<()> {
        let (handle, position, copied) = (self.handle(), position.try_into().unwrap_or(0), ffi::SQLITE_TRANSIENT());
        // SAFETY: the statement is live or null, and SQLite copies the bytes.
        self.database.check(unsafe {
            match value {
                Bound::Null => ffi::sqlite3_bind_null(handle, position),
                Bound::Int(int) => ffi::sqlite3_bind_int64(handle, position, *int),
                Bound::Float(float) => ffi::sqlite3_bind_double(handle, position, *float),
                Bound::Text(text) => ffi::sqlite3_bind_text64(
                    handle,
                    position,
                    text.as_ptr().cast(),
                    text.len() as u64,
                    copied,
                    ffi::SQLITE_UTF8 as u8,
                ),
                Bound::Blob(bytes) => {
                    ffi::sqlite3_bind_blob64(handle, position, bytes.as_ptr().cast(), bytes.len() as u64, copied)
                }
            }
        })
    }

    /// Zero if there is no such parameter.
    pub fn position_of(&self, name: &[u8]) -> i64 {
        // SAFETY: the statement is live or null.
        unsafe { ffi::sqlite3_bind_parameter_index(self.handle(), c_string(name).as_ptr()) }.into()
    }

    /// Null if there is no row, or no such column.
    #[inline]
    pub fn value(&self, column: usize) -> Value {
        // SAFETY: the statement is live or null. With no mutex, a column's value may be read as an argument's is.
        unsafe { value_at(ffi::sqlite3_column_value(self.handle(), column as c_int)) }
    }

    /// One of SQLite's five types.
    pub fn column_type(&self, column: usize) -> i64 {
        // SAFETY: the statement is live or null.
        unsafe { ffi::sqlite3_column_type(self.handle(), column.try_into().unwrap_or(-1)) }.into()
    }

    pub fn sql(&self) -> Option<Str> {
        // SAFETY: the statement is live or null.
        unsafe { text_at(ffi::sqlite3_sql(self.handle())) }
    }

    /// The SQL with the parameters written in.
    pub fn expanded_sql(&self) -> Option<Str> {
        // SAFETY: the statement is live or null, and the text is the caller's to free.
        unsafe {
            let text = ffi::sqlite3_expanded_sql(self.handle());
            (text_at(text), ffi::sqlite3_free(text.cast())).0
        }
    }

    pub fn set_explain_mode(&self, vm: &mut Vm, mode: i64) -> Result<bool> {
        let handle = self.handle();
        self.ticket.take();
        let was_stepping = self.is_stepping.replace(true);
        // SAFETY: the statement is live or null, and nothing else can reach it while it is prepared again.
        let code = self.database.enter(vm, || unsafe { ffi::sqlite3_stmt_explain(handle, mode as c_int) });
        self.is_stepping.set(was_stepping);
        Ok(code? == ffi::SQLITE_OK)
    }
}

/// Methods that pass the handle to one function of SQLite's, which answers a null one with zero or null.
macro_rules! forward {
    ($($name:ident($($column:ident)?) -> $type:ty = $function:ident, $convert:expr;)*) => {
        impl Query {$(
            pub fn $name(&self $(, $column: usize)?) -> $type {
                // SAFETY: the statement is live or null, and any text is copied at once.
                unsafe { $convert(ffi::$function(self.handle() $(, $column.try_into().unwrap_or(-1))?)) }
            }
        )*}
    };
}

forward! {
    reset() -> () = sqlite3_reset, |_| ();
    clear_bindings() -> () = sqlite3_clear_bindings, |_| ();
    parameter_count() -> i64 = sqlite3_bind_parameter_count, i64::from;
    column_count() -> usize = sqlite3_column_count, |count| count as usize;
    has_row() -> bool = sqlite3_data_count, |count| count > 0;
    is_read_only() -> bool = sqlite3_stmt_readonly, |flag| flag != 0;
    is_busy() -> bool = sqlite3_stmt_busy, |flag| flag != 0;
    explain_mode() -> i64 = sqlite3_stmt_isexplain, i64::from;
    column_name(column) -> Option<Str> = sqlite3_column_name, text_at;
    declared_type(column) -> Option<Str> = sqlite3_column_decltype, text_at;
    table_name(column) -> Option<Str> = sqlite3_column_table_name, text_at;
}

impl Drop for Query {
    fn drop(&mut self) {
        let unwanted = match self.ticket.take() {
            Some(ticket) => {
                self.reset();
                self.clear_bindings();
                self.database.cache.borrow_mut().give_back(ticket, self.statement)
            }
            None => Some(self.statement),
        };
        unwanted.into_iter().for_each(|statement| self.database.release(Part::Statement(statement)));
    }
}
