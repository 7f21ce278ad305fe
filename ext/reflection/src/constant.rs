//! `ReflectionClassConstant` and `ReflectionConstant`.

use std::rc::Rc;

use hathi_bytecode::{Attribute, AttributeTargets, Modifiers};
use hathi_vm::prelude::*;
use hathi_vm::{ClassConstant, Constant};

use crate::reflector::{Reflected, Subject, class_given, create, failure, initialize, read, split_name};
use crate::{attribute, class, extension, text, types};

type Member = &'static ClassConstant;
type Global = Rc<Constant>;

impl Reflected for Member {}
impl Reflected for Global {}

pub(crate) fn member(reflector: &Object) -> Result<Member> {
    read(reflector, |constant: &Member| *constant)
}

fn global(reflector: &Object) -> Result<Global> {
    read(reflector, Global::clone)
}

pub(crate) fn reflect(vm: &mut Vm, kind: &'static str, constant: Member) -> Result<Object> {
    create(vm, kind, constant, &[&constant.decl.name, &constant.class.name])
}

fn is_marked_deprecated(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.name.eq_ignore_ascii_case(b"Deprecated"))
}

pub(crate) struct ReflectionClassConstant;

#[php_class(state = Subject::<Member>, implements = "Reflector", uncloneable, not_serializable, tentative)]
#[property("name", ty = "string")]
#[property("class", ty = "string")]
impl ReflectionClassConstant {
    const IS_PUBLIC: i64 = Modifiers::PUBLIC.bits() as i64;
    const IS_PROTECTED: i64 = Modifiers::PROTECTED.bits() as i64;
    const IS_PRIVATE: i64 = Modifiers::PRIVATE.bits() as i64;
    const IS_FINAL: i64 = Modifiers::FINAL.bits() as i64;

    #[php(private, firm)]
    fn __clone(_this: &Object) -> Result<()> {
        Err(crate::reflector::uncloneable())
    }

    pub(crate) fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[ty("object|string")] class: &Value,
        constant: &Str,
    ) -> Result<()> {
        let class = class_given(vm, class)?;
        let &found = class
            .constants
            .get(constant)
            .ok_or_else(|| failure(format!("Constant {class}::{constant} does not exist")))?;
        initialize(this, found, &[constant, &found.class.name]);
        Ok(())
    }

    #[php(name = "__toString", firm)]
    fn to_string(vm: &mut Vm, this: &Object) -> Result<Str> {
        text::class_constant(vm, member(this)?).map(text::finish)
    }

    #[php(pure)]
    fn get_name(this: &Object) -> Result<Str> {
        Ok(member(this)?.decl.name.clone())
    }

    fn get_value(vm: &mut Vm, this: &Object) -> Result<Value> {
        vm.class_constant_value(member(this)?)
    }

    #[php(pure)]
    fn is_public(this: &Object) -> Result<bool> {
        Ok(member(this)?.decl.modifiers.contains(Modifiers::PUBLIC))
    }

    #[php(pure)]
    fn is_private(this: &Object) -> Result<bool> {
        Ok(member(this)?.decl.modifiers.contains(Modifiers::PRIVATE))
    }

    #[php(pure)]
    fn is_protected(this: &Object) -> Result<bool> {
        Ok(member(this)?.decl.modifiers.contains(Modifiers::PROTECTED))
    }

    #[php(pure, firm)]
    fn is_final(this: &Object) -> Result<bool> {
        Ok(member(this)?.is_final())
    }

    #[php(pure)]
    fn get_modifiers(this: &Object) -> Result<i64> {
        Ok(member(this)?.decl.modifiers.bits().into())
    }

    #[php(returns = "ReflectionClass")]
    fn get_declaring_class(vm: &mut Vm, this: &Object) -> Result<Object> {
        class::reflect(vm, member(this)?.class)
    }

    #[php(pure, or_false)]
    fn get_doc_comment(this: &Object) -> Result<Option<Str>> {
        Ok(member(this)?.decl.doc_comment.clone())
    }

    #[php(firm)]
    fn get_attributes(
        vm: &mut Vm,
        this: &Object,
        #[default(null)] name: Option<&Str>,
        #[default(0)] flags: i64,
    ) -> Result<Array> {
        let constant = member(this)?;
        attribute::list(
            vm,
            &constant.decl.attributes,
            AttributeTargets::CLASS_CONSTANT,
            Some(constant.class),
            name,
            flags,
        )
    }

    #[php(pure, firm)]
    fn is_enum_case(this: &Object) -> Result<bool> {
        Ok(member(this)?.decl.is_case)
    }

    #[php(pure, firm)]
    fn is_deprecated(this: &Object) -> Result<bool> {
        member(this)
            .map(|constant| constant.builtin_deprecation().is_some() || is_marked_deprecated(&constant.decl.attributes))
    }

    #[php(pure, firm)]
    fn has_type(this: &Object) -> Result<bool> {
        Ok(member(this)?.decl.ty.is_some())
    }

    #[php(firm, returns = "?ReflectionType")]
    fn get_type(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        types::reflect(vm, member(this)?.decl.ty.as_ref())
    }
}

struct ReflectionConstant;

#[php_class(state = Subject::<Global>, implements = "Reflector", uncloneable, not_serializable, strict_properties)]
#[property("name", ty = "string")]
impl ReflectionConstant {
    fn __construct(vm: &mut Vm, this: &Object, name: &Str) -> Result<()> {
        let constant = vm.find_constant(name)?.ok_or_else(|| failure(format!("Constant \"{name}\" does not exist")))?;
        initialize(this, constant, &[name]);
        Ok(())
    }

    #[php(pure)]
    fn get_name(this: &Object) -> Result<Str> {
        Ok(global(this)?.name.clone())
    }

    #[php(pure)]
    fn get_namespace_name(this: &Object) -> Result<Str> {
        Ok(split_name(&global(this)?.name).0)
    }

    #[php(pure)]
    fn get_short_name(this: &Object) -> Result<Str> {
        Ok(split_name(&global(this)?.name).1)
    }

    #[php(pure)]
    fn get_value(this: &Object) -> Result<Value> {
        Ok(global(this)?.value.clone())
    }

    #[php(pure)]
    fn is_deprecated(this: &Object) -> Result<bool> {
        let constant = global(this)?;
        Ok(constant.builtin.is_some_and(|builtin| builtin.deprecated.is_some())
            || is_marked_deprecated(&constant.attributes))
    }

    #[php(pure, or_false)]
    fn get_file_name(this: &Object) -> Result<Option<Str>> {
        Ok(global(this)?.file.clone())
    }

    #[php(returns = "?ReflectionExtension")]
    fn get_extension(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        let name = Self::get_extension_name(vm, this)?;
        extension::reflect(vm, name)
    }

    #[php(or_false)]
    fn get_extension_name(vm: &mut Vm, this: &Object) -> Result<Option<&'static str>> {
        Ok(extension::of_constant(vm, &*global(this)?))
    }

    #[php(name = "__toString")]
    fn to_string(vm: &mut Vm, this: &Object) -> Result<Str> {
        text::constant(vm, &*global(this)?, Self::is_deprecated(this)?).map(text::finish)
    }

    fn get_attributes(
        vm: &mut Vm,
        this: &Object,
        #[default(null)] name: Option<&Str>,
        #[default(0)] flags: i64,
    ) -> Result<Array> {
        attribute::list(vm, &global(this)?.attributes, AttributeTargets::CONSTANT, None, name, flags)
    }
}

php_exports! {
    classes: ReflectionClassConstant, ReflectionConstant;
}
