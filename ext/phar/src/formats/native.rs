//! The phar format: a PHP stub, a manifest, the entries' contents, and a signature.

use std::rc::Rc;

use hathi_vm::prelude::*;

use super::{Fields, HALT};
use crate::archive::{Archive, Entry, Kind};
use crate::compression::Compression;
use crate::signature::Signature;

const IS_SIGNED: u32 = 0x1_0000;
const LARGEST_MANIFEST: u32 = 100 << 20;

/// The signature at the end of `bytes`, and what it signs.
fn signature_of(bytes: &[u8]) -> Result<(Signature, &[u8]), &'static str> {
    let (rest, number) = bytes.strip_suffix(b"GBMB").and_then(<[u8]>::split_last_chunk).ok_or("a broken")?;
    let signature = Signature::new(u32::from_le_bytes(*number), b"").ok_or("a broken or unsupported")?;
    let (rest, length) = match signature.algorithm.length {
        Some(length) => (rest, length),
        None => rest
            .split_last_chunk()
            .map(|(rest, length)| (rest, u32::from_le_bytes(*length) as usize))
            .ok_or("a broken")?,
    };
    let (signed, digest) = rest.split_at(rest.len().checked_sub(length).ok_or("a broken")?);
    Ok((Signature { bytes: digest.into(), ..signature }, signed))
}

pub fn read(archive: &mut Archive, bytes: &Rc<Vec<u8>>) -> Result<(), String> {
    let path = archive.path.clone();
    let corrupt = |what: &str| format!("internal corruption of phar \"{path}\" ({what})");
    let missing = || corrupt(if bytes.len() < HALT.len() { "truncated entry" } else { "__HALT_COMPILER(); not found" });
    let halt = memchr::memmem::find(bytes, HALT).ok_or_else(missing)?;
    let mut rest = Fields(match &bytes[halt + HALT.len()..] {
        [] | [_] | [_, _] | [b' ' | b'\n', b'?', b'>'] | [b' ' | b'\n', b'?', b'>', b'\r'] => {
            return Err(corrupt("truncated manifest at stub end"));
        }
        [b' ' | b'\n', b'?', b'>', b'\r', b'\n', rest @ ..] | [b' ' | b'\n', b'?', b'>', b'\n', rest @ ..] => rest,
        [b' ' | b'\n', b'?', b'>', rest @ ..] | rest => rest,
    });
    archive.stub = bytes[..bytes.len() - rest.0.len()].into();
    let length = rest.long().ok_or_else(|| corrupt("truncated manifest at manifest length"))?;
    if length > LARGEST_MANIFEST {
        return Err(format!("manifest cannot be larger than 100 MB in phar \"{path}\""));
    }
    let truncated = || corrupt("truncated manifest header");
    let mut manifest =
        Fields(rest.bytes(length as usize).filter(|manifest| manifest.len() >= 18).ok_or_else(truncated)?);
    let (count, version, flags) =
        (|| Some((manifest.long()?, manifest.short()?, manifest.long()?)))().ok_or_else(truncated)?;
    archive.version = (version as u16).swap_bytes();
    if count == 0 {
        return Err(format!(
            "in phar \"{path}\", manifest claims to have zero entries.  Phars must have at least 1 entry"
        ));
    } else if archive.version < 0x1000 {
        return Err(format!(
            "phar \"{path}\" is API version {}, and cannot be processed",
            version_text(archive.version)
        ));
    }
    if flags & IS_SIGNED != 0 {
        let (signature, signed) =
            signature_of(bytes).map_err(|fault| format!("phar \"{path}\" has {fault} signature"))?;
        if !signature.is_right(signed, &path) {
            return Err(match signature.algorithm.length {
                Some(_) => format!(
                    "phar \"{path}\" {} signature could not be verified: broken signature",
                    signature.algorithm.name.replace('-', "")
                ),
                None => format!("phar \"{path}\" openssl signature could not be verified: broken openssl signature"),
            });
        }
        archive.signature = Some(signature);
    }
    archive.alias = manifest.text().ok_or_else(|| corrupt("buffer overrun"))?.into();
    if manifest.0.len() < 4 {
        return Err(truncated());
    } else if count as usize > manifest.0.len() / 21 {
        return Err(corrupt("too many manifest entries for size of manifest"));
    }
    archive.metadata = manifest.text().ok_or_else(|| corrupt("trying to read past manifest end"))?.into();
    let mut end = bytes.len() - rest.0.len();
    for _ in 0..count {
        let mut fields = || {
            Some((
                manifest.text()?,
                [manifest.long()?, manifest.long()?, manifest.long()?, manifest.long()?, manifest.long()?],
                manifest.text()?,
            ))
        };
        let (name, [size, modified, stored, checksum, flags], metadata) =
            fields().ok_or_else(|| corrupt("truncated manifest entry"))?;
        let compression = Compression::from_number((flags & 0xf000).into()).unwrap_or_default();
        if name.is_empty() {
            return Err(format!("zero-length filename encountered in phar \"{path}\""));
        } else if compression == Compression::None && size != stored {
            return Err(corrupt("compressed and uncompressed size does not match for uncompressed entry"));
        }
        let entry = Entry {
            kind: if name.ends_with(b"/") { Kind::Directory } else { Kind::File },
            block: bytes.clone(),
            range: end..end + stored as usize,
            compression,
            size: size as usize,
            checksum: Some(checksum),
            modified,
            permissions: flags & 0o777,
            metadata: metadata.into(),
            ..Entry::default()
        };
        end = entry.range.end;
        let name = name.strip_suffix(b"/").unwrap_or(name);
        archive.insert(name.strip_prefix(b"/").unwrap_or(name), entry);
    }
    Ok(())
}

