//! Array keys.

use std::fmt;

use crate::string::hash_bytes;
use crate::{Str, Value};

/// An owned key. Nothing here turns `"1"` into `1` unless [`Key::normalized`] is asked to.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Key {
    Int(i64),
    Str(Str),
}

impl Key {
    /// The key that PHP uses for a string: an integer if it is one in canonical decimal form.
    #[inline]
    pub fn normalized(string: Str) -> Key {
        integer_key(&string).map_or(Key::Str(string), Key::Int)
    }

    #[inline]
    pub fn as_int(&self) -> Option<i64> {
        match *self {
            Key::Int(int) => Some(int),
            Key::Str(_) => None,
        }
    }

    #[inline]
    pub fn as_str(&self) -> Option<&Str> {
        match self {
            Key::Int(_) => None,
            Key::Str(string) => Some(string),
        }
    }

    /// The key as a string, such as a property name.
    #[inline]
    pub fn into_str(self) -> Str {
        match self {
            Key::Int(int) => Str::from_int(int),
            Key::Str(string) => string,
        }
    }
}

/// The integer that a string stands for as an array key.
#[inline(always)]
pub fn integer_key(bytes: &[u8]) -> Option<i64> {
    match bytes {
        [b'0'..=b'9'] | [b'0'..=b'9' | b'-', .., b'0'..=b'9'] => parse_canonical(bytes),
        _ => None,
    }
}

fn parse_canonical(bytes: &[u8]) -> Option<i64> {
    let (sign, digits) = bytes.strip_prefix(b"-").map_or((1, bytes), |digits| (-1, digits));
    if !matches!(digits, [b'1'..=b'9', ..]) {
        return (bytes == b"0").then_some(0);
    }
    digits.iter().try_fold(0i64, |int, &digit| {
        let digit = digit.is_ascii_digit().then(|| i64::from(digit - b'0'))?;
        int.checked_mul(10)?.checked_add(sign * digit)
    })
}

/// A borrowed key.
#[derive(Clone, Copy)]
pub enum KeyRef<'a> {
    Int(i64),
    Str(&'a Str),
    Bytes(&'a [u8]),
}

impl<'a> KeyRef<'a> {
    /// As [`Key::normalized`].
    #[inline(always)]
    pub fn normalized(string: &'a Str) -> KeyRef<'a> {
        integer_key(string).map_or(KeyRef::Str(string), KeyRef::Int)
    }

    /// As [`Key::normalized`].
    #[inline(always)]
    pub fn normalized_bytes(bytes: &'a [u8]) -> KeyRef<'a> {
        integer_key(bytes).map_or(KeyRef::Bytes(bytes), KeyRef::Int)
    }

    #[inline(always)]
    pub fn to_key(self) -> Key {
        match self {
            KeyRef::Int(int) => Key::Int(int),
            KeyRef::Str(string) => Key::Str(string.clone()),
            KeyRef::Bytes(bytes) => Key::Str(Str::new(bytes)),
        }
    }

    #[inline(always)]
    pub(super) fn hash(self) -> u32 {
        match self {
            KeyRef::Int(int) => hash_int(int),
            KeyRef::Str(string) => string.hash_code(),
            KeyRef::Bytes(bytes) => hash_bytes(bytes),
        }
    }

    /// Whether this is the key `stored`, which comes from an array or a shape.
    #[inline(always)]
    pub(super) fn matches(self, stored: KeyRef<'_>) -> bool {
        match (self, stored) {
            (KeyRef::Int(int), KeyRef::Int(stored)) => int == stored,
            (KeyRef::Str(string), KeyRef::Str(stored)) => string == stored,
            (KeyRef::Bytes(bytes), KeyRef::Str(stored)) => crate::same_bytes(bytes, stored),
            _ => false,
        }
    }
}

/// Scatters runs of 4,096 integers by a seed, the randomised address of a static. Neighbours stay neighbours, so dense
/// keys do not collide and lie in few cache lines; keys of one run make no chain longer than 45.
#[inline(always)]
fn hash_int(int: i64) -> u32 {
    static SEED: u8 = 0;
    let run = (int as u64 >> 12) ^ std::ptr::from_ref(&SEED) as u64;
    let product = u128::from(run) * 0x9E37_79B9_7F4A_7C15;
    ((product >> 32) as u32 ^ (product >> 64) as u32).wrapping_add(int as u32 & 4095)
}

/// What can name an element: `i64`, `Str`, `Key`, `KeyRef`, text, bytes, or a borrow of those.
pub trait IntoKey {
    fn key_ref(&self) -> KeyRef<'_>;
}

macro_rules! into_key {
    ($($type:ty => |$key:ident| $borrowed:expr;)*) => {$(
        impl IntoKey for $type {
            #[inline(always)]
            fn key_ref(&self) -> KeyRef<'_> {
                let $key = self;
                $borrowed
            }
        }
    )*};
}

into_key! {
    i64 => |int| KeyRef::Int(*int);
    Str => |string| KeyRef::Str(string);
    str => |text| KeyRef::Bytes(text.as_bytes());
    [u8] => |bytes| KeyRef::Bytes(bytes);
    KeyRef<'_> => |key| *key;
    Key => |key| match key {
        Key::Int(int) => KeyRef::Int(*int),
        Key::Str(string) => KeyRef::Str(string),
    };
}

impl<T: IntoKey + ?Sized> IntoKey for &T {
    #[inline(always)]
    fn key_ref(&self) -> KeyRef<'_> {
        (**self).key_ref()
    }
}

impl From<i64> for Key {
    #[inline]
    fn from(int: i64) -> Key {
        Key::Int(int)
    }
}

impl From<Str> for Key {
    #[inline]
    fn from(string: Str) -> Key {
        Key::Str(string)
    }
}

impl From<&str> for Key {
    #[inline]
    fn from(text: &str) -> Key {
        Key::Str(text.into())
    }
}

impl From<Key> for Value {
    #[inline(always)]
    fn from(key: Key) -> Value {
        match key {
            Key::Int(int) => int.into(),
            Key::Str(string) => string.into(),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Key::Int(int) => int.fmt(f),
            Key::Str(string) => string.fmt(f),
        }
    }
}
