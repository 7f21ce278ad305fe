//! Reading elements.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use hathi_bytecode::{Fetch, Operand};
use hathi_heap::machine::{self, ARRAY_FORM, ARRAY_LENGTH, Form, LIST_SLOTS, RECORD_SLOTS, SLOT_BYTES};
use hathi_heap::{Array, Key, Str};
use hathi_vm::tier::{Probe, Seen};

use super::Translator;
use super::emit::{Cond, Word};
use super::escape::Escape;
use super::operands::References;
use super::value::{Hold, Val, tags};
use crate::runtime::arrays::{self as runtime, MISSING};
use crate::runtime::fields::{self, FieldTable};

/// The forms that samples have shown, if there are any and they are few.
pub fn forms(seen: Option<Seen>) -> Option<Vec<Form>> {
    Some(seen?.kinds.few()?.iter().filter_map(|&kind| Form::of(kind)).collect())
        .filter(|forms: &Vec<_>| !forms.is_empty())
}

pub fn are_lists(forms: &[Form]) -> bool {
    forms.iter().all(|form| matches!(form, Form::List | Form::ShiftedList))
}

/// An integer, a string or a boolean that an element is looked up by.
pub enum Subscript {
    /// A constant string that is not numeric.
    Field(Str),
    Computed(Val),
}

