//! Tokens of code: words, numbers, operators and comments.

use super::{Lexer, State, continues_name, is_blank, is_space, keywords, starts_name};
use crate::Kind::{self, *};
use crate::literal;

impl Lexer<'_> {
    pub(super) fn code(&mut self) -> Kind {
        let at = self.at;
        let (first, second, third) = (self.byte(at), self.byte(at + 1), self.byte(at + 2));
        let (length, kind) = match (first, second, third) {
            (b' ' | b'\t' | b'\n' | b'\r', ..) => return self.whitespace(),
            (b'$', ..) if starts_name(second) => (self.run_end(at + 1, continues_name) - at, Variable),
            (b'b' | b'B', b'\'' | b'"', _) => return self.string(at + 1),
            (b'b' | b'B', b'<', b'<') => return self.heredoc_start(at + 1).unwrap_or_else(|| self.word()),
            (b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.., ..) => return self.word(),
            (b'\\', ..) if starts_name(second) => (self.name_end(at) - at, FullyQualifiedName),
            (b'\\', ..) => (1, Backslash),
            (b'0'..=b'9', ..) | (b'.', b'0'..=b'9', _) => return self.number(),
            (b'\'' | b'"', ..) => return self.string(at),
            (b'`', ..) => {
                self.state = State::Quoted(b'`');
                (1, Backtick)
            }
            (b'#', b'[', _) => (2, Attribute),
            (b'#', ..) | (b'/', b'/' | b'*', _) => return self.comment(),
            (b'(', ..) => self.cast().unwrap_or((1, OpenParen)),
            (b'{', ..) => {
                self.push(State::Code);
                (1, OpenBrace)
            }
            (b'}', ..) => {
                self.pop();
                (1, CloseBrace)
            }
            (b'-', b'>', _) => {
                self.push(State::Property);
                (2, Arrow)
            }
            (b'?', b'-', b'>') => {
                self.push(State::Property);
                (3, NullsafeArrow)
            }
            (b'?', b'>', _) => {
                self.state = State::Text;
                (2 + self.newline(at + 2), CloseTag)
            }
            (b'<', b'<', b'<') => return self.heredoc_start(at).unwrap_or_else(|| self.consume(2, ShiftLeft)),
            (b'<', b'<', b'=') => (3, ShiftLeftAssign),
            (b'<', b'<', _) => (2, ShiftLeft),
            (b'<', b'=', b'>') => (3, Spaceship),
            (b'<', b'=', _) => (2, LessOrEqual),
            (b'<', b'>', _) => (2, NotEqual),
            (b'>', b'>', b'=') => (3, ShiftRightAssign),
            (b'>', b'>', _) => (2, ShiftRight),
            (b'>', b'=', _) => (2, GreaterOrEqual),
            (b'=', b'=', b'=') => (3, Identical),
            (b'=', b'=', _) => (2, Equal),
            (b'=', b'>', _) => (2, DoubleArrow),
            (b'!', b'=', b'=') => (3, NotIdentical),
            (b'!', b'=', _) => (2, NotEqual),
            (b'?', b'?', b'=') => (3, CoalesceAssign),
            (b'?', b'?', _) => (2, Coalesce),
            (b'*', b'*', b'=') => (3, PowerAssign),
            (b'*', b'*', _) => (2, Power),
            (b'*', b'=', _) => (2, StarAssign),
            (b'.', b'.', b'.') => (3, Ellipsis),
            (b'.', b'=', _) => (2, DotAssign),
            (b'+', b'+', _) => (2, Increment),
            (b'+', b'=', _) => (2, PlusAssign),
            (b'-', b'-', _) => (2, Decrement),
            (b'-', b'=', _) => (2, MinusAssign),
            (b'/', b'=', _) => (2, SlashAssign),
            (b'%', b'=', _) => (2, PercentAssign),
            (b'^', b'=', _) => (2, CaretAssign),
            (b'|', b'|', _) => (2, BooleanOr),
            (b'|', b'=', _) => (2, BarAssign),
            (b'|', b'>', _) => (2, Pipe),
            (b':', b':', _) => (2, DoubleColon),
            (b'&', b'&', _) => (2, BooleanAnd),
            (b'&', b'=', _) => (2, AmpersandAssign),
            (b'&', ..) => {
                let next = self.skip_trivia(at + 1);
                let reference = self.byte(next) == b'$' || self.has_word(next, b"...");
                (1, if reference { ReferenceAmpersand } else { PlainAmpersand })
            }
            _ => (1, Kind::of_character(first).unwrap_or(BadCharacter)),
        };
        self.consume(length, kind)
    }

    pub(super) fn property(&mut self) -> Kind {
        match (self.byte(self.at), self.byte(self.at + 1), self.byte(self.at + 2)) {
            (first, ..) if starts_name(first) => {
                self.pop();
                self.at = self.run_end(self.at, continues_name);
                Identifier
            }
            (first, ..) if is_space(first) => self.whitespace(),
            (b'-', b'>', _) => self.consume(2, Arrow),
            (b'?', b'-', b'>') => self.consume(3, NullsafeArrow),
            (b'#', ..) | (b'/', b'/' | b'*', _) => self.comment(),
            _ => {
                self.pop();
                self.scan()
            }
        }
    }

    /// The end of a run of `\name` segments.
    fn name_end(&self, mut at: usize) -> usize {
        while self.byte(at) == b'\\' && starts_name(self.byte(at + 1)) {
            at = self.run_end(at + 1, continues_name);
        }
        at
    }

    #[inline(never)]
    fn word(&mut self) -> Kind {
        let end = self.run_end(self.at, continues_name);
        let word = &self.source[self.at..end];
        self.at = self.name_end(end);
        if self.at > end {
            return if word.eq_ignore_ascii_case(b"namespace") { RelativeName } else { QualifiedName };
        }
        match keywords::keyword(word).unwrap_or(Identifier) {
            Yield => {
                let next = self.skip_trivia(end);
                let from = self.has_word(next, b"from") && !continues_name(self.byte(next + 4));
                if from { self.consume(next + 4 - end, YieldFrom) } else { Yield }
            }
            Enum => {
                let next = self.skip_trivia(end);
                let is_class_name = self.has_word(next, b"extends") || self.has_word(next, b"implements");
                if starts_name(self.byte(next)) && !is_class_name { Enum } else { Identifier }
            }
            Public if self.has_word(end, b"(set)") => self.consume(5, PublicSet),
            Protected if self.has_word(end, b"(set)") => self.consume(5, ProtectedSet),
            Private if self.has_word(end, b"(set)") => self.consume(5, PrivateSet),
            kind => kind,
        }
    }

    #[inline(never)]
    fn cast(&self) -> Option<(usize, Kind)> {
        let start = self.run_end(self.at + 1, is_blank);
        let end = self.run_end(start, |byte| byte.is_ascii_alphabetic());
        let close = self.run_end(end, is_blank);
        if end == start || self.byte(close) != b')' {
            return None;
        }
        Some((close + 1 - self.at, keywords::cast(&self.source[start..end])?))
    }

    /// The end of digits that single underscores may separate.
    fn digits(&self, mut at: usize, radix: u32) -> usize {
        let is_digit = |byte: u8| (byte as char).is_digit(radix);
        while is_digit(self.byte(at)) {
            at += if self.byte(at + 1) == b'_' && is_digit(self.byte(at + 2)) { 2 } else { 1 };
        }
        at
    }

    pub(super) fn integer_end(&self, at: usize) -> usize {
        match literal::radix_prefix(&self.source[at..]).map(|radix| self.digits(at + 2, radix)) {
            Some(end) if end > at + 2 => end,
            _ => self.digits(at, 10),
        }
    }

    #[inline(never)]
    fn number(&mut self) -> Kind {
        let start = self.at;
        let integer_end = self.integer_end(start);
        self.at = integer_end;
        if literal::radix_prefix(&self.source[start..integer_end]).is_none() {
            if self.byte(self.at) == b'.' {
                self.at = self.digits(self.at + 1, 10);
            }
            if matches!(self.byte(self.at), b'e' | b'E') {
                let digits = self.at + 1 + usize::from(matches!(self.byte(self.at + 1), b'+' | b'-'));
                if self.byte(digits).is_ascii_digit() {
                    self.at = self.digits(digits, 10);
                }
            }
        }
        let fits = self.at == integer_end && literal::integer(&self.source[start..integer_end]).is_some();
        if fits { Integer } else { Float }
    }

    #[inline(never)]
    fn comment(&mut self) -> Kind {
        let is_doc = self.has_word(self.at, b"/**") && is_space(self.byte(self.at + 3));
        self.at = self.comment_end(self.at);
        if is_doc { DocComment } else { Comment }
    }

    fn comment_end(&self, at: usize) -> usize {
        let rest = &self.source[at..];
        let length = if rest.starts_with(b"/*") {
            memchr::memchr_iter(b'/', rest).find(|&end| end > 2 && rest[end - 1] == b'*').map(|end| end + 1)
        } else {
            memchr::memchr3_iter(b'\n', b'\r', b'?', rest)
                .find(|&end| rest[end] != b'?' || rest.get(end + 1) == Some(&b'>'))
        };
        at + length.unwrap_or(rest.len())
    }

    /// Skips white space and comments.
    #[inline(never)]
    fn skip_trivia(&self, mut at: usize) -> usize {
        loop {
            at = self.run_end(at, is_space);
            match (self.byte(at), self.byte(at + 1)) {
                (b'#', b'[') => return at,
                (b'#', _) | (b'/', b'/' | b'*') => at = self.comment_end(at),
                _ => return at,
            }
        }
    }
}
