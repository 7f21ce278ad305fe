//! Streams over TCP, UDP and Unix sockets: making them.

pub mod address;
pub mod dns;
pub mod names;
pub mod transfer;

use std::io::{self, ErrorKind};
use std::time::Duration;

use hathi_streams::{Mode, Origin, Source, Stream};
use hathi_vm::Table;
use hathi_vm::prelude::*;
use rustix::event::{PollFd, PollFlags};
use socket2::{SockAddr, Socket, Type};

use self::transfer::with_socket;
use crate::context;
use crate::handle::{borrow, feof};
use crate::open::{Open, STREAM, new_resource};
use crate::system::describe;
use crate::wrappers::{Registry, scheme};

const STREAM_CLIENT_PERSISTENT: i64 = 1;
const STREAM_CLIENT_ASYNC_CONNECT: i64 = 2;
pub const STREAM_CLIENT_CONNECT: i64 = 4;
const STREAM_SERVER_BIND: i64 = 4;
const STREAM_SERVER_LISTEN: i64 = 8;

/// The `STREAM_CRYPTO_METHOD_*` for any version of TLS. Its lowest bit marks a client.
pub const TLS_CLIENT: i64 = 121;

const PLAIN: [&str; 4] = ["tcp", "udp", "unix", "udg"];
const ENCRYPTED: [(&str, i64); 6] =
    [("ssl", TLS_CLIENT), ("tls", TLS_CLIENT), ("tlsv1.0", 9), ("tlsv1.1", 17), ("tlsv1.2", 33), ("tlsv1.3", 65)];

/// Persistent connections, by address.
#[derive(Default)]
struct Persistent(Table<Resource>);

fn can_encrypt(vm: &mut Vm) -> bool {
    vm.state::<Registry>().additions.encrypt.is_some()
}

/// The method that the scheme of `url` asks for, as a client's.
fn encryption_of(url: &[u8]) -> Option<i64> {
    let scheme = scheme(url)?;
    ENCRYPTED.iter().find(|(name, _)| name.as_bytes() == scheme).map(|found| found.1)
}

/// Shakes hands on a connected socket, and says whether that worked.
pub fn encrypt(vm: &mut Vm, stream: &Resource, method: i64) -> Result<bool> {
    let is_secure =
        vm.state::<Registry>().additions.encrypt.map_or(Ok(false), |encrypt| encrypt(vm, stream, method))?;
    if is_secure { Ok(true) } else { vm.warning("Failed to enable crypto").map(|()| false) }
}

/// The host that a socket was asked to connect to.
pub fn host_of(stream: &Stream) -> Option<String> {
    let url = &stream.origin.uri;
    address::split(&url[scheme(url).map_or(0, |scheme| scheme.len() + 3)..]).ok().map(|(host, _)| host)
}

/// Makes a socket for each address of `url` in turn, until `prepare` succeeds with one. Gives its `stream_type` too.
fn establish(
    vm: &mut Vm,
    url: &[u8],
    prepare: impl Fn(&Socket, &SockAddr) -> io::Result<()>,
) -> Result<io::Result<(Socket, &'static str)>> {
    let (transport, rest) =
        scheme(url).map_or((&b"tcp"[..], url), |scheme| (scheme, url.get(scheme.len() + 3..).unwrap_or_default()));
    let (kind, label) = match transport {
        _ if can_encrypt(vm) && (transport == b"tcp" || encryption_of(url).is_some()) => {
            (Type::STREAM, "tcp_socket/ssl")
        }
        b"tcp" => (Type::STREAM, "tcp_socket"),
        b"udp" => (Type::DGRAM, "udp_socket"),
        b"unix" => (Type::STREAM, "unix_socket"),
        b"udg" => (Type::DGRAM, "udg_socket"),
        _ => {
            let advice = "did you forget to enable it when you configured PHP?";
            return Ok(Err(io::Error::other(format!(
                "Unable to find the socket transport \"{}\" - {advice}",
                Shown(transport)
            ))));
        }
    };
    let addresses = match transport {
        b"unix" | b"udg" => address::local(vm, rest)?.map(|address| vec![address]),
        _ => address::resolve(rest),
    };
    if let Some(reason) = addresses.as_ref().err().map(describe).filter(|reason| reason.starts_with("php_network")) {
        vm.warning(reason)?;
    }
    let attempt = |address: &SockAddr| {
        let socket = Socket::new(address.domain(), kind, None)?;
        prepare(&socket, address).map(|()| (socket, label))
    };
    let none = Err(ErrorKind::AddrNotAvailable.into());
    Ok(addresses
        .and_then(|addresses| addresses.iter().fold(none, |outcome, address| outcome.or_else(|_| attempt(address)))))
}

