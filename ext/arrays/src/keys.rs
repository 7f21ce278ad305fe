//! Looking up keys and values.

use hathi_heap::KeyRef;
use hathi_vm::prelude::*;

/// How `in_array` and its kin compare.
#[derive(Clone, Copy)]
enum Match {
    Loose,
    Strict,
}

impl Match {
    fn new(strict: bool) -> Match {
        if strict { Match::Strict } else { Match::Loose }
    }

    #[inline(always)]
    fn test(self, vm: &mut Vm, needle: &Value, value: &Value) -> Result<bool> {
        match (self, needle.view(), value.view()) {
            (_, View::Int(needle), View::Int(value)) => Ok(needle == value),
            (Match::Strict, View::Str(needle), View::Str(value)) => Ok(needle == value),
            (Match::Strict, View::Object(needle), View::Object(value)) => Ok(needle == value),
            (Match::Strict, ..) => vm.strict_equals(needle, &value.deref_value()),
            (Match::Loose, _, View::Ref(reference)) => vm.loose_equals(needle, &reference.get()),
            (Match::Loose, ..) => vm.loose_equals(needle, value),
        }
    }

    /// How many elements come before the first that matches.
    #[inline]
    fn find(self, vm: &mut Vm, needle: &Value, haystack: &Array) -> Result<Option<usize>> {
        if let (Match::Strict, Some(int)) = (self, needle.as_int()) {
            let is_match = |value: &Value| value.as_int().or_else(|| value.as_reference()?.get().as_int()) == Some(int);
            return Ok(haystack.values().position(|value| is_match(&value)));
        }
        // A string that is not numeric equals another only byte for byte, however they are compared.
        let word = needle.as_str().filter(|text| {
            matches!(self, Self::Strict) || text.first() > Some(&b'9') || hathi_ops::numeric(text).is_none()
        });
        for (index, value) in haystack.values().enumerate() {
            let is_match = match word.zip(value.as_str()) {
                Some((word, text)) => word.len() == text.len() && word.first() == text.first() && word == text,
                None => self.test(vm, needle, &value)?,
            };
            if is_match {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}

#[php_function(pure)]
fn in_array(vm: &mut Vm, needle: &Value, haystack: &Array, #[default(false)] strict: bool) -> Result<bool> {
    Ok(Match::new(strict).find(vm, needle, haystack)?.is_some())
}

#[php_function(pure, or_false, returns = "string|int|false")]
fn array_search(vm: &mut Vm, needle: &Value, haystack: &Array, #[default(false)] strict: bool) -> Result<Option<Key>> {
    Ok(Match::new(strict).find(vm, needle, haystack)?.and_then(|index| haystack.iter().nth(index)).map(|(key, _)| key))
}

#[php_function(pure)]
fn array_key_exists(vm: &mut Vm, #[ty("")] key: &Value, array: &Array) -> Result<bool> {
    Ok(match key.view() {
        View::Str(string) => array.contains_key(KeyRef::normalized(string)),
        View::Int(int) => array.contains_key(int),
        View::Null => {
            let message =
                "Using null as the key parameter for array_key_exists() is deprecated, use an empty string instead";
            vm.raise(Level::DEPRECATED, message)?;
            array.contains_key("")
        }
        _ => array.contains_key(vm.to_key(key)?),
    })
}

#[php_function(pure)]
fn array_keys(
    vm: &mut Vm,
    array: &Array,
    #[optional] filter_value: Option<&Value>,
    #[default(false)] strict: bool,
) -> Result<Array> {
    let Some(needle) = filter_value else {
        return Ok(Array::list_of(array.len(), array.entries().map(|(key, _)| key.to_key().into())));
    };
    let mut keys = Array::new();
    for (key, value) in array {
        if Match::new(strict).test(vm, needle, &value)? {
            keys.push(key);
        }
    }
    Ok(keys)
}

#[php_function(pure)]
pub(crate) fn array_values(array: &Array) -> Array {
    if array.has_list_layout() {
        array.clone()
    } else {
        Array::list_of(array.len(), array.values().map(|value| value.copy_element()))
    }
}

#[php_function(pure, returns = "string|int|null")]
fn array_key_first(array: &Array) -> Option<Key> {
    array.keys().next()
}

#[php_function(pure, returns = "string|int|null")]
fn array_key_last(array: &Array) -> Option<Key> {
    array.keys().next_back()
}

#[php_function(pure)]
fn array_first(array: &Array) -> Option<Value> {
    array.values().next().map(|value| value.deref_value())
}

#[php_function(pure)]
fn array_last(array: &Array) -> Option<Value> {
    array.values().next_back().map(|value| value.deref_value())
}

#[php_function(pure)]
fn array_is_list(array: &Array) -> bool {
    array.is_list()
}

php_exports! {
    functions: in_array, array_search, array_key_exists, key_exists = array_key_exists, array_keys, array_values,
        array_key_first, array_key_last, array_first, array_last, array_is_list;
}
