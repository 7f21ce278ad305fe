//! The parser's place in its text, and the problems that it has met.

use crate::libxml::{LIBXML_ERR_ERROR, LIBXML_ERR_FATAL, Problem};
use crate::tree::{continues_name, starts_name};

/// Problems past this many are not reported.
const MOST_PROBLEMS: usize = 100;
/// How much of a line is shown with a problem.
const CONTEXT: usize = 80;

/// A text that is set aside while an entity's is read.
pub struct Suspended {
    text: String,
    at: usize,
    pub entity: String,
    /// How many elements were open.
    pub depth: usize,
}

#[derive(Default)]
pub struct Input {
    pub text: String,
    pub at: usize,
    pub suspended: Vec<Suspended>,
    /// How many line feeds come before `counted` in the document, and how many bytes have been dropped before its text.
    lines: u32,
    counted: usize,
    dropped: usize,
    pub problems: Vec<Problem>,
    reported: usize,
    /// A fatal error has been met.
    pub is_broken: bool,
}

pub fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\n' | '\r')
}

impl Input {
    pub fn rest(&self) -> &str {
        &self.text[self.at..]
    }

    pub fn eat(&mut self, expected: &str) -> bool {
        let is_there = self.rest().starts_with(expected);
        self.at += if is_there { expected.len() } else { 0 };
        is_there
    }

    pub fn take(&mut self, length: usize) -> &str {
        self.at += length;
        &self.text[self.at - length..self.at]
    }

    pub fn take_while(&mut self, fits: impl Fn(char) -> bool) -> &str {
        self.take(self.rest().find(|character| !fits(character)).unwrap_or(self.rest().len()))
    }

    pub fn blanks(&mut self) -> bool {
        !self.take_while(is_blank).is_empty()
    }

    pub fn name(&mut self) -> Option<String> {
        self.rest().starts_with(starts_name).then(|| self.take_while(continues_name).into())
    }

    /// What comes before `end`, which is passed. Without one, all is passed.
    pub fn until(&mut self, end: &str) -> Option<String> {
        let length = self.rest().find(end);
        let text = self.take(length.unwrap_or(self.rest().len())).into();
        self.eat(end).then_some(text)
    }

    pub fn quoted(&mut self) -> Option<String> {
        ["\"", "'"].into_iter().find(|quote| self.eat(quote)).and_then(|quote| self.until(quote))
    }

    pub fn enter(&mut self, entity: &str, text: String, depth: usize) {
        let (text, at) = (std::mem::replace(&mut self.text, text), std::mem::take(&mut self.at));
        self.suspended.push(Suspended { text, at, entity: entity.into(), depth });
    }

    pub fn leave(&mut self) {
        if let Some(outer) = self.suspended.pop() {
            (self.text, self.at) = (outer.text, outer.at);
        }
    }

    /// The document's own text up to the place.
    fn passed(&self) -> &str {
        self.suspended.first().map_or(&self.text[..self.at], |outer| &outer.text[..outer.at])
    }

    pub fn line(&mut self) -> u32 {
        let fresh = self.passed().as_bytes().get(self.counted..).unwrap_or_default();
        (self.lines, self.counted) = (
            self.lines.saturating_add(fresh.iter().filter(|&&byte| byte == b'\n').count() as u32),
            self.counted + fresh.len(),
        );
        self.lines.saturating_add(1)
    }

    pub fn column(&self) -> u32 {
        self.passed().rsplit('\n').next().unwrap_or_default().chars().count() as u32 + 1
    }

    pub fn offset(&self) -> usize {
        self.dropped + self.passed().len()
    }

    /// Frees the text that has been read, but for what a problem would show.
    pub fn compact(&mut self) {
        if self.suspended.is_empty() && self.at > 1 << 14 {
            self.line();
            let cut = self.text.floor_char_boundary(self.at - CONTEXT);
            self.text.drain(..cut);
            (self.at, self.counted, self.dropped) = (self.at - cut, self.counted - cut, self.dropped + cut);
        }
    }

    /// Notes a problem, given its level and libxml2's code.
    pub fn complain(&mut self, level: i64, code: i64, message: impl Into<String>) {
        self.is_broken |= level == LIBXML_ERR_FATAL;
        self.reported += 1;
        if self.reported <= MOST_PROBLEMS {
            let passed = self.passed();
            let before = passed[passed.floor_char_boundary(passed.len().saturating_sub(CONTEXT))..]
                .trim_end_matches(|end| end == '\n' && self.rest().is_empty());
            let before = before.rsplit('\n').next().unwrap_or_default().to_owned();
            let after = self
                .rest()
                .chars()
                .take_while(|&next| next != '\n' && self.suspended.is_empty())
                .take(CONTEXT.saturating_sub(before.len()))
                .collect();
            let (column, line) = (self.column(), self.line());
            self.problems.push(Problem {
                level,
                code,
                message: message.into(),
                line,
                column,
                context: Some([before, after]),
                ..Problem::default()
            });
        }
    }

    pub fn fail(&mut self, code: i64, message: impl Into<String>) {
        self.complain(LIBXML_ERR_FATAL, code, message);
    }

    pub fn object(&mut self, code: i64, message: impl Into<String>) {
        self.complain(LIBXML_ERR_ERROR, code, message);
    }
}

/// The length of the markup at the start of `text`, up to the first of `ends` outside quotes.
pub fn markup_length(text: &str, ends: &[u8]) -> Option<usize> {
    let mut quote = None;
    text.bytes().position(|byte| {
        quote = match quote {
            None => b"\"'".contains(&byte).then_some(byte),
            Some(open) => (open != byte).then_some(open),
        };
        quote.is_none() && ends.contains(&byte)
    })
}
