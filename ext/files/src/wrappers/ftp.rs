//! `ftp://`: one passive transfer or one change for each connection.

use hathi_ext_strings::rawurldecode;
use hathi_streams::Origin;
use hathi_vm::prelude::*;

use super::{Change, Opening, Wrapper};
use crate::context;
use crate::handle::{read_with, write};
use crate::open::{Open, Opened};
use crate::sockets::{STREAM_CLIENT_CONNECT, connect};
use crate::status::Status;
use crate::system::describe;

/// The longest line, and the most lines, that a reply may have.
const LONGEST_LINE: usize = 1 << 12;
const MOST_LINES: usize = 10_000;

pub struct Ftp;

/// What can end an exchange: PHP's errors, or a reason to tell the program.
enum Stop {
    Thrown(Error),
    Refused(String),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Thrown(error)
    }
}

fn settled<T>(outcome: Result<T, Stop>) -> Result<Result<T, String>> {
    match outcome {
        Ok(value) => Ok(Ok(value)),
        Err(Stop::Refused(reason)) => Ok(Err(reason)),
        Err(Stop::Thrown(error)) => Err(error),
    }
}

/// The last line of a reply. It is empty if the server has gone.
struct Reply(String);

impl Reply {
    fn read(vm: &mut Vm, control: &Resource) -> Result<Self> {
        for _ in 0..MOST_LINES {
            match read_with(vm, control, |stream| stream.read_line(LONGEST_LINE))?.as_deref() {
                None | Some([]) => break,
                Some(line @ [b'0'..=b'9', _, _, b' ', ..]) => return Ok(Self(String::from_utf8_lossy(line).into())),
                Some(_) => {}
            }
        }
        Ok(Self(String::new()))
    }

    /// `class` is the code's first digit: 1 for a start, 2 for success, 3 if more is needed.
    fn is(&self, class: char) -> bool {
        self.0.starts_with(class)
    }

    fn require(self, class: char) -> Result<Self, Stop> {
        if self.is(class) { Ok(self) } else { Err(Stop::Refused(format!("FTP server reports {}", self.0))) }
    }

    fn numbers(&self) -> impl DoubleEndedIterator<Item = i64> {
        self.0.get(4..).unwrap_or_default().split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok())
    }
}

struct Session {
    control: Resource,
    host: String,
    path: Vec<u8>,
}

fn parse(url: &[u8]) -> Result<url::Url, Stop> {
    url::Url::parse(&String::from_utf8_lossy(url)).map_err(|_| Stop::Refused("operation failed".into()))
}

fn dial(vm: &mut Vm, host: &str, port: i64) -> Result<Opened> {
    let address = format!("tcp://{host}:{port}");
    Ok(connect(vm, address.as_bytes(), None, STREAM_CLIENT_CONNECT, None)?.map_err(|error| describe(&error)))
}

impl Session {
    fn log_in(vm: &mut Vm, url: &[u8]) -> Result<Self, Stop> {
        let url = parse(url)?;
        let host = url.host_str().unwrap_or_default().to_owned();
        let control = dial(vm, &host, url.port().unwrap_or(21).into())?.map_err(Stop::Refused)?;
        let session = Self { control, host, path: rawurldecode(url.path().as_bytes())?.to_vec() };
        Reply::read(vm, &session.control)?.require('2')?;
        let user = rawurldecode(if url.username().is_empty() { "anonymous" } else { url.username() }.as_bytes())?;
        let mut reply = session.ask(vm, "USER", &user)?;
        if reply.is('3') {
            reply = session.ask(vm, "PASS", &rawurldecode(url.password().unwrap_or("anonymous").as_bytes())?)?;
        }
        reply.require('2').map(|_| session)
    }

    fn send(&self, vm: &mut Vm, command: &str, argument: &[u8]) -> Result<(), Stop> {
        if argument.iter().any(u8::is_ascii_control) {
            return Err(Stop::Refused("The URL holds a control character".into()));
        }
        let space = if argument.is_empty() { "" } else { " " };
        write(vm, &self.control, &[command.as_bytes(), space.as_bytes(), argument, b"\r\n"].concat())?;
        Ok(())
    }

