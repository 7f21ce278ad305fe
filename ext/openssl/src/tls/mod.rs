//! TLS on socket streams.

pub mod context;

use std::any::Any;
use std::io::{self, Read, Write};
use std::net::IpAddr;

use hathi_ext_files::{Open, borrow, context_of, options_for, set_option, unfiltered};
use hathi_streams::{Cipher, Wire};
use hathi_vm::prelude::*;
use openssl::nid::Nid;
use openssl::ssl::{ErrorCode, Ssl, SslRef, SslStream, SslVerifyMode};
use openssl::x509::{X509, X509VerifyResult};

use self::context::Options;
use crate::{certificates, describe, digest_named, hexadecimal, native};

struct Session {
    stream: SslStream<Wire>,
    is_client: bool,
    is_established: bool,
}

impl Read for Session {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.read(buffer)
    }
}

impl Write for Session {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Cipher for Session {
    fn has_pending(&self) -> bool {
        self.stream.ssl().pending() > 0
    }

    fn has_ended(&mut self) -> bool {
        self.is_established
            && self
                .stream
                .ssl_peek(&mut [0])
                .is_err_and(|error| !matches!(error.code(), ErrorCode::WANT_READ | ErrorCode::WANT_WRITE))
    }
}

impl Drop for Session {
    /// Says goodbye, if that takes no waiting.
    fn drop(&mut self) {
        let connection = self.stream.get_ref().0.clone();
        let was_blocking = connection.is_blocking.replace(false);
        self.is_established.then(|| self.stream.shutdown());
        connection.is_blocking.set(was_blocking);
    }
}

fn new_session(vm: &mut Vm, wire: Wire, options: &Options, method: i64, host: Option<&str>) -> Result<Session, String> {
    const SELF_SIGNED: i32 = 18;
    let (is_client, failure) = (method & 1 != 0, |_| String::from("SSL handle creation failure"));
    let mut ssl = Ssl::new(&*context::settings(vm, options, method)?).map_err(failure)?;
    if options.flag("verify_peer").unwrap_or(is_client) {
        let (allows_self_signed, deepest) =
            (options.flag("allow_self_signed") == Some(true), options.number("verify_depth").unwrap_or(9));
        ssl.set_verify_callback(SslVerifyMode::PEER, move |is_good, store| {
            if allows_self_signed && store.error().as_raw() == SELF_SIGNED {
                store.set_error(X509VerifyResult::OK);
                return true;
            }
            is_good && i64::from(store.error_depth()) <= deepest
        });
    }
    if let Some(host) =
        host.filter(|host| is_client && options.flag("SNI_enabled") != Some(false) && host.parse::<IpAddr>().is_err())
    {
        ssl.set_hostname(host).map_err(failure)?;
    }
    Ok(Session { stream: SslStream::new(ssl, wire).map_err(failure)?, is_client, is_established: false })
}

fn has_fingerprint(certificate: &X509, expected: &Value) -> bool {
    let matches = |digest: &[u8], text: &Value| {
        let own = digest_named(digest).and_then(|digest| hexadecimal(&certificate.digest(digest).ok()?, false).ok());
        own.zip(text.as_str()).is_some_and(|(own, text)| own.eq_ignore_ascii_case(text))
    };
    match expected.as_array() {
        Some(all) => {
            !all.is_empty() && all.iter().all(|(digest, text)| matches(&digest.into_str(), &text.deref_value()))
        }
        None => matches(b"md5", expected) || matches(b"sha1", expected),
    }
}

/// Checks what the handshake itself does not.
fn check_peer(ssl: &SslRef, options: &Options, is_client: bool, host: Option<&str>) -> Result<(), String> {
    let [verifies, verifies_name] =
        ["verify_peer", "verify_peer_name"].map(|name| options.flag(name).unwrap_or(is_client));
    let fingerprint = options.get("peer_fingerprint");
    if !verifies && !verifies_name && fingerprint.is_none() {
        return Ok(());
    }
    let certificate = ssl.peer_certificate().ok_or("Could not get peer certificate")?;
    if fingerprint.is_some_and(|expected| !has_fingerprint(&certificate, &expected)) {
        return Err("peer_fingerprint match failure".into());
    }
    let (Some(host), true) = (host, verifies_name) else {
        return if verifies_name && is_client { Err("Unable to locate peer certificate CN".into()) } else { Ok(()) };
    };
    if native::is_for_host(&certificate, host) {
        return Ok(());
    }
    Err(match certificate.subject_name().entries_by_nid(Nid::COMMONNAME).next() {
        _ if certificate.subject_alt_names().is_some() => {
            format!("Peer certificate subjectAltName did not match expected name `{host}'")
        }
        Some(name) => {
            format!("Peer certificate CN=`{}' did not match expected CN=`{host}'", Shown(&native::text(name.data())))
        }
        None => "Unable to locate peer certificate CN".into(),
    })
}

/// Leaves the certificates that the options ask for in the context, and the session's facts in the stream.
fn record(vm: &mut Vm, stream: &Resource, ssl: &SslRef, options: &Options) -> Result<()> {
    if let Some(context) = context_of(stream) {
        if let Some(certificate) = ssl.peer_certificate().filter(|_| options.flag("capture_peer_cert") == Some(true)) {
            set_option(&context, "ssl", "peer_certificate", certificates::wrap(vm, certificate)?.into());
        }
        if options.flag("capture_peer_cert_chain") == Some(true) {
            let chain = ssl.peer_cert_chain().map(|chain| {
                chain
                    .iter()
                    .map(|one| certificates::wrap(vm, one.to_owned()).map(Value::from))
                    .collect::<Result<Array>>()
            });
            set_option(&context, "ssl", "peer_certificate_chain", chain.transpose()?.into());
        }
    }
    let mut facts = Array::from_iter([("protocol", ssl.version_str())]);
    if let Some(cipher) = ssl.current_cipher() {
        facts.extend([
            ("cipher_name", Value::from(cipher.name())),
            ("cipher_bits", cipher.bits().secret.into()),
            ("cipher_version", cipher.version().into()),
        ]);
    }
    facts.extend(ssl.selected_alpn_protocol().map(|name| ("alpn_protocol", name)));
    stream
        .state_mut::<Open>()
        .iter_mut()
        .for_each(|open| open.details.set(Array::from_iter([("crypto", facts.clone())])));
    Ok(())
}

fn take_session(stream: &Resource) -> Result<Option<Box<Session>>> {
    Ok(borrow(stream)?.socket().and_then(|socket| (socket.cipher.take()? as Box<dyn Any>).downcast().ok()))
}

/// Starts the handshake or goes on with it, and says how it ended; `None` if it needs to wait and must not.
fn shake_hands(vm: &mut Vm, stream: &Resource, method: Option<i64>, waits: bool) -> Result<Option<bool>> {
    let (options, real) = (Options(options_for(context_of(stream).as_ref(), "ssl")), unfiltered(stream));
    let Some(wire) = borrow(&real)?.socket().map(|socket| socket.wire.clone()) else {
        return vm.warning("This stream does not support SSL/crypto").map(|()| Some(false));
    };
    let named = hathi_ext_files::host_of(&*borrow(&real)?).map(|host| host.trim_end_matches('.').replace('\0', " "));
    let mut session = match take_session(&real)? {
        Some(session) => session,
        None => {
            let missing = || Error::argument(3, "must be specified when enabling encryption");
            let method = method.or_else(|| options.number("crypto_method")).ok_or_else(missing)?;
            match new_session(
                vm,
                wire.clone(),
                &options,
                method,
                options.text("peer_name").or(named.clone()).as_deref(),
            ) {
                Ok(session) => Box::new(session),
                Err(complaint) => return vm.warning(complaint).map(|()| Some(false)),
            }
        }
    };
    let (host, is_blocking) =
        (options.text("peer_name").or(named.filter(|_| session.is_client)), wire.0.is_blocking.get());
    wire.0.is_blocking.set(is_blocking || waits);
    let outcome = if session.is_client { session.stream.connect() } else { session.stream.accept() };
    wire.0.is_blocking.set(is_blocking);
    let verdict = match outcome {
        Ok(()) => check_peer(session.stream.ssl(), &options, session.is_client, host.as_deref()).map(|()| Some(true)),
        Err(_) if wire.0.timed_out.get() => Err("SSL: Handshake timed out".into()),
        Err(error) if matches!(error.code(), ErrorCode::WANT_READ | ErrorCode::WANT_WRITE) => Ok(None),
        Err(error) => Err(match (error.ssl_error().filter(|stack| !stack.errors().is_empty()), error.io_error()) {
            (Some(stack), _) => format!(
                "SSL operation failed with code 1. OpenSSL Error messages:\n{}",
                stack.errors().iter().map(describe).collect::<Vec<_>>().join("\n")
            ),
            (None, Some(error)) => format!("SSL: {}", hathi_ext_files::describe(error)),
            (None, None) => "SSL: Connection reset by peer".into(),
        }),
    };
    match verdict {
        Err(complaint) => vm.warning(complaint).map(|()| Some(false)),
        Ok(verdict) => {
            if verdict.is_some() && !std::mem::replace(&mut session.is_established, true) {
                record(vm, stream, session.stream.ssl(), &options)?;
            }
            if let Some(socket) = borrow(&real)?.socket() {
                socket.cipher = Some(session);
            }
            Ok(verdict)
        }
    }
}

/// Encrypts a socket that was opened with an `ssl://` or `tls://` URL. The context may choose the versions.
pub fn encrypt(vm: &mut Vm, stream: &Resource, method: i64) -> Result<bool> {
    let chosen = Options(options_for(context_of(stream).as_ref(), "ssl")).number("crypto_method");
    Ok(shake_hands(vm, stream, Some(chosen.map_or(method, |chosen| chosen & !1 | method & 1)), true)? == Some(true))
}

/// Sessions are not resumed, so `$session_stream` only costs a full handshake.
#[php_function(returns = "int|bool")]
fn stream_socket_enable_crypto(
    vm: &mut Vm,
    stream: &Resource,
    enable: bool,
    #[default(null)] crypto_method: Option<i64>,
    #[default(null)] _session_stream: Option<&Resource>,
) -> Result<Value> {
    if enable {
        return Ok(shake_hands(vm, stream, crypto_method, false)?.map_or(Value::int(0), Value::from));
    }
    stream.state_mut::<Open>().iter_mut().for_each(|open| drop(open.details.take()));
    Ok(take_session(&unfiltered(stream))?.is_some().into())
}

php_exports! {
    functions: stream_socket_enable_crypto;
    constants: STREAM_CRYPTO_METHOD_ANY_CLIENT = 127, STREAM_CRYPTO_METHOD_SSLv2_CLIENT = 3, STREAM_CRYPTO_METHOD_SSLv3_CLIENT = 5,
        STREAM_CRYPTO_METHOD_SSLv23_CLIENT = 57, STREAM_CRYPTO_METHOD_TLS_CLIENT = 121, STREAM_CRYPTO_METHOD_TLSv1_0_CLIENT = 9,
        STREAM_CRYPTO_METHOD_TLSv1_1_CLIENT = 17, STREAM_CRYPTO_METHOD_TLSv1_2_CLIENT = 33, STREAM_CRYPTO_METHOD_TLSv1_3_CLIENT = 65,
        STREAM_CRYPTO_METHOD_ANY_SERVER = 126, STREAM_CRYPTO_METHOD_SSLv2_SERVER = 2, STREAM_CRYPTO_METHOD_SSLv3_SERVER = 4,
        STREAM_CRYPTO_METHOD_SSLv23_SERVER = 120, STREAM_CRYPTO_METHOD_TLS_SERVER = 120, STREAM_CRYPTO_METHOD_TLSv1_0_SERVER = 8,
        STREAM_CRYPTO_METHOD_TLSv1_1_SERVER = 16, STREAM_CRYPTO_METHOD_TLSv1_2_SERVER = 32, STREAM_CRYPTO_METHOD_TLSv1_3_SERVER = 64,
        STREAM_CRYPTO_PROTO_SSLv3 = 4, STREAM_CRYPTO_PROTO_TLSv1_0 = 8, STREAM_CRYPTO_PROTO_TLSv1_1 = 16,
        STREAM_CRYPTO_PROTO_TLSv1_2 = 32, STREAM_CRYPTO_PROTO_TLSv1_3 = 64;
}
