//! Opening streams: plain files, `php://` and `data:`.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use hathi_streams::{Mode, Origin, Source, Stream};
use hathi_vm::prelude::*;

use crate::system::{as_path, describe, path_argument, path_bytes, warn_about};
use crate::user;
use crate::user::registry::{is_enabled, wrapper_for};
use crate::{context, filters};

pub const STREAM: &str = "stream";

/// The state of a stream resource.
#[derive(Trace)]
pub struct Open {
    #[trace(skip)]
    pub stream: Stream,
    /// Set if a wrapper written in PHP does the work.
    pub holder: Slot,
    pub context: Slot,
}

impl From<Stream> for Open {
    fn from(stream: Stream) -> Self {
        Self { stream, holder: Slot::default(), context: Slot::default() }
    }
}

pub const STREAM_USE_PATH: i64 = 1;

/// `STDIN`, `STDOUT` and `STDERR`, which are made together so that they have the first three ids.
#[derive(Default)]
struct Standard(Vec<Value>);

fn standard(vm: &mut Vm) -> &[Value] {
    let streams = &mut vm.state::<Standard>().0;
    if streams.is_empty() {
        let open = |name: &[u8], mode| {
            open_special(name, mode).ok().map(|stream| Resource::new(STREAM, Open::from(stream))).into()
        };
        *streams = vec![open(b"php://stdin", b"rb"), open(b"php://stdout", b"wb"), open(b"php://stderr", b"wb")];
    }
    streams
}

pub fn new_resource<T: Trace + 'static>(vm: &mut Vm, kind: &'static str, state: T) -> Resource {
    standard(vm);
    Resource::new(kind, state)
}

