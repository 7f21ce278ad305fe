//! The class `PDO`.

use std::rc::Rc;

use hathi_vm::prelude::*;

use crate::driver::{Driver, Login};
use crate::session::Registry;
use crate::statement::{self, Handle};
use crate::{Callbacks, Session, attributes};

#[derive(Default, Trace)]
#[trace(finalizer = leaves_transaction_open)]
pub struct Pdo {
    #[trace(skip)]
    pub(crate) session: Option<Rc<Session>>,
    #[trace(skip)]
    pub(crate) statement_class: Option<ClassRef>,
    pub(crate) statement_arguments: Option<Array>,
    callbacks: Callbacks,
}

impl AsMut<Callbacks> for Pdo {
    fn as_mut(&mut self) -> &mut Callbacks {
        &mut self.callbacks
    }
}

fn exception(message: impl Into<String>) -> Error {
    Error::exception("PDOException", message)
}

fn descends(class: ClassRef, from: &str) -> bool {
    std::iter::successors(Some(class), |class| class.parent).any(|ancestor| ancestor.name == from)
}

/// The driver that a data source name asks for, and the rest of the name.
fn find_driver<'a>(vm: &mut Vm, dsn: &'a Str) -> Result<(&'static Driver, &'a [u8])> {
    let colon = dsn.iter().position(|&byte| byte == b':');
    let colon = colon.ok_or_else(|| exception("must be a valid data source name").about_argument(1))?;
    let driver = vm.state::<Registry>().drivers.iter().find(|driver| driver.name.as_bytes() == &dsn[..colon]);
    Ok((driver.ok_or_else(|| exception("could not find driver"))?, &dsn[colon + 1..]))
}

fn wrong_class(class: ClassRef, driver: &Driver, method: &str) -> Error {
    exception(format!(
        "{class}::{method}() cannot be used for connecting to the \"{}\" driver, either call {}::{method}() or PDO::{method}() instead",
        driver.name, driver.class
    ))
}

fn open(vm: &mut Vm, this: &Object, driver: &'static Driver, dsn: &Str, login: &Login<'_>) -> Result<()> {
    let session = Session::open(vm, driver, dsn, login)?;
    this.state_mut::<Pdo>().session = Some(session.clone());
    for (attribute, value) in login.options.iter() {
        let Key::Int(attribute) = attribute else { continue };
        if let Err(failure) = attributes::set(vm, this, &session, attribute, &value.deref_value(), 4) {
            session.settle::<()>(vm, Err(failure))?;
        }
    }
    Ok(())
}

fn not_empty(sql: &Str) -> Result<&Str> {
    if sql.is_empty() { Err(Error::argument(1, "must not be empty")) } else { Ok(sql) }
}

fn end_transaction(vm: &mut Vm, this: &Object, sql: &str) -> Result<bool> {
    let session = Session::of(vm, this)?;
    if !session.connection.is_in_transaction() {
        return Err(exception("There is no active transaction"));
    }
    let outcome = session.connection.exec(vm, sql.as_bytes());
    Ok(session.settle(vm, outcome)?.is_some())
}

/// Runs a method of a driver's class under the name that it had before there were such classes.
fn call_by_old_name(vm: &mut Vm, this: &Object, driver: &str, arguments: &[Value]) -> Result<Value> {
    let (actual, old) = (Session::of(vm, this)?.driver, vm.running_name());
    let name = old.split_once(driver).map_or("", |(_, name)| name);
    let method = vm.builtin_class(actual.class).methods.get_folded(name.as_bytes()).filter(|_| actual.name == driver);
    let method = method.ok_or_else(|| Error::error(format!("Call to undefined method {old}()")))?;
    vm.raise(Level::DEPRECATED, format!("Method {old}() is deprecated since 8.5, use {method}() instead"))?;
    vm.call_on(this, method, arguments.iter().cloned())
}

