//! The orders that the `SORT_*` flags name.

use std::cmp::Ordering;

use hathi_ops::Case;
use hathi_vm::prelude::*;

use super::stable::{Indexes, sorted_indexes};

pub(crate) const SORT_REGULAR: i64 = 0;
pub(crate) const SORT_NUMERIC: i64 = 1;
pub(crate) const SORT_STRING: i64 = 2;
pub(crate) const SORT_DESC: i64 = 3;
pub(crate) const SORT_ASC: i64 = 4;
pub(crate) const SORT_LOCALE_STRING: i64 = 5;
pub(crate) const SORT_NATURAL: i64 = 6;
pub(crate) const SORT_FLAG_CASE: i64 = 8;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Ascending,
    Descending,
}

impl Direction {
    #[inline]
    pub fn apply(self, ordering: Ordering) -> Ordering {
        if self == Direction::Ascending { ordering } else { ordering.reverse() }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Order {
    Regular,
    Numeric,
    Text(Case),
    Natural(Case),
}

impl Order {
    pub fn from_flags(flags: i64) -> Order {
        let case = if flags & SORT_FLAG_CASE == 0 { Case::Sensitive } else { Case::Insensitive };
        match flags & !SORT_FLAG_CASE {
            SORT_NUMERIC => Order::Numeric,
            SORT_STRING => Order::Text(case),
            SORT_NATURAL => Order::Natural(case),
            SORT_LOCALE_STRING => Order::Text(Case::Sensitive),
            _ => Order::Regular,
        }
    }

    /// Compares two values that are not references.
    pub fn compare(self, vm: &mut Vm, a: &Value, b: &Value) -> Result<Ordering> {
        Ok(match self {
            Order::Regular => match (vm.compare(a, b)?, enum_id(vm, a), enum_id(vm, b)) {
                // Enum cases have no order, but equal ones must end up together.
                (Ordering::Greater, Some(a), Some(b)) => a.cmp(&b),
                (Ordering::Greater, None, Some(_)) => Ordering::Less,
                (ordering, ..) => ordering,
            },
            Order::Numeric => hathi_ops::compare_floats(vm.to_float(a)?, vm.to_float(b)?),
            Order::Text(Case::Sensitive) => vm.to_str(a)?.cmp(&vm.to_str(b)?),
            Order::Text(Case::Insensitive) => hathi_ops::compare_ignoring_case(&vm.to_str(a)?, &vm.to_str(b)?),
            Order::Natural(case) => hathi_ops::compare_natural(&vm.to_str(a)?, &vm.to_str(b)?, case),
        })
    }

    /// The indexes of the values, in sorted order.
    pub fn sort(self, vm: &mut Vm, values: &[Value], direction: Direction) -> Result<Indexes> {
        if let Some(indexes) = self.sort_uniform(values, direction) {
            return Ok(indexes);
        }
        sorted_indexes(values.len(), |a, b| Ok(direction.apply(self.compare(vm, &values[a], &values[b])?).is_gt()))
    }

    /// Sorts values of one type that is totally ordered, without going through the VM.
    fn sort_uniform(self, values: &[Value], direction: Direction) -> Option<Indexes> {
        let is_word = |string: &&Str| hathi_ops::numeric(string).is_none();
        match (self, values.first()?.view()) {
            (Order::Regular | Order::Numeric, View::Int(_)) => sort_by_key(values, Value::as_int, direction),
            (Order::Regular | Order::Numeric, View::Float(_)) => {
                sort_by_key(values, |value| float_key(value.as_float()?), direction)
            }
            (Order::Regular, View::Str(_)) => {
                sort_by_key(values, |value| value.as_str().filter(is_word).map(text_key), direction)
            }
            (Order::Text(Case::Sensitive), View::Str(_)) => {
                sort_by_key(values, |value| value.as_str().map(text_key), direction)
            }
            _ => None,
        }
    }
}

#[inline]
fn enum_id(vm: &Vm, value: &Value) -> Option<u32> {
    value.as_object().filter(|object| vm.class_of(object).kind() == hathi_bytecode::ClassKind::Enum).map(Object::id)
}

/// An integer that orders as the float does.
fn float_key(float: f64) -> Option<i64> {
    let bits = (float + 0.0).to_bits() as i64;
    (!float.is_nan()).then_some(if bits < 0 { bits ^ i64::MAX } else { bits })
}

/// Orders as the bytes do, mostly without reading them again.
#[inline]
fn text_key(string: &Str) -> (u64, &[u8]) {
    let short = || string.iter().rev().fold(0, |prefix, &byte| prefix >> 8 | u64::from(byte) << 56);
    (string.first_chunk().map_or_else(short, |prefix| u64::from_be_bytes(*prefix)), string)
}

fn sort_by_key<'a, K: Ord>(
    values: &'a [Value],
    key: impl Fn(&'a Value) -> Option<K>,
    direction: Direction,
) -> Option<Indexes> {
    let mut keyed = smallvec::SmallVec::<[_; 6]>::with_capacity(values.len());
    for (value, index) in values.iter().zip(0..) {
        keyed.push((key(value)?, index));
    }
    match direction {
        Direction::Ascending => keyed.sort_by(|a, b| a.0.cmp(&b.0)),
        Direction::Descending => keyed.sort_by(|a, b| b.0.cmp(&a.0)),
    }
    Some(keyed.iter().map(|(_, index)| *index).collect())
}
