//! How an ID travels: in a cookie or in links. And the headers that keep a session's pages out of caches.

use std::os::unix::fs::MetadataExt;
use std::time::UNIX_EPOCH;

use hathi_bytecode::Scope;
use hathi_ext_core::{Response, add_header};
use hathi_ext_strings::urlencode;
use hathi_heap::message_bytes;
use hathi_vm::builtin::{ConstantDef, Deprecation, Literal};
use hathi_vm::prelude::*;

use crate::{failure, flag, is_in_time, number, session, setting};

pub const FORBIDDEN_IN_NAME: &[u8] = b"=,;.[ \t\r\n\x0b\x0c";

static SID: ConstantDef = ConstantDef::new(
    "SID",
    Literal::Null,
    Some(&Deprecation { since: "8.4", note: "as GET/POST sessions were deprecated" }),
);

pub fn now() -> i64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64
}

fn date(vm: &mut Vm, time: i64) -> Result<Str> {
    Ok(vm.call_function("gmdate", [r"D, d M Y H:i:s \G\M\T".into(), time.into()])?.into_str().unwrap_or_default())
}

fn request_value(vm: &mut Vm, array: &str, name: &[u8]) -> Option<Value> {
    let array = vm.variable(Scope::Global, &Str::intern(array.as_bytes()))?.into_array()?;
    Some(array.get(KeyRef::normalized_bytes(name))?.deref_value())
}

/// Takes the ID that the request brings, unless the program has chosen one.
pub fn receive_id(vm: &mut Vm) {
    let (name, only_cookies, cookies) = (setting(vm, "name"), flag(vm, "use_only_cookies"), flag(vm, "use_cookies"));
    let (mut owes_cookie, mut in_links) = (cookies || only_cookies, !only_cookies);
    let mut id = session(vm).id.take();
    if id.is_none() {
        if let Some(cookie) = request_value(vm, "_COOKIE", &name).filter(|_| cookies) {
            (id, owes_cookie, in_links) = (cookie.into_str(), false, false);
        }
        if !only_cookies {
            let sent = ["_GET", "_POST"].into_iter().find_map(|array| request_value(vm, array, &name)?.into_str());
            owes_cookie &= id.is_some() || sent.is_none();
            let (check, referer) = (setting(vm, "referer_check"), request_value(vm, "_SERVER", b"HTTP_REFERER"));
            let is_foreign = referer.and_then(Value::into_str).is_some_and(|referer| {
                !check.is_empty() && !referer.is_empty() && !referer.windows(check.len()).any(|part| *part == *check)
            });
            id = id.or(sent).filter(|_| !is_foreign);
        }
    }
    let session = session(vm);
    // The ID may be written into a page.
    session.id = id.filter(|id| !id.iter().any(|byte| b"\r\n\t <>'\"\\".contains(byte)));
    (session.owes_cookie, session.needs_id_in_links) = (owes_cookie, in_links);
}

fn send_cookie(vm: &mut Vm, name: &Str, id: &Str) -> Result<()> {
    if !is_in_time(vm, "cookies cannot be sent")? {
        return Ok(());
    } else if flag(vm, "cookie_partitioned") && !flag(vm, "cookie_secure") {
        return failure(vm, "Partitioned session cookie cannot be used without also configuring it as secure");
    }
    let start = format!("Set-Cookie: {name}=");
    vm.state::<Response>().headers.retain(|header| !header.starts_with(&message_bytes(&start)));
    let mut header = format!("{start}{}", urlencode(id)?);
    if let lifetime @ 1.. = number(vm, "cookie_lifetime") {
        header += &format!("; expires={}; Max-Age={lifetime}", date(vm, now().saturating_add(lifetime))?);
    }
    let text = |label: &str, name| {
        Some(setting(vm, name)).filter(|text| !text.is_empty()).map(|text| format!("; {label}={text}"))
    };
    let switch = |label: &str, name| flag(vm, name).then(|| format!("; {label}"));
    let attributes = [
        text("path", "cookie_path"),
        text("domain", "cookie_domain"),
        switch("secure", "cookie_secure"),
        switch("Partitioned", "cookie_partitioned"),
        switch("HttpOnly", "cookie_httponly"),
        text("SameSite", "cookie_samesite"),
    ];
    header.extend(attributes.into_iter().flatten());
    add_header(vm, &message_bytes(&header), false, 0).map(drop)
}

/// Tells the client the ID, in each way that is allowed.
pub fn send_id(vm: &mut Vm, id: &Str) -> Result<()> {
    let name = setting(vm, "name");
    if flag(vm, "use_cookies") && std::mem::take(&mut session(vm).owes_cookie) {
        send_cookie(vm, &name, id)?;
    }
    let parameter = if session(vm).needs_id_in_links { [&name[..], b"=", id].concat() } else { Vec::new() };
    vm.redefine_constant(&SID, parameter.into());
    let has_cookie = flag(vm, "use_cookies") && request_value(vm, "_COOKIE", &name).is_some();
    if flag(vm, "use_trans_sid") && !flag(vm, "use_only_cookies") && !has_cookie {
        hathi_ext_core::add_session_to_links(vm, &name, id)?;
    }
    Ok(())
}

/// Says whether there was time to.
pub fn limit_caching(vm: &mut Vm) -> Result<bool> {
    const LONG_AGO: &str = "Expires: Thu, 19 Nov 1981 08:52:00 GMT";
    let (limiter, age) =
        (setting(vm, "cache_limiter").to_ascii_lowercase(), number(vm, "cache_expire").saturating_mul(60));
    if limiter.is_empty() || !is_in_time(vm, "cache limiter cannot be sent")? {
        return Ok(limiter.is_empty());
    }
    let control = |scope: &str| format!("Cache-Control: {scope}, max-age={age}");
    let mut headers = match &*limiter {
        b"nocache" => [LONG_AGO, "Cache-Control: no-store, no-cache, must-revalidate", "Pragma: no-cache"]
            .map(String::from)
            .into(),
        b"public" => vec![format!("Expires: {}", date(vm, now().saturating_add(age))?), control("public")],
        b"private" => vec![LONG_AGO.into(), control("private")],
        b"private_no_expire" => vec![control("private")],
        _ => return Ok(true),
    };
    let script =
        request_value(vm, "_SERVER", b"SCRIPT_FILENAME").and_then(Value::into_str).filter(|_| limiter != b"nocache");
    if let Some(status) = script.and_then(|script| hathi_ext_files::as_path(&script).metadata().ok()) {
        headers.push(format!("Last-Modified: {}", date(vm, status.mtime())?));
    }
    headers.iter().try_for_each(|header| add_header(vm, &message_bytes(header), true, 0).map(drop)).map(|()| true)
}
