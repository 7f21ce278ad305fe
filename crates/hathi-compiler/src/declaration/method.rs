//! Methods, and the signatures that magic methods must have.

use std::rc::Rc;

use hathi_bytecode::{FunctionDecl, FunctionKind, Modifiers, Type, TypeMask};
use hathi_heap::Shown;
use hathi_syntax::Severity;
use hathi_syntax::tree::{self, Body, ClassKind};

use super::attribute::has_checked;
use super::member_modifiers;
use crate::Result;
use crate::compiler::{Compiler, FunctionContext};
use crate::names::is_named;

/// The signature of a magic method.
struct Magic {
    /// `None` for any parameters.
    parameters: Option<&'static [TypeMask]>,
    /// `None` if no return type may be declared.
    returns: Option<TypeMask>,
    is_static: bool,
    is_public: bool,
}

fn magic(name: &[u8]) -> Option<Magic> {
    use TypeMask as T;
    let public = |parameters, returns| Magic {
        parameters: Some(parameters),
        returns: Some(returns),
        is_static: false,
        is_public: true,
    };
    Some(match &*name.strip_prefix(b"__")?.to_ascii_lowercase() {
        b"construct" => Magic { parameters: None, returns: None, is_static: false, is_public: false },
        b"destruct" => Magic { returns: None, is_public: false, ..public(&[], T::VOID) },
        b"clone" => Magic { is_public: false, ..public(&[], T::VOID) },
        b"get" => public(&[T::STRING], T::MIXED),
        b"set" => public(&[T::STRING, T::MIXED], T::VOID),
        b"unset" => public(&[T::STRING], T::VOID),
        b"isset" => public(&[T::STRING], T::BOOL),
        b"call" => public(&[T::STRING, T::ARRAY], T::MIXED),
        b"callstatic" => Magic { is_static: true, ..public(&[T::STRING, T::ARRAY], T::MIXED) },
        b"tostring" => public(&[], T::STRING),
        b"debuginfo" => public(&[], T::ARRAY | T::NULL),
        b"serialize" | b"sleep" => public(&[], T::ARRAY),
        b"unserialize" => public(&[T::ARRAY], T::VOID),
        b"set_state" => Magic { is_static: true, ..public(&[T::ARRAY], T::OBJECT) },
        b"invoke" => Magic { parameters: None, ..public(&[], T::MIXED) },
        b"wakeup" => public(&[], T::VOID),
        _ => return None,
    })
}

impl<'a> Compiler<'a> {
    pub(super) fn method(&mut self, tree: &tree::Function<'a>) -> Result {
        self.line = tree.line;
        let modifiers = self.method_modifiers(tree)?;
        let class = self.current_class();
        if !class.method_names.insert(tree.name.to_ascii_lowercase()) {
            let class = class.shown();
            fail!(self, "Cannot redeclare {class}::{}()", Shown(tree.name));
        }
        let return_type = is_named(tree.name, "__toString").then(|| TypeMask::STRING.into());
        let function =
            FunctionContext { modifiers, return_type, ..FunctionContext::new(FunctionKind::Method, tree.name) };
        let (method, _) = self.function_declaration(tree, function)?;
        if let Some(magic) = magic(tree.name) {
            self.check_magic(&method, &magic)?;
        }
        self.current_class().methods.push(Rc::new(method));
        Ok(())
    }

