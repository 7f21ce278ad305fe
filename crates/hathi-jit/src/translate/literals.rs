//! Array literals.

use hathi_bytecode::{Item, Operand, Temp};
use hathi_heap::machine::Form;
use hathi_heap::{Array, Value};
use hathi_vm::tier::{Probe, Resolved};

use super::Translator;
use super::emit::Word;
use super::escape::{Escape, MOST_FIELDS};
use super::value::{Hold, Val, tags};
use crate::runtime::arrays as runtime;

impl Translator<'_> {
    pub fn literal(&mut self, items: &[Item]) -> Option<Val> {
        let form = match items {
            [] => return Some(self.constant(&Value::from(Array::new()))),
            _ if items.len() > MOST_FIELDS => return None,
            _ if items.iter().all(|item| item.key.is_none()) => Form::List,
            _ if let Some(Resolved::Shape(shape)) = self.resolve() => Form::Record(shape),
            _ => return self.keyed_literal(items),
        };
        let views = items.iter().map(|item| self.lazy_operand(item.value)).collect::<Option<Vec<_>>>()?;
        let values: Vec<_> = items.iter().zip(views).map(|(item, view)| self.take_owned(item.value, view)).collect();
        Some(self.new_array(form, values))
    }

    /// One whose keys are computed.
    fn keyed_literal(&mut self, items: &[Item]) -> Option<Val> {
        let mut parts = Vec::new();
        for item in items {
            let key = self.subscript(item.key?)?;
            parts.extend([self.subscript_value(&key), self.operand(item.value)?]);
        }
        let arguments = [self.lend_all(&parts), self.ir.int(items.len() as i64)];
        Some(Val::pair(self.ir.call(runtime::keyed_literal as _, &arguments), tags::ARRAY, Hold::Owned))
    }

    /// The slot of a temporary that holds an array which is about to grow.
    fn growing(&mut self, array: Temp) -> Word {
        let register = self.temp(array);
        self.store_register(register, Escape::Operation);
        self.forget(register, tags::ARRAY);
        self.register_address(register)
    }

    /// Adds an element that has no key to a literal.
    pub fn add_item(&mut self, array: Temp, item: Item) -> Option<Val> {
        let value = item.key.is_none().then(|| self.operand(item.value))??;
        let slot = self.growing(array);
        let element = self.append(slot, Probe::Operand(Operand::Peek(array)));
        let value = self.take_owned(item.value, value);
        self.store_value(value, element, 0);
        Some(Val::NULL)
    }

    /// Adds `...src` to the array in a temporary.
    pub fn spread_items(&mut self, array: Temp, src: Operand) -> Option<Val> {
        let source = self.operand(src).and_then(|val| self.expect_if_likely(val, Probe::Operand(src), tags::ARRAY))?;
        let arguments = [self.growing(array), self.word(source)];
        let [is_done] = self.ir.call(runtime::spread as _, &arguments);
        self.guard(is_done);
        Some(Val::NULL)
    }
}
