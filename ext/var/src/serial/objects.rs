//! `unserialize`: objects and enum cases.

use hathi_bytecode::ClassKind;
use hathi_heap::Shown;
use hathi_vm::prelude::*;
use hathi_vm::{ClassFlags, Property};

use super::read::{Parsed, Stop, Unserializer, saturating_decimal};
use super::{incomplete, lending};
use crate::property_name::{Access, unmangle};

/// A call to `__wakeup` or `__unserialize`, which waits until everything has been read.
pub(super) struct Awakening {
    object: Object,
    method: &'static FunctionRef,
    data: Option<Array>,
}

impl Awakening {
    pub fn run(self, vm: &mut Vm) -> Result<()> {
        vm.call_on(&self.object, self.method, self.data.map(Value::from))
            .map(drop)
            .inspect_err(|_| self.object.mark_destructed())
    }

    /// An object that never woke up is not destructed either.
    pub fn cancel(self) {
        self.object.mark_destructed();
    }
}

pub(super) fn is_class_name(name: &[u8]) -> bool {
    name.iter().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\\' | 0x80..))
}

fn refusal(class: ClassRef) -> Stop {
    Error::exception("Exception", format!("Unserialization of '{class}' is not allowed")).into()
}

impl Unserializer<'_> {
    /// Reads an object, which has the number at `index`.
    pub(super) fn object(&mut self, vm: &mut Vm, index: usize) -> Parsed<Object> {
        let (start, is_custom) = (self.offset, self.rest().starts_with(b"C"));
        let name = self.quoted(b':')?;
        if matches!(name, [] | [0 | b'\\', ..]) {
            return self.malformed_at(start + 2);
        } else if !is_class_name(name) {
            return self.malformed_at(start);
        }
        let known = self.class_named(vm, name)?;
        let class = known.unwrap_or_else(|| vm.builtin_class(incomplete::CLASS));
        if class.flags.contains(ClassFlags::NOT_SERIALIZABLE) {
            return Err(refusal(class));
        }
        let len = self.length(is_custom)?;
        let is_serializable = !class.interfaces.is_empty() && class.is_a(vm.builtin_class("Serializable"));
        let restore = class.methods.get(b"__unserialize");
        if !is_custom && is_serializable && restore.is_none() {
            vm.raise(Level::WARNING, format!("Erroneous data format for unserializing '{class}'"))?;
            return Err(Stop::Malformed);
        }
        let object = vm.instantiate(class)?;
        if known.is_none() {
            object.with_dynamic_properties(|properties| properties.set(incomplete::NAME_PROPERTY, name));
        }
        self.number(index, &object.as_value());
        if is_custom {
            return self.payload(vm, &object, len, is_serializable).map(|()| object);
        }
        let data = match restore {
            Some(_) => self.elements(vm, len).map(Some),
            None => self.nested(vm, len, |reader, vm| reader.property(vm, &object, class)).map(|()| None),
        };
        let Some(method) = restore.or_else(|| class.methods.get(b"__wakeup")) else { return data.map(|_| object) };
        let data = data.inspect_err(|_| object.mark_destructed())?;
        self.session.awakenings.push(Awakening { object: object.clone(), method, data });
        Ok(object)
    }

    /// Reads the `3:{` that follows a class's name.
    fn length(&mut self, is_custom: bool) -> Parsed<usize> {
        let sign = self.rest().first().copied().filter(|sign| matches!(sign, b'+' | b'-'));
        self.offset += usize::from(sign.is_some());
        let digits = &self.rest()[..self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count()];
        self.offset += digits.len();
        let len = saturating_decimal(digits);
        if sign == Some(b'-') && len > 0 || !is_custom && len > self.rest().len() {
            return Err(Stop::Malformed);
        }
        self.expect(b':').and_then(|()| self.expect(b'{')).map(|()| len)
    }

    /// The class to instantiate, or `None` for an incomplete object.
    fn class_named(&mut self, vm: &mut Vm, name: &[u8]) -> Result<Option<ClassRef>> {
        if let Some(&class) = self.session.classes.get(name) {
            return Ok(Some(class));
        }
        if self.session.allowed_classes.as_ref().is_some_and(|allowed| !allowed.contains(&name.to_ascii_lowercase())) {
            return Ok(None);
        }
        let mut class = vm.load_class(name)?;
        if let Some(loader) = vm.ini("unserialize_callback_func").filter(|loader| class.is_none() && !loader.is_empty())
        {
            let invalid = |reason| Error::error(format!("Invalid callback {loader}, {reason}"));
            let callback = vm.callable(&loader.as_value())?.map_err(invalid)?;
            vm.call(&callback, [name.into()])?;
            class = vm.load_class(name)?;
            if class.is_none() {
                vm.warning(format!("Function {loader}() hasn't defined the class it was called for"))?;
            }
        }
        self.session.classes.extend(class.map(|class| (name.to_vec(), class)));
        Ok(class)
    }

    /// Hands an object in the `C` format its `len` bytes.
    fn payload(&mut self, vm: &mut Vm, object: &Object, len: usize, is_serializable: bool) -> Parsed<()> {
        let (rest, class) = (self.rest(), vm.class_of(object));
        let Some(&closing) = rest.get(len) else {
            vm.raise(
                Level::WARNING,
                format!("Insufficient data for unserializing - {len} required, {} present", rest.len()),
            )?;
            return Err(Stop::Malformed);
        };
        if closing != b'}' {
            return self.malformed_at(self.offset + len);
        }
        if is_serializable {
            lending(vm, &mut self.session, |vm| vm.call_method(object, "unserialize", [rest[..len].into()]))?;
        } else {
            vm.raise(Level::WARNING, format!("Class {class} has no unserializer"))?;
        }
        self.offset += len + 1;
        Ok(())
    }

    fn property(&mut self, vm: &mut Vm, object: &Object, class: ClassRef) -> Parsed<()> {
        let key = self.key(vm)?.into_str();
        let Some(property) = declared_property(class, &key) else {
            let name = Shown(unmangle(&key).1);
            if class.flags.contains(ClassFlags::FORBIDS_DYNAMIC) {
                return Err(Error::error(format!("Cannot create dynamic property {class}::${name}")).into());
            } else if !class.flags.contains(ClassFlags::ALLOWS_DYNAMIC) && object.get_dynamic(&key).is_none() {
                vm.raise(Level::DEPRECATED, format!("Creation of dynamic property {class}::${name} is deprecated"))?;
            }
            let value = self.value(vm)?;
            object.with_dynamic_properties(|properties| properties.set_column(key, value));
            return Ok(());
        };
        if property.slot().is_none() {
            vm.warning(format!("Cannot unserialize value for virtual property {property}"))?;
            return Err(Stop::Malformed);
        }
        let value = self.value(vm)?;
        Ok(vm.restore_property(object, property, value)?)
    }

    pub(super) fn enum_case(&mut self, vm: &mut Vm) -> Parsed<Value> {
        let start = self.offset;
        let text = self.quoted(b';')?;
        let complaint = 'lookup: {
            let Some(colon) = text.iter().position(|&byte| byte == b':') else {
                break 'lookup format!("Invalid enum name '{}' (missing colon)", Shown(text));
            };
            let (name, case) = (&text[..colon], &text[colon + 1..]);
            if !is_class_name(name) {
                return self.malformed_at(start);
            }
            let class = match vm.load_class(name)? {
                Some(class) if class.kind() == ClassKind::Enum => class,
                Some(_) => break 'lookup format!("Class '{}' is not an enum", Shown(name)),
                None => break 'lookup format!("Class '{}' not found", Shown(name)),
            };
            vm.warning(match class.constants.get(case) {
                Some(constant) if constant.decl.is_case => return Ok(vm.class_constant_value(constant)?),
                Some(_) => format!("{}::{} is not an enum case", Shown(name), Shown(case)),
                None => format!("Undefined constant {}::{}", Shown(name), Shown(case)),
            })?;
            return Err(Stop::Malformed);
        };
        vm.warning(complaint)?;
        self.malformed_at(start)
    }
}

/// The instance property that a mangled name stands for, even if its visibility has changed since.
fn declared_property(class: ClassRef, key: &Str) -> Option<&'static Property> {
    let by_name = |name: &[u8]| class.properties.get(name).copied().filter(|property| !property.is_static());
    class.slots.iter().copied().find(|property| property.mangled == *key).or_else(|| match unmangle(key) {
        (Access::Private(owner), _) if !owner.eq_ignore_ascii_case(&class.name) => None,
        (_, name) => by_name(name),
    })
}
