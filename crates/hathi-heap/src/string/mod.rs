//! Strings of bytes.
//!
//! ```text
//! | header | length (u32) | hash and UTF-8 bit (u32, 0 until needed) | bytes ...
//! ```
//!
//! A string's capacity is whatever its block has room for. Every static string is interned, so two
//! static strings are equal only if they are the same cell.

mod buffer;
mod checked;
mod copy;
mod intern;
mod short;
mod shown;

use std::borrow::Borrow;
use std::cell::Cell;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::mem::MaybeUninit;
use std::ops::Deref;

pub use buffer::StrBuf;
pub use short::same_bytes;
pub use shown::{Shown, message_bytes};

use crate::cell::{CellPtr, Header, Kind, StaticCell};
use crate::{OutOfMemory, alloc, memory};

#[repr(C)]
struct Head {
    header: Header,
    len: Cell<u32>,
    hash: Cell<u32>,
}

const BYTES: usize = size_of::<Head>();

impl Head {
    const fn new_static(len: u32, hash: u32) -> Head {
        Head { header: Header::new(Kind::Str, 0, 0), len: Cell::new(len), hash: Cell::new(hash) }
    }
}

#[repr(C)]
struct OneByte(Head, u8);

static EMPTY: StaticCell<Head> = StaticCell(Head::new_static(0, EMPTY_HASH));
static ONE_BYTE: [StaticCell<OneByte>; 256] = {
    let mut strings = [const { StaticCell(OneByte(Head::new_static(0, 0), 0)) }; 256];
    let mut byte = 0;
    while byte < 256 {
        strings[byte] = StaticCell(OneByte(Head::new_static(1, byte_hash(byte as u8)), byte as u8));
        byte += 1;
    }
    strings
};

/// The offset of a string's length, a `u32`.
pub const STRING_LENGTH: i32 = std::mem::offset_of!(Head, len) as i32;
pub const STRING_BYTES: i32 = BYTES as i32;

/// The address of the string of the zero byte, and the distance to that of each next byte.
pub fn one_byte_strings() -> (usize, usize) {
    (ONE_BYTE.as_ptr().expose_provenance(), size_of::<OneByte>())
}

/// Set in every hash.
const HASHED: u32 = 1 << 31;
/// Clear in every hash. A head has it beside the hash, or without one, once the bytes have proved to be UTF-8.
const VALID_UTF8: u32 = 1 << 30;
const EMPTY_HASH: u32 = HASHED;

const fn byte_hash(byte: u8) -> u32 {
    (byte as u32).wrapping_mul(0x9E37_79B1) & !VALID_UTF8 | HASHED
}

/// The seeded hash of a string. It is never zero.
#[inline]
pub fn hash_bytes(bytes: &[u8]) -> u32 {
    match *bytes {
        [] => EMPTY_HASH,
        [byte] => byte_hash(byte),
        _ => {
            let mut hasher = foldhash::fast::FoldHasher::with_seed(0, foldhash::SharedSeed::global_random());
            hasher.write(bytes);
            let hash = hasher.finish();
            (hash ^ hash >> 32) as u32 & !VALID_UTF8 | HASHED
        }
    }
}

/// A PHP string: counted, and copied when written while shared.
#[repr(transparent)]
pub struct Str(CellPtr);

impl Str {
    pub const MAX_LEN: usize = u32::MAX as usize;

    #[inline]
    pub fn new(bytes: &[u8]) -> Str {
        Str::new_inlined(bytes)
    }

    /// [`Str::new`] with no call, for a loop that does little else.
    #[inline(always)]
    pub fn new_inlined(bytes: &[u8]) -> Str {
        match *bytes {
            [] => Str::empty(),
            [byte] => Str::byte(byte),
            _ => {
                let mut string = Str::with_room(bytes.len());
                // SAFETY: the string is new, with room for the bytes.
                unsafe { string.append_in_place(bytes) };
                string
            }
        }
    }

    #[inline(always)]
    pub const fn empty() -> Str {
        Str(EMPTY.cell())
    }

    #[inline(always)]
    pub fn byte(byte: u8) -> Str {
        Str(ONE_BYTE[usize::from(byte)].cell())
    }

    /// The decimal form of an integer.
    #[inline]
    pub fn from_int(int: i64) -> Str {
        match short::short_decimal(int) {
            Some(([digit, ..], 1)) => Str::byte(digit),
            Some((digits, len)) => {
                let string = Str::with_room(digits.len());
                // SAFETY: the string is new, with room for the whole word.
                unsafe { string.0.at::<[u8; 8]>(BYTES).write(digits) };
                string.set_len(len);
                string
            }
            None => Str::from(itoa::Buffer::new().format(int)),
        }
    }

