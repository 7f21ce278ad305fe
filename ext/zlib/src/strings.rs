//! Compressing whole strings.

use hathi_vm::prelude::*;

use crate::engine::{self, Engine, Flush, Settings};

pub const ZLIB_ENCODING_RAW: i64 = -15;
pub const ZLIB_ENCODING_DEFLATE: i64 = 15;
pub const ZLIB_ENCODING_GZIP: i64 = 31;
const EITHER_HEADER: i64 = 47;

pub fn checked_encoding(position: usize, encoding: i64) -> Result<i64> {
    match encoding {
        ZLIB_ENCODING_RAW | ZLIB_ENCODING_DEFLATE | ZLIB_ENCODING_GZIP => Ok(encoding),
        _ => Err(Error::argument(
            position,
            "must be one of ZLIB_ENCODING_RAW, ZLIB_ENCODING_GZIP, or ZLIB_ENCODING_DEFLATE",
        )),
    }
}

pub fn or_warn<T>(vm: &mut Vm, outcome: Result<T, &str>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|complaint| vm.warning(complaint).map(|()| None))
}

fn whole(engine: Option<Engine>, data: &[u8], limit: usize) -> Result<Vec<u8>, &'static str> {
    let mut engine = engine.ok_or("insufficient memory")?;
    Some(engine.run(data, Flush::FINISH, limit)?).filter(|_| engine.has_ended()).ok_or("data error")
}

/// Takes the level and the encoding with their positions among the arguments.
fn encode(vm: &mut Vm, data: &[u8], level: (usize, i64), encoding: (usize, i64)) -> Result<Option<Vec<u8>>> {
    if !(-1..=9).contains(&level.1) {
        return Err(Error::argument(level.0, "must be between -1 and 9"));
    }
    let settings = Settings::new(checked_encoding(encoding.0, encoding.1)?, level.1);
    or_warn(vm, whole(Engine::compressor(settings, b""), data, usize::MAX))
}

/// Tries each of `encodings` until the data fit one.
fn decode(vm: &mut Vm, data: &[u8], max_length: i64, encodings: &[i64]) -> Result<Option<Vec<u8>>> {
    let limit = usize::try_from(max_length).map_err(|_| Error::argument(2, "must be greater than or equal to 0"))?;
    let mut attempts = encodings
        .iter()
        .map(|&encoding| whole(Engine::decompressor(encoding, b""), data, if limit == 0 { usize::MAX } else { limit }));
    or_warn(vm, attempts.find(|outcome| *outcome != Err("data error")).unwrap_or(Err("data error")))
}

macro_rules! formats {
    ($($encode:ident, $decode:ident = $encoding:ident;)*) => {$(
        #[php_function(or_false)]
        fn $encode(vm: &mut Vm, data: &[u8], #[default(-1)] level: i64, #[default($encoding)] encoding: i64) -> Result<Option<Vec<u8>>> {
            encode(vm, data, (2, level), (3, encoding))
        }

        #[php_function(or_false)]
        fn $decode(vm: &mut Vm, data: &[u8], #[default(0)] max_length: i64) -> Result<Option<Vec<u8>>> {
            decode(vm, data, max_length, &[$encoding])
        }
    )*};
}

formats! {
    gzdeflate, gzinflate = ZLIB_ENCODING_RAW;
    gzcompress, gzuncompress = ZLIB_ENCODING_DEFLATE;
    gzencode, gzdecode = ZLIB_ENCODING_GZIP;
}

#[php_function(or_false)]
fn zlib_encode(vm: &mut Vm, data: &[u8], encoding: i64, #[default(-1)] level: i64) -> Result<Option<Vec<u8>>> {
    encode(vm, data, (3, level), (2, encoding))
}

#[php_function(or_false)]
fn zlib_decode(vm: &mut Vm, data: &[u8], #[default(0)] max_length: i64) -> Result<Option<Vec<u8>>> {
    decode(vm, data, max_length, &[EITHER_HEADER, ZLIB_ENCODING_RAW])
}

/// On the command line no client has asked for compression, so output passes unchanged.
#[php_function(returns = "string|false")]
fn ob_gzhandler(_data: &[u8], _flags: i64) -> bool {
    false
}

#[php_function(returns = "string|false")]
fn zlib_get_coding_type() -> bool {
    false
}

/// One hexadecimal digit for each of the four parts of the version.
fn version_number() -> i64 {
    engine::version().split('.').chain(["0"; 3]).take(4).fold(0, |number, part| number * 16 + part.parse().unwrap_or(0))
}

php_exports! {
    functions: gzdeflate, gzinflate, gzcompress, gzuncompress, gzencode, gzdecode, zlib_encode, zlib_decode, ob_gzhandler,
        zlib_get_coding_type;
    constants: ZLIB_ENCODING_RAW, ZLIB_ENCODING_GZIP, ZLIB_ENCODING_DEFLATE, FORCE_GZIP = ZLIB_ENCODING_GZIP,
        FORCE_DEFLATE = ZLIB_ENCODING_DEFLATE, ZLIB_VERNUM = Literal::Computed(|_| Ok(version_number().into())),
        ZLIB_VERSION = Literal::Computed(|_| Ok(engine::version().into()));
}
