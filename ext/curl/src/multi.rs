//! Several transfers at once. libcurl itself refuses to be changed from inside a callback.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::ptr::null_mut;
use std::rc::Rc;
use std::time::{Duration, Instant};

use curl_sys as sys;
use hathi_vm::prelude::*;

use crate::easy::Easy;
use crate::handle::{CurlHandle, easy_of, make};
use crate::library;

/// The options that take a number: pipelining, and the limits on connections and streams.
const NUMBER_OPTIONS: [i64; 8] = [3, 6, 7, 8, 13, 16, 30009, 30010];

struct Multi {
    raw: *mut sys::CURLM,
    /// Held so that they outlive their membership, in whatever order the objects are freed.
    members: RefCell<hashbrown::HashMap<*mut sys::CURL, Rc<Easy>>>,
    code: Cell<i64>,
}

impl Multi {
    fn call(&self, vm: &mut Vm, call: impl FnOnce(*mut sys::CURLM) -> sys::CURLMcode) -> Result<i64> {
        vm.call_library(|| call(self.raw)).map(i64::from).inspect(|&code| self.code.set(code))
    }
}

impl Drop for Multi {
    fn drop(&mut self) {
        // SAFETY: no call is in progress, since a caller holds the object. This takes the members out.
        unsafe { sys::curl_multi_cleanup(self.raw) };
        self.members.get_mut().values().for_each(|easy| easy.users.set(easy.users.get() - 1));
    }
}

#[derive(Default, Trace)]
struct CurlMultiHandle {
    #[trace(skip)]
    multi: Option<Rc<Multi>>,
    /// By object id.
    handles: Array,
}

#[php_class(final, uncloneable, not_serializable, strict_properties)]
impl CurlMultiHandle {
    #[php(hook)]
    fn refuses_new() -> String {
        "Cannot directly construct CurlMultiHandle, use curl_multi_init() instead".into()
    }

    #[php(hook)]
    fn numeric_text(this: &Object) -> Str {
        Str::from_int(this.id().into())
    }
}

fn multi_of(handle: &Object) -> Result<Rc<Multi>> {
    handle
        .state::<CurlMultiHandle>()
        .multi
        .clone()
        .ok_or_else(|| Error::error("The CurlMultiHandle has not been initialized"))
}

#[php_function(returns = "CurlMultiHandle")]
fn curl_multi_init(vm: &mut Vm) -> Result<Object> {
    library::start();
    // SAFETY: the library has been started. Its other functions refuse a null handle.
    let multi = Multi { raw: unsafe { sys::curl_multi_init() }, members: RefCell::default(), code: 0.into() };
    make(vm, "CurlMultiHandle", CurlMultiHandle { multi: Some(Rc::new(multi)), handles: Array::new() })
}

#[php_function]
fn curl_multi_add_handle(
    #[ty("CurlMultiHandle")] multi_handle: &Object,
    #[ty("CurlHandle")] handle: &Object,
) -> Result<i64> {
    let (multi, easy) = (multi_of(multi_handle)?, easy_of(handle)?);
    // SAFETY: both handles are live, and the easy one is held from here on. Adding calls nothing back.
    multi.code.set(unsafe { sys::curl_multi_add_handle(multi.raw, easy.raw()) }.into());
    if multi.code.get() == 0 {
        CurlHandle::begin_transfer(handle)?;
        easy.users.set(easy.users.get() + 1);
        multi.members.borrow_mut().insert(easy.raw(), easy);
        multi_handle.state_mut::<CurlMultiHandle>().handles.set(i64::from(handle.id()), handle);
    }
    Ok(multi.code.get())
}

#[php_function]
fn curl_multi_remove_handle(
    vm: &mut Vm,
    #[ty("CurlMultiHandle")] multi_handle: &Object,
    #[ty("CurlHandle")] handle: &Object,
) -> Result<i64> {
    let (multi, easy) = (multi_of(multi_handle)?, easy_of(handle)?);
    let mut is_out = false;
    let code = multi.call(vm, |raw| {
        // SAFETY: both handles are live.
        let code = unsafe { sys::curl_multi_remove_handle(raw, easy.raw()) };
        is_out = code == sys::CURLM_OK;
        code
    });
    if is_out && multi.members.borrow_mut().remove(&easy.raw()).is_some() {
        easy.users.set(easy.users.get() - 1);
        multi_handle.state_mut::<CurlMultiHandle>().handles.remove(i64::from(handle.id()));
    }
    code
}

#[php_function]
fn curl_multi_get_handles(#[ty("CurlMultiHandle")] multi_handle: &Object) -> Array {
    multi_handle.state::<CurlMultiHandle>().handles.values().map(Value::from).collect()
}

