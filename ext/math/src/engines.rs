//! The engines that a `Random\Randomizer` draws from.

use hathi_vm::prelude::*;

use crate::mersenne::{Twister, Variant, WORDS};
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

/// A word of state as engines are serialized: its little-endian bytes in hexadecimal.
fn word_text(word: u64, size: usize) -> Value {
    format!("{:016x}", word.swap_bytes())[..2 * size].into()
}

fn read_word(text: &Value, size: usize) -> Option<u64> {
    let text = text.as_str().filter(|text| text.len() == 2 * size && text.iter().all(u8::is_ascii_hexdigit))?;
    Some((u64::from_str_radix(&text.to_string(), 16).ok()? << (64 - 8 * size)).swap_bytes())
}

/// The state of an engine that can be copied and serialized.
trait Saved: Clone + 'static {
    fn save(&self) -> Array;
    fn load(saved: &[Value]) -> Option<Self>;
}

impl Saved for Mt19937 {
    fn save(&self) -> Array {
        let words = self.0.state.iter().map(|&word| word_text(word.into(), 4));
        words.chain([self.0.next.into(), i64::from(self.0.variant == Variant::Legacy).into()]).collect()
    }

    fn load(saved: &[Value]) -> Option<Self> {
        let (words, [next, mode]) = saved.split_at_checked(WORDS)? else { return None };
        let state =
            words.iter().map(|word| Some(read_word(word, 4)? as u32)).collect::<Option<Vec<_>>>()?.try_into().ok()?;
        let variant = *[Variant::Standard, Variant::Legacy].get(mode.as_int()? as usize)?;
        Some(Self(Box::new(Twister {
            state,
            next: Some(next.as_int()? as usize).filter(|&next| next <= WORDS)?,
            variant,
        })))
    }
}

impl Saved for Xoshiro {
    fn save(&self) -> Array {
        self.0.iter().map(|&word| word_text(word, 8)).collect()
    }

    fn load(saved: &[Value]) -> Option<Self> {
        let words: [u64; 4] =
            saved.iter().map(|word| read_word(word, 8)).collect::<Option<Vec<_>>>()?.try_into().ok()?;
        (words != [0; 4]).then_some(Self(words))
    }
}

impl Saved for Pcg {
    fn save(&self) -> Array {
        [self.0, self.1].into_iter().map(|word| word_text(word, 8)).collect()
    }

    fn load(saved: &[Value]) -> Option<Self> {
        let [high, low] = saved else { return None };
        Some(Self(read_word(high, 8)?, read_word(low, 8)?))
    }
}

/// Declares a seeded engine: its own members, and those that copy and serialize its state.
macro_rules! seeded_engine {
    ($state:ident as $name:literal { $($members:tt)* }) => {
        #[php_class(name = $name, implements = "Random\\Engine", final, strict_properties)]
        impl $state {
            $($members)*

            fn __serialize(this: &Object) -> Array {
                [Array::new(), this.state::<Self>().save()].into_iter().map(Value::from).collect()
            }

            fn __unserialize(this: &Object, data: &Array) -> Result<()> {
                let part = |index| data.get(index).filter(|_| data.len() == 2)?.deref_value().into_array();
                let loaded = part(0).filter(Array::is_empty).and_then(|_| Self::load(&part(1)?.values().map(Value::from).collect::<Vec<_>>()));
                let invalid = || Error::exception("Exception", format!("Invalid serialization data for {} object", $name));
                *this.state_mut() = loaded.ok_or_else(invalid)?;
                Ok(())
            }

            fn __debug_info(this: &Object) -> Array {
                Array::from_iter([("__states", this.state::<Self>().save())])
            }

            #[php(hook)]
            fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
                copy.state_mut::<Self>().clone_from(&original.state());
                Ok(())
            }
        }
    };
}

/// Boxed, because it is large for an object.
#[derive(Clone, Trace)]
struct Mt19937(#[trace(skip)] Box<Twister>);

impl Default for Mt19937 {
    fn default() -> Self {
        Self(Box::new(Twister::new(entropy() as u32, Variant::Standard)))
    }
}

seeded_engine!(Mt19937 as "Random\\Engine\\Mt19937" {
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
});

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

seeded_engine!(Xoshiro as "Random\\Engine\\Xoshiro256StarStar" {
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
});

/// The high and the low half of the state.
#[derive(Clone, Default, Trace)]
struct Pcg(u64, u64);

seeded_engine!(Pcg as "Random\\Engine\\PcgOneseq128XslRr64" {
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
});

php_exports! {
    classes: RandomError, BrokenRandomEngineError, Engine, CryptoSafeEngine, Secure, Mt19937, Xoshiro, Pcg;
}
