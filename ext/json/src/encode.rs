//! From values to JSON.

use hathi_bytecode::ClassKind;
use hathi_heap::{Ancestors, KeyRef, StrBuf, memory};
use hathi_vm::prelude::*;

use crate::error::{Fault, LastFault, Stop, deeper};
use crate::escape::quote;
use crate::flags::*;

struct JsonSerializable;

#[php_class(interface, tentative)]
impl JsonSerializable {
    fn json_serialize(this: &Object) -> Value;
}

/// What a run of entries is written as.
#[derive(Clone, Copy, PartialEq)]
enum Container {
    List,
    Map,
    /// An object's properties, of which the mangled ones are not public.
    Properties,
}

struct Encoder {
    out: StrBuf,
    flags: Flags,
    depth: i64,
    max_depth: i64,
    /// The last fault that partial output has passed over.
    fault: Option<Fault>,
    ancestors: Ancestors,
}

/// The objects whose `jsonSerialize` is running, which may call `json_encode` again.
#[derive(Default)]
struct Serializing(Vec<u32>);

impl Encoder {
    /// Stops at a fault, or with partial output writes a stand-in.
    #[cold]
    fn fail(&mut self, fault: Fault, stand_in: &str) -> Result<(), Stop> {
        self.fault = Some(fault);
        self.out.push_str(stand_in);
        if self.flags.has(JSON_PARTIAL_OUTPUT_ON_ERROR) { Ok(()) } else { Err(fault.into()) }
    }

    #[inline(always)]
    fn value(&mut self, vm: &mut Vm, value: &Value) -> Result<(), Stop> {
        match value.view() {
            View::Undef | View::Null => self.out.push_str("null"),
            View::Bool(true) => self.out.push_str("true"),
            View::Bool(false) => self.out.push_str("false"),
            View::Int(int) => self.out.push_int(int),
            View::Float(float) => return self.float(vm, float),
            View::Str(string) => match self.flags.has(JSON_NUMERIC_CHECK).then(|| hathi_ops::numeric(string)).flatten()
            {
                Some(Number::Int(int)) => self.out.push_int(int),
                Some(Number::Float(float)) if float.is_finite() => return self.float(vm, float),
                _ => return self.string(string, "null"),
            },
            View::Array(array) => return self.array(vm, array),
            View::Object(object) => return self.object(vm, object),
            View::Resource(_) => return self.fail(Fault::UnsupportedType, "null"),
            View::Ref(reference) => return self.indirect(vm, &reference.get()),
        }
        Ok(())
    }

    /// A value that another stands for.
    #[inline(never)]
    fn indirect(&mut self, vm: &mut Vm, value: &Value) -> Result<(), Stop> {
        self.value(vm, value)
    }

    fn float(&mut self, vm: &Vm, float: f64) -> Result<(), Stop> {
        if !float.is_finite() {
            return self.fail(Fault::InfOrNan, "0");
        }
        let start = self.out.len();
        hathi_ops::push_float(&mut self.out, float, vm.settings.serialize_precision);
        if !(1e-4..1e14).contains(&float.abs()) || (0..14).contains(&vm.settings.serialize_precision) {
            self.out[start..].make_ascii_lowercase();
        }
        if self.flags.has(JSON_PRESERVE_ZERO_FRACTION) && !self.out[start..].contains(&b'.') {
            self.out.push_str(".0");
        }
        Ok(())
    }

    #[inline(always)]
    fn string(&mut self, bytes: &[u8], stand_in: &str) -> Result<(), Stop> {
        let start = self.out.len();
        quote(&mut self.out, bytes, self.flags).or_else(|fault| {
            self.out.truncate(start);
            self.fail(fault, stand_in)
        })
    }

    fn array(&mut self, vm: &mut Vm, array: &Array) -> Result<(), Stop> {
        if !self.ancestors.enter_array(array) {
            return self.fail(Fault::Recursion, "null");
        }
        let container =
            if !self.flags.has(JSON_FORCE_OBJECT) && array.is_list() { Container::List } else { Container::Map };
        deeper(vm, |vm| self.entries(vm, array, container))?;
        self.ancestors.leave();
        Ok(())
    }

