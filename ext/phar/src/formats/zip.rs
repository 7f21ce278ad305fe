//! Archives in the zip format. Comments hold the metadata.

use std::rc::Rc;

use hathi_vm::prelude::*;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::{Fields, SIGNATURE, magic_entries};
use crate::archive::{Archive, Entry, Kind};
use crate::compression::Compression;
use crate::signature::Signature;

const LOCAL: &[u8] = b"PK\x03\x04";
const CENTRAL: &[u8] = b"PK\x01\x02";
const END: &[u8] = b"PK\x05\x06";
const END_LENGTH: usize = 22;
/// The extra fields that hold permissions, and a time in seconds.
const UNIX_FIELD: usize = 0x756e;
const TIME_FIELD: usize = 0x5455;
const METHODS: [(Compression, usize); 3] = [(Compression::None, 0), (Compression::Gzip, 8), (Compression::Bzip2, 12)];

fn from_dos(stamp: u32) -> Option<u32> {
    let part = |shift: u32, mask: u32| (stamp >> shift & mask) as i8;
    let time = DateTime::new(
        1980 + i16::from(part(25, 127)),
        part(21, 15),
        part(16, 31),
        part(11, 31),
        part(5, 63),
        part(0, 31) * 2,
        0,
    );
    Some(TimeZone::UTC.to_timestamp(time.ok()?).ok()?.as_second() as u32)
}

fn to_dos(seconds: u32) -> u32 {
    let time = TimeZone::UTC.to_datetime(jiff::Timestamp::constant(seconds.max(315_532_800).into(), 0));
    let parts = [(time.year() - 1980) as i8, time.month(), time.day(), time.hour(), time.minute(), time.second() / 2];
    parts.into_iter().zip([25, 21, 16, 11, 5, 0]).map(|(part, shift)| (part as u32) << shift).sum()
}

fn method_name(method: usize) -> &'static str {
    match method {
        1 => "Shrunk",
        2..=5 => "Reduce",
        6 => "Implode",
        7 => "Tokenize",
        9 => "Deflate64",
        10 => "PKWare Implode/old IBM TERSE",
        14 => "LZMA",
        18 => "IBM TERSE",
        19 => "IBM LZ77",
        97 => "WavPack",
        98 => "PPMd",
        _ => "unknown",
    }
}

/// Reads one record of the central directory: an entry's name, where its local header is, and the entry.
fn read_entry<'a>(directory: &mut Fields<'a>, bytes: &Rc<Vec<u8>>) -> Result<(&'a [u8], usize, Entry), String> {
    const TRUNCATED: &str = "unable to read central directory entry, truncated";
    let mut fixed = Fields(directory.bytes(46).ok_or(TRUNCATED)?);
    if fixed.bytes(8).is_none_or(|start| !start.starts_with(CENTRAL)) {
        return Err("corrupted central directory entry, no magic signature".into());
    }
    let mut fields = || {
        Some((
            [fixed.short()?, fixed.short()?],
            [fixed.long()?, fixed.long()?, fixed.long()?, fixed.long()?],
            [fixed.short()?, fixed.short()?, fixed.short()?],
            fixed.bytes(8)?,
            fixed.long()?,
        ))
    };
    let ([flags, method], [stamp, checksum, stored, size], [name, extra, comment], _, local) =
        fields().ok_or(TRUNCATED)?;
    if flags & 0x41 != 0 {
        return Err("Cannot process encrypted zip files".into());
    } else if name == 0 {
        return Err("Cannot process zips created from stdin (zero-length filename)".into());
    }
    let name = directory.bytes(name).ok_or("unable to read filename from central directory, truncated")?;
    let (mut permissions, mut modified) =
        (if name.ends_with(b"/") { 0o777 } else { 0o666 }, from_dos(stamp).unwrap_or(0));
    const BAD_EXTRA: &str = "Unable to process extra field header for file in central directory";
    let mut extra = Fields(directory.bytes(extra).ok_or(BAD_EXTRA)?);
    while let Some((tag, length)) = extra.short().zip(extra.short()) {
        match (tag, extra.bytes(length).ok_or(BAD_EXTRA)?) {
            (UNIX_FIELD, &[_, _, _, _, low, high, ..]) => {
                permissions = u32::from(u16::from_le_bytes([low, high])) & 0o777
            }
            (TIME_FIELD, &[which, a, b, c, d, ..]) if which & 1 != 0 => modified = u32::from_le_bytes([a, b, c, d]),
            _ => {}
        }
    }
    let unsupported = || format!("unsupported compression method ({}) used in this zip", method_name(method));
    let (compression, _) = *METHODS.iter().find(|known| known.1 == method).ok_or_else(unsupported)?;
    let metadata = directory.bytes(comment).ok_or("unable to read in file comment, truncated")?.into();
    let mut lengths = Fields(bytes.get(local as usize + 26..).unwrap_or_default());
    let start = local as usize + 30 + lengths.short().unwrap_or(0) + lengths.short().unwrap_or(0);
    let entry = Entry {
        kind: if name.ends_with(b"/") { Kind::Directory } else { Kind::File },
        block: bytes.clone(),
        range: start..start + stored as usize,
        compression,
        size: size as usize,
        checksum: Some(checksum),
        modified,
        permissions,
        metadata,
        ..Entry::default()
    };
    Ok((name.strip_suffix(b"/").unwrap_or(name), local as usize, entry))
}

