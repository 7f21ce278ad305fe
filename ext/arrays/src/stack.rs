//! Adding and removing elements in place.

use hathi_vm::builtin::index_occupied;
use hathi_vm::prelude::*;

use crate::slice::{Renumbered, span};

#[php_function(pure)]
fn array_push(#[ty("array")] array: &Ref, values: &[Value]) -> Result<usize> {
    let pushed = array.with_array(|array| values.iter().all(|value| array.push(value)).then_some(array.len()));
    pushed.flatten().ok_or_else(index_occupied)
}

#[php_function(pure)]
fn array_pop(#[ty("array")] array: &Ref) -> Option<Value> {
    array.with_array(Array::pop).flatten().map(Value::unref)
}

#[php_function(pure)]
fn array_shift(#[ty("array")] array: &Ref) -> Option<Value> {
    array.with_array(Array::shift).flatten().map(Value::unref)
}

#[php_function(pure)]
fn array_unshift(#[ty("array")] array: &Ref, values: &[Value]) -> usize {
    let unshift = |array: &mut Array| {
        splice(array, 0..0, values.iter().cloned());
        array.len()
    };
    array.with_array(unshift).unwrap_or(0)
}

#[php_function]
fn array_splice(
    vm: &mut Vm,
    #[ty("array")] array: &Ref,
    offset: i64,
    #[default(null)] length: Option<i64>,
    #[default([])] replacement: &Value,
) -> Result<Array> {
    let replacement = vm.to_array(replacement)?;
    let inserted = replacement.values().map(|value| value.copy_element());
    Ok(array.with_array(|array| splice(array, span(array.len(), offset, length), inserted)).unwrap_or_default())
}

/// Replaces a range of elements, renumbering integer keys, and returns those that it removed.
fn splice(array: &mut Array, range: std::ops::Range<usize>, inserted: impl ExactSizeIterator<Item = Value>) -> Array {
    if let Some(removed) = array.splice_list(range.clone(), inserted.len()) {
        (range.start as i64..).zip(inserted).for_each(|(index, value)| array.set(index, value));
        return removed;
    }
    let added = inserted.len();
    let (mut kept, mut removed) = (Array::with_capacity(array.len() - range.len() + added), Array::new());
    let mut entries = array.iter();
    kept.append_renumbered(entries.by_ref().take(range.start));
    removed.append_renumbered(entries.by_ref().take(range.len()));
    kept.extend(inserted);
    kept.append_renumbered(entries);
    array.replace_keeping_cursors(kept, |before| match before {
        _ if before < range.start => before,
        _ => before.max(range.end) - range.len() + added,
    });
    removed
}

php_exports! {
    functions: array_push, array_pop, array_shift, array_unshift, array_splice;
}
