//! Looking at the call stack: the running line, scope and object, and stack traces.

use std::fmt::Write;

use hathi_bytecode::{ClassKind, FunctionKind, Include, Op};
use hathi_heap::{Array, Key, Object, Shown, Str, Value, View};

use crate::builtin::if_any;
use crate::calls::find_attribute;
use crate::frame::{Frame, FrameFlags};
use crate::stack::{FrameId, Stack};
use crate::{ClassRef, Error, Function, FunctionRef, Level, Result, Vm};
use crate::{name, record};

#[derive(Clone, Copy, Default)]
pub struct TraceOptions {
    /// How many of the innermost entries to leave out: 1 hides the built-in that asks.
    pub skip: usize,
    /// The most entries, unless it is zero.
    pub limit: usize,
    pub with_objects: bool,
    pub with_arguments: bool,
}

/// One call in a trace, before it is made an array.
struct Entry {
    location: Option<(Str, u32)>,
    name: Str,
    class: Option<ClassRef>,
    this: Option<Object>,
    arguments: Option<(Array, Option<FunctionRef>)>,
}

fn location_of(frame: &Frame) -> Option<(Str, u32)> {
    frame.is_user_code().then(|| (frame.function().decl.source.file.clone(), frame.line()))
}

/// The kind of `include` that the frame is running, if it is.
fn running_include(frame: &Frame) -> Option<Include> {
    let op = frame.is_user_code().then(|| frame.op());
    if let Some(Op::Include { kind, .. }) = op { Some(*kind) } else { None }
}

/// The arguments for which a frame has no register, positional and then named.
pub(crate) fn surplus_of(stack: &Stack, id: FrameId) -> Option<&Array> {
    let frame = stack.at(id);
    match frame.function() {
        function if frame.is_user_code() && function.is_variadic() => {
            stack.register(id, function.surplus_register()).as_array()
        }
        _ => frame.extras().map(|extras| &extras.surplus),
    }
}

/// The arguments that a frame was called with, as they are now.
pub(crate) fn arguments_of(stack: &Stack, id: FrameId) -> Array {
    let frame = stack.at(id);
    let plain = |value: &Value| if value.is_undef() { Value::NULL } else { value.deref_value() };
    let surplus = surplus_of(stack, id);
    let mut arguments =
        Array::list(frame.arguments.into(), |index| plain(stack.register(id, frame.function().register_of(index))));
    for (key, value) in surplus.into_iter().flatten() {
        match key {
            Key::Int(_) => drop(arguments.push(plain(&value))),
            name => arguments.set(name, plain(&value)),
        }
    }
    arguments
}

impl Vm {
    /// Every frame, innermost first, through the fibers that resumed this one.
    fn frames(&self) -> impl Iterator<Item = (&Stack, FrameId)> {
        std::iter::once(&self.stack)
            .chain(self.fibers.resumers())
            .flat_map(|stack| stack.ids().map(move |id| (stack, id)))
    }

    fn user_frame(&self) -> Option<&Frame> {
        self.frames().map(|(stack, id)| stack.at(id)).find(|frame| frame.is_user_code())
    }

    /// The file and line of the innermost PHP code.
    pub fn location(&self) -> Option<(Str, u32)> {
        self.user_frame().and_then(location_of)
    }

    /// The class whose private members the running code may use.
    #[inline]
    pub fn scope(&self) -> Option<ClassRef> {
        let mut frames = self.stack.ids().map(|id| self.stack.at(id));
        frames.find(|frame| frame.is_user_code() || frame.function().scope.is_some())?.function().scope
    }

    /// The scope of the innermost PHP code.
    pub fn user_scope(&self) -> Option<ClassRef> {
        self.user_frame()?.function().scope
    }

    /// `$this` of the innermost PHP code.
    pub fn this(&self) -> Option<Object> {
        self.user_frame()?.this().cloned()
    }

