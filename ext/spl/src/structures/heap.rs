//! Binary heaps and the priority queue.

use std::cell::RefMut;
use std::cmp::Ordering;

use hathi_vm::prelude::*;

use super::{debug_info, field, restore_members};
use crate::exceptions::runtime;

const DATA: i64 = 1;
const PRIORITY: i64 = 2;
const BOTH: i64 = 3;

#[derive(Default, Trace)]
struct Heap {
    /// What is compared, in heap order.
    keys: Vec<Slot>,
    /// In a priority queue, the value of each key.
    values: Vec<Slot>,
    /// What a priority queue hands out, unless it is just the data.
    extract_flags: Option<i64>,
    /// Whether it has ever had a key that is no integer.
    has_other_keys: bool,
    is_corrupted: bool,
    /// Set while `compare` may be running.
    is_locked: bool,
    /// Known once anything has been compared.
    #[trace(skip)]
    order: Option<Order>,
}

#[derive(Clone, Copy)]
enum Order {
    Largest,
    Smallest,
    Overridden(&'static FunctionRef),
}

impl Heap {
    #[inline]
    fn check_intact(&self) -> Result<()> {
        if self.is_corrupted {
            Err(runtime("Heap is corrupted, heap properties are no longer ensured."))
        } else {
            Ok(())
        }
    }

    #[inline]
    fn check_writable(&self) -> Result<()> {
        self.check_intact()?;
        if self.is_locked { Err(runtime("Heap cannot be changed when it is already being modified.")) } else { Ok(()) }
    }

    #[inline(always)]
    fn swap(&mut self, first: usize, second: usize) {
        self.keys.swap(first, second);
        if !self.values.is_empty() {
            self.values.swap(first, second);
        }
    }

    #[inline(always)]
    fn entry(&self, index: usize, flags: i64) -> Option<Value> {
        let key = self.keys.get(index)?;
        Some(match (self.values.get(index), flags) {
            (Some(value), DATA) => value.get(),
            (Some(value), BOTH) => record! { "data" => value.get(), "priority" => key.get() }.into(),
            _ => key.get(),
        })
    }

    fn flags(&self) -> i64 {
        self.extract_flags.unwrap_or(DATA)
    }

    fn first(&self) -> Option<Value> {
        self.entry(0, self.flags())
    }

    fn entries(&self) -> Value {
        (0..self.keys.len()).filter_map(|index| self.entry(index, BOTH)).collect::<Array>().into()
    }
}

/// A heap while its order is being restored.
struct Sifter<'a> {
    vm: &'a mut Vm,
    object: &'a Object,
    order: Order,
    /// Given up while PHP code may run.
    heap: Option<RefMut<'a, Heap>>,
}

/// A heap whose order can be restored.
trait Sift {
    fn heap(&mut self) -> &mut Heap;

    /// The greater element belongs nearer the top.
    fn compare(&mut self, first: usize, second: usize) -> Result<Ordering>;

    #[inline(always)]
    fn restore(&mut self, change: Change) -> Result<()> {
        let length = self.heap().keys.len();
        let mut index = if change == Change::Added { length - 1 } else { 0 };
        while change == Change::Added && index > 0 && self.compare((index - 1) / 2, index)?.is_lt() {
            self.heap().swap((index - 1) / 2, index);
            index = (index - 1) / 2;
        }
        while change == Change::TopReplaced && 2 * index + 1 < length {
            let mut child = 2 * index + 1;
            child += usize::from(child + 1 < length && self.compare(child + 1, child)?.is_gt());
            if !self.compare(index, child)?.is_lt() {
                break;
            }
            self.heap().swap(index, child);
            index = child;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Added,
    TopReplaced,
}

/// A heap of integers in a built-in order, with the bits to flip in each so that the largest belongs at the top.
struct Integers<'a>(&'a mut Heap, i64);

impl Sift for Integers<'_> {
    #[inline(always)]
    fn heap(&mut self) -> &mut Heap {
        self.0
    }

    #[inline(always)]
    fn compare(&mut self, first: usize, second: usize) -> Result<Ordering> {
        let key = |index: usize| self.0.keys[index].peek().payload() as i64 ^ self.1;
        Ok(key(first).cmp(&key(second)))
    }
}

