//! `array_walk` and `array_walk_recursive`, which let the callback change the array under them.

use hathi_heap::{Ancestors, Cursor, TypedProperty};
use hathi_vm::prelude::*;

struct Walk<'a> {
    callback: Callable,
    extra: Option<&'a Value>,
    /// The arrays being walked, if the walk is recursive.
    ancestors: Option<Ancestors>,
}

impl Walk<'_> {
    fn start(&mut self, vm: &mut Vm, subject: &Ref) -> Result<bool> {
        let value = subject.get();
        match value.view() {
            View::Object(object) => return self.properties(vm, object).map(|()| true),
            View::Array(_) => drop(value),
            _ => {
                return Err(Error::argument_type(1, format!("must be of type array, {} given", vm.value_name(&value))));
            }
        }
        self.elements(vm, subject).map(|()| true)
    }

    fn elements(&mut self, vm: &mut Vm, subject: &Ref) -> Result<()> {
        let Some(cursor) = subject.with_array(Cursor::new) else { return Ok(()) };
        let takes_reference = self.callback.function.takes_reference(0);
        let is_recursive = self.ancestors.is_some();
        loop {
            let next = subject.with_array(|array| {
                let position = cursor.advance(array)?;
                let (key, value) = array.entry_from(position).map(|(key, value)| (key, value.to_value()))?;
                if !(takes_reference || is_recursive && value.deref_value().as_array().is_some()) {
                    return Some((key, value));
                }
                drop(value);
                let reference = array.update(&key, Value::make_reference);
                Some((key, reference.into()))
            });
            match next {
                Some(Some((key, value))) => self.visit(vm, key.into(), value)?,
                Some(None) => return Ok(()),
                None if let Some(object) = subject.get().into_object() => return self.properties(vm, &object),
                None => return Err(Error::type_error("Iterated value is no longer an array or object")),
            }
        }
    }

    fn properties(&mut self, vm: &mut Vm, object: &Object) -> Result<()> {
        let object = &vm.realize(object)?;
        let class = vm.class_of(object);
        for (slot, property) in (0..).zip(&class.slots) {
            let mut value = object.get(slot);
            if value.is_undef() {
                continue;
            }
            if property.is_readonly() {
                let message =
                    format!("Cannot acquire reference to readonly property {}::${}", property.class, property.name);
                return Err(Error::error(message));
            }
            if value.as_reference().is_none() {
                let reference = value.make_reference();
                if property.ty.is_some() {
                    reference.add_typed_property(TypedProperty { class: class.id, slot });
                }
                object.set(slot, reference);
            }
            self.visit(vm, property.mangled.clone().into(), value)?;
        }
        let names: Vec<_> = object.dynamic_properties().iter().flat_map(Array::keys).collect();
        for name in names {
            let reference = object.with_dynamic_properties(|all| {
                all.contains_key(&name).then(|| all.update(&name, Value::make_reference))
            });
            reference.map_or(Ok(()), |reference| self.visit(vm, name.into(), reference.into()))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn visit(&mut self, vm: &mut Vm, key: Value, value: Value) -> Result<()> {
        let inner = value.as_reference().filter(|reference| reference.tag().is_array());
        let (Some(inner), Some(ancestors)) = (inner, &mut self.ancestors) else {
            return match self.extra {
                None => vm.call_back(&self.callback, [value, key]).map(drop),
                Some(extra) => vm.call(&self.callback, [value, key, extra.clone()]).map(drop),
            };
        };
        if !ancestors.enter_reference(inner) {
            return Err(Error::error("Recursion detected"));
        }
        vm.deeper(|vm| self.elements(vm, inner))?;
        self.ancestors.iter_mut().for_each(Ancestors::leave);
        Ok(())
    }
}

#[php_function(returns = "true")]
fn array_walk(
    vm: &mut Vm,
    #[ty("object|array", unchecked)] array: &Ref,
    callback: Callable,
    #[optional] arg: Option<&Value>,
) -> Result<bool> {
    Walk { callback, extra: arg, ancestors: None }.start(vm, array)
}

#[php_function(returns = "true")]
fn array_walk_recursive(
    vm: &mut Vm,
    #[ty("object|array", unchecked)] array: &Ref,
    callback: Callable,
    #[optional] arg: Option<&Value>,
) -> Result<bool> {
    Walk { callback, extra: arg, ancestors: Some(Ancestors::default()) }.start(vm, array)
}

php_exports! {
    functions: array_walk, array_walk_recursive;
}
