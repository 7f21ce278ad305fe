//! HTTP headers on the command line, which checks them and keeps the status but sends nothing.

use hathi_vm::prelude::*;

#[derive(Default)]
struct Status(i64);

#[derive(Default)]
struct Headers(Vec<Str>);

fn name_of(header: &[u8]) -> &[u8] {
    header.split(|&byte| byte == b':').next().unwrap_or_default()
}

const TOO_LATE: &str = "Cannot modify header information - headers already sent by";

/// Whether no output has gone out yet. If it has, warns with `complaint`.
fn is_in_time(vm: &mut Vm, complaint: &str) -> Result<bool> {
    let Some((file, line)) = vm.output.started_at.clone() else { return Ok(true) };
    let message = format!("{complaint} (output started at {file}:{line})");
    vm.raise(Level::WARNING, message).map(|()| false)
}

#[php_function]
fn header(vm: &mut Vm, header: &[u8], #[default(true)] replace: bool, #[default(0)] response_code: i64) -> Result<()> {
    let header = header.trim_ascii_end();
    if !is_in_time(vm, TOO_LATE)? {
        return Ok(());
    } else if header.contains(&b'\n') || header.contains(&b'\r') {
        return vm.raise(Level::WARNING, "Header may not contain more than a single header, new line detected");
    } else if header.contains(&0) {
        return vm.raise(Level::WARNING, "Header may not contain NUL bytes");
    }
    let starts_with =
        |prefix: &[u8]| header.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    if !header.is_empty() && !starts_with(b"HTTP/") {
        let headers = &mut vm.state::<Headers>().0;
        headers.retain(|other| !replace || !name_of(other).eq_ignore_ascii_case(name_of(header)));
        headers.push(header.into());
    }
    let status = &mut vm.state::<Status>().0;
    if response_code != 0 {
        *status = response_code;
    } else if starts_with(b"HTTP/") {
        *status = header.split(|&byte| byte == b' ').nth(1).map_or(200, hathi_ops::str_to_int);
    } else if starts_with(b"Location:") && !matches!(*status, 201 | 300..=399) {
        *status = 302;
    }
    Ok(())
}

#[php_function(returns = "int|bool")]
fn http_response_code(vm: &mut Vm, #[default(0)] response_code: i64) -> Result<Value> {
    let previous = vm.state::<Status>().0;
    if response_code != 0 {
        if !is_in_time(vm, "http_response_code(): Cannot set response code - headers already sent")? {
            return Ok(Value::FALSE);
        }
        vm.state::<Status>().0 = response_code;
    }
    Ok(if previous == 0 { (response_code != 0).into() } else { previous.into() })
}

#[php_function]
fn headers_sent(
    vm: &mut Vm,
    #[default(null)] filename: Option<&Ref>,
    #[default(null)] line: Option<&Ref>,
) -> Result<bool> {
    let start = vm.output.started_at.clone();
    let (file, number) = start.clone().unwrap_or_default();
    for (variable, value) in [(filename, Value::from(file)), (line, number.into())] {
        variable.map_or(Ok(()), |variable| vm.assign(variable, value))?;
    }
    Ok(start.is_some())
}

#[php_function]
fn header_remove(vm: &mut Vm, #[default(null)] name: Option<&[u8]>) -> Result<()> {
    if is_in_time(vm, TOO_LATE)? {
        vm.state::<Headers>().0.retain(|header| name.is_some_and(|name| !name_of(header).eq_ignore_ascii_case(name)));
    }
    Ok(())
}

#[php_function]
fn headers_list(vm: &mut Vm) -> Array {
    vm.state::<Headers>().0.iter().map(Value::from).collect()
}

/// A program whose reader has gone away has ended, so one that asks is still connected.
#[php_function(pure)]
fn connection_status() -> i64 {
    0
}

php_exports! {
    constants: CONNECTION_NORMAL = 0, CONNECTION_ABORTED = 1, CONNECTION_TIMEOUT = 2;
    functions: header, header_remove, headers_list, connection_status, connection_aborted = connection_status,
        http_response_code, headers_sent;
}
