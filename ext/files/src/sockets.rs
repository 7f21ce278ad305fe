//! Streams over TCP, UDP and Unix sockets.

use std::io::{self, ErrorKind};
use std::net::{Shutdown, ToSocketAddrs};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use hathi_vm::prelude::*;
use rustix::event::{PollFd, PollFlags};
use rustix::net::{RecvFlags, SendFlags};
use socket2::{SockAddr, SockRef, Socket, Type};

use crate::context;
use crate::handle::borrow;
use crate::open::{Open, STREAM, new_resource, pipe_stream, scheme};
use crate::system::{as_path, describe};

const STREAM_CLIENT_ASYNC_CONNECT: i64 = 2;
const STREAM_CLIENT_CONNECT: i64 = 4;
const STREAM_SERVER_BIND: i64 = 4;
const STREAM_SERVER_LISTEN: i64 = 8;
const STREAM_OOB: i64 = 1;
const STREAM_PEEK: i64 = 2;

/// Each transport's scheme, kind of socket, and `stream_type`.
const TRANSPORTS: [(&str, Type, &str); 4] = [
    ("tcp", Type::STREAM, "tcp_socket"),
    ("udp", Type::DGRAM, "udp_socket"),
    ("unix", Type::STREAM, "unix_socket"),
    ("udg", Type::DGRAM, "udg_socket"),
];

fn network_addresses(name: &[u8]) -> io::Result<Vec<SockAddr>> {
    let text = String::from_utf8_lossy(name.split(|&byte| byte == b'/').next().unwrap_or_default()).into_owned();
    let failure = |error: io::Error| match error.kind() {
        ErrorKind::InvalidInput => format!("Failed to parse address \"{}\"", Shown(name)),
        _ => format!("php_network_getaddresses: {error}"),
    };
    Ok(text.to_socket_addrs().map_err(|error| io::Error::other(failure(error)))?.map(SockAddr::from).collect())
}

/// Makes a socket for each address of `url` in turn, until `prepare` succeeds with one.
fn establish(url: &[u8], prepare: impl Fn(&Socket, &SockAddr) -> io::Result<()>) -> io::Result<(Socket, &'static str)> {
    let (transport, rest) =
        scheme(url).map_or((&b"tcp"[..], url), |scheme| (scheme, url.get(scheme.len() + 3..).unwrap_or_default()));
    let advice = "did you forget to enable it when you configured PHP?";
    let unknown =
        || io::Error::other(format!("Unable to find the socket transport \"{}\" - {advice}", Shown(transport)));
    let &(name, kind, label) = TRANSPORTS.iter().find(|known| known.0.as_bytes() == transport).ok_or_else(unknown)?;
    let addresses =
        if matches!(name, "unix" | "udg") { vec![SockAddr::unix(as_path(rest))?] } else { network_addresses(rest)? };
    let attempt = |address: &SockAddr| {
        Socket::new(address.domain(), kind, None).and_then(|socket| prepare(&socket, address).map(|()| (socket, label)))
    };
    let mut outcome = Err(ErrorKind::AddrNotAvailable.into());
    for address in &addresses {
        outcome = outcome.or_else(|_| attempt(address));
    }
    outcome
}

fn socket_stream(vm: &mut Vm, socket: Socket, kind: &'static str, url: &[u8], context: Option<&Resource>) -> Resource {
    let mut stream = pipe_stream(OwnedFd::from(socket).into(), "r+");
    (stream.origin.kind, stream.origin.uri) = (kind, url.into());
    new_resource(vm, STREAM, Open { context: Slot::new(context), ..stream.into() })
}

