//! Classes, interfaces, traits and enums.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use hathi_bytecode::{
    self as bytecode, ClassDecl, ConstantDecl, FunctionDecl, FunctionKind, Modifiers, PropertyDecl, TraitRule, Type,
    TypeMask,
};
use hathi_heap::{Shown, Str, Value};
use hathi_syntax::tree::{self, ClassKind, ImportKind, Member, Name};

use super::attribute::has_checked;
use super::{Target, written_modifiers};
use crate::Result;
use crate::compiler::{Compiler, FunctionContext};

/// A class under construction.
pub(crate) struct ClassContext<'a> {
    pub tree: &'a tree::Class<'a>,
    pub name: &'a [u8],
    pub parent: Option<&'a [u8]>,
    /// The constants so far whose values can be folded.
    pub known_constants: HashMap<&'a [u8], Value>,
    pub(super) backing_type: Option<Type>,
    pub(super) constant_names: HashSet<&'a [u8]>,
    pub(super) property_names: HashSet<&'a [u8]>,
    /// In lower case.
    pub(super) method_names: HashSet<Vec<u8>>,
    pub(super) constants: Vec<ConstantDecl>,
    pub(super) properties: Vec<PropertyDecl>,
    pub(super) methods: Vec<Rc<FunctionDecl>>,
    traits: Vec<Str>,
    trait_rules: Vec<TraitRule>,
}

