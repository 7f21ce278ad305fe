//! The instructions of `foreach`. Its two temporaries hold the subject and a position.

use hathi_bytecode::{Dst, Label, Operand, Temp};
use hathi_heap::{Cursor, Key, Ref, Value};

use super::Next;
use super::tier::DELIVERED;
use crate::classes::{Generator, Progress};
use crate::frame::{Frame, FrameFlags};
use crate::iterate::{Element, Wanted};
use crate::{Level, Result, Vm};

impl Vm {
    pub(super) fn start_loop(&mut self, iterator: Temp, src: Operand, by_reference: bool) -> Result<Next> {
        let given = self.read_keeping_reference(src)?;
        let value = given.deref_value();
        let subject = match value.as_object() {
            Some(object) => self.start_iteration(object.clone(), by_reference)?.into(),
            None if value.as_array().is_none() => self.warn_not_iterable(&value)?.into(),
            None if by_reference => {
                drop(value);
                let reference = given.as_reference().cloned().unwrap_or_else(|| Ref::new(given));
                let cursors = &mut self.stack.frame_mut().extras_mut().cursors;
                cursors.retain(|(owner, _)| *owner < iterator);
                cursors.extend(reference.with_array(Cursor::new).map(|cursor| (iterator, cursor)));
                reference.into()
            }
            None => value,
        };
        self.define_temp(iterator, subject);
        self.define_temp(iterator.next(), 0);
        Ok(Next::Advance)
    }

    pub(super) fn continue_loop(
        &mut self,
        iterator: Temp,
        value: Dst,
        key: Dst,
        by_reference: bool,
        body: Label,
    ) -> Result<Next> {
        let subject = self.read_quietly(Operand::Peek(iterator));
        let mut position = self.read_quietly(Operand::Peek(iterator.next())).as_int().unwrap_or(0) as usize;
        let generator = subject.as_object().filter(|object| self.class_of(object).is_generator());
        let element = if let Some(generator) = generator {
            if position == DELIVERED as usize {
                Generator::request_next(generator);
                self.define_temp(iterator.next(), 0);
            }
            if let Progress::Entered(next) = self.settle(generator, FrameFlags::empty())? {
                return next;
            }
            position = DELIVERED as usize;
            Generator::element(generator, by_reference)
        } else if let Some(array) = subject.as_reference() {
            self.next_reference(iterator, array)?
        } else {
            self.next_element(&subject, &mut position, Wanted { key: key != Dst::Discard, reference: by_reference })?
        };
        self.define_temp(iterator.next(), position);
        element.map_or(Ok(Next::Advance), |element| self.deliver(element, value, key, body))
    }

    /// Stores an element, and jumps to the loop's body.
    pub(super) fn deliver(
        &mut self,
        (found_key, found_value): Element,
        value: Dst,
        key: Dst,
        body: Label,
    ) -> Result<Next> {
        self.write(value, found_value)?;
        self.write(key, found_key)?;
        Ok(Next::Jump(body))
    }

    fn next_reference(&mut self, iterator: Temp, array: &Ref) -> Result<Option<Element>> {
        if array.tag().is_array() {
            return Ok(self
                .stack
                .frame()
                .next_reference(iterator, array)
                .map(|(key, value)| (key.into(), value.into())));
        }
        self.warn_not_iterable(&array.get()).map(|()| None)
    }

    fn warn_not_iterable(&mut self, value: &Value) -> Result<()> {
        let message = format!("foreach() argument must be of type array|object, {} given", self.value_name(value));
        self.raise(Level::WARNING, message)
    }
}

impl Frame {
    /// One step of a loop by reference, over whatever array its variable holds now.
    #[inline]
    pub fn next_reference(&self, iterator: Temp, array: &Ref) -> Option<(Key, Ref)> {
        let (_, cursor) = self.extras()?.cursors.iter().find(|(owner, _)| *owner == iterator)?;
        cursor.next_reference(array)
    }
}
