//! The lexer: a stack of states, as strings hold code and code holds strings.
//!
//! It never fails. Every byte of the source is in exactly one token; what is wrong with a token is for the parser to say.

mod code;
mod keywords;
mod strings;

use crate::{Kind, Token};

/// What the first byte of a source is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// Text, up to an opening tag.
    #[default]
    Text,
    /// The same, but a `#!` line is skipped.
    File,
    /// Code, as for `eval`.
    Code,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub start: Start,
    pub short_open_tag: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State<'s> {
    Text,
    Code,
    /// After `->`, where reserved words are names.
    Property,
    /// Inside `"` or `` ` ``.
    Quoted(u8),
    Heredoc {
        label: &'s [u8],
        interpolates: bool,
    },
    /// At the line that closes a heredoc, whose label has this length.
    HeredocEnd(usize),
    /// After `${`.
    VariableName,
    /// Inside the brackets of `"$a[0]"`.
    Offset,
}

pub struct Lexer<'s> {
    source: &'s [u8],
    at: usize,
    line: u32,
    state: State<'s>,
    outer: Vec<State<'s>>,
    short_open_tag: bool,
}

const NAME_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || byte == b'_' as usize || byte >= 0x80;
        byte += 1;
    }
    table
};

#[inline]
fn continues_name(byte: u8) -> bool {
    NAME_BYTES[byte as usize]
}

#[inline]
fn starts_name(byte: u8) -> bool {
    continues_name(byte) && !byte.is_ascii_digit()
}

#[inline]
fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

#[inline]
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// Counts `\n`, `\r\n` and a lone `\r`.
pub(crate) fn count_lines(text: &[u8]) -> u32 {
    // Most texts are short strings on one line.
    if text.len() < 32 && text.iter().all(|&byte| byte > b'\r') {
        return 0;
    }
    let lone_returns = memchr::memchr_iter(b'\r', text).filter(|&at| text.get(at + 1) != Some(&b'\n')).count();
    (memchr::memchr_iter(b'\n', text).count() + lone_returns) as u32
}

impl<'s> Lexer<'s> {
    /// Offsets are 32 bits wide, so only the first 4 GiB of `source` are read.
    pub fn new(source: &'s [u8], options: Options) -> Self {
        let source = &source[..source.len().min(u32::MAX as usize)];
        let state = if options.start == Start::Code { State::Code } else { State::Text };
        let mut lexer =
            Self { source, at: 0, line: 1, state, outer: Vec::new(), short_open_tag: options.short_open_tag };
        if options.start == Start::File
            && source.starts_with(b"#!")
            && let Some(end) = memchr::memchr(b'\n', source)
        {
            (lexer.at, lexer.line) = (end + 1, 2);
        }
        lexer
    }

    /// The next token; at the end, [`Kind::End`] for ever.
    #[inline]
    pub fn token(&mut self) -> Token {
        let (start, line) = (self.at, self.line);
        let kind = if start < self.source.len() { self.scan() } else { Kind::End };
        if matches!(
            kind,
            Kind::InlineHtml
                | Kind::StringContent
                | Kind::QuotedString
                | Kind::YieldFrom
                | Kind::Comment
                | Kind::DocComment
                | Kind::OpenTag
                | Kind::CloseTag
                | Kind::HeredocStart
        ) {
            self.line += count_lines(&self.source[start..self.at]);
        }
        Token { kind, start: start as u32, end: self.at as u32, line }
    }

    /// The next token that is not white space.
    #[inline]
    pub(crate) fn token_after_space(&mut self) -> Token {
        if matches!(self.state, State::Code | State::Property) {
            self.whitespace();
        }
        self.token()
    }

    #[inline(always)]
    fn scan(&mut self) -> Kind {
        if matches!(self.state, State::Code) { self.code() } else { self.scan_elsewhere() }
    }

    #[inline(never)]
    fn scan_elsewhere(&mut self) -> Kind {
        match self.state {
            State::Code => self.code(),
            State::Text => self.text(),
            State::Property => self.property(),
            State::Quoted(quote) => self.quoted(quote),
            State::Heredoc { label, interpolates } => self.heredoc(label, interpolates),
            State::HeredocEnd(length) => {
                self.state = State::Code;
                self.at = self.run_end(self.at, is_blank);
                self.consume(length, Kind::HeredocEnd)
            }
            State::VariableName => self.variable_name(),
            State::Offset => self.offset(),
        }
    }

    fn text(&mut self) -> Kind {
        let start = self.at;
        let mut tags = memchr::memmem::find_iter(&self.source[start..], b"<?");
        match tags.find_map(|offset| Some((offset, self.open_tag(start + offset)?))) {
            Some((0, (length, kind))) => {
                self.state = State::Code;
                self.consume(length, kind)
            }
            Some((offset, _)) => self.consume(offset, Kind::InlineHtml),
            None => self.consume(self.source.len() - start, Kind::InlineHtml),
        }
    }

    fn open_tag(&self, at: usize) -> Option<(usize, Kind)> {
        if self.byte(at + 2) == b'=' {
            return Some((3, Kind::EchoTag));
        }
        if self.has_word(at + 2, b"php") {
            match self.source.get(at + 5) {
                None => return Some((5, Kind::OpenTag)),
                Some(&byte) if is_space(byte) => return Some((5 + self.newline(at + 5).max(1), Kind::OpenTag)),
                Some(_) => {}
            }
        }
        self.short_open_tag.then_some((2, Kind::OpenTag))
    }

    #[inline]
    fn whitespace(&mut self) -> Kind {
        let (mut at, mut line) = (self.at, self.line);
        while let Some(&byte @ ..=b' ') = self.source.get(at) {
            at += 1;
            match byte {
                b' ' | b'\t' => continue,
                b'\n' => line += 1,
                b'\r' => line += u32::from(self.byte(at) != b'\n'),
                _ => {
                    at -= 1;
                    break;
                }
            }
            // A new line's indentation is skipped by the word.
            while let Some(word) = self.source[at..].first_chunk() {
                let spaces = (u64::from_le_bytes(*word) ^ u64::from_le_bytes([b' '; 8])).trailing_zeros() as usize / 8;
                at += spaces;
                if spaces < word.len() {
                    break;
                }
            }
        }
        (self.at, self.line) = (at, line);
        Kind::Whitespace
    }

    /// The byte at an offset, or zero past the end.
    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.source.get(at).copied().unwrap_or(0)
    }

    /// The first offset from `at` whose byte is not `wanted`.
    #[inline]
    fn run_end(&self, mut at: usize, wanted: impl Fn(u8) -> bool) -> usize {
        while self.source.get(at).is_some_and(|&byte| wanted(byte)) {
            at += 1;
        }
        at
    }

    fn has_word(&self, at: usize, word: &[u8]) -> bool {
        self.source.get(at..at + word.len()).is_some_and(|text| text.eq_ignore_ascii_case(word))
    }

    /// The length of the line break at an offset, or zero.
    fn newline(&self, at: usize) -> usize {
        match (self.byte(at), self.byte(at + 1)) {
            (b'\r', b'\n') => 2,
            (b'\r' | b'\n', _) => 1,
            _ => 0,
        }
    }

    #[inline]
    fn consume(&mut self, length: usize, kind: Kind) -> Kind {
        self.at += length;
        kind
    }

    fn push(&mut self, state: State<'s>) {
        self.outer.push(std::mem::replace(&mut self.state, state));
    }

    fn pop(&mut self) {
        self.state = self.outer.pop().unwrap_or(self.state);
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        Some(self.token()).filter(|token| token.kind != Kind::End)
    }
}
