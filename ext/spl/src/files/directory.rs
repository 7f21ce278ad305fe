//! Iterators over the entries of a directory.

use std::cell::RefMut;
use std::io;

use hathi_vm::prelude::*;

use super::describe;
use super::info::{FileInfo, SplFileInfo, new_info, not_initialized};
use crate::delegate::{ask, tell};
use crate::exceptions::{out_of_bounds, unexpected_value};

const CURRENT_AS_SELF: i64 = 16;
const CURRENT_AS_PATHNAME: i64 = 32;
const CURRENT_MODE_MASK: i64 = 0xf0;
const KEY_AS_FILENAME: i64 = 256;
const KEY_MODE_MASK: i64 = 0xf00;
const SKIP_DOTS: i64 = 4096;
const FOLLOW_SYMLINKS: i64 = 16384;
const OTHER_MODE_MASK: i64 = 0x7000;

/// A directory's entries, as they were at the last rewind.
#[derive(Clone, Default)]
pub(super) struct Listing {
    names: Vec<Str>,
    index: usize,
    flags: i64,
    /// Whether the names are the whole paths that a pattern matched.
    is_glob: bool,
    /// The way here from where a recursive iteration began.
    sub_path: Str,
}

fn is_dot(name: &[u8]) -> bool {
    matches!(name, b"." | b"..")
}

fn listing(iterator: &Object) -> Result<RefMut<'_, Listing>> {
    RefMut::filter_map(iterator.state_mut::<FileInfo>(), |info| info.listing.as_deref_mut())
        .map_err(|_| not_initialized())
}

fn read_names(vm: &mut Vm, directory: &[u8], flags: i64) -> Result<io::Result<Vec<Str>>> {
    let is_listed = |name: &Str| flags & SKIP_DOTS == 0 || !matches!(&**name, b"." | b"..");
    Ok(hathi_ext_files::names_in(vm, directory)?.map(|names| names.into_iter().filter(is_listed).collect()))
}

fn move_to(iterator: &Object, index: usize) -> Result<()> {
    listing(iterator)?.index = index;
    let matched = listing(iterator).map(|listing| listing.names.get(index).filter(|_| listing.is_glob).cloned())?;
    if let Some(path) = matched {
        return SplFileInfo::__construct(iterator, &path);
    }
    let (directory, name) = (SplFileInfo::get_path(iterator), DirectoryIterator::get_filename(iterator)?);
    iterator.state_mut::<FileInfo>().pathname =
        Some(if name.is_empty() { name } else { Str::concat(&[&directory, b"/", &name])? });
    Ok(())
}

fn open(vm: &mut Vm, iterator: &Object, class: &str, directory: &Str, flags: i64) -> Result<()> {
    if directory.is_empty() || directory.contains(&0) {
        return Err(Error::argument(
            1,
            if directory.is_empty() { "must not be empty" } else { "must not contain any null bytes" },
        ));
    }
    if listing(iterator).is_ok() {
        return Err(Error::error("Directory object is already initialized"));
    }
    let failure = |error| {
        unexpected_value(format!("{class}::__construct({directory}): Failed to open directory: {}", describe(&error)))
    };
    let pattern = directory.strip_prefix(b"glob://").or(Some(&**directory).filter(|_| class == "GlobIterator"));
    let names = match pattern {
        Some(pattern) => {
            let paths = vm.call_function("glob", [pattern.into()])?.into_array().unwrap_or_default();
            paths.values().filter_map(|path| path.as_str().cloned()).collect()
        }
        None => read_names(vm, directory, flags)?.map_err(failure)?,
    };
    let mut info = iterator.state_mut::<FileInfo>();
    info.directory = Str::new(directory.strip_suffix(b"/").filter(|rest| !rest.is_empty()).unwrap_or(directory));
    info.listing = Some(Box::new(Listing { names, flags, is_glob: pattern.is_some(), ..Listing::default() }));
    drop(info);
    move_to(iterator, 0)
}

struct DirectoryIterator;

#[php_class(stateless, extends = "SplFileInfo", implements = "SeekableIterator", tentative)]
impl DirectoryIterator {
    fn __construct(vm: &mut Vm, this: &Object, directory: &Str) -> Result<()> {
        open(vm, this, "DirectoryIterator", directory, 0)
    }

    fn get_filename(this: &Object) -> Result<Str> {
        let path = listing(this).map(|listing| listing.names.get(listing.index).cloned().unwrap_or_default())?;
        Ok(path.slice(path.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1)..path.len()))
    }

    fn is_dot(this: &Object) -> Result<bool> {
        Ok(is_dot(&Self::get_filename(this)?))
    }

    fn rewind(vm: &mut Vm, this: &Object) -> Result<()> {
        let directory = SplFileInfo::get_path(this);
        if let (false, flags) = listing(this).map(|listing| (listing.is_glob, listing.flags))? {
            let names = read_names(vm, &directory, flags)?.unwrap_or_default();
            listing(this)?.names = names;
        }
        move_to(this, 0)
    }

    fn valid(this: &Object) -> Result<bool> {
        listing(this).map(|listing| listing.index < listing.names.len())
    }

    fn key(this: &Object) -> Result<Value> {
        Ok((listing(this)?.index as i64).into())
    }

    fn current(this: &Object) -> Result<Value> {
        listing(this).map(|_| this.clone().into())
    }

    fn next(this: &Object) -> Result<()> {
        let index = listing(this)?.index;
        move_to(this, index + 1)
    }

    fn seek(vm: &mut Vm, this: &Object, offset: i64) -> Result<()> {
        let index = || listing(this).map(|listing| listing.index as i64);
        if index()? > offset {
            tell(vm, this, "rewind")?;
        }
        while index()? < offset {
            if !ask(vm, this, "valid")? {
                return Err(out_of_bounds(format!("Seek position {offset} is out of range")));
            }
            tell(vm, this, "next")?;
        }
        Ok(())
    }

    #[php(name = "__toString", firm)]
    fn to_string(this: &Object) -> Result<Str> {
        Self::get_filename(this)
    }
}