#[php_class(name = "PDO", uncloneable, not_serializable, tentative)]
impl Pdo {
    pub const PARAM_NULL: i64 = 0;
    pub const PARAM_BOOL: i64 = 5;
    pub const PARAM_INT: i64 = 1;
    pub const PARAM_STR: i64 = 2;
    pub const PARAM_LOB: i64 = 3;
    pub const PARAM_STMT: i64 = 4;
    pub const PARAM_INPUT_OUTPUT: i64 = 1 << 31;
    pub const PARAM_STR_NATL: i64 = 1 << 30;
    pub const PARAM_STR_CHAR: i64 = 1 << 29;
    pub const PARAM_EVT_ALLOC: i64 = 0;
    pub const PARAM_EVT_FREE: i64 = 1;
    pub const PARAM_EVT_EXEC_PRE: i64 = 2;
    pub const PARAM_EVT_EXEC_POST: i64 = 3;
    pub const PARAM_EVT_FETCH_PRE: i64 = 4;
    pub const PARAM_EVT_FETCH_POST: i64 = 5;
    pub const PARAM_EVT_NORMALIZE: i64 = 6;
    pub const FETCH_DEFAULT: i64 = 0;
    pub const FETCH_LAZY: i64 = 1;
    pub const FETCH_ASSOC: i64 = 2;
    pub const FETCH_NUM: i64 = 3;
    pub const FETCH_BOTH: i64 = 4;
    pub const FETCH_OBJ: i64 = 5;
    pub const FETCH_BOUND: i64 = 6;
    pub const FETCH_COLUMN: i64 = 7;
    pub const FETCH_CLASS: i64 = 8;
    pub const FETCH_INTO: i64 = 9;
    pub const FETCH_FUNC: i64 = 10;
    pub const FETCH_GROUP: i64 = 32;
    pub const FETCH_UNIQUE: i64 = 64;
    pub const FETCH_KEY_PAIR: i64 = 12;
    pub const FETCH_CLASSTYPE: i64 = 128;
    pub const FETCH_SERIALIZE: i64 = 512;
    pub const FETCH_PROPS_LATE: i64 = 256;
    pub const FETCH_NAMED: i64 = 11;
    pub const ATTR_AUTOCOMMIT: i64 = 0;
    pub const ATTR_PREFETCH: i64 = 1;
    pub const ATTR_TIMEOUT: i64 = 2;
    pub const ATTR_ERRMODE: i64 = 3;
    pub const ATTR_SERVER_VERSION: i64 = 4;
    pub const ATTR_CLIENT_VERSION: i64 = 5;
    pub const ATTR_SERVER_INFO: i64 = 6;
    pub const ATTR_CONNECTION_STATUS: i64 = 7;
    pub const ATTR_CASE: i64 = 8;
    pub const ATTR_CURSOR_NAME: i64 = 9;
    pub const ATTR_CURSOR: i64 = 10;
    pub const ATTR_ORACLE_NULLS: i64 = 11;
    pub const ATTR_PERSISTENT: i64 = 12;
    pub const ATTR_STATEMENT_CLASS: i64 = 13;
    pub const ATTR_FETCH_TABLE_NAMES: i64 = 14;
    pub const ATTR_FETCH_CATALOG_NAMES: i64 = 15;
    pub const ATTR_DRIVER_NAME: i64 = 16;
    pub const ATTR_STRINGIFY_FETCHES: i64 = 17;
    pub const ATTR_MAX_COLUMN_LEN: i64 = 18;
    pub const ATTR_EMULATE_PREPARES: i64 = 20;
    pub const ATTR_DEFAULT_FETCH_MODE: i64 = 19;
    pub const ATTR_DEFAULT_STR_PARAM: i64 = 21;
    pub const ERRMODE_SILENT: i64 = 0;
    pub const ERRMODE_WARNING: i64 = 1;
    pub const ERRMODE_EXCEPTION: i64 = 2;
    pub const CASE_NATURAL: i64 = 0;
    pub const CASE_LOWER: i64 = 2;
    pub const CASE_UPPER: i64 = 1;
    pub const NULL_NATURAL: i64 = 0;
    pub const NULL_EMPTY_STRING: i64 = 1;
    pub const NULL_TO_STRING: i64 = 2;
    const ERR_NONE: &str = "00000";
    pub const FETCH_ORI_NEXT: i64 = 0;
    pub const FETCH_ORI_PRIOR: i64 = 1;
    pub const FETCH_ORI_FIRST: i64 = 2;
    pub const FETCH_ORI_LAST: i64 = 3;
    pub const FETCH_ORI_ABS: i64 = 4;
    pub const FETCH_ORI_REL: i64 = 5;
    pub const CURSOR_FWDONLY: i64 = 0;
    pub const CURSOR_SCROLL: i64 = 1;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Sqlite::DETERMINISTIC instead"))]
    const SQLITE_DETERMINISTIC: i64 = 2048;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Sqlite::ATTR_OPEN_FLAGS instead"))]
    const SQLITE_ATTR_OPEN_FLAGS: i64 = 1000;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Sqlite::OPEN_READONLY instead"))]
    const SQLITE_OPEN_READONLY: i64 = 1;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Sqlite::OPEN_READWRITE instead"))]
    const SQLITE_OPEN_READWRITE: i64 = 2;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Sqlite::OPEN_CREATE instead"))]
    const SQLITE_OPEN_CREATE: i64 = 4;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Sqlite::ATTR_READONLY_STATEMENT instead"))]
    const SQLITE_ATTR_READONLY_STATEMENT: i64 = 1001;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Sqlite::ATTR_EXTENDED_RESULT_CODES instead"))]
    const SQLITE_ATTR_EXTENDED_RESULT_CODES: i64 = 1002;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Pgsql::ATTR_DISABLE_PREPARES instead"))]
    const PGSQL_ATTR_DISABLE_PREPARES: i64 = 1000;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Mysql::ATTR_USE_BUFFERED_QUERY instead"))]
    const MYSQL_ATTR_USE_BUFFERED_QUERY: i64 = 1000;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Mysql::ATTR_LOCAL_INFILE instead"))]
    const MYSQL_ATTR_LOCAL_INFILE: i64 = 1001;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Mysql::ATTR_INIT_COMMAND instead"))]
    const MYSQL_ATTR_INIT_COMMAND: i64 = 1002;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Mysql::ATTR_COMPRESS instead"))]
    const MYSQL_ATTR_COMPRESS: i64 = 1003;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Mysql::ATTR_DIRECT_QUERY instead"))]
    const MYSQL_ATTR_DIRECT_QUERY: i64 = 1004;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Mysql::ATTR_FOUND_ROWS instead"))]
    const MYSQL_ATTR_FOUND_ROWS: i64 = 1005;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Mysql::ATTR_IGNORE_SPACE instead"))]
    const MYSQL_ATTR_IGNORE_SPACE: i64 = 1006;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Mysql::ATTR_SSL_KEY instead"))]
    const MYSQL_ATTR_SSL_KEY: i64 = 1007;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Mysql::ATTR_SSL_CERT instead"))]
    const MYSQL_ATTR_SSL_CERT: i64 = 1008;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Mysql::ATTR_SSL_CA instead"))]
    const MYSQL_ATTR_SSL_CA: i64 = 1009;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Mysql::ATTR_SSL_CAPATH instead"))]
    const MYSQL_ATTR_SSL_CAPATH: i64 = 1010;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Mysql::ATTR_SSL_CIPHER instead"))]
    const MYSQL_ATTR_SSL_CIPHER: i64 = 1011;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Mysql::ATTR_SERVER_PUBLIC_KEY instead"))]
    const MYSQL_ATTR_SERVER_PUBLIC_KEY: i64 = 1012;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Mysql::ATTR_MULTI_STATEMENTS instead"))]
    const MYSQL_ATTR_MULTI_STATEMENTS: i64 = 1013;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Mysql::ATTR_SSL_VERIFY_SERVER_CERT instead"))]
    const MYSQL_ATTR_SSL_VERIFY_SERVER_CERT: i64 = 1014;
    #[php(deprecated(since = "8.5", note = "use Pdo\\Mysql::ATTR_LOCAL_INFILE_DIRECTORY instead"))]
    const MYSQL_ATTR_LOCAL_INFILE_DIRECTORY: i64 = 1015;

