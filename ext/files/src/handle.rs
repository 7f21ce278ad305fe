//! Reading, writing and moving in an open stream.

use std::cell::RefMut;
use std::io::{self, SeekFrom};

use hathi_ext_strings::csv::Dialect;
use hathi_ext_strings::{Source as Values, format_values};
use hathi_streams::{NEEDS_INPUT, Source, Stream};
use hathi_vm::prelude::*;

use crate::context::{self, Event, Progress};
use crate::filters::layer::{Filtered, unfiltered};
use crate::open::Open;
use crate::system::describe;
use crate::user::stream::UserStream;

pub const SEEK_SET: i64 = 0;
pub const SEEK_CUR: i64 = 1;
pub const SEEK_END: i64 = 2;

/// The stream in the first argument. No PHP code may run while it is borrowed.
#[inline]
pub fn borrow(resource: &Resource) -> Result<RefMut<'_, Stream>> {
    let open = resource.state_mut().ok_or_else(|| Error::argument_type(1, "must be an open stream resource"))?;
    Ok(RefMut::map(open, |open: &mut Open| &mut open.stream))
}

/// The error for a resource that is no open stream and is no argument either.
pub fn invalid_stream(vm: &Vm) -> Error {
    Error::type_error(format!("{}(): supplied resource is not a valid stream resource", vm.running_name()))
}

/// Tells the stream's context how far reading has come, if it wants to know.
#[inline]
fn report_progress(vm: &mut Vm, resource: &Resource) -> Result<()> {
    let Some(mut open) = resource.state_mut::<Open>() else { return Ok(()) };
    let Some(total) = open.total else { return Ok(()) };
    let (progress, has_ended) = (Progress { done: open.stream.position() as i64, total }, open.stream.is_at_end());
    open.total.take_if(|_| has_ended);
    drop(open);
    let context = context::of_stream(resource);
    context::notify(vm, context.as_ref(), Event::Progress, None, 0, progress)?;
    if has_ended { context::notify(vm, context.as_ref(), Event::Completed, None, 0, progress) } else { Ok(()) }
}

fn failure(action: &str, size: usize, error: &io::Error) -> String {
    format!("{action} of {size} bytes failed with errno={} {}", error.raw_os_error().unwrap_or(0), describe(error))
}

/// What `read` delivers, or `None` after a notice.
pub fn read_with(
    vm: &mut Vm,
    resource: &Resource,
    mut read: impl FnMut(&mut Stream) -> io::Result<&[u8]>,
) -> Result<Option<Str>> {
    loop {
        let mut stream = borrow(resource)?;
        // A prompt must be out before its answer is awaited.
        if !stream.is_seekable() {
            vm.flush_output()?;
        }
        let outcome = read(&mut stream).map(|bytes| Str::concat(&[bytes]));
        let (is_socket, has_nothing) = (stream.socket().is_some(), stream.unread().is_empty());
        let timed_out = stream.socket().is_some_and(|socket| socket.wire.0.timed_out.get());
        stream.release_buffer();
        drop(stream);
        let error = match outcome {
            Ok(Ok(bytes)) if timed_out && bytes.is_empty() => return Ok(None),
            Ok(bytes) => return report_progress(vm, resource).and(Ok(Some(bytes?))),
            Err(error) => error,
        };
        let has_pulled = match error.kind() {
            io::ErrorKind::OutOfMemory => {
                return Err(hathi_heap::OutOfMemory::new(hathi_heap::memory::headroom() + 1).into());
            }
            _ if is_socket && has_nothing => return Ok(None),
            _ if is_socket => return Ok(Some(Str::new(borrow(resource)?.take_unread()))),
            NEEDS_INPUT if let Some(filtered) = Filtered::of(resource) => filtered.pull(vm)?,
            NEEDS_INPUT if let Some(user) = UserStream::of(resource) => user.pull(vm)?,
            NEEDS_INPUT => return Ok(None),
            _ => return vm.notice(failure("Read", 8192, &error)).map(|()| None),
        };
        match (has_pulled, has_nothing) {
            (true, _) => {}
            (false, false) if Filtered::of(resource).is_none() => borrow(resource)?.supply(b"", false),
            (false, _) => return Ok(None),
        }
    }
}

