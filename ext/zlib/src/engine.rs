//! A safe face on zlib's streams.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};

use hathi_vm::hathi_heap::memory;
use libz_sys::*;

/// How to compress. `window` is the logarithm of its size: negative for raw data, and 16 more for gzip.
#[derive(Clone, Copy)]
pub struct Settings {
    pub window: i32,
    pub level: i32,
    pub memory: i32,
    pub strategy: i32,
}

impl Settings {
    pub fn new(window: i64, level: i64) -> Self {
        Self { window: window as i32, level: level as i32, memory: 9, strategy: Z_DEFAULT_STRATEGY }
    }
}

/// One of zlib's `Z_*` flush modes.
#[derive(Clone, Copy, PartialEq)]
pub struct Flush(pub(crate) i32);

impl Flush {
    pub const NONE: Self = Self(Z_NO_FLUSH);
    pub const SYNC: Self = Self(Z_SYNC_FLUSH);
    pub const FINISH: Self = Self(Z_FINISH);
}

pub struct Engine {
    /// Boxed, because zlib's state points back at it.
    stream: Box<z_stream>,
    compresses: bool,
    dictionary: Vec<u8>,
    /// zlib's latest answer.
    pub status: i32,
}

unsafe extern "C" fn allocate(_: *mut c_void, count: u32, size: u32) -> *mut c_void {
    // SAFETY: `calloc` takes any sizes.
    unsafe { libc::calloc(count as usize, size as usize) }
}

unsafe extern "C" fn release(_: *mut c_void, block: *mut c_void) {
    // SAFETY: zlib frees only what `allocate` gave it.
    unsafe { libc::free(block) }
}

pub fn version() -> &'static str {
    // SAFETY: the version is a static C string.
    unsafe { CStr::from_ptr(zlibVersion()) }.to_str().unwrap_or_default()
}

impl Engine {
    pub fn compressor(settings: Settings, dictionary: &[u8]) -> Option<Self> {
        Self::new(true, settings, dictionary)
    }

    /// With 32 added to the window, it takes a zlib or a gzip header.
    pub fn decompressor(window: i64, dictionary: &[u8]) -> Option<Self> {
        Self::new(false, Settings::new(window, 0), dictionary)
    }

    fn new(
        compresses: bool,
        Settings { window, level, memory, strategy }: Settings,
        dictionary: &[u8],
    ) -> Option<Self> {
        let (mut stream, size) = (Box::<z_stream>::new_zeroed(), size_of::<z_stream>() as i32);
        let raw = stream.as_mut_ptr();
        // SAFETY: zero is valid for every field but the two functions, which are set first. The dictionary is copied.
        unsafe {
            (&raw mut (*raw).zalloc).write(allocate);
            (&raw mut (*raw).zfree).write(release);
            let status = match compresses {
                true => deflateInit2_(raw, level, Z_DEFLATED, window, memory, strategy, zlibVersion(), size),
                false => inflateInit2_(raw, window, zlibVersion(), size),
            };
            if status == Z_OK && !dictionary.is_empty() && (compresses || window < 0) {
                let set = if compresses { deflateSetDictionary } else { inflateSetDictionary };
                set(raw, dictionary.as_ptr(), dictionary.len() as u32);
            }
            (status == Z_OK).then(|| Self {
                stream: stream.assume_init(),
                compresses,
                dictionary: dictionary.into(),
                status,
            })
        }
    }

    pub fn has_ended(&self) -> bool {
        self.status == Z_STREAM_END
    }

    /// How much input the current stream has taken.
    pub fn consumed(&self) -> usize {
        self.stream.total_in as usize
    }

    /// Begins another stream with the same settings.
    pub fn restart(&mut self) {
        // SAFETY: the stream was initialised in this direction.
        self.status =
            unsafe { if self.compresses { deflateReset(&mut *self.stream) } else { inflateReset(&mut *self.stream) } };
    }

    /// Feeds `input` up to the end of the stream, and returns at most `limit` bytes that come of it, or zlib's complaint.
    pub fn run(&mut self, input: &[u8], flush: Flush, limit: usize) -> Result<Vec<u8>, &'static str> {
        const STEP: usize = 1 << 15;
        let (mut out, limit) = (Vec::new(), limit.min(memory::headroom()));
        (self.stream.next_in, self.stream.avail_in) = (input.as_ptr().cast_mut(), input.len() as u32);
        loop {
            let (start, stream) = (out.len(), &mut *self.stream);
            out.resize(start + STEP, 0);
            (stream.next_out, stream.avail_out) = (out[start..].as_mut_ptr(), STEP as u32);
            // SAFETY: both buffers were just set, with their lengths, and outlive the calls; zlib only reads the input.
            self.status = unsafe {
                match if self.compresses { deflate(stream, flush.0) } else { inflate(stream, flush.0) } {
                    Z_NEED_DICT if !self.dictionary.is_empty() => {
                        match inflateSetDictionary(stream, self.dictionary.as_ptr(), self.dictionary.len() as u32) {
                            Z_OK => inflate(stream, flush.0),
                            _ => return Err("Dictionary does not match expected dictionary (incorrect adler32 hash)"),
                        }
                    }
                    status => status,
                }
            };
            out.truncate(start + STEP - stream.avail_out as usize);
            match self.status {
                _ if out.len() > limit => return Err("insufficient memory"),
                Z_OK | Z_BUF_ERROR if stream.avail_out == 0 => {}
                Z_OK | Z_BUF_ERROR | Z_STREAM_END => return Ok(out),
                Z_NEED_DICT => return Err("need dictionary"),
                _ => return Err("data error"),
            }
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // SAFETY: the stream was initialised in this direction, and is ended once.
        unsafe { if self.compresses { deflateEnd(&mut *self.stream) } else { inflateEnd(&mut *self.stream) } };
    }
}
