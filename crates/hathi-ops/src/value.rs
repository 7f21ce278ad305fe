//! The rules on whole values that run no PHP code.

use std::cmp::Ordering;

use hathi_heap::{Value, View};

use crate::{Number, compare_number_with_string, compare_strings, str_to_bool, str_to_float};

impl From<Number> for Value {
    #[inline]
    fn from(number: Number) -> Self {
        match number {
            Number::Int(int) => Value::int(int),
            Number::Float(float) => Value::float(float),
        }
    }
}

impl Number {
    /// The value, if it is an `int` or a `float`.
    #[inline(always)]
    pub fn of(value: &Value) -> Option<Self> {
        value.as_int().map(Self::Int).or(value.as_float().map(Self::Float))
    }
}

/// `(bool) $value`, without the warning for NAN.
#[inline(always)]
pub fn to_bool(value: &Value) -> bool {
    match value.view() {
        View::Undef | View::Null => false,
        View::Bool(bool) => bool,
        View::Int(int) => int != 0,
        View::Float(float) => float != 0.0,
        View::Str(string) => str_to_bool(string),
        View::Array(array) => !array.is_empty(),
        View::Object(object) => !object.flag(FALSY_OBJECT),
        View::Resource(_) => true,
        View::Ref(reference) => to_bool(&reference.get()),
    }
}

/// `left === right`, or `None` if that depends on what is in two arrays or behind a reference.
#[inline(always)]
pub fn identical(left: &Value, right: &Value) -> Option<bool> {
    Some(match (left.view(), right.view()) {
        (View::Int(left), View::Int(right)) => left == right,
        (View::Str(left), View::Str(right)) => left == right,
        (View::Float(left), View::Float(right)) => left == right,
        (View::Ref(_), _) | (_, View::Ref(_)) => return None,
        (View::Array(left), View::Array(right)) if left.len() != right.len() => false,
        (View::Array(left), View::Array(right)) => return (left.is_empty() || left.ptr_eq(right)).then_some(true),
        (View::Object(_) | View::Resource(_), _) => left.tag() == right.tag() && left.payload() == right.payload(),
        _ => left.tag() == right.tag(),
    })
}

/// As [`identical`], and it looks into arrays that nest only a little.
#[inline(always)]
pub fn identical_plainly(left: &Value, right: &Value) -> Option<bool> {
    fn in_arrays(left: &Value, right: &Value, levels: u8) -> Option<bool> {
        let (arrays, levels) = (left.as_array().zip(right.as_array())?, levels.checked_sub(1)?);
        let same = |left: &_, right: &_| identical(left, right).or_else(|| in_arrays(left, right, levels)).ok_or(());
        same_entries(arrays.0, arrays.1, same).ok()
    }
    identical(left, right).or_else(|| in_arrays(left, right, 8))
}

/// Whether two arrays of one length have the same keys in the same order, and values that pass the test.
#[inline(always)]
pub fn same_entries<E>(
    left: &hathi_heap::Array,
    right: &hathi_heap::Array,
    mut test: impl FnMut(&Value, &Value) -> Result<bool, E>,
) -> Result<bool, E> {
    let are_lists = left.has_list_layout() && right.has_list_layout();
    let mut keys = (!are_lists && left.shape().is_none_or(|shape| right.shape() != Some(shape)))
        .then(|| left.keys().zip(right.keys()));
    for (left, right) in left.values().zip(right.values()) {
        if keys.as_mut().and_then(Iterator::next).is_some_and(|(left, right)| left != right) || !test(&left, &right)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// `left <=> right`, or `None` for two arrays, a reference, or an object and anything but null. `precision` is the setting.
pub fn compare_shallow(left: &Value, right: &Value, precision: i32) -> Option<Ordering> {
    #[inline(always)]
    fn number(value: &Value) -> Option<Number> {
        let of_resource = || value.as_resource().map(|resource| Number::Int(resource.id()));
        Number::of(value).or_else(of_resource).or_else(|| Some(Number::Float(str_to_float(value.as_str()?))))
    }
    Some(match (left.view(), right.view()) {
        (View::Str(left), View::Str(right)) => compare_strings(left, right),
        (View::Object(_), View::Undef | View::Null) => Ordering::Greater,
        (View::Undef | View::Null, View::Object(_)) => Ordering::Less,
        (View::Array(_), View::Array(_))
        | (View::Object(_) | View::Ref(_), _)
        | (_, View::Object(_) | View::Ref(_)) => {
            return None;
        }
        (View::Undef | View::Null, View::Str(right)) => 0.cmp(&right.len()),
        (View::Str(left), View::Undef | View::Null) => left.len().cmp(&0),
        (View::Undef | View::Null | View::Bool(_), _) | (_, View::Undef | View::Null | View::Bool(_)) => {
            to_bool(left).cmp(&to_bool(right))
        }
        (View::Array(_), _) => Ordering::Greater,
        (_, View::Array(_)) => Ordering::Less,
        (View::Int(_) | View::Float(_), View::Str(text)) => {
            compare_number_with_string(number(left)?, text, precision).unwrap_or(Ordering::Greater)
        }
        (View::Str(text), View::Int(_) | View::Float(_)) => {
            compare_number_with_string(number(right)?, text, precision).map_or(Ordering::Greater, Ordering::reverse)
        }
        _ => number(left)?.compare(number(right)?),
    })
}

/// The object flag that makes an object false, as an empty `SimpleXMLElement` is.
pub const FALSY_OBJECT: u8 = 2;
