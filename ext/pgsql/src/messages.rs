//! The protocol's messages: a tag, a length, and a body of big-endian numbers and strings that end in NUL.

use std::io;

use hathi_link::Link;

/// Messages to be sent together.
#[derive(Default)]
pub(crate) struct Request(pub Vec<u8>);

pub(crate) enum Argument<'a> {
    Null,
    Text(&'a [u8]),
    Binary(&'a [u8]),
}

impl Request {
    pub fn message(mut self, tag: u8, parts: &[&[u8]]) -> Request {
        self.0.push(tag);
        self.0.extend((4 + parts.iter().map(|part| part.len()).sum::<usize>() as u32).to_be_bytes());
        parts.iter().for_each(|part| self.0.extend_from_slice(part));
        self
    }

    /// Any number of statements, with no parameters.
    pub fn query(self, sql: &[u8]) -> Request {
        self.message(b'Q', &[sql, b"\0"])
    }

    /// The server works out the parameters' types.
    pub fn parse(self, name: &str, sql: &[u8]) -> Request {
        self.message(b'P', &[name.as_bytes(), b"\0", sql, b"\0\0\0"])
    }

    /// Binds a parsed statement, asks for its columns and all its rows as text, and ends the request.
    pub fn execute(self, name: &str, arguments: &[Argument<'_>]) -> Request {
        let (count, mut formats, mut values) = ((arguments.len() as u16).to_be_bytes(), Vec::new(), Vec::new());
        for argument in arguments {
            formats.extend([0, u8::from(matches!(argument, Argument::Binary(_)))]);
            match argument {
                Argument::Null => values.extend((-1i32).to_be_bytes()),
                Argument::Text(bytes) | Argument::Binary(bytes) => {
                    values.extend((bytes.len() as u32).to_be_bytes());
                    values.extend_from_slice(bytes);
                }
            }
        }
        self.message(b'B', &[b"\0", name.as_bytes(), b"\0", &count, &formats, &count, &values, b"\0\0"])
            .message(b'D', &[b"P\0"])
            .message(b'E', &[b"\0", &[0; 4]])
            .message(b'S', &[])
    }

    pub fn close_statement(self, name: &str) -> Request {
        self.message(b'C', &[b"S", name.as_bytes(), b"\0"])
    }
}

#[inline]
pub(crate) fn receive(link: &mut Link) -> io::Result<(u8, &[u8])> {
    let mut head = Body(link.read(5)?);
    let (tag, length) = (head.take(1)[0], head.int());
    Ok((
        tag,
        link.read(
            usize::try_from(length).ok().and_then(|length| length.checked_sub(4)).ok_or(io::ErrorKind::InvalidData)?,
        )?,
    ))
}

/// Reads a message's body. What is missing from it reads as empty, or as zero.
pub(crate) struct Body<'a>(pub &'a [u8]);

impl<'a> Body<'a> {
    #[inline]
    pub fn take(&mut self, length: usize) -> &'a [u8] {
        self.0.split_off(..length.min(self.0.len())).unwrap_or_default()
    }

    #[inline]
    pub fn int(&mut self) -> i32 {
        self.take(4).try_into().map_or(0, i32::from_be_bytes)
    }

    pub fn short(&mut self) -> i16 {
        self.take(2).try_into().map_or(0, i16::from_be_bytes)
    }

    pub fn string(&mut self) -> &'a [u8] {
        let string = self.take(self.0.iter().take_while(|&&byte| byte != 0).count());
        self.take(1);
        string
    }
}
