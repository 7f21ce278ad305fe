//! `assert` and its options.

use hathi_vm::prelude::*;

/// The settings behind the `ASSERT_*` options, from 1.
const OPTIONS: [&str; 5] = ["assert.active", "assert.callback", "assert.bail", "assert.warning", "assert.exception"];
const ASSERT_CALLBACK: i64 = 2;

#[php_class(extends = "Error")]
struct AssertionError;

/// Set by `assert_options`; it hides `assert.callback`.
#[derive(Default)]
struct Callback(Option<Value>);

fn forget_callback(vm: &mut Vm) -> Result<()> {
    vm.state::<Callback>().0 = None;
    Ok(())
}

fn callback(vm: &mut Vm) -> Option<Value> {
    vm.state::<Callback>()
        .0
        .clone()
        .or_else(|| vm.ini("assert.callback").filter(|name| !name.is_empty()).map(Value::from))
}

#[php_function(pure)]
fn assert(
    vm: &mut Vm,
    assertion: &Value,
    #[ty("Throwable|string|null")]
    #[default(null)]
    description: &Value,
) -> Result<bool> {
    if hathi_ops::to_bool(assertion) || vm.settings.assertions != 1 || !vm.ini_flag("assert.active") {
        return Ok(true);
    }
    vm.require_frame()?;
    if let Some(exception) = description.as_object() {
        return Err(Error::thrown(exception.clone()));
    }
    let description = description.as_str();
    let thrown = match notify(vm, description) {
        Err(error) if vm.ini_flag("assert.bail") => Some(vm.catch(error)?),
        outcome => outcome.map(|()| None)?,
    };
    if vm.ini_flag("assert.exception") {
        return Err(Error::exception("AssertionError", description.map_or("assert(false)".into(), Str::to_string)));
    }
    if vm.ini_flag("assert.warning") {
        vm.warning(description.map_or("Assertion failed".into(), |description| format!("{description} failed")))?;
    }
    if let Some(thrown) = thrown {
        let text = vm.to_str(&thrown.into())?;
        vm.raise(Level::WARNING, format!("Uncaught {text}\n  thrown"))?;
    }
    if vm.ini_flag("assert.bail") { Err(Error::exit(vm.lifecycle.exit_status)) } else { Ok(false) }
}

/// Calls the callback for failed assertions, if there is one.
fn notify(vm: &mut Vm, description: Option<&Str>) -> Result<()> {
    let Some(callback) = callback(vm) else { return Ok(()) };
    let (file, line) = vm.location().unwrap_or_default();
    let name = vm.callable_name(&callback)?;
    let callback =
        vm.callable(&callback)?.map_err(|reason| Error::error(format!("Invalid callback {name}, {reason}")))?;
    vm.call(&callback, [file.into(), line.into(), Value::NULL].into_iter().chain(description.map(Value::from)))
        .map(drop)
}

#[php_function(deprecated(since = "8.3"))]
fn assert_options(vm: &mut Vm, option: i64, #[optional] value: Option<&Value>) -> Result<Value> {
    let name = OPTIONS
        .get(option.wrapping_sub(1) as usize)
        .ok_or_else(|| Error::argument(1, "must be an ASSERT_* constant"))?;
    let previous = if option == ASSERT_CALLBACK { callback(vm).into() } else { Value::int(vm.ini_flag(name).into()) };
    match value {
        Some(value) if option == ASSERT_CALLBACK => {
            vm.state::<Callback>().0 = Some(value.clone()).filter(|value| !value.is_null())
        }
        Some(value) => {
            let text = vm.to_str(value)?;
            vm.set_ini(name.as_bytes(), Some(text))?;
        }
        None => {}
    }
    Ok(previous)
}

php_exports! {
    functions: assert, assert_options;
    classes: AssertionError;
    constants:
        #[deprecated(since = "8.3", note = "as assert_options() is deprecated")] ASSERT_ACTIVE = 1,
        #[deprecated(since = "8.3", note = "as assert_options() is deprecated")] ASSERT_CALLBACK,
        #[deprecated(since = "8.3", note = "as assert_options() is deprecated")] ASSERT_BAIL = 3,
        #[deprecated(since = "8.3", note = "as assert_options() is deprecated")] ASSERT_WARNING = 4,
        #[deprecated(since = "8.3", note = "as assert_options() is deprecated")] ASSERT_EXCEPTION = 5;
    settings: #[deprecated] "assert.active" = "1", #[deprecated] #[then(forget_callback)] "assert.callback", #[deprecated] "assert.bail" = "0",
        #[deprecated] "assert.warning" = "1", #[deprecated] "assert.exception" = "1";
}
