//! The elements of an `SplFixedArray`, which are reached as those of the list inside it.

use hathi_bytecode::{Fetch, Op, Operand, Place, Step};
use hathi_heap::Tag;
use hathi_heap::machine::Form;
use hathi_vm::tier::{Probe, offsets};

use super::Translator;
use super::arrays::Subscript;
use super::emit::Word;
use super::escape::Escape;
use super::places::{Reached, probe_at};
use super::value::{Hold, Val, tags};

impl Translator<'_> {
    /// Whether samples have shown only integer keys, and objects of one class that has fixed items.
    pub fn indexes_fixed_items(&self, base: Probe, key: Operand) -> bool {
        let is_integer = match key {
            Operand::Const(key) => self.code().constants[key.0 as usize].as_int().is_some(),
            _ => self.has_held_only(Probe::Operand(key), tags::INT),
        };
        is_integer
            && self.has_held_only(base, tags::OBJECT)
            && matches!(self.classes(self.seen(base)).as_deref(), Some([class]) if class.has_fixed_items())
    }

    /// The key, if the instruction assigns to such an element. Any other change to one is for the interpreter to refuse.
    pub fn assigned_fixed_key(&self, place: &Place) -> Option<Operand> {
        let (&Step::Dim(key), steps) = place.steps.split_last()? else { return None };
        let assigns = matches!(self.op(), Op::Assign { .. } | Op::AssignOp { .. });
        (assigns && self.indexes_fixed_items(probe_at(place, steps.len()), key)).then_some(key)
    }

    /// The address of the slot that holds the list, and the index.
    fn items_and_index(&mut self, object: Val, probe: Probe, key: Operand) -> Option<(Word, Subscript)> {
        let index = self.operand(key).and_then(|key| self.expect(key, tags::INT))?;
        let object = self.object(object, probe).map(|object| self.expect_sampled_class(object, probe))?;
        let class = object.exact_class().filter(|class| class.has_fixed_items())?;
        let object = self.real(object, Escape::Operation);
        let address = self.word(object);
        Some((self.ir.offset(address, offsets::fixed_items(class)), Subscript::Computed(index)))
    }

    pub fn fixed_element(&mut self, object: Val, probe: Probe, key: Operand, mode: Fetch, found: Probe) -> Option<Val> {
        let (slot, index) = self.items_and_index(object, probe, key)?;
        let items = Val { form: Some(Form::List), ..self.load_value(slot, 0, tags::ARRAY, Hold::Heap) };
        self.look_up(items, probe, index, mode, found)
    }

    /// An object is a handle, so the way to it is only read.
    pub fn walk_to_fixed_element(&mut self, place: &Place, key: Operand) -> Option<Reached> {
        let level = place.steps.len() - 1;
        let object = self.read_place(place, level, Fetch::Read)?;
        let (slot, index) = self.items_and_index(object, probe_at(place, level), key)?;
        self.settle_heap(Tag::Array.bit());
        let element = self.enter_element(slot, &[Form::List], index, false);
        Some(Reached::plain(element, probe_at(place, level + 1), tags::VALUES))
    }
}