/// The rest of a stream, up to `limit`.
pub fn read_all(vm: &mut Vm, resource: &Resource, limit: usize) -> Result<Option<Str>> {
    if let Some(user) = UserStream::of(resource) {
        user.announce_reading_all(vm)?;
    }
    read_with(vm, resource, |stream| stream.read_all(limit))
}

/// Before a stream in memory grows to `size`: `php://temp` moves to a file, and `php://memory` heeds `memory_limit`.
#[inline]
fn allow_growth(stream: &mut Stream, size: u64) -> Result<io::Result<()>> {
    const IN_MEMORY: u64 = 2 << 20;
    if stream.file().is_some() {
        return Ok(Ok(()));
    } else if stream.origin.kind != "TEMP" {
        return Ok(hathi_heap::memory::check(size as usize).map(Ok)?);
    }
    let option = stream.origin.uri.get("php://temp".len()..).and_then(|rest| rest.strip_prefix(b"/maxmemory:"));
    let fits = size < option.map_or(IN_MEMORY, |limit| hathi_ops::str_to_int(limit) as u64);
    Ok(if fits { Ok(()) } else { tempfile::tempfile().and_then(|file| stream.move_to_file(file)) })
}

/// Writes, and returns how much unless it failed.
pub fn write(vm: &mut Vm, resource: &Resource, bytes: &[u8]) -> Result<Option<usize>> {
    let mut stream = borrow(resource)?;
    let outcome = match stream.source() {
        _ if bytes.is_empty() => Ok(0),
        Source::Output | Source::Delegated => {
            drop(stream);
            return match UserStream::of(resource) {
                Some(user) => user.write(vm, bytes),
                None if let Some(filtered) = Filtered::of(resource) => filtered.write(vm, bytes),
                None => vm.echo(bytes).map(|()| Some(bytes.len())),
            };
        }
        Source::Memory(_) if stream.origin.kind == "RFC2397" => {
            drop(stream);
            return vm.notice("Stream is not writable").map(|()| None);
        }
        Source::Memory(_) if !stream.mode().writes() => return Ok(None),
        // A device that says why it failed has that shown.
        Source::Device(_) => {
            let outcome = stream.write(bytes);
            drop(stream);
            return outcome
                .map(Some)
                .or_else(|error| error.get_ref().map_or(Ok(()), |cause| vm.warning(cause.to_string())).map(|()| None));
        }
        Source::Socket(_) => match stream.write(bytes) {
            Ok(0) if stream.socket().is_some_and(|socket| socket.wire.0.timed_out.get()) => {
                Err(rustix::io::Errno::AGAIN.into())
            }
            outcome => outcome,
        },
        Source::Memory(cursor) => {
            let size = stream.position().max(cursor.get_ref().len() as u64).saturating_add(bytes.len() as u64);
            allow_growth(&mut stream, size)?.and_then(|()| stream.write(bytes))
        }
        // The file may be where the program's output goes too.
        Source::File(_) => {
            crate::status::forget(vm);
            vm.flush_output().map(|()| stream.write(bytes))?
        }
    };
    let action = if stream.socket().is_some() { "Send" } else { "Write" };
    drop(stream);
    outcome.map(Some).or_else(|error| vm.notice(failure(action, bytes.len(), &error)).map(|()| None))
}

fn positive(position: usize, length: i64) -> Result<usize> {
    if length > 0 { Ok(length as usize) } else { Err(Error::argument(position, "must be greater than 0")) }
}

