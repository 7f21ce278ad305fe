//! The wording of syntax errors.

use super::Parser;
use crate::lexer::count_lines;
use crate::{Diagnostic, Kind, Severity};

/// How much of a token's text a message shows.
const SHOWN_BYTES: usize = 30;

fn has_varying_text(kind: Kind) -> bool {
    (Kind::Integer..=Kind::OffsetNumber).contains(&kind) || matches!(kind, Kind::HeredocStart | Kind::HeredocEnd)
}

fn expected(kind: Kind) -> String {
    match kind {
        Kind::PlainAmpersand => "token \"&\"".into(),
        Kind::Quote => "'\"'".into(),
        kind if kind == Kind::End || has_varying_text(kind) => kind.shown(),
        kind => format!("\"{}\"", kind.shown()),
    }
}

fn describe(kind: Kind, text: &[u8]) -> Vec<u8> {
    let noun = match (kind, text) {
        (Kind::End, _) => return kind.shown().into(),
        (Kind::Quote, _) => return "double-quote mark".into(),
        (Kind::BadCharacter, [byte]) => return format!("character 0x{byte:02X}").into(),
        _ if !has_varying_text(kind) => return format!("token \"{}\"", kind.shown()).into(),
        (Kind::QuotedString, [b'"', ..]) => "double-quoted string".into(),
        (Kind::QuotedString, [b'\'', ..]) => "single-quoted string".into(),
        _ => kind.shown(),
    };
    let mut text = &text[..memchr::memchr(b'\n', text).unwrap_or(text.len())];
    if let [b'"' | b'\'', rest @ ..] = text {
        text = rest;
    }
    if let [rest @ .., b'"' | b'\''] = text {
        text = rest;
    }
    let (text, cut) = if text.len() > SHOWN_BYTES + "...".len() { (&text[..SHOWN_BYTES], "...") } else { (text, "") };
    [noun.as_bytes(), b" \"", text, cut.as_bytes(), b"\""].concat()
}

impl Parser<'_> {
    /// The error for the current token, where one of `listed` was expected.
    #[cold]
    pub(super) fn unexpected(&self, listed: &[Kind]) -> Box<Diagnostic> {
        if let (Kind::Error, Some(error)) = (self.token.kind, &self.input.error) {
            return error.clone();
        }
        let text = self.token.text(self.source);
        let mut message = [b"syntax error, unexpected ", &*describe(self.token.kind, text)].concat();
        for (index, &kind) in listed.iter().enumerate() {
            message.extend(if index == 0 { ", expecting " } else { " or " }.bytes());
            message.extend(expected(kind).bytes());
        }
        // The line is where the token ends, but a closing tag's line break and an unclosed string do not count.
        let spans_lines = !(self.at(Kind::Semicolon) || self.at(Kind::StringContent) && text.starts_with(b"'"));
        Diagnostic::parse_error(message, self.token.line + if spans_lines { count_lines(text) } else { 0 })
    }

    /// A `CompileError` about the token just consumed.
    #[cold]
    pub(super) fn compile_error(&self, message: impl Into<Vec<u8>>) -> Box<Diagnostic> {
        Box::new(Diagnostic::new(Severity::CompileError, message, self.previous().line))
    }
}
