//! The superglobals of a request.

use std::net::TcpStream;
use std::os::unix::ffi::OsStrExt;
use std::time::UNIX_EPOCH;

use hathi_bytecode::Scope;
use hathi_ext_files::RequestBody;
use hathi_ext_strings::{base64_decode, parse_str, rawurldecode, set_input_variable};
use hathi_vm::prelude::*;

use crate::exchange::Exchange;
use crate::request::Request;
use crate::route::Route;
use crate::{Site, uploads};

/// The process's, which no script changes.
struct Environment(Array);

impl Default for Environment {
    fn default() -> Self {
        let mut variables = Array::new();
        std::env::vars_os()
            .for_each(|(name, value)| variables.set(KeyRef::normalized_bytes(name.as_bytes()), value.as_bytes()));
        Self(variables)
    }
}

pub fn split_at_first(text: &[u8], separator: u8) -> (&[u8], &[u8]) {
    let mut parts = text.splitn(2, |&byte| byte == separator);
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}

fn add_headers(server: &mut Array, request: &Request) {
    for (name, _) in &request.headers {
        let (key, value) = (name.to_ascii_uppercase().replace('-', "_"), request.header(name).unwrap_or_default());
        if matches!(&*key, "CONTENT_TYPE" | "CONTENT_LENGTH") {
            server.set(&*key, &value[..]);
        }
        // Libraries take `HTTP_PROXY` for the environment's choice of proxy.
        if key != "PROXY" {
            server.set(&*format!("HTTP_{key}"), value);
        }
    }
    let authorization = request.header("authorization").unwrap_or_default();
    match split_at_first(&authorization, b' ') {
        (scheme, encoded) if scheme.eq_ignore_ascii_case(b"basic") => {
            if let Some(credentials) = base64_decode(encoded, false).filter(|text| text.contains(&b':')) {
                let (user, password) = split_at_first(&credentials, b':');
                server.set("PHP_AUTH_USER", user);
                server.set("PHP_AUTH_PW", password);
            }
        }
        (scheme, digest) if scheme.eq_ignore_ascii_case(b"digest") => server.set("PHP_AUTH_DIGEST", digest),
        _ => {}
    }
}

fn server(site: &Site, request: &Request, route: &Route, socket: &TcpStream) -> Array {
    let mut server = Array::new();
    server.set("DOCUMENT_ROOT", site.root.as_os_str().as_bytes());
    if let Ok(peer) = socket.peer_addr() {
        server.set("REMOTE_ADDR", peer.ip().to_string());
        server.set("REMOTE_PORT", peer.port().to_string());
    }
    server.set("SERVER_SOFTWARE", format!("PHP/{} (Development Server)", hathi_ext_core::PHP_VERSION));
    server.set("SERVER_PROTOCOL", format!("HTTP/1.{}", request.minor_version));
    server.set("SERVER_NAME", &*site.host);
    server.set("SERVER_PORT", socket.local_addr().map_or(0, |address| address.port()).to_string());
    server.set("REQUEST_URI", &*request.target);
    server.set("REQUEST_METHOD", &*request.method);
    server.set("SCRIPT_NAME", &route.name[..]);
    if let Some(file) = route.file.as_ref().or(site.router.as_ref()) {
        server.set("SCRIPT_FILENAME", file.as_os_str().as_bytes());
    }
    if !route.extra.is_empty() {
        server.set("PATH_INFO", &route.extra[..]);
    }
    server.set("PHP_SELF", [&route.name[..], &route.extra].concat());
    if let (_, Some(query)) = request.path_and_query() {
        server.set("QUERY_STRING", query);
    }
    add_headers(&mut server, request);
    let now = UNIX_EPOCH.elapsed().unwrap_or_default();
    server.set("REQUEST_TIME_FLOAT", now.as_micros() as f64 / 1e6);
    server.set("REQUEST_TIME", now.as_secs() as i64);
    server
}

fn form(vm: &mut Vm, text: &[u8]) -> Result<Array> {
    let fields = Ref::new(Value::NULL);
    parse_str(vm, text, &fields).map(|()| fields.get().into_array().unwrap_or_default())
}

