//! An archive in memory, whatever its format.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io::Write;
use std::ops::{Bound, Range};
use std::rc::Rc;

use hathi_ext_files::as_path;
use hathi_vm::prelude::*;

use crate::compression::Compression;
use crate::formats::Format;
use crate::names::{self, SCHEME, is_magic, normalized};
use crate::signature::Signature;

pub type Shared = Rc<RefCell<Archive>>;

pub fn now() -> u32 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as u32
}

#[derive(Clone, Default, PartialEq)]
pub enum Kind {
    #[default]
    File,
    Directory,
    /// Only tars have links.
    Link {
        target: Vec<u8>,
        is_symbolic: bool,
    },
}

#[derive(Clone, Default)]
pub struct Entry {
    pub kind: Kind,
    /// The stored bytes are this part of a block, which entries that were read together share.
    pub block: Rc<Vec<u8>>,
    pub range: Range<usize>,
    pub compression: Compression,
    pub size: usize,
    /// A tar has none.
    pub checksum: Option<u32>,
    pub is_checked: Cell<bool>,
    pub modified: u32,
    pub permissions: u32,
    /// Serialized, or empty.
    pub metadata: Str,
    /// Its place in the file.
    pub order: usize,
    /// Each open stream holds a count of one of these.
    pub readers: Rc<()>,
    pub writers: Rc<()>,
}

impl Entry {
    pub fn new(contents: Vec<u8>, permissions: u32) -> Self {
        let (size, checksum) = (contents.len(), Some(crc32fast::hash(&contents)));
        Self {
            block: Rc::new(contents),
            range: 0..size,
            size,
            checksum,
            is_checked: true.into(),
            modified: now(),
            permissions,
            ..Self::default()
        }
    }

    pub fn directory() -> Self {
        Self { kind: Kind::Directory, ..Self::new(Vec::new(), 0o777) }
    }

    pub fn is_directory(&self) -> bool {
        self.kind == Kind::Directory
    }

    pub fn stored(&self) -> &[u8] {
        self.block.get(self.range.clone()).unwrap_or_default()
    }

    /// The contents, or what does not match.
    pub fn contents(&self) -> Result<Vec<u8>, &'static str> {
        let contents =
            self.compression.unpack_entry(self.stored(), self.size).filter(|contents| contents.len() == self.size);
        let contents = contents.ok_or("actual filesize")?;
        if !self.is_checked.get() && self.checksum.is_some_and(|checksum| checksum != crc32fast::hash(&contents)) {
            return Err("crc32");
        }
        self.is_checked.set(true);
        Ok(contents)
    }

    /// Stores other contents, or the same ones otherwise.
    pub fn store(&mut self, contents: Vec<u8>, compression: Compression) -> Option<()> {
        let (size, checksum) = (contents.len(), Some(crc32fast::hash(&contents)));
        self.block = Rc::new(compression.pack_entry(contents)?);
        (self.range, self.size, self.checksum, self.compression) = (0..self.block.len(), size, checksum, compression);
        Some(())
    }

    /// A copy that no stream has open.
    pub fn duplicate(&self) -> Self {
        Self { readers: Rc::default(), writers: Rc::default(), ..self.clone() }
    }
}

#[derive(Default)]
pub struct Archive {
    pub path: Str,
    pub format: Format,
    /// Of the whole file.
    pub compression: Compression,
    /// It has no stub and no alias, and `phar.readonly` does not protect it.
    pub is_data: bool,
    pub stub: Vec<u8>,
    /// The alias that is stored in the file, or empty.
    pub alias: Str,
    /// One that it has only in this program.
    pub temporary_alias: Str,
    pub metadata: Str,
    pub version: u16,
    pub entries: BTreeMap<Vec<u8>, Entry>,
    pub next_order: usize,
    /// Outside files and directories, by the names that they have inside.
    pub mounts: Vec<(Vec<u8>, Str)>,
    pub signature: Option<Signature>,
    pub is_buffering: bool,
    pub is_modified: bool,
    /// It has no file yet.
    pub is_new: bool,
}

impl Archive {
    pub fn url(&self, name: &[u8]) -> Str {
        [SCHEME, &self.path, if name.is_empty() { b"" } else { b"/" }, name].concat().into()
    }

    /// Adds an entry, or replaces one in its place.
    pub fn insert(&mut self, name: &[u8], entry: Entry) {
        self.next_order += 1;
        let order = self.entries.get(name).map_or(self.next_order, |earlier| earlier.order);
        self.entries.insert(name.into(), Entry { order, ..entry });
    }

    /// The entries in the order of the file, without the magic ones.
    pub fn in_order(&self) -> Vec<(&[u8], &Entry)> {
        let mut all: Vec<_> =
            self.entries.iter().map(|(name, entry)| (&name[..], entry)).filter(|(name, _)| !is_magic(name)).collect();
        all.sort_unstable_by_key(|(_, entry)| entry.order);
        all
    }

    /// The outside path of a mounted name.
    pub fn mounted(&self, name: &[u8]) -> Option<Vec<u8>> {
        self.mounts.iter().filter(|_| !self.entries.contains_key(name)).find_map(|(inside, outside)| {
            let rest = name.strip_prefix(&inside[..]).filter(|rest| matches!(rest, [] | [b'/', ..]))?;
            Some([outside, rest].concat())
        })
    }

