//! The class `SQLite3`.

use std::rc::Rc;

use hathi_ext_pdo::{Callbacks, Closable, Failure, Fault, Outcome, RowKeys, close_at_exit};
use hathi_vm::prelude::*;

use super::result::{self, Rows};
use super::statement::Stmt;
use super::*;
use crate::callbacks;
use crate::engine::{self, Database, Flavour, Query};

#[derive(Default, Trace)]
pub(super) struct Sqlite3 {
    #[trace(skip)]
    database: Option<Rc<Database>>,
    throws: bool,
    callbacks: Callbacks,
}

impl AsMut<Callbacks> for Sqlite3 {
    fn as_mut(&mut self) -> &mut Callbacks {
        &mut self.callbacks
    }
}

fn ever_opened(this: &Object) -> Result<Rc<Database>> {
    this.state::<Sqlite3>().database.clone().ok_or_else(|| closed("SQLite3"))
}

fn database(this: &Object) -> Result<Rc<Database>> {
    ever_opened(this).and_then(|database| if database.is_open() { Ok(database) } else { Err(closed("SQLite3")) })
}

/// Warns of a fault after `prefix`, or throws it if the database has been asked to.
pub(super) fn settle<T>(vm: &mut Vm, this: &Object, prefix: &str, outcome: Outcome<T>) -> Result<Option<T>> {
    let Fault { code, message, .. } = match outcome {
        Ok(result) => return Ok(Some(result)),
        Err(Failure::Thrown(error)) => return Err(error),
        Err(Failure::Fault(fault)) => fault,
    };
    let (message, complaint) = (format!("{prefix}{message}"), ever_opened(this)?.complaint.take());
    if !this.state::<Sqlite3>().throws {
        return complaint.into_iter().chain([message]).try_for_each(|message| vm.warning(message)).map(|()| None);
    }
    let (class, error) = (
        vm.builtin_class("SQLite3Exception"),
        Error::exception("SQLite3Exception", message).with_code(code.unwrap_or(0)),
    );
    Err(match complaint {
        Some(complaint) => error.with_previous(vm.construct(class, [complaint.into()])?),
        None => error,
    })
}

pub(super) fn complain(vm: &mut Vm, this: &Object, message: impl Into<String>) -> Result<bool> {
    settle::<()>(vm, this, "", Err(Fault::misuse("", message).into())).map(|_| false)
}

/// `None` for empty SQL too.
pub(super) fn prepare(vm: &mut Vm, this: &Object, sql: &Str) -> Result<Option<Query>> {
    let database = database(this)?;
    if sql.is_empty() {
        return Ok(None);
    }
    let outcome = Query::new(vm, &database, sql);
    settle(vm, this, "Unable to prepare statement: ", outcome)
}

/// Prepares SQL for its rows. If nobody wants those, it is all run at once instead.
fn prepare_unless_unused(vm: &mut Vm, this: &Object, sql: &Str) -> Result<Option<Query>> {
    if vm.running_frames().nth(1).is_some_and(|caller| caller.discards_result()) {
        return Sqlite3::exec(vm, this, sql).map(|_| None);
    }
    prepare(vm, this, sql)
}

#[php_class(name = "SQLite3", uncloneable, not_serializable, tentative)]
impl Sqlite3 {
    const OK: i64 = 0;
    const DENY: i64 = 1;
    const IGNORE: i64 = 2;
    const CREATE_INDEX: i64 = 1;
    const CREATE_TABLE: i64 = 2;
    const CREATE_TEMP_INDEX: i64 = 3;
    const CREATE_TEMP_TABLE: i64 = 4;
    const CREATE_TEMP_TRIGGER: i64 = 5;
    const CREATE_TEMP_VIEW: i64 = 6;
    const CREATE_TRIGGER: i64 = 7;
    const CREATE_VIEW: i64 = 8;
    const DELETE: i64 = 9;
    const DROP_INDEX: i64 = 10;
    const DROP_TABLE: i64 = 11;
    const DROP_TEMP_INDEX: i64 = 12;
    const DROP_TEMP_TABLE: i64 = 13;
    const DROP_TEMP_TRIGGER: i64 = 14;
    const DROP_TEMP_VIEW: i64 = 15;
    const DROP_TRIGGER: i64 = 16;
    const DROP_VIEW: i64 = 17;
    const INSERT: i64 = 18;
    const PRAGMA: i64 = 19;
    const READ: i64 = 20;
    const SELECT: i64 = 21;
    const TRANSACTION: i64 = 22;
    const UPDATE: i64 = 23;
    const ATTACH: i64 = 24;
    const DETACH: i64 = 25;
    const ALTER_TABLE: i64 = 26;
    const REINDEX: i64 = 27;
    const ANALYZE: i64 = 28;
    const CREATE_VTABLE: i64 = 29;
    const DROP_VTABLE: i64 = 30;
    const FUNCTION: i64 = 31;
    const SAVEPOINT: i64 = 32;
    const COPY: i64 = 0;
    const RECURSIVE: i64 = 33;