    /// A persistent connection outlives its object, and must not keep that object's transaction.
    fn leaves_transaction_open(&self) -> bool {
        // The registry is the one other holder.
        self.session.as_ref().is_some_and(|session| {
            session.is_persistent && Rc::strong_count(session) == 2 && session.connection.is_in_transaction()
        })
    }

    #[php(hook)]
    fn destroy(vm: &mut Vm, this: &Object) -> Result<()> {
        let is_open = this.state::<Pdo>().leaves_transaction_open();
        if is_open { end_transaction(vm, this, "ROLLBACK").map(drop) } else { Ok(()) }
    }

    fn __construct(
        vm: &mut Vm,
        this: &Object,
        dsn: &Str,
        #[default(null)] username: Option<&Str>,
        #[default(null)]
        #[sensitive]
        password: Option<&Str>,
        #[default(null)] options: Option<&Array>,
    ) -> Result<()> {
        let ((driver, source), class) = (find_driver(vm, dsn)?, vm.class_of(this));
        if vm.state::<Registry>().drivers.iter().any(|other| other.name != driver.name && descends(class, other.class))
        {
            return Err(wrong_class(class, driver, "__construct"));
        }
        open(
            vm,
            this,
            driver,
            dsn,
            &Login { source, user: username, password, options: options.unwrap_or(&Array::new()) },
        )
    }

    #[php(firm, returns = "static")]
    fn connect(
        vm: &mut Vm,
        class: ClassRef,
        dsn: &Str,
        #[default(null)] username: Option<&Str>,
        #[default(null)]
        #[sensitive]
        password: Option<&Str>,
        #[default(null)] options: Option<&Array>,
    ) -> Result<Object> {
        let (driver, source) = find_driver(vm, dsn)?;
        let class = if class.parent.is_none() { vm.builtin_class(driver.class) } else { class };
        if !descends(class, driver.class) {
            return Err(wrong_class(class, driver, "connect"));
        }
        let this = vm.instantiate(class)?;
        open(
            vm,
            &this,
            driver,
            dsn,
            &Login { source, user: username, password, options: options.unwrap_or(&Array::new()) },
        )?;
        Ok(this)
    }

