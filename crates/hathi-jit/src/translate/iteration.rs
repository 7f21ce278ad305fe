//! `foreach` by value over an array, a generator or another object, and `yield`.

use hathi_bytecode::{Dst, Fetch, HandlerKind, Label, Operand, Temp};
use hathi_heap::machine::{Form, SLOT_BYTES};
use hathi_vm::tier::{self, Probe};

use super::Translator;
use super::arrays::are_lists;
use super::emit::{Cond, Word};
use super::escape::Escape;
use super::operands::Target;
use super::state::offset_of;
use super::value::{Hold, Val, tags};
use crate::deopt::{Reason, Role};
use crate::runtime::arrays as runtime;

impl Translator<'_> {
    pub fn start_iteration(&mut self, iterator: Temp, src: Operand) -> Option<()> {
        let probe = Probe::Operand(src);
        let mut array = self.operand(src).and_then(|val| self.expect_if_likely(val, probe, tags::ARRAY))?;
        if self.forms_of(array, probe).as_deref() == Some(&[Form::List]) {
            array = self.expect_form(array, Form::List)?;
        }
        let array = self.take(src, array);
        self.define(self.temp(iterator), Role::Value, array);
        self.define(self.temp(iterator.next()), Role::Value, Val::constant_int(0));
        Some(())
    }

    pub fn next_element(&mut self, iterator: Temp, value: Dst, key: Dst, body: Label) -> Option<()> {
        let (probe, counter) = (Probe::Operand(Operand::Peek(iterator)), self.temp(iterator.next()));
        let subject = self.operand(Operand::Peek(iterator)).filter(|_| value != key)?;
        if let Some(object) = self.expect_if_likely(subject, probe, tags::OBJECT) {
            let object = self.expect_sampled_class(object, probe);
            if !object.exact_class()?.is_generator() {
                return self.next_in_object(counter, [value, key], body);
            }
            self.next_in_generator(object, counter, [value, key], body);
            return Some(());
        }
        let array = self.expect_if_likely(subject, probe, tags::ARRAY)?;
        let targets = [self.target(value), self.target(key)];
        let position = self.load(counter);
        let (mut position, forms) = (self.word(position), self.forms_of(array, probe).filter(|forms| are_lists(forms)));
        let (slot, is_there) = match &forms {
            Some(forms) => self.list_slot(array, forms, position)?,
            None => {
                let (address, slot);
                address = self.word(array);
                [slot, position] = self.ir.call(runtime::next_element as _, &[address, position]);
                (slot, Cond::from(slot))
            }
        };
        self.when(is_there, |this| {
            let found_key = match forms {
                _ if key == Dst::Discard => Some(Val::NULL),
                Some(_) => Some(Val::int(position)),
                None => {
                    let address = this.word(array);
                    let found = Val::pair(
                        this.ir.call(runtime::key_at as _, &[address, position]),
                        tags::INT | tags::STR,
                        Hold::Heap,
                    );
                    this.expect(found, this.likely(found, Probe::Level(0)))
                }
            };
            let next = this.ir.offset(position, 1);
            this.deliver(slot, found_key, (counter, Val::int(next)), targets, body);
        });
        Some(())
    }

    /// Stores the value that is in a slot, and its key, moves the loop on, and jumps to its body.
    fn deliver(
        &mut self,
        slot: Word,
        key: Option<Val>,
        (counter, next): (usize, Val),
        targets: [Target; 2],
        body: Label,
    ) {
        let Some((value, key)) = self.read_slot(slot, 0, Probe::Level(1), Fetch::Read).zip(key) else {
            return self.exit(Reason::Guard);
        };
        let found = [self.own(value), self.own(key)];
        self.define(counter, Role::Value, next);
        targets.into_iter().zip(found).for_each(|(target, val)| self.assign_target(target, val));
        self.go_to(body);
    }

    /// Once the generator has run, the loop is as if it had yet to take the current element, so the code can be left.
    fn next_in_generator(&mut self, generator: Val, counter: usize, [value, key]: [Dst; 2], body: Label) {
        let (base, position) = (self.frame().base, self.load(counter));
        let arguments = [self.register_address(base), self.vm_address(), self.word(generator), self.word(position)];
        self.define(counter, Role::Value, Val::constant_int(0));
        self.flush(Escape::Operation);
        let [slots, word] = self.ir.call(tier::next_in_generator as _, &arguments);
        self.come_back(word, base);
        self.when(slots.into(), |this| {
            let targets = [this.target(value), this.target(key)];
            let key = if key == Dst::Discard {
                Some(Val::NULL)
            } else {
                this.read_slot(slots, 0, Probe::Level(0), Fetch::Read)
            };
            let slot = this.ir.offset(slots, SLOT_BYTES);
            this.deliver(slot, key, (counter, Val::constant_int(tier::DELIVERED)), targets, body);
        });
    }

    /// The code cannot be left once the object has moved on, so its variables must be plain ones that stay so.
    fn next_in_object(&mut self, counter: usize, [value, key]: [Dst; 2], body: Label) -> Option<()> {
        let targets =
            (!self.frames[0].is_open || self.frames.len() > 1).then(|| [self.target(value), self.target(key)])?;
        (!targets.iter().any(|target| matches!(target, Target::Through(..)))).then_some(())?;
        self.flush(Escape::Operation);
        let (base, found) = (self.frame().base, self.ir.room(self.scratch, 2 * size_of::<hathi_heap::Value>()));
        let [iterator, wants_key] =
            [offset_of(counter - 1 - base).into(), (key != Dst::Discard).into()].map(|argument| self.ir.int(argument));
        let arguments = [self.register_address(base), self.vm_address(), iterator, wants_key, found];
        let [is_there, word] = self.ir.call(tier::next_in_object as _, &arguments);
        self.come_back(word, base);
        self.forget(counter, tags::INT);
        self.when(is_there.into(), |this| {
            let found = [0, 1].map(|index| this.load_value(found, offset_of(index), tags::VALUES, Hold::Owned));
            targets.into_iter().zip(found).for_each(|(target, val)| this.assign_target(target, val));
            this.go_to(body);
        });
        Some(())
    }

    pub fn yield_element(&mut self, key: Option<Operand>, value: Operand) -> Option<()> {
        // Only in a `finally` block can a generator be forbidden to yield.
        (!self.frame().function.decl.returns_reference
            && self.code().handlers.iter().all(|handler| handler.kind == HandlerKind::Catch))
        .then_some(())?;
        let (given_value, given_key) =
            (self.operand(value)?, if let Some(key) = key { Some((key, self.operand(key)?)) } else { None });
        let (value, key) = (
            self.take_owned(value, given_value),
            given_key.map_or(Val::UNDEF, |(key, given)| self.take_owned(key, given)),
        );
        self.flush(Escape::Returned);
        let arguments = [[self.state.frame, self.vm_address()], self.words(value), self.words(key)].concat();
        let returned = self.ir.call(tier::yield_element as _, &arguments);
        self.ir.return_pair(returned);
        self.is_live = false;
        Some(())
    }

    pub fn end_iteration(&mut self, iterator: Temp) -> Option<()> {
        let counter = self.temp(iterator.next());
        self.state.registers[counter] = super::state::Register::EMPTY;
        self.release_register(self.temp(iterator));
        Some(())
    }
}
