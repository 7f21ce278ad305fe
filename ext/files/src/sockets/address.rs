//! The text of socket addresses.

use std::io;
use std::net::ToSocketAddrs;
use std::os::unix::ffi::OsStrExt;

use hathi_vm::prelude::*;
use socket2::SockAddr;

use crate::system::{as_path, describe};

/// The host and the port of `host:port` or `[host]:port`.
pub fn split(name: &[u8]) -> io::Result<(String, u16)> {
    let text = Shown(name).to_string();
    let failure = |kind| io::Error::other(format!("Failed to parse {kind}address \"{text}\""));
    let (host, port) = match text.strip_prefix('[').filter(|rest| !rest.is_empty()) {
        Some(rest) => rest.split_once("]:").ok_or_else(|| failure("IPv6 "))?,
        None => text.split_once(':').filter(|(_, port)| !port.is_empty()).ok_or_else(|| failure(""))?,
    };
    Ok((host.into(), hathi_ops::str_to_int(port.as_bytes()) as u16))
}

pub fn resolve(name: &[u8]) -> io::Result<Vec<SockAddr>> {
    let (host, port) = split(name)?;
    let found = (if host == "0" { "0.0.0.0" } else { &host }, port).to_socket_addrs().map_err(|error| {
        let reason = describe(&error);
        let reason = reason.rsplit(": ").next().unwrap_or_default();
        io::Error::other(format!("php_network_getaddresses: getaddrinfo for {host} failed: {reason}"))
    })?;
    Ok(found.map(SockAddr::from).collect())
}

/// The address of a Unix socket. One that starts with a zero byte is abstract.
pub fn local(vm: &mut Vm, path: &[u8]) -> Result<io::Result<SockAddr>> {
    let longest = size_of::<libc::sockaddr_un>() - 2 - usize::from(!path.starts_with(b"\0"));
    if path.len() > longest {
        vm.notice(format!("socket path exceeded the maximum allowed length of {longest} bytes and was truncated"))?;
    }
    Ok(SockAddr::unix(as_path(&path[..path.len().min(longest)])))
}

pub fn text(address: &SockAddr) -> Vec<u8> {
    let path = || address.as_pathname().map(|path| path.as_os_str().as_bytes().to_vec());
    let name = || address.as_abstract_namespace().map(|name| [b"\0", name].concat());
    address.as_socket().map(|address| address.to_string().into_bytes()).or_else(path).or_else(name).unwrap_or_default()
}
