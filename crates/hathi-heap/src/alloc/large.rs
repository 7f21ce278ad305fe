//! Cells with a mapping of their own, which grows without copying.
//!
//! A few freed mappings are kept, so that a program that makes one big string after another does
//! not fault their memory in each time.

use super::classes::MAX_SMALL;
use super::os::{self, OS_PAGE};
use super::{charge, memcheck, refund, sampling, segments};
use crate::cell::{CellPtr, Header, Kind, state};
use crate::memory;
use crate::table::{Table, heap_local, new_table};

const CACHED_MAPPINGS: usize = 32;
const CACHED_BYTES: usize = 64 << 20;
/// A cached mapping serves a request this many times smaller, leaving it room to grow.
const MAX_OVERSIZE: usize = 4;
/// A mapping this large takes the place of empty pages, which cannot serve it.
const DISPLACES_PAGES_FROM: usize = 4 << 20;

/// What lies before the cell.
#[repr(C, align(16))]
struct Prefix {
    mapped: usize,
    /// The bytes counted as used, this prefix included.
    charged: usize,
    /// The cell's key in [`Mappings::containers`] or [`Mappings::others`].
    serial: u64,
}

pub(super) const PREFIX: usize = size_of::<Prefix>();

struct Cached {
    address: *mut u8,
    size: usize,
    /// Whether it was already here when this decay period began.
    is_stale: bool,
}

struct Mappings {
    containers: Table<u64, CellPtr>,
    others: Table<u64, CellPtr>,
    last_serial: u64,
    /// The longest unused first.
    cache: Vec<Cached>,
    /// The bytes of all mappings, cached ones included.
    mapped: usize,
}

heap_local! {
    static MAPPINGS: Mappings = Mappings { containers: new_table(), others: new_table(), last_serial: 0, cache: Vec::new(), mapped: 0 };
}

fn with_mappings<T>(use_them: impl FnOnce(&mut Mappings) -> T) -> T {
    MAPPINGS.with(|mappings| use_them(&mut mappings.borrow_mut()))
}

#[inline]
fn prefix(cell: CellPtr) -> *mut Prefix {
    cell.address().wrapping_sub(PREFIX).cast()
}

fn charge_for(size: usize) -> usize {
    size.checked_add(PREFIX + OS_PAGE - 1).unwrap_or_else(|| memory::exhausted(size)) & !(OS_PAGE - 1)
}

impl Mappings {
    fn table_for(&mut self, kind: Kind) -> &mut Table<u64, CellPtr> {
        if kind.is_container() { &mut self.containers } else { &mut self.others }
    }

    fn best_fit(&self, size: usize) -> Option<usize> {
        let fits = |index: &usize| (size..=size.saturating_mul(MAX_OVERSIZE)).contains(&self.cache[*index].size);
        (0..self.cache.len()).rev().filter(fits).min_by_key(|&index| self.cache[index].size)
    }

    fn evict(&mut self, count: usize) -> usize {
        let mut bytes = 0;
        for cached in self.cache.drain(..count) {
            bytes += cached.size;
            // SAFETY: nothing uses a cached mapping.
            unsafe { os::unmap(cached.address, cached.size) };
        }
        self.mapped -= bytes;
        bytes
    }

    /// Accounts for `added` new bytes in a mapping.
    fn note_mapped(&mut self, size: usize, added: usize) {
        self.mapped += added;
        if size >= DISPLACES_PAGES_FROM {
            segments::purge(added);
        }
    }
}

#[inline(never)]
pub(super) fn allocate(kind: Kind, size: usize) -> CellPtr {
    let charged = charge_for(size);
    memory::note_growth(charged);
    charge(charged);
    with_mappings(|mappings| {
        let cached = mappings.best_fit(charged).map(|index| mappings.cache.remove(index));
        let (address, mapped) = cached.map(|cached| (cached.address, cached.size)).unwrap_or_else(|| {
            let address = os::map(charged);
            mappings.note_mapped(charged, charged);
            (address, charged)
        });
        memcheck::open(address, 0..charged);
        memcheck::close(address, charged..mapped);
        mappings.last_serial += 1;
        // SAFETY: the mapping is ours, and has room for the prefix and the cell.
        let cell = unsafe {
            address.cast::<Prefix>().write(Prefix { mapped, charged, serial: mappings.last_serial });
            address.add(PREFIX).cast::<Header>().write(Header::new(kind, 1, state::LARGE));
            CellPtr::new(address.add(PREFIX))
        };
        mappings.table_for(kind).insert(serial(cell), cell);
        sampled(cell)
    })
}