/// The stream, or else a warning; either way the two variables learn how it went.
fn report(
    vm: &mut Vm,
    url: &[u8],
    outcome: io::Result<(Socket, &'static str)>,
    [code, message]: [Option<&Ref>; 2],
    context: Option<&Resource>,
) -> Result<Option<Resource>> {
    let error = outcome.as_ref().err();
    code.map_or(Ok(()), |code| vm.assign(code, error.and_then(io::Error::raw_os_error).unwrap_or(0)))?;
    message.map_or(Ok(()), |message| vm.assign(message, error.map(describe).unwrap_or_default()))?;
    match outcome {
        Ok((socket, kind)) => Ok(Some(socket_stream(vm, socket, kind, url, context))),
        Err(error) => vm.warning(format!("Unable to connect to {} ({})", Shown(url), describe(&error))).map(|()| None),
    }
}

/// `None` waits for ever.
fn patience(vm: &Vm, timeout: Option<f64>) -> Option<Duration> {
    Duration::try_from_secs_f64(timeout.unwrap_or_else(|| vm.ini_int("default_socket_timeout") as f64)).ok()
}

fn socket_options(vm: &mut Vm, context: Option<&Resource>) -> Result<Array> {
    let all = context.map(|context| context::stream_context_get_options(vm, context)).transpose()?.unwrap_or_default();
    Ok(all.get("socket").and_then(|options| options.as_array().cloned()).unwrap_or_default())
}

fn configure(socket: &Socket, options: &Array) -> io::Result<()> {
    for (name, value) in options {
        let is_on = hathi_ops::to_bool(&value);
        match &*name.into_str() {
            b"tcp_nodelay" if socket.r#type()? == Type::STREAM && !socket.local_addr()?.is_unix() => {
                socket.set_tcp_nodelay(is_on)?
            }
            b"so_reuseport" => socket.set_reuse_port(is_on)?,
            b"so_broadcast" => socket.set_broadcast(is_on)?,
            b"so_keepalive" => socket.set_keepalive(is_on)?,
            b"ipv6_v6only" if socket.local_addr()?.is_ipv6() => socket.set_only_v6(is_on)?,
            b"bindto" => network_addresses(value.as_str().map_or(&[], Str::as_bytes))?
                .first()
                .map_or(Ok(()), |local| socket.bind(local))?,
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
    let options = socket_options(vm, context)?;
    let backlog = options.get("backlog").and_then(|backlog| backlog.as_int()).unwrap_or(32) as i32;
    let outcome = establish(address, |socket, address| {
        socket.set_reuse_address(true).and_then(|()| configure(socket, &options))?;
        if flags & STREAM_SERVER_BIND != 0 {
            socket.bind(address)?;
        }
        if flags & STREAM_SERVER_LISTEN != 0 { socket.listen(backlog) } else { Ok(()) }
    });
    report(vm, address, outcome, [error_code, error_message], context)
}

#[php_function(or_false)]
fn stream_socket_client(
    vm: &mut Vm,
    address: &[u8],
    #[default(null)] error_code: Option<&Ref>,
    #[default(null)] error_message: Option<&Ref>,
    #[default(null)] timeout: Option<f64>,
    #[default(STREAM_CLIENT_CONNECT)] flags: i64,
    #[default(null)] context: Option<&Resource>,
) -> Result<Option<Resource>> {
    let (options, wait) = (socket_options(vm, context)?, patience(vm, timeout));
    let outcome = establish(address, |socket, address| {
        configure(socket, &options)?;
        if flags & STREAM_CLIENT_ASYNC_CONNECT == 0 {
            return wait
                .filter(|wait| !wait.is_zero())
                .map_or_else(|| socket.connect(address), |wait| socket.connect_timeout(address, wait));
        }
        socket.set_nonblocking(true)?;
        socket
            .connect(address)
            .or_else(|error| if error.raw_os_error() == Some(libc::EINPROGRESS) { Ok(()) } else { Err(error) })
    });
    report(vm, address, outcome, [error_code, error_message], context)
}

#[php_function(or_false)]
fn fsockopen(
    vm: &mut Vm,
    hostname: &[u8],
    #[default(-1)] port: i64,
    #[default(null)] error_code: Option<&Ref>,
    #[default(null)] error_message: Option<&Ref>,
    #[default(null)] timeout: Option<f64>,
) -> Result<Option<Resource>> {
    let address = [hostname, if port > 0 { format!(":{port}") } else { String::new() }.as_bytes()].concat();
    stream_socket_client(vm, &address, error_code, error_message, timeout, STREAM_CLIENT_CONNECT, None)
}

fn with_socket<T>(stream: &Resource, action: impl FnOnce(&Socket) -> io::Result<T>) -> Result<io::Result<T>> {
    Ok(borrow(stream)?.file().map_or(Err(ErrorKind::Unsupported.into()), |file| action(&SockRef::from(file))))
}

fn address_text(address: &SockAddr) -> Vec<u8> {
    let path = || address.as_pathname().map(|path| path.as_os_str().as_bytes().to_vec());
    address.as_socket().map(|address| address.to_string().into_bytes()).or_else(path).unwrap_or_default()
}

#[php_function(or_false)]
fn stream_socket_accept(
    vm: &mut Vm,
    socket: &Resource,
    #[default(null)] timeout: Option<f64>,
    #[default(null)] peer_name: Option<&Ref>,
) -> Result<Option<Resource>> {
    vm.flush_output()?;
    let (wait, kind) = (patience(vm, timeout).and_then(|wait| wait.try_into().ok()), borrow(socket)?.origin.kind);
    let accepted = with_socket(socket, |server| {
        match rustix::event::poll(&mut [PollFd::new(server, PollFlags::IN)], wait.as_ref())? {
            0 => Err(rustix::io::Errno::TIMEDOUT.into()),
            _ => server.accept(),
        }
    })?;
    match accepted {
        Ok((client, peer)) => {
            peer_name.map_or(Ok(()), |name| vm.assign(name, address_text(&peer)))?;
            Ok(Some(socket_stream(vm, client, kind, b"", None)))
        }
        Err(error) => vm.warning(format!("Accept failed: {}", describe(&error))).map(|()| None),
    }
}

#[php_function(or_false)]
fn stream_socket_get_name(socket: &Resource, remote: bool) -> Result<Option<Vec<u8>>> {
    let address = with_socket(socket, if remote { Socket::peer_addr } else { Socket::local_addr })?;
    Ok(address.ok().as_ref().map(address_text).filter(|text| !text.is_empty()))
}

#[php_function]
fn stream_socket_shutdown(stream: &Resource, mode: i64) -> Result<bool> {
    let how = [Shutdown::Read, Shutdown::Write, Shutdown::Both].get(mode as usize).copied();
    let how =
        how.ok_or_else(|| Error::argument(2, "must be one of STREAM_SHUT_RD, STREAM_SHUT_WR, or STREAM_SHUT_RDWR"))?;
    Ok(with_socket(stream, |socket| socket.shutdown(how))?.is_ok())
}

#[php_function(or_false)]
fn stream_socket_recvfrom(
    vm: &mut Vm,
    socket: &Resource,
    length: i64,
    #[default(0)] flags: i64,
    #[default(null)] address: Option<&Ref>,
) -> Result<Option<Str>> {
    if length < 1 {
        return Err(Error::value_error("Length parameter must be greater than 0"));
    }
    let mut options = RecvFlags::empty();
    options.set(RecvFlags::PEEK, flags & STREAM_PEEK != 0);
    options.set(RecvFlags::OOB, flags & STREAM_OOB != 0);
    let mut bytes = StrBuf::new();
    bytes.pad(0, length as usize)?;
    let received = with_socket(socket, |socket| Ok(rustix::net::recvfrom(socket, &mut bytes[..], options)?))?;
    let Ok((count, _, sender)) = received else { return Ok(None) };
    let sender = sender.and_then(|sender| std::net::SocketAddr::try_from(sender).ok()).map(|sender| sender.to_string());
    address.map_or(Ok(()), |address| vm.assign(address, sender))?;
    bytes.truncate(count);
    Ok(Some(bytes.finish()))
}

#[php_function(returns = "int|false")]
fn stream_socket_sendto(
    vm: &mut Vm,
    socket: &Resource,
    data: &[u8],
    #[default(0)] flags: i64,
    #[default("")] address: &[u8],
) -> Result<i64> {
    let options = if flags & STREAM_OOB != 0 { SendFlags::OOB } else { SendFlags::empty() }.bits() as i32;
    let sent = with_socket(socket, |socket| match address {
        [] => socket.send_with_flags(data, options),
        _ => socket.send_to_with_flags(
            data,
            network_addresses(address)?.first().ok_or(ErrorKind::AddrNotAvailable)?,
            options,
        ),
    })?;
    sent.map(|count| count as i64).or_else(|error| vm.warning(describe(&error)).map(|()| -1))
}

#[php_function(pure)]
fn stream_get_transports() -> Array {
    TRANSPORTS.iter().map(|transport| Value::from(transport.0)).collect()
}

php_exports! {
    functions: stream_socket_server, stream_socket_client, fsockopen, stream_socket_accept, stream_socket_get_name,
        stream_socket_shutdown, stream_socket_recvfrom, stream_socket_sendto, stream_get_transports;
    constants: STREAM_CLIENT_ASYNC_CONNECT, STREAM_CLIENT_CONNECT, STREAM_SERVER_BIND, STREAM_SERVER_LISTEN, STREAM_OOB,
        STREAM_PEEK, STREAM_SHUT_RD = 0, STREAM_SHUT_WR = 1, STREAM_SHUT_RDWR = 2;
    settings: "default_socket_timeout" = "60";
}
