//! `foreach` by value over arrays and generators, and `yield`.

use hathi_heap::{Tag, Value};

use super::{Exit, Flow, Handled, Machine};
use crate::classes::Generator;
use crate::frame::{FrameFlags, VALUE_BYTES};
use crate::interpreter::instruction::{Src, Store};
use crate::interpreter::tier::DELIVERED;

impl Machine {
    /// Starts a loop over the array `a`, in the temporaries at `b`.
    #[inline(always)]
    pub(super) fn start_loop(&mut self) -> Handled {
        let (src, iterator) = (self.a(), self.b().offset());
        let subject = self.defined(src).filter(|subject| subject.tag().is_array())?;
        self.define(iterator, self.own(src, subject));
        self.define(iterator + VALUE_BYTES, 0.into());
        self.next()
    }

    /// Whether the element can be stored with no reference in the way. The key goes to `b`, which is a temporary
    /// if it is marked as consumed, and nowhere if it is `$this`.
    #[inline(always)]
    fn can_deliver(&self) -> bool {
        let op = self.op();
        let is_reference = |offset| self.register(offset).tag() == Tag::Ref;
        !(op.store == Store::Local && is_reference(op.dst as usize)
            || self.b() != Src::THIS && !self.b().is_consumed() && is_reference(self.b().offset()))
    }

    #[inline(always)]
    fn overwrites_cheaply(&self) -> bool {
        let (op, key) = (self.op(), self.b());
        (op.store == Store::Temp || self.register(op.dst as usize).drops_cheaply())
            && (key == Src::THIS || key.is_consumed() || !self.raw_register(key).is_counted())
    }

    /// Stores the element and jumps to the loop's body.
    #[inline(always)]
    fn deliver(&mut self, value: Value, key: impl FnOnce() -> Value) -> Handled {
        let op = self.op();
        let put = |offset, is_temp, value| {
            if is_temp {
                self.define(offset, value);
                return false;
            }
            let old = std::mem::replace(self.register(offset), value);
            if !self.frees_nothing {
                return old.release();
            }
            // SAFETY: `overwrites_cheaply` has checked.
            unsafe { old.drop_cheaply() };
            false
        };
        let mut released = put(op.dst as usize, op.store == Store::Temp, value);
        if self.b() != Src::THIS {
            released |= put(self.b().offset(), self.b().is_consumed(), key());
        }
        self.go(self.pc.wrapping_byte_offset(op.jump as isize), released)
    }

    /// As [`Machine::next_in_array`], where there is no key and the value goes to a local.
    #[inline(always)]
    pub(super) fn next_value_in_list(&mut self) -> Handled {
        let (iterator, variable) = (self.a().offset(), self.register(self.op().dst as usize));
        let Some(array) = self.register(iterator).as_array() else { return self.aside(Machine::next_in_generator) };
        let index = self.register(iterator + VALUE_BYTES).payload() as i64;
        match array.get_in_list(index) {
            Some(value) if variable.tag() != Tag::Ref && variable.drops_cheaply() => {
                self.define(iterator + VALUE_BYTES, (index + 1).into());
                // SAFETY: the old value has just been checked.
                unsafe { std::mem::replace(variable, value.deref_value()).drop_cheaply() };
                self.jump()
            }
            None if array.has_list_layout() => self.next(),
            _ => self.aside(Machine::next_in_any_array),
        }
    }

    /// The loop's temporaries are at `a`.
    #[inline(always)]
    pub(super) fn next_in_array(&mut self) -> Handled {
        let iterator = self.a().offset();
        let Some(array) = self.register(iterator).as_array() else { return self.aside(Machine::next_in_generator) };
        if !array.has_list_layout() || !self.overwrites_cheaply() || !self.can_deliver() {
            return self.aside(Machine::next_in_any_array);
        }
        let index = self.register(iterator + VALUE_BYTES).payload() as i64;
        let Some(value) = array.get_in_list(index) else { return self.next() };
        self.define(iterator + VALUE_BYTES, (index + 1).into());
        self.frees_nothing = true;
        self.deliver(value.deref_value(), || index.into())
    }

    #[inline(always)]
    fn next_in_any_array(&mut self) -> Handled {
        let iterator = self.a().offset();
        let array = self.register(iterator).as_array()?;
        let Some((position, value)) = array.next_value(self.register(iterator + VALUE_BYTES).payload() as usize) else {
            return self.next();
        };
        self.can_deliver().then_some(())?;
        self.define(iterator + VALUE_BYTES, (position + 1).into());
        self.deliver(value.deref_value(), || array.key_at(position).map(|key| key.to_key()).into())
    }

    /// `c` is the class `Generator`. Resumes a generator that delegates to none, or takes the value that it has come back with.
    #[inline(always)]
    fn next_in_generator(&mut self) -> Handled {
        let iterator = self.a().offset();
        let generator = self.register(iterator).as_object().filter(|object| object.class_id().0 == self.op().c)?;
        // SAFETY: it is a generator, and nothing else looks at it meanwhile.
        let state = unsafe { &mut *generator.bare_state::<Generator>().as_ptr() };
        if self.register(iterator + VALUE_BYTES).payload() != DELIVERED as u64 {
            let (key, value) = state.own_element().filter(|_| self.can_deliver())?;
            self.define(iterator + VALUE_BYTES, DELIVERED.into());
            return self.deliver(value, || key);
        }
        state.leaf().is_none().then_some(())?;
        self.save().resume_plainly([generator; 2], state, FrameFlags::empty())?;
        self.define(iterator + VALUE_BYTES, 0.into());
        self.load();
        self.finish(Value::NULL, false)
    }

    /// Yields `a`, under the key `b` unless that is `$this`.
    #[inline(always)]
    pub(super) fn yield_value(&mut self) -> Handled {
        let (a, b) = (self.a(), self.b());
        let (value, key) = (self.defined(a)?, if b == Src::THIS { None } else { Some(self.defined(b)?) });
        let vm = self.save();
        // SAFETY: only a generator yields.
        let state = unsafe { vm.running_generator_state() };
        state.may_yield().then_some(())?;
        match vm.yield_plainly(state, key.map(|key| self.own(b, key)), self.own(a, value), usize::MAX) {
            Ok(flags) if flags.contains(FrameFlags::ENTRY) => Some(Flow::Exit(Exit::RETURNED)),
            Ok(_) => {
                self.load();
                Some(Flow::Go)
            }
            Err(failure) => self.leave_with(Err(failure.into())),
        }
    }
}

impl crate::Vm {
    /// # Safety
    /// The current frame is a generator's, and nothing else looks at that while the result is used.
    #[inline(always)]
    pub(in crate::interpreter) unsafe fn running_generator_state<'a>(&self) -> &'a mut Generator {
        // SAFETY: a generator's frame lies above its generator.
        unsafe { &mut *self.stack.owners(self.stack.id())[0].as_object_unchecked().bare_state::<Generator>().as_ptr() }
    }

    /// Moves the current frame back into its generator, which may yield, and gives the frame's flags. No register is
    /// live past the first `live`.
    #[inline(always)]
    pub(in crate::interpreter) fn yield_plainly(
        &mut self,
        state: &mut Generator,
        key: Option<Value>,
        value: Value,
        live: usize,
    ) -> Result<FrameFlags, hathi_heap::OutOfMemory> {
        state.hold(key, value);
        let _owners = self.stack.take_owners();
        self.stack.save_frame(&mut state.stack, live)
    }
}
