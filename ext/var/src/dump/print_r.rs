//! `print_r`.

use hathi_vm::prelude::*;

use super::{Printer, case_name};
use crate::property_name::{Access, unmangle};

fn print(out: &mut Printer, vm: &mut Vm, value: &Value, indent: usize) -> Result<()> {
    let (entries, is_object) = match value.view() {
        View::Ref(reference) => return print(out, vm, &reference.get(), indent),
        View::Array(array) => {
            out.put(&[b"Array\n"]);
            (out.ancestors.enter_array(array).then(|| array.clone()), false)
        }
        View::Object(object) => {
            let class = vm.class_of(object);
            match &class.decl.backing_type {
                Some(ty) => out.show(format_args!("{class} Enum:{ty}\n")),
                None if case_name(vm, object).is_some() => out.show(format_args!("{class} Enum\n")),
                None => out.show(format_args!("{class} Object\n")),
            }
            (out.ancestors.enter_object(object).then(|| vm.properties(object, Purpose::Debug)).transpose()?, true)
        }
        _ => return vm.to_str(value).map(|text| out.put(&[&text])),
    };
    let Some(entries) = entries else {
        out.put(&[b" *RECURSION*"]);
        return Ok(());
    };
    out.indent(indent);
    out.put(&[b"(\n"]);
    for (key, value) in &entries {
        out.relieve(vm)?;
        out.indent(indent + 4);
        let key = key.into_str();
        match if is_object { unmangle(&key) } else { (Access::Public, &*key) } {
            (Access::Public, name) => out.put(&[b"[", name, b"] => "]),
            (Access::Protected, name) => out.put(&[b"[", name, b":protected] => "]),
            (Access::Private(class), name) => out.put(&[b"[", name, b":", class, b":private] => "]),
        }
        vm.deeper(|vm| print(out, vm, &value, indent + 8))?;
        out.put(&[b"\n"]);
    }
    out.indent(indent);
    out.put(&[b")\n"]);
    out.ancestors.leave();
    Ok(())
}

#[php_function(returns = "string|true")]
fn print_r(vm: &mut Vm, value: &Value, #[default(false)] r#return: bool) -> Result<Value> {
    let mut out = Printer::new(r#return);
    print(&mut out, vm, value, 0)?;
    out.finish(vm, Value::TRUE)
}

php_exports! {
    functions: print_r;
}