/// The state of a stream over `socket`.
pub fn open_socket(vm: &Vm, socket: Socket, kind: &'static str, url: &[u8], context: Option<&Resource>) -> Open {
    let origin = Origin { wrapper: "", kind, mode: "r+".into(), uri: url.into() };
    let source = Source::Socket(hathi_streams::Socket::new(socket.into(), patience(vm, None)));
    Open { context: Slot::new(context), ..Stream::new(source, Mode::READ_WRITE, origin).into() }
}

/// The stream, or else a warning; either way the two variables learn how it went.
fn report(
    vm: &mut Vm,
    url: &[u8],
    outcome: io::Result<Resource>,
    [code, message]: [Option<&Ref>; 2],
) -> Result<Option<Resource>> {
    let error = outcome.as_ref().err();
    let reason = error.map(describe).unwrap_or_default();
    if error.is_some() {
        let reason = if reason.is_empty() { "Unknown error" } else { &reason };
        vm.warning(format!("Unable to connect to {} ({reason})", hathi_ext_strings::addslashes(&url.into())?))?;
    }
    code.map_or(Ok(()), |code| vm.assign(code, error.and_then(io::Error::raw_os_error).unwrap_or(0)))?;
    message.map_or(Ok(()), |message| vm.assign(message, reason))?;
    Ok(outcome.ok())
}

/// `None` waits for ever.
pub fn patience(vm: &Vm, timeout: Option<f64>) -> Option<Duration> {
    Duration::try_from_secs_f64(timeout.unwrap_or_else(|| vm.ini_int("default_socket_timeout") as f64)).ok()
}

fn configure(socket: &Socket, address: &SockAddr, options: &Array) -> io::Result<()> {
    for (name, value) in options.iter().filter(|(_, value)| !value.is_null() && !address.is_unix()) {
        let is_on = hathi_ops::to_bool(&value);
        match &*name.into_str() {
            b"tcp_nodelay" if socket.r#type()? == Type::STREAM => socket.set_tcp_nodelay(is_on)?,
            b"so_reuseport" => socket.set_reuse_port(is_on)?,
            b"so_broadcast" => socket.set_broadcast(is_on)?,
            b"so_keepalive" => socket.set_keepalive(is_on)?,
            b"ipv6_v6only" if address.is_ipv6() => socket.set_only_v6(is_on)?,
            _ => {}
        }
    }
    Ok(())
}

#[php_function(or_false)]
fn stream_socket_server(
    vm: &mut Vm,
    address: &[u8],
    #[default(null)] error_code: Option<&Ref>,
    #[default(null)] error_message: Option<&Ref>,
    #[default(STREAM_SERVER_BIND | STREAM_SERVER_LISTEN)] flags: i64,
    #[default(null)] context: Option<&Resource>,
) -> Result<Option<Resource>> {
    let context = context::given_or_default(vm, context)?;
    let options = context::options_for(Some(&context), "socket");
    let backlog = options.get("backlog").map_or(Ok(32), |backlog| vm.to_int(&backlog))? as i32;
    let outcome = establish(vm, address, |socket, address| {
        socket.set_reuse_address(true).and_then(|()| configure(socket, address, &options))?;
        if flags & STREAM_SERVER_BIND != 0 {
            socket.bind(address)?;
        }
        if flags & STREAM_SERVER_LISTEN != 0 { socket.listen(backlog) } else { Ok(()) }
    })?;
    let outcome = outcome.map(|(socket, kind)| {
        let open = open_socket(vm, socket, kind, address, Some(&context));
        new_resource(vm, STREAM, open)
    });
    // PHP gives only the words of a server's failure.
    report(vm, address, outcome.map_err(|error| io::Error::other(describe(&error))), [error_code, error_message])
}

