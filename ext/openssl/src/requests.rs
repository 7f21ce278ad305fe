//! Certificate signing requests, and the certificates that are made of them.

use std::rc::Rc;

use hathi_vm::prelude::*;
use openssl::asn1::Asn1Time;
use openssl::bn::BigNum;
use openssl::error::ErrorStack;
use openssl::x509::{X509, X509Name, X509Req};

use crate::certificates::{self, certificate_of, name_parts};
use crate::configuration::Configuration;
use crate::keys::{self, openssl_pkey_new, private_key_of};
use crate::{noted, pem_of, save};

#[derive(Default, Trace)]
struct Request(#[trace(skip)] Option<Rc<X509Req>>);

#[php_class(name = "OpenSSLCertificateSigningRequest", final, uncloneable, not_serializable, strict_properties)]
impl Request {
    #[php(hook)]
    fn refuses_new() -> String {
        "Cannot directly construct OpenSSLCertificateSigningRequest, use openssl_csr_new() instead".into()
    }
}

fn request_of(vm: &mut Vm, given: &Value) -> Result<Option<Rc<X509Req>>> {
    Ok(match given.view() {
        View::Object(object) => object.state::<Request>().0.clone(),
        View::Str(text) => pem_of(vm, text)?.and_then(|pem| noted(vm, X509Req::from_pem(&pem))).map(Rc::new),
        _ => None,
    })
}

fn refuse<T>(vm: &mut Vm, message: impl Into<String>) -> Result<Option<T>> {
    vm.warning(message).map(|()| None)
}

const UNREADABLE: &str = "X.509 Certificate Signing Request cannot be retrieved";

fn subject(vm: &mut Vm, parts: &Array) -> Result<Option<X509Name>> {
    let Some(mut name) = noted(vm, X509Name::builder()) else { return Ok(None) };
    for (field, values) in
        parts.iter().filter_map(|(key, value)| Some((key.as_str()?.to_string(), value.deref_value())))
    {
        if field.contains('\0') || openssl::asn1::Asn1Object::from_str(&field).is_err() {
            vm.warning(format!("dn: {field} is not a recognized name"))?;
            continue;
        }
        let values = values.as_array().cloned().unwrap_or_else(|| [values.clone()].into_iter().collect());
        for value in values.values() {
            let text = vm.to_str(&value.deref_value())?;
            if str::from_utf8(&text).ok().and_then(|text| noted(vm, name.append_entry_by_text(&field, text))).is_none()
            {
                return refuse(
                    vm,
                    format!(
                        "dn: add_entry_by_NID {field} -> {text} (failed; check error queue and value of string_mask OpenSSL option if illegal characters are reported)"
                    ),
                );
            }
        }
    }
    Ok(Some(name.build()))
}

#[php_function(or_false, returns = "OpenSSLCertificateSigningRequest|bool")]
fn openssl_csr_new(
    vm: &mut Vm,
    distinguished_names: &Array,
    #[sensitive] private_key: &Ref,
    #[default(null)] options: Option<&Array>,
    #[default(null)] extra_attributes: Option<&Array>,
) -> Result<Option<Object>> {
    if extra_attributes.is_some_and(|attributes| !attributes.is_empty()) {
        return Err(Error::argument(4, "is not supported"));
    }
    let Some(configuration) = Configuration::of(vm, options)? else { return Ok(None) };
    let mut key = private_key_of(vm, &private_key.get(), b"")?;
    if key.is_none()
        && let Some(made) = openssl_pkey_new(vm, options)?
    {
        key = private_key_of(vm, &made.clone().into(), b"")?;
        vm.assign(private_key, made)?;
    }
    let Some(key) = key else { return refuse(vm, "Unable to generate a private key") };
    let Some(subject) = subject(vm, distinguished_names)? else { return Ok(None) };
    let request = X509Req::builder().and_then(|mut request| {
        request.set_version(0)?;
        request.set_subject_name(&subject).and_then(|()| request.set_pubkey(&key))?;
        configuration.finish_request(request.build(), &key)
    });
    let Some(request) = noted(vm, request) else { return refuse(vm, "Error signing request") };
    let class = vm.builtin_class("OpenSSLCertificateSigningRequest");
    vm.instantiate(class).inspect(|object| object.state_mut::<Request>().0 = Some(request.into())).map(Some)
}

fn unsigned(
    request: &X509Req,
    issuer: Option<&X509>,
    days: i64,
    serial: &BigNum,
) -> std::result::Result<X509, ErrorStack> {
    let (mut made, now) =
        (X509::builder()?, std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs().cast_signed());
    made.set_version(2)?;
    made.set_serial_number(&*serial.to_asn1_integer()?)?;
    made.set_subject_name(request.subject_name())?;
    made.set_issuer_name(issuer.map_or(request.subject_name(), |issuer| issuer.subject_name()))?;
    made.set_not_before(&*Asn1Time::from_unix(now)?)?;
    made.set_not_after(&*Asn1Time::from_unix(now.saturating_add(days.saturating_mul(86_400)))?)?;
    made.set_pubkey(&*request.public_key()?)?;
    Ok(made.build())
}

#[php_function(or_false, returns = "OpenSSLCertificate|false")]
#[allow(clippy::too_many_arguments)]
fn openssl_csr_sign(
    vm: &mut Vm,
    #[ty("OpenSSLCertificateSigningRequest|string")] csr: &Value,
    #[ty("OpenSSLCertificate|string|null")] ca_certificate: &Value,
    #[sensitive]
    #[ty("")]
    private_key: &Value,
    days: i64,
    #[default(null)] options: Option<&Array>,
    #[default(0)] serial: i64,
    #[default(null)] serial_hex: Option<&Str>,
) -> Result<Option<Object>> {
    let Some(request) = request_of(vm, csr)? else { return refuse(vm, UNREADABLE) };
    let issuer = certificate_of(vm, ca_certificate)?;
    if issuer.is_none() && !ca_certificate.is_null() {
        return refuse(vm, certificates::UNREADABLE);
    }
    let Some(key) = private_key_of(vm, private_key, b"")? else {
        return refuse(vm, "Cannot get private key from parameter 3");
    };
    if issuer.as_ref().is_some_and(|issuer| !issuer.public_key().is_ok_and(|public| public.public_eq(&key))) {
        return refuse(vm, "Private key does not correspond to signing cert");
    } else if !request.public_key().and_then(|public| request.verify(&public)).unwrap_or(false) {
        return refuse(vm, "Signature did not match the certificate request");
    }
    let serial = match serial_hex {
        Some(digits) if digits.is_empty() || !digits.iter().all(u8::is_ascii_hexdigit) => None,
        Some(digits) => BigNum::from_hex_str(&digits.to_string()).ok(),
        None => BigNum::from_dec_str(&serial.to_string()).ok(),
    };
    let Some(serial) = serial else { return refuse(vm, "Error parsing serial number") };
    let Some(configuration) = Configuration::of(vm, options)? else { return Ok(None) };
    let made = unsigned(&request, issuer.as_ref(), days, &serial)
        .and_then(|made| configuration.finish_certificate(made, issuer.as_deref(), &key));
    let Some(made) = noted(vm, made) else { return refuse(vm, "Failed to sign it") };
    certificates::wrap(vm, made).map(Some)
}

fn exported(vm: &mut Vm, csr: &Value, no_text: bool) -> Result<Option<Vec<u8>>> {
    let Some(request) = request_of(vm, csr)? else { return refuse(vm, UNREADABLE) };
    let text = if no_text { Ok(Vec::new()) } else { request.to_text() };
    Ok(noted(vm, text.and_then(|text| Ok([text, request.to_pem()?].concat()))))
}

#[php_function]
fn openssl_csr_export(
    vm: &mut Vm,
    #[ty("OpenSSLCertificateSigningRequest|string")] csr: &Value,
    output: &Ref,
    #[default(true)] no_text: bool,
) -> Result<bool> {
    exported(vm, csr, no_text).and_then(|pem| crate::hand_over(vm, output, pem))
}

#[php_function]
fn openssl_csr_export_to_file(
    vm: &mut Vm,
    #[ty("OpenSSLCertificateSigningRequest|string")] csr: &Value,
    output_filename: &Str,
    #[default(true)] no_text: bool,
) -> Result<bool> {
    exported(vm, csr, no_text).and_then(|pem| save(vm, output_filename, pem))
}

#[php_function(or_false)]
fn openssl_csr_get_subject(
    vm: &mut Vm,
    #[ty("OpenSSLCertificateSigningRequest|string")] csr: &Value,
    #[default(true)] short_names: bool,
) -> Result<Option<Array>> {
    Ok(request_of(vm, csr)?.map(|request| name_parts(request.subject_name(), short_names)))
}

#[php_function(or_false, returns = "OpenSSLAsymmetricKey|false")]
fn openssl_csr_get_public_key(
    vm: &mut Vm,
    #[ty("OpenSSLCertificateSigningRequest|string")] csr: &Value,
    #[default(true)] _short_names: bool,
) -> Result<Option<Object>> {
    let key = request_of(vm, csr)?.and_then(|request| noted(vm, request.public_key()));
    keys::wrap(vm, key, None)
}

php_exports! {
    functions: openssl_csr_new, openssl_csr_sign, openssl_csr_export, openssl_csr_export_to_file, openssl_csr_get_subject,
        openssl_csr_get_public_key;
    classes: Request;
}
