//! Reading, making and describing asymmetric keys.

use hathi_vm::prelude::*;
use openssl::bn::{BigNum, BigNumContext, BigNumRef};
use openssl::ec::{EcGroup, EcKey};
use openssl::error::ErrorStack;
use openssl::nid::Nid;
use openssl::pkey::{Id, PKey, Private, Public};
use openssl::rsa::Rsa;

use crate::certificates::certificate_of;
use crate::{noted, pem_of};

/// By their `OPENSSL_KEYTYPE_*`, with the key of their details.
const KINDS: [(Id, &str); 8] = [
    (Id::RSA, "rsa"),
    (Id::DSA, "dsa"),
    (Id::DH, "dh"),
    (Id::EC, "ec"),
    (Id::X25519, "x25519"),
    (Id::ED25519, "ed25519"),
    (Id::X448, "x448"),
    (Id::ED448, "ed448"),
];

#[derive(Default, Trace)]
struct KeyObject {
    #[trace(skip)]
    public: Option<PKey<Public>>,
    #[trace(skip)]
    private: Option<PKey<Private>>,
}

#[php_class(name = "OpenSSLAsymmetricKey", final, uncloneable, not_serializable, strict_properties)]
impl KeyObject {
    #[php(hook)]
    fn refuses_new() -> String {
        "Cannot directly construct OpenSSLAsymmetricKey, use openssl_pkey_new() instead".into()
    }
}

pub fn wrap(vm: &mut Vm, public: Option<PKey<Public>>, private: Option<PKey<Private>>) -> Result<Option<Object>> {
    let public = public.or_else(|| PKey::public_key_from_der(&private.as_ref()?.public_key_to_der().ok()?).ok());
    let class = vm.builtin_class("OpenSSLAsymmetricKey");
    public
        .is_some()
        .then(|| vm.instantiate(class).inspect(|object| *object.state_mut() = KeyObject { public, private }))
        .transpose()
}

/// A key and its passphrase, which may be given together in an array.
fn unpair(vm: &mut Vm, given: &Value, passphrase: &[u8]) -> Result<(Value, Str)> {
    let Some(pair) = given.as_array() else { return Ok((given.clone(), passphrase.into())) };
    let (key, passphrase) = pair
        .get(0)
        .zip(pair.get(1))
        .ok_or_else(|| Error::value_error("Key array must be of the form array(0 => key, 1 => phrase)"))?;
    Ok((key.deref_value(), vm.to_str(&passphrase.deref_value())?))
}

pub fn private_key_of(vm: &mut Vm, given: &Value, passphrase: &[u8]) -> Result<Option<PKey<Private>>> {
    let (given, passphrase) = unpair(vm, given, passphrase)?;
    if let Some(state) = given.as_object().and_then(Object::state_cell::<KeyObject>) {
        let key = state.borrow().private.clone();
        return key
            .map_or_else(|| vm.warning("Supplied key param is a public key").map(|()| None), |key| Ok(Some(key)));
    }
    let Some(pem) =
        given.as_str().filter(|_| !passphrase.contains(&0)).map(|text| pem_of(vm, text)).transpose()?.flatten()
    else {
        return Ok(None);
    };
    Ok(noted(vm, PKey::private_key_from_pem_passphrase(&pem, &passphrase)))
}

pub fn public_key_of(vm: &mut Vm, given: &Value) -> Result<Option<PKey<Public>>> {
    let (given, _) = unpair(vm, given, b"")?;
    if let Some(state) = given.as_object().and_then(Object::state_cell::<KeyObject>) {
        return Ok(state.borrow().public.clone());
    }
    let pem = given.as_str().map(|text| pem_of(vm, text)).transpose()?.flatten().unwrap_or_default();
    let bare = PKey::public_key_from_pem_passphrase(&pem, b"")
        .or_else(|_| PKey::from_rsa(Rsa::public_key_from_pem_pkcs1(&pem)?));
    bare.map_or_else(
        |_| Ok(certificate_of(vm, &given)?.and_then(|certificate| certificate.public_key().ok())),
        |key| Ok(Some(key)),
    )
}

