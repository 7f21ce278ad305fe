//! `crypt`, and the password functions over bcrypt. They belong to `standard`.

use hathi_vm::prelude::*;
use pwhash::bcrypt::{self, BcryptSetup, BcryptVariant};
use subtle::ConstantTimeEq;

const PASSWORD_BCRYPT: &str = "2y";
const PASSWORD_BCRYPT_DEFAULT_COST: i64 = 12;

fn hash_with_setting(password: &[u8], setting: &[u8]) -> Option<String> {
    let password = password.split(|&byte| byte == 0).next()?;
    pwhash::unix::crypt(password, str::from_utf8(setting).ok().filter(|setting| setting.is_ascii())?).ok()
}

#[php_function(pure)]
fn crypt(#[sensitive] string: &[u8], salt: &[u8]) -> String {
    hash_with_setting(string, salt).unwrap_or_else(|| if salt.starts_with(b"*0") { "*1" } else { "*0" }.into())
}

fn is_bcrypt(algo: &Value) -> bool {
    algo.is_null() || matches!(algo.as_int(), Some(0 | 1)) || algo.as_str().is_some_and(|name| *name == PASSWORD_BCRYPT)
}

fn wanted_cost(vm: &mut Vm, options: &Array) -> Result<i64> {
    options.get("cost").map_or(Ok(PASSWORD_BCRYPT_DEFAULT_COST), |cost| vm.to_int(&cost.deref_value()))
}

fn cost_of(hash: &[u8]) -> Option<i64> {
    hash.strip_prefix(b"$2y$").filter(|_| hash.len() == 60).map(|rest| hathi_ops::str_to_int(&rest[..2]))
}

#[php_function]
fn password_hash(
    vm: &mut Vm,
    #[sensitive] password: &[u8],
    #[ty("string|int|null")] algo: &Value,
    #[default([])] options: &Array,
) -> Result<String> {
    let cost = wanted_cost(vm, options)?;
    if !is_bcrypt(algo) {
        return Err(Error::argument(2, "must be a valid password hashing algorithm"));
    } else if password.contains(&0) {
        return Err(Error::value_error("Bcrypt password must not contain null character"));
    } else if !(4..=31).contains(&cost) {
        return Err(Error::value_error(format!("Invalid bcrypt cost parameter specified: {cost}")));
    } else if options.contains_key("salt") {
        vm.warning("The \"salt\" option has been ignored, since providing a custom salt is no longer supported")?;
    }
    let setup = BcryptSetup { salt: None, cost: Some(cost as u32), variant: Some(BcryptVariant::V2y) };
    bcrypt::hash_with(setup, password).map_err(|_| Error::error("Password hashing failed for unknown reason"))
}

#[php_function(pure)]
fn password_verify(#[sensitive] password: &[u8], hash: &[u8]) -> bool {
    hash_with_setting(password, hash).is_some_and(|computed| computed.as_bytes().ct_eq(hash).into())
}

#[php_function]
fn password_needs_rehash(
    vm: &mut Vm,
    hash: &[u8],
    #[ty("string|int|null")] algo: &Value,
    #[default([])] options: &Array,
) -> Result<bool> {
    if !is_bcrypt(algo) {
        return vm.warning("Unknown password hashing algorithm").map(|()| false);
    }
    Ok(cost_of(hash) != Some(wanted_cost(vm, options)?))
}

#[php_function(pure)]
fn password_get_info(hash: &[u8]) -> Array {
    let cost = cost_of(hash);
    Array::from_iter([
        ("algo", Value::from(cost.map(|_| PASSWORD_BCRYPT))),
        ("algoName", cost.map_or("unknown", |_| "bcrypt").into()),
        ("options", Array::from_iter(cost.map(|cost| ("cost", cost))).into()),
    ])
}

#[php_function(pure)]
fn password_algos() -> Array {
    Array::from_iter([Value::from(PASSWORD_BCRYPT)])
}

php_exports! {
    functions: crypt, password_hash, password_verify, password_needs_rehash, password_get_info, password_algos;
    constants: PASSWORD_DEFAULT = PASSWORD_BCRYPT, PASSWORD_BCRYPT, PASSWORD_BCRYPT_DEFAULT_COST, CRYPT_SALT_LENGTH = 123,
        CRYPT_STD_DES = 1, CRYPT_EXT_DES = 1, CRYPT_MD5 = 1, CRYPT_BLOWFISH = 1, CRYPT_SHA256 = 1, CRYPT_SHA512 = 1;
}
