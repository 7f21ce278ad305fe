//! From the `ssl` options of a stream context to OpenSSL's settings.

use std::collections::HashMap;
use std::path::PathBuf;

use hathi_vm::prelude::*;
use openssl::pkey::PKey;
use openssl::ssl::{self, NameType, SslContext, SslContextBuilder, SslMethod, SslMode, SslOptions, SslVersion};
use openssl::x509::X509Name;

/// The bit of each version in a `STREAM_CRYPTO_METHOD_*`.
const VERSIONS: [(i64, SslVersion); 4] =
    [(8, SslVersion::TLS1), (16, SslVersion::TLS1_1), (32, SslVersion::TLS1_2), (64, SslVersion::TLS1_3)];
/// A peer that just closes the connection has ended the stream.
const IGNORE_UNEXPECTED_EOF: u64 = 1 << 7;

pub struct Options(pub Array);

impl Options {
    pub fn get(&self, name: &str) -> Option<Value> {
        Some(self.0.get(name)?.deref_value()).filter(|value| !value.is_null())
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.0.get(name).map(|value| hathi_ops::to_bool(&value.deref_value()))
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        self.get(name).and_then(|value| value.as_int().or_else(|| Some(hathi_ops::str_to_int(value.as_str()?))))
    }

    /// Text that can be handed to C.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(self.get(name)?.as_str()?.to_string().replace('\0', "\u{fffd}")).filter(|text| !text.is_empty())
    }
}

/// Clients' settings, by their options. Loading the system's roots takes long.
#[derive(Default)]
struct Known(HashMap<String, SslContext>);

fn load_identity(builder: &mut SslContextBuilder, options: &Options) -> Result<(), String> {
    let Some(chain) = options.text("local_cert") else { return Ok(()) };
    let advice = "Check that your cafile/capath settings include details of your certificate and its issuer";
    builder
        .set_certificate_chain_file(&chain)
        .map_err(|_| format!("Unable to set local cert chain file `{chain}'; {advice}"))?;
    let (path, passphrase) =
        (options.text("local_pk").unwrap_or(chain), options.text("passphrase").unwrap_or_default());
    let key = std::fs::read(&path)
        .ok()
        .and_then(|pem| PKey::private_key_from_pem_passphrase(&pem, passphrase.as_bytes()).ok());
    key.and_then(|key| builder.set_private_key(&key).ok())
        .ok_or_else(|| format!("Unable to set private key file `{path}'"))
}

fn load_roots(vm: &Vm, builder: &mut SslContextBuilder, options: &Options, is_client: bool) -> Result<(), String> {
    let chosen = |name: &str| {
        options
            .text(name)
            .or_else(|| {
                Some(vm.ini(format!("openssl.{name}"))?.to_string())
                    .filter(|path| !path.is_empty() && !path.contains('\0'))
            })
            .map(PathBuf::from)
    };
    let (mut file, mut directory) = (chosen("cafile"), chosen("capath"));
    if file.is_none() && directory.is_none() {
        let found = openssl_probe::probe();
        (file, directory) = (found.cert_file, found.cert_dir);
    } else if let Some(names) =
        file.as_ref().filter(|_| !is_client).and_then(|file| X509Name::load_client_ca_file(file).ok())
    {
        builder.set_client_ca_list(names);
    }
    // With no roots at all, every peer fails verification.
    let has_roots = file.is_some() || directory.is_some();
    if !has_roots || builder.load_verify_locations(file.as_deref(), directory.as_deref()).is_ok() {
        Ok(())
    } else {
        Err(format!("failed loading cafile stream: `{}'", file.unwrap_or_default().display()))
    }
}

/// Whether a certificate's name, which may start with `*.`, covers a host.
fn covers(pattern: &str, host: &str) -> bool {
    pattern.eq_ignore_ascii_case(host)
        || pattern
            .strip_prefix("*.")
            .zip(host.split_once('.'))
            .is_some_and(|(domain, (_, rest))| domain.eq_ignore_ascii_case(rest))
}

/// Has a server choose its certificate by the name that the client asks for.
fn serve_by_name(vm: &Vm, builder: &mut SslContextBuilder, options: &Options, method: i64) -> Result<(), String> {
    let Some(all) = options
        .get("SNI_server_certs")
        .and_then(Value::into_array)
        .filter(|_| options.flag("SNI_enabled") != Some(false))
    else {
        return Ok(());
    };
    let mut contexts = Vec::new();
    for (name, files) in &all {
        let (mut own, files) = (options.0.clone(), files.deref_value());
        ["SNI_server_certs", "local_pk"].into_iter().for_each(|name| drop(own.remove(name)));
        files
            .as_array()
            .cloned()
            .unwrap_or_else(|| Array::from_iter([("local_cert", files.clone())]))
            .iter()
            .for_each(|(name, file)| own.set(name, Value::from(file)));
        contexts.push((name.into_str().to_string(), build(vm, &Options(own), method)?));
    }
    builder.set_servername_callback(move |session, _| {
        let chosen = contexts
            .iter()
            .find(|(pattern, _)| session.servername(NameType::HOST_NAME).is_some_and(|host| covers(pattern, host)));
        chosen.map_or(Ok(()), |(_, context)| session.set_ssl_context(context).map_err(|_| ssl::SniError::ALERT_FATAL))
    });
    Ok(())
}

