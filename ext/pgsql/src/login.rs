//! Reaching a server, and proving who is asking.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use hathi_link::{Link, Tls, Verification};
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{self, ChannelBinding, ScramSha256};

use crate::messages::{Body, Request, receive};
use crate::report;
use crate::server::{CLOSED_UNEXPECTEDLY, Server};
use crate::settings::Settings;

const SOCKET_DIRECTORY: &str = "/var/run/postgresql";
const PROTOCOL: u32 = 3 << 16;
const TLS_REQUEST: u32 = 1234 << 16 | 5679;

fn refuse<T>(message: impl Into<String>) -> io::Result<T> {
    Err(io::Error::other(message.into()))
}

/// The first messages have no tag.
fn send_untagged(link: &mut Link, parts: &[&[u8]]) -> io::Result<()> {
    link.write(&Request::default().message(0, parts).0[1..])
}

fn secure(mut link: Link, host: &str, mode: &str, settings: &Settings) -> io::Result<Link> {
    send_untagged(&mut link, &[&TLS_REQUEST.to_be_bytes()])?;
    match (link.read(1)?[0], mode) {
        (b'S', _) => {}
        (b'N', "prefer" | "allow") => return Ok(link),
        _ => return refuse("server does not support SSL, but SSL was required"),
    }
    let path = |name| settings.get(name).map(Path::new);
    let own_root = std::env::home_dir().map(|home| home.join(".postgresql/root.crt")).filter(|root| root.exists());
    let (root, trusts_system) =
        (path("sslrootcert").or(own_root.as_deref()), settings.get("sslrootcert") == Some("system"));
    let verification = match mode {
        "verify-ca" | "verify-full" if root.is_none() => {
            return refuse("there is no root certificate file: name one with sslrootcert");
        }
        _ if mode == "verify-full" || trusts_system => Verification::Full,
        "verify-ca" | "require" if root.is_some() => Verification::Chain,
        _ => Verification::None,
    };
    let authority_file = root.filter(|_| !trusts_system);
    link.secure(
        host,
        &Tls { verification, authority_file, certificate: path("sslcert"), key: path("sslkey"), ..Tls::default() },
    )
}

/// The code and the data of the server's next request.
fn challenge(link: &mut Link) -> io::Result<(i32, Vec<u8>)> {
    match receive(link)? {
        (b'R', body) => Ok((Body(body).int(), body.get(4..).unwrap_or_default().into())),
        (b'E', body) => refuse(report::read(body, b"").message),
        _ => refuse("expected authentication request from server"),
    }
}

fn reply(link: &mut Link, parts: &[&[u8]]) -> io::Result<()> {
    link.write(&Request::default().message(b'p', parts).0)
}

/// Says whether the exchange was bound to the TLS session.
fn scram(link: &mut Link, offered: &[u8], password: &str, may_bind: bool) -> io::Result<bool> {
    let offers_binding = offered.split(|&byte| byte == 0).any(|name| name == sasl::SCRAM_SHA_256_PLUS.as_bytes());
    let (mechanism, binding) = match link.certificate_hash().filter(|_| may_bind) {
        Some(hash) if offers_binding => (sasl::SCRAM_SHA_256_PLUS, ChannelBinding::tls_server_end_point(hash)),
        Some(_) => (sasl::SCRAM_SHA_256, ChannelBinding::unrequested()),
        None => (sasl::SCRAM_SHA_256, ChannelBinding::unsupported()),
    };
    let mut exchange = ScramSha256::new(password.as_bytes(), binding);
    reply(link, &[mechanism.as_bytes(), b"\0", &(exchange.message().len() as u32).to_be_bytes(), exchange.message()])?;
    exchange.update(&challenge(link)?.1)?;
    reply(link, &[exchange.message()])?;
    exchange.finish(&challenge(link)?.1)?;
    Ok(mechanism == sasl::SCRAM_SHA_256_PLUS)
}

