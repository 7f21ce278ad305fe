//! Joining strings.

use std::mem::ManuallyDrop;

use hathi_heap::{Place, Str, StrBuf, Value, View};

use super::{Handled, Machine};
use crate::interpreter::instruction::Src;

/// The text of a string, an integer, a boolean or null.
#[inline(always)]
pub fn text_of<'a>(value: &'a Value, digits: &'a mut itoa::Buffer) -> Option<&'a [u8]> {
    match value.view() {
        View::Str(string) => Some(string),
        View::Int(int) => Some(digits.format(int).as_bytes()),
        View::Null | View::Bool(false) => Some(b""),
        View::Bool(true) => Some(b"1"),
        _ => None,
    }
}

fn decimal_width(int: i64) -> usize {
    int.unsigned_abs().checked_ilog10().unwrap_or(0) as usize + 1 + usize::from(int < 0)
}

/// `place .= tail`, if a string is there and memory allows.
#[inline(always)]
pub fn append_to(place: &mut Place, tail: &Value) -> Option<()> {
    // A string that is appended to itself may move from under the borrowed bytes.
    if tail.is_counted() && tail.payload() == place.peek().payload() {
        return None;
    }
    place.append(text_of(tail, &mut itoa::Buffer::new())?)?.ok()
}

/// `place[offset] = byte`, if that is one byte and lies inside a string that is there.
#[inline(always)]
pub fn set_byte_in(place: &mut Place, offset: i64, byte: &Str) -> Option<()> {
    let (offset, &[byte]) = (usize::try_from(offset).ok()?, &**byte) else { return None };
    (offset < place.peek().as_str()?.len()).then_some(())?;
    place.with_str(|string| string.set_byte(offset, byte))?.ok()
}

/// The parts in one string, if each has a [text](text_of) and memory allows.
#[inline(always)]
pub fn join<P: std::ops::Deref<Target = Value>>(parts: impl Iterator<Item = P> + Clone) -> Option<Str> {
    let length = |part: P| part.as_str().map_or_else(|| part.as_int().map_or(1, decimal_width), |string| string.len());
    let mut text = StrBuf::try_with_capacity(parts.clone().map(length).sum()).ok()?;
    let mut digits = itoa::Buffer::new();
    for part in parts {
        match part.as_str().map_or_else(|| text_of(&part, &mut digits), |string| Some(string))? {
            &[byte] => text.push(byte),
            bytes => text.extend_from_slice(bytes),
        }
    }
    Some(text.finish())
}

impl crate::Vm {
    /// Echoes a value that has a [text](text_of), if that only adds to a buffer.
    #[inline(always)]
    pub fn echo_plainly(&mut self, value: &Value) -> Option<()> {
        self.output.plain_buffer()?.append(text_of(value, &mut itoa::Buffer::new())?).ok()
    }
}

impl Machine {
    #[inline(always)]
    pub(super) fn concat(&mut self) -> Handled {
        let (a, b) = (self.a(), self.b());
        let (left, right) = (self.defined(a)?, self.defined(b)?);
        let result = if a.is_consumed() && left.holders() == Some(1) {
            // SAFETY: nothing else touches the temporary meanwhile.
            append_to(&mut unsafe { Place::register(self.register(a.offset())) }, &right)?;
            ManuallyDrop::into_inner(self.raw_register(a))
        } else {
            let [first, second] = &mut [itoa::Buffer::new(); 2];
            let joined = Str::concat(&[text_of(&left, first)?, text_of(&right, second)?]).ok()?;
            self.release(a);
            joined.into()
        };
        self.release(b);
        self.finish(result, true)
    }

    /// The local `a` gets `b` appended.
    #[inline(always)]
    pub(super) fn append(&mut self) -> Handled {
        let (a, b) = (self.a(), self.b());
        // SAFETY: nothing else touches the variable meanwhile.
        let mut place = unsafe { Place::register(self.register(a.offset())) };
        place.follow_reference();
        append_to(&mut place, &*self.defined(b)?)?;
        self.release(b);
        self.advance(true)
    }

    #[inline(always)]
    pub(super) fn echo(&mut self) -> Handled {
        self.vm().echo_plainly(&*self.defined(self.a())?)?;
        self.release(self.a());
        self.advance(true)
    }

    /// `data` points at the parts.
    #[inline(always)]
    pub(super) fn join(&mut self) -> Handled {
        let parts = self.site::<Box<[Src]>>();
        parts
            .iter()
            .all(|&part| !part.is_consumed() || self.raw_register(part).tag() != hathi_heap::Tag::Ref)
            .then_some(())?;
        let text = join(parts.iter().map(|&part| self.peek(part)))?;
        self.release_all(parts);
        self.finish(text.into(), true)
    }
}
