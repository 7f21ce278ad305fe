//! `http://` and `https://`: one request for each connection, whose response's body is the stream.

use hathi_ext_strings::{base64_encode, rawurldecode};
use hathi_streams::Origin;
use hathi_vm::prelude::*;

use super::{Opening, Wrapper};
use crate::context::{self, Event, Progress, notify};
use crate::filters::{self, End, STREAM_FILTER_READ};
use crate::handle::{borrow, read_with, write};
use crate::open::{Open, Opened};
use crate::sockets::{self, connect};
use crate::system::describe;

/// The longest header line, and the most lines, that a response may have.
const LONGEST_LINE: usize = 1 << 16;
const MOST_LINES: usize = 10_000;

pub struct Http;

/// The header lines of the latest request's responses.
#[derive(Default)]
struct LastHeaders(Option<Array>);

#[derive(Clone)]
struct Request {
    url: url::Url,
    method: Str,
    /// The program's own header lines.
    headers: Vec<Vec<u8>>,
    content: Str,
}

/// The value of a header line, if it has this name.
fn value_of<'a>(line: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let (start, rest) = line.split_at_checked(name.len())?;
    rest.strip_prefix(b":").filter(|_| start.eq_ignore_ascii_case(name.as_bytes())).map(<[u8]>::trim_ascii)
}

/// The `http` options of a context.
struct Options(Array);

impl Options {
    fn text(&self, name: &str) -> Option<Str> {
        self.0.get(name)?.deref_value().into_str().filter(|text| !text.is_empty())
    }

    fn flag(&self, name: &str) -> Option<bool> {
        self.0.get(name).map(|value| hathi_ops::to_bool(&value.deref_value()))
    }

    fn number(&self, vm: &mut Vm, name: &str) -> Result<Option<f64>> {
        self.0.get(name).map(|value| vm.to_float(&value.deref_value())).transpose()
    }

    fn headers(&self) -> Vec<Vec<u8>> {
        let given = self.0.get("header").map_or(Value::NULL, |given| given.deref_value());
        let texts: Vec<Str> = match given.as_array() {
            Some(list) => list.values().filter_map(|line| line.deref_value().into_str()).collect(),
            None => given.into_str().into_iter().collect(),
        };
        let lines = texts.iter().flat_map(|text| text.split(|&byte| byte == b'\n'));
        lines.map(|line| line.trim_ascii_end().to_vec()).filter(|line| !line.is_empty()).collect()
    }
}

impl Request {
    fn authority(&self) -> String {
        format!("{}:{}", self.url.host_str().unwrap_or_default(), self.url.port_or_known_default().unwrap_or(80))
    }

    fn has(&self, name: &str) -> bool {
        self.headers.iter().any(|line| value_of(line, name).is_some())
    }

    fn text(&self, vm: &mut Vm, options: &Options) -> Result<Vec<u8>> {
        use url::Position::{AfterPort, AfterQuery, BeforeHost, BeforePath};
        let url = &self.url;
        let target = if options.flag("request_fulluri") == Some(true) {
            &url[..AfterQuery]
        } else {
            &url[BeforePath..AfterQuery]
        };
        let version = options.number(vm, "protocol_version")?.unwrap_or(1.1);
        let mut lines = vec![[&self.method[..], format!(" {target} HTTP/{version:.1}").as_bytes()].concat()];
        let mut add = |name: &str, value: Option<&[u8]>| {
            lines.extend(
                value
                    .filter(|value| !value.is_empty() && !self.has(name))
                    .map(|value| [name.as_bytes(), b": ", value].concat()),
            );
        };
        if !url.username().is_empty() {
            let credentials =
                rawurldecode(format!("{}:{}", url.username(), url.password().unwrap_or_default()).as_bytes())?;
            add("Authorization", Some(format!("Basic {}", base64_encode(&credentials)).as_bytes()));
        }
        add("From", vm.ini("from").as_deref());
        add("Host", Some(url[BeforeHost..AfterPort].as_bytes()));
        add("Connection", Some(b"close"));
        add("User-Agent", options.text("user_agent").or_else(|| vm.ini("user_agent")).as_deref());
        if !self.content.is_empty() || matches!(&*self.method, b"POST" | b"PUT" | b"PATCH") {
            add("Content-Length", Some(self.content.len().to_string().as_bytes()));
        }
        lines.extend(self.headers.iter().cloned());
        if !self.content.is_empty() && !self.has("Content-Type") {
            lines.push(b"Content-Type: application/x-www-form-urlencoded".into());
            vm.notice("Content-type not specified assuming application/x-www-form-urlencoded")?;
        }
        Ok([&lines.join(&b"\r\n"[..]), &b"\r\n\r\n"[..], &self.content].concat())
    }

