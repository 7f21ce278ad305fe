//! What libcurl calls during a transfer. Each function passes it on to the callback or the stream that the program has set.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_void};
use std::io::Write;

use curl_sys as sys;
use hathi_vm::prelude::*;

use crate::easy::Easy;
use crate::handle::{Channel, CurlHandle, Settings};
use crate::library::text_at;

pub(crate) const PROGRESS_FUNCTION: u32 = 20219;
pub(crate) const BEFORE_REQUEST_FUNCTION: u32 = 20312;
const WRITE_FAILED: usize = 0xffff_ffff;

/// The option of each function, the option of its data, and the function.
pub(crate) fn all() -> [(u32, u32, *const c_void); 6] {
    [
        (sys::CURLOPT_WRITEFUNCTION, sys::CURLOPT_WRITEDATA, on_body as _),
        (sys::CURLOPT_HEADERFUNCTION, sys::CURLOPT_HEADERDATA, on_header as _),
        (sys::CURLOPT_READFUNCTION, sys::CURLOPT_READDATA, on_read as _),
        (sys::CURLOPT_DEBUGFUNCTION, sys::CURLOPT_DEBUGDATA, on_debug as _),
        (PROGRESS_FUNCTION, sys::CURLOPT_PROGRESSDATA, on_progress as _),
        (BEFORE_REQUEST_FUNCTION, 10313, on_request as _),
    ]
}

/// `None` if PHP code cannot run now, or has thrown.
///
/// # Safety
/// `data` is what [`Easy`] gave libcurl.
unsafe fn with_channel<T>(
    data: *mut c_void,
    pick: fn(&Settings) -> &Channel,
    run: impl FnOnce(&mut Vm, &Object, Option<Callable>, Value) -> Result<T>,
) -> Option<T> {
    // SAFETY: the struct outlives its handle.
    let easy = unsafe { &*data.cast::<Easy>() };
    hathi_vm::call_back(|vm| {
        let Some(handle) = easy.owner.target() else { return Ok(None) };
        let state = handle.state::<CurlHandle>();
        let (callback, stream) = (pick(&state.settings).active_callback(), pick(&state.settings).stream.get());
        drop(state);
        let was_calling_back = easy.is_calling_back.replace(true);
        let outcome = run(vm, &handle, callback, stream);
        easy.is_calling_back.set(was_calling_back);
        outcome.map(Some)
    })?
}

/// # Safety
/// There are this many bytes.
unsafe fn bytes_at<'a>(start: *const c_char, length: usize) -> &'a [u8] {
    // SAFETY: the caller's contract.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
}

/// How many bytes a callback or a stream has taken, if there is either.
fn deliver(
    vm: &mut Vm,
    handle: &Object,
    callback: Option<Callable>,
    stream: &Value,
    bytes: &[u8],
) -> Result<Option<usize>> {
    match (callback, stream.as_resource()) {
        (Some(callback), _) => vm
            .call(&callback, [handle.into(), bytes.into()])
            .and_then(|taken| vm.to_int(&taken))
            .map(|taken| Some(taken as usize)),
        (None, Some(stream)) if stream.is_closed() => Ok(Some(WRITE_FAILED)),
        (None, Some(stream)) => Ok(hathi_ext_files::write(vm, stream, bytes)?.or(Some(WRITE_FAILED))),
        (None, None) => Ok(None),
    }
}

unsafe extern "C" fn on_body(start: *const c_char, _: usize, length: usize, data: *mut c_void) -> usize {
    // SAFETY: libcurl passes bytes of this length, and the handle's data.
    let taken = unsafe {
        let bytes = bytes_at(start, length);
        with_channel(
            data,
            |settings| &settings.body,
            |vm, handle, callback, stream| {
                if let Some(taken) = deliver(vm, handle, callback, &stream, bytes)? {
                    return Ok(taken);
                }
                let is_returned = handle.state::<CurlHandle>().settings.returns_content;
                if is_returned {
                    handle.state_mut::<CurlHandle>().content.append(bytes)?
                } else {
                    vm.echo(bytes)?
                }
                Ok(length)
            },
        )
    };
    taken.unwrap_or(WRITE_FAILED)
}

