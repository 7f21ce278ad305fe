//! Compressing and decompressing piece by piece.

use std::ops::RangeInclusive;

use hathi_vm::prelude::*;

use crate::engine::{Engine, Flush, Settings};
use crate::strings::{checked_encoding, or_warn};

const ZLIB_SYNC_FLUSH: i64 = 2;

#[derive(Default, Trace)]
struct Context(#[trace(skip)] Option<Engine>);

macro_rules! context_class {
    ($class:ident, $maker:literal) => {
        struct $class;

        #[php_class(final, state = Context, uncloneable, not_serializable, strict_properties)]
        impl $class {
            #[php(hook)]
            fn refuses_new() -> String {
                format!("Cannot directly construct {}, use {}() instead", stringify!($class), $maker)
            }
        }
    };
}

context_class!(DeflateContext, "deflate_init");
context_class!(InflateContext, "inflate_init");

fn context(vm: &mut Vm, class: &'static str, engine: Option<Engine>) -> Result<Option<Object>> {
    let (class, Some(engine)) = (vm.builtin_class(class), or_warn(vm, engine.ok_or("Failed allocating zlib context"))?)
    else {
        return Ok(None);
    };
    vm.instantiate(class).inspect(|object| object.state_mut::<Context>().0 = Some(engine)).map(Some)
}

fn number(vm: &mut Vm, options: &Array, name: &str, default: i64) -> Result<i64> {
    options.get(name).map_or(Ok(default), |value| vm.to_int(&value.deref_value()))
}

/// A list of words is joined, each with a NUL after it.
fn dictionary(vm: &mut Vm, options: &Array) -> Result<Vec<u8>> {
    let Some(given) = options.get("dictionary").map(|given| given.deref_value()) else { return Ok(Vec::new()) };
    let words = match given.view() {
        View::Str(text) => return Ok(text.to_vec()),
        View::Array(words) => words,
        _ => {
            return Err(Error::argument_type(
                2,
                format!("must be of type zero-terminated string or array, {} given", vm.value_name(&given)),
            ));
        }
    };
    words.values().try_fold(Vec::new(), |all, word| match vm.to_str(&word.deref_value())? {
        word if word.is_empty() => Err(Error::argument(2, "must not contain empty strings")),
        word if word.contains(&0) => Err(Error::argument(2, "must not contain strings with null bytes")),
        word => Ok([&all, &word[..], b"\0"].concat()),
    })
}

/// An encoding's window, narrowed to `size`.
fn narrowed(encoding: i64, size: i64) -> i64 {
    encoding - encoding.signum() * (15 - size)
}

#[php_function(or_false, returns = "DeflateContext|false")]
fn deflate_init(
    vm: &mut Vm,
    encoding: i64,
    #[ty("object|array")]
    #[default([])]
    options: &Value,
) -> Result<Option<Object>> {
    let options = vm.to_array(options)?;
    let mut within = |name, default, range: RangeInclusive<i64>| {
        let rule = match name {
            "strategy" => {
                "one of ZLIB_FILTERED, ZLIB_HUFFMAN_ONLY, ZLIB_RLE, ZLIB_FIXED, or ZLIB_DEFAULT_STRATEGY".into()
            }
            _ => format!("between {} and {}", range.start(), range.end()),
        };
        let value = Some(number(vm, &options, name, default)?).filter(|value| range.contains(value));
        value.ok_or_else(|| Error::value_error(format!("deflate_init(): \"{name}\" option must be {rule}")))
    };
    let (level, memory, window) =
        (within("level", -1, -1..=9)?, within("memory", 8, 1..=9)? as i32, within("window", 15, 8..=15)?);
    let (strategy, dictionary) = (within("strategy", 0, 0..=4)? as i32, dictionary(vm, &options)?);
    let settings =
        Settings { memory, strategy, ..Settings::new(narrowed(checked_encoding(1, encoding)?, window), level) };
    context(vm, "DeflateContext", Engine::compressor(settings, &dictionary))
}

#[php_function(or_false, returns = "InflateContext|false")]
fn inflate_init(
    vm: &mut Vm,
    encoding: i64,
    #[ty("object|array")]
    #[default([])]
    options: &Value,
) -> Result<Option<Object>> {
    let options = vm.to_array(options)?;
    let (window, dictionary) = (number(vm, &options, "window", 15)?, dictionary(vm, &options)?);
    if !(8..=15).contains(&window) {
        return Err(Error::value_error(format!("zlib window size (logarithm) ({window}) must be within 8..15")));
    } else if checked_encoding(1, encoding).is_err() {
        return Err(Error::value_error(
            "Encoding mode must be ZLIB_ENCODING_RAW, ZLIB_ENCODING_GZIP or ZLIB_ENCODING_DEFLATE",
        ));
    }
    context(vm, "InflateContext", Engine::decompressor(narrowed(encoding, window), &dictionary))
}

fn with_engine<T>(context: &Object, action: impl FnOnce(&mut Engine) -> T) -> Result<T> {
    context.state_mut::<Context>().0.as_mut().map(action).ok_or_else(|| Error::argument(1, "has not been initialized"))
}

fn add(vm: &mut Vm, context: &Object, data: &[u8], flush_mode: i64) -> Result<Option<Vec<u8>>> {
    if !(0..=5).contains(&flush_mode) {
        return Err(Error::argument(
            3,
            "must be one of ZLIB_NO_FLUSH, ZLIB_PARTIAL_FLUSH, ZLIB_SYNC_FLUSH, ZLIB_FULL_FLUSH, ZLIB_BLOCK, or ZLIB_FINISH",
        ));
    }
    let flush = Flush(flush_mode as i32);
    let outcome = with_engine(context, |engine| {
        if engine.has_ended() {
            engine.restart();
        }
        if data.is_empty() && flush != Flush::FINISH { Ok(Vec::new()) } else { engine.run(data, flush, usize::MAX) }
    })?;
    or_warn(vm, outcome)
}

#[php_function(or_false)]
fn deflate_add(
    vm: &mut Vm,
    #[ty("DeflateContext")] context: &Object,
    data: &[u8],
    #[default(ZLIB_SYNC_FLUSH)] flush_mode: i64,
) -> Result<Option<Vec<u8>>> {
    add(vm, context, data, flush_mode)
}

#[php_function(or_false)]
fn inflate_add(
    vm: &mut Vm,
    #[ty("InflateContext")] context: &Object,
    data: &[u8],
    #[default(ZLIB_SYNC_FLUSH)] flush_mode: i64,
) -> Result<Option<Vec<u8>>> {
    add(vm, context, data, flush_mode)
}

#[php_function]
fn inflate_get_status(#[ty("InflateContext")] context: &Object) -> Result<i64> {
    with_engine(context, |engine| engine.status.into())
}

#[php_function]
fn inflate_get_read_len(#[ty("InflateContext")] context: &Object) -> Result<usize> {
    with_engine(context, |engine| engine.consumed())
}

php_exports! {
    functions: deflate_init, deflate_add, inflate_init, inflate_add, inflate_get_status, inflate_get_read_len;
    classes: DeflateContext, InflateContext;
    constants: ZLIB_NO_FLUSH = 0, ZLIB_PARTIAL_FLUSH = 1, ZLIB_SYNC_FLUSH, ZLIB_FULL_FLUSH = 3, ZLIB_FINISH = 4,
        ZLIB_BLOCK = 5, ZLIB_DEFAULT_STRATEGY = 0, ZLIB_FILTERED = 1, ZLIB_HUFFMAN_ONLY = 2, ZLIB_RLE = 3, ZLIB_FIXED = 4,
        ZLIB_OK = 0, ZLIB_STREAM_END = 1, ZLIB_NEED_DICT = 2, ZLIB_ERRNO = -1, ZLIB_STREAM_ERROR = -2,
        ZLIB_DATA_ERROR = -3, ZLIB_MEM_ERROR = -4, ZLIB_BUF_ERROR = -5, ZLIB_VERSION_ERROR = -6;
}
