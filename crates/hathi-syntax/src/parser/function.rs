//! Functions, closures, hooks, and their parameters, types and attributes.

use super::class::Target;
use super::{Parser, Result};
use crate::Kind;
use crate::tree::{
    Attribute, AttributeGroups, Body, Capture, ExprKind, ExprRef, Function, Modifiers, Name, NameKind, Parameter, Type,
};

impl<'a> Parser<'a> {
    #[inline]
    pub(super) fn attributes(&mut self) -> Result<AttributeGroups<'a>> {
        let mut groups = self.list();
        while self.eat(Kind::Attribute) {
            let starts = |parser: &Self| parser.token.kind.is_name() || parser.at(Kind::Static);
            groups.push(self.with_trailing_comma(starts, |parser| {
                let line = parser.token.line;
                Ok(Attribute { name: parser.name()?, arguments: parser.optional_arguments()?, line })
            })?);
            self.expect(Kind::CloseBracket)?;
        }
        Ok(groups.into_bump_slice())
    }

    /// A function up to its name, which `name` reads; the rest is yet to be filled in.
    fn heading(
        &mut self,
        attributes: AttributeGroups<'a>,
        modifiers: Modifiers,
        line: u32,
        name: impl FnOnce(&mut Self) -> Result<&'a [u8]>,
    ) -> Result<Function<'a>> {
        Ok(Function {
            attributes,
            modifiers,
            returns_reference: self.eat_ampersand(),
            name: name(self)?,
            doc_comment: self.doc_comment(),
            parameters: None,
            captures: &[],
            return_type: None,
            body: Body::None,
            is_generator: false,
            line,
            end_line: line,
        })
    }

    fn with_body(
        &mut self,
        function: Function<'a>,
        body: impl FnOnce(&mut Self) -> Result<Body<'a>>,
    ) -> Result<Function<'a>> {
        let outer_yield = std::mem::take(&mut self.saw_yield);
        let body = body(self)?;
        let is_generator = std::mem::replace(&mut self.saw_yield, outer_yield);
        Ok(Function { body, is_generator, end_line: self.previous().line, ..function })
    }

    pub(super) fn named_function(&mut self, attributes: AttributeGroups<'a>) -> Result<&'a Function<'a>> {
        let line = self.advance().line;
        let mut function = self.heading(attributes, Modifiers::empty(), line, |parser| parser.member_name(&[]))?;
        function.parameters = Some(self.parameters()?);
        function.return_type = self.return_type()?;
        Ok(self.arena.alloc(self.with_body(function, |parser| parser.block().map(Body::Block))?))
    }

    pub(super) fn method(&mut self, attributes: AttributeGroups<'a>, modifiers: Modifiers) -> Result<&'a Function<'a>> {
        let line = self.advance().line;
        let mut method = self.heading(attributes, modifiers, line, |parser| parser.member_name(&[]))?;
        method.parameters = Some(self.parameters()?);
        method.return_type = self.return_type()?;
        Ok(self
            .arena
            .alloc(self.with_body(method, |parser| parser.optional_block(&[Kind::Semicolon, Kind::OpenBrace]))?))
    }

    fn optional_block(&mut self, listed: &[Kind]) -> Result<Body<'a>> {
        if self.at(Kind::OpenBrace) {
            self.block().map(Body::Block)
        } else {
            self.expect_among(Kind::Semicolon, listed).map(|_| Body::None)
        }
    }

    pub(super) fn closure(&mut self, attributes: AttributeGroups<'a>) -> Result<ExprRef<'a>> {
        const STARTS: &[Kind] = &[Kind::Function, Kind::Fn, Kind::Static, Kind::Attribute];
        let is_static = self.eat(Kind::Static);
        let modifiers = if is_static { Modifiers::STATIC } else { Modifiers::empty() };
        let line = self.token.line;
        let is_arrow = self.eat(Kind::Fn);
        if !is_arrow {
            self.expect_among(Kind::Function, if is_static { &STARTS[..2] } else { STARTS })?;
        }
        let mut closure = self.heading(attributes, modifiers, line, |_| Ok(b""))?;
        closure.parameters = Some(self.parameters()?);
        if !is_arrow && self.eat(Kind::Use) {
            closure.captures = self.captures()?;
        }
        closure.return_type = self.return_type()?;
        let closure = self.with_body(closure, |parser| {
            if is_arrow {
                parser.expect(Kind::DoubleArrow)?;
                parser.expression().map(Body::Expression)
            } else {
                parser.block().map(Body::Block)
            }
        })?;
        Ok(self.node(ExprKind::Closure(self.arena.alloc(closure)), line))
    }

    fn captures(&mut self) -> Result<&'a [Capture<'a>]> {
        const STARTS: &[Kind] = &[Kind::Variable, Kind::ReferenceAmpersand, Kind::PlainAmpersand];
        self.expect(Kind::OpenParen)?;
        if !STARTS.contains(&self.token.kind) {
            return Err(self.unexpected(STARTS));
        }
        let captures = self.with_trailing_comma(
            |parser| STARTS.contains(&parser.token.kind),
            |parser| {
                Ok(Capture {
                    by_reference: parser.eat_ampersand(),
                    line: parser.token.line,
                    name: parser.variable_name()?,
                })
            },
        )?;
        self.expect(Kind::CloseParen)?;
        Ok(captures)
    }

    /// `{ get ...; set ...; }`, if it is there.
    pub(super) fn hooks(&mut self) -> Result<Option<&'a [Function<'a>]>> {
        if !self.eat(Kind::OpenBrace) {
            return Ok(None);
        }
        let mut hooks = self.list();
        while !self.eat(Kind::CloseBrace) {
            let attributes = self.attributes()?;
            let modifiers = self.modifiers(|_| Target::Hook)?;
            let mut hook = self.heading(attributes, modifiers, self.token.line, Self::identifier)?;
            hook.parameters = self.at(Kind::OpenParen).then(|| self.nested(Self::parameters)).transpose()?;
            hooks.push(self.with_body(hook, |parser| {
                if !parser.eat(Kind::DoubleArrow) {
                    return parser.optional_block(&[Kind::DoubleArrow, Kind::Semicolon, Kind::OpenBrace]);
                }
                let value = parser.expression()?;
                parser.expect_among(Kind::Semicolon, &[]).map(|_| Body::Expression(value))
            })?);
        }
        Ok(Some(hooks.into_bump_slice()))
    }

    fn parameters(&mut self) -> Result<&'a [Parameter<'a>]> {
        self.expect(Kind::OpenParen)?;
        let starts = |parser: &Self| !parser.at(Kind::CloseParen);
        let parameters = if starts(self) { self.with_trailing_comma(starts, Self::parameter)? } else { &[] };
        self.expect(Kind::CloseParen)?;
        Ok(parameters)
    }

    fn parameter(&mut self) -> Result<Parameter<'a>> {
        Ok(Parameter {
            attributes: self.attributes()?,
            modifiers: self.modifiers(|_| Target::Parameter)?,
            line: self.token.line,
            ty: self.optional_type()?,
            by_reference: self.eat(Kind::ReferenceAmpersand),
            variadic: self.eat(Kind::Ellipsis),
            name: self.variable_name()?,
            doc_comment: self.doc_comment(),
            default: self.initializer()?,
            hooks: self.hooks()?,
        })
    }

    pub(super) fn return_type(&mut self) -> Result<Option<Type<'a>>> {
        self.eat(Kind::Colon).then(|| self.ty()).transpose()
    }

    pub(super) fn at_type(&self) -> bool {
        self.token.kind.is_name()
            || matches!(self.token.kind, Kind::Question | Kind::OpenParen | Kind::Array | Kind::Callable)
    }

    pub(super) fn optional_type(&mut self) -> Result<Option<Type<'a>>> {
        if self.token.kind == Kind::Question && self.peek(1) == Kind::Static {
            self.advance();
            return Err(self.unexpected(&[]));
        }
        self.at_type().then(|| self.ty()).transpose()
    }

    pub(super) fn ty(&mut self) -> Result<Type<'a>> {
        if self.eat(Kind::Question) {
            return self.type_name().map(Type::Nullable);
        }
        match (self.token.kind, self.peek(1)) {
            (Kind::OpenParen, _) | (_, Kind::Bar) => match self.separated(Kind::Bar, Self::union_member)? {
                [_] => Err(self.unexpected(&[Kind::Bar])),
                members => Ok(Type::Union(members)),
            },
            (_, Kind::PlainAmpersand) => self.intersection(),
            _ => self.type_name().map(Type::Named),
        }
    }

    fn union_member(&mut self) -> Result<Type<'a>> {
        if !self.eat(Kind::OpenParen) {
            return self.type_name().map(Type::Named);
        }
        let intersection = self.intersection()?;
        self.expect_among(Kind::CloseParen, &[Kind::PlainAmpersand, Kind::CloseParen])?;
        Ok(intersection)
    }

    fn intersection(&mut self) -> Result<Type<'a>> {
        match self.separated(Kind::PlainAmpersand, Self::type_name)? {
            [_] => Err(self.unexpected(&[Kind::PlainAmpersand])),
            names => Ok(Type::Intersection(names)),
        }
    }

    fn type_name(&mut self) -> Result<Name<'a>> {
        if matches!(self.token.kind, Kind::Array | Kind::Callable) {
            return Ok(Name { text: self.advance_text(), kind: NameKind::Unqualified });
        }
        self.name()
    }
}
