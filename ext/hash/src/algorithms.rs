//! The algorithms, behind one interface.

use crc::{Crc, Table};
use purecrypto::hash::{self as digests, Digest, ExportableState, Haval, Tiger};
use xxhash_rust::{xxh3::Xxh3, xxh32::Xxh32, xxh64::Xxh64};

/// A digest under way.
pub trait Hasher {
    fn update(&mut self, bytes: &[u8]);
    fn finish(&self) -> Vec<u8>;
    fn duplicate(&self) -> Box<dyn Hasher>;

    /// The state as bytes, if it can be written down.
    fn save(&self) -> Option<Vec<u8>> {
        None
    }

    /// Goes on from what `save` gave, unless that is malformed.
    fn load(&mut self, _saved: &[u8]) -> Option<()> {
        None
    }
}

#[derive(Clone)]
struct Cryptographic<D>(D);

impl<D: Digest + ExportableState + 'static> Hasher for Cryptographic<D> {
    fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> Vec<u8> {
        self.0.clone().finalize().as_ref().to_vec()
    }

    fn duplicate(&self) -> Box<dyn Hasher> {
        Box::new(self.clone())
    }

    fn save(&self) -> Option<Vec<u8>> {
        Some(self.0.export_state().as_ref().to_vec())
    }

    fn load(&mut self, saved: &[u8]) -> Option<()> {
        D::from_state(saved).ok().map(|state| self.0 = state)
    }
}

/// The state of a checksum.
trait State: Clone + 'static {
    fn save(&self) -> Option<Vec<u8>> {
        None
    }

    fn load(_saved: &[u8]) -> Option<Self> {
        None
    }
}

impl State for Xxh3 {}
impl State for Xxh32 {}
impl State for Xxh64 {}

macro_rules! integer_states {
    ($($integer:ty),*) => {$(
        impl State for $integer {
            fn save(&self) -> Option<Vec<u8>> {
                Some(self.to_le_bytes().into())
            }

            fn load(saved: &[u8]) -> Option<Self> {
                saved.try_into().ok().map(Self::from_le_bytes)
            }
        }
    )*};
}

integer_states!(u32, u64);

/// A seed, and all the input so far.
impl State for (u32, Vec<u8>) {
    fn save(&self) -> Option<Vec<u8>> {
        Some([&self.0.to_le_bytes(), &self.1[..]].concat())
    }

    fn load(saved: &[u8]) -> Option<Self> {
        saved.split_first_chunk().map(|(seed, input)| (u32::from_le_bytes(*seed), input.into()))
    }
}

#[derive(Clone)]
struct Checksum<S> {
    state: S,
    update: fn(&mut S, &[u8]),
    finish: fn(&S) -> Vec<u8>,
}

impl<S: State> Hasher for Checksum<S> {
    fn update(&mut self, bytes: &[u8]) {
        (self.update)(&mut self.state, bytes);
    }

    fn finish(&self) -> Vec<u8> {
        (self.finish)(&self.state)
    }

    fn duplicate(&self) -> Box<dyn Hasher> {
        Box::new(self.clone())
    }

    fn save(&self) -> Option<Vec<u8>> {
        self.state.save()
    }

    fn load(&mut self, saved: &[u8]) -> Option<()> {
        S::load(saved).map(|state| self.state = state)
    }
}

fn running<S: State>(state: S, update: fn(&mut S, &[u8]), finish: fn(&S) -> Vec<u8>) -> Box<dyn Hasher> {
    Box::new(Checksum { state, update, finish })
}

/// Keeps the input, for an algorithm that takes it only whole.
fn at_once(seed: u64, finish: fn(&(u32, Vec<u8>)) -> Vec<u8>) -> Box<dyn Hasher> {
    running((seed as u32, Vec::new()), |state, bytes| state.1.extend_from_slice(bytes), finish)
}

pub struct Algorithm {
    pub name: &'static str,
    /// The block size, if it is a cryptographic one.
    pub block: Option<usize>,
    /// Takes the `seed` option.
    pub start: fn(u64) -> Box<dyn Hasher>,
}

const fn cryptographic<D: Digest + ExportableState + 'static>(name: &'static str) -> Algorithm {
    Algorithm { name, block: Some(D::BLOCK_LEN), start: |_| Box::new(Cryptographic(D::new())) }
}

const fn checksum(name: &'static str, start: fn(u64) -> Box<dyn Hasher>) -> Algorithm {
    Algorithm { name, block: None, start }
}

