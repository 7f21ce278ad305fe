//! The few calls into OpenSSL that its crate does not wrap.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};

use foreign_types::ForeignTypeRef;
use openssl::asn1::{Asn1ObjectRef, Asn1TimeRef};
use openssl::x509::X509Ref;
use openssl_sys as sys;

pub const DIGESTS: c_int = 1;
pub const CIPHERS: c_int = 2;

#[repr(C)]
struct ObjectName {
    kind: c_int,
    is_alias: c_int,
    name: *const c_char,
}

unsafe extern "C" {
    fn X509_check_host(
        certificate: *mut sys::X509,
        name: *const c_char,
        length: usize,
        flags: u32,
        matched: *mut *mut c_char,
    ) -> c_int;
    fn X509_check_ip_asc(certificate: *mut sys::X509, address: *const c_char, flags: u32) -> c_int;
    fn OBJ_NAME_do_all_sorted(kind: c_int, each: extern "C" fn(&ObjectName, *mut c_void), argument: *mut c_void);
    fn X509V3_EXT_print(
        out: *mut sys::BIO,
        extension: *mut sys::X509_EXTENSION,
        flags: c_ulong,
        indent: c_int,
    ) -> c_int;
}

/// The names of all digests or of all ciphers, in lower case and in order.
pub fn names(kind: c_int, with_aliases: bool) -> Vec<String> {
    extern "C" fn each(entry: &ObjectName, found: *mut c_void) {
        // SAFETY: `found` is the vector that `names` passes, and the name is a C string.
        unsafe {
            (*found.cast::<Vec<(String, bool)>>())
                .push((CStr::from_ptr(entry.name).to_string_lossy().to_lowercase(), entry.is_alias != 0))
        };
    }
    const ADD_ALL_CIPHERS_AND_DIGESTS: u64 = 4 | 8;
    let mut found = Vec::<(String, bool)>::new();
    // SAFETY: the vector outlives the call, and only `each` uses it.
    unsafe {
        sys::OPENSSL_init_ssl(ADD_ALL_CIPHERS_AND_DIGESTS, std::ptr::null());
        OBJ_NAME_do_all_sorted(kind, each, (&raw mut found).cast());
    }
    let names: std::collections::BTreeSet<_> =
        found.into_iter().filter(|(_, is_alias)| with_aliases || !is_alias).map(|found| found.0).collect();
    names.into_iter().collect()
}

/// What `print` writes.
fn printed(print: impl FnOnce(*mut sys::BIO)) -> Vec<u8> {
    // SAFETY: the memory is copied before the BIO that owns it is freed.
    unsafe {
        let (out, mut start) = (sys::BIO_new(sys::BIO_s_mem()), std::ptr::null_mut());
        if out.is_null() {
            return Vec::new();
        }
        print(out);
        let length = sys::BIO_get_mem_data(out, &mut start);
        let text =
            if length > 0 { std::slice::from_raw_parts(start.cast(), length as usize).to_vec() } else { Vec::new() };
        sys::BIO_free_all(out);
        text
    }
}

/// The short name and the text of each extension of a certificate.
pub fn extensions(certificate: &X509Ref) -> Vec<(String, Vec<u8>)> {
    // SAFETY: the extensions and their objects live as long as the certificate.
    unsafe {
        let one = |index| {
            let extension = sys::X509_get_ext(certificate.as_ptr(), index);
            let object = Asn1ObjectRef::from_ptr(sys::X509_EXTENSION_get_object(extension));
            let name = object
                .nid()
                .short_name()
                .ok()
                .filter(|name| *name != "UNDEF")
                .map_or_else(|| object.to_string(), Into::into);
            (name, printed(|out| _ = X509V3_EXT_print(out, extension, 0, 0)))
        };
        (0..sys::X509_get_ext_count(certificate.as_ptr())).map(one).collect()
    }
}

/// A time as the certificate has it, such as `250101000000Z`.
pub fn written(time: &Asn1TimeRef) -> &[u8] {
    // SAFETY: a time is an ASN.1 string.
    unsafe { openssl::asn1::Asn1StringRef::from_ptr(time.as_ptr().cast()) }.as_slice()
}

/// A string as UTF-8, whole even if it has a zero byte.
pub fn text(string: &openssl::asn1::Asn1StringRef) -> Vec<u8> {
    let mut start = std::ptr::null_mut();
    // SAFETY: on success `start` holds that many bytes, which are copied before they are freed.
    unsafe {
        let Ok(length) = usize::try_from(sys::ASN1_STRING_to_UTF8(&mut start, string.as_ptr())) else {
            return Vec::new();
        };
        let text = if length > 0 { std::slice::from_raw_parts(start, length).to_vec() } else { Vec::new() };
        sys::OPENSSL_free(start.cast());
        text
    }
}

/// An object's identifier in numbers.
pub fn dotted(nid: openssl::nid::Nid) -> Option<String> {
    let mut buffer = [0u8; 80];
    // SAFETY: the buffer comes with its length, and the object is one of OpenSSL's static ones.
    unsafe { sys::OBJ_obj2txt(buffer.as_mut_ptr().cast(), buffer.len() as c_int, sys::OBJ_nid2obj(nid.as_raw()), 1) };
    Some(CStr::from_bytes_until_nul(&buffer).ok()?.to_str().ok()?.into())
}

/// Whether a certificate is for a host's name or address.
pub fn is_for_host(certificate: &X509Ref, host: &str) -> bool {
    let Ok(name) = std::ffi::CString::new(host) else { return false };
    // SAFETY: the name is a C string of that length.
    !host.is_empty()
        && !host.starts_with('.')
        && unsafe {
            X509_check_ip_asc(certificate.as_ptr(), name.as_ptr(), 0) == 1
                || X509_check_host(certificate.as_ptr(), name.as_ptr(), host.len(), 0, std::ptr::null_mut()) == 1
        }
}
