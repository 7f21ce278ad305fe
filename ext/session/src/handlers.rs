//! `session_set_save_handler`, its interfaces, and `SessionHandler`.

use hathi_vm::prelude::*;

use crate::{failure, files, id, may_change, session};

#[derive(Clone, Copy)]
pub enum Hook {
    Open,
    Close,
    Read,
    Write,
    Destroy,
    Collect,
    CreateId,
    Validate,
    Touch,
}

impl Hook {
    pub const METHODS: [&str; 9] =
        ["open", "close", "read", "write", "destroy", "gc", "create_sid", "validateId", "updateTimestamp"];
}

pub struct UserHandler {
    /// By [`Hook`]. The last three may be missing.
    pub hooks: [Option<Callable>; 9],
    pub class: Option<Str>,
}

const SHUTDOWN_FUNCTION: &str = "session_register_shutdown";

fn call_at_shutdown(vm: &mut Vm, name: &str) -> Result<()> {
    if let Ok(function) = vm.callable(&name.into())? {
        vm.lifecycle.shutdown_functions.push((function, Array::new()));
    }
    Ok(())
}

/// When itself called at shutdown, this puts the writing after every other shutdown function.
#[php_function]
fn session_register_shutdown(vm: &mut Vm) -> Result<()> {
    call_at_shutdown(vm, "session_write_close")
}

fn handler_object(vm: &mut Vm, value: &Value) -> Result<UserHandler> {
    let Some(object) = value.as_object().filter(|_| is_instance(vm, value, "SessionHandlerInterface")) else {
        return Err(Error::argument_type(
            1,
            format!("must be of type SessionHandlerInterface, {} given", vm.type_name(value)),
        ));
    };
    let class = vm.class_of(object);
    let method = |name: &str| Some(vm.bind_method(class.method_from(&name.into(), Some(class))?, object));
    Ok(UserHandler { hooks: Hook::METHODS.map(method), class: Some(class.name.clone()) })
}

fn callback(vm: &mut Vm, position: usize, value: &Value) -> Result<Callable> {
    vm.callable(value)?.map_err(|reason| Error::argument_type(position, format!("must be a valid callback, {reason}")))
}

#[php_function]
#[expect(clippy::too_many_arguments)]
fn session_set_save_handler(
    vm: &mut Vm,
    #[ty("")] open: &Value,
    #[ty("")]
    #[optional]
    close: Option<&Value>,
    #[ty("")]
    #[optional]
    read: Option<&Value>,
    #[ty("")]
    #[optional]
    write: Option<&Value>,
    #[ty("")]
    #[optional]
    destroy: Option<&Value>,
    #[ty("")]
    #[optional]
    gc: Option<&Value>,
    #[default(null)] create_sid: Option<Callable>,
    #[default(null)] validate_sid: Option<Callable>,
    #[default(null)] update_timestamp: Option<Callable>,
) -> Result<bool> {
    let (handler, closes_itself) = if read.is_none() {
        (handler_object(vm, open)?, close.map_or(Ok(true), |close| vm.to_bool(close))?)
    } else {
        vm.raise(Level::DEPRECATED, "session_set_save_handler(): Providing individual callbacks instead of an object implementing SessionHandlerInterface is deprecated")?;
        if gc.is_none() {
            return Err(Error::exception("ArgumentCountError", "Wrong parameter count for session_set_save_handler()"));
        }
        let mut hooks = [None, None, None, None, None, None, create_sid, validate_sid, update_timestamp];
        for (index, value) in [Some(open), close, read, write, destroy, gc].into_iter().enumerate() {
            hooks[index] = Some(callback(vm, index + 1, value.unwrap_or(open))?);
        }
        (UserHandler { hooks, class: None }, false)
    };
    if !may_change(vm, "save handler", true)? {
        return Ok(false);
    }
    vm.lifecycle.shutdown_functions.retain(|(function, _)| *function.function.name != *SHUTDOWN_FUNCTION.as_bytes());
    if closes_itself {
        call_at_shutdown(vm, SHUTDOWN_FUNCTION)?;
    }
    session(vm).user = Some(handler.into());
    session(vm).is_installing_handler = true;
    let outcome = vm.set_ini(b"session.save_handler", Some("user".into()));
    session(vm).is_installing_handler = false;
    outcome
}

struct SessionHandlerInterface;

#[php_class(interface, tentative)]
impl SessionHandlerInterface {
    fn open(this: &Object, path: &Str, name: &Str) -> bool;
    fn close(this: &Object) -> bool;
    #[php(returns = "string|false")]
    fn read(this: &Object, id: &Str) -> Value;
    fn write(this: &Object, id: &Str, data: &Str) -> bool;
    fn destroy(this: &Object, id: &Str) -> bool;
    #[php(returns = "int|false")]
    fn gc(this: &Object, max_lifetime: i64) -> Value;
}

struct SessionIdInterface;

#[php_class(interface, tentative)]
impl SessionIdInterface {
    #[php(name = "create_sid")]
    fn create_sid(this: &Object) -> Str;
}

struct SessionUpdateTimestampHandlerInterface;

#[php_class(interface, tentative)]
impl SessionUpdateTimestampHandlerInterface {
    fn validate_id(this: &Object, id: &Str) -> bool;
    fn update_timestamp(this: &Object, id: &Str, data: &Str) -> bool;
}

fn require_session(vm: &mut Vm) -> Result<()> {
    if session(vm).is_active { Ok(()) } else { Err(Error::error("Session is not active")) }
}

fn is_open(vm: &mut Vm) -> Result<bool> {
    require_session(vm)?;
    if session(vm).files.is_some() { Ok(true) } else { failure(vm, "Parent session handler is not open") }
}

/// The `files` handler, for a program's class to extend.
struct SessionHandler;

#[php_class(stateless, tentative, implements = "SessionHandlerInterface, SessionIdInterface")]
impl SessionHandler {
    fn open(vm: &mut Vm, _this: &Object, path: &Str, #[allow(unused_variables)] name: &Str) -> Result<bool> {
        require_session(vm).and_then(|()| files::open(vm, path))
    }

    fn close(vm: &mut Vm, _this: &Object) -> Result<bool> {
        Ok(is_open(vm)? && session(vm).files.take().is_some())
    }

    #[php(returns = "string|false")]
    fn read(vm: &mut Vm, _this: &Object, id: &Str) -> Result<Value> {
        Ok(if is_open(vm)? { files::read(vm, id)? } else { None }.map_or(Value::FALSE, Value::from))
    }

    fn write(vm: &mut Vm, _this: &Object, id: &Str, data: &Str) -> Result<bool> {
        Ok(is_open(vm)? && files::write(vm, id, data)?)
    }

    fn destroy(vm: &mut Vm, _this: &Object, id: &Str) -> Result<bool> {
        Ok(is_open(vm)? && session(vm).files.as_mut().is_some_and(|files| files.destroy(id)))
    }

    #[php(returns = "int|false")]
    fn gc(vm: &mut Vm, _this: &Object, max_lifetime: i64) -> Result<Value> {
        Ok(if is_open(vm)? { files::collect(vm, max_lifetime)? } else { None }.map_or(Value::FALSE, Value::from))
    }

    #[php(name = "create_sid")]
    fn create_sid(vm: &mut Vm, _this: &Object) -> Result<Str> {
        require_session(vm).and_then(|()| id::generate(vm))
    }
}

php_exports! {
    functions: session_set_save_handler, session_register_shutdown;
    classes: SessionHandlerInterface, SessionIdInterface, SessionUpdateTimestampHandlerInterface, SessionHandler;
}
