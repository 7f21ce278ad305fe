//! Asking about an open stream, and setting how it behaves: locks, blocking and buffers.

use std::fs::File;
use std::io::{self, IsTerminal};

use hathi_streams::Source;
use hathi_vm::prelude::*;
use rustix::fs::{FlockOperation, OFlags, fcntl_getfl, fcntl_setfl};
use rustix::io::Errno;

use crate::filters::layer::unfiltered;
use crate::handle::borrow;
use crate::open::Open;
use crate::user::stream::UserStream;

const LOCK_SH: i64 = 1;
pub const LOCK_EX: i64 = 2;
const LOCK_UN: i64 = 3;
const LOCK_NB: i64 = 4;
const STREAM_OPTION_BLOCKING: i64 = 1;
const STREAM_OPTION_READ_BUFFER: i64 = 2;
const STREAM_OPTION_WRITE_BUFFER: i64 = 3;
const STREAM_OPTION_READ_TIMEOUT: i64 = 4;
const STREAM_BUFFER_NONE: i64 = 0;
const STREAM_BUFFER_FULL: i64 = 2;

#[php_function]
pub fn flock(
    vm: &mut Vm,
    stream: &Resource,
    operation: i64,
    #[default(null)] would_block: Option<&Ref>,
) -> Result<bool> {
    let stream = &unfiltered(stream);
    if let Some(user) = UserStream::of(stream).filter(|_| operation & LOCK_UN != 0) {
        return user.perform(vm, "stream_lock", [operation.into()]);
    }
    let operation = match (operation & LOCK_UN, operation & LOCK_NB != 0) {
        (LOCK_SH, false) => FlockOperation::LockShared,
        (LOCK_SH, true) => FlockOperation::NonBlockingLockShared,
        (LOCK_EX, false) => FlockOperation::LockExclusive,
        (LOCK_EX, true) => FlockOperation::NonBlockingLockExclusive,
        (LOCK_UN, _) => FlockOperation::Unlock,
        _ => return Err(Error::argument(2, "must be one of LOCK_SH, LOCK_EX, or LOCK_UN")),
    };
    let outcome = borrow(stream)?.file().map(|file| rustix::fs::flock(file, operation));
    if let Some(would_block) = would_block {
        vm.assign(would_block, i64::from(outcome == Some(Err(Errno::WOULDBLOCK))))?;
    }
    Ok(outcome == Some(Ok(())))
}

fn synchronize(vm: &mut Vm, stream: &Resource, sync: fn(&File) -> io::Result<()>) -> Result<bool> {
    let outcome = borrow(&unfiltered(stream))?.file().map(sync);
    outcome.map_or_else(|| vm.warning("Can't fsync this stream!").map(|()| false), |outcome| Ok(outcome.is_ok()))
}

#[php_function]
fn fsync(vm: &mut Vm, stream: &Resource) -> Result<bool> {
    synchronize(vm, stream, File::sync_all)
}

#[php_function]
fn fdatasync(vm: &mut Vm, stream: &Resource) -> Result<bool> {
    synchronize(vm, stream, File::sync_data)
}

#[php_function]
fn stream_supports_lock(stream: &Resource) -> Result<bool> {
    Ok(matches!(borrow(&unfiltered(stream))?.source(), Source::File(_)))
}

#[php_function]
fn stream_isatty(stream: &Resource) -> Result<bool> {
    Ok(borrow(&unfiltered(stream))?.file().is_some_and(File::is_terminal))
}

#[php_function]
fn stream_set_blocking(vm: &mut Vm, stream: &Resource, enable: bool) -> Result<bool> {
    let stream = &unfiltered(stream);
    borrow(stream)?.socket().inspect(|socket| socket.wire.0.is_blocking.set(enable));
    if let Some(user) = UserStream::of(stream) {
        return user.set_option(vm, STREAM_OPTION_BLOCKING, [i64::from(enable).into(), Value::NULL]);
    }
    let set = |file: &File| {
        let mut flags = fcntl_getfl(file)?;
        flags.set(OFlags::NONBLOCK, !enable);
        fcntl_setfl(file, flags)
    };
    Ok(borrow(stream)?.file().is_none_or(|file| set(file).is_ok()))
}

/// Asks a wrapper for a buffer of `size` bytes, or for none. Returns 0 if it agrees, and -1 for any other stream.
fn ask_for_buffer(vm: &mut Vm, stream: &Resource, option: i64, size: i64) -> Result<i64> {
    borrow(stream)?;
    let arguments = if size == 0 { [STREAM_BUFFER_NONE, 8192] } else { [STREAM_BUFFER_FULL, size] }.map(Value::int);
    Ok(i64::from(UserStream::of(stream).map_or(Ok(false), |user| user.set_option(vm, option, arguments))?) - 1)
}