fn stream(source: Source, [wrapper, kind]: [&'static str; 2], mode: &[u8], uri: &[u8]) -> Result<Stream, String> {
    Ok(Stream::new(source, parse_mode(mode)?, Origin { wrapper, kind, mode: mode.into(), uri: uri.into() }))
}

fn parse_mode(mode: &[u8]) -> Result<Mode, String> {
    Mode::parse(mode).ok_or_else(|| format!("`{}' is not a valid mode for fopen", Shown(mode)))
}

fn open_special(name: &[u8], mode: &[u8]) -> Result<Stream, String> {
    let memory_mode: &[u8] = match Mode::parse(mode) {
        Some(mode) if mode.appends() => b"a+b",
        Some(mode) if mode.writes() => b"w+b",
        _ => b"rb",
    };
    let duplicate = |of: &dyn AsFd| {
        let file = File::from(of.as_fd().try_clone_to_owned().map_err(|error| describe(&error))?);
        stream(Source::File(file), ["PHP", "STDIO"], mode, name)
    };
    match &*name["php://".len()..].to_ascii_lowercase() {
        b"memory" => stream(Source::memory(Vec::new()), ["PHP", "MEMORY"], memory_mode, name),
        [b't', b'e', b'm', b'p', ..] => stream(Source::memory(Vec::new()), ["PHP", "TEMP"], memory_mode, name),
        b"input" => stream(Source::memory(Vec::new()), ["PHP", "Input"], b"rb", name),
        b"output" => stream(Source::Output, ["PHP", "Output"], b"wb", name),
        b"stdin" | b"fd/0" => duplicate(&io::stdin()),
        b"stdout" | b"fd/1" => duplicate(&io::stdout()),
        b"stderr" | b"fd/2" => duplicate(&io::stderr()),
        [b'f', b'd', b'/', number @ ..] if !number.is_empty() && number.iter().all(u8::is_ascii_digit) => {
            let file = parse_mode(mode)?.open(as_path(&[b"/dev/fd/", number].concat()));
            stream(Source::File(file.map_err(|error| describe(&error))?), ["PHP", "STDIO"], mode, name)
        }
        _ => Err("operation failed".into()),
    }
}

/// An RFC 2397 URL.
fn open_data(name: &[u8]) -> Result<Result<Stream, String>> {
    let Some(comma) = name.iter().position(|&byte| byte == b',') else {
        return Ok(Err("rfc2397: no comma in URL".into()));
    };
    let header = name["data:".len()..comma].strip_prefix(b"//").unwrap_or(&name["data:".len()..comma]);
    let mut parts = header.strip_suffix(b";base64").unwrap_or(header).split(|&byte| byte == b';');
    if parts.next().is_some_and(|kind| !kind.contains(&b'/') && !matches!(header, b"" | b";base64")) {
        return Ok(Err("rfc2397: illegal media type".into()));
    } else if !parts.all(|parameter| parameter.contains(&b'=')) {
        return Ok(Err("rfc2397: illegal parameter".into()));
    }
    let contents = match header.ends_with(b";base64") {
        true => hathi_ext_strings::base64_decode(&name[comma + 1..], true),
        false => Some(hathi_ext_strings::rawurldecode(&name[comma + 1..])?.to_vec()),
    };
    let contents = contents.ok_or_else(|| "rfc2397: unable to decode".into());
    Ok(contents.and_then(|contents| stream(Source::memory(contents), ["RFC2397", "RFC2397"], b"r", name)))
}

fn open_plain(path: &Path, name: &[u8], mode_text: &[u8]) -> Result<Stream, String> {
    let mode = parse_mode(mode_text)?;
    let mut file = mode.open(path).map_err(|error| describe(&error))?;
    if mode.appends() {
        // A pipe has no end to move to.
        file.seek(SeekFrom::End(0)).ok();
    }
    plain_stream(file, mode_text, name)
}

pub fn plain_stream(file: File, mode: &[u8], name: &[u8]) -> Result<Stream, String> {
    stream(Source::File(file), ["plainfile", "STDIO"], mode, name)
}

/// A stream over a pipe or a socket.
pub fn pipe_stream(file: File, mode: &str) -> Stream {
    let origin = Origin { wrapper: "", kind: "STDIO", mode: mode.into(), uri: Vec::new() };
    Stream::new(Source::File(file), Mode::parse(mode.as_bytes()).unwrap_or(Mode::READ), origin)
}

/// The `http` of `http://host`.
pub fn scheme(name: &[u8]) -> Option<&[u8]> {
    let (scheme, rest) =
        name.split_at(name.iter().take_while(|b| b.is_ascii_alphanumeric() || b"+-.".contains(b)).count());
    (scheme.len() > 1 && (rest.starts_with(b"://") || name.starts_with(b"data:"))).then_some(scheme)
}

/// Gives the URL that a relative path stands for, if any.
type Redirect = fn(&mut Vm, &[u8]) -> Option<Str>;

#[derive(Default)]
struct Redirection(Option<Redirect>);

/// Has reading and `stat` look somewhere else first, as code in an archive needs.
pub fn redirect_relative_paths(vm: &mut Vm, redirect: Redirect) {
    vm.state::<Redirection>().0 = Some(redirect);
}

pub fn redirected(vm: &mut Vm, name: &[u8]) -> Option<Str> {
    vm.state::<Redirection>().0.filter(|_| scheme(name).is_none())?(vm, name)
}

/// Opens a stream, given `STREAM_*` options, or says why it cannot.
pub fn try_open(
    vm: &mut Vm,
    name: &[u8],
    mode: &[u8],
    options: i64,
    context: Option<&Resource>,
) -> Result<Result<Resource, String>> {
    let redirected = if mode.starts_with(b"r") { redirected(vm, name) } else { None };
    let name = redirected.as_deref().unwrap_or(name);
    if let Some(wrapper) = wrapper_for(vm, name, context)? {
        return user::stream::open(vm, wrapper, name, mode, options);
    }
    let scheme = scheme(name).unwrap_or(b"file").to_ascii_lowercase();
    let opened = match (&*scheme, is_enabled(vm, &scheme)) {
        (b"php", true) if name.starts_with(b"php://filter/") => return open_filtered(vm, name, mode, options, context),
        (b"php", true) => open_special(name, mode),
        (b"compress.zlib", true) => {
            let opened = crate::gzip::open(vm, &name[scheme.len() + 3..], mode, options, context)?;
            return Ok(opened.map_err(|_| "operation failed".into()));
        }
        (b"glob", true) => Err("wrapper does not support stream open".into()),
        (b"data", true) => open_data(name)?,
        (b"file", true) if name.len() > as_path(name).as_os_str().len() && as_path(name).is_relative() => {
            vm.warning(format!("Remote host file access not supported, {}", Shown(name)))?;
            Err("no suitable wrapper could be found".into())
        }
        (b"file", false) => {
            vm.warning("file:// wrapper is disabled in the server configuration")?;
            Err("no suitable wrapper could be found".into())
        }
        (_, is_known) => {
            if !is_known {
                let advice = "did you forget to enable it when you configured PHP?";
                vm.warning(format!("Unable to find the wrapper \"{}\" - {advice}", Shown(&scheme)))?;
            }
            let found = if options & STREAM_USE_PATH != 0 { search_include_path(vm, name) } else { None };
            open_plain(found.as_deref().unwrap_or(as_path(name)), name, mode)
        }
    };
    Ok(opened.map(|stream| new_resource(vm, STREAM, Open::from(stream))))
}

/// `php://filter/read=a|b/write=c/resource=name`.
fn open_filtered(
    vm: &mut Vm,
    url: &[u8],
    mode: &[u8],
    options: i64,
    context: Option<&Resource>,
) -> Result<Result<Resource, String>> {
    const MARK: &[u8] = b"/resource=";
    let at = url
        .windows(MARK.len())
        .position(|part| part == MARK)
        .ok_or_else(|| Error::error("No URL resource specified"))?;
    let Ok(stream) = vm.deeper(|vm| try_open(vm, &url[at + MARK.len()..], mode, options, context))? else {
        return Ok(Err("operation failed".into()));
    };
    for part in url[..at].split(|&byte| byte == b'/').skip(3) {
        let (chains, names) = match (part.strip_prefix(b"read="), part.strip_prefix(b"write=")) {
            (Some(names), _) => (filters::STREAM_FILTER_READ, names),
            (_, Some(names)) => (filters::STREAM_FILTER_WRITE, names),
            _ => (0, part),
        };
        for name in names.split(|&byte| byte == b'|').filter(|name| !name.is_empty()) {
            let name = hathi_ext_strings::rawurldecode(name)?;
            if filters::attach(vm, &stream, &name, chains, None, filters::End::Last)?.is_none() {
                vm.warning(format!("Unable to create filter ({name})"))?;
            }
        }
    }
    Ok(Ok(stream))
}

fn search_include_path(vm: &mut Vm, name: &[u8]) -> Option<PathBuf> {
    vm.resolve_include(name).map(|path| as_path(&path).to_owned())
}

#[php_function(or_false)]
pub fn fopen(
    vm: &mut Vm,
    filename: &[u8],
    mode: &[u8],
    #[default(false)] use_include_path: bool,
    #[default(null)] context: Option<&Resource>,
) -> Result<Option<Resource>> {
    context::check(vm, context)?;
    path_argument(1, filename)?;
    if filename.is_empty() {
        return Err(Error::value_error("Path must not be empty"));
    }
    let default = context::stream_context_get_default(vm, None)?;
    let options = if use_include_path { STREAM_USE_PATH } else { 0 };
    let opened = try_open(vm, filename, mode, options, context.or(Some(&default)))?;
    if let Some(mut open) = opened.iter().find_map(Resource::state_mut::<Open>) {
        open.context.set(context);
    }
    opened
        .map(Some)
        .or_else(|reason| warn_about(vm, filename, format!("Failed to open stream: {reason}")).map(|()| None))
}

#[php_function(or_false)]
fn stream_resolve_include_path(vm: &mut Vm, filename: &[u8]) -> Result<Option<Vec<u8>>> {
    path_argument(1, filename)?;
    Ok(search_include_path(vm, filename).map(path_bytes))
}

php_exports! {
    functions: fopen, stream_resolve_include_path;
    constants: STREAM_USE_PATH, STDIN = Literal::Computed(|vm| Ok(standard(vm)[0].clone())),
        STDOUT = Literal::Computed(|vm| Ok(standard(vm)[1].clone())),
        STDERR = Literal::Computed(|vm| Ok(standard(vm)[2].clone()));
}
