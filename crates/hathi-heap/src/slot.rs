//! A value as it sits in the heap: nine bytes, unaligned.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;

use crate::cell::CellPtr;
use crate::{Array, Object, Str, Tag, Value};

/// An owned value in the heap. Built-in classes keep their values in these, which makes them
/// visible to the collector. The default is null.
#[repr(C, packed)]
pub struct Slot {
    payload: u64,
    tag: Tag,
    not_send: PhantomData<*mut ()>,
}

const _: () = assert!(size_of::<Slot>() == 9);

impl Slot {
    #[inline(always)]
    pub fn new(value: impl Into<Value>) -> Slot {
        let (payload, tag) = value.into().into_raw();
        Slot { payload, tag, not_send: PhantomData }
    }

    #[inline(always)]
    pub fn tag(&self) -> Tag {
        self.tag
    }

    /// Borrows the value without counting it.
    #[inline(always)]
    pub fn peek(&self) -> Peek<'_> {
        // SAFETY: the copy is never dropped, and the slot keeps its count while it is borrowed.
        Peek(ManuallyDrop::new(unsafe { Value::from_raw(self.payload, self.tag) }), PhantomData)
    }

    #[inline(always)]
    pub fn get(&self) -> Value {
        self.peek().to_value()
    }

    #[inline(always)]
    pub fn set(&mut self, value: impl Into<Value>) {
        drop(self.exchange(value.into()));
    }

    #[inline(always)]
    pub fn replace(&mut self, value: impl Into<Value>) -> Value {
        let old = self.exchange(value.into());
        old.rescue();
        old
    }

    /// Moves the value out, leaving null.
    #[inline(always)]
    pub fn take(&mut self) -> Value {
        self.replace(Value::NULL)
    }

    #[inline(always)]
    pub fn into_value(mut self) -> Value {
        self.take()
    }

    /// `replace` without the barrier, for an old value that is about to be dropped.
    #[inline(always)]
    pub(crate) fn exchange(&mut self, value: Value) -> Value {
        // SAFETY: the slot's count passes to the old value, as the slot is overwritten.
        let old = unsafe { Value::from_raw(self.payload, self.tag) };
        (self.payload, self.tag) = value.into_raw();
        old
    }

    #[inline(always)]
    pub(crate) fn counted_cell(&self) -> Option<CellPtr> {
        self.peek().counted_cell()
    }

    /// How many of `len` slots in a row can be passed over at the start, as they hold nothing counted.
    ///
    /// # Safety
    /// The slots are initialised.
    #[inline(always)]
    pub(crate) unsafe fn uncounted_run(first: *const Slot, len: usize) -> usize {
        let is_plain =
            |at: usize| (at..at + 8).fold(0, |bits, at| bits | (*first.add(at)).tag as u8) & crate::value::COUNTED == 0;
        (0..len / 8).take_while(|group| is_plain(group * 8)).count() * 8
    }

    /// Copies `len` slots in a row out of `container`, as [`Slot::count_copy`] says.
    ///
    /// # Safety
    /// The slots at `from` are live, and `to` has room for them elsewhere.
    #[inline(always)]
    pub(crate) unsafe fn copy_many(from: *const Slot, to: *mut Slot, len: usize, container: CellPtr) {
        let plain = Slot::uncounted_run(from, len);
        if plain > 0 {
            to.copy_from_nonoverlapping(from, plain);
        }
        for index in plain..len {
            let mut copy = ManuallyDrop::new(from.add(index).read());
            copy.count_copy(container);
            to.add(index).write(ManuallyDrop::into_inner(copy));
        }
    }

    /// Makes a bitwise copy of a slot into an owned one. A reference that nothing else holds
    /// becomes its content, unless that is `container`, the cell being copied.
    #[inline(always)]
    pub(crate) fn count_copy(&mut self, container: CellPtr) {
        if !self.tag.is_counted() {
            return;
        }
        // SAFETY: the value is counted.
        let cell = unsafe { self.peek().cell() };
        if self.tag == Tag::Ref && cell.holders() == 1 {
            let content = self.peek().deref_value();
            if content.counted_cell() != Some(container) {
                (self.payload, self.tag) = content.into_raw();
                return;
            }
        }
        cell.increment();
    }
}

impl Default for Slot {
    #[inline]
    fn default() -> Slot {
        Slot::new(Value::NULL)
    }
}

impl From<Value> for Slot {
    #[inline]
    fn from(value: Value) -> Slot {
        Slot::new(value)
    }
}

impl Clone for Slot {
    #[inline]
    fn clone(&self) -> Slot {
        Slot::new(self.get())
    }
}

impl Drop for Slot {
    #[inline(always)]
    fn drop(&mut self) {
        self.set(Value::NULL);
    }
}

/// An uncounted copy of a value that its container keeps alive. It derefs to [`Value`].
#[repr(transparent)]
pub struct Peek<'a>(ManuallyDrop<Value>, PhantomData<&'a Slot>);

impl Peek<'_> {
    /// # Safety
    /// The parts are those of a value that outlives the result.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(payload: u64, tag: Tag) -> Self {
        Peek(ManuallyDrop::new(Value::from_raw(payload, tag)), PhantomData)
    }

    /// An owned copy.
    #[inline(always)]
    pub fn to_value(&self) -> Value {
        Value::clone(self)
    }
}

impl Deref for Peek<'_> {
    type Target = Value;

    #[inline(always)]
    fn deref(&self) -> &Value {
        &self.0
    }
}

impl From<Peek<'_>> for Value {
    #[inline(always)]
    fn from(peek: Peek<'_>) -> Value {
        peek.to_value()
    }
}

/// Lends a handle as a value, without counting it.
macro_rules! lend_as_value {
    ($($type:ty),*) => {$(
        impl $type {
            /// Borrows this as a [`Value`].
            #[inline(always)]
            pub fn as_value(&self) -> Peek<'_> {
                // SAFETY: the copy is never dropped, and `self` keeps its count while it is borrowed.
                Peek(ManuallyDrop::new(Value::from(unsafe { std::ptr::read(self) })), PhantomData)
            }
        }
    )*};
}

lend_as_value!(Str, Array, Object);
