//! Starting, saving and ending a session.

use hathi_vm::prelude::*;

use crate::format::{self, Format};
use crate::{failure, flag, headers, id, number, session, setting, storage};

/// Starts a session if `session.auto_start` asks for one.
pub fn start_automatically(vm: &mut Vm) -> Result<()> {
    if vm.settings.configured.get(b"session.auto_start").is_some() && flag(vm, "auto_start") && !is_disabled(vm) {
        start(vm)?;
    }
    Ok(())
}

pub fn is_disabled(vm: &mut Vm) -> bool {
    !storage::exists(vm) || Format::current(vm).is_none()
}

pub fn start(vm: &mut Vm) -> Result<bool> {
    if is_disabled(vm) {
        let (kind, name) =
            if storage::exists(vm) { ("serialization", "serialize_handler") } else { ("save", "save_handler") };
        return failure(
            vm,
            format!("Cannot find session {kind} handler \"{}\" - session startup failed", setting(vm, name)),
        );
    }
    if session(vm).variables.is_none() {
        vm.lifecycle.finishers.push(|vm| close(vm, true).map(drop));
    }
    headers::receive_id(vm);
    let has_started = load(vm)
        .and_then(|is_loaded| Ok(is_loaded && (!session(vm).is_active || headers::limit_caching(vm)? || abandon(vm)?)));
    if !matches!(has_started, Ok(true)) {
        session(vm).id = None;
    }
    Ok(has_started? && session(vm).is_active)
}

/// Closes without writing, and gives `false`.
fn abandon(vm: &mut Vm) -> Result<bool> {
    close(vm, false).map(|_| false)
}

/// Runs a step of the active session. If it throws, the session is over, and its handler hears no more of it.
fn or_end<T>(vm: &mut Vm, step: impl FnOnce(&mut Vm) -> Result<T>) -> Result<T> {
    step(vm).inspect_err(|_| {
        let session = session(vm);
        (session.is_active, session.is_user_open, session.files) = (false, false, None);
    })
}

fn give_up(vm: &mut Vm, action: &str) -> Result<bool> {
    abandon(vm)?;
    let storage = storage::description(vm);
    failure(vm, format!("Failed to {action}: {storage}"))
}

/// The ID to use: the one given, unless strict mode finds no session for it.
fn settle_id(vm: &mut Vm) -> Result<Str> {
    if let Some(id) = session(vm).id.clone().filter(|id| id.first().is_some_and(|&first| first != 0))
        && (!flag(vm, "use_strict_mode") || storage::knows(vm, &id)? != Some(false))
    {
        return Ok(id);
    }
    session(vm).owes_cookie = true;
    let id = storage::create_id(vm)?;
    Ok(session(vm).id.insert(id).clone())
}

/// Opens the storage and fills `$_SESSION` from it.
pub fn load(vm: &mut Vm) -> Result<bool> {
    session(vm).is_active = true;
    or_end(vm, |vm| {
        if !storage::open(vm)? {
            return give_up(vm, "initialize storage module");
        }
        let id = settle_id(vm)?;
        headers::send_id(vm, &id)?;
        format::track(vm, Array::new())?;
        let Some(data) = storage::read(vm, &id)? else { return give_up(vm, "read session data") };
        let mut dice = [0; 8];
        id::random(&mut dice)?;
        if i64::from_le_bytes(dice).rem_euclid(number(vm, "gc_divisor").max(1)) < number(vm, "gc_probability") {
            storage::collect(vm)?;
        }
        session(vm).stored = flag(vm, "lazy_write").then(|| data.clone());
        format::decode(vm, &data).map(|_| true)
    })
}

/// Says whether there was a session to close.
pub fn close(vm: &mut Vm, writes: bool) -> Result<bool> {
    if !session(vm).is_active {
        return Ok(false);
    }
    or_end(vm, |vm| {
        if let Some(id) = session(vm).id.clone().filter(|_| writes && format::variables(vm).is_some()) {
            let data = format::encode(vm)?;
            if data.is_none() {
                session(vm).stored = None;
            }
            storage::save(vm, &id, &data.unwrap_or_default())?;
        }
        storage::close(vm)
    })?;
    session(vm).is_active = false;
    Ok(true)
}

pub fn destroy(vm: &mut Vm) -> Result<bool> {
    let Some(id) = session(vm).id.clone().filter(|_| session(vm).is_active) else {
        return failure(vm, "Trying to destroy uninitialized session");
    };
    let outcome = or_end(vm, |vm| {
        let is_gone = storage::destroy(vm, &id)? || failure(vm, "Session object destruction failed")?;
        abandon(vm).map(|_| is_gone)
    });
    let session = session(vm);
    (session.id, session.variables, session.stored) = (None, None, None);
    outcome
}

/// Moves the active session to a new ID.
pub fn regenerate(vm: &mut Vm, deletes_old: bool) -> Result<bool> {
    let (old, storage) = (session(vm).id.clone().unwrap_or_default(), storage::description(vm));
    let refusal = |action: &str| Error::error(format!("Failed to {action}: {storage}"));
    or_end(vm, |vm| {
        let (is_done, complaint) = if deletes_old {
            (storage::destroy(vm, &old)?, "Session object destruction failed")
        } else {
            let data = format::encode(vm)?.unwrap_or_default();
            (storage::write(vm, &old, &data)?, "Session write failed")
        };
        if !is_done {
            return abandon(vm).and_then(|_| failure(vm, format!("{complaint}. ID: {storage}")));
        }
        storage::close(vm)?;
        (session(vm).id, session(vm).stored) = (None, None);
        if !storage::open(vm)? {
            return Err(refusal("open session"));
        }
        let unused = if flag(vm, "use_strict_mode") { storage::create_unused_id(vm)? } else { None };
        let id = unused.map_or_else(|| storage::create_id(vm), Ok)?;
        (session(vm).id, session(vm).owes_cookie) = (Some(id.clone()), true);
        if storage::read(vm, &id)?.is_none() {
            return storage::close(vm).and(Err(refusal("create(read) session ID")));
        }
        headers::send_id(vm, &id).map(|()| true)
    })
}
