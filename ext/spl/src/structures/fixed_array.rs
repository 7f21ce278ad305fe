//! `SplFixedArray`.

use hathi_vm::builtin::OBSOLETE;
use hathi_vm::classes::{FixedItems, InternalIterator, Walk};
use hathi_vm::prelude::*;

use super::restore_members;
use crate::exceptions::out_of_bounds;

struct SplFixedArray;

#[inline]
fn index_of(vm: &mut Vm, offset: &Value) -> Result<i64> {
    offset.as_int().map_or_else(|| converted_index(vm, offset), Ok)
}

#[cold]
fn converted_index(vm: &mut Vm, offset: &Value) -> Result<i64> {
    let number = match offset.view() {
        View::Str(text) => hathi_heap::integer_key(text),
        View::Null => return Err(Error::error("[] operator not supported for SplFixedArray")),
        View::Float(_) | View::Bool(_) | View::Resource(_) => vm.to_key(offset)?.as_int(),
        _ => None,
    };
    number.ok_or_else(|| {
        Error::type_error(format!("Cannot access offset of type {} on SplFixedArray", vm.type_name(offset)))
    })
}

/// The index that an offset stands for, if the array has it.
#[inline]
fn valid_index(vm: &mut Vm, array: &Object, offset: &Value) -> Result<i64> {
    let index = Some(index_of(vm, offset)?).filter(|&index| (index as u64) < SplFixedArray::count(array) as u64);
    index.ok_or_else(|| out_of_bounds("Index invalid or out of range"))
}

fn resize(array: &Object, size: i64) -> Result<()> {
    let size = usize::try_from(size).map_err(|_| Error::argument(1, "must be greater than or equal to 0"))?;
    let len = SplFixedArray::count(array);
    if len == 0 {
        return Array::try_list(size, |_| Value::NULL).map(|items| fill(array, items)).map_err(Into::into);
    }
    hathi_heap::memory::check(size.saturating_sub(len).saturating_mul(size_of::<Slot>()))?;
    FixedItems::change(array, |items| items.splice_list(size.min(len)..len, size.saturating_sub(len)));
    Ok(())
}

fn fill(array: &Object, items: Array) {
    FixedItems::change(array, |own| *own = items);
}

#[php_class(state = FixedItems, implements = "IteratorAggregate, ArrayAccess, Countable, JsonSerializable", tentative)]
impl SplFixedArray {
    fn __construct(this: &Object, #[default(0)] size: i64) -> Result<()> {
        if size < 0 || Self::count(this) == 0 { resize(this, size) } else { Ok(()) }
    }

    #[php(deprecated(since = "8.4", note = OBSOLETE))]
    fn __wakeup(this: &Object) {
        if Self::count(this) == 0 {
            let members = this.with_dynamic_properties(std::mem::take);
            fill(this, members.values().map(|item| item.deref_value()).collect());
        }
    }

    #[php(firm)]
    fn __serialize(vm: &mut Vm, this: &Object) -> Result<Array> {
        let mut data = Self::to_array(this);
        vm.stored_properties(this).iter().for_each(|(name, value)| data.set(name, value.copy_element()));
        Ok(data)
    }

    #[php(firm)]
    fn __unserialize(vm: &mut Vm, this: &Object, data: &Array) -> Result<()> {
        if Self::count(this) > 0 {
            return Ok(());
        }
        fill(this, data.iter().filter(|(key, _)| key.as_int().is_some()).map(|(_, item)| item.deref_value()).collect());
        restore_members(
            vm,
            this,
            &data
                .iter()
                .filter(|(key, _)| key.as_str().is_some())
                .map(|(key, value)| (key, value.to_value()))
                .collect(),
        )
    }

    #[php(pure, alias = "getSize")]
    fn count(this: &Object) -> usize {
        FixedItems::read(this, Array::len)
    }

    fn to_array(this: &Object) -> Array {
        FixedItems::read(this, Array::clone)
    }

    #[php(returns = "SplFixedArray")]
    fn from_array(vm: &mut Vm, array: &Array, #[default(true)] preserve_keys: bool) -> Result<Object> {
        let indices = array.keys().zip(0..).map(|(key, position)| {
            if preserve_keys { key.as_int().filter(|&index| index >= 0) } else { Some(position) }
        });
        let invalid = |message| Error::exception("InvalidArgumentException", message);
        let indices = indices
            .collect::<Option<Vec<i64>>>()
            .ok_or_else(|| invalid("array must contain only positive integer keys"))?;
        let size = indices
            .iter()
            .max()
            .map_or(Some(0), |last| last.checked_add(1))
            .ok_or_else(|| invalid("integer overflow detected"))?;
        let class = vm.builtin_class("SplFixedArray");
        let fixed = vm.instantiate(class)?;
        resize(&fixed, size)?;
        for (index, value) in indices.into_iter().zip(array.values()) {
            FixedItems::change(&fixed, |items| items.set(index, value.deref_value()));
        }
        Ok(fixed)
    }

    #[php(returns = "true")]
    fn set_size(this: &Object, size: i64) -> Result<bool> {
        resize(this, size).map(|()| true)
    }

    #[php(pure)]
    fn offset_exists(vm: &mut Vm, this: &Object, #[ty("")] index: &Value) -> Result<bool> {
        let index = index_of(vm, index)?;
        Ok(FixedItems::read(this, |items| items.get_in_list(index).is_some_and(|item| !item.is_null())))
    }

    #[php(hook)]
    fn has_element(vm: &mut Vm, this: &Object, index: &Value) -> Result<bool> {
        Self::offset_exists(vm, this, index)
    }

    #[php(pure)]
    fn offset_get(vm: &mut Vm, this: &Object, #[ty("")] index: &Value) -> Result<Value> {
        let index = valid_index(vm, this, index)?;
        Ok(FixedItems::read(this, |items| items.get_in_list(index).map(|item| item.to_value()).into()))
    }

    #[php(pure)]
    fn offset_set(vm: &mut Vm, this: &Object, #[ty("")] index: &Value, value: &Value) -> Result<()> {
        valid_index(vm, this, index).map(|index| FixedItems::change(this, |items| items.set(index, value.clone())))
    }

    fn offset_unset(vm: &mut Vm, this: &Object, #[ty("")] index: &Value) -> Result<()> {
        Self::offset_set(vm, this, index, &Value::NULL)
    }

    #[php(firm, returns = "Iterator")]
    fn get_iterator(vm: &mut Vm, this: &Object) -> Result<Object> {
        InternalIterator::over(vm, this, &WALK)
    }

    #[php(firm)]
    fn json_serialize(this: &Object) -> Array {
        Self::to_array(this)
    }

    #[php(hook)]
    fn properties(_: &mut Vm, this: &Object, _: Purpose, properties: Array) -> Result<Array> {
        let mut shown = Self::to_array(this);
        properties.iter().for_each(|(name, value)| shown.set(name, value.copy_element()));
        Ok(shown)
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        fill(copy, Self::to_array(original));
        Ok(())
    }
}

static WALK: Walk = Walk {
    rewind: |_, _| Ok(0),
    next: |_, _, index| Ok(index + 1),
    key: |array, index| ((index as usize) < SplFixedArray::count(array)).then_some(Value::int(index as i64)),
    current: |vm, array, index| SplFixedArray::offset_get(vm, array, &Value::int(index as i64)),
};

php_exports! {
    classes: SplFixedArray;
}
