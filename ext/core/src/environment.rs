//! The process and the machine.

use hathi_vm::prelude::*;

#[php_function(returns = "int|false")]
fn getmypid() -> i64 {
    std::process::id().into()
}

#[php_function(returns = "string|false")]
fn gethostname() -> Vec<u8> {
    rustix::system::uname().nodename().to_bytes().into()
}

#[php_function]
fn php_uname(#[default("a")] mode: &[u8]) -> Result<Vec<u8>> {
    let system = rustix::system::uname();
    let parts = [system.sysname(), system.nodename(), system.release(), system.version(), system.machine()]
        .map(|part| part.to_bytes());
    match mode {
        b"a" => Ok(parts.join(&b' ')),
        [letter] => match b"snrvm".iter().position(|known| known == letter) {
            Some(index) => Ok(parts[index].into()),
            None => Err(Error::argument(1, r#"must be one of "a", "m", "n", "r", "s", or "v""#)),
        },
        _ => Err(Error::argument(1, "must be a single character")),
    }
}

/// Hathi puts no limit on running time, so it can grant only that.
#[php_function]
fn set_time_limit(seconds: i64) -> bool {
    seconds <= 0
}

php_exports! {
    functions: set_time_limit, getmypid, gethostname, php_uname;
}
