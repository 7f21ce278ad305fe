//! The parts of libcurl's interface that its crate does not declare, and its strings and lists.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};

use curl_sys::{CURL, CURLcode, curl_slist};
use hathi_vm::prelude::*;

unsafe extern "C" {
    pub fn curl_mime_init(easy: *mut CURL) -> *mut c_void;
    pub fn curl_mime_free(mime: *mut c_void);
    pub fn curl_mime_addpart(mime: *mut c_void) -> *mut c_void;
    pub fn curl_mime_name(part: *mut c_void, name: *const c_char) -> CURLcode;
    pub fn curl_mime_filename(part: *mut c_void, name: *const c_char) -> CURLcode;
    pub fn curl_mime_type(part: *mut c_void, name: *const c_char) -> CURLcode;
    pub fn curl_mime_data(part: *mut c_void, data: *const c_char, length: usize) -> CURLcode;
    pub fn curl_mime_filedata(part: *mut c_void, path: *const c_char) -> CURLcode;
}

/// What an option takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Number,
    Text,
    List,
    Blob,
}

/// Of the options that take a pointer, those that take a list, and those that take neither a list nor a string.
const LISTS: [i64; 10] = [10023, 10028, 10039, 10070, 10093, 10104, 10187, 10203, 10228, 10243];
const OTHER_POINTERS: [i64; 7] = [10001, 10009, 10015, 10029, 10037, 10100, 10103];

/// An option's ten thousands tell its type. `None` for one that has no constant, or takes anything else.
pub(crate) fn kind_of(option: i64) -> Option<Kind> {
    static KNOWN: std::sync::LazyLock<hashbrown::HashSet<i64>> = std::sync::LazyLock::new(|| {
        let options =
            crate::constants::EXPORTS.constants.iter().filter(|constant| constant.name.starts_with("CURLOPT_"));
        options.filter_map(|constant| constant.value.constant()?.as_int()).collect()
    });
    match KNOWN.get(&option)? {
        0..10_000 | 30_000..40_000 => Some(Kind::Number),
        _ if LISTS.contains(&option) => Some(Kind::List),
        10_000..19_000 if !OTHER_POINTERS.contains(&option) => Some(Kind::Text),
        40_000.. => Some(Kind::Blob),
        _ => None,
    }
}

pub(crate) fn start() {
    static STARTED: std::sync::Once = std::sync::Once::new();
    // SAFETY: this comes before any handle is made.
    STARTED.call_once(|| _ = unsafe { curl_sys::curl_global_init(curl_sys::CURL_GLOBAL_ALL) });
}

/// # Safety
/// The pointer is null, or to a string that ends in NUL.
pub(crate) unsafe fn text_at(pointer: *const c_char) -> Option<Str> {
    // SAFETY: the caller's contract.
    (!pointer.is_null()).then(|| Str::new(unsafe { CStr::from_ptr(pointer) }.to_bytes()))
}

pub(crate) fn c_string(vm: &Vm, text: &[u8]) -> Result<CString> {
    CString::new(text).map_err(|_| {
        Error::value_error(format!("{}(): cURL option must not contain any null bytes", vm.running_name()))
    })
}

/// A list of strings, which libcurl reads for as long as it is an option's value.
pub(crate) struct List(*mut curl_slist);

impl List {
    pub fn new(items: &[CString]) -> List {
        // Appending walks the list that it is given, so each item is made alone and put in front.
        List(items.iter().rev().fold(std::ptr::null_mut(), |next, item| {
            // SAFETY: libcurl copies the string into a node that is ours.
            let node = unsafe { curl_sys::curl_slist_append(std::ptr::null_mut(), item.as_ptr()).as_mut() };
            node.map_or(next, |node| {
                node.next = next;
                node
            })
        }))
    }

    /// # Safety
    /// The list is libcurl's, and the caller's to free.
    pub unsafe fn owning(list: *mut curl_slist) -> List {
        List(list)
    }

    pub fn as_ptr(&self) -> *mut curl_slist {
        self.0
    }
}

/// # Safety
/// The pointer is null or a list.
pub(crate) unsafe fn items_at(list: *const curl_slist) -> Vec<Str> {
    // SAFETY: the caller's contract.
    unsafe {
        std::iter::successors(list.as_ref(), |node| node.next.as_ref()).filter_map(|node| text_at(node.data)).collect()
    }
}

impl Drop for List {
    fn drop(&mut self) {
        // SAFETY: the list is ours.
        unsafe { curl_sys::curl_slist_free_all(self.0) }
    }
}

pub(crate) fn easy_error(code: i64) -> Option<Str> {
    // SAFETY: each code has a static text.
    unsafe { text_at(curl_sys::curl_easy_strerror(code as _)) }
}

pub(crate) fn multi_error(code: i64) -> Option<Str> {
    // SAFETY: each code has a static text.
    unsafe { text_at(curl_sys::curl_multi_strerror(code as c_int)) }
}

pub(crate) fn share_error(code: i64) -> Option<Str> {
    // SAFETY: each code has a static text.
    unsafe { text_at(curl_sys::curl_share_strerror(code as _)) }
}
