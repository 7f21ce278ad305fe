//! Classes, interfaces, traits, enums and their members.

use super::{Parser, Result};
use crate::Kind;
use crate::tree::{
    Arguments, AttributeGroups, Class, ClassKind, EnumCase, Group, Member, Modifiers, Name, Property, TraitRule,
};

/// What modifiers stand before.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Class,
    AnonymousClass,
    Method,
    Property,
    Constant,
    Parameter,
    Hook,
}

impl Target {
    /// The modifiers that it takes, and its name in messages.
    fn rules(self) -> (Modifiers, &'static str) {
        use Modifiers as M;
        match self {
            Target::Class => (M::ABSTRACT | M::FINAL | M::READONLY, "a class"),
            Target::AnonymousClass => (M::READONLY, "an anonymous class"),
            Target::Method => (M::VISIBILITY | M::STATIC | M::ABSTRACT | M::FINAL, "a method"),
            Target::Property => (M::all(), "a property"),
            Target::Constant => (M::VISIBILITY | M::FINAL, "a class constant"),
            Target::Parameter => (M::VISIBILITY | M::SET_VISIBILITY | M::READONLY | M::FINAL, "a parameter"),
            Target::Hook => (M::FINAL, "a property hook"),
        }
    }
}

fn modifier(kind: Kind) -> Option<Modifiers> {
    Some(match kind {
        Kind::Public => Modifiers::PUBLIC,
        Kind::Protected => Modifiers::PROTECTED,
        Kind::Private => Modifiers::PRIVATE,
        Kind::PublicSet => Modifiers::PUBLIC_SET,
        Kind::ProtectedSet => Modifiers::PROTECTED_SET,
        Kind::PrivateSet => Modifiers::PRIVATE_SET,
        Kind::Static => Modifiers::STATIC,
        Kind::Abstract => Modifiers::ABSTRACT,
        Kind::Final => Modifiers::FINAL,
        Kind::Readonly => Modifiers::READONLY,
        _ => return None,
    })
}

const CLASS_STARTS: &[Kind] = &[Kind::Abstract, Kind::Final, Kind::Readonly, Kind::Class];

impl<'a> Parser<'a> {
    /// Reads and checks a run of modifiers. `target` tells what they modify from the token after them.
    pub(super) fn modifiers(&mut self, target: impl FnOnce(Kind) -> Target) -> Result<Modifiers> {
        let count = (0..).take_while(|&ahead| modifier(self.peek(ahead)).is_some()).count();
        let target = target(self.peek(count));
        let is_class = matches!(target, Target::Class | Target::AnonymousClass);
        let mut modifiers = Modifiers::empty();
        while modifier(self.token.kind).is_some() && (!is_class || CLASS_STARTS.contains(&self.token.kind)) {
            modifiers = self.add_modifier(modifiers, target)?;
        }
        Ok(modifiers)
    }

    fn add_modifier(&mut self, modifiers: Modifiers, target: Target) -> Result<Modifiers> {
        let kind = self.advance().kind;
        let new = modifier(kind).unwrap_or_default();
        let (allowed, noun) = target.rules();
        let repeats = |group: Modifiers| modifiers.intersects(group) && new.intersects(group);
        let message = if !allowed.contains(new) {
            format!("Cannot use the {} modifier on {noun}", kind.shown())
        } else if repeats(Modifiers::VISIBILITY) || repeats(Modifiers::SET_VISIBILITY) {
            "Multiple access type modifiers are not allowed".into()
        } else if repeats(new) {
            format!("Multiple {} modifiers are not allowed", kind.shown())
        } else if (modifiers | new).contains(Modifiers::ABSTRACT | Modifiers::FINAL) {
            format!("Cannot use the final modifier on an abstract {}", &noun["a ".len()..])
        } else {
            return Ok(modifiers | new);
        };
        Err(self.compile_error(message))
    }

    pub(super) fn named_class(&mut self, attributes: AttributeGroups<'a>) -> Result<&'a Class<'a>> {
        let modifiers = self.modifiers(|_| Target::Class)?;
        let kind = match self.token.kind {
            Kind::Class => ClassKind::Class,
            Kind::Interface if modifiers.is_empty() => ClassKind::Interface,
            Kind::Trait if modifiers.is_empty() => ClassKind::Trait,
            Kind::Enum if modifiers.is_empty() => ClassKind::Enum,
            _ => return Err(self.unexpected(CLASS_STARTS)),
        };
        let line = self.advance().line;
        let name = self.identifier()?;
        self.class(kind, Some(name), attributes, modifiers, line)
    }

    pub(super) fn anonymous_class(&mut self) -> Result<(&'a Class<'a>, &'a Arguments<'a>)> {
        let attributes = self.attributes()?;
        let modifiers = self.modifiers(|_| Target::AnonymousClass)?;
        let line = self.expect(Kind::Class)?.line;
        let arguments = self.optional_arguments()?.unwrap_or(&Arguments::NONE);
        Ok((self.class(ClassKind::Class, None, attributes, modifiers, line)?, arguments))
    }

