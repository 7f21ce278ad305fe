//! Opening streams, and what an open one holds.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use hathi_streams::{Mode, Origin, Source, Stream};
use hathi_vm::prelude::*;

use crate::directory::Listing;
use crate::status::Status;
use crate::system::{as_path, describe, path_argument, warn_about};
use crate::wrappers::{self, Handler, Opening, STREAM_REPORT_ERRORS, STREAM_USE_PATH, php, scheme};
use crate::{context, user};

pub const STREAM: &str = "stream";

/// A stream, or why it could not be opened.
pub type Opened = Result<Resource, String>;

/// The state of a stream resource.
#[derive(Trace)]
pub struct Open {
    #[trace(skip)]
    pub stream: Stream,
    /// The object that does the work: that of a wrapper written in PHP, or a layer of filters.
    pub holder: Slot,
    pub context: Slot,
    pub listing: Option<Box<Listing>>,
    /// Fields that lead those of `stream_get_meta_data`.
    pub details: Slot,
    pub wrapper_data: Slot,
    /// The expected size, if the context is to hear of progress.
    pub total: Option<i64>,
    /// While there are any, `fclose` refuses the stream.
    pub pins: u32,
}

impl From<Stream> for Open {
    fn from(stream: Stream) -> Self {
        let [holder, context, details, wrapper_data] = Default::default();
        Self { stream, holder, context, listing: None, details, wrapper_data, total: None, pins: 0 }
    }
}

/// Runs PHP code that must not close `stream`.
pub fn pinned<T>(stream: &Resource, work: impl FnOnce() -> T) -> T {
    stream.state_mut::<Open>().iter_mut().for_each(|open| open.pins += 1);
    let outcome = work();
    stream.state_mut::<Open>().iter_mut().for_each(|open| open.pins = open.pins.saturating_sub(1));
    outcome
}

/// `STDIN`, `STDOUT` and `STDERR`, which are made together so that they have the first three ids.
#[derive(Default)]
struct Standard(Vec<Value>);

fn standard(vm: &mut Vm) -> &[Value] {
    let streams = &mut vm.state::<Standard>().0;
    if streams.is_empty() {
        for (number, (name, mode)) in (0..).zip([("php://stdin", "rb"), ("php://stdout", "wb"), ("php://stderr", "wb")])
        {
            let stream = php::duplicate(number, mode.as_bytes(), name.as_bytes());
            streams.push(stream.ok().map(|stream| Resource::new(STREAM, Open::from(stream))).into());
        }
    }
    streams
}

pub fn new_resource<T: Trace + 'static>(vm: &mut Vm, kind: &'static str, state: T) -> Resource {
    standard(vm);
    Resource::new(kind, state)
}

pub fn new_stream(vm: &mut Vm, stream: Stream) -> Resource {
    new_resource(vm, STREAM, Open::from(stream))
}

/// Opens a file. A `..` may follow a directory that does not exist.
fn open_file(path: &Path, mode: Mode) -> io::Result<File> {
    match mode.open(path) {
        Err(error)
            if error.kind() == ErrorKind::NotFound && path.components().any(|part| part == Component::ParentDir) =>
        {
            let mut plain = PathBuf::new();
            for part in path.components() {
                if part != Component::ParentDir || plain.exists() || !plain.pop() {
                    plain.push(part);
                }
            }
            mode.open(&plain)
        }
        outcome => outcome,
    }
}

fn open_plain(name: &[u8], mode_text: &[u8]) -> Result<Stream, String> {
    let mode = Mode::parse(mode_text).ok_or_else(|| format!("`{}' is not a valid mode for fopen", Shown(mode_text)))?;
    Ok(plain_stream(open_file(as_path(name), mode).map_err(|error| describe(&error))?, mode_text, name))
}

pub fn plain_stream(file: File, mode: &[u8], name: &[u8]) -> Stream {
    let origin = Origin { wrapper: "plainfile", kind: "STDIO", mode: mode.into(), uri: name.into() };
    Stream::new(Source::File(file), Mode::parse(mode).unwrap_or(Mode::READ), origin)
}

pub fn pipe_stream(file: File, mode: &str) -> Stream {
    let mut stream = plain_stream(file, mode.as_bytes(), b"");
    stream.origin.wrapper = "";
    stream
}

/// Gives the URL that a relative path stands for, if any. It is told whether `include_path` applies.
type Redirect = fn(&mut Vm, &[u8], bool) -> Option<Str>;

#[derive(Default)]
struct Redirection(Option<Redirect>);

/// Has reading and `stat` look somewhere else first, as code in an archive needs.
pub fn redirect_relative_paths(vm: &mut Vm, redirect: Redirect) {
    vm.state::<Redirection>().0 = Some(redirect);
}

pub fn redirected(vm: &mut Vm, name: &[u8]) -> Option<Str> {
    vm.state::<Redirection>().0.filter(|_| scheme(name).is_none())?(vm, name, false)
}

/// The directories of `include_path`, which may be URLs.
pub fn include_directories(vm: &Vm) -> Vec<Str> {
    let (all, mut directories) = (vm.ini("include_path").unwrap_or_default(), Vec::new());
    let mut rest = &all[..];
    while !rest.is_empty() {
        let start = scheme(rest).map_or(0, |scheme| scheme.len() + 1);
        let end = rest[start..].iter().position(|&byte| byte == b':').map_or(rest.len(), |colon| start + colon);
        directories.push(Str::new(&rest[..end]));
        rest = rest.get(end + 1..).unwrap_or_default();
    }
    directories
}

