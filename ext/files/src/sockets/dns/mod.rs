//! Asking the system's name servers for records.
#![allow(unsafe_code)]

mod message;

use std::ffi::{CString, c_char, c_int};

use hathi_vm::prelude::*;
use message::{KINDS, sections};

use crate::system::path_argument;

const DNS_ANY: i64 = 1 << 28;
const DNS_MX: i64 = 1 << 14;
const DNS_ALL: i64 = 251_721_779;
const ANY: u16 = 255;

unsafe extern "C" {
    fn res_search(name: *const c_char, class: c_int, kind: c_int, answer: *mut u8, room: c_int) -> c_int;
    safe fn __h_errno_location() -> &'static c_int;
}

/// The response, which is empty if there is no such record, or else the warning.
fn ask(host: &[u8], code: u16) -> std::result::Result<Vec<u8>, &'static str> {
    const INTERNET: c_int = 1;
    let (host, mut response) = (CString::new(host).unwrap_or_default(), vec![0; u16::MAX.into()]);
    // SAFETY: the name ends in NUL, and the response has that much room.
    let length = unsafe { res_search(host.as_ptr(), INTERNET, code.into(), response.as_mut_ptr(), u16::MAX.into()) };
    response.truncate(length.max(0) as usize);
    let [host_not_found, try_again, no_recovery, no_data] = [1, 2, 3, 4];
    match *__h_errno_location() {
        error if length >= 0 || error == host_not_found || error == no_data => Ok(response),
        error if error == try_again => Err("A temporary server error occurred."),
        error if error == no_recovery => Err("An unexpected server failure occurred."),
        _ => Err("DNS Query failed"),
    }
}

/// The answers, the authorities and the additional records.
fn look_up(host: &[u8], codes: &[u16], is_raw: bool) -> std::result::Result<[Array; 3], &'static str> {
    let mut found: [Array; 3] = Default::default();
    for &code in codes {
        let response = ask(host, code)?;
        let mut sections = sections(&response).unwrap_or_default();
        sections[0].retain(|record| code == ANY || record.code == code);
        for (list, records) in found.iter_mut().zip(sections) {
            records.iter().filter_map(|record| record.describe(is_raw)).for_each(|fields| _ = list.push(fields));
        }
    }
    Ok(found)
}

fn codes_of(bits: i64) -> Vec<u16> {
    KINDS.iter().filter(|kind| bits & kind.bit != 0).map(|kind| kind.code).collect()
}

#[php_function(or_false)]
fn dns_get_record(
    vm: &mut Vm,
    hostname: &Str,
    #[default(DNS_ANY)] r#type: i64,
    #[default(null)] authoritative_name_servers: Option<&Ref>,
    #[default(null)] additional_records: Option<&Ref>,
    #[default(false)] raw: bool,
) -> Result<Option<Array>> {
    path_argument(1, hostname)?;
    let codes = match r#type {
        code @ 1..=0xffff if raw => vec![code as u16],
        _ if raw => return Err(Error::argument(2, "must be between 1 and 65535 when argument #5 ($raw) is true")),
        DNS_ANY => vec![ANY],
        bits if bits & !DNS_ALL == 0 => codes_of(bits),
        _ => return Err(Error::argument(2, "must be a DNS_* constant")),
    };
    let found = look_up(hostname, &codes, raw);
    let [answers, authorities, additional] = found.clone().unwrap_or_default();
    authoritative_name_servers.map_or(Ok(()), |list| vm.assign(list, authorities))?;
    additional_records.map_or(Ok(()), |list| vm.assign(list, additional))?;
    found.map_or_else(|warning| vm.warning(warning).map(|()| None), |_| Ok(Some(answers)))
}

#[php_function]
fn dns_check_record(hostname: &Str, #[default("MX")] r#type: &[u8]) -> Result<bool> {
    path_argument(1, hostname)?;
    if hostname.is_empty() {
        return Err(Error::argument(1, "must not be empty"));
    }
    let mut known = KINDS.iter().map(|kind| (kind.name, kind.code)).chain([("ANY", ANY)]);
    let (_, code) = known
        .find(|(name, _)| r#type.eq_ignore_ascii_case(name.as_bytes()))
        .ok_or_else(|| Error::argument(2, "must be a valid DNS record type"))?;
    Ok(ask(hostname, code).is_ok_and(|response| sections(&response).is_some_and(|[answers, ..]| !answers.is_empty())))
}

#[php_function]
fn dns_get_mx(vm: &mut Vm, hostname: &Str, hosts: &Ref, #[default(null)] weights: Option<&Ref>) -> Result<bool> {
    path_argument(1, hostname)?;
    let [answers, ..] = look_up(hostname, &codes_of(DNS_MX), false).unwrap_or_default();
    let column = |key: &str| {
        answers.values().filter_map(|record| Some(Value::from(record.as_array()?.get(key)?))).collect::<Array>()
    };
    vm.assign(hosts, column("target"))?;
    weights.map_or(Ok(()), |weights| vm.assign(weights, column("pri"))).map(|()| !answers.is_empty())
}

php_exports! {
    functions: dns_get_record, dns_check_record, checkdnsrr = dns_check_record, dns_get_mx, getmxrr = dns_get_mx;
    constants: DNS_A = 1, DNS_NS = 2, DNS_CNAME = 1 << 4, DNS_SOA = 1 << 5, DNS_PTR = 1 << 11, DNS_HINFO = 1 << 12,
        DNS_CAA = 1 << 13, DNS_MX, DNS_TXT = 1 << 15, DNS_SRV = 1 << 25, DNS_NAPTR = 1 << 26, DNS_AAAA = 1 << 27,
        DNS_A6 = 1 << 24, DNS_ANY, DNS_ALL;
}