impl Translator<'_> {
    pub fn subscript(&mut self, key: Operand) -> Option<Subscript> {
        if let Some(field) = self.vm.field_key(self.frame().function, key) {
            return Some(Subscript::Field(field));
        }
        let (val, probe) = (self.operand(key)?, Probe::Operand(key));
        let likely = self.likely(val, probe);
        let plain = tags::INT | tags::STR | if self.seen(probe).is_some() { tags::BOOL } else { 0 };
        (tags::within(likely, plain) || self.seen(probe).is_none()).then_some(())?;
        self.expect(val, likely & plain).map(Subscript::Computed)
    }

    pub fn subscript_value(&mut self, subscript: &Subscript) -> Val {
        match subscript {
            Subscript::Computed(val) => *val,
            Subscript::Field(name) => {
                if !name.is_interned() {
                    self.generation.keep(name.clone());
                }
                self.constant(&name.as_value())
            }
        }
    }

    /// Whether an array is a list that starts at its first slot, or a record of one shape.
    fn has_form(&mut self, array: Val, form: Form) -> Option<Cond> {
        let word = match form {
            _ if let Some(known) = array.form => return Some(Cond::Always(known == form)),
            Form::List => 0,
            Form::Record(shape) => machine::form_of_shape(shape),
            Form::ShiftedList | Form::Map => return None,
        };
        let address = self.word(array);
        Some(self.ir.holds32(address, ARRAY_FORM, word))
    }

    pub fn expect_form(&mut self, array: Val, form: Form) -> Option<Val> {
        let has_it = self.has_form(array, form).filter(|&cond| cond != Cond::Always(false))?;
        self.guard(has_it);
        Some(self.refine(array, Val { form: Some(form), ..array }))
    }

    pub fn forms_of(&self, array: Val, probe: Probe) -> Option<Vec<Form>> {
        array.form.map(|form| vec![form]).or_else(|| forms(self.seen(probe)))
    }

    pub fn length(&mut self, array: Val) -> Val {
        match (array.removed(), array.known()) {
            (Some(cell), _) => Val::constant_int(self.state.cell(cell).fields.len() as i64 - 1),
            (_, Some(known)) => Val::constant_int(known.as_array().map_or(0, Array::len) as i64),
            _ => {
                let address = self.word(array);
                Val::int(self.ir.load32(address, ARRAY_LENGTH))
            }
        }
    }

    /// Checks that an array is a list. Gives the address of its slot at an index, and whether it has that.
    pub fn list_slot(&mut self, list: Val, forms: &[Form], index: Word) -> Option<(Word, Cond)> {
        let (address, mut position) = (self.word(list), index);
        if forms == [Form::List] {
            self.expect_form(list, Form::List)?;
        } else {
            position = self.ir.load32(address, ARRAY_FORM);
            let is_list = self.ir.compare(IntCC::UnsignedLessThanOrEqual, position, i32::MAX);
            self.guard(is_list);
            position = self.ir.ins().iadd(position, index);
        }
        let length = self.length(list);
        let length = self.word(length);
        let is_inside = self.ir.ins().icmp(IntCC::UnsignedLessThan, index, length).into();
        Some((self.ir.element(address, position, SLOT_BYTES, LIST_SLOTS), is_inside))
    }

    /// The address of an array's slot for a key, or of one that is undefined, if samples have shown no map. One form is checked for.
    /// Where there have been several there are likely to be more, so a table takes any.
    fn record_slot(&mut self, array: Val, probe: Probe, key: &Str) -> Option<(Word, i32)> {
        let sampled = || Some(self.seen(probe)?.kinds.first().iter().filter_map(|&kind| Form::of(kind)).collect());
        let forms: Vec<_> = array.form.map(|form| vec![form]).or_else(sampled)?;
        (!forms.contains(&Form::Map) && !forms.is_empty()).then_some(())?;
        let index = match *forms {
            [Form::Record(shape)] => shape.index_of(key),
            [Form::List] => None,
            _ => return Some((self.slot_by_field_table(array, key), 0)),
        };
        let address = self.expect_form(array, forms[0]).map(|array| self.word(array))?;
        Some(index.map_or_else(
            || (self.ir.address(&MISSING), 0),
            |index| (address, RECORD_SLOTS + index as i32 * SLOT_BYTES),
        ))
    }

    fn slot_by_field_table(&mut self, array: Val, key: &Str) -> Word {
        let (address, table) = (self.word(array), self.ir.address(self.generation.field_table(key)));
        let form = self.ir.load32(address, ARRAY_FORM);
        let index = self.ir.ins().band_imm_u(form, FieldTable::ENTRIES as i64 - 1);
        let entry = self.ir.element(table, index, size_of::<[u32; 2]>() as i32, 0);
        let [known, offset] = [0, size_of::<u32>() as i32].map(|part| self.ir.load32(entry, part));
        let (field, missing) = (self.ir.ins().iadd(address, offset), self.ir.address(&MISSING));
        let (slot, is_known) =
            (self.ir.select(offset.into(), field, missing), self.ir.ins().icmp(IntCC::Equal, known, form));
        let (slow, done) = (self.ir.cold_block(), self.ir.block());
        self.ir.fork(is_known, done, &[slot], slow);
        self.ir.switch(slow);
        let learnt = self.ir.call::<1>(fields::learn as _, &[table, address]);
        self.ir.jump(done, &learnt);
        self.ir.switch(done);
        self.ir.parameter(done)
    }

    /// The element of an array that is removed or constant, under a key that is constant.
    fn known_element(&self, array: Val, key: Val) -> Option<Val> {
        let key = key.known()?;
        let key = hathi_vm::tier::plain_key(&key)?;
        if let Some(known) = array.known() {
            return Some(known.as_array()?.get(key).map_or(Val::UNDEF, |element| self.constant(&element)))
                .filter(|val| !val.is(tags::REF));
        }
        let slot = match (array.form?, key.to_key()) {
            (Form::Record(shape), key) => shape.index_of(&key),
            (_, Key::Int(index)) => usize::try_from(index).ok(),
            _ => None,
        };
        let cell = array.removed()?;
        Some(slot.and_then(|slot| self.field(cell, slot)).unwrap_or(Val::UNDEF))
    }

    /// Borrows `base[key]`, which is at this level of the instruction's samples.
    pub fn element(&mut self, base: Val, probe: Probe, key: Operand, mode: Fetch, level: u8) -> Option<Val> {
        let found = Probe::Level(level);
        (mode.is_quiet() || !self.has_been_missing(found)).then_some(())?;
        if self.indexes_fixed_items(probe, key) {
            return self.fixed_element(base, probe, key, mode, found);
        }
        let subscript = self.subscript(key)?;
        self.look_up(base, probe, subscript, mode, found)
    }

    pub fn look_up(&mut self, base: Val, probe: Probe, subscript: Subscript, mode: Fetch, found: Probe) -> Option<Val> {
        let (key, likely) = (self.subscript_value(&subscript), self.likely(base, probe));
        if let Some(element) = self.known_element(base, key) {
            return Some(element).filter(|element| mode.is_quiet() || element.is(tags::VALUES));
        }
        let base = self.real(base, Escape::Operation);
        if tags::within(likely, tags::STR) && key.is(tags::INT) && mode != Fetch::List {
            let string = self.expect(base, tags::STR)?;
            return self.byte_at(string, key, mode, found);
        }
        if let Some(array) = self.expect_if_likely(base, probe, tags::ARRAY) {
            let forms = self.forms_of(array, probe).unwrap_or_else(|| vec![Form::Map]);
            if key.is(tags::INT) && are_lists(&forms) {
                let index = self.word(key);
                let (mut slot, is_inside) = self.list_slot(array, &forms, index)?;
                if mode.is_quiet() {
                    let missing = self.ir.address(&MISSING);
                    slot = self.ir.select(is_inside, slot, missing);
                } else {
                    self.guard(is_inside);
                }
                return self.read_slot(slot, 0, found, mode);
            }
            if let Subscript::Field(name) = &subscript
                && let Some((address, offset)) = self.record_slot(array, probe, name)
            {
                return self.read_slot(address, offset, found, mode);
            }
            let find = match subscript {
                Subscript::Field(_) => Some(runtime::find_field as *const ()),
                _ if key.is(tags::INT) => Some(runtime::find_int as _),
                _ => key.is(tags::STR).then_some(runtime::find_str as _),
            };
            if let Some(slot) = find.map(|find| self.search(array, key, find)) {
                let references = self.seen(found).map_or(References::Sometimes, |seen| References::of(Some(seen)));
                let element = self.load_content(slot, 0, references);
                return self.accept(element, found, mode);
            }
        } else {
            let plain = tags::ARRAY | tags::NULL | if mode == Fetch::List { 0 } else { tags::STR };
            (tags::within(likely, plain) || self.seen(probe).is_none()).then(|| self.expect(base, plain))??;
        }
        let arguments = [self.words(base), self.words(key)].concat();
        let pair = self.ir.call(runtime::get as _, &arguments);
        self.accept(Val::pair(pair, tags::VALUES | tags::UNDEF | tags::MISS, Hold::Heap), found, mode)
    }

    /// `left + right`, if samples have shown arrays.
    pub fn union(&mut self, left: Operand, right: Operand) -> Option<Val> {
        self.seen(Probe::Operand(left))
            .or(self.seen(Probe::Operand(right)))
            .filter(|seen| tags::within(seen.tags, tags::ARRAY))?;
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        let (left, right) = (self.expect(left, tags::ARRAY)?, self.expect(right, tags::ARRAY)?);
        let arguments = [self.word(left), self.word(right)];
        Some(Val::pair(self.ir.call(runtime::union as _, &arguments), tags::ARRAY, Hold::Owned))
    }
}
