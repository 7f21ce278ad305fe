//! The process that accepts connections, queues their requests, and keeps up the number of workers.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::net::TcpStream;
use std::os::fd::AsFd;
use std::rc::Rc;
use std::time::{Duration, Instant};

use hathi_vm::prelude::*;
use http::StatusCode;
use nix::unistd::{ForkResult, Pid, fork};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::process::Signal;

use crate::intake::{Intake, Progress};
use crate::queue::{self, Parcel, Receiver, Sender};
use crate::{Site, log, response, worker};

/// How long a client may be silent, or may leave a response unread.
const PATIENCE: Duration = Duration::from_secs(60);

/// A connection whose request is not complete.
struct Caller {
    socket: Rc<TcpStream>,
    /// `None` once it has been refused. What it still sends is read, since closing on that would discard the refusal.
    intake: Option<Intake>,
    heard_at: Instant,
}

struct Worker {
    pid: Pid,
    /// As the worker ends, brings the paths of the scripts that it had to compile. A zero byte ends each, and the list.
    pipe: PipeReader,
    report: Vec<u8>,
}

struct Supervisor {
    callers: Vec<Caller>,
    queue: Sender,
    /// What the queue has had no room for.
    backlog: VecDeque<(Rc<TcpStream>, Parcel)>,
    workers: Vec<Worker>,
    /// Accepting has failed, as for want of descriptors, and waits a turn.
    is_full: bool,
    longest_body: usize,
}

impl Supervisor {
    /// Waits, and says which of the callers and then of the workers have something to read.
    fn wait(&self, site: &Site) -> Vec<bool> {
        let (sockets, pipes) = (
            self.callers.iter().map(|caller| caller.socket.as_fd()),
            self.workers.iter().map(|worker| worker.pipe.as_fd()),
        );
        let listener = (!self.is_full).then(|| site.listener.as_fd());
        let mut watched: Vec<_> =
            sockets.chain(pipes).chain(listener).map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        let count = watched.len();
        watched.extend(self.backlog.front().map(|_| PollFd::new(&self.queue, PollFlags::OUT)));
        let _ = poll(&mut watched, Some(&Timespec { tv_sec: 1, tv_nsec: 0 }));
        watched[..count].iter().map(|fd| !fd.revents().is_empty()).collect()
    }

    fn accept(&mut self, site: &Site) {
        let accepted = site.listener.accept().map(|(socket, _)| Rc::new(socket));
        self.is_full = false;
        match accepted {
            Ok(socket) => {
                let intake = Some(Intake::new(socket.clone(), self.longest_body));
                self.hear(Caller { socket, intake, heard_at: Instant::now() });
            }
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::ConnectionAborted) => {}
            Err(error) => {
                self.is_full = true;
                log(format_args!("Failed to accept a client (reason: {error})"));
            }
        }
    }

    fn hear(&mut self, mut caller: Caller) {
        let refusal = match caller.intake.as_mut().map(Intake::advance) {
            Some(Progress::Waiting) => return self.callers.push(Caller { heard_at: Instant::now(), ..caller }),
            Some(Progress::Gone) => return,
            Some(Progress::Refused(status)) => status,
            Some(Progress::Complete { head, body }) => match Parcel::new(head, &body) {
                Ok(parcel) => return self.backlog.push_back((caller.socket, parcel)),
                Err(_) => StatusCode::SERVICE_UNAVAILABLE,
            },
            None => {
                let discarded = (&*caller.socket).read(&mut vec![0; 64 << 10]);
                return self.callers.extend(discarded.is_ok_and(|count| count > 0).then_some(caller));
            }
        };
        response::refuse(&caller.socket, refusal);
        self.callers.push(Caller { intake: None, ..caller });
    }

    fn fill_queue(&mut self) {
        while let Some((socket, parcel)) = self.backlog.front() {
            match self.queue.send(socket, parcel) {
                Ok(()) => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                Err(_) => response::refuse(socket, StatusCode::SERVICE_UNAVAILABLE),
            }
            self.backlog.pop_front();
        }
    }

    #[expect(unsafe_code)]
    fn start_worker(&mut self, vm: &mut Vm, site: &Site, queue: &mut Receiver) -> io::Result<()> {
        let ((pipe, mut report), supervisor) = (io::pipe()?, rustix::process::getpid());
        // SAFETY: this process runs no PHP code, so it has started no thread that could hold a lock.
        if let ForkResult::Parent { child } = unsafe { fork() }? {
            self.workers.push(Worker { pid: child, pipe, report: Vec::new() });
            return Ok(());
        }
        (self.callers, self.backlog, self.workers) = Default::default();
        let (pid, _) = (std::process::id(), rustix::process::set_parent_process_death_signal(Some(Signal::KILL)));
        if rustix::process::getppid() == Some(supervisor) {
            // Each step of each request would otherwise take a stack, and give its memory back.
            let _ = vm.deeper(|vm| worker::run(vm, site, queue));
        }
        // A script may have forked.
        if std::process::id() == pid {
            let paths = vm.newly_compiled_files().flat_map(|path| [&path[..], b"\0"].concat());
            let _ = report.write_all(&paths.chain([0, 0]).collect::<Vec<u8>>());
        }
        std::process::exit(0)
    }

    /// Reads a worker's report. At its end, compiles those scripts here, for later workers to inherit.
    fn debrief(&mut self, vm: &mut Vm, mut worker: Worker) {
        let mut piece = [0; 16 << 10];
        if let Ok(count @ 1..) = worker.pipe.read(&mut piece) {
            worker.report.extend(&piece[..count]);
            if !worker.report.ends_with(b"\0\0") {
                return self.workers.push(worker);
            }
        }
        drop(worker.pipe);
        let _ = nix::sys::wait::waitpid(worker.pid, None);
        for path in worker.report.split(|&byte| byte == 0).filter(|path| path.starts_with(b"/")) {
            let file = hathi_ext_files::as_path(path);
            if let Some(Ok(source)) = file.is_file().then(|| std::fs::read(file)) {
                vm.precompile(&Str::new(path), &source);
            }
        }
    }
}

