//! `InternalIterator`, which `getIterator` of a built-in class returns.

use crate::prelude::*;

/// How to go over the objects of one class. A position means what that class wants it to.
pub struct Walk {
    /// Gives the first position.
    pub rewind: fn(&mut Vm, &Object) -> Result<u64>,
    pub next: fn(&mut Vm, &Object, u64) -> Result<u64>,
    /// `None` past the end.
    pub key: fn(&Object, u64) -> Option<Value>,
    pub current: fn(&mut Vm, &Object, u64) -> Result<Value>,
}

#[derive(Default, Trace)]
pub struct InternalIterator {
    subject: Slot,
    /// `None` until it is first used.
    position: Option<u64>,
    #[trace(skip)]
    walk: Option<&'static Walk>,
}

#[php_class(final, uncloneable, not_serializable, strict_properties, implements = "Iterator")]
impl InternalIterator {
    #[php(skip)]
    pub fn over(vm: &mut Vm, subject: &Object, walk: &'static Walk) -> Result<Object> {
        let class = vm.builtin_class("InternalIterator");
        let iterator = vm.instantiate(class)?;
        *iterator.state_mut() = Self { subject: Slot::new(subject), position: None, walk: Some(walk) };
        Ok(iterator)
    }

    #[php(skip)]
    fn place(vm: &mut Vm, this: &Object) -> Result<(&'static Walk, Object, u64)> {
        let state = this.state::<Self>();
        let (walk, subject) = (state.walk.zip(state.subject.get().into_object()))
            .ok_or_else(|| Error::error("The InternalIterator object has not been properly initialized"))?;
        let known = state.position;
        drop(state);
        let position = known.map_or_else(|| (walk.rewind)(vm, &subject), Ok)?;
        this.state_mut::<Self>().position = Some(position);
        Ok((walk, subject, position))
    }

    #[php(name = "__construct", private, returns = "")]
    fn construct(_this: &Object) -> Result<()> {
        Err(Error::error("Cannot manually construct InternalIterator"))
    }

    fn current(vm: &mut Vm, this: &Object) -> Result<Value> {
        Self::place(vm, this).and_then(|(walk, subject, position)| (walk.current)(vm, &subject, position))
    }

    fn key(vm: &mut Vm, this: &Object) -> Result<Value> {
        Self::place(vm, this).map(|(walk, subject, position)| (walk.key)(&subject, position).into())
    }

    fn next(vm: &mut Vm, this: &Object) -> Result<()> {
        let (walk, subject, position) = Self::place(vm, this)?;
        let position = (walk.next)(vm, &subject, position)?;
        this.state_mut::<Self>().position = Some(position);
        Ok(())
    }

    fn valid(vm: &mut Vm, this: &Object) -> Result<bool> {
        Self::place(vm, this).map(|(walk, subject, position)| (walk.key)(&subject, position).is_some())
    }

    fn rewind(vm: &mut Vm, this: &Object) -> Result<()> {
        this.state_mut::<Self>().position = None;
        Self::place(vm, this).map(drop)
    }

    #[php(hook)]
    fn step(vm: &mut Vm, this: &Object, has_started: &mut usize) -> Result<Option<(Value, Value)>> {
        if *has_started == 0 {
            this.state_mut::<Self>().position = None;
        }
        let (walk, subject, mut position) = Self::place(vm, this)?;
        if std::mem::replace(has_started, 1) != 0 {
            position = (walk.next)(vm, &subject, position)?;
            this.state_mut::<Self>().position = Some(position);
        }
        let Some(key) = (walk.key)(&subject, position) else { return Ok(None) };
        Ok(Some((key, (walk.current)(vm, &subject, position)?)))
    }
}

php_exports! {
    classes: InternalIterator;
}
