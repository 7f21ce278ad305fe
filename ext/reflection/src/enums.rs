//! `ReflectionEnum` and its cases.

use hathi_bytecode::ClassKind;
use hathi_vm::ClassConstant;
use hathi_vm::prelude::*;

use crate::class::class;
use crate::constant::{ReflectionClassConstant, member};
use crate::reflector::{class_given, failure};
use crate::{class, constant, types};

fn reflect_case(vm: &mut Vm, case: &'static ClassConstant) -> Result<Object> {
    let is_backed = case.class.decl.backing_type.is_some();
    constant::reflect(vm, if is_backed { "ReflectionEnumBackedCase" } else { "ReflectionEnumUnitCase" }, case)
}

struct ReflectionEnum;

#[php_class(stateless, extends = "ReflectionClass")]
impl ReflectionEnum {
    fn __construct(vm: &mut Vm, this: &Object, #[ty("object|string")] object_or_class: &Value) -> Result<()> {
        let class = class_given(vm, object_or_class)?;
        class::construct(this, class, None);
        if class.kind() == ClassKind::Enum {
            Ok(())
        } else {
            Err(failure(format!("Class \"{class}\" is not an enum")).with_code(-1))
        }
    }

    fn has_case(this: &Object, name: &Str) -> Result<bool> {
        Ok(class(this)?.constants.get(name).is_some_and(|constant| constant.decl.is_case))
    }

    #[php(returns = "ReflectionEnumUnitCase")]
    fn get_case(vm: &mut Vm, this: &Object, name: &Str) -> Result<Object> {
        let class = class(this)?;
        match class.constants.get(name) {
            Some(case) if case.decl.is_case => reflect_case(vm, case),
            Some(_) => Err(failure(format!("{class}::{name} is not a case"))),
            None => Err(failure(format!("Case {class}::{name} does not exist"))),
        }
    }

    fn get_cases(vm: &mut Vm, this: &Object) -> Result<Array> {
        class(this)?
            .constants
            .values()
            .filter(|constant| constant.decl.is_case)
            .map(|case| reflect_case(vm, case).map(Value::from))
            .collect()
    }

    fn is_backed(this: &Object) -> Result<bool> {
        Ok(class(this)?.decl.backing_type.is_some())
    }

    #[php(returns = "?ReflectionNamedType")]
    fn get_backing_type(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        types::reflect(vm, class(this)?.decl.backing_type.as_ref())
    }
}

struct ReflectionEnumUnitCase;

#[php_class(stateless, extends = "ReflectionClassConstant")]
impl ReflectionEnumUnitCase {
    fn __construct(vm: &mut Vm, this: &Object, #[ty("object|string")] class: &Value, constant: &Str) -> Result<()> {
        ReflectionClassConstant::__construct(vm, this, class, constant)?;
        let case = member(this)?;
        if case.decl.is_case {
            Ok(())
        } else {
            Err(failure(format!("Constant {}::{constant} is not a case", case.class)))
        }
    }

    #[php(returns = "ReflectionEnum")]
    fn get_enum(vm: &mut Vm, this: &Object) -> Result<Object> {
        class::reflect(vm, member(this)?.class)
    }

    #[php(returns = "UnitEnum")]
    fn get_value(vm: &mut Vm, this: &Object) -> Result<Value> {
        vm.class_constant_value(member(this)?)
    }
}

struct ReflectionEnumBackedCase;

#[php_class(stateless, extends = "ReflectionEnumUnitCase")]
impl ReflectionEnumBackedCase {
    fn __construct(vm: &mut Vm, this: &Object, #[ty("object|string")] class: &Value, constant: &Str) -> Result<()> {
        ReflectionEnumUnitCase::__construct(vm, this, class, constant)?;
        let class = member(this)?.class;
        if class.decl.backing_type.is_some() {
            Ok(())
        } else {
            Err(failure(format!("Enum case {class}::{constant} is not a backed case")))
        }
    }

    #[php(returns = "string|int")]
    fn get_backing_value(vm: &mut Vm, this: &Object) -> Result<Value> {
        let case = member(this)?;
        vm.evaluate(&case.decl.value, Some(case.class))
    }
}

php_exports! {
    classes: ReflectionEnum, ReflectionEnumUnitCase, ReflectionEnumBackedCase;
}
