//! Symmetric encryption.

use hathi_ext_strings::{base64_decode, base64_encode};
use hathi_vm::prelude::*;
use openssl::cipher::Cipher;
use openssl::cipher_ctx::{CipherCtx, CipherCtxRef};
use openssl::error::ErrorStack;

use crate::{native, noted};

const OPENSSL_RAW_DATA: i64 = 1;
const OPENSSL_ZERO_PADDING: i64 = 2;
const OPENSSL_DONT_ZERO_PAD_KEY: i64 = 4;

fn fetch(name: &[u8]) -> Option<Cipher> {
    Cipher::fetch(None, str::from_utf8(name).ok().filter(|name| !name.contains('\0'))?, None).ok()
}

pub fn named(vm: &mut Vm, name: &[u8]) -> Result<Option<Cipher>> {
    fetch(name).map_or_else(|| vm.warning("Unknown cipher algorithm").map(|()| None), |cipher| Ok(Some(cipher)))
}

enum Tag<'a> {
    /// When encrypting: how long it is to be.
    Wanted(usize),
    Given(&'a [u8]),
}

struct Job<'a> {
    name: &'a [u8],
    key: &'a [u8],
    options: i64,
    iv: &'a [u8],
    extra: &'a [u8],
    tag: Tag<'a>,
}

impl Job<'_> {
    fn has_mode(&self, modes: &[&str]) -> bool {
        let name = String::from_utf8_lossy(self.name).to_lowercase();
        modes.iter().any(|mode| name.ends_with(mode))
    }

    fn is_authenticated(&self) -> bool {
        self.has_mode(&["gcm", "ccm", "ocb", "poly1305", "siv"])
    }

    /// The IV at the length that the cipher needs.
    fn fitted_iv(&self, vm: &mut Vm, needed: usize) -> Result<Vec<u8>> {
        let (mut iv, given) = (self.iv.to_vec(), self.iv.len());
        if given == 0 && needed > 0 && matches!(self.tag, Tag::Wanted(_)) {
            vm.warning("Using an empty Initialization Vector (iv) is potentially insecure and not recommended")?;
        } else if given > needed {
            vm.warning(format!("IV passed is {given} bytes long which is longer than the {needed} expected by selected cipher, truncating"))?;
        } else if (1..needed).contains(&given) {
            vm.warning(format!("IV passed is only {given} bytes long, cipher expects an IV of precisely {needed} bytes, padding with \\0"))?;
        }
        iv.resize(needed, 0);
        Ok(iv)
    }

    /// Makes a context ready for data, or gives the warning for why not.
    fn prepare(&self, cipher: &Cipher, iv: &[u8]) -> std::result::Result<CipherCtx, &'static str> {
        let init = if let Tag::Wanted(_) = self.tag { CipherCtxRef::encrypt_init } else { CipherCtxRef::decrypt_init };
        let mut context = CipherCtx::new().map_err(|_| "Failed to create cipher context")?;
        init(&mut context, Some(cipher), None, None).map_err(|_| "Failed to create cipher context")?;
        if iv.len() != cipher.iv_length() {
            context
                .set_iv_length(iv.len())
                .ok()
                .filter(|()| !iv.is_empty())
                .ok_or("Setting of IV length for AEAD mode failed")?;
        }
        match self.tag {
            Tag::Wanted(length) if self.has_mode(&["ccm", "ocb"]) => {
                context.set_tag_length(length).map_err(|_| "Setting tag length for AEAD cipher failed")?
            }
            Tag::Given(tag @ [_, ..]) if self.is_authenticated() => {
                context.set_tag(tag).map_err(|_| "Setting tag for AEAD cipher decryption failed")?
            }
            _ => {}
        }
        let (mut key, keeps_short) = (self.key.to_vec(), self.options & OPENSSL_DONT_ZERO_PAD_KEY != 0);
        let is_resized = (key.len() > cipher.key_length() || keeps_short) && context.set_key_length(key.len()).is_ok();
        if keeps_short && !is_resized && key.len() < cipher.key_length() {
            return Err("Key length cannot be set for the cipher algorithm");
        }
        key.resize(context.key_length(), 0);
        init(&mut context, None, Some(&key), Some(iv).filter(|iv| !iv.is_empty()))
            .map_err(|_| "Failed to create cipher context")?;
        context.set_padding(self.options & OPENSSL_ZERO_PADDING == 0);
        Ok(context)
    }

    fn transform(&self, context: &mut CipherCtx, data: &[u8]) -> std::result::Result<Vec<u8>, ErrorStack> {
        let (mut out, is_single_run) = (Vec::new(), self.has_mode(&["ccm"]));
        if is_single_run {
            context.set_data_len(data.len())?;
        }
        if self.is_authenticated() && !self.extra.is_empty() {
            context.cipher_update(self.extra, None)?;
        }
        context.cipher_update_vec(data, &mut out)?;
        if !is_single_run || matches!(self.tag, Tag::Wanted(_)) {
            context.cipher_final_vec(&mut out)?;
        }
        Ok(out)
    }

    fn run(&self, vm: &mut Vm, data: &[u8]) -> Result<Option<(Vec<u8>, CipherCtx)>> {
        if let Some(index) = [data, self.name, self.key, self.iv, self.extra]
            .iter()
            .position(|bytes| bytes.len() > i32::MAX as usize / 2)
        {
            return Err(Error::argument(index + 1, "is too long"));
        }
        let Some(cipher) = named(vm, self.name)? else { return Ok(None) };
        let iv = if self.is_authenticated() { self.iv.into() } else { self.fitted_iv(vm, cipher.iv_length())? };
        match self.prepare(&cipher, &iv) {
            Ok(mut context) => Ok(noted(vm, self.transform(&mut context, data)).zip(Some(context))),
            Err(complaint) => vm.warning(complaint).map(|()| None),
        }
    }
}

