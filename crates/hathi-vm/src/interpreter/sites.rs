//! What one instruction has learnt about the classes that it meets.

use std::cell::{Cell, UnsafeCell};

use hathi_heap::{ClassId, Field, Str, Transition};

use super::instruction::Src;
use crate::type_check::Tags;
use crate::{ClassRef, Found, Function, Property};

type Entry<T> = Option<(u64, T)>;

/// A direct-mapped cache that doubles when two keys collide, up to a cap.
pub(super) struct SiteCache<T> {
    entries: UnsafeCell<Box<[Entry<T>]>>,
}

#[allow(unsafe_code)]
impl<T: Copy> SiteCache<T> {
    const MOST_ENTRIES: usize = 512;

    pub fn new() -> Self {
        SiteCache { entries: UnsafeCell::new(Box::new([None])) }
    }

    #[inline(always)]
    fn index(key: u64, entries: usize) -> usize {
        (key ^ (key >> 44).wrapping_mul(7)) as usize & (entries - 1)
    }

    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<T> {
        // SAFETY: no borrow of the entries outlives a method, and their number is a power of two.
        let entry = unsafe {
            let entries = &*self.entries.get();
            *entries.get_unchecked(Self::index(key, entries.len()))
        };
        entry.filter(|entry| entry.0 == key).map(|entry| entry.1)
    }

    pub fn is_empty(&self) -> bool {
        // SAFETY: no borrow of the entries outlives a method.
        unsafe { &*self.entries.get() }.iter().all(Option::is_none)
    }

    pub fn clear(&self) {
        // SAFETY: no borrow of the entries outlives a method.
        unsafe { &mut *self.entries.get() }.fill(None);
    }

    pub fn insert(&self, key: u64, value: T) -> T {
        // SAFETY: no borrow of the entries outlives a method.
        let entries = unsafe { &mut *self.entries.get() };
        if entries[Self::index(key, entries.len())].is_some() && entries.len() < Self::MOST_ENTRIES {
            let old = std::mem::replace(entries, vec![None; entries.len() * 2].into());
            for entry in old.into_iter().flatten() {
                entries[Self::index(entry.0, entries.len())] = Some(entry);
            }
        }
        entries[Self::index(key, entries.len())] = Some((key, value));
        value
    }
}

/// How a site reaches a property on objects of one class.
#[derive(Clone, Copy)]
pub struct Access {
    /// [`Access::DYNAMIC`] or [`Access::INDIRECT`] if there is no plain slot to read.
    pub slot: u32,
    /// What may be assigned with no further look; none if the site may not change the property.
    pub tags: Tags,
    pub change: Change,
    pub property: Option<&'static Property>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Freely,
    /// Readonly: only while it is uninitialised.
    Once,
    Never,
}

impl Access {
    pub const DYNAMIC: u32 = u32::MAX - 1;
    /// Hooked, hidden or static.
    pub const INDIRECT: u32 = u32::MAX;

    pub fn of(class: ClassRef, name: &Str, scope: Option<ClassRef>) -> Access {
        let other = |slot| Access { slot, tags: Tags::default(), change: Change::Never, property: None };
        match class.find_property(name, scope) {
            Found::Dynamic
                if class.hooks.claims_property.is_some() || class.flags.contains(crate::ClassFlags::INCOMPLETE) =>
            {
                other(Access::INDIRECT)
            }
            Found::Declared(property) if !property.has_hooks() => {
                let change = match property.is_settable_from(scope) {
                    true if property.is_readonly() => Change::Once,
                    true => Change::Freely,
                    false => Change::Never,
                };
                let tags = property.ty.as_ref().map_or(Tags::VALUES, |check| check.tags);
                Access { slot: property.slot().unwrap_or(Access::INDIRECT), tags, change, property: Some(property) }
            }
            Found::Dynamic if !name.starts_with(b"\0") => other(Access::DYNAMIC),
            _ => other(Access::INDIRECT),
        }
    }

    #[inline(always)]
    pub fn has_slot(self) -> bool {
        self.slot < Access::DYNAMIC
    }
}

/// An instruction's cache for one name, or for those that it computes.
pub(super) struct Site<T> {
    pub name: Str,
    pub scope: Option<ClassRef>,
    /// What the twin itself has cached a part of.
    pub first: Cell<Option<T>>,
    /// In a path: the last class whose property could be changed freely, with its slot and the tags that it takes.
    pub changeable: Cell<(u32, u32, Tags)>,
    pub cache: SiteCache<T>,
}

impl<T: Copy> Site<T> {
    #[inline(always)]
    pub fn changeable(&self, class: ClassId) -> Option<(u32, Tags)> {
        let (known, slot, tags) = self.changeable.get();
        (known == class.0).then_some((slot, tags))
    }

    /// What `find` gives for a class and any name. It is cached by the name's hash, so only if `is_named` can tell it from others.
    #[inline(always)]
    pub fn by_name(
        &self,
        class: ClassId,
        name: &Str,
        is_named: impl Fn(&T) -> bool,
        find: impl FnOnce() -> Option<T>,
    ) -> Option<T> {
        let key = (class.0 >> 19 == 0).then(|| u64::from(name.hash_code()) | u64::from(class.0) << 44 | 1 << 63);
        key.and_then(|key| self.cache.get(key)).filter(&is_named).or_else(|| {
            let found = find()?;
            Some(key.filter(|_| is_named(&found)).map_or(found, |key| self.cache.insert(key, found)))
        })
    }

    pub fn new(name: Str, scope: Option<ClassRef>) -> Self {
        Site {
            name,
            scope,
            first: Cell::new(None),
            changeable: Cell::new((u32::MAX, 0, Tags::default())),
            cache: SiteCache::new(),
        }
    }
}

/// A cache key for a class and an interned name, if both fit in one word.
#[inline(always)]
pub(super) fn named_key(class: ClassId, name: &Str) -> Option<u64> {
    let (address, class) = (name.address() as u64, u64::from(class.0) + 1);
    (name.is_interned() && address >> 47 == 0 && class >> 19 == 0).then_some(address >> 3 | class << 44)
}

/// A method, and whether it is static.
pub(super) type Method = (&'static Function, bool);

/// A [`hathi_bytecode::Place`] that starts in a register or a static property.
pub(super) struct FastPath {
    pub start: FastStart,
    pub steps: Box<[FastStep]>,
    /// The temporaries among its operands.
    pub consumed: Box<[Src]>,
}

pub(super) enum FastStart {
    Register(Src),
    Static(&'static Property),
    /// `static::$name`
    Late(Site<&'static Property>),
}

#[repr(u8)]
pub(super) enum FastStep {
    /// With the register that has the name, if the site does not.
    Property(Site<Access>, Option<Src>),
    Index(Src),
    Field(FieldStep),
    Append,
}

/// A constant key that is a string and not numeric, with where records have had it or gained it.
pub struct FieldStep {
    pub(super) key: Str,
    pub(super) field: Cell<Field>,
    pub(super) transition: Cell<Transition>,
}

impl FieldStep {
    pub fn new(key: Str) -> FieldStep {
        FieldStep { key, field: Cell::new(Field::NONE), transition: Cell::new(Transition::NONE) }
    }
}
