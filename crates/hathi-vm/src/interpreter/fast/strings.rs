//! Joining strings.

use std::mem::ManuallyDrop;

use hathi_heap::{Place, Str, StrBuf, Value, View};

use super::{Handled, Machine};
use crate::interpreter::instruction::Src;

/// The text of a string, an integer, a boolean or null.
#[inline(always)]
pub(super) fn text_of<'a>(value: &'a Value, digits: &'a mut itoa::Buffer) -> Option<&'a [u8]> {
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
pub(super) fn append_to(place: &mut Place, tail: &Value) -> Option<()> {
    // A string that is appended to itself may move from under the borrowed bytes.
    if tail.is_counted() && tail.payload() == place.peek().payload() {
        return None;
    }
    place.append(text_of(tail, &mut itoa::Buffer::new())?)?.ok()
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
        let value = self.defined(self.a())?;
        self.vm().output.plain_buffer()?.append(text_of(&value, &mut itoa::Buffer::new())?).ok()?;
        self.release(self.a());
        self.advance(true)
    }

    /// `data` points at the parts.
    #[inline(always)]
    pub(super) fn join(&mut self) -> Handled {
        let parts = self.site::<Box<[Src]>>();
        let (mut length, mut has_temps) = (0, false);
        for &part in parts {
            let value = self.defined(part)?;
            has_temps |= part.is_consumed();
            length += match value.as_str() {
                Some(string) => string.len(),
                None => value.as_int().map_or(1, decimal_width),
            };
        }
        let mut text = StrBuf::try_with_capacity(length).ok()?;
        let mut digits = itoa::Buffer::new();
        for &part in parts {
            let value = self.peek(part);
            match value.as_str().map_or_else(|| text_of(&value, &mut digits), |string| Some(string))? {
                &[byte] => text.push(byte),
                bytes => text.extend_from_slice(bytes),
            }
        }
        for &part in parts.iter().filter(|_| has_temps) {
            self.release(part);
        }
        self.finish(text.finish().into(), true)
    }
}