    /// Connects, through the proxy if there is one.
    fn connect(&self, vm: &mut Vm, options: &Options, context: Option<&Resource>) -> Result<Opened> {
        let (proxy, authority) = (options.text("proxy"), self.authority());
        let timeout = options.number(vm, "timeout")?;
        let address = proxy.clone().unwrap_or_else(|| format!("tcp://{authority}").into());
        let stream = match connect(vm, &address, timeout, sockets::STREAM_CLIENT_CONNECT, context)? {
            Ok(stream) => stream,
            Err(error) => return Ok(Err(describe(&error))),
        };
        let patience = sockets::patience(vm, timeout);
        borrow(&stream)?.socket().inspect(|socket| socket.wire.0.patience.set(patience));
        if self.url.scheme() != "https" {
            return Ok(Ok(stream));
        }
        if proxy.is_some() {
            let credentials = self.headers.iter().filter(|line| value_of(line, "Proxy-Authorization").is_some());
            let lines: Vec<_> = [format!("CONNECT {authority} HTTP/1.0").into_bytes()]
                .into_iter()
                .chain(credentials.cloned())
                .collect();
            write(vm, &stream, &[&lines.join(&b"\r\n"[..]), &b"\r\n\r\n"[..]].concat())?;
            read_head(vm, &stream)?;
        }
        borrow(&stream)?.origin.uri = format!("ssl://{authority}").into();
        let is_secure = sockets::encrypt(vm, &stream, sockets::TLS_CLIENT)?;
        Ok(if is_secure { Ok(stream) } else { Err("operation failed".into()) })
    }

    /// The request that a redirection asks for.
    fn redirected(mut self, status: i64, location: &[u8]) -> Option<Self> {
        let url = self
            .url
            .join(&String::from_utf8_lossy(location))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))?;
        if !matches!(status, 307 | 308) {
            self.headers
                .retain(|line| ["Content-Length", "Content-Type"].iter().all(|name| value_of(line, name).is_none()));
            self.content = Str::empty();
            self.method = if *self.method == *b"HEAD" { self.method } else { "GET".into() };
        }
        Some(Self { url, ..self })
    }
}

/// The status line and the header lines, unfolded. It is empty if the response is not well-formed.
fn read_head(vm: &mut Vm, stream: &Resource) -> Result<Vec<Vec<u8>>> {
    let mut lines: Vec<Vec<u8>> = Vec::new();
    for _ in 0..MOST_LINES {
        let line = read_with(vm, stream, |stream| stream.read_line(LONGEST_LINE))?.unwrap_or_default();
        match (line.trim_ascii(), lines.last_mut()) {
            _ if line.len() == LONGEST_LINE => break,
            (b"", _) => return Ok(lines),
            (text, Some(last)) if line[0].is_ascii_whitespace() => last.extend([b" ", text].concat()),
            (text, _) => lines.push(text.into()),
        }
    }
    Ok(Vec::new())
}

fn status_of(head: &[Vec<u8>]) -> i64 {
    head.first().and_then(|line| line.get("HTTP/1.1 ".len()..)).map_or(0, hathi_ops::str_to_int)
}

/// Sends a request and follows redirections, adding each response's lines to `seen`.
fn fetch(
    vm: &mut Vm,
    mut request: Request,
    options: &Options,
    context: Option<&Resource>,
    seen: &mut Array,
) -> Result<Opened> {
    let mut allowance = options.number(vm, "max_redirects")?.map_or(20, |most| most as i64);
    let is_lenient = options.flag("ignore_errors") == Some(true);
    loop {
        if allowance < 1 {
            return Ok(Err("Redirection limit reached, aborting".into()));
        }
        allowance -= 1;
        let stream = match request.connect(vm, options, context)? {
            Ok(stream) => stream,
            refusal => return Ok(refusal),
        };
        notify(vm, context, Event::Connect, None, 0, Progress::default())?;
        let text = request.text(vm, options)?;
        write(vm, &stream, &text)?;
        let mut head = read_head(vm, &stream)?;
        while matches!(status_of(&head), 100 | 102..200) {
            head = read_head(vm, &stream)?;
        }
        let Some(status_line) = head.first() else { return Ok(Err("HTTP request failed!".into())) };
        let (status, field) = (status_of(&head), |name| head.iter().rev().find_map(|line| value_of(line, name)));
        let is_chunked = |line: &[u8]| {
            value_of(line, "Transfer-Encoding").is_some_and(|coding| coding.eq_ignore_ascii_case(b"chunked"))
        };
        let decodes = options.flag("auto_decode") != Some(false) && head.iter().any(|line| is_chunked(line));
        seen.extend(head.iter().filter(|line| !(decodes && is_chunked(line))).map(|line| Value::from(&line[..])));
        let is_good = matches!(status, 101 | 200..400);
        if !is_good {
            let event = if status == 403 { Event::AuthResult } else { Event::Failure };
            notify(vm, context, event, Some(status_line), status, Progress::default())?;
        }
        if let Some(kind) = field("Content-Type") {
            notify(vm, context, Event::MimeType, Some(kind), 0, Progress::default())?;
        }
        let progress = Progress { done: 0, total: field("Content-Length").map_or(0, hathi_ops::str_to_int) };
        if let Some(line) = head.iter().find(|line| value_of(line, "Content-Length").is_some()) {
            notify(vm, context, Event::FileSize, Some(line), 0, progress)?;
        }
        let follows = options.flag("follow_location").unwrap_or(matches!(status, 300..304 | 307 | 308));
        if let Some(location) = field("Location").filter(|_| follows && !(is_lenient && allowance == 0)) {
            notify(vm, context, Event::Redirected, Some(location), 0, Progress::default())?;
            let Some(next) = request.redirected(status, location) else {
                return Ok(Err(format!("Invalid redirect URL! {}", Shown(location))));
            };
            request = next;
            continue;
        } else if !is_good && !is_lenient {
            return Ok(Err(format!("HTTP request failed! {}\r\n", Shown(status_line))));
        }
        notify(vm, context, Event::Progress, None, 0, progress)?;
        borrow(&stream)?.restart_counting();
        if decodes {
            filters::attach(vm, &stream, &"dechunk".into(), STREAM_FILTER_READ, None, End::Last)?;
        }
        if let Some(mut open) = stream.state_mut::<Open>() {
            open.context.set(context);
            open.total = context::is_notified(context).then_some(progress.total);
        }
        return Ok(Ok(stream));
    }
}

