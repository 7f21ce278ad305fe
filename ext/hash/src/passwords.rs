//! The password functions, over bcrypt and Argon2. They belong to `standard`.

use argon2::password_hash::SaltString;
use argon2::password_hash::rand_core::OsRng;
use argon2::{Algorithm, Argon2, Params, PasswordHash, PasswordHasher, PasswordVerifier, Version};
use hathi_vm::prelude::*;
use pwhash::bcrypt::{self, BcryptSetup, BcryptVariant};
use subtle::ConstantTimeEq;

use crate::crypt::hash_with_setting;

const PASSWORD_BCRYPT: &str = "2y";
const PASSWORD_ARGON2I: &str = "argon2i";
const PASSWORD_ARGON2ID: &str = "argon2id";
const PASSWORD_BCRYPT_DEFAULT_COST: i64 = 12;
const PASSWORD_ARGON2_DEFAULT_MEMORY_COST: i64 = 65_536;
const PASSWORD_ARGON2_DEFAULT_TIME_COST: i64 = 4;
const PASSWORD_ARGON2_DEFAULT_THREADS: i64 = 1;

/// An algorithm, and the values of its options.
#[derive(PartialEq)]
struct Recipe {
    algo: &'static str,
    options: Vec<(&'static str, i64)>,
}

impl Recipe {
    fn usual(algo: &'static str) -> Self {
        let options = match algo {
            PASSWORD_BCRYPT => vec![("cost", PASSWORD_BCRYPT_DEFAULT_COST)],
            _ => vec![
                ("memory_cost", PASSWORD_ARGON2_DEFAULT_MEMORY_COST),
                ("time_cost", PASSWORD_ARGON2_DEFAULT_TIME_COST),
                ("threads", PASSWORD_ARGON2_DEFAULT_THREADS),
            ],
        };
        Self { algo, options }
    }

    fn wanted(vm: &mut Vm, algo: &Value, options: &Array) -> Result<Option<Self>> {
        let known = [PASSWORD_BCRYPT, PASSWORD_BCRYPT, PASSWORD_ARGON2I, PASSWORD_ARGON2ID];
        let algo = match algo.view() {
            View::Str(name) => known.into_iter().find(|known| name == known),
            _ => known.get(algo.as_int().unwrap_or(0) as usize).copied(),
        };
        let mut recipe = algo.map(Self::usual);
        for (name, value) in recipe.iter_mut().flat_map(|recipe| &mut recipe.options) {
            *value = options.get(*name).map_or(Ok(*value), |given| vm.to_int(&given.deref_value()))?;
        }
        Ok(recipe)
    }

