//! Waiting for streams.

use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::time::Duration;

use hathi_vm::prelude::*;
use rustix::event::{PollFd, PollFlags};

use crate::handle::{borrow, not_negative};
use crate::open::{Open, STREAM, new_resource, pipe_stream};
use crate::system::describe;

const STREAM_PF_UNIX: i64 = 1;
const STREAM_SOCK_STREAM: i64 = 1;
const STREAM_SOCK_DGRAM: i64 = 2;

struct Watched {
    /// Which of the three arrays it is in.
    set: usize,
    key: Key,
    stream: Resource,
}

#[php_function(or_false)]
fn stream_select(
    vm: &mut Vm,
    #[ty("?array")] read: &Ref,
    #[ty("?array")] write: &Ref,
    #[ty("?array")] except: &Ref,
    seconds: Option<i64>,
    #[default(null)] microseconds: Option<i64>,
) -> Result<Option<usize>> {
    let sets = [(read, PollFlags::IN | PollFlags::HUP), (write, PollFlags::OUT), (except, PollFlags::PRI)];
    let mut watched = Vec::new();
    for (set, (streams, _)) in sets.iter().enumerate() {
        for (key, stream) in &streams.get().into_array().unwrap_or_default() {
            let Some(stream) = stream.deref_value().into_resource() else { continue };
            let kind = borrow(&stream).map(|stream| stream.file().is_none().then_some(stream.origin.kind))?;
            match kind {
                Some(kind) => {
                    vm.warning(format!("Cannot represent a stream of type {kind} as a select()able descriptor"))?
                }
                None => watched.push(Watched { set, key, stream }),
            }
        }
    }
    if watched.is_empty() {
        return Err(Error::value_error("No stream arrays were passed"));
    } else if seconds.is_none() && microseconds.is_some_and(|microseconds| microseconds != 0) {
        return Err(Error::argument(5, "must be null when argument #4 ($seconds) is null"));
    }
    let fraction = Duration::from_micros(not_negative(5, microseconds.unwrap_or(0))? as u64);
    let wait = seconds
        .map(|seconds| not_negative(4, seconds))
        .transpose()?
        .map(|seconds| Duration::from_secs(seconds as u64) + fraction);
    vm.flush_output()?;

    // Bytes that were read ahead can be had at once.
    let opened: Vec<_> = watched.iter().map(|watched| watched.stream.state::<Open>()).collect();
    let streams = || watched.iter().zip(&opened).filter_map(|(watched, open)| Some((watched, &open.as_ref()?.stream)));
    let mut ready: Vec<&Watched> = streams()
        .filter(|(watched, stream)| watched.set == 0 && !stream.unread().is_empty())
        .map(|found| found.0)
        .collect();
    let mut outcome = Ok(0);
    if ready.is_empty() {
        let (polled, mut descriptors): (Vec<_>, Vec<_>) = streams()
            .filter_map(|(watched, stream)| {
                Some((watched, PollFd::from_borrowed_fd(stream.file()?.as_fd(), sets[watched.set].1)))
            })
            .unzip();
        let poll = |time: Option<Duration>| {
            Some(rustix::event::poll(&mut descriptors, time.and_then(|time| time.try_into().ok()).as_ref()))
                .filter(|polled| !matches!(polled, Ok(0) | Err(rustix::io::Errno::INTR)))
        };
        outcome = vm.idle(wait, poll).unwrap_or(outcome);
        let is_ready = |(watched, polled): &(&Watched, PollFd)| {
            polled.revents().intersects(sets[watched.set].1)
                || (watched.set < 2 && polled.revents().contains(PollFlags::ERR))
        };
        ready = polled.into_iter().zip(descriptors).filter(is_ready).map(|found| found.0).collect();
    }
    drop(opened);
    if let Err(error) = outcome {
        return vm
            .warning(format!("Unable to select [{}]: {}", error.raw_os_error(), describe(&error.into())))
            .map(|()| None);
    }
    for (set, (streams, _)) in sets.into_iter().enumerate().filter(|(_, (streams, _))| streams.tag().is_array()) {
        vm.assign(
            streams,
            ready.iter().filter(|ready| ready.set == set).map(|ready| (&ready.key, &ready.stream)).collect::<Array>(),
        )?;
    }
    Ok(Some(ready.len()))
}

#[php_function(or_false)]
fn stream_socket_pair(vm: &mut Vm, domain: i64, r#type: i64, protocol: i64) -> Result<Option<Array>> {
    let pair: std::io::Result<[OwnedFd; 2]> = match (domain, r#type, protocol) {
        (STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0) => UnixStream::pair().map(|(a, b)| [a.into(), b.into()]),
        (STREAM_PF_UNIX, STREAM_SOCK_DGRAM, 0) => UnixDatagram::pair().map(|(a, b)| [a.into(), b.into()]),
        _ => Err(rustix::io::Errno::OPNOTSUPP.into()),
    };
    match pair {
        Ok(ends) => Ok(Some(
            ends.into_iter()
                .map(|end| Value::from(new_resource(vm, STREAM, Open::from(pipe_stream(end.into(), "r+")))))
                .collect(),
        )),
        Err(error) => vm
            .warning(format!("Failed to create sockets: [{}]: {}", error.raw_os_error().unwrap_or(0), describe(&error)))
            .map(|()| None),
    }
}

php_exports! {
    functions: stream_select, stream_socket_pair;
    constants: STREAM_PF_UNIX, STREAM_PF_INET = 2, STREAM_SOCK_STREAM, STREAM_SOCK_DGRAM, STREAM_IPPROTO_IP = 0;
}
