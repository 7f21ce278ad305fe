//! The functions of an easy handle, but for its options and its information.

use hathi_vm::prelude::*;

use crate::handle::{CurlHandle, Settings, easy_of, make};
use crate::{library, options};

#[php_function(returns = "CurlHandle|false", or_false)]
fn curl_init(vm: &mut Vm, #[default(null)] url: Option<&Str>) -> Result<Option<Object>> {
    let handle = CurlHandle::create(vm)?;
    let is_set = url.map_or(Ok(true), |url| options::set(vm, &handle, curl_sys::CURLOPT_URL.into(), &url.into(), 1))?;
    Ok(is_set.then_some(handle))
}

#[php_function(returns = "CurlHandle|false")]
fn curl_copy_handle(vm: &mut Vm, #[ty("CurlHandle")] handle: &Object) -> Result<Object> {
    let copy = make(vm, "CurlHandle", CurlHandle::default())?;
    CurlHandle::copy(handle, &copy).map(|()| copy)
}

#[php_function(deprecated(since = "8.5", note = "as it has no effect since PHP 8.0"))]
fn curl_close(#[ty("CurlHandle")] _handle: &Object) {}

#[php_function(returns = "string|bool")]
fn curl_exec(vm: &mut Vm, #[ty("CurlHandle")] handle: &Object) -> Result<Value> {
    vm.flush_output()?;
    let has_succeeded = CurlHandle::begin_transfer(handle)?.perform(vm)?;
    Ok(has_succeeded.then(|| CurlHandle::content(handle)).flatten().map_or(has_succeeded.into(), Value::from))
}

#[php_function]
fn curl_errno(#[ty("CurlHandle")] handle: &Object) -> Result<i64> {
    Ok(easy_of(handle)?.code.get())
}

#[php_function]
fn curl_error(#[ty("CurlHandle")] handle: &Object) -> Result<Str> {
    Ok(easy_of(handle)?.error())
}

#[php_function]
fn curl_strerror(error_code: i64) -> Option<Str> {
    library::easy_error(error_code)
}

#[php_function]
fn curl_reset(vm: &mut Vm, #[ty("CurlHandle")] handle: &Object) -> Result<()> {
    let easy = easy_of(handle)?;
    if easy.is_calling_back.get() {
        return Err(Error::error("curl_reset(): Attempt to reset cURL handle from a callback"));
    }
    easy.reset();
    handle.state_mut::<CurlHandle>().settings = Settings::default();
    options::set_defaults(vm, &easy)
}

#[php_function]
fn curl_pause(vm: &mut Vm, #[ty("CurlHandle")] handle: &Object, flags: i64) -> Result<i64> {
    easy_of(handle)?.pause(vm, flags)
}

/// libcurl escapes just as `rawurlencode` does.
#[php_function(returns = "string|false")]
fn curl_escape(vm: &mut Vm, #[ty("CurlHandle")] _handle: &Object, string: &Str) -> Result<Value> {
    vm.call_function("rawurlencode", [string.into()])
}

#[php_function(returns = "string|false")]
fn curl_unescape(vm: &mut Vm, #[ty("CurlHandle")] _handle: &Object, string: &Str) -> Result<Value> {
    vm.call_function("rawurldecode", [string.into()])
}

php_exports! {
    functions: curl_init, curl_copy_handle, curl_close, curl_exec, curl_errno, curl_error, curl_strerror, curl_reset, curl_pause,
        curl_escape, curl_unescape;
}