    fn of(hash: &[u8]) -> Option<Self> {
        let mut fields = hash.strip_prefix(b"$")?.split(|&byte| byte == b'$');
        let name = fields.next()?;
        let algo =
            [PASSWORD_BCRYPT, PASSWORD_ARGON2I, PASSWORD_ARGON2ID].into_iter().find(|algo| algo.as_bytes() == name)?;
        let numbers = fields.find(|field| !field.starts_with(b"v="))?.split(|&byte| byte == b',');
        let mut recipe = Self::usual(algo);
        for ((_, value), text) in recipe.options.iter_mut().zip(numbers) {
            *value = hathi_ops::str_to_int(text.rsplit(|&byte| byte == b'=').next()?);
        }
        (algo != PASSWORD_BCRYPT || hash.len() == 60).then_some(recipe)
    }
}

fn failure<E>(_: E) -> Error {
    Error::error("Password hashing failed for unknown reason")
}

/// Whether the system would grant Argon2 this many kibibytes.
fn can_afford(kibibytes: i64) -> bool {
    Vec::<[u8; 1024]>::new().try_reserve_exact(kibibytes as usize).is_ok()
}

fn argon2_hash(password: &[u8], algo: &str, [memory, time, threads]: [i64; 3]) -> Result<String> {
    let within = |value: i64, range: std::ops::RangeInclusive<u32>, complaint| {
        u32::try_from(value).ok().filter(|value| range.contains(value)).ok_or_else(|| Error::value_error(complaint))
    };
    let parameters = Params::new(
        within(memory, 8..=u32::MAX, "Memory cost is outside of allowed memory range")?,
        within(time, 1..=u32::MAX, "Time cost is outside of allowed time range")?,
        within(threads, 1..=Params::MAX_P_COST, "Invalid number of threads")?,
        None,
    );
    let parameters = parameters.map_err(|_| Error::value_error("Memory cost is too small"))?;
    if !can_afford(memory) {
        return Err(Error::value_error("Memory allocation error"));
    }
    let hasher = Argon2::new(Algorithm::new(algo).map_err(failure)?, Version::V0x13, parameters);
    Ok(hasher.hash_password(password, &SaltString::generate(OsRng)).map_err(failure)?.to_string())
}

#[php_function]
fn password_hash(
    vm: &mut Vm,
    #[sensitive] password: &[u8],
    #[ty("string|int|null")] algo: &Value,
    #[default([])] options: &Array,
) -> Result<String> {
    let recipe = Recipe::wanted(vm, algo, options)?;
    let recipe = recipe.ok_or_else(|| Error::argument(2, "must be a valid password hashing algorithm"))?;
    let hash = match recipe.options[..] {
        [(_, memory), (_, time), (_, threads)] => argon2_hash(password, recipe.algo, [memory, time, threads])?,
        _ if password.contains(&0) => {
            return Err(Error::value_error("Bcrypt password must not contain null character"));
        }
        [(_, cost @ 4..=31)] => {
            let setup = BcryptSetup { salt: None, cost: Some(cost as u32), variant: Some(BcryptVariant::V2y) };
            bcrypt::hash_with(setup, password).map_err(failure)?
        }
        _ => {
            return Err(Error::value_error(format!(
                "Invalid bcrypt cost parameter specified: {}",
                recipe.options[0].1
            )));
        }
    };
    if options.contains_key("salt") {
        vm.warning("The \"salt\" option has been ignored, since providing a custom salt is no longer supported")?;
    }
    Ok(hash)
}

#[php_function(pure)]
fn password_verify(#[sensitive] password: &[u8], hash: &[u8]) -> bool {
    match Recipe::of(hash).filter(|recipe| recipe.algo != PASSWORD_BCRYPT) {
        Some(recipe) => {
            let parsed = str::from_utf8(hash).ok().and_then(|hash| PasswordHash::new(hash).ok());
            let parsed = parsed.filter(|_| can_afford(recipe.options[0].1));
            parsed.is_some_and(|hash| Argon2::default().verify_password(password, &hash).is_ok())
        }
        None => hash_with_setting(password, hash).is_some_and(|computed| computed.ct_eq(hash).into()),
    }
}

#[php_function]
fn password_needs_rehash(
    vm: &mut Vm,
    hash: &[u8],
    #[ty("string|int|null")] algo: &Value,
    #[default([])] options: &Array,
) -> Result<bool> {
    match Recipe::wanted(vm, algo, options)? {
        None => {
            vm.warning(format!("Unknown password hashing algorithm: {}", algo.as_int().unwrap_or(0))).map(|()| false)
        }
        wanted => Ok(Recipe::of(hash) != wanted),
    }
}

#[php_function(pure)]
fn password_get_info(hash: &[u8]) -> Array {
    let recipe = Recipe::of(hash);
    let algo = recipe.as_ref().map(|recipe| recipe.algo);
    Array::from_iter([
        ("algo", Value::from(algo)),
        ("algoName", algo.map_or("unknown", |algo| if algo == PASSWORD_BCRYPT { "bcrypt" } else { algo }).into()),
        ("options", Array::from_iter(recipe.into_iter().flat_map(|recipe| recipe.options)).into()),
    ])
}

#[php_function(pure)]
fn password_algos() -> Array {
    Array::from_iter([PASSWORD_BCRYPT, PASSWORD_ARGON2I, PASSWORD_ARGON2ID].map(Value::from))
}

php_exports! {
    functions: password_hash, password_verify, password_needs_rehash, password_get_info, password_algos;
    constants: PASSWORD_DEFAULT = PASSWORD_BCRYPT, PASSWORD_BCRYPT, PASSWORD_BCRYPT_DEFAULT_COST, PASSWORD_ARGON2I,
        PASSWORD_ARGON2ID, PASSWORD_ARGON2_DEFAULT_MEMORY_COST, PASSWORD_ARGON2_DEFAULT_TIME_COST,
        PASSWORD_ARGON2_DEFAULT_THREADS, PASSWORD_ARGON2_PROVIDER = "standard";
}
