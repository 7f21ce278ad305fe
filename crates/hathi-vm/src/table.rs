//! Tables of named things, in the order they were added.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use hashbrown::HashTable;
use hathi_heap::{Str, hash_bytes, same_bytes};

/// Names and what they name. Lookups reuse a [`Str`]'s cached hash.
#[derive(Clone)]
pub struct Table<T> {
    entries: Vec<(Str, T)>,
    index: HashTable<u32>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table { entries: Vec::new(), index: HashTable::new() }
    }
}

/// Spreads a string's hash over the high bits too, which the index reads.
fn spread(hash: impl Into<u64>) -> u64 {
    hash.into().wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// An interned name in lower case.
#[inline]
pub(crate) fn lower_cased(name: &Str) -> Str {
    const KEPT: usize = 512;
    /// A name's address, and the result. Interned strings are never freed, so this needs no dropping.
    type Entry = (usize, ManuallyDrop<Str>);
    thread_local! {
        static RECENT: [Cell<Option<Entry>>; KEPT] = const { [const { Cell::new(None) }; KEPT] };
    }
    RECENT.with(|recent| {
        let entry = &recent[name.hash_code() as usize % KEPT];
        let known = entry.take().filter(|(address, _)| *address == name.address());
        let lower =
            known.map_or_else(|| ManuallyDrop::new(Str::intern(&name.to_ascii_lowercase())), |(_, lower)| lower);
        entry.set(Some((name.address(), lower.clone())));
        ManuallyDrop::into_inner(lower)
    })
}

impl<T> Table<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Table { entries: Vec::with_capacity(capacity), index: HashTable::with_capacity(capacity) }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Where the name stands in the order.
    pub fn position(&self, name: &[u8]) -> Option<usize> {
        self.index
            .find(spread(hash_bytes(name)), |&at| same_bytes(&self.entries[at as usize].0, name))
            .map(|&at| at as usize)
    }

    pub fn get(&self, name: &[u8]) -> Option<&T> {
        self.position(name).map(|at| &self.entries[at].1)
    }

    pub fn get_mut(&mut self, name: &[u8]) -> Option<&mut T> {
        self.position(name).map(|at| &mut self.entries[at].1)
    }

    #[inline]
    pub fn get_str(&self, name: &Str) -> Option<&T> {
        let at = self.index.find(spread(name.hash_code()), |&at| self.entries[at as usize].0 == *name)?;
        Some(&self.entries[*at as usize].1)
    }

    /// Looks a name up in a table of lower-cased names.
    pub fn get_folded(&self, name: &[u8]) -> Option<&T> {
        if !name.iter().fold(false, |found, byte| found | byte.is_ascii_uppercase()) {
            return self.get(name);
        }
        let mut buffer = [0; 128];
        let Some(folded) = buffer.get_mut(..name.len()) else { return self.get(&name.to_ascii_lowercase()) };
        folded.iter_mut().zip(name).for_each(|(to, from)| *to = from.to_ascii_lowercase());
        self.get(folded)
    }

    /// As [`Table::get_folded`], and quicker for a literal or a declared name.
    #[inline]
    pub fn get_folded_str(&self, name: &Str) -> Option<&T> {
        if name.is_interned() { self.get_str(&lower_cased(name)) } else { self.get_folded(name) }
    }

    /// Adds an entry, or replaces one where it stands.
    pub fn insert(&mut self, name: Str, value: T) -> Option<T> {
        if let Some(&at) = self.index.find(spread(name.hash_code()), |&at| self.entries[at as usize].0 == name) {
            return Some(std::mem::replace(&mut self.entries[at as usize].1, value));
        }
        let entries = &self.entries;
        self.index.insert_unique(spread(name.hash_code()), entries.len() as u32, |&at| {
            spread(entries[at as usize].0.hash_code())
        });
        self.entries.push((name, value));
        None
    }

    /// Takes time in proportion to the table's size.
    pub fn remove(&mut self, name: &[u8]) -> Option<T> {
        let removed = self.position(name)?;
        self.index.retain(|at| {
            let keep = *at as usize != removed;
            *at -= u32::from(*at as usize > removed);
            keep
        });
        Some(self.entries.remove(removed).1)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&Str, &T)> + ExactSizeIterator {
        self.entries.iter().map(|(name, value)| (name, value))
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &T> + ExactSizeIterator {
        self.entries.iter().map(|(_, value)| value)
    }
}