    /// The string of what `convert` gives for each byte.
    #[inline(always)]
    pub fn mapped<const N: usize>(bytes: &[u8], mut convert: impl FnMut(u8) -> [u8; N]) -> Result<Str, OutOfMemory> {
        match *bytes {
            [] => return Ok(Str::empty()),
            [byte] => return Ok(Str::new(&convert(byte))),
            _ => {}
        }
        let string = Str::try_with_room(bytes.len().saturating_mul(N))?;
        // SAFETY: the string is new, with room for `N` bytes for each.
        let room = unsafe { std::slice::from_raw_parts_mut(string.0.at::<MaybeUninit<[u8; N]>>(BYTES), bytes.len()) };
        room.iter_mut().zip(bytes).for_each(|(to, &from)| _ = to.write(convert(from)));
        string.set_len(bytes.len() * N);
        Ok(string)
    }

    /// Joins the parts in one allocation.
    #[inline]
    pub fn concat(parts: &[&[u8]]) -> Result<Str, OutOfMemory> {
        let mut string = Str::try_with_room(parts.iter().map(|part| part.len()).sum())?;
        for part in parts {
            // SAFETY: the string is new, with room for all the parts.
            unsafe { string.append_in_place(part) };
        }
        Ok(string)
    }

    pub fn repeat(&self, times: usize) -> Result<Str, OutOfMemory> {
        let len = self.len().saturating_mul(times);
        if len == 0 {
            return Ok(Str::empty());
        }
        let mut buffer = StrBuf::try_with_capacity(len)?;
        buffer.push_repeated(self, times);
        Ok(buffer.finish())
    }

    #[inline(always)]
    fn try_with_room(room: usize) -> Result<Str, OutOfMemory> {
        check_room(room, room)?;
        Ok(Str::with_room(room))
    }

    /// An empty, unshared string with room for that many bytes.
    #[inline(always)]
    fn with_room(room: usize) -> Str {
        if room > Str::MAX_LEN {
            memory::exhausted(room);
        }
        let string = Str(alloc::allocate(Kind::Str, BYTES + room));
        string.set_len(0);
        string
    }

    #[inline(always)]
    pub(crate) fn cell(&self) -> CellPtr {
        self.0
    }

    #[inline(always)]
    fn head(&self) -> &Head {
        // SAFETY: a string's cell starts with its head.
        unsafe { &*self.0.at(0) }
    }

    #[inline(always)]
    fn set_len(&self, len: usize) {
        self.head().len.set(len as u32);
        self.head().hash.set(0);
    }

    #[inline(always)]
    fn capacity(&self) -> usize {
        (alloc::size_of_cell(self.0) - BYTES).min(Str::MAX_LEN)
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: the first `len` bytes are initialised, and change only through `&mut self`.
        unsafe { std::slice::from_raw_parts(self.0.at(BYTES), self.head().len.get() as usize) }
    }

    /// Whether the string is interned, and so uncounted.
    #[inline(always)]
    pub fn is_interned(&self) -> bool {
        self.0.is_static()
    }

    /// Whether both are the same cell, which decides equality if both are interned.
    #[inline(always)]
    pub fn ptr_eq(&self, other: &Str) -> bool {
        self.0 == other.0
    }

    /// The cell's address, which identifies an interned string.
    #[inline(always)]
    pub fn address(&self) -> usize {
        self.0.address() as usize
    }

    /// The string's hash, computed once.
    #[inline(always)]
    pub fn hash_code(&self) -> u32 {
        self.known_hash().unwrap_or_else(|| self.compute_hash())
    }

    #[inline(always)]
    pub(crate) fn known_hash(&self) -> Option<u32> {
        Some(self.head().hash.get() & !VALID_UTF8).filter(|&hash| hash != 0)
    }

    fn compute_hash(&self) -> u32 {
        let hash = hash_bytes(self);
        self.head().hash.set(self.head().hash.get() | hash);
        hash
    }

    /// Whether the bytes are UTF-8. A yes is remembered, since a scanner asks about one text many times.
    #[inline]
    pub fn is_utf8(&self) -> bool {
        let known = &self.head().hash;
        if known.get() & VALID_UTF8 != 0 {
            return true;
        }
        let is_valid = self.len() < 64 && self.is_ascii() || simdutf8::basic::from_utf8(self).is_ok();
        // Shorter strings are shared between threads.
        if is_valid && self.len() > 1 {
            known.set(known.get() | VALID_UTF8);
        }
        is_valid
    }

