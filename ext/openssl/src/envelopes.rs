//! Sealing data with a random key, which each recipient gets encrypted.

use hathi_vm::prelude::*;
use openssl::cipher_ctx::CipherCtx;
use openssl::error::ErrorStack;

use crate::ciphers::named;
use crate::keys::{private_key_of, public_key_of};
use crate::noted;

fn transform(mut context: CipherCtx, data: &[u8]) -> std::result::Result<Vec<u8>, ErrorStack> {
    let mut out = Vec::new();
    context.cipher_update_vec(data, &mut out).and_then(|_| context.cipher_final_vec(&mut out)).map(|_| out)
}

#[php_function(or_false)]
fn openssl_seal(
    vm: &mut Vm,
    #[sensitive] data: &[u8],
    sealed_data: &Ref,
    encrypted_keys: &Ref,
    public_key: &Array,
    cipher_algo: &[u8],
    #[default(null)] iv: Option<&Ref>,
) -> Result<Option<usize>> {
    if public_key.is_empty() {
        return Err(Error::argument(4, "must not be empty"));
    }
    let Some(cipher) = named(vm, cipher_algo)? else { return Ok(None) };
    if iv.is_none() && cipher.iv_length() > 0 {
        return Err(Error::argument(6, "cannot be null for the chosen cipher algorithm"));
    }
    let mut recipients = Vec::new();
    for (given, number) in public_key.values().zip(1..) {
        let Some(key) = public_key_of(vm, &given.deref_value())? else {
            return vm.warning(format!("Not a public key ({number}th member of pubkeys)")).map(|()| None);
        };
        recipients.push(key);
    }
    let (mut keys, mut nonce) = (vec![Vec::new(); recipients.len()], vec![0; cipher.iv_length()]);
    let sealed = CipherCtx::new().and_then(|mut context| {
        context
            .seal_init(Some(&cipher), &recipients, &mut keys, Some(&mut nonce))
            .and_then(|()| transform(context, data))
    });
    let Some(sealed) = noted(vm, sealed) else { return Ok(None) };
    let length = sealed.len();
    vm.assign(sealed_data, sealed)?;
    vm.assign(encrypted_keys, keys.into_iter().map(Value::from).collect::<Array>())?;
    iv.map_or(Ok(()), |iv| vm.assign(iv, nonce)).map(|()| Some(length))
}

#[php_function]
fn openssl_open(
    vm: &mut Vm,
    data: &[u8],
    #[sensitive] output: &Ref,
    encrypted_key: &[u8],
    #[sensitive]
    #[ty("")]
    private_key: &Value,
    cipher_algo: &[u8],
    #[default(null)] iv: Option<&[u8]>,
) -> Result<bool> {
    let Some(key) = private_key_of(vm, private_key, b"")? else {
        return vm.warning("Unable to coerce parameter 4 into a private key").map(|()| false);
    };
    let Some(cipher) = named(vm, cipher_algo)? else { return Ok(false) };
    let iv = match (iv, cipher.iv_length()) {
        (_, 0) => None,
        (None, _) => return Err(Error::argument(6, "cannot be null for the chosen cipher algorithm")),
        (Some(iv), length) if iv.len() != length => return vm.warning("IV length is invalid").map(|()| false),
        _ => iv,
    };
    let opened = CipherCtx::new().and_then(|mut context| {
        context.open_init(Some(&cipher), encrypted_key, iv, Some(&key)).and_then(|()| transform(context, data))
    });
    let opened = noted(vm, opened);
    crate::hand_over(vm, output, opened)
}

php_exports! {
    functions: openssl_seal, openssl_open;
}
