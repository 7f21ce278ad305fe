//! Looking up hosts, services and protocols in the system's databases.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::net::{IpAddr, ToSocketAddrs};

use hathi_vm::prelude::*;

use crate::system::path_argument;

const LONGEST_NAME: usize = 255;

#[php_function(or_false)]
fn gethostbynamel(vm: &mut Vm, hostname: &Str) -> Result<Option<Array>> {
    path_argument(1, hostname)?;
    if hostname.len() > LONGEST_NAME {
        return vm.warning(format!("Host name cannot be longer than {LONGEST_NAME} characters")).map(|()| None);
    }
    let found = (hostname.to_string(), 0).to_socket_addrs().into_iter().flatten().filter(|address| address.is_ipv4());
    Ok(Some(found.map(|address| Value::from(address.ip().to_string())).collect::<Array>())
        .filter(|found| !found.is_empty()))
}

#[php_function]
fn gethostbyname(vm: &mut Vm, hostname: &Str) -> Result<Str> {
    Ok(gethostbynamel(vm, hostname)?
        .and_then(|found| found.get(0)?.as_str().cloned())
        .unwrap_or_else(|| hostname.clone()))
}

#[php_function(or_false)]
fn gethostbyaddr(vm: &mut Vm, ip: &Str) -> Result<Option<Str>> {
    let Ok(address) = ip.to_string().parse::<IpAddr>() else {
        return vm.warning("Address is not a valid IPv4 or IPv6 address").map(|()| None);
    };
    let (address, mut name) = (socket2::SockAddr::from(std::net::SocketAddr::new(address, 0)), [0u8; 1025]);
    // SAFETY: the address and the buffer come with their lengths.
    let status = unsafe {
        libc::getnameinfo(
            address.as_ptr().cast(),
            address.len(),
            name.as_mut_ptr().cast(),
            name.len() as _,
            std::ptr::null_mut(),
            0,
            libc::NI_NAMEREQD,
        )
    };
    Ok(Some(
        CStr::from_bytes_until_nul(&name)
            .ok()
            .filter(|_| status == 0)
            .map_or_else(|| ip.clone(), |name| name.to_bytes().into()),
    ))
}

fn c_string(position: usize, text: &[u8]) -> Result<CString> {
    CString::new(text).map_err(|_| Error::argument(position, "must not contain any null bytes"))
}

/// The C library answers these four look-ups in memory that all threads share.
static LOOK_UP: std::sync::Mutex<()> = std::sync::Mutex::new(());

#[php_function(or_false)]
fn getservbyname(service: &[u8], protocol: &[u8]) -> Result<Option<i64>> {
    let (service, protocol) = (c_string(1, service)?, c_string(2, protocol)?);
    let _lock = LOOK_UP.lock();
    // SAFETY: both are C strings, and the entry is read under the lock.
    Ok(unsafe { libc::getservbyname(service.as_ptr(), protocol.as_ptr()).as_ref() }
        .map(|entry| u16::from_be(entry.s_port as u16).into()))
}

#[php_function(or_false)]
fn getservbyport(port: i64, protocol: &[u8]) -> Result<Option<Str>> {
    let protocol = c_string(2, protocol)?;
    let _lock = LOOK_UP.lock();
    // SAFETY: the protocol is a C string, as is the entry's name, which is copied under the lock.
    Ok(unsafe {
        libc::getservbyport((port as u16).to_be().into(), protocol.as_ptr())
            .as_ref()
            .map(|entry| CStr::from_ptr(entry.s_name).to_bytes().into())
    })
}

#[php_function(or_false)]
fn getprotobyname(protocol: &[u8]) -> Result<Option<i64>> {
    let protocol = c_string(1, protocol)?;
    let _lock = LOOK_UP.lock();
    // SAFETY: the name is a C string, and the entry is read under the lock.
    Ok(unsafe { libc::getprotobyname(protocol.as_ptr()).as_ref() }.map(|entry| entry.p_proto.into()))
}

#[php_function(or_false)]
fn getprotobynumber(protocol: i64) -> Option<Str> {
    let _lock = LOOK_UP.lock();
    // SAFETY: the entry's name is a C string, which is copied under the lock.
    unsafe {
        libc::getprotobynumber(protocol as i32).as_ref().map(|entry| CStr::from_ptr(entry.p_name).to_bytes().into())
    }
}

php_exports! {
    functions: gethostbyname, gethostbynamel, gethostbyaddr, getservbyname, getservbyport, getprotobyname, getprotobynumber;
}
