//! Object ids. The one freed last is the next one used.

use std::cell::UnsafeCell;
use std::mem::{ManuallyDrop, offset_of};

/// The parts of a `Vec` of freed ids, laid out for machine code to take one from.
#[repr(C)]
struct Ids {
    list: *mut u32,
    count: usize,
    capacity: usize,
    highest: u32,
}

pub const ID_LIST: i32 = offset_of!(Ids, list) as i32;
pub const ID_COUNT: i32 = offset_of!(Ids, count) as i32;
/// A `u32`: the last id that was made, for when none is freed.
pub const ID_HIGHEST: i32 = offset_of!(Ids, highest) as i32;

thread_local! {
    static IDS: UnsafeCell<Ids> = const { UnsafeCell::new(Ids { list: std::ptr::dangling_mut(), count: 0, capacity: 0, highest: 0 }) };
}

pub fn ids_address() -> usize {
    IDS.with(|ids| ids.get().expose_provenance())
}

#[inline(always)]
fn with_ids<T>(use_them: impl FnOnce(&mut Ids) -> T) -> T {
    // SAFETY: no caller's closure reaches the ids again.
    IDS.with(|ids| use_them(unsafe { &mut *ids.get() }))
}

#[inline(always)]
pub(super) fn take_id() -> u32 {
    with_ids(|ids| {
        if ids.count == 0 {
            ids.highest += 1;
            return ids.highest;
        }
        ids.count -= 1;
        // SAFETY: the list had one more.
        unsafe { ids.list.add(ids.count).read() }
    })
}

/// Makes an id the next one to be used.
#[inline(always)]
pub extern "C" fn give_back_id(id: u32) {
    with_ids(|ids| {
        if id == ids.highest && ids.count == 0 {
            return ids.highest -= 1;
        }
        if ids.count == ids.capacity {
            ids.grow();
        }
        // SAFETY: the list has room for one more.
        unsafe { ids.list.add(ids.count).write(id) };
        ids.count += 1;
    });
}

impl super::Object {
    /// Starts again from 1 if no object is alive, and says whether it has.
    pub fn restart_ids() -> bool {
        with_ids(|ids| (ids.count == ids.highest as usize).then(|| (ids.count, ids.highest) = (0, 0)).is_some())
    }
}

impl Ids {
    #[cold]
    fn grow(&mut self) {
        // SAFETY: these are the parts of a `Vec`, and are replaced.
        let mut list = ManuallyDrop::new(unsafe { Vec::from_raw_parts(self.list, self.count, self.capacity) });
        list.reserve(1);
        (self.list, self.capacity) = (list.as_mut_ptr(), list.capacity());
    }
}
