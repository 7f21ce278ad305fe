//! UTF-7, and its variant for IMAP mailbox names.

use hathi_ext_strings::{base64_decode, base64_encode};

use crate::utf8;

#[derive(Clone, Copy, PartialEq)]
pub enum Flavor {
    Standard,
    Imap,
}

impl Flavor {
    /// The byte that opens a run of Base64, and the last digit of that Base64.
    fn marks(self) -> (u8, u8) {
        if self == Self::Imap { (b'&', b',') } else { (b'+', b'/') }
    }

    fn is_direct(self, character: char) -> bool {
        match self {
            Self::Standard => character.is_ascii_alphanumeric() || "'(),-./:? \t\r\n\0".contains(character),
            Self::Imap => matches!(character, ' '..='~'),
        }
    }

    pub fn decode(self, mut bytes: &[u8], out: &mut Vec<u8>) {
        let (opener, last_digit) = self.marks();
        while let Some(&byte) = bytes.split_off_first() {
            if byte != opener {
                utf8::push(out, byte.is_ascii().then_some(byte.into()));
                continue;
            }
            let length = bytes
                .iter()
                .take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'+' || byte == last_digit)
                .count();
            let digits: Vec<u8> =
                bytes[..length].iter().map(|&digit| if digit == last_digit { b'/' } else { digit }).collect();
            let is_closed = bytes.get(length) == Some(&b'-');
            bytes = &bytes[length + usize::from(is_closed)..];
            let units = base64_decode(&digits, true).filter(|_| is_closed || self == Self::Standard);
            match units.as_deref().map(<[u8]>::as_chunks) {
                Some(([], [])) if is_closed => out.push(opener),
                Some((units, [])) => char::decode_utf16(units.iter().copied().map(u16::from_be_bytes))
                    .for_each(|decoded| utf8::push(out, decoded.ok())),
                _ => utf8::push(out, None),
            }
        }
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let ((opener, last_digit), characters) = (self.marks(), text.chars().collect::<Vec<_>>());
        let mut runs = characters.chunk_by(|&a, &b| self.is_direct(a) == self.is_direct(b)).peekable();
        let mut out = Vec::new();
        while let Some(run) = runs.next() {
            let text: String = run.iter().collect();
            if self.is_direct(run[0]) {
                out.extend(text.replace('&', "&-").bytes());
                continue;
            }
            let digits = base64_encode(&text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<u8>>());
            out.push(opener);
            out.extend(
                digits.trim_end_matches('=').bytes().map(|digit| if digit == b'/' { last_digit } else { digit }),
            );
            let is_ambiguous =
                runs.peek().is_none_or(|next| next[0].is_ascii_alphanumeric() || "/-\0".contains(next[0]));
            out.extend((is_ambiguous || self == Self::Imap).then_some(b'-'));
        }
        out
    }
}