    /// What `static` means in the innermost PHP code.
    pub fn called_class(&self) -> Option<ClassRef> {
        self.class_called_by(self.user_frame()?)
    }

    pub(crate) fn require_this(&self) -> Result<Object> {
        self.stack.frame().this().cloned().ok_or_else(|| Error::error("Using $this when not in object context"))
    }

    /// The function of the innermost frame, a built-in's included.
    pub fn running_function(&self) -> Option<FunctionRef> {
        self.frames().next().map(|(stack, id)| stack.at(id).function_ref())
    }

    /// What begins a built-in's warnings.
    pub fn running_name(&self) -> String {
        // Hathi's own classes only serve other built-ins.
        let is_shown = |frame: &&Frame| {
            frame.is_user_code() || frame.function().scope.is_none_or(|class| !class.name.starts_with(b"Hathi\\"))
        };
        let Some(frame) = self.frames().map(|(stack, id)| stack.at(id)).find(is_shown) else { return "Unknown".into() };
        match running_include(frame) {
            Some(kind) => kind.keyword().into(),
            None if frame.is_script() => "main".into(),
            None => frame.function().to_string(),
        }
    }

    /// Fails if the running built-in, which reads its caller's frame, was not called by name.
    pub fn forbid_dynamic_call(&self) -> Result<()> {
        self.require_frame()?;
        let frame = self.stack.frame();
        match frame.flags.contains(FrameFlags::DYNAMIC) {
            true => Err(Error::error(format!("Cannot call {}() dynamically", frame.function()))),
            false => Ok(()),
        }
    }

    pub(crate) fn exception_trace_options(&self) -> TraceOptions {
        TraceOptions { with_arguments: !self.settings.traces_lack_arguments, ..TraceOptions::default() }
    }

    /// The call stack as `debug_backtrace` gives it.
    pub fn backtrace(&mut self, options: TraceOptions) -> Array {
        let wanted = if options.limit == 0 { usize::MAX } else { options.skip + options.limit };
        let mut entries = Vec::with_capacity(self.frames().take(wanted).count());
        let mut frames = self.frames();
        while let Some((stack, id)) = frames.next().filter(|_| entries.len() < wanted) {
            let caller = stack.caller(id).map(|caller| stack.at(caller));
            let is_innermost = entries.len() <= options.skip;
            if let Some(entry) = entry(stack, id, caller, is_innermost, options) {
                entries.push(entry);
            }
            // A handler that an `include` calls before its script starts shows that `include` as a call.
            if let Some(kind) = caller.and_then(running_include).filter(|_| !stack.at(id).is_script()) {
                let (location, name) = (caller.and_then(location_of), Str::intern(kind.keyword().as_bytes()));
                entries.push(Entry { location, name, class: None, this: None, arguments: None });
            }
            if stack.at(id).flags.contains(FrameFlags::GENERATOR) {
                crate::classes::Generator::for_each_delegator(stack.owners(id), |stack, id| {
                    insert_delegator(&mut entries, stack, id, options)
                });
            }
        }
        drop(frames);
        let len = entries.len().min(wanted).saturating_sub(options.skip);
        Array::list_of(len, entries.into_iter().skip(options.skip).map(|entry| self.entry_array(entry, options).into()))
    }

    /// The trace of a fiber that has started and not ended.
    pub fn fiber_trace(&mut self, fiber: &Object, options: TraceOptions) -> Option<Array> {
        let entries: Vec<_> = self.with_fiber_stack(fiber, |stack| {
            let caller = |id| stack.caller(id).map(|caller| stack.at(caller));
            stack.ids().filter_map(|id| entry(stack, id, caller(id), false, options)).collect()
        })?;
        Some(entries.into_iter().map(|entry| Value::from(self.entry_array(entry, options))).collect())
    }

