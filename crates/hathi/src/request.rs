//! The variables that a script starts with.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::time::SystemTime;

use hathi_bytecode::Scope;
use hathi_vm::prelude::*;

/// The name of a script that has no file.
pub const STANDARD_INPUT: &[u8] = b"Standard input code";

pub fn define_variables(vm: &mut Vm, script: Option<&OsStr>, arguments: &[OsString]) {
    let name = script.map_or(STANDARD_INPUT, OsStr::as_bytes);
    let path = script.map_or(&[][..], OsStr::as_bytes);
    let argv: Array =
        [name].into_iter().chain(arguments.iter().map(|argument| argument.as_bytes())).map(Value::from).collect();
    let argc = Value::from(argv.len() as i64);

    let mut environment = Array::new();
    for (name, value) in std::env::vars_os() {
        environment.set(KeyRef::normalized_bytes(name.as_bytes()), value.as_bytes());
    }
    let mut server = environment.clone();
    for (key, value) in [
        ("PHP_SELF", name),
        ("SCRIPT_NAME", name),
        ("SCRIPT_FILENAME", path),
        ("PATH_TRANSLATED", path),
        ("DOCUMENT_ROOT", b""),
    ] {
        server.set(key, value);
    }
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    server.set("REQUEST_TIME_FLOAT", now.as_micros() as f64 / 1e6);
    server.set("REQUEST_TIME", now.as_secs() as i64);
    server.set("argv", argv.clone());
    server.set("argc", argc.clone());

    let order = vm.ini("variables_order").unwrap_or_default().to_ascii_uppercase();
    let [environment, server] = [(b'E', environment), (b'S', server)]
        .map(|(letter, array)| if order.contains(&letter) { array } else { Array::new() });
    let empty = ["_GET", "_POST", "_COOKIE", "_FILES"].map(|name| (name, Array::new().into()));
    let filled = [
        ("argv", argv.into()),
        ("argc", argc),
        ("_ENV", environment.into()),
        ("_REQUEST", Array::new().into()),
        ("_SERVER", server.into()),
    ];
    vm.run_step(|vm| {
        empty
            .into_iter()
            .chain(filled)
            .try_for_each(|(name, value)| vm.set_variable(Scope::Global, &Str::intern(name.as_bytes()), value))?;
        hathi_ext_session::start_automatically(vm)
    });
}
