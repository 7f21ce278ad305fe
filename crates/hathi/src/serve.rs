//! `hathi -S`.

use std::ffi::OsStr;
use std::net::TcpListener;
use std::path::PathBuf;

use hathi::Vm;
use hathi_server::Site;

use crate::Result;
use crate::arguments::Command;

pub fn run(vm: &mut Vm, command: &Command, address: &OsStr) -> Result {
    let address = address.to_string_lossy();
    let (host, _) = address.rsplit_once(':').ok_or_else(|| format!("Invalid address: {address}"))?;
    let root = PathBuf::from(command.document_root.as_deref().unwrap_or(".".as_ref()));
    let root = root.canonicalize().map_err(|_| format!("Directory {} does not exist.", root.display()))?;
    if !root.is_dir() {
        return Err(format!("{} is not a directory.", root.display()));
    }
    let failure = |error| format!("Failed to listen on {address} (reason: {error})");
    let workers = std::env::var("PHP_CLI_SERVER_WORKERS").ok().and_then(|count| count.parse().ok());
    let site = Site {
        listener: TcpListener::bind(&*address).map_err(failure)?,
        host: host.into(),
        root,
        router: command.script.as_ref().map(|router| std::path::absolute(router).unwrap_or_else(|_| router.into())),
        workers: workers.unwrap_or(1).max(1),
        logs_requests: !command.is_quiet,
    };
    hathi_server::serve(vm, &site).map(drop).map_err(failure)
}
