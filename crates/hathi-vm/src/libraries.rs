//! Calling C libraries that call back.
//!
//! A library recurses without asking whether there is room, so it gets a large stack of its own. It cannot pass
//! an exception through, so one that a callback throws waits until the library returns.
#![allow(unsafe_code)]

use std::cell::Cell;

use corosensei::stack::DefaultStack;

use crate::carrier::NativeBounds;
use crate::{Error, Result, Vm};

/// What a process's main thread has, and so what libraries are written for. Untouched pages cost nothing.
const STACK_BYTES: usize = 8 << 20;
/// A library's callback may call the library again, or suspend its fiber.
const MOST_IN_USE: usize = 256;

thread_local! {
    /// The VM while a library runs on its behalf, and null while anything else does.
    static LENT: Cell<*mut Vm> = const { Cell::new(std::ptr::null_mut()) };
}

/// Runs PHP code for the library of [`Vm::call_library`]. It runs none, and gives `None`, once a callback has thrown,
/// or if the library was called in some other way, as by a `Drop`.
pub fn call_back<T>(run: impl FnOnce(&mut Vm) -> Result<T>) -> Option<T> {
    // SAFETY: the VM is lent for as long as the pointer is set, and taking it keeps it from being lent twice.
    let vm = unsafe { LENT.replace(std::ptr::null_mut()).as_mut() }?;
    vm.deeper(run).map_err(|error| vm.library_stacks.thrown = Some(error)).inspect(|_| LENT.set(vm)).ok()
}

#[derive(Default)]
pub(crate) struct LibraryStacks {
    spare: Option<DefaultStack>,
    in_use: usize,
    thrown: Option<Error>,
}

impl Vm {
    /// Makes a call during which a library may use [`call_back`].
    #[inline]
    pub fn call_library<T>(&mut self, call: impl FnOnce() -> T) -> Result<T> {
        let stacks = &mut self.library_stacks;
        let stack =
            stacks.spare.take().or_else(|| DefaultStack::new(STACK_BYTES).ok().filter(|_| stacks.in_use < MOST_IN_USE));
        let mut stack = stack
            .ok_or_else(|| Error::error("Too many calls into native libraries are in progress. Infinite recursion?"))?;
        stacks.in_use += 1;
        let bounds = std::mem::replace(&mut self.native, NativeBounds::FOREIGN);
        LENT.set(self);
        let result = corosensei::on_stack(&mut stack, call);
        LENT.set(std::ptr::null_mut());
        self.native = bounds;
        self.library_stacks.in_use -= 1;
        self.library_stacks.spare = Some(stack);
        self.library_stacks.thrown.take().map_or(Ok(result), Err)
    }
}
