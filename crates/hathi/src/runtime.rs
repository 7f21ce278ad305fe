//! One PHP program, driven from Rust.

use std::cell::Cell;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use hathi_bytecode::{Include, Scope};
use hathi_vm::prelude::*;

use crate::{EXTENSIONS, Failure};

thread_local! {
    static IS_TAKEN: Cell<bool> = const { Cell::new(false) };
}

/// A PHP program whose code arrives piece by piece. Its variables, functions and classes last from one call to the next.
///
/// It uses the heap of its thread for as long as that thread lives, and neither it nor its values can leave the thread.
/// Dropping it is [finishing](Runtime::finish) it.
pub struct Runtime {
    vm: Box<Vm>,
    /// The fatal error or `exit` after which nothing more runs.
    ending: Option<Failure>,
    is_finished: bool,
}

impl Runtime {
    /// A runtime with Hathi's extensions and default settings, which writes to standard output.
    ///
    /// # Panics
    /// If this thread has had a runtime before.
    #[expect(clippy::new_without_default, reason = "it takes the thread")]
    pub fn new() -> Runtime {
        Runtime::with(&[], &[])
    }

    /// As [`Runtime::new`], with further extensions, and settings as `-d` gives them.
    pub fn with(extensions: &[&'static Extension], settings: &[(&str, &str)]) -> Runtime {
        assert!(!IS_TAKEN.replace(true), "a thread can have only one hathi::Runtime; start another thread");
        let mut vm = crate::vm_with([EXTENSIONS, extensions].concat().leak());
        settings.iter().for_each(|(name, value)| vm.configure(name.as_bytes(), value.as_bytes()));
        let mut runtime = Runtime { vm, ending: None, is_finished: false };
        // A failure is kept, and the first call gives it.
        runtime.ending = runtime.enter(start).err();
        runtime
    }

    /// Sends what the program prints to `sink` from now on.
    pub fn set_output(&mut self, sink: impl Write + 'static) {
        self.vm.output.redirect(Box::new(sink));
    }

    /// Runs code, written without `<?php`, in the global scope, and gives what it `return`s.
    pub fn eval(&mut self, code: impl AsRef<[u8]>) -> Result<Value, Failure> {
        self.enter(|vm| vm.include(Include::Eval, &Str::new(code.as_ref())))
    }

    /// Runs a file as `require` does, and gives what it `return`s.
    pub fn require(&mut self, path: impl AsRef<Path>) -> Result<Value, Failure> {
        self.enter(|vm| vm.include(Include::Require, &Str::new(path.as_ref().as_os_str().as_bytes())))
    }

    /// Calls anything that PHP can: a function's name, `"Class::method"`, a closure or `[$object, "method"]`.
    pub fn call(
        &mut self,
        callable: impl Into<Value>,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Result<Value, Failure> {
        self.enter(|vm| {
            let callable = vm.callable(&callable.into())?.map_err(Error::type_error)?;
            vm.call(&callable, arguments)
        })
    }

    /// The global variable of this name, if it is set.
    pub fn get(&mut self, name: &str) -> Option<Value> {
        self.vm.variable(Scope::Global, &name.into())
    }

    /// Assigns to a global variable.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<(), Failure> {
        self.enter(|vm| vm.set_variable(Scope::Global, &name.into(), value.into()))
    }

    /// Gives `work` all that a built-in can do: making objects, calling methods, converting values.
    pub fn enter<T>(&mut self, work: impl FnOnce(&mut Vm) -> Result<T>) -> Result<T, Failure> {
        if let Some(ending) = &self.ending {
            return Err(ending.clone());
        }
        let mut outcome = None;
        self.vm.run_step(|vm| {
            let mut result = work(vm);
            // Destructors that are due run now, so that their exceptions are given too.
            loop {
                let settled =
                    result.map(Ok).or_else(|error| vm.catch(error).map(|it| Err(Failure::thrown(vm, &it))))?;
                let Err(error) = vm.safepoint() else {
                    outcome = Some(settled);
                    return Ok(());
                };
                result = Err(error);
            }
        });
        outcome.unwrap_or_else(|| Err(self.ending.insert(Failure::ending(&self.vm)).clone()))
    }

    /// Runs shutdown functions and destructors, flushes the output, and gives the exit status.
    pub fn finish(mut self) -> i32 {
        self.is_finished = true;
        self.vm.shut_down()
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        if !self.is_finished && !std::thread::panicking() {
            self.vm.shut_down();
        }
    }
}

/// The superglobals are empty: the embedding program decides what PHP code is told.
fn start(vm: &mut Vm) -> Result<()> {
    for name in ["_GET", "_POST", "_COOKIE", "_FILES", "_ENV", "_REQUEST", "_SERVER"] {
        vm.set_variable(Scope::Global, &Str::intern(name.as_bytes()), Array::new().into())?;
    }
    hathi_ext_core::start_request(vm)
}
