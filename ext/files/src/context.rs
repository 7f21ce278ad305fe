//! Stream contexts. They hold options for wrappers, and a callback that hears how a transfer goes.

use hathi_vm::classes::HeldCallable;
use hathi_vm::prelude::*;

use crate::open::{Open, new_resource};

const CONTEXT: &str = "stream-context";

#[derive(Default, Trace)]
struct Context {
    /// By wrapper, then by name.
    options: Slot,
    /// As it was given, and as it was resolved in the scope that gave it.
    notification: Slot,
    listener: HeldCallable,
}

#[derive(Default)]
struct DefaultContext(Option<Resource>);

/// Works on a context, or on the one that a stream has.
fn with_context<T>(vm: &mut Vm, resource: &Resource, action: impl FnOnce(&mut Context) -> T) -> Result<T> {
    let context = match resource.state::<Open>().map(|open| open.context.get().into_resource()) {
        None => resource.clone(),
        Some(Some(context)) => context,
        Some(None) => {
            let context = new_resource(vm, CONTEXT, Context::default());
            resource.state_mut::<Open>().iter_mut().for_each(|open| open.context.set(&context));
            context
        }
    };
    context
        .state_mut()
        .map(|mut context| action(&mut context))
        .ok_or_else(|| Error::argument_type(1, "must be a valid stream/context"))
}

fn invalid(vm: &Vm) -> Error {
    Error::type_error(format!("{}(): supplied resource is not a valid Stream-Context resource", vm.running_name()))
}

/// Refuses a `$context` argument that is some other resource.
pub fn check(vm: &mut Vm, context: Option<&Resource>) -> Result<()> {
    if context.is_none_or(|context| context.state::<Context>().is_some()) { Ok(()) } else { Err(invalid(vm)) }
}

pub fn given_or_default(vm: &mut Vm, context: Option<&Resource>) -> Result<Resource> {
    check(vm, context)?;
    context.cloned().map_or_else(|| stream_context_get_default(vm, None), Ok)
}

pub fn of_stream(stream: &Resource) -> Option<Resource> {
    stream.state::<Open>()?.context.get().into_resource()
}

/// The options that a context has for one wrapper.
pub fn options_for(context: Option<&Resource>, wrapper: &str) -> Array {
    let find = |context: &Resource| context.state::<Context>()?.options().get(wrapper)?.as_array().cloned();
    context.and_then(find).unwrap_or_default()
}

pub fn set_option(context: &Resource, wrapper: &str, name: &str, value: Value) {
    context
        .state_mut::<Context>()
        .iter_mut()
        .for_each(|context| context.set(wrapper.into(), name.into(), value.clone()));
}

/// The `STREAM_NOTIFY_*` events that Hathi sends.
#[derive(Clone, Copy)]
pub enum Event {
    Connect = 2,
    MimeType = 4,
    FileSize,
    Redirected,
    Progress,
    Completed,
    Failure,
    AuthResult,
}

/// In bytes.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub done: i64,
    pub total: i64,
}

fn listener(context: Option<&Resource>) -> Option<Callable> {
    context?.state::<Context>()?.listener.get()
}

pub fn is_notified(context: Option<&Resource>) -> bool {
    listener(context).is_some()
}

pub fn notify(
    vm: &mut Vm,
    context: Option<&Resource>,
    event: Event,
    message: Option<&[u8]>,
    code: i64,
    progress: Progress,
) -> Result<()> {
    let Some(callback) = listener(context) else {
        return Ok(());
    };
    let severity = if matches!(event, Event::Failure | Event::AuthResult) { 2 } else { 0 };
    let [event, severity, code, done, total] =
        [event as i64, severity, code, progress.done, progress.total].map(Value::int);
    vm.call(&callback, [event, severity, message.into(), code, done, total]).map(drop)
}

impl Context {
    fn options(&self) -> Array {
        self.options.get().into_array().unwrap_or_default()
    }

    fn set(&mut self, wrapper: Key, name: Key, value: Value) {
        let mut all = self.options.take().into_array().unwrap_or_default();
        let mut options = all.get(&wrapper).and_then(|options| options.as_array().cloned()).unwrap_or_default();
        options.set(name, value.unref());
        all.set(wrapper, options);
        self.options.set(all);
    }

