//! libcurl's easy handle, with all that it points to.
#![allow(unsafe_code)]

use std::any::Any;
use std::cell::{Cell, RefCell, UnsafeCell};
use std::ffi::{CStr, c_char, c_long, c_void};
use std::ptr::null_mut;
use std::rc::Rc;

use curl_sys as sys;
use hathi_vm::hathi_heap::weak::WeakHandle;
use hathi_vm::prelude::*;

use crate::callbacks;
use crate::library::{self, Kind, List, kind_of};
use crate::share::Share;

const MIME_POST: u32 = 10269;
const BLOB_IS_COPIED: u32 = 1;

/// One part of a form.
pub(crate) struct Part {
    pub name: std::ffi::CString,
    pub content: Content,
    /// A file's name and type.
    pub file: Option<[std::ffi::CString; 2]>,
}

pub(crate) enum Content {
    Bytes(Str),
    Path(std::ffi::CString),
}

struct Form(*mut c_void);

impl Drop for Form {
    fn drop(&mut self) {
        // SAFETY: the form is ours, and no handle uses it any more.
        unsafe { library::curl_mime_free(self.0) }
    }
}

pub(crate) struct Easy {
    raw: *mut sys::CURL,
    pub owner: WeakHandle,
    message: UnsafeCell<[c_char; sys::CURL_ERROR_SIZE]>,
    /// The outcome of the last operation.
    pub code: Cell<i64>,
    /// How many transfers and multi handles are using the handle.
    pub users: Cell<usize>,
    pub is_calling_back: Cell<bool>,
    /// What options point to. A value that is replaced is kept for as long as the handle is in use.
    kept: RefCell<Vec<(u32, Rc<dyn Any>)>>,
}

impl Easy {
    fn wrap(raw: *mut sys::CURL, owner: &Object, kept: Vec<(u32, Rc<dyn Any>)>) -> Result<Rc<Easy>> {
        if raw.is_null() {
            return Err(Error::error("Could not initialize a new cURL handle"));
        }
        let message = [0; sys::CURL_ERROR_SIZE].into();
        Ok(Rc::new(Easy {
            raw,
            owner: WeakHandle::new(owner),
            message,
            code: 0.into(),
            users: 0.into(),
            is_calling_back: false.into(),
            kept: kept.into(),
        }))
        .inspect(|easy| easy.connect())
    }

    pub fn new(owner: &Object) -> Result<Rc<Easy>> {
        library::start();
        // SAFETY: the library has been started.
        Easy::wrap(unsafe { sys::curl_easy_init() }, owner, Vec::new())
    }

    /// The copy shares the lists and the body, and has a form of its own. It is in no share.
    pub fn duplicate(&self, owner: &Object) -> Result<Rc<Easy>> {
        let lists =
            self.kept.borrow().iter().filter(|(_, value)| value.is::<List>() || value.is::<Str>()).cloned().collect();
        // SAFETY: the handle is live.
        Easy::wrap(unsafe { sys::curl_easy_duphandle(self.raw) }, owner, lists)
    }

    /// Points libcurl at this struct, which is in an `Rc` and so does not move.
    fn connect(&self) {
        // SAFETY: each function has the type that its option takes, and this struct outlives the handle.
        unsafe {
            sys::curl_easy_setopt(self.raw, sys::CURLOPT_ERRORBUFFER, self.message.get());
            sys::curl_easy_setopt(self.raw, sys::CURLOPT_NOSIGNAL, 1 as c_long);
            for (function_option, data_option, function) in callbacks::all() {
                sys::curl_easy_setopt(self.raw, function_option, function);
                sys::curl_easy_setopt(self.raw, data_option, std::ptr::from_ref(self));
            }
        }
    }

    pub fn raw(&self) -> *mut sys::CURL {
        self.raw
    }

