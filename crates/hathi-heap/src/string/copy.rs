//! Copying bytes.

/// As `ptr::copy_nonoverlapping`. Most strings are short, and for those two moves that may overlap are quicker than a call.
///
/// # Safety
/// `to` has room for the bytes, and is apart from them.
#[inline(always)]
pub(super) unsafe fn copy_bytes(bytes: &[u8], to: *mut u8) {
    #[inline(always)]
    unsafe fn ends<T>(bytes: &[u8], to: *mut u8) {
        for at in [0, bytes.len() - size_of::<T>()] {
            to.add(at).cast::<T>().write_unaligned(bytes.as_ptr().add(at).cast::<T>().read_unaligned());
        }
    }
    match bytes.len() {
        33.. => to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()),
        16.. => ends::<u128>(bytes, to),
        8.. => ends::<u64>(bytes, to),
        4.. => ends::<u32>(bytes, to),
        len @ 1.. => [0, len / 2, len - 1].into_iter().for_each(|at| to.add(at).write(bytes[at])),
        0 => {}
    }
}