#[php_function]
fn curl_multi_close(vm: &mut Vm, #[ty("CurlMultiHandle")] multi_handle: &Object) -> Result<()> {
    let handles = curl_multi_get_handles(multi_handle);
    handles
        .values()
        .filter_map(|handle| handle.as_object().cloned())
        .try_for_each(|handle| curl_multi_remove_handle(vm, multi_handle, &handle).map(drop))
}

#[php_function]
fn curl_multi_exec(vm: &mut Vm, #[ty("CurlMultiHandle")] multi_handle: &Object, still_running: &Ref) -> Result<i64> {
    let mut running = 0;
    // SAFETY: the handle is live.
    let code = multi_of(multi_handle)?.call(vm, |raw| unsafe { sys::curl_multi_perform(raw, &mut running) })?;
    vm.assign(still_running, i64::from(running)).map(|()| code)
}

#[php_function]
fn curl_multi_select(
    vm: &mut Vm,
    #[ty("CurlMultiHandle")] multi_handle: &Object,
    #[default(1.0)] timeout: f64,
) -> Result<i64> {
    let (multi, longest) = (multi_of(multi_handle)?, c_int::MAX / 1000);
    if !(0.0..=longest.into()).contains(&timeout) {
        return Err(Error::argument(2, format!("must be between 0 and {longest}")));
    }
    vm.flush_output()?;
    // libcurl also stops waiting for its own timers, and then it is time to go on.
    let wait = |time: Option<Duration>| {
        let (start, time, mut ready) = (Instant::now(), time.unwrap_or_default(), 0);
        // SAFETY: the handle is live, and waiting calls nothing back.
        multi.code.set(
            unsafe { sys::curl_multi_wait(multi.raw, null_mut(), 0, time.as_millis() as c_int, &mut ready) }.into(),
        );
        let ready = if multi.code.get() == 0 { ready.into() } else { -1 };
        (ready != 0 || start.elapsed() < time).then_some(ready)
    };
    Ok(vm.idle(Some(Duration::from_secs_f64(timeout)), wait).unwrap_or(0))
}

#[php_function(or_false)]
fn curl_multi_info_read(
    vm: &mut Vm,
    #[ty("CurlMultiHandle")] multi_handle: &Object,
    #[default(null)] queued_messages: Option<&Ref>,
) -> Result<Option<Array>> {
    let (multi, mut queued) = (multi_of(multi_handle)?, 0);
    // SAFETY: the handle is live, and the message is read before libcurl is called again.
    let Some(message) = (unsafe { sys::curl_multi_info_read(multi.raw, &mut queued).as_ref() }) else {
        return Ok(None);
    };
    let (kind, code, easy) = (
        message.msg,
        message.data as usize as sys::CURLcode,
        multi.members.borrow().get(&message.easy_handle).cloned(),
    );
    let handle = easy.inspect(|easy| _ = easy.note(code)).and_then(|easy| easy.owner.target());
    queued_messages.map(|count| vm.assign(count, i64::from(queued))).transpose()?;
    Ok(Some(Array::from_iter([
        ("msg", Value::int(kind.into())),
        ("result", Value::int(code.into())),
        ("handle", handle.into()),
    ])))
}

#[php_function]
fn curl_multi_getcontent(#[ty("CurlHandle")] handle: &Object) -> Option<Str> {
    CurlHandle::content(handle)
}

#[php_function]
fn curl_multi_setopt(
    vm: &mut Vm,
    #[ty("CurlMultiHandle")] multi_handle: &Object,
    option: i64,
    value: &Value,
) -> Result<bool> {
    let multi = multi_of(multi_handle)?;
    if !NUMBER_OPTIONS.contains(&option) {
        multi.code.set(sys::CURLM_UNKNOWN_OPTION.into());
        return Err(Error::argument(2, "is not a valid cURL multi option"));
    }
    let number = vm.to_int(value)?;
    // SAFETY: the option takes a number of 64 bits.
    Ok(multi.call(vm, |raw| unsafe { sys::curl_multi_setopt(raw, option as _, number) })? == 0)
}

#[php_function]
fn curl_multi_errno(#[ty("CurlMultiHandle")] multi_handle: &Object) -> Result<i64> {
    Ok(multi_of(multi_handle)?.code.get())
}

#[php_function]
fn curl_multi_strerror(error_code: i64) -> Option<Str> {
    library::multi_error(error_code)
}

php_exports! {
    functions: curl_multi_init, curl_multi_add_handle, curl_multi_remove_handle, curl_multi_get_handles, curl_multi_close,
        curl_multi_exec, curl_multi_select, curl_multi_info_read, curl_multi_getcontent, curl_multi_setopt, curl_multi_errno,
        curl_multi_strerror;
    classes: CurlMultiHandle;
}
