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
        len @ 1.. => {
            to.write(bytes[0]);
            to.add(len / 2).write(bytes[len / 2]);
            to.add(len - 1).write(bytes[len - 1]);
        }
        0 => {}
    }
}

/// Writes `total` bytes that repeat `bytes`.
///
/// # Safety
/// `to` has room for them, and is apart from `bytes`, of which there are from one to `total`.
pub(super) unsafe fn repeat_bytes(bytes: &[u8], to: *mut u8, total: usize) {
    if let [byte] = *bytes {
        return to.write_bytes(byte, total);
    }
    let mut done = 0;
    // Reading back what has just been written waits for the store, so the first copies come from the source.
    while done < total && done < 64 {
        copy_bytes(&bytes[..bytes.len().min(total - done)], to.add(done));
        done += bytes.len();
    }
    while done < total {
        let step = done.min(total - done);
        to.add(done).copy_from_nonoverlapping(to, step);
        done += step;
    }
}
