//! Reading the records in a DNS response.

use std::net::{Ipv4Addr, Ipv6Addr};

use hathi_vm::prelude::*;

/// How one part of a record's data is written.
#[derive(Clone, Copy)]
pub enum Part {
    /// Of so many bytes.
    Number(usize),
    Name,
    Text,
    /// Any number of texts, joined; they are also listed as `entries`.
    Texts,
    Rest,
    Ipv4,
    Ipv6,
}

pub struct Kind {
    pub name: &'static str,
    pub code: u16,
    /// Its `DNS_*` constant.
    pub bit: i64,
    parts: &'static [(&'static str, Part)],
}

/// In the order in which they are asked for.
#[rustfmt::skip]
pub static KINDS: [Kind; 13] = {
    use Part::*;
    const fn kind(name: &'static str, code: u16, bit: u32, parts: &'static [(&'static str, Part)]) -> Kind {
        Kind { name, code, bit: 1 << bit, parts }
    }
    [
        kind("A", 1, 0, &[("ip", Ipv4)]),
        kind("NS", 2, 1, &[("target", Name)]),
        kind("CNAME", 5, 4, &[("target", Name)]),
        kind("SOA", 6, 5, &[("mname", Name), ("rname", Name), ("serial", Number(4)), ("refresh", Number(4)),
            ("retry", Number(4)), ("expire", Number(4)), ("minimum-ttl", Number(4))]),
        kind("PTR", 12, 11, &[("target", Name)]),
        kind("HINFO", 13, 12, &[("cpu", Text), ("os", Text)]),
        kind("MX", 15, 14, &[("pri", Number(2)), ("target", Name)]),
        kind("TXT", 16, 15, &[("txt", Texts)]),
        kind("AAAA", 28, 27, &[("ipv6", Ipv6)]),
        kind("SRV", 33, 25, &[("pri", Number(2)), ("weight", Number(2)), ("port", Number(2)), ("target", Name)]),
        kind("NAPTR", 35, 26, &[("order", Number(2)), ("pref", Number(2)), ("flags", Text), ("services", Text),
            ("regex", Text), ("replacement", Name)]),
        // It is obsolete, and its records are not read.
        kind("A6", 38, 24, &[]),
        kind("CAA", 257, 13, &[("flags", Number(1)), ("tag", Text), ("value", Rest)]),
    ]
};

#[derive(Clone, Copy)]
struct Reader<'a> {
    message: &'a [u8],
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count)
    }

    fn number(&mut self, bytes: usize) -> Option<i64> {
        Some(self.take(bytes)?.iter().fold(0, |number, &byte| number << 8 | i64::from(byte)))
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        self.number(1).and_then(|length| self.take(length as usize))
    }

    /// A name's end may be a pointer to another's.
    fn name(&mut self) -> Option<Vec<u8>> {
        const MOST_STEPS: usize = 255;
        let (mut labels, mut elsewhere) = (Vec::new(), None);
        for _ in 0..MOST_STEPS {
            let reader = elsewhere.as_mut().unwrap_or(&mut *self);
            match reader.rest.first()? {
                0 => return reader.take(1).map(|_| labels.join(&b'.')),
                0xc0.. => {
                    let rest = reader.message.get(reader.number(2)? as usize & 0x3fff..)?;
                    elsewhere = Some(Reader { rest, ..*reader });
                }
                _ => labels.push(reader.text()?),
            }
        }
        None
    }
}

pub struct Record<'a> {
    host: Vec<u8>,
    pub code: u16,
    lifetime: i64,
    data: Reader<'a>,
}

impl Record<'_> {
    /// `None` for one that is damaged, or of an unknown kind.
    pub fn describe(&self, is_raw: bool) -> Option<Array> {
        let start = [("host", Value::from(&self.host[..])), ("class", "IN".into()), ("ttl", self.lifetime.into())];
        let (mut fields, mut data) = (Array::from_iter(start), self.data);
        if is_raw {
            fields.extend([("type", Value::from(i64::from(self.code))), ("data", data.rest.into())]);
            return Some(fields);
        }
        let kind = KINDS.iter().find(|kind| kind.code == self.code && !kind.parts.is_empty())?;
        fields.set("type", kind.name);
        for &(key, part) in kind.parts {
            match part {
                Part::Number(bytes) => fields.set(key, data.number(bytes)?),
                Part::Name => fields.set(key, data.name()?),
                Part::Text => fields.set(key, data.text()?),
                Part::Rest => fields.set(key, data.rest),
                Part::Ipv4 => fields.set(key, Ipv4Addr::from(*data.rest.first_chunk::<4>()?).to_string()),
                Part::Ipv6 => fields.set(key, Ipv6Addr::from(*data.rest.first_chunk::<16>()?).to_string()),
                Part::Texts => {
                    let texts: Vec<_> = std::iter::from_fn(|| data.text()).filter(|text| !text.is_empty()).collect();
                    fields.set(key, texts.concat());
                    fields.set("entries", texts.into_iter().map(Value::from).collect::<Array>());
                }
            }
        }
        Some(fields)
    }
}

/// The answers, the authorities and the additional records, as far as they can be read.
pub fn sections(message: &[u8]) -> Option<[Vec<Record<'_>>; 3]> {
    let mut reader = Reader { message, rest: message.get(4..)? };
    let (questions, counts) = (reader.number(2)?, [reader.number(2)?, reader.number(2)?, reader.number(2)?]);
    (0..questions).try_for_each(|_| reader.name().and(reader.take(4)).map(drop))?;
    let mut record = || {
        let (host, code, _class, lifetime) = (reader.name()?, reader.number(2)?, reader.take(2)?, reader.number(4)?);
        let rest = reader.number(2).and_then(|length| reader.take(length as usize))?;
        Some(Record { host, code: code as u16, lifetime, data: Reader { message, rest } })
    };
    Some(counts.map(|count| (0..count).map_while(|_| record()).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const RESPONSE: &[u8] = b"id\x81\x80\0\x01\0\x01\0\0\0\0\x01a\x04test\0\0\x0f\0\x01\
        \xc0\x0c\0\x0f\0\x01\0\0\0\x3c\0\x09\0\x0a\x04mail\xc0\x0c";

    fn target(message: &[u8]) -> Option<Str> {
        sections(message)?[0].first()?.describe(false)?.get("target")?.as_str().cloned()
    }

    #[test]
    fn names_follow_pointers() {
        assert_eq!(target(RESPONSE), Some("mail.a.test".into()));
    }

    #[test]
    fn a_cut_or_circular_response_has_no_record() {
        assert!((0..RESPONSE.len()).all(|length| target(&RESPONSE[..length]).is_none()));
        let own_start = RESPONSE.len() as u8 - 7;
        assert_eq!(target(&[&RESPONSE[..RESPONSE.len() - 1], &[own_start]].concat()), None);
    }
}