impl Sift for Sifter<'_> {
    #[inline]
    fn heap(&mut self) -> &mut Heap {
        self.heap.get_or_insert_with(|| self.object.state_mut())
    }

    fn compare(&mut self, first: usize, second: usize) -> Result<Ordering> {
        let [first, second] = [first, second].map(|index| self.heap().keys[index].get());
        match (Number::of(&first), Number::of(&second), self.order) {
            (Some(first), Some(second), Order::Largest) => return Ok(first.compare(second)),
            (Some(first), Some(second), Order::Smallest) => return Ok(second.compare(first)),
            _ => {}
        }
        self.heap = None;
        match self.order {
            Order::Largest => self.vm.compare(&first, &second),
            Order::Smallest => self.vm.compare(&second, &first),
            Order::Overridden(method) => {
                let result = self.vm.call_on(self.object, method, [first, second])?;
                Ok(self.vm.to_int(&result)?.cmp(&0))
            }
        }
    }
}

#[inline(always)]
fn sift<'a>(vm: &'a mut Vm, object: &'a Object, mut heap: RefMut<'a, Heap>, change: Change) -> Result<()> {
    let class = vm.class_of(object);
    let order = *heap.order.get_or_insert_with(|| match class.methods.get_str(&name!("compare")) {
        Some(method) if method.builtin.is_none() => Order::Overridden(method),
        Some(method) if method.scope.is_some_and(|scope| scope.name == "SplMinHeap") => Order::Smallest,
        _ => Order::Largest,
    });
    match order {
        Order::Largest if !heap.has_other_keys => return Integers(&mut heap, 0).restore(change),
        Order::Smallest if !heap.has_other_keys => return Integers(&mut heap, -1).restore(change),
        _ => heap.is_locked = true,
    }
    let outcome = Sifter { vm, object, order, heap: Some(heap) }.restore(change);
    let mut heap = object.state_mut::<Heap>();
    (heap.is_locked, heap.is_corrupted) = (false, outcome.is_err());
    outcome
}

fn insert(vm: &mut Vm, object: &Object, key: &Value, value: Option<&Value>) -> Result<bool> {
    let mut heap = object.state_mut::<Heap>();
    heap.check_writable()?;
    heap.has_other_keys |= key.as_int().is_none();
    let Heap { keys, values, .. } = &mut *heap;
    for (slots, added) in [(keys, Some(key)), (values, value)] {
        if let Some(added) = added {
            slots.reserve(if slots.is_empty() { 16 } else { 1 });
            slots.push(Slot::new(added));
        }
    }
    sift(vm, object, heap, Change::Added).map(|()| true)
}

fn remove_top(vm: &mut Vm, object: &Object) -> Result<Option<Value>> {
    let mut heap = object.state_mut::<Heap>();
    heap.check_writable()?;
    let Some(top) = heap.first() else { return Ok(None) };
    top.rescue();
    heap.keys.swap_remove(0);
    if !heap.values.is_empty() {
        heap.values.swap_remove(0);
    }
    sift(vm, object, heap, Change::TopReplaced).map(|()| Some(top))
}

fn unserialize(vm: &mut Vm, object: &Object, data: &Array, is_queue: bool) -> Result<()> {
    object.state::<Heap>().check_writable()?;
    let class = vm.class_of(object);
    let invalid = || Error::exception("Exception", format!("Invalid serialization data for {class} object"));
    let (members, state) = field(data, 0, Value::into_array)
        .zip(field(data, 1, Value::into_array))
        .filter(|_| data.len() == 2)
        .ok_or_else(invalid)?;
    let flags = state
        .get("flags")
        .and_then(|flags| flags.as_int())
        .filter(|flags| if is_queue { flags & BOTH != 0 } else { *flags == 0 });
    let elements = state.get("heap_elements").and_then(|elements| elements.deref_value().into_array());
    let (flags, elements) = flags.zip(elements).ok_or_else(invalid)?;
    restore_members(vm, object, &members)?;
    object.state_mut::<Heap>().extract_flags = is_queue.then_some(flags & BOTH);
    for element in elements.values().map(|element| element.deref_value()) {
        let part = |name| element.as_array()?.get(name).map(|part| part.deref_value());
        match part("priority").zip(part("data")) {
            _ if !is_queue => insert(vm, object, &element, None)?,
            Some((priority, value)) => insert(vm, object, &priority, Some(&value))?,
            None => return Err(invalid()),
        };
    }
    Ok(())
}

