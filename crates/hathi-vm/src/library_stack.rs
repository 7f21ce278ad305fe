//! Large native stacks for C libraries, which recurse without asking whether there is room.

use corosensei::stack::DefaultStack;

use crate::carrier::NativeBounds;
use crate::{Error, Result, Vm};

/// What a process's main thread has, and so what libraries are written for. Untouched pages cost nothing.
const STACK_BYTES: usize = 8 << 20;
/// A library's callback may call the library again, or suspend its fiber.
const MOST_IN_USE: usize = 256;

#[derive(Default)]
pub(crate) struct LibraryStacks {
    spare: Option<DefaultStack>,
    in_use: usize,
}

impl Vm {
    /// Calls into a library. PHP code that the library calls back must be run through [`Vm::deeper`].
    #[inline]
    pub fn on_library_stack<T>(&mut self, call: impl FnOnce(&mut Vm) -> T) -> Result<T> {
        let stacks = &mut self.library_stacks;
        let stack =
            stacks.spare.take().or_else(|| DefaultStack::new(STACK_BYTES).ok().filter(|_| stacks.in_use < MOST_IN_USE));
        let mut stack = stack
            .ok_or_else(|| Error::error("Too many calls into native libraries are in progress. Infinite recursion?"))?;
        stacks.in_use += 1;
        let bounds = std::mem::replace(&mut self.native, NativeBounds::FOREIGN);
        let result = corosensei::on_stack(&mut stack, || call(self));
        self.native = bounds;
        self.library_stacks.in_use -= 1;
        self.library_stacks.spare = Some(stack);
        Ok(result)
    }
}
