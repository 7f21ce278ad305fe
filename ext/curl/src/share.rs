//! Cookies, names, sessions and connections that several handles share.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::rc::Rc;

use curl_sys as sys;
use hathi_vm::prelude::*;

use crate::handle::make;
use crate::library;

pub(crate) struct Share(*mut sys::CURLSH);

impl Share {
    pub fn raw(&self) -> *mut sys::CURLSH {
        self.0
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        // SAFETY: each handle that uses the share holds it.
        unsafe { sys::curl_share_cleanup(self.0) };
    }
}

#[derive(Default, Trace)]
pub(crate) struct CurlShareHandle {
    #[trace(skip)]
    share: Option<Rc<Share>>,
    code: i64,
}

#[php_class(final, uncloneable, not_serializable, strict_properties)]
impl CurlShareHandle {
    #[php(skip)]
    pub fn share_of(value: &Value) -> Option<Rc<Share>> {
        value.as_object()?.state_cell::<CurlShareHandle>()?.borrow().share.clone()
    }

    #[php(hook)]
    fn refuses_new() -> String {
        "Cannot directly construct CurlShareHandle, use curl_share_init() instead".into()
    }
}

#[php_function(returns = "CurlShareHandle")]
fn curl_share_init(vm: &mut Vm) -> Result<Object> {
    library::start();
    // SAFETY: the library has been started. Its other functions refuse a null share.
    let share = Share(unsafe { sys::curl_share_init() });
    make(vm, "CurlShareHandle", CurlShareHandle { share: Some(Rc::new(share)), code: 0 })
}

#[php_function]
fn curl_share_setopt(
    vm: &mut Vm,
    #[ty("CurlShareHandle")] share_handle: &Object,
    option: i64,
    value: &Value,
) -> Result<bool> {
    let what = vm.to_int(value)?.try_into().unwrap_or(c_int::MAX);
    let mut state = share_handle.state_mut::<CurlShareHandle>();
    let Ok(option @ (sys::CURLSHOPT_SHARE | sys::CURLSHOPT_UNSHARE)) = option.try_into() else {
        state.code = sys::CURLSHE_BAD_OPTION.into();
        return Err(Error::argument(2, "is not a valid cURL share option"));
    };
    // SAFETY: both options take an integer. All users are on this thread, so no locks are needed.
    state.code = unsafe {
        sys::curl_share_setopt(state.share.as_ref().map_or(std::ptr::null_mut(), |share| share.0), option, what)
    }
    .into();
    Ok(state.code == 0)
}

#[php_function(deprecated(since = "8.5", note = "as it has no effect since PHP 8.0"))]
fn curl_share_close(#[ty("CurlShareHandle")] _share_handle: &Object) {}

#[php_function]
fn curl_share_errno(#[ty("CurlShareHandle")] share_handle: &Object) -> i64 {
    share_handle.state::<CurlShareHandle>().code
}

#[php_function]
fn curl_share_strerror(error_code: i64) -> Option<Str> {
    library::share_error(error_code)
}

php_exports! {
    functions: curl_share_init, curl_share_setopt, curl_share_close, curl_share_errno, curl_share_strerror;
    classes: CurlShareHandle;
}