    fn ask(&self, vm: &mut Vm, command: &str, argument: &[u8]) -> Result<Reply, Stop> {
        self.send(vm, command, argument)?;
        Ok(Reply::read(vm, &self.control)?)
    }

    /// Starts a command on the path, and gives its data connection. That goes to the same host, whichever the server names.
    fn transfer(&self, vm: &mut Vm, command: &str, offset: i64) -> Result<Resource, Stop> {
        let mut port = self.ask(vm, "EPSV", b"")?.require('2').ok().and_then(|reply| reply.numbers().next_back());
        if port.is_none() {
            let reply = self.ask(vm, "PASV", b"")?.require('2')?;
            port = reply.numbers().skip(4).take(2).reduce(|high, low| (high & 255) << 8 | low);
        }
        if offset > 0 {
            self.ask(vm, "REST", offset.to_string().as_bytes())?.require('3')?;
        }
        self.send(vm, command, &self.path)?;
        let data = dial(vm, &self.host, port.unwrap_or(0))?
            .map_err(|reason| Stop::Refused(format!("Failed to set up data channel: {reason}")))?;
        Reply::read(vm, &self.control)?.require('1').map(|_| data)
    }

    /// Makes the path's directory, and those above it that are missing.
    fn make_directories(&self, vm: &mut Vm) -> Result<Reply, Stop> {
        let slashes = self.path.iter().enumerate().filter(|&(_, &byte)| byte == b'/');
        let mut levels: Vec<_> = slashes.map(|(at, _)| &self.path[..at.max(1)]).collect();
        let mut first_missing = levels.len();
        while first_missing > 0 && !self.ask(vm, "CWD", levels[first_missing - 1])?.is('2') {
            first_missing -= 1;
        }
        levels.extend((first_missing == levels.len() || !self.path.ends_with(b"/")).then_some(&self.path[..]));
        levels[first_missing..]
            .iter()
            .try_fold(Reply(String::new()), |_, level| self.ask(vm, "MKD", level)?.require('2'))
    }
}

fn open(vm: &mut Vm, Opening { url, mode, context, .. }: Opening) -> Result<Resource, Stop> {
    let refuse = |reason: &str| Err(Stop::Refused(reason.into()));
    let command = match mode {
        _ if mode.contains(&b'+') => return refuse("FTP does not support simultaneous read/write connections"),
        [b'r', ..] => "RETR",
        [b'w', ..] => "STOR",
        [b'a', ..] => "APPE",
        _ => return refuse("Unknown file open mode"),
    };
    let options = context::options_for(context, "ftp");
    let option = |name| options.get(name).map_or(Value::NULL, |value| value.deref_value());
    if !option("proxy").is_null() {
        return refuse("FTP through a proxy is not supported");
    }
    let session = Session::log_in(vm, url)?;
    session.ask(vm, "TYPE", b"I")?.require('2')?;
    let size = session.ask(vm, "SIZE", &session.path)?;
    let offset = match command {
        "RETR" => size.require('2').map(|_| option("resume_pos").as_int().unwrap_or(0))?,
        "STOR" if size.is('2') && !hathi_ops::to_bool(&option("overwrite")) => {
            return refuse("Remote file already exists and overwrite context option not specified");
        }
        _ => 0,
    };
    let data = session.transfer(vm, command, offset)?;
    if let Some(mut open) = data.state_mut::<Open>() {
        open.holder.set(session.control);
        open.stream.origin =
            Origin { wrapper: "ftp", kind: open.stream.origin.kind, mode: mode.into(), uri: url.into() };
    }
    Ok(data)
}

/// The control connection of an upload, on which [`await_upload`] waits once the stream is closed.
pub fn control_of_upload(stream: &Resource) -> Option<Resource> {
    let open = stream.state::<Open>()?;
    let is_upload = open.stream.origin.wrapper == "ftp" && !open.stream.origin.mode.starts_with(b"r");
    is_upload.then(|| open.holder.get().as_resource().cloned()).flatten()
}

