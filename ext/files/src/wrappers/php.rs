//! `php://`: memory, the standard streams, descriptors, and filtered streams.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::{FromRawFd, RawFd};

use hathi_streams::{Mode, Origin, Source, Stream};
use hathi_vm::prelude::*;

use super::{FOR_INCLUDE, Opening, Wrapper};
use crate::filters;
use crate::handle::borrow;
use crate::open::{Open, Opened, STREAM, new_resource, open_url};
use crate::system::describe;

pub struct Php;

/// What `php://input` reads.
#[derive(Default)]
pub struct RequestBody(pub Vec<u8>);

fn stream(source: Source, kind: &'static str, mode: &[u8], url: &[u8]) -> Stream {
    let origin = Origin { wrapper: "PHP", kind, mode: mode.into(), uri: url.into() };
    Stream::new(source, Mode::parse(mode).unwrap_or(Mode::READ), origin)
}

/// A stream over a copy of one of the process's descriptors.
pub fn duplicate(number: RawFd, mode: &[u8], url: &[u8]) -> Result<Stream, String> {
    // SAFETY: the system checks the number, and what it returns is a new descriptor that nothing else owns.
    let copy = unsafe {
        Some(libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 3))
            .filter(|&copy| copy >= 0)
            .map(|copy| File::from_raw_fd(copy))
    };
    let file = copy.ok_or_else(io::Error::last_os_error).map_err(|error| {
        let code = error.raw_os_error().unwrap_or(0);
        format!("Error duping file descriptor {number}; possibly it doesn't exist: [{code}]: {}", describe(&error))
    })?;
    Ok(stream(Source::File(file), "STDIO", mode, url))
}

fn descriptor(number: &[u8], mode: &[u8], url: &[u8]) -> Result<Stream, String> {
    let number: i64 = Shown(number)
        .to_string()
        .parse()
        .map_err(|_| "php://fd/ stream must be specified in the form php://fd/<orig fd>")?;
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile)
        .current
        .unwrap_or(u64::MAX)
        .min(RawFd::MAX as u64);
    if !(0..limit as i64).contains(&number) {
        return Err(format!("The file descriptors must be non-negative numbers smaller than {limit}"));
    }
    duplicate(number as RawFd, mode, url)
}

/// `php://filter/read=a|b/write=c/resource=name`.
fn open_filtered(vm: &mut Vm, opening: Opening) -> Result<Opened> {
    const MARK: &[u8] = b"/resource=";
    let url = opening.url;
    let at = url
        .windows(MARK.len())
        .position(|part| part == MARK)
        .ok_or_else(|| Error::error("No URL resource specified"))?;
    let Ok(stream) = vm.deeper(|vm| open_url(vm, Opening { url: &url[at + MARK.len()..], ..opening }))? else {
        return Ok(Err("operation failed".into()));
    };
    for part in url[..at].split(|&byte| byte == b'/').skip(3) {
        let part = hathi_ext_strings::rawurldecode(part)?;
        let (chains, names) = match (part.strip_prefix(b"read="), part.strip_prefix(b"write=")) {
            (Some(names), _) => (filters::STREAM_FILTER_READ, names),
            (_, Some(names)) => (filters::STREAM_FILTER_WRITE, names),
            _ => (0, &*part),
        };
        for name in names.split(|&byte| byte == b'|').filter(|name| !name.is_empty()) {
            let name = hathi_ext_strings::rawurldecode(name)?;
            let attached = filters::attach(vm, &stream, &name, chains, None, filters::End::Last);
            if !matches!(attached, Ok(Some(_))) {
                vm.warning(format!("Unable to create filter ({name})"))?;
            }
            attached?;
        }
    }
    let origin = &mut borrow(&stream)?.origin.clone();
    borrow(&stream)?.origin = Origin { wrapper: "PHP", uri: url.into(), ..origin.clone() };
    Ok(Ok(stream))
}

impl Wrapper for Php {
    fn label(&self) -> &'static str {
        "PHP"
    }

    fn open(&self, vm: &mut Vm, opening: Opening) -> Result<Opened> {
        let Opening { url, mode, options, .. } = opening;
        let memory_mode: &[u8] = match mode {
            _ if mode.contains(&b'a') => b"a+b",
            _ if mode.iter().any(|letter| b"wxc+".contains(letter)) => b"w+b",
            _ => b"rb",
        };
        let name = url["php://".len()..].to_ascii_lowercase();
        let is_outside = matches!(&*name, b"input" | b"stdin") || name.starts_with(b"fd/");
        let opened = match &*name {
            _ if is_outside && options & FOR_INCLUDE != 0 && !vm.ini_flag("allow_url_include") => {
                Err("operation failed".into())
            }
            b"memory" => Ok(stream(Source::memory(Vec::new()), "MEMORY", memory_mode, url)),
            _ if name.starts_with(b"temp") => Ok(stream(Source::memory(Vec::new()), "TEMP", memory_mode, url)),
            b"input" => Ok(stream(Source::memory(vm.state::<RequestBody>().0.clone()), "Input", b"rb", url)),
            b"output" => Ok(stream(Source::Output, "Output", b"wb", url)),
            b"stdin" => duplicate(0, mode, url),
            b"stdout" => duplicate(1, mode, url),
            b"stderr" => duplicate(2, mode, url),
            [b'f', b'd', b'/', number @ ..] => descriptor(number, mode, url),
            _ if name.starts_with(b"filter/") => return open_filtered(vm, opening),
            _ => vm.warning("Invalid php:// URL specified").map(|()| Err("operation failed".into()))?,
        };
        Ok(opened.map(|stream| new_resource(vm, STREAM, Open::from(stream))))
    }
}
