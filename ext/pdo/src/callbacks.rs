//! Callbacks that a program gives to a connection.
//!
//! The connection's object holds them, where the collector sees them. A driver has only a [`Registration`], which
//! stops working when that object is freed.

use hathi_vm::classes::HeldCallable;
use hathi_vm::hathi_heap::weak::WeakHandle;
use hathi_vm::prelude::*;

#[derive(Default, Trace)]
pub struct Callbacks(Vec<(String, HeldCallable)>);

pub struct Registration {
    owner: WeakHandle,
    find: fn(&Object, usize) -> Option<Callable>,
    index: usize,
}

impl Callbacks {
    /// Stores a callback in an object whose state is a `T`, in place of any with the same purpose.
    pub fn register<T: AsMut<Callbacks> + 'static>(
        owner: &Object,
        purpose: String,
        callback: Option<Callable>,
    ) -> Registration {
        let mut state = owner.state_mut::<T>();
        let all = &mut state.as_mut().0;
        let index = all.iter().position(|(known, _)| *known == purpose).unwrap_or_else(|| {
            all.push((purpose, HeldCallable::default()));
            all.len() - 1
        });
        all[index].1 = callback.map(HeldCallable::from).unwrap_or_default();
        let find = |owner: &Object, index: usize| owner.state_mut::<T>().as_mut().0.get(index)?.1.get();
        Registration { owner: WeakHandle::new(owner), find, index }
    }
}

impl Registration {
    pub fn callback(&self) -> Option<Callable> {
        (self.find)(&self.owner.target()?, self.index)
    }
}
