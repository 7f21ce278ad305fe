//! The checksums that `standard` has of its own.

use hathi_vm::prelude::*;
use md5::{Digest, Md5};
use sha1::Sha1;

use crate::bin2hex;

/// A digest as its `$binary` argument asks for it.
pub fn digest_text(digest: &[u8], binary: bool) -> Result<Str> {
    if binary { Ok(Str::new(digest)) } else { bin2hex(digest) }
}

#[php_function(pure)]
fn crc32(string: &[u8]) -> i64 {
    crc32fast::hash(string).into()
}

#[php_function(pure)]
pub fn md5(string: &[u8], #[default(false)] binary: bool) -> Result<Str> {
    digest_text(&Md5::digest(string), binary)
}

#[php_function(pure)]
pub fn sha1(string: &[u8], #[default(false)] binary: bool) -> Result<Str> {
    digest_text(&Sha1::digest(string), binary)
}

php_exports! {
    functions: crc32, md5, sha1;
}
