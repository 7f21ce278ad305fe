//! PKCS #12: a key with its certificates, under one password.

use hathi_vm::prelude::*;
use openssl::error::ErrorStack;
use openssl::pkcs12::Pkcs12;
use openssl::stack::Stack;

use crate::certificates::required;
use crate::keys::private_key_of;
use crate::{noted, save};

fn password(text: &[u8]) -> Option<&str> {
    str::from_utf8(text).ok().filter(|text| !text.contains('\0'))
}

fn unpack(bundle: &[u8], password: &str) -> std::result::Result<Array, ErrorStack> {
    let (parsed, mut parts) = (Pkcs12::from_der(bundle)?.parse2(password)?, Array::new());
    parts.extend(parsed.cert.map(|certificate| certificate.to_pem()).transpose()?.map(|pem| ("cert", pem)));
    parts.extend(parsed.pkey.map(|key| key.private_key_to_pem_pkcs8()).transpose()?.map(|pem| ("pkey", pem)));
    let others = parsed.ca.into_iter().flatten().map(|certificate| certificate.to_pem().map(Value::from));
    let others = others.collect::<std::result::Result<Array, _>>()?;
    parts.extend((!others.is_empty()).then_some(("extracerts", others)));
    Ok(parts)
}

#[php_function]
fn openssl_pkcs12_read(vm: &mut Vm, pkcs12: &[u8], certificates: &Ref, #[sensitive] passphrase: &[u8]) -> Result<bool> {
    let parts = password(passphrase).and_then(|password| noted(vm, unpack(pkcs12, password)));
    crate::hand_over(vm, certificates, parts)
}

fn pack(vm: &mut Vm, certificate: &Value, key: &Value, passphrase: &[u8], options: &Array) -> Result<Option<Vec<u8>>> {
    let Some(certificate) = required(vm, certificate)? else { return Ok(None) };
    let Some(key) = private_key_of(vm, key, b"")? else {
        return vm.warning("Cannot get private key from parameter 3").map(|()| None);
    };
    if !certificate.public_key().is_ok_and(|public| public.public_eq(&key)) {
        return vm.warning("Private key does not correspond to cert").map(|()| None);
    }
    let (mut builder, extra) = (Pkcs12::builder(), options.get("extracerts").map(|extra| extra.deref_value()));
    let Some(mut others) = noted(vm, Stack::new()) else { return Ok(None) };
    for other in
        extra.as_ref().and_then(Value::as_array).cloned().unwrap_or_else(|| extra.into_iter().collect()).values()
    {
        if required(vm, &other.deref_value())?.and_then(|other| noted(vm, others.push(other))).is_none() {
            return Ok(None);
        }
    }
    if let Some(name) =
        options.get("friendly_name").and_then(|name| name.deref_value().into_str()).as_deref().and_then(password)
    {
        builder.name(name);
    }
    builder.cert(&certificate).pkey(&key).ca(others);
    Ok(password(passphrase).and_then(|password| noted(vm, builder.build2(password).and_then(|bundle| bundle.to_der()))))
}

#[php_function]
fn openssl_pkcs12_export(
    vm: &mut Vm,
    #[ty("OpenSSLCertificate|string")] certificate: &Value,
    output: &Ref,
    #[sensitive]
    #[ty("")]
    private_key: &Value,
    #[sensitive] passphrase: &[u8],
    #[default([])] options: &Array,
) -> Result<bool> {
    pack(vm, certificate, private_key, passphrase, options).and_then(|bundle| crate::hand_over(vm, output, bundle))
}

#[php_function]
fn openssl_pkcs12_export_to_file(
    vm: &mut Vm,
    #[ty("OpenSSLCertificate|string")] certificate: &Value,
    output_filename: &Str,
    #[sensitive]
    #[ty("")]
    private_key: &Value,
    #[sensitive] passphrase: &[u8],
    #[default([])] options: &Array,
) -> Result<bool> {
    pack(vm, certificate, private_key, passphrase, options).and_then(|bundle| save(vm, output_filename, bundle))
}

php_exports! {
    functions: openssl_pkcs12_read, openssl_pkcs12_export, openssl_pkcs12_export_to_file;
}
