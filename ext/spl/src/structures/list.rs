//! `SplDoublyLinkedList` and its subclasses, on a ring buffer.

use std::collections::VecDeque;

use hathi_vm::prelude::*;

use super::{debug_info, field, ill_typed_data, restore_members, serial};
use crate::exceptions::runtime;

const DELETE: i64 = 1;
const LIFO: i64 = 2;
/// Set in stacks and queues, whose direction cannot change.
const FIXED: i64 = 4;

#[derive(Default, Trace)]
struct List {
    items: VecDeque<Slot>,
    /// `None` until it is set: the class then decides.
    flags: Option<i64>,
    /// The index of the element being iterated over, which is `None` before a rewind and past either end.
    current: Option<usize>,
    key: i64,
}

#[inline]
fn flags(vm: &mut Vm, list: &Object) -> i64 {
    let flags = list.state::<List>().flags;
    flags.unwrap_or_else(|| first_flags(vm, list))
}

#[cold]
fn first_flags(vm: &mut Vm, list: &Object) -> i64 {
    let class = vm.class_of(list);
    let [is_stack, is_queue] = ["SplStack", "SplQueue"].map(|name| class.is_a(vm.builtin_class(name)));
    *list.state_mut::<List>().flags.insert(if is_stack {
        FIXED | LIFO
    } else if is_queue {
        FIXED
    } else {
        0
    })
}

/// The index of an offset, which counts from the end in a stack.
fn index_of(vm: &mut Vm, list: &Object, offset: i64) -> Option<usize> {
    let (is_lifo, length) = (flags(vm, list) & LIFO != 0, list.state::<List>().items.len());
    let offset = usize::try_from(offset).ok().filter(|&offset| offset < length)?;
    Some(if is_lifo { length - 1 - offset } else { offset })
}

fn out_of_range() -> Error {
    Error::exception("OutOfRangeException", "is out of range").about_argument(1)
}

fn empty(action: &str) -> Error {
    runtime(format!("Can't {action} an empty datastructure"))
}

fn step(list: &Object, flags: i64) {
    let mut list = list.state_mut::<List>();
    let Some(current) = list.current else { return };
    let length = list.items.len();
    match (flags & LIFO != 0, flags & DELETE != 0) {
        (true, deletes) => {
            list.key -= 1;
            list.items.truncate(length.saturating_sub(deletes.into()));
            list.current = current.checked_sub(1).filter(|&index| index < list.items.len());
        }
        (false, true) => {
            list.items.pop_front();
            list.current = Some(current).filter(|&index| index + 1 < length);
        }
        (false, false) => {
            list.key += 1;
            list.current = Some(current + 1).filter(|&index| index < length);
        }
    }
}

#[php_class(name = "SplDoublyLinkedList", implements = "Iterator, Countable, ArrayAccess, Serializable", tentative)]
impl List {
    const IT_MODE_LIFO: i64 = LIFO;
    const IT_MODE_FIFO: i64 = 0;
    const IT_MODE_DELETE: i64 = DELETE;
    const IT_MODE_KEEP: i64 = 0;

    fn insert(&mut self, index: usize, value: &Value) {
        self.items.insert(index, Slot::new(value.clone()));
        self.current = self.current.map(|current| current + usize::from(index <= current));
    }

    /// An iteration that stood at the removed element ends.
    fn remove(&mut self, index: usize) -> Option<Value> {
        let removed = self.items.remove(index)?;
        self.current =
            self.current.filter(|&current| current != index).map(|current| current - usize::from(index < current));
        Some(removed.into_value())
    }

    fn add(vm: &mut Vm, this: &Object, index: i64, value: &Value) -> Result<()> {
        let length = this.state::<List>().items.len();
        let index = if index == length as i64 { length } else { index_of(vm, this, index).ok_or_else(out_of_range)? };
        this.state_mut::<List>().insert(index, value);
        Ok(())
    }

    #[php(pure)]
    fn pop(this: &Object) -> Result<Value> {
        let mut list = this.state_mut::<List>();
        let last = list.items.len().wrapping_sub(1);
        list.remove(last).ok_or_else(|| empty("pop from"))
    }

    #[php(pure)]
    fn shift(this: &Object) -> Result<Value> {
        this.state_mut::<List>().remove(0).ok_or_else(|| empty("shift from"))
    }

    #[php(pure)]
    fn push(this: &Object, value: &Value) {
        this.state_mut::<List>().items.push_back(Slot::new(value.clone()));
    }

    #[php(pure)]
    fn unshift(this: &Object, value: &Value) {
        this.state_mut::<List>().insert(0, value);
    }

    #[php(pure)]
    fn top(this: &Object) -> Result<Value> {
        this.state::<List>().items.back().map(Slot::get).ok_or_else(|| empty("peek at"))
    }

    #[php(pure)]
    fn bottom(this: &Object) -> Result<Value> {
        this.state::<List>().items.front().map(Slot::get).ok_or_else(|| empty("peek at"))
    }

    #[php(name = "__debugInfo")]
    fn debug_info(vm: &mut Vm, this: &Object) -> Result<Array> {
        let state = [("flags", flags(vm, this).into()), ("dllist", Self::to_array(this).into())];
        debug_info(vm, this, "SplDoublyLinkedList", state)
    }

    #[php(pure)]
    fn count(this: &Object) -> usize {
        this.state::<List>().items.len()
    }

    #[php(pure)]
    fn is_empty(this: &Object) -> bool {
        this.state::<List>().items.is_empty()
    }

    fn to_array(this: &Object) -> Array {
        this.state::<List>().items.iter().map(Slot::get).collect()
    }

