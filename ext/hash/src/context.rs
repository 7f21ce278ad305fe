//! Hashing step by step.

use hathi_ext_files::{file_get_contents, read_all};
use hathi_vm::prelude::*;

use crate::algorithms::{Algorithm, Hasher};
use crate::functions::{algorithm_named, finish_with, start};
use crate::keyed::hmac;

const HASH_HMAC: i64 = 1;
/// Stands in serialized contexts where PHP has the version of its own layout of the state.
const LAYOUT: i64 = 0x4861;

#[derive(Default, Trace)]
struct HashContext {
    /// `None` once it is finished.
    #[trace(skip)]
    hasher: Option<Box<dyn Hasher>>,
    algorithm: Str,
    flags: i64,
}

#[php_class(final)]
impl HashContext {
    fn duplicate(&self) -> Option<Self> {
        Some(Self {
            hasher: Some(self.hasher.as_ref()?.duplicate()),
            algorithm: self.algorithm.clone(),
            flags: self.flags,
        })
    }

    #[php(private)]
    fn __construct(_this: &Object) -> Result<()> {
        Err(Error::exception("Exception", "Illegal call to private/final constructor"))
    }

    fn __serialize(vm: &mut Vm, this: &Object) -> Result<Array> {
        let Self { hasher, algorithm, flags } = &*this.state::<Self>();
        let kind = if flags & HASH_HMAC != 0 {
            "with HASH_HMAC option".into()
        } else {
            format!("for algorithm \"{algorithm}\"")
        };
        let state = hasher.as_ref().and_then(|hasher| hasher.save());
        let state =
            state.ok_or_else(|| Error::exception("Exception", format!("HashContext {kind} cannot be serialized")))?;
        let properties = vm.stored_properties(this).into();
        Ok(Array::from_iter([algorithm.into(), Value::int(*flags), state.into(), LAYOUT.into(), properties]))
    }

    fn __unserialize(this: &Object, data: &Array) -> Result<()> {
        let refusal = |complaint: &str| Error::exception("Exception", complaint);
        let [algorithm, flags, state, layout, properties] =
            [0, 1, 2, 3, 4].map(|at| data.get(at).map(|field| field.deref_value()).unwrap_or_default());
        if !this.state::<Self>().algorithm.is_empty() {
            return Err(refusal("HashContext::__unserialize called on initialized object"));
        }
        let (Some(algorithm), Some(flags), Some(layout), Some(properties)) =
            (algorithm.into_str(), flags.as_int(), layout.as_int(), properties.into_array())
        else {
            return Err(refusal("Incomplete or ill-formed serialization data"));
        };
        if flags & HASH_HMAC != 0 {
            return Err(refusal("HashContext with HASH_HMAC option cannot be serialized"));
        }
        let mut hasher = (Algorithm::named(&algorithm).ok_or_else(|| refusal("Unknown hash algorithm"))?.start)(0);
        let loaded = state.as_str().filter(|_| layout == LAYOUT).and_then(|state| hasher.load(state));
        loaded.ok_or_else(|| {
            refusal(&format!("Incomplete or ill-formed serialization data (\"{algorithm}\" code -1)"))
        })?;
        *this.state_mut() = Self { hasher: Some(hasher), algorithm, flags };
        this.with_dynamic_properties(|own| own.extend(properties.iter().map(|(name, value)| (name.into_str(), value))));
        Ok(())
    }

    fn __debug_info(this: &Object) -> Array {
        Array::from_iter([("algo", &this.state::<Self>().algorithm)])
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        *copy.state_mut() =
            original.state::<Self>().duplicate().ok_or_else(|| Error::error("Cannot clone a finalized HashContext"))?;
        Ok(())
    }
}

fn new_context(vm: &mut Vm, state: HashContext) -> Result<Object> {
    let class = vm.builtin_class("HashContext");
    vm.instantiate(class).inspect(|context| *context.state_mut() = state)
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
    let algorithm = algorithm_named(algo)?;
    let mut hasher = start(vm, algorithm, options)?;
    if flags & HASH_HMAC != 0 {
        hasher = hmac(algo, key)
            .map_err(|_| Error::argument(1, "must be a cryptographic hashing algorithm if HMAC is requested"))?;
        if key.is_empty() {
            return Err(Error::argument(3, "must not be empty when HMAC is requested"));
        }
    }
    new_context(vm, HashContext { hasher: Some(hasher), algorithm: algorithm.name.into(), flags })
}

#[php_function(returns = "true")]
fn hash_update(#[ty("HashContext")] context: &Object, data: &[u8]) -> Result<bool> {
    context.state_mut::<HashContext>().hasher.as_mut().ok_or_else(finished)?.update(data);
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
    finish_with(context.state_mut::<HashContext>().hasher.take().ok_or_else(finished)?, b"", binary)
}

#[php_function(returns = "HashContext")]
fn hash_copy(vm: &mut Vm, #[ty("HashContext")] context: &Object) -> Result<Object> {
    let state = context.state::<HashContext>().duplicate().ok_or_else(finished)?;
    new_context(vm, state)
}

php_exports! {
    functions: hash_init, hash_update, hash_update_file,
        hash_update_stream, hash_final, hash_copy;
    classes: HashContext;
    constants: HASH_HMAC;
}
