//! The mathematical functions of `standard`, and the functions of `random`.

mod bases;
mod elementary;
mod engines;
mod mersenne;
mod random;
mod randomizer;
mod rounding;

use hathi_vm::prelude::*;
pub use random::mt_range;
pub use rounding::Mode;

pub static EXTENSION: Extension =
    Extension { name: "standard", parts: &[elementary::EXPORTS, rounding::EXPORTS, bases::EXPORTS] };

pub static RANDOM: Extension =
    Extension { name: "random", parts: &[random::EXPORTS, engines::EXPORTS, randomizer::EXPORTS] };
