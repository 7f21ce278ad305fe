//! The class `Pdo\Pgsql`.

use std::rc::Rc;
use std::time::Duration;

use hathi_ext_pdo::driver::Connection;
use hathi_ext_pdo::{Callbacks, Outcome, Pdo, Session};
use hathi_vm::prelude::*;

use crate::connection::PgConnection;
use crate::large_object;
use crate::server::Until;

pub(crate) struct Pgsql;

/// `None` after a fault that the error mode does not throw.
fn attempt<T>(
    vm: &mut Vm,
    this: &Object,
    work: impl FnOnce(&mut Vm, &Rc<PgConnection>) -> Outcome<T>,
) -> Result<Option<T>> {
    let session = Session::of(vm, this)?;
    let outcome = work(vm, &session.connection()?);
    session.settle(vm, outcome)
}

/// The table and the fields are SQL, as in PHP.
struct Copying<'a> {
    table: &'a Str,
    separator: &'a [u8],
    null: &'a [u8],
    fields: Option<&'a Str>,
}

impl Copying<'_> {
    /// `data` is what goes to the table; without it, the table's lines come back.
    fn run(&self, vm: &mut Vm, this: &Object, data: Option<&[u8]>) -> Result<Option<Array>> {
        attempt(vm, this, |vm, connection| {
            let fields = self.fields.map_or(Vec::new(), |fields| [b" (", &fields[..], b")"].concat());
            let direction: &[u8] = if data.is_some() { b" FROM STDIN" } else { b" TO STDOUT" };
            let separator = connection.quote(self.separator.get(..1).unwrap_or(b"\t"), Pdo::PARAM_STR)?;
            // PHP puts this between E' and ', so a backslash escapes in it.
            let mut bytes = self.null.iter().copied();
            let null: Vec<_> = std::iter::from_fn(|| {
                bytes.next().and_then(|byte| if byte == b'\\' { bytes.next() } else { Some(byte) })
            })
            .collect();
            let null = connection.quote(&null, Pdo::PARAM_STR)?;
            let sql = Str::concat(&[
                b"COPY ",
                self.table,
                &fields,
                direction,
                b" WITH DELIMITER ",
                &separator,
                b" NULL AS ",
                &null,
            ])?;
            let mut lines = connection.talk(vm, |server| {
                server.run(&sql, |request| request.query(&sql), data.map_or(Until::End, Until::Copied))
            })?;
            Ok(Array::list(lines.len(), |row| (lines.select(row), lines.value(0)).1))
        })
    }
}

fn large_object_id(text: &Str) -> Option<i64> {
    str::from_utf8(text).ok()?.parse::<u32>().ok().map(i64::from)
}

#[php_class(name = "Pdo\\Pgsql", extends = "PDO", stateless, not_serializable, strict_properties)]
impl Pgsql {
    pub const ATTR_DISABLE_PREPARES: i64 = 1000;
    pub const ATTR_RESULT_MEMORY_SIZE: i64 = 1001;

    fn escape_identifier(input: &Str) -> Result<Str> {
        hathi_ext_files::path_argument(1, input)?;
        Ok(Str::concat(&[b"\"", &input.split(|&byte| byte == b'"').collect::<Vec<_>>().join(&b"\"\""[..]), b"\""])?)
    }

    fn copy_from_array(
        vm: &mut Vm,
        this: &Object,
        table_name: &Str,
        #[ty("Traversable|array")] rows: &Value,
        #[default("\t")] separator: &[u8],
        #[default("\\\\N")] null_as: &[u8],
        #[default(null)] fields: Option<&Str>,
    ) -> Result<bool> {
        if rows.as_array().is_some_and(Array::is_empty) {
            return Err(Error::argument(2, "must not be empty"));
        }
        let mut data = StrBuf::new();
        vm.iterate(rows, |vm, _, row| {
            let row = vm.to_str(&row)?;
            data.append(&row)?;
            data.append(if row.ends_with(b"\n") { b"" } else { b"\n" })?;
            Ok(std::ops::ControlFlow::Continue(()))
        })?;
        Ok(Copying { table: table_name, separator, null: null_as, fields }.run(vm, this, Some(&data))?.is_some())
    }

    fn copy_from_file(
        vm: &mut Vm,
        this: &Object,
        table_name: &Str,
        filename: &Str,
        #[default("\t")] separator: &[u8],
        #[default("\\\\N")] null_as: &[u8],
        #[default(null)] fields: Option<&Str>,
    ) -> Result<bool> {
        let Some(data) = hathi_ext_files::read_file(vm, 2, filename)? else { return Ok(false) };
        Ok(Copying { table: table_name, separator, null: null_as, fields }.run(vm, this, Some(&data))?.is_some())
    }