/// The URL that a relative path means, if `include_path` or the running script's place gives one before any file.
pub fn find_url_to_include(vm: &mut Vm, name: &[u8]) -> Result<Option<Str>> {
    if scheme(name).is_some() || [&b"/"[..], b"./", b"../"].iter().any(|start| name.starts_with(start)) {
        return Ok(None);
    }
    let script = vm.location().map(|(file, _)| file.slice(0..file.iter().rposition(|&byte| byte == b'/').unwrap_or(0)));
    let directories: Vec<Str> = include_directories(vm).into_iter().chain(script).collect();
    for directory in
        &directories[..directories.iter().rposition(|name| scheme(name).is_some()).map_or(0, |last| last + 1)]
    {
        let candidate = Str::concat(&[directory, b"/", name])?;
        if Status::quietly(vm, &candidate)?.is_some() {
            return Ok(scheme(directory).is_some().then_some(candidate));
        }
    }
    Ok(None)
}

fn search_include_path(vm: &mut Vm, name: &[u8]) -> Result<Option<Str>> {
    Ok(find_url_to_include(vm, name)?
        .or_else(|| vm.resolve_include(name).filter(|_| scheme(name).is_none() || as_path(name).is_absolute())))
}

pub fn open_url(vm: &mut Vm, opening: Opening) -> Result<Opened> {
    let Opening { url, mode, options, .. } = opening;
    crate::status::forget(vm);
    let searches = options & STREAM_USE_PATH != 0;
    let redirect = vm.state::<Redirection>().0.filter(|_| mode.starts_with(b"r") && scheme(url).is_none());
    let mut found = redirect.and_then(|redirect| redirect(vm, url, searches));
    if searches && found.is_none() {
        found = search_include_path(vm, url)?;
    }
    let opening = Opening { url: found.as_deref().unwrap_or(url), ..opening };
    match wrappers::locate(vm, opening.url, options | STREAM_REPORT_ERRORS)? {
        None => Ok(Err("no suitable wrapper could be found".into())),
        Some(Handler::Files) if !crate::confinement::allows(vm, opening.url)? => {
            Ok(Err("Operation not permitted".into()))
        }
        Some(Handler::Files) => Ok(open_plain(opening.url, mode).map(|mut stream| {
            stream.detects_line_endings = vm.ini_flag("auto_detect_line_endings");
            new_stream(vm, stream)
        })),
        Some(Handler::BuiltIn(wrapper)) => wrapper.open(vm, opening),
        Some(Handler::User { class, is_remote }) => user::stream::open(vm, class, is_remote, opening),
    }
}

/// Opens a stream, given `STREAM_*` options, or says why it cannot.
pub fn try_open(vm: &mut Vm, url: &[u8], mode: &[u8], options: i64, context: Option<&Resource>) -> Result<Opened> {
    let context = if scheme(url).is_some() { Some(context::given_or_default(vm, context)?) } else { context.cloned() };
    open_url(vm, Opening { url, mode, options, context: context.as_ref() })
}

#[php_function(or_false)]
pub fn fopen(
    vm: &mut Vm,
    filename: &[u8],
    mode: &[u8],
    #[default(false)] use_include_path: bool,
    #[default(null)] context: Option<&Resource>,
) -> Result<Option<Resource>> {
    let effective = context::given_or_default(vm, context)?;
    path_argument(1, filename)?;
    if filename.is_empty() {
        return Err(Error::value_error("Path must not be empty"));
    }
    let options = if use_include_path { STREAM_USE_PATH } else { 0 };
    let inside = redirected(vm, filename).filter(|_| mode.starts_with(b"r"));
    let filename = inside.as_deref().unwrap_or(filename);
    let opened = open_url(vm, Opening { url: filename, mode, options, context: Some(&effective) })?;
    if let Some((mut open, context)) = opened.iter().find_map(Resource::state_mut::<Open>).zip(context) {
        open.context.set(context);
    }
    opened
        .map(Some)
        .or_else(|reason| warn_about(vm, filename, format!("Failed to open stream: {reason}")).map(|()| None))
}

#[php_function(or_false)]
fn stream_resolve_include_path(vm: &mut Vm, filename: &[u8]) -> Result<Option<Str>> {
    path_argument(1, filename)?;
    search_include_path(vm, filename)
}

fn deprecate_detection(vm: &mut Vm) -> Result<()> {
    if vm.ini_flag("auto_detect_line_endings") {
        vm.raise(Level::DEPRECATED, "auto_detect_line_endings is deprecated")
    } else {
        Ok(())
    }
}

php_exports! {
    functions: fopen, stream_resolve_include_path;
    constants:
        STDIN = Literal::Computed(|vm| Ok(standard(vm)[0].clone())),
        STDOUT = Literal::Computed(|vm| Ok(standard(vm)[1].clone())),
        STDERR = Literal::Computed(|vm| Ok(standard(vm)[2].clone()));
    settings: #[then(deprecate_detection)] "auto_detect_line_endings" = "0";
}
