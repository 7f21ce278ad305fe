//! Functions about classes and objects.

use hathi_vm::prelude::*;

/// The names of what `related` gives for a class, each under itself.
fn relatives<I: Iterator<Item = ClassRef>>(
    vm: &mut Vm,
    subject: &Value,
    autoload: bool,
    related: impl FnOnce(ClassRef) -> I,
) -> Result<Option<Array>> {
    let class = match subject.view() {
        View::Object(object) => vm.class_of(object),
        View::Str(name) => match vm.class_named(name, autoload)? {
            Some(class) => class,
            None => {
                vm.warning(format!(
                    "Class {name} does not exist{}",
                    if autoload { " and could not be loaded" } else { "" }
                ))?;
                return Ok(None);
            }
        },
        _ => {
            return Err(Error::argument_type(
                1,
                format!("must be of type object|string, {} given", vm.value_name(subject)),
            ));
        }
    };
    Ok(Some(by_name(related(class).map(|class| class.name.clone()))))
}

fn by_name(names: impl Iterator<Item = Str>) -> Array {
    names.map(|name| (name.clone(), name)).collect()
}

#[php_function(pure, or_false)]
fn class_implements(
    vm: &mut Vm,
    #[ty("")] object_or_class: &Value,
    #[default(true)] autoload: bool,
) -> Result<Option<Array>> {
    relatives(vm, object_or_class, autoload, |class| class.interfaces.iter().copied())
}

#[php_function(pure, or_false)]
fn class_parents(
    vm: &mut Vm,
    #[ty("")] object_or_class: &Value,
    #[default(true)] autoload: bool,
) -> Result<Option<Array>> {
    relatives(vm, object_or_class, autoload, |class| class.lineage().skip(1))
}

#[php_function(pure, or_false)]
fn class_uses(
    vm: &mut Vm,
    #[ty("")] object_or_class: &Value,
    #[default(true)] autoload: bool,
) -> Result<Option<Array>> {
    relatives(vm, object_or_class, autoload, |class| class.traits.iter().copied())
}

#[php_function(pure)]
fn spl_classes() -> Array {
    let mut names: Vec<_> = crate::EXTENSION.classes().map(|class| class.name).collect();
    names.sort_unstable();
    by_name(names.into_iter().map(|name| Str::new(name.as_bytes())))
}

#[php_function(pure)]
pub(crate) fn spl_object_hash(object: &Object) -> Str {
    let id = u128::from(object.id()) << 64;
    let digits: [u8; 32] = std::array::from_fn(|place| b"0123456789abcdef"[(id >> (124 - 4 * place)) as usize & 15]);
    Str::new(&digits)
}

#[php_function(pure)]
fn spl_object_id(object: &Object) -> i64 {
    object.id().into()
}

php_exports! {
    functions: class_implements, class_parents, class_uses, spl_classes, spl_object_hash, spl_object_id;
}
