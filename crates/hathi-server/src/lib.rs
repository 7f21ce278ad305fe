//! The web server behind `hathi -S`.
//!
//! ```text
//!  clients --> supervisor: intake.rs --queue.rs--> worker --> exchange.rs --> the client's socket
//! ```
//!
//! The supervisor reads requests and runs no PHP code. It puts each on one queue, with its socket, for the first worker
//! that is free. A worker renews its VM after each request. When that cannot undo what a request has done, or the worker
//! dies, the supervisor forks another, and no other request notices.

mod exchange;
mod functions;
mod intake;
mod queue;
mod request;
mod response;
mod route;
mod supervisor;
mod uploads;
mod variables;
mod worker;

use std::net::TcpListener;
use std::path::PathBuf;

use hathi_vm::prelude::*;

pub use supervisor::serve;

/// The functions about uploads, which exist in every mode.
pub static STANDARD: Extension = Extension { name: "standard", parts: &[uploads::EXPORTS] };

/// The functions that exist only in the server.
pub static EXTENSION: Extension = Extension { name: "cli_server", parts: &[functions::EXPORTS] };

/// What to serve, and where.
pub struct Site {
    pub listener: TcpListener,
    /// The host as the user named it.
    pub host: String,
    /// Absolute, and without symbolic links.
    pub root: PathBuf,
    /// A script that sees every request first, and declines one by returning `false`.
    pub router: Option<PathBuf>,
    /// How many requests may run at once.
    pub workers: usize,
    pub logs_requests: bool,
}

fn log(message: std::fmt::Arguments) {
    let line = format!("[{}] {message}\n", httpdate::fmt_http_date(std::time::SystemTime::now()));
    let _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
}
