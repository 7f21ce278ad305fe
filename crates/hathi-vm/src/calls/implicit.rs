//! Stand-ins for methods that a program may call though nobody wrote them.

use std::rc::Rc;

use hathi_bytecode::HookKind;
use hathi_heap::{Object, Str, Value};

use crate::{Function, FunctionRef, Property, Result, Vm, php_exports, php_function};

pub(crate) struct Implicit {
    /// The constructor of a class that has none. It ignores positional arguments.
    pub constructor: FunctionRef,
    hooks: Vec<(&'static Property, HookKind, FunctionRef)>,
}

impl Implicit {
    pub fn new() -> Implicit {
        Implicit { constructor: Rc::new(Function::from_builtin(&EXPORTS.functions[0], None)), hooks: Vec::new() }
    }

    /// The hook of a plain property, as a subclass's hook calls it. It takes the property's name from its own.
    pub fn hook(&mut self, property: &'static Property, kind: HookKind) -> FunctionRef {
        if let Some((.., hook)) = self.hooks.iter().find(|known| std::ptr::eq(known.0, property) && known.1 == kind) {
            return hook.clone();
        }
        let def = &EXPORTS.functions[if kind == HookKind::Get { 1 } else { 2 }];
        let mut hook = Function::from_builtin(def, Some(property.class));
        hook.name = Str::new(&[b"$", &property.name[..], b"::", def.name.as_bytes()].concat());
        self.hooks.push((property, kind, Rc::new(hook)));
        self.hook(property, kind)
    }
}

#[php_function]
fn construct() {}

#[php_function]
fn get(vm: &mut Vm, this: &Object) -> Result<Value> {
    let name = hooked_name(vm);
    vm.get_property(this, &name)
}

#[php_function]
fn set(vm: &mut Vm, this: &Object, value: &Value) -> Result<Value> {
    let name = hooked_name(vm);
    vm.write_property(this, &name, value.clone(), vm.scope())
}

fn hooked_name(vm: &Vm) -> Str {
    Str::new(vm.stack.frame().function().hooked_property().unwrap_or_default())
}

php_exports! { functions: construct, get, set; }
