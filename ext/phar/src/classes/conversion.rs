//! Copying an archive into another format, and compressing its entries.

use hathi_ext_files::as_path;
use hathi_vm::prelude::*;

use super::{bad_call, save, unexpected};
use crate::archive::{Archive, Entry, Kind, Shared};
use crate::compression::Compression;
use crate::formats::Format;
use crate::loaded::{self, Loaded};
use crate::names;

/// What `convertToExecutable` and `convertToData` take to mean "as it is", besides null.
pub const UNCHANGED: i64 = 9_021_976;
pub const UNKNOWN_COMPRESSION: &str = "Unknown compression specified, please pass one of Phar::GZ or Phar::BZ2";

/// The extensions that a new one replaces, longest first.
const KNOWN: [&str; 11] = [
    ".phar.tar.bz2",
    ".phar.tar.gz",
    ".phar.php",
    ".phar.bz2",
    ".phar.zip",
    ".phar.tar",
    ".phar.gz",
    ".tar.bz2",
    ".tar.gz",
    ".phar",
    ".tar",
];

pub struct Target {
    pub is_data: bool,
    pub format: Format,
    pub compression: Compression,
}

impl Target {
    /// What the arguments of `convertToExecutable` or `convertToData` ask for.
    pub fn from_arguments(
        archive: &Archive,
        is_data: bool,
        format: Option<i64>,
        compression: Option<i64>,
    ) -> Result<Self> {
        let choices = if is_data { "Phar::TAR or Phar::ZIP" } else { "Phar::PHAR, Phar::TAR or Phar::ZIP" };
        let chosen = format.filter(|&number| number != UNCHANGED && number != 0).map(Format::from_number);
        let format = match chosen.unwrap_or(Some(archive.format)) {
            None => return Err(bad_call(format!("Unknown file format specified, please pass one of {choices}"))),
            Some(Format::Phar) if is_data => {
                let message = "Cannot write out data phar archive, use Phar::TAR or Phar::ZIP";
                return Err(if chosen.is_some() { bad_call(message) } else { unexpected(message) });
            }
            Some(format) => format,
        };
        let chosen = compression.filter(|&number| number != UNCHANGED).map(Compression::from_number);
        let compression =
            chosen.unwrap_or(Some(if format == Format::Zip { Compression::None } else { archive.compression }));
        match compression.ok_or_else(|| bad_call(UNKNOWN_COMPRESSION))? {
            compression if format != Format::Zip || compression == Compression::None => {
                Ok(Self { is_data, format, compression })
            }
            compression => {
                let name = if compression == Compression::Gzip { "gzip" } else { "bz2" };
                Err(bad_call(format!(
                    "Cannot compress entire archive with {name}, zip archives do not support whole-archive compression"
                )))
            }
        }
    }

    fn extension(&self) -> String {
        let compression = match self.compression {
            Compression::None => "",
            Compression::Gzip => ".gz",
            Compression::Bzip2 => ".bz2",
        };
        format!(
            "{}{}{compression}",
            if self.is_data || self.format == Format::Phar { "" } else { "phar." },
            self.format.name()
        )
    }

    fn path(&self, source: &[u8], extension: Option<&Str>) -> Result<Str> {
        let extension = extension
            .map_or_else(|| self.extension().into(), |given| Str::new(given.strip_prefix(b".").unwrap_or(given)));
        let base = names::base_name(source);
        let known = KNOWN.iter().find(|known| base.ends_with(known.as_bytes())).map(|known| known.len());
        let replaced =
            known.or_else(|| base.iter().rposition(|&byte| byte == b'.').map(|dot| base.len() - dot)).unwrap_or(0);
        let path = Str::concat(&[&source[..source.len() - replaced], b".", &extension])?;
        if extension.contains(&b'/') || extension.contains(&0) || !names::is_fit(&path, self.is_data) {
            return Err(bad_call(format!(
                "{}phar \"{path}\" has invalid extension {extension}",
                if self.is_data { "data " } else { "" }
            )));
        }
        Ok(path)
    }
}

/// Writes a copy of an archive, and returns an object for it.
pub fn convert(vm: &mut Vm, source: &Shared, target: Target, extension: Option<&Str>) -> Result<Object> {
    let path = target.path(&source.borrow().path, extension)?;
    if vm.state::<Loaded>().archives.get_str(&path).is_some_and(|other| !other.borrow().entries.is_empty()) {
        return Err(bad_call(format!(
            "Unable to add newly converted phar \"{path}\" to the list of phars, a phar with that name already exists"
        )));
    } else if as_path(&path).exists() {
        return Err(bad_call(format!("phar \"{path}\" exists and must be unlinked prior to conversion")));
    }
    let (Target { is_data, format, compression }, old) = (target, source.borrow());
    let keeps_stub = old.stub != old.format.default_stub() && !old.is_data;
    let stub = if is_data {
        Vec::new()
    } else if keeps_stub {
        old.stub.clone()
    } else {
        format.default_stub()
    };
    let signature = old.signature.clone().filter(|signature| !is_data && signature.algorithm.length.is_some());
    let (metadata, mounts) = (old.metadata.clone(), old.mounts.clone());
    let mut copy = Archive {
        path: path.clone(),
        format,
        compression,
        is_data,
        stub,
        metadata,
        mounts,
        signature,
        version: 0x1110,
        ..Archive::default()
    };
    for (name, entry) in old.in_order() {
        let mut entry = entry.duplicate();
        recompress(&mut entry, Compression::None).map_err(|()| {
            unexpected(format!(
                "Cannot convert phar archive \"{}\", unable to open entry \"{}\" contents",
                old.path,
                Shown(name)
            ))
        })?;
        copy.insert(name, entry);
    }
    drop(old);
    copy.save().map_err(bad_call)?;
    loaded::register(vm, copy);
    let class = vm.builtin_class(if is_data { "PharData" } else { "Phar" });
    vm.construct(class, [path.into()])
}

pub fn recompress(entry: &mut Entry, compression: Compression) -> Result<(), ()> {
    if entry.kind != Kind::File || entry.compression == compression {
        return Ok(());
    }
    entry.contents().ok().and_then(|contents| entry.store(contents, compression)).ok_or(())
}

pub fn recompress_all(archive: &Shared, compression: Compression) -> Result<()> {
    let outcome = archive.borrow_mut().entries.values_mut().try_for_each(|entry| recompress(entry, compression));
    outcome.map_err(|()| bad_call("Cannot change the compression of all files, some cannot be decompressed"))?;
    save(archive)
}
