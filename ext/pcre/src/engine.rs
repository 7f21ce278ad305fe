//! A safe face on PCRE2.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::ops::Range;
use std::ptr::{self, NonNull};

use hathi_vm::prelude::Str;
use pcre2_sys::*;
use smallvec::SmallVec;

/// Why a match was given up; the values are those of `preg_last_error()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Internal = 1,
    BacktrackLimit,
    RecursionLimit,
    BadUtf8,
    BadUtf8Offset,
    JitStackLimit,
}

/// Compile options, as PCRE2's bits.
#[derive(Clone, Copy, Default)]
pub struct Options {
    pub main: u32,
    pub extra: u32,
}

/// The limits on a match, and the stack that compiled patterns run on.
pub struct Context {
    raw: NonNull<pcre2_match_context_8>,
    stack: *mut pcre2_jit_stack_8,
}

impl Default for Context {
    fn default() -> Self {
        // SAFETY: null asks for the default allocator, and for the machine stack if none could be made.
        unsafe {
            let raw = NonNull::new(pcre2_match_context_create_8(ptr::null_mut())).expect("a few bytes are free");
            let stack = pcre2_jit_stack_create_8(32 << 10, 192 << 10, ptr::null_mut());
            pcre2_jit_stack_assign_8(raw.as_ptr(), None, stack.cast());
            Self { raw, stack }
        }
    }
}

impl Context {
    pub fn set_limits(&self, backtrack: u32, depth: u32) {
        // SAFETY: the context is live, and no match is running: matches never call back.
        unsafe {
            pcre2_set_match_limit_8(self.raw.as_ptr(), backtrack);
            pcre2_set_depth_limit_8(self.raw.as_ptr(), depth);
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: both were made in `default` and are freed once; a null stack is ignored.
        unsafe {
            pcre2_match_context_free_8(self.raw.as_ptr());
            pcre2_jit_stack_free_8(self.stack);
        }
    }
}

/// Where each group of one match lies.
#[derive(Default)]
pub struct Groups(SmallVec<[[usize; 2]; 16]>);

impl Groups {
    /// One more than the number of the last group that took part.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn whole(&self) -> Range<usize> {
        self.0[0][0]..self.0[0][1]
    }

    #[inline]
    pub fn get(&self, group: usize) -> Option<Range<usize>> {
        self.0.get(group).filter(|[start, end]| start <= end && *start != usize::MAX).map(|&[start, end]| start..end)
    }
}

/// Whether a pattern for UTF-8 may search the text from this offset.
#[inline]
fn check_utf8(text: &Str, offset: usize) -> Result<(), Failure> {
    if offset > 0 && text.get(offset).is_some_and(|byte| byte & 0xc0 == 0x80) {
        return Err(Failure::BadUtf8Offset);
    }
    if text.is_utf8() { Ok(()) } else { Err(Failure::BadUtf8) }
}

pub struct Regex {
    code: NonNull<pcre2_code_8>,
    /// Reused by every match, which copies its result out before anything else can run.
    data: NonNull<pcre2_match_data_8>,
    /// The start and the end of each group, inside `data`.
    offsets: *const [usize; 2],
    is_jitted: bool,
    is_utf: bool,
}

impl Regex {
    /// Compiles `source`, or gives PCRE2's complaint and its offset.
    pub fn new(source: &[u8], options: Options, jit: bool) -> Result<Self, (String, usize)> {
        let (mut error, mut offset) = (0, 0);
        // `\C` could end a match inside a character, and `(*UTF)` turns UTF-8 on as the option does.
        let may_be_utf = options.main & PCRE2_UTF != 0 || source.starts_with(b"(*");
        let main = options.main | if may_be_utf { PCRE2_NEVER_BACKSLASH_C } else { 0 };
        // SAFETY: the source comes with its length, and each object is checked before it is used.
        let mut regex = unsafe {
            let context = pcre2_compile_context_create_8(ptr::null_mut());
            assert!(!context.is_null(), "a few bytes are free");
            pcre2_set_compile_extra_options_8(context, options.extra);
            let code = pcre2_compile_8(source.as_ptr(), source.len(), main, &mut error, &mut offset, context);
            pcre2_compile_context_free_8(context);
            let code = NonNull::new(code).ok_or_else(|| (error_message(error), offset))?;
            let data = NonNull::new(pcre2_match_data_create_from_pattern_8(code.as_ptr(), ptr::null_mut()));
            let is_jitted = jit && pcre2_jit_compile_8(code.as_ptr(), PCRE2_JIT_COMPLETE) == 0;
            let data = data.expect("a few bytes are free");
            Self { code, data, offsets: pcre2_get_ovector_pointer_8(data.as_ptr()).cast(), is_jitted, is_utf: false }
        };
        regex.is_utf = regex.number(PCRE2_INFO_ALLOPTIONS) & PCRE2_UTF != 0;
        // SAFETY: this item is a size.
        regex.is_jitted &= unsafe { regex.info::<usize>(PCRE2_INFO_JITSIZE, 0) } > 0;
        Ok(regex)
    }

    /// # Safety
    /// `T` is the type that PCRE2 documents for `item`.
    unsafe fn info<T>(&self, item: u32, mut value: T) -> T {
        // SAFETY: the code is live, and the caller vouches for the type.
        unsafe { pcre2_pattern_info_8(self.code.as_ptr(), item, (&raw mut value).cast::<c_void>()) };
        value
    }