    /// The trace of a generator, from the one that it waits for.
    pub fn generator_trace(&mut self, generator: &Object, options: TraceOptions) -> Array {
        let (mut entries, mut outer) = (Vec::new(), None);
        crate::classes::Generator::for_each_frame(generator, |stack, id| {
            let location = std::mem::replace(&mut outer, location_of(stack.at(id)));
            entries.extend(entry(stack, id, None, false, options).map(|entry| Entry { location, ..entry }));
        });
        entries.into_iter().rev().map(|entry| Value::from(self.entry_array(entry, options))).collect()
    }

    #[inline(always)]
    fn entry_array(&mut self, entry: Entry, options: TraceOptions) -> Array {
        let Entry { location, name, class, this, arguments } = entry;
        let (file, line) = location.unzip();
        let kind = class.map(|_| if this.is_some() { name!("->") } else { name!("::") });
        match arguments {
            Some((arguments, None)) => {
                record! { "file" => if_any(file), "line" => if_any(line), "args" => arguments, "function" => name }
            }
            arguments => record! {
                "file" => if_any(file),
                "line" => if_any(line),
                "function" => name,
                "class" => if_any(class.map(|class| &class.name)),
                "object" => if_any(this.filter(|_| options.with_objects && class.is_some())),
                "type" => if_any(kind),
                "args" => if_any(arguments.and_then(|(values, function)| Some(self.hide_sensitive(&*function?, values)))),
            },
        }
    }

    fn hide_sensitive(&mut self, function: &Function, mut arguments: Array) -> Array {
        let is_sensitive = |index| match function.builtin {
            Some(def) => def.param(index).is_some_and(|param| param.sensitive),
            None => function
                .parameter(index)
                .is_some_and(|parameter| find_attribute(&parameter.attributes, "SensitiveParameter").is_some()),
        };
        if !(0..arguments.len()).any(is_sensitive) {
            return arguments;
        }
        for (_, (key, value)) in arguments.clone().iter().enumerate().filter(|&(index, _)| is_sensitive(index)) {
            let class = self.builtin_class("SensitiveParameterValue");
            let wrapper = self.allocate_blank(class);
            wrapper.replace(0, value.clone());
            arguments.set(key, wrapper);
        }
        arguments
    }

    /// A trace as `getTraceAsString` shows it, or without `{main}` as `debug_print_backtrace` does.
    pub fn trace_text(&mut self, trace: &Array, with_main: bool) -> Result<String> {
        let mut text = String::new();
        let mut count = 0;
        for (index, entry) in trace.iter() {
            let Some(entry) = entry.deref_value().into_array() else {
                let index = if let Key::Int(index) = index { index } else { 0 };
                self.raise(Level::WARNING, format!("Expected array for frame {index}"))?;
                continue;
            };
            let _ = writeln!(text, "#{count} {}", self.entry_text(&entry)?);
            count += 1;
        }
        Ok(if with_main { format!("{text}#{count} {{main}}") } else { text })
    }

    fn entry_text(&mut self, entry: &Array) -> Result<String> {
        let field = |name: &str| entry.get(name).map(|value| value.deref_value());
        let mut text = match field("file").map(Value::into_str) {
            None => "[internal function]: ".into(),
            Some(None) => {
                self.raise(Level::WARNING, "File name is not a string").map(|()| "[unknown file]: ".into())?
            }
            Some(Some(file)) => match field("line").map(|line| line.as_int()) {
                Some(None) => self.raise(Level::WARNING, "Line is not an int").map(|()| format!("{file}(0): "))?,
                line => format!("{file}({}): ", line.flatten().unwrap_or(0)),
            },
        };
        for name in ["class", "type", "function"] {
            match field(name).map(Value::into_str) {
                None => {}
                Some(Some(part)) => text += &Shown(hathi_ops::up_to_nul(&part)).to_string(),
                Some(None) => {
                    text +=
                        self.raise(Level::WARNING, format!("Value for {name} is not a string")).map(|()| "[unknown]")?
                }
            }
        }
        let arguments = match field("args").map(Value::into_array) {
            Some(None) => self.raise(Level::WARNING, "args element is not an array").map(|()| Array::new())?,
            arguments => arguments.flatten().unwrap_or_default(),
        };
        let show = |key, value: &Value| match key {
            Key::Str(name) => format!("{name}: {}", self.brief(value)),
            Key::Int(_) => self.brief(value),
        };
        Ok(format!("{text}({})", arguments.iter().map(|(key, value)| show(key, &value)).collect::<Vec<_>>().join(", ")))
    }

