//! SQL functions, aggregates, collations and authorizers that are written in PHP.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;

use hathi_ext_pdo::Registration;
use hathi_vm::call_back;
use hathi_vm::prelude::*;
use libsqlite3_sys as ffi;

use super::{Database, c_string, text_at, value_at};

/// Which class a database was opened by. They differ in how they treat a callback's bad result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flavour {
    Pdo,
    Sqlite3,
}

#[derive(Default)]
pub(super) struct Authorizer(Option<Registration>);

/// What SQLite keeps for a function or a collation.
struct Hook {
    flavour: Flavour,
    call: Registration,
    finish: Option<Registration>,
}

struct Accumulator {
    context: Value,
    rows: i64,
}

impl Database {
    fn hook(&self, call: Registration, finish: Option<Registration>) -> *mut c_void {
        Box::into_raw(Box::new(Hook { flavour: self.flavour, call, finish })).cast()
    }

    /// With `finish`, an aggregate whose step is `call`.
    pub fn define_function(
        &self,
        name: &[u8],
        arguments: i64,
        flags: i64,
        call: Registration,
        finish: Option<Registration>,
    ) -> bool {
        let (function, step, last) = match finish {
            None => (Some(on_call as _), None, None),
            Some(_) => (None, Some(on_step as _), Some(on_finish as _)),
        };
        let (name, arguments, flags) =
            (c_string(name), arguments.try_into().unwrap_or(c_int::MAX), flags as c_int & !0xf | ffi::SQLITE_UTF8);
        // SAFETY: SQLite owns the hook from here on, even if it refuses the function.
        unsafe {
            ffi::sqlite3_create_function_v2(
                self.handle(),
                name.as_ptr(),
                arguments,
                flags,
                self.hook(call, finish),
                function,
                step,
                last,
                Some(on_drop),
            ) == ffi::SQLITE_OK
        }
    }

    pub fn define_collation(&self, name: &[u8], compare: Registration) -> bool {
        let hook = self.hook(compare, None);
        // SAFETY: SQLite owns the hook only if it takes the collation.
        unsafe {
            let code = ffi::sqlite3_create_collation_v2(
                self.handle(),
                c_string(name).as_ptr(),
                ffi::SQLITE_UTF8,
                hook,
                Some(on_compare),
                Some(on_drop),
            );
            if code != ffi::SQLITE_OK {
                on_drop(hook);
            }
            code == ffi::SQLITE_OK
        }
    }

    pub fn set_authorizer(&self, authorizer: Registration) {
        self.authorizer.replace(Authorizer(Some(authorizer)));
        self.ask_for_authorization();
    }

    /// Each statement is then prepared anew, since that is when SQLite asks.
    pub(super) fn ask_for_authorization(&self) {
        self.cache.borrow_mut().is_on = false;
        self.empty_cache();
        // SAFETY: a database is in an `Rc`, so it stays at its address for as long as its handle is open.
        unsafe {
            ffi::sqlite3_set_authorizer(self.handle(), Some(on_authorize), std::ptr::from_ref(self).cast_mut().cast())
        };
    }

    fn verdict(&self, vm: &Vm, answer: &Value) -> Result<c_int> {
        let (name, given) = (vm.running_name(), vm.value_name(answer));
        let complaint = match (answer.as_int(), self.flavour) {
            (Some(verdict @ 0..=2), _) => return Ok(verdict as c_int),
            (Some(_), Flavour::Pdo) => {
                let verdicts = r"Pdo\Sqlite::OK, Pdo\Sqlite::DENY, or Pdo\Sqlite::IGNORE";
                return Err(Error::value_error(format!(
                    "{name}(): Return value of the authorizer callback must be one of {verdicts}"
                )));
            }
            (None, Flavour::Pdo) => return Err(wrong_result(&name, "authorizer", &given)),
            (Some(other), Flavour::Sqlite3) => format!("The authorizer callback returned an invalid value: {other}"),
            (None, Flavour::Sqlite3) => "The authorizer callback returned an invalid type: expected int".into(),
        };
        self.complaint.set(Some(complaint));
        Ok(ffi::SQLITE_DENY)
    }
}

