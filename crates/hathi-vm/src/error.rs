//! Everything that can cut an operation short.

use hathi_heap::{Array, Object, OutOfMemory, Str};

use crate::Callable;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An exception, a fatal error or another reason to leave. It is one pointer, so results stay small.
pub struct Error(pub(crate) Box<Cause>);

pub(crate) enum Cause {
    Thrown(Object),
    /// An exception that becomes an object when it reaches the VM, whose frames then give its trace.
    Described(Description),
    /// A fatal error that has not been shown yet.
    Fatal {
        message: String,
        level: crate::Level,
        location: Option<(Str, u32)>,
    },
    /// A fatal error that has been shown. No more PHP code runs on the way out.
    Aborted,
    Exit(i32),
    /// A suspended generator or fiber is being destroyed: `finally` blocks run, `catch` blocks do not.
    Destroying,
    /// The running fiber suspends with no native frame to keep.
    Suspending,
    /// A built-in gives up its frame to a call.
    TailCall(Callable, Array),
}

pub(crate) struct Description {
    pub class: &'static str,
    pub message: String,
    pub code: i64,
    /// The one-based argument that the message is about.
    pub argument: Option<usize>,
    pub location: Option<(Str, u32)>,
    pub previous: Option<Object>,
}

impl Error {
    #[cold]
    pub(crate) fn new(cause: Cause) -> Error {
        Error(Box::new(cause))
    }

    /// An exception of a built-in class.
    #[cold]
    pub fn exception(class: &'static str, message: impl Into<String>) -> Error {
        let message = message.into();
        Error::new(Cause::Described(Description {
            class,
            message,
            code: 0,
            argument: None,
            location: None,
            previous: None,
        }))
    }

    #[cold]
    #[expect(clippy::self_named_constructors, reason = "it makes PHP's class `Error`")]
    pub fn error(message: impl Into<String>) -> Error {
        Error::exception("Error", message)
    }

    #[cold]
    pub fn type_error(message: impl Into<String>) -> Error {
        Error::exception("TypeError", message)
    }

    #[cold]
    pub fn value_error(message: impl Into<String>) -> Error {
        Error::exception("ValueError", message)
    }

    /// A `ValueError` that begins `function(): Argument #n ($name) `.
    #[cold]
    pub fn argument(position: usize, message: impl Into<String>) -> Error {
        Error::value_error(message).about_argument(position)
    }

    /// A `TypeError` that begins `function(): Argument #n ($name) `.
    #[cold]
    pub fn argument_type(position: usize, message: impl Into<String>) -> Error {
        Error::type_error(message).about_argument(position)
    }

    pub fn thrown(exception: Object) -> Error {
        Error::new(Cause::Thrown(exception))
    }

    #[cold]
    pub fn fatal(message: impl Into<String>) -> Error {
        Error::new(Cause::Fatal { message: message.into(), level: crate::Level::ERROR, location: None })
    }

    pub fn exit(status: i32) -> Error {
        Error::new(Cause::Exit(status))
    }

    /// Returned by a built-in, replaces its frame with a call, so that the interpreter does not recurse.
    /// String keys are named arguments.
    pub fn tail_call(callable: Callable, arguments: Array) -> Error {
        Error::new(Cause::TailCall(callable, arguments))
    }

    /// Begins the message with `function(): Argument #n ($name) `.
    pub fn about_argument(self, position: usize) -> Error {
        self.amend(|description| description.argument = Some(position))
    }

    pub fn with_code(self, code: i64) -> Error {
        self.amend(|description| description.code = code)
    }

    pub fn with_previous(self, previous: Object) -> Error {
        self.amend(|description| description.previous = Some(previous))
    }

    /// Blames a line other than the running one. A fatal error so placed is a compile error.
    pub fn at(mut self, file: &Str, line: u32) -> Error {
        match &mut *self.0 {
            Cause::Described(description) => description.location = Some((file.clone(), line)),
            Cause::Fatal { location, level, .. } => {
                (*location, *level) = (Some((file.clone(), line)), crate::Level::COMPILE_ERROR);
            }
            _ => {}
        }
        self
    }

    /// Whether PHP code could catch it.
    pub fn is_exception(&self) -> bool {
        matches!(*self.0, Cause::Thrown(_) | Cause::Described(_))
    }

    #[inline]
    pub(crate) fn is_suspending(&self) -> bool {
        matches!(*self.0, Cause::Suspending)
    }

    /// Ends the unwinding of a destroyed generator or fiber.
    pub(crate) fn unless_destroying(self) -> Result<()> {
        if matches!(*self.0, Cause::Destroying) { Ok(()) } else { Err(self) }
    }

    fn amend(mut self, change: impl FnOnce(&mut Description)) -> Error {
        if let Cause::Described(description) = &mut *self.0 {
            change(description);
        }
        self
    }
}

impl From<OutOfMemory> for Error {
    #[cold]
    fn from(failure: OutOfMemory) -> Error {
        Error::fatal(failure.to_string())
    }
}

impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &*self.0 {
            Cause::Described(Description { message, .. }) | Cause::Fatal { message, .. } => f.write_str(message),
            _ => f.write_str("an exception or exit"),
        }
    }
}
