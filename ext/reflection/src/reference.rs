//! `ReflectionReference`, which tells references in arrays apart.

use std::hash::{BuildHasher, RandomState};

use hathi_vm::prelude::*;

use crate::reflector::{Reflected, Subject, create, failure, read};

impl Reflected for Slot {
    fn trace_values(&self, tracer: &mut Tracer) {
        self.trace(tracer);
    }
}

/// Keeps addresses out of ids.
#[derive(Default)]
struct Scrambler(RandomState);

struct ReflectionReference;

#[php_class(final, state = Subject::<Slot>, uncloneable, not_serializable, strict_properties)]
impl ReflectionReference {
    #[php(private, firm)]
    fn __clone(_this: &Object) -> Result<()> {
        Err(crate::reflector::uncloneable())
    }

    #[php(returns = "?ReflectionReference")]
    fn from_array_element(vm: &mut Vm, array: &Array, #[ty("string|int")] key: &Value) -> Result<Option<Object>> {
        let element = array.get(vm.to_key(key)?).ok_or_else(|| failure("Array key not found"))?.copy_element();
        element.as_reference().is_some().then(|| create(vm, "ReflectionReference", Slot::new(element), &[])).transpose()
    }

    fn get_id(vm: &mut Vm, this: &Object) -> Result<Str> {
        let identity = read(this, |reference: &Slot| reference.peek().as_reference().map(Ref::identity))?;
        let scrambler = &vm.state::<Scrambler>().0;
        Ok((0..3).flat_map(|part| scrambler.hash_one((identity, part)).to_le_bytes()).take(20).collect())
    }

    #[php(private)]
    fn __construct(_this: &Object) -> Result<()> {
        Err(failure("Use ReflectionReference::fromArrayElement() instead"))
    }
}

php_exports! {
    classes: ReflectionReference;
}
