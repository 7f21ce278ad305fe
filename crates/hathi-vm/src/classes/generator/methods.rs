//! The methods that PHP code calls.

use super::{Generator, Phase, leaf_of, phase};

use crate::error::Cause;
use crate::prelude::*;

#[php_class(final, uncloneable, not_serializable, strict_properties, implements = "Iterator")]
impl Generator {
    fn rewind(vm: &mut Vm, this: &Object) -> Result<()> {
        vm.reach_element(this)?;
        match this.state::<Generator>().progress.is_past_first_yield {
            true => Err(Error::exception("Exception", "Cannot rewind a generator that was already run")),
            false => Ok(()),
        }
    }

    #[php(pure)]
    fn valid(vm: &mut Vm, this: &Object) -> Result<bool> {
        Generator::part(vm, this, |_| Value::TRUE).map(|found| !found.is_null())
    }

    #[php(pure)]
    #[inline(always)]
    fn current(vm: &mut Vm, this: &Object) -> Result<Value> {
        Generator::part(vm, this, |leaf| leaf.value.get().unref())
    }

    #[php(pure)]
    fn key(vm: &mut Vm, this: &Object) -> Result<Value> {
        Generator::part(vm, this, |leaf| leaf.key.get())
    }

    fn next(vm: &mut Vm, this: &Object) -> Result<()> {
        Generator::resume(vm, this, &Value::NULL)
    }

    fn send(vm: &mut Vm, this: &Object, value: &Value) -> Result<Value> {
        Generator::resume(vm, this, value)?;
        Generator::current(vm, this)
    }

    /// Some of the current element, or null if there is none.
    #[php(skip)]
    #[inline(always)]
    fn part(vm: &mut Vm, this: &Object, read: impl FnOnce(&Generator) -> Value) -> Result<Value> {
        if let own = this.state::<Generator>()
            && own.has_own_element()
        {
            return Ok(read(&own));
        }
        vm.reach_element(this)?;
        let leaf = leaf_of(this);
        let state = leaf.state::<Generator>();
        Ok(if state.progress.phase == Phase::Finished { Value::NULL } else { read(&state) })
    }

    #[php(skip)]
    #[inline(always)]
    fn resume(vm: &mut Vm, this: &Object, sent: &Value) -> Result<()> {
        if !this.state::<Generator>().is_waiting() {
            vm.drive(this)?;
        }
        vm.advance_generator(this, sent)
    }

    #[php(name = "throw")]
    fn throw(vm: &mut Vm, this: &Object, #[ty("Throwable")] exception: &Object) -> Result<Value> {
        let error = Error::thrown(exception.clone());
        let is_running = phase(&leaf_of(this)) == Phase::Running;
        if let Err(earlier) = vm.drive(this) {
            return Err(if is_running { earlier } else { vm.chain(earlier, error) });
        }
        if phase(this) == Phase::Finished {
            return Err(error);
        }
        Generator::request_next(this);
        vm.throw_into(leaf_of(this), this, error)?;
        Generator::current(vm, this)
    }

    fn get_return(vm: &mut Vm, this: &Object) -> Result<Value> {
        vm.reach_element(this)?;
        let state = this.state::<Generator>();
        let unfinished =
            || Error::exception("Exception", "Cannot get return value of a generator that hasn't returned");
        state.progress.has_returned.then(|| state.result.get()).ok_or_else(unfinished)
    }

    #[php(name = "__debugInfo")]
    fn debug_info(this: &Object) -> Array {
        let function = this.state::<Generator>().progress.function.clone();
        let name = |function: FunctionRef| match function.scope.filter(|_| !function.is_closure()) {
            Some(class) => format!("{}::{}", class.name, function.name),
            None => function.name.to_string(),
        };
        Array::from_iter([("function", function.map(|function| hathi_heap::message_bytes(&name(function))))])
    }

    #[php(hook)]
    fn refuses_new() -> String {
        "The \"Generator\" class is reserved for internal use and cannot be manually instantiated".into()
    }

    /// Runs the `finally` blocks around the place where it stopped.
    #[php(hook)]
    fn destroy(vm: &mut Vm, this: &Object) -> Result<()> {
        // One that waits for a generator inside a suspended fiber is unwound with that fiber.
        if !this.state::<Generator>().is_inside_finally() || phase(&Generator::executing(this)) == Phase::Running {
            return Ok(());
        }
        this.state_mut::<Generator>().chain.clear();
        vm.throw_into(this.clone(), this, Error::new(Cause::Destroying)).or_else(Error::unless_destroying)
    }
}

php_exports! { classes: Generator; }
