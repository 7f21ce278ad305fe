//! The character sets of JIS, in their three encodings. The tables are those of EUC-JP in `encoding_rs`.

use encoding_rs::EUC_JP;

use crate::utf8;

/// The characters that JIS X 0208 means, beside those that Windows has in their places.
const VARIANTS: [(char, char); 6] = [('〜', '～'), ('‖', '∥'), ('−', '－'), ('¢', '￠'), ('£', '￡'), ('¬', '￢')];

pub fn to_standard(character: char) -> char {
    VARIANTS.iter().find(|pair| pair.1 == character).map_or(character, |pair| pair.0)
}

pub fn to_windows(character: char) -> char {
    VARIANTS.iter().find(|pair| pair.0 == character).map_or(character, |pair| pair.1)
}

/// Which flavour of ISO-2022-JP.
#[derive(Clone, Copy, PartialEq)]
pub enum Escaped {
    Strict,
    /// With half-width kana and JIS X 0212.
    Jis,
    /// With half-width kana and the characters of Windows.
    Windows,
}

#[derive(Clone, Copy, PartialEq)]
enum Set {
    Ascii,
    Roman,
    Kana,
    Kanji,
    Supplement,
}

const ESCAPES: [(&[u8], Set); 9] = [
    (b"\x1b(B", Set::Ascii),
    (b"\x1b(J", Set::Roman),
    (b"\x1b(I", Set::Kana),
    (b"\x1b$B", Set::Kanji),
    (b"\x1b$(D", Set::Supplement),
    (b"\x1b$@", Set::Kanji),
    (b"\x1b(H", Set::Ascii),
    (b"\x1b$(B", Set::Kanji),
    (b"\x1b$(@", Set::Kanji),
];

fn from_euc(bytes: &[u8]) -> Option<char> {
    EUC_JP.decode_without_bom_handling_and_without_replacement(bytes)?.chars().next()
}

impl Escaped {
    /// Appends the text as UTF-8, and says whether it keeps strictly to the rules.
    pub fn decode(self, mut bytes: &[u8], out: &mut Vec<u8>) -> bool {
        let (mut set, mut is_shifted, mut is_strict) = (Set::Ascii, false, true);
        while let Some(&byte) = bytes.first() {
            if let Some(&(escape, chosen)) = ESCAPES.iter().find(|(escape, _)| bytes.starts_with(escape)) {
                is_strict &= !is_shifted
                    && (self != Self::Strict || escape.len() == 3 && chosen != Set::Kana && escape != b"\x1b(H");
                (set, bytes) = (chosen, &bytes[escape.len()..]);
                continue;
            }
            bytes = &bytes[1..];
            let character = match (byte, set) {
                (0x0e | 0x0f, _) => {
                    is_strict &=
                        self != Self::Strict && is_shifted == (byte == 0x0f) && (is_shifted || set == Set::Ascii);
                    (is_shifted, set) = if byte == 0x0e { (true, Set::Kana) } else { (false, Set::Ascii) };
                    continue;
                }
                (0x1b, _) => {
                    let length =
                        if bytes.starts_with(b"$(") { 3 } else { 2 * usize::from(matches!(bytes, [b'$' | b'(', ..])) };
                    bytes = &bytes[length.min(bytes.len())..];
                    None
                }
                (b'\\', Set::Roman) => Some('¥'),
                (b'~', Set::Roman) => Some('‾'),
                (0x21..0x60, Set::Kana) => from_euc(&[0x8e, byte | 0x80]),
                (0x21..0x7f, Set::Kanji | Set::Supplement) => {
                    bytes.split_off_first().filter(|second| matches!(second, 0x21..0x7f)).and_then(|second| {
                        from_euc(&[0x8f, byte | 0x80, second | 0x80][usize::from(set == Set::Kanji)..])
                            .map(if self == Self::Windows { to_windows } else { to_standard })
                    })
                }
                (..0x80, _) => Some(byte.into()),
                (0xa1..0xe0, _) => {
                    is_strict &= self != Self::Strict;
                    from_euc(&[0x8e, byte])
                }
                _ => None,
            };
            utf8::push(out, character);
        }
        is_strict && (set == Set::Ascii || self == Self::Windows)
    }

    fn code(self, character: char) -> Option<(Set, Vec<u8>)> {
        let mut buffer = [0; 4];
        match (character, EUC_JP.encode(to_windows(character).encode_utf8(&mut buffer))) {
            (..'\u{80}', _) => Some((Set::Ascii, vec![character as u8])),
            ('¥', _) => Some((Set::Roman, b"\\".into())),
            ('‾', _) if self != Self::Strict => Some((Set::Roman, b"~".into())),
            (_, (bytes, _, false)) => match *bytes {
                [0x8e, kana] if self != Self::Strict => Some((Set::Kana, vec![kana & 0x7f])),
                [row @ 0xa1..=0xff, cell] if self == Self::Windows || (row != 0xad && row < 0xf5) => {
                    Some((Set::Kanji, vec![row & 0x7f, cell & 0x7f]))
                }
                _ => None,
            },
            _ => None,
        }
    }

    pub fn has(self, character: char) -> bool {
        self.code(character).is_some()
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let (mut out, mut current) = (Vec::new(), Set::Ascii);
        for (set, bytes) in text.chars().filter_map(|character| self.code(character)).chain([(Set::Ascii, Vec::new())])
        {
            if std::mem::replace(&mut current, set) != set {
                out.extend(ESCAPES[set as usize].0);
            }
            out.extend(bytes);
        }
        out
    }
}