    #[php(or_false)]
    fn copy_to_array(
        vm: &mut Vm,
        this: &Object,
        table_name: &Str,
        #[default("\t")] separator: &[u8],
        #[default("\\\\N")] null_as: &[u8],
        #[default(null)] fields: Option<&Str>,
    ) -> Result<Option<Array>> {
        Copying { table: table_name, separator, null: null_as, fields }.run(vm, this, None)
    }

    fn copy_to_file(
        vm: &mut Vm,
        this: &Object,
        table_name: &Str,
        filename: &Str,
        #[default("\t")] separator: &[u8],
        #[default("\\\\N")] null_as: &[u8],
        #[default(null)] fields: Option<&Str>,
    ) -> Result<bool> {
        let Some(lines) = Self::copy_to_array(vm, this, table_name, separator, null_as, fields)? else {
            return Ok(false);
        };
        Ok(vm.call_function("file_put_contents", [filename.into(), lines.into()])?.as_int().is_some())
    }

    #[php(or_false)]
    fn lob_create(vm: &mut Vm, this: &Object) -> Result<Option<Str>> {
        let oid =
            attempt(vm, this, |vm, connection| connection.talk(vm, |server| server.ask("SELECT lo_create(0)", &[])))?;
        oid.map(|oid| vm.to_str(&oid)).transpose()
    }

    #[php(returns = "", or_false)]
    fn lob_open(vm: &mut Vm, this: &Object, oid: &Str, #[default("rb")] mode: &[u8]) -> Result<Option<Resource>> {
        let Some(oid) = large_object_id(oid) else { return Ok(None) };
        attempt(vm, this, |vm, connection| large_object::open(vm, connection, oid, mode))
    }

    fn lob_unlink(vm: &mut Vm, this: &Object, oid: &Str) -> Result<bool> {
        let Some(sql) = large_object_id(oid).map(|oid| format!("SELECT lo_unlink({oid})")) else { return Ok(false) };
        Ok(attempt(vm, this, |vm, connection| connection.exec(vm, sql.as_bytes()))?.is_some())
    }

    #[php(or_false)]
    fn get_notify(
        vm: &mut Vm,
        this: &Object,
        #[default(Pdo::FETCH_DEFAULT, "PDO::FETCH_DEFAULT")] fetch_mode: i64,
        #[default(0)] timeout_milliseconds: i64,
    ) -> Result<Option<Array>> {
        let mode =
            if fetch_mode == Pdo::FETCH_DEFAULT { Session::of(vm, this)?.default_fetch_mode() } else { fetch_mode };
        if ![Pdo::FETCH_BOTH, Pdo::FETCH_ASSOC, Pdo::FETCH_NUM].contains(&mode) {
            return Err(Error::argument(1, "must be one of PDO::FETCH_BOTH, PDO::FETCH_ASSOC, or PDO::FETCH_NUM"));
        }
        let wait = timeout_milliseconds
            .try_into()
            .map(Duration::from_millis)
            .map_err(|_| Error::argument(2, "must be greater than or equal to 0"))?;
        vm.flush_output()?;
        let next = attempt(vm, this, |vm, connection| {
            let listen = |time| {
                let mut server = connection.server.borrow_mut();
                server.listen(time).map(|()| server.notifications.pop_front()).transpose()
            };
            Ok(vm.idle(Some(wait), listen).transpose()?)
        })?;
        Ok(next.flatten().map(|notification| {
            let payload = Some(notification.payload).filter(|payload| !payload.is_empty());
            let parts = [("message", notification.channel.into()), ("pid", i64::from(notification.pid).into())];
            let named: Array =
                parts.into_iter().chain(payload.map(|payload| ("payload", Value::from(payload)))).collect();
            let mut row =
                if mode == Pdo::FETCH_ASSOC { Array::new() } else { named.values().map(Value::from).collect() };
            row.extend(named.iter().filter(|_| mode != Pdo::FETCH_NUM).map(|(key, value)| (key, value.to_value())));
            row
        }))
    }

    fn get_pid(vm: &mut Vm, this: &Object) -> Result<i64> {
        Ok(Session::of(vm, this)?.connection::<PgConnection>()?.server.borrow().pid.into())
    }

    fn set_notice_callback(vm: &mut Vm, this: &Object, callback: Option<Callable>) -> Result<()> {
        let connection = Session::of(vm, this)?.connection::<PgConnection>()?;
        connection.server.borrow_mut().notices = callback.as_ref().map(|_| Vec::new());
        connection.on_notice.replace(Some(Callbacks::register::<Pdo>(this, "notice".into(), callback)));
        Ok(())
    }
}

php_exports! { classes: Pgsql; }
