//! Array literals that do not fold.

use hathi_bytecode::{Dst, Item, Op, Operand};
use hathi_syntax::tree::{ArraySyntax, Element};

use super::only_reads;
use crate::Result;
use crate::compiler::Compiler;
use crate::declaration::value_name;

/// The most elements that one instruction takes, which bounds the temporaries of a large literal.
const ITEMS_AT_ONCE: usize = 32;

impl<'a> Compiler<'a> {
    pub(super) fn array(&mut self, elements: &'a [Option<Element<'a>>], syntax: ArraySyntax, dst: Dst) -> Result {
        if syntax == ArraySyntax::List {
            fail!(self, "Cannot use list() as standalone expression");
        }
        if let Some(gap) = elements.iter().position(Option::is_none) {
            self.line = elements[..gap].iter().flatten().last().map_or(self.line, |element| element.value.line);
            fail!(self, "Cannot use empty array elements in arrays");
        }
        let count = elements.iter().flatten().take(ITEMS_AT_ONCE).take_while(|element| !element.spread).count();
        let (first, rest) = elements.split_at(count);
        let writes = |element: &Element| {
            element.by_reference || !only_reads(element.value) || !element.key.is_none_or(only_reads)
        };
        let last_writer = first.iter().rposition(|element| element.as_ref().is_some_and(writes)).unwrap_or(0);

        let array = self.code.top();
        let mut items = Vec::with_capacity(count);
        for (index, element) in first.iter().flatten().enumerate() {
            let mut item = self.item(element)?;
            if index < last_writer {
                item = Item { value: self.snapshot(item.value), key: item.key.map(|key| self.snapshot(key)) };
            }
            items.push(item);
        }
        self.emit(Op::NewArray { dst: if rest.is_empty() { dst } else { Dst::Temp(array) }, items: items.into() });
        if rest.is_empty() {
            return Ok(());
        }
        for element in rest.iter().flatten() {
            self.code.set_top(array.next());
            let op = if element.spread {
                if let Some(value) = self.fold(element.value).filter(|value| value.as_array().is_none()) {
                    fail!(self, "Only arrays and Traversables can be unpacked, {} given", value_name(&value));
                }
                Op::ArraySpread { array, src: self.operand(element.value)? }
            } else {
                Op::ArrayAdd { array, item: self.item(element)? }
            };
            self.emit(op);
        }
        self.copy(dst, Operand::Temp(array));
        Ok(())
    }

    fn item(&mut self, element: &Element<'a>) -> Result<Item> {
        let key = element.key.map(|key| self.operand(key)).transpose()?;
        if !element.by_reference {
            return Ok(Item { key, value: self.operand(element.value)? });
        }
        self.check_writable(element.value)?;
        Ok(Item { key, value: Operand::Temp(self.reference(element.value)?) })
    }
}
