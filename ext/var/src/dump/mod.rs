//! Printing values for people.

pub mod print_r;
pub mod var_dump;
pub mod var_export;

use hathi_bytecode::ClassKind;
use hathi_heap::{Ancestors, StrBuf, memory};
use hathi_vm::prelude::*;

/// Text that goes to the output is handed over in pieces of about this size.
const CHUNK: usize = 16 << 10;

/// The text so far, and the containers that it is inside of.
struct Printer {
    text: StrBuf,
    is_returned: bool,
    ancestors: Ancestors,
}

impl Printer {
    fn new(is_returned: bool) -> Printer {
        Printer { text: StrBuf::new(), is_returned, ancestors: Ancestors::default() }
    }

    fn put(&mut self, parts: &[&[u8]]) {
        parts.iter().for_each(|part| self.text.extend_from_slice(part));
    }

    fn show(&mut self, text: std::fmt::Arguments<'_>) {
        self.put(&[&hathi_heap::message_bytes(&text.to_string())]);
    }

    fn indent(&mut self, columns: usize) {
        self.text.push_repeated(b" ", columns);
    }

    /// Keeps the text that has piled up within bounds.
    fn relieve(&mut self, vm: &mut Vm) -> Result<()> {
        memory::over_limit().map_or(Ok(()), Err)?;
        if self.text.len() >= CHUNK { self.flush(vm) } else { Ok(()) }
    }

    fn flush(&mut self, vm: &mut Vm) -> Result<()> {
        if !self.is_returned {
            vm.echo(&self.text)?;
            self.text.clear();
        }
        Ok(())
    }

    /// The text if it is to be returned, and otherwise `printed`.
    fn finish(mut self, vm: &mut Vm, printed: Value) -> Result<Value> {
        self.flush(vm)?;
        Ok(if self.is_returned { self.text.into() } else { printed })
    }
}

/// The name of an enum's case.
pub(crate) fn case_name(vm: &Vm, object: &Object) -> Option<Str> {
    (vm.class_of(object).kind() == ClassKind::Enum).then(|| object.get(0).into_str()).flatten()
}