pub fn await_upload(vm: &mut Vm, control: &Resource) -> Result<()> {
    let reply = Reply::read(vm, control)?;
    if reply.is('2') { Ok(()) } else { vm.warning(format!("FTP server error {}", reply.0)) }
}

fn status(vm: &mut Vm, url: &[u8]) -> Result<Status, Stop> {
    let session = Session::log_in(vm, url)?;
    let is_directory = session.ask(vm, "CWD", &session.path)?.is('2');
    session.ask(vm, "TYPE", b"I")?.require('2')?;
    let size = match session.ask(vm, "SIZE", &session.path)?.require('2') {
        Err(_) if is_directory => 0,
        reply => reply?.numbers().next().unwrap_or(0),
    };
    let stamp = session.ask(vm, "MDTM", &session.path)?.require('2').ok().and_then(|reply| reply.numbers().next());
    let parsed = stamp.map(|stamp| vm.call_function("strtotime", [format!("{stamp} UTC").into()])).transpose()?;
    let modified = parsed.and_then(|time| time.as_int()).unwrap_or(-1);
    let mode = if is_directory { 0o040_755 } else { 0o100_644 };
    Ok(Status([0, 0, mode, 1, 0, 0, -1, size, -1, modified, -1, 4096, size.saturating_add(4095) / 4096]))
}

fn list(vm: &mut Vm, url: &[u8]) -> Result<Vec<Str>, Stop> {
    let session = Session::log_in(vm, url)?;
    session.ask(vm, "TYPE", b"A")?.require('2')?;
    let data = session.transfer(vm, "NLST", 0)?;
    let text = crate::handle::read_all(vm, &data, usize::MAX)?.unwrap_or_default();
    let paths = text.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
    Ok(paths.filter_map(|path| path.rsplit(|&byte| byte == b'/').find(|name| !name.is_empty())).map(Str::new).collect())
}

fn change(vm: &mut Vm, url: &[u8], change: &Change) -> Result<Reply, Stop> {
    let session = Session::log_in(vm, url)?;
    match *change {
        Change::MakeDirectory { recursive: true, .. } => session.make_directories(vm)?,
        Change::MakeDirectory { .. } => session.ask(vm, "MKD", &session.path)?,
        Change::RemoveDirectory => session.ask(vm, "RMD", &session.path)?,
        Change::Unlink => session.ask(vm, "DELE", &session.path)?,
        Change::Rename(target) => {
            let (from, to) = (parse(url)?, parse(target)?);
            if from.origin() != to.origin() {
                return Err(Stop::Refused("Cannot rename a file across servers".into()));
            }
            session.ask(vm, "RNFR", &session.path)?.require('3')?;
            session.ask(vm, "RNTO", &rawurldecode(to.path().as_bytes())?)?
        }
        Change::Metadata(..) => unreachable!("the wrapper declines these"),
    }
    .require('2')
}

impl Wrapper for Ftp {
    fn label(&self) -> &'static str {
        "ftp"
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn open(&self, vm: &mut Vm, opening: Opening) -> Result<Opened> {
        settled(open(vm, opening))
    }

    fn status(&self, vm: &mut Vm, url: &[u8]) -> Result<Option<Status>> {
        settled(status(vm, url)).map(Result::ok)
    }

    fn list(&self, vm: &mut Vm, url: &[u8]) -> Result<Result<Vec<Str>, String>> {
        settled(list(vm, url))
    }

    fn change(&self, vm: &mut Vm, url: &[u8], wanted: &Change) -> Result<Option<bool>> {
        if matches!(wanted, Change::Metadata(..)) {
            return Ok(None);
        }
        match settled(change(vm, url, wanted))? {
            Ok(_) => Ok(Some(true)),
            Err(reason) => vm.warning(reason.trim_end().to_owned()).map(|()| Some(false)),
        }
    }
}
