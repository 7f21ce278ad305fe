//! `serialize`.

use hashbrown::HashMap;
use hathi_heap::{StrBuf, memory};
use hathi_vm::ClassFlags;
use hathi_vm::prelude::*;

use super::{incomplete, lend, lending, take_lent};
use crate::dump::case_name;

#[derive(Default)]
struct Numbering {
    count: i64,
    /// By address, with the value itself so that the address stays its own. An object that turned out
    /// to be written as null has no number.
    seen: HashMap<u64, (Option<i64>, Value)>,
}

/// Writes values that share one numbering.
pub struct Serializer {
    /// The text so far, to which a built-in class may add separators of its own.
    pub out: StrBuf,
    numbering: Numbering,
}

impl Serializer {
    /// Returns what `write` writes. Inside `Serializable::serialize`, the outer numbering continues.
    pub fn run(vm: &mut Vm, write: impl FnOnce(&mut Vm, &mut Serializer) -> Result<()>) -> Result<Str> {
        let outer = take_lent::<Numbering>(vm);
        let is_nested = outer.is_some();
        let mut serializer = Serializer { out: StrBuf::with_capacity(96), numbering: outer.unwrap_or_default() };
        let written = write(vm, &mut serializer);
        if is_nested {
            lend(vm, serializer.numbering);
        }
        written.map(|()| serializer.out.finish())
    }

    pub fn value(&mut self, vm: &mut Vm, value: &Value) -> Result<()> {
        self.numbering.count += 1;
        match value.view() {
            View::Ref(reference) => {
                let content = reference.get();
                // A reference to an object is known by the object.
                let identity = if content.as_object().is_some() { &content } else { value };
                if reference.holders() == 1 && content.as_object().is_some() {
                    self.numbering.count -= 1;
                    self.value(vm, &content)
                } else if self.repeat(identity, b"R:") {
                    self.numbering.count -= i64::from(self.numbering.seen[&identity.payload()].0.is_some());
                    Ok(())
                } else {
                    self.content(vm, &content)
                }
            }
            View::Object(_) if self.repeat(value, b"r:") => Ok(()),
            _ => self.content(vm, value),
        }
    }

    /// Refers back to a value if it has been written, and otherwise gives it the current number.
    fn repeat(&mut self, value: &Value, prefix: &[u8]) -> bool {
        let Some(&(number, _)) = self.numbering.seen.get(&value.payload()) else {
            self.numbering.seen.insert(value.payload(), (Some(self.numbering.count), value.clone()));
            return false;
        };
        match number {
            Some(number) => self.number(prefix, number, b";"),
            None => self.out.push_str("N;"),
        }
        true
    }

    #[inline(always)]
    fn number(&mut self, before: &[u8], number: i64, after: &[u8]) {
        self.out.extend_from_slice(before);
        self.out.push_int(number);
        self.out.extend_from_slice(after);
    }

    #[inline(always)]
    fn quoted(&mut self, kind: u8, bytes: &[u8], end: u8) {
        self.number(&[kind, b':'], bytes.len() as i64, b":\"");
        self.out.extend_from_slice(bytes);
        self.out.extend_from_slice(&[b'"', end]);
    }

    fn content(&mut self, vm: &mut Vm, value: &Value) -> Result<()> {
        match value.view() {
            View::Bool(bool) => self.number(b"b:", bool.into(), b";"),
            View::Int(int) => self.number(b"i:", int, b";"),
            View::Float(float) => {
                let precision = vm.settings.serialize_precision;
                self.out.push_str("d:");
                hathi_ops::push_float(&mut self.out, float, precision);
                self.out.push(b';');
            }
            View::Str(string) => self.quoted(b's', string, b';'),
            View::Array(array) => {
                self.out.push_str("a:");
                return self.entries(vm, array);
            }
            View::Object(object) => return self.object(vm, object),
            View::Resource(_) => self.out.push_str("i:0;"),
            _ => self.out.push_str("N;"),
        }
        Ok(())
    }

    fn entries(&mut self, vm: &mut Vm, array: &Array) -> Result<()> {
        memory::over_limit().map_or(Ok(()), Err)?;
        self.number(b"", array.len() as i64, b":{");
        vm.deeper(|vm| {
            array.entries().try_for_each(|(key, value)| {
                match key {
                    KeyRef::Int(int) => self.number(b"i:", int, b";"),
                    KeyRef::Str(name) => self.quoted(b's', name, b';'),
                    KeyRef::Bytes(name) => self.quoted(b's', name, b';'),
                }
                self.value(vm, &value)
            })
        })?;
        self.out.push(b'}');
        Ok(())
    }

