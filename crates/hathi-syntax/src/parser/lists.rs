//! Argument lists and array literals.

use super::expression::Precedence;
use super::{Parser, Result};
use crate::Kind;
use crate::tree::{Argument, Arguments, ArraySyntax, Element, ExprKind, ExprRef};

impl<'a> Parser<'a> {
    pub(super) fn optional_arguments(&mut self) -> Result<Option<&'a Arguments<'a>>> {
        self.at(Kind::OpenParen).then(|| self.arguments()).transpose()
    }

    pub(super) fn arguments(&mut self) -> Result<&'a Arguments<'a>> {
        let line = self.expect(Kind::OpenParen)?.line;
        let makes_closure = self.peek(1) == Kind::CloseParen && self.eat(Kind::Ellipsis);
        let starts =
            |parser: &Self| parser.at_expression() || parser.at(Kind::Ellipsis) || parser.token.kind.is_member_name();
        let list = if makes_closure || self.at(Kind::CloseParen) {
            &[]
        } else {
            self.with_trailing_comma(starts, Self::argument)?
        };
        self.expect(Kind::CloseParen)?;
        Ok(self.arena.alloc(Arguments { list, makes_closure, line }))
    }

    /// Whether the word here starts an expression, given the token after it.
    fn word_starts_expression(&self) -> bool {
        use Kind::*;
        match (self.token.kind, self.peek(1)) {
            (Static, next) => matches!(next, DoubleColon | Function | Fn),
            (New, next) => {
                next.is_name()
                    || matches!(
                        next,
                        Static | Variable | Dollar | OpenParen | Class | Attribute | Readonly | Final | Abstract
                    )
            }
            (Array | List | Isset | Empty | Eval | Match | Readonly, next) => next == OpenParen,
            _ => self.at_expression(),
        }
    }

    fn argument(&mut self) -> Result<Argument<'a>> {
        let mut name = None;
        if self.token.kind.is_member_name() && (self.peek(1) == Kind::Colon || !self.word_starts_expression()) {
            name = Some(self.member_name(&[])?);
            self.expect(Kind::Colon)?;
        }
        let spread = name.is_none() && self.eat(Kind::Ellipsis);
        Ok(Argument { name, value: self.expression()?, spread })
    }

    /// `[...]`, `array(...)` or `list(...)`.
    pub(super) fn array(&mut self) -> Result<ExprRef<'a>> {
        let opening = self.advance();
        let (syntax, closing) = match opening.kind {
            Kind::OpenBracket => (ArraySyntax::Brackets, Kind::CloseBracket),
            Kind::Array => (ArraySyntax::Array, Kind::CloseParen),
            _ => (ArraySyntax::List, Kind::CloseParen),
        };
        if closing == Kind::CloseParen {
            self.expect(Kind::OpenParen)?;
        }
        let mut elements = self.separated(Kind::Comma, Self::element)?;
        if let [rest @ .., None] = elements {
            elements = rest;
        }
        self.expect(closing)?;
        let line = match elements {
            [Some(first), ..] => first.key.unwrap_or(first.value).line,
            _ => opening.line,
        };
        Ok(self.node(ExprKind::Array(elements, syntax), line))
    }

    fn element(&mut self) -> Result<Option<Element<'a>>> {
        if self.eat(Kind::Ellipsis) {
            return Ok(Some(Element { key: None, value: self.expression()?, by_reference: false, spread: true }));
        }
        if !self.at_expression() && !matches!(self.token.kind, Kind::ReferenceAmpersand | Kind::PlainAmpersand) {
            return Ok(None);
        }
        let first = self.element_value()?;
        if first.by_reference || !self.eat(Kind::DoubleArrow) {
            return Ok(Some(first));
        }
        Ok(Some(Element { key: Some(first.value), ..self.element_value()? }))
    }

    fn element_value(&mut self) -> Result<Element<'a>> {
        let by_reference = self.eat_ampersand();
        let value = if by_reference {
            self.variable()?
        } else if self.at(Kind::List) {
            let pattern = self.nested(Self::array)?;
            if self.at(Kind::Assign) {
                let assignment = self.assignment(pattern)?;
                self.infixes(assignment, Precedence::Lowest)?
            } else {
                pattern
            }
        } else {
            self.expression()?
        };
        Ok(Element { key: None, value, by_reference, spread: false })
    }
}
