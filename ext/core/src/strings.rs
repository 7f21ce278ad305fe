//! The string functions that belong to `Core`.

use hathi_ext_strings::difference;
use hathi_ops::Case;
use hathi_vm::prelude::*;

fn limit(length: i64) -> Result<usize> {
    length.try_into().map_err(|_| Error::argument(3, "must be greater than or equal to 0"))
}

#[php_function(pure)]
fn strlen(string: &[u8]) -> usize {
    string.len()
}

#[php_function(pure)]
fn strcmp(string1: &[u8], string2: &[u8]) -> i64 {
    difference(string1, string2, usize::MAX, Case::Sensitive)
}

#[php_function(pure)]
fn strncmp(string1: &[u8], string2: &[u8], length: i64) -> Result<i64> {
    Ok(difference(string1, string2, limit(length)?, Case::Sensitive))
}

#[php_function(pure)]
fn strcasecmp(string1: &[u8], string2: &[u8]) -> i64 {
    difference(string1, string2, usize::MAX, Case::Insensitive)
}

#[php_function(pure)]
fn strncasecmp(string1: &[u8], string2: &[u8], length: i64) -> Result<i64> {
    Ok(difference(string1, string2, limit(length)?, Case::Insensitive))
}

php_exports! {
    functions: strlen, strcmp, strncmp, strcasecmp, strncasecmp;
}