#[php_function(or_false, returns = "OpenSSLAsymmetricKey|false")]
fn openssl_pkey_get_private(
    vm: &mut Vm,
    #[sensitive]
    #[ty("")]
    private_key: &Value,
    #[sensitive]
    #[default(null)]
    passphrase: Option<&[u8]>,
) -> Result<Option<Object>> {
    private_key_of(vm, private_key, passphrase.unwrap_or_default()).and_then(|key| wrap(vm, None, key))
}

#[php_function(or_false, returns = "OpenSSLAsymmetricKey|false")]
fn openssl_pkey_get_public(vm: &mut Vm, #[ty("")] public_key: &Value) -> Result<Option<Object>> {
    public_key_of(vm, public_key).and_then(|key| wrap(vm, key, None))
}

fn curve_named(name: &[u8]) -> Option<EcGroup> {
    EcGroup::from_curve_name(
        openssl::asn1::Asn1Object::from_str(str::from_utf8(name).ok().filter(|name| !name.contains('\0'))?).ok()?.nid(),
    )
    .ok()
}

type Halves = (Option<PKey<Public>>, Option<PKey<Private>>);

/// The key whose numbers are in `options`, if they are.
fn assemble(options: &Array) -> Option<std::result::Result<Halves, ErrorStack>> {
    let (kind, parts) =
        KINDS.iter().find_map(|(id, name)| Some((*id, options.get(*name)?.deref_value().into_array()?)))?;
    let bytes = |name: &str| parts.get(name)?.deref_value().into_str();
    let number = |name: &str| BigNum::from_slice(&bytes(name)?).ok();
    let (private, public) = (|key| (None, Some(key)), |key| (Some(key), None));
    Some(match kind {
        Id::RSA => {
            let [n, e, d, p, q, dp, dq, inverse] = ["n", "e", "d", "p", "q", "dmp1", "dmq1", "iqmp"].map(number);
            Rsa::from_private_components(n?, e?, d?, p?, q?, dp?, dq?, inverse?).and_then(PKey::from_rsa).map(private)
        }
        Id::EC => {
            let group = curve_named(&bytes("curve_name")?)?;
            let point =
                number("x").zip(number("y")).map(|(x, y)| EcKey::from_public_key_affine_coordinates(&group, &x, &y));
            match (number("d"), point) {
                (Some(secret), _) => (|| {
                    let mut point = openssl::ec::EcPoint::new(&group)?;
                    point.mul_generator2(&group, &secret, &mut *BigNumContext::new()?)?;
                    PKey::from_ec_key(EcKey::from_private_components(&group, &secret, &point)?).map(private)
                })(),
                (None, Some(point)) => point.and_then(PKey::from_ec_key).map(public),
                (None, None) => EcKey::generate(&group).and_then(PKey::from_ec_key).map(private),
            }
        }
        _ if let Some(secret) = bytes("priv_key") => PKey::private_key_from_raw_bytes(&secret, kind).map(private),
        _ => PKey::public_key_from_raw_bytes(&bytes("pub_key")?, kind).map(public),
    })
}

#[php_function(or_false, returns = "OpenSSLAsymmetricKey|false")]
pub fn openssl_pkey_new(vm: &mut Vm, #[default(null)] options: Option<&Array>) -> Result<Option<Object>> {
    let options = options.cloned().unwrap_or_default();
    if KINDS.iter().any(|(_, name)| options.contains_key(*name)) {
        let (public, private) = assemble(&options).and_then(|outcome| noted(vm, outcome)).unwrap_or_default();
        return wrap(vm, public, private);
    }
    let number =
        |name: &str, default| options.get(name).and_then(|value| value.deref_value().as_int()).unwrap_or(default);
    let (bits, curve) =
        (number("private_key_bits", 2048), options.get("curve_name").and_then(|name| name.deref_value().into_str()));
    let key = match KINDS.get(number("private_key_type", 0) as usize).map(|kind| kind.0) {
        Some(Id::RSA | Id::DSA) if bits < 384 => {
            return vm
                .warning(format!("Private key length must be at least 384 bits, configured to {bits}"))
                .map(|()| None);
        }
        Some(Id::RSA) => Rsa::generate(bits.min(16384) as u32).and_then(PKey::from_rsa),
        Some(Id::DSA) => openssl::dsa::Dsa::generate(bits.min(16384) as u32).and_then(PKey::from_dsa),
        Some(Id::EC) => match curve.as_deref().map(curve_named) {
            Some(Some(group)) => EcKey::generate(&group).and_then(PKey::from_ec_key),
            Some(None) => {
                return vm
                    .warning(format!("Unknown elliptic curve (short) name {}", curve.unwrap_or_default()))
                    .map(|()| None);
            }
            None => return vm.warning("Missing configuration value: \"curve_name\" not set").map(|()| None),
        },
        Some(Id::X25519) => PKey::generate_x25519(),
        Some(Id::ED25519) => PKey::generate_ed25519(),
        Some(Id::X448) => PKey::generate_x448(),
        Some(Id::ED448) => PKey::generate_ed448(),
        _ => return vm.warning("Unsupported private key type").map(|()| None),
    };
    let key = noted(vm, key);
    wrap(vm, None, key)
}

