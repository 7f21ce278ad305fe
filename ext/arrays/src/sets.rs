//! Arrays as sets: differences, intersections and duplicates.

use std::cmp::Ordering;

use hathi_heap::MapBuilder;
use hathi_vm::prelude::*;
use smallvec::SmallVec;

use crate::sort::order::{Direction, Order, SORT_STRING};
use crate::sort::stable::sorted_indexes;

/// Arrays up to this long are searched linearly when a callback does the comparing.
const SHORT: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Difference,
    Intersection,
}

/// How the keys, or the values, of two entries are matched.
#[derive(Clone, Copy, PartialEq)]
enum Compare {
    Not,
    /// Keys as they are; values as strings.
    Plainly,
    ByCallback,
}

/// What tells entries apart in one call.
struct Rule {
    keys: Compare,
    values: Compare,
    key_callback: Option<Callable>,
    value_callback: Option<Callable>,
}

/// One of the other arrays, prepared for searching.
enum Haystack<'a> {
    Keyed(&'a Array),
    /// A few strings.
    Short(&'a [Slot]),
    /// Its values' strings, as keys, where an integer stands for its digits.
    ByString(Array),
    /// Its keys and values, sorted by the leading callback unless there are few.
    ByCallback(Vec<[Value; 2]>),
}

/// The values, if they are strings and so few that comparing with each is quicker than making a table.
#[inline]
fn few_strings(array: &Array) -> Option<&[Slot]> {
    array.packed().filter(|slots| slots.len() <= 6 && slots.iter().all(|slot| slot.tag().is_str()))
}

#[inline(always)]
fn has_string(strings: &[Slot], text: &Str) -> bool {
    strings.iter().any(|other| other.peek().as_str() == Some(text))
}

fn ask(vm: &mut Vm, callback: &Callable, a: &Value, b: &Value) -> Result<Ordering> {
    let result = vm.call_back(callback, [a.clone(), b.clone()])?;
    Ok(vm.to_int(&result)?.cmp(&0))
}

impl Rule {
    /// The callback that entries are searched by, and which half of an entry it takes.
    fn leading(&self) -> Option<(&Callable, usize)> {
        match self.keys {
            Compare::Not => self.value_callback.as_ref().map(|callback| (callback, 1)),
            _ => self.key_callback.as_ref().map(|callback| (callback, 0)),
        }
    }

    fn prepare<'a>(&self, vm: &mut Vm, array: &'a Array) -> Result<Haystack<'a>> {
        let Some((callback, half)) = self.leading() else {
            if self.keys == Compare::Plainly {
                return Ok(Haystack::Keyed(array));
            }
            if let Some(strings) = few_strings(array) {
                return Ok(Haystack::Short(strings));
            }
            let mut strings = MapBuilder::new(array.len());
            for value in array.values() {
                if strings.entry(&value).is_none() {
                    strings.entry(&vm.to_str(&value)?.into());
                }
            }
            return Ok(Haystack::ByString(strings.finish()));
        };
        let entries: Vec<_> = array.iter().map(|(key, value)| [key.into(), value.deref_value()]).collect();
        if entries.len() <= SHORT {
            return Ok(Haystack::ByCallback(entries));
        }
        let order =
            sorted_indexes(entries.len(), |a, b| Ok(ask(vm, callback, &entries[a][half], &entries[b][half])?.is_gt()))?;
        Ok(Haystack::ByCallback(order.into_iter().map(|index| entries[index as usize].clone()).collect()))
    }

    fn values_match(&self, vm: &mut Vm, a: &Value, b: &Value) -> Result<bool> {
        match (self.values, &self.value_callback) {
            (Compare::Not, _) => Ok(true),
            (_, Some(callback)) => Ok(ask(vm, callback, &a.deref_value(), &b.deref_value())?.is_eq()),
            (_, None) => Ok(vm.to_str(a)? == vm.to_str(b)?),
        }
    }

    #[inline(always)]
    fn finds(&self, vm: &mut Vm, haystack: &Haystack<'_>, key: KeyRef<'_>, value: &Value) -> Result<bool> {
        match haystack {
            Haystack::Keyed(array) if self.values == Compare::Not => Ok(array.contains_key(key)),
            Haystack::Keyed(array) => array.get(key).map_or(Ok(false), |other| self.values_match(vm, value, &other)),
            Haystack::Short(strings) => Ok(has_string(strings, &vm.to_str(value)?)),
            Haystack::ByString(strings) if let Some(text) = value.as_str() => {
                Ok(strings.contains_key(KeyRef::normalized(text)))
            }
            Haystack::ByString(strings) if let Some(int) = value.as_int() => Ok(strings.contains_key(int)),
            Haystack::ByString(strings) => Ok(strings.contains_key(KeyRef::normalized(&vm.to_str(value)?))),
            Haystack::ByCallback(entries) => self.search(vm, entries, [key.to_key().into(), value.deref_value()]),
        }
    }

    fn search(&self, vm: &mut Vm, entries: &[[Value; 2]], needle: [Value; 2]) -> Result<bool> {
        let Some((callback, half)) = self.leading() else { return Ok(false) };
        let is_sorted = entries.len() > SHORT;
        let (mut low, mut high) = (0, if is_sorted { entries.len() } else { 0 });
        while low < high {
            let middle = (low + high) / 2;
            if ask(vm, callback, &needle[half], &entries[middle][half])?.is_gt() {
                low = middle + 1
            } else {
                high = middle
            };
        }
        for entry in &entries[low..] {
            if ask(vm, callback, &needle[half], &entry[half])?.is_ne() {
                if is_sorted {
                    break;
                }
            } else if half == 1 || self.values_match(vm, &needle[1], &entry[1])? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The entries of the first argument that are in none, or in all, of the other arrays. The callbacks
/// come last, the one for values first.
fn combine(vm: &mut Vm, call: &Call, operation: Operation, keys: Compare, values: Compare) -> Result<Array> {
    let callbacks = usize::from(keys == Compare::ByCallback) + usize::from(values == Compare::ByCallback);
    let Some(array_count) = call.args.len().checked_sub(callbacks).filter(|&count| count > 0) else {
        let message =
            format!("{}() expects at least {} arguments, {} given", vm.running_name(), callbacks + 1, call.args.len());
        return Err(Error::exception("ArgumentCountError", message));
    };
    if callbacks > 0 {
        vm.require_frame()?;
    }
    let mut callback = |compare, index| (compare == Compare::ByCallback).then(|| call.callable(vm, index)).transpose();
    let rule = Rule {
        keys,
        values,
        value_callback: callback(values, array_count)?,
        key_callback: callback(keys, call.args.len() - 1)?,
    };
    let mut arrays = SmallVec::<[_; 4]>::new();
    for (argument, position) in call.args[..array_count].iter().zip(1..) {
        let not_array =
            || Error::argument_type(position, format!("must be of type array, {} given", vm.value_name(argument)));
        arrays.push(argument.as_array().ok_or_else(not_array)?);
    }
    let wanted = operation == Operation::Intersection;
    if arrays[0].is_empty() || (wanted && arrays.iter().any(|array| array.is_empty())) {
        return Ok(Array::new());
    }
    if let ([first, other], Compare::Plainly, Compare::Not) = (&arrays[..], keys, values) {
        return first.filtered(|key, _| Ok(other.contains_key(key) == wanted));
    }
    let mut haystacks = SmallVec::<[_; 2]>::new();
    for array in arrays[1..].iter().filter(|array| !array.is_empty()) {
        haystacks.push(rule.prepare(vm, array)?);
    }
    if let [Haystack::Short(strings)] = haystacks[..] {
        return arrays[0].filtered(|_, value| Ok(has_string(strings, &vm.to_str(value)?) == wanted));
    }
    arrays[0].filtered(|key, value| {
        for haystack in &haystacks {
            if rule.finds(vm, haystack, key, value)? != wanted {
                return Ok(false);
            }
        }
        Ok(true)
    })
}

macro_rules! set_functions {
    ($($name:ident($rest:ident: $type:literal): $operation:ident, keys $keys:ident, values $values:ident;)*) => {$(
        #[php_function(pure)]
        fn $name(vm: &mut Vm, call: &Call, #[ty("array", unchecked)] _array: &Value, #[ty($type, unchecked)] $rest: &[Value]) -> Result<Array> {
            combine(vm, call, Operation::$operation, Compare::$keys, Compare::$values)
        }
    )*};
}

set_functions! {
    array_diff(_arrays: "array"): Difference, keys Not, values Plainly;
    array_diff_key(_arrays: "array"): Difference, keys Plainly, values Not;
    array_diff_assoc(_arrays: "array"): Difference, keys Plainly, values Plainly;
    array_diff_ukey(_rest: ""): Difference, keys ByCallback, values Not;
    array_diff_uassoc(_rest: ""): Difference, keys ByCallback, values Plainly;
    array_udiff(_rest: ""): Difference, keys Not, values ByCallback;
    array_udiff_assoc(_rest: ""): Difference, keys Plainly, values ByCallback;
    array_udiff_uassoc(_rest: ""): Difference, keys ByCallback, values ByCallback;
    array_intersect(_arrays: "array"): Intersection, keys Not, values Plainly;
    array_intersect_key(_arrays: "array"): Intersection, keys Plainly, values Not;
    array_intersect_assoc(_arrays: "array"): Intersection, keys Plainly, values Plainly;
    array_intersect_ukey(_rest: ""): Intersection, keys ByCallback, values Not;
    array_intersect_uassoc(_rest: ""): Intersection, keys ByCallback, values Plainly;
    array_uintersect(_rest: ""): Intersection, keys Not, values ByCallback;
    array_uintersect_assoc(_rest: ""): Intersection, keys Plainly, values ByCallback;
    array_uintersect_uassoc(_rest: ""): Intersection, keys ByCallback, values ByCallback;
}

#[php_function(pure)]
fn array_unique(vm: &mut Vm, array: &Array, #[default(SORT_STRING)] flags: i64) -> Result<Array> {
    if array.len() <= 1 {
        return Ok(array.clone());
    }
    if let Some(strings) = few_strings(array).filter(|_| flags == SORT_STRING) {
        let mut earlier = (0..).map(|count| &strings[..count]);
        return array.filtered(|_, value| {
            Ok(earlier.next().zip(value.as_str()).is_some_and(|(all, text)| !has_string(all, text)))
        });
    }
    if flags == SORT_STRING {
        let mut seen = MapBuilder::new(array.len().min(1024));
        // An integer and its digits are one key, as they are one string.
        return array.filtered(
            #[inline(always)]
            |_, value| {
                let is_new = |slot: &mut Slot| slot.replace(true).is_null();
                match seen.entry(value).map(is_new) {
                    Some(is_new) => Ok(is_new),
                    None => Ok(seen.entry(&vm.to_str(value)?.into()).is_some_and(is_new)),
                }
            },
        );
    }
    let mut is_first = firsts_in_order(vm, array, Order::from_flags(flags))?.into_iter();
    array.filtered(|_, _| Ok(is_first.next() == Some(true)))
}

/// For each element, whether no earlier one compares equal to it.
fn firsts_in_order(vm: &mut Vm, array: &Array, order: Order) -> Result<Vec<bool>> {
    let values: Vec<_> = array.values().map(|value| value.deref_value()).collect();
    let mut sorted = order.sort(vm, &values, Direction::Ascending)?.into_iter().map(|index| index as usize);
    let (mut is_first, mut kept) = (vec![true; values.len()], sorted.next().unwrap_or(0));
    for index in sorted {
        if order.compare(vm, &values[kept], &values[index])?.is_eq() {
            is_first[kept.max(index)] = false;
            kept = kept.min(index);
        } else {
            kept = index;
        }
    }
    Ok(is_first)
}

php_exports! {
    functions: array_diff, array_diff_key, array_diff_assoc, array_diff_ukey, array_diff_uassoc, array_udiff,
        array_udiff_assoc, array_udiff_uassoc, array_intersect, array_intersect_key, array_intersect_assoc,
        array_intersect_ukey, array_intersect_uassoc, array_uintersect, array_uintersect_assoc,
        array_uintersect_uassoc, array_unique;
}
