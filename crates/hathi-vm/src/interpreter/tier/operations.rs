//! Operations that run PHP code, for compiled code that has their operands at hand and its frames written out.
//!
//! Each does what the general executor does, without decoding the instruction.

use std::mem::ManuallyDrop;

use hathi_bytecode::Fetch;
use hathi_heap::{Object, Str, Value};
use smallvec::SmallVec;

use super::{Access, PropertySite, Returned};
use crate::frame::Frame;
use crate::interpreter::Next;
use crate::iterate::Wanted;
use crate::{FunctionRef, Result, Vm};

impl crate::Class {
    /// `offsetGet`, `offsetSet` and `offsetExists`, where an element's access is just that call.
    pub fn offset_methods(
        &'static self,
    ) -> Option<(&'static FunctionRef, &'static FunctionRef, Option<&'static FunctionRef>)> {
        let methods = self.protocols().array_access.as_ref()?;
        Some((
            &methods.get,
            &methods.set,
            Some(&methods.exists).filter(|exists| exists.builtin.is_none() || self.hooks.has_element.is_none()),
        ))
    }
}

impl Vm {
    /// Runs an operation of the innermost frame, and gives its result to compiled code.
    #[inline(always)]
    fn complete_for(&mut self, frame: *mut Frame, operation: impl FnOnce(&mut Vm) -> Result<Value>) -> Returned {
        self.stack.current = frame;
        let epoch = self.tier.epoch;
        let result = operation(self);
        self.return_to_compiled(result, 0, epoch)
    }
}

/// Takes over a value that compiled code has given up.
#[inline(always)]
fn take(value: &Value) -> Value {
    ManuallyDrop::into_inner(crate::interpreter::lend(value))
}

/// Completes the frame's instruction, which reads a property. It takes over the object and the name.
///
/// # Safety
/// The frame is the innermost.
pub unsafe extern "C" fn read_magic(
    frame: *mut Frame,
    vm: &mut Vm,
    object: Object,
    name: Str,
    site: &PropertySite,
    mode: &Fetch,
) -> Returned {
    vm.complete_for(frame, move |vm| {
        let getter = &vm.class_of(&object).magic.get;
        (getter.is_some() && *mode == Fetch::Read && site.access(vm, &object, &name).slot == Access::DYNAMIC)
            .then(|| vm.overload(&object, getter, &name, || [Value::from(&name)]))
            .flatten()
            .unwrap_or_else(|| {
                vm.read_property(&object, &name, *mode, vm.stack.frame().function().scope).map(Value::unref)
            })
    })
}

/// Completes the frame's instruction, which assigns a property and has no result. It takes over the object, the name and the value.
///
/// # Safety
/// The frame is the innermost, and the value is one to take.
pub unsafe extern "C" fn write_magic(
    frame: *mut Frame,
    vm: &mut Vm,
    object: Object,
    name: Str,
    site: &PropertySite,
    value: &Value,
) -> Returned {
    vm.complete_for(frame, move |vm| {
        // Locals are dropped last to first.
        let (name, object, value) = (name, object, take(value));
        let setter = &vm.class_of(&object).magic.set;
        (site.access(vm, &object, &name).slot == Access::DYNAMIC)
            .then(|| vm.overload(&object, setter, &name, || [Value::from(&name), value.clone()]))
            .flatten()
            .unwrap_or_else(|| vm.write_property(&object, &name, value.clone(), vm.stack.frame().function().scope))
            .map(|_| Value::NULL)
    })
}

/// Completes the frame's instruction, which turns so many values into one string. It takes them over.
///
/// # Safety
/// The frame is the innermost, and the values are ones to take.
pub unsafe extern "C" fn join_converted(frame: *mut Frame, vm: &mut Vm, parts: *const Value, count: usize) -> Returned {
    // SAFETY: the function's contract.
    let parts = unsafe { std::slice::from_raw_parts(parts, count) };
    vm.complete_for(frame, |vm| {
        if let [only] = parts {
            return vm.to_str(&take(only)).map(Value::from);
        }
        let mut parts: SmallVec<[Value; 8]> = parts.iter().map(take).collect();
        for part in parts.iter_mut().filter(|part| part.as_str().is_none()) {
            *part = vm.to_str(part)?.into();
        }
        crate::operators::join(parts.iter().filter_map(Value::as_str)).map(Value::from)
    })
}

/// One step of the frame's `foreach` over an object that is no generator. If there is an element, its value and its key go
/// to `found`, and the payload is not zero.
///
/// # Safety
/// The frame is the innermost, its instruction stores in no reference, and the loop's registers start at this offset.
pub unsafe extern "C" fn next_in_object(
    frame: *mut Frame,
    vm: &mut Vm,
    iterator: usize,
    wants_key: bool,
    found: *mut Value,
) -> Returned {
    vm.stack.current = frame;
    let register = |vm: &Vm, index| vm.stack.current.wrapping_byte_add(iterator).cast::<Value>().wrapping_add(index);
    // SAFETY: the function's contract; the loop keeps its subject while it takes a step.
    let (subject, mut position) =
        unsafe { (crate::interpreter::lend(&*register(vm, 0)), (*register(vm, 1)).payload() as usize) };
    let epoch = vm.tier.epoch;
    let element = vm.next_element(&subject, &mut position, Wanted { key: wants_key, reference: false });
    // SAFETY: as above.
    unsafe { register(vm, 1).write(position.into()) };
    match element {
        Ok(element) if epoch == vm.tier.epoch => {
            let is_there = element.is_some();
            // SAFETY: there is room for two values.
            element.into_iter().for_each(|(key, value)| unsafe {
                found.write(value);
                found.add(1).write(key);
            });
            Returned::new(is_there.into(), hathi_heap::Tag::Int, vm.stack.current)
        }
        outcome => {
            let hathi_bytecode::Op::IterNext { value, key, body, .. } = *vm.stack.frame().op() else {
                unreachable!("a loop takes the step")
            };
            let outcome = outcome
                .and_then(|element| element.map_or(Ok(Next::Advance), |element| vm.deliver(element, value, key, body)));
            vm.abandon(outcome)
        }
    }
}
