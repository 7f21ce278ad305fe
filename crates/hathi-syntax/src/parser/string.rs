//! Quoted strings, heredocs and what they interpolate.

use bumpalo::collections::Vec as ArenaVec;

use super::{Parser, Result};
use crate::lexer::count_lines;
use crate::tree::{ExprKind, ExprRef};
use crate::{Diagnostic, Kind, literal};

const MIXED_INDENTATION: &str = "Invalid indentation - tabs and spaces cannot be mixed";

fn too_little_indentation(indentation: &[u8], line: u32) -> Box<Diagnostic> {
    let message =
        format!("Invalid body indentation level (expecting an indentation level of at least {})", indentation.len());
    Diagnostic::parse_error(message, line)
}

impl<'a> Parser<'a> {
    pub(super) fn quoted_string(&mut self) -> Result<ExprRef<'a>> {
        let token = self.advance();
        if token.kind == Kind::Quote {
            let mut parts = self.parts(Kind::Quote)?;
            self.unescape(&mut parts, Some(b'"'))?;
            return Ok(self.node(ExprKind::Interpolated(parts.into_bump_slice()), token.line));
        }
        let value = match token.text(self.source) {
            [b'\'', text @ .., _] | [b'b' | b'B', b'\'', text @ .., _] => literal::single_quoted(self.arena, text),
            [b'"', text @ .., _] | [_, _, text @ .., _] => {
                literal::unescape(self.arena, text, Some(b'"'), token.line, &mut self.warnings)?
            }
            _ => unreachable!("a quoted string has two quotes"),
        };
        Ok(self.node(ExprKind::String(value), token.line))
    }

    pub(super) fn shell(&mut self) -> Result<ExprKind<'a>> {
        self.advance();
        let mut parts = self.parts(Kind::Backtick)?;
        self.unescape(&mut parts, Some(b'`'))?;
        Ok(ExprKind::Shell(parts.into_bump_slice()))
    }

    pub(super) fn heredoc(&mut self) -> Result<ExprRef<'a>> {
        let opening = self.advance();
        let line = opening.line + 1;
        let mut parts = self.parts(Kind::HeredocEnd)?;
        let closing = self.previous().text(self.source);
        let indentation = &closing[..closing.len() - closing.trim_ascii_start().len()];
        if indentation.contains(&b' ') && indentation.contains(&b'\t') {
            return Err(Diagnostic::parse_error(MIXED_INDENTATION, line));
        }
        let count = parts.len();
        for (index, part) in parts.iter_mut().enumerate() {
            let is_last = index + 1 == count;
            match part.as_string() {
                Some(mut text) => {
                    if is_last {
                        text = text.strip_suffix(b"\r\n").unwrap_or(&text[..text.len() - 1]);
                    }
                    let text = self.unindent(text, indentation, part.line, index == 0, is_last)?;
                    *part = self.node(ExprKind::String(text), part.line);
                }
                None if index == 0 && !indentation.is_empty() => return Err(too_little_indentation(indentation, line)),
                None => {}
            }
        }
        if !opening.text(self.source).contains(&b'\'') {
            self.unescape(&mut parts, None)?;
        }
        Ok(match *parts {
            [] => self.node(ExprKind::String(b""), line),
            [only] if only.as_string().is_some() => only,
            _ => self.node(ExprKind::Interpolated(parts.into_bump_slice()), line),
        })
    }

    /// Takes the closing label's indentation from each line that starts in a part of a heredoc.
    fn unindent(
        &self,
        text: &'a [u8],
        indentation: &[u8],
        line: u32,
        is_first: bool,
        is_last: bool,
    ) -> Result<&'a [u8]> {
        if indentation.is_empty() {
            return Ok(text);
        }
        let mut result = ArenaVec::with_capacity_in(text.len(), self.arena);
        let mut rest = text;
        let mut starts_line = is_first;
        loop {
            let here = || line + count_lines(&text[..text.len() - rest.len()]);
            let end = memchr::memchr2(b'\n', b'\r', rest);
            let content = &rest[..end.unwrap_or(rest.len())];
            let wanted = if starts_line { indentation.len() } else { 0 };
            let found = content.iter().take(wanted).take_while(|&&byte| byte == indentation[0]).count();
            if found < wanted {
                match content.get(found) {
                    Some(b' ' | b'\t') => return Err(Diagnostic::parse_error(MIXED_INDENTATION, here())),
                    None if end.is_some() || is_last => {}
                    _ => return Err(too_little_indentation(indentation, here())),
                }
            }
            result.extend_from_slice_copy(&content[found..]);
            let Some(end) = end else { return Ok(result.into_bump_slice()) };
            result.push(rest[end]);
            rest = &rest[end + 1..];
            starts_line = true;
        }
    }

    fn unescape(&mut self, parts: &mut [ExprRef<'a>], quote: Option<u8>) -> Result<()> {
        for part in parts {
            if let Some(text) = part.as_string() {
                let value = literal::unescape(self.arena, text, quote, part.line, &mut self.warnings)?;
                *part = self.node(ExprKind::String(value), part.line);
            }
        }
        Ok(())
    }

    /// Raw text and variables, up to and with `closing`.
    fn parts(&mut self, closing: Kind) -> Result<ArenaVec<'a, ExprRef<'a>>> {
        let mut parts = self.list::<ExprRef>();
        while !self.eat(closing) {
            let line = self.token.line;
            parts.push(match self.token.kind {
                Kind::StringContent => {
                    let text = self.advance_text();
                    self.node(ExprKind::String(text), line)
                }
                Kind::Variable => self.plain_interpolation()?,
                Kind::DollarBrace => self.dollar_brace_interpolation()?,
                Kind::BraceDollar => {
                    self.advance();
                    let variable = self.variable()?;
                    self.end_variable(Kind::CloseBrace)?;
                    variable
                }
                _ => {
                    let only_text = matches!(*parts, [only] if only.as_string().is_some());
                    return Err(self.unexpected(match closing {
                        Kind::Quote if only_text => &[Kind::Variable, Kind::DollarBrace, Kind::BraceDollar],
                        Kind::HeredocEnd if only_text => {
                            &[Kind::Variable, Kind::HeredocEnd, Kind::DollarBrace, Kind::BraceDollar]
                        }
                        Kind::Backtick => &[Kind::Backtick],
                        _ => &[],
                    }));
                }
            });
        }
        Ok(parts)
    }

    /// `$a`, `$a[key]` or `$a->b`.
    fn plain_interpolation(&mut self) -> Result<ExprRef<'a>> {
        let base = self.simple_variable()?;
        let kind = match self.token.kind {
            Kind::OpenBracket => {
                self.advance();
                let key = self.plain_key()?;
                self.expect(Kind::CloseBracket)?;
                ExprKind::Index { base, key: Some(self.node(key, base.line)) }
            }
            Kind::Arrow | Kind::NullsafeArrow => {
                let nullsafe = self.advance().kind == Kind::NullsafeArrow;
                ExprKind::Property { object: base, name: self.property_name()?, nullsafe }
            }
            _ => return Ok(base),
        };
        Ok(self.node(kind, base.line))
    }

    fn plain_key(&mut self) -> Result<ExprKind<'a>> {
        let start = self.token.start as usize;
        match self.token.kind {
            Kind::Identifier => return Ok(ExprKind::String(self.advance_text())),
            Kind::Variable => return self.variable_name().map(ExprKind::Variable),
            Kind::Minus => drop(self.advance()),
            Kind::OffsetNumber => {}
            _ => return Err(self.unexpected(&[Kind::Minus, Kind::Identifier, Kind::Variable, Kind::OffsetNumber])),
        }
        let text = &self.source[start..self.expect(Kind::OffsetNumber)?.end as usize];
        let number = str::from_utf8(text).ok().and_then(|digits| digits.parse::<i64>().ok());
        Ok(number.filter(|number| number.to_string().as_bytes() == text).map_or(ExprKind::String(text), ExprKind::Int))
    }

    /// `${a}`, `${a[key]}` or `${expression}`.
    fn dollar_brace_interpolation(&mut self) -> Result<ExprRef<'a>> {
        let line = self.advance().line;
        if !self.at(Kind::VariableName) {
            let name = self.expression()?;
            self.expect_among(Kind::CloseBrace, &[])?;
            self.deprecated("Using ${expr} (variable variables) in strings is deprecated, use {${expr}} instead", line);
            return Ok(self.node(name.as_string().map_or(ExprKind::DynamicVariable(name), ExprKind::Variable), line));
        }
        let name = self.advance_text();
        let mut variable = self.node(ExprKind::Variable(name), line);
        if self.eat(Kind::OpenBracket) {
            let key = Some(self.expression()?);
            self.expect_among(Kind::CloseBracket, &[])?;
            variable = self.node(ExprKind::Index { base: variable, key }, line);
        }
        self.expect(Kind::CloseBrace)?;
        self.deprecated("Using ${var} in strings is deprecated, use {$var} instead", line);
        Ok(variable)
    }
}
