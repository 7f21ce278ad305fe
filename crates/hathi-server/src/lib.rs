//! The web server behind `hathi -S`.
//!
//! One process reads requests and keeps compiled scripts, but runs no PHP code. It forks for each request, so every
//! request starts from the same state and none can harm the next.

mod exchange;
mod functions;
mod request;
mod response;
mod route;
mod supervisor;
mod uploads;
mod variables;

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
