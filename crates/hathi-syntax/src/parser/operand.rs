//! Operands: literals, variables and what can be indexed, called or reached through them.

use super::{Parser, Result};
use crate::tree::{Arguments, Arm, Binary, Expr, ExprKind, ExprRef, Include, Magic, Name, NameKind};
use crate::{Diagnostic, Kind, literal};

const ACCESSORS: &[Kind] = &[Kind::Arrow, Kind::NullsafeArrow, Kind::OpenBracket];

fn magic_constant(kind: Kind) -> Option<Magic> {
    Some(match kind {
        Kind::MagicLine => Magic::Line,
        Kind::MagicFile => Magic::File,
        Kind::MagicDir => Magic::Dir,
        Kind::MagicClass => Magic::Class,
        Kind::MagicTrait => Magic::Trait,
        Kind::MagicMethod => Magic::Method,
        Kind::MagicFunction => Magic::Function,
        Kind::MagicProperty => Magic::Property,
        Kind::MagicNamespace => Magic::Namespace,
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    /// Whether a variable could start here.
    pub(super) fn at_dereferenceable(&self) -> bool {
        use Kind::*;
        let kind = self.token.kind;
        kind.is_name()
            || magic_constant(kind).is_some()
            || matches!(
                kind,
                Variable | Dollar | OpenParen | OpenBracket | Array | QuotedString | Quote | Static | Readonly | New
            )
    }

    /// A variable, an element, a property or a call.
    pub(super) fn variable(&mut self) -> Result<ExprRef<'a>> {
        if !self.at_dereferenceable() {
            return Err(self.unexpected(&[]));
        }
        let operand = self.nested(Self::operand)?;
        self.require_variable(operand)
    }

    pub(super) fn require_variable(&self, operand: ExprRef<'a>) -> Result<ExprRef<'a>> {
        match operand.kind {
            _ if (operand.is_variable() || operand.is_call()) && !operand.parenthesized => Ok(operand),
            ExprKind::New { .. } if self.previous().kind != Kind::CloseParen => {
                Err(self.unexpected(&[Kind::OpenParen]))
            }
            _ => Err(self.unexpected(ACCESSORS)),
        }
    }

    /// Consumes the token that must follow a variable.
    pub(super) fn end_variable(&mut self, kind: Kind) -> Result<()> {
        self.expect_among(kind, ACCESSORS).map(drop)
    }

    pub(super) fn parenthesized(&self, inner: ExprRef<'a>) -> ExprRef<'a> {
        self.arena.alloc(Expr { parenthesized: true, ..*inner })
    }

    pub(super) fn operand(&mut self) -> Result<ExprRef<'a>> {
        let line = self.token.line;
        let base = match self.token.kind {
            Kind::Variable | Kind::Dollar => self.simple_variable()?,
            Kind::QuotedString | Kind::Quote => self.quoted_string()?,
            Kind::OpenParen => {
                let inner = self.condition()?;
                self.parenthesized(inner)
            }
            Kind::OpenBracket | Kind::Array => self.array()?,
            Kind::Static if matches!(self.peek(1), Kind::Function | Kind::Fn) => return self.closure(&[]),
            Kind::Static => {
                let class = self.name()?;
                if !self.at(Kind::DoubleColon) {
                    return Err(self.unexpected(&[Kind::DoubleColon]));
                }
                self.node(ExprKind::Name(class), line)
            }
            Kind::Readonly => {
                let name = Name { text: self.member_name(&[])?, kind: NameKind::Unqualified };
                let (callee, arguments) = (self.node(ExprKind::Name(name), line), self.arguments()?);
                self.node(ExprKind::Call { callee, arguments }, line)
            }
            kind if kind.is_name() => {
                let name = self.name()?;
                let is_constant = !matches!(self.token.kind, Kind::OpenParen | Kind::DoubleColon);
                self.node(if is_constant { ExprKind::Constant(name) } else { ExprKind::Name(name) }, line)
            }
            Kind::New => {
                self.advance();
                let (class, arguments) = self.new_target()?;
                let new = self.node(ExprKind::New { class, arguments: arguments.unwrap_or(&Arguments::NONE) }, line);
                if arguments.is_none() {
                    return Ok(new);
                }
                new
            }
            kind => match magic_constant(kind) {
                Some(magic) => {
                    self.advance();
                    self.node(ExprKind::Magic(magic), line)
                }
                None => return self.closed_operand(),
            },
        };
        self.postfixes(base)
    }

    /// An operand that nothing can be reached through.
    fn closed_operand(&mut self) -> Result<ExprRef<'a>> {
        let line = self.token.line;
        let kind = match self.token.kind {
            Kind::Integer | Kind::Float => {
                let text = self.token.text(self.source);
                if literal::is_bad_octal(text) {
                    return Err(Diagnostic::parse_error("Invalid numeric literal", line));
                }
                let integer = (self.advance().kind == Kind::Integer).then(|| literal::integer(text)).flatten();
                integer.map_or_else(|| ExprKind::Float(literal::float(text)), ExprKind::Int)
            }
            Kind::HeredocStart => return self.heredoc(),
            Kind::Backtick => self.shell()?,
            Kind::List => return self.array(),
            Kind::Function | Kind::Fn | Kind::Attribute => {
                let attributes = self.attributes()?;
                return self.closure(attributes);
            }
            Kind::Isset => return self.isset(),
            Kind::Empty => {
                self.advance();
                ExprKind::Empty(self.condition()?)
            }
            Kind::Eval => {
                self.advance();
                ExprKind::Include(Include::Eval, self.condition()?)
            }
            Kind::Match => self.match_expression()?,
            _ => return Err(self.unexpected(&[])),
        };
        Ok(self.node(kind, line))
    }

    pub(super) fn postfixes(&mut self, mut base: ExprRef<'a>) -> Result<ExprRef<'a>> {
        loop {
            let is_magic = matches!(base.kind, ExprKind::Magic(_)) && !base.parenthesized;
            let is_class_constant = matches!(base.kind, ExprKind::ClassConstant { .. }) && !base.parenthesized;
            let kind = match self.token.kind {
                Kind::OpenBracket => self.index(base)?,
                Kind::Arrow | Kind::NullsafeArrow => {
                    let nullsafe = self.advance().kind == Kind::NullsafeArrow;
                    let name = self.property_name()?;
                    match self.optional_arguments()? {
                        Some(arguments) => ExprKind::MethodCall { object: base, name, arguments, nullsafe },
                        None => ExprKind::Property { object: base, name, nullsafe },
                    }
                }
                Kind::DoubleColon if !is_magic => self.static_member(base)?,
                Kind::OpenParen if !is_magic && !is_class_constant => {
                    ExprKind::Call { callee: base, arguments: self.arguments()? }
                }
                _ => return Ok(base),
            };
            self.lengthen_chain()?;
            base = self.node(kind, base.line);
        }
    }

    fn index(&mut self, base: ExprRef<'a>) -> Result<ExprKind<'a>> {
        self.advance();
        let key = self.optional_expression()?;
        self.expect(Kind::CloseBracket)?;
        Ok(ExprKind::Index { base, key })
    }

    /// `{ expression }`
    fn braced(&mut self) -> Result<ExprRef<'a>> {
        self.advance();
        let inner = self.expression()?;
        self.expect_among(Kind::CloseBrace, &[])?;
        Ok(inner)
    }

    pub(super) fn property_name(&mut self) -> Result<ExprRef<'a>> {
        match self.token.kind {
            Kind::Identifier => {
                let name = self.advance();
                Ok(self.node(ExprKind::String(name.text(self.source)), name.line))
            }
            Kind::Variable | Kind::Dollar => self.simple_variable(),
            Kind::OpenBrace => self.braced(),
            _ => Err(self.unexpected(&[Kind::Identifier, Kind::Variable, Kind::OpenBrace, Kind::Dollar])),
        }
    }

    fn static_member(&mut self, class: ExprRef<'a>) -> Result<ExprKind<'a>> {
        self.advance();
        let (first, line) = (self.token.kind, self.token.line);
        let name = match first {
            Kind::Variable | Kind::Dollar => self.simple_variable()?,
            Kind::OpenBrace => self.braced()?,
            _ => {
                let name = self.member_name(&[])?;
                self.node(ExprKind::String(name), line)
            }
        };
        Ok(match (self.optional_arguments()?, first) {
            (Some(arguments), _) => ExprKind::StaticCall { class, name, arguments },
            (None, Kind::Variable | Kind::Dollar) => self.static_property(class, name),
            (None, Kind::Class) => ExprKind::ClassName(class),
            (None, _) => ExprKind::ClassConstant { class, name },
        })
    }

    fn static_property(&self, class: ExprRef<'a>, variable: ExprRef<'a>) -> ExprKind<'a> {
        let name = match variable.kind {
            ExprKind::Variable(name) => self.node(ExprKind::String(name), variable.line),
            ExprKind::DynamicVariable(name) => name,
            _ => unreachable!("the caller parsed a simple variable"),
        };
        ExprKind::StaticProperty { class, name }
    }

    /// `$a`, `$$a` or `${expression}`.
    pub(super) fn simple_variable(&mut self) -> Result<ExprRef<'a>> {
        let line = self.token.line;
        if self.at(Kind::Variable) {
            let name = self.variable_name()?;
            return Ok(self.node(ExprKind::Variable(name), line));
        }
        self.expect_among(Kind::Dollar, &[Kind::Variable, Kind::Dollar])?;
        let name = match self.token.kind {
            Kind::OpenBrace => self.braced()?,
            Kind::Variable | Kind::Dollar => self.nested(Self::simple_variable)?,
            _ => return Err(self.unexpected(&[Kind::Variable, Kind::OpenBrace, Kind::Dollar])),
        };
        Ok(self.node(name.as_string().map_or(ExprKind::DynamicVariable(name), ExprKind::Variable), line))
    }

    /// What follows `new`. Without arguments, nothing can be reached through the new object.
    fn new_target(&mut self) -> Result<(ExprRef<'a>, Option<&'a Arguments<'a>>)> {
        let names_class = self.token.kind.is_name()
            || matches!(self.token.kind, Kind::Static | Kind::Variable | Kind::Dollar | Kind::OpenParen);
        if names_class {
            return Ok((self.class_reference()?, self.optional_arguments()?));
        }
        let (class, arguments) = self.anonymous_class()?;
        Ok((self.node(ExprKind::AnonymousClass(class), class.line), Some(arguments)))
    }

    /// The class of `new` or `instanceof`: a name, an expression in parentheses, or a variable without calls.
    pub(super) fn class_reference(&mut self) -> Result<ExprRef<'a>> {
        let line = self.token.line;
        let mut base = match self.token.kind {
            Kind::OpenParen => return self.condition(),
            Kind::Variable | Kind::Dollar => self.simple_variable()?,
            _ => {
                let name = self.name()?;
                self.node(ExprKind::Name(name), line)
            }
        };
        loop {
            let kind = match self.token.kind {
                Kind::DoubleColon => {
                    self.advance();
                    let variable = self.simple_variable()?;
                    self.static_property(base, variable)
                }
                _ if matches!(base.kind, ExprKind::Name(_)) => return Ok(base),
                Kind::OpenBracket => self.index(base)?,
                Kind::Arrow | Kind::NullsafeArrow => {
                    let nullsafe = self.advance().kind == Kind::NullsafeArrow;
                    ExprKind::Property { object: base, name: self.property_name()?, nullsafe }
                }
                _ => return Ok(base),
            };
            self.lengthen_chain()?;
            base = self.node(kind, line);
        }
    }

    fn isset(&mut self) -> Result<ExprRef<'a>> {
        self.advance();
        self.expect(Kind::OpenParen)?;
        let operands = self.with_trailing_comma(Self::at_expression, Self::expression)?;
        self.expect(Kind::CloseParen)?;
        let tests = operands.iter().map(|operand| self.node(ExprKind::Isset(operand), operand.line));
        let all =
            tests.reduce(|left, right| self.node(ExprKind::Binary { operator: Binary::And, left, right }, left.line));
        Ok(all.expect("the list has an operand"))
    }

    fn match_expression(&mut self) -> Result<ExprKind<'a>> {
        self.advance();
        let subject = self.condition()?;
        self.expect(Kind::OpenBrace)?;
        let starts = |parser: &Self| parser.at_expression() || parser.at(Kind::Default);
        let arms = if starts(self) { self.with_trailing_comma(starts, Self::arm)? } else { &[] };
        self.expect(Kind::CloseBrace)?;
        Ok(ExprKind::Match { subject, arms })
    }

    fn arm(&mut self) -> Result<Arm<'a>> {
        let line = self.token.line;
        let conditions = if self.eat(Kind::Default) {
            self.eat(Kind::Comma);
            &[]
        } else {
            self.with_trailing_comma(Self::at_expression, Self::expression)?
        };
        self.expect(Kind::DoubleArrow)?;
        Ok(Arm { conditions, value: self.expression()?, line })
    }
}
