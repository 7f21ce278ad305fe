//! The three file formats.

mod native;
mod tar;
mod zip;

pub use native::version_text;

use std::rc::Rc;

use hathi_vm::prelude::*;

use crate::archive::{Archive, Entry};
use crate::compression::Compression;
use crate::names::is_alias;

pub const HALT: &[u8] = b"__HALT_COMPILER();";
pub const STUB: &[u8] = b".phar/stub.php";
pub const ALIAS: &[u8] = b".phar/alias.txt";
const SIGNATURE: &[u8] = b".phar/signature.bin";

/// The numbers are the constants of `Phar`.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Format {
    #[default]
    Phar = 1,
    Tar,
    Zip,
}

impl Format {
    pub fn from_number(number: i64) -> Option<Self> {
        [Self::Phar, Self::Tar, Self::Zip].into_iter().find(|&known| known as i64 == number)
    }

    pub fn name(self) -> &'static str {
        ["phar", "tar", "zip"][self as usize - 1]
    }

    /// The format of a file that is not compressed.
    pub fn of(path: &[u8], bytes: &[u8]) -> Self {
        match bytes {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            _ if tar::is_tar(path, bytes) => Self::Tar,
            _ => Self::Phar,
        }
    }

    pub fn write(self, archive: &mut Archive) -> Result<Vec<u8>, String> {
        match self {
            Self::Phar => native::write(archive),
            Self::Tar => tar::write(archive),
            Self::Zip => zip::write(archive),
        }
    }

    /// The stub that an archive has until it is given one.
    pub fn default_stub(self) -> Vec<u8> {
        match self {
            Self::Phar => starting_stub(b"index.php", b"index.php"),
            _ => format!("<?php // {}-based phar archive stub file\n__HALT_COMPILER();", self.name()).into(),
        }
    }
}

/// A stub that runs one entry on the command line, and serves another by default on the web.
pub fn starting_stub(index: &[u8], web_index: &[u8]) -> Vec<u8> {
    let quoted = |name: &[u8]| Shown(name).to_string().replace('\\', r"\\").replace('\'', r"\'");
    let text =
        include_str!("stub.txt").replace("{web_index}", &quoted(web_index)).replacen("{index}", &quoted(index), 1);
    hathi_heap::message_bytes(&format!("{}\r\n", text.trim_end()))
}

/// Reads an archive, or says what is wrong with it.
pub fn read(path: Str, bytes: Vec<u8>, requires_signature: bool) -> Result<Archive, String> {
    let compression = Compression::of_file(&bytes);
    let kind = if compression == Compression::Gzip { "gzipped" } else { "bzipped" };
    let bytes = compression.unpack_file(bytes).filter(|bytes| Compression::of_file(bytes) == Compression::None);
    let bytes = Rc::new(bytes.ok_or_else(|| format!("unable to decompress {kind} phar archive \"{path}\""))?);
    let mut archive =
        Archive { format: Format::of(&path, &bytes), path, compression, version: 0x1100, ..Archive::default() };
    match archive.format {
        Format::Phar => native::read(&mut archive, &bytes)?,
        Format::Tar => tar::read(&mut archive, &bytes)?,
        Format::Zip => zip::read(&mut archive, &bytes)?,
    }
    let format = archive.format.name();
    if archive.format != Format::Phar {
        archive.is_data = !archive.entries.contains_key(STUB);
        archive.stub = archive.contents(STUB).unwrap_or_default();
        archive.alias = archive.contents(ALIAS).unwrap_or_default().into();
    }
    let (path, alias) = (&archive.path, &archive.alias);
    match archive.format {
        Format::Tar | Format::Zip if !is_alias(alias) => {
            Err(format!("phar error: invalid alias \"{alias}\" in {format}-based phar \"{path}\""))
        }
        _ if !requires_signature || archive.is_data || archive.signature.is_some() => Ok(archive),
        Format::Phar => Err(format!("phar \"{path}\" does not have a signature")),
        _ => Err(format!("{format}-based phar \"{path}\" does not have a signature")),
    }
}

/// The entries in which a tar or a zip keeps its stub and its alias.
fn magic_entries(archive: &Archive) -> Vec<(&'static [u8], Entry)> {
    let parts = [(ALIAS, archive.alias.to_vec()), (STUB, archive.stub.clone())];
    parts
        .into_iter()
        .filter(|(_, text)| !archive.is_data && !text.is_empty())
        .map(|(name, text)| (name, Entry::new(text, 0o666)))
        .collect()
}

/// Little-endian fields, taken from the front.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn short(&mut self) -> Option<usize> {
        Some(u16::from_le_bytes(self.bytes(2)?.try_into().ok()?).into())
    }

    fn long(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.bytes(4)?.try_into().ok()?))
    }

    /// Bytes that follow their length.
    fn text(&mut self) -> Option<&'a [u8]> {
        let length = self.long()?;
        self.bytes(length as usize)
    }
}
