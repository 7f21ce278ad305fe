//! Sampling profiles, in pprof's format. A sample raises the attention flag, and gets its stack at the next safepoint.

mod cpu;
mod heap;
mod pprof;
mod sites;

pub(crate) use cpu::CpuProfile;
pub(crate) use heap::HeapProfile;
