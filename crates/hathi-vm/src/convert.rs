//! Converting values, with the warnings and the calls that this can take.

use hathi_bytecode::Cast;
use hathi_heap::{Array, Key, Object, Str, Value, View};
use hathi_ops::{SHORTEST, exact_int, float_fits_int, float_to_int, format_float};

use crate::builtin::Purpose;
use crate::{Error, Level, Result, Vm};

/// What an array key is wanted for, which changes the messages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum KeyUse {
    Access,
    Isset,
    Unset,
}

impl Vm {
    /// The type as errors name it: `int`, `bool`, or an object's class.
    pub fn type_name(&self, value: &Value) -> String {
        String::from(match value.view() {
            View::Undef | View::Null => "null",
            View::Bool(_) => "bool",
            View::Int(_) => "int",
            View::Float(_) => "float",
            View::Str(_) => "string",
            View::Array(_) => "array",
            View::Resource(_) => "resource",
            View::Object(object) => return self.class_of(object).to_string(),
            View::Ref(reference) => return self.type_name(&reference.get()),
        })
    }

    /// As [`Vm::type_name`], but `true` or `false` for a boolean.
    pub fn value_name(&self, value: &Value) -> String {
        value.deref_value().as_bool().map_or_else(|| self.type_name(value), |bool| bool.to_string())
    }

    /// `(bool) $value`
    #[inline]
    pub fn to_bool(&mut self, value: &Value) -> Result<bool> {
        self.warn_if_nan(value, "bool")?;
        Ok(hathi_ops::to_bool(value))
    }

    #[inline]
    pub fn warn_if_nan(&mut self, value: &Value, target: &str) -> Result<()> {
        match value.as_float() {
            Some(float) if float.is_nan() => {
                self.raise(Level::WARNING, format!("unexpected NAN value was coerced to {target}"))
            }
            _ => Ok(()),
        }
    }

    /// `(string) $value`
    #[inline]
    pub fn to_str(&mut self, value: &Value) -> Result<Str> {
        match value.as_str() {
            Some(string) => Ok(string.clone()),
            None => self.convert_to_str(value),
        }
    }

    fn convert_to_str(&mut self, value: &Value) -> Result<Str> {
        Ok(match value.view() {
            View::Undef | View::Null | View::Bool(false) => Str::empty(),
            View::Bool(true) => Str::byte(b'1'),
            View::Int(int) => Str::from_int(int),
            View::Float(float) => {
                self.warn_if_nan(value, "string")?;
                Str::new(&format_float(float, self.settings.precision))
            }
            View::Str(string) => string.clone(),
            View::Array(_) => {
                self.raise(Level::WARNING, "Array to string conversion")?;
                Str::intern(b"Array")
            }
            View::Resource(resource) => Str::new(format!("Resource id #{}", resource.id()).as_bytes()),
            View::Object(object) => self.object_to_str(object)?.ok_or_else(|| {
                Error::error(format!("Object of class {} could not be converted to string", self.class_of(object)))
            })?,
            View::Ref(reference) => self.to_str(&reference.get())?,
        })
    }

    /// The result of `__toString`, if the object has one.
    pub fn object_to_str(&mut self, object: &Object) -> Result<Option<Str>> {
        let Some(method) = &self.class_of(object).magic.to_string else { return Ok(None) };
        let result = self.call_on(object, method, [])?;
        self.to_str(&result).map(Some)
    }

    /// `(int) $value`
    pub fn to_int(&mut self, value: &Value) -> Result<i64> {
        Ok(match value.view() {
            View::Int(int) => int,
            View::Float(float) => self.cast_float(float)?,
            View::Str(string) => hathi_ops::str_to_int(string),
            View::Resource(resource) => resource.id(),
            View::Object(object) => self.object_to_number(object, Level::WARNING, "int")?.to_int(),
            View::Ref(reference) => self.to_int(&reference.get())?,
            _ => hathi_ops::to_bool(value).into(),
        })
    }

    /// `(float) $value`
    pub fn to_float(&mut self, value: &Value) -> Result<f64> {
        Ok(match value.view() {
            View::Float(float) => float,
            View::Str(string) => hathi_ops::str_to_float(string),
            View::Object(object) => self.object_to_number(object, Level::WARNING, "float")?.to_float(),
            View::Ref(reference) => self.to_float(&reference.get())?,
            _ => self.to_int(value)? as f64,
        })
    }

    pub(crate) fn object_to_number(
        &mut self,
        object: &Object,
        level: Level,
        target: &str,
    ) -> Result<hathi_ops::Number> {
        if let Some(text) = self.class_of(object).hooks.numeric_text.map(|text| text(object)) {
            let float = hathi_ops::Number::Float(hathi_ops::str_to_float(&text));
            return Ok(if target == "int" { hathi_ops::Number::Int(hathi_ops::str_to_int(&text)) } else { float });
        }
        self.raise(level, format!("Object of class {} could not be converted to {target}", self.class_of(object)))?;
        Ok(hathi_ops::Number::Int(1))
    }

