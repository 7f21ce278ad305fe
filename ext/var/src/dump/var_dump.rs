//! `var_dump`, and `debug_zval_dump`, which adds counts to the same format.

use hathi_vm::lazy::{Laziness, Strategy};
use hathi_vm::prelude::*;

use super::{Printer, case_name};
use crate::property_name::{Access, unmangle};

struct Dump {
    out: Printer,
    shows_counts: bool,
    precision: i32,
}

impl Dump {
    fn value(&mut self, vm: &mut Vm, value: &Value, indent: usize) -> Result<()> {
        self.out.relieve(vm)?;
        self.out.indent(indent);
        match value.as_reference() {
            Some(reference) if self.shows_counts && reference.holders() > 1 => {
                self.out.show(format_args!("reference refcount({}) {{\n", reference.holders()));
                self.out.indent(indent + 2);
                self.content(vm, &reference.get(), "", 1, indent + 2)?;
                self.close(indent);
                Ok(())
            }
            Some(reference) => {
                self.content(vm, &reference.get(), if reference.holders() > 1 { "&" } else { "" }, 1, indent)
            }
            None => self.content(vm, value, "", 0, indent),
        }
    }

    /// `own_holders` is how many of the value's holders belong to the dump.
    fn content(&mut self, vm: &mut Vm, value: &Value, mark: &str, own_holders: u32, indent: usize) -> Result<()> {
        let count = match value.holders() {
            _ if !self.shows_counts => String::new(),
            Some(holders) => format!(" refcount({})", holders - own_holders),
            None => " interned".into(),
        };
        match value.view() {
            View::Bool(bool) => self.out.show(format_args!("{mark}bool({bool})\n")),
            View::Int(int) => self.out.show(format_args!("{mark}int({int})\n")),
            View::Float(float) => {
                self.out.show(format_args!("{mark}float({})\n", hathi_ops::format_float(float, self.precision)))
            }
            View::Str(string) => {
                self.out.show(format_args!("{mark}string({}) \"", string.len()));
                self.out.put(&[string, b"\"", count.as_bytes(), b"\n"]);
            }
            View::Resource(resource) => {
                self.out.show(format_args!("{mark}resource({}) of type ({}){count}\n", resource.id(), resource.kind()));
            }
            View::Array(array) if self.out.ancestors.enter_array(array) => {
                let packed =
                    if self.shows_counts && array.has_list_layout() && !array.is_empty() { " packed" } else { "" };
                let gap = if count.ends_with(')') { "" } else { " " };
                self.out.show(format_args!("{mark}array({}){packed}{count}{gap}{{\n", array.len()));
                vm.deeper(|vm| self.elements(vm, array, indent))?;
                self.out.ancestors.leave();
            }
            View::Object(object) => match case_name(vm, object).filter(|_| !self.shows_counts) {
                Some(case) => self.out.show(format_args!("{mark}enum({}::{case})\n", vm.class_of(object))),
                None if self.out.ancestors.enter_object(object) => {
                    vm.deeper(|vm| self.object(vm, object, mark, &count, indent))?;
                    self.out.ancestors.leave();
                }
                None => self.out.put(&[b"*RECURSION*\n"]),
            },
            View::Array(_) => self.out.put(&[b"*RECURSION*\n"]),
            _ => self.out.show(format_args!("{mark}NULL\n")),
        }
        Ok(())
    }

    fn elements(&mut self, vm: &mut Vm, array: &Array, indent: usize) -> Result<()> {
        for (key, value) in array {
            self.out.indent(indent + 2);
            match key {
                Key::Int(int) => self.out.show(format_args!("[{int}]=>\n")),
                Key::Str(name) => self.out.put(&[b"[\"", &name, b"\"]=>\n"]),
            }
            self.value(vm, &value, indent + 2)?;
        }
        self.close(indent);
        Ok(())
    }

    fn object(&mut self, vm: &mut Vm, object: &Object, mark: &str, count: &str, indent: usize) -> Result<()> {
        let class = vm.class_of(object);
        self.out.flush(vm)?;
        let properties = vm.properties(object, Purpose::Debug)?;
        let gap = if self.shows_counts { "" } else { " " };
        let laziness = Laziness::of(object);
        let lazy = laziness
            .as_ref()
            .map_or("", |it| if it.strategy == Strategy::Ghost { "lazy ghost " } else { "lazy proxy " });
        let shows_slots = class.magic.debug_info.is_none() && laziness.is_none_or(|it| it.instance.is_none());
        self.out.show(format_args!(
            "{mark}{lazy}object({class})#{} ({}){count}{gap}{{\n",
            object.id(),
            properties.len()
        ));
        // Properties that were never assigned are not listed, so they are shown where their slots put them.
        let declared = class.slots.iter().zip(0..).filter(|_| shows_slots);
        let (mut entries, mut declared) = (properties.iter().peekable(), declared.peekable());
        while entries.peek().is_some() || declared.peek().is_some() {
            let slot = declared.next();
            if let Some((property, index)) = slot.filter(|&(_, index)| object.get(index).is_undef()) {
                if let Some(check) = property.ty.as_ref().filter(|_| !properties.contains_key(&property.mangled)) {
                    self.property_name(&Key::Str(class.slots[index as usize].mangled.clone()), indent + 2);
                    self.out.indent(indent + 2);
                    self.out.show(format_args!("uninitialized({})\n", check.ty));
                }
            } else if let Some((name, value)) = entries.next() {
                // The list of properties is a holder too.
                let is_shared = value.holders().is_some_and(|holders| holders > 1);
                self.property_name(&name, indent + 2);
                match value.as_reference() {
                    Some(reference) if slot.is_some() && reference.holders() <= 2 => {
                        self.value(vm, &reference.get(), indent + 2)?
                    }
                    None if self.shows_counts && slot.is_some() && is_shared => {
                        self.out.indent(indent + 2);
                        self.content(vm, &value, "", 1, indent + 2)?;
                    }
                    _ => self.value(vm, &value, indent + 2)?,
                }
            }
        }
        self.close(indent);
        Ok(())
    }

    fn property_name(&mut self, key: &Key, indent: usize) {
        self.out.indent(indent);
        match key.as_str().map(|mangled| unmangle(mangled)) {
            None => self.out.show(format_args!("[{key}]=>\n")),
            Some((Access::Public, name)) => self.out.put(&[b"[\"", name, b"\"]=>\n"]),
            Some((Access::Protected, name)) => self.out.put(&[b"[\"", name, b"\":protected]=>\n"]),
            Some((Access::Private(class), name)) => self.out.put(&[b"[\"", name, b"\":\"", class, b"\":private]=>\n"]),
        }
    }

    fn close(&mut self, indent: usize) {
        self.out.indent(indent);
        self.out.put(&[b"}\n"]);
    }

    fn all(mut self, vm: &mut Vm, first: &Value, rest: &[Value]) -> Result<()> {
        let dumped = [first].into_iter().chain(rest).try_for_each(|value| self.value(vm, value, 0));
        self.out.flush(vm).and(dumped)
    }
}

fn dump(vm: &Vm) -> Dump {
    Dump { out: Printer::new(false), shows_counts: false, precision: vm.settings.serialize_precision }
}

#[php_function]
fn var_dump(vm: &mut Vm, value: &Value, values: &[Value]) -> Result<()> {
    dump(vm).all(vm, value, values)
}

#[php_function]
fn debug_zval_dump(vm: &mut Vm, value: &Value, values: &[Value]) -> Result<()> {
    Dump { shows_counts: true, ..dump(vm) }.all(vm, value, values)
}

php_exports! {
    functions: var_dump, debug_zval_dump;
}
