//! `ReflectionFiber`.

use hathi_vm::TraceOptions;
use hathi_vm::classes::Fiber;
use hathi_vm::prelude::*;

use crate::reflector::{Subject, initialize, read};

pub(crate) const PROVIDE_OBJECT: i64 = 1;
const IGNORE_ARGS: i64 = 2;

/// The options of `debug_backtrace`.
pub(crate) fn trace_options(options: i64) -> TraceOptions {
    TraceOptions {
        with_objects: options & PROVIDE_OBJECT != 0,
        with_arguments: options & IGNORE_ARGS == 0,
        ..TraceOptions::default()
    }
}

/// A field of the innermost entry of the trace that has a file.
fn innermost(vm: &mut Vm, reflector: &Object, field: &str) -> Result<Value> {
    let trace = ReflectionFiber::get_trace(vm, reflector, IGNORE_ARGS)?;
    Ok(trace.values().find_map(|entry| Some(entry.as_array()?.get(field)?.to_value())).into())
}

struct ReflectionFiber;

#[php_class(final, state = Subject::<Slot>, uncloneable, not_serializable, strict_properties)]
impl ReflectionFiber {
    fn __construct(this: &Object, #[ty("Fiber")] fiber: &Object) {
        initialize(this, Slot::new(fiber.clone()), &[]);
    }

    #[php(returns = "Fiber")]
    fn get_fiber(this: &Object) -> Result<Object> {
        read(this, |fiber: &Slot| fiber.get().into_object().expect("the constructor takes a fiber"))
    }

    #[php(returns = "?string")]
    fn get_executing_file(vm: &mut Vm, this: &Object) -> Result<Value> {
        innermost(vm, this, "file")
    }

    #[php(returns = "?int")]
    fn get_executing_line(vm: &mut Vm, this: &Object) -> Result<Value> {
        innermost(vm, this, "line")
    }

    #[php(returns = "callable")]
    fn get_callable(vm: &mut Vm, this: &Object) -> Result<Object> {
        let callback = Self::get_fiber(this)?.state::<Fiber>().callback();
        vm.closure_of(
            callback.ok_or_else(|| Error::error("Cannot fetch the callable from a fiber that has terminated"))?,
        )
    }

    fn get_trace(
        vm: &mut Vm,
        this: &Object,
        #[default(PROVIDE_OBJECT, "DEBUG_BACKTRACE_PROVIDE_OBJECT")] options: i64,
    ) -> Result<Array> {
        let trace = vm.fiber_trace(&Self::get_fiber(this)?, trace_options(options));
        trace.ok_or_else(|| {
            Error::error("Cannot fetch information from a fiber that has not been started or is terminated")
        })
    }
}

php_exports! {
    classes: ReflectionFiber;
}
