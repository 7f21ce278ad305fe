//! A PHP value as it sits in a register.
//!
//! ```text
//!  0                       8     9               16
//! +-----------------------+-----+----------------+
//! | payload               | tag | padding        |   Value
//! +-----------------------+-----+----------------+
//! | payload               | tag |                    Slot, in the heap
//! +-----------------------+-----+
//! ```
//!
//! The payload is an integer, a float's bits or a cell's address. One bit of the tag says whether
//! the cell is counted, so copying a literal never touches its cell.

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use crate::cell::CellPtr;
use crate::{Array, Object, Ref, Resource, Str};

pub(crate) const COUNTED: u8 = 16;

/// A value's type. Every tag is below 32, so a set of types is a mask of [`Tag::bit`]s.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum Tag {
    Undef = 0,
    /// A typed property that was never assigned.
    Uninit = 1,
    Null = 2,
    False = 3,
    True = 4,
    Int = 5,
    Float = 6,
    StaticStr = 7,
    StaticArray = 8,
    Str = COUNTED | 7,
    Array = COUNTED | 8,
    Object = COUNTED | 9,
    Resource = COUNTED | 10,
    Ref = COUNTED | 11,
}

impl Tag {
    #[inline(always)]
    pub const fn bit(self) -> u32 {
        1 << self as u8
    }

    #[inline(always)]
    pub const fn is_counted(self) -> bool {
        self as u8 & COUNTED != 0
    }

    #[inline(always)]
    pub const fn is_str(self) -> bool {
        self as u8 & !COUNTED == Tag::StaticStr as u8
    }

    #[inline(always)]
    pub const fn is_array(self) -> bool {
        self as u8 & !COUNTED == Tag::StaticArray as u8
    }

    /// Whether the value is a counted cell that can refer to others.
    #[inline(always)]
    pub(crate) const fn is_container(self) -> bool {
        self as u8 >= Tag::Array as u8
    }
}

/// An owned PHP value.
#[repr(C)]
pub struct Value {
    payload: u64,
    tag: Tag,
    not_send: PhantomData<*mut ()>,
}

const _: () = assert!(size_of::<Value>() == 16 && size_of::<Option<Value>>() == 16);

