//! Statements that can stand anywhere.

use super::expression::Precedence;
use super::{Parser, Result};
use crate::Kind;
use crate::tree::{
    ArraySyntax, AttributeGroups, Block, Case, Cast, Catch, ExprKind, ExprRef, For, Foreach, Stmt, StmtKind, Try,
};

impl<'a> Parser<'a> {
    pub(super) fn at_statement(&self) -> bool {
        use Kind::*;
        self.at_expression()
            || matches!(
                self.token.kind,
                OpenBrace
                    | Semicolon
                    | InlineHtml
                    | If
                    | While
                    | Do
                    | For
                    | Foreach
                    | Switch
                    | Break
                    | Continue
                    | Return
                    | Global
                    | Echo
                    | Unset
                    | Declare
                    | Try
                    | Goto
                    | VoidCast
                    | HaltCompiler
                    | Class
                    | Interface
                    | Trait
                    | Enum
                    | Abstract
                    | Final
            )
    }

    fn statements(&mut self) -> Result<Block<'a>> {
        let mut statements = self.list();
        while self.at_statement() {
            let line = self.token.line;
            let attributes = self.attributes()?;
            statements.push(Stmt { kind: self.nested(|parser| parser.declaration_or_statement(attributes))?, line });
        }
        Ok(statements.into_bump_slice())
    }

    /// `{ statements }`
    pub(super) fn block(&mut self) -> Result<Block<'a>> {
        self.expect(Kind::OpenBrace)?;
        let statements = self.statements()?;
        self.expect_among(Kind::CloseBrace, &[])?;
        Ok(statements)
    }

    pub(super) fn declaration_or_statement(&mut self, attributes: AttributeGroups<'a>) -> Result<StmtKind<'a>> {
        let name_ahead = 1 + usize::from(matches!(self.peek(1), Kind::PlainAmpersand | Kind::ReferenceAmpersand));
        match self.token.kind {
            Kind::Function if matches!(self.peek(name_ahead), Kind::Identifier | Kind::Readonly) => {
                self.named_function(attributes).map(StmtKind::Function)
            }
            Kind::Readonly if self.peek(1) == Kind::OpenParen && attributes.is_empty() => self.statement(),
            Kind::Class
            | Kind::Interface
            | Kind::Trait
            | Kind::Enum
            | Kind::Abstract
            | Kind::Final
            | Kind::Readonly => self.named_class(attributes).map(StmtKind::Class),
            _ if attributes.is_empty() => self.statement(),
            Kind::Function | Kind::Fn | Kind::Static => {
                let closure = self.closure(attributes)?;
                let expression = self.infixes(closure, Precedence::Lowest)?;
                self.expect_among(Kind::Semicolon, &[])?;
                Ok(StmtKind::Expression(expression))
            }
            _ => Err(self.unexpected(&[])),
        }
    }

    fn statement(&mut self) -> Result<StmtKind<'a>> {
        let line = self.token.line;
        let parse_rest: fn(&mut Self) -> Result<StmtKind<'a>> = match self.token.kind {
            Kind::OpenBrace => return self.block().map(StmtKind::Block),
            Kind::InlineHtml => {
                let text = self.advance_text();
                return Ok(StmtKind::Echo(self.arena.alloc([self.node(ExprKind::String(text), line)])));
            }
            Kind::Identifier if self.peek(1) == Kind::Colon => {
                let label = self.advance_text();
                self.advance();
                return Ok(StmtKind::Label(label));
            }
            Kind::Semicolon => |_| Ok(StmtKind::Nothing),
            Kind::If => Self::if_statement,
            Kind::While => {
                |parser| Ok(StmtKind::While { condition: parser.condition()?, body: parser.loop_body(Kind::Endwhile)? })
            }
            Kind::Do => Self::do_while,
            Kind::For => Self::for_statement,
            Kind::Foreach => Self::foreach,
            Kind::Switch => Self::switch,
            Kind::Try => Self::try_statement,
            Kind::Declare => Self::declare,
            Kind::Unset => Self::unset,
            Kind::Break => |parser| parser.jump_operand().map(StmtKind::Break),
            Kind::Continue => |parser| parser.jump_operand().map(StmtKind::Continue),
            Kind::Return => |parser| parser.jump_operand().map(StmtKind::Return),
            Kind::Echo => |parser| parser.terminated_list(Self::expression).map(StmtKind::Echo),
            Kind::Global => |parser| parser.terminated_list(Self::simple_variable).map(StmtKind::Global),
            Kind::Static if self.peek(1) == Kind::Variable => |parser| {
                parser
                    .terminated_list(|parser| Ok((parser.variable_name()?, parser.initializer()?)))
                    .map(StmtKind::Static)
            },
            Kind::Goto => |parser| {
                let label = parser.identifier()?;
                parser.expect(Kind::Semicolon).map(|_| StmtKind::Goto(label))
            },
            Kind::HaltCompiler => {
                self.halt_compiler()?;
                return Err(self.compile_error("__HALT_COMPILER() can only be used from the outermost scope"));
            }
            _ => {
                let expression = self.discarded_expression()?;
                self.expect_among(Kind::Semicolon, &[])?;
                return Ok(StmtKind::Expression(expression));
            }
        };
        self.advance();
        parse_rest(self)
    }

    /// An expression, which may be cast to `(void)`.
    fn discarded_expression(&mut self) -> Result<ExprRef<'a>> {
        let is_void = self.eat(Kind::VoidCast);
        let value = self.expression()?;
        Ok(if is_void { self.node(ExprKind::Cast(Cast::Void, value), value.line) } else { value })
    }

    pub(super) fn terminated_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<&'a [T]> {
        let items = self.separated(Kind::Comma, item)?;
        self.end_list()?;
        Ok(items)
    }

    fn jump_operand(&mut self) -> Result<Option<ExprRef<'a>>> {
        let operand = self.optional_expression()?;
        self.expect(Kind::Semicolon)?;
        Ok(operand)
    }

    /// One statement, as the body of another.
    fn body(&mut self) -> Result<Block<'a>> {
        let line = self.token.line;
        Ok(match self.nested(Self::statement)? {
            StmtKind::Block(statements) => statements,
            kind => self.arena.alloc([Stmt { kind, line }]),
        })
    }

    /// A statement, or `: statements end;`.
    fn loop_body(&mut self, end: Kind) -> Result<Block<'a>> {
        if self.at(Kind::Colon) { self.colon_body(end) } else { self.body() }
    }

    fn colon_body(&mut self, end: Kind) -> Result<Block<'a>> {
        self.expect(Kind::Colon)?;
        let statements = self.statements()?;
        self.expect_among(end, &[])?;
        self.expect(Kind::Semicolon)?;
        Ok(statements)
    }

    fn if_statement(&mut self) -> Result<StmtKind<'a>> {
        let mut branches = self.list();
        let mut condition = self.condition()?;
        let with_colons = self.at(Kind::Colon);
        loop {
            let body = if with_colons { self.expect(Kind::Colon).and_then(|_| self.statements()) } else { self.body() };
            branches.push((condition, body?));
            if !self.eat(Kind::Elseif) {
                break;
            }
            condition = self.condition()?;
        }
        let otherwise = match (self.eat(Kind::Else), with_colons) {
            (true, true) => Some(self.colon_body(Kind::Endif)?),
            (true, false) => Some(self.body()?),
            (false, true) => {
                self.expect_among(Kind::Endif, &[Kind::Elseif, Kind::Else, Kind::Endif])?;
                self.expect(Kind::Semicolon)?;
                None
            }
            (false, false) => None,
        };
        Ok(StmtKind::If { branches: branches.into_bump_slice(), otherwise })
    }

    fn do_while(&mut self) -> Result<StmtKind<'a>> {
        let body = self.body()?;
        self.expect(Kind::While)?;
        let condition = self.condition()?;
        self.expect(Kind::Semicolon)?;
        Ok(StmtKind::DoWhile { body, condition })
    }

    fn for_clause(&mut self) -> Result<&'a [ExprRef<'a>]> {
        let is_present = self.at_expression() || self.at(Kind::VoidCast);
        if is_present { self.separated(Kind::Comma, Self::discarded_expression) } else { Ok(&[]) }
    }

    fn for_statement(&mut self) -> Result<StmtKind<'a>> {
        self.expect(Kind::OpenParen)?;
        let start = self.for_clause()?;
        self.expect(Kind::Semicolon)?;
        let condition = self.for_clause()?;
        if condition.last().is_some_and(|last| matches!(last.kind, ExprKind::Cast(Cast::Void, _))) {
            return Err(self.unexpected(&[Kind::Comma]));
        }
        self.expect(Kind::Semicolon)?;
        let step = self.for_clause()?;
        self.expect(Kind::CloseParen)?;
        let body = self.loop_body(Kind::Endfor)?;
        Ok(StmtKind::For(self.arena.alloc(For { start, condition, step, body })))
    }

    /// The key or value of a `foreach`, and whether it is taken by reference.
    fn foreach_target(&mut self) -> Result<(ExprRef<'a>, bool)> {
        if !matches!(self.token.kind, Kind::List | Kind::OpenBracket) {
            let by_reference = self.eat_ampersand();
            return Ok((self.variable()?, by_reference));
        }
        let target = self.operand()?;
        let is_pattern = matches!(target.kind, ExprKind::Array(_, ArraySyntax::List | ArraySyntax::Brackets));
        Ok((if is_pattern { target } else { self.require_variable(target)? }, false))
    }

    fn foreach(&mut self) -> Result<StmtKind<'a>> {
        self.expect(Kind::OpenParen)?;
        let subject = self.expression()?;
        self.expect_among(Kind::As, &[])?;
        let first = self.foreach_target()?;
        let (key, (value, by_reference)) =
            if self.eat(Kind::DoubleArrow) { (Some(first.0), self.foreach_target()?) } else { (None, first) };
        self.end_variable(Kind::CloseParen)?;
        let body = self.loop_body(Kind::Endforeach)?;
        let key_by_reference = key.is_some() && first.1;
        Ok(StmtKind::Foreach(self.arena.alloc(Foreach { subject, key, key_by_reference, value, by_reference, body })))
    }

    fn switch(&mut self) -> Result<StmtKind<'a>> {
        let subject = self.condition()?;
        let with_colon = self.eat(Kind::Colon);
        if !with_colon {
            self.expect_among(Kind::OpenBrace, &[Kind::Colon, Kind::OpenBrace])?;
        }
        self.eat(Kind::Semicolon);
        let mut cases = self.list();
        while matches!(self.token.kind, Kind::Case | Kind::Default) {
            let keyword = self.advance();
            let value = (keyword.kind == Kind::Case).then(|| self.expression()).transpose()?;
            let ends_in_semicolon = self.eat(Kind::Semicolon);
            if !ends_in_semicolon {
                self.expect_among(Kind::Colon, if value.is_some() { &[] } else { &[Kind::Colon, Kind::Semicolon] })?;
            }
            cases.push(Case { value, ends_in_semicolon, body: self.statements()?, line: keyword.line });
        }
        if with_colon {
            self.expect_among(Kind::Endswitch, &[Kind::Endswitch, Kind::Case, Kind::Default])?;
            self.expect(Kind::Semicolon)?;
        } else {
            self.expect_among(Kind::CloseBrace, &[Kind::Case, Kind::Default, Kind::CloseBrace])?;
        }
        Ok(StmtKind::Switch { subject, cases: cases.into_bump_slice() })
    }

    fn try_statement(&mut self) -> Result<StmtKind<'a>> {
        let body = self.block()?;
        let mut catches = self.list();
        while self.eat(Kind::Catch) {
            let line = self.expect(Kind::OpenParen)?.line;
            let classes = self.separated(Kind::Bar, Self::name)?;
            let variable = self.at(Kind::Variable).then(|| self.variable_name()).transpose()?;
            self.expect(Kind::CloseParen)?;
            catches.push(Catch { classes, variable, body: self.block()?, line });
        }
        let finally = self.eat(Kind::Finally).then(|| self.block()).transpose()?;
        Ok(StmtKind::Try(self.arena.alloc(Try { body, catches: catches.into_bump_slice(), finally })))
    }

    fn declare(&mut self) -> Result<StmtKind<'a>> {
        self.expect(Kind::OpenParen)?;
        let directives = self.separated(Kind::Comma, |parser| parser.constant(Self::identifier))?;
        self.expect_among(Kind::CloseParen, &[Kind::Comma, Kind::CloseParen])?;
        let body = (!self.eat(Kind::Semicolon)).then(|| self.loop_body(Kind::Enddeclare)).transpose()?;
        Ok(StmtKind::Declare { directives, body })
    }

    fn unset(&mut self) -> Result<StmtKind<'a>> {
        self.expect(Kind::OpenParen)?;
        let targets = self.with_trailing_comma(Self::at_dereferenceable, Self::variable)?;
        if self.previous().kind == Kind::Comma {
            self.expect(Kind::CloseParen)?;
        } else {
            self.end_variable(Kind::CloseParen)?;
        }
        self.expect(Kind::Semicolon)?;
        Ok(StmtKind::Unset(targets))
    }
}