pub fn not_negative(position: usize, length: i64) -> Result<usize> {
    length.try_into().map_err(|_| Error::argument(position, "must be greater than or equal to 0"))
}

fn read_line(vm: &mut Vm, stream: &Resource, limit: usize) -> Result<Option<Str>> {
    Ok(read_with(vm, stream, |stream| stream.read_line(limit))?.filter(|line| !line.is_empty()))
}

/// Closes a stream, whatever pins it.
pub fn close(vm: &mut Vm, stream: &Resource) -> Result<()> {
    crate::status::forget(vm);
    let closed = match UserStream::of(stream) {
        Some(user) => user.close(vm),
        None => Filtered::of(stream).map_or(Ok(()), |filtered| filtered.close(vm)),
    };
    let flushed = borrow(stream).map_or(Ok(()), |mut stream| stream.flush());
    let control = crate::wrappers::ftp::control_of_upload(stream);
    stream.close();
    control.map_or(Ok(()), |control| crate::wrappers::ftp::await_upload(vm, &control))?;
    closed.and_then(|()| flushed.or_else(|error| vm.warning(describe(&error))))
}

#[php_function]
pub fn fclose(vm: &mut Vm, stream: &Resource) -> Result<bool> {
    borrow(stream)?;
    if stream.state::<Open>().is_some_and(|open| open.pins > 0) {
        return vm.warning("cannot close the provided stream, as it must not be manually closed").map(|()| false);
    }
    close(vm, stream).map(|()| true)
}

#[php_function(or_false)]
pub fn fread(vm: &mut Vm, stream: &Resource, length: i64) -> Result<Option<Str>> {
    let length = positive(2, length)?;
    read_with(vm, stream, |stream| stream.read(length))
}

#[php_function(or_false)]
pub fn fgetc(vm: &mut Vm, stream: &Resource) -> Result<Option<Str>> {
    Ok(fread(vm, stream, 1)?.filter(|byte| !byte.is_empty()))
}

#[php_function(or_false)]
pub fn fgets(vm: &mut Vm, stream: &Resource, #[default(null)] length: Option<i64>) -> Result<Option<Str>> {
    read_line(vm, stream, length.map_or(Ok(usize::MAX), |length| positive(2, length))? - 1)
}

#[php_function(or_false)]
fn stream_get_line(vm: &mut Vm, stream: &Resource, length: i64, #[default("")] ending: &[u8]) -> Result<Option<Str>> {
    let limit = Some(not_negative(2, length)?).filter(|&limit| limit > 0).unwrap_or(8192);
    let mut found = false;
    let record = read_with(vm, stream, |stream| {
        stream.read_record(ending, limit).map(|record| record.inspect(|_| found = true).unwrap_or_default())
    })?;
    Ok(record.filter(|_| found))
}

#[php_function(or_false)]
fn stream_get_contents(
    vm: &mut Vm,
    stream: &Resource,
    #[default(null)] length: Option<i64>,
    #[default(-1)] offset: i64,
) -> Result<Option<Str>> {
    if length.is_some_and(|length| length < -1) {
        return Err(Error::argument(2, "must be greater than or equal to -1"));
    }
    if offset >= 0 && offset as u64 != borrow(stream)?.position() && fseek(vm, stream, offset, SEEK_SET)? < 0 {
        return vm.warning(format!("Failed to seek to position {offset} in the stream")).map(|()| None);
    }
    Ok(Some(read_all(vm, stream, length.unwrap_or(-1) as usize)?.unwrap_or_default()))
}

