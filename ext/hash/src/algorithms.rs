//! The algorithms, behind one interface.

use std::sync::LazyLock;

use crc::Crc;
use digest::Digest;
use xxhash_rust::{xxh3::Xxh3, xxh32::Xxh32, xxh64::Xxh64};

/// A digest under way.
pub trait Hasher {
    fn update(&mut self, bytes: &[u8]);
    fn finish(&self) -> Vec<u8>;
    fn duplicate(&self) -> Box<dyn Hasher>;
}

#[derive(Clone)]
struct Running<S> {
    state: S,
    update: fn(&mut S, &[u8]),
    finish: fn(S) -> Vec<u8>,
}

impl<S: Clone + 'static> Hasher for Running<S> {
    fn update(&mut self, bytes: &[u8]) {
        (self.update)(&mut self.state, bytes);
    }

    fn finish(&self) -> Vec<u8> {
        (self.finish)(self.state.clone())
    }

    fn duplicate(&self) -> Box<dyn Hasher> {
        Box::new(self.clone())
    }
}

fn running<S: Clone + 'static>(state: S, update: fn(&mut S, &[u8]), finish: fn(S) -> Vec<u8>) -> Box<dyn Hasher> {
    Box::new(Running { state, update, finish })
}

/// Keeps the input, for an algorithm whose state cannot be copied.
fn at_once(seed: u64, finish: fn((u32, Vec<u8>)) -> Vec<u8>) -> Box<dyn Hasher> {
    running((seed as u32, Vec::new()), |state, bytes| state.1.extend_from_slice(bytes), finish)
}

pub struct Algorithm {
    pub name: &'static str,
    /// The block size, if it is a cryptographic one.
    pub block: Option<usize>,
    /// Takes the `seed` option.
    pub start: fn(u64) -> Box<dyn Hasher>,
}

const fn cryptographic<D: Digest + Clone + 'static>(name: &'static str, block: usize) -> Algorithm {
    let start = |_| running(D::new(), |state, bytes| state.update(bytes), |state| state.finalize().to_vec());
    Algorithm { name, block: Some(block), start }
}

const fn checksum(name: &'static str, start: fn(u64) -> Box<dyn Hasher>) -> Algorithm {
    Algorithm { name, block: None, start }
}

/// A checksum that folds each byte into an integer.
macro_rules! folding {
    ($name:literal, $initial:expr, |$sum:ident, $byte:ident| $step:expr, $finish:expr) => {
        checksum($name, |_| {
            let update = |state: &mut _, bytes: &[u8]| {
                for &$byte in bytes {
                    let $sum = std::mem::replace(state, $initial);
                    *state = $step;
                }
            };
            running($initial, update, |$sum| $finish.to_be_bytes().into())
        })
    };
}

macro_rules! crc {
    ($name:literal, $parameters:ident, $bytes:ident) => {
        checksum($name, |_| {
            static TABLE: LazyLock<Crc<u32>> = LazyLock::new(|| Crc::<u32>::new(&crc::$parameters));
            running(TABLE.digest(), |state, bytes| state.update(bytes), |state| state.finalize().$bytes().into())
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

pub static ALGORITHMS: &[Algorithm] = &[
    cryptographic::<md2::Md2>("md2", 16),
    cryptographic::<md4::Md4>("md4", 64),
    cryptographic::<md5::Md5>("md5", 64),
    cryptographic::<sha1::Sha1>("sha1", 64),
    cryptographic::<sha2::Sha224>("sha224", 64),
    cryptographic::<sha2::Sha256>("sha256", 64),
    cryptographic::<sha2::Sha384>("sha384", 128),
    cryptographic::<sha2::Sha512_224>("sha512/224", 128),
    cryptographic::<sha2::Sha512_256>("sha512/256", 128),
    cryptographic::<sha2::Sha512>("sha512", 128),
    cryptographic::<sha3::Sha3_224>("sha3-224", 144),
    cryptographic::<sha3::Sha3_256>("sha3-256", 136),
    cryptographic::<sha3::Sha3_384>("sha3-384", 104),
    cryptographic::<sha3::Sha3_512>("sha3-512", 72),
    cryptographic::<ripemd::Ripemd128>("ripemd128", 64),
    cryptographic::<ripemd::Ripemd160>("ripemd160", 64),
    cryptographic::<ripemd::Ripemd256>("ripemd256", 64),
    cryptographic::<ripemd::Ripemd320>("ripemd320", 64),
    cryptographic::<whirlpool::Whirlpool>("whirlpool", 64),
    folding!("adler32", 1_u32, |sum, byte| adler_step(sum, byte), sum),
    crc!("crc32", CRC_32_BZIP2, to_le_bytes),
    crc!("crc32b", CRC_32_ISO_HDLC, to_be_bytes),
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
        at_once(seed, |(seed, bytes)| mur3::murmurhash3_x86_32(&bytes, seed).to_be_bytes().into())
    }),
    checksum("murmur3f", |seed| {
        at_once(seed, |(seed, bytes)| {
            <[u64; 2]>::from(mur3::murmurhash3_x64_128(&bytes, seed)).map(u64::to_be_bytes).concat()
        })
    }),
    checksum("xxh32", |seed| {
        running(Xxh32::new(seed as u32), Xxh32::update, |state| state.digest().to_be_bytes().into())
    }),
    checksum("xxh64", |seed| running(Xxh64::new(seed), Xxh64::update, |state| state.digest().to_be_bytes().into())),
    checksum("xxh3", |seed| running(Xxh3::with_seed(seed), Xxh3::update, |state| state.digest().to_be_bytes().into())),
    checksum("xxh128", |seed| {
        running(Xxh3::with_seed(seed), Xxh3::update, |state| state.digest128().to_be_bytes().into())
    }),
];

impl Algorithm {
    pub fn named(name: &[u8]) -> Option<&'static Self> {
        ALGORITHMS.iter().find(|algorithm| algorithm.name.as_bytes().eq_ignore_ascii_case(name))
    }
}

/// The digest of what `hasher` has seen, followed by `parts`.
pub fn digest_after(hasher: &dyn Hasher, parts: &[&[u8]]) -> Vec<u8> {
    let mut hasher = hasher.duplicate();
    parts.iter().for_each(|part| hasher.update(part));
    hasher.finish()
}
