//! From bytes, as they arrive, to text with plain line feeds.

use encoding_rs::{Decoder, DecoderResult, Encoding};

/// Stands for bytes that are not valid in the encoding. XML allows no such character.
pub const INVALID: char = '\u{ffff}';

#[derive(Default)]
pub struct Decoding {
    /// Bytes that wait until the encoding is known.
    held: Vec<u8>,
    /// The inner `None` is ISO-8859-1, which `encoding_rs` would read as windows-1252.
    decoder: Option<Option<Decoder>>,
    /// Overrides what the document says.
    pub label: Option<String>,
    follows_return: bool,
}

fn is_latin1(label: &str) -> bool {
    ["iso-8859-1", "iso8859-1", "latin1"].iter().any(|name| label.eq_ignore_ascii_case(name))
}

pub fn is_known(label: &str) -> bool {
    Encoding::for_label(label.as_bytes()).is_some()
}

fn declared(start: &[u8]) -> Option<String> {
    let declaration = crate::text(start.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?);
    Some(declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?.into())
}

impl Decoding {
    fn choose(&self) -> Option<Decoder> {
        let label = self.label.clone().or_else(|| declared(&self.held)).unwrap_or_default();
        let encoding = match self.held[..] {
            [b'<', 0, ..] => encoding_rs::UTF_16LE,
            [0, b'<', ..] => encoding_rs::UTF_16BE,
            _ if is_latin1(&label) => return None,
            _ => Encoding::for_label(label.as_bytes())
                .filter(|encoding| !encoding.name().starts_with("UTF"))
                .unwrap_or(encoding_rs::UTF_8),
        };
        Some(encoding.new_decoder())
    }

    pub fn feed(&mut self, bytes: &[u8], is_final: bool, out: &mut String) {
        if self.decoder.is_none() {
            self.held.extend(bytes);
            if is_final || bytes.contains(&b'>') {
                self.decoder = Some(self.choose());
                let held = std::mem::take(&mut self.held);
                self.feed(&held, is_final, out);
            }
            return;
        }
        let (mut text, mut rest) = (String::new(), bytes);
        while let Some(Some(decoder)) = &mut self.decoder {
            text.reserve(rest.len() + 16);
            let (outcome, read) = decoder.decode_to_string_without_replacement(rest, &mut text, is_final);
            rest = &rest[read..];
            match outcome {
                DecoderResult::InputEmpty => break,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => text.push(INVALID),
            }
        }
        text += &encoding_rs::mem::decode_latin1(rest);
        let fresh = text.strip_prefix('\n').filter(|_| self.follows_return).unwrap_or(&text);
        if fresh.contains('\r') {
            *out += &fresh.replace("\r\n", "\n").replace('\r', "\n")
        } else {
            *out += fresh
        }
        self.follows_return = text.ends_with('\r') || (text.is_empty() && self.follows_return);
    }
}

pub fn decode(bytes: &[u8]) -> String {
    let mut text = String::new();
    Decoding::default().feed(bytes, true, &mut text);
    text
}
