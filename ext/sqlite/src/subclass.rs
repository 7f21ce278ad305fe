//! The class `Pdo\Sqlite`.

use std::rc::Rc;

use hathi_ext_pdo::{Failure, Pdo, Session};
use hathi_vm::prelude::*;

use crate::callbacks;
use crate::driver::SqliteConnection;
use crate::engine::Database;

pub(crate) struct Sqlite;

fn database(vm: &Vm, this: &Object) -> Result<Rc<Database>> {
    Ok(Session::of(vm, this)?.connection::<SqliteConnection>()?.database.clone())
}

#[php_class(name = "Pdo\\Sqlite", extends = "PDO", stateless, not_serializable, strict_properties)]
impl Sqlite {
    pub const DETERMINISTIC: i64 = 2048;
    pub const OPEN_READONLY: i64 = 1;
    pub const OPEN_READWRITE: i64 = 2;
    pub const OPEN_CREATE: i64 = 4;
    pub const ATTR_OPEN_FLAGS: i64 = 1000;
    pub const ATTR_READONLY_STATEMENT: i64 = 1001;
    pub const ATTR_EXTENDED_RESULT_CODES: i64 = 1002;
    pub const ATTR_BUSY_STATEMENT: i64 = 1003;
    pub const ATTR_EXPLAIN_STATEMENT: i64 = 1004;
    pub const ATTR_TRANSACTION_MODE: i64 = 1005;
    pub const TRANSACTION_MODE_DEFERRED: i64 = 0;
    pub const TRANSACTION_MODE_IMMEDIATE: i64 = 1;
    pub const TRANSACTION_MODE_EXCLUSIVE: i64 = 2;
    pub const EXPLAIN_MODE_PREPARED: i64 = 0;
    pub const EXPLAIN_MODE_EXPLAIN: i64 = 1;
    pub const EXPLAIN_MODE_EXPLAIN_QUERY_PLAN: i64 = 2;
    pub const OK: i64 = 0;
    pub const DENY: i64 = 1;
    pub const IGNORE: i64 = 2;

    fn create_aggregate(
        vm: &mut Vm,
        this: &Object,
        name: &Str,
        step: Callable,
        finalize: Callable,
        #[default(-1)] num_args: i64,
    ) -> Result<bool> {
        Ok(callbacks::define_function::<Pdo>((this, &*database(vm, this)?), name, (step, Some(finalize)), num_args, 0))
    }

    fn create_collation(vm: &mut Vm, this: &Object, name: &Str, callback: Callable) -> Result<bool> {
        Ok(callbacks::define_collation::<Pdo>(this, &*database(vm, this)?, name, callback))
    }

    fn create_function(
        vm: &mut Vm,
        this: &Object,
        #[name("function_name")] name: &Str,
        callback: Callable,
        #[name("num_args")]
        #[default(-1)]
        arguments: i64,
        #[default(0)] flags: i64,
    ) -> Result<bool> {
        Ok(callbacks::define_function::<Pdo>((this, &*database(vm, this)?), name, (callback, None), arguments, flags))
    }

    fn load_extension(vm: &mut Vm, this: &Object, name: &Str) -> Result<()> {
        if name.is_empty() {
            return Err(Error::argument(1, "must not be empty"));
        }
        let refusal = |name: &dyn std::fmt::Display| {
            Error::exception("PDOException", format!("Unable to load extension \"{name}\""))
        };
        let path = std::fs::canonicalize(hathi_ext_files::as_path(name)).map_err(|_| refusal(name))?;
        database(vm, this)?.load_extension(path.as_os_str().as_encoded_bytes()).map_err(|message| refusal(&message))
    }

    #[php(returns = "", or_false)]
    fn open_blob(
        vm: &mut Vm,
        this: &Object,
        table: &Str,
        column: &Str,
        rowid: i64,
        #[default("main")] dbname: Option<&Str>,
        #[default(Self::OPEN_READONLY, "Pdo\\Sqlite::OPEN_READONLY")] flags: i64,
    ) -> Result<Option<Resource>> {
        match database(vm, this)?.open_blob(vm, [dbname.map_or(b"main", |name| name), table, column], rowid, flags) {
            Ok(stream) => Ok(Some(stream)),
            Err(Failure::Fault(fault)) => {
                vm.raise(Level::WARNING, format!("Unable to open blob: {}", fault.message)).map(|()| None)
            }
            Err(Failure::Thrown(error)) => Err(error),
        }
    }

    fn set_authorizer(vm: &mut Vm, this: &Object, callback: Option<Callable>) -> Result<()> {
        database(vm, this).map(|database| callbacks::set_authorizer::<Pdo>(this, &database, callback))
    }
}

php_exports! { classes: Sqlite; }