    fn method_modifiers(&mut self, tree: &tree::Function<'a>) -> Result<Modifiers> {
        let context = self.current_class();
        let (class, owner, name) = (context.tree, context.shown(), Shown(tree.name));
        let mut modifiers = member_modifiers(tree.modifiers);
        if modifiers.contains(Modifiers::PRIVATE | Modifiers::FINAL) && !is_named(tree.name, "__construct") {
            self.warn(
                Severity::CompileWarning,
                "Private methods cannot be final as they are never overridden by other classes",
            );
        }
        match class.kind {
            ClassKind::Interface if !modifiers.contains(Modifiers::PUBLIC) => {
                fail!(self, "Access type for interface method {owner}::{name}() must be public")
            }
            ClassKind::Interface if modifiers.contains(Modifiers::FINAL) => {
                fail!(self, "Interface method {owner}::{name}() must not be final")
            }
            ClassKind::Interface if modifiers.contains(Modifiers::ABSTRACT) => {
                fail!(self, "Interface method {owner}::{name}() must not be abstract")
            }
            ClassKind::Interface => modifiers |= Modifiers::ABSTRACT,
            _ if !modifiers.contains(Modifiers::ABSTRACT) => {}
            ClassKind::Enum => fail!(self, "Enum method {owner}::{name}() must not be abstract"),
            ClassKind::Class if class.name.is_none() => {
                fail!(self, "Anonymous class method {name}() must not be abstract")
            }
            ClassKind::Class if !class.modifiers.contains(tree::Modifiers::ABSTRACT) => {
                fail!(self, "Class {owner} declares abstract method {name}() and must therefore be declared abstract")
            }
            ClassKind::Class if modifiers.contains(Modifiers::PRIVATE) => {
                fail!(self, "Abstract function {owner}::{name}() cannot be declared private")
            }
            ClassKind::Class | ClassKind::Trait => {}
        }
        let kind = if class.kind == ClassKind::Interface { "Interface" } else { "Abstract" };
        match (modifiers.contains(Modifiers::ABSTRACT), tree.body) {
            (true, Body::Block(_)) => fail!(self, "{kind} function {owner}::{name}() cannot contain body"),
            (false, Body::None) => fail!(self, "Non-abstract method {owner}::{name}() must contain body"),
            _ => Ok(modifiers),
        }
    }

    fn check_magic(&mut self, method: &FunctionDecl, magic: &Magic) -> Result {
        let name = format!("{}::{}", self.current_class().shown(), method.name);
        if let Some(expected) = magic.parameters {
            match expected.len() {
                count if count == method.parameters.iter().filter(|parameter| !parameter.is_variadic).count() => {}
                0 => fail!(self, "Method {name}() cannot take arguments"),
                1 => fail!(self, "Method {name}() must take exactly 1 argument"),
                count => fail!(self, "Method {name}() must take exactly {count} arguments"),
            }
            if method.parameters.iter().any(|parameter| parameter.by_reference) {
                fail!(self, "Method {name}() cannot take arguments by reference");
            }
        }
        match (method.modifiers.contains(Modifiers::STATIC), magic.is_static) {
            (true, false) => fail!(self, "Method {name}() cannot be static"),
            (false, true) => fail!(self, "Method {name}() must be static"),
            _ => {}
        }
        if magic.is_public && !method.modifiers.contains(Modifiers::PUBLIC) {
            self.warn(Severity::Warning, format!("The magic method {name}() must have public visibility"));
        }
        for (index, (parameter, &mask)) in
            method.parameters.iter().zip(magic.parameters.unwrap_or_default()).enumerate()
        {
            if mask != TypeMask::MIXED && parameter.ty.as_ref().is_some_and(|ty| !ty.mask.intersects(mask)) {
                fail!(
                    self,
                    "{name}(): Parameter #{} (${}) must be of type {} when declared",
                    index + 1,
                    parameter.name,
                    Type::from(mask)
                );
            }
        }
        match (&method.return_type, magic.returns) {
            (Some(_), None) => fail!(self, "Method {name}() cannot declare a return type"),
            (None, None | Some(TypeMask::VOID)) if has_checked(&method.attributes, "NoDiscard") => {
                fail!(self, "Method {name} cannot be #[\\NoDiscard]")
            }
            (Some(ty), Some(mask)) if mask != TypeMask::MIXED && ty.mask != TypeMask::NEVER => {
                let names_class = !ty.classes.is_empty() || ty.mask.contains(TypeMask::STATIC);
                if !mask.contains(ty.mask - TypeMask::STATIC) || names_class && mask != TypeMask::OBJECT {
                    fail!(self, "{name}(): Return type must be {} when declared", Type::from(mask));
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