pub fn version_text(version: u16) -> String {
    format!("{}.{}.{}", version >> 12, version >> 8 & 15, version >> 4 & 15)
}

fn push_text(out: &mut Vec<u8>, text: &[u8]) {
    out.extend((text.len() as u32).to_le_bytes());
    out.extend(text);
}

pub fn write(archive: &mut Archive) -> Result<Vec<u8>, String> {
    let entries: Vec<_> =
        archive.in_order().into_iter().filter_map(|(name, _)| Some((name, archive.follow(name)?))).collect();
    let flags = entries.iter().fold(IS_SIGNED, |flags, (_, entry)| flags | entry.compression as u32);
    let version = if entries.iter().any(|(_, entry)| entry.is_directory()) { 0x10 } else { 0 };
    let mut manifest = [&(entries.len() as u32).to_le_bytes()[..], &[0x11, version], &flags.to_le_bytes()].concat();
    push_text(&mut manifest, &archive.alias);
    push_text(&mut manifest, &archive.metadata);
    for (name, entry) in &entries {
        push_text(&mut manifest, &[*name, if entry.is_directory() { b"/" } else { b"" }].concat());
        let checksum = entry.checksum.unwrap_or_else(|| crc32fast::hash(entry.stored()));
        let size = u32::try_from(entry.size).map_err(|_| {
            format!("unable to write contents of file \"{}\" to new phar \"{}\"", Shown(name), archive.path)
        })?;
        let fields =
            [size, entry.modified, entry.range.len() as u32, checksum, entry.permissions | entry.compression as u32];
        manifest.extend(fields.into_iter().flat_map(u32::to_le_bytes));
        push_text(&mut manifest, &entry.metadata);
    }
    // A length that starts with a line ending would be taken for the end of the stub.
    if matches!(manifest.len() as u8, b'\r' | b'\n') {
        manifest.push(0);
    }
    let mut out = archive.stub.clone();
    push_text(&mut out, &manifest);
    entries.iter().for_each(|(_, entry)| out.extend(entry.stored()));
    if let Some(signature) = &mut archive.signature {
        signature.sign(&out)?;
        out.extend(&signature.bytes);
        out.extend(
            signature
                .algorithm
                .length
                .is_none()
                .then_some(signature.bytes.len() as u32)
                .into_iter()
                .flat_map(u32::to_le_bytes),
        );
        out.extend(signature.algorithm.number.to_le_bytes());
        out.extend(b"GBMB");
    }
    Ok(out)
}
