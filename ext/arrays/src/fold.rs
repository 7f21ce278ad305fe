//! Reducing an array to one value.

use std::cmp::Ordering;

use hathi_heap::Ancestors;
use hathi_ops::Numeric;
use hathi_vm::prelude::*;

const COUNT_NORMAL: i64 = 0;
const COUNT_RECURSIVE: i64 = 1;

#[php_function(pure)]
fn count(
    vm: &mut Vm,
    #[ty("Countable|array", unchecked)] value: &Value,
    #[default(COUNT_NORMAL)] mode: i64,
) -> Result<i64> {
    match (value.view(), mode) {
        (View::Array(array), COUNT_NORMAL) => Ok(array.len() as i64),
        (View::Array(array), COUNT_RECURSIVE) => count_recursively(vm, array, &mut Ancestors::default()),
        (_, ..COUNT_NORMAL | 2..) => Err(Error::argument(2, "must be either COUNT_NORMAL or COUNT_RECURSIVE")),
        (View::Object(object), _) if let Some(count) = vm.count_of(object)? => Ok(count),
        _ => Err(Error::argument_type(1, format!("must be of type Countable|array, {} given", vm.value_name(value)))),
    }
}

fn count_recursively(vm: &mut Vm, array: &Array, ancestors: &mut Ancestors) -> Result<i64> {
    if !ancestors.enter_array(array) {
        return vm.warning("Recursion detected").map(|()| 0);
    }
    let mut count = array.len() as i64;
    for inner in array.values().filter_map(|value| value.deref_value().into_array()) {
        count += vm.deeper(|vm| count_recursively(vm, &inner, ancestors))?;
    }
    ancestors.leave();
    Ok(count)
}

#[php_function(pure)]
fn array_sum(vm: &mut Vm, array: &Array) -> Result<Number> {
    if let Some(sum) = array.values().try_fold(0_i64, |sum, value| sum.checked_add(value.as_int()?)) {
        return Ok(Number::Int(sum));
    }
    array
        .values()
        .try_fold(Number::Int(0), |sum, value| Ok(sum + operand(vm, &value, "Addition")?.unwrap_or(Number::Int(0))))
}

#[php_function(pure)]
fn array_product(vm: &mut Vm, array: &Array) -> Result<Number> {
    let one = Number::Int(1);
    array.values().try_fold(one, |product, value| Ok(product * operand(vm, &value, "Multiplication")?.unwrap_or(one)))
}

/// The number that an element contributes, if it contributes one.
#[inline(always)]
fn operand(vm: &mut Vm, value: &Value, operation: &str) -> Result<Option<Number>> {
    Number::of(value).map_or_else(|| converted_operand(vm, &value.deref_value(), operation), |number| Ok(Some(number)))
}

fn converted_operand(vm: &mut Vm, value: &Value, operation: &str) -> Result<Option<Number>> {
    let fallback = match value.view() {
        View::Array(_) | View::Object(_) => None,
        View::Resource(resource) => Some(Number::Int(resource.id())),
        View::Str(string) => match hathi_ops::parse_numeric(string) {
            Numeric::Whole(number) => return Ok(Some(number)),
            Numeric::Leading(number) => {
                return vm.raise(Level::WARNING, "A non-numeric value encountered").map(|()| Some(number));
            }
            Numeric::None => Some(Number::Int(0)),
        },
        View::Float(float) => return Ok(Some(Number::Float(float))),
        _ => return vm.to_int(value).map(|int| Some(Number::Int(int))),
    };
    vm.warning(format!("{operation} is not supported on type {}", vm.type_name(value)))?;
    Ok(fallback)
}

#[php_function(pure)]
fn min(vm: &mut Vm, value: &Value, values: &[Value]) -> Result<Value> {
    extreme(vm, value, values, Ordering::Less)
}

#[php_function(pure)]
fn max(vm: &mut Vm, value: &Value, values: &[Value]) -> Result<Value> {
    extreme(vm, value, values, Ordering::Greater)
}

/// The first value that no later one beats by comparing as `better`.
#[inline(always)]
fn extreme(vm: &mut Vm, first: &Value, rest: &[Value], better: Ordering) -> Result<Value> {
    if rest.is_empty() {
        return extreme_element(vm, first, better);
    }
    let mut best = first;
    for value in rest {
        let wins = match (Number::of(value), Number::of(best)) {
            (Some(Number::Int(value)), Some(Number::Int(best))) => value.cmp(&best) == better,
            (Some(value), Some(best)) => value.to_float().partial_cmp(&best.to_float()) == Some(better),
            _ => vm.compare(value, best)? == better,
        };
        if wins {
            best = value;
        }
    }
    Ok(best.clone())
}

fn extreme_element(vm: &mut Vm, array: &Value, better: Ordering) -> Result<Value> {
    let not_array = || Error::argument_type(1, format!("must be of type array, {} given", vm.value_name(array)));
    let array = array.as_array().ok_or_else(not_array)?;
    // Flipping the bits reverses the order.
    let flip = if better.is_gt() { 0 } else { -1 };
    if let Some(best) = array.values().try_fold(i64::MIN, |best, value| Some(best.max(value.as_int()? ^ flip)))
        && !array.is_empty()
    {
        return Ok(Value::int(best ^ flip));
    }
    let mut values = array.values().map(|value| value.deref_value());
    let first = values.next().ok_or_else(|| Error::argument(1, "must contain at least one element"))?;
    values.try_fold(first, |best, value| Ok(if vm.compare(&best, &value)? == better.reverse() { value } else { best }))
}

php_exports! {
    functions: count, sizeof = count, array_sum, array_product, min, max;
    constants: COUNT_NORMAL, COUNT_RECURSIVE;
}
