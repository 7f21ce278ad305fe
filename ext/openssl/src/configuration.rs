//! The file that the option `config` names, and the X.509 extensions that it lists.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_long};
use std::ptr::null_mut;

use foreign_types::{ForeignType, ForeignTypeRef};
use hathi_vm::prelude::*;
use openssl::conf::{Conf, ConfMethod};
use openssl::error::ErrorStack;
use openssl::hash::MessageDigest;
use openssl::pkey::{Id, PKey, Private};
use openssl::x509::{X509, X509Ref, X509Req};
use openssl_sys as sys;

use crate::{digest_named, noted};

/// What stands in for the system's `openssl.cnf`.
const DEFAULT: &[u8] = b"[req]\nx509_extensions = v3_ca\n[v3_ca]\nsubjectKeyIdentifier = hash
authorityKeyIdentifier = keyid:always,issuer\nbasicConstraints = critical,CA:true\n";

unsafe extern "C" {
    fn NCONF_load_bio(conf: *mut sys::CONF, from: *mut sys::BIO, failed_line: *mut c_long) -> c_int;
    fn NCONF_get_string(conf: *mut sys::CONF, section: *const c_char, name: *const c_char) -> *const c_char;
    fn X509V3_EXT_add_nconf(
        conf: *mut sys::CONF,
        context: *mut sys::X509V3_CTX,
        section: *const c_char,
        to: *mut sys::X509,
    ) -> c_int;
    fn X509V3_EXT_REQ_add_nconf(
        conf: *mut sys::CONF,
        context: *mut sys::X509V3_CTX,
        section: *const c_char,
        to: *mut sys::X509_REQ,
    ) -> c_int;
}

type Outcome<T> = std::result::Result<T, ErrorStack>;

fn checked(status: c_int) -> Outcome<()> {
    if status > 0 { Ok(()) } else { Err(ErrorStack::get()) }
}

fn parse(text: &[u8]) -> Outcome<Conf> {
    let conf = Conf::new(ConfMethod::default())?;
    // SAFETY: the text outlives its reader, which is freed here.
    unsafe {
        let reader = sys::BIO_new_mem_buf(text.as_ptr().cast(), text.len().try_into().unwrap_or(0));
        let status = if reader.is_null() { 0 } else { NCONF_load_bio(conf.as_ptr(), reader, &mut 0) };
        sys::BIO_free_all(reader);
        checked(status).map(|()| conf)
    }
}

pub struct Configuration {
    conf: Conf,
    options: Array,
}

impl Configuration {
    pub fn of(vm: &mut Vm, options: Option<&Array>) -> Result<Option<Configuration>> {
        let options = options.cloned().unwrap_or_default();
        let text = match options.get("config").and_then(|path| path.deref_value().into_str()) {
            Some(path) => crate::pem_of(vm, &[b"file://", &path[..]].concat())?,
            None => Some(DEFAULT.into()),
        };
        Ok(text.and_then(|text| noted(vm, parse(&text))).map(|conf| Configuration { conf, options }))
    }

    fn option(&self, name: &str) -> Option<CString> {
        CString::new(&self.options.get(name)?.deref_value().into_str()?[..]).ok()
    }

    /// An option, or else what the file has for it.
    fn value(&self, option: &str, key: &CStr) -> Option<CString> {
        let section = self.option("config_section_name").unwrap_or(c"req".into());
        self.option(option).or_else(|| {
            // SAFETY: the names end in NUL, and the value is copied while the file is loaded.
            let found = unsafe { NCONF_get_string(self.conf.as_ptr(), section.as_ptr(), key.as_ptr()) };
            drop(ErrorStack::get());
            // SAFETY: as above.
            (!found.is_null()).then(|| unsafe { CStr::from_ptr(found) }.into())
        })
    }

    fn digest(&self, key: &PKey<Private>) -> MessageDigest {
        let named = self.value("digest_alg", c"default_md").and_then(|name| digest_named(name.as_bytes()));
        if matches!(key.id(), Id::ED25519 | Id::ED448) {
            MessageDigest::null()
        } else {
            named.unwrap_or(MessageDigest::sha256())
        }
    }

    /// # Safety
    /// Each pointer is null, or outlives the context.
    unsafe fn context(
        &self,
        issuer: *mut sys::X509,
        subject: *mut sys::X509,
        request: *mut sys::X509_REQ,
    ) -> sys::X509V3_CTX {
        // SAFETY: the context is plain data, which the calls fill.
        unsafe {
            let mut context = std::mem::zeroed();
            sys::X509V3_set_ctx(&mut context, issuer, subject, request, null_mut(), 0);
            sys::X509V3_set_nconf(&mut context, self.conf.as_ptr());
            context
        }
    }

    /// Adds the extensions, and signs.
    pub fn finish_request(&self, request: X509Req, key: &PKey<Private>) -> Outcome<X509Req> {
        // SAFETY: nothing else has the request, and all that is pointed at outlives the calls.
        unsafe {
            if let Some(section) = self.value("req_extensions", c"req_extensions") {
                let mut context = self.context(null_mut(), null_mut(), request.as_ptr());
                checked(X509V3_EXT_REQ_add_nconf(
                    self.conf.as_ptr(),
                    &mut context,
                    section.as_ptr(),
                    request.as_ptr(),
                ))?;
            }
            checked(sys::X509_REQ_sign(request.as_ptr(), key.as_ptr(), self.digest(key).as_ptr())).map(|()| request)
        }
    }

    /// The same for a certificate, which is its own issuer unless one is given.
    pub fn finish_certificate(&self, made: X509, issuer: Option<&X509Ref>, key: &PKey<Private>) -> Outcome<X509> {
        // SAFETY: nothing else has the certificate, and all that is pointed at outlives the calls.
        unsafe {
            if let Some(section) = self.value("x509_extensions", c"x509_extensions") {
                let mut context = self.context(issuer.unwrap_or(&made).as_ptr(), made.as_ptr(), null_mut());
                checked(X509V3_EXT_add_nconf(self.conf.as_ptr(), &mut context, section.as_ptr(), made.as_ptr()))?;
            }
            checked(sys::X509_sign(made.as_ptr(), key.as_ptr(), self.digest(key).as_ptr())).map(|()| made)
        }
    }
}