/// A borrowed value, to match on.
#[derive(Clone, Copy, Debug)]
pub enum View<'a> {
    Undef,
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(&'a Str),
    Array(&'a Array),
    Object(&'a Object),
    Resource(&'a Resource),
    Ref(&'a Ref),
}

impl Value {
    pub const UNDEF: Value = Value::new(0, Tag::Undef);
    /// A typed property that was never assigned. [`Value::is_undef`] holds for it.
    pub const UNINIT: Value = Value::new(0, Tag::Uninit);
    pub const NULL: Value = Value::new(0, Tag::Null);
    pub const FALSE: Value = Value::new(0, Tag::False);
    pub const TRUE: Value = Value::new(0, Tag::True);

    #[inline(always)]
    const fn new(payload: u64, tag: Tag) -> Value {
        Value { payload, tag, not_send: PhantomData }
    }

    #[inline(always)]
    pub const fn int(int: i64) -> Value {
        Value::new(int as u64, Tag::Int)
    }

    #[inline(always)]
    pub const fn float(float: f64) -> Value {
        Value::new(float.to_bits(), Tag::Float)
    }

    /// # Safety
    /// The parts come from a live value. If it is counted, the result takes over one count.
    #[inline(always)]
    pub const unsafe fn from_raw(payload: u64, tag: Tag) -> Value {
        Value::new(payload, tag)
    }

    /// Takes the value apart without giving up its count.
    #[inline(always)]
    pub fn into_raw(self) -> (u64, Tag) {
        let value = ManuallyDrop::new(self);
        (value.payload, value.tag)
    }

    #[inline(always)]
    pub const fn payload(&self) -> u64 {
        self.payload
    }

    #[inline(always)]
    pub const fn tag(&self) -> Tag {
        self.tag
    }

    #[inline(always)]
    pub const fn is_counted(&self) -> bool {
        self.tag.is_counted()
    }

    #[inline(always)]
    pub const fn is_undef(&self) -> bool {
        matches!(self.tag, Tag::Undef | Tag::Uninit)
    }

    #[inline(always)]
    pub const fn is_null(&self) -> bool {
        matches!(self.tag, Tag::Null)
    }

    /// Whether the value is defined and not null.
    #[inline(always)]
    pub const fn is_set(&self) -> bool {
        self.tag as u8 > Tag::Null as u8
    }

    #[inline(always)]
    pub(crate) fn counted_cell(&self) -> Option<CellPtr> {
        // SAFETY: the payload of a counted value is its cell.
        self.is_counted().then(|| unsafe { self.cell() })
    }

    /// Hot code tests the tag and calls this: an `Option` of a cell would add a test of the payload, which
    /// for integers is hard to predict.
    ///
    /// # Safety
    /// The value is counted.
    #[inline(always)]
    pub(crate) unsafe fn cell(&self) -> CellPtr {
        CellPtr::new(self.payload as *mut u8)
    }

    /// Whether dropping the value would at most lower a count.
    #[inline(always)]
    pub fn drops_cheaply(&self) -> bool {
        // SAFETY: the value is counted.
        !self.is_counted() || unsafe { self.cell() }.count.get() > 1
    }

    /// Drops the value with no test.
    ///
    /// # Safety
    /// It [drops cheaply](Value::drops_cheaply).
    #[inline(always)]
    pub unsafe fn drop_cheaply(self) {
        let value = ManuallyDrop::new(self);
        if value.is_counted() {
            value.cell().count.set(value.cell().count.get() - 1);
        }
    }

    /// How many holders the value's cell has, if it is counted.
    #[inline]
    pub fn holders(&self) -> Option<u32> {
        self.counted_cell().map(|cell| cell.holders())
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        // SAFETY: each arm reads the payload as the type that its tag names.
        unsafe {
            match self.tag {
                Tag::Undef | Tag::Uninit => View::Undef,
                Tag::Null => View::Null,
                Tag::False => View::Bool(false),
                Tag::True => View::Bool(true),
                Tag::Int => View::Int(self.payload as i64),
                Tag::Float => View::Float(f64::from_bits(self.payload)),
                Tag::StaticStr | Tag::Str => View::Str(self.as_str_unchecked()),
                Tag::StaticArray | Tag::Array => View::Array(self.as_array_unchecked()),
                Tag::Object => View::Object(self.as_object_unchecked()),
                Tag::Resource => View::Resource(self.as_resource_unchecked()),
                Tag::Ref => View::Ref(self.as_reference_unchecked()),
            }
        }
    }

    #[inline(always)]
    pub fn as_int(&self) -> Option<i64> {
        (self.tag == Tag::Int).then_some(self.payload as i64)
    }

    #[inline(always)]
    pub fn as_float(&self) -> Option<f64> {
        (self.tag == Tag::Float).then_some(f64::from_bits(self.payload))
    }

    #[inline(always)]
    pub fn as_bool(&self) -> Option<bool> {
        matches!(self.tag, Tag::False | Tag::True).then_some(self.tag == Tag::True)
    }

    /// A copy of the value, or of its content if it is a reference.
    #[inline(always)]
    pub fn deref_value(&self) -> Value {
        match self.as_reference() {
            Some(reference) => reference.get(),
            None => self.clone(),
        }
    }

    /// The value itself, or a copy of its content if it is a reference.
    #[inline(always)]
    pub fn unref(self) -> Value {
        match self.as_reference() {
            Some(reference) => reference.get(),
            None => self,
        }
    }

    /// A copy to store in another container: a reference stays one only if something else holds it.
    #[inline(always)]
    pub fn copy_element(&self) -> Value {
        match self.as_reference() {
            Some(reference) if reference.holders() == 1 => reference.get(),
            _ => self.clone(),
        }
    }

    /// An equal value that is uncounted and never freed, as far as its type allows: for a literal.
    #[must_use]
    pub fn into_static(self) -> Value {
        match self.view() {
            View::Str(string) => string.interned().into(),
            View::Array(array) => array.clone().make_static().into(),
            _ => self,
        }
    }

    /// The reference that this is, made from the value (null, if undefined) unless it is one.
    #[inline]
    pub fn make_reference(&mut self) -> Ref {
        // SAFETY: the place is the borrowed value itself, and is used for nothing else.
        unsafe { crate::Place::register(self) }.make_reference()
    }

    /// Moves the value out, leaving [`Value::UNDEF`].
    #[inline(always)]
    pub fn take(&mut self) -> Value {
        Value::new(self.payload, std::mem::replace(&mut self.tag, Tag::Undef))
    }

    /// Drops the value. Only if this returns true can it have raised [`attention`](crate::attention).
    #[inline(always)]
    pub fn release(self) -> bool {
        // SAFETY: the value owns a count, and is not dropped again.
        self.is_counted() && unsafe { ManuallyDrop::new(self).cell().release() }
    }

    /// The collector's barrier, for a value that leaves traced storage without being counted again.
    #[inline(always)]
    pub fn rescue(&self) {
        if self.is_counted() {
            // SAFETY: the value is counted.
            unsafe { self.cell() }.rescue();
        }
    }
}

/// The conversions between a value and one type of handle.
macro_rules! handle_conversions {
    ($type:ident, $as:ident, $into:ident, $unchecked:ident, |$tag:ident| $test:expr, |$cell:ident| $tag_for:expr) => {
        impl Value {
            #[inline(always)]
            pub fn $as(&self) -> Option<&$type> {
                let $tag = self.tag;
                // SAFETY: the tag has just been tested.
                $test.then(|| unsafe { self.$unchecked() })
            }

            #[inline(always)]
            pub fn $into(self) -> Option<$type> {
                self.$as()?;
                // SAFETY: the tag has been tested, and the handle takes over the value's count.
                Some(unsafe { std::ptr::read(ManuallyDrop::new(self).$unchecked()) })
            }

            /// # Safety
            /// The value is of this type.
            #[inline(always)]
            pub unsafe fn $unchecked(&self) -> &$type {
                &*std::ptr::from_ref(&self.payload).cast()
            }
        }

        impl From<$type> for Value {
            #[inline(always)]
            fn from(handle: $type) -> Value {
                let $cell = ManuallyDrop::new(handle).cell();
                Value::new($cell.address() as u64, $tag_for)
            }
        }

        impl From<&$type> for Value {
            #[inline(always)]
            fn from(handle: &$type) -> Value {
                handle.clone().into()
            }
        }
    };
}

handle_conversions!(Str, as_str, into_str, as_str_unchecked, |tag| tag.is_str(), |cell| {
    if cell.is_static() { Tag::StaticStr } else { Tag::Str }
});
handle_conversions!(Array, as_array, into_array, as_array_unchecked, |tag| tag.is_array(), |cell| {
    if cell.is_static() { Tag::StaticArray } else { Tag::Array }
});
handle_conversions!(Object, as_object, into_object, as_object_unchecked, |tag| tag == Tag::Object, |cell| Tag::Object);
handle_conversions!(Ref, as_reference, into_reference, as_reference_unchecked, |tag| tag == Tag::Ref, |cell| Tag::Ref);
handle_conversions!(Resource, as_resource, into_resource, as_resource_unchecked, |tag| tag == Tag::Resource, |cell| {
    Tag::Resource
});

macro_rules! value_from {
    ($($type:ty => |$from:pat_param| $value:expr;)*) => {$(
        impl From<$type> for Value {
            #[inline(always)]
            fn from($from: $type) -> Value {
                $value
            }
        }
    )*};
}

value_from! {
    () => |()| Value::NULL;
    bool => |flag| Value::new(0, if flag { Tag::True } else { Tag::False });
    i64 => |int| Value::int(int);
    i32 => |int| Value::int(int.into());
    u32 => |int| Value::int(int.into());
    usize => |count| Value::int(count as i64);
    f64 => |float| Value::float(float);
    &Value => |value| value.clone();
    &str => |text| Str::from(text).into();
    &[u8] => |bytes| Str::new(bytes).into();
    String => |text| Str::from(text).into();
    Vec<u8> => |bytes| Str::new(&bytes).into();
    crate::StrBuf => |buffer| buffer.finish().into();
}

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline]
    fn from(option: Option<T>) -> Value {
        option.map_or(Value::NULL, Into::into)
    }
}

impl Default for Value {
    #[inline]
    fn default() -> Value {
        Value::NULL
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Value {
        let (payload, tag) = (self.payload, self.tag);
        if self.is_counted() {
            // SAFETY: the value is counted.
            unsafe { self.cell() }.increment();
        }
        Value::new(payload, tag)
    }
}

impl Drop for Value {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_counted() {
            // SAFETY: the value owns a count.
            unsafe { self.cell().release() };
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