    fn begin_transaction(vm: &mut Vm, this: &Object) -> Result<bool> {
        let session = Session::of(vm, this)?;
        if session.connection.is_in_transaction() {
            return Err(exception("There is already an active transaction"));
        }
        let outcome = session.connection.exec(vm, session.connection.begin_statement().as_bytes());
        Ok(session.settle(vm, outcome)?.is_some())
    }

    fn commit(vm: &mut Vm, this: &Object) -> Result<bool> {
        end_transaction(vm, this, "COMMIT")
    }

    fn error_code(vm: &mut Vm, this: &Object) -> Result<Option<Str>> {
        Ok(Session::of(vm, this)?.status.borrow().code().map(Str::from))
    }

    fn error_info(vm: &mut Vm, this: &Object) -> Result<Array> {
        Ok(Session::of(vm, this)?.status.borrow().info())
    }

    #[php(or_false)]
    fn exec(vm: &mut Vm, this: &Object, statement: &Str) -> Result<Option<i64>> {
        let (sql, session) = (not_empty(statement)?, Session::of(vm, this)?);
        let outcome = session.connection.exec(vm, sql);
        session.settle(vm, outcome)
    }

    fn get_attribute(vm: &mut Vm, this: &Object, attribute: i64) -> Result<Value> {
        let session = Session::of(vm, this)?;
        let outcome = attributes::get(vm, this, &session, attribute);
        Ok(session.settle(vm, outcome)?.unwrap_or(Value::FALSE))
    }

    fn get_available_drivers(vm: &mut Vm) -> Array {
        pdo_drivers(vm)
    }

    fn in_transaction(vm: &mut Vm, this: &Object) -> Result<bool> {
        Ok(Session::of(vm, this)?.connection.is_in_transaction())
    }

    #[php(or_false)]
    fn last_insert_id(vm: &mut Vm, this: &Object, #[default(null)] name: Option<&Str>) -> Result<Option<Str>> {
        let session = Session::of(vm, this)?;
        let outcome = session.connection.last_insert_id(vm, name);
        session.settle(vm, outcome)
    }

    #[php(or_false, returns = "PDOStatement|false")]
    fn prepare(vm: &mut Vm, this: &Object, query: &Str, #[default([])] options: &Array) -> Result<Option<Object>> {
        statement::create(vm, this, not_empty(query)?, options, |_, _| Ok(()))
    }

    #[php(or_false, returns = "PDOStatement|false")]
    fn query(
        vm: &mut Vm,
        this: &Object,
        query: &Str,
        #[default(null)] fetch_mode: Option<i64>,
        fetch_mode_args: &[Value],
    ) -> Result<Option<Object>> {
        statement::create(vm, this, not_empty(query)?, &Array::new(), |vm, handle: &Handle| {
            fetch_mode.map(|mode| handle.set_mode(vm, mode, fetch_mode_args, 2)).transpose()?;
            handle.execute(vm)
        })
    }

    #[php(or_false)]
    fn quote(
        vm: &mut Vm,
        this: &Object,
        string: &Str,
        #[default(Self::PARAM_STR, "PDO::PARAM_STR")] r#type: i64,
    ) -> Result<Option<Str>> {
        let session = Session::of(vm, this)?;
        session.settle(vm, session.connection.quote(string, r#type))
    }

    fn roll_back(vm: &mut Vm, this: &Object) -> Result<bool> {
        end_transaction(vm, this, "ROLLBACK")
    }

    fn set_attribute(vm: &mut Vm, this: &Object, attribute: i64, value: &Value) -> Result<bool> {
        let session = Session::of(vm, this)?;
        let outcome = attributes::set(vm, this, &session, attribute, value, 2);
        Ok(session.settle(vm, outcome)? == Some(true))
    }

    #[php(returns = "", alias = "sqliteCreateAggregate, sqliteCreateCollation")]
    fn sqlite_create_function(vm: &mut Vm, this: &Object, args: &[Value]) -> Result<Value> {
        call_by_old_name(vm, this, "sqlite", args)
    }

    #[php(
        returns = "",
        alias = "pgsqlCopyFromArray, pgsqlCopyFromFile, pgsqlCopyToArray, pgsqlCopyToFile, pgsqlLOBCreate, pgsqlLOBOpen, pgsqlLOBUnlink, pgsqlGetNotify"
    )]
    fn pgsql_get_pid(vm: &mut Vm, this: &Object, args: &[Value]) -> Result<Value> {
        call_by_old_name(vm, this, "pgsql", args)
    }
}

#[php_function]
fn pdo_drivers(vm: &mut Vm) -> Array {
    vm.state::<Registry>().drivers.iter().map(|driver| Value::from(driver.name)).collect()
}

php_exports! {
    functions: pdo_drivers;
    classes: Pdo;
}