/// Connects as `STREAM_CLIENT_*` flags say.
pub fn connect(
    vm: &mut Vm,
    url: &[u8],
    timeout: Option<f64>,
    flags: i64,
    context: Option<&Resource>,
) -> Result<io::Result<Resource>> {
    let (options, wait) = (context::options_for(context, "socket"), patience(vm, timeout));
    let is_asynchronous = flags & STREAM_CLIENT_ASYNC_CONNECT != 0;
    let outcome = establish(vm, url, |socket, address| {
        configure(socket, address, &options)?;
        if let Some(local) = options.get("bindto").and_then(|local| local.as_str().cloned()) {
            let local = address::resolve(&local)?.into_iter().find(|local| local.domain() == address.domain());
            local.map_or(Ok(()), |local| socket.bind(&local))?;
        }
        socket.set_nonblocking(true)?;
        match socket.connect(address) {
            Err(error) if error.raw_os_error() != Some(libc::EINPROGRESS) => return Err(error),
            _ if is_asynchronous => return Ok(()),
            _ if !hathi_streams::wait_for(socket, PollFlags::OUT, wait) => {
                return Err(rustix::io::Errno::TIMEDOUT.into());
            }
            _ => {}
        }
        socket.take_error()?.map_or_else(|| socket.set_nonblocking(false), Err)
    })?;
    let (socket, kind) = match outcome {
        Ok(established) => established,
        Err(error) => return Ok(Err(error)),
    };
    let open = open_socket(vm, socket, kind, url, context);
    let stream =
        new_resource(vm, if flags & STREAM_CLIENT_PERSISTENT != 0 { "persistent stream" } else { STREAM }, open);
    let is_ready =
        encryption_of(url).filter(|_| !is_asynchronous).map_or(Ok(true), |method| encrypt(vm, &stream, method))?;
    Ok(if is_ready { Ok(stream) } else { Err(io::Error::other("")) })
}

#[php_function(or_false)]
fn stream_socket_client(
    vm: &mut Vm,
    address: &Str,
    #[default(null)] error_code: Option<&Ref>,
    #[default(null)] error_message: Option<&Ref>,
    #[default(null)] timeout: Option<f64>,
    #[default(STREAM_CLIENT_CONNECT)] flags: i64,
    #[default(null)] context: Option<&Resource>,
) -> Result<Option<Resource>> {
    if timeout.is_some_and(|timeout| !timeout.is_finite()) {
        return Err(Error::argument(4, "must be a finite value"));
    }
    let (context, persists) = (context::given_or_default(vm, context)?, flags & STREAM_CLIENT_PERSISTENT != 0);
    let outcome = match vm.state::<Persistent>().0.get(address).filter(|_| persists).cloned() {
        Some(kept) if !kept.is_closed() && !feof(vm, &kept)? => Ok(kept),
        _ => connect(vm, address, timeout, flags, Some(&context))?,
    };
    if let Some(stream) = outcome.as_ref().ok().filter(|_| persists) {
        vm.state::<Persistent>().0.insert(address.clone(), stream.clone());
    }
    report(vm, address, outcome, [error_code, error_message])
}

macro_rules! openers {
    ($($name:ident = $flags:expr;)*) => {$(
        #[php_function(or_false)]
        fn $name(
            vm: &mut Vm,
            hostname: &[u8],
            #[default(-1)] port: i64,
            #[default(null)] error_code: Option<&Ref>,
            #[default(null)] error_message: Option<&Ref>,
            #[default(null)] timeout: Option<f64>,
        ) -> Result<Option<Resource>> {
            let address = Str::concat(&[hostname, if port > 0 { format!(":{port}") } else { String::new() }.as_bytes()])?;
            stream_socket_client(vm, &address, error_code, error_message, timeout, $flags, None)
        }
    )*};
}

