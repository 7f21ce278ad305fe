//! The functions that act on the session.

use hathi_vm::prelude::*;

use crate::{failure, flag, format, id, is_in_time, lifecycle, may_change, origin, session, settings, storage};

const PHP_SESSION_DISABLED: i64 = 0;
const PHP_SESSION_NONE: i64 = 1;
const PHP_SESSION_ACTIVE: i64 = 2;

/// Applies the settings among `options`, and gives `read_and_close`.
fn apply_options(vm: &mut Vm, options: &Array) -> Result<bool> {
    let mut only_reads = false;
    for (name, value) in options {
        let (Key::Str(name), value) = (name, value.deref_value()) else {
            return Err(Error::argument(1, "must be of type array with keys as string"));
        };
        let refusal = |vm: &Vm, expected: &str| {
            Error::type_error(format!("session_start(): Option \"{name}\" {expected}, {} given", vm.type_name(&value)))
        };
        if !matches!(value.view(), View::Str(_) | View::Bool(_) | View::Int(_)) {
            return Err(refusal(vm, "must be of type string|int|bool"));
        }
        let text = vm.to_str(&value)?;
        if *name != *b"read_and_close" {
            if !settings::change(vm, &name.to_string(), text)? {
                vm.warning(format!("Setting option \"{name}\" failed"))?;
            }
        } else if value.as_str().is_some() && hathi_ops::numeric(&text).is_none() {
            return Err(Error::type_error(format!(
                "session_start(): Option \"{name}\" value must be of type compatible with int, \"{text}\" given"
            )));
        } else {
            only_reads = hathi_ops::str_to_int(&text) > 0;
        }
    }
    Ok(only_reads)
}

#[php_function]
fn session_start(vm: &mut Vm, #[default([])] options: &Array) -> Result<bool> {
    if session(vm).is_active {
        let origin = origin(vm);
        return vm
            .notice(format!("Ignoring session_start() because a session is already active {origin}"))
            .map(|()| true);
    } else if flag(vm, "use_cookies") && !is_in_time(vm, "cannot be started")? {
        return Ok(false);
    }
    let only_reads = apply_options(vm, options)?;
    session(vm).started_at = vm.location();
    let has_started = lifecycle::start(vm)?;
    if !has_started {
        format::clear(vm);
    } else if only_reads {
        lifecycle::close(vm, false)?;
    }
    Ok(has_started)
}

#[php_function]
fn session_status(vm: &mut Vm) -> i64 {
    match (session(vm).is_active, lifecycle::is_disabled(vm)) {
        (true, _) => PHP_SESSION_ACTIVE,
        (false, true) => PHP_SESSION_DISABLED,
        (false, false) => PHP_SESSION_NONE,
    }
}

#[php_function(returns = "string|false")]
fn session_id(vm: &mut Vm, #[default(null)] id: Option<&Str>) -> Result<Value> {
    let old = session(vm).id.clone().unwrap_or_default();
    if let Some(id) = id {
        if !may_change(vm, "ID", flag(vm, "use_cookies"))? {
            return Ok(Value::FALSE);
        }
        session(vm).id = Some(id.clone());
    }
    Ok(hathi_ops::up_to_nul(&old).into())
}

#[php_function(returns = "string|false")]
fn session_create_id(vm: &mut Vm, #[default("")] prefix: &[u8]) -> Result<Value> {
    if prefix.contains(&0) {
        return Err(Error::argument(1, "must not contain any null bytes"));
    } else if prefix.len() > id::LONGEST {
        return Err(Error::argument(1, format!("cannot be longer than {} characters", id::LONGEST)));
    } else if !prefix.is_empty() && !id::is_valid(prefix) {
        vm.warning(
            "Prefix cannot contain special characters. Only the A-Z, a-z, 0-9, \"-\", and \",\" characters are allowed",
        )?;
        return Ok(Value::FALSE);
    }
    let asks_handler = session(vm).is_active && !session(vm).is_in_handler;
    match if asks_handler { storage::create_unused_id(vm)? } else { Some(id::generate(vm)?) } {
        Some(id) => Ok([prefix, &id].concat().into()),
        None => vm.warning("Failed to create new ID").map(|()| Value::FALSE),
    }
}

/// Whether a session is active. If not, warns that `action` needs one.
fn is_active_for(vm: &mut Vm, action: &str) -> Result<bool> {
    Ok(session(vm).is_active || failure(vm, format!("Session {action} when there is no active session"))?)
}

#[php_function]
fn session_regenerate_id(vm: &mut Vm, #[default(false)] delete_old_session: bool) -> Result<bool> {
    const ACTION: &str = "ID cannot be regenerated";
    Ok(is_active_for(vm, ACTION)? && is_in_time(vm, ACTION)? && lifecycle::regenerate(vm, delete_old_session)?)
}

#[php_function]
fn session_decode(vm: &mut Vm, data: &[u8]) -> Result<bool> {
    Ok(is_active_for(vm, "data cannot be decoded")? && format::decode(vm, data)?)
}

#[php_function(returns = "string|false")]
fn session_encode(vm: &mut Vm) -> Result<Value> {
    Ok(format::encode(vm)?.map_or(Value::FALSE, Value::from))
}

#[php_function]
fn session_destroy(vm: &mut Vm) -> Result<bool> {
    lifecycle::destroy(vm)
}

#[php_function]
fn session_unset(vm: &mut Vm) -> bool {
    session(vm).is_active.then(|| format::clear(vm)).is_some()
}

#[php_function(returns = "int|false")]
fn session_gc(vm: &mut Vm) -> Result<Value> {
    let count = if is_active_for(vm, "cannot be garbage collected")? { storage::collect(vm)? } else { None };
    Ok(count.map_or(Value::FALSE, Value::from))
}

#[php_function]
fn session_write_close(vm: &mut Vm) -> Result<bool> {
    lifecycle::close(vm, true)
}

#[php_function]
fn session_abort(vm: &mut Vm) -> Result<bool> {
    lifecycle::close(vm, false)
}

#[php_function]
fn session_reset(vm: &mut Vm) -> Result<bool> {
    Ok(session(vm).is_active && lifecycle::load(vm).map(|_| true)?)
}

php_exports! {
    constants: PHP_SESSION_DISABLED, PHP_SESSION_NONE, PHP_SESSION_ACTIVE;
    functions: session_start, session_status, session_id, session_create_id, session_regenerate_id, session_decode,
        session_encode, session_destroy, session_unset, session_gc, session_write_close,
        session_commit = session_write_close, session_abort, session_reset;
}