impl Wrapper for Http {
    fn label(&self) -> &'static str {
        "http"
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn open(&self, vm: &mut Vm, Opening { url: name, mode, context, .. }: Opening) -> Result<Opened> {
        if mode.iter().any(|letter| b"awx+".contains(letter)) {
            return Ok(Err("HTTP wrapper does not support writeable connections".into()));
        }
        let Ok(url) = url::Url::parse(&String::from_utf8_lossy(name)) else {
            return Ok(Err("operation failed".into()));
        };
        let options = Options(context::options_for(context, "http"));
        let (method, content) =
            (options.text("method").unwrap_or_else(|| "GET".into()), options.text("content").unwrap_or_default());
        let mut seen = Array::new();
        let opened =
            fetch(vm, Request { url, method, headers: options.headers(), content }, &options, context, &mut seen)?;
        if let Some(mut open) = opened.iter().find_map(Resource::state_mut::<Open>) {
            open.wrapper_data.set(seen.clone());
            open.stream.origin =
                Origin { wrapper: "http", kind: open.stream.origin.kind, mode: mode.into(), uri: name.into() };
        }
        let seen = Some(seen).filter(|seen| !seen.is_empty());
        vm.state::<LastHeaders>().0.clone_from(&seen);
        seen.map_or(Ok(()), |seen| vm.offer_variable(&Str::intern(b"http_response_header"), seen.into()))?;
        Ok(opened)
    }
}

#[php_function]
fn http_get_last_response_headers(vm: &mut Vm) -> Option<Array> {
    vm.state::<LastHeaders>().0.clone()
}

#[php_function]
fn http_clear_last_response_headers(vm: &mut Vm) {
    vm.state::<LastHeaders>().0 = None;
}

#[php_function(or_false)]
fn get_headers(
    vm: &mut Vm,
    url: &[u8],
    #[default(false)] associative: bool,
    #[default(null)] context: Option<&Resource>,
) -> Result<Option<Array>> {
    crate::system::path_argument(1, url)?;
    if !matches!(super::locate(vm, url, 0)?, Some(super::Handler::BuiltIn(wrapper)) if wrapper.label() == "http") {
        return vm.warning("This function may only be used against URLs").map(|()| None);
    }
    let context = context::given_or_default(vm, context)?;
    if let Err(reason) = Http.open(vm, Opening { url, mode: b"r", options: 0, context: Some(&context) })?
        && vm.state::<LastHeaders>().0.is_none()
    {
        return crate::system::warn_about(vm, url, format!("Failed to open stream: {reason}")).map(|()| None);
    }
    let lines = http_get_last_response_headers(vm).unwrap_or_default();
    let mut named = Array::new();
    for line in lines.values().filter_map(|line| line.as_str().cloned()).filter(|_| associative) {
        let Some(colon) = line.iter().position(|&byte| byte == b':') else {
            named.extend([Value::from(line)]);
            continue;
        };
        let (name, value) = (&line[..colon], Value::from(line[colon + 1..].trim_ascii_start()));
        let all = named.get(name).map(|earlier| vm.to_array(&earlier)).transpose()?;
        named.set(
            name,
            all.map_or(value.clone(), |all| all.values().map(Value::from).chain([value]).collect::<Array>().into()),
        );
    }
    Ok(Some(if associative { named } else { lines }))
}

php_exports! {
    functions: http_get_last_response_headers, http_clear_last_response_headers, get_headers;
    settings: "user_agent", "from";
}
