//! `ReflectionGenerator`.

use hathi_vm::classes::Generator;
use hathi_vm::prelude::*;

use crate::fiber::{PROVIDE_OBJECT, trace_options};
use crate::reflector::{Subject, failure, initialize, read};
use crate::{function, method};

fn generator(reflector: &Object) -> Result<Object> {
    read(reflector, |generator: &Slot| generator.get().into_object().expect("the constructor takes a generator"))
}

fn unfinished(reflector: &Object) -> Result<Object> {
    Some(generator(reflector)?).filter(|generator| !Generator::is_finished(generator)).ok_or_else(finished)
}

fn finished() -> Error {
    failure("Cannot fetch information from a closed Generator")
}

fn function_of(generator: &Object) -> Result<FunctionRef> {
    Generator::inspect(generator).0.ok_or_else(finished)
}

/// The line and `$this` of a suspended generator.
fn frame(reflector: &Object) -> Result<(u32, Option<Object>)> {
    Generator::inspect(&unfinished(reflector)?)
        .1
        .ok_or_else(|| failure("Cannot fetch information from a running Generator"))
}

struct ReflectionGenerator;

#[php_class(final, state = Subject::<Slot>, uncloneable, not_serializable, strict_properties)]
impl ReflectionGenerator {
    fn __construct(this: &Object, #[ty("Generator")] generator: &Object) {
        initialize(this, Slot::new(generator.clone()), &[]);
    }

    fn get_executing_line(this: &Object) -> Result<i64> {
        Ok(frame(this)?.0.into())
    }

    fn get_executing_file(this: &Object) -> Result<Str> {
        Ok(function_of(&unfinished(this)?)?.decl.source.file.clone())
    }

    fn get_trace(
        vm: &mut Vm,
        this: &Object,
        #[default(PROVIDE_OBJECT, "DEBUG_BACKTRACE_PROVIDE_OBJECT")] options: i64,
    ) -> Result<Array> {
        Ok(vm.generator_trace(&unfinished(this)?, trace_options(options)))
    }

    #[php(returns = "ReflectionFunctionAbstract")]
    fn get_function(vm: &mut Vm, this: &Object) -> Result<Object> {
        let function = function_of(&generator(this)?)?;
        match function.scope.filter(|_| !function.is_closure()) {
            Some(class) => method::reflect(vm, class, &function),
            None => function::reflect(vm, Callable::of_static(function, None)),
        }
    }

    fn get_this(this: &Object) -> Result<Option<Object>> {
        Ok(frame(this)?.1)
    }

    #[php(returns = "Generator")]
    fn get_executing_generator(this: &Object) -> Result<Object> {
        Ok(Generator::executing(&unfinished(this)?))
    }

    fn is_closed(this: &Object) -> Result<bool> {
        Ok(Generator::is_finished(&generator(this)?))
    }
}

php_exports! {
    classes: ReflectionGenerator;
}