/// Declares a class with the methods that heaps and priority queues share.
macro_rules! heap_class {
    ($name:ident, $is_queue:literal, [$($options:tt)*], { $($own:tt)* }) => {
        struct $name;

        #[php_class(state = Heap, implements = "Countable, Iterator", tentative, $($options)*)]
        impl $name {
            $($own)*

            fn extract(vm: &mut Vm, this: &Object) -> Result<Value> {
                remove_top(vm, this)?.ok_or_else(|| runtime("Can't extract from an empty heap"))
            }

            #[php(pure)]
            fn top(this: &Object) -> Result<Value> {
                let heap = this.state::<Heap>();
                heap.check_intact()?;
                heap.first().ok_or_else(|| runtime("Can't peek at an empty heap"))
            }

            #[php(pure)]
            fn count(this: &Object) -> usize {
                this.state::<Heap>().keys.len()
            }

            #[php(pure)]
            fn is_empty(this: &Object) -> bool {
                Self::count(this) == 0
            }

            /// Iterating takes elements out, so there is nothing to go back to.
            fn rewind(_this: &Object) {
            }

            fn current(this: &Object) -> Value {
                this.state::<Heap>().first().into()
            }

            fn key(this: &Object) -> i64 {
                Self::count(this) as i64 - 1
            }

            fn next(vm: &mut Vm, this: &Object) -> Result<()> {
                remove_top(vm, this).map(drop)
            }

            fn valid(this: &Object) -> bool {
                Self::count(this) > 0
            }

            #[php(returns = "true")]
            fn recover_from_corruption(this: &Object) -> bool {
                this.state_mut::<Heap>().is_corrupted = false;
                true
            }

            fn is_corrupted(this: &Object) -> bool {
                this.state::<Heap>().is_corrupted
            }

            #[php(name = "__debugInfo")]
            fn debug_info(vm: &mut Vm, this: &Object) -> Result<Array> {
                let heap = this.state::<Heap>();
                let flags = if $is_queue { heap.flags() } else { 0 };
                let state = [("flags", flags.into()), ("isCorrupted", heap.is_corrupted.into()), ("heap", heap.entries())];
                drop(heap);
                debug_info(vm, this, stringify!($name), state)
            }

            fn __serialize(vm: &mut Vm, this: &Object) -> Result<Array> {
                let members = vm.stored_properties(this);
                let heap = this.state::<Heap>();
                heap.check_intact()?;
                if heap.is_locked {
                    return Err(runtime("Cannot serialize heap while it is being modified."));
                }
                let flags = Value::from(if $is_queue { heap.flags() } else { 0 });
                let state = Array::from_iter([(Key::from("flags"), flags), (Key::from("heap_elements"), heap.entries())]);
                Ok(Array::from_iter([Value::from(members), state.into()]))
            }

            fn __unserialize(vm: &mut Vm, this: &Object, data: &Array) -> Result<()> {
                unserialize(vm, this, data, $is_queue)
            }

            #[php(hook)]
            fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
                let original = original.state::<Heap>();
                let [keys, values] = [&original.keys, &original.values].map(|slots| slots.iter().map(|slot| Slot::new(slot.get())).collect());
                *copy.state_mut::<Heap>() = Heap { keys, values, is_locked: false, ..*original };
                Ok(())
            }
        }
    };
}

heap_class!(SplHeap, false, [abstract], {
    #[php(returns = "true")]
    fn insert(vm: &mut Vm, this: &Object, value: &Value) -> Result<bool> {
        insert(vm, this, value, None)
    }

    #[php(protected)]
    fn compare(this: &Object, value1: &Value, value2: &Value) -> i64;
});

heap_class!(SplPriorityQueue, true, [], {
    const EXTR_BOTH: i64 = BOTH;
    const EXTR_PRIORITY: i64 = PRIORITY;
    const EXTR_DATA: i64 = DATA;

    fn compare(vm: &mut Vm, this: &Object, priority1: &Value, priority2: &Value) -> Result<i64> {
        SplMaxHeap::compare(vm, this, priority1, priority2)
    }

    #[php(returns = "true")]
    fn insert(vm: &mut Vm, this: &Object, value: &Value, priority: &Value) -> Result<bool> {
        insert(vm, this, priority, Some(value))
    }

    fn set_extract_flags(this: &Object, flags: i64) -> Result<i64> {
        if flags & BOTH == 0 {
            return Err(runtime("Must specify at least one extract flag"));
        }
        Ok(*this.state_mut::<Heap>().extract_flags.insert(flags & BOTH))
    }

    fn get_extract_flags(this: &Object) -> i64 {
        this.state::<Heap>().flags()
    }
});

struct SplMinHeap;

#[php_class(stateless, extends = "SplHeap", tentative)]
impl SplMinHeap {
    #[php(protected)]
    fn compare(vm: &mut Vm, this: &Object, value1: &Value, value2: &Value) -> Result<i64> {
        SplMaxHeap::compare(vm, this, value2, value1)
    }
}

struct SplMaxHeap;

#[php_class(stateless, extends = "SplHeap", tentative)]
impl SplMaxHeap {
    #[php(protected)]
    fn compare(vm: &mut Vm, _this: &Object, value1: &Value, value2: &Value) -> Result<i64> {
        Ok(vm.compare(value1, value2)? as i64)
    }
}

php_exports! {
    classes: SplHeap, SplMinHeap, SplMaxHeap, SplPriorityQueue;
}
