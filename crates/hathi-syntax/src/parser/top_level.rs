//! Statements that stand only at the top of a file or namespace.

use super::{Parser, Result};
use crate::Kind;
use crate::tree::{Block, Constant, Import, ImportKind, Stmt, StmtKind};

impl<'a> Parser<'a> {
    pub(super) fn file(&mut self) -> Result<Block<'a>> {
        let statements = self.top_statements()?;
        if self.at(Kind::End) { Ok(statements) } else { Err(self.unexpected(&[Kind::End])) }
    }

    fn top_statements(&mut self) -> Result<Block<'a>> {
        let mut statements = self.list();
        while self.at_statement() || matches!(self.token.kind, Kind::Namespace | Kind::Use | Kind::Const) {
            let line = self.token.line;
            let attributes = self.attributes()?;
            let kind = match self.token.kind {
                Kind::Const => {
                    self.advance();
                    StmtKind::Constants {
                        attributes,
                        constants: self.terminated_list(|parser| parser.constant(Self::identifier))?,
                    }
                }
                Kind::Namespace if attributes.is_empty() => self.nested(Self::namespace)?,
                Kind::Use if attributes.is_empty() => self.imports()?,
                Kind::HaltCompiler if attributes.is_empty() => self.halt_compiler()?,
                _ => self.declaration_or_statement(attributes)?,
            };
            statements.push(Stmt { kind, line });
        }
        Ok(statements.into_bump_slice())
    }

    pub(super) fn constant(&mut self, name: impl FnOnce(&mut Self) -> Result<&'a [u8]>) -> Result<Constant<'a>> {
        let line = self.token.line;
        let name = name(self)?;
        self.expect(Kind::Assign)?;
        let value = self.expression()?;
        Ok(Constant { name, value, doc_comment: self.doc_comment(), line })
    }

    pub(super) fn halt_compiler(&mut self) -> Result<StmtKind<'a>> {
        self.advance();
        self.expect(Kind::OpenParen)?;
        self.expect(Kind::CloseParen)?;
        Ok(StmtKind::HaltCompiler(self.expect(Kind::Semicolon)?.end))
    }

    fn namespace(&mut self) -> Result<StmtKind<'a>> {
        self.advance();
        let name = match self.token.kind {
            Kind::QualifiedName => Some(self.advance_text()),
            kind if kind.is_member_name() => Some(self.member_name(&[])?),
            _ => None,
        };
        // A doc comment before the namespace describes the file, not its first declaration.
        self.doc_comment();
        if name.is_some() && self.eat(Kind::Semicolon) {
            return Ok(StmtKind::Namespace { name, body: None });
        }
        self.expect(Kind::OpenBrace)?;
        let body = self.top_statements()?;
        self.expect_among(Kind::CloseBrace, &[])?;
        Ok(StmtKind::Namespace { name, body: Some(body) })
    }

    fn import_kind(&mut self) -> Option<ImportKind> {
        if self.eat(Kind::Function) {
            Some(ImportKind::Function)
        } else {
            self.eat(Kind::Const).then_some(ImportKind::Constant)
        }
    }

    fn imports(&mut self) -> Result<StmtKind<'a>> {
        const NAMES: &[Kind] = &[Kind::Identifier, Kind::FullyQualifiedName, Kind::QualifiedName];
        self.advance();
        let stated = self.import_kind();
        if !NAMES.contains(&self.token.kind) {
            return Err(self.unexpected(if stated.is_some() { NAMES } else { &[] }));
        }
        if self.peek(1) != Kind::Backslash {
            let kind = stated.unwrap_or(ImportKind::Class);
            return self.terminated_list(|parser| parser.import(kind, NAMES)).map(StmtKind::Use);
        }
        const INNER: &[Kind] = &[Kind::Identifier, Kind::QualifiedName, Kind::Function, Kind::Const];
        let prefix = self.name()?.text;
        self.advance();
        self.expect(Kind::OpenBrace)?;
        let starts = if stated.is_some() { &INNER[..2] } else { INNER };
        if !starts.contains(&self.token.kind) {
            return Err(self.unexpected(starts));
        }
        let imports = self.with_trailing_comma(
            |parser| starts.contains(&parser.token.kind),
            |parser| {
                let kind = stated.or_else(|| parser.import_kind()).unwrap_or(ImportKind::Class);
                let import = parser.import(kind, &INNER[..2])?;
                Ok(Import { name: parser.arena.alloc_slice_copy(&[prefix, b"\\", import.name].concat()), ..import })
            },
        )?;
        self.expect(Kind::CloseBrace)?;
        self.expect(Kind::Semicolon)?;
        Ok(StmtKind::Use(imports))
    }

    fn import(&mut self, kind: ImportKind, names: &[Kind]) -> Result<Import<'a>> {
        if !names.contains(&self.token.kind) {
            return Err(self.unexpected(names));
        }
        let line = self.token.line;
        let name = self.name()?.text;
        Ok(Import { kind, name, alias: self.eat(Kind::As).then(|| self.identifier()).transpose()?, line })
    }
}
