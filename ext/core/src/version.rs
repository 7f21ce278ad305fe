//! Which PHP this is, and the limits of its types.

use std::os::unix::ffi::OsStringExt;

use hathi_vm::prelude::*;

/// The release of PHP whose behaviour Hathi has.
pub const PHP_VERSION: &str = "8.5.9";
const PHP_MAJOR_VERSION: i64 = 8;
const PHP_MINOR_VERSION: i64 = 5;
const PHP_RELEASE_VERSION: i64 = 9;
const PHP_OS: &str = if cfg!(target_os = "macos") { "Darwin" } else { "Linux" };

fn executable(_: &mut Vm) -> Result<Value> {
    Ok(std::env::current_exe().unwrap_or_default().into_os_string().into_vec().into())
}

fn executable_directory(_: &mut Vm) -> Result<Value> {
    let mut path = std::env::current_exe().unwrap_or_default();
    path.pop();
    Ok(path.into_os_string().into_vec().into())
}

/// A path under the parent of the executable's directory.
fn beside_executable(path: &str) -> Result<Value> {
    let executable = std::env::current_exe().unwrap_or_default();
    let mut prefix = executable.ancestors().nth(2).map(|prefix| prefix.as_os_str().to_owned()).unwrap_or_default();
    prefix.push(path);
    Ok(prefix.into_vec().into())
}

#[php_function(pure)]
fn zend_version() -> String {
    format!("4.{PHP_MINOR_VERSION}.{PHP_RELEASE_VERSION}")
}

#[php_function(returns = "string|false")]
fn php_sapi_name(vm: &mut Vm) -> Result<Value> {
    Ok(if vm.state::<crate::Response>().is_served { "cli-server" } else { "cli" }.into())
}

php_exports! {
    functions: zend_version, php_sapi_name;
    constants: PHP_EOL = "\n", PHP_INT_MAX = i64::MAX, PHP_INT_MIN = i64::MIN, PHP_INT_SIZE = 8, PHP_VERSION,
        PHP_MAJOR_VERSION, PHP_MINOR_VERSION, PHP_RELEASE_VERSION, PHP_EXTRA_VERSION = "",
        PHP_VERSION_ID = PHP_MAJOR_VERSION * 10_000 + PHP_MINOR_VERSION * 100 + PHP_RELEASE_VERSION,
        PHP_FLOAT_DIG = 15, PHP_FLOAT_EPSILON = f64::EPSILON, PHP_FLOAT_MAX = f64::MAX,
        PHP_FLOAT_MIN = f64::MIN_POSITIVE, PHP_OS, PHP_OS_FAMILY = PHP_OS, PHP_SAPI = Literal::Computed(php_sapi_name), PHP_ZTS = false, PHP_DEBUG = false,
        ZEND_THREAD_SAFE = false, ZEND_DEBUG_BUILD = false, PHP_MAXPATHLEN = 4096, PHP_FD_SETSIZE = 1024,
        PHP_SHLIB_SUFFIX = "so", PHP_BINARY = Literal::Computed(executable), PHP_BINDIR = Literal::Computed(executable_directory),
        PHP_CLI_PROCESS_TITLE = true, DEFAULT_INCLUDE_PATH = ".:/usr/share/php", PEAR_INSTALL_DIR = "", PEAR_EXTENSION_DIR = "",
        PHP_EXTENSION_DIR = "", PHP_CONFIG_FILE_PATH = "", PHP_CONFIG_FILE_SCAN_DIR = "",
        PHP_PREFIX = Literal::Computed(|_| beside_executable("")), PHP_SBINDIR = Literal::Computed(|_| beside_executable("/sbin")),
        PHP_LIBDIR = Literal::Computed(|_| beside_executable("/lib")), PHP_DATADIR = Literal::Computed(|_| beside_executable("/share")),
        PHP_MANDIR = Literal::Computed(|_| beside_executable("/share/man")), PHP_SYSCONFDIR = "/etc", PHP_LOCALSTATEDIR = "/var",
        HATHI_VERSION = env!("CARGO_PKG_VERSION");
}