/// A checksum that folds each byte into an integer.
macro_rules! folding {
    ($name:literal, $initial:expr, |$sum:ident, $byte:ident| $step:expr, $finish:expr) => {
        checksum($name, |_| {
            running(
                $initial,
                |state, bytes| *state = bytes.iter().fold(*state, |$sum, &$byte| $step),
                |&$sum| $finish.to_be_bytes().into(),
            )
        })
    };
}

/// The state is the checksum so far.
macro_rules! crc {
    ($name:literal, $parameters:ident, $bytes:ident) => {
        checksum($name, |_| {
            static TABLE: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&crc::$parameters);
            let update = |sum: &mut u32, bytes: &[u8]| {
                let mut digest =
                    TABLE.digest_with_initial(if TABLE.algorithm.refin { !sum.reverse_bits() } else { !*sum });
                digest.update(bytes);
                *sum = digest.finalize();
            };
            running(0, update, |sum| sum.$bytes().into())
        })
    };
}

const FNV32: (u32, u32) = (0x811c_9dc5, 0x0100_0193);
const FNV64: (u64, u64) = (0xcbf2_9ce4_8422_2325, 0x0100_0000_01b3);
const ADLER_MODULUS: u32 = 65_521;

fn adler_step(sum: u32, byte: u8) -> u32 {
    let low = ((sum & 0xffff) + u32::from(byte)) % ADLER_MODULUS;
    (((sum >> 16) + low) % ADLER_MODULUS) << 16 | low
}

/// Multiplies, then folds the high bits down, as Jenkins's one-at-a-time hash does.
fn stir(sum: u32, factor: u32, shift: u32) -> u32 {
    let sum = sum.wrapping_mul(factor);
    sum ^ sum >> shift
}

/// The words of `hash`, lowest first, each with its highest byte first.
fn words(hash: u128, size: usize) -> Vec<u8> {
    hash.to_le_bytes().chunks(size).flat_map(|word| word.iter().rev()).copied().collect()
}

