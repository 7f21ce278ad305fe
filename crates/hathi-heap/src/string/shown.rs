//! Carrying arbitrary bytes through Rust's `String`, so that messages can be built with `format!`.

use std::fmt::{self, Write};

use super::Str;

/// A byte that is not part of valid UTF-8 is shown as this private-use character plus its value.
const ESCAPES: u32 = 0x10_FF00;

/// Displays bytes without loss: [`message_bytes`] gets them back.
#[derive(Clone, Copy)]
pub struct Shown<'a>(pub &'a [u8]);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Only characters that start with this byte can be mistaken for escapes.
        if let Ok(text) = str::from_utf8(self.0)
            && !self.0.contains(&0xF4)
        {
            return f.write_str(text);
        }
        for chunk in self.0.utf8_chunks() {
            for character in chunk.valid().chars() {
                if u32::from(character) < ESCAPES {
                    f.write_char(character)?;
                } else {
                    write_escaped(f, character.encode_utf8(&mut [0; 4]).as_bytes())?;
                }
            }
            write_escaped(f, chunk.invalid())?;
        }
        Ok(())
    }
}

fn write_escaped(f: &mut fmt::Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    bytes.iter().filter_map(|&byte| char::from_u32(ESCAPES + u32::from(byte))).try_for_each(|c| f.write_char(c))
}

/// The bytes of a message in which strings were displayed.
pub fn message_bytes(message: &str) -> Vec<u8> {
    if message.is_ascii() {
        return message.into();
    }
    let mut bytes = Vec::with_capacity(message.len());
    for character in message.chars() {
        match u32::from(character).checked_sub(ESCAPES) {
            Some(byte) => bytes.push(byte as u8),
            None => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

impl fmt::Display for Str {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Shown(self).fmt(f)
    }
}

impl fmt::Debug for Str {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.escape_ascii())
    }
}
