//! Objects that do not answer for their own properties: lazy ones, and those whose class is missing.

use hathi_heap::{Object, Str};

use super::{Accessor, Found};
use crate::class::{ClassFlags, Magic};
use crate::lazy::Laziness;
use crate::{ClassRef, Error, FunctionRef, Result, Vm};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operation {
    Read,
    Test,
    /// As `??` does.
    ReadQuietly,
    Write,
    /// Reaching into the property, to change what it holds.
    Modify,
    Unset,
}

impl Operation {
    const WITH_MAGIC: [Operation; 4] = [Operation::Read, Operation::Test, Operation::Write, Operation::Unset];

    fn magic(self, methods: &Magic) -> &Option<FunctionRef> {
        match self {
            Operation::Read | Operation::Modify => &methods.get,
            Operation::Test | Operation::ReadQuietly => &methods.isset,
            Operation::Write => &methods.set,
            Operation::Unset => &methods.unset,
        }
    }
}

/// One access to a property.
#[derive(Clone, Copy)]
pub(super) struct Access<'a> {
    pub object: &'a Object,
    pub name: &'a Str,
    pub scope: Option<ClassRef>,
    pub operation: Operation,
}

impl Vm {
    /// If the access falls to what is behind a lazy object, initialises that and gives `redo`'s result on it.
    #[inline]
    pub(super) fn divert<T>(
        &mut self,
        access: Access<'_>,
        redo: impl FnOnce(&mut Vm, &Object) -> Result<T>,
    ) -> Result<Option<T>> {
        if !Laziness::of(access.object).is_some_and(|laziness| self.is_diverted(access, &laziness)) {
            return Ok(None);
        }
        let real = self.realize(access.object)?;
        // A magic method that is running for the proxy counts as running for its instance.
        let (own, other) = (&self.class_of(access.object).magic, &self.class_of(&real).magic);
        let running = Operation::WITH_MAGIC
            .into_iter()
            .filter(|operation| self.magic(access.object, operation.magic(own), access.name).is_none());
        let shared: Vec<_> = running
            .filter_map(|operation| {
                self.magic(&real, operation.magic(other), access.name).as_ref().and_then(Accessor::guard)
            })
            .collect();
        self.guards.extend(shared.iter().cloned());
        let result = self.deeper(|vm| redo(vm, &real));
        for guard in &shared {
            self.guards.remove(guard);
        }
        result.map(Some)
    }

    fn is_diverted(&self, Access { object, name, scope, operation }: Access<'_>, laziness: &Laziness) -> bool {
        let class = self.class_of(object);
        match class.find_property(name, scope) {
            Found::Declared(property) => {
                let has_hook = match operation {
                    Operation::Read | Operation::Test | Operation::ReadQuietly | Operation::Modify => {
                        property.get.is_some()
                    }
                    Operation::Write => property.set.is_some(),
                    Operation::Unset => property.has_hooks(),
                };
                let is_unset = property.slot().is_some_and(|slot| object.get(slot).is_undef());
                laziness.covers(property) && is_unset && !(has_hook && self.uses_hooks(object, property))
            }
            Found::Hidden(_) => false,
            Found::Static | Found::Dynamic => {
                let lacks = |method| self.magic(object, method, name).is_none();
                lacks(operation.magic(&class.magic)) && (operation != Operation::ReadQuietly || lacks(&class.magic.get))
            }
        }
    }

    /// The complaint about an attempt to use an object whose class `unserialize` did not find.
    pub(crate) fn incomplete_complaint(&self, object: &Object, attempt: &str) -> Option<String> {
        self.class_of(object).flags.contains(ClassFlags::INCOMPLETE).then(|| {
            let class = object.get_dynamic(crate::class::INCOMPLETE_NAME).and_then(|name| name.into_str()).unwrap_or_else(|| "unknown".into());
            format!(
                "The script tried to {attempt} on an incomplete object. Please ensure that the class definition \"{class}\" of the \
                 object you are trying to operate on was loaded _before_ unserialize() gets called or provide an autoloader to \
                 load the class definition"
            )
        })
    }

    #[inline]
    pub(crate) fn refuse_incomplete(&self, object: &Object, attempt: &str) -> Result<()> {
        self.incomplete_complaint(object, attempt).map_or(Ok(()), |complaint| Err(Error::error(complaint)))
    }
}