    fn object(&mut self, vm: &mut Vm, object: &Object) -> Result<(), Stop> {
        if !self.ancestors.enter_object(object) {
            return self.fail(Fault::Recursion, "null");
        }
        deeper(vm, |vm| {
            let class = vm.class_of(object);
            if !class.interfaces.is_empty() && class.is_a(vm.builtin_class("JsonSerializable")) {
                let running = &mut vm.state::<Serializing>().0;
                if running.contains(&object.id()) {
                    return self.fail(Fault::Recursion, "null");
                }
                running.push(object.id());
                let replacement = vm.call_method(object, "jsonserialize", []);
                vm.state::<Serializing>().0.retain(|&id| id != object.id());
                let replacement = replacement?;
                if replacement.as_object() != Some(object) {
                    return self.indirect(vm, &replacement);
                }
            } else if class.kind() == ClassKind::Enum {
                return match class.decl.backing_type {
                    Some(_) => self.indirect(vm, &object.get(1)),
                    None => self.fail(Fault::NonBackedEnum, "0"),
                };
            }
            let properties = vm.properties(object, Purpose::Json)?;
            self.entries(vm, &properties, Container::Properties)
        })?;
        self.ancestors.leave();
        Ok(())
    }

    fn entries(&mut self, vm: &mut Vm, array: &Array, container: Container) -> Result<(), Stop> {
        memory::over_limit().map_or(Ok(()), |failure| Err(Error::from(failure)))?;
        let is_pretty = self.flags.has(JSON_PRETTY_PRINT);
        self.out.push(if container == Container::List { b'[' } else { b'{' });
        self.depth += 1;
        let mut is_empty = true;
        for (key, value) in array.entries() {
            let key = Some(key).filter(|_| container != Container::List);
            if container == Container::Properties && matches!(key, Some(KeyRef::Str(name)) if name.starts_with(b"\0")) {
                continue;
            }
            if !std::mem::replace(&mut is_empty, false) {
                self.out.push(b',');
            }
            if is_pretty {
                self.new_line();
            }
            if let Some(key) = key {
                self.key(key)?;
                self.out.push(b':');
                if is_pretty {
                    self.out.push(b' ');
                }
            }
            self.value(vm, &value)?;
        }
        if self.depth > self.max_depth {
            self.fail(Fault::Depth, "")?;
        }
        self.depth -= 1;
        if is_pretty && !is_empty {
            self.new_line();
        }
        self.out.push(if container == Container::List { b']' } else { b'}' });
        Ok(())
    }

    #[inline(always)]
    fn key(&mut self, key: KeyRef<'_>) -> Result<(), Stop> {
        match key {
            KeyRef::Str(name) => self.string(name, "\"\""),
            other => self.string(&other.to_key().into_str(), "\"\""),
        }
    }

    fn new_line(&mut self) {
        self.out.push(b'\n');
        self.out.push_repeated(b" ", 4 * self.depth as usize);
    }
}

#[php_function(pure, or_false)]
fn json_encode(
    vm: &mut Vm,
    value: &Value,
    #[default(0)] flags: i64,
    #[default(512)] depth: i64,
) -> Result<Option<Str>> {
    let (out, flags, ancestors) = (StrBuf::with_capacity(240), Flags(flags), Ancestors::default());
    let mut encoder = Encoder { out, flags, depth: 0, max_depth: depth, fault: None, ancestors };
    let (text, fault) = match encoder.value(vm, value) {
        Ok(()) => (Some(encoder.out.finish()), encoder.fault),
        Err(Stop::Fault(fault)) => (None, Some(fault)),
        Err(Stop::Thrown(error)) => return Err(error),
    };
    if flags.has(JSON_THROW_ON_ERROR) && !flags.has(JSON_PARTIAL_OUTPUT_ON_ERROR) {
        return fault.map_or(Ok(text), |fault| Err(fault.exception()));
    }
    vm.state::<LastFault>().0 = fault;
    Ok(text)
}

php_exports! {
    functions: json_encode;
    classes: JsonSerializable;
}
