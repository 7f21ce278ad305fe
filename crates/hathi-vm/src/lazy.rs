//! Lazy objects: ghosts, which initialise themselves when first used, and proxies, which then forward to a
//! real instance.
//!
//! A lazy slot holds the undefined value, so every fast path passes it on. The rest of the state is the
//! object's companion in the heap, where the collector sees it.

use hathi_bytecode::Modifiers;
use hathi_heap::{Array, Object, Str, Value};

use crate::place::{Anchor, Target};
use crate::{ClassRef, Error, Property, Result, Vm};

/// The object flag of a ghost that is not initialised, and of any proxy.
pub const LAZY: u8 = 0;
/// The object flag of one whose initializer is running.
const INITIALIZING: u8 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    Ghost,
    Proxy,
}

#[derive(Clone)]
pub struct Laziness {
    pub strategy: Strategy,
    /// Whether `serialize` leaves the object as it is.
    pub skips_on_serialize: bool,
    /// Null once a proxy has its instance.
    pub initializer: Value,
    pub instance: Option<Object>,
    /// For each slot, 1 if using it initialises the object.
    slots: Str,
}

impl Laziness {
    pub fn new(strategy: Strategy, initializer: Value, skips_on_serialize: bool) -> Laziness {
        Laziness { strategy, skips_on_serialize, initializer, instance: None, slots: Str::empty() }
    }

    #[inline]
    pub fn of(object: &Object) -> Option<Laziness> {
        object.flag(LAZY).then(|| Laziness::load(object)).flatten()
    }

    /// The laziness of an object that has not been initialised, looking through proxies that have.
    pub fn pending(object: &Object) -> Option<Laziness> {
        Laziness::of(&behind_proxies(object))
    }

    fn load(object: &Object) -> Option<Laziness> {
        let fields = object.companion().into_array()?;
        let mut fields = fields.values().map(Value::from);
        Some(Laziness {
            strategy: if fields.next()?.as_bool()? { Strategy::Proxy } else { Strategy::Ghost },
            skips_on_serialize: fields.next()?.as_bool()?,
            initializer: fields.next()?,
            instance: fields.next()?.into_object(),
            slots: fields.next()?.into_str()?,
        })
    }

    /// An object with nothing left to initialise stops being lazy.
    fn store(self, object: &Object) {
        let Laziness { strategy, skips_on_serialize, initializer, instance, slots } = self;
        let is_lazy = instance.is_some() || slots.contains(&1);
        let fields: [Value; 5] = [
            (strategy == Strategy::Proxy).into(),
            skips_on_serialize.into(),
            initializer,
            instance.into(),
            slots.into(),
        ];
        object.set_flag(LAZY, is_lazy);
        object.set_companion(is_lazy.then(|| Array::from_iter(fields)).into());
    }

    pub fn covers(&self, property: &Property) -> bool {
        property.slot().is_some_and(|slot| self.slots.get(slot as usize) == Some(&1))
    }
}

/// The object itself, or the instance that it forwards to in the end.
pub fn behind_proxies(object: &Object) -> Object {
    let mut object = object.clone();
    while let Some(instance) = Laziness::of(&object).and_then(|laziness| laziness.instance) {
        object = instance;
    }
    object
}

fn forget_laziness(object: &Object) {
    object.set_flag(LAZY, false);
    object.set_companion(Value::NULL);
}

fn check_supported(class: ClassRef) -> Result<()> {
    let reason = match class.lineage().find(|base| base.builtin.is_some() && base.name != "stdClass") {
        None => return Ok(()),
        Some(base) if base == class => "is internal".into(),
        Some(base) => format!("inherits internal class {base}"),
    };
    Err(Error::error(format!("Cannot make instance of internal class lazy: {class} {reason}")))
}

impl Vm {
    pub fn new_lazy(&mut self, class: ClassRef, laziness: Laziness) -> Result<Object> {
        check_supported(class)?;
        let object = self.instantiate(class)?;
        class.slots.iter().try_for_each(|property| self.put_slot(&object, property, Value::UNDEF))?;
        Laziness { slots: class.slots.iter().map(|_| 1).collect(), ..laziness }.store(&object);
        Ok(object)
    }

