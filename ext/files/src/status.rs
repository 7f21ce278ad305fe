//! What the file system says about a file. As in PHP, the latest answer is kept until something may have changed it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use hathi_streams::Source;
use hathi_vm::hathi_heap::ShapeId;
use hathi_vm::prelude::*;
use rustix::fs::{Access, FileType};

use crate::confinement::allows;
use crate::filters::layer::unfiltered;
use crate::handle::borrow;
use crate::open::redirected;
use crate::system::{as_path, or_warn, path_argument};
use crate::user::paths;
use crate::user::stream::UserStream;
use crate::wrappers::{self, Handler};

const STREAM_URL_STAT_LINK: i64 = 1;
const STREAM_URL_STAT_QUIET: i64 = 2;

const NAMES: [&str; 13] =
    ["dev", "ino", "mode", "nlink", "uid", "gid", "rdev", "size", "atime", "mtime", "ctime", "blksize", "blocks"];

/// The fields of `stat`, in the order of their names.
#[derive(Clone)]
pub struct Status(pub [i64; 13]);

/// The latest path with its status, and the same for a status that does not follow links.
#[derive(Default)]
struct Latest([Option<(Vec<u8>, Status)>; 2]);

pub fn forget(vm: &mut Vm) {
    *vm.state() = Latest::default();
}

/// Forgets real paths too, for a change that may have moved or removed files.
pub fn forget_tree(vm: &mut Vm) {
    forget(vm);
    crate::real_paths::forget(vm);
}

impl Status {
    pub fn of(status: &Metadata) -> Self {
        Self([
            status.dev() as i64,
            status.ino() as i64,
            status.mode().into(),
            status.nlink() as i64,
            status.uid().into(),
            status.gid().into(),
            status.rdev() as i64,
            status.size() as i64,
            status.atime(),
            status.mtime(),
            status.ctime(),
            status.blksize() as i64,
            status.blocks() as i64,
        ])
    }

    pub fn from_array(vm: &mut Vm, fields: &Array) -> Result<Self> {
        let mut status = Self([0; 13]);
        for (name, field) in NAMES.into_iter().zip(&mut status.0) {
            *field = fields.get(name).map_or(Ok(0), |value| vm.to_int(&value.deref_value()))?;
        }
        Ok(status)
    }

    /// The status of a path or URL, with no warning if there is none.
    pub fn quietly(vm: &mut Vm, filename: &[u8]) -> Result<Option<Self>> {
        Self::find(vm, filename, STREAM_URL_STAT_QUIET)
    }

    /// The status of a path, given `STREAM_URL_STAT_*` flags.
    fn find(vm: &mut Vm, filename: &[u8], flags: i64) -> Result<Option<Self>> {
        let redirected = redirected(vm, filename);
        let filename = redirected.as_deref().unwrap_or(filename);
        let (path, is_link) = (as_path(filename), flags & STREAM_URL_STAT_LINK != 0);
        let known = vm.state::<Latest>().0[usize::from(is_link)].as_ref().filter(|(name, _)| name == filename);
        if let Some((_, status)) = known {
            return Ok(Some(status.clone()));
        }
        let found = match wrappers::locate(vm, filename, 0)? {
            None => None,
            Some(Handler::User { class, .. }) => paths::status(vm, class, filename, flags)?,
            Some(Handler::BuiltIn(wrapper)) => wrapper.status(vm, filename)?,
            Some(Handler::Files) if !allows(vm, filename)? => None,
            Some(Handler::Files) => {
                if is_link { path.symlink_metadata() } else { path.metadata() }.ok().as_ref().map(Self::of)
            }
        };
        if let Some(status) = found.as_ref().filter(|_| !filename.starts_with(b"phar://")) {
            vm.state::<Latest>().0[usize::from(is_link)] = Some((filename.into(), status.clone()));
        }
        if found.is_none() && flags & STREAM_URL_STAT_QUIET == 0 && !filename.is_empty() {
            let call = if is_link { "Lstat" } else { "stat" };
            let failure = format!("{call} failed for {}", Shown(filename));
            vm.warning(if filename.contains(&0) { "Filename contains null byte" } else { &failure })?;
        }
        Ok(found)
    }

    pub fn is_directory(&self) -> bool {
        self.kind() == FileType::Directory
    }

    pub fn is_file(&self) -> bool {
        self.kind() == FileType::RegularFile
    }

    /// A field by its key in `stat`.
    #[inline]
    pub fn field(&self, name: &str) -> i64 {
        NAMES.iter().position(|known| *known == name).map_or(0, |index| self.0[index])
    }

    fn kind(&self) -> FileType {
        FileType::from_raw_mode(self.field("mode") as _)
    }

    fn into_array(self) -> Array {
        thread_local!(static SHAPE: Option<ShapeId> = ShapeId::for_keys(keys()));
        fn keys() -> impl Iterator<Item = Key> {
            (0..13).map(Key::Int).chain(NAMES.map(Key::from))
        }
        match SHAPE.with(|shape| *shape) {
            Some(shape) => Array::record(shape, |index| self.0[index % 13].into()),
            None => keys().zip(self.0.into_iter().cycle()).collect(),
        }
    }
}

macro_rules! status_fields {
    ($($name:ident = $field:literal),*) => {$(
        #[php_function(or_false)]
        fn $name(vm: &mut Vm, filename: &[u8]) -> Result<Option<i64>> {
            Ok(Status::find(vm, filename, 0)?.map(|status| status.field($field)))
        }
    )*};
}

