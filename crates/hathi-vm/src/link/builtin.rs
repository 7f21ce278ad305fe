//! Linking a built-in class from its table entry.

use std::rc::Rc;

use hathi_bytecode::{
    Attribute, ClassDecl, ClassKind, ConstantDecl, Initializer, Modifiers, PropertyDecl, Source, Type, TypeMask,
};
use hathi_heap::{Str, Value};

use super::hierarchy::add_missing;
use super::{Draft, enums};
use crate::builtin::{self, ClassDef, Literal, PropertyDef, Visibility};
use crate::class::Class;
use crate::{ClassRef, Result, Vm};

impl Vm {
    /// Links and registers a built-in class. Its types are trusted, and not checked against its parents'.
    pub(crate) fn link_builtin_class(&mut self, def: &'static ClassDef) -> ClassRef {
        self.try_link_builtin(def).unwrap_or_else(|error| panic!("{} is declared wrongly: {error:?}", def.name))
    }

    fn try_link_builtin(&mut self, def: &'static ClassDef) -> Result<ClassRef> {
        let decl = Rc::new(self.builtin_decl(def)?);
        let parent = def.parent.map(|name| self.builtin_class(name));
        let is_stringable = def.name != "Stringable" && def.methods.iter().any(|method| method.name == "__toString");
        let implied = super::hierarchy::implied_interfaces(&decl);
        let direct: Vec<_> =
            implied.chain(def.interfaces.iter().copied()).map(|name| self.builtin_class(name)).collect();
        let mut interfaces = Vec::from_iter(is_stringable.then(|| self.builtin_class("Stringable")));
        add_missing(&mut interfaces, parent.map_or(&[], |parent| &parent.interfaces));
        for &interface in &direct {
            add_missing(&mut interfaces, &[interface]);
            add_missing(&mut interfaces, &interface.interfaces);
        }
        let class = Class::new(decl, Some(def), parent, interfaces.into(), Box::default());

        let mut draft = Draft::new(class);
        draft.declare_builtin_methods(enums::methods_of(&class.decl))?;
        draft.declare_builtin_methods(def.methods)?;
        draft.declare_constants()?;
        draft.declare_properties()?;
        draft.inherit()?;
        direct.iter().try_for_each(|interface| draft.implement(interface))?;
        self.finish(draft);
        self.register_class(&class.name, class);
        Ok(class)
    }

    fn builtin_decl(&mut self, def: &ClassDef) -> Result<ClassDecl> {
        let kind = ClassKind::from(def.kind);
        let mut modifiers = Modifiers::empty();
        modifiers.set(Modifiers::ABSTRACT, def.is_abstract);
        modifiers.set(Modifiers::FINAL, def.is_final || kind == ClassKind::Enum);
        modifiers.set(Modifiers::READONLY, def.is_readonly);
        let backing = def.cases.first().and_then(|case| case.value);
        let cases = def.cases.iter().map(|case| (case.name, "", case.value.unwrap_or(Literal::Null), true));
        let constants =
            cases.chain(def.constants.iter().map(|constant| (constant.name, constant.ty, constant.value, false)));
        let constants = constants.map(|(name, ty, value, is_case)| {
            let (name, modifiers, value) = (intern(name), Modifiers::PUBLIC, Initializer::Value(value.to_value(self)?));
            Ok(ConstantDecl {
                name,
                modifiers,
                ty: parse(ty),
                value,
                is_case,
                attributes: Box::default(),
                doc_comment: None,
                line: 0,
            })
        });
        Ok(ClassDecl {
            kind,
            name: intern(def.name),
            is_anonymous: false,
            modifiers,
            parent: def.parent.map(intern),
            interfaces: def.interfaces.iter().copied().map(intern).collect(),
            traits: Box::default(),
            trait_rules: Box::default(),
            backing_type: backing
                .map(|value| if let Literal::Int(_) = value { TypeMask::INT } else { TypeMask::STRING }.into()),
            constants: constants.collect::<Result<_>>()?,
            properties: def.properties.iter().map(|property| builtin_property(property, def)).collect(),
            methods: Box::default(),
            attributes: def.attributes.iter().map(builtin_attribute).collect(),
            source: Source { file: Str::empty(), first_line: 0, last_line: 0, doc_comment: None },
        })
    }
}

fn intern(name: &str) -> Str {
    Str::intern(name.as_bytes())
}

fn parse(ty: &str) -> Option<Type> {
    (!ty.is_empty()).then(|| Type::parse(ty))
}

fn initializer(literal: Literal) -> Initializer {
    Initializer::Value(literal.constant().unwrap_or(Value::NULL))
}

fn builtin_attribute(def: &builtin::AttributeDef) -> Attribute {
    let arguments = def.arguments.iter().map(|&argument| (None, initializer(argument))).collect();
    Attribute { name: intern(def.name), arguments, file: Str::empty(), line: 0, strict_types: false }
}

fn builtin_property(def: &PropertyDef, class: &ClassDef) -> PropertyDecl {
    let mut modifiers = match def.visibility {
        Visibility::Public => Modifiers::PUBLIC,
        Visibility::Protected => Modifiers::PROTECTED,
        Visibility::Private => Modifiers::PRIVATE,
    };
    modifiers.set(Modifiers::STATIC, def.is_static);
    modifiers.set(Modifiers::VIRTUAL, def.is_virtual);
    modifiers.set(Modifiers::READONLY, def.is_readonly || class.is_readonly);
    modifiers.set(Modifiers::PROTECTED_SET, modifiers.contains(Modifiers::PUBLIC | Modifiers::READONLY));
    PropertyDecl { default: def.default.map(initializer), ..plain_property(def.name, modifiers, parse(def.ty)) }
}

/// A property with no default, hook or attribute.
pub(super) fn plain_property(name: &str, modifiers: Modifiers, ty: Option<Type>) -> PropertyDecl {
    PropertyDecl {
        name: intern(name),
        modifiers,
        ty,
        default: None,
        get: None,
        set: None,
        is_promoted: false,
        attributes: Box::default(),
        doc_comment: None,
        line: 0,
    }
}

impl From<builtin::ClassKind> for ClassKind {
    fn from(kind: builtin::ClassKind) -> Self {
        match kind {
            builtin::ClassKind::Class => ClassKind::Class,
            builtin::ClassKind::Interface => ClassKind::Interface,
            builtin::ClassKind::Enum => ClassKind::Enum,
        }
    }
}
