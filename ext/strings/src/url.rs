//! Percent-encoding, the parts of a URL, and IP addresses.

use std::net::{IpAddr, Ipv4Addr};

use hathi_ops::{AnyOf, Ranges, each_where};
use hathi_vm::prelude::*;

use crate::encodings::{hex_byte, hex_escape};
use crate::escape_bytes;

/// All but letters, digits, `-`, `.` and `_`.
const RESERVED: Ranges<5> = Ranges([b"{,", b"//", b":@", b"[^", b"``"]);
/// The same, but for `~`.
const RESERVED_IN_PATHS: Ranges<6> = Ranges([b"\x7f,", b"//", b":@", b"[^", b"``", b"{}"]);

#[php_function(pure)]
pub fn urlencode(string: &Str) -> Result<Str> {
    let write =
        |out: &mut StrBuf, byte| Ok(if byte == b' ' { out.append(b"+") } else { out.append(&hex_escape(b'%', byte)) }?);
    escape_bytes(string, RESERVED, write)
}

#[php_function(pure)]
pub fn rawurlencode(string: &Str) -> Result<Str> {
    escape_bytes(string, RESERVED_IN_PATHS, |out, byte| Ok(out.append(&hex_escape(b'%', byte))?))
}

fn percent_decode(string: &[u8], plus: u8) -> Result<Str> {
    let (mut out, mut copied) = (StrBuf::try_with_capacity(string.len())?, 0);
    let Ok(()) = each_where::<std::convert::Infallible>(
        string,
        &AnyOf([b'%', b'+']),
        #[inline(always)]
        |at| {
            let decoded =
                if string[at] == b'+' { Some((plus, 1)) } else { hex_byte(&string[at + 1..]).map(|byte| (byte, 3)) };
            if let Some((byte, length)) = decoded {
                out.extend_from_slice(&string[copied..at]);
                out.push(byte);
                copied = at + length;
            }
            Ok(())
        },
    );
    out.extend_from_slice(&string[copied..]);
    Ok(out.finish())
}

#[php_function(pure)]
pub fn urldecode(string: &[u8]) -> Result<Str> {
    percent_decode(string, b' ')
}

#[php_function(pure)]
pub fn rawurldecode(string: &[u8]) -> Result<Str> {
    percent_decode(string, b'+')
}

/// The parts of a URL, as `parse_url` finds them.
#[derive(Clone, Copy, Default)]
pub struct Url<'a> {
    pub scheme: Option<&'a [u8]>,
    pub host: Option<&'a [u8]>,
    pub port: Option<u16>,
    pub user: Option<&'a [u8]>,
    pub pass: Option<&'a [u8]>,
    pub path: Option<&'a [u8]>,
    pub query: Option<&'a [u8]>,
    pub fragment: Option<&'a [u8]>,
}