struct FilesystemIterator;

#[php_class(stateless, extends = "DirectoryIterator", tentative)]
impl FilesystemIterator {
    const CURRENT_MODE_MASK: i64 = CURRENT_MODE_MASK;
    const CURRENT_AS_PATHNAME: i64 = CURRENT_AS_PATHNAME;
    const CURRENT_AS_FILEINFO: i64 = 0;
    const CURRENT_AS_SELF: i64 = CURRENT_AS_SELF;
    const KEY_MODE_MASK: i64 = KEY_MODE_MASK;
    const KEY_AS_PATHNAME: i64 = 0;
    const FOLLOW_SYMLINKS: i64 = FOLLOW_SYMLINKS;
    const KEY_AS_FILENAME: i64 = KEY_AS_FILENAME;
    const NEW_CURRENT_AND_KEY: i64 = KEY_AS_FILENAME;
    const OTHER_MODE_MASK: i64 = OTHER_MODE_MASK;
    const SKIP_DOTS: i64 = SKIP_DOTS;
    const UNIX_PATHS: i64 = 8192;

    fn __construct(
        vm: &mut Vm,
        this: &Object,
        directory: &Str,
        #[default(SKIP_DOTS, "FilesystemIterator::SKIP_DOTS")] flags: i64,
    ) -> Result<()> {
        open(vm, this, "FilesystemIterator", directory, flags)
    }

    fn key(this: &Object) -> Result<Str> {
        if Self::get_flags(this)? & KEY_AS_FILENAME == 0 {
            Ok(SplFileInfo::get_pathname(this))
        } else {
            DirectoryIterator::get_filename(this)
        }
    }

    #[php(returns = "SplFileInfo|FilesystemIterator|string")]
    fn current(vm: &mut Vm, this: &Object) -> Result<Value> {
        match Self::get_flags(this)? & CURRENT_MODE_MASK {
            0 => new_info(vm, this, SplFileInfo::get_pathname(this), None).map(Value::from),
            mode if mode & CURRENT_AS_PATHNAME != 0 => Ok(SplFileInfo::get_pathname(this).into()),
            _ => Ok(this.clone().into()),
        }
    }

    fn get_flags(this: &Object) -> Result<i64> {
        Ok(listing(this)?.flags & (CURRENT_MODE_MASK | KEY_MODE_MASK | OTHER_MODE_MASK))
    }

    fn set_flags(this: &Object, flags: i64) -> Result<()> {
        listing(this).map(|mut listing| listing.flags = flags)
    }
}

struct RecursiveDirectoryIterator;

#[php_class(stateless, extends = "FilesystemIterator", implements = "RecursiveIterator", tentative)]
impl RecursiveDirectoryIterator {
    fn __construct(
        vm: &mut Vm,
        this: &Object,
        directory: &Str,
        #[default(0, "FilesystemIterator::KEY_AS_PATHNAME | FilesystemIterator::CURRENT_AS_FILEINFO")] flags: i64,
    ) -> Result<()> {
        open(vm, this, "RecursiveDirectoryIterator", directory, flags)
    }

    fn has_children(vm: &mut Vm, this: &Object, #[default(false)] allow_links: bool) -> Result<bool> {
        let follows = allow_links || FilesystemIterator::get_flags(this)? & FOLLOW_SYMLINKS != 0;
        Ok(!DirectoryIterator::is_dot(this)?
            && SplFileInfo::is_dir(vm, this)?
            && (follows || !SplFileInfo::is_link(this)?))
    }

    #[php(returns = "RecursiveDirectoryIterator")]
    fn get_children(vm: &mut Vm, this: &Object) -> Result<Object> {
        let arguments = [SplFileInfo::get_pathname(this).into(), FilesystemIterator::get_flags(this)?.into()];
        let children = vm.construct(vm.class_of(this), arguments)?;
        let (sub_path, info_class) = (Self::get_sub_pathname(this)?, this.state::<FileInfo>().info_class);
        children.state_mut::<FileInfo>().info_class = info_class;
        listing(&children)?.sub_path = sub_path;
        Ok(children)
    }

    fn get_sub_path(this: &Object) -> Result<Str> {
        Ok(listing(this)?.sub_path.clone())
    }

    fn get_sub_pathname(this: &Object) -> Result<Str> {
        let (path, name) = (Self::get_sub_path(this)?, DirectoryIterator::get_filename(this)?);
        Ok(if path.is_empty() { name } else { Str::concat(&[&path, b"/", &name])? })
    }
}

struct GlobIterator;

#[php_class(stateless, extends = "FilesystemIterator", implements = "Countable", uncloneable, tentative)]
impl GlobIterator {
    fn __construct(
        vm: &mut Vm,
        this: &Object,
        pattern: &Str,
        #[default(0, "FilesystemIterator::KEY_AS_PATHNAME | FilesystemIterator::CURRENT_AS_FILEINFO")] flags: i64,
    ) -> Result<()> {
        open(vm, this, "GlobIterator", pattern, flags)
    }

    fn count(this: &Object) -> Result<usize> {
        listing(this).map(|listing| listing.names.len()).map_err(|_| Error::error("GlobIterator is not initialized"))
    }
}

php_exports! {
    classes: DirectoryIterator, FilesystemIterator, RecursiveDirectoryIterator, GlobIterator;
}
