//! `ReflectionAttribute`.

use hathi_bytecode::{
    Arguments, Attribute, AttributeTargets, ClassExpr, ClassKind, Code, ConstId, Dst, FunctionDecl, FunctionKind,
    Initializer, Modifiers, Op, Operand, Source, Temp, Wants,
};
use hathi_vm::hathi_heap::Tag;
use hathi_vm::prelude::*;

use crate::reflector::{Reflected, Subject, create, read};
use crate::text;

const IS_INSTANCEOF: i64 = 2;
const IS_REPEATABLE: i64 = 128;

#[derive(Clone)]
struct Applied {
    attribute: Attribute,
    target: AttributeTargets,
    scope: Option<ClassRef>,
    is_repeated: bool,
}

impl Reflected for Applied {}

fn applied(reflector: &Object) -> Result<Applied> {
    read(reflector, Applied::clone)
}

fn is_named(attribute: &Attribute, name: &[u8]) -> bool {
    attribute.name.eq_ignore_ascii_case(name)
}

/// What every `getAttributes` does.
pub(crate) fn list(
    vm: &mut Vm,
    attributes: &[Attribute],
    target: AttributeTargets,
    scope: Option<ClassRef>,
    name: Option<&Str>,
    flags: i64,
) -> Result<Array> {
    if flags & !IS_INSTANCEOF != 0 {
        return Err(Error::argument(2, "must be a valid attribute filter flag"));
    }
    let base = name.filter(|_| flags == IS_INSTANCEOF).map(|name| vm.require_class(name)).transpose()?;
    let mut found = Array::new();
    for attribute in attributes {
        let is_wanted = match base {
            Some(base) => vm.load_class(&attribute.name)?.is_some_and(|class| class.is_a(base)),
            None => name.is_none_or(|name| is_named(attribute, name.strip_prefix(b"\\").unwrap_or(name))),
        };
        if is_wanted {
            let is_repeated = attributes.iter().filter(|other| is_named(other, &attribute.name)).count() > 1;
            let subject = Applied { attribute: attribute.clone(), target, scope, is_repeated };
            found.push(create(vm, "ReflectionAttribute", subject, &[&attribute.name])?);
        }
    }
    Ok(found)
}

fn is_on_hook(class: ClassRef, attribute: &Attribute) -> bool {
    let hooks = class.decl.properties.iter().flat_map(|property| property.get.iter().chain(&property.set));
    hooks.flat_map(|hook| &hook.attributes).any(|other| other.line == attribute.line && other.name == attribute.name)
}

/// The flags that a class's own `#[Attribute]` gives it.
fn declared_flags(vm: &mut Vm, class: ClassRef) -> Result<i64> {
    let all = i64::from(AttributeTargets::all().bits());
    let marker = class.decl.attributes.iter().find(|attribute| is_named(attribute, b"Attribute"));
    let marker = marker
        .ok_or_else(|| Error::error(format!("Attempting to use non-attribute class \"{class}\" as attribute")))?;
    let Some((_, flags)) = marker.arguments.first() else { return Ok(all) };
    let flags = vm.evaluate(flags, Some(class))?;
    match flags.as_int() {
        Some(flags) if flags & !(all | IS_REPEATABLE) == 0 => Ok(flags),
        Some(_) => Err(Error::error("Invalid attribute flags specified")),
        None => Err(Error::error(format!(
            "Attribute::__construct(): Argument #1 ($flags) must be of type int, {} given",
            vm.value_name(&flags)
        ))),
    }
}

/// The checks of a class's built-in attributes that `#[DelayedTargetValidation]` keeps from the compiler.
fn check_delayed(attribute: ClassRef, class: ClassRef) -> Result<()> {
    let is_class = class.kind() == ClassKind::Class;
    let refused = match &*attribute.name {
        b"Attribute" if is_class && class.decl.modifiers.contains(Modifiers::ABSTRACT) => "abstract class",
        b"AllowDynamicProperties" if is_class && class.decl.modifiers.contains(Modifiers::READONLY) => "readonly class",
        b"Attribute" | b"AllowDynamicProperties" if !is_class => class.kind_name(),
        b"Deprecated" if class.kind() != ClassKind::Trait => class.kind_name(),
        _ => return Ok(()),
    };
    Err(Error::error(format!("Cannot apply #[\\{attribute}] to {refused} {class}")))
}

/// Code for `new` on the attribute's line, so that errors, traces and strict types are as if it were written there.
fn construction(attribute: &Attribute, arguments: Array) -> FunctionRef {
    let (callee, collected) = (Temp(0), Temp(0).argument(0));
    let ops = [
        Op::InitNew { callee, class: ClassExpr::Named(ConstId(0)) },
        Op::NewArray { dst: Dst::Temp(collected), items: Box::default() },
        Op::SpreadArguments { callee, src: Operand::Const(ConstId(1)) },
        Op::Call { dst: Dst::Temp(callee), callee, arguments: Arguments::Collected, wants: Wants::Value },
        Op::Return { src: Operand::Temp(callee) },
    ];
    let code = Code {
        lines: vec![attribute.line; ops.len()].into(),
        ops: ops.into(),
        constants: [attribute.name.clone().into(), arguments.into()].into(),
        spare_locals: 0,
        temps: collected.next().0,
        locals: Box::default(),
        handlers: Box::default(),
        statics: Box::default(),
        functions: Box::default(),
        classes: Box::default(),
    };
    let source = Source {
        file: attribute.file.clone(),
        first_line: attribute.line,
        last_line: attribute.line,
        doc_comment: None,
    };
    let function = FunctionDecl {
        strict_types: attribute.strict_types,
        ..FunctionDecl::plain(FunctionKind::Initializer, source, code)
    };
    hathi_vm::Function::new(function.into(), None).into()
}