    fn set_iterator_mode(vm: &mut Vm, this: &Object, mode: i64) -> Result<i64> {
        let old = flags(vm, this);
        if old & FIXED != 0 && old & LIFO != mode & LIFO {
            return Err(runtime("Iterators' LIFO/FIFO modes for SplStack/SplQueue objects are frozen"));
        }
        Ok(*this.state_mut::<List>().flags.insert(mode & (LIFO | DELETE) | old & FIXED))
    }

    #[php(pure)]
    fn get_iterator_mode(vm: &mut Vm, this: &Object) -> i64 {
        flags(vm, this)
    }

    #[php(pure)]
    fn offset_exists(vm: &mut Vm, this: &Object, index: i64) -> bool {
        index_of(vm, this, index).is_some()
    }

    #[php(pure)]
    fn offset_get(vm: &mut Vm, this: &Object, index: i64) -> Result<Value> {
        let index = index_of(vm, this, index).ok_or_else(out_of_range)?;
        Ok(this.state::<List>().items[index].get())
    }

    #[php(pure)]
    fn offset_set(vm: &mut Vm, this: &Object, index: Option<i64>, value: &Value) -> Result<()> {
        match index {
            Some(index) => {
                let index = index_of(vm, this, index).ok_or_else(out_of_range)?;
                this.state_mut::<List>().items[index].set(value.clone());
            }
            None => Self::push(this, value),
        }
        Ok(())
    }

    fn offset_unset(vm: &mut Vm, this: &Object, index: i64) -> Result<()> {
        let index = index_of(vm, this, index).ok_or_else(out_of_range)?;
        this.state_mut::<List>().remove(index);
        Ok(())
    }

    #[php(pure)]
    fn rewind(vm: &mut Vm, this: &Object) {
        let is_lifo = flags(vm, this) & LIFO != 0;
        let mut list = this.state_mut::<List>();
        list.key = if is_lifo { list.items.len() as i64 - 1 } else { 0 };
        list.current = (!list.items.is_empty()).then_some(list.key as usize);
    }

    fn current(this: &Object) -> Value {
        let list = this.state::<List>();
        list.current.and_then(|index| list.items.get(index)).map(Slot::get).into()
    }

    fn key(this: &Object) -> i64 {
        this.state::<List>().key
    }

    #[php(pure)]
    fn prev(vm: &mut Vm, this: &Object) {
        step(this, flags(vm, this) ^ LIFO);
    }

    #[php(pure)]
    fn next(vm: &mut Vm, this: &Object) {
        step(this, flags(vm, this));
    }

    fn valid(this: &Object) -> bool {
        this.state::<List>().current.is_some()
    }

    fn unserialize(vm: &mut Vm, this: &Object, data: &Str) -> Result<()> {
        serial::read(vm, data, |vm, reader| {
            let flags = reader.after(vm, "", |flags| flags.as_int())?;
            *this.state_mut::<List>() = List { flags: Some(flags), ..List::default() };
            while reader.at(":") {
                Self::push(this, &reader.after(vm, ":", Some)?);
            }
            Ok(())
        })
    }

    fn serialize(vm: &mut Vm, this: &Object) -> Result<Str> {
        let (flags, items) = (flags(vm, this), Self::to_array(this));
        serial::write(vm, [("", flags.into())].into_iter().chain(items.values().map(|item| (":", item.to_value()))))
    }

    fn __serialize(vm: &mut Vm, this: &Object) -> Result<Array> {
        Ok(Array::from_iter([
            Value::from(flags(vm, this)),
            Self::to_array(this).into(),
            vm.stored_properties(this).into(),
        ]))
    }

    fn __unserialize(vm: &mut Vm, this: &Object, data: &Array) -> Result<()> {
        let fields = (
            field(data, 0, |flags| flags.as_int()),
            field(data, 1, Value::into_array),
            field(data, 2, Value::into_array),
        );
        let (Some(flags), Some(items), Some(members)) = fields else { return Err(ill_typed_data()) };
        this.state_mut::<List>().flags = Some(flags);
        items.values().for_each(|item| Self::push(this, &item.deref_value()));
        restore_members(vm, this, &members)
    }

    /// Each loop has its own position: twice the steps taken, plus one if it goes backwards.
    #[php(hook)]
    fn step(vm: &mut Vm, this: &Object, position: &mut usize) -> Result<Option<(Value, Value)>> {
        let (flags, steps) = (flags(vm, this), *position / 2);
        let is_lifo = if steps == 0 { flags & LIFO != 0 } else { *position % 2 == 1 };
        let mut list = this.state_mut::<List>();
        let mut offset = steps;
        if flags & DELETE != 0 {
            let passed = if is_lifo { list.items.len().wrapping_sub(1) } else { 0 };
            (steps > 0).then(|| list.remove(passed));
            offset = 0;
        }
        *position = 2 * (steps + 1) + usize::from(is_lifo);
        let index = if is_lifo { list.items.len().wrapping_sub(offset + 1) } else { offset };
        Ok(list.items.get(index).map(|item| ((index as i64).into(), item.get())))
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        let original = original.state::<List>();
        let items = original.items.iter().map(|item| Slot::new(item.get())).collect();
        *copy.state_mut::<List>() =
            List { items, flags: original.flags, current: (!original.items.is_empty()).then_some(0), key: 0 };
        Ok(())
    }
}

struct SplQueue;

#[php_class(stateless, extends = "SplDoublyLinkedList", tentative)]
impl SplQueue {
    #[php(pure)]
    fn enqueue(this: &Object, value: &Value) {
        List::push(this, value);
    }

    #[php(pure)]
    fn dequeue(this: &Object) -> Result<Value> {
        List::shift(this)
    }
}

#[php_class(stateless, extends = "SplDoublyLinkedList")]
struct SplStack;

php_exports! {
    classes: List, SplQueue, SplStack;
}
