//! Reading X.509 certificates.

use hathi_vm::prelude::*;
use openssl::asn1::{Asn1Time, Asn1TimeRef};
use openssl::x509::{X509, X509NameRef};

use crate::keys::{private_key_of, public_key_of};
use crate::{digest_named, hexadecimal, native, noted, pem_of};

pub const UNREADABLE: &str = "X.509 Certificate cannot be retrieved";

#[derive(Default, Trace)]
struct Certificate(#[trace(skip)] Option<X509>);

#[php_class(name = "OpenSSLCertificate", final, uncloneable, not_serializable, strict_properties)]
impl Certificate {
    #[php(hook)]
    fn refuses_new() -> String {
        "Cannot directly construct OpenSSLCertificate, use openssl_x509_read() instead".into()
    }
}

pub fn wrap(vm: &mut Vm, certificate: X509) -> Result<Object> {
    let class = vm.builtin_class("OpenSSLCertificate");
    vm.instantiate(class).inspect(|object| object.state_mut::<Certificate>().0 = Some(certificate))
}

pub fn certificate_of(vm: &mut Vm, given: &Value) -> Result<Option<X509>> {
    Ok(match given.view() {
        View::Object(object) => object.state_cell::<Certificate>().and_then(|state| state.borrow().0.clone()),
        View::Str(text) => pem_of(vm, text)?.and_then(|pem| noted(vm, X509::from_pem(&pem))),
        _ => None,
    })
}

pub fn required(vm: &mut Vm, given: &Value) -> Result<Option<X509>> {
    certificate_of(vm, given)?.map_or_else(|| vm.warning(UNREADABLE).map(|()| None), |found| Ok(Some(found)))
}

/// The parts of a name, of which one that repeats becomes a list.
pub fn name_parts(name: &X509NameRef, short_names: bool) -> Array {
    let mut parts = Array::new();
    for entry in name.entries() {
        let nid = entry.object().nid();
        let (key, text) = (
            if short_names { nid.short_name() } else { nid.long_name() }.unwrap_or_default(),
            Value::from(native::text(entry.data())),
        );
        let value = match parts.get(key).map(Value::from) {
            None => text,
            Some(earlier) => earlier
                .as_array()
                .map_or_else(|| vec![earlier.clone()], |all| all.values().map(Value::from).collect())
                .into_iter()
                .chain([text])
                .collect::<Array>()
                .into(),
        };
        parts.set(key, value);
    }
    parts
}

fn timestamp(time: &Asn1TimeRef) -> Option<i64> {
    let since = Asn1Time::from_unix(0).ok()?.diff(time).ok()?;
    Some(i64::from(since.days) * 86_400 + i64::from(since.secs))
}

#[php_function(or_false)]
fn openssl_x509_parse(
    vm: &mut Vm,
    #[ty("OpenSSLCertificate|string")] certificate: &Value,
    #[default(true)] short_names: bool,
) -> Result<Option<Array>> {
    Ok(certificate_of(vm, certificate)?.and_then(|certificate| {
        let (subject, serial, signature) = (
            certificate.subject_name(),
            certificate.serial_number().to_bn().ok()?,
            certificate.signature_algorithm().object().nid(),
        );
        let line = subject.entries().flat_map(|entry| {
            [b"/", entry.object().nid().short_name().unwrap_or_default().as_bytes(), b"=", &native::text(entry.data())]
                .concat()
        });
        let (decimal, hex) = (serial.to_dec_str().ok()?.to_string(), serial.to_hex_str().ok()?.to_string());
        let fields: [(&str, Value); 15] = [
            ("name", line.collect::<Vec<u8>>().into()),
            ("subject", name_parts(subject, short_names).into()),
            ("hash", format!("{:08x}", certificate.subject_name_hash()).into()),
            ("issuer", name_parts(certificate.issuer_name(), short_names).into()),
            ("version", certificate.version().into()),
            ("serialNumber", if serial.num_bits() < 128 { decimal } else { format!("0x{hex}") }.into()),
            ("serialNumberHex", hex.into()),
            ("validFrom", native::written(certificate.not_before()).into()),
            ("validTo", native::written(certificate.not_after()).into()),
            ("validFrom_time_t", timestamp(certificate.not_before())?.into()),
            ("validTo_time_t", timestamp(certificate.not_after())?.into()),
            ("signatureTypeSN", signature.short_name().ok()?.into()),
            ("signatureTypeLN", signature.long_name().ok()?.into()),
            ("signatureTypeNID", signature.as_raw().into()),
            (
                "extensions",
                native::extensions(&certificate)
                    .into_iter()
                    .map(|(name, text)| (Key::from(&*name), text))
                    .collect::<Array>()
                    .into(),
            ),
        ];
        Some(fields.into_iter().collect())
    }))
}

#[php_function(or_false, returns = "OpenSSLCertificate|false")]
fn openssl_x509_read(vm: &mut Vm, #[ty("OpenSSLCertificate|string")] certificate: &Value) -> Result<Option<Object>> {
    required(vm, certificate)?.map(|found| wrap(vm, found)).transpose()
}

fn exported(vm: &mut Vm, certificate: &Value, no_text: bool) -> Result<Option<Vec<u8>>> {
    Ok(required(vm, certificate)?.and_then(|found| {
        Some([if no_text { Vec::new() } else { found.to_text().ok()? }, found.to_pem().ok()?].concat())
    }))
}

#[php_function]
fn openssl_x509_export(
    vm: &mut Vm,
    #[ty("OpenSSLCertificate|string")] certificate: &Value,
    output: &Ref,
    #[default(true)] no_text: bool,
) -> Result<bool> {
    exported(vm, certificate, no_text).and_then(|text| crate::hand_over(vm, output, text))
}

#[php_function]
fn openssl_x509_export_to_file(
    vm: &mut Vm,
    #[ty("OpenSSLCertificate|string")] certificate: &Value,
    output_filename: &Str,
    #[default(true)] no_text: bool,
) -> Result<bool> {
    exported(vm, certificate, no_text).and_then(|text| crate::save(vm, output_filename, text))
}

#[php_function(deprecated(since = "8.0", note = "as OpenSSLCertificate objects are freed automatically"))]
fn openssl_x509_free(#[ty("OpenSSLCertificate")] _certificate: &Object) {}

#[php_function(or_false)]
fn openssl_x509_fingerprint(
    vm: &mut Vm,
    #[ty("OpenSSLCertificate|string")] certificate: &Value,
    #[default("sha1")] digest_algo: &[u8],
    #[default(false)] binary: bool,
) -> Result<Option<Str>> {
    let Some(certificate) = required(vm, certificate)? else { return Ok(None) };
    let Some(digest) = digest_named(digest_algo) else { return vm.warning("Unknown digest algorithm").map(|()| None) };
    noted(vm, certificate.digest(digest)).map(|bytes| hexadecimal(&bytes, binary)).transpose()
}

#[php_function]
fn openssl_x509_check_private_key(
    vm: &mut Vm,
    #[ty("OpenSSLCertificate|string")] certificate: &Value,
    #[sensitive]
    #[ty("")]
    private_key: &Value,
) -> Result<bool> {
    Ok(public_key_of(vm, certificate)?
        .zip(private_key_of(vm, private_key, b"")?)
        .is_some_and(|(public, private)| public.public_eq(&private)))
}

#[php_function]
fn openssl_x509_verify(
    vm: &mut Vm,
    #[ty("OpenSSLCertificate|string")] certificate: &Value,
    #[ty("")] public_key: &Value,
) -> Result<i64> {
    let both = certificate_of(vm, certificate)?.zip(public_key_of(vm, public_key)?);
    Ok(both.and_then(|(certificate, key)| noted(vm, certificate.verify(&key))).map_or(-1, i64::from))
}

php_exports! {
    functions: openssl_x509_parse, openssl_x509_read, openssl_x509_export, openssl_x509_fingerprint, openssl_x509_check_private_key,
        openssl_x509_verify, openssl_x509_export_to_file, openssl_x509_free;
    classes: Certificate;
}