unsafe extern "C" fn on_header(start: *const c_char, _: usize, length: usize, data: *mut c_void) -> usize {
    // SAFETY: libcurl passes bytes of this length, and the handle's data.
    let taken = unsafe {
        with_channel(
            data,
            |settings| &settings.header,
            |vm, handle, callback, stream| deliver(vm, handle, callback, &stream, bytes_at(start, length)),
        )
    };
    taken.map_or(WRITE_FAILED, |taken| taken.unwrap_or(length))
}

unsafe extern "C" fn on_read(buffer: *mut u8, _: usize, room: usize, data: *mut c_void) -> usize {
    let read = |vm: &mut Vm, handle: &Object, callback: Option<Callable>, stream: Value| match (
        callback,
        stream.as_resource(),
    ) {
        (Some(callback), _) => vm.call(&callback, [handle.into(), stream.clone(), room.into()]),
        (None, Some(stream)) => hathi_ext_files::read_all(vm, stream, room).map(Value::from),
        (None, None) => Ok(Value::NULL),
    };
    // SAFETY: libcurl passes the handle's data.
    match unsafe { with_channel(data, |settings| &settings.upload, read) }.as_ref().map(Value::view) {
        Some(View::Str(bytes)) => {
            // SAFETY: the buffer has this much room.
            unsafe { buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len().min(room)) };
            bytes.len().min(room)
        }
        Some(View::Int(code)) if code as usize == sys::CURL_READFUNC_PAUSE => sys::CURL_READFUNC_PAUSE,
        Some(View::Int(1..)) | None => sys::CURL_READFUNC_ABORT,
        Some(_) => 0,
    }
}

unsafe extern "C" fn on_debug(
    _: *mut sys::CURL,
    kind: sys::curl_infotype,
    start: *const c_char,
    length: usize,
    data: *mut c_void,
) -> c_int {
    // SAFETY: libcurl passes bytes of this length.
    let bytes = unsafe { bytes_at(start, length) };
    let report = |vm: &mut Vm, handle: &Object, callback: Option<Callable>, stream: Value| {
        if kind == sys::CURLINFO_HEADER_OUT {
            handle.state_mut::<CurlHandle>().sent_header = Some(Str::new(bytes));
        }
        let prefix =
            ["* ", "< ", "> "].get(kind as usize).filter(|_| !handle.state::<CurlHandle>().settings.keeps_sent_header);
        match (callback, prefix.map(|prefix| [prefix.as_bytes(), bytes].concat()), stream.as_resource()) {
            (Some(callback), ..) => vm.call(&callback, [handle.into(), i64::from(kind).into(), bytes.into()]).map(drop),
            (_, Some(line), Some(stream)) if !stream.is_closed() => hathi_ext_files::write(vm, stream, &line).map(drop),
            (_, line, _) => Ok(line.into_iter().for_each(|line| _ = std::io::stderr().write_all(&line))),
        }
    };
    // SAFETY: libcurl passes the handle's data.
    unsafe { with_channel(data, |settings| &settings.debug, report) };
    0
}

/// Calls a callback whose result is non-zero to abort the transfer.
///
/// # Safety
/// `data` is what [`Easy`] gave libcurl.
unsafe fn ask(data: *mut c_void, pick: fn(&Settings) -> &Channel, arguments: [Value; 4]) -> c_int {
    let run = |vm: &mut Vm, handle: &Object, callback: Option<Callable>, _| match callback {
        Some(callback) => {
            vm.call(&callback, [handle.into()].into_iter().chain(arguments)).and_then(|answer| vm.to_int(&answer))
        }
        None => Ok(0),
    };
    // SAFETY: the caller's contract.
    (unsafe { with_channel(data, pick, run) } != Some(0)).into()
}

unsafe extern "C" fn on_progress(
    data: *mut c_void,
    to_download: i64,
    downloaded: i64,
    to_upload: i64,
    uploaded: i64,
) -> c_int {
    // SAFETY: libcurl passes the handle's data.
    unsafe { ask(data, |settings| &settings.progress, [to_download, downloaded, to_upload, uploaded].map(Value::from)) }
}

unsafe extern "C" fn on_request(
    data: *mut c_void,
    remote: *const c_char,
    local: *const c_char,
    remote_port: c_int,
    local_port: c_int,
) -> c_int {
    // SAFETY: libcurl passes two strings, and the handle's data.
    unsafe {
        ask(
            data,
            |settings| &settings.before_request,
            [
                text_at(remote).into(),
                text_at(local).into(),
                i64::from(remote_port).into(),
                i64::from(local_port).into(),
            ],
        )
    }
}