fn wrong_result(function: &str, callback: &str, given: &str) -> Error {
    Error::type_error(format!(
        "{function}(): Return value of the {callback} callback must be of type int, {given} returned"
    ))
}

fn call(vm: &mut Vm, callback: &Registration, arguments: impl IntoIterator<Item = Value>) -> Result<Value> {
    let callback =
        callback.callback().ok_or_else(|| Error::error("The connection that defined this callback has been freed"))?;
    vm.call(&callback, arguments)
}

/// # Safety
/// These are what SQLite passed to the running function.
unsafe fn unpack<'a>(
    context: *mut ffi::sqlite3_context,
    count: c_int,
    values: *mut *mut ffi::sqlite3_value,
) -> (&'a Hook, Vec<Value>) {
    // SAFETY: SQLite does not drop a function while a statement runs.
    unsafe {
        let hook = &*ffi::sqlite3_user_data(context).cast::<Hook>();
        (hook, (0..count as usize).map(|index| value_at(*values.add(index))).collect())
    }
}

/// Runs a callback, and makes what it returns the result of the running function.
///
/// # Safety
/// The context is that function's.
unsafe fn answer(context: *mut ffi::sqlite3_context, run: impl FnOnce(&mut Vm) -> Result<Value>) {
    let result = call_back(|vm| match run(vm)? {
        value if matches!(value.view(), View::Null | View::Int(_) | View::Float(_)) => Ok(value),
        value => vm.to_str(&value).map(Value::from),
    });
    // SAFETY: the caller's contract. SQLite copies the text.
    unsafe {
        match result.as_ref().map(Value::view) {
            None => ffi::sqlite3_result_error(context, c"failed to invoke callback".as_ptr(), -1),
            Some(View::Int(int)) => ffi::sqlite3_result_int64(context, int),
            Some(View::Float(float)) => ffi::sqlite3_result_double(context, float),
            Some(View::Str(text)) => ffi::sqlite3_result_text64(
                context,
                text.as_ptr().cast(),
                text.len() as u64,
                ffi::SQLITE_TRANSIENT(),
                ffi::SQLITE_UTF8 as u8,
            ),
            Some(_) => ffi::sqlite3_result_null(context),
        }
    }
}

unsafe extern "C" fn on_call(context: *mut ffi::sqlite3_context, count: c_int, values: *mut *mut ffi::sqlite3_value) {
    // SAFETY: SQLite calls this for a hook.
    unsafe {
        let (hook, arguments) = unpack(context, count, values);
        answer(context, |vm| call(vm, &hook.call, arguments));
    }
}

/// Where the running aggregate keeps its state, which starts as none.
///
/// # Safety
/// The context is an aggregate's.
unsafe fn accumulator<'a>(context: *mut ffi::sqlite3_context) -> Option<&'a mut Option<Box<Accumulator>>> {
    // SAFETY: SQLite gives the same memory each time, zeroed at first and aligned to 8.
    unsafe {
        ffi::sqlite3_aggregate_context(context, size_of::<usize>() as c_int).cast::<Option<Box<Accumulator>>>().as_mut()
    }
}

/// Calls back with the context and a row's number first. The context is given up, so that it can grow in place.
fn accumulate(vm: &mut Vm, callback: &Registration, context: Value, row: i64, arguments: Vec<Value>) -> Result<Value> {
    let by_reference = callback.callback().is_some_and(|callback| callback.function.takes_reference(0));
    let context = if by_reference { Ref::new(context).into() } else { context };
    call(vm, callback, [context, row.into()].into_iter().chain(arguments))
}

