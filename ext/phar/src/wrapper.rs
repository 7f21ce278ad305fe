//! The `phar://` stream wrapper.

use std::io::{Cursor, Read, Seek, SeekFrom};

use hathi_vm::prelude::*;

use crate::archive::Archive;
use crate::location::locate;

const READ_ONLY: &str = "phar error: write operations disabled by the php.ini setting phar.readonly";

#[derive(Default, Trace)]
struct Wrapper {
    #[trace(skip)]
    contents: Cursor<Vec<u8>>,
    status: Slot,
    /// The names that remain of a listing, last first.
    names: Vec<Str>,
}

fn status(archive: &Archive, name: &[u8]) -> Option<Array> {
    let (mode, size, time) = match archive.entries.get(name) {
        Some(entry) => (0o100_000 | entry.flags & 0o555, entry.size, entry.modified),
        None => (
            archive.is_directory(name).then_some(0o040_555)?,
            0,
            archive.entries.values().map(|entry| entry.modified).max().unwrap_or(0),
        ),
    };
    Some(Array::from_iter([
        ("dev", 12),
        ("mode", mode),
        ("nlink", 1),
        ("size", size),
        ("atime", time),
        ("mtime", time),
        ("ctime", time),
    ]))
}

#[php_class(name = "Hathi\\PharWrapper", final, uncloneable, not_serializable)]
#[property("context", default = null)]
impl Wrapper {
    /// Being built in, it may answer with the reason for failing.
    #[php(name = "stream_open")]
    fn open(vm: &mut Vm, this: &Object, path: &[u8], mode: &[u8], _options: i64, _opened_path: &Ref) -> Value {
        if !mode.starts_with(b"r") || mode.contains(&b'+') {
            return READ_ONLY.into();
        }
        match locate(vm, path).and_then(|(archive, name)| Ok((archive.contents(&name)?, status(&archive, &name)))) {
            Ok((contents, status)) => {
                *this.state_mut() =
                    Self { contents: Cursor::new(contents), status: Slot::new(status), names: Vec::new() };
                Value::TRUE
            }
            Err(reason) => hathi_heap::message_bytes(&reason).into(),
        }
    }

    #[php(name = "stream_read")]
    fn read(this: &Object, count: i64) -> Vec<u8> {
        let mut bytes = Vec::new();
        (&mut this.state_mut::<Self>().contents).take(count as u64).read_to_end(&mut bytes).ok();
        bytes
    }

    #[php(name = "stream_eof")]
    fn eof(this: &Object) -> bool {
        Self::tell(this) as usize >= this.state::<Self>().contents.get_ref().len()
    }

    #[php(name = "stream_tell")]
    fn tell(this: &Object) -> i64 {
        this.state::<Self>().contents.position() as i64
    }

    #[php(name = "stream_seek")]
    fn seek(this: &Object, offset: i64, whence: i64) -> bool {
        let contents = &mut this.state_mut::<Self>().contents;
        let length = contents.get_ref().len() as i64;
        let target = if whence == 0 { offset } else { length.saturating_add(offset) };
        (0..=length).contains(&target) && contents.seek(SeekFrom::Start(target as u64)).is_ok()
    }

    #[php(name = "stream_stat")]
    fn stat(this: &Object) -> Value {
        this.state::<Self>().status.get()
    }

    #[php(name = "url_stat", or_false)]
    fn url_stat(vm: &mut Vm, _this: &Object, path: &[u8], _flags: i64) -> Option<Array> {
        locate(vm, path).ok().and_then(|(archive, name)| status(&archive, &name))
    }

    #[php(name = "dir_opendir")]
    fn open_directory(vm: &mut Vm, this: &Object, path: &[u8], _options: i64) -> bool {
        let directory = locate(vm, path).ok().filter(|(archive, name)| archive.is_directory(name));
        directory
            .map(|(archive, name)| this.state_mut::<Self>().names = archive.list(&name).into_iter().rev().collect())
            .is_some()
    }

    #[php(name = "dir_readdir", or_false)]
    fn read_directory(this: &Object) -> Option<Str> {
        this.state_mut::<Self>().names.pop()
    }

    #[php(alias = "rename, mkdir, rmdir")]
    fn unlink(vm: &mut Vm, _this: &Object, _arguments: &[Value]) -> Result<bool> {
        vm.warning(READ_ONLY).map(|()| false)
    }
}

php_exports! {
    classes: Wrapper;
    settings: #[system] "phar.readonly" = "1";
}
