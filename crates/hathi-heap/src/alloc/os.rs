//! Memory from the operating system.
//!
//! Huge pages are not asked for. Where a virtual machine has to back one first, that fault takes over 4 ms.

use rustix::mm::{self, Advice, MapFlags, MremapFlags, ProtFlags};

use crate::memory;

pub(super) const OS_PAGE: usize = 4096;
/// Requests below this are assumed to succeed.
const WORTH_ASKING: usize = 256 << 20;

fn try_map(size: usize) -> Option<*mut u8> {
    let protection = ProtFlags::READ | ProtFlags::WRITE;
    // SAFETY: the system chooses an address that nothing uses.
    unsafe { mm::mmap_anonymous(std::ptr::null_mut(), size, protection, MapFlags::PRIVATE) }.ok().map(|at| at.cast())
}

pub(super) fn map(size: usize) -> *mut u8 {
    try_map(size).unwrap_or_else(|| memory::exhausted(size))
}

#[inline]
pub(crate) fn system_can_supply(size: usize) -> bool {
    // SAFETY: the trial mapping is ours alone.
    size < WORTH_ASKING || try_map(size).map(|address| unsafe { unmap(address, size) }).is_some()
}

/// A mapping whose address is a multiple of its size.
pub(super) fn map_aligned(size: usize) -> *mut u8 {
    let start = map(2 * size);
    let before = (start as usize).next_multiple_of(size) - start as usize;
    // SAFETY: only the ends of our own new mapping are given back.
    unsafe {
        unmap(start, before);
        unmap(start.add(before + size), size - before);
        start.add(before)
    }
}

/// # Safety
/// The range is mapped, and is not used again.
pub(super) unsafe fn unmap(address: *mut u8, size: usize) {
    if size > 0 {
        // Failing leaves the range mapped, which wastes it and does no other harm.
        let _ = mm::munmap(address.cast(), size);
    }
}

/// # Safety
/// The range is one whole mapping, and only the returned address is used afterwards.
pub(super) unsafe fn remap(address: *mut u8, size: usize, new_size: usize) -> *mut u8 {
    mm::mremap(address.cast(), size, new_size, MremapFlags::MAYMOVE)
        .unwrap_or_else(|_| memory::exhausted(new_size))
        .cast()
}

/// Has the system back a range now, which is quicker than a fault for each of its pages.
///
/// # Safety
/// The range is mapped.
pub(super) unsafe fn populate(address: *mut u8, size: usize) {
    // Failing, as before Linux 5.14, leaves that to the faults.
    let _ = mm::madvise(address.cast(), size, Advice::LinuxPopulateWrite);
}

/// Gives back the memory behind a range, which stays mapped.
///
/// # Safety
/// The range is mapped, and its content is not needed.
pub(super) unsafe fn purge(address: *mut u8, size: usize) {
    // Failing leaves the memory resident, which does no other harm.
    let _ = mm::madvise(address.cast(), size, Advice::LinuxDontNeed);
}