/// What comes before the first `separator`, and what follows it.
#[inline(always)]
pub(crate) fn cut(text: &[u8], separator: u8) -> (&[u8], Option<&[u8]>) {
    crate::find(text, &[separator]).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

impl<'a> Url<'a> {
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        let mut url = Self::default();
        let (before, after) = cut(text, b':');
        let is_scheme = !before.is_empty()
            && before.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'));
        // `host:80/path` has no scheme.
        let starts_with_port = |rest: &[u8]| {
            let port = cut(rest, b'/').0;
            (1..=5).contains(&port.len()) && port.iter().all(u8::is_ascii_digit)
        };
        let rest = match after {
            Some(after) if starts_with_port(after) && !before.iter().any(|byte| b"?#".contains(byte)) => {
                url.take_authority(text.strip_prefix(b"//").unwrap_or(text))?
            }
            Some(after) if is_scheme => {
                url.scheme = Some(before);
                match after {
                    [] => return Some(url),
                    [b'/', b'/', b'/', _, b':', ..] if before.eq_ignore_ascii_case(b"file") => &after[3..],
                    [b'/', b'/', b'/', ..] if before.eq_ignore_ascii_case(b"file") => &after[2..],
                    [b'/', b'/', rest @ ..] => url.take_authority(rest)?,
                    _ => after,
                }
            }
            Some([]) if !before.iter().any(|byte| b"?#".contains(byte)) => return None,
            _ => text.strip_prefix(b"//").map_or(Some(text), |rest| url.take_authority(rest))?,
        };
        let path;
        let (rest, fragment) = cut(rest, b'#');
        ((path, url.query), url.fragment) = (cut(rest, b'?'), fragment);
        url.path = (!path.is_empty() || text.is_empty()).then_some(path);
        Some(url)
    }

    /// Reads `user:pass@host:port`, and returns what follows.
    fn take_authority(&mut self, text: &'a [u8]) -> Option<&'a [u8]> {
        let (mut host, rest) = text.split_at(memchr::memchr3(b'/', b'?', b'#', text).unwrap_or(text.len()));
        if let Some(at) = memchr::memrchr(b'@', host) {
            let (user, pass) = cut(&host[..at], b':');
            (self.user, self.pass, host) = (Some(user), pass, &host[at + 1..]);
        }
        let is_bracketed = host.starts_with(b"[") && host.ends_with(b"]");
        if let Some(at) = memchr::memrchr(b':', host).filter(|_| !is_bracketed) {
            self.port = match &host[at + 1..] {
                [] => None,
                port @ [b'0'..=b'9', ..] if port.len() <= 5 => Some(hathi_ops::str_to_int(port).try_into().ok()?),
                _ => return None,
            };
            host = &host[..at];
        }
        self.host = Some(host);
        (!host.is_empty()).then_some(rest)
    }
}

#[php_function(pure, returns = "array|string|int|false|null")]
fn parse_url(url: &[u8], #[default(-1)] component: i64) -> Result<Value> {
    let has_controls = hathi_ops::first_where(url, &Ranges([b"\0\x1f", b"\x7f\x7f"])).is_some();
    let Some(url) = Url::parse(url) else { return Ok(Value::FALSE) };
    let text = |part: Option<&[u8]>| {
        let printable = |&byte: &u8| if byte.is_ascii_control() { b'_' } else { byte };
        if_any(part.map(|part| if has_controls { part.iter().map(printable).collect() } else { Str::new(part) }))
    };
    let (Url { scheme, host, user, pass, path, query, fragment, .. }, port) = (url, if_any(url.port.map(i64::from)));
    match component {
        ..0 => Ok(Value::from(record! {
            "scheme" => text(scheme), "host" => text(host), "port" => port, "user" => text(user), "pass" => text(pass),
            "path" => text(path), "query" => text(query), "fragment" => text(fragment),
        })),
        // In the order of the PHP_URL_* constants.
        0..8 => {
            let part = if component == 2 {
                port
            } else {
                text([scheme, host, None, user, pass, path, query, fragment][component as usize])
            };
            Ok(if part.is_undef() { Value::NULL } else { part })
        }
        _ => Err(Error::argument(2, format!("must be a valid URL component identifier, {component} given"))),
    }
}

#[php_function(pure, or_false)]
fn ip2long(ip: &[u8]) -> Option<i64> {
    Some(str::from_utf8(ip).ok()?.parse::<Ipv4Addr>().ok()?.to_bits().into())
}

#[php_function(pure)]
fn long2ip(ip: i64) -> String {
    Ipv4Addr::from_bits(ip as u32).to_string()
}

#[php_function(pure, or_false)]
fn inet_pton(ip: &[u8]) -> Option<Str> {
    Some(match str::from_utf8(ip).ok()?.parse().ok()? {
        IpAddr::V4(address) => Str::new(&address.octets()),
        IpAddr::V6(address) => Str::new(&address.octets()),
    })
}

#[php_function(pure, or_false)]
fn inet_ntop(ip: &[u8]) -> Option<String> {
    let address = <[u8; 4]>::try_from(ip).map(IpAddr::from).or(<[u8; 16]>::try_from(ip).map(IpAddr::from));
    address.ok().map(|address| address.to_string())
}

php_exports! {
    functions: parse_url, urlencode, urldecode, rawurlencode, rawurldecode, ip2long, long2ip, inet_ntop, inet_pton;
    constants: PHP_URL_SCHEME = 0, PHP_URL_HOST = 1, PHP_URL_PORT = 2, PHP_URL_USER = 3, PHP_URL_PASS = 4,
        PHP_URL_PATH = 5, PHP_URL_QUERY = 6, PHP_URL_FRAGMENT = 7;
}
