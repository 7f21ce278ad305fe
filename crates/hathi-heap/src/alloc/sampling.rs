//! Sampling allocations, with no test in the allocator's fast path.
//!
//! While sampling, each class allocates from a *stand-in*: a descriptor that belongs to no page, and that is handed
//! free blocks a batch at a time. Freed blocks go back to their real page, so a batch runs out after just as many
//! allocations as it has blocks, and the slow path cuts it to end where the next sample falls.
//!
//! The distances between samples are exponential, in bytes, so a cell of `size` bytes is taken with probability
//! `1 - exp(-size / interval)` whatever the pattern of allocation.

use std::cell::Cell;

use super::classes::{self, CLASSES};
use super::segments::Page;
use super::{Handle, pages};
use crate::Interrupt;
use crate::cell::{CellPtr, Kind, state};
use crate::table::heap_local;

/// A cell that was sampled.
pub struct Sample {
    handle: Handle,
    pub size: usize,
}

impl Sample {
    /// Equal for two samples only if the earlier one's cell has been freed or resized.
    pub fn place(&self) -> u64 {
        self.handle.bits()
    }

    /// Whether the cell is still allocated. Only the latest sample of a [place](Sample::place) may be asked.
    pub fn is_live(&self) -> bool {
        self.handle.find().is_some_and(|cell| cell.kind != Kind::Free && cell.has_state(state::SAMPLED))
    }
}

struct Class {
    stand_in: &'static Page,
    /// The real page that batches come from.
    page: &'static Page,
    /// How many blocks to hand out before the next sample.
    countdown: usize,
}

struct Sampler {
    interval: f64,
    random: u64,
    classes: Vec<Class>,
    samples: Vec<Sample>,
    /// The last small sample, whose header had not been written when it was taken.
    unmarked: Option<Handle>,
}

thread_local! {
    static IS_ON: Cell<bool> = const { Cell::new(false) };
}

heap_local! {
    static SAMPLER: Sampler =
        Sampler { interval: 0.0, random: 1, classes: Vec::new(), samples: Vec::new(), unmarked: None };
}

#[inline(always)]
pub(super) fn is_on() -> bool {
    IS_ON.get()
}

/// From now on samples about one allocation in every `interval` bytes. Each raises [`Interrupt::Observation`].
pub fn start(interval: usize) {
    SAMPLER.with(|sampler| {
        let sampler = &mut *sampler.borrow_mut();
        sampler.interval = interval as f64;
        if IS_ON.replace(true) {
            return;
        }
        for class in 0..CLASSES {
            let stand_in = Box::leak(Box::new(Page::empty()));
            stand_in.block_size.set(classes::block_size(class) as u32);
            let countdown = sampler.distance() / stand_in.block_size();
            sampler.classes.push(Class { stand_in, page: pages::replace_current(class, stand_in), countdown });
        }
    });
}

/// The samples since the last call, oldest first.
pub fn take() -> Vec<Sample> {
    SAMPLER.with(|sampler| {
        let sampler = &mut *sampler.borrow_mut();
        sampler.mark();
        std::mem::take(&mut sampler.samples)
    })
}

impl Sampler {
    /// The bytes up to the next sample.
    fn distance(&mut self) -> usize {
        self.random = self.random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let uniform = ((self.random >> 11) + 1) as f64 / (1u64 << 53) as f64;
        (-uniform.ln() * self.interval) as usize
    }

    /// A freed block cannot be used again before the next batch, so what is found here is the sample or free.
    fn mark(&mut self) {
        if let Some(cell) = self.unmarked.take().and_then(Handle::find).filter(|cell| cell.kind != Kind::Free) {
            cell.set_state(state::SAMPLED, true);
        }
    }

    fn add(&mut self, handle: Handle, size: usize) {
        self.samples.push(Sample { handle, size });
        Interrupt::Observation.raise();
    }
}

/// Gives a class's stand-in its next batch.
pub(super) fn refill(class: usize) -> &'static Page {
    SAMPLER.with(|sampler| {
        let sampler = &mut *sampler.borrow_mut();
        sampler.mark();
        let Class { stand_in, page, countdown } = &mut sampler.classes[class];
        *page = pages::page_for_batch(class, page);
        let (stand_in, is_sample) = (*stand_in, *countdown == 0);
        let (batch, len) = pages::take_batch(page, (*countdown).max(1));
        stand_in.free.set(batch);
        stand_in.used.set(0);
        if is_sample {
            sampler.classes[class].countdown = sampler.distance() / stand_in.block_size();
            sampler.unmarked = Some(Handle::small(batch));
            sampler.add(Handle::small(batch), stand_in.block_size());
        } else {
            *countdown -= len;
        }
        stand_in
    })
}

/// A large cell has been made, or given a new size.
#[cold]
pub(super) fn note_large(cell: CellPtr) {
    SAMPLER.with(|sampler| {
        let sampler = &mut *sampler.borrow_mut();
        let size = super::charge_of(cell);
        cell.set_state(state::SAMPLED, sampler.distance() < size);
        if cell.has_state(state::SAMPLED) {
            sampler.add(Handle::of(cell), size);
        }
    });
}
