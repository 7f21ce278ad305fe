//! HMAC, and the key derivations built on it.

use hathi_ext_strings::digest_text;
use hathi_vm::prelude::*;
use subtle::ConstantTimeEq;

use crate::algorithms::{ALGORITHMS, Algorithm, Hasher, digest_after};

struct Hmac {
    inner: Box<dyn Hasher>,
    outer: Box<dyn Hasher>,
}

impl Hasher for Hmac {
    fn update(&mut self, bytes: &[u8]) {
        self.inner.update(bytes);
    }

    fn finish(&self) -> Vec<u8> {
        digest_after(&*self.outer, &[&self.inner.finish()])
    }

    fn duplicate(&self) -> Box<dyn Hasher> {
        Box::new(Self { inner: self.inner.duplicate(), outer: self.outer.duplicate() })
    }
}

/// Starts an HMAC with the algorithm that the first argument names.
pub fn hmac(algo: &[u8], key: &[u8]) -> Result<Box<dyn Hasher>> {
    let usable = Algorithm::named(algo).and_then(|algorithm| Some((algorithm.start, algorithm.block?)));
    let (start, block) = usable.ok_or_else(|| Error::argument(1, "must be a valid cryptographic hashing algorithm"))?;
    let digest = (key.len() > block).then(|| digest_after(&*start(0), &[key]));
    let (given, mut key) = (digest.as_deref().unwrap_or(key), vec![0; block]);
    key.iter_mut().zip(given).for_each(|(to, from)| *to = *from);
    // The second pad also takes the first off again.
    let [inner, outer] = [0x36, 0x36 ^ 0x5c].map(|pad| {
        let mut hasher = start(0);
        key.iter_mut().for_each(|byte| *byte ^= pad);
        hasher.update(&key);
        hasher
    });
    Ok(Box::new(Hmac { inner, outer }))
}

#[php_function(pure)]
fn hash_hmac(algo: &[u8], data: &[u8], #[sensitive] key: &[u8], #[default(false)] binary: bool) -> Result<Str> {
    crate::functions::finish_with(hmac(algo, key)?, data, binary)
}

#[php_function(pure)]
fn hash_hmac_algos() -> Array {
    ALGORITHMS
        .iter()
        .filter(|algorithm| algorithm.block.is_some())
        .map(|algorithm| Value::from(algorithm.name))
        .collect()
}

#[php_function(pure)]
fn hash_pbkdf2(
    algo: &[u8],
    #[sensitive] password: &[u8],
    salt: &[u8],
    iterations: i64,
    #[default(0)] length: i64,
    #[default(false)] binary: bool,
    // Only checksums have options, and no checksum can be keyed.
    #[default([])] _options: &Array,
) -> Result<Str> {
    let keyed = hmac(algo, password)?;
    if iterations < 1 {
        return Err(Error::argument(4, "must be greater than 0"));
    }
    let length = usize::try_from(length).map_err(|_| Error::argument(5, "must be greater than or equal to 0"))?;
    let mut out = StrBuf::try_with_capacity(length)?;
    for counter in 1_u32.. {
        let mut round = digest_after(&*keyed, &[salt, &counter.to_be_bytes()]);
        let mut block = round.clone();
        for _ in 1..iterations {
            round = digest_after(&*keyed, &[&round]);
            block.iter_mut().zip(&round).for_each(|(sum, byte)| *sum ^= byte);
        }
        out.append(&digest_text(&block, binary)?)?;
        if out.len() >= length {
            break;
        }
    }
    out.truncate(if length == 0 { usize::MAX } else { length });
    Ok(out.finish())
}

#[php_function(pure)]
fn hash_hkdf(
    algo: &[u8],
    #[sensitive] key: &[u8],
    #[default(0)] length: i64,
    #[default("")] info: &[u8],
    #[default("")] salt: &[u8],
) -> Result<Str> {
    let extracted = digest_after(&*hmac(algo, salt)?, &[key]);
    let (keyed, longest) = (hmac(algo, &extracted)?, 255 * extracted.len());
    let length = match usize::try_from(length) {
        _ if key.is_empty() => return Err(Error::argument(2, "must not be empty")),
        Err(_) => return Err(Error::argument(3, "must be greater than or equal to 0")),
        Ok(length) if length > longest => {
            return Err(Error::argument(3, format!("must be less than or equal to {longest}")));
        }
        Ok(0) => extracted.len(),
        Ok(length) => length,
    };
    let (mut blocks, size) = (Vec::new(), extracted.len());
    for counter in (1..=u8::MAX).take(length.div_ceil(size)) {
        let previous = &blocks[blocks.len().saturating_sub(size)..];
        blocks.extend(digest_after(&*keyed, &[previous, info, &[counter]]));
    }
    Ok(Str::new(&blocks[..length]))
}

#[php_function]
fn hash_equals(
    vm: &mut Vm,
    #[sensitive]
    #[ty("string", unchecked)]
    known_string: &Value,
    #[sensitive]
    #[ty("string", unchecked)]
    user_string: &Value,
) -> Result<bool> {
    let refusal = |position, value| {
        Error::argument_type(position, format!("must be of type string, {} given", vm.value_name(value)))
    };
    let known = known_string.as_str().ok_or_else(|| refusal(1, known_string))?;
    Ok(known.ct_eq(user_string.as_str().ok_or_else(|| refusal(2, user_string))?).into())
}

php_exports! {
    functions: hash_hmac, hash_hmac_algos, hash_pbkdf2, hash_hkdf, hash_equals;
}