    fn set_all(&mut self, options: &Array) -> Result<()> {
        for (wrapper, options) in options.iter() {
            let options =
                options.deref_value().into_array().filter(|_| matches!(wrapper, Key::Str(_))).ok_or_else(|| {
                    Error::value_error(r#"Options should have the form ["wrappername"]["optionname"] = $value"#)
                })?;
            for (name, value) in options.iter().filter(|(name, _)| matches!(name, Key::Str(_))) {
                self.set(wrapper.clone(), name, value.into());
            }
        }
        Ok(())
    }
}

#[php_function]
fn stream_context_create(
    vm: &mut Vm,
    #[default(null)] options: Option<&Array>,
    #[default(null)] params: Option<&Array>,
) -> Result<Resource> {
    let context = new_resource(vm, CONTEXT, Context::default());
    stream_context_set_options(vm, &context, options.unwrap_or(&Array::new()))?;
    stream_context_set_params(vm, &context, params.unwrap_or(&Array::new()))?;
    Ok(context)
}

#[php_function]
pub fn stream_context_get_default(vm: &mut Vm, #[default(null)] options: Option<&Array>) -> Result<Resource> {
    let known = vm.state::<DefaultContext>().0.clone();
    let context = known.unwrap_or_else(|| new_resource(vm, CONTEXT, Context::default()));
    vm.state::<DefaultContext>().0 = Some(context.clone());
    stream_context_set_options(vm, &context, options.unwrap_or(&Array::new()))?;
    Ok(context)
}

#[php_function]
fn stream_context_set_default(vm: &mut Vm, options: &Array) -> Result<Resource> {
    stream_context_get_default(vm, Some(options))
}

#[php_function]
pub fn stream_context_get_options(vm: &mut Vm, stream_or_context: &Resource) -> Result<Array> {
    with_context(vm, stream_or_context, |context| context.options())
}

#[php_function(returns = "true")]
fn stream_context_set_options(vm: &mut Vm, context: &Resource, options: &Array) -> Result<bool> {
    with_context(vm, context, |context| context.set_all(options))?.map(|()| true)
}

#[php_function(returns = "true")]
fn stream_context_set_option(
    vm: &mut Vm,
    context: &Resource,
    #[ty("array|string")] wrapper_or_options: &Value,
    #[default(null)] option_name: Option<&Str>,
    #[optional] value: Option<&Value>,
) -> Result<bool> {
    if option_name.is_none() && value.is_none() {
        let message = "Calling stream_context_set_option() with 2 arguments is deprecated, use stream_context_set_options() instead";
        vm.raise(Level::DEPRECATED, message)?;
    }
    let complaint = |position, text: &str, kind: &str| {
        Err(Error::argument(position, format!("{text} when argument #2 ($wrapper_or_options) is {kind}")))
    };
    match (wrapper_or_options.view(), option_name, value) {
        (View::Str(wrapper), Some(name), Some(value)) => with_context(vm, context, |context| {
            context.set(Key::Str(wrapper.clone()), Key::Str(name.clone()), value.clone())
        })
        .map(|()| true),
        (View::Str(_), None, _) => complaint(3, "cannot be null", "a string"),
        (View::Str(_), ..) => complaint(4, "must be provided", "a string"),
        (View::Array(options), None, None) => stream_context_set_options(vm, context, options),
        (_, Some(_), _) => complaint(3, "must be null", "an array"),
        _ => complaint(4, "cannot be provided", "an array"),
    }
}

#[php_function]
fn stream_context_get_params(vm: &mut Vm, context: &Resource) -> Result<Array> {
    with_context(vm, context, |context| {
        let notification =
            Some(context.notification.get()).filter(Value::is_set).map(|callback| ("notification", callback));
        notification.into_iter().chain([("options", context.options().into())]).collect()
    })
}

#[php_function(returns = "true")]
fn stream_context_set_params(vm: &mut Vm, context: &Resource, params: &Array) -> Result<bool> {
    if let Some(callback) = params.get("notification").map(|callback| callback.deref_value()) {
        let listener = vm.callable(&callback)?.map_err(|reason| {
            Error::argument_type(1, format!("must be an array with valid callbacks as values, {reason}"))
        })?;
        with_context(vm, context, |context| {
            context.notification.set(callback);
            context.listener = listener.into();
        })?;
    }
    let options = params.get("options").map_or(Some(Array::new()), |options| options.deref_value().into_array());
    stream_context_set_options(
        vm,
        context,
        &options.ok_or_else(|| Error::type_error("Invalid stream/context parameter"))?,
    )
}

php_exports! {
    functions: stream_context_create, stream_context_get_default, stream_context_set_default, stream_context_get_options,
        stream_context_set_options, stream_context_set_option, stream_context_get_params, stream_context_set_params;
    constants: STREAM_NOTIFY_RESOLVE = 1, STREAM_NOTIFY_CONNECT = Event::Connect as i64, STREAM_NOTIFY_AUTH_REQUIRED = 3,
        STREAM_NOTIFY_MIME_TYPE_IS = Event::MimeType as i64, STREAM_NOTIFY_FILE_SIZE_IS = Event::FileSize as i64,
        STREAM_NOTIFY_REDIRECTED = Event::Redirected as i64, STREAM_NOTIFY_PROGRESS = Event::Progress as i64,
        STREAM_NOTIFY_COMPLETED = Event::Completed as i64, STREAM_NOTIFY_FAILURE = Event::Failure as i64,
        STREAM_NOTIFY_AUTH_RESULT = Event::AuthResult as i64, STREAM_NOTIFY_SEVERITY_INFO = 0,
        STREAM_NOTIFY_SEVERITY_WARN = 1, STREAM_NOTIFY_SEVERITY_ERR = 2;
}