impl<'a> ClassContext<'a> {
    /// The name in messages, where an anonymous class's ends at its zero byte.
    pub fn shown(&self) -> Shown<'a> {
        Shown(hathi_ops::up_to_nul(self.name))
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn current_class(&mut self) -> &mut ClassContext<'a> {
        self.class.as_mut().expect("members are compiled inside a class")
    }

    /// Gives the class's index in the current code.
    pub fn class_declaration(&mut self, tree: &'a tree::Class<'a>) -> Result<u32> {
        self.line = tree.line;
        let (kind, role) = match tree.kind {
            ClassKind::Class => (bytecode::ClassKind::Class, "a class name"),
            ClassKind::Interface => (bytecode::ClassKind::Interface, "an interface name"),
            ClassKind::Trait => (bytecode::ClassKind::Trait, "a trait name"),
            ClassKind::Enum => (bytecode::ClassKind::Enum, "an enum name"),
        };
        let declared_name = match tree.name {
            Some(_) if self.class.is_some() => fail!(self, "Class declarations may not be nested"),
            Some(name) => {
                self.check_class_name(name, role)?;
                Some(self.declare_name(ImportKind::Class, name)?)
            }
            None => None,
        };
        let parent = tree.parent.map(|name| self.inherited_name(name, "class")).transpose()?;
        let interfaces = self.inherited_names(tree.interfaces, "interface")?;
        let name = declared_name.unwrap_or_else(|| self.anonymous_name(parent.as_ref().or(interfaces.first())));

        let context = ClassContext {
            tree,
            name,
            parent: parent.as_ref().map(|parent| self.join(&[parent])),
            known_constants: HashMap::default(),
            backing_type: self.backing_type(tree)?,
            constant_names: HashSet::default(),
            property_names: HashSet::default(),
            method_names: HashSet::default(),
            constants: Vec::new(),
            properties: Vec::new(),
            methods: Vec::new(),
            traits: Vec::new(),
            trait_rules: Vec::new(),
        };
        let outer = self.class.replace(context);
        // Members are not part of the function that the class is declared in.
        let (attributes, ..) = self.in_function(FunctionContext::new(FunctionKind::Initializer, b""), |compiler| {
            let attributes = compiler.attributes(tree.attributes, Target::CLASS)?;
            compiler.check_class_attributes(tree, &attributes)?;
            tree.members.iter().try_for_each(|member| compiler.member(member))?;
            Ok(attributes)
        })?;
        let context = std::mem::replace(&mut self.class, outer).expect("set above");
        self.line = tree.line;

        let implied = if tree.kind == ClassKind::Enum { Modifiers::FINAL } else { Modifiers::empty() };
        self.code.classes.push(Rc::new(ClassDecl {
            kind,
            name: self.string(name),
            is_anonymous: tree.name.is_none(),
            modifiers: written_modifiers(tree.modifiers) | implied,
            parent,
            interfaces,
            traits: context.traits.into(),
            trait_rules: context.trait_rules.into(),
            backing_type: context.backing_type,
            constants: context.constants.into(),
            properties: context.properties.into(),
            methods: context.methods.into(),
            attributes,
            source: self.source(tree.line, tree.end_line, tree.doc_comment),
        }));
        Ok(self.code.classes.len() as u32 - 1)
    }

    fn inherited_names(&self, names: &[Name<'a>], role: &str) -> Result<Box<[Str]>> {
        names.iter().map(|&name| self.inherited_name(name, role)).collect()
    }

    fn anonymous_name(&mut self, base: Option<&Str>) -> &'a [u8] {
        let place = format!(":{}${:x}", self.line, self.environment.next_anonymous_class());
        self.join(&[base.map_or(b"class", |base| base), b"@anonymous\0", &self.options.file, place.as_bytes()])
    }

    fn backing_type(&mut self, tree: &tree::Class<'a>) -> Result<Option<Type>> {
        match self.optional_type(tree.backing_type)? {
            Some(ty) if !ty.classes.is_empty() || ![TypeMask::INT, TypeMask::STRING].contains(&ty.mask) => {
                fail!(self, "Enum backing type must be int or string, {ty} given")
            }
            ty => Ok(ty),
        }
    }

    fn check_class_attributes(&mut self, tree: &tree::Class<'a>, attributes: &[bytecode::Attribute]) -> Result {
        let other_kind = match tree.kind {
            ClassKind::Class => None,
            ClassKind::Interface => Some("interface"),
            ClassKind::Trait => Some("trait"),
            ClassKind::Enum => Some("enum"),
        };
        let refusals = [
            (
                "Attribute",
                other_kind.or(tree.modifiers.contains(tree::Modifiers::ABSTRACT).then_some("abstract class")),
            ),
            (
                "AllowDynamicProperties",
                other_kind.or(tree.modifiers.contains(tree::Modifiers::READONLY).then_some("readonly class")),
            ),
            ("Deprecated", other_kind.or(Some("class")).filter(|_| tree.kind != ClassKind::Trait)),
        ];
        let name = self.current_class().shown();
        for (attribute, refused) in refusals {
            if let Some(kind) = refused.filter(|_| has_checked(attributes, attribute)) {
                fail!(self, "Cannot apply #[\\{attribute}] to {kind} {name}");
            }
        }
        Ok(())
    }

    fn member(&mut self, member: &Member<'a>) -> Result {
        match *member {
            Member::Method(method) => self.method(method),
            Member::Properties(group) => group.items.iter().try_for_each(|property| self.property(group, property)),
            Member::Constants(group) => {
                group.items.iter().try_for_each(|constant| self.class_constant(group, constant))
            }
            Member::Case(case) => self.enum_case(case),
            Member::Traits { names, rules, line } => {
                self.line = line;
                let class = self.current_class();
                if class.tree.kind == ClassKind::Interface {
                    let name = class.shown();
                    fail!(self, "Cannot use traits inside of interfaces. {} is used in {name}", Shown(names[0].text));
                }
                let names = self.inherited_names(names, "trait")?;
                let rules = rules.iter().map(|rule| self.trait_rule(rule)).collect::<Result<Vec<_>>>()?;
                self.current_class().traits.extend(names);
                self.current_class().trait_rules.extend(rules);
                Ok(())
            }
        }
    }

    fn trait_rule(&self, rule: &tree::TraitRule<'a>) -> Result<TraitRule> {
        Ok(match *rule {
            tree::TraitRule::Precedence { class, method, instead_of } => TraitRule::Precedence {
                from: self.inherited_name(class, "trait")?,
                method: self.string(method),
                excluded: self.inherited_names(instead_of, "trait")?,
            },
            tree::TraitRule::Alias { modifiers: tree::Modifiers::STATIC, .. } => {
                fail!(self, "Cannot use \"static\" as method modifier in trait alias")
            }
            tree::TraitRule::Alias { modifiers: tree::Modifiers::ABSTRACT, .. } => {
                fail!(self, "Cannot use \"abstract\" as method modifier in trait alias")
            }
            tree::TraitRule::Alias { class, method, modifiers, alias } => TraitRule::Alias {
                from: class.map(|class| self.inherited_name(class, "trait")).transpose()?,
                method: self.string(method),
                modifiers: written_modifiers(modifiers),
                alias: alias.map(|alias| self.string(alias)),
            },
        })
    }
}
