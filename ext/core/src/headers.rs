//! The status and headers of the response. The command line checks them, but sends nothing.

use hathi_vm::prelude::*;

const CONNECTION_ABORTED: i64 = 1;
pub const CONNECTION_TIMEOUT: i64 = 2;

#[derive(Default)]
pub struct Response {
    /// Zero until it is set.
    pub status: i64,
    pub headers: Vec<Str>,
    /// Whether a server will send the headers. If not, none is listed.
    pub is_served: bool,
    /// `CONNECTION_*` flags.
    pub connection: i64,
}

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
    add_header(vm, header, replace, response_code).map(drop)
}

/// Does what `header` does, and says whether the header was accepted.
pub fn add_header(vm: &mut Vm, header: &[u8], replace: bool, response_code: i64) -> Result<bool> {
    let header = header.trim_ascii_end();
    if !is_in_time(vm, TOO_LATE)? {
        return Ok(false);
    } else if header.contains(&b'\n') || header.contains(&b'\r') {
        return vm
            .raise(Level::WARNING, "Header may not contain more than a single header, new line detected")
            .map(|()| false);
    } else if header.contains(&0) {
        return vm.raise(Level::WARNING, "Header may not contain NUL bytes").map(|()| false);
    }
    let starts_with =
        |prefix: &[u8]| header.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    if !header.is_empty() && !starts_with(b"HTTP/") {
        let headers = &mut vm.state::<Response>().headers;
        headers.retain(|other| !replace || !name_of(other).eq_ignore_ascii_case(name_of(header)));
        headers.push(header.into());
    }
    let status = &mut vm.state::<Response>().status;
    if response_code != 0 {
        *status = response_code;
    } else if starts_with(b"HTTP/") {
        *status = header.split(|&byte| byte == b' ').nth(1).map_or(200, hathi_ops::str_to_int);
    } else if starts_with(b"Location:") && !matches!(*status, 201 | 300..=399) {
        *status = 302;
    }
    Ok(true)
}

#[php_function(returns = "int|bool")]
fn http_response_code(vm: &mut Vm, #[default(0)] response_code: i64) -> Result<Value> {
    let previous = vm.state::<Response>().status;
    if response_code != 0 {
        if !is_in_time(vm, "http_response_code(): Cannot set response code - headers already sent")? {
            return Ok(Value::FALSE);
        }
        vm.state::<Response>().status = response_code;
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
    if name.is_some_and(|name| name.contains(&b':')) {
        return vm.raise(Level::WARNING, "Header to delete may not contain colon.");
    }
    if is_in_time(vm, TOO_LATE)? {
        vm.state::<Response>()
            .headers
            .retain(|header| name.is_some_and(|name| !name_of(header).eq_ignore_ascii_case(name)));
    }
    Ok(())
}

#[php_function]
fn headers_list(vm: &mut Vm) -> Array {
    let response = vm.state::<Response>();
    response.headers.iter().filter(|_| response.is_served).map(Value::from).collect()
}

#[php_function]
fn header_register_callback(vm: &mut Vm, callback: Callable) -> bool {
    vm.output.before_first_byte = vm.output.started_at.is_none().then_some(callback);
    true
}

#[php_function]
fn connection_status(vm: &mut Vm) -> i64 {
    vm.state::<Response>().connection | connection_aborted(vm)
}

#[php_function]
fn connection_aborted(vm: &mut Vm) -> i64 {
    if vm.output.has_lost_reader { CONNECTION_ABORTED } else { 0 }
}

#[php_function]
fn ignore_user_abort(vm: &mut Vm, #[default(null)] enable: Option<bool>) -> Result<i64> {
    let previous = vm.output.outlives_reader;
    enable.map(|enable| vm.set_ini(b"ignore_user_abort", Some(Str::from_int(enable.into())))).transpose()?;
    Ok(previous.into())
}

fn heed_abort_setting(vm: &mut Vm) -> Result<()> {
    vm.output.outlives_reader = vm.ini_flag("ignore_user_abort");
    Ok(())
}

php_exports! {
    constants: CONNECTION_NORMAL = 0, CONNECTION_ABORTED, CONNECTION_TIMEOUT;
    functions: header, header_remove, headers_list, header_register_callback, http_response_code, headers_sent,
        connection_status, connection_aborted, ignore_user_abort;
    settings: #[then(heed_abort_setting)] "ignore_user_abort" = "0";
}
