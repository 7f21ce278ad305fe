//! Class constants and enum cases.

use hathi_bytecode::{ConstantDecl, Initializer, Modifiers, TypeMask};
use hathi_heap::{Shown, Str, Value};
use hathi_syntax::tree::{ClassKind, Constant, EnumCase, Group};

use super::types::fit;
use super::{Context, Target, member_modifiers};
use crate::Result;
use crate::compiler::Compiler;
use crate::names::is_named;

impl<'a> Compiler<'a> {
    pub(super) fn class_constant(&mut self, group: &Group<'a, Constant<'a>>, constant: &Constant<'a>) -> Result {
        self.line = constant.line;
        let (class, name, modifiers) =
            (self.current_class().shown(), Shown(constant.name), member_modifiers(group.modifiers));
        let ty = self.optional_type(group.ty)?;
        if let Some(ty) =
            ty.as_ref().filter(|ty| ty.mask.intersects(TypeMask::CALLABLE | TypeMask::VOID | TypeMask::NEVER))
        {
            fail!(self, "Class constant {class}::{name} cannot have type {ty}");
        }
        if modifiers.contains(Modifiers::PRIVATE | Modifiers::FINAL) {
            fail!(self, "Private constant {class}::{name} cannot be final as it is not visible to other classes");
        }
        let mut value = self.initializer(constant.value, Context::Member)?;
        if let (Err(given), Some(ty)) = (fit(&mut value, ty.as_ref()), &ty) {
            fail!(self, "Cannot use {given} as value for class constant {class}::{name} of type {ty}");
        }
        if self.current_class().tree.kind == ClassKind::Interface && !modifiers.contains(Modifiers::PUBLIC) {
            fail!(self, "Access type for interface constant {class}::{name} must be public");
        }
        // Reading a constant that has an attribute may be deprecated.
        if let (Initializer::Value(value), []) = (&value, group.attributes) {
            self.current_class().known_constants.insert(constant.name, value.clone());
        }
        let declaration = ConstantDecl {
            name: self.string(constant.name),
            modifiers,
            ty,
            value,
            is_case: false,
            attributes: self.attributes(group.attributes, Target::CLASS_CONSTANT)?,
            doc_comment: constant.doc_comment.map(Str::new),
            line: constant.line,
        };
        self.add_constant(constant.name, declaration)
    }

    pub(super) fn enum_case(&mut self, case: &EnumCase<'a>) -> Result {
        self.line = case.line;
        let context = self.current_class();
        let (class, name, is_backed) = (context.shown(), Shown(case.name), context.backing_type.is_some());
        let value = match case.value {
            _ if context.tree.kind != ClassKind::Enum => fail!(self, "Case can only be used in enums"),
            None if is_backed => fail!(self, "Case {name} of backed enum {class} must have a value"),
            None => Initializer::Value(Value::NULL),
            Some(_) if !is_backed => fail!(self, "Case {name} of non-backed enum {class} must not have a value"),
            Some(value) => self.initializer(value, Context::Member)?,
        };
        let declaration = ConstantDecl {
            name: self.string(case.name),
            modifiers: Modifiers::PUBLIC,
            ty: None,
            value,
            is_case: true,
            attributes: self.attributes(case.attributes, Target::CLASS_CONSTANT)?,
            doc_comment: case.doc_comment.map(Str::new),
            line: case.line,
        };
        self.add_constant(case.name, declaration)
    }

    fn add_constant(&mut self, name: &'a [u8], constant: ConstantDecl) -> Result {
        if is_named(name, "class") {
            fail!(self, "A class constant must not be called 'class'; it is reserved for class name fetching");
        }
        let class = self.current_class();
        if !class.constant_names.insert(name) {
            let class = class.shown();
            fail!(self, "Cannot redefine class constant {class}::{}", Shown(name));
        }
        class.constants.push(constant);
        Ok(())
    }
}
