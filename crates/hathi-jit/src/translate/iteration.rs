//! `foreach` by value over an array.

use hathi_bytecode::{Dst, Fetch, Label, Operand, Temp};
use hathi_heap::machine::Form;
use hathi_vm::tier::Probe;

use super::Translator;
use super::arrays::are_lists;
use super::emit::Cond;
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
        let array = self
            .operand(Operand::Peek(iterator))
            .filter(|_| value != key)
            .and_then(|val| self.expect_if_likely(val, probe, tags::ARRAY))?;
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
            let Some((found_value, found_key)) = this.read_slot(slot, 0, Probe::Level(1), Fetch::Read).zip(found_key)
            else {
                return this.exit(Reason::Guard);
            };
            let (found, next) = ([this.own(found_value), this.own(found_key)], this.ir.offset(position, 1));
            this.define(counter, Role::Value, Val::int(next));
            targets.into_iter().zip(found).for_each(|(target, val)| this.assign_target(target, val));
            this.go_to(body);
        });
        Some(())
    }

    pub fn end_iteration(&mut self, iterator: Temp) {
        let counter = self.temp(iterator.next());
        self.state.registers[counter] = super::state::Register::EMPTY;
        self.release_register(self.temp(iterator));
    }
}