    fn class(
        &mut self,
        kind: ClassKind,
        name: Option<&'a [u8]>,
        attributes: AttributeGroups<'a>,
        modifiers: Modifiers,
        line: u32,
    ) -> Result<&'a Class<'a>> {
        let backing_type = if kind == ClassKind::Enum { self.return_type()? } else { None };
        let parent = (kind == ClassKind::Class && self.eat(Kind::Extends)).then(|| self.name()).transpose()?;
        let has_interfaces = match kind {
            ClassKind::Class | ClassKind::Enum => self.eat(Kind::Implements),
            ClassKind::Interface => self.eat(Kind::Extends),
            ClassKind::Trait => false,
        };
        let interfaces = if has_interfaces { self.names()? } else { &[] };
        let doc_comment = self.doc_comment();
        self.expect(Kind::OpenBrace)?;
        let mut members = self.list();
        while !self.at(Kind::CloseBrace) {
            members.push(self.member()?);
        }
        let (members, end_line) = (members.into_bump_slice(), self.advance().line);
        let class = Class {
            kind,
            name,
            attributes,
            doc_comment,
            modifiers,
            parent,
            interfaces,
            backing_type,
            members,
            line,
            end_line,
        };
        Ok(self.arena.alloc(class))
    }

    fn names(&mut self) -> Result<&'a [Name<'a>]> {
        self.separated(Kind::Comma, Self::name)
    }

    fn member(&mut self) -> Result<Member<'a>> {
        if self.at(Kind::Use) {
            return self.trait_use();
        }
        let attributes = self.attributes()?;
        if self.eat(Kind::Var) {
            return self.properties(attributes, Modifiers::PUBLIC);
        }
        if self.eat(Kind::Case) {
            let (doc_comment, line) = (self.doc_comment(), self.token.line);
            let case =
                EnumCase { name: self.member_name(&[])?, value: self.initializer()?, attributes, doc_comment, line };
            self.expect(Kind::Semicolon)?;
            return Ok(Member::Case(self.arena.alloc(case)));
        }
        let modifiers = self.modifiers(|next| match next {
            Kind::Function => Target::Method,
            Kind::Const => Target::Constant,
            _ => Target::Property,
        })?;
        match self.token.kind {
            Kind::Function => self.method(attributes, modifiers).map(Member::Method),
            Kind::Const => {
                self.advance();
                let is_typed = self.peek(1) != Kind::Assign && (self.at_type() || self.at(Kind::Static));
                let ty = is_typed.then(|| self.ty()).transpose()?;
                let items = self.terminated_list(|parser| parser.constant(|parser| parser.member_name(&[])))?;
                Ok(Member::Constants(self.arena.alloc(Group { attributes, modifiers, ty, items })))
            }
            _ if modifiers.is_empty() => Err(self.unexpected(&[Kind::Function])),
            _ => self.properties(attributes, modifiers),
        }
    }

    fn properties(&mut self, attributes: AttributeGroups<'a>, modifiers: Modifiers) -> Result<Member<'a>> {
        let ty = self.optional_type()?;
        let mut items = self.list();
        loop {
            let (line, name, default) = (self.token.line, self.variable_name()?, self.initializer()?);
            let doc_comment = self.doc_comment();
            let hooks = if items.is_empty() { self.hooks()? } else { None };
            items.push(Property { name, doc_comment, default, hooks, line });
            if hooks.is_some() {
                break;
            }
            if !self.eat(Kind::Comma) {
                self.end_list()?;
                break;
            }
        }
        Ok(Member::Properties(self.arena.alloc(Group { attributes, modifiers, ty, items: items.into_bump_slice() })))
    }

    fn trait_use(&mut self) -> Result<Member<'a>> {
        let line = self.advance().line;
        let names = self.names()?;
        let mut rules = self.list();
        if !self.eat(Kind::Semicolon) {
            self.expect_among(Kind::OpenBrace, &[Kind::Comma, Kind::Semicolon, Kind::OpenBrace])?;
            while !self.eat(Kind::CloseBrace) {
                rules.push(self.trait_rule()?);
                self.expect(Kind::Semicolon)?;
            }
        }
        Ok(Member::Traits { names, rules: rules.into_bump_slice(), line })
    }

    fn trait_rule(&mut self) -> Result<TraitRule<'a>> {
        let names_class = self.peek(1) != Kind::As && (self.token.kind.is_name() || self.at(Kind::Static));
        let class = names_class.then(|| self.name()).transpose()?;
        if names_class {
            self.expect(Kind::DoubleColon)?;
        }
        let method = self.member_name(&[])?;
        if let Some(class) = class
            && self.eat(Kind::Insteadof)
        {
            return Ok(TraitRule::Precedence { class, method, instead_of: self.names()? });
        }
        self.expect(Kind::As)?;
        let mut modifiers = Modifiers::empty();
        if modifier(self.token.kind).is_some() {
            modifiers = self.add_modifier(modifiers, Target::Method)?;
        }
        let alias =
            (modifiers.is_empty() || self.token.kind.is_member_name()).then(|| self.member_name(&[])).transpose()?;
        Ok(TraitRule::Alias { class, method, modifiers, alias })
    }
}
