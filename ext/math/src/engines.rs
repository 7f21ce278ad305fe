//! The engines that a `Random\Randomizer` draws from.

use hathi_vm::prelude::*;

use crate::mersenne::{Twister, Variant};
use crate::random::entropy;

#[php_class(name = "Random\\RandomError", extends = "Error", strict_properties)]
struct RandomError;

#[php_class(name = "Random\\BrokenRandomEngineError", extends = "Random\\RandomError", strict_properties)]
struct BrokenRandomEngineError;

struct Engine;

#[php_class(name = "Random\\Engine", interface)]
impl Engine {
    fn generate(this: &Object) -> Str;
}

#[php_class(name = "Random\\CryptoSafeEngine", interface, implements = "Random\\Engine")]
struct CryptoSafeEngine;

struct Secure;

#[php_class(
    name = "Random\\Engine\\Secure",
    implements = "Random\\CryptoSafeEngine",
    final,
    stateless,
    uncloneable,
    not_serializable,
    strict_properties
)]
impl Secure {
    fn generate(_this: &Object) -> Str {
        Str::new(&entropy().to_le_bytes())
    }
}

fn copy_state<T: Clone + 'static>(original: &Object, copy: &Object) -> Result<()> {
    copy.state_mut::<T>().clone_from(&original.state());
    Ok(())
}

/// Boxed, because it is large for an object.
#[derive(Clone, Trace)]
struct Mt19937(#[trace(skip)] Box<Twister>);

impl Default for Mt19937 {
    fn default() -> Self {
        Self(Box::new(Twister::new(entropy() as u32, Variant::Standard)))
    }
}

#[php_class(
    name = "Random\\Engine\\Mt19937",
    implements = "Random\\Engine",
    final,
    not_serializable,
    strict_properties
)]
impl Mt19937 {
    fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[default(null)] seed: Option<i64>,
        #[default(0, "MT_RAND_MT19937")] mode: i64,
    ) -> Result<()> {
        if !matches!(mode, 0 | 1) {
            return Err(Error::argument(2, "must be either MT_RAND_MT19937 or MT_RAND_PHP"));
        }
        *this.state_mut::<Self>().0 = crate::random::seeded(vm, seed, mode)?;
        Ok(())
    }

    fn generate(this: &Object) -> Str {
        Str::new(&this.state_mut::<Self>().0.next_u32().to_le_bytes())
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        copy_state::<Self>(original, copy)
    }
}

/// A seed given as a string of `N` little-endian words, or `N` random ones for null.
fn seed_words<const N: usize>(seed: &Value) -> Result<[u64; N]> {
    match seed.as_str().map(|seed| seed.as_chunks()) {
        None => Ok([(); N].map(|()| entropy())),
        Some((words, [])) if words.len() == N => Ok(std::array::from_fn(|index| u64::from_le_bytes(words[index]))),
        Some(_) => Err(Error::argument(1, format!("must be a {} byte ({} bit) string", 8 * N, 64 * N))),
    }
}

#[derive(Clone, Default, Trace)]
struct Xoshiro(#[trace(skip)] [u64; 4]);

#[php_class(
    name = "Random\\Engine\\Xoshiro256StarStar",
    implements = "Random\\Engine",
    final,
    not_serializable,
    strict_properties
)]
impl Xoshiro {
    fn step(&mut self) -> u64 {
        let [a, b, c, d] = self.0;
        self.0 = [a ^ d ^ b, b ^ c ^ a, c ^ a ^ (b << 17), (d ^ b).rotate_left(45)];
        b.wrapping_mul(5).rotate_left(7).wrapping_mul(9)
    }

    fn leap(&mut self, polynomial: [u64; 4]) {
        let mut sum = [0; 4];
        for bit in 0..256 {
            if polynomial[bit / 64] >> (bit % 64) & 1 == 1 {
                sum = std::array::from_fn(|index| sum[index] ^ self.0[index]);
            }
            self.step();
        }
        self.0 = sum;
    }