    pub fn reset(&self) {
        // SAFETY: the handle is live. A reset leaves it in its share, and what it pointed to is kept until replaced.
        unsafe { sys::curl_easy_reset(self.raw) };
        self.connect();
    }

    pub fn forget_error(&self) {
        self.code.set(0);
        // SAFETY: libcurl writes the buffer only during a call, and holds no reference.
        unsafe { (*self.message.get())[0] = 0 };
    }

    pub fn error(&self) -> Str {
        // SAFETY: libcurl keeps a NUL in the buffer.
        let own = unsafe { library::text_at(self.message.get().cast()) }.filter(|text| !text.is_empty());
        if self.code.get() == 0 { None } else { own.or_else(|| library::easy_error(self.code.get())) }
            .unwrap_or_default()
    }

    /// Records a code, and says whether it is success.
    pub fn note(&self, code: sys::CURLcode) -> bool {
        self.code.set(code.into());
        code == sys::CURLE_OK
    }

    /// Makes a call during which libcurl may call back.
    fn enter(&self, vm: &mut Vm, call: impl FnOnce() -> sys::CURLcode) -> Result<sys::CURLcode> {
        self.users.set(self.users.get() + 1);
        let code = vm.call_library(call);
        self.users.set(self.users.get() - 1);
        code
    }

    pub fn perform(&self, vm: &mut Vm) -> Result<bool> {
        // SAFETY: the handle is live. libcurl refuses a call from one of its own callbacks.
        self.enter(vm, || unsafe { sys::curl_easy_perform(self.raw) }).map(|code| self.note(code))
    }

    pub fn pause(&self, vm: &mut Vm, flags: i64) -> Result<i64> {
        // SAFETY: the handle is live.
        self.enter(vm, || unsafe { sys::curl_easy_pause(self.raw, flags as _) }).map(i64::from)
    }

    fn keep(&self, option: u32, value: Rc<dyn Any>, code: sys::CURLcode) -> bool {
        if code == sys::CURLE_OK {
            let mut kept = self.kept.borrow_mut();
            kept.retain(|(earlier, _)| *earlier != option || self.users.get() > 0);
            kept.push((option, value));
        }
        self.note(code)
    }

    fn is(&self, option: i64, kind: Kind) -> bool {
        kind_of(option) == Some(kind) || self.note(sys::CURLE_UNKNOWN_OPTION)
    }

    pub fn set_number(&self, option: i64, number: i64) -> bool {
        // SAFETY: the option takes a number of 64 bits.
        self.is(option, Kind::Number) && self.note(unsafe { sys::curl_easy_setopt(self.raw, option as _, number) })
    }

    pub fn set_text(&self, option: i64, text: Option<&CStr>) -> bool {
        // SAFETY: the option takes a string or null, and libcurl copies it.
        self.is(option, Kind::Text)
            && self.note(unsafe {
                sys::curl_easy_setopt(self.raw, option as _, text.map_or(std::ptr::null(), CStr::as_ptr))
            })
    }

    pub fn set_blob(&self, option: i64, bytes: &[u8]) -> bool {
        let blob = sys::curl_blob { data: bytes.as_ptr().cast_mut().cast(), len: bytes.len(), flags: BLOB_IS_COPIED };
        // SAFETY: the option takes a blob, and libcurl copies it.
        self.is(option, Kind::Blob)
            && self.note(unsafe { sys::curl_easy_setopt(self.raw, option as _, &raw const blob) })
    }

    pub fn set_list(&self, option: i64, list: List) -> bool {
        let list = Rc::new(list);
        // SAFETY: the option takes a list, which is kept.
        self.is(option, Kind::List)
            && self
                .keep(option as _, list.clone(), unsafe { sys::curl_easy_setopt(self.raw, option as _, list.as_ptr()) })
    }

    pub fn set_share(&self, share: Rc<Share>) -> bool {
        // SAFETY: the share is kept.
        self.keep(sys::CURLOPT_SHARE, share.clone(), unsafe {
            sys::curl_easy_setopt(self.raw, sys::CURLOPT_SHARE, share.raw())
        })
    }

