//! Names and keys that a built-in spells out, looked up once for each place in its source.

use std::cell::{Cell, OnceCell};
use std::mem::ManuallyDrop;
use std::thread::LocalKey;

use hathi_heap::{Array, ShapeId, Str, Value};

/// The interned [`Str`] for a literal.
#[macro_export]
macro_rules! name {
    ($text:expr) => {{
        ::std::thread_local!(static KNOWN: $crate::builtin::KnownName = const { $crate::builtin::KnownName::new() });
        KNOWN.with(|known| known.get($text))
    }};
}

/// An array with literal keys, in order. A key whose value is undefined is left out.
#[macro_export]
macro_rules! record {
    ($($key:literal => $value:expr),* $(,)?) => {{
        ::std::thread_local!(static KNOWN: $crate::builtin::KnownShapes = const { $crate::builtin::KnownShapes::new() });
        let values = [$($crate::builtin::Value::from($value)),*];
        $crate::builtin::KnownShapes::record(&KNOWN, &[$($key),*], values)
    }};
}

/// What [`record!`] takes for a value that may be missing.
#[inline(always)]
pub fn if_any(value: Option<impl Into<Value>>) -> Value {
    value.map_or(Value::UNDEF, Into::into)
}

#[doc(hidden)]
#[derive(Default)]
pub struct KnownName(OnceCell<ManuallyDrop<Str>>);

impl KnownName {
    pub const fn new() -> Self {
        Self(OnceCell::new())
    }

    #[inline]
    pub fn get(&self, text: &str) -> Str {
        Str::clone(self.0.get_or_init(|| ManuallyDrop::new(Str::intern(text.as_bytes()))))
    }
}

/// The shapes that one place has made, by the bits of the keys that they have.
#[doc(hidden)]
#[derive(Default)]
pub struct KnownShapes([Cell<Option<(u32, ShapeId)>>; 16]);

impl KnownShapes {
    pub const fn new() -> Self {
        Self([const { Cell::new(None) }; 16])
    }

    #[inline(always)]
    pub fn record<const N: usize>(known: &'static LocalKey<Self>, keys: &[&str; N], mut values: [Value; N]) -> Array {
        let mut present = 0;
        for (index, value) in values.iter().enumerate() {
            present |= u32::from(!value.is_undef()) << index;
        }
        let shape = known.with(|known| {
            let found = known.0.iter().map_while(Cell::get).find(|&(bits, _)| bits == present);
            found.map(|(_, shape)| shape).or_else(|| known.learn(keys, present))
        });
        match shape {
            Some(shape) => Array::record_of(shape, values),
            None => {
                keys.iter().zip(values.each_mut().map(Value::take)).filter(|(_, value)| !value.is_undef()).collect()
            }
        }
    }

    #[cold]
    fn learn(&self, keys: &[&str], present: u32) -> Option<ShapeId> {
        let keys = (0..).zip(keys).filter(|(bit, _)| present >> bit & 1 == 1);
        let shape = ShapeId::for_keys(keys.map(|(_, key)| Str::intern(key.as_bytes())))?;
        self.0.iter().find(|known| known.get().is_none()).inspect(|free| free.set(Some((present, shape))));
        Some(shape)
    }
}
