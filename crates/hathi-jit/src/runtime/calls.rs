//! Built-ins that need no frame, and closures.

use std::cell::UnsafeCell;
use std::mem::ManuallyDrop;

use hathi_heap::{Array, Template, Value};
use hathi_vm::builtin::{Call, Outcome};
use hathi_vm::tier::MOST_PLAIN_ARGUMENTS;
use hathi_vm::{ClassRef, FunctionRef, Vm};

use super::lent;

/// What one site passes to a pure built-in. It runs no PHP code, so no site is ever in use twice at once.
#[repr(C)]
pub struct PureCall {
    /// Lent arguments, and then `$this`.
    pub values: [ManuallyDrop<Value>; MOST_PLAIN_ARGUMENTS + 1],
    pub call: Call<'static>,
}

impl PureCall {
    /// Its call points into it, so it stays where it is made.
    pub fn new(count: usize) -> Box<UnsafeCell<PureCall>> {
        let call = Call { args: &[], this: const { &Value::UNDEF }, class: None, named: None };
        let site = Box::new(UnsafeCell::new(PureCall { values: [const { ManuallyDrop::new(Value::UNDEF) }; _], call }));
        // SAFETY: the values lie in the same box as the call, and only compiled code writes them, between calls.
        unsafe {
            let values = (&raw const (*site.get()).values).cast::<Value>();
            ((*site.get()).call.args, (*site.get()).call.this) =
                (std::slice::from_raw_parts(values, count), &*values.add(count));
        }
        site
    }
}

/// Drops the outcome of a built-in that is to be run again, with a frame.
pub extern "C" fn discard(outcome: Outcome) {
    drop(outcome.into_result());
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