#[php_function(or_false)]
#[expect(clippy::too_many_arguments, reason = "PHP's signature")]
fn openssl_encrypt(
    vm: &mut Vm,
    #[sensitive] data: &[u8],
    cipher_algo: &[u8],
    #[sensitive] passphrase: &[u8],
    #[default(0)] options: i64,
    #[default("")] iv: &[u8],
    #[default(null)] tag: Option<&Ref>,
    #[default("")] aad: &[u8],
    #[default(16)] tag_length: i64,
) -> Result<Option<Vec<u8>>> {
    let mut bytes = vec![0; tag_length.clamp(0, 64) as usize];
    let job = Job { name: cipher_algo, key: passphrase, options, iv, extra: aad, tag: Tag::Wanted(bytes.len()) };
    let Some((secret, context)) = job.run(vm, data)? else { return Ok(None) };
    match (job.is_authenticated(), tag) {
        (true, None) => return vm.warning("A tag should be provided when using AEAD mode").map(|()| None),
        (true, Some(_)) if context.tag(&mut bytes).is_err() => {
            return vm.warning("Retrieving verification tag failed").map(|()| None);
        }
        (is_authenticated, Some(tag)) => vm.assign(tag, is_authenticated.then_some(bytes))?,
        (false, None) => {}
    }
    Ok(Some(if options & OPENSSL_RAW_DATA != 0 { secret } else { base64_encode(&secret).into() }))
}

#[php_function(or_false)]
#[expect(clippy::too_many_arguments, reason = "PHP's signature")]
fn openssl_decrypt(
    vm: &mut Vm,
    data: &[u8],
    cipher_algo: &[u8],
    #[sensitive] passphrase: &[u8],
    #[default(0)] options: i64,
    #[default("")] iv: &[u8],
    #[default(null)] tag: Option<&[u8]>,
    #[default("")] aad: &[u8],
) -> Result<Option<Vec<u8>>> {
    if cipher_algo.is_empty() {
        return Err(Error::argument(2, "must not be empty"));
    }
    let decoded = (options & OPENSSL_RAW_DATA == 0).then(|| base64_decode(data, false).unwrap_or_default());
    let job =
        Job { name: cipher_algo, key: passphrase, options, iv, extra: aad, tag: Tag::Given(tag.unwrap_or_default()) };
    Ok(job.run(vm, decoded.as_deref().unwrap_or(data))?.map(|(plain, _)| plain))
}

fn measure(vm: &mut Vm, name: &[u8], length: fn(&Cipher) -> usize) -> Result<Option<usize>> {
    if name.is_empty() {
        Err(Error::argument(1, "must not be empty"))
    } else {
        Ok(named(vm, name)?.as_ref().map(length))
    }
}

#[php_function(or_false)]
fn openssl_cipher_iv_length(vm: &mut Vm, cipher_algo: &[u8]) -> Result<Option<usize>> {
    measure(vm, cipher_algo, |cipher| cipher.iv_length())
}

#[php_function(or_false)]
fn openssl_cipher_key_length(vm: &mut Vm, cipher_algo: &[u8]) -> Result<Option<usize>> {
    measure(vm, cipher_algo, |cipher| cipher.key_length())
}

#[php_function]
fn openssl_get_cipher_methods(#[default(false)] aliases: bool) -> Array {
    let is_listed = |name: &String| fetch(name.as_bytes()).is_some();
    let mut names = native::names(native::CIPHERS, aliases);
    names.retain(is_listed);
    names.into_iter().map(Value::from).collect()
}

php_exports! {
    functions: openssl_encrypt, openssl_decrypt, openssl_cipher_iv_length, openssl_cipher_key_length, openssl_get_cipher_methods;
    constants: OPENSSL_RAW_DATA, OPENSSL_ZERO_PADDING, OPENSSL_DONT_ZERO_PAD_KEY;
}
