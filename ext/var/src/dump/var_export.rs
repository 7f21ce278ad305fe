//! `var_export`.

use hathi_vm::prelude::*;

use super::{Printer, case_name};
use crate::property_name::unmangle;

struct Export {
    out: Printer,
    precision: i32,
}

impl Export {
    fn value(&mut self, vm: &mut Vm, value: &Value, indent: usize) -> Result<()> {
        match value.view() {
            View::Bool(bool) => self.out.show(format_args!("{bool}")),
            View::Int(i64::MIN) => self.out.show(format_args!("{}-1", i64::MIN + 1)),
            View::Int(int) => self.out.text.push_int(int),
            View::Float(float) => self.out.put(&[&hathi_ops::format_float(float, self.precision).with_fraction()]),
            View::Str(string) => self.string(string),
            View::Ref(reference) => self.value(vm, &reference.get(), indent)?,
            View::Array(array) if self.out.ancestors.enter_array(array) => {
                self.container(vm, indent, |this, vm| this.array(vm, array, indent))?
            }
            View::Object(object) if self.out.ancestors.enter_object(object) => {
                self.container(vm, indent, |this, vm| this.object(vm, object, indent))?;
            }
            View::Array(_) | View::Object(_) => {
                self.out.put(&[b"NULL"]);
                vm.raise(Level::WARNING, "var_export does not handle circular references")?;
            }
            View::Undef | View::Null | View::Resource(_) => self.out.put(&[b"NULL"]),
        }
        Ok(())
    }

    /// Writes a container that has just been entered. A nested one starts on a line of its own.
    fn container(
        &mut self,
        vm: &mut Vm,
        indent: usize,
        write: impl FnOnce(&mut Export, &mut Vm) -> Result<()>,
    ) -> Result<()> {
        self.out.relieve(vm)?;
        if indent > 0 {
            self.out.put(&[b"\n"]);
            self.out.indent(indent);
        }
        vm.deeper(|vm| write(self, vm))?;
        self.out.ancestors.leave();
        Ok(())
    }

    fn string(&mut self, bytes: &[u8]) {
        self.out.put(&[b"'"]);
        for &byte in bytes {
            match byte {
                b'\'' | b'\\' => self.out.put(&[&[b'\\', byte]]),
                0 => self.out.put(&[b"' . \"\\0\" . '"]),
                _ => self.out.text.push(byte),
            }
        }
        self.out.put(&[b"'"]);
    }

    fn array(&mut self, vm: &mut Vm, array: &Array, indent: usize) -> Result<()> {
        self.out.put(&[b"array (\n"]);
        for (key, value) in array {
            self.out.indent(indent + 2);
            match key {
                Key::Int(int) => self.out.text.push_int(int),
                Key::Str(name) => self.string(&name),
            }
            self.element(vm, &value, indent)?;
        }
        self.out.indent(indent);
        self.out.put(&[b")"]);
        Ok(())
    }

    fn object(&mut self, vm: &mut Vm, object: &Object, indent: usize) -> Result<()> {
        let class = vm.class_of(object);
        if let Some(case) = case_name(vm, object) {
            self.out.put(&[b"\\", &class.name, b"::", &case]);
            return Ok(());
        }
        let is_plain = class == vm.builtin_class("stdClass");
        if is_plain {
            self.out.put(&[b"(object) array(\n"])
        } else {
            self.out.put(&[b"\\", &class.name, b"::__set_state(array(\n"])
        };
        for (key, value) in &vm.properties(object, Purpose::Export)? {
            self.out.indent(indent + 3);
            match key {
                Key::Int(int) => self.out.text.push_int(int),
                Key::Str(mangled) => self.string(unmangle(&mangled).1),
            }
            self.element(vm, &value, indent)?;
        }
        self.out.indent(indent);
        self.out.put(&[if is_plain { b")" } else { b"))" }]);
        Ok(())
    }

    fn element(&mut self, vm: &mut Vm, value: &Value, indent: usize) -> Result<()> {
        self.out.put(&[b" => "]);
        self.value(vm, value, indent + 2)?;
        self.out.put(&[b",\n"]);
        Ok(())
    }
}

#[php_function(returns = "?string")]
fn var_export(vm: &mut Vm, value: &Value, #[default(false)] r#return: bool) -> Result<Value> {
    let mut export = Export { out: Printer::new(r#return), precision: vm.settings.serialize_precision };
    export.value(vm, value, 0)?;
    export.out.finish(vm, Value::NULL)
}

php_exports! {
    functions: var_export;
}
