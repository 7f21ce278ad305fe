//! UTF-7, and its variant for IMAP mailbox names.

use hathi_ext_strings::base64_encode;

use crate::utf8;

/// All the digits of Base64 but the last.
const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+";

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

    /// Appends the text as UTF-8, and says whether it keeps strictly to the rules.
    pub fn decode(self, mut bytes: &[u8], out: &mut Vec<u8>) -> bool {
        let ((opener, last_digit), mut is_strict) = (self.marks(), true);
        while let Some(&byte) = bytes.split_off_first() {
            if byte != opener {
                let is_allowed = self.is_direct(byte.into())
                    || (self == Self::Standard && byte.is_ascii_graphic() && !b"\\~".contains(&byte));
                is_strict &= is_allowed;
                utf8::push(out, (is_allowed || self == Self::Standard && byte.is_ascii()).then_some(byte.into()));
                continue;
            }
            let value =
                |&digit: &u8| DIGITS.iter().position(|&known| known == digit).or((digit == last_digit).then_some(63));
            let (mut bits, mut count, mut units, length) = (0, 0, Vec::new(), bytes.iter().map_while(value).count());
            for digit in bytes.iter().map_while(value) {
                (bits, count) = (bits << 6 | digit, count + 6);
                if count >= 16 {
                    count -= 16;
                    units.push((bits >> count) as u16);
                    bits &= (1 << count) - 1;
                }
            }
            let (is_closed, is_last) = (bytes.get(length) == Some(&b'-'), length == bytes.len());
            let mut characters: Vec<_> = char::decode_utf16(units)
                .map(|unit| {
                    unit.ok().filter(|&found| self == Self::Standard || !matches!(found, ' '..='~') || found == '&')
                })
                .collect();
            let is_cut = bits != 0 || count >= 6 || (self == Self::Imap && !is_closed);
            if is_cut && characters.last() != Some(&None) {
                characters.push(None);
            }
            characters.into_iter().for_each(|character| utf8::push(out, character));
            out.extend((length == 0 && is_closed).then_some(opener));
            is_strict &= length > 0 || is_closed || is_last;
            bytes = &bytes[length + usize::from(is_closed || (self == Self::Imap && !is_last))..];
        }
        is_strict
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
