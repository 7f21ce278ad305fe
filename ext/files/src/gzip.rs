//! Gzip files: `compress.zlib://` and the `gz*` functions, which belong to `zlib`.

use hathi_ext_zlib::{Engine, Flush, Settings, ZLIB_ENCODING_GZIP};
use hathi_streams::{Fixed, Mode, Origin, Source, Stream};
use hathi_vm::prelude::*;

use crate::filters::{self, codecs};
use crate::handle::{self, borrow, fclose, read_all};
use crate::open::{Open, Opened, STREAM, new_resource, try_open};
use crate::system::{path_argument, warn_about};
use crate::wrappers::{Opening, STREAM_USE_PATH, Wrapper};

/// The contents of all the members in a gzip file. Anything else is its own contents.
pub fn gunzip(mut packed: &[u8]) -> Option<Vec<u8>> {
    const MAGIC: &[u8] = b"\x1f\x8b";
    let mut contents = if packed.starts_with(MAGIC) { Vec::new() } else { packed.to_vec() };
    while packed.starts_with(MAGIC) {
        let mut engine = Engine::decompressor(ZLIB_ENCODING_GZIP, b"")?;
        contents.extend(engine.run(packed, Flush::SYNC, usize::MAX).ok()?);
        packed = &packed[engine.consumed()..];
    }
    Some(contents)
}

/// A file that is read is unpacked at once, so that it can be sought in.
fn open(
    vm: &mut Vm,
    name: &[u8],
    mode: &[u8],
    options: i64,
    context: Option<&Resource>,
) -> Result<Result<Resource, String>> {
    if mode.contains(&b'+') {
        vm.warning("Cannot open a zlib stream for reading and writing at the same time!")?;
        return Ok(Err(String::new()));
    }
    let file = match vm.deeper(|vm| try_open(vm, name, mode, options, context))? {
        Ok(file) => file,
        refused => return Ok(refused),
    };
    let origin = Origin { wrapper: "ZLIB", kind: "ZLIB", mode: mode.into(), uri: [b"compress.zlib://", name].concat() };
    if mode.starts_with(b"r") {
        let contents = read_all(vm, &file, usize::MAX)?.and_then(|packed| gunzip(&packed));
        fclose(vm, &file)?;
        let stream = contents.map(|contents| {
            Stream::new(Source::Device(Box::new(Fixed(std::io::Cursor::new(contents)))), Mode::READ, origin)
        });
        return Ok(stream
            .map(|stream| new_resource(vm, STREAM, Open::from(stream)))
            .ok_or_else(|| "operation failed".into()));
    }
    if !mode.starts_with(b"w") && !mode.starts_with(b"a") && !mode.starts_with(b"x") {
        return vm.warning("gzopen failed").map(|()| Err(String::new()));
    }
    let level = mode.iter().find(|byte| byte.is_ascii_digit()).map_or(-1, |digit| i64::from(digit - b'0'));
    let engine = Engine::compressor(Settings { memory: 8, ..Settings::new(ZLIB_ENCODING_GZIP, level) }, b"");
    let Some(engine) = engine else { return Ok(Err("operation failed".into())) };
    filters::attach_for_writing(vm, &file, codecs::zlib(engine, Flush::NONE, Flush::NONE))?;
    let mut stream = borrow(&file)?;
    stream.origin = origin;
    stream.moved_to(0);

    drop(stream);
    Ok(Ok(file))
}

pub struct Gzip;

impl Wrapper for Gzip {
    fn label(&self) -> &'static str {
        "ZLIB"
    }

    fn open(&self, vm: &mut Vm, Opening { url, mode, options, context }: Opening) -> Result<Opened> {
        let mode = match crate::context::options_for(context, "zlib").get("level").and_then(|level| level.as_int()) {
            Some(level @ 0..=9) => [mode, &[b'0' + level as u8]].concat(),
            _ => mode.into(),
        };
        Ok(open(vm, &url["compress.zlib://".len()..], &mode, options, context)?.map_err(|_| "operation failed".into()))
    }
}

#[php_function(or_false)]
fn gzopen(
    vm: &mut Vm,
    filename: &[u8],
    mode: &[u8],
    #[default(false)] use_include_path: bool,
) -> Result<Option<Resource>> {
    if path_argument(1, filename)?.as_os_str().is_empty() {
        return Err(Error::value_error("Path must not be empty"));
    }
    let name = filename.strip_prefix(b"compress.zlib://").unwrap_or(filename);
    match open(vm, name, mode, if use_include_path { STREAM_USE_PATH } else { 0 }, None)? {
        Ok(stream) => {
            let origin = Origin { wrapper: "", uri: Vec::new(), ..borrow(&stream)?.origin.clone() };
            borrow(&stream)?.origin = origin;
            Ok(Some(stream))
        }
        Err(reason) if reason.is_empty() => Ok(None),
        Err(reason) => warn_about(vm, filename, format!("Failed to open stream: {reason}")).map(|()| None),
    }
}

#[php_function(or_false)]
fn gzfile(vm: &mut Vm, filename: &[u8], #[default(false)] use_include_path: bool) -> Result<Option<Array>> {
    let Some(stream) = gzopen(vm, filename, b"rb", use_include_path)? else { return Ok(None) };
    Ok(read_all(vm, &stream, usize::MAX)?
        .map(|all| all.split_inclusive(|&byte| byte == b'\n').map(Value::from).collect()))
}

#[php_function(or_false)]
fn readgzfile(vm: &mut Vm, filename: &[u8], #[default(false)] use_include_path: bool) -> Result<Option<i64>> {
    gzopen(vm, filename, b"rb", use_include_path)?.map(|stream| handle::fpassthru(vm, &stream)).transpose()
}

/// A file that is being written can only move forwards, over zeros.
#[php_function]
fn gzseek(vm: &mut Vm, stream: &Resource, offset: i64, #[default(0, "SEEK_SET")] whence: i64) -> Result<i64> {
    let (position, writes) = borrow(stream).map(|stream| (stream.position() as i64, stream.mode().writes()))?;
    match if whence == handle::SEEK_SET { offset.saturating_sub(position) } else { offset } {
        _ if whence == handle::SEEK_END => vm.warning("SEEK_END is not supported").map(|()| -1),
        _ if !writes => handle::fseek(vm, stream, offset, whence),
        ..0 => Ok(-1),
        distance => handle::write(vm, stream, &Str::byte(0).repeat(distance as usize)?).map(|_| 0),
    }
}

#[php_function]
fn gzrewind(vm: &mut Vm, stream: &Resource) -> Result<bool> {
    Ok(gzseek(vm, stream, 0, handle::SEEK_SET)? == 0)
}

php_exports! {
    functions: gzopen, gzfile, readgzfile, gzseek, gzrewind, gzread = handle::fread, gzgetc = handle::fgetc,
        gzgets = handle::fgets, gzwrite = handle::fwrite, gzputs = handle::fwrite, gzeof = handle::feof,
        gztell = handle::ftell, gzpassthru = handle::fpassthru, gzclose = handle::fclose;
}
