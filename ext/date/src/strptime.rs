//! `strptime`, which is the C library's.
#![allow(unsafe_code)]

use hathi_ops::c_string;
use hathi_vm::prelude::*;

#[php_function(
    or_false,
    deprecated(
        since = "8.2",
        note = "use date_parse_from_format() (for locale-independent parsing), or IntlDateFormatter::parse() (for \
                locale-dependent parsing) instead"
    )
)]
fn strptime(timestamp: &[u8], format: &[u8]) -> Option<Array> {
    let (text, format) = (c_string(timestamp), c_string(format));
    // SAFETY: `tm` is plain data for which zeros are valid, and both strings end in NUL.
    let (end, time) = unsafe {
        let mut time: libc::tm = std::mem::zeroed();
        (libc::strptime(text.as_ptr(), format.as_ptr(), &mut time), time)
    };
    let unparsed = text.as_bytes().get(end.addr().checked_sub(text.as_ptr().addr())?..)?;
    let names = ["tm_sec", "tm_min", "tm_hour", "tm_mday", "tm_mon", "tm_year", "tm_wday", "tm_yday"];
    let libc::tm { tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, .. } = time;
    let numbers = [tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday].map(i64::from);
    let mut parts: Array = names.into_iter().zip(numbers).collect();
    parts.set("unparsed", unparsed);
    Some(parts)
}

php_exports! {
    functions: strptime;
}
