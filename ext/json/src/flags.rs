//! The options of encoding and decoding.

use hathi_vm::prelude::*;

pub const JSON_HEX_TAG: i64 = 1;
pub const JSON_HEX_AMP: i64 = 1 << 1;
pub const JSON_HEX_APOS: i64 = 1 << 2;
pub const JSON_HEX_QUOT: i64 = 1 << 3;
pub const JSON_FORCE_OBJECT: i64 = 1 << 4;
pub const JSON_NUMERIC_CHECK: i64 = 1 << 5;
pub const JSON_UNESCAPED_SLASHES: i64 = 1 << 6;
pub const JSON_PRETTY_PRINT: i64 = 1 << 7;
pub const JSON_UNESCAPED_UNICODE: i64 = 1 << 8;
pub const JSON_PARTIAL_OUTPUT_ON_ERROR: i64 = 1 << 9;
pub const JSON_PRESERVE_ZERO_FRACTION: i64 = 1 << 10;
pub const JSON_UNESCAPED_LINE_TERMINATORS: i64 = 1 << 11;
pub const JSON_OBJECT_AS_ARRAY: i64 = 1;
pub const JSON_BIGINT_AS_STRING: i64 = 1 << 1;
pub const JSON_INVALID_UTF8_IGNORE: i64 = 1 << 20;
pub const JSON_INVALID_UTF8_SUBSTITUTE: i64 = 1 << 21;
pub const JSON_THROW_ON_ERROR: i64 = 1 << 22;

#[derive(Clone, Copy)]
pub struct Flags(pub i64);

impl Flags {
    #[inline(always)]
    pub fn has(self, flag: i64) -> bool {
        self.0 & flag != 0
    }
}

php_exports! {
    constants: JSON_HEX_TAG, JSON_HEX_AMP, JSON_HEX_APOS, JSON_HEX_QUOT, JSON_FORCE_OBJECT, JSON_NUMERIC_CHECK,
        JSON_UNESCAPED_SLASHES, JSON_PRETTY_PRINT, JSON_UNESCAPED_UNICODE, JSON_PARTIAL_OUTPUT_ON_ERROR,
        JSON_PRESERVE_ZERO_FRACTION, JSON_UNESCAPED_LINE_TERMINATORS, JSON_OBJECT_AS_ARRAY, JSON_BIGINT_AS_STRING,
        JSON_INVALID_UTF8_IGNORE, JSON_INVALID_UTF8_SUBSTITUTE, JSON_THROW_ON_ERROR;
}
