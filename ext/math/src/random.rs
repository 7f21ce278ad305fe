//! Seeded and secure random numbers.

use hathi_vm::prelude::*;

use crate::mersenne::{Twister, Variant, uniform};

const MT_RAND_MT19937: i64 = 0;
const MT_RAND_PHP: i64 = 1;
const LARGEST: i64 = i32::MAX as i64;

#[php_class(name = "Random\\RandomException", extends = "Exception", strict_properties)]
struct RandomException;

/// The generator that `mt_srand` seeds.
struct Shared(Twister);

impl Default for Shared {
    fn default() -> Self {
        Self(Twister::new(entropy() as u32, Variant::Standard))
    }
}

pub fn entropy() -> u64 {
    getrandom::u64().expect("the system supplies random numbers")
}

/// A uniform integer from `min` to `max`, from the generator that `mt_srand` seeds.
#[inline]
pub fn mt_range(vm: &mut Vm, min: i64, max: i64) -> i64 {
    vm.state::<Shared>().0.range(min, max)
}

pub fn seeded(vm: &mut Vm, seed: Option<i64>, mode: i64) -> Result<Twister> {
    let variant = if mode == MT_RAND_PHP { Variant::Legacy } else { Variant::Standard };
    if variant == Variant::Legacy {
        vm.raise(Level::DEPRECATED, "The MT_RAND_PHP variant of Mt19937 is deprecated")?;
    }
    Ok(Twister::new(seed.map_or_else(entropy, |seed| seed as u64) as u32, variant))
}

#[php_function]
fn mt_srand(vm: &mut Vm, #[default(null)] seed: Option<i64>, #[default(MT_RAND_MT19937)] mode: i64) -> Result<()> {
    vm.state::<Shared>().0 = seeded(vm, seed, mode)?;
    Ok(())
}

/// Draws as `name()` does with both bounds or neither.
fn draw(vm: &mut Vm, name: &str, min: Option<i64>, max: Option<i64>) -> Result<i64> {
    let twister = &mut vm.state::<Shared>().0;
    match (min, max) {
        (None, None) => Ok((twister.next_u32() >> 1).into()),
        (Some(min), Some(max)) if twister.variant == Variant::Standard => Ok(twister.range(min.min(max), min.max(max))),
        (Some(min), Some(max)) => {
            let fraction = f64::from(twister.next_u32() >> 1) / (LARGEST as f64 + 1.0);
            Ok(min.min(max).wrapping_add_unsigned(((max.abs_diff(min) as f64 + 1.0) * fraction) as u64))
        }
        _ => Err(Error::exception("ArgumentCountError", format!("{name}() expects exactly 2 arguments, 1 given"))),
    }
}

#[php_function(pure)]
fn mt_rand(vm: &mut Vm, #[optional] min: Option<i64>, #[optional] max: Option<i64>) -> Result<i64> {
    if max.is_some() && max < min {
        return Err(Error::argument(2, "must be greater than or equal to argument #1 ($min)"));
    }
    draw(vm, "mt_rand", min, max)
}

#[php_function(pure)]
fn rand(vm: &mut Vm, #[optional] min: Option<i64>, #[optional] max: Option<i64>) -> Result<i64> {
    draw(vm, "rand", min, max)
}

#[php_function(pure)]
fn mt_getrandmax() -> i64 {
    LARGEST
}

#[php_function(deprecated(since = "8.4", note = "use \\Random\\Randomizer::getFloat() instead"))]
fn lcg_value() -> f64 {
    (entropy() >> 11) as f64 / (1_u64 << 53) as f64
}

#[php_function]
fn random_int(min: i64, max: i64) -> Result<i64> {
    if min > max {
        return Err(Error::argument(1, "must be less than or equal to argument #2 ($max)"));
    }
    Ok(min.wrapping_add_unsigned(uniform(max.abs_diff(min), u64::MAX, entropy)))
}

#[php_function]
fn random_bytes(length: i64) -> Result<Str> {
    if length < 1 {
        return Err(Error::argument(1, "must be greater than 0"));
    }
    let mut bytes = StrBuf::new();
    bytes.pad(0, length as usize)?;
    getrandom::fill(&mut bytes)
        .map_err(|_| Error::exception("Random\\RandomException", "Could not gather sufficient random data"))?;
    Ok(bytes.finish())
}

php_exports! {
    functions: lcg_value, mt_srand, srand = mt_srand, rand, mt_rand, mt_getrandmax, getrandmax = mt_getrandmax,
        random_bytes, random_int;
    classes: RandomException;
    constants: MT_RAND_MT19937,
        #[deprecated(since = "8.3", note = "as it uses a biased non-standard variant of Mt19937")] MT_RAND_PHP;
}