    /// The entry of this name, or the one that it links to.
    pub fn follow(&self, name: &[u8]) -> Option<&Entry> {
        let mut name = name.to_vec();
        for _ in 0..40 {
            let entry = self.entries.get(&name)?;
            let Kind::Link { target, .. } = &entry.kind else { return Some(entry) };
            let is_from_root = target.starts_with(b"/") || self.entries.contains_key(target);
            name = normalized(&if is_from_root { target.clone() } else { [&name[..], b"/../", target].concat() });
        }
        None
    }

    /// A file's contents, or why there are none.
    pub fn contents(&self, name: &[u8]) -> Result<Vec<u8>, String> {
        let (path, shown) = (&self.path, Shown(name));
        match self.follow(name) {
            None => Err(format!("phar error: \"{shown}\" is not a file in phar \"{path}\"")),
            Some(entry) if entry.is_directory() => Err(format!("phar error: path \"{shown}\" is a directory")),
            Some(entry) => entry.contents().map_err(|what| {
                format!("phar error: internal corruption of phar \"{path}\" ({what} mismatch on file \"{shown}\")")
            }),
        }
    }

    /// Gives a file new contents. The archive is not saved.
    pub fn put(&mut self, name: &[u8], contents: Vec<u8>, permissions: u32) {
        match self.entries.get_mut(name).filter(|entry| entry.kind == Kind::File) {
            Some(entry) => {
                entry.store(contents, Compression::None);
                entry.modified = now();
            }
            None => self.insert(name, Entry::new(contents, permissions)),
        }
    }

    /// The whole names of the entries below a directory.
    pub fn below(&self, directory: &[u8]) -> impl Iterator<Item = &[u8]> {
        let prefix = if directory.is_empty() { Vec::new() } else { [directory, b"/"].concat() };
        let later = self.entries.range::<[u8], _>((Bound::Included(&prefix[..]), Bound::Unbounded));
        later.map(|(name, _)| &name[..]).take_while(move |name| name.starts_with(&prefix))
    }

    pub fn is_directory(&self, name: &[u8]) -> bool {
        self.entries.get(name).map_or_else(|| name.is_empty() || self.below(name).next().is_some(), Entry::is_directory)
    }

    pub fn has(&self, name: &[u8]) -> bool {
        self.entries.contains_key(name)
            || self.is_directory(name)
            || self
                .mounted(name)
                .is_some_and(|path| hathi_ext_files::scheme(&path).is_some() || as_path(&path).exists())
    }

    /// The names in a directory, in order.
    pub fn list(&self, directory: &[u8]) -> Vec<Str> {
        let prefix = if directory.is_empty() { Vec::new() } else { [directory, b"/"].concat() };
        let paths =
            self.below(directory).chain(self.mounts.iter().map(|mount| &mount.0[..])).filter(|path| !is_magic(path));
        let names = paths.filter_map(|path| path.strip_prefix(&prefix[..])?.split(|&byte| byte == b'/').next());
        let mut names: Vec<Str> = names.filter(|name| !name.is_empty()).map(Str::new).collect();
        names.sort();
        names.dedup();
        names
    }

    /// Writes the file, unless changes are being buffered.
    pub fn save(&mut self) -> Result<(), String> {
        self.is_modified = true;
        if self.is_buffering
            || (self.is_new
                && self.entries.is_empty()
                && self.format == Format::Phar
                && self.stub == self.format.default_stub())
        {
            return Ok(());
        }
        if self.signature.is_none() && !self.is_data {
            self.signature = Signature::new(crate::signature::DEFAULT, b"");
        }
        let (format, compression) = (self.format, self.compression);
        let bytes = compression.pack_file(format.write(self)?);
        let failure = || format!("unable to open new phar \"{}\" for writing", self.path);
        replace_file(as_path(&self.path), &bytes.ok_or_else(failure)?).map_err(|_| failure())?;
        (self.is_modified, self.is_new) = (false, false);
        Ok(())
    }

    /// Whether the outside path of a mount is fit, and its name inside is free.
    pub fn mount(&mut self, inside: &[u8], outside: Str) -> bool {
        let is_there = outside.starts_with(SCHEME) || as_path(&outside).exists();
        let name = names::checked(inside).ok().filter(|name| is_there && !name.starts_with(b".phar"));
        let name = name.filter(|name| !self.entries.contains_key(*name) && self.mounted(name).is_none());
        name.map(|name| self.mounts.push((name.into(), outside))).is_some()
    }
}

/// Writes a file so that a failure leaves the old one whole, wherever its directory allows that.
fn replace_file(path: &std::path::Path, bytes: &[u8]) -> std::io::Result<()> {
    let Some((status, Ok(mut draft))) = path.metadata().ok().zip(path.parent().map(tempfile::NamedTempFile::new_in))
    else {
        return std::fs::write(path, bytes);
    };
    std::fs::File::options().append(true).open(path)?;
    draft.write_all(bytes)?;
    draft.as_file().set_permissions(status.permissions())?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
