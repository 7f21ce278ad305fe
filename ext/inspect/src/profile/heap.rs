//! Where memory is allocated, and where what is still live was.

use std::cell::RefCell;

use hathi_vm::Observer;
use hathi_vm::hathi_heap::sampling::{self, Sample};
use hathi_vm::prelude::*;

use super::sites::{Measure, Sites};
use crate::triggers::Destination;

/// The mean distance between samples, in bytes. Each sample takes the program out of compiled code.
const INTERVAL: usize = 1 << 20;
const MEASURES: [Measure; 4] =
    [("alloc_objects", "count"), ("alloc_space", "bytes"), ("inuse_objects", "count"), ("inuse_space", "bytes")];

pub(crate) struct HeapProfile {
    destination: Destination,
    state: RefCell<State>,
}

struct State {
    sites: Sites,
    values: Vec<[f64; 4]>,
    /// The samples that may be live, with their stacks, by place.
    samples: hashbrown::HashMap<u64, (Sample, usize)>,
    is_written: bool,
}

/// The cells and the bytes that one sample stands for.
fn weight(sample: &Sample) -> (f64, f64) {
    let cells = -1.0 / (-(sample.size as f64) / INTERVAL as f64).exp_m1();
    (cells, cells * sample.size as f64)
}

impl HeapProfile {
    pub fn start(destination: Destination) -> HeapProfile {
        sampling::start(INTERVAL);
        let state = State { sites: Sites::new(), values: Vec::new(), samples: Default::default(), is_written: false };
        HeapProfile { destination, state: state.into() }
    }

    /// Writes the profile while the program still holds its memory.
    fn finish(&self, vm: &Vm) {
        self.interrupted(vm);
        let State { sites, values, samples, is_written } = &mut *self.state.borrow_mut();
        if std::mem::replace(is_written, true) {
            return;
        }
        for (sample, stack) in samples.values().filter(|(sample, _)| sample.is_live()) {
            values[*stack][2] += weight(sample).0;
            values[*stack][3] += weight(sample).1;
        }
        self.destination.write(|path| sites.write(path, MEASURES, (("space", "bytes"), INTERVAL as u64), values));
    }
}

impl Observer for HeapProfile {
    fn interrupted(&self, vm: &Vm) {
        let taken = sampling::take();
        if taken.is_empty() {
            return;
        }
        let State { sites, values, samples, .. } = &mut *self.state.borrow_mut();
        let stack = sites.current(vm);
        values.resize(values.len().max(stack + 1), [0.0; 4]);
        // Freed samples go before the table would grow. It is left half empty, so that this stays rare.
        if samples.len() + taken.len() > samples.capacity() {
            samples.retain(|_, (sample, _)| sample.is_live());
            samples.reserve(samples.len());
        }
        for sample in taken {
            values[stack][0] += weight(&sample).0;
            values[stack][1] += weight(&sample).1;
            samples.insert(sample.place(), (sample, stack));
        }
    }

    fn out_of_memory(&self, vm: &Vm) {
        self.finish(vm);
    }

    fn script_ended(&self, vm: &Vm) {
        self.finish(vm);
    }
}
