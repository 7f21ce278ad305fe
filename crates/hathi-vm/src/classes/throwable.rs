//! `Throwable`, `Exception`, `Error` and their built-in subclasses.

use hathi_heap::message_bytes;

use crate::prelude::*;

// The slots that `Exception` and `Error` both have.
pub const MESSAGE: u32 = 0;
const STRING: u32 = 1;
pub const CODE: u32 = 2;
const FILE: u32 = 3;
const LINE: u32 = 4;
const TRACE: u32 = 5;
pub const PREVIOUS: u32 = 6;
/// Of an `ErrorException`.
const SEVERITY: u32 = 7;

fn field(exception: &Object, slot: u32) -> Value {
    Some(exception.get(slot).unref()).filter(|value| !value.is_undef()).unwrap_or(Value::NULL)
}

fn previous(exception: &Object) -> Option<Object> {
    field(exception, PREVIOUS).into_object()
}

/// The exception, its previous one, and so on, each once.
fn chain(exception: &Object) -> impl Iterator<Item = Object> {
    let mut seen = hashbrown::HashSet::new();
    std::iter::successors(Some(exception.clone()), previous).take_while(move |link| seen.insert(link.id()))
}

/// Puts `earlier` at the end of the exception's chain, unless that would make a loop.
pub(crate) fn add_previous(exception: &Object, earlier: &Object) {
    let earlier_ids: hashbrown::HashSet<u32> = chain(earlier).map(|link| link.id()).collect();
    if let Some(last) = chain(exception)
        .take_while(|link| !earlier_ids.contains(&link.id()))
        .last()
        .filter(|last| previous(last).is_none())
    {
        last.set(PREVIOUS, earlier.clone());
    }
}

pub fn location(exception: &Object) -> (Str, i64) {
    (field(exception, FILE).into_str().unwrap_or_else(Str::empty), field(exception, LINE).as_int().unwrap_or(0))
}

pub(crate) fn set_location(exception: &Object, file: Str, line: u32) {
    exception.set(FILE, file);
    exception.set(LINE, i64::from(line));
}

/// Records where a new exception was made.
pub(crate) fn record_origin(vm: &mut Vm, exception: &Object) {
    let (file, line) = vm.location().unwrap_or_else(|| (Str::intern(b"[no active file]"), 0));
    set_location(exception, file, line);
    exception.set(TRACE, vm.backtrace(vm.exception_trace_options()));
}

/// The property in a slot, and `Exception` or `Error`, which sees them all.
#[inline]
fn declared(vm: &Vm, this: &Object, slot: u32) -> (&'static crate::Property, ClassRef) {
    let class = vm.class_of(this);
    (class.slots[slot as usize], class.slots[TRACE as usize].class)
}

fn set(vm: &mut Vm, this: &Object, slot: u32, value: Option<impl Into<Value>>) -> Result<()> {
    let (property, root) = declared(vm, this, slot);
    value.map_or(Ok(()), |value| vm.write_known(this, property, value.into(), root))
}

fn get(vm: &mut Vm, this: &Object, slot: u32) -> Result<Value> {
    let (property, root) = declared(vm, this, slot);
    vm.read_known(this, property, root)
}

fn construct(vm: &mut Vm, call: &Call, message: &Str, code: i64, previous: Option<&Object>) -> Result<()> {
    set(vm, call.object(), MESSAGE, Some(message.clone()).filter(|_| !call.argument(0).is_undef()))?;
    set(vm, call.object(), CODE, Some(code).filter(|&code| code != 0))?;
    set(vm, call.object(), PREVIOUS, previous.cloned())
}

/// The whole chain, oldest first.
fn describe(vm: &mut Vm, exception: &Object) -> Result<Str> {
    let mut parts = Vec::new();
    for link in chain(exception) {
        let class = vm.class_of(&link);
        let mut message = vm.to_str(&field(&link, MESSAGE))?.to_string();
        if matches!(&*class.name, b"TypeError" | b"ArgumentCountError") && message.contains(", called in ") {
            message += " and defined";
        }
        let (file, line) = location(&link);
        let trace = vm.trace_text(&field(&link, TRACE).into_array().unwrap_or_default(), true)?;
        let separator = if message.is_empty() { "" } else { ": " };
        parts.push(format!("{class}{separator}{message} in {file}:{line}\nStack trace:\n{trace}"));
    }
    parts.reverse();
    let text = Str::new(&message_bytes(&parts.join("\n\nNext ")));
    exception.set(STRING, text.clone());
    Ok(text)
}

struct Throwable;

#[php_class(interface, implements = "Stringable")]
impl Throwable {
    fn get_message(this: &Object) -> Str;
    #[php(returns = "")]
    fn get_code(this: &Object) -> Value;
    fn get_file(this: &Object) -> Str;
    fn get_line(this: &Object) -> i64;
    fn get_trace(this: &Object) -> Array;
    #[php(returns = "?Throwable")]
    fn get_previous(this: &Object) -> Value;
    fn get_trace_as_string(this: &Object) -> Str;
}

