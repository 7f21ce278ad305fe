//! A callback in an object's native state.

use hathi_heap::{Slot, Str, Trace, Tracer, Value};

use crate::{Callable, ClassRef, FunctionRef};

/// A [`Callable`] in a form that the collector can trace. By default it is empty.
#[derive(Default)]
pub struct HeldCallable {
    pub(crate) function: Option<FunctionRef>,
    pub(crate) called: Option<ClassRef>,
    pub(crate) magic_name: Option<Str>,
    pub(crate) this: Slot,
    closure: Slot,
}

impl HeldCallable {
    #[inline]
    pub fn function(&self) -> Option<&FunctionRef> {
        self.function.as_ref()
    }

    #[inline(always)]
    pub fn get(&self) -> Option<Callable> {
        let (this, closure) = (self.this.get().into_object(), self.closure.get().into_object());
        Some(Callable {
            function: self.function.clone()?,
            this,
            called: self.called,
            closure,
            magic_name: self.magic_name.clone(),
        })
    }
}

impl From<Callable> for HeldCallable {
    #[inline(always)]
    fn from(Callable { function, this, called, closure, magic_name }: Callable) -> HeldCallable {
        let (this, closure) = (Slot::new(Value::from(this)), Slot::new(Value::from(closure)));
        HeldCallable { function: Some(function), called, magic_name, this, closure }
    }
}

impl Trace for HeldCallable {
    fn trace(&self, tracer: &mut Tracer) {
        self.this.trace(tracer);
        self.closure.trace(tracer);
    }
}
