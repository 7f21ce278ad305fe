//! Operators, by precedence climbing.

use super::{Parser, Result};
use crate::tree::{self, Argument, Arguments, Binary, Cast, ExprKind, ExprRef, Name, NameKind, Step, Unary};
use crate::{Diagnostic, Kind};

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Lowest,
    WordOr,
    WordXor,
    WordAnd,
    Print,
    Assignment,
    Ternary,
    Coalesce,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Comparison,
    Pipe,
    Concat,
    Shift,
    Sum,
    Product,
    Not,
    Instanceof,
    Prefix,
    Power,
    Clone,
}

fn binary_operator(kind: Kind) -> Option<(Binary, Precedence)> {
    Some(match kind {
        Kind::Or => (Binary::Or, Precedence::WordOr),
        Kind::Xor => (Binary::Xor, Precedence::WordXor),
        Kind::And => (Binary::And, Precedence::WordAnd),
        Kind::Coalesce => (Binary::Coalesce, Precedence::Coalesce),
        Kind::BooleanOr => (Binary::Or, Precedence::Or),
        Kind::BooleanAnd => (Binary::And, Precedence::And),
        Kind::Bar => (Binary::BitOr, Precedence::BitOr),
        Kind::Caret => (Binary::BitXor, Precedence::BitXor),
        Kind::PlainAmpersand | Kind::ReferenceAmpersand => (Binary::BitAnd, Precedence::BitAnd),
        Kind::Equal => (Binary::Equal, Precedence::Equality),
        Kind::NotEqual => (Binary::NotEqual, Precedence::Equality),
        Kind::Identical => (Binary::Identical, Precedence::Equality),
        Kind::NotIdentical => (Binary::NotIdentical, Precedence::Equality),
        Kind::Spaceship => (Binary::Spaceship, Precedence::Equality),
        Kind::Less => (Binary::Less, Precedence::Comparison),
        Kind::LessOrEqual => (Binary::LessOrEqual, Precedence::Comparison),
        Kind::Greater => (Binary::Greater, Precedence::Comparison),
        Kind::GreaterOrEqual => (Binary::GreaterOrEqual, Precedence::Comparison),
        Kind::Pipe => (Binary::Pipe, Precedence::Pipe),
        Kind::Dot => (Binary::Concat, Precedence::Concat),
        Kind::ShiftLeft => (Binary::ShiftLeft, Precedence::Shift),
        Kind::ShiftRight => (Binary::ShiftRight, Precedence::Shift),
        Kind::Plus => (Binary::Add, Precedence::Sum),
        Kind::Minus => (Binary::Subtract, Precedence::Sum),
        Kind::Star => (Binary::Multiply, Precedence::Product),
        Kind::Slash => (Binary::Divide, Precedence::Product),
        Kind::Percent => (Binary::Modulo, Precedence::Product),
        Kind::Power => (Binary::Power, Precedence::Power),
        _ => return None,
    })
}

