//! Turning errors into exceptions, and finding who handles them.

use hathi_bytecode::{HandlerKind, Holds, LiveSet};
use hathi_heap::{Object, Str, Value, message_bytes};

use crate::classes::throwable;
use crate::diagnostics::nowhere;
use crate::error::{Cause, Description};
use crate::frame::FrameFlags;
use crate::{Diagnostic, Error, Result, Vm};

impl Vm {
    /// Makes the exception, or shows the fatal error, that an error only describes. The current frames give its trace.
    #[cold]
    pub(crate) fn materialize(&mut self, error: Error) -> Error {
        match *error.0 {
            Cause::Described(description) => {
                self.make_exception(description).map_or_else(|error| self.materialize(error), Error::thrown)
            }
            Cause::Fatal { message, level, location } => {
                let (file, line) = location.or_else(|| self.location()).unwrap_or_else(nowhere);
                self.abort(Diagnostic { level, message: Str::new(&message_bytes(&message)), file, line })
            }
            cause => Error::new(cause),
        }
    }

    fn make_exception(&mut self, description: Description) -> Result<Object> {
        let Description { class, mut message, code, argument, location, previous } = description;
        if let Some(position) = argument.filter(|_| !self.stack.is_empty()) {
            message = format!("{} {message}", self.stack.frame().function().argument_name(position.saturating_sub(1)));
        }
        let class = self.builtin_class(class);
        let exception = self.instantiate(class)?;
        exception.set(throwable::MESSAGE, message_bytes(&message));
        exception.set(throwable::CODE, code);
        exception.set(throwable::PREVIOUS, previous);
        if let Some((file, line)) = location {
            throwable::set_location(&exception, file, line);
        }
        Ok(exception)
    }

    /// The exception that an error stands for, as `catch (Throwable)` gets it. Any other error stays one.
    pub fn catch(&mut self, error: Error) -> Result<Object> {
        let error = self.materialize(error);
        if let Cause::Thrown(exception) = &*error.0 { Ok(exception.clone()) } else { Err(error) }
    }

    /// `later`, which arose while `earlier` was on its way out and now has it as its previous.
    pub fn chain(&mut self, earlier: Error, later: Error) -> Error {
        let (earlier, later) = (self.materialize(earlier), self.materialize(later));
        match (&*earlier.0, &*later.0) {
            (Cause::Thrown(previous), Cause::Thrown(exception)) => throwable::add_previous(exception, previous),
            (Cause::Aborted, _) => return earlier,
            _ => {}
        }
        later
    }

    /// Runs the destructors that are due while an error is on its way out.
    pub(crate) fn safepoint_during(&mut self, error: Error) -> Error {
        match self.safepoint() {
            Ok(()) => error,
            Err(later) => self.chain(error, later),
        }
    }

    /// Leaves frames until one handles the error, and points that one at its handler. Fails on leaving a frame
    /// that native code waits for. `live` are the current frame's temporaries, if its instruction is complete.
    pub(crate) fn unwind(&mut self, error: Error, mut live: Option<LiveSet>) -> Result<()> {
        let mut error = self.materialize(error);
        loop {
            let frame = self.stack.frame();
            let live = live.take().unwrap_or_else(|| frame.function().liveness().during(frame.label()));
            let Err(unhandled) = self.handle_in_frame(error, live) else { return Ok(()) };
            let flags = self.stack.frame().flags;
            let has_delegator = if flags.contains(FrameFlags::GENERATOR) {
                self.abandon_generator()?
            } else {
                drop(self.pop_frame());
                false
            };
            error = self.safepoint_during(unhandled);
            if flags.contains(FrameFlags::ENTRY) && !has_delegator {
                return Err(error);
            }
        }
    }

    /// Jumps to a handler of the current frame, or else releases its temporaries and gives the error back.
    fn handle_in_frame(&mut self, mut error: Error, mut live: LiveSet) -> Result<()> {
        let (id, function, label) = (self.stack.id(), self.stack.frame().function_ref(), self.stack.frame().label());
        let handlers = &function.decl.code.handlers;
        for handler in handlers[handlers.partition_point(|handler| handler.range.end <= label)..]
            .iter()
            .filter(|handler| handler.range.contains(&label))
        {
            let register = self.stack.temp_register(id, handler.temp);
            if handler.kind == HandlerKind::InsideFinally {
                if let (Cause::Thrown(exception), true) = (&*error.0, live.contains(&(handler.temp, Holds::Value)))
                    && let Some(previous) = self.stack.register(id, register).as_object()
                {
                    throwable::add_previous(exception, previous);
                }
                continue;
            }
            let delivery = |error: &Error| match &*error.0 {
                Cause::Thrown(exception) => Some(Value::from(exception.clone())),
                Cause::Destroying if handler.kind == HandlerKind::Finally => Some(Value::NULL),
                _ => None,
            };
            let kept = function.liveness().before(handler.range.start);
            if delivery(&error).is_none() || !kept.iter().all(|temp| live.contains(temp)) {
                continue;
            }
            live.retain(|temp| !kept.contains(temp));
            self.release_temps(std::mem::replace(&mut live, kept));
            error = self.safepoint_during(error);
            if let Some(value) = delivery(&error) {
                if value.is_null() && self.stack.frame().flags.contains(FrameFlags::GENERATOR) {
                    self.force_close_generator();
                }
                self.stack.define(id, register, value);
                self.stack.frame_mut().pc = function.prepared().at(handler.target);
                return Ok(());
            }
        }
        self.release_temps(live);
        Err(error)
    }

    fn release_temps(&mut self, temps: LiveSet) {
        let id = self.stack.id();
        for (temp, holds) in temps {
            if holds == Holds::Silence {
                self.end_silence(self.stack.register(id, self.stack.temp_register(id, temp)).as_int().unwrap_or(0));
            }
            self.stack.release_temp(id, temp, holds);
        }
    }
}