/// Does once what every worker would otherwise do for itself.
fn prepare(vm: &mut Vm) {
    // The first look-up of each kind builds an index of the built-ins.
    let _ = (vm.function_def(b"strlen"), vm.constant_def(b"PHP_EOL"), vm.builtin_class("Exception"));
    vm.keep_state::<hathi_ext_core::IniFiles>(|_| {});
    if vm.settings.configured.get(b"max_execution_time").is_none() {
        vm.configure(b"max_execution_time", b"30");
    }
    // The limit is for each request, not for the supervisor.
    let _ = vm.set_ini(b"max_execution_time", Some("0".into()));
}

/// Serves until the process is killed.
pub fn serve(vm: &mut Vm, site: &Site) -> io::Result<std::convert::Infallible> {
    site.listener.set_nonblocking(true)?;
    // Accepted sockets inherit it.
    set_socket_timeout(&site.listener, Timeout::Send, Some(PATIENCE))?;
    let port = site.listener.local_addr()?.port();
    log(format_args!("PHP {} Development Server (http://{}:{port}) started", hathi_ext_core::PHP_VERSION, site.host));
    prepare(vm);
    // A body over `post_max_size` is the script's to complain of, as long as it could be held in memory.
    let limits = ["post_max_size", "memory_limit"].map(|name| vm.ini_quantity(name));
    let longest_body =
        limits.map(|limit| if limit > 0 { limit as usize } else { 1 << 30 }).into_iter().fold(0, usize::max);
    let ((queue, mut receiver), (callers, backlog, workers)) = (queue::new()?, Default::default());
    let mut supervisor = Supervisor { callers, queue, backlog, workers, is_full: false, longest_body };
    loop {
        while supervisor.workers.len() < site.workers {
            if let Err(error) = supervisor.start_worker(vm, site, &mut receiver) {
                log(format_args!("Failed to start a worker (reason: {error})"));
                break;
            }
        }
        let mut ready = supervisor.wait(site).into_iter();
        for caller in std::mem::take(&mut supervisor.callers) {
            if ready.next() == Some(true) { supervisor.hear(caller) } else { supervisor.callers.push(caller) }
        }
        supervisor.callers.retain(|caller| caller.heard_at.elapsed() < PATIENCE);
        for worker in std::mem::take(&mut supervisor.workers) {
            if ready.next() == Some(true) { supervisor.debrief(vm, worker) } else { supervisor.workers.push(worker) }
        }
        if ready.next() != Some(false) {
            supervisor.accept(site);
        }
        supervisor.fill_queue();
    }
}
