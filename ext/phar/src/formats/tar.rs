//! Archives in the ustar format, with GNU's and POSIX's long names.

use std::ops::Range;
use std::rc::Rc;

use hathi_vm::hathi_ops::up_to_nul;
use hathi_vm::prelude::*;

use super::{SIGNATURE, magic_entries};
use crate::archive::{Archive, Entry, Kind};
use crate::names::base_name;
use crate::signature::Signature;

const BLOCK: usize = 512;
const METADATA: &[u8] = b".phar/.metadata.bin";
/// An entry's metadata is in a file whose name has these before and after the entry's.
const ENTRY_METADATA: [&[u8]; 2] = [b".phar/.metadata/", b"/.metadata.bin"];

const NAME: Range<usize> = 0..100;
const MODE: Range<usize> = 100..108;
const SIZE: Range<usize> = 124..136;
const TIME: Range<usize> = 136..148;
const CHECKSUM: Range<usize> = 148..156;
const TYPE: usize = 156;
const LINK: Range<usize> = 157..257;
const MAGIC: Range<usize> = 257..265;
const PREFIX: Range<usize> = 345..500;

fn octal(field: &[u8]) -> usize {
    let digits = field.trim_ascii_start().iter().take_while(|byte| matches!(byte, b'0'..=b'7'));
    digits.fold(0, |number, digit| number * 8 + usize::from(digit - b'0'))
}

fn checksum(header: &[u8]) -> usize {
    header.iter().enumerate().map(|(at, &byte)| usize::from(if CHECKSUM.contains(&at) { b' ' } else { byte })).sum()
}

/// A file that is named as a tar counts as one even with a wrong checksum.
pub fn is_tar(path: &[u8], bytes: &[u8]) -> bool {
    let is_named = base_name(path).split(|&byte| byte == b'.').skip(1).any(|part| part == b"tar");
    bytes.get(..BLOCK).is_some_and(|header| {
        !header.starts_with(b"<?php") && (is_named || octal(&header[CHECKSUM]) == checksum(header))
    })
}

/// The value of one key in the records of a POSIX extended header.
fn extended(records: &[u8], key: &[u8]) -> Option<Vec<u8>> {
    records
        .split(|&byte| byte == b'\n')
        .find_map(|record| Some(record.splitn(2, |&byte| byte == b' ').nth(1)?.strip_prefix(key)?.to_vec()))
}

pub fn read(archive: &mut Archive, bytes: &Rc<Vec<u8>>) -> Result<(), String> {
    let path = archive.path.clone();
    let corrupt = |what: &str| format!("phar error: \"{path}\" is a corrupted tar file ({what})");
    let (mut at, mut long_name, mut long_link) = (0, None, None);
    while at < bytes.len() {
        let header = bytes.get(at..at + BLOCK).ok_or_else(|| corrupt("truncated"))?;
        if header.iter().all(|&byte| byte == 0) {
            break;
        }
        let prefix = if header[MAGIC].starts_with(b"ustar\0") { up_to_nul(&header[PREFIX]) } else { b"" };
        let given = long_name
            .take()
            .unwrap_or_else(|| [prefix, if prefix.is_empty() { b"" } else { b"/" }, up_to_nul(&header[NAME])].concat());
        let name = given.strip_suffix(b"/").unwrap_or(&given);
        let size = if matches!(header[TYPE], b'1'..=b'6') { 0 } else { octal(&header[SIZE]) };
        let (start, range) = (at, at + BLOCK..at + BLOCK + size);
        if name == SIGNATURE && size > 511 + 1024 {
            return Err(format!(
                "phar error: tar-based phar \"{path}\" has signature that is larger than 511 bytes, cannot process"
            ));
        } else if name == SIGNATURE && (size <= 8 || range.end > bytes.len()) {
            return Err(format!("phar error: tar-based phar \"{path}\" signature cannot be read"));
        } else if header[TYPE] == b'L' && (size == 0 || size >= u32::MAX as usize) {
            return Err(corrupt("invalid entry size"));
        } else if octal(&header[CHECKSUM]) != checksum(header) {
            return Err(corrupt(&format!("checksum mismatch of file \"{}\"", Shown(name))));
        }
        let bad_metadata =
            || format!("phar error: tar-based phar \"{path}\" has invalid metadata in magic file \"{}\"", Shown(name));
        let contents = bytes
            .get(range.clone())
            .ok_or_else(|| if name.starts_with(b".phar/.metadata") { bad_metadata() } else { corrupt("truncated") })?;
        at += BLOCK + size.next_multiple_of(BLOCK);
        let kind = match header[TYPE] {
            flag @ (b'L' | b'K' | b'x' | b'g') => {
                let long = |own, key| {
                    if flag == own {
                        Some(up_to_nul(contents).to_vec())
                    } else {
                        extended(contents, key).filter(|_| flag == b'x')
                    }
                };
                (long_name, long_link) = (
                    long(b'L', b"path=").or((flag == b'K' && name != b"././@LongLink").then(|| given.clone())),
                    long(b'K', b"linkpath=").or(long_link),
                );
                continue;
            }
            flag @ (b'1' | b'2') => Kind::Link {
                target: long_link.take().unwrap_or_else(|| up_to_nul(&header[LINK]).into()),
                is_symbolic: flag == b'2',
            },
            flag if flag == b'5' || given.ends_with(b"/") => Kind::Directory,
            _ => Kind::File,
        };
        if let Kind::Link { target, is_symbolic: false } = &kind
            && !archive.entries.contains_key(target.strip_prefix(b"./").unwrap_or(target))
        {
            return Err(format!(
                "phar error: \"{path}\" is a corrupted tar file (hard link to non-existent file \"{}\")",
                Shown(target)
            ));
        }
        let owner = name.strip_prefix(ENTRY_METADATA[0]).and_then(|rest| rest.strip_suffix(ENTRY_METADATA[1]));
        if name == SIGNATURE {
            let signature =
                Signature::from_record(contents).filter(|signature| signature.is_right(&bytes[..start], &path));
            let broken = || format!("phar error: tar-based phar \"{path}\" has an invalid signature: broken signature");
            archive.signature = Some(signature.ok_or_else(broken)?);
            if bytes.get(at..).unwrap_or_default().iter().take(BLOCK).any(|&byte| byte != 0) {
                return Err(format!("phar error: \"{path}\" has entries after signature, invalid phar"));
            }
            break;
        } else if name == METADATA {
            archive.metadata = contents.into();
        } else if let Some(owner) = owner {
            archive.entries.get_mut(owner).into_iter().for_each(|entry| entry.metadata = contents.into());
        } else if name != b"." {
            let (modified, permissions) = (octal(&header[TIME]) as u32, octal(&header[MODE]) as u32 & 0o777);
            let entry = Entry {
                kind,
                block: bytes.clone(),
                range,
                size,
                is_checked: true.into(),
                modified,
                permissions,
                ..Entry::default()
            };
            archive.insert(name.strip_prefix(b"./").unwrap_or(name), entry);
        }
    }
    Ok(())
}