#[php_function(or_false)]
pub fn stream_copy_to_stream(
    vm: &mut Vm,
    from: &Resource,
    to: &Resource,
    #[default(null)] length: Option<i64>,
    #[default(0)] offset: i64,
) -> Result<Option<usize>> {
    const BLOCK: usize = 1 << 16;
    if offset > 0 && fseek(vm, from, offset, SEEK_SET)? < 0 {
        return vm.warning(format!("Failed to seek to position {offset} in the stream")).map(|()| None);
    }
    let (limit, mut copied) = (length.unwrap_or(-1) as usize, 0);
    loop {
        let Some(block) = read_with(vm, from, |stream| stream.read(BLOCK.min(limit - copied)))? else {
            return Ok(None);
        };
        match write(vm, to, &block)? {
            Some(0) => return Ok(Some(copied)),
            Some(count) => copied += count,
            None => return Ok(None),
        }
    }
}

#[php_function]
pub fn fpassthru(vm: &mut Vm, stream: &Resource) -> Result<i64> {
    let Some(rest) = read_all(vm, stream, usize::MAX)? else { return Ok(-1) };
    vm.echo(&rest).map(|()| rest.len() as i64)
}

#[php_function(returns = "array|int|false|null")]
fn fscanf(vm: &mut Vm, stream: &Resource, format: &[u8], #[by_ref] vars: &[Value]) -> Result<Value> {
    borrow(stream).map_err(|_| Error::type_error("fscanf(): supplied resource is not a valid File-Handle resource"))?;
    read_line(vm, stream, usize::MAX)?
        .map_or(Ok(Value::FALSE), |line| hathi_ext_strings::sscanf(vm, &line, format, vars))
}

#[php_function(or_false)]
fn fgetcsv(
    vm: &mut Vm,
    call: &Call,
    stream: &Resource,
    #[default(null)] length: Option<i64>,
    #[default(",")] separator: &[u8],
    #[default("\"")] enclosure: &[u8],
    #[default("\\")] escape: &[u8],
) -> Result<Option<Array>> {
    let dialect = Dialect::from_arguments(vm, call, 3, [separator, enclosure, escape])?;
    let limit = match length {
        None | Some(0) => usize::MAX,
        Some(length) if (1..i64::MAX).contains(&length) => length as usize,
        Some(_) => return Err(Error::argument(2, format!("must be between 0 and {}", i64::MAX - 1))),
    };
    let Some(line) = read_line(vm, stream, limit)? else { return Ok(None) };
    dialect
        .parse(&line, || Ok(read_line(vm, stream, usize::MAX)?.map_or_else(Vec::new, |line| line.to_vec())))
        .map(Some)
}

#[php_function(or_false)]
pub fn fwrite(
    vm: &mut Vm,
    stream: &Resource,
    data: &[u8],
    #[default(null)] length: Option<i64>,
) -> Result<Option<usize>> {
    let length = length.map_or(data.len(), |length| length.clamp(0, data.len() as i64) as usize);
    write(vm, stream, &data[..length])
}

#[php_function]
fn fprintf(vm: &mut Vm, stream: &Resource, format: &[u8], values: &[Value]) -> Result<usize> {
    let text = format_values(vm, format, values, Values::Arguments(2))?;
    write(vm, stream, &text).map(|_| text.len())
}

#[php_function]
fn vfprintf(vm: &mut Vm, stream: &Resource, format: &[u8], values: &Array) -> Result<usize> {
    let text = hathi_ext_strings::vsprintf(vm, format, values)?;
    write(vm, stream, &text).map(|_| text.len())
}

#[php_function(or_false)]
fn fputcsv(
    vm: &mut Vm,
    call: &Call,
    stream: &Resource,
    fields: &Array,
    #[default(",")] separator: &[u8],
    #[default("\"")] enclosure: &[u8],
    #[default("\\")] escape: &[u8],
    #[default("\n")] eol: &[u8],
) -> Result<Option<usize>> {
    let mut line = Dialect::from_arguments(vm, call, 3, [separator, enclosure, escape])?.format(vm, fields)?;
    line.extend(eol);
    write(vm, stream, &line)
}

