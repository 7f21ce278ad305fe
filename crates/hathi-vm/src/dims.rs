//! Reading `$base[$key]` from arrays, strings and `ArrayAccess` objects, and building array literals.

use std::ops::ControlFlow;

use hathi_bytecode::Fetch;
use hathi_heap::{Array, Key, Object, Str, Value, View};
use hathi_ops::{Number, Numeric, parse_numeric};

use crate::builtin::{Member, Touch};
use crate::convert::KeyUse;
use crate::objects::ArrayAccess;
use crate::{Error, Level, Result, Vm};

/// What a fetch gives for a value that it found, or for null if it found none.
#[inline]
pub fn as_fetched(value: Value, mode: Fetch) -> Value {
    match mode {
        Fetch::Isset => value.is_set().into(),
        Fetch::Empty => (!hathi_ops::to_bool(&value)).into(),
        _ if value.is_undef() => Value::NULL,
        _ => value,
    }
}

/// The error for an element of an object that has none.
#[cold]
pub fn not_an_array(class: crate::ClassRef) -> Error {
    Error::error(format!("Cannot use object of type {class} as array"))
}

pub fn index_occupied() -> Error {
    Error::error("Cannot add element to the array as the next element is already occupied")
}

pub(crate) fn push(array: &mut Array, value: Value) -> Result<()> {
    if array.push(value) { Ok(()) } else { Err(index_occupied()) }
}

/// `[...$source]`, for an array.
pub fn spread_array(array: &mut Array, source: &Array) -> Result<()> {
    if array.has_list_layout() && source.has_list_layout() {
        array.extend_from(source, 0..source.len());
        return Ok(());
    }
    source.iter().try_for_each(|(key, value)| spread_item(array, key, value.copy_element()))
}

fn spread_item(array: &mut Array, key: Key, value: Value) -> Result<()> {
    if key.as_int().is_some() {
        return push(array, value);
    }
    array.set(key, value);
    Ok(())
}

/// `$array += $other`
pub fn add_missing(array: &mut Array, other: &Array) {
    for (key, value) in other {
        array.add(key, value.copy_element());
    }
}

/// The byte at an offset, which counts from the end if it is negative.
#[inline]
pub(crate) fn byte_at(string: &[u8], offset: i64) -> Option<u8> {
    let offset = if offset < 0 { offset + string.len() as i64 } else { offset };
    string.get(usize::try_from(offset).ok()?).copied()
}

impl Vm {
    /// `$base[$key]`; for [`Fetch::Isset`] and [`Fetch::Empty`], the result of that test.
    pub fn read_dim(&mut self, base: &Value, key: &Value, mode: Fetch) -> Result<Value> {
        let value = match base.view() {
            View::Ref(reference) => return self.read_dim(&reference.get(), key, mode),
            View::Array(array) => {
                let key = self.key_for(
                    key,
                    if matches!(mode, Fetch::Isset | Fetch::Empty) { KeyUse::Isset } else { KeyUse::Access },
                )?;
                match array.get(&key) {
                    Some(value) => value.deref_value(),
                    None if mode.is_quiet() => Value::NULL,
                    None => self.warn_undefined_key(&key)?.into(),
                }
            }
            View::Object(object) => return self.read_offset(object, key, mode),
            View::Str(string) if mode != Fetch::List => self.read_byte(string, key, mode)?,
            View::Undef | View::Null if mode == Fetch::List => Value::NULL,
            _ if mode == Fetch::List => {
                self.raise(Level::WARNING, format!("Cannot use {} as array", self.type_name(base)))?.into()
            }
            _ if mode.is_quiet() => Value::NULL,
            _ => self
                .raise(Level::WARNING, format!("Trying to access array offset on {}", self.value_name(base)))?
                .into(),
        };
        Ok(as_fetched(value, mode))
    }

    pub fn warn_undefined_key(&mut self, key: &Key) -> Result<()> {
        self.raise(
            Level::WARNING,
            match key {
                Key::Int(int) => format!("Undefined array key {int}"),
                Key::Str(string) => format!("Undefined array key \"{string}\""),
            },
        )
    }

