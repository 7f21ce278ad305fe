//! A stack of cells that grows a page at a time, so that it is never copied or freed all at once.

use crate::alloc::{Handle, Scratch};

const PER_PAGE: usize = Scratch::SIZE / size_of::<Handle>();

pub(super) struct Worklist {
    pages: Vec<Scratch>,
    /// The start of the last page.
    top: *mut Handle,
    /// The entries in the last page; all earlier pages are full.
    len: usize,
    capacity: usize,
}

impl Worklist {
    pub const fn new() -> Worklist {
        Worklist { pages: Vec::new(), top: std::ptr::null_mut(), len: 0, capacity: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, handle: Handle) {
        if self.len == self.capacity {
            self.add_page();
        }
        // SAFETY: the last page has room.
        unsafe { self.top.add(self.len).write(handle) };
        self.len += 1;
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Handle> {
        if self.len == 0 {
            self.drop_page()?;
        }
        self.len -= 1;
        // SAFETY: that entry has been pushed.
        Some(unsafe { self.top.add(self.len).read() })
    }

    pub fn iter(&self) -> impl Iterator<Item = Handle> {
        self.pages.iter().flat_map(|page| {
            let start = page.as_ptr().cast::<Handle>();
            // SAFETY: those entries have been pushed.
            unsafe { std::slice::from_raw_parts(start, if start == self.top { self.len } else { PER_PAGE }) }
                .iter()
                .copied()
        })
    }

    #[cold]
    fn add_page(&mut self) {
        let page = Scratch::new();
        (self.top, self.len, self.capacity) = (page.as_ptr().cast(), 0, PER_PAGE);
        self.pages.push(page);
    }

    /// Goes back to the page before an empty one. The first page is kept.
    #[inline]
    fn drop_page(&mut self) -> Option<()> {
        let [.., before, _] = &self.pages[..] else { return None };
        (self.top, self.len) = (before.as_ptr().cast(), PER_PAGE);
        self.pages.pop().map(drop)
    }
}