#[php_function]
pub fn fflush(vm: &mut Vm, stream: &Resource) -> Result<bool> {
    match UserStream::of(stream) {
        Some(user) => user.flush(vm),
        None if let Some(filtered) = Filtered::of(stream) => filtered.flush(vm),
        None => Ok(borrow(stream)?.flush().is_ok()),
    }
}

#[php_function(pure)]
pub fn feof(vm: &mut Vm, stream: &Resource) -> Result<bool> {
    let mut open = borrow(stream)?;
    open.probe();
    if open.is_at_end() || !open.unread().is_empty() || !matches!(open.source(), Source::Delegated) {
        return Ok(open.is_at_end());
    }
    drop(open);
    vm.require_frame()?;
    UserStream::of(stream).map_or(Ok(false), |user| user.is_at_end(vm))
}

#[php_function(or_false)]
pub fn ftell(stream: &Resource) -> Result<Option<i64>> {
    Ok(borrow(stream)?.position().try_into().ok())
}

#[php_function]
pub fn fseek(vm: &mut Vm, stream: &Resource, offset: i64, #[default(SEEK_SET)] whence: i64) -> Result<i64> {
    if let Some(user) = UserStream::of(stream) {
        return Ok(if user.seek(vm, offset, whence)? { 0 } else { -1 });
    } else if let Some(filtered) = Filtered::of(stream) {
        return Ok(if filtered.seek(vm, offset, whence)? { 0 } else { -1 });
    } else if stream.state::<Open>().is_some_and(|open| open.listing.is_some()) {
        return crate::directory::rewinddir(vm, Some(stream)).map(|()| 0);
    }
    if !borrow(stream)?.is_seekable() {
        if whence == SEEK_CUR && offset >= 0 {
            let skipped = read_all(vm, stream, offset as usize)?;
            return Ok(if skipped.is_some_and(|skipped| skipped.len() == offset as usize) { 0 } else { -1 });
        }
        return vm.warning("Stream does not support seeking").map(|()| -1);
    }
    let target = match whence {
        SEEK_SET if offset >= 0 => SeekFrom::Start(offset as u64),
        SEEK_CUR => SeekFrom::Current(offset),
        SEEK_END => SeekFrom::End(offset),
        _ => return Ok(-1),
    };
    Ok(borrow(stream)?.seek(target).map_or(-1, |()| 0))
}

#[php_function]
fn rewind(vm: &mut Vm, stream: &Resource) -> Result<bool> {
    Ok(fseek(vm, stream, 0, SEEK_SET)? == 0)
}

#[php_function]
pub fn ftruncate(vm: &mut Vm, stream: &Resource, size: i64) -> Result<bool> {
    crate::status::forget(vm);
    let is_packed = borrow(stream)?.origin.kind == "ZLIB";
    let (size, stream) = (not_negative(2, size)? as u64, &unfiltered(stream));
    let outcome = match UserStream::of(stream) {
        _ if is_packed => None,
        Some(user) => user.truncate(vm, size as i64)?,
        None => {
            let mut stream = borrow(stream)?;
            if stream.file().is_none() {
                hathi_heap::memory::check(size as usize)?;
            }
            let is_refused = matches!(stream.source(), Source::File(_) | Source::Memory(_)) && !stream.mode().writes();
            match if is_refused { Err(io::ErrorKind::PermissionDenied.into()) } else { stream.truncate(size) } {
                Err(error) if error.kind() == io::ErrorKind::Unsupported => None,
                outcome => Some(outcome.is_ok()),
            }
        }
    };
    outcome.map_or_else(|| vm.warning("Can't truncate this stream!").map(|()| false), Ok)
}

php_exports! {
    functions: fclose, fread, fgetc, fgets, stream_get_line, stream_get_contents, stream_copy_to_stream, fpassthru,
        fscanf, fgetcsv, fwrite, fputs = fwrite, fprintf, vfprintf, fputcsv, fflush, feof, ftell, fseek, rewind, ftruncate;
    constants: SEEK_SET, SEEK_CUR, SEEK_END;
}
