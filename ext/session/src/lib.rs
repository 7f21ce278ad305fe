//! Sessions: `$_SESSION`, kept between requests in files or by the program's own handler.

mod files;
mod format;
mod functions;
mod handlers;
mod headers;
mod id;
mod lifecycle;
mod settings;
mod storage;

use std::rc::Rc;

use hathi_vm::prelude::*;

pub use lifecycle::start_automatically;

pub static EXTENSION: Extension =
    Extension { name: "session", parts: &[functions::EXPORTS, handlers::EXPORTS, settings::EXPORTS] };

#[derive(Default)]
struct Session {
    is_active: bool,
    /// Where `session_start` was called.
    started_at: Option<(Str, u32)>,
    id: Option<Str>,
    /// `$_SESSION`, which stays the session's even if the program unsets that variable.
    variables: Option<Ref>,
    /// What was read, if writing the same again can be spared.
    stored: Option<Str>,
    owes_cookie: bool,
    /// The client may not keep cookies, so links must carry the ID.
    needs_id_in_links: bool,
    files: Option<files::Files>,
    user: Option<Rc<handlers::UserHandler>>,
    is_user_open: bool,
    is_in_handler: bool,
    is_installing_handler: bool,
}

fn session(vm: &mut Vm) -> &mut Session {
    vm.state()
}

fn setting(vm: &Vm, name: &str) -> Str {
    vm.ini(format!("session.{name}")).unwrap_or_default()
}

fn flag(vm: &Vm, name: &str) -> bool {
    vm.ini_flag(&format!("session.{name}"))
}

fn number(vm: &Vm, name: &str) -> i64 {
    vm.ini_int(&format!("session.{name}"))
}

/// Warns, and gives the value that stands for failure.
fn failure<T: Default>(vm: &mut Vm, message: impl Into<String>) -> Result<T> {
    vm.warning(message.into()).map(|()| T::default())
}

/// Where the active session began, as the end of a message.
fn origin(vm: &mut Vm) -> String {
    match &session(vm).started_at {
        Some((file, line)) => format!("(started from {file} on line {line})"),
        None => "(session started automatically)".into(),
    }
}

/// Whether headers can still be sent. If not, warns that `action` (such as "name cannot be changed") is too late.
fn is_in_time(vm: &mut Vm, action: &str) -> Result<bool> {
    let Some((file, line)) = vm.output.started_at.clone() else { return Ok(true) };
    failure(vm, format!("Session {action} after headers have already been sent (sent from {file} on line {line})"))
}

/// Whether a part of the configuration can be changed now. If not, warns.
fn may_change(vm: &mut Vm, part: &str, heeds_headers: bool) -> Result<bool> {
    if session(vm).is_active {
        let origin = origin(vm);
        return failure(vm, format!("Session {part} cannot be changed when a session is active {origin}"));
    }
    Ok(!heeds_headers || is_in_time(vm, &format!("{part} cannot be changed"))?)
}