openers! {
    fsockopen = STREAM_CLIENT_CONNECT;
    pfsockopen = STREAM_CLIENT_CONNECT | STREAM_CLIENT_PERSISTENT;
}

#[php_function(or_false)]
fn stream_socket_accept(
    vm: &mut Vm,
    socket: &Resource,
    #[default(null)] timeout: Option<f64>,
    #[default(null)] peer_name: Option<&Ref>,
) -> Result<Option<Resource>> {
    if timeout.is_some_and(|timeout| !timeout.is_finite()) {
        return Err(Error::argument(2, "must be a finite value"));
    }
    vm.flush_output()?;
    let (kind, method) = borrow(socket).map(|server| (server.origin.kind, encryption_of(&server.origin.uri)))?;
    let (wait, context) = (patience(vm, timeout), context::of_stream(socket));
    let accepted = with_socket(socket, |server| {
        match crate::select::wait(vm, &mut [PollFd::new(server, PollFlags::IN)], wait)? {
            0 => Err(rustix::io::Errno::TIMEDOUT.into()),
            _ => server.accept(),
        }
    })?;
    let (client, peer) = match accepted {
        Ok(accepted) => accepted,
        Err(error) => return vm.warning(format!("Accept failed: {}", describe(&error))).map(|()| None),
    };
    let open = open_socket(vm, client, kind, b"", context.as_ref());
    let stream = new_resource(vm, STREAM, open);
    if !method.map_or(Ok(true), |method| encrypt(vm, &stream, method & !1))? {
        return vm.warning("Accept failed: Success").map(|()| None);
    }
    peer_name.map_or(Ok(()), |name| vm.assign(name, address::text(&peer)))?;
    Ok(Some(stream))
}

#[php_function(or_false)]
fn stream_socket_pair(vm: &mut Vm, domain: i64, r#type: i64, protocol: i64) -> Result<Option<Array>> {
    let ends = match Socket::pair((domain as i32).into(), (r#type as i32).into(), Some((protocol as i32).into())) {
        Ok(ends) => <[Socket; 2]>::from(ends).map(|end| open_socket(vm, end, "generic_socket", b"", None)),
        Err(error) => {
            let code = error.raw_os_error().unwrap_or(0);
            return vm.warning(format!("Failed to create sockets: [{code}]: {}", describe(&error))).map(|()| None);
        }
    };
    Ok(Some(ends.into_iter().map(|end| Value::from(new_resource(vm, STREAM, end))).collect()))
}

#[php_function]
fn stream_get_transports(vm: &mut Vm) -> Array {
    let encrypted = if can_encrypt(vm) { &ENCRYPTED[..] } else { &[] };
    PLAIN.into_iter().chain(encrypted.iter().map(|transport| transport.0)).map(Value::from).collect()
}

php_exports! {
    functions: stream_socket_server, stream_socket_client, fsockopen, pfsockopen, stream_socket_accept, stream_socket_pair,
        stream_get_transports;
    constants: STREAM_CLIENT_PERSISTENT, STREAM_CLIENT_ASYNC_CONNECT, STREAM_CLIENT_CONNECT, STREAM_SERVER_BIND,
        STREAM_SERVER_LISTEN, STREAM_PF_UNIX = libc::AF_UNIX as i64, STREAM_PF_INET = libc::AF_INET as i64,
        STREAM_PF_INET6 = libc::AF_INET6 as i64, STREAM_IPPROTO_IP = 0, STREAM_IPPROTO_ICMP = 1, STREAM_IPPROTO_TCP = 6,
        STREAM_IPPROTO_UDP = 17, STREAM_IPPROTO_IPV6 = 41, STREAM_IPPROTO_RAW = 255, STREAM_SOCK_STREAM = 1,
        STREAM_SOCK_DGRAM = 2, STREAM_SOCK_RAW = 3, STREAM_SOCK_RDM = 4, STREAM_SOCK_SEQPACKET = 5;
    settings: "default_socket_timeout" = "60";
}
