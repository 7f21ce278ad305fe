//! Reading an HTTP request from the bytes that have come so far.

use std::ops::Range;

use http::StatusCode;
use httparse::Status;

const LONGEST_HEAD: usize = 80 << 10;
const MOST_HEADERS: usize = 256;

#[derive(Default)]
pub struct Request {
    pub method: String,
    pub target: String,
    pub minor_version: u8,
    pub headers: Vec<(String, Vec<u8>)>,
    pub body: Vec<u8>,
}

pub enum Progress {
    InHead,
    /// The client sends its body only when told to.
    AwaitingConsent,
    InBody,
    Complete(Request),
}

impl Request {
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

    fn declared_length(&self) -> Result<usize, StatusCode> {
        let mut lengths = self.values("content-length");
        let Some(first) = lengths.next() else { return Ok(0) };
        if first.is_empty() || !first.iter().all(u8::is_ascii_digit) || lengths.any(|other| other != first) {
            return Err(StatusCode::BAD_REQUEST);
        }
        String::from_utf8_lossy(first).parse().map_err(|_| StatusCode::PAYLOAD_TOO_LARGE)
    }
}

/// Where the pieces of a chunked body are, once all have come.
fn chunks(bytes: &[u8]) -> Result<Option<Vec<Range<usize>>>, StatusCode> {
    let (mut pieces, mut at) = (Vec::new(), 0);
    loop {
        let Status::Complete((skipped, size)) =
            httparse::parse_chunk_size(&bytes[at..]).map_err(|_| StatusCode::BAD_REQUEST)?
        else {
            return Ok(None);
        };
        at += skipped;
        if size == 0 {
            let mut trailers = [httparse::EMPTY_HEADER; MOST_HEADERS];
            let end = httparse::parse_headers(&bytes[at..], &mut trailers).map_err(|_| StatusCode::BAD_REQUEST)?;
            return Ok(end.is_complete().then_some(pieces));
        }
        let end = at.saturating_add(size as usize);
        match bytes.get(end..end.saturating_add(2)) {
            Some(b"\r\n") => pieces.push(at..end),
            Some(_) => return Err(StatusCode::BAD_REQUEST),
            None => return Ok(None),
        }
        at = end + 2;
    }
}

pub fn parse(bytes: &[u8], longest_body: usize) -> Result<Progress, StatusCode> {
    let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut head = httparse::Request::new(&mut headers);
    let rest = match head.parse(&bytes[..bytes.len().min(LONGEST_HEAD)]) {
        Ok(Status::Complete(length)) => &bytes[length..],
        Ok(Status::Partial) if bytes.len() < LONGEST_HEAD => return Ok(Progress::InHead),
        Ok(Status::Partial) if head.path.is_none() => return Err(StatusCode::URI_TOO_LONG),
        Ok(Status::Partial) | Err(httparse::Error::TooManyHeaders) => {
            return Err(StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE);
        }
        Err(_) => return Err(StatusCode::BAD_REQUEST),
    };
    let request = Request {
        method: head.method.unwrap_or_default().into(),
        target: head.path.unwrap_or_default().into(),
        minor_version: head.version.unwrap_or_default(),
        headers: head.headers.iter().map(|header| (header.name.into(), header.value.into())).collect(),
        body: Vec::new(),
    };
    let length = request.declared_length()?;
    let body = match request.header("transfer-encoding") {
        _ if length.max(rest.len()) > longest_body => return Err(StatusCode::PAYLOAD_TOO_LARGE),
        Some(_) if request.header("content-length").is_some() => return Err(StatusCode::BAD_REQUEST),
        Some(coding) if !coding.eq_ignore_ascii_case(b"chunked") => return Err(StatusCode::NOT_IMPLEMENTED),
        Some(_) => chunks(rest)?.map(|pieces| pieces.into_iter().flat_map(|piece| &rest[piece]).copied().collect()),
        None => rest.get(..length).map(<[u8]>::to_vec),
    };
    let expects = request.values("expect").any(|value| value.eq_ignore_ascii_case(b"100-continue"));
    Ok(match body {
        Some(body) => Progress::Complete(Request { body, ..request }),
        None if expects && rest.is_empty() => Progress::AwaitingConsent,
        None => Progress::InBody,
    })
}
