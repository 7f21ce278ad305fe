//! How much a slice may do.

use std::time::{Duration, Instant};

/// The work between two looks at the clock.
const WORK_PER_LOOK: isize = 1024;

/// An allowance of work, counted in cells and edges, or of time.
pub struct Budget {
    work: isize,
    deadline: Option<Instant>,
}

impl Budget {
    pub const UNLIMITED: Budget = Budget { work: isize::MAX, deadline: None };

    pub fn work(work: usize) -> Budget {
        Budget { work: work as isize, deadline: None }
    }

    pub fn time(time: Duration) -> Budget {
        Budget { work: WORK_PER_LOOK, deadline: Some(Instant::now() + time) }
    }

    #[inline(always)]
    pub(super) fn spend(&mut self, work: usize) {
        self.work -= work as isize;
    }

    #[inline(always)]
    pub(super) fn remains(&mut self) -> bool {
        self.work > 0 || self.renew()
    }

    #[cold]
    fn renew(&mut self) -> bool {
        self.deadline = self.deadline.filter(|&deadline| Instant::now() < deadline);
        self.work = if self.deadline.is_some() { WORK_PER_LOOK } else { 0 };
        self.work > 0
    }
}
