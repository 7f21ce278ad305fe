//! `PharFileInfo`: one entry of an archive.

use hathi_vm::prelude::*;

use super::conversion::recompress;
use super::{WRITES_DISABLED, bad_call, call_inherited, failure, save, serialize, unserialize, url_of};
use crate::archive::{Entry, Shared};
use crate::compression::Compression;
use crate::formats::Format;
use crate::loaded::{is_protected, locate, split};
use crate::names::SCHEME;

const TEMPORARY: &str = "is a temporary directory (not an actual entry in the archive), cannot";
const UNKNOWN_COMPRESSION: &str = "Unknown compression type specified";

fn place_of(vm: &mut Vm, this: &Object) -> Result<(Shared, Vec<u8>)> {
    let url = url_of(vm, this, "getPathname")?;
    locate(vm, &url).map_err(|_| bad_call("Cannot call method on an uninitialized PharFileInfo object"))
}

/// A copy of the entry. A directory that only the names of others imply has a blank one.
fn entry_of(vm: &mut Vm, this: &Object) -> Result<Entry> {
    let (archive, name) = place_of(vm, this)?;
    let archive = archive.borrow();
    let implied = || if archive.is_directory(&name) { Entry::directory() } else { Entry::default() };
    Ok(archive.entries.get(&name).map_or_else(implied, Entry::duplicate))
}

fn set_metadata(vm: &mut Vm, this: &Object, verb: &str, metadata: Str) -> Result<()> {
    let (archive, name) = place_of(vm, this)?;
    if is_protected(vm, &archive) {
        return Err(bad_call(WRITES_DISABLED));
    }
    archive
        .borrow_mut()
        .entries
        .get_mut(&name)
        .ok_or_else(|| bad_call(format!("Phar entry {TEMPORARY} {verb} metadata")))?
        .metadata = metadata;
    save(&archive)
}

fn set_compression(vm: &mut Vm, this: &Object, compression: Option<Compression>, refusal: &str) -> Result<bool> {
    let ((archive, name), entry) = (place_of(vm, this)?, entry_of(vm, this)?);
    if entry.is_directory() {
        return Err(bad_call("Phar entry is a directory, cannot set compression"));
    } else if compression == Some(Compression::None) && entry.compression == Compression::None {
        return Ok(true);
    } else if is_protected(vm, &archive) {
        return Err(bad_call(format!("Phar is readonly, cannot {refusal}")));
    }
    let compression = compression.ok_or_else(|| bad_call(UNKNOWN_COMPRESSION))?;
    let outcome = archive.borrow_mut().entries.get_mut(&name).map(|entry| recompress(entry, compression));
    outcome
        .ok_or_else(|| bad_call("Cannot compress deleted file"))?
        .map_err(|()| bad_call("Phar error: Cannot decompress the file"))?;
    save(&archive).map(|()| true)
}

struct PharFileInfo;

#[php_class(extends = "SplFileInfo", stateless, uncloneable, tentative)]
impl PharFileInfo {
    fn __construct(vm: &mut Vm, this: &Object, filename: &Str) -> Result<()> {
        hathi_ext_files::path_argument(1, filename)?;
        let refusal = |message| Error::exception("RuntimeException", message);
        if !url_of(vm, this, "getPathname")?.is_empty() {
            return Err(bad_call("Cannot call constructor twice"));
        }
        let invalid = || {
            refusal(format!("'{filename}' is not a valid phar archive URL (must have at least phar://filename.phar)"))
        };
        let (file, _) = split(vm, filename).filter(|_| filename.starts_with(SCHEME)).ok_or_else(invalid)?;
        let (archive, name) =
            locate(vm, filename).map_err(|reason| refusal(format!("Cannot open phar file '{filename}': {reason}")))?;
        if !archive.borrow().has(&name) {
            return Err(refusal(format!(
                "Cannot access phar file entry '/{}' in archive '{}'",
                Shown(&name),
                Shown(file)
            )));
        }
        call_inherited(vm, this, "SplFileInfo", "__construct", [filename.into()]).map(drop)
    }

    /// Subclasses call it; there is nothing to free.
    #[php(name = "__destruct", returns = "")]
    fn destruct(_this: &Object) {}