    pub(crate) fn array_access(&self, object: &Object) -> Result<&'static ArrayAccess> {
        let class = self.class_of(object);
        class.protocols().array_access.as_ref().ok_or_else(|| not_an_array(class))
    }

    /// Lets a built-in class that is no `ArrayAccess` handle an element, if it does.
    pub(crate) fn touch_element(
        &mut self,
        object: &Object,
        key: Option<&Value>,
        touch: Touch,
    ) -> Result<Option<Value>> {
        let class = self.class_of(object);
        let access = class.hooks.access.filter(|_| class.protocols().array_access.is_none());
        access.map(|access| access(self, object, Member::Element(key), touch)).transpose()
    }

    fn read_offset(&mut self, object: &Object, key: &Value, mode: Fetch) -> Result<Value> {
        if let Some(value) = self.touch_element(object, Some(key), Touch::Fetch(mode))? {
            return Ok(value);
        }
        let methods = self.array_access(object)?;
        if let Some(hook) =
            self.class_of(object).hooks.has_element.filter(|_| mode == Fetch::Isset && methods.exists.builtin.is_some())
        {
            return hook(self, object, key).map(Value::from);
        }
        let exists =
            !mode.is_quiet() || hathi_ops::to_bool(&self.call_quickly(object, &methods.exists, [key.clone()])?);
        if mode == Fetch::Isset {
            return Ok(exists.into());
        }
        Ok(as_fetched(if exists { self.call_quickly(object, &methods.get, [key.clone()])? } else { Value::NULL }, mode))
    }

    fn read_byte(&mut self, string: &Str, key: &Value, mode: Fetch) -> Result<Value> {
        let is_test = matches!(mode, Fetch::Isset | Fetch::Empty);
        let offset = match key.view() {
            View::Str(text) if is_test => {
                if let Some(Number::Int(int)) = hathi_ops::numeric(text) {
                    int
                } else {
                    return Ok(Value::NULL);
                }
            }
            View::Str(text)
                if mode.is_quiet()
                    && !matches!(
                        parse_numeric(text),
                        Numeric::Whole(Number::Int(_)) | Numeric::Leading(Number::Int(_))
                    ) =>
            {
                return Ok(Value::NULL);
            }
            View::Array(_) | View::Object(_) | View::Resource(_) if is_test => return Ok(Value::NULL),
            View::Float(float) if is_test => self.implicit_int(float)?,
            View::Undef | View::Null | View::Bool(_) | View::Float(_) if mode.is_quiet() => self.to_int(key)?,
            _ => self.string_offset(key)?,
        };
        match byte_at(string, offset) {
            Some(byte) => Ok(Str::byte(byte).into()),
            None if mode.is_quiet() => Ok(Value::NULL),
            None => self
                .raise(Level::WARNING, format!("Uninitialized string offset {offset}"))
                .map(|()| Str::empty().into()),
        }
    }

    pub(crate) fn string_offset(&mut self, key: &Value) -> Result<i64> {
        match (key.view(), key.as_str().map(|text| parse_numeric(text))) {
            (View::Int(int), _) | (_, Some(Numeric::Whole(Number::Int(int)))) => Ok(int),
            (View::Str(text), Some(Numeric::Leading(Number::Int(int)))) => {
                self.raise(Level::WARNING, format!("Illegal string offset \"{text}\"")).map(|()| int)
            }
            (View::Undef | View::Null | View::Bool(_) | View::Float(_), _) => {
                self.raise(Level::WARNING, "String offset cast occurred")?;
                key.as_float().map_or_else(|| self.to_int(key), |float| Ok(hathi_ops::float_to_int(float)))
            }
            _ => Err(Error::type_error(format!("Cannot access offset of type {} on string", self.type_name(key)))),
        }
    }

    /// Adds an element to an array literal.
    pub(crate) fn add_item(&mut self, array: &mut Array, key: Option<&Value>, value: Value) -> Result<()> {
        match key {
            Some(key) => self.to_key(key).map(|key| array.set(key, value)),
            None => push(array, value),
        }
    }

    /// `[...$source]`
    pub(crate) fn spread_items(&mut self, array: &mut Array, source: &Value) -> Result<()> {
        if let Some(source) = source.as_array() {
            return spread_array(array, source);
        }
        if !self.is_iterable(source) {
            let message = format!("Only arrays and Traversables can be unpacked, {} given", self.value_name(source));
            return Err(if source.as_object().is_some() { Error::type_error(message) } else { Error::error(message) });
        }
        self.iterate(source, |vm, key, value| {
            if key.as_int().is_none() && key.as_str().is_none() {
                return Err(Error::error("Keys must be of type int|string during array unpacking"));
            }
            spread_item(array, vm.to_key(&key)?, value).map(ControlFlow::Continue)
        })
    }
}
