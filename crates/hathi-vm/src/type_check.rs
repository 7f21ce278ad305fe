//! Checking values against declared types, and coercing scalars in weak mode.

use std::cell::Cell;

use hathi_bytecode::{Type, TypeMask};
use hathi_heap::{ClassId, Object, Str, Tag, Value, View};
use hathi_ops::{Number, float_fits_int, numeric};

use crate::{ClassRef, Result, Vm};

/// A set of tags.
#[derive(Clone, Copy, Default)]
pub struct Tags(u32);

impl Tags {
    /// Everything that is defined and not a reference.
    pub const VALUES: Tags = Tags::of(TypeMask::MIXED);
    pub const REFERENCE: Tags = Tags(Tag::Ref.bit());

    pub const fn of(mask: TypeMask) -> Tags {
        const fn bits(mask: TypeMask, part: TypeMask, tags: u32) -> u32 {
            if mask.contains(part) { tags } else { 0 }
        }
        Tags(
            bits(mask, TypeMask::NULL, Tag::Null.bit())
                | bits(mask, TypeMask::FALSE, Tag::False.bit())
                | bits(mask, TypeMask::TRUE, Tag::True.bit())
                | bits(mask, TypeMask::INT, Tag::Int.bit())
                | bits(mask, TypeMask::FLOAT, Tag::Float.bit())
                | bits(mask, TypeMask::STRING, Tag::Str.bit() | Tag::StaticStr.bit())
                | bits(mask, TypeMask::ARRAY, Tag::Array.bit() | Tag::StaticArray.bit())
                | bits(mask, TypeMask::OBJECT, Tag::Object.bit())
                | bits(mask, TypeMask::RESOURCE, Tag::Resource.bit()),
        )
    }

    #[inline(always)]
    pub fn contains(self, tag: Tag) -> bool {
        self.0.wrapping_shr(tag as u32) & 1 != 0
    }

    pub const fn bits(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub const fn from_bits(bits: u32) -> Tags {
        Tags(bits)
    }
}

/// A declared type, with what it takes to check it quickly.
pub struct TypeCheck {
    pub ty: Type,
    pub tags: Tags,
    /// What `self` and `parent` are relative to.
    scope: Option<ClassRef>,
    /// The class of the last object that fitted.
    last: Cell<Option<ClassId>>,
    /// The named class that it fitted, whose table of subclasses answers for others too.
    named: Cell<Option<ClassRef>>,
}

impl TypeCheck {
    pub fn new(ty: Type, scope: Option<ClassRef>) -> TypeCheck {
        TypeCheck { tags: Tags::of(ty.mask), ty, scope, last: Cell::new(None), named: Cell::new(None) }
    }

    /// True only if the value fits as it is. False may mean that it is not known yet.
    #[inline(always)]
    pub(crate) fn surely_fits(&self, value: &Value) -> bool {
        self.tags.contains(value.tag()) || value.as_object().is_some_and(|object| self.surely_admits(object.class_id()))
    }

    #[inline(always)]
    pub(crate) fn surely_admits(&self, class: ClassId) -> bool {
        self.last.get() == Some(class) || self.named.get().is_some_and(|named| named.state.admits(class) == Some(true))
    }

    /// The type as errors show it, with `self`, `parent` and `static` resolved.
    pub fn describe(&self, called: Option<ClassRef>) -> String {
        let name = |name: &Str| self.relative(name).map_or_else(|| name.to_string(), ToString::to_string);
        let mut ty = self.ty.clone();
        if let Some(called) = called.filter(|_| ty.mask.contains(TypeMask::STATIC)) {
            ty.mask.remove(TypeMask::STATIC);
            ty.classes = ty.classes.into_iter().chain([Box::from([Str::new(called.to_string().as_bytes())])]).collect();
        }
        ty.describe(&name)
    }

    /// The class that `self` or `parent` stands for.
    pub fn relative(&self, name: &[u8]) -> Option<ClassRef> {
        match () {
            () if name.eq_ignore_ascii_case(b"self") => self.scope,
            () if name.eq_ignore_ascii_case(b"parent") => self.scope?.parent,
            () => None,
        }
    }
}

impl Vm {
    /// Whether the value has the type, with no conversion. `called` is what `static` means.
    pub fn fits(&mut self, value: &Value, check: &TypeCheck, called: Option<ClassRef>) -> Result<bool> {
        if check.surely_fits(value) || value.as_object().is_some_and(|object| self.object_fits(object, check, called)) {
            return Ok(true);
        }
        Ok(check.ty.mask.contains(TypeMask::CALLABLE) && self.fits_callable(value)?)
    }

    fn object_fits(&mut self, object: &Object, check: &TypeCheck, called: Option<ClassRef>) -> bool {
        self.class_fits(self.class_of(object), check, called)
    }

    /// Whether the type names this class or a supertype. `called` is what `static` means.
    pub fn class_fits(&mut self, class: ClassRef, check: &TypeCheck, called: Option<ClassRef>) -> bool {
        for names in &check.ty.classes {
            let mut fitted = None;
            let fits_all = names.iter().all(|name| {
                fitted = check.relative(name).or_else(|| self.find_class(name));
                fitted.is_some_and(|named| self.has_supertype(class, named))
            });
            if fits_all {
                check.last.set(Some(class.id));
                check.named.set(fitted.filter(|_| names.len() == 1));
                return true;
            }
        }
        let mask = check.ty.mask;
        if mask.contains(TypeMask::CALLABLE) && class.magic.invoke.is_some() {
            check.last.set(Some(class.id));
            return true;
        }
        mask.contains(TypeMask::STATIC) && called.is_some_and(|called| self.has_supertype(class, called))
    }

    /// The value as the type takes it, or `None` if it does not.
    pub fn coerce(
        &mut self,
        value: &Value,
        check: &TypeCheck,
        strict: bool,
        called: Option<ClassRef>,
    ) -> Result<Option<Value>> {
        if self.fits(value, check, called)? {
            Ok(Some(value.clone()))
        } else {
            self.coerce_scalar(value, check.ty.mask, strict)
        }
    }

    /// Converts a value that does not fit to the first of `int`, `float`, `string` and `bool` that takes it.
    pub(crate) fn coerce_scalar(&mut self, value: &Value, mask: TypeMask, strict: bool) -> Result<Option<Value>> {
        let number = match value.view() {
            View::Int(int) if mask.contains(TypeMask::FLOAT) => return Ok(Some((int as f64).into())),
            _ if strict => return Ok(None),
            View::Int(int) => Some(Number::Int(int)),
            View::Bool(bool) => Some(Number::Int(bool.into())),
            View::Float(float) => Some(Number::Float(float)),
            View::Str(string) => numeric(string),
            View::Object(object) if mask.contains(TypeMask::STRING) => {
                return Ok(self.object_to_str(object)?.map(Value::from));
            }
            _ => return Ok(None),
        };
        Ok(Some(match number {
            Some(Number::Int(int)) if mask.contains(TypeMask::INT) => int.into(),
            Some(number) if mask.contains(TypeMask::FLOAT) => number.to_float().into(),
            Some(Number::Float(float)) if mask.contains(TypeMask::INT) && float_fits_int(float) => match value.as_str()
            {
                Some(string) => self.implicit_int_of_str(string, float)?.into(),
                None => self.implicit_int(float)?.into(),
            },
            _ if mask.contains(TypeMask::STRING) => self.to_str(value)?.into(),
            _ if mask.contains(TypeMask::BOOL) => self.to_bool(value)?.into(),
            _ => return Ok(None),
        }))
    }
}