/// Appends an entry, or says what the format cannot hold.
fn append(out: &mut Vec<u8>, name: &[u8], entry: &Entry) -> Result<(), String> {
    let mut header = [0; BLOCK];
    let mut put = |field: Range<usize>, bytes: &[u8]| header[field][..bytes.len()].copy_from_slice(bytes);
    if name.len() <= NAME.len() {
        put(NAME, name);
    } else {
        let slash =
            (name.len() - NAME.len() - 1..name.len()).find(|&at| name[at] == b'/').filter(|&at| at <= PREFIX.len());
        let slash = slash.ok_or_else(|| format!("filename \"{}\" is too long for tar file format", Shown(name)))?;
        put(PREFIX, &name[..slash]);
        put(NAME, &name[slash + 1..]);
    }
    if entry.size >> 33 != 0 {
        return Err(format!("filename \"{}\" is too large for tar file format", Shown(name)));
    }
    put(MODE, format!("{:07o}", entry.permissions).as_bytes());
    put(SIZE, format!("{:011o}", entry.size).as_bytes());
    put(TIME, format!("{:011o}", entry.modified).as_bytes());
    put(MAGIC, b"ustar\x0000");
    header[TYPE] = match &entry.kind {
        Kind::File => b'0',
        Kind::Directory => b'5',
        Kind::Link { target, .. } if target.len() >= LINK.len() => {
            return Err(format!("link \"{}\" is too long for format", Shown(target)));
        }
        Kind::Link { target, is_symbolic } => {
            put(LINK, target);
            b'1' + u8::from(*is_symbolic)
        }
    };
    let sum = format!("{:07o}\0", checksum(&header));
    header[CHECKSUM].copy_from_slice(sum.as_bytes());
    out.extend(header);
    out.extend(entry.stored());
    out.resize(out.len().next_multiple_of(BLOCK), 0);
    Ok(())
}

pub fn write(archive: &mut Archive) -> Result<Vec<u8>, String> {
    let (mut out, path) = (Vec::new(), archive.path.clone());
    let refusal = |reason| format!("tar-based phar \"{path}\" cannot be created, {reason}");
    let (entries, magic) = (archive.in_order(), magic_entries(archive));
    let of_entries =
        entries.iter().map(|(name, entry)| ([ENTRY_METADATA[0], name, ENTRY_METADATA[1]].concat(), &entry.metadata));
    let metadata: Vec<_> = [(METADATA.to_vec(), &archive.metadata)]
        .into_iter()
        .chain(of_entries)
        .filter(|(_, text)| !text.is_empty())
        .collect();
    for (name, entry) in entries.iter().copied().chain(magic.iter().map(|(name, entry)| (*name, entry))) {
        append(&mut out, name, entry).map_err(refusal)?;
    }
    for (name, text) in metadata {
        append(&mut out, &name, &Entry::new(text.to_vec(), 0o666)).map_err(refusal)?;
    }
    if let Some(signature) = &mut archive.signature {
        signature.sign(&out)?;
        append(&mut out, SIGNATURE, &Entry::new(signature.record(), 0o666)).map_err(refusal)?;
    }
    out.extend([0; 2 * BLOCK]);
    Ok(out)
}
