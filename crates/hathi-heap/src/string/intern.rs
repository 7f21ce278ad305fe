//! Interned strings: one uncounted cell for each content, never freed.

use hashbrown::HashTable;

use super::{BYTES, Head, Str, hash_bytes};
use crate::alloc;
use crate::table::heap_local;

heap_local! {
    static INTERNED: HashTable<Str> = HashTable::new();
}

/// The table takes its tags from the top bits of a 64-bit hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

impl Str {
    /// The static string with these bytes. It is never freed, so this is for names and literals.
    pub fn intern(bytes: &[u8]) -> Str {
        if bytes.len() <= 1 || bytes.len() > Str::MAX_LEN {
            return Str::new(bytes);
        }
        let hash = hash_bytes(bytes);
        INTERNED.with(|table| {
            let mut table = table.borrow_mut();
            let entry = table.entry(widen(hash), |string| **string == *bytes, |string| widen(string.hash_code()));
            entry.or_insert_with(|| new_static(bytes, hash)).get().clone()
        })
    }

    /// The interned string that equals this one.
    #[inline]
    pub fn interned(&self) -> Str {
        if self.is_interned() { self.clone() } else { Str::intern(self) }
    }

    /// The interned string with these bytes, if there is one already.
    pub fn find_interned(bytes: &[u8]) -> Option<Str> {
        if bytes.len() <= 1 {
            return Some(Str::new(bytes));
        }
        INTERNED.with(|table| table.borrow().find(widen(hash_bytes(bytes)), |string| **string == *bytes).cloned())
    }
}

fn new_static(bytes: &[u8], hash: u32) -> Str {
    let cell = alloc::allocate_static(BYTES + bytes.len());
    // SAFETY: the cell is new, with room for the head and the bytes.
    unsafe {
        cell.at::<Head>(0).write(Head::new_static(bytes.len() as u32, hash));
        cell.at::<u8>(BYTES).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
    }
    Str(cell)
}