    /// Makes an existing object lazy in the properties that `class` has.
    pub fn reset_as_lazy(
        &mut self,
        object: &Object,
        class: ClassRef,
        laziness: Laziness,
        runs_destructor: bool,
    ) -> Result<()> {
        let own_class = self.class_of(object);
        check_supported(own_class)?;
        if object.flag(INITIALIZING) {
            return Err(Error::error("Can not reset an object while it is being initialized"));
        }
        if runs_destructor && !object.is_destructed() {
            self.destruct(object).inspect_err(|_| object.mark_destructed())?;
        }
        let is_reset = |&(slot, property): &(usize, &&Property)| {
            let is_final = property.class.decl.modifiers.contains(Modifiers::FINAL)
                || property.modifiers.contains(Modifiers::FINAL);
            let is_settled = property.is_readonly() && !object.get(slot as u32).is_undef();
            slot < class.slots.len() && !(is_settled && (property.class != class || is_final && own_class != class))
        };
        let slots: Str = own_class.slots.iter().enumerate().map(|slot| u8::from(is_reset(&slot))).collect();
        let laziness = Laziness { slots, ..laziness };
        for property in own_class.slots.iter().filter(|property| laziness.covers(property)) {
            self.put_slot(object, property, Value::UNDEF)?;
        }
        clear_dynamic_properties(object);
        laziness.store(object);
        Ok(())
    }

    fn put_slot(&mut self, object: &Object, property: &'static Property, value: Value) -> Result<()> {
        self.rebind(&Target::at(Anchor::Slot(object.clone(), property)), value)
    }

    /// The object that holds the properties, initialised if it was lazy.
    #[inline]
    pub fn realize(&mut self, object: &Object) -> Result<Object> {
        if object.flag(LAZY) { self.realize_lazy(object) } else { Ok(object.clone()) }
    }

    #[cold]
    fn realize_lazy(&mut self, object: &Object) -> Result<Object> {
        let object = behind_proxies(object);
        let Some(laziness) = Laziness::of(&object) else { return Ok(object) };
        let class = self.class_of(&object);
        let before: Vec<_> = (0..class.slots.len() as u32).map(|slot| object.get(slot)).collect();
        object.set_flag(LAZY, false);
        object.set_flag(INITIALIZING, true);
        let outcome = self.deeper(|vm| match laziness.strategy {
            Strategy::Ghost => vm.initialize_ghost(&object, &laziness),
            Strategy::Proxy => vm.initialize_proxy(&object, &laziness),
        });
        object.set_flag(INITIALIZING, false);
        if outcome.is_err() {
            if laziness.strategy == Strategy::Ghost {
                class
                    .slots
                    .iter()
                    .zip(before)
                    .try_for_each(|(property, value)| self.put_slot(&object, property, value))?;
                clear_dynamic_properties(&object);
            }
            laziness.store(&object);
        }
        outcome
    }

    fn call_initializer(&mut self, object: &Object, laziness: &Laziness) -> Result<Value> {
        let initializer = self
            .callable(&laziness.initializer)?
            .map_err(|reason| Error::error(format!("Invalid callback, {reason}")))?;
        self.call(&initializer, [object.into()])
    }

    fn initialize_ghost(&mut self, object: &Object, laziness: &Laziness) -> Result<Object> {
        self.fill_defaults(object, laziness)?;
        if !self.call_initializer(object, laziness)?.is_null() {
            return Err(Error::type_error("Lazy object initializer must return NULL or no value"));
        }
        forget_laziness(object);
        Ok(object.clone())
    }

    fn fill_defaults(&mut self, object: &Object, laziness: &Laziness) -> Result<()> {
        let class = self.class_of(object);
        let template = self.initialize_class(class)?;
        let lazy_slots = class.slots.iter().zip(0..).filter(|(property, _)| laziness.covers(property));
        lazy_slots.for_each(|(_, slot)| object.set(slot, template.get(slot)));
        Ok(())
    }

