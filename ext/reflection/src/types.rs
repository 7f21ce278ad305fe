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

/// Whether the type is neither a union nor an intersection, leaving out a `?`.
fn is_named(ty: &Type) -> bool {
    if matches!(&*ty.classes, [names] if names.len() == 1) && (ty.mask - TypeMask::NULL).is_empty() {
        return true;
    }
    let count = ty.classes.len() + ty.mask.keywords().count();
    ty.mask.contains(TypeMask::WRITTEN_ITERABLE)
        || (count == 1 || count == 2 && ty.allows_null()) && ty.classes.iter().all(|names| names.len() == 1)
}

/// The name of such a type.
fn single_name(ty: &Type) -> Option<Str> {
    match ty.classes.first() {
        _ if ty.mask.contains(TypeMask::WRITTEN_ITERABLE) => Some(name!("iterable")),
        Some(names) => names.first().map(|name| name.slice(0..hathi_ops::up_to_nul(name).len())),
        None => ty.mask.keywords().next().map(Str::from),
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
    let class = match &*ty.classes {
        _ if is_named(ty) => "ReflectionNamedType",
        [_] if ty.mask.is_empty() => "ReflectionIntersectionType",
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

    #[php(pure, tentative)]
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
    #[php(pure)]
    fn get_name(this: &Object) -> Result<Str> {
        read(this, single_name).map(Option::unwrap_or_default)
    }

    #[php(pure)]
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
