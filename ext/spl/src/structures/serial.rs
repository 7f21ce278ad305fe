//! The text of the `serialize` and `unserialize` methods: serialized values between fixed separators.

use hathi_ext_var::{Serializer, Unserializer};
use hathi_vm::prelude::*;

use crate::exceptions::unexpected_value;

/// Writes each value after its separator.
pub(crate) fn write(vm: &mut Vm, parts: impl IntoIterator<Item = (&'static str, Value)>) -> Result<Str> {
    Serializer::run(vm, |vm, serializer| {
        parts.into_iter().try_for_each(|(separator, value)| {
            serializer.out.push_str(separator);
            serializer.value(vm, &value)
        })
    })
}

pub(crate) struct Reader<'a, 'b>(&'a mut Unserializer<'b>);

impl Reader<'_, '_> {
    pub fn at(&self, separator: &str) -> bool {
        self.0.input.get(self.0.offset..).is_some_and(|rest| rest.starts_with(separator.as_bytes()))
    }

    /// The value after a separator, which must pass `convert`.
    pub fn after<T>(&mut self, vm: &mut Vm, separator: &str, convert: impl FnOnce(Value) -> Option<T>) -> Result<T> {
        let mut value = None;
        if self.at(separator) {
            self.0.offset += separator.len();
            value = self.0.next_value(vm)?.map(Value::unref).and_then(convert);
        }
        value.ok_or_else(|| {
            unexpected_value(format!("Error at offset {} of {} bytes", self.0.offset, self.0.input.len()))
        })
    }
}

/// Reads `data`, unless it is empty.
pub(crate) fn read(vm: &mut Vm, data: &[u8], read: impl FnOnce(&mut Vm, &mut Reader) -> Result<()>) -> Result<()> {
    if data.is_empty() { Ok(()) } else { Unserializer::run(vm, data, |vm, input| read(vm, &mut Reader(input))) }
}