status_fields! {
    fileatime = "atime", filectime = "ctime", filemtime = "mtime", filegroup = "gid", fileowner = "uid",
    fileinode = "ino", fileperms = "mode", filesize = "size"
}

#[php_function(or_false)]
fn stat(vm: &mut Vm, filename: &[u8]) -> Result<Option<Array>> {
    Ok(Status::find(vm, filename, 0)?.map(Status::into_array))
}

#[php_function(or_false)]
fn lstat(vm: &mut Vm, filename: &[u8]) -> Result<Option<Array>> {
    Ok(Status::find(vm, filename, STREAM_URL_STAT_LINK)?.map(Status::into_array))
}

#[php_function(or_false)]
pub fn fstat(vm: &mut Vm, stream: &Resource) -> Result<Option<Array>> {
    let stream = &unfiltered(stream);
    if let Some(user) = UserStream::of(stream) {
        return Ok(user.status(vm)?.map(Status::into_array));
    }
    let stream = borrow(stream)?;
    let status = match stream.source() {
        Source::Memory(cursor) => {
            let mode = if stream.mode().writes() { 0o100_666 } else { 0o100_444 };
            Some(Status([12, 0, mode, 1, 0, 0, -1, cursor.get_ref().len() as i64, 0, 0, 0, -1, -1]))
        }
        Source::Device(device) => device.status().map(Status),
        _ => stream.file().and_then(|file| file.metadata().ok()).as_ref().map(Status::of),
    };
    Ok(status.map(Status::into_array))
}

#[php_function(or_false)]
fn filetype(vm: &mut Vm, filename: &[u8]) -> Result<Option<&'static str>> {
    Ok(Status::find(vm, filename, STREAM_URL_STAT_LINK)?.map(|status| match status.kind() {
        FileType::RegularFile => "file",
        FileType::Directory => "dir",
        FileType::Symlink => "link",
        FileType::Fifo => "fifo",
        FileType::Socket => "socket",
        FileType::CharacterDevice => "char",
        FileType::BlockDevice => "block",
        FileType::Unknown => "unknown",
    }))
}

fn permits(vm: &mut Vm, filename: &[u8], access: Access) -> Result<bool> {
    let redirected = redirected(vm, filename);
    let filename = redirected.as_deref().unwrap_or(filename);
    if let Some(Handler::Files) = wrappers::registered(vm, filename) {
        return Ok(allows(vm, filename)? && rustix::fs::access(as_path(filename), access).is_ok());
    }
    Ok(Status::quietly(vm, filename)?.is_some_and(|status| {
        let is_owner = status.field("uid") == rustix::process::getuid().as_raw().into();
        let is_member = status.field("gid") == rustix::process::getgid().as_raw().into();
        let granted = status.field("mode") >> if is_owner { 6 } else { 3 * i64::from(is_member) };
        Access::from_bits_truncate(granted as _).contains(access)
    }))
}

fn is_kind(vm: &mut Vm, filename: &[u8], kind: FileType) -> Result<bool> {
    let flags = STREAM_URL_STAT_QUIET | if kind == FileType::Symlink { STREAM_URL_STAT_LINK } else { 0 };
    Ok(Status::find(vm, filename, flags)?.is_some_and(|status| status.kind() == kind))
}

macro_rules! questions {
    ($($name:ident = $test:ident($expected:expr),)*) => {$(
        #[php_function]
        fn $name(vm: &mut Vm, filename: &[u8]) -> Result<bool> {
            $test(vm, filename, $expected)
        }
    )*};
}

questions! {
    file_exists = permits(Access::EXISTS),
    is_readable = permits(Access::READ_OK),
    is_writable = permits(Access::WRITE_OK),
    is_executable = permits(Access::EXEC_OK),
    is_file = is_kind(FileType::RegularFile),
    is_dir = is_kind(FileType::Directory),
    is_link = is_kind(FileType::Symlink),
}

#[php_function]
fn clearstatcache(
    vm: &mut Vm,
    #[default(false)] clear_realpath_cache: bool,
    #[default("")] filename: &[u8],
) -> Result<()> {
    path_argument(2, filename).map(|_| if clear_realpath_cache { forget_tree(vm) } else { forget(vm) })
}

fn disk_space(vm: &mut Vm, directory: &[u8], blocks: fn(&rustix::fs::StatVfs) -> u64) -> Result<Option<f64>> {
    let status = rustix::fs::statvfs(path_argument(1, directory)?).map_err(Into::into);
    Ok(or_warn(vm, b"", status)?.map(|status| blocks(&status) as f64 * status.f_frsize as f64))
}

#[php_function(or_false)]
fn disk_free_space(vm: &mut Vm, directory: &[u8]) -> Result<Option<f64>> {
    disk_space(vm, directory, |status| status.f_bavail)
}

#[php_function(or_false)]
fn disk_total_space(vm: &mut Vm, directory: &[u8]) -> Result<Option<f64>> {
    disk_space(vm, directory, |status| status.f_blocks)
}

php_exports! {
    functions: fileatime, filectime, filegroup, fileinode, filemtime, fileowner, fileperms, filesize, filetype,
        file_exists, is_writable, is_writeable = is_writable, is_readable, is_executable, is_file, is_dir, is_link, stat,
        lstat, fstat, clearstatcache, disk_total_space, disk_free_space, diskfreespace = disk_free_space;
    constants: STREAM_URL_STAT_LINK, STREAM_URL_STAT_QUIET;
}
