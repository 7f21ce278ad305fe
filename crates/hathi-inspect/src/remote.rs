//! Asking a running Hathi for a snapshot or for its stacks.
//!
//! 1. The asker listens on an abstract Unix socket that is named after the process, and sends it `SIGURG`. Other
//!    programs ignore that signal, and PHP programs have hardly any use for it.
//! 2. At its next safepoint the process connects, and each side checks who the other is.
//! 3. The asker sends one byte. The process sends its answer, then a NUL, which no answer contains.
//!
//! So a process has no socket and no thread until it is asked, and the asker makes the file.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::sockopt::socket_peercred;
use rustix::process::{Pid, Signal, geteuid, getpid, kill_process};

use crate::Strings;

pub const SIGNAL: Signal = Signal::URG;
/// How long a process waits for an asker that has stopped reading.
const PATIENCE: Duration = Duration::from_secs(10);
/// The signal is sent again this often, since one may arrive just before the process starts to wait.
const REMINDER: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Request {
    Snapshot(Strings),
    Stacks,
}

const REQUESTS: [Request; 3] = [Request::Snapshot(Strings::Omitted), Request::Snapshot(Strings::Kept), Request::Stacks];

fn address(pid: Pid) -> io::Result<SocketAddr> {
    SocketAddr::from_abstract_name(format!("hathi-inspect-{}", pid.as_raw_pid()))
}

/// The process's side. Only its own user is answered.
pub fn answer(write: impl FnOnce(Request, &mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut asker = connect(getpid())?;
    if socket_peercred(&asker)?.uid != geteuid() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    asker.set_read_timeout(Some(PATIENCE))?;
    asker.set_write_timeout(Some(PATIENCE))?;
    let mut code = [0];
    asker.read_exact(&mut code)?;
    write(*REQUESTS.get(usize::from(code[0])).ok_or(io::ErrorKind::InvalidData)?, &mut asker)?;
    asker.write_all(&[0])
}

/// Fails rather than waits if the listener's queue is full.
fn connect(pid: Pid) -> io::Result<UnixStream> {
    use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType};
    let flags = SocketFlags::NONBLOCK | SocketFlags::CLOEXEC;
    let socket = UnixStream::from(rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?);
    rustix::net::connect(
        &socket,
        &SocketAddrUnix::new_abstract_name(address(pid)?.as_abstract_name().unwrap_or_default())?,
    )?;
    socket.set_nonblocking(false)?;
    Ok(socket)
}

/// Refuses a process that could not answer, before it is sent anything.
fn check_process(pid: Pid) -> io::Result<()> {
    let status = std::fs::read(format!("/proc/{}/status", pid.as_raw_pid()))
        .map_err(|_| io::Error::other("there is no such process"))?;
    let status = String::from_utf8_lossy(&status);
    let field = |name, column| status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().nth(column);
    if field("Uid:", 1) != Some(&geteuid().as_raw().to_string()) {
        return Err(io::Error::other("it belongs to another user; run this command as that user"));
    }
    let caught = field("SigCgt:", 0).and_then(|mask| u64::from_str_radix(mask, 16).ok()).unwrap_or(0);
    if caught >> (SIGNAL.as_raw() - 1) & 1 == 0 {
        return Err(io::Error::other("it is not a running Hathi"));
    }
    Ok(())
}

fn await_process(pid: Pid, wait: Duration) -> io::Result<UnixStream> {
    check_process(pid)?;
    let listener = UnixListener::bind_addr(&address(pid)?).map_err(|error| match error.kind() {
        io::ErrorKind::AddrInUse => io::Error::other("another command is already asking it"),
        _ => error,
    })?;
    let start = Instant::now();
    while start.elapsed() < wait {
        kill_process(pid, SIGNAL)?;
        if poll(&mut [PollFd::new(&listener, PollFlags::IN)], Some(&REMINDER))? > 0 {
            let (process, _) = listener.accept()?;
            if socket_peercred(&process)?.pid == pid {
                return Ok(process);
            }
        }
    }
    Err(io::Error::other(format!(
        "it did not answer within {} s: it is stopped, is inside one long call of a built-in, or is not Hathi",
        wait.as_secs()
    )))
}

/// The asker's side. It waits for at most `wait` until the process begins to answer.
pub fn ask(pid: i32, request: Request, wait: Duration, out: &mut dyn Write) -> io::Result<()> {
    let pid = Pid::from_raw(pid.max(0)).ok_or_else(|| io::Error::other("there is no such process"))?;
    let mut process = await_process(pid, wait)?;
    process.write_all(&[REQUESTS.iter().take_while(|&&known| known != request).count() as u8])?;
    let mut answer = BufReader::with_capacity(1 << 18, process);
    loop {
        let length = match answer.fill_buf()? {
            [] => return Err(io::Error::other("it ended before its answer did")),
            [last @ .., 0] => return out.write_all(last),
            part => out.write_all(part).map(|()| part.len())?,
        };
        answer.consume(length);
    }
}
