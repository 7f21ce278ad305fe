//! Size classes: steps of 8 bytes up to 512, then four to each doubling. Each size has one class for
//! containers and one for everything else.

use crate::cell::Kind;

pub(super) const MAX_SMALL: usize = 32 << 10;
const MAX_FINE: usize = 512;
const FINE_SIZES: usize = MAX_FINE / 8;
const SIZES: usize = FINE_SIZES + 4 * (MAX_SMALL / MAX_FINE).ilog2() as usize;
pub(super) const CLASSES: usize = 2 * SIZES;

/// The class for a cell of 1 to [`MAX_SMALL`] bytes.
#[inline(always)]
pub(super) fn class_for(size: usize, kind: Kind) -> usize {
    let last = size - 1;
    let step = if size <= MAX_FINE {
        last / 8
    } else {
        let magnitude = last.ilog2();
        FINE_SIZES + 4 * (magnitude - MAX_FINE.ilog2()) as usize + (last >> (magnitude - 2) & 3)
    };
    step + if kind.is_container() { SIZES } else { 0 }
}

pub(super) fn holds_containers(class: usize) -> bool {
    class >= SIZES
}

#[inline]
pub(super) fn block_size(class: usize) -> usize {
    match (class % SIZES).checked_sub(FINE_SIZES) {
        None => (class % SIZES + 1) * 8,
        Some(coarse) => (MAX_FINE / 4 * (5 + coarse % 4)) << (coarse / 4),
    }
}

#[test]
fn each_size_gets_the_smallest_class_that_fits() {
    for size in 9..=MAX_SMALL {
        let class = class_for(size, Kind::Array);
        assert!(class < CLASSES && holds_containers(class));
        assert!(block_size(class - 1) < size && size <= block_size(class), "{size}");
    }
}