    fn __construct(
        vm: &mut Vm,
        this: &Object,
        filename: &Str,
        #[default(SQLITE3_OPEN_READWRITE | SQLITE3_OPEN_CREATE)] flags: i64,
        #[default("")] encryption_key: &[u8],
    ) -> Result<()> {
        Self::open(vm, this, filename, flags, encryption_key)
    }

    /// As in PHP's usual builds, SQLite has no cipher, and the key is not used.
    fn open(
        vm: &mut Vm,
        this: &Object,
        filename: &Str,
        #[default(SQLITE3_OPEN_READWRITE | SQLITE3_OPEN_CREATE)] flags: i64,
        #[default("")] _encryption_key: &[u8],
    ) -> Result<()> {
        hathi_ext_files::path_argument(1, filename)?;
        if database(this).is_ok() {
            return Err(Error::exception("Exception", "Already initialised DB Object"));
        }
        // This class takes no URIs.
        let path = [if filename.starts_with(b"file:") { &b"./"[..] } else { b"" }, filename].concat();
        crate::confinement::check(vm, &path, "Exception")?;
        let database = Database::open(vm, &path, flags, Flavour::Sqlite3).map_err(|failure| match failure {
            Failure::Fault(fault) => {
                Error::exception("Exception", format!("Unable to open database: {}", fault.message))
            }
            Failure::Thrown(error) => error,
        })?;
        if vm.ini_flag("sqlite3.defensive") {
            database.make_defensive();
        }
        close_at_exit(vm, Rc::downgrade(&(database.clone() as Rc<dyn Closable>)));
        this.state_mut::<Self>().database = Some(database);
        Ok(())
    }

    fn close(vm: &mut Vm, this: &Object) -> Result<bool> {
        match database(this) {
            Ok(database) if database.is_busy() => complain(
                vm,
                this,
                "Unable to close database: unable to close due to unfinalized statements or unfinished backups",
            ),
            database => {
                database.iter().for_each(|database| database.close());
                Ok(true)
            }
        }
    }

    fn version() -> Array {
        let (text, number) = engine::version();
        Array::from_iter([("versionString", Value::from(text)), ("versionNumber", number.into())])
    }

    #[php(name = "lastInsertRowID")]
    fn last_insert_row_id(this: &Object) -> Result<i64> {
        Ok(database(this)?.last_row_id())
    }

    fn last_error_code(this: &Object) -> Result<i64> {
        ever_opened(this).map(|database| if database.is_open() { database.error_code().into() } else { 0 })
    }

    fn last_extended_error_code(this: &Object) -> Result<i64> {
        ever_opened(this).map(|database| if database.is_open() { database.extended_error_code().into() } else { 0 })
    }

    fn last_error_msg(this: &Object) -> Result<Str> {
        ever_opened(this).map(|database| if database.is_open() { database.error_message() } else { Str::empty() })
    }

    fn changes(this: &Object) -> Result<i64> {
        Ok(database(this)?.changes())
    }

    fn busy_timeout(this: &Object, milliseconds: i64) -> Result<bool> {
        database(this)?.set_busy_timeout(milliseconds);
        Ok(true)
    }

    fn load_extension(vm: &mut Vm, this: &Object, name: &Str) -> Result<bool> {
        let database = database(this)?;
        let Some(directory) = vm.ini("sqlite3.extension_dir").filter(|directory| !directory.is_empty()) else {
            return complain(vm, this, "SQLite Extensions are disabled");
        };
        if name.is_empty() {
            return Err(Error::argument(1, "must not be empty"));
        }
        let wanted = Str::concat(&[&directory, b"/", name])?;
        let [directory, path] = [&directory, &wanted].map(|path| std::fs::canonicalize(hathi_ext_files::as_path(path)));
        let (Ok(directory), Ok(path)) = (directory, path) else {
            return complain(vm, this, format!("Unable to load extension at '{wanted}'"));
        };
        if !path.starts_with(directory) {
            return complain(vm, this, "Unable to open extensions outside the defined directory");
        }
        database
            .load_extension(path.as_os_str().as_encoded_bytes())
            .map_or_else(|message| complain(vm, this, message.to_string()), |()| Ok(true))
    }

    fn backup(
        vm: &mut Vm,
        this: &Object,
        #[ty("SQLite3")] destination: &Object,
        #[default("main")] source_database: &[u8],
        #[default("main")] destination_database: &[u8],
    ) -> Result<bool> {
        hathi_ext_files::path_argument(2, source_database)
            .and(hathi_ext_files::path_argument(3, destination_database))?;
        let outcome = database(this)?.copy_to(source_database, &*database(destination)?, destination_database);
        outcome.map_or_else(|cause| complain(vm, this, format!("Backup failed: {cause}")), |()| Ok(true))
    }

