//! The samples of the heap profile estimate what was allocated, and know what is still live.

use hathi_heap::{Str, memory, sampling};

const INTERVAL: usize = 4096;

fn estimate<'a>(samples: impl Iterator<Item = &'a sampling::Sample>) -> f64 {
    samples.map(|sample| sample.size as f64 / -(-(sample.size as f64) / INTERVAL as f64).exp_m1()).sum()
}

#[test]
fn samples_estimate_total_and_live_bytes() {
    let (start, early) = (memory::usage(), Str::new(b"allocated before sampling"));
    sampling::start(INTERVAL);
    let (mut kept, mut total) = (Vec::new(), 0);
    for round in 0..200_000 {
        let before = memory::usage();
        let string = Str::new(&vec![0; if round % 5001 == 0 { 50_000 } else { 2 + round * 7 % 200 }]);
        total += memory::usage() - before;
        // The others are freed at once, so that their blocks are used again.
        kept.extend((round % 3 == 0).then_some(string));
    }
    let samples = sampling::take();
    let latest: std::collections::HashMap<_, _> = samples.iter().map(|sample| (sample.place(), sample)).collect();
    let live = || estimate(latest.values().copied().filter(|sample| sample.is_live()));
    assert!((estimate(samples.iter()) / total as f64 - 1.0).abs() < 0.05);
    assert!((live() / (memory::usage() - start) as f64 - 1.0).abs() < 0.07);
    drop((kept, early));
    assert_eq!((live(), memory::usage()), (0.0, start));
}