unsafe extern "C" fn on_step(context: *mut ffi::sqlite3_context, count: c_int, values: *mut *mut ffi::sqlite3_value) {
    // SAFETY: SQLite calls this for an aggregate's hook.
    unsafe {
        let (hook, arguments) = unpack(context, count, values);
        let Some(state) = accumulator(context)
            .map(|state| state.get_or_insert_with(|| Box::new(Accumulator { context: Value::NULL, rows: 0 })))
        else {
            return ffi::sqlite3_result_error_nomem(context);
        };
        state.rows += 1;
        match call_back(|vm| accumulate(vm, &hook.call, state.context.take(), state.rows, arguments)) {
            Some(next) => state.context = next,
            None => ffi::sqlite3_result_error(context, c"failed to invoke callback".as_ptr(), -1),
        }
    }
}

unsafe extern "C" fn on_finish(context: *mut ffi::sqlite3_context) {
    // SAFETY: SQLite calls this for an aggregate's hook, once, even if the statement is abandoned.
    unsafe {
        let (hook, _) = unpack(context, 0, null_mut());
        let (value, rows) =
            accumulator(context).and_then(Option::take).map_or((Value::NULL, 0), |state| (state.context, state.rows));
        let row = if hook.flavour == Flavour::Pdo { rows + 1 } else { 0 };
        answer(context, |vm| accumulate(vm, hook.finish.as_ref().unwrap_or(&hook.call), value, row, Vec::new()));
    }
}

unsafe extern "C" fn on_compare(
    hook: *mut c_void,
    left_length: c_int,
    left: *const c_void,
    right_length: c_int,
    right: *const c_void,
) -> c_int {
    // SAFETY: SQLite calls this for a hook, with two strings of these lengths.
    let (hook, texts) = unsafe {
        let text = |start: *const c_void, length| {
            if length > 0 { std::slice::from_raw_parts(start.cast::<u8>(), length as usize) } else { &[] }
        };
        let hook = &*hook.cast::<Hook>();
        (hook, [text(left, left_length), text(right, right_length)].map(Value::from))
    };
    let order = call_back(|vm| match (call(vm, &hook.call, texts)?, hook.flavour) {
        (order, _) if let Some(order) = order.as_int() => Ok(order.signum() as c_int),
        (other, Flavour::Pdo) => Err(wrong_result(&vm.running_name(), "collation", &vm.value_name(&other))),
        (_, Flavour::Sqlite3) => {
            vm.warning("An error occurred while invoking the compare callback (invalid return type).  Collation behaviour is undefined.")?;
            Ok(0)
        }
    });
    order.unwrap_or(0)
}

unsafe extern "C" fn on_authorize(
    database: *mut c_void,
    action: c_int,
    first: *const c_char,
    second: *const c_char,
    schema: *const c_char,
    trigger: *const c_char,
) -> c_int {
    // SAFETY: SQLite passes what `ask_for_authorization` gave it, and strings or nulls.
    let (database, details) =
        unsafe { (&*database.cast::<Database>(), [first, second, schema, trigger].map(|text| text_at(text))) };
    if action == ffi::SQLITE_ATTACH
        && call_back(|vm| Ok(crate::confinement::may_attach(vm, details[0].as_ref()))) != Some(true)
    {
        return ffi::SQLITE_DENY;
    }
    let Some(callback) = database.authorizer.borrow().0.as_ref().and_then(Registration::callback) else {
        return ffi::SQLITE_OK;
    };
    let verdict = call_back(|vm| {
        let answer = vm.call(&callback, [i64::from(action).into()].into_iter().chain(details.map(Value::from)))?;
        database.verdict(vm, &answer)
    });
    verdict.unwrap_or(ffi::SQLITE_DENY)
}

unsafe extern "C" fn on_drop(hook: *mut c_void) {
    // SAFETY: SQLite calls this once, for a pointer from `Database::hook`.
    drop(unsafe { Box::from_raw(hook.cast::<Hook>()) });
}
