//! The file format: a PHP stub, a manifest, the entries' contents, and a signature.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};

use hathi_ext_zlib::{Engine, Flush, ZLIB_ENCODING_RAW};
use hathi_vm::prelude::*;

const HALT: &[u8] = b"__HALT_COMPILER();";
const IS_SIGNED: u32 = 0x1_0000;
pub const GZ: u32 = 0x1000;
pub const BZ2: u32 = 0x2000;

pub struct Entry {
    pub size: u32,
    pub modified: u32,
    checksum: u32,
    /// Permissions, and the kind of compression.
    pub flags: u32,
    stored: Range<usize>,
}

pub struct Archive {
    pub path: Str,
    bytes: Vec<u8>,
    stub_length: usize,
    pub alias: Str,
    pub metadata: Str,
    /// By path. That of an empty directory ends in a slash.
    pub entries: BTreeMap<Vec<u8>, Entry>,
    /// The algorithm as PHP shows it, and the digest.
    pub signature: Option<(&'static str, Vec<u8>)>,
}

fn number(rest: &mut &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?))
}

fn text<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = number(rest)?;
    rest.split_off(..length as usize)
}

/// The signature at the end of `bytes`, if it is right.
fn verified_signature(bytes: &[u8]) -> Option<(&'static str, Vec<u8>)> {
    let (rest, kind) = bytes.strip_suffix(b"GBMB")?.split_last_chunk()?;
    let kinds = [("MD5", "md5", 16), ("SHA-1", "sha1", 20), ("SHA-256", "sha256", 32), ("SHA-512", "sha512", 64)];
    let &(name, algorithm, length) = kinds.get((u32::from_le_bytes(*kind) as usize).checked_sub(1)?)?;
    let (signed, digest) = rest.split_at(rest.len().checked_sub(length)?);
    (*hathi_ext_hash::hash(algorithm.as_bytes(), signed, true, &Array::new()).ok()? == *digest)
        .then(|| (name, digest.into()))
}

impl Archive {
    /// Reads an archive, or says what is wrong with it.
    pub fn parse(path: Str, bytes: Vec<u8>) -> Result<Self, String> {
        let corrupt = |what: &str| format!("internal corruption of phar \"{path}\" ({what})");
        let halt = memchr::memmem::find(&bytes, HALT).ok_or_else(|| corrupt("__HALT_COMPILER(); not found"))?;
        let mut rest = match &bytes[halt + HALT.len()..] {
            [b' ' | b'\n', b'?', b'>', b'\r', b'\n', rest @ ..] | [b' ' | b'\n', b'?', b'>', b'\n', rest @ ..] => rest,
            [b' ' | b'\n', b'?', b'>', rest @ ..] | rest => rest,
        };
        let stub_length = bytes.len() - rest.len();
        let mut manifest = text(&mut rest).ok_or_else(|| corrupt("truncated manifest"))?;
        let mut header = || {
            let (count, _version) = (number(&mut manifest)?, manifest.split_off(..2)?);
            Some((count, number(&mut manifest)?, Str::new(text(&mut manifest)?), Str::new(text(&mut manifest)?)))
        };
        let (count, flags, alias, metadata) = header().ok_or_else(|| corrupt("truncated manifest header"))?;
        let mut end = bytes.len() - rest.len();
        let entry = |_| {
            let name = text(&mut manifest)?;
            let [size, modified, stored, checksum, flags] = [(); 5].map(|()| number(&mut manifest));
            let (start, _metadata) = (end, text(&mut manifest)?);
            end += stored? as usize;
            let entry =
                Entry { size: size?, modified: modified?, checksum: checksum?, flags: flags?, stored: start..end };
            Some((name.strip_prefix(b"/").unwrap_or(name).to_vec(), entry))
        };
        let entries =
            (0..count).map(entry).collect::<Option<_>>().ok_or_else(|| corrupt("truncated manifest entry"))?;
        let signature = if flags & IS_SIGNED == 0 { None } else { verified_signature(&bytes) };
        if flags & IS_SIGNED != 0 && signature.is_none() {
            return Err(format!("phar \"{path}\" has a broken signature"));
        }
        Ok(Self { path, bytes, stub_length, alias, metadata, entries, signature })
    }

    pub fn stub(&self) -> &[u8] {
        &self.bytes[..self.stub_length]
    }

    /// An entry's contents, or what is wrong with them.
    pub fn contents(&self, name: &[u8]) -> Result<Vec<u8>, String> {
        let (path, shown) = (&self.path, Shown(name));
        let entry = self
            .entries
            .get(name)
            .ok_or_else(|| format!("phar error: \"{shown}\" is not a file in phar \"{path}\""))?;
        let corrupt =
            |what| format!("phar error: internal corruption of phar \"{path}\" ({what} mismatch on file \"{shown}\")");
        let inflate =
            |stored| Engine::decompressor(ZLIB_ENCODING_RAW, b"")?.run(stored, Flush::FINISH, entry.size as usize).ok();
        let contents = match entry.flags & (GZ | BZ2) {
            0 => self.bytes.get(entry.stored.clone()).map(<[u8]>::to_vec),
            GZ => self.bytes.get(entry.stored.clone()).and_then(inflate),
            _ => {
                return Err(format!(
                    "phar error: unable to read phar \"{path}\" (cannot create bzip2.decompress filter while decompressing file \"{shown}\")"
                ));
            }
        };
        let contents = contents
            .filter(|contents| contents.len() == entry.size as usize)
            .ok_or_else(|| corrupt("actual filesize"))?;
        if crc32fast::hash(&contents) == entry.checksum { Ok(contents) } else { Err(corrupt("crc32")) }
    }

    /// The paths below a directory, relative to it.
    fn below(&self, directory: &[u8]) -> impl Iterator<Item = &[u8]> {
        let prefix = if directory.is_empty() { Vec::new() } else { [directory, b"/"].concat() };
        let later = self.entries.range::<[u8], _>((Bound::Included(&prefix[..]), Bound::Unbounded));
        later.map_while(move |(name, _)| name.strip_prefix(&prefix[..]))
    }

    pub fn is_directory(&self, name: &[u8]) -> bool {
        name.is_empty() || self.below(name).next().is_some()
    }

    /// The names in a directory, in order.
    pub fn list(&self, directory: &[u8]) -> Vec<Str> {
        let names = self.below(directory).filter_map(|path| path.split(|&byte| byte == b'/').next());
        let mut names: Vec<Str> = names.filter(|name| !name.is_empty() && *name != b".phar").map(Str::new).collect();
        names.sort();
        names.dedup();
        names
    }
}
