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
    #[inline(always)]
    fn find(self, vm: &mut Vm, needle: &Value, haystack: &Array) -> Result<Option<usize>> {
        match haystack.packed() {
            Some(slots) => self.find_plainly(needle, slots.iter().map(Slot::peek)),
            None => self.find_plainly(needle, haystack.values()),
        }
        .map_or_else(
            |passed| if passed == haystack.len() { Ok(None) } else { self.find_after(vm, needle, haystack, passed) },
            |index| Ok(Some(index)),
        )
    }

    /// Searches for as long as the values have the needle's type, and fails with how many that were.
    #[inline(always)]
    fn find_plainly<'a>(self, needle: &Value, values: impl ExactSizeIterator<Item = Peek<'a>>) -> Result<usize, usize> {
        let len = values.len();
        if let Some(int) = needle.as_int() {
            let other = values.enumerate().find(|(_, value)| value.as_int().is_none_or(|other| other == int));
            return other.map_or(Err(len), |(index, value)| value.as_int().map(|_| index).ok_or(index));
        }
        // A string that is not numeric equals another only byte for byte, however they are compared.
        let is_word = |text: &&Str| matches!(self, Self::Strict) || hathi_ops::numeric(text).is_none();
        let word = needle.as_str().filter(is_word).ok_or(0_usize)?;
        let (length, first) = (word.len(), word.first().copied());
        for (index, value) in values.enumerate() {
            let text = value.as_str().ok_or(index)?;
            if text.len() == length && text.first().copied() == first && text == word {
                return Ok(index);
            }
        }
        Err(len)
    }

    #[inline(never)]
    fn find_after(self, vm: &mut Vm, needle: &Value, haystack: &Array, passed: usize) -> Result<Option<usize>> {
        for (index, value) in haystack.values().enumerate().skip(passed) {
            if self.test(vm, needle, &value)? {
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
        return Ok(array.key_list());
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
    if array.has_list_layout() { array.clone() } else { array.value_list() }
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