fn authenticate(link: &mut Link, user: &str, binding: &str, settings: &Settings) -> io::Result<()> {
    let password = || settings.get("password").map_or_else(|| refuse("fe_sendauth: no password supplied"), Ok);
    let mut is_bound = false;
    loop {
        match challenge(link)? {
            (10, offered) => is_bound = scram(link, &offered, password()?, binding != "disable")?,
            _ if binding == "require" && !is_bound => {
                return refuse("channel binding required, but server authenticated client without channel binding");
            }
            (0, _) => return Ok(()),
            (3, _) => reply(link, &[password()?.as_bytes(), b"\0"])?,
            (5, salt) => reply(
                link,
                &[
                    md5_hash(user.as_bytes(), password()?.as_bytes(), salt.try_into().unwrap_or_default()).as_bytes(),
                    b"\0",
                ],
            )?,
            (method, _) => return refuse(format!("authentication method {method} not supported")),
        }
    }
}

fn start(mut link: Link, host: &str, timeout: Option<Duration>, settings: &Settings) -> io::Result<Server> {
    let choose = |name, words| settings.choice(name, words).map_err(io::Error::other);
    let mode = choose("sslmode", &["prefer", "disable", "allow", "require", "verify-ca", "verify-full"])?;
    let binding = choose("channel_binding", &["prefer", "disable", "require"])?;
    choose("gssencmode", &["prefer", "disable"])?;
    link.set_read_timeout(timeout)?;
    if mode != "disable" && !link.is_unix() {
        link = secure(link, host, mode, settings)?;
    }
    let user = settings.get("user").map_or_else(|| refuse("no PostgreSQL user name specified"), Ok)?;
    let passed = [
        ("user", "user"),
        ("database", "dbname"),
        ("client_encoding", "client_encoding"),
        ("options", "options"),
        ("application_name", "application_name"),
    ];
    let pairs: String =
        passed.iter().filter_map(|(key, name)| Some(format!("{key}\0{}\0", settings.get(name)?))).collect();
    send_untagged(&mut link, &[&PROTOCOL.to_be_bytes(), pairs.as_bytes(), b"\0"])?;
    authenticate(&mut link, user, binding, settings)?;
    link.set_read_timeout(None)?;
    Server::ready(link).map_err(|fault| io::Error::other(fault.message))
}

fn connect_to(host: &str, port: &str, settings: &Settings) -> Result<Server, String> {
    let port = port.parse().map_err(|_| format!("invalid port number: \"{port}\""))?;
    let timeout = settings
        .get("connect_timeout")
        .and_then(|seconds| seconds.parse().ok())
        .filter(|&seconds| seconds > 0)
        .map(Duration::from_secs);
    let (place, link, hint) = if host.starts_with('/') {
        let path = format!("{host}/.s.PGSQL.{port}");
        (
            format!("on socket \"{path}\""),
            Link::unix(Path::new(&path)),
            "locally and accepting connections on that socket",
        )
    } else {
        let link = Link::tcp(settings.get("hostaddr").unwrap_or(host), port, timeout);
        if link.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            return Err(format!("could not translate host name \"{host}\" to address: Name or service not known"));
        }
        (format!("at \"{host}\", port {port}"), link, "on that host and accepting TCP/IP connections")
    };
    let cause = |error: io::Error| match error.kind() {
        ErrorKind::TimedOut | ErrorKind::WouldBlock => "timeout expired".into(),
        ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset => CLOSED_UNEXPECTEDLY.into(),
        _ => hathi_link::describe(&error),
    };
    let link = link.map_err(|error| format!("{}\n\tIs the server running {hint}?", cause(error)));
    link.and_then(|link| start(link, host, timeout, settings).map_err(cause))
        .map_err(|cause| format!("connection to server {place} failed: {cause}"))
}

/// Tries each of the hosts in turn.
pub(crate) fn connect(settings: &Settings) -> Result<Server, String> {
    if settings.has_nul() {
        return Err("a connection option contains a null byte".into());
    }
    let ports = settings.get("port").unwrap_or("5432").split(',').cycle();
    let mut causes = Vec::new();
    for (host, port) in
        settings.get("host").or(settings.get("hostaddr")).unwrap_or(SOCKET_DIRECTORY).split(',').zip(ports)
    {
        match connect_to(host, port, settings) {
            Ok(server) => return Ok(server),
            Err(cause) => causes.push(cause),
        }
    }
    Err(causes.join("\n"))
}
