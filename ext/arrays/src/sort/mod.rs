//! Sorting. Every sort is stable, and works on a copy, so a callback cannot disturb it.

pub(crate) mod multisort;
pub(crate) mod order;
pub(crate) mod stable;

use hathi_vm::prelude::*;
use smallvec::SmallVec;

use self::order::Direction::{Ascending, Descending};
use self::order::*;
use self::stable::{Indexes, sorted_indexes};

/// What is compared, and what becomes of the keys.
#[derive(Clone, Copy, PartialEq)]
enum By {
    ValueRenumbered,
    Value,
    Key,
}

fn sort_with(array: &Ref, by: By, sort: impl FnOnce(&[Value]) -> Result<Indexes>) -> Result<bool> {
    let Some(original) = array.get().into_array().filter(|array| !array.is_empty()) else { return Ok(true) };
    let compared: SmallVec<[Value; 8]> = match by {
        By::Key => original.entries().map(|(key, _)| key.to_key().into()).collect(),
        _ => original.values().map(|value| value.deref_value()).collect(),
    };
    let order = sort(&compared)?;
    let sorted = if by == By::ValueRenumbered {
        let values = crate::keys::array_values(&original);
        Array::list(order.len(), |index| {
            values.get_in_list(order[index].into()).map(|value| value.copy_element()).into()
        })
    } else if original.pointer() == original.seek(0) && order.is_sorted() {
        original
    } else {
        original.permuted(&order)
    };
    let mut sorted = Some(sorted);
    array.with_array(|array| array.replace_keeping_cursors(sorted.take().unwrap_or_default(), |before| before));
    if let Some(sorted) = sorted.filter(|_| !array.is_typed()) {
        // The callback stored something else in the variable.
        array.set(sorted);
    }
    Ok(true)
}

/// Sorts integers as they are: equal ones cannot be told apart, so their order need not be kept.
fn sort_integers(array: &mut Array, direction: Direction) -> Option<()> {
    let mut integers = SmallVec::<[i64; 8]>::new();
    for value in array.values() {
        integers.push(value.as_int()?);
    }
    integers.sort_unstable();
    if direction == Descending {
        integers.reverse();
    }
    let integers = &*Some(integers).filter(|integers| !integers.is_empty())?;
    array.replace_keeping_cursors(Array::list(integers.len(), |index| integers[index].into()), |before| before);
    Some(())
}

fn sort_by_flags(vm: &mut Vm, array: &Ref, by: By, flags: i64, direction: Direction) -> Result<bool> {
    let is_plain = by == By::ValueRenumbered && matches!(flags, SORT_REGULAR | SORT_NUMERIC);
    if is_plain && array.with_array(|array| sort_integers(array, direction)).flatten().is_some() {
        return Ok(true);
    }
    sort_with(array, by, |values| Order::from_flags(flags).sort(vm, values, direction))
}

fn sort_by_callback(vm: &mut Vm, array: &Ref, by: By, callback: &Callable) -> Result<bool> {
    let mut has_warned = false;
    sort_with(array, by, |values| {
        sorted_indexes(
            values.len(),
            #[inline(always)]
            |a, b| {
                let result = vm.call_back(callback, [values[a].clone(), values[b].clone()])?;
                if let Some(int) = result.as_int() {
                    return Ok(int > 0);
                }
                std::hint::cold_path();
                if result.as_bool().is_some() && !std::mem::replace(&mut has_warned, true) {
                    vm.deprecated(
                    "Returning bool from comparison function is deprecated, return an integer less than, equal to, or \
                     greater than zero",
                )?;
                }
                Ok(vm.to_int(&result)? > 0)
            },
        )
    })
}

macro_rules! sorts_by_flags {
    ($($name:ident: $by:expr, $direction:expr;)*) => {$(
        #[php_function(returns = "true")]
        fn $name(vm: &mut Vm, #[ty("array")] array: &Ref, #[default(SORT_REGULAR)] flags: i64) -> Result<bool> {
            sort_by_flags(vm, array, $by, flags, $direction)
        }
    )*};
}

sorts_by_flags! {
    sort: By::ValueRenumbered, Ascending;
    rsort: By::ValueRenumbered, Descending;
    asort: By::Value, Ascending;
    arsort: By::Value, Descending;
    ksort: By::Key, Ascending;
    krsort: By::Key, Descending;
}

#[php_function(returns = "true")]
fn natsort(vm: &mut Vm, #[ty("array")] array: &Ref) -> Result<bool> {
    sort_by_flags(vm, array, By::Value, SORT_NATURAL, Ascending)
}

#[php_function(returns = "true")]
fn natcasesort(vm: &mut Vm, #[ty("array")] array: &Ref) -> Result<bool> {
    sort_by_flags(vm, array, By::Value, SORT_NATURAL | SORT_FLAG_CASE, Ascending)
}

#[php_function(returns = "true")]
fn usort(vm: &mut Vm, #[ty("array")] array: &Ref, callback: Callable) -> Result<bool> {
    sort_by_callback(vm, array, By::ValueRenumbered, &callback)
}

#[php_function(returns = "true")]
fn uasort(vm: &mut Vm, #[ty("array")] array: &Ref, callback: Callable) -> Result<bool> {
    sort_by_callback(vm, array, By::Value, &callback)
}

#[php_function(returns = "true")]
fn uksort(vm: &mut Vm, #[ty("array")] array: &Ref, callback: Callable) -> Result<bool> {
    sort_by_callback(vm, array, By::Key, &callback)
}

php_exports! {
    functions: sort, rsort, asort, arsort, ksort, krsort, natsort, natcasesort, usort, uasort, uksort;
    constants: SORT_ASC, SORT_DESC, SORT_REGULAR, SORT_NUMERIC, SORT_STRING, SORT_LOCALE_STRING, SORT_NATURAL, SORT_FLAG_CASE;
}
