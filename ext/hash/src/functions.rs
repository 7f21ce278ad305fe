//! Hashing at once, and step by step.

use hathi_ext_files::{file_get_contents, read_all, read_file};
use hathi_ext_strings::digest_text;
use hathi_vm::prelude::*;

use crate::algorithms::{ALGORITHMS, Algorithm, Hasher};
use crate::keyed::hmac;

const HASH_HMAC: i64 = 1;

fn start(algo: &[u8], options: &Array) -> Result<Box<dyn Hasher>> {
    let algorithm = Algorithm::named(algo).ok_or_else(|| Error::argument(1, "must be a valid hashing algorithm"))?;
    if options.contains_key("secret") && matches!(algorithm.name, "xxh3" | "xxh128") {
        return Err(Error::error(format!("{}: The secret option is not supported", algorithm.name)));
    }
    Ok((algorithm.start)(options.get("seed").and_then(|seed| seed.deref_value().as_int()).unwrap_or(0) as u64))
}

fn finish_with(mut hasher: Box<dyn Hasher>, data: &[u8], binary: bool) -> Result<Str> {
    hasher.update(data);
    digest_text(&hasher.finish(), binary)
}

#[php_function(pure)]
pub fn hash(algo: &[u8], data: &[u8], #[default(false)] binary: bool, #[default([])] options: &Array) -> Result<Str> {
    // Setting up this one's streaming state takes longer than hashing a short text.
    if algo == b"xxh128" && options.is_empty() {
        return digest_text(&xxhash_rust::xxh3::xxh3_128(data).to_be_bytes(), binary);
    }
    finish_with(start(algo, options)?, data, binary)
}

#[php_function(or_false)]
fn hash_file(
    vm: &mut Vm,
    algo: &[u8],
    filename: &[u8],
    #[default(false)] binary: bool,
    #[default([])] options: &Array,
) -> Result<Option<Str>> {
    let hasher = start(algo, options)?;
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

/// `None` once it is finished.
#[derive(Default, Trace)]
struct HashContext(#[trace(skip)] Option<Box<dyn Hasher>>);

#[php_class(final, not_serializable)]
impl HashContext {
    #[php(private)]
    fn __construct(_this: &Object) -> Result<()> {
        Err(Error::exception("Exception", "Illegal call to private/final constructor"))
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        let hasher = original.state::<Self>().0.as_ref().map(|hasher| hasher.duplicate());
        copy.state_mut::<Self>().0 = Some(hasher.ok_or_else(|| Error::error("Cannot clone a finalized HashContext"))?);
        Ok(())
    }
}

fn new_context(vm: &mut Vm, hasher: Box<dyn Hasher>) -> Result<Object> {
    let class = vm.builtin_class("HashContext");
    vm.instantiate(class).inspect(|context| context.state_mut::<HashContext>().0 = Some(hasher))
}

fn finished() -> Error {
    Error::argument_type(1, "must be a valid, non-finalized HashContext")
}

#[php_function(returns = "HashContext")]
fn hash_init(
    vm: &mut Vm,
    algo: &[u8],
    #[default(0)] flags: i64,
    #[sensitive]
    #[default("")]
    key: &[u8],
    #[default([])] options: &Array,
) -> Result<Object> {
    let mut hasher = start(algo, options)?;
    if flags & HASH_HMAC != 0 {
        hasher = hmac(algo, key)
            .map_err(|_| Error::argument(1, "must be a cryptographic hashing algorithm if HMAC is requested"))?;
        if key.is_empty() {
            return Err(Error::argument(3, "must not be empty when HMAC is requested"));
        }
    }
    new_context(vm, hasher)
}

#[php_function(returns = "true")]
fn hash_update(#[ty("HashContext")] context: &Object, data: &[u8]) -> Result<bool> {
    context.state_mut::<HashContext>().0.as_mut().ok_or_else(finished)?.update(data);
    Ok(true)
}

#[php_function]
fn hash_update_file(
    vm: &mut Vm,
    #[ty("HashContext")] context: &Object,
    filename: &[u8],
    #[default(null)] stream_context: Option<&Resource>,
) -> Result<bool> {
    file_get_contents(vm, filename, false, stream_context, 0, None)?
        .map_or(Ok(false), |data| hash_update(context, &data))
}

#[php_function]
fn hash_update_stream(
    vm: &mut Vm,
    #[ty("HashContext")] context: &Object,
    stream: &Resource,
    #[default(-1)] length: i64,
) -> Result<usize> {
    let data = read_all(vm, stream, usize::try_from(length).unwrap_or(usize::MAX))?.unwrap_or_default();
    hash_update(context, &data).map(|_| data.len())
}

#[php_function]
fn hash_final(#[ty("HashContext")] context: &Object, #[default(false)] binary: bool) -> Result<Str> {
    finish_with(context.state_mut::<HashContext>().0.take().ok_or_else(finished)?, b"", binary)
}

#[php_function(returns = "HashContext")]
fn hash_copy(vm: &mut Vm, #[ty("HashContext")] context: &Object) -> Result<Object> {
    let hasher = context.state::<HashContext>().0.as_ref().ok_or_else(finished)?.duplicate();
    new_context(vm, hasher)
}

php_exports! {
    functions: hash, hash_file, hash_hmac_file, hash_algos, hash_init, hash_update, hash_update_file,
        hash_update_stream, hash_final, hash_copy;
    classes: HashContext;
    constants: HASH_HMAC;
}
