//! `EvStat`: a timer that looks at a file, and speaks when its status has changed.

use std::os::unix::fs::MetadataExt;

use hathi_vm::prelude::*;

use crate::STAT;
use crate::loops::default_loop;
use crate::reactor::Trigger;
use crate::watchers::{FIRST, SECOND, Setup, Watcher, create, retrigger, seconds, watcher_class};

const SHORTEST_INTERVAL: f64 = 0.1;
/// The keys of the notes.
const LATEST: i64 = 0;
const PREVIOUS: i64 = 1;

/// False if there is no such file.
fn status(vm: &mut Vm, watcher: &Object) -> Value {
    let path = watcher.get(FIRST).into_str().filter(|path| hathi_ext_files::is_within_reach(vm, path));
    let Some(Ok(file)) = path.map(|path| hathi_ext_files::as_path(&path).symlink_metadata()) else {
        return Value::FALSE;
    };
    let (mode, uid, gid) = (file.mode().into(), file.uid().into(), file.gid().into());
    let counts = [
        ("dev", file.dev()),
        ("ino", file.ino()),
        ("mode", mode),
        ("nlink", file.nlink()),
        ("uid", uid),
        ("gid", gid),
        ("rdev", file.rdev()),
        ("size", file.size()),
        ("blksize", file.blksize()),
        ("blocks", file.blocks()),
    ];
    let times = [("atime", file.atime()), ("mtime", file.mtime()), ("ctime", file.ctime())];
    let fields = counts.map(|(name, count)| (name, count.cast_signed())).into_iter().chain(times);
    fields.map(|(name, number)| (Key::from(name), Value::from(number))).collect::<Array>().into()
}

fn note(watcher: &Object, key: i64) -> Value {
    watcher.state::<Watcher>().notes.get(key).map_or(Value::FALSE, Value::from)
}

/// Looks at the file, and says whether it has changed.
fn refresh(vm: &mut Vm, watcher: &Object) -> Result<bool> {
    let (before, now) = (note(watcher, LATEST), status(vm, watcher));
    let has_changed = !vm.strict_equals(&before, &now)?;
    if has_changed {
        watcher.state_mut::<Watcher>().notes = [now, before].into_iter().collect();
    }
    Ok(has_changed)
}

fn sift(vm: &mut Vm, watcher: &Object) -> Result<Option<i64>> {
    Watcher::start(watcher)?;
    Ok(refresh(vm, watcher)?.then_some(STAT))
}

fn configure(vm: &mut Vm, watcher: &Object, path: &Str, interval: f64) -> Result<Trigger> {
    hathi_ext_files::path_argument(1, path)?;
    watcher.set(FIRST, path.clone());
    watcher.set(SECOND, interval);
    watcher.state_mut::<Watcher>().sift = Some(sift);
    refresh(vm, watcher).map(|_| Trigger::Timer { after: seconds(watcher, SECOND).max(SHORTEST_INTERVAL) })
}

pub fn watch(vm: &mut Vm, watcher: &Object, setup: Setup, path: &Str, interval: f64) -> Result<()> {
    setup.apply(watcher, configure(vm, watcher, path, interval)?)
}

watcher_class! {
    #[property("path", default = "")]
    #[property("interval", default = 0.0)]
    EvStat(path: &Str, interval: f64) = |vm, this, setup| watch(vm, this, setup, path, interval);

    fn set(vm: &mut Vm, this: &Object, path: &Str, interval: f64) -> Result<()> {
        retrigger(this, configure(vm, this, path, interval)?)
    }

    #[php(returns = "array|false")]
    fn attr(this: &Object) -> Value {
        note(this, LATEST)
    }

    #[php(returns = "array|false")]
    fn prev(this: &Object) -> Value {
        note(this, PREVIOUS)
    }

    fn stat(vm: &mut Vm, this: &Object) -> Result<bool> {
        refresh(vm, this).map(|_| note(this, LATEST).as_array().is_some())
    }
}

php_exports! {
    classes: EvStat;
}