/// Declares `Exception` or `Error`, which differ only in name and in the default of `$line`.
macro_rules! throwable_root {
    ($type:ident, $name:literal $(, $line:literal)?) => {
        struct $type;

        #[php_class(name = $name, stateless, uncloneable, implements = "Throwable")]
        #[property("message", protected, default = "")]
        #[property("string", private, ty = "string", default = "")]
        #[property("code", protected, default = 0)]
        #[property("file", protected, ty = "string", default = "")]
        #[property("line", protected, ty = "int" $(, default = $line)?)]
        #[property("trace", private, ty = "array", default = [])]
        #[property("previous", private, ty = "?Throwable", default = null)]
        impl $type {
            #[php(private)]
            fn __clone(this: &Object) -> Result<()> {
                let _ = this;
                Err(Error::exception("Exception", "Cannot clone object using __clone()"))
            }

            fn __construct(
                vm: &mut Vm,
                call: &Call,
                this: &Object,
                #[default("")] message: &Str,
                #[default(0)] code: i64,
                #[ty("?Throwable")] #[default(null)] previous: Option<&Object>,
            ) -> Result<()> {
                let _ = this;
                construct(vm, call, message, code, previous)
            }

            #[php(tentative)]
            fn __wakeup(this: &Object) {
                let (message, code) = (field(this, MESSAGE), field(this, CODE));
                if !message.is_null() && message.as_str().is_none() {
                    this.replace(MESSAGE, Value::UNDEF);
                }
                if !code.is_null() && code.as_int().is_none() {
                    this.replace(CODE, Value::UNDEF);
                }
            }

            #[php(pure, final)]
            fn get_message(vm: &mut Vm, this: &Object) -> Result<Str> {
                let message = get(vm, this, MESSAGE)?;
                vm.to_str(&message)
            }

            #[php(pure, final, returns = "")]
            fn get_code(vm: &mut Vm, this: &Object) -> Result<Value> {
                get(vm, this, CODE)
            }

            #[php(pure, final, returns = "string")]
            fn get_file(vm: &mut Vm, this: &Object) -> Result<Value> {
                get(vm, this, FILE)
            }

            #[php(pure, final, returns = "int")]
            fn get_line(vm: &mut Vm, this: &Object) -> Result<Value> {
                get(vm, this, LINE)
            }

            #[php(final, returns = "array")]
            fn get_trace(this: &Object) -> Value {
                field(this, TRACE)
            }

            #[php(final, returns = "?Throwable")]
            fn get_previous(this: &Object) -> Value {
                field(this, PREVIOUS)
            }

            #[php(final)]
            fn get_trace_as_string(vm: &mut Vm, this: &Object) -> Result<Str> {
                let text = vm.trace_text(&field(this, TRACE).into_array().unwrap_or_default(), true)?;
                Ok(Str::new(&message_bytes(&text)))
            }

            #[php(name = "__toString")]
            fn to_string(vm: &mut Vm, this: &Object) -> Result<Str> {
                describe(vm, this)
            }
        }
    };
}

throwable_root!(Exception, "Exception", 0);
throwable_root!(PhpError, "Error");

struct ErrorException;

#[php_class(extends = "Exception", stateless)]
#[property("severity", protected, ty = "int", default = 1)]
impl ErrorException {
    #[expect(clippy::too_many_arguments, reason = "PHP's signature")]
    fn __construct(
        vm: &mut Vm,
        call: &Call,
        this: &Object,
        #[default("")] message: &Str,
        #[default(0)] code: i64,
        #[default(1, "E_ERROR")] severity: i64,
        #[default(null)] filename: Option<&Str>,
        #[default(null)] line: Option<i64>,
        #[ty("?Throwable")]
        #[default(null)]
        previous: Option<&Object>,
    ) -> Result<()> {
        construct(vm, call, message, code, previous)?;
        set(vm, this, SEVERITY, Some(severity))?;
        set(vm, this, FILE, filename.cloned())?;
        set(vm, this, LINE, line.or(filename.map(|_| 0)))
    }

    #[php(final, returns = "int")]
    fn get_severity(vm: &mut Vm, this: &Object) -> Result<Value> {
        get(vm, this, SEVERITY)
    }
}

macro_rules! subclasses {
    ($($name:ident: $parent:literal),*) => {
        $(
            #[php_class(extends = $parent, stateless)]
            struct $name;
        )*
        php_exports! { classes: Throwable, Exception, PhpError, ErrorException, $($name),*; }
    };
}

subclasses! {
    CompileError: "Error", ParseError: "CompileError", TypeError: "Error", ArgumentCountError: "TypeError", ValueError: "Error",
    ArithmeticError: "Error", DivisionByZeroError: "ArithmeticError", UnhandledMatchError: "Error",
    ClosedGeneratorException: "Exception"
}