    fn chmod(vm: &mut Vm, this: &Object, perms: i64) -> Result<()> {
        let (archive, name) = place_of(vm, this)?;
        let (shown, path) = (Shown(&name), archive.borrow().path.clone());
        if !archive.borrow().entries.contains_key(&name) {
            return Err(bad_call(format!("Phar entry \"{shown}\" {TEMPORARY} chmod")));
        } else if is_protected(vm, &archive) {
            return Err(failure(format!(
                "Cannot modify permissions for file \"{shown}\" in phar \"{path}\", write operations are prohibited"
            )));
        }
        archive.borrow_mut().entries.entry(name).and_modify(|entry| entry.permissions = perms as u32 & 0o777);
        save(&archive)
    }

    #[php(returns = "true")]
    fn compress(vm: &mut Vm, this: &Object, compression: i64) -> Result<bool> {
        if place_of(vm, this)?.0.borrow().format == Format::Tar {
            return Err(bad_call("Cannot compress with Gzip compression, not possible with tar-based phar archives"));
        }
        set_compression(
            vm,
            this,
            Compression::from_number(compression).filter(|_| compression != 0),
            "change compression",
        )
    }

    #[php(returns = "true")]
    fn decompress(vm: &mut Vm, this: &Object) -> Result<bool> {
        set_compression(vm, this, Some(Compression::None), "decompress")
    }

    #[php(returns = "true")]
    fn del_metadata(vm: &mut Vm, this: &Object) -> Result<bool> {
        set_metadata(vm, this, "delete", Str::empty()).map(|()| true)
    }

    fn get_compressed_size(vm: &mut Vm, this: &Object) -> Result<usize> {
        Ok(entry_of(vm, this)?.range.len())
    }

    #[php(name = "getCRC32")]
    fn get_checksum(vm: &mut Vm, this: &Object) -> Result<i64> {
        match entry_of(vm, this)? {
            entry if entry.is_directory() => Err(bad_call("Phar entry is a directory, does not have a CRC")),
            entry if entry.contents().is_err() => Err(bad_call("Phar entry was not CRC checked")),
            entry => Ok(entry.checksum.unwrap_or(0).into()),
        }
    }

    fn get_content(vm: &mut Vm, this: &Object) -> Result<Str> {
        let (archive, name) = place_of(vm, this)?;
        let (url, path, is_directory) =
            (archive.borrow().url(&name), archive.borrow().path.clone(), archive.borrow().is_directory(&name));
        let refusal = |rest: &str| {
            bad_call(format!("phar error: Cannot retrieve contents, \"{}\" in phar \"{path}\"{rest}", Shown(&name)))
        };
        if is_directory {
            return Err(refusal(" is a directory"));
        }
        let stream =
            hathi_ext_files::try_open(vm, &url, b"rb", 0, None)?.map_err(|reason| refusal(&format!(": {reason}")))?;
        Ok(hathi_ext_files::read_all(vm, &stream, usize::MAX)?.unwrap_or_default())
    }

    fn get_metadata(vm: &mut Vm, this: &Object, #[default([])] unserialize_options: &Array) -> Result<Value> {
        let metadata = entry_of(vm, this)?.metadata;
        unserialize(vm, metadata, unserialize_options)
    }

    /// The flags other than permissions and compression, of which the formats define none.
    fn get_phar_flags(vm: &mut Vm, this: &Object) -> Result<i64> {
        entry_of(vm, this).map(|_| 0)
    }

    fn has_metadata(vm: &mut Vm, this: &Object) -> Result<bool> {
        Ok(!entry_of(vm, this)?.metadata.is_empty())
    }

    fn is_compressed(vm: &mut Vm, this: &Object, #[default(null)] compression: Option<i64>) -> Result<bool> {
        let actual = entry_of(vm, this)?.compression;
        match compression.filter(|&number| number != super::conversion::UNCHANGED).map(Compression::from_number) {
            None => Ok(actual != Compression::None),
            Some(None | Some(Compression::None)) => Err(bad_call(UNKNOWN_COMPRESSION)),
            Some(Some(asked)) => Ok(asked == actual),
        }
    }

    #[php(name = "isCRCChecked")]
    fn is_checked(vm: &mut Vm, this: &Object) -> Result<bool> {
        Ok(entry_of(vm, this)?.is_checked.get())
    }

    fn set_metadata(vm: &mut Vm, this: &Object, metadata: &Value) -> Result<()> {
        let text = serialize(vm, metadata)?;
        set_metadata(vm, this, "set", text)
    }
}

php_exports! {
    classes: PharFileInfo;
}