/// As [`construction`], which is kept for some attributes whose arguments are literals, as preparing it takes a while.
fn kept_construction(vm: &mut Vm, attribute: Attribute, arguments: Array) -> FunctionRef {
    const KEPT: usize = 256;
    #[derive(Default)]
    struct Kept(Vec<Option<(Attribute, FunctionRef)>>);
    fn literals(attribute: &Attribute) -> impl Iterator<Item = Option<(&Option<Str>, Tag, u64)>> {
        attribute.arguments.iter().map(|(name, given)| match given {
            Initializer::Value(value) => Some((name, value.tag(), value.payload())),
            Initializer::Code { .. } => None,
        })
    }
    let is_same = |known: &Attribute| {
        (&known.name, &known.file, known.line, known.strict_types)
            == (&attribute.name, &attribute.file, attribute.line, attribute.strict_types)
            && literals(known).eq(literals(&attribute))
    };
    if literals(&attribute).any(|literal| literal.is_none()) {
        return construction(&attribute, arguments);
    }
    let kept = &mut vm.state::<Kept>().0;
    kept.resize(KEPT, None);
    let entry = &mut kept[(attribute.file.hash_code() ^ attribute.name.hash_code() ^ attribute.line) as usize % KEPT];
    if let Some((_, function)) = entry.as_ref().filter(|(known, _)| is_same(known)) {
        return function.clone();
    }
    let function = construction(&attribute, arguments);
    entry.insert((attribute, function)).1.clone()
}

struct ReflectionAttribute;

#[php_class(state = Subject::<Applied>, implements = "Reflector", uncloneable, not_serializable)]
#[property("name", ty = "string")]
impl ReflectionAttribute {
    const IS_INSTANCEOF: i64 = IS_INSTANCEOF;

    #[php(private, firm)]
    fn __clone(_this: &Object) -> Result<()> {
        Err(crate::reflector::uncloneable())
    }

    #[php(pure)]
    fn get_name(this: &Object) -> Result<Str> {
        read(this, |applied: &Applied| applied.attribute.name.clone())
    }

    fn get_target(this: &Object) -> Result<i64> {
        Ok(applied(this)?.target.bits().into())
    }

    fn is_repeated(this: &Object) -> Result<bool> {
        Ok(applied(this)?.is_repeated)
    }

    fn get_arguments(vm: &mut Vm, this: &Object) -> Result<Array> {
        let Applied { attribute, scope, .. } = applied(this)?;
        vm.attribute_arguments(&attribute, scope)
    }

    #[php(returns = "object")]
    fn new_instance(vm: &mut Vm, this: &Object) -> Result<Value> {
        let Applied { attribute, target, scope, is_repeated } = applied(this)?;
        let name = &attribute.name;
        let is_on_hook = || scope.is_some_and(|scope| is_on_hook(scope, &attribute));
        let class =
            vm.class_named(name, true)?.ok_or_else(|| Error::error(format!("Attribute class \"{name}\" not found")))?;
        let flags = declared_flags(vm, class)?;
        let allowed = AttributeTargets::from_bits_truncate(flags as u8);
        if !allowed.contains(target) {
            return Err(Error::error(format!(
                "Attribute \"{name}\" cannot target {target} (allowed targets: {allowed})"
            )));
        }
        if is_repeated && flags & IS_REPEATABLE == 0 {
            return Err(Error::error(format!("Attribute \"{name}\" must not be repeated")));
        }
        if let Some(owner) = scope.filter(|_| target == AttributeTargets::CLASS) {
            check_delayed(class, owner)?;
        }
        if class.name == "NoDiscard" && is_on_hook() {
            return Err(Error::error("#[\\NoDiscard] is not supported for property hooks"));
        }
        let arguments = vm.attribute_arguments(&attribute, scope)?;
        match &class.magic.construct {
            None if !arguments.is_empty() => {
                Err(Error::error(format!("Attribute class {class} does not have a constructor, cannot pass arguments")))
            }
            _ => {
                let construction = kept_construction(vm, attribute, arguments);
                vm.call(&Callable::of_static(construction, None), [])
            }
        }
    }

    #[php(name = "__toString")]
    fn to_string(this: &Object) -> Result<Str> {
        Ok(text::finish(text::attribute(&applied(this)?.attribute)))
    }

    #[php(private)]
    fn __construct(_this: &Object) -> Result<()> {
        Err(crate::reflector::failure("Cannot directly instantiate ReflectionAttribute"))
    }
}

php_exports! {
    classes: ReflectionAttribute;
}