fn numbers<'a>(named: impl IntoIterator<Item = (&'a str, Option<&'a BigNumRef>)>) -> Array {
    named.into_iter().filter_map(|(name, number)| Some((name, number?.to_vec()))).collect()
}

fn parts(public: &PKey<Public>, private: Option<&PKey<Private>>) -> Option<Array> {
    Some(match public.id() {
        Id::RSA => {
            let (open, secret) = (public.rsa().ok()?, private.and_then(|key| key.rsa().ok()));
            let hidden = secret.iter().flat_map(|key| {
                [
                    ("d", Some(key.d())),
                    ("p", key.p()),
                    ("q", key.q()),
                    ("dmp1", key.dmp1()),
                    ("dmq1", key.dmq1()),
                    ("iqmp", key.iqmp()),
                ]
            });
            numbers([("n", Some(open.n())), ("e", Some(open.e()))].into_iter().chain(hidden))
        }
        Id::DSA => {
            let (open, secret) = (public.dsa().ok()?, private.and_then(|key| key.dsa().ok()));
            numbers([
                ("p", Some(open.p())),
                ("q", Some(open.q())),
                ("g", Some(open.g())),
                ("priv_key", secret.as_ref().map(|key| key.priv_key())),
                ("pub_key", Some(open.pub_key())),
            ])
        }
        Id::EC => {
            let (open, secret, mut x, mut y) = (
                public.ec_key().ok()?,
                private.and_then(|key| key.ec_key().ok()),
                BigNum::new().ok()?,
                BigNum::new().ok()?,
            );
            open.public_key()
                .affine_coordinates(open.group(), &mut x, &mut y, &mut *BigNumContext::new().ok()?)
                .ok()?;
            let mut parts = Array::from_iter([("curve_name", open.group().curve_name()?.short_name().ok()?)]);
            parts.extend(crate::native::dotted(open.group().curve_name()?).map(|oid| ("curve_oid", oid)));
            numbers([("x", Some(&*x)), ("y", Some(&*y)), ("d", secret.as_ref().map(|key| key.private_key()))])
                .iter()
                .for_each(|(name, value)| parts.set(name, Value::from(value)));
            parts
        }
        _ => private
            .and_then(|key| key.raw_private_key().ok())
            .map(|secret| ("priv_key", secret))
            .into_iter()
            .chain([("pub_key", public.raw_public_key().ok()?)])
            .collect(),
    })
}

#[php_function(or_false)]
fn openssl_pkey_get_details(#[ty("OpenSSLAsymmetricKey")] key: &Object) -> Option<Array> {
    let KeyObject { public, private } = &*key.state::<KeyObject>();
    let public = public.as_ref()?;
    let kind = KINDS.iter().position(|kind| kind.0 == public.id());
    let mut details =
        Array::from_iter([("bits", Value::from(public.bits())), ("key", public.public_key_to_pem().ok()?.into())]);
    details.extend(kind.and_then(|kind| Some((KINDS[kind].1, parts(public, private.as_ref())?))));
    details.set("type", kind.map_or(-1, |kind| kind as i64));
    Some(details)
}