    fn initialize_proxy(&mut self, proxy: &Object, laziness: &Laziness) -> Result<Object> {
        let (class, returned) = (self.class_of(proxy), self.call_initializer(proxy, laziness)?);
        let Some(instance) = returned.as_object() else {
            let given = self.value_name(&returned);
            let message = format!(
                "Lazy proxy factory must return an instance of a class compatible with {class}, {given} returned"
            );
            return Err(Error::type_error(message));
        };
        let real = self.class_of(instance);
        let owner = |method: &Option<crate::FunctionRef>| method.as_ref().and_then(|method| method.scope);
        let is_alike = owner(&class.magic.destruct) == owner(&real.magic.destruct)
            && owner(&class.magic.clone) == owner(&real.magic.clone);
        if !class.is_a(real) || class.slots.len() != real.slots.len() || !is_alike {
            return Err(Error::type_error(format!(
                "The real instance class {real} is not compatible with the proxy class {class}. The proxy must be a instance of \
                 the same class as the real instance, or a sub-class with no additional properties, and no overrides of the \
                 __destructor or __clone methods."
            )));
        }
        if instance == proxy || instance.flag(LAZY) {
            return Err(Error::error("Lazy proxy factory must return a non-lazy object"));
        }
        self.point_proxy(proxy, instance, laziness)?;
        Ok(instance.clone())
    }

    fn point_proxy(&mut self, proxy: &Object, instance: &Object, laziness: &Laziness) -> Result<()> {
        let slots = &self.class_of(proxy).slots;
        slots.iter().try_for_each(|property| self.put_slot(proxy, property, Value::UNDEF))?;
        clear_dynamic_properties(proxy);
        let (instance, slots) = (Some(instance.clone()), slots.iter().map(|_| 1).collect());
        Laziness { initializer: Value::NULL, instance, slots, ..*laziness }.store(proxy);
        Ok(())
    }

    /// Gives an uninitialised object its defaults, and ends its laziness without calling the initializer.
    pub fn mark_initialized(&mut self, object: &Object) -> Result<()> {
        let object = behind_proxies(object);
        let Some(laziness) = Laziness::of(&object) else { return Ok(()) };
        self.fill_defaults(&object, &laziness)?;
        forget_laziness(&object);
        Ok(())
    }

    /// Makes one property usable without initialising the object. It gets `value`, or else its default.
    pub fn exempt_from_laziness(
        &mut self,
        object: &Object,
        property: &'static Property,
        value: Option<Value>,
    ) -> Result<()> {
        let object = behind_proxies(object);
        let Some(slot) = property.slot() else { return Ok(()) };
        let value = value.map(|value| self.coerce_for_property(property, value, false)).transpose()?;
        // Converting the value may have initialised the object.
        let object = behind_proxies(&object);
        let Some(mut laziness) = Laziness::of(&object).filter(|laziness| laziness.covers(property)) else {
            return value.map_or(Ok(()), |value| self.write_backing_value(&object, property, value));
        };
        let value = value
            .map_or_else(|| self.initialize_class(self.class_of(&object)).map(|template| template.get(slot)), Ok)?;
        object.set(slot, value);
        laziness.slots.set_byte(slot as usize, 0)?;
        laziness.store(&object);
        Ok(())
    }

    /// The clone of a proxy: a new proxy for a clone of its instance.
    pub(crate) fn clone_proxy(&mut self, proxy: &Object, laziness: &Laziness, with: &Array) -> Result<Object> {
        let copy = self.allocate_blank(self.class_of(proxy));
        let instance = self.deeper(|vm| vm.clone_object(laziness.instance.as_ref().unwrap_or(proxy), with))?;
        self.point_proxy(&copy, &instance, laziness)?;
        Ok(copy)
    }
}

fn clear_dynamic_properties(object: &Object) {
    if object.dynamic_properties().is_some() {
        object.set_dynamic_properties(Array::new());
    }
}
