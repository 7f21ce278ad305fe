//! Memory for machine code, which is never writable and executable at once.
//!
//! Only the program's own thread runs the code, and it is that thread which adds to it, so a page can be writable for
//! a moment though it holds code that is in use.

use std::ffi::c_void;

const CHUNK_BYTES: usize = 4 << 20;
const ALIGNMENT: usize = 32;

unsafe extern "C" {
    /// From the C compiler's runtime.
    fn __clear_cache(start: *mut c_void, end: *mut c_void);
}

#[derive(Default)]
pub struct Pages {
    /// Each mapping and its size. The last is being filled.
    chunks: Vec<(*mut u8, usize)>,
    used: usize,
}

impl Pages {
    /// Gives the address of an executable copy, unless the system refuses.
    pub fn place(&mut self, code: &[u8]) -> Option<*const u8> {
        // SAFETY: this asks for a number.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        if self.chunks.last().is_none_or(|&(_, size)| self.used + code.len() > size) {
            let (size, flags) =
                (code.len().next_multiple_of(page).max(CHUNK_BYTES), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
            // SAFETY: a fresh anonymous mapping aliases nothing.
            let chunk = unsafe { libc::mmap(std::ptr::null_mut(), size, libc::PROT_NONE, flags, -1, 0) };
            self.chunks.push((Some(chunk).filter(|&chunk| chunk != libc::MAP_FAILED)?.cast(), size));
            self.used = 0;
        }
        let (chunk, first) = (self.chunks.last()?.0, self.used / page * page);
        // SAFETY: the code fits in the chunk, past all that is in use, and nothing runs there until it is executable again.
        unsafe {
            let protect = |rights| {
                (libc::mprotect(chunk.add(first).cast(), self.used + code.len() - first, rights) == 0).then_some(())
            };
            let start = chunk.add(self.used);
            protect(libc::PROT_READ | libc::PROT_WRITE)?;
            start.copy_from_nonoverlapping(code.as_ptr(), code.len());
            protect(libc::PROT_READ | libc::PROT_EXEC)?;
            __clear_cache(start.cast(), start.add(code.len()).cast());
            self.used = (self.used + code.len()).next_multiple_of(ALIGNMENT);
            Some(start)
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        for &(chunk, size) in &self.chunks {
            // SAFETY: whatever runs this code holds its generation, and so the pages.
            unsafe { libc::munmap(chunk.cast(), size) };
        }
    }
}
