//! The process that accepts connections, and forks when a whole request has come.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::net::TcpStream;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use hathi_vm::prelude::*;
use http::StatusCode;
use nix::poll::{PollFd, PollFlags, poll};
use nix::unistd::{ForkResult, Pid, fork};

use crate::request::{self, Progress, Request};
use crate::{Site, exchange, log, response};

/// How long a client may be silent, or may leave a response unread.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A connection whose request is not complete.
struct Caller {
    socket: TcpStream,
    /// `None` once it has been refused. What it still sends is read, since closing on that would discard the refusal.
    received: Option<Vec<u8>>,
    heard_at: Instant,
}

struct Worker {
    pid: Pid,
    /// Brings the paths of the scripts that it had to compile, each ended by a zero byte.
    pipe: PipeReader,
    report: Vec<u8>,
}

#[derive(Default)]
struct Clients {
    callers: Vec<Caller>,
    queue: VecDeque<(TcpStream, Request)>,
    workers: Vec<Worker>,
    /// Accepting has failed, as for want of descriptors, and waits a turn.
    is_full: bool,
}

impl Clients {
    /// Waits, and says which of the callers and then of the workers have something to read.
    fn wait(&self, site: &Site) -> Vec<bool> {
        let (sockets, pipes) = (
            self.callers.iter().map(|caller| caller.socket.as_fd()),
            self.workers.iter().map(|worker| worker.pipe.as_fd()),
        );
        let listener = (!self.is_full).then(|| site.listener.as_fd());
        let mut watched: Vec<_> =
            sockets.chain(pipes).chain(listener).map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
        let _ = poll(&mut watched, 1000u16);
        watched.iter().map(|fd| fd.any() == Some(true)).collect()
    }

    fn accept(&mut self, site: &Site) {
        let error = loop {
            match site.listener.accept().and_then(|(socket, _)| socket.set_nonblocking(true).map(|()| socket)) {
                Ok(socket) => {
                    self.callers.push(Caller { socket, received: Some(Vec::new()), heard_at: Instant::now() })
                }
                Err(error) => break error,
            }
        };
        self.is_full = !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::ConnectionAborted);
        if self.is_full {
            log(format_args!("Failed to accept a client (reason: {error})"));
        }
    }

    fn hear(&mut self, mut caller: Caller, longest_body: usize) {
        let mut piece = [0; 64 << 10];
        let count = match caller.socket.read(&mut piece) {
            Ok(count @ 1..) => count,
            Err(error) if error.kind() == ErrorKind::WouldBlock => return self.callers.push(caller),
            _ => return,
        };
        if let Some(received) = &mut caller.received {
            received.extend(&piece[..count]);
            caller.heard_at = Instant::now();
            match request::parse(received, longest_body) {
                Ok(Progress::Complete(request)) => return self.queue.push_back((caller.socket, request)),
                Ok(Progress::AwaitingConsent) => _ = caller.socket.write_all(b"HTTP/1.1 100 Continue\r\n\r\n"),
                Ok(Progress::InHead | Progress::InBody) => {}
                Err(status) => {
                    response::refuse(&caller.socket, status);
                    caller.received = None;
                }
            }
        }
        self.callers.push(caller);
    }

    #[expect(unsafe_code)]
    fn start_worker(&mut self, vm: &mut Vm, site: &Site, socket: &TcpStream, request: Request) -> io::Result<()> {
        let ((pipe, mut report), socket) = (io::pipe()?, socket.try_clone()?);
        // SAFETY: this process runs no PHP code, so it has started no thread that could hold a lock.
        if let ForkResult::Parent { child } = unsafe { fork() }? {
            self.workers.push(Worker { pid: child, pipe, report: Vec::new() });
            return Ok(());
        }
        drop(std::mem::take(self));
        exchange::run(vm, site, socket, request);
        let paths: Vec<u8> = vm.newly_compiled_files().flat_map(|path| [&path[..], b"\0"].concat()).collect();
        let _ = report.write_all(&paths);
        std::process::exit(0)
    }

    /// Reads a worker's report. At its end, compiles those scripts here, for later workers to inherit.
    fn debrief(&mut self, vm: &mut Vm, mut worker: Worker) {
        let mut piece = [0; 16 << 10];
        if let Ok(count @ 1..) = worker.pipe.read(&mut piece) {
            worker.report.extend(&piece[..count]);
            return self.workers.push(worker);
        }
        let _ = nix::sys::wait::waitpid(worker.pid, None);
        for path in worker.report.split(|&byte| byte == 0).filter(|path| path.starts_with(b"/")) {
            if let Ok(source) = std::fs::read(hathi_ext_files::as_path(path)) {
                vm.precompile(&Str::new(path), &source);
            }
        }
    }
}

/// Serves until the process is killed.
pub fn serve(vm: &mut Vm, site: &Site) -> io::Result<std::convert::Infallible> {
    site.listener.set_nonblocking(true)?;
    let port = site.listener.local_addr()?.port();
    log(format_args!("PHP {} Development Server (http://{}:{port}) started", hathi_ext_core::PHP_VERSION, site.host));
    exchange::prepare(vm);
    // A body over `post_max_size` is the script's to complain of, as long as it could be held in memory.
    let limits = ["post_max_size", "memory_limit"].map(|name| vm.ini_quantity(name));
    let longest_body =
        limits.map(|limit| if limit > 0 { limit as usize } else { 1 << 30 }).into_iter().fold(0, usize::max);
    let mut clients = Clients::default();
    loop {
        let mut ready = clients.wait(site).into_iter();
        for caller in std::mem::take(&mut clients.callers) {
            if ready.next() == Some(true) {
                clients.hear(caller, longest_body);
            } else {
                clients.callers.push(caller);
            }
        }
        clients.callers.retain(|caller| caller.heard_at.elapsed() < PATIENCE);
        for worker in std::mem::take(&mut clients.workers) {
            if ready.next() == Some(true) { clients.debrief(vm, worker) } else { clients.workers.push(worker) }
        }
        if ready.next() != Some(false) {
            clients.accept(site);
        }
        while clients.workers.len() < site.workers
            && let Some((socket, request)) = clients.queue.pop_front()
        {
            if let Err(error) = clients.start_worker(vm, site, &socket, request) {
                log(format_args!("Failed to start a worker (reason: {error})"));
                response::refuse(&socket, StatusCode::SERVICE_UNAVAILABLE);
            }
        }
    }
}