fn read_directory(archive: &mut Archive, bytes: &Rc<Vec<u8>>) -> Result<(), String> {
    const NO_END: &str = "end of central directory not found";
    let ends_file = |&at: &usize| {
        Fields(bytes.get(at + END_LENGTH - 2..).unwrap_or_default())
            .short()
            .is_some_and(|comment| at + END_LENGTH + comment == bytes.len())
    };
    let end = memchr::memmem::rfind_iter(bytes, END).find(ends_file).ok_or(NO_END)?;
    let mut record = Fields(&bytes[end + END.len()..]);
    let mut fields = || {
        Some(([record.short()?, record.short()?, record.short()?, record.short()?], [record.long()?, record.long()?]))
    };
    let ([disk, first_disk, count_here, count], [_, start]) = fields().ok_or(NO_END)?;
    if disk != 0 || first_disk != 0 {
        return Err("split archives spanning multiple zips cannot be processed".into());
    } else if count_here != count {
        return Err("corrupt zip archive, conflicting file count in end of central directory record".into());
    }
    archive.metadata = bytes[end + END_LENGTH..].into();
    let whole = bytes.get(start as usize..).unwrap_or_default();
    let mut directory = Fields(whole);
    for index in 1..=count {
        let earlier = &whole[..whole.len() - directory.0.len()];
        let (name, local, entry) = read_entry(&mut directory, bytes)?;
        if name != SIGNATURE {
            archive.insert(name, entry);
            continue;
        }
        let record = entry.contents().ok().filter(|record| record.len() > 8).ok_or("signature cannot be read")?;
        let signed = [bytes.get(..local).unwrap_or_default(), earlier, &archive.metadata].concat();
        let signature = Signature::from_record(&record).filter(|signature| signature.is_right(&signed, &archive.path));
        archive.signature = Some(signature.ok_or("signature cannot be verified: broken signature")?);
        if index != count {
            return Err("entries exist after signature, invalid phar".into());
        }
    }
    Ok(())
}

pub fn read(archive: &mut Archive, bytes: &Rc<Vec<u8>>) -> Result<(), String> {
    read_directory(archive, bytes)
        .map_err(|fault| format!("phar error: {fault} in zip-based phar \"{}\"", archive.path))
}

#[derive(Default)]
struct Writer {
    body: Vec<u8>,
    directory: Vec<u8>,
    count: usize,
}

fn short(number: usize) -> Option<[u8; 2]> {
    Some(u16::try_from(number).ok()?.to_le_bytes())
}

fn long(number: usize) -> Option<[u8; 4]> {
    Some(u32::try_from(number).ok()?.to_le_bytes())
}

impl Writer {
    /// `None` if a size is past what the format holds.
    fn append(&mut self, name: &[u8], entry: &Entry) -> Option<()> {
        let name = [name, if entry.is_directory() { b"/" } else { b"" }].concat();
        let method = METHODS.iter().find(|known| known.0 == entry.compression)?.1;
        let unix = [&short(entry.permissions as usize)?[..], &[0; 8]].concat();
        let extra = [
            &short(UNIX_FIELD)?[..],
            &short(14)?,
            &crc32fast::hash(&unix[..2]).to_le_bytes(),
            &unix,
            &short(TIME_FIELD)?,
            &[5, 0, 1],
            &entry.modified.to_le_bytes(),
        ]
        .concat();
        let checksum = entry.checksum.unwrap_or_else(|| crc32fast::hash(entry.stored()));
        // Version 2.0, and the flag that says that names are UTF-8.
        let shared = [
            &[20, 0, 0, 8][..],
            &short(method)?,
            &to_dos(entry.modified).to_le_bytes(),
            &checksum.to_le_bytes(),
            &long(entry.range.len())?,
            &long(entry.size)?,
            &short(name.len())?,
            &short(extra.len())?,
        ]
        .concat();
        self.directory.extend(
            [
                CENTRAL,
                &[20, 0],
                &shared,
                &short(entry.metadata.len())?,
                &[0; 8],
                &long(self.body.len())?,
                &name,
                &extra,
                &entry.metadata,
            ]
            .concat(),
        );
        self.body.extend([LOCAL, &shared, &name, &extra, entry.stored()].concat());
        self.count += 1;
        Some(())
    }

    fn finish(self, comment: &[u8]) -> Option<Vec<u8>> {
        let (count, size, start) = (short(self.count)?, long(self.directory.len())?, long(self.body.len())?);
        Some(
            [
                &self.body[..],
                &self.directory,
                END,
                &[0; 4],
                &count,
                &count,
                &size,
                &start,
                &short(comment.len())?,
                comment,
            ]
            .concat(),
        )
    }
}

pub fn write(archive: &mut Archive) -> Result<Vec<u8>, String> {
    let (mut writer, path, magic) = (Writer::default(), archive.path.clone(), magic_entries(archive));
    let too_large = || format!("phar zip flush of \"{path}\" failed: the archive is too large for the format");
    let entries = archive.in_order().into_iter().filter_map(|(name, _)| Some((name, archive.follow(name)?)));
    for (name, entry) in entries.chain(magic.iter().map(|(name, entry)| (*name, entry))) {
        writer.append(name, entry).ok_or_else(too_large)?;
    }
    if let Some(signature) = &mut archive.signature {
        signature.sign(&[&writer.body[..], &writer.directory, &archive.metadata].concat())?;
        writer.append(SIGNATURE, &Entry::new(signature.record(), 0o666)).ok_or_else(too_large)?;
    }
    writer.finish(&archive.metadata).ok_or_else(too_large)
}