fn build(vm: &Vm, options: &Options, method: i64) -> Result<SslContext, String> {
    let (is_client, failure) = (method & 1 != 0, |_| String::from("SSL context creation failure"));
    let mut builder = SslContext::builder(SslMethod::tls()).map_err(failure)?;
    let range = options.number("min_proto_version").unwrap_or(0)
        ..=options.number("max_proto_version").filter(|&most| most > 0).unwrap_or(i64::MAX);
    let allowed: Vec<_> =
        VERSIONS.iter().filter(|(bit, _)| method & bit != 0 && range.contains(bit)).map(|found| found.1).collect();
    let (least, most) = allowed.first().zip(allowed.last()).ok_or("Invalid crypto method")?;
    builder.set_min_proto_version(Some(*least)).and(builder.set_max_proto_version(Some(*most))).map_err(failure)?;
    builder.set_mode(SslMode::ENABLE_PARTIAL_WRITE | SslMode::ACCEPT_MOVING_WRITE_BUFFER | SslMode::RELEASE_BUFFERS);
    let mut flags = SslOptions::ALL
        | SslOptions::NO_COMPRESSION
        | SslOptions::NO_RENEGOTIATION
        | SslOptions::from_bits_retain(IGNORE_UNEXPECTED_EOF);
    flags.set(SslOptions::NO_TICKET, options.flag("no_ticket") == Some(true));
    flags.set(SslOptions::CIPHER_SERVER_PREFERENCE, options.flag("honor_cipher_order") != Some(false));
    builder.set_options(flags);
    options.number("security_level").into_iter().for_each(|level| builder.set_security_level(level.clamp(0, 5) as u32));
    options
        .text("ciphers")
        .map_or(Ok(()), |list| builder.set_cipher_list(&list))
        .map_err(|_| "Failed setting the list of ciphers")?;
    if options.flag("verify_peer").unwrap_or(is_client) {
        load_roots(vm, &mut builder, options, is_client)?;
    }
    load_identity(&mut builder, options)?;
    if let Some(list) = options.text("alpn_protocols") {
        let wire: Option<Vec<Vec<u8>>> =
            list.split(',').map(|name| Some([&[u8::try_from(name.len()).ok()?], name.as_bytes()].concat())).collect();
        builder
            .set_alpn_protos(&wire.ok_or("Failed parsing comma-separated TLS ALPN protocol list")?.concat())
            .map_err(failure)?;
        builder.set_alpn_select_callback(move |_, offered| {
            let mut rest = offered;
            let names: Vec<_> =
                std::iter::from_fn(|| rest.split_off_first().and_then(|&length| rest.split_off(..length.into())))
                    .collect();
            list.split(',')
                .find_map(|ours| names.iter().copied().find(|theirs| *theirs == ours.as_bytes()))
                .ok_or(ssl::AlpnError::NOACK)
        });
    }
    if !is_client {
        serve_by_name(vm, &mut builder, options, method)?;
    }
    Ok(builder.build())
}

/// The settings for a `STREAM_CRYPTO_METHOD_*`, or the warning for why there are none.
pub fn settings(vm: &mut Vm, options: &Options, method: i64) -> Result<SslContext, String> {
    if method & 1 == 0 || ["local_cert", "cafile", "capath"].iter().any(|name| options.get(name).is_some()) {
        return build(vm, options, method);
    }
    let numbers = ["min_proto_version", "max_proto_version", "security_level"].map(|name| options.number(name));
    let key = format!(
        "{method} {numbers:?} {:?} {:?}",
        ["ciphers", "alpn_protocols"].map(|name| options.text(name)),
        ["verify_peer", "no_ticket"].map(|name| options.flag(name))
    );
    let context = vm.state::<Known>().0.get(&key).cloned().map_or_else(|| build(vm, options, method), Ok)?;
    vm.state::<Known>().0.insert(key, context.clone());
    Ok(context)
}

#[php_function]
fn openssl_get_cert_locations(vm: &mut Vm) -> Array {
    let (found, shown) =
        (openssl_probe::probe(), |path: Option<PathBuf>| Str::from(path.unwrap_or_default().display().to_string()));
    Array::from_iter([
        ("default_cert_file", shown(found.cert_file)),
        ("default_cert_file_env", openssl_probe::ENV_CERT_FILE.into()),
        ("default_cert_dir", shown(found.cert_dir)),
        ("default_cert_dir_env", openssl_probe::ENV_CERT_DIR.into()),
        ("ini_cafile", vm.ini("openssl.cafile").unwrap_or_default()),
        ("ini_capath", vm.ini("openssl.capath").unwrap_or_default()),
    ])
}

php_exports! {
    functions: openssl_get_cert_locations;
    settings: #[system] "openssl.cafile", #[system] "openssl.capath";
}
