//! Hashing at once.

use hathi_ext_files::read_file;
use hathi_ext_strings::digest_text;
use hathi_vm::prelude::*;

use crate::algorithms::{ALGORITHMS, Algorithm, Hasher, xxh3_with_secret};
use crate::keyed::hmac;

const SECRET_BYTES: std::ops::RangeInclusive<usize> = 136..=256;

pub fn algorithm_named(name: &[u8]) -> Result<&'static Algorithm> {
    Algorithm::named(name).ok_or_else(|| Error::argument(1, "must be a valid hashing algorithm"))
}

pub fn start(vm: &mut Vm, algorithm: &Algorithm, options: &Array) -> Result<Box<dyn Hasher>> {
    let name = algorithm.name;
    let is_xxh3 = matches!(name, "xxh3" | "xxh128");
    let option = |key, applies| options.get(key).filter(|_| applies).map(|value| value.deref_value());
    let seed = option("seed", name.starts_with("xxh") || name.starts_with("murmur"));
    match (&seed, option("secret", is_xxh3)) {
        (Some(_), Some(_)) => {
            return Err(Error::error(format!("{name}: Only one of seed or secret is to be passed for initialization")));
        }
        (Some(seed), _) if seed.as_int().is_none() => {
            let effect = if is_xxh3 { "ignored" } else { "the same as setting the seed to 0" };
            vm.deprecated(format!("Passing a seed of a type other than int is deprecated because it is {effect}"))?;
        }
        (_, Some(secret)) => {
            if secret.as_str().is_none() {
                vm.deprecated(
                    "Passing a secret of a type other than string is deprecated because it implicitly converts to a \
                     string, potentially hiding bugs",
                )?;
            }
            let (secret, (least, most)) = (vm.to_str(&secret)?, SECRET_BYTES.into_inner());
            if secret.len() < least {
                let given = secret.len();
                return Err(Error::error(format!(
                    "{name}: Secret length must be >= {least} bytes, {given} bytes passed"
                )));
            } else if secret.len() > most {
                vm.warning(format!("{name}: Secret content exceeding {most} bytes discarded"))?;
            }
            return Ok(xxh3_with_secret(name == "xxh128", &secret[..secret.len().min(most)]));
        }
        _ => {}
    }
    Ok((algorithm.start)(seed.and_then(|seed| seed.as_int()).unwrap_or(0) as u64))
}

pub fn finish_with(mut hasher: Box<dyn Hasher>, data: &[u8], binary: bool) -> Result<Str> {
    hasher.update(data);
    digest_text(&hasher.finish(), binary)
}

/// `hash` with no options.
pub fn hash(algo: &[u8], data: &[u8], binary: bool) -> Result<Str> {
    match algo {
        // Setting up a streaming state for these takes longer than hashing a short text.
        b"xxh3" => digest_text(&xxhash_rust::xxh3::xxh3_64(data).to_be_bytes(), binary),
        b"xxh128" => digest_text(&xxhash_rust::xxh3::xxh3_128(data).to_be_bytes(), binary),
        _ => finish_with((algorithm_named(algo)?.start)(0), data, binary),
    }
}

#[php_function(pure, name = "hash")]
fn hash_with_options(
    vm: &mut Vm,
    algo: &[u8],
    data: &[u8],
    #[default(false)] binary: bool,
    #[default([])] options: &Array,
) -> Result<Str> {
    match options.is_empty() {
        true => hash(algo, data, binary),
        false => finish_with(start(vm, algorithm_named(algo)?, options)?, data, binary),
    }
}

#[php_function(or_false)]
fn hash_file(
    vm: &mut Vm,
    algo: &[u8],
    filename: &[u8],
    #[default(false)] binary: bool,
    #[default([])] options: &Array,
) -> Result<Option<Str>> {
    let hasher = start(vm, algorithm_named(algo)?, options)?;
    read_file(vm, 2, filename)?.map(|data| finish_with(hasher, &data, binary)).transpose()
}

#[php_function(or_false)]
fn hash_hmac_file(
    vm: &mut Vm,
    algo: &[u8],
    filename: &[u8],
    #[sensitive] key: &[u8],
    #[default(false)] binary: bool,
) -> Result<Option<Str>> {
    let hasher = hmac(algo, key)?;
    read_file(vm, 2, filename)?.map(|data| finish_with(hasher, &data, binary)).transpose()
}

#[php_function(pure)]
fn hash_algos() -> Array {
    ALGORITHMS.iter().map(|algorithm| Value::from(algorithm.name)).collect()
}

php_exports! {
 functions: hash_with_options, hash_file, hash_hmac_file, hash_algos;
}