fn sampled(cell: CellPtr) -> CellPtr {
    if sampling::is_on() {
        sampling::note_large(cell);
    }
    cell
}

#[inline]
pub(super) fn size(cell: CellPtr) -> usize {
    // SAFETY: a large cell has a prefix.
    unsafe { (*prefix(cell)).charged - PREFIX }
}

/// Resizes a large cell, unless copying it to a new one is better.
///
/// # Safety
/// If this returns a pointer, only that is used afterwards.
pub(super) unsafe fn resize(cell: CellPtr, size: usize) -> Option<CellPtr> {
    let Prefix { mut mapped, charged: old_charge, serial } = prefix(cell).read();
    let charged = charge_for(size);
    let is_outgrown = charged > mapped;
    if size <= MAX_SMALL || (is_outgrown && with_mappings(|mappings| mappings.best_fit(charged).is_some())) {
        return None;
    }
    refund(old_charge);
    memory::note_growth(charged);
    charge(charged);
    let (mut address, kind) = (prefix(cell).cast::<u8>(), cell.kind);
    if is_outgrown || charged * MAX_OVERSIZE < mapped {
        address = os::remap(address, mapped, charged);
        with_mappings(|mappings| {
            mappings.mapped -= mapped.saturating_sub(charged);
            mappings.note_mapped(charged, charged.saturating_sub(mapped));
            mappings.table_for(kind).insert(serial, CellPtr::new(address.add(PREFIX)));
        });
        mapped = charged;
    }
    memcheck::open(address, old_charge..charged);
    memcheck::close(address, charged..mapped);
    address.cast::<Prefix>().write(Prefix { mapped, charged, serial });
    Some(sampled(CellPtr::new(address.add(PREFIX))))
}

/// # Safety
/// The cell is large, and is not used again.
#[inline(never)]
pub(super) unsafe fn free(cell: CellPtr) {
    let Prefix { mapped, charged, serial } = prefix(cell).read();
    refund(charged);
    with_mappings(|mappings| {
        mappings.table_for(cell.kind).remove(&serial);
        memcheck::close(prefix(cell).cast(), 0..mapped);
        let cached = Cached { address: prefix(cell).cast(), size: mapped, is_stale: false };
        // One that could never stay goes to the front, so that it alone is evicted.
        mappings.cache.insert(if mapped > CACHED_BYTES { 0 } else { mappings.cache.len() }, cached);
        while mappings.cache.len() > CACHED_MAPPINGS
            || mappings.cache.iter().map(|c| c.size).sum::<usize>() > CACHED_BYTES
        {
            mappings.evict(1);
        }
    });
}

/// The serial numbers of all large containers.
pub(super) fn containers() -> Vec<u64> {
    with_mappings(|mappings| mappings.containers.keys().copied().collect())
}

/// Every large cell, oldest first.
pub(crate) fn cells() -> Vec<CellPtr> {
    let mut cells: Vec<_> = with_mappings(|all| all.containers.values().chain(all.others.values()).copied().collect());
    cells.sort_unstable_by_key(|&cell| serial(cell));
    cells
}

pub(super) fn cell(serial: u64) -> Option<CellPtr> {
    container(serial).or_else(|| with_mappings(|mappings| mappings.others.get(&serial).copied()))
}

pub(crate) fn serial(cell: CellPtr) -> u64 {
    // SAFETY: a large cell has a prefix.
    unsafe { (*prefix(cell)).serial }
}

#[cold]
pub(super) fn container(serial: u64) -> Option<CellPtr> {
    with_mappings(|mappings| mappings.containers.get(&serial).copied())
}

pub(super) fn footprint() -> usize {
    with_mappings(|mappings| mappings.mapped)
}

pub(super) fn purge_cache() -> usize {
    with_mappings(|mappings| mappings.evict(mappings.cache.len()))
}

pub(super) fn decay() {
    with_mappings(|mappings| {
        mappings.evict(mappings.cache.iter().take_while(|cached| cached.is_stale).count());
        mappings.cache.iter_mut().for_each(|cached| cached.is_stale = true);
    });
}