#[php_function]
fn stream_set_write_buffer(vm: &mut Vm, stream: &Resource, size: i64) -> Result<i64> {
    ask_for_buffer(vm, stream, STREAM_OPTION_WRITE_BUFFER, size)
}

#[php_function]
pub fn stream_set_read_buffer(vm: &mut Vm, stream: &Resource, size: i64) -> Result<i64> {
    let answer = ask_for_buffer(vm, stream, STREAM_OPTION_READ_BUFFER, size)?;
    let mut stream = borrow(stream)?;
    if stream.file().is_none() {
        return Ok(answer);
    }
    stream.reads_ahead = size != 0;
    Ok(0)
}

/// Only wrappers and sockets can time out.
#[php_function]
fn stream_set_timeout(vm: &mut Vm, stream: &Resource, seconds: i64, #[default(0)] microseconds: i64) -> Result<bool> {
    let stream = &unfiltered(stream);
    if let Some(socket) = borrow(stream)?.socket() {
        let wait = u64::try_from(seconds.saturating_mul(1_000_000).saturating_add(microseconds)).ok();
        socket.wire.0.patience.set(wait.map(std::time::Duration::from_micros));
        socket.wire.0.timed_out.set(false);
        return Ok(true);
    }
    UserStream::of(stream).map_or(Ok(false), |user| {
        user.set_option(vm, STREAM_OPTION_READ_TIMEOUT, [seconds.into(), microseconds.into()])
    })
}

#[php_function]
fn stream_set_chunk_size(stream: &Resource, size: i64) -> Result<usize> {
    match size {
        ..=0 => Err(Error::argument(2, "must be greater than 0")),
        0x8000_0000.. => Err(Error::argument(2, "is too large")),
        _ => Ok(std::mem::replace(&mut borrow(stream)?.chunk_size, size as usize)),
    }
}

#[php_function]
fn stream_get_meta_data(stream: &Resource) -> Result<Array> {
    let real = unfiltered(stream);
    let (is_blocking, timed_out, is_seekable) = {
        let mut real = borrow(&real)?;
        let is_seekable = real.is_seekable() || real.origin.kind == "user-space";
        match real.socket() {
            Some(socket) => (socket.wire.0.is_blocking.get(), socket.wire.0.timed_out.get(), false),
            None => (
                real.file().is_none_or(|file| fcntl_getfl(file).is_ok_and(|flags| !flags.contains(OFlags::NONBLOCK))),
                false,
                is_seekable,
            ),
        }
    };
    let Some(open) = stream.state::<Open>() else { return Ok(Array::new()) };
    let (stream, mut fields) = (&open.stream, open.details.get().into_array().unwrap_or_default());
    let origin = &stream.origin;
    if !matches!(origin.kind, "TEMP" | "RFC2397") {
        fields.set("timed_out", timed_out);
        fields.set("blocked", is_blocking);
        fields.set("eof", stream.is_at_end());
    }
    if open.wrapper_data.peek().is_set() {
        fields.set("wrapper_data", open.wrapper_data.get());
    }
    if !origin.wrapper.is_empty() {
        fields.set("wrapper_type", origin.wrapper);
    }
    fields.set("stream_type", origin.kind);
    fields.set("mode", &origin.mode[..]);
    fields.set(
        "unread_bytes",
        if matches!(stream.source(), Source::Memory(_) | Source::Device(_)) { 0 } else { stream.unread().len() },
    );
    fields.set("seekable", is_seekable);
    if !origin.uri.is_empty() {
        fields.set("uri", &origin.uri[..]);
    }
    Ok(fields)
}

php_exports! {
    functions: flock, fsync, fdatasync, stream_supports_lock, stream_isatty, stream_set_blocking,
        socket_set_blocking = stream_set_blocking, socket_set_timeout = stream_set_timeout,
        socket_get_status = stream_get_meta_data, stream_set_write_buffer, set_file_buffer = stream_set_write_buffer, stream_set_read_buffer,
        stream_set_timeout, stream_set_chunk_size, stream_get_meta_data;
    constants: LOCK_SH, LOCK_EX, LOCK_UN, LOCK_NB, STREAM_OPTION_BLOCKING, STREAM_OPTION_READ_BUFFER,
        STREAM_OPTION_WRITE_BUFFER, STREAM_OPTION_READ_TIMEOUT, STREAM_BUFFER_NONE, STREAM_BUFFER_LINE = 1,
        STREAM_BUFFER_FULL;
}