pub static ALGORITHMS: &[Algorithm] = &[
    cryptographic::<digests::Md2>("md2"),
    cryptographic::<digests::Md4>("md4"),
    cryptographic::<digests::Md5>("md5"),
    cryptographic::<digests::Sha1>("sha1"),
    cryptographic::<digests::Sha224>("sha224"),
    cryptographic::<digests::Sha256>("sha256"),
    cryptographic::<digests::Sha384>("sha384"),
    cryptographic::<digests::Sha512_224>("sha512/224"),
    cryptographic::<digests::Sha512_256>("sha512/256"),
    cryptographic::<digests::Sha512>("sha512"),
    cryptographic::<digests::Sha3_224>("sha3-224"),
    cryptographic::<digests::Sha3_256>("sha3-256"),
    cryptographic::<digests::Sha3_384>("sha3-384"),
    cryptographic::<digests::Sha3_512>("sha3-512"),
    cryptographic::<digests::Ripemd128>("ripemd128"),
    cryptographic::<digests::Ripemd160>("ripemd160"),
    cryptographic::<digests::Ripemd256>("ripemd256"),
    cryptographic::<digests::Ripemd320>("ripemd320"),
    cryptographic::<digests::Whirlpool>("whirlpool"),
    cryptographic::<Tiger<3, 16>>("tiger128,3"),
    cryptographic::<Tiger<3, 20>>("tiger160,3"),
    cryptographic::<Tiger<3, 24>>("tiger192,3"),
    cryptographic::<Tiger<4, 16>>("tiger128,4"),
    cryptographic::<Tiger<4, 20>>("tiger160,4"),
    cryptographic::<Tiger<4, 24>>("tiger192,4"),
    cryptographic::<digests::Snefru256>("snefru"),
    cryptographic::<digests::Snefru256>("snefru256"),
    cryptographic::<digests::Gost94>("gost"),
    cryptographic::<digests::Gost94CryptoPro>("gost-crypto"),
    folding!("adler32", 1_u32, |sum, byte| adler_step(sum, byte), sum),
    crc!("crc32", CRC_32_BZIP2, to_le_bytes),
    checksum("crc32b", |_| {
        let update = |sum: &mut u32, bytes: &[u8]| {
            let mut hasher = crc32fast::Hasher::new_with_initial(*sum);
            hasher.update(bytes);
            *sum = hasher.finalize();
        };
        running(0, update, |sum| sum.to_be_bytes().into())
    }),
    crc!("crc32c", CRC_32_ISCSI, to_be_bytes),
    folding!("fnv132", FNV32.0, |sum, byte| sum.wrapping_mul(FNV32.1) ^ u32::from(byte), sum),
    folding!("fnv1a32", FNV32.0, |sum, byte| (sum ^ u32::from(byte)).wrapping_mul(FNV32.1), sum),
    folding!("fnv164", FNV64.0, |sum, byte| sum.wrapping_mul(FNV64.1) ^ u64::from(byte), sum),
    folding!("fnv1a64", FNV64.0, |sum, byte| (sum ^ u64::from(byte)).wrapping_mul(FNV64.1), sum),
    folding!(
        "joaat",
        0_u32,
        |sum, byte| stir(sum.wrapping_add(byte.into()), 1025, 6),
        stir(sum, 9, 11).wrapping_mul(32_769)
    ),
    checksum("murmur3a", |seed| {
        at_once(seed, |(seed, bytes)| murmur3::murmur3_32_of_slice(bytes, *seed).to_be_bytes().into())
    }),
    checksum("murmur3c", |seed| {
        at_once(seed, |(seed, bytes)| words(murmur3::murmur3_x86_128_of_slice(bytes, *seed), 4))
    }),
    checksum("murmur3f", |seed| {
        at_once(seed, |(seed, bytes)| words(murmur3::murmur3_x64_128_of_slice(bytes, *seed), 8))
    }),
    checksum("xxh32", |seed| {
        running(Xxh32::new(seed as u32), Xxh32::update, |state| state.digest().to_be_bytes().into())
    }),
    checksum("xxh64", |seed| running(Xxh64::new(seed), Xxh64::update, |state| state.digest().to_be_bytes().into())),
    checksum("xxh3", |seed| running(Xxh3::with_seed(seed), Xxh3::update, |state| state.digest().to_be_bytes().into())),
    checksum("xxh128", |seed| {
        running(Xxh3::with_seed(seed), Xxh3::update, |state| state.digest128().to_be_bytes().into())
    }),
    cryptographic::<Haval<3, 16>>("haval128,3"),
    cryptographic::<Haval<3, 20>>("haval160,3"),
    cryptographic::<Haval<3, 24>>("haval192,3"),
    cryptographic::<Haval<3, 28>>("haval224,3"),
    cryptographic::<Haval<3, 32>>("haval256,3"),
    cryptographic::<Haval<4, 16>>("haval128,4"),
    cryptographic::<Haval<4, 20>>("haval160,4"),
    cryptographic::<Haval<4, 24>>("haval192,4"),
    cryptographic::<Haval<4, 28>>("haval224,4"),
    cryptographic::<Haval<4, 32>>("haval256,4"),
    cryptographic::<Haval<5, 16>>("haval128,5"),
    cryptographic::<Haval<5, 20>>("haval160,5"),
    cryptographic::<Haval<5, 24>>("haval192,5"),
    cryptographic::<Haval<5, 28>>("haval224,5"),
    cryptographic::<Haval<5, 32>>("haval256,5"),
];

impl Algorithm {
    pub fn named(name: &[u8]) -> Option<&'static Self> {
        ALGORITHMS.iter().find(|algorithm| algorithm.name.as_bytes().eq_ignore_ascii_case(name))
    }
}

/// XXH3 with a secret of its user's, which the library takes only with the whole input.
pub fn xxh3_with_secret(is_wide: bool, secret: &[u8]) -> Box<dyn Hasher> {
    #[derive(Clone)]
    struct Keyed(bool, Vec<u8>, Vec<u8>);
    impl State for Keyed {}
    let finish = |Keyed(is_wide, secret, input): &Keyed| match is_wide {
        true => xxhash_rust::xxh3::xxh3_128_with_secret(input, secret).to_be_bytes().into(),
        false => xxhash_rust::xxh3::xxh3_64_with_secret(input, secret).to_be_bytes().into(),
    };
    running(Keyed(is_wide, secret.into(), Vec::new()), |state, bytes| state.2.extend_from_slice(bytes), finish)
}

/// The digest of what `hasher` has seen, followed by `parts`.
pub fn digest_after(hasher: &dyn Hasher, parts: &[&[u8]]) -> Vec<u8> {
    let mut hasher = hasher.duplicate();
    parts.iter().for_each(|part| hasher.update(part));
    hasher.finish()
}