fn compound_operator(kind: Kind) -> Option<Binary> {
    Some(match kind {
        Kind::PlusAssign => Binary::Add,
        Kind::MinusAssign => Binary::Subtract,
        Kind::StarAssign => Binary::Multiply,
        Kind::SlashAssign => Binary::Divide,
        Kind::DotAssign => Binary::Concat,
        Kind::PercentAssign => Binary::Modulo,
        Kind::AmpersandAssign => Binary::BitAnd,
        Kind::BarAssign => Binary::BitOr,
        Kind::CaretAssign => Binary::BitXor,
        Kind::ShiftLeftAssign => Binary::ShiftLeft,
        Kind::ShiftRightAssign => Binary::ShiftRight,
        Kind::PowerAssign => Binary::Power,
        Kind::CoalesceAssign => Binary::Coalesce,
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    pub(super) fn at_expression(&self) -> bool {
        use Kind::*;
        self.at_dereferenceable()
            || matches!(
                self.token.kind,
                Integer
                    | Float
                    | HeredocStart
                    | Backtick
                    | Plus
                    | Minus
                    | Bang
                    | Tilde
                    | At
                    | Increment
                    | Decrement
                    | IntCast
                    | FloatCast
                    | StringCast
                    | ArrayCast
                    | ObjectCast
                    | BoolCast
                    | UnsetCast
                    | Include
                    | IncludeOnce
                    | Require
                    | RequireOnce
                    | Eval
                    | Print
                    | Yield
                    | YieldFrom
                    | Throw
                    | Clone
                    | Exit
                    | Isset
                    | Empty
                    | List
                    | Match
                    | Function
                    | Fn
                    | Attribute
            )
    }

    pub(super) fn expression(&mut self) -> Result<ExprRef<'a>> {
        self.tighter_than(Precedence::Lowest)
    }

    pub(super) fn optional_expression(&mut self) -> Result<Option<ExprRef<'a>>> {
        self.at_expression().then(|| self.expression()).transpose()
    }

    /// `= expression`, if it is there.
    pub(super) fn initializer(&mut self) -> Result<Option<ExprRef<'a>>> {
        self.eat(Kind::Assign).then(|| self.expression()).transpose()
    }

    /// `( expression )`
    pub(super) fn condition(&mut self) -> Result<ExprRef<'a>> {
        self.expect(Kind::OpenParen)?;
        let condition = self.expression()?;
        self.expect_among(Kind::CloseParen, &[])?;
        Ok(condition)
    }

    fn tighter_than(&mut self, floor: Precedence) -> Result<ExprRef<'a>> {
        self.nested(|parser| {
            let left = parser.prefixed()?;
            parser.infixes(left, floor)
        })
    }

    pub(super) fn infixes(&mut self, mut left: ExprRef<'a>, floor: Precedence) -> Result<ExprRef<'a>> {
        loop {
            let kind = match (binary_operator(self.token.kind), self.token.kind) {
                (Some((operator, precedence)), _) if precedence > floor => {
                    self.advance();
                    let right = self.tighter_than(match precedence {
                        // These two group to the right.
                        Precedence::Coalesce => Precedence::Ternary,
                        Precedence::Power => Precedence::Prefix,
                        other => other,
                    })?;
                    let chains = !matches!(precedence, Precedence::Equality | Precedence::Comparison);
                    if !chains && binary_operator(self.token.kind).is_some_and(|(_, next)| next == precedence) {
                        return Err(self.unexpected(&[]));
                    }
                    ExprKind::Binary { operator, left, right }
                }
                (_, Kind::Question) if Precedence::Ternary > floor => {
                    self.advance();
                    let then = (!self.at(Kind::Colon)).then(|| self.expression()).transpose()?;
                    self.expect_among(Kind::Colon, &[])?;
                    ExprKind::Ternary { condition: left, then, otherwise: self.tighter_than(Precedence::Ternary)? }
                }
                (_, Kind::Instanceof) if Precedence::Instanceof > floor => {
                    self.advance();
                    ExprKind::Instanceof { value: left, class: self.class_reference()? }
                }
                _ => return Ok(left),
            };
            self.lengthen_chain()?;
            left = self.node(kind, left.line);
        }
    }

    /// Consumes a prefix operator, and gives its operand.
    fn operand_of(&mut self, precedence: Precedence) -> Result<ExprRef<'a>> {
        self.advance();
        self.tighter_than(precedence)
    }

    fn prefixed(&mut self) -> Result<ExprRef<'a>> {
        let line = self.token.line;
        let unary =
            |parser: &mut Self, operator, precedence| Ok(ExprKind::Unary(operator, parser.operand_of(precedence)?));
        let include = |parser: &mut Self, how| Ok(ExprKind::Include(how, parser.operand_of(Precedence::Lowest)?));
        let kind = match self.token.kind {
            Kind::Bang => unary(self, Unary::Not, Precedence::Not),
            Kind::Minus => unary(self, Unary::Minus, Precedence::Prefix),
            Kind::Plus => unary(self, Unary::Plus, Precedence::Prefix),
            Kind::Tilde => unary(self, Unary::BitNot, Precedence::Prefix),
            Kind::At => unary(self, Unary::Silence, Precedence::Prefix),
            Kind::IntCast => self.cast(Cast::Int),
            Kind::FloatCast => self.cast(Cast::Float),
            Kind::StringCast => self.cast(Cast::String),
            Kind::BoolCast => self.cast(Cast::Bool),
            Kind::ArrayCast => self.cast(Cast::Array),
            Kind::ObjectCast => self.cast(Cast::Object),
            Kind::UnsetCast => self.cast(Cast::Unset),
            Kind::Increment | Kind::Decrement => {
                let step = if self.advance().kind == Kind::Increment { Step::PreIncrement } else { Step::PreDecrement };
                self.variable().map(|target| ExprKind::Step(step, target))
            }
            Kind::Include => include(self, tree::Include::Include),
            Kind::IncludeOnce => include(self, tree::Include::IncludeOnce),
            Kind::Require => include(self, tree::Include::Require),
            Kind::RequireOnce => include(self, tree::Include::RequireOnce),
            Kind::Print => self.operand_of(Precedence::Print).map(ExprKind::Print),
            Kind::Throw => self.operand_of(Precedence::Lowest).map(ExprKind::Throw),
            Kind::Yield => self.yield_expression(),
            Kind::YieldFrom => {
                self.saw_yield = true;
                self.operand_of(Precedence::Print).map(ExprKind::YieldFrom)
            }
            Kind::Exit => self.exit(),
            Kind::Clone => self.clone_expression(),
            _ => {
                let operand = self.operand()?;
                return self.assignment(operand);
            }
        };
        Ok(self.node(kind?, line))
    }

    /// An assignment binds to the variable before it, whatever operator that follows.
    pub(super) fn assignment(&mut self, target: ExprRef<'a>) -> Result<ExprRef<'a>> {
        let is_variable = target.is_variable() || target.is_call();
        let is_pattern = matches!(target.kind, ExprKind::Array(_, syntax) if syntax != tree::ArraySyntax::Array);
        let kind = match self.token.kind {
            _ if target.parenthesized => return Ok(target),
            Kind::Assign if is_variable || is_pattern => {
                self.advance();
                if is_variable && self.eat_ampersand() {
                    ExprKind::AssignReference { target, source: self.variable()? }
                } else {
                    ExprKind::Assign { target, value: self.tighter_than(Precedence::Assignment)? }
                }
            }
            _ if matches!(target.kind, ExprKind::Array(_, tree::ArraySyntax::List)) => {
                return Err(self.unexpected(&[Kind::Assign]));
            }
            _ if !is_variable => return Ok(target),
            Kind::Increment | Kind::Decrement => {
                let is_increment = self.advance().kind == Kind::Increment;
                ExprKind::Step(if is_increment { Step::PostIncrement } else { Step::PostDecrement }, target)
            }
            other => match compound_operator(other) {
                Some(operator) => {
                    ExprKind::Compound { operator, target, value: self.operand_of(Precedence::Assignment)? }
                }
                None => return Ok(target),
            },
        };
        Ok(self.node(kind, target.line))
    }

    fn cast(&mut self, cast: Cast) -> Result<ExprKind<'a>> {
        let text = self.token.text(self.source);
        let word = text[1..text.len() - 1].trim_ascii();
        if word.eq_ignore_ascii_case(b"real") {
            return Err(Diagnostic::parse_error(
                "The (real) cast has been removed, use (float) instead",
                self.token.line,
            ));
        }
        let old = ["integer", "boolean", "double", "binary"]
            .into_iter()
            .find(|old| word.eq_ignore_ascii_case(old.as_bytes()));
        if let Some(old) = old {
            let message =
                format!("Non-canonical cast ({old}) is deprecated, use the {} cast instead", self.token.kind.shown());
            self.deprecated(message, self.token.line);
        }
        Ok(ExprKind::Cast(cast, self.operand_of(Precedence::Prefix)?))
    }

    fn yield_expression(&mut self) -> Result<ExprKind<'a>> {
        self.saw_yield = true;
        self.advance();
        let first = self.at_expression().then(|| self.tighter_than(Precedence::Print)).transpose()?;
        Ok(if first.is_some() && self.at(Kind::DoubleArrow) {
            ExprKind::Yield { key: first, value: Some(self.operand_of(Precedence::Print)?) }
        } else {
            ExprKind::Yield { key: None, value: first }
        })
    }

    /// Consumes a reserved word that is also a function's name.
    fn keyword_callee(&mut self, text: &'static [u8]) -> ExprRef<'a> {
        let line = self.advance().line;
        self.node(ExprKind::Name(Name { text, kind: NameKind::FullyQualified }), line)
    }

    fn exit(&mut self) -> Result<ExprKind<'a>> {
        let callee = self.keyword_callee(b"exit");
        Ok(ExprKind::Call { callee, arguments: self.optional_arguments()?.unwrap_or(&Arguments::NONE) })
    }

    fn clone_expression(&mut self) -> Result<ExprKind<'a>> {
        let callee = self.keyword_callee(b"clone");
        let value = if self.at(Kind::OpenParen) {
            // `clone ($a)->b` clones `$a->b`: one plain argument is the start of an operand.
            let arguments = self.arguments()?;
            let trailing_comma = self.input.tokens[self.position - 2].kind == Kind::Comma;
            match *arguments.list {
                [Argument { name: None, spread: false, value }] if !trailing_comma => {
                    let operand = self.postfixes(self.parenthesized(value))?;
                    self.assignment(operand)?
                }
                _ => return Ok(ExprKind::Call { callee, arguments }),
            }
        } else {
            self.tighter_than(Precedence::Clone)?
        };
        let list = self.arena.alloc([Argument { name: None, value, spread: false }]);
        Ok(ExprKind::Call { callee, arguments: self.arena.alloc(Arguments { list, ..Arguments::NONE }) })
    }
}