    /// The string is kept and not copied, so that a transfer in progress is not left pointing at a freed copy.
    pub fn set_body(&self, body: Str) -> bool {
        // SAFETY: the string has this length, and is kept.
        let code = unsafe {
            sys::curl_easy_setopt(self.raw, sys::CURLOPT_POSTFIELDSIZE_LARGE, body.len() as i64);
            sys::curl_easy_setopt(self.raw, sys::CURLOPT_POSTFIELDS, body.as_ptr())
        };
        self.keep(sys::CURLOPT_POSTFIELDS, Rc::new(body), code)
    }

    pub fn set_form(&self, parts: &[Part]) -> bool {
        if self.users.get() > 0 && self.kept.borrow().iter().any(|(option, _)| *option == MIME_POST) {
            return self.note(sys::CURLE_BAD_FUNCTION_ARGUMENT);
        }
        // SAFETY: libcurl copies each string, and answers a null part with an error. The form is kept.
        unsafe {
            let form = Rc::new(Form(library::curl_mime_init(self.raw)));
            for Part { name, content, file } in parts {
                let part = library::curl_mime_addpart(form.0);
                library::curl_mime_name(part, name.as_ptr());
                // A file that cannot be read fails the transfer.
                match content {
                    Content::Bytes(bytes) => library::curl_mime_data(part, bytes.as_ptr().cast(), bytes.len()),
                    Content::Path(path) => library::curl_mime_filedata(part, path.as_ptr()),
                };
                if let Some([name, kind]) = file {
                    library::curl_mime_filename(part, name.as_ptr());
                    library::curl_mime_type(part, kind.as_ptr());
                }
            }
            self.keep(MIME_POST, form.clone(), sys::curl_easy_setopt(self.raw, MIME_POST, form.0))
        }
    }

    /// The top bits of an id tell its type. `None` for an id that libcurl lacks.
    pub fn info(&self, id: u32) -> Option<Value> {
        // SAFETY: each pointer is to the type that the id's top bits name. Of the ids for pointers, only known ones pass.
        unsafe {
            unsafe fn get<T>(raw: *mut sys::CURL, id: u32, mut value: T) -> Option<T> {
                // SAFETY: the caller has chosen the type.
                (unsafe { sys::curl_easy_getinfo(raw, id, &raw mut value) } == sys::CURLE_OK).then_some(value)
            }
            match id & sys::CURLINFO_TYPEMASK {
                sys::CURLINFO_STRING => {
                    get(self.raw, id, null_mut::<c_char>()).map(|text| library::text_at(text).into())
                }
                sys::CURLINFO_LONG | 0x600000 => get(self.raw, id, 0i64).map(Value::from),
                sys::CURLINFO_DOUBLE => get(self.raw, id, 0f64).map(Value::from),
                _ if [sys::CURLINFO_COOKIELIST, sys::CURLINFO_SSL_ENGINES].contains(&id) => {
                    let list = List::owning(get(self.raw, id, null_mut())?);
                    Some(library::items_at(list.as_ptr()).into_iter().map(Value::from).collect::<Array>().into())
                }
                _ if id == sys::CURLINFO_CERTINFO => {
                    let chain = get(self.raw, id, null_mut::<sys::curl_certinfo>())?.as_ref()?;
                    let fields = |at| {
                        library::items_at(*chain.certinfo.add(at))
                            .iter()
                            .filter_map(crate::info::split_field)
                            .collect::<Array>()
                    };
                    Some(Array::list(chain.num_of_certs as usize, |at| fields(at).into()).into())
                }
                _ => None,
            }
        }
    }
}

impl Drop for Easy {
    fn drop(&mut self) {
        // SAFETY: whatever uses the handle holds it. What it points to is dropped after this.
        unsafe { sys::curl_easy_cleanup(self.raw) }
    }
}
