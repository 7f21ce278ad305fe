//! Signing, and encrypting with RSA.

use hathi_vm::prelude::*;
use openssl::error::ErrorStack;
use openssl::hash::MessageDigest;
use openssl::pkey::Id;
use openssl::rsa::Padding;
use openssl::sign::{Signer, Verifier};

use crate::keys::{private_key_of, public_key_of};
use crate::{digest_named, noted};

const OPENSSL_ALGO_SHA1: i64 = 1;
const OPENSSL_PKCS1_PADDING: i64 = 1;

/// The inner `None` is for keys that bring their own digest.
fn digest_of(vm: &mut Vm, algorithm: &Value, kind: Id) -> Result<Option<Option<MessageDigest>>> {
    const NAMES: [&str; 11] = ["", "sha1", "md5", "md4", "", "", "sha224", "sha256", "sha384", "sha512", "ripemd160"];
    let name = algorithm.as_str().map_or_else(
        || NAMES.get(algorithm.as_int().unwrap_or(0) as usize).map_or(&[][..], |name| name.as_bytes()),
        Str::as_bytes,
    );
    match digest_named(name) {
        _ if algorithm.as_int() == Some(0) || matches!(kind, Id::ED25519 | Id::ED448) => Ok(Some(None)),
        None => vm.warning("Unknown digest algorithm").map(|()| None),
        digest => Ok(Some(digest)),
    }
}

#[php_function]
fn openssl_sign(
    vm: &mut Vm,
    data: &[u8],
    signature: &Ref,
    #[sensitive]
    #[ty("")]
    private_key: &Value,
    #[ty("string|int")]
    #[default(OPENSSL_ALGO_SHA1)]
    algorithm: &Value,
    #[default(0)] padding: i64,
) -> Result<bool> {
    let Some(key) = private_key_of(vm, private_key, b"")? else {
        return vm.warning("Supplied key param cannot be coerced into a private key").map(|()| false);
    };
    let Some(digest) = digest_of(vm, algorithm, key.id())? else { return Ok(false) };
    let signed = digest.map_or_else(|| Signer::new_without_digest(&key), |digest| Signer::new(digest, &key)).and_then(
        |mut signer| {
            if padding != 0 {
                signer.set_rsa_padding(Padding::from_raw(padding as i32))?;
            }
            signer.sign_oneshot_to_vec(data)
        },
    );
    let signed = noted(vm, signed);
    crate::hand_over(vm, signature, signed)
}

#[php_function(or_false)]
fn openssl_verify(
    vm: &mut Vm,
    data: &[u8],
    signature: &[u8],
    #[ty("")] public_key: &Value,
    #[ty("string|int")]
    #[default(OPENSSL_ALGO_SHA1)]
    algorithm: &Value,
    #[default(0)] padding: i64,
) -> Result<Option<i64>> {
    let Some(key) = public_key_of(vm, public_key)? else {
        return vm.warning("Supplied key param cannot be coerced into a public key").map(|()| None);
    };
    let Some(digest) = digest_of(vm, algorithm, key.id())? else { return Ok(None) };
    let verdict = digest
        .map_or_else(|| Verifier::new_without_digest(&key), |digest| Verifier::new(digest, &key))
        .and_then(|mut verifier| {
            if padding != 0 {
                verifier.set_rsa_padding(Padding::from_raw(padding as i32))?;
            }
            verifier.verify_oneshot(signature, data)
        });
    Ok(Some(noted(vm, verdict).map_or(-1, i64::from)))
}

/// Runs one of RSA's four operations on a block, and stores what comes of it.
fn transform(
    vm: &mut Vm,
    data: &[u8],
    size: usize,
    output: &Ref,
    operate: impl FnOnce(&mut [u8]) -> std::result::Result<usize, ErrorStack>,
) -> Result<bool> {
    let mut block = vec![0; size];
    let length = (data.len() <= size).then(|| noted(vm, operate(&mut block))).flatten();
    crate::hand_over(vm, output, length.map(|length| &block[..length]))
}

macro_rules! operations {
    ($($name:ident($output:ident, $key:ident) = $operate:ident by $find:expr, $complaint:literal;)*) => {$(
        #[php_function]
        fn $name(vm: &mut Vm, #[sensitive] data: &[u8], $output: &Ref, #[ty("")] $key: &Value, #[default(OPENSSL_PKCS1_PADDING)] padding: i64) -> Result<bool> {
            let Some(key) = $find(vm, $key)? else { return vm.warning($complaint).map(|()| false) };
            transform(vm, data, key.size(), $output, |block| key.rsa()?.$operate(data, block, Padding::from_raw(padding as i32)))
        }
    )*};
}

fn private(vm: &mut Vm, given: &Value) -> Result<Option<openssl::pkey::PKey<openssl::pkey::Private>>> {
    private_key_of(vm, given, b"")
}

operations! {
    openssl_public_encrypt(encrypted_data, public_key) = public_encrypt by public_key_of, "key parameter is not a valid public key";
    openssl_public_decrypt(decrypted_data, public_key) = public_decrypt by public_key_of, "key parameter is not a valid public key";
    openssl_private_encrypt(encrypted_data, private_key) = private_encrypt by private, "key param is not a valid private key";
    openssl_private_decrypt(decrypted_data, private_key) = private_decrypt by private, "key parameter is not a valid private key";
}

php_exports! {
    functions: openssl_sign, openssl_verify, openssl_public_encrypt, openssl_public_decrypt, openssl_private_encrypt, openssl_private_decrypt;
    constants: OPENSSL_ALGO_SHA1, OPENSSL_ALGO_MD5 = 2, OPENSSL_ALGO_MD4 = 3, OPENSSL_ALGO_SHA224 = 6, OPENSSL_ALGO_SHA256 = 7,
        OPENSSL_ALGO_SHA384 = 8, OPENSSL_ALGO_SHA512 = 9, OPENSSL_ALGO_RMD160 = 10, OPENSSL_PKCS1_PADDING, OPENSSL_NO_PADDING = 3,
        OPENSSL_PKCS1_OAEP_PADDING = 4, OPENSSL_PKCS1_PSS_PADDING = 6;
}