    fn object(&mut self, vm: &mut Vm, object: &Object) -> Result<()> {
        let class = vm.class_of(object);
        if let Some(case) = case_name(vm, object) {
            self.quoted(b'E', &[&*class.name, b":", &case].concat(), b';');
            return Ok(());
        }
        if class.flags.contains(ClassFlags::NOT_SERIALIZABLE) {
            return Err(Error::exception("Exception", format!("Serialization of '{class}' is not allowed")));
        }
        let mut name = class.name.clone();
        let properties = if let Some(method) = class.methods.get_str(&name!("__serialize")) {
            let not_array = || Error::type_error(format!("{class}::__serialize() must return an array"));
            vm.call_on(object, method, [])?.into_array().ok_or_else(not_array)?
        } else if !class.interfaces.is_empty() && class.is_a(vm.builtin_class("Serializable")) {
            return self.custom(vm, object);
        } else if let Some(method) = class.methods.get_str(&name!("__sleep")) {
            let names = vm.call_on(object, method, [])?;
            let Some(properties) = chosen_properties(vm, object, &names)? else {
                self.out.push_str("N;");
                return Ok(());
            };
            properties
        } else {
            let mut properties = vm.properties(object, Purpose::Serialize)?;
            if name == incomplete::CLASS {
                name = incomplete::real_name(object).unwrap_or(name);
                properties.remove(incomplete::NAME_PROPERTY);
            }
            properties
        };
        self.quoted(b'O', &name, b':');
        self.entries(vm, &properties)
    }

    fn custom(&mut self, vm: &mut Vm, object: &Object) -> Result<()> {
        let class = vm.class_of(object);
        match lending(vm, &mut self.numbering, |vm| vm.call_method(object, "serialize", []))?.view() {
            View::Str(payload) => {
                self.quoted(b'C', &class.name, b':');
                self.number(b"", payload.len() as i64, b":{");
                self.out.extend_from_slice(payload);
                self.out.push(b'}');
            }
            View::Null => {
                self.numbering.seen.insert(object.as_value().payload(), (None, object.into()));
                self.out.push_str("N;");
            }
            _ => {
                return Err(Error::exception(
                    "Exception",
                    format!("{class}::serialize() must return a string or NULL"),
                ));
            }
        }
        Ok(())
    }
}

/// The properties that `__sleep` names, or `None` if it returned no array.
fn chosen_properties(vm: &mut Vm, object: &Object, names: &Value) -> Result<Option<Array>> {
    let class = vm.class_of(object);
    let complaint = || {
        format!(
            "{class}::__sleep() should return an array only containing the names of instance-variables to serialize"
        )
    };
    let Some(names) = names.as_array() else { return vm.warning(complaint()).map(|()| None) };
    let (all, mut chosen) = (vm.properties(object, Purpose::Serialize)?, Array::new());
    for name in names.values().map(|name| name.deref_value()) {
        if name.as_str().is_none() {
            vm.warning(complaint())?;
        }
        let name = vm.to_str(&name)?;
        let spellings =
            [name.clone(), Str::concat(&[b"\0", &class.name, b"\0", &name])?, Str::concat(&[b"\0*\0", &name])?];
        let is_unassigned =
            |key: &Str| class.slots.iter().any(|property| property.mangled == *key && property.ty.is_some());
        match spellings.iter().find_map(|key| Some((key, all.get(key)?))) {
            Some((key, _)) if chosen.contains_key(key) => {
                vm.warning(format!("\"{name}\" is returned from __sleep() multiple times"))?
            }
            Some((key, value)) => chosen.set(key, value),
            None if spellings.iter().any(is_unassigned) => {}
            None => vm.warning(format!("\"{name}\" returned as member variable from __sleep() but does not exist"))?,
        }
    }
    Ok(Some(chosen))
}

#[php_function]
fn serialize(vm: &mut Vm, value: &Value) -> Result<Str> {
    Serializer::run(vm, |vm, serializer| serializer.value(vm, value))
}

php_exports! {
    functions: serialize;
}
