//! Built-ins that need no frame, and closures.

use std::mem::ManuallyDrop;

use hathi_heap::{Array, Template, Value};
use hathi_vm::builtin::{Call, Native};
use hathi_vm::tier::{Frame, Instruction};
use hathi_vm::{ClassRef, FunctionRef, Vm};

use super::{Pair, lent};

/// A call to a pure built-in, and the instruction of the unit's own frame that it is made under.
pub struct PureCall {
    pub native: Native,
    pub count: usize,
    pub pc: *mut Instruction,
}

pub unsafe extern "C" fn call_pure(frame: *mut Frame, vm: &mut Vm, call: &PureCall, arguments: *const Value) -> Pair {
    // SAFETY: the frame is the unit's, and that many lent values are there.
    unsafe {
        let args = std::slice::from_raw_parts(arguments, call.count);
        Pair::owned(vm.try_unobserved(
            frame,
            call.pc,
            call.native,
            &Call { args, this: const { &Value::UNDEF }, class: None, named: None },
        ))
    }
}

/// As [`call_pure`], with `$this` after the arguments.
pub unsafe extern "C" fn call_pure_method(
    frame: *mut Frame,
    vm: &mut Vm,
    call: &PureCall,
    arguments: *const Value,
) -> Pair {
    // SAFETY: as in `call_pure`.
    unsafe {
        let (args, this) = (std::slice::from_raw_parts(arguments, call.count), &*arguments.add(call.count));
        let class = this.as_object().map(|this| vm.class_of(this));
        Pair::owned(vm.try_unobserved(frame, call.pc, call.native, &Call { args, this, class, named: None }))
    }
}

/// What a `MakeClosure` makes each time.
pub struct ClosureSite {
    pub template: &'static Template,
    pub function: FunctionRef,
}

/// Copies the captured values, and `$this` or else the called class from the start of a header.
pub unsafe extern "C" fn make_closure(
    vm: &Vm,
    site: &ClosureSite,
    captured: *const Value,
    this: u64,
    this_tag: u64,
) -> u64 {
    // SAFETY: the module's contract; a lent value is there for each capture, and a header has an object, a class or null.
    let (captured, object, called) = unsafe {
        let object = lent(this, this_tag);
        let called: Option<ClassRef> = match object.as_object() {
            Some(object) => Some(vm.class_of(object)),
            None => std::ptr::with_exposed_provenance::<hathi_vm::Class>(this as usize).as_ref(),
        };
        (std::slice::from_raw_parts(captured, site.function.decl.captures.len()), object, called)
    };
    let captured = Array::list(captured.len(), |index| captured[index].clone());
    let closure = hathi_vm::classes::Closure::make(site.template, &site.function, object.as_object(), called, captured);
    ManuallyDrop::new(Value::from(closure)).payload()
}

/// Gives a count of the reference of a closure's `static` variable, or null.
pub extern "C" fn closure_static(closure: ManuallyDrop<hathi_heap::Object>, index: u32) -> u64 {
    hathi_vm::classes::Closure::static_variable(&closure, index).map_or(0, |reference| reference.into_raw().0)
}

pub extern "C" fn spreads_plainly(list: ManuallyDrop<Array>, function: &hathi_vm::Function) -> u64 {
    hathi_vm::tier::spreads_plainly(&list, function).into()
}