    /// Appends in place when the string is unshared.
    #[inline]
    pub fn append(&mut self, bytes: &[u8]) -> Result<(), OutOfMemory> {
        let len = self.len() + bytes.len();
        if self.0.count.get() != 1 || len > self.capacity() {
            self.make_room(len)?;
        }
        // SAFETY: the string is unshared and has the room.
        unsafe { self.append_in_place(bytes) };
        Ok(())
    }

    /// # Safety
    /// The string is unshared, and has room for the bytes.
    #[inline(always)]
    unsafe fn append_in_place(&mut self, bytes: &[u8]) {
        let len = self.head().len.get() as usize;
        self.set_len(len + bytes.len());
        copy::copy_bytes(bytes, self.0.at(BYTES + len));
    }

    /// Makes the string unshared, with room for `len` bytes in all.
    #[inline(never)]
    fn make_room(&mut self, len: usize) -> Result<(), OutOfMemory> {
        if self.0.count.get() != 1 {
            let mut copy = Str::try_with_room(len)?;
            // SAFETY: the copy is new, and `len` is at least the old length.
            unsafe { copy.append_in_place(self) };
            *self = copy;
        } else if len > self.capacity() {
            check_room(len, len - self.capacity())?;
            self.grow(len);
        }
        Ok(())
    }

    /// Grows an unshared string to hold `len` bytes, with slack as far as the limit allows.
    fn grow(&mut self, len: usize) {
        if len > Str::MAX_LEN {
            memory::exhausted(len);
        }
        let slack = if self.len() < 4096 { self.len() + 16 } else { (self.len() / 2).min(memory::headroom() / 4) };
        // SAFETY: the string is unshared, and its only pointer is replaced.
        self.0 = unsafe { alloc::resize(self.0, BYTES + self.len(), BYTES + len.max(self.len() + slack)) };
    }

    /// The bytes, to change in place. A shared string is copied first.
    pub fn make_mut(&mut self) -> Result<&mut [u8], OutOfMemory> {
        let len = self.len();
        self.make_room(len)?;
        self.set_len(len);
        // SAFETY: the string is unshared, and borrowed for as long as the bytes.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.0.at(BYTES), len) })
    }

    /// Writes one byte, padding the string with spaces if it is too short.
    pub fn set_byte(&mut self, offset: usize, byte: u8) -> Result<(), OutOfMemory> {
        let len = self.len();
        if offset >= len {
            self.make_room(offset.saturating_add(1))?;
            // SAFETY: the string is unshared and has the room.
            unsafe { self.0.at::<u8>(BYTES + len).write_bytes(b' ', offset + 1 - len) };
            self.set_len(offset + 1);
        }
        self.make_mut()?[offset] = byte;
        Ok(())
    }
}

/// Checks that a string may have `len` bytes, of which `added` are new to the heap.
#[inline(always)]
fn check_room(len: usize, added: usize) -> Result<(), OutOfMemory> {
    if len > Str::MAX_LEN {
        return Err(OutOfMemory::new(len.saturating_add(BYTES)));
    }
    memory::check(added).map_err(|_| OutOfMemory::new(len + BYTES))
}

impl Clone for Str {
    #[inline(always)]
    fn clone(&self) -> Str {
        self.0.retain();
        Str(self.0)
    }
}

impl Drop for Str {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.0.is_static() {
            // SAFETY: the handle owns a count.
            unsafe { self.0.release() };
        }
    }
}

impl Default for Str {
    #[inline]
    fn default() -> Str {
        Str::empty()
    }
}

impl Deref for Str {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl AsRef<[u8]> for Str {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Borrow<[u8]> for Str {
    #[inline]
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl PartialEq for Str {
    #[inline]
    fn eq(&self, other: &Str) -> bool {
        self.ptr_eq(other)
            || (self.len() == other.len() && !(self.is_interned() && other.is_interned()) && same_bytes(self, other))
    }
}

impl Eq for Str {}

impl PartialEq<str> for Str {
    #[inline]
    fn eq(&self, other: &str) -> bool {
        **self == *other.as_bytes()
    }
}

impl PartialEq<&str> for Str {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        *self == **other
    }
}

impl PartialOrd for Str {
    #[inline]
    fn partial_cmp(&self, other: &Str) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Str {
    #[inline]
    fn cmp(&self, other: &Str) -> Ordering {
        self.as_bytes().cmp(other.as_bytes())
    }
}

/// Hashes as the bytes do, so that a table keyed by `Str` can be searched with `&[u8]`.
impl Hash for Str {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.as_bytes().hash(hasher);
    }
}

macro_rules! str_from {
    ($($type:ty),*) => {$(
        impl From<$type> for Str {
            #[inline]
            fn from(bytes: $type) -> Str {
                Str::new(bytes.as_ref())
            }
        }
    )*};
}

str_from!(&[u8], &str, String, Vec<u8>);
