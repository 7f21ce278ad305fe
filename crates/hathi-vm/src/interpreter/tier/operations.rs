//! Operations that run PHP code, for compiled code that has their operands at hand and its frames written out.
//!
//! Each does what the general executor does, without decoding the instruction.

use std::mem::ManuallyDrop;

use hathi_bytecode::Fetch;
use hathi_heap::{Object, Str, Value};

use super::Returned;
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

    pub fn is_generator(&'static self) -> bool {
        matches!(self.protocols().iteration, crate::objects::Iteration::Generator)
    }
}

/// Completes the frame's instruction, which reads a property. It takes over the object.
///
/// # Safety
/// The frame is the innermost.
pub unsafe extern "C" fn read_magic(
    frame: *mut Frame,
    vm: &mut Vm,
    object: Object,
    name: ManuallyDrop<Str>,
    mode: &Fetch,
) -> Returned {
    vm.stack.current = frame;
    let (epoch, scope) = (vm.tier.epoch, vm.stack.frame().function().scope);
    let result = vm.read_property(&object, &name, *mode, scope);
    drop(object);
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
