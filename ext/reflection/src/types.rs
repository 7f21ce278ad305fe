//! `ReflectionType` and its subclasses.

use hathi_bytecode::{Type, TypeMask};
use hathi_vm::prelude::*;

use crate::reflector::{Reflected, Subject, create, read};

impl Reflected for Type {}

fn of_classes(names: &[Str]) -> Type {
    Type { mask: TypeMask::empty(), classes: [names.into()].into() }
}

/// The members of a union, in PHP's order.
fn members(ty: &Type) -> Vec<Type> {
    let keywords = ty.mask.keywords().filter_map(|keyword| TypeMask::from_keyword(keyword.as_bytes()));
    ty.classes.iter().map(|names| of_classes(names)).chain(keywords.map(Type::from)).collect()
}

/// The name of a type that is not a union or an intersection, leaving out a `?`.
fn single_name(ty: &Type) -> Option<String> {
    if ty.mask.contains(TypeMask::WRITTEN_ITERABLE) {
        return Some("iterable".into());
    }
    let mut members = members(ty);
    if members.len() == 2 && ty.allows_null() {
        members.pop();
    }
    match &*members {
        [only] if only.classes.iter().all(|names| names.len() == 1) => Some(only.to_string()),
        _ => None,
    }
}

/// A type as Reflection prints it.
fn text(ty: &Type) -> String {
    match ty.mask.contains(TypeMask::WRITTEN_ITERABLE) {
        true if ty.allows_null() => "?iterable".into(),
        true => "iterable".into(),
        false => ty.to_string(),
    }
}

pub(crate) fn reflect(vm: &mut Vm, ty: Option<&Type>) -> Result<Option<Object>> {
    let Some(ty) = ty else { return Ok(None) };
    let class = match members(ty).len() {
        _ if single_name(ty).is_some() => "ReflectionNamedType",
        1 => "ReflectionIntersectionType",
        _ => "ReflectionUnionType",
    };
    create(vm, class, ty.clone(), &[]).map(Some)
}

fn reflect_all(vm: &mut Vm, types: Vec<Type>) -> Result<Array> {
    types.iter().map(|ty| reflect(vm, Some(ty)).map(Value::from)).collect()
}

struct ReflectionType;

#[php_class(abstract, state = Subject::<Type>, implements = "Stringable", uncloneable, not_serializable)]
impl ReflectionType {
    #[php(private, firm)]
    fn __clone(_this: &Object) -> Result<()> {
        Err(crate::reflector::uncloneable())
    }

    #[php(tentative)]
    fn allows_null(this: &Object) -> Result<bool> {
        read(this, Type::allows_null)
    }

    #[php(name = "__toString")]
    fn to_string(this: &Object) -> Result<Str> {
        read(this, text).map(crate::text::finish)
    }
}

struct ReflectionNamedType;

#[php_class(stateless, extends = "ReflectionType", tentative)]
impl ReflectionNamedType {
    fn get_name(this: &Object) -> Result<Str> {
        Ok(crate::text::finish(read(this, single_name)?.unwrap_or_default()))
    }

    fn is_builtin(this: &Object) -> Result<bool> {
        read(this, |ty: &Type| {
            ty.mask.contains(TypeMask::WRITTEN_ITERABLE) || ty.classes.is_empty() && !ty.mask.contains(TypeMask::STATIC)
        })
    }
}

struct ReflectionUnionType;

#[php_class(stateless, extends = "ReflectionType")]
impl ReflectionUnionType {
    fn get_types(vm: &mut Vm, this: &Object) -> Result<Array> {
        reflect_all(vm, read(this, members)?)
    }
}

struct ReflectionIntersectionType;

#[php_class(stateless, extends = "ReflectionType")]
impl ReflectionIntersectionType {
    fn get_types(vm: &mut Vm, this: &Object) -> Result<Array> {
        let parts =
            |ty: &Type| ty.classes.iter().flatten().map(|name| of_classes(std::slice::from_ref(name))).collect();
        reflect_all(vm, read(this, parts)?)
    }
}

php_exports! {
    classes: ReflectionType, ReflectionNamedType, ReflectionUnionType, ReflectionIntersectionType;
}