    fn __construct(
        this: &Object,
        #[ty("string|int|null")]
        #[default(null)]
        seed: &Value,
    ) -> Result<()> {
        let split_mix = |seed: i64, round: u64| {
            let word = (seed as u64).wrapping_add(round.wrapping_mul(0x9e37_79b9_7f4a_7c15));
            let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
            word ^ word >> 31
        };
        let words = seed
            .as_int()
            .map_or_else(|| seed_words(seed), |seed| Ok([1, 2, 3, 4].map(|round| split_mix(seed, round))))?;
        if words == [0; 4] {
            return Err(Error::argument(1, "must not consist entirely of NUL bytes"));
        }
        this.state_mut::<Self>().0 = words;
        Ok(())
    }

    fn generate(this: &Object) -> Str {
        Str::new(&this.state_mut::<Self>().step().to_le_bytes())
    }

    fn jump(this: &Object) {
        this.state_mut::<Self>().leap([
            0x180e_c6d3_3cfd_0aba,
            0xd5a6_1266_f0c9_392c,
            0xa958_2618_e03f_c9aa,
            0x39ab_dc45_29b1_661c,
        ]);
    }

    fn jump_long(this: &Object) {
        this.state_mut::<Self>().leap([
            0x76e1_5d3e_fefd_cbbf,
            0xc500_4e44_1c52_2fb3,
            0x7771_0069_854e_e241,
            0x3910_9bb0_2acb_e635,
        ]);
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        copy_state::<Self>(original, copy)
    }
}

/// The high and the low half of the state.
#[derive(Clone, Default, Trace)]
struct Pcg(u64, u64);

#[php_class(
    name = "Random\\Engine\\PcgOneseq128XslRr64",
    implements = "Random\\Engine",
    final,
    not_serializable,
    strict_properties
)]
impl Pcg {
    /// Adds `addend`, then takes `steps` steps of the congruence by repeated squaring.
    fn advance(&mut self, addend: u128, mut steps: u64) {
        let mut state = (u128::from(self.0) << 64 | u128::from(self.1)).wrapping_add(addend);
        let (mut factor, mut increment) =
            (0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645_u128, 0x5851_f42d_4c95_7f2d_1405_7b7e_f767_814f_u128);
        while steps > 0 {
            if steps & 1 == 1 {
                state = state.wrapping_mul(factor).wrapping_add(increment);
            }
            (factor, increment, steps) =
                (factor.wrapping_mul(factor), factor.wrapping_add(1).wrapping_mul(increment), steps >> 1);
        }
        *self = Self((state >> 64) as u64, state as u64);
    }

    fn __construct(
        this: &Object,
        #[ty("string|int|null")]
        #[default(null)]
        seed: &Value,
    ) -> Result<()> {
        let [high, low] = seed.as_int().map_or_else(|| seed_words(seed), |seed| Ok([0, seed as u64]))?;
        let mut state = Self(0, 0);
        state.advance(0, 1);
        state.advance(u128::from(high) << 64 | u128::from(low), 1);
        *this.state_mut() = state;
        Ok(())
    }

    fn generate(this: &Object) -> Str {
        let mut state = this.state_mut::<Self>();
        state.advance(0, 1);
        Str::new(&(state.0 ^ state.1).rotate_right((state.0 >> 58) as u32).to_le_bytes())
    }

    fn jump(this: &Object, advance: i64) -> Result<()> {
        let steps = advance.try_into().map_err(|_| Error::argument(1, "must be greater than or equal to 0"))?;
        this.state_mut::<Self>().advance(0, steps);
        Ok(())
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        copy_state::<Self>(original, copy)
    }
}

php_exports! {
    classes: RandomError, BrokenRandomEngineError, Engine, CryptoSafeEngine, Secure, Mt19937, Xoshiro, Pcg;
}
