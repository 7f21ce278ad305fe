//! The classes of the `date` extension.

pub mod date_time;
pub mod errors;
pub mod interval;
pub mod period;
pub mod procedural;
pub mod time_zone;

use hathi_vm::prelude::*;

/// The error for using an object whose subclass did not call the parent constructor.
#[cold]
fn uninitialized(vm: &Vm, object: &Object) -> Error {
    let class = vm.class_of(object);
    let inheriting = match class.lineage().find(|ancestor| ancestor.builtin.is_some()) {
        Some(builtin) if builtin != class => format!(" (inheriting {builtin})"),
        _ => String::new(),
    };
    never_constructed(&format!("{class}{inheriting}"))
}

fn never_constructed(class: &str) -> Error {
    let complaint = "has not been correctly initialized by calling parent::__construct() in its constructor";
    Error::exception("DateObjectError", format!("Object of type {class} {complaint}"))
}

/// `state`, followed by the object's ordinary properties.
fn serialized(vm: &Vm, object: &Object, mut state: Array) -> Array {
    for (name, value) in vm.stored_properties(object).iter() {
        state.add(name, value);
    }
    state
}

/// Sets the properties in `data` that are not among the class's `own`.
fn restore_properties(vm: &mut Vm, object: &Object, data: &Array, own: &[&str]) -> Result<()> {
    for (name, value) in data.iter() {
        let Key::Str(name) = name else { continue };
        let slot = vm.class_of(object).slots.iter().position(|property| property.mangled == name);
        match slot {
            _ if own.iter().any(|own| name == *own) => {}
            Some(slot) if name.starts_with(b"\0") => object.set(slot as u32, value.deref_value()),
            None if name.starts_with(b"\0") => {}
            _ => vm.set_property(object, &name, value.deref_value())?,
        }
    }
    Ok(())
}

fn invalid_serialization(class: &str) -> Error {
    Error::error(format!("Invalid serialization data for {class} object"))
}
