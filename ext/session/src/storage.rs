//! What a session asks of its save handler, be that the program's or `files`.

use std::rc::Rc;

use hathi_vm::prelude::*;

use crate::handlers::{Hook, UserHandler};
use crate::{failure, files, id, number, session, setting};

pub fn user(vm: &mut Vm) -> Option<Rc<UserHandler>> {
    session(vm).user.clone().filter(|_| setting(vm, "save_handler").eq_ignore_ascii_case(b"user"))
}

pub fn exists(vm: &mut Vm) -> bool {
    user(vm).is_some() || setting(vm, "save_handler").eq_ignore_ascii_case(b"files")
}

/// The handler and its path, for messages.
pub fn description(vm: &mut Vm) -> String {
    format!("{} (path: {})", if user(vm).is_some() { "user" } else { "files" }, setting(vm, "save_path"))
}

/// Calls one of the program's functions, if there is one for the job.
fn call<const N: usize>(vm: &mut Vm, hook: Hook, arguments: [Value; N]) -> Result<Option<Value>> {
    let Some(function) = user(vm).and_then(|user| user.hooks[hook as usize].clone()) else { return Ok(None) };
    if std::mem::replace(&mut session(vm).is_in_handler, true) {
        session(vm).is_in_handler = false;
        return vm.warning("Cannot call session save handler in a recursive manner").map(|()| Some(Value::FALSE));
    }
    let result = vm.call(&function, arguments);
    session(vm).is_in_handler = false;
    result.map(Some)
}

/// As [`call`], for a function that must answer with a Boolean.
fn ask<const N: usize>(vm: &mut Vm, hook: Hook, arguments: [Value; N]) -> Result<Option<bool>> {
    let Some(answer) = call(vm, hook, arguments)? else { return Ok(None) };
    let complaint =
        format!("Session callback must have a return value of type bool, {} returned", vm.type_name(&answer));
    match answer.view() {
        View::Bool(answer) => Ok(Some(answer)),
        View::Int(status @ (0 | -1)) => vm.deprecated(complaint).map(|()| Some(status == 0)),
        _ => Err(Error::type_error(complaint)),
    }
}

pub fn open(vm: &mut Vm) -> Result<bool> {
    let (path, name) = (setting(vm, "save_path"), setting(vm, "name"));
    let Some(answer) = ask(vm, Hook::Open, [(&path).into(), name.into()])? else { return files::open(vm, &path) };
    session(vm).is_user_open = true;
    Ok(answer)
}

pub fn close(vm: &mut Vm) -> Result<()> {
    let outcome = if session(vm).is_user_open { ask(vm, Hook::Close, []).map(drop) } else { Ok(()) };
    let session = session(vm);
    (session.is_user_open, session.files) = (false, None);
    outcome
}

pub fn read(vm: &mut Vm, id: &Str) -> Result<Option<Str>> {
    call(vm, Hook::Read, [id.into()])?.map_or_else(|| files::read(vm, id), |data| Ok(data.into_str()))
}

pub fn write(vm: &mut Vm, id: &Str, data: &Str) -> Result<bool> {
    ask(vm, Hook::Write, [id.into(), data.into()])?.map_or_else(|| files::write(vm, id, data), Ok)
}

/// Writes `data`, or only renews it if it is what was read, and warns if that fails.
pub fn save(vm: &mut Vm, id: &Str, data: &Str) -> Result<()> {
    let (is_same, path) = (session(vm).stored.as_ref() == Some(data), setting(vm, "save_path"));
    let Some(user) = user(vm) else {
        if if is_same { files::touch(vm, id)? } else { files::write(vm, id, data)? } {
            return Ok(());
        }
        return failure(
            vm,
            format!(
                "Failed to write session data (files). Please verify that the current setting of session.save_path is correct ({path})"
            ),
        );
    };
    let hook = if is_same && user.hooks[Hook::Touch as usize].is_some() { Hook::Touch } else { Hook::Write };
    if ask(vm, hook, [id.into(), data.into()])? == Some(true) {
        return Ok(());
    }
    let name = match (&user.class, hook) {
        (Some(class), _) => format!("{class}::{}", Hook::METHODS[hook as usize]),
        (None, Hook::Touch) => "update_timestamp".into(),
        (None, _) => "write".into(),
    };
    failure(
        vm,
        format!(
            "Failed to write session data using user defined save handler. (session.save_path: {path}, handler: {name})"
        ),
    )
}

pub fn destroy(vm: &mut Vm, id: &Str) -> Result<bool> {
    let answer = ask(vm, Hook::Destroy, [id.into()])?;
    Ok(answer.unwrap_or_else(|| session(vm).files.as_mut().is_some_and(|files| files.destroy(id))))
}

/// Removes expired sessions, and counts them.
pub fn collect(vm: &mut Vm) -> Result<Option<i64>> {
    let lifetime = number(vm, "gc_maxlifetime");
    let Some(answer) = call(vm, Hook::Collect, [lifetime.into()])? else { return files::collect(vm, lifetime) };
    Ok(answer.as_int().or((answer.as_bool() == Some(true)).then_some(1)).filter(|&count| count >= 0))
}

pub fn create_id(vm: &mut Vm) -> Result<Str> {
    let Some(answer) = call(vm, Hook::CreateId, [])? else { return id::generate(vm) };
    answer.into_str().ok_or_else(|| Error::error("Session id must be a string"))
}

/// Whether a session has this ID, if the handler can tell.
pub fn knows(vm: &mut Vm, id: &Str) -> Result<Option<bool>> {
    if user(vm).is_some() {
        return ask(vm, Hook::Validate, [id.into()]);
    }
    Ok(Some(session(vm).files.as_ref().is_some_and(|files| files.exists(id))))
}

/// A new ID that no session has.
pub fn create_unused_id(vm: &mut Vm) -> Result<Option<Str>> {
    const ATTEMPTS: usize = 3;
    for _ in 0..ATTEMPTS {
        let id = create_id(vm)?;
        if knows(vm, &id)? != Some(true) {
            return Ok(Some(id));
        }
    }
    Ok(None)
}