    fn cast_float(&mut self, float: f64) -> Result<i64> {
        if !float_fits_int(float) {
            let shown = format_float(float, SHORTEST);
            self.raise(Level::WARNING, format!("The float {shown} is not representable as an int, cast occurred"))?;
        }
        Ok(float_to_int(float))
    }

    /// Converts a float where an integer was expected, with a deprecation if a fraction is lost.
    pub fn implicit_int(&mut self, float: f64) -> Result<i64> {
        let int = self.cast_float(float)?;
        if exact_int(float).is_none() && (float_fits_int(float) || float.is_nan()) {
            let shown = format_float(float, SHORTEST);
            self.raise(Level::DEPRECATED, format!("Implicit conversion from float {shown} to int loses precision"))?;
        }
        Ok(int)
    }

    /// Converts the float that a numeric string stands for, with a deprecation if something is lost.
    pub(crate) fn implicit_int_of_str(&mut self, string: &Str, float: f64) -> Result<i64> {
        let int = hathi_ops::str_to_int(string);
        if int as f64 != float {
            self.raise(
                Level::DEPRECATED,
                format!("Implicit conversion from float-string \"{string}\" to int loses precision"),
            )?;
        }
        Ok(int)
    }

    /// `(array) $value`
    pub fn to_array(&mut self, value: &Value) -> Result<Array> {
        match value.view() {
            View::Undef | View::Null => Ok(Array::new()),
            View::Array(array) => Ok(array.clone()),
            View::Ref(reference) => self.to_array(&reference.get()),
            View::Object(object) if self.class_of(object) != self.builtin_class("Closure") => {
                let properties = self.properties(object, Purpose::Cast)?;
                Ok(crate::properties::with_array_keys(properties))
            }
            _ => {
                self.warn_if_nan(value, "array")?;
                Ok(Array::from_iter([value.clone()]))
            }
        }
    }

    /// `(object) $value`
    pub fn to_object(&mut self, value: &Value) -> Result<Object> {
        let properties = match value.view() {
            View::Object(object) => return Ok(object.clone()),
            View::Ref(reference) => return self.to_object(&reference.get()),
            View::Undef | View::Null => Array::new(),
            View::Array(array) => crate::properties::with_property_keys(array.clone()),
            _ => {
                self.warn_if_nan(value, "object")?;
                Array::from_iter([("scalar", value)])
            }
        };
        self.std_object(properties)
    }

    pub(crate) fn cast(&mut self, to: Cast, value: &Value) -> Result<Value> {
        Ok(match to {
            Cast::Bool => self.to_bool(value)?.into(),
            Cast::Int => self.to_int(value)?.into(),
            Cast::Float => self.to_float(value)?.into(),
            Cast::String => self.to_str(value)?.into(),
            Cast::Array => self.to_array(value)?.into(),
            Cast::Object => self.to_object(value)?.into(),
        })
    }

    /// The key that `$array[$value]` uses.
    #[inline]
    pub fn to_key(&mut self, value: &Value) -> Result<Key> {
        self.key_for(value, KeyUse::Access)
    }

    pub(crate) fn key_for(&mut self, value: &Value, purpose: KeyUse) -> Result<Key> {
        Ok(match value.view() {
            View::Int(int) => Key::Int(int),
            View::Str(string) => Key::normalized(string.clone()),
            View::Bool(bool) => Key::Int(bool.into()),
            View::Float(float) => Key::Int(self.implicit_int(float)?),
            View::Undef | View::Null => {
                if purpose != KeyUse::Unset {
                    self.raise(
                        Level::DEPRECATED,
                        "Using null as an array offset is deprecated, use an empty string instead",
                    )?;
                }
                Key::Str(Str::empty())
            }
            View::Resource(resource) => {
                let id = resource.id();
                self.raise(Level::WARNING, format!("Resource ID#{id} used as offset, casting to integer ({id})"))?;
                Key::Int(id)
            }
            View::Ref(reference) => self.key_for(&reference.get(), purpose)?,
            View::Array(_) | View::Object(_) => {
                let ty = self.type_name(value);
                return Err(Error::type_error(match purpose {
                    KeyUse::Access => format!("Cannot access offset of type {ty} on array"),
                    KeyUse::Isset => format!("Cannot access offset of type {ty} in isset or empty"),
                    KeyUse::Unset => format!("Cannot unset offset of type {ty} on array"),
                }));
            }
        })
    }
}