    fn escape_string(string: &Str) -> Str {
        Str::new(&engine::escaped(hathi_vm::hathi_ops::up_to_nul(string)))
    }

    #[php(or_false, returns = "SQLite3Stmt|false")]
    fn prepare(vm: &mut Vm, this: &Object, query: &Str) -> Result<Option<Object>> {
        prepare(vm, this, query)?.map(|query| Stmt::wrap(vm, this, query)).transpose()
    }

    fn exec(vm: &mut Vm, this: &Object, query: &Str) -> Result<bool> {
        let outcome = database(this)?.exec(vm, query);
        Ok(settle(vm, this, "", outcome)?.is_some())
    }

    #[php(or_false, returns = "SQLite3Result|false")]
    fn query(vm: &mut Vm, this: &Object, query: &Str) -> Result<Option<Object>> {
        let Some(query) = prepare_unless_unused(vm, this, query)? else { return Ok(None) };
        let statement = Stmt::wrap(vm, this, query)?;
        Rows::start(vm, &statement)
    }

    fn query_single(vm: &mut Vm, this: &Object, query: &Str, #[default(false)] entire_row: bool) -> Result<Value> {
        let Some(query) = prepare_unless_unused(vm, this, query)? else { return Ok(Value::FALSE) };
        let outcome = query.step(vm);
        Ok(match (settle(vm, this, EXECUTING, outcome)?, entire_row) {
            (None, _) => Value::FALSE,
            (Some(true), true) => result::shape(&query, RowKeys::Names).row(|column| query.value(column)).into(),
            (Some(false), true) => Array::new().into(),
            (Some(_), false) => query.value(0),
        })
    }

    fn create_function(
        this: &Object,
        name: &Str,
        callback: Callable,
        #[default(-1)] arg_count: i64,
        #[default(0)] flags: i64,
    ) -> Result<bool> {
        Ok(!name.is_empty()
            && callbacks::define_function::<Self>((this, &*database(this)?), name, (callback, None), arg_count, flags))
    }

    fn create_aggregate(
        this: &Object,
        name: &Str,
        step_callback: Callable,
        final_callback: Callable,
        #[default(-1)] arg_count: i64,
    ) -> Result<bool> {
        let both = (step_callback, Some(final_callback));
        Ok(!name.is_empty() && callbacks::define_function::<Self>((this, &*database(this)?), name, both, arg_count, 0))
    }

    fn create_collation(this: &Object, name: &Str, callback: Callable) -> Result<bool> {
        Ok(!name.is_empty() && callbacks::define_collation::<Self>(this, &*database(this)?, name, callback))
    }

    #[php(returns = "", or_false)]
    fn open_blob(
        vm: &mut Vm,
        this: &Object,
        table: &Str,
        column: &Str,
        rowid: i64,
        #[name("database")]
        #[default("main")]
        schema: &[u8],
        #[default(SQLITE3_OPEN_READONLY)] flags: i64,
    ) -> Result<Option<Resource>> {
        hathi_ext_files::path_argument(4, schema)?;
        let outcome = database(this)?.open_blob(vm, [schema, table, column], rowid, flags);
        settle(vm, this, "Unable to open blob: ", outcome)
    }

    fn enable_exceptions(vm: &mut Vm, this: &Object, #[default(false)] enable: bool) -> Result<bool> {
        if !enable {
            vm.deprecated("Use of warnings for SQLite3 is deprecated")?;
        }
        Ok(std::mem::replace(&mut this.state_mut::<Self>().throws, enable))
    }

    fn enable_extended_result_codes(this: &Object, #[default(true)] enable: bool) -> Result<bool> {
        let database = ever_opened(this)?;
        database.use_extended_codes(enable);
        Ok(database.is_open())
    }

    fn set_authorizer(this: &Object, callback: Option<Callable>) -> Result<bool> {
        callbacks::set_authorizer::<Self>(this, &*database(this)?, callback);
        Ok(true)
    }
}

#[php_class(name = "SQLite3Exception", extends = "Exception", stateless, strict_properties)]
struct Sqlite3Exception;

php_exports! {
    classes: Sqlite3Exception, Sqlite3;
    constants:
        SQLITE3_ASSOC, SQLITE3_NUM, SQLITE3_BOTH, SQLITE3_INTEGER, SQLITE3_FLOAT, SQLITE3_TEXT, SQLITE3_BLOB, SQLITE3_NULL,
        SQLITE3_OPEN_READONLY, SQLITE3_OPEN_READWRITE, SQLITE3_OPEN_CREATE, SQLITE3_DETERMINISTIC;
    settings: #[system] "sqlite3.extension_dir", "sqlite3.defensive" = "1";
}