fn exported(vm: &mut Vm, key: &Value, passphrase: Option<&[u8]>, options: Option<&Array>) -> Result<Option<Vec<u8>>> {
    let Some(key) = private_key_of(vm, key, passphrase.unwrap_or_default())? else {
        return vm.warning("Cannot get key from parameter 1").map(|()| None);
    };
    let encrypts = options.and_then(|options| options.get("encrypt_key")).is_none_or(|flag| hathi_ops::to_bool(&flag));
    Ok(noted(
        vm,
        match passphrase.filter(|passphrase| encrypts && !passphrase.is_empty()) {
            Some(passphrase) if passphrase.contains(&0) => {
                return Err(Error::argument(3, "must not contain any null bytes"));
            }
            Some(passphrase) => {
                key.private_key_to_pem_pkcs8_passphrase(openssl::symm::Cipher::aes_128_cbc(), passphrase)
            }
            None => key.private_key_to_pem_pkcs8(),
        },
    ))
}

#[php_function]
fn openssl_pkey_export(
    vm: &mut Vm,
    #[sensitive]
    #[ty("")]
    key: &Value,
    output: &Ref,
    #[sensitive]
    #[default(null)]
    passphrase: Option<&[u8]>,
    #[default(null)] options: Option<&Array>,
) -> Result<bool> {
    exported(vm, key, passphrase, options).and_then(|pem| crate::hand_over(vm, output, pem))
}

#[php_function]
fn openssl_pkey_export_to_file(
    vm: &mut Vm,
    #[sensitive]
    #[ty("")]
    key: &Value,
    output_filename: &Str,
    #[sensitive]
    #[default(null)]
    passphrase: Option<&[u8]>,
    #[default(null)] options: Option<&Array>,
) -> Result<bool> {
    exported(vm, key, passphrase, options).and_then(|pem| crate::save(vm, output_filename, pem))
}

#[php_function(or_false)]
fn openssl_pkey_derive(
    vm: &mut Vm,
    #[ty("")] public_key: &Value,
    #[sensitive]
    #[ty("")]
    private_key: &Value,
    #[default(0)] key_length: i64,
) -> Result<Option<Vec<u8>>> {
    let Some((theirs, ours)) = public_key_of(vm, public_key)?.zip(private_key_of(vm, private_key, b"")?) else {
        return Ok(None);
    };
    let secret = openssl::derive::Deriver::new(&ours)
        .and_then(|mut deriver| deriver.set_peer(&theirs).and_then(|()| deriver.derive_to_vec()));
    Ok(noted(vm, secret)
        .map(|secret| secret.into_iter().take(if key_length > 0 { key_length as usize } else { usize::MAX }).collect()))
}

#[php_function(returns = "array|false")]
fn openssl_get_curve_names() -> Array {
    const NIDS: i32 = 1300;
    let curves = (1..NIDS).map(Nid::from_raw).filter(|&nid| EcGroup::from_curve_name(nid).is_ok());
    curves.filter_map(|nid| nid.short_name().ok()).map(Value::from).collect()
}

#[php_function(deprecated(since = "8.0", note = "as OpenSSLAsymmetricKey objects are freed automatically"))]
fn openssl_pkey_free(#[ty("OpenSSLAsymmetricKey")] _key: &Object) {}

php_exports! {
    functions: openssl_pkey_get_private, openssl_get_privatekey = openssl_pkey_get_private, openssl_pkey_get_public,
        openssl_get_publickey = openssl_pkey_get_public, openssl_pkey_new, openssl_pkey_get_details, openssl_pkey_export,
        openssl_pkey_export_to_file, openssl_pkey_derive, openssl_get_curve_names, openssl_pkey_free, openssl_free_key = openssl_pkey_free;
    classes: KeyObject;
    constants: OPENSSL_KEYTYPE_RSA = 0, OPENSSL_KEYTYPE_DSA = 1, OPENSSL_KEYTYPE_DH = 2, OPENSSL_KEYTYPE_EC = 3,
        OPENSSL_KEYTYPE_X25519 = 4, OPENSSL_KEYTYPE_ED25519 = 5, OPENSSL_KEYTYPE_X448 = 6, OPENSSL_KEYTYPE_ED448 = 7;
}
