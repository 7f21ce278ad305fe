//! `curl_getinfo` and `curl_version`.
#![allow(unsafe_code)]

use curl_sys as sys;
use hathi_vm::prelude::*;

use crate::handle::{CurlHandle, easy_of};
use crate::library::{self, text_at};
use crate::options::HEADER_OUT;

/// The keys of the array that has everything, with libcurl's id for each.
const FIELDS: &[(&str, u32)] = &[
    ("url", 0x100001),
    ("content_type", 0x100012),
    ("http_code", 0x200002),
    ("header_size", 0x20000b),
    ("request_size", 0x20000c),
    ("filetime", 0x20000e),
    ("ssl_verify_result", 0x20000d),
    ("redirect_count", 0x200014),
    ("total_time", 0x300003),
    ("namelookup_time", 0x300004),
    ("connect_time", 0x300005),
    ("pretransfer_time", 0x300006),
    ("size_upload", 0x300007),
    ("size_download", 0x300008),
    ("speed_download", 0x300009),
    ("speed_upload", 0x30000a),
    ("download_content_length", 0x30000f),
    ("upload_content_length", 0x300010),
    ("starttransfer_time", 0x300011),
    ("redirect_time", 0x300013),
    ("redirect_url", 0x10001f),
    ("primary_ip", 0x100020),
    ("certinfo", 0x400022),
    ("primary_port", 0x200028),
    ("local_ip", 0x100029),
    ("local_port", 0x20002a),
    ("http_version", 0x20002e),
    ("protocol", 0x200030),
    ("ssl_verifyresult", 0x20002f),
    ("scheme", 0x100031),
    ("appconnect_time_us", 0x600038),
    ("connect_time_us", 0x600034),
    ("namelookup_time_us", 0x600033),
    ("pretransfer_time_us", 0x600035),
    ("redirect_time_us", 0x600037),
    ("starttransfer_time_us", 0x600036),
    ("total_time_us", 0x600032),
    ("effective_method", 0x10003a),
    ("capath", 0x10003e),
    ("cainfo", 0x10003d),
];
/// Each feature's name and bit.
const FEATURES: &[(&str, u32)] = &[
    ("AsynchDNS", 7),
    ("CharConv", 12),
    ("Debug", 6),
    ("GSS-Negotiate", 5),
    ("IDN", 10),
    ("IPv6", 0),
    ("krb4", 1),
    ("Largefile", 9),
    ("libz", 3),
    ("NTLM", 4),
    ("NTLMWB", 15),
    ("SPNEGO", 8),
    ("SSL", 2),
    ("SSPI", 11),
    ("TLS-SRP", 14),
    ("HTTP2", 16),
    ("GSSAPI", 17),
    ("KERBEROS5", 18),
    ("UNIX_SOCKETS", 19),
    ("PSL", 20),
    ("HTTPS_PROXY", 21),
    ("MULTI_SSL", 22),
    ("BROTLI", 23),
    ("ALTSVC", 24),
    ("HTTP3", 25),
    ("UNICODE", 27),
    ("ZSTD", 26),
    ("HSTS", 28),
    ("GSASL", 29),
];

/// A certificate's field, from `name:value`.
pub(crate) fn split_field(field: &Str) -> Option<(Key, Value)> {
    let colon = field.iter().position(|&byte| byte == b':')?;
    Some((Key::normalized(Str::new(&field[..colon])), field[colon + 1..].into()))
}

#[php_function]
fn curl_getinfo(#[ty("CurlHandle")] handle: &Object, #[default(null)] option: Option<i64>) -> Result<Value> {
    let (easy, state) = (easy_of(handle)?, handle.state::<CurlHandle>());
    let Some(option) = option else {
        let shown =
            |name, value: Value| if value.is_null() && name != "content_type" { Str::empty().into() } else { value };
        let mut all: Array =
            FIELDS.iter().filter_map(|&(name, id)| Some((name, shown(name, easy.info(id)?)))).collect();
        all.extend(state.sent_header.iter().map(|header| ("request_header", header)));
        return Ok(all.into());
    };
    let found = match option.try_into() {
        Ok(HEADER_OUT) => state.sent_header.clone().map(Value::from),
        Ok(sys::CURLINFO_PRIVATE) => state.settings.private.get(0).map(Value::from),
        id => id.ok().and_then(|id| easy.info(id)).filter(|value| !value.is_null()),
    };
    Ok(found.unwrap_or(Value::FALSE))
}

#[php_function(returns = "array|false")]
fn curl_version() -> Array {
    library::start();
    // SAFETY: the data is static, its strings may be null, and its list of protocols ends in null.
    unsafe {
        let version = &*sys::curl_version_info(sys::CURLVERSION_NOW);
        let (text, features) =
            (|pointer| Value::from(text_at(pointer).unwrap_or_default()), i64::from(version.features));
        Array::from_iter([
            ("version_number", i64::from(version.version_num).into()),
            ("age", i64::from(version.age).into()),
            ("features", features.into()),
            (
                "feature_list",
                FEATURES.iter().map(|&(name, bit)| (name, features >> bit & 1 != 0)).collect::<Array>().into(),
            ),
            ("ssl_version_number", Value::int(0)),
            ("version", text(version.version)),
            ("host", text(version.host)),
            ("ssl_version", text(version.ssl_version)),
            ("libz_version", text(version.libz_version)),
            (
                "protocols",
                (0..).map_while(|at| text_at(*version.protocols.add(at))).map(Value::from).collect::<Array>().into(),
            ),
            ("ares", text(version.ares)),
            ("ares_num", i64::from(version.ares_num).into()),
            ("libidn", text(version.libidn)),
            ("iconv_ver_num", i64::from(version.iconv_ver_num).into()),
            ("libssh_version", text(version.libssh_version)),
            ("brotli_ver_num", i64::from(version.brotli_ver_num).into()),
            ("brotli_version", text(version.brotli_version)),
        ])
    }
}

php_exports! { functions: curl_getinfo, curl_version; }
