//! TLS on streams, and the `openssl_*` functions that libraries use.

mod bundles;
mod certificates;
mod ciphers;
mod configuration;
mod envelopes;
mod keys;
mod native;
mod requests;
mod signatures;
mod tls;

use std::collections::VecDeque;

use hathi_vm::prelude::*;
use openssl::error::ErrorStack;
use openssl::hash::MessageDigest;
pub use tls::encrypt;

pub static EXTENSION: Extension = Extension {
    name: "openssl",
    parts: &[
        EXPORTS,
        ciphers::EXPORTS,
        keys::EXPORTS,
        signatures::EXPORTS,
        certificates::EXPORTS,
        requests::EXPORTS,
        bundles::EXPORTS,
        envelopes::EXPORTS,
        tls::context::EXPORTS,
    ],
};
pub static STANDARD: Extension = Extension { name: "standard", parts: &[tls::EXPORTS] };

/// What `openssl_error_string` has yet to give.
#[derive(Default)]
struct Errors(VecDeque<String>);

fn describe(error: &openssl::error::Error) -> String {
    format!(
        "error:{:08X}:{}::{}",
        error.code(),
        error.library().unwrap_or_default(),
        error.reason().unwrap_or_default()
    )
}

/// The value of an outcome. Its errors are remembered, up to fifteen.
fn noted<T>(vm: &mut Vm, outcome: std::result::Result<T, ErrorStack>) -> Option<T> {
    let errors = &mut vm.state::<Errors>().0;
    errors.extend(outcome.as_ref().err().into_iter().flat_map(ErrorStack::errors).map(describe));
    errors.drain(..errors.len().saturating_sub(15));
    outcome.ok()
}

fn digest_named(name: &[u8]) -> Option<MessageDigest> {
    MessageDigest::from_name(str::from_utf8(name).ok()?)
}

/// PEM text that is given as such, or as a `file://` URL.
fn pem_of(vm: &mut Vm, given: &[u8]) -> Result<Option<Vec<u8>>> {
    if !given.starts_with(b"file://") {
        return Ok(Some(given.into()));
    }
    Ok(hathi_ext_files::allows(vm, given)?.then(|| std::fs::read(hathi_ext_files::as_path(given)).ok()).flatten())
}

/// Assigns what has been made to a parameter, if anything has.
fn hand_over(vm: &mut Vm, output: &Ref, made: Option<impl Into<Value>>) -> Result<bool> {
    made.map_or(Ok(false), |made| vm.assign(output, made).map(|()| true))
}

/// Writes what has been exported, if anything has.
fn save(vm: &mut Vm, path: &Str, contents: Option<Vec<u8>>) -> Result<bool> {
    let Some(contents) = contents else { return Ok(false) };
    Ok(vm.call_function("file_put_contents", [path.into(), contents.into()])?.as_int().is_some())
}

fn hexadecimal(bytes: &[u8], binary: bool) -> Result<Str> {
    if binary { Ok(bytes.into()) } else { hathi_ext_strings::bin2hex(bytes) }
}

#[php_function(or_false)]
fn openssl_error_string(vm: &mut Vm) -> Option<String> {
    vm.state::<Errors>().0.pop_front()
}

#[php_function]
fn openssl_random_pseudo_bytes(vm: &mut Vm, length: i64, #[default(null)] strong_result: Option<&Ref>) -> Result<Str> {
    let length = i32::try_from(length)
        .ok()
        .filter(|&length| length > 0)
        .ok_or_else(|| Error::argument(1, "must be greater than 0"))?;
    let mut bytes = StrBuf::new();
    bytes.pad(0, length as usize)?;
    openssl::rand::rand_bytes(&mut bytes)
        .map_err(|_| Error::exception("Exception", "Error reading from source device"))?;
    strong_result.map_or(Ok(()), |flag| vm.assign(flag, true)).map(|()| bytes.finish())
}

#[php_function(or_false)]
fn openssl_digest(vm: &mut Vm, data: &[u8], digest_algo: &[u8], #[default(false)] binary: bool) -> Result<Option<Str>> {
    let Some(digest) = digest_named(digest_algo) else { return vm.warning("Unknown digest algorithm").map(|()| None) };
    noted(vm, openssl::hash::hash(digest, data)).map(|bytes| hexadecimal(&bytes, binary)).transpose()
}

#[php_function(or_false)]
fn openssl_pbkdf2(
    vm: &mut Vm,
    #[sensitive] password: &[u8],
    salt: &[u8],
    key_length: i64,
    iterations: i64,
    #[default("sha1")] digest_algo: &[u8],
) -> Result<Option<Str>> {
    let length = i32::try_from(key_length)
        .ok()
        .filter(|&length| length > 0)
        .ok_or_else(|| Error::argument(3, "must be greater than 0"))?;
    let rounds = i32::try_from(iterations).map_err(|_| Error::argument(4, "is too long"))?.max(0);
    let Some(digest) = digest_named(digest_algo) else { return vm.warning("Unknown digest algorithm").map(|()| None) };
    let mut key = StrBuf::new();
    key.pad(0, length as usize)?;
    Ok(noted(vm, openssl::pkcs5::pbkdf2_hmac(password, salt, rounds as usize, digest, &mut key)).map(|()| key.finish()))
}

#[php_function]
fn openssl_get_md_methods(#[default(false)] aliases: bool) -> Array {
    native::names(native::DIGESTS, aliases).into_iter().map(Value::from).collect()
}

php_exports! {
    functions: openssl_error_string, openssl_random_pseudo_bytes, openssl_digest, openssl_pbkdf2, openssl_get_md_methods;
    constants: OPENSSL_VERSION_TEXT = Literal::Computed(|_| Ok(openssl::version::version().into())),
        OPENSSL_VERSION_NUMBER = Literal::Computed(|_| Ok(openssl::version::number().into())), OPENSSL_TLSEXT_SERVER_NAME = 1;
}
