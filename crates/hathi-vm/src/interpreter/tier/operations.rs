//! Operations that run PHP code, for compiled code that has their operands at hand and its frames written out.
//!
//! Each does what the general executor does, without decoding the instruction.

use std::mem::ManuallyDrop;

use hathi_bytecode::Fetch;
use hathi_heap::{Object, Str, Value};

use super::{Access, PropertySite, Returned};
use crate::frame::Frame;
use crate::interpreter::Next;
use crate::iterate::Wanted;
use crate::{FunctionRef, Vm};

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
    vm.stack.current = frame;
    let (epoch, getter) = (vm.tier.epoch, &vm.class_of(&object).magic.get);
    let result = (*mode == Fetch::Read && site.access(vm, &object, &name).slot == Access::DYNAMIC)
        .then(|| vm.overload(&object, getter, &name, || [Value::from(&name)]))
        .flatten()
        .unwrap_or_else(|| vm.read_property(&object, &name, *mode, vm.stack.frame().function().scope));
    drop((object, name));
    vm.return_to_compiled(result, 0, epoch)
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
    vm.stack.current = frame;
    let value = ManuallyDrop::into_inner(crate::interpreter::lend(value));
    let (epoch, setter) = (vm.tier.epoch, &vm.class_of(&object).magic.set);
    let result = (site.access(vm, &object, &name).slot == Access::DYNAMIC)
        .then(|| vm.overload(&object, setter, &name, || [Value::from(&name), value.clone()]))
        .flatten()
        .unwrap_or_else(|| vm.write_property(&object, &name, value.clone(), vm.stack.frame().function().scope));
    let result = result.map(|_| Value::NULL);
    drop((value, object, name));
    vm.return_to_compiled(result, 0, epoch)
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