fn cookies(vm: &mut Vm, header: &[u8]) -> Result<Array> {
    let mut cookies = Array::new();
    for pair in header.split(|&byte| byte == b';').take(vm.ini_int("max_input_vars") as usize) {
        let (name, value) = split_at_first(pair.trim_ascii_start(), b'=');
        let stored: Vec<u8> = name.iter().map(|&byte| if b" .[".contains(&byte) { b'_' } else { byte }).collect();
        // Browsers guard these prefixes, so no other name may turn into one.
        let is_disguised = [&b"__Host-"[..], b"__Secure-"]
            .iter()
            .any(|prefix| stored.starts_with(prefix) && !name.starts_with(prefix));
        // Of two with one name, the first is for the more specific path.
        if !is_disguised && cookies.get(KeyRef::normalized_bytes(&stored)).is_none() {
            set_input_variable(vm, &mut cookies, name, rawurldecode(value)?.into())?;
        }
    }
    Ok(cookies)
}

/// `$_POST` and `$_FILES`. Except for a multipart form, the body is left for `php://input`.
fn posted(vm: &mut Vm) -> Result<(Array, Array)> {
    let request = &mut vm.state::<Exchange>().request;
    let (body, kind) = (std::mem::take(&mut request.body), request.header("content-type").unwrap_or_default());
    let is_form = request.method == "POST" && vm.ini_flag("enable_post_data_reading");
    let (limit, mut fields) = (vm.ini_quantity("post_max_size"), Array::new());
    match &*split_at_first(&kind, b';').0.trim_ascii().to_ascii_lowercase() {
        _ if !is_form => {}
        _ if limit > 0 && body.len() as i64 > limit => {
            let message = format!(
                "PHP Request Startup: POST Content-Length of {} bytes exceeds the limit of {limit} bytes",
                body.len()
            );
            vm.raise(Level::WARNING, message)?;
        }
        b"application/x-www-form-urlencoded" => fields = form(vm, &body)?,
        b"multipart/form-data" => return uploads::receive(vm, &kind, &body),
        _ => {}
    }
    *vm.state() = RequestBody(body);
    Ok((fields, Array::new()))
}

pub fn define(vm: &mut Vm, site: &Site, route: &Route, socket: &TcpStream) -> Result<()> {
    let order = vm.ini("variables_order").unwrap_or_default().to_ascii_uppercase();
    let wanted = |letter, array| if order.contains(&letter) { array } else { Array::new() };
    let request = &vm.state::<Exchange>().request;
    let server = wanted(b'S', server(site, request, route, socket));
    let (query, cookie) = (request.path_and_query().1.unwrap_or_default().to_owned(), request.header("cookie"));
    let (get, cookies) =
        (wanted(b'G', form(vm, query.as_bytes())?), wanted(b'C', cookies(vm, &cookie.unwrap_or_default())?));
    let (post, files) = posted(vm).map(|(post, files)| (wanted(b'P', post), files))?;

    let mut all = Value::from(Array::new());
    for letter in vm.ini("request_order").map_or(order.clone(), |order| order.to_ascii_uppercase()) {
        let source = [(b'G', &get), (b'P', &post), (b'C', &cookies)]
            .into_iter()
            .find(|(other, array)| *other == letter && !array.is_empty());
        if let Some((_, array)) = source {
            all = vm.call_function("array_replace_recursive", [all, array.clone().into()])?;
        }
    }
    vm.keep_state::<Environment>(|_| {});
    let environment = wanted(b'E', vm.state::<Environment>().0.clone());
    let all = all.into_array().unwrap_or_default();
    [
        ("_GET", get),
        ("_POST", post),
        ("_COOKIE", cookies),
        ("_FILES", files),
        ("_ENV", environment),
        ("_REQUEST", all),
        ("_SERVER", server),
    ]
    .into_iter()
    .try_for_each(|(name, array)| vm.set_variable(Scope::Global, &Str::intern(name.as_bytes()), array.into()))
}
