//! Tokens of strings and heredocs, and of the variables in them.

use super::{Lexer, State, continues_name, is_blank, is_space, starts_name};
use crate::Kind;

impl Lexer<'_> {
    /// A string whose opening quote is at `open`: whole if nothing is interpolated, else just its opening.
    pub(super) fn string(&mut self, open: usize) -> Kind {
        let quote = self.source[open];
        let end = self.content_end(open + 1, quote);
        if self.source.get(end) == Some(&quote) {
            self.at = end + 1;
            Kind::QuotedString
        } else if quote == b'\'' {
            self.at = end;
            Kind::StringContent
        } else {
            self.at = open + 1;
            self.state = State::Quoted(quote);
            Kind::Quote
        }
    }

    /// The offset of the closing quote, the first interpolation or the end of the source.
    fn content_end(&self, mut at: usize, quote: u8) -> usize {
        while let Some(&byte) = self.source.get(at) {
            if byte == quote || quote != b'\'' && self.interpolates(at) {
                return at;
            }
            at += if byte == b'\\' { 2 } else { 1 };
        }
        self.source.len()
    }

    #[inline]
    fn interpolates(&self, at: usize) -> bool {
        match self.byte(at) {
            b'$' => starts_name(self.byte(at + 1)) || self.byte(at + 1) == b'{',
            b'{' => self.byte(at + 1) == b'$',
            _ => false,
        }
    }

    fn interpolation(&mut self) -> Kind {
        if self.byte(self.at) == b'{' {
            self.push(State::Code);
            return self.consume(1, Kind::BraceDollar);
        }
        if self.byte(self.at + 1) == b'{' {
            self.push(State::VariableName);
            return self.consume(2, Kind::DollarBrace);
        }
        self.at = self.run_end(self.at + 1, continues_name);
        let arrow = self.at + usize::from(self.byte(self.at) == b'?');
        if self.byte(self.at) == b'[' {
            self.push(State::Offset);
        } else if self.has_word(arrow, b"->") && starts_name(self.byte(arrow + 2)) {
            self.push(State::Property);
        }
        Kind::Variable
    }

    pub(super) fn quoted(&mut self, quote: u8) -> Kind {
        if self.byte(self.at) == quote {
            self.state = State::Code;
            return self.consume(1, if quote == b'"' { Kind::Quote } else { Kind::Backtick });
        }
        if self.interpolates(self.at) {
            return self.interpolation();
        }
        self.at = self.content_end(self.at, quote);
        Kind::StringContent
    }

    pub(super) fn variable_name(&mut self) -> Kind {
        self.state = State::Code;
        let end = self.run_end(self.at, continues_name);
        if starts_name(self.byte(self.at)) && matches!(self.byte(end), b'[' | b'}') {
            self.at = end;
            return Kind::VariableName;
        }
        self.code()
    }

    pub(super) fn offset(&mut self) -> Kind {
        let at = self.at;
        let (end, kind) = match self.byte(at) {
            b'0'..=b'9' => (self.integer_end(at), Kind::OffsetNumber),
            b'$' if starts_name(self.byte(at + 1)) => (self.run_end(at + 1, continues_name), Kind::Variable),
            b']' => {
                self.pop();
                (at + 1, Kind::CloseBracket)
            }
            byte if starts_name(byte) => (self.run_end(at, continues_name), Kind::Identifier),
            byte if is_space(byte) || b"\\'#".contains(&byte) => {
                self.pop();
                (at, Kind::StringContent)
            }
            byte => (at + 1, Kind::of_character(byte).unwrap_or(Kind::BadCharacter)),
        };
        self.at = end;
        kind
    }

    pub(super) fn heredoc_start(&mut self, at: usize) -> Option<Kind> {
        if !self.has_word(at, b"<<<") {
            return None;
        }
        let open = self.run_end(at + 3, is_blank);
        let quote = Some(self.byte(open)).filter(|byte| b"'\"".contains(byte));
        let start = open + usize::from(quote.is_some());
        let end = self.run_end(start, continues_name);
        let line_end = end + usize::from(quote.is_some());
        if !starts_name(self.byte(start))
            || quote.is_some_and(|quote| self.byte(end) != quote)
            || self.newline(line_end) == 0
        {
            return None;
        }
        let label = &self.source[start..end];
        self.at = line_end + self.newline(line_end);
        self.state = if self.closes(self.at, label) {
            State::HeredocEnd(label.len())
        } else {
            State::Heredoc { label, interpolates: quote != Some(b'\'') }
        };
        Some(Kind::HeredocStart)
    }

    /// Whether the line that starts at `at` closes a heredoc. A label that ends the source does not.
    fn closes(&self, at: usize, label: &[u8]) -> bool {
        let rest = self.source[self.run_end(at, is_blank)..].strip_prefix(label);
        rest.and_then(<[u8]>::first).is_some_and(|&byte| !continues_name(byte))
    }

    pub(super) fn heredoc(&mut self, label: &[u8], interpolates: bool) -> Kind {
        if interpolates && self.interpolates(self.at) {
            return self.interpolation();
        }
        while self.at < self.source.len() && !(interpolates && self.interpolates(self.at)) {
            let newline = self.newline(self.at);
            let escapes = interpolates && self.byte(self.at) == b'\\' && self.newline(self.at + 1) == 0;
            self.at = self.source.len().min(self.at + newline.max(1) + usize::from(escapes));
            if newline > 0 && self.closes(self.at, label) {
                self.state = State::HeredocEnd(label.len());
                break;
            }
        }
        Kind::StringContent
    }
}
