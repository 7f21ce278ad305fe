//! Built-ins that need no frame, and closures.

use std::cell::UnsafeCell;
use std::mem::{ManuallyDrop, MaybeUninit};

use hathi_heap::{Array, Object, Str, Template, Value};
use hathi_vm::builtin::{Call, Outcome};
use hathi_vm::tier::MOST_PLAIN_ARGUMENTS;
use hathi_vm::{ClassRef, FunctionRef, Vm};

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

/// The function of that name, which the VM keeps for as long as the program runs; or null.
pub extern "C" fn find_function(name: ManuallyDrop<Str>, vm: &mut Vm) -> *const hathi_vm::Function {
    vm.function_named(&name).as_ref().map_or(std::ptr::null(), std::rc::Rc::as_ptr)
}

/// What a `MakeClosure` makes each time.
pub struct ClosureSite {
    pub template: &'static Template,
    pub function: FunctionRef,
    /// Where code puts the fields of the closure that it is about to make.
    pub fields: Box<[UnsafeCell<MaybeUninit<Value>>]>,
}

impl ClosureSite {
    /// The fields before the captured values: `$this` or undefined, and the called class's address as an integer.
    pub const BOUND_FIELDS: usize = 2;

    pub fn new(template: &'static Template, function: FunctionRef) -> ClosureSite {
        let fields =
            (0..ClosureSite::BOUND_FIELDS + function.decl.captures.len()).map(|_| MaybeUninit::uninit().into());
        ClosureSite { template, fields: fields.collect(), function }
    }

    /// Makes the closure, whose id has been taken already. It asks for each field once.
    ///
    /// # Safety
    /// Without an object, the second field is a class or zero.
    #[inline(always)]
    pub unsafe fn make(&self, vm: &Vm, id: u32, mut field: impl FnMut(usize) -> Value) -> Object {
        let (this, class) = (field(0), field(1).payload());
        let called: Option<ClassRef> = match this.as_object() {
            Some(object) => Some(vm.class_of(object)),
            // SAFETY: the function's contract.
            None => unsafe { std::ptr::with_exposed_provenance::<hathi_vm::Class>(class as usize).as_ref() },
        };
        let captured = Array::list(self.function.decl.captures.len(), |index| field(ClosureSite::BOUND_FIELDS + index));
        hathi_heap::machine::give_back_id(id);
        hathi_vm::classes::Closure::make(self.template, &self.function, this.as_object(), called, captured)
    }
}

/// Takes over the values in the site's fields.
pub unsafe extern "C" fn make_closure(vm: &Vm, site: &ClosureSite, id: u32) -> Object {
    // SAFETY: the module's contract; the code has just stored every field.
    unsafe { site.make(vm, id, |index| (*site.fields[index].get()).assume_init_read()) }
}

/// Gives a count of the reference of a closure's `static` variable, or null.
pub extern "C" fn closure_static(closure: ManuallyDrop<Object>, index: u32) -> u64 {
    hathi_vm::classes::Closure::static_variable(&closure, index).map_or(0, |reference| reference.into_raw().0)
}

pub extern "C" fn spreads_plainly(list: ManuallyDrop<Array>, function: &hathi_vm::Function) -> u64 {
    hathi_vm::tier::spreads_plainly(&list, function).into()
}
