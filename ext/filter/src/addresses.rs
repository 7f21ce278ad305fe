//! Validating domains, URLs, and e-mail, IP and MAC addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use hathi_ext_strings::Url;

use crate::apply::Options;
use crate::flags::*;

fn parsed<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

fn labels(domain: &[u8]) -> impl Iterator<Item = &[u8]> {
    domain.strip_suffix(b".").unwrap_or(domain).split(|&byte| byte == b'.')
}

pub fn is_domain(text: &[u8]) -> bool {
    let fits = |label: &[u8]| (1..=63).contains(&label.len());
    text.is_empty() || text.len() <= 253 + usize::from(text.ends_with(b".")) && labels(text).all(fits)
}

pub fn is_hostname(text: &[u8]) -> bool {
    let is_label = |label: &[u8]| {
        !matches!(label, [] | [b'-', ..] | [.., b'-'])
            && label.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    is_domain(text) && labels(text).all(is_label)
}

fn bracketed(text: &[u8]) -> Option<&[u8]> {
    text.strip_prefix(b"[")?.strip_suffix(b"]")
}

pub fn is_url(text: &[u8], options: &Options) -> bool {
    let Some(url @ Url { scheme: Some(scheme), .. }) = Url::parse(text) else { return false };
    let is_web = scheme.eq_ignore_ascii_case(b"http") || scheme.eq_ignore_ascii_case(b"https");
    let has_good_host = match url.host {
        Some(host) => !is_web || is_hostname(host) || bracketed(host).and_then(parsed::<Ipv6Addr>).is_some(),
        None => matches!(scheme, b"mailto" | b"news" | b"file"),
    };
    let is_user_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._~!$&'()*+,;=:%".contains(byte);
    has_good_host
        && text.iter().all(u8::is_ascii_graphic)
        && [url.user, url.pass].into_iter().flatten().flatten().all(is_user_byte)
        && (url.path.is_some() || !options.has(FILTER_FLAG_PATH_REQUIRED))
        && (url.query.is_some() || !options.has(FILTER_FLAG_QUERY_REQUIRED))
}

/// What follows the atom or the quoted string that starts `text`.
fn after_word(text: &[u8]) -> Option<&[u8]> {
    let Some(mut rest) = text.strip_prefix(b"\"") else {
        let length = text
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-/=?^_`{|}~".contains(byte))
            .count();
        return (length > 0).then_some(&text[length..]);
    };
    loop {
        rest = match rest {
            [b'"', after @ ..] => return Some(after),
            [b'\\', ..0x80, after @ ..] | [b'!'..=b'~', after @ ..] => after,
            _ => return None,
        };
    }
}

pub fn is_email(text: &[u8], options: &Options) -> bool {
    if options.has(FILTER_FLAG_EMAIL_UNICODE)
        && let Some((local, domain)) = str::from_utf8(text).ok().and_then(|text| text.rsplit_once('@'))
    {
        let plain = local.replace(|character: char| character.is_alphanumeric(), "a");
        return is_ascii_email(format!("{plain}@{domain}").as_bytes());
    }
    is_ascii_email(text)
}

fn is_ascii_email(text: &[u8]) -> bool {
    let mut rest = after_word(text);
    while let Some([b'.', next @ ..]) = rest {
        rest = after_word(next);
    }
    let Some([b'@', domain @ ..]) = rest else { return false };
    let is_good_domain = match bracketed(domain) {
        Some([b'I', b'P', b'v', b'6', b':', address @ ..]) => parsed::<Ipv6Addr>(address).is_some(),
        Some(address) => parsed::<Ipv4Addr>(address).is_some(),
        None => {
            let top = domain.iter().rposition(|&byte| byte == b'.').and_then(|dot| domain.get(dot + 1));
            is_hostname(domain) && top.is_some_and(u8::is_ascii_alphabetic)
        }
    };
    is_good_domain && text.len() <= 254 && text.len() - domain.len() <= 65
}

pub fn is_ip(text: &[u8], options: &Options) -> bool {
    let (family, is_private, is_reserved, is_special) = match parsed(text) {
        Some(IpAddr::V4(address)) => {
            let is_reserved =
                address.is_loopback() || address.is_link_local() || matches!(address.octets()[0], 0 | 240..);
            let is_special = matches!(address.octets(), [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]);
            (FILTER_FLAG_IPV4, address.is_private(), is_reserved, is_special || address.is_documentation())
        }
        Some(IpAddr::V6(address)) => {
            let is_reserved =
                address.to_bits() <= 1 || address.to_ipv4_mapped().is_some() || address.is_unicast_link_local();
            let is_special =
                matches!(address.segments(), [0x100, 0, 0, 0, ..] | [0x2001, ..0x200 | 0xdb8, ..] | [0x2002, ..]);
            (FILTER_FLAG_IPV6, address.is_unique_local(), is_reserved, is_special)
        }
        None => return false,
    };
    let is_refused = (is_private && options.has(FILTER_FLAG_NO_PRIV_RANGE))
        || (is_reserved && options.has(FILTER_FLAG_NO_RES_RANGE))
        || ((is_private || is_reserved || is_special) && options.has(FILTER_FLAG_GLOBAL_RANGE));
    !is_refused && (options.has(family) || !options.has(FILTER_FLAG_IPV4 | FILTER_FLAG_IPV6))
}

pub fn is_mac(text: &[u8], expected: Option<u8>) -> bool {
    let (width, separator) = match text {
        [_, _, _, _, b'.', ..] if text.len() == 14 => (4, b'.'),
        [_, _, separator @ (b'-' | b':'), ..] if text.len() == 17 => (2, *separator),
        _ => return false,
    };
    expected.is_none_or(|expected| expected == separator)
        && text
            .split(|&byte| byte == separator)
            .all(|group| group.len() == width && group.iter().all(u8::is_ascii_hexdigit))
}
