//! Writing responses: heads, static files and error pages.

use std::fs::File;
use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};
use std::path::Path;
use std::time::SystemTime;

use http::StatusCode;

use crate::request::Request;

pub fn is_named(header: &[u8], name: &str) -> bool {
    header.split(|&byte| byte == b':').next().is_some_and(|start| start.eq_ignore_ascii_case(name.as_bytes()))
}

/// The status line and `headers`, after those that every response has.
pub fn head(request: &Request, status: i64, headers: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let reason = u16::try_from(status).ok().and_then(|code| StatusCode::from_u16(code).ok()?.canonical_reason());
    let mut head = format!("HTTP/1.{} {status} {}\r\n", request.minor_version, reason.unwrap_or("Unknown Status Code"))
        .into_bytes();
    if let Some(host) = request.header("host") {
        head.extend([b"Host: ", &host[..], b"\r\n"].concat());
    }
    if !headers.iter().any(|header| is_named(header.as_ref(), "date")) {
        head.extend(format!("Date: {}\r\n", httpdate::fmt_http_date(SystemTime::now())).bytes());
    }
    head.extend(b"Connection: close\r\n");
    headers.iter().for_each(|header| head.extend([header.as_ref(), b"\r\n"].concat()));
    head.extend(b"\r\n");
    head
}

fn error_page(mut socket: &TcpStream, request: &Request, status: StatusCode) -> StatusCode {
    let page =
        format!("<!doctype html><html><head><title>{status}</title></head><body><h1>{status}</h1></body></html>");
    let mut headers = vec!["Content-Type: text/html; charset=UTF-8".into(), format!("Content-Length: {}", page.len())];
    headers.extend((status == StatusCode::METHOD_NOT_ALLOWED).then(|| "Allow: GET, HEAD, POST".into()));
    let body = if request.method == "HEAD" { "" } else { &page };
    let _ = socket.write_all(&[&head(request, status.as_u16().into(), &headers), body.as_bytes()].concat());
    status
}

/// Answers a request that could not be read or run.
pub fn refuse(socket: &TcpStream, status: StatusCode) {
    let _ = socket.set_nonblocking(true);
    if let Ok(peer) = socket.peer_addr() {
        crate::log(format_args!("{peer} Invalid request ({status})"));
    }
    error_page(socket, &Request { minor_version: 1, ..Request::default() }, status);
    let _ = socket.shutdown(Shutdown::Write);
}

pub fn static_file(mut socket: &TcpStream, request: &Request, path: Option<&Path>) -> StatusCode {
    if matches!(&*request.method, "DELETE" | "PUT" | "PATCH") {
        return error_page(socket, request, StatusCode::METHOD_NOT_ALLOWED);
    }
    let Some((path, mut file)) = path.and_then(|path| Some((path, File::open(path).ok()?))) else {
        return error_page(socket, request, StatusCode::NOT_FOUND);
    };
    let mut headers = vec![format!("Content-Length: {}", file.metadata().map_or(0, |status| status.len()))];
    if let Some(kind) = mime_guess::from_path(path).first_raw() {
        headers.push(format!("Content-Type: {kind}{}", if kind.starts_with("text/") { "; charset=UTF-8" } else { "" }));
    }
    if socket.write_all(&head(request, 200, &headers)).is_ok() && request.method != "HEAD" {
        let _ = io::copy(&mut file, &mut socket);
    }
    StatusCode::OK
}