    /// A value as traces show it.
    pub(crate) fn brief(&self, value: &Value) -> String {
        match value.view() {
            View::Undef | View::Null => "NULL".into(),
            View::Bool(bool) => bool.to_string(),
            View::Int(int) => int.to_string(),
            View::Float(float) => hathi_ops::format_float(float, self.settings.precision).with_fraction().to_string(),
            View::Str(string) => {
                let shown = &string[..string.len().min(self.ini_int("zend.exception_string_param_max_len") as usize)];
                format!("'{}{}'", escaped(shown), if shown.len() < string.len() { "..." } else { "" })
            }
            View::Array(_) => "Array".into(),
            View::Resource(resource) => format!("Resource id #{}", resource.id()),
            View::Object(object) => match (self.class_of(object), self.class_of(object).kind()) {
                (class, ClassKind::Enum) => format!("{class}::{}", object.get(0).into_str().unwrap_or_else(Str::empty)),
                (class, _) => format!("Object({class})"),
            },
            View::Ref(reference) => self.brief(&reference.get()),
        }
    }
}

/// Adds a suspended generator as the caller of the last entry.
fn insert_delegator(entries: &mut Vec<Entry>, stack: &Stack, id: FrameId, options: TraceOptions) {
    let location =
        entries.last_mut().and_then(|inner| std::mem::replace(&mut inner.location, location_of(stack.at(id))));
    entries.extend(entry(stack, id, None, false, options).map(|outer| Entry { location, ..outer }));
}

#[inline(always)]
fn entry(
    stack: &Stack,
    id: FrameId,
    caller: Option<&Frame>,
    is_innermost: bool,
    options: TraceOptions,
) -> Option<Entry> {
    let frame = stack.at(id);
    let (function, location) = (frame.function(), caller.and_then(location_of));
    let pseudo = |name: &str, arguments| Entry {
        location: location.clone(),
        name: Str::intern(name.as_bytes()),
        class: None,
        this: None,
        arguments,
    };
    match function.decl.kind {
        FunctionKind::Script => {
            let kind = running_include(caller?)?;
            let shows_file = kind != Include::Eval && !is_innermost && options.with_arguments;
            Some(pseudo(
                kind.keyword(),
                shows_file.then(|| (Array::from_iter([Value::from(&function.decl.source.file)]), None)),
            ))
        }
        FunctionKind::Initializer => {
            let is_outermost = caller.is_some_and(|caller| caller.function().decl.kind != FunctionKind::Initializer);
            (is_outermost && location.is_some() && location != location_of(frame))
                .then(|| pseudo("[constant expression]", None))
        }
        _ => Some(Entry {
            location,
            name: function.name.clone(),
            class: function.scope,
            this: frame.this().cloned(),
            arguments: options.with_arguments.then(|| (arguments_of(stack, id), Some(frame.function_ref()))),
        }),
    }
}

/// A string as traces and Reflection show it, without the quotes.
pub fn escaped(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'\n' => "\\n".into(),
        b'\r' => "\\r".into(),
        b'\t' => "\\t".into(),
        0x0b => "\\v".into(),
        0x0c => "\\f".into(),
        0x1b => "\\e".into(),
        b'\\' => "\\\\".into(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\x{byte:02X}"),
    };
    bytes.iter().map(escape).collect()
}
