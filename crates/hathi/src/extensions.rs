//! The extensions that Hathi is built with.

use hathi_vm::prelude::Extension;

pub static EXTENSIONS: &[&Extension] = &[
    &hathi_vm::EXTENSION,
    &hathi_ext_arrays::EXTENSION,
    &hathi_ext_var::EXTENSION,
    &hathi_ext_json::EXTENSION,
    &hathi_ext_tokenizer::EXTENSION,
    &hathi_ext_tokenizer::STANDARD,
    &hathi_ext_spl::EXTENSION,
    &hathi_ext_reflection::EXTENSION,
    &hathi_ext_core::EXTENSION,
    &hathi_ext_core::STANDARD,
    &hathi_ext_inspect::EXTENSION,
    &hathi_ext_strings::EXTENSION,
    &hathi_ext_math::EXTENSION,
    &hathi_ext_files::EXTENSION,
    &hathi_ext_date::STANDARD,
    &hathi_ext_pcre::EXTENSION,
    &hathi_ext_ctype::EXTENSION,
    &hathi_ext_mbstring::EXTENSION,
    &hathi_ext_date::EXTENSION,
    &hathi_ext_hash::EXTENSION,
    &hathi_ext_math::RANDOM,
    &hathi_ext_filter::EXTENSION,
    &hathi_ext_unicode::EXTENSION,
    &hathi_ext_mbstring::ICONV,
    &hathi_ext_phar::EXTENSION,
    &hathi_ext_files::ZLIB,
    &hathi_ext_zlib::EXTENSION,
    &hathi_ext_hash::STANDARD,
    &hathi_ext_bcmath::EXTENSION,
    &hathi_ext_process::PCNTL,
    &hathi_ext_process::POSIX,
    &hathi_ext_process::STANDARD,
    &hathi_ext_ev::EXTENSION,
    &hathi_server::STANDARD,
    &hathi_ext_session::EXTENSION,
    #[cfg(feature = "openssl")]
    &hathi_ext_openssl::EXTENSION,
    #[cfg(feature = "openssl")]
    &hathi_ext_openssl::STANDARD,
    &hathi_ext_xml::LIBXML,
    &hathi_ext_xml::DOM,
    &hathi_ext_xml::SIMPLE_XML,
    &hathi_ext_xml::PARSER,
    &hathi_ext_xml::READER,
    &hathi_ext_xml::WRITER,
    #[cfg(feature = "curl")]
    &hathi_ext_curl::EXTENSION,
    &hathi_ext_pdo::EXTENSION,
    #[cfg(feature = "mysql")]
    &hathi_ext_mysql::EXTENSION,
    #[cfg(feature = "pgsql")]
    &hathi_ext_pgsql::EXTENSION,
    #[cfg(feature = "sqlite")]
    &hathi_ext_sqlite::PDO_SQLITE,
    #[cfg(feature = "sqlite")]
    &hathi_ext_sqlite::SQLITE3,
];

/// What the extensions add to streams.
pub(crate) const STREAMS: hathi_ext_files::Additions = hathi_ext_files::Additions {
    wrappers: &[("phar", &hathi_ext_phar::PharWrapper)],
    #[cfg(feature = "openssl")]
    encrypt: Some(hathi_ext_openssl::encrypt),
    #[cfg(not(feature = "openssl"))]
    encrypt: None,
};

pub static DATABASES: &[&hathi_ext_pdo::driver::Driver] = &[
    #[cfg(feature = "mysql")]
    &hathi_ext_mysql::DRIVER,
    #[cfg(feature = "pgsql")]
    &hathi_ext_pgsql::DRIVER,
    #[cfg(feature = "sqlite")]
    &hathi_ext_sqlite::DRIVER,
];
