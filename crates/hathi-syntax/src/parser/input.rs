//! The parser's input: significant tokens, with brackets checked and doc comments set aside.

use crate::{Diagnostic, Kind, Lexer, Options, Token};

pub(super) struct Input {
    /// Ends with [`Kind::End`] or [`Kind::Error`].
    pub tokens: Vec<Token>,
    pub docs: Vec<Doc>,
    /// Reported if the parser gets as far as the [`Kind::Error`].
    pub error: Option<Box<Diagnostic>>,
}

/// A doc comment belongs to the first declaration that asks for it before the next `}`.
pub(super) struct Doc {
    pub comment: Token,
    /// The indices of the tokens at which it can be taken.
    pub reach: std::ops::Range<usize>,
}

impl Input {
    pub fn read(source: &[u8], options: Options) -> Self {
        let mut input = Self { tokens: Vec::with_capacity(source.len() / 6 + 1), docs: Vec::new(), error: None };
        if let Err(error) = input.fill(source, options) {
            input.tokens.push(Token { kind: Kind::Error, start: 0, end: 0, line: error.line });
            input.error = Some(error);
        }
        input
    }

    fn fill(&mut self, source: &[u8], options: Options) -> Result<(), Box<Diagnostic>> {
        let mut lexer = Lexer::new(source, options);
        let mut open = Vec::new();
        let mut halt = usize::MAX;
        loop {
            let mut token = lexer.token_after_space();
            if self.tokens.len() == halt {
                token.kind = Kind::End;
            }
            match token.kind {
                Kind::OpenTag | Kind::Whitespace => continue,
                Kind::Comment | Kind::DocComment => {
                    let text = token.text(source);
                    if text.starts_with(b"/*") && !text[2..].ends_with(b"*/") {
                        let message = format!("Unterminated comment starting line {}", token.line);
                        return Err(Diagnostic::parse_error(message, token.line));
                    }
                    if token.kind == Kind::DocComment {
                        self.docs.push(Doc { comment: token, reach: self.tokens.len()..usize::MAX });
                    }
                    continue;
                }
                Kind::EchoTag => token.kind = Kind::Echo,
                Kind::CloseTag => token.kind = Kind::Semicolon,
                Kind::HaltCompiler => halt = self.tokens.len() + "();".len() + 1,
                Kind::OpenParen => open.push(('(', token.line)),
                Kind::OpenBracket | Kind::Attribute => open.push(('[', token.line)),
                Kind::OpenBrace | Kind::BraceDollar | Kind::DollarBrace => open.push(('{', token.line)),
                Kind::CloseParen => close(open.pop(), '(', ')', token.line)?,
                Kind::CloseBracket => close(open.pop(), '[', ']', token.line)?,
                Kind::CloseBrace => {
                    close(open.pop(), '{', '}', token.line)?;
                    if let Some(doc) = self.docs.last_mut() {
                        doc.reach.end = doc.reach.end.min(self.tokens.len());
                    }
                }
                Kind::End => {
                    if let Some(bracket) = open.pop() {
                        return Err(Diagnostic::parse_error(unclosed(bracket, token.line), token.line));
                    }
                    self.tokens.push(token);
                    return Ok(());
                }
                _ => {}
            }
            self.tokens.push(token);
        }
    }
}

#[inline]
fn close(open: Option<(char, u32)>, opening: char, closing: char, line: u32) -> Result<(), Box<Diagnostic>> {
    let message = match open {
        Some((bracket, _)) if bracket == opening => return Ok(()),
        Some(open) => format!("{} does not match '{closing}'", unclosed(open, line)),
        None => format!("Unmatched '{closing}'"),
    };
    Err(Diagnostic::parse_error(message, line))
}

fn unclosed((bracket, opened): (char, u32), line: u32) -> String {
    if opened == line { format!("Unclosed '{bracket}'") } else { format!("Unclosed '{bracket}' on line {opened}") }
}
