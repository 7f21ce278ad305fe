//! Waiting for streams, whatever their descriptors' numbers.

use std::os::fd::AsFd;
use std::time::Duration;

use hathi_vm::prelude::*;
use rustix::event::{PollFd, PollFlags};

use crate::filters::layer::{Filtered, unfiltered};
use crate::handle::{borrow, invalid_stream, not_negative};
use crate::open::Open;
use crate::system::describe;
use crate::user::stream::{STREAM_CAST_FOR_SELECT, UserStream};

/// Waits for `descriptors`, and says how many are ready. A signal that the program handles ends the wait.
pub fn wait(vm: &Vm, descriptors: &mut [PollFd], patience: Option<Duration>) -> std::io::Result<usize> {
    match vm.idle(patience, |time| hathi_streams::poll(descriptors, time)) {
        None if hathi_heap::Interrupt::Event.is_raised() => Err(rustix::io::Errno::INTR.into()),
        outcome => outcome.unwrap_or(Ok(0)),
    }
}

/// The stream whose descriptor stands for `stream`, or `None` after a warning.
pub fn selectable(vm: &mut Vm, stream: &Resource) -> Result<Option<Resource>> {
    if Filtered::of(stream).is_some_and(|filtered| filtered.has_filters()) {
        return vm.warning("Cannot cast a filtered stream on this system").map(|()| None);
    }
    let stream = unfiltered(stream);
    let kind = match borrow(&stream).map_err(|_| invalid_stream(vm))? {
        real if real.file().is_none() => real.origin.kind,
        _ => return Ok(Some(stream.clone())),
    };
    let stand_in = UserStream::of(&stream).map(|user| user.cast(vm, STREAM_CAST_FOR_SELECT)).transpose()?.flatten();
    let found = stand_in.map(|other| vm.deeper(|vm| selectable(vm, &other))).transpose()?.flatten();
    if found.is_none() {
        vm.warning(format!("Cannot represent a stream of type {kind} as a select()able descriptor"))?;
    }
    Ok(found)
}

struct Watched {
    /// Which of the three arrays it is in.
    set: usize,
    key: Key,
    given: Resource,
    selectable: Resource,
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
    let sets = [(read, PollFlags::IN), (write, PollFlags::OUT), (except, PollFlags::PRI)];
    let (mut watched, mut has_closed) = (Vec::new(), false);
    for (set, (streams, _)) in sets.iter().enumerate() {
        for (key, stream) in &streams.get().into_array().unwrap_or_default() {
            let Some(given) = stream.deref_value().into_resource() else { continue };
            if given.is_closed() {
                has_closed = true;
                continue;
            }
            watched.extend(selectable(vm, &given)?.map(|selectable| Watched { set, key, given, selectable }));
        }
    }
    let nothing = || Error::value_error("No stream arrays were passed");
    if has_closed {
        let invalid = invalid_stream(vm);
        return Err(if watched.is_empty() { nothing().with_previous(vm.catch(invalid)?) } else { invalid });
    } else if watched.is_empty() {
        return Err(nothing());
    } else if seconds.is_none() && microseconds.is_some_and(|microseconds| microseconds != 0) {
        return Err(Error::argument(5, "must be null when argument #4 ($seconds) is null"));
    }
    let whole = seconds.map(|seconds| not_negative(4, seconds)).transpose()?;
    let fraction = Duration::from_micros(not_negative(5, microseconds.unwrap_or(0))? as u64);
    vm.flush_output()?;

    // Bytes that were read ahead can be had at once.
    let has_input = |stream: &Resource| stream.state::<Open>().is_some_and(|open| open.stream.has_input());
    let mut ready: Vec<_> =
        watched.iter().filter(|one| one.set == 0 && (has_input(&one.given) || has_input(&one.selectable))).collect();
    if ready.is_empty() {
        let opened: Vec<_> = watched.iter().map(|watched| watched.selectable.state::<Open>()).collect();
        let (polled, mut descriptors): (Vec<_>, Vec<_>) = (watched.iter().zip(&opened))
            .filter_map(|(one, open)| {
                Some((one, PollFd::from_borrowed_fd(open.as_ref()?.stream.file()?.as_fd(), sets[one.set].1)))
            })
            .unzip();
        if let Err(error) = wait(vm, &mut descriptors, whole.map(|whole| Duration::from_secs(whole as u64) + fraction))
        {
            let highest =
                descriptors.iter().map(|polled| std::os::fd::AsRawFd::as_raw_fd(&polled.as_fd())).max().unwrap_or(0);
            drop(descriptors);
            drop(opened);
            let code = error.raw_os_error().unwrap_or(0);
            return vm
                .warning(format!("Unable to select [{code}]: {} (max_fd={highest})", describe(&error)))
                .map(|()| None);
        }
        let failures = [PollFlags::ERR | PollFlags::HUP, PollFlags::ERR, PollFlags::empty()];
        let is_ready =
            |(one, polled): &(&Watched, PollFd)| polled.revents().intersects(sets[one.set].1 | failures[one.set]);
        ready = polled.into_iter().zip(descriptors).filter(is_ready).map(|found| found.0).collect();
    }
    for (set, (streams, _)) in sets.into_iter().enumerate().filter(|(_, (streams, _))| streams.tag().is_array()) {
        vm.assign(
            streams,
            ready.iter().filter(|ready| ready.set == set).map(|ready| (&ready.key, &ready.given)).collect::<Array>(),
        )?;
    }
    Ok(Some(ready.len()))
}

php_exports! {
    functions: stream_select;
}
