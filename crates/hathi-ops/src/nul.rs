//! Text that ends at its first NUL, as it does wherever PHP hands it to C.

use std::ffi::CString;

pub fn up_to_nul(text: &[u8]) -> &[u8] {
    text.split(|&byte| byte == 0).next().unwrap_or_default()
}

pub fn c_string(text: &[u8]) -> CString {
    CString::new(up_to_nul(text)).unwrap_or_default()
}
