//! Asking for a value's type.

use hathi_vm::prelude::*;

#[php_function(pure)]
fn gettype(value: &Value) -> Str {
    match value.view() {
        View::Undef | View::Null => name!("NULL"),
        View::Bool(_) => name!("boolean"),
        View::Int(_) => name!("integer"),
        View::Float(_) => name!("double"),
        View::Str(_) => name!("string"),
        View::Array(_) => name!("array"),
        View::Object(_) => name!("object"),
        View::Resource(resource) if resource.is_closed() => name!("resource (closed)"),
        View::Resource(_) => name!("resource"),
        View::Ref(reference) => gettype(&reference.get()),
    }
}

#[php_function(pure)]
fn get_debug_type(vm: &mut Vm, value: &Value) -> Str {
    match value.view() {
        View::Resource(resource) if !resource.is_closed() => format!("resource ({})", resource.kind()).into(),
        View::Object(object) if !vm.class_of(object).decl.is_anonymous => vm.class_of(object).name.clone(),
        View::Str(_) | View::Array(_) | View::Resource(_) => gettype(value),
        View::Int(_) => name!("int"),
        _ => hathi_heap::message_bytes(&vm.type_name(value)).into(),
    }
}

macro_rules! type_tests {
    ($($name:ident: [$($pattern:tt)*];)*) => {$(
        #[php_function(pure)]
        fn $name(value: &Value) -> bool {
            matches!(value.view(), $($pattern)*)
        }
    )*};
}

type_tests! {
    is_null: [View::Null];
    is_bool: [View::Bool(_)];
    is_int: [View::Int(_)];
    is_float: [View::Float(_)];
    is_string: [View::Str(_)];
    is_array: [View::Array(_)];
    is_object: [View::Object(_)];
    is_resource: [View::Resource(resource) if !resource.is_closed()];
    is_scalar: [View::Bool(_) | View::Int(_) | View::Float(_) | View::Str(_)];
}

#[php_function(pure)]
fn is_numeric(value: &Value) -> bool {
    Number::of(value).or_else(|| hathi_ops::numeric(value.as_str()?)).is_some()
}

#[php_function(pure)]
fn is_iterable(vm: &mut Vm, value: &Value) -> bool {
    value.as_array().is_some() || is_instance(vm, value, "Traversable")
}

#[php_function(pure)]
fn is_countable(vm: &mut Vm, value: &Value) -> bool {
    value.as_array().is_some() || is_instance(vm, value, "Countable")
}

#[php_function(pure)]
fn is_callable(
    vm: &mut Vm,
    value: &Value,
    #[default(false)] syntax_only: bool,
    #[default(null)] callable_name: Option<&Ref>,
) -> Result<bool> {
    let is_callable = match value.view() {
        View::Str(_) if syntax_only => true,
        View::Array(pair) if syntax_only => {
            let [target, method] =
                [0i64, 1].map(|index| pair.get(index).map_or(Value::NULL, |part| part.deref_value()));
            pair.len() == 2 && matches!(target.view(), View::Str(_) | View::Object(_)) && method.as_str().is_some()
        }
        View::Null | View::Bool(_) | View::Int(_) | View::Float(_) => false,
        View::Str(name) if !name.contains(&b':') => vm.function_named(name).is_some(),
        View::Object(object) if object.state_cell::<hathi_vm::classes::Closure>().is_some() => true,
        _ => vm.callable(value)?.is_ok(),
    };
    if let Some(variable) = callable_name {
        let name = vm.callable_name(value)?;
        vm.assign(variable, name)?;
    }
    Ok(is_callable)
}

php_exports! {
    functions: gettype, get_debug_type, is_null, is_bool, is_int, is_integer = is_int, is_long = is_int, is_float,
        is_double = is_float, is_string, is_array, is_object, is_resource, is_scalar, is_numeric, is_iterable,
        is_countable, is_callable;
}