    fn number(&self, item: u32) -> u32 {
        // SAFETY: callers in this module pass only items that are 32-bit numbers.
        unsafe { self.info(item, 0) }
    }

    /// The number of groups, the whole match included.
    pub fn group_count(&self) -> usize {
        self.number(PCRE2_INFO_CAPTURECOUNT) as usize + 1
    }

    /// The named groups and their numbers.
    pub fn names(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let (count, size) =
            (self.number(PCRE2_INFO_NAMECOUNT) as usize, self.number(PCRE2_INFO_NAMEENTRYSIZE) as usize);
        // SAFETY: the table lies in the code, and has `count` entries of `size` bytes.
        let table =
            unsafe { std::slice::from_raw_parts(self.info(PCRE2_INFO_NAMETABLE, ptr::dangling()), count * size) };
        table.chunks(size.max(1)).map(|entry: &[u8]| {
            let name = CStr::from_bytes_until_nul(&entry[2..]).unwrap_or_default();
            (u16::from_be_bytes([entry[0], entry[1]]).into(), name.to_bytes())
        })
    }

    /// The matches in `text` that start at `offset` or later.
    #[inline]
    pub fn matches<'a>(&'a self, text: &'a Str, offset: usize, context: &'a Context) -> Matches<'a> {
        let fitness = match self.is_utf {
            _ if offset > text.len() => Err(Failure::Internal),
            true => check_utf8(text, offset),
            false => Ok(()),
        };
        Matches { regex: self, bytes: text, fitness, context, offset, after_empty: false, groups: Groups::default() }
    }

    /// The name of the last `(*MARK)` that the latest match passed.
    pub fn mark(&self) -> Option<&[u8]> {
        // SAFETY: callers ask only after a match; a mark is a C string inside the code.
        unsafe {
            let mark = pcre2_get_mark_8(self.data.as_ptr());
            (!mark.is_null()).then(|| CStr::from_ptr(mark.cast()).to_bytes())
        }
    }
}

impl Drop for Regex {
    fn drop(&mut self) {
        // SAFETY: both were made in `new`, and are freed once.
        unsafe {
            pcre2_match_data_free_8(self.data.as_ptr());
            pcre2_code_free_8(self.code.as_ptr());
        }
    }
}

/// Walks the successive matches in a subject.
pub struct Matches<'a> {
    regex: &'a Regex,
    bytes: &'a [u8],
    /// Whether the subject and the first offset suit the pattern.
    fitness: Result<(), Failure>,
    context: &'a Context,
    offset: usize,
    /// The last match was empty, so an empty one may not follow at the same place.
    after_empty: bool,
    pub groups: Groups,
}

impl Matches<'_> {
    /// Finds the next match and leaves it in `groups`.
    #[inline]
    pub fn advance(&mut self) -> Result<bool, Failure> {
        self.fitness?;
        let (regex, bytes) = (self.regex, self.bytes);
        let (code, data, context) = (regex.code.as_ptr(), regex.data.as_ptr(), self.context.raw.as_ptr());
        let options = PCRE2_NO_UTF_CHECK | if self.after_empty { PCRE2_NOTEMPTY_ATSTART } else { 0 };
        let run = if regex.is_jitted { pcre2_jit_match_8 } else { pcre2_match_8 };
        // SAFETY: the subject is valid UTF-8 if the pattern needs it, and the offset is a boundary
        // within it: checked at first, and since then the end of a match, as `\C` is refused.
        let status = unsafe { run(code, bytes.as_ptr(), bytes.len(), self.offset, options, data, context) };
        let count = match status {
            1.. => status as usize,
            PCRE2_ERROR_NOMATCH => return Ok(false),
            PCRE2_ERROR_MATCHLIMIT => return Err(Failure::BacktrackLimit),
            PCRE2_ERROR_DEPTHLIMIT => return Err(Failure::RecursionLimit),
            PCRE2_ERROR_JIT_STACKLIMIT => return Err(Failure::JitStackLimit),
            _ => return Err(Failure::Internal),
        };
        // SAFETY: a positive status is the number of pairs that the match set.
        let pairs = unsafe { std::slice::from_raw_parts(regex.offsets, count) };
        let [start, end] = pairs[0];
        if start < self.offset || end < start {
            return Err(Failure::Internal);
        }
        self.groups.0.clear();
        // One wide load of what PCRE2 has just stored in two halves would stall.
        pairs.iter().for_each(|&[start, end]| self.groups.0.push([std::hint::black_box(start), end]));
        (self.offset, self.after_empty) = (end, start == end);
        Ok(true)
    }
}

fn error_message(code: i32) -> String {
    let mut buffer = [0; 256];
    // SAFETY: the buffer comes with its length.
    let length = unsafe { pcre2_get_error_message_8(code, buffer.as_mut_ptr(), buffer.len()) };
    String::from_utf8_lossy(&buffer[..length.max(0) as usize]).into_owned()
}

/// The library's version and its date.
pub fn version() -> String {
    let mut buffer = [0_u8; 64];
    // SAFETY: PCRE2 documents that 24 bytes hold the version.
    unsafe { pcre2_config_8(PCRE2_CONFIG_VERSION, buffer.as_mut_ptr().cast()) };
    CStr::from_bytes_until_nul(&buffer).unwrap_or_default().to_string_lossy().into_owned()
}
