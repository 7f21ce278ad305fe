//! A program's life: its main script, uncaught exceptions, and shutdown.

use hathi_heap::{Array, Key, Object, Str, message_bytes};

use crate::classes::throwable;
use crate::error::Cause;
use crate::frame::FrameFlags;
use crate::interpreter::Next;
use crate::{Callable, Diagnostic, Error, Level, Result, SourceKind, Vm};

#[derive(Default)]
pub struct Lifecycle {
    /// From `register_shutdown_function`, with their arguments.
    pub shutdown_functions: Vec<(Callable, Array)>,
    /// What extensions have left to do once the output is complete.
    pub finishers: Vec<fn(&mut Vm) -> Result<()>>,
    pub exit_status: i32,
    /// After a fatal error no destructor runs.
    pub(crate) has_aborted: bool,
}

impl Vm {
    /// Runs the program's main code, reports whatever ends it early, and says whether it reached its end.
    pub fn run_main(&mut self, source: &[u8], file: &Str, kind: SourceKind) -> bool {
        self.run_step(|vm| {
            match kind {
                SourceKind::Eval | SourceKind::Command => {
                    let script = vm.host.clone().compile(vm, source, file, kind)?;
                    vm.start_script(&script, kind, FrameFlags::ENTRY)?;
                }
                SourceKind::File | SourceKind::ChangedFile => {
                    let script = vm.compile_file(file, source)?;
                    vm.start_script(&script, kind, FrameFlags::ENTRY)?;
                }
            }
            vm.run_nested(Ok(Next::Resume)).map(drop)
        })
    }

    /// Runs something with no PHP code above it, reports any error as the program's end, and says whether all went well.
    pub fn run_step(&mut self, step: impl FnOnce(&mut Vm) -> Result<()>) -> bool {
        let outcome = self.deeper(|vm| step(vm).and_then(|()| vm.safepoint()));
        outcome.or_else(|error| self.deeper(|vm| vm.report_uncaught(error))).is_ok()
    }

    /// Fails unless the program's exception handler took the error.
    fn report_uncaught(&mut self, error: Error) -> Result<()> {
        let error = self.materialize(error);
        match &*error.0 {
            Cause::Thrown(exception) => {
                let exception = exception.clone();
                drop(error);
                let Some(handler) = self.errors.exception_handler.take() else {
                    let shown = self.show_uncaught(&exception);
                    return Err(self.materialize(shown));
                };
                self.errors.earlier_exception_handlers.push(Some(handler.clone()));
                let outcome = self.call(&handler.callable, [exception.into()]).map(drop);
                if outcome.is_ok() && self.errors.exception_handler.is_none() {
                    self.errors.exception_handler = self.errors.earlier_exception_handlers.pop().flatten();
                }
                outcome.or_else(|error| self.deeper(|vm| vm.report_uncaught(error)))
            }
            Cause::Exit(status) => {
                self.lifecycle.exit_status = *status;
                Err(error)
            }
            _ => Err(error),
        }
    }

    fn show_uncaught(&mut self, exception: &Object) -> Error {
        let class = self.class_of(exception);
        let (level, message) = match &*class.name {
            b"ParseError" => (Level::PARSE, self.to_str(&exception.get(throwable::MESSAGE))),
            b"CompileError" => (Level::COMPILE_ERROR, self.to_str(&exception.get(throwable::MESSAGE))),
            _ => {
                let text = self.to_str(&exception.clone().into());
                (Level::ERROR, text.map(|text| Str::new(&message_bytes(&format!("Uncaught {text}\n  thrown")))))
            }
        };
        let message = match message.map_err(|error| self.catch(error)) {
            Ok(message) => message,
            Err(Ok(inner)) => {
                return self
                    .deeper(|vm| Ok(vm.show_uncaught(&inner)))
                    .unwrap_or_else(|_| Error::fatal(format!("Uncaught {class}")));
            }
            Err(Err(error)) => return error,
        };
        let (file, line) = throwable::location(exception);
        let (file, line) = if file.is_empty() { crate::diagnostics::nowhere() } else { (file, line as u32) };
        // Unlike other fatal errors, this one leaves destructors to run.
        let had_aborted = self.lifecycle.has_aborted;
        let error = self.abort(Diagnostic { level, message, file, line });
        self.lifecycle.has_aborted = had_aborted || level != Level::ERROR;
        error
    }

    /// Runs shutdown functions and destructors, flushes output buffers, and gives the exit status.
    pub fn shut_down(&mut self) -> i32 {
        self.tell_observers(|observer, vm| observer.script_ended(vm));
        self.run_step(|vm| {
            let mut next = 0;
            while let Some((function, arguments)) = vm.lifecycle.shutdown_functions.get(next).cloned() {
                vm.call_with(&function, &arguments)?;
                next += 1;
            }
            Ok(())
        });
        if !self.run_step(Vm::destruct_all) {
            self.lifecycle.has_aborted = true;
        }
        while !self.output.buffers.is_empty() {
            self.run_step(|vm| vm.drain_output_buffer(crate::OutputFlags::FINAL));
        }
        self.run_step(Vm::send_headers);
        while let Some(finish) = self.lifecycle.finishers.pop() {
            self.run_step(finish);
        }
        self.tell_observers(|observer, vm| observer.exiting(vm));
        self.lifecycle.exit_status
    }

    /// First the objects that only a global variable holds, last variable first; then the rest, oldest first.
    fn destruct_all(&mut self) -> Result<()> {
        let waiting = || Object::all_where(Object::needs_finalizer);
        if waiting().is_empty() {
            return Ok(());
        }
        let mut count = usize::MAX;
        while std::mem::replace(&mut count, self.globals.len()) != count {
            let names: Vec<Key> = self.globals.iter().map(|(name, _)| name).collect();
            for name in names.iter().rev() {
                if self
                    .globals
                    .get(name)
                    .is_some_and(|value| value.as_object().is_some_and(|object| object.holders() == 1))
                {
                    drop(self.globals.remove(name));
                    self.safepoint()?;
                }
            }
        }
        loop {
            let waiting = waiting();
            if waiting.is_empty() {
                return Ok(());
            }
            for object in waiting {
                if !object.is_destructed() {
                    object.mark_destructed();
                    self.destruct(&object)?;
                }
                drop(object);
                self.safepoint()?;
            }
        }
    }
}
