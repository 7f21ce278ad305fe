//! A request, with its target and its headers as the client spelled them.

use httparse::Status;

pub const LONGEST_HEAD: usize = 80 << 10;
pub const MOST_HEADERS: usize = 256;

#[derive(Default)]
pub struct Request {
    pub method: String,
    pub target: String,
    pub minor_version: u8,
    pub headers: Vec<(String, Vec<u8>)>,
    pub body: Vec<u8>,
}

impl Request {
    /// A request with no body yet, and the length of its head.
    pub fn parse(bytes: &[u8]) -> Option<(Request, usize)> {
        let mut headers = [const { std::mem::MaybeUninit::uninit() }; MOST_HEADERS];
        let mut head = httparse::Request::new(&mut []);
        let Status::Complete(length) = head.parse_with_uninit_headers(bytes, &mut headers).ok()? else { return None };
        let request = Request {
            method: head.method?.into(),
            target: head.path?.into(),
            minor_version: head.version?,
            headers: head.headers.iter().map(|header| (header.name.into(), header.value.into())).collect(),
            body: Vec::new(),
        };
        Some((request, length))
    }

    pub fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a [u8]> {
        self.headers.iter().filter(move |(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| &value[..])
    }

    /// A header's values as one.
    pub fn header(&self, name: &str) -> Option<Vec<u8>> {
        let values: Vec<_> = self.values(name).collect();
        let separator = if name.eq_ignore_ascii_case("cookie") { b"; " } else { b", " };
        (!values.is_empty()).then(|| values.join(&separator[..]))
    }

    /// The path, still encoded, and the query.
    pub fn path_and_query(&self) -> (&str, Option<&str>) {
        let target = self.target.split('#').next().unwrap_or_default();
        let (address, query) = target.split_once('?').map_or((target, None), |(path, query)| (path, Some(query)));
        match address.split_once("://").filter(|_| !address.starts_with('/')) {
            Some((_, rest)) => (rest.find('/').map_or("/", |start| &rest[start..]), query),
            None => (address, query),
        }
    }
}
