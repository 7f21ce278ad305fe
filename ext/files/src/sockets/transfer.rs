//! What can be done with a socket stream and with no other.

use std::io::{self, ErrorKind};
use std::net::Shutdown;
use std::os::unix::ffi::OsStrExt;

use hathi_vm::prelude::*;
use rustix::net::{RecvFlags, SocketAddrAny, SocketAddrUnix};
use socket2::{SockRef, Socket};

use super::address;
use crate::filters::layer::unfiltered;
use crate::handle::{borrow, fread};
use crate::system::describe;

const STREAM_OOB: i64 = 1;
const STREAM_PEEK: i64 = 2;

pub fn with_socket<T>(stream: &Resource, action: impl FnOnce(&Socket) -> io::Result<T>) -> Result<io::Result<T>> {
    let stream = unfiltered(stream);
    Ok(borrow(&stream)?.file().map_or(Err(ErrorKind::Unsupported.into()), |file| action(&SockRef::from(file))))
}

#[php_function(or_false)]
fn stream_socket_get_name(socket: &Resource, remote: bool) -> Result<Option<Vec<u8>>> {
    let address = with_socket(socket, if remote { Socket::peer_addr } else { Socket::local_addr })?;
    Ok(address.ok().as_ref().map(address::text).filter(|text| !text.is_empty()))
}

#[php_function]
fn stream_socket_shutdown(stream: &Resource, mode: i64) -> Result<bool> {
    let how = [Shutdown::Read, Shutdown::Write, Shutdown::Both].get(mode as usize).copied();
    let how =
        how.ok_or_else(|| Error::argument(2, "must be one of STREAM_SHUT_RD, STREAM_SHUT_WR, or STREAM_SHUT_RDWR"))?;
    Ok(with_socket(stream, |socket| socket.shutdown(how))?.is_ok())
}

fn sender_text(sender: SocketAddrAny) -> Option<Vec<u8>> {
    let path = |local: SocketAddrUnix| Some(std::ffi::OsStr::from_bytes(local.path_bytes()?).as_bytes().to_vec());
    let network = std::net::SocketAddr::try_from(sender.clone()).ok().map(|sender| sender.to_string().into_bytes());
    network.or_else(|| path(sender.try_into().ok()?))
}

#[php_function(or_false)]
fn stream_socket_recvfrom(
    vm: &mut Vm,
    socket: &Resource,
    length: i64,
    #[default(0)] flags: i64,
    #[default(null)] address: Option<&Ref>,
) -> Result<Option<Str>> {
    address.map_or(Ok(()), |address| vm.assign(address, Value::NULL))?;
    if length < 1 {
        return Err(Error::value_error("Length parameter must be greater than 0"));
    } else if flags == 0 && address.is_none() && !borrow(socket)?.unread().is_empty() {
        return fread(vm, socket, length);
    }
    let mut options = RecvFlags::empty();
    options.set(RecvFlags::PEEK, flags & STREAM_PEEK != 0);
    options.set(RecvFlags::OOB, flags & STREAM_OOB != 0);
    let mut bytes = StrBuf::new();
    bytes.pad(0, length as usize)?;
    vm.flush_output()?;
    let received = with_socket(socket, |socket| Ok(rustix::net::recvfrom(socket, &mut bytes[..], options)?))?;
    let Ok((count, _, sender)) = received else { return Ok(None) };
    address.map_or(Ok(()), |address| vm.assign(address, sender.and_then(sender_text).unwrap_or_default()))?;
    Ok(Some(Str::new(&bytes[..count])))
}

#[php_function(returns = "int|false")]
fn stream_socket_sendto(
    vm: &mut Vm,
    socket: &Resource,
    data: &[u8],
    #[default(0)] flags: i64,
    #[default("")] address: &[u8],
) -> Result<Value> {
    let options = if flags & STREAM_OOB != 0 { libc::MSG_OOB } else { 0 };
    let target =
        if address.is_empty() { None } else { address::resolve(address).unwrap_or_default().into_iter().next() };
    if target.is_none() && !address.is_empty() {
        return vm
            .warning(format!("Failed to parse `{}' into a valid network address", Shown(address)))
            .map(|()| Value::FALSE);
    }
    let sent = with_socket(socket, |socket| match &target {
        None => socket.send_with_flags(data, options),
        Some(target) => socket.send_to_with_flags(data, target, options),
    })?;
    sent.map(Value::from).or_else(|error| vm.warning(format!("{}\n", describe(&error))).map(|()| Value::int(-1)))
}

php_exports! {
    functions: stream_socket_get_name, stream_socket_shutdown, stream_socket_recvfrom, stream_socket_sendto;
    constants: STREAM_OOB, STREAM_PEEK, STREAM_SHUT_RD = 0, STREAM_SHUT_WR = 1, STREAM_SHUT_RDWR = 2;
}
