//! A recursive-descent parser that accepts what PHP's grammar accepts.
//!
//! PHP's messages list the expected tokens only where its own parser knows of at most four, so each place that can
//! fail says what PHP says there.

mod class;
mod error;
mod expression;
mod function;
mod input;
mod lists;
mod operand;
mod statement;
mod string;
mod top_level;

use bumpalo::collections::Vec as ArenaVec;

use crate::tree::{Block, DocComment, Expr, ExprKind, ExprRef, Name, NameKind};
use crate::{Arena, Diagnostic, Kind, Options, Severity, Token, descend};
use input::Input;

/// Counted in levels of the parser, of which one construct takes at most a few.
const MAX_DEPTH: u32 = 250_000;

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

pub struct Parsed<'a> {
    pub statements: Block<'a>,
    /// The offsets of reserved words that are used as names.
    pub reserved_names: Vec<u32>,
    pub end_line: u32,
}

/// Parses a source. Warnings and deprecations are added to `warnings`, also when it fails.
pub fn parse<'a>(
    arena: &'a Arena,
    source: &'a [u8],
    options: Options,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Parsed<'a>> {
    let input = Input::read(source, options);
    let mut parser = Parser {
        arena,
        source,
        token: input.tokens[0],
        input,
        position: 0,
        depth: 0,
        height: 0,
        saw_yield: false,
        reserved_names: Vec::new(),
        warnings: Vec::new(),
    };
    let statements = parser.file();
    warnings.append(&mut parser.warnings);
    Ok(Parsed { statements: statements?, reserved_names: parser.reserved_names, end_line: parser.token.line })
}

struct Parser<'a> {
    arena: &'a Arena,
    source: &'a [u8],
    input: Input,
    position: usize,
    /// The token at `position`.
    token: Token,
    depth: u32,
    /// At least the height of the tallest tree that has been built at this depth.
    height: u32,
    /// Whether the function being parsed yields.
    saw_yield: bool,
    reserved_names: Vec<u32>,
    warnings: Vec<Diagnostic>,
}

impl<'a> Parser<'a> {
    /// Consumes a token, which the caller has seen is not the last.
    #[inline]
    fn advance(&mut self) -> Token {
        self.position += 1;
        std::mem::replace(&mut self.token, self.input.tokens[self.position])
    }

    #[inline]
    fn advance_text(&mut self) -> &'a [u8] {
        self.advance().text(self.source)
    }

    #[inline]
    fn at(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    #[inline]
    fn peek(&self, ahead: usize) -> Kind {
        self.input.tokens.get(self.position + ahead).map_or(Kind::End, |token| token.kind)
    }

    fn previous(&self) -> Token {
        self.input.tokens[self.position - 1]
    }

    #[inline]
    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    fn eat_ampersand(&mut self) -> bool {
        self.eat(Kind::ReferenceAmpersand) || self.eat(Kind::PlainAmpersand)
    }

    #[inline]
    fn expect(&mut self, kind: Kind) -> Result<Token> {
        self.expect_among(kind, &[kind])
    }

    /// Consumes `kind`, or fails with `listed` as the expected tokens.
    #[inline]
    fn expect_among(&mut self, kind: Kind, listed: &[Kind]) -> Result<Token> {
        if self.at(kind) { Ok(self.advance()) } else { Err(self.unexpected(listed)) }
    }

    /// Consumes the `;` after a list.
    fn end_list(&mut self) -> Result<Token> {
        self.expect_among(Kind::Semicolon, &[Kind::Comma, Kind::Semicolon])
    }

    fn list<T>(&self) -> ArenaVec<'a, T> {
        ArenaVec::new_in(self.arena)
    }

    /// One item or more, with `separator` between them.
    fn separated<T>(&mut self, separator: Kind, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<&'a [T]> {
        let mut items = self.list();
        loop {
            items.push(item(self)?);
            if !self.eat(separator) {
                return Ok(items.into_bump_slice());
            }
        }
    }

    /// One item or more, with commas between them and perhaps one after. `starts` tells an item's first token.
    fn with_trailing_comma<T>(
        &mut self,
        starts: impl Fn(&Self) -> bool,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<&'a [T]> {
        let mut items = self.list();
        loop {
            items.push(item(self)?);
            if !self.eat(Kind::Comma) || !starts(self) {
                return Ok(items.into_bump_slice());
            }
        }
    }

    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let beside = std::mem::take(&mut self.height);
        self.depth += 1;
        let parsed = self.check_depth().and_then(|()| descend(self.depth, || parse(self)));
        self.depth -= 1;
        self.height = beside.max(self.height + 1);
        parsed
    }

    /// Counts a link of a chain such as `a + b + c`, which deepens the tree without recursion here.
    #[inline]
    fn lengthen_chain(&mut self) -> Result<()> {
        self.height += 1;
        self.check_depth()
    }

    #[inline]
    fn check_depth(&self) -> Result<()> {
        if self.depth + self.height > MAX_DEPTH {
            return Err(Diagnostic::parse_error("memory exhausted", self.token.line));
        }
        Ok(())
    }

    #[inline]
    fn node(&self, kind: ExprKind<'a>, line: u32) -> ExprRef<'a> {
        self.arena.alloc(Expr { kind, line, parenthesized: false })
    }

    fn identifier(&mut self) -> Result<&'a [u8]> {
        Ok(self.expect(Kind::Identifier)?.text(self.source))
    }

    /// An identifier or a reserved word.
    fn member_name(&mut self, listed: &[Kind]) -> Result<&'a [u8]> {
        if !self.at(Kind::Identifier) {
            if !self.token.kind.is_member_name() {
                return Err(self.unexpected(listed));
            }
            if self.token.text(self.source) == b"<?=" {
                return Err(Diagnostic::parse_error("Cannot use \"<?=\" as an identifier", self.token.line));
            }
            self.reserved_names.push(self.token.start);
        }
        Ok(self.advance_text())
    }

    /// A variable's name, without its `$`.
    fn variable_name(&mut self) -> Result<&'a [u8]> {
        Ok(&self.expect(Kind::Variable)?.text(self.source)[1..])
    }

    /// A name, or `static`.
    fn name(&mut self) -> Result<Name<'a>> {
        let (kind, prefix) = match self.token.kind {
            Kind::Identifier | Kind::Static => (NameKind::Unqualified, ""),
            Kind::QualifiedName => (NameKind::Qualified, ""),
            Kind::FullyQualifiedName => (NameKind::FullyQualified, "\\"),
            Kind::RelativeName => (NameKind::Relative, "namespace\\"),
            _ => return Err(self.unexpected(&[])),
        };
        Ok(Name { text: &self.advance_text()[prefix.len()..], kind })
    }

    fn doc_comment(&mut self) -> DocComment<'a> {
        let docs = &mut self.input.docs;
        let latest = docs.partition_point(|doc| doc.reach.start <= self.position).checked_sub(1)?;
        let reaches = std::mem::take(&mut docs[latest].reach.end) >= self.position;
        reaches.then(|| docs[latest].comment.text(self.source))
    }

    fn deprecated(&mut self, message: impl Into<Vec<u8>>, line: u32) {
        self.warnings.push(Diagnostic::new(Severity::Deprecated, message, line));
    }
}
