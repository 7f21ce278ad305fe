//! The protocol's packets: a length, a number in sequence, and a body of little-endian numbers and strings.

use std::io;

use hathi_ext_pdo::Fault;
use hathi_link::Link;
use hathi_vm::prelude::Shown;

/// A body of this length goes on in the next packet.
const LONGEST: usize = 0xff_ffff;
pub(crate) const ERROR: u8 = 0xff;

pub(crate) struct Packets {
    pub link: Link,
    pub sequence: u8,
}

impl Packets {
    pub fn send(&mut self, body: &[u8]) -> io::Result<()> {
        for part in body.chunks(LONGEST).chain(body.len().is_multiple_of(LONGEST).then_some(&[][..])) {
            self.link.write(&[&(part.len() as u32 | u32::from(self.sequence) << 24).to_le_bytes(), part].concat())?;
            self.sequence = self.sequence.wrapping_add(1);
        }
        Ok(())
    }

    /// Appends the next body.
    #[inline]
    pub fn receive_into(&mut self, body: &mut Vec<u8>) -> io::Result<()> {
        loop {
            let mut head = Body(self.link.read(4)?);
            let length = head.int(3) as usize;
            self.sequence = (head.int(1) as u8).wrapping_add(1);
            body.extend_from_slice(self.link.read(length)?);
            if length < LONGEST {
                return Ok(());
            }
        }
    }

    pub fn receive(&mut self) -> io::Result<Vec<u8>> {
        let mut body = Vec::new();
        self.receive_into(&mut body).map(|()| body)
    }
}

/// Reads a body. What is missing from it reads as empty, or as zero.
pub(crate) struct Body<'a>(pub &'a [u8]);

impl<'a> Body<'a> {
    #[inline]
    pub fn take(&mut self, length: usize) -> &'a [u8] {
        self.0.split_off(..length.min(self.0.len())).unwrap_or_default()
    }

    #[inline]
    pub fn int(&mut self, width: usize) -> u64 {
        self.take(width).iter().rev().fold(0, |int, &byte| int << 8 | u64::from(byte))
    }

    /// A number whose first byte tells its width. `None` stands for NULL.
    #[inline]
    pub fn packed(&mut self) -> Option<u64> {
        match self.int(1) {
            0xfb => None,
            0xfc => Some(self.int(2)),
            0xfd => Some(self.int(3)),
            0xfe => Some(self.int(8)),
            small => Some(small),
        }
    }

    pub fn counted(&mut self) -> &'a [u8] {
        let length = self.packed().unwrap_or(0);
        self.take(length as usize)
    }

    pub fn until_nul(&mut self) -> &'a [u8] {
        let string = self.take(self.0.iter().take_while(|&&byte| byte != 0).count());
        self.take(1);
        string
    }
}

pub(crate) fn push_counted(body: &mut Vec<u8>, bytes: &[u8]) {
    match u8::try_from(bytes.len()) {
        Ok(length @ ..0xfb) => body.push(length),
        _ => body.extend([0xfe].into_iter().chain((bytes.len() as u64).to_le_bytes())),
    }
    body.extend_from_slice(bytes);
}

/// The fault that a body tells of, if it is an error's.
pub(crate) fn check(body: &[u8]) -> Result<(), Fault> {
    let Some(mut body) = body.strip_prefix(&[ERROR]).map(Body) else { return Ok(()) };
    let code = body.int(2) as i64;
    let state = if body.0.starts_with(b"#") { &body.take(6)[1..] } else { b"HY000" };
    Err(Fault::new(&String::from_utf8_lossy(state), code, Shown(body.0).to_string()))
}
