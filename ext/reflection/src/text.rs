//! What the reflectors' `__toString` methods print.

use std::fmt::Display;

use hathi_bytecode::{Attribute, ClassKind, Initializer, Modifiers, Type};
use hathi_heap::message_bytes;
use hathi_vm::prelude::*;
use hathi_vm::{ClassConstant, Constant, Property};

use crate::parameter::{Fallback, default_of};
use crate::reflector::modifier_names;
use crate::{class, extension, function, property};

/// Arrays deeper than this are left out, which bounds the recursion.
const MAX_DEPTH: usize = 64;

/// Starts a line that is not to be indented further: a doc comment's lines stay as they were written.
const KEEPS_MARGIN: char = '\u{10fe00}';

pub(crate) fn finish(text: String) -> Str {
    Str::new(&message_bytes(&text.replace(KEEPS_MARGIN, "")))
}

fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

/// A value between two texts, if there is one.
fn around(before: &str, value: Option<impl Display>, after: &str) -> String {
    value.map_or_else(String::new, |value| format!("{before}{value}{after}"))
}

fn doc_comment(comment: &Option<Str>) -> String {
    around("", comment.as_ref().map(|comment| comment.to_string().replace('\n', &format!("\n{KEEPS_MARGIN}"))), "\n")
}

fn leading_type(ty: &Option<Type>) -> String {
    around("", ty.as_ref(), " ")
}

fn indent(text: &str, margin: &str) -> String {
    text.split_inclusive('\n')
        .flat_map(|line| [when(line != "\n" && !line.starts_with(KEEPS_MARGIN), margin), line])
        .collect()
}

fn section(title: &str, items: &[String], separator: &str) -> String {
    format!("\n  - {title} [{}] {{\n{}  }}\n", items.len(), indent(&items.join(separator), "    "))
}

fn quoted(text: &[u8]) -> String {
    format!("'{}'", hathi_vm::escaped(text))
}

fn literal(value: &Value, depth: usize) -> String {
    match value.view() {
        View::Bool(flag) => flag.to_string(),
        View::Int(int) => int.to_string(),
        View::Float(float) => hathi_ops::format_float(float, hathi_ops::SHORTEST).with_fraction().to_string(),
        View::Str(text) => quoted(text),
        View::Array(_) if depth == MAX_DEPTH => "[...]".into(),
        View::Array(array) => {
            let key = |key: Key| around("", (!array.is_list()).then(|| literal(&key.into(), depth)), " => ");
            let elements: Vec<_> = array.iter().map(|(name, value)| key(name) + &literal(&value, depth + 1)).collect();
            format!("[{}]", elements.join(", "))
        }
        _ => "NULL".into(),
    }
}

fn initializer(initializer: &Initializer) -> String {
    match initializer {
        Initializer::Value(value) => literal(value, 0),
        Initializer::Code { text, .. } => text.to_string(),
    }
}

pub(crate) fn attribute(attribute: &Attribute) -> String {
    let arguments = attribute.arguments.iter().enumerate();
    let lines: Vec<_> = arguments
        .map(|(index, (name, value))| {
            format!("Argument #{index} [ {}{} ]\n", around("", name.as_ref(), " = "), initializer(value))
        })
        .collect();
    format!(
        "Attribute [ {} ]{}\n",
        attribute.name,
        around(" {", (!lines.is_empty()).then(|| section("Arguments", &lines, "")), "}")
    )
}

pub(crate) fn parameter(function: &FunctionRef, index: usize) -> String {
    let (parameter, is_optional) = (&function.decl.parameters[index], index >= function.required_parameters());
    let default = match default_of(function, index) {
        Some(Fallback::Declared(default)) => Some(initializer(default)),
        Some(Fallback::Builtin(default)) => Some(default.source.trim_start_matches('\\').into()),
        None => (is_optional && !parameter.is_variadic).then(|| "<default>".into()),
    };
    format!(
        "Parameter #{index} [ <{}> {}{}{}${}{} ]",
        if is_optional { "optional" } else { "required" },
        leading_type(&parameter.ty),
        when(parameter.by_reference, "&"),
        when(parameter.is_variadic, "..."),
        parameter.name,
        around(" = ", default, ""),
    )
}

/// How a method relates to the class that it is listed for.
fn relations(method: &FunctionRef, class: Option<ClassRef>) -> String {
    let inherited_from = method.scope.filter(|&scope| class.is_some_and(|class| class != scope));
    let replaced = class.filter(|_| inherited_from.is_none()).and_then(|class| class.parent?.method(&method.name));
    [
        around(", inherits ", inherited_from, ""),
        around(
            ", overwrites ",
            replaced.filter(|other| !other.modifiers.contains(Modifiers::PRIVATE)).and_then(|other| other.scope),
            "",
        ),
        around(", prototype ", method.prototype.get().and_then(|prototype| prototype.scope), ""),
        when(method.scope.is_some() && method.name.eq_ignore_ascii_case(b"__construct"), ", ctor").into(),
    ]
    .concat()
}

pub(crate) fn function(vm: &Vm, function: &FunctionRef, class: Option<ClassRef>) -> String {
    let (decl, is_user) = (&function.decl, !function::is_internal(function));
    let words = modifier_names(function.modifiers & (Modifiers::ABSTRACT | Modifiers::FINAL | Modifiers::STATIC));
    let mut text = format!(
        "{}{} [ <{}{}{}{}> {}{} {}{} ] {{\n",
        doc_comment(&decl.source.doc_comment),
        if function.is_closure() { "Closure" } else { function.scope.map_or("Function", |_| "Method") },
        if is_user { "user" } else { "internal" },
        when(function.is_deprecated(), ", deprecated"),
        around(":", extension::of_function(vm, function), ""),
        relations(function, class),
        words.flat_map(|word| [word, " "]).collect::<String>(),
        function.scope.map_or("function".into(), |_| format!("{} method", function.modifiers.visibility_name())),
        when(decl.returns_reference, "&"),
        function.name,
    );
    if is_user {
        text += &format!("  @@ {} {} - {}\n", decl.source.file, decl.source.first_line, decl.source.last_line);
    }
    let bound =
        decl.captures.iter().map(|capture| &decl.code.locals[capture.inner.0 as usize]).chain(&decl.code.statics);
    let bound: Vec<_> = bound.enumerate().map(|(index, name)| format!("  Variable #{index} [ ${name} ]\n")).collect();
    if function.is_closure() && !bound.is_empty() {
        text += &section("Bound Variables", &bound, "");
    }
    if !is_user || !decl.parameters.is_empty() || decl.return_type.is_some() {
        text += &section(
            "Parameters",
            &(0..decl.parameters.len()).map(|index| parameter(function, index) + "\n").collect::<Vec<_>>(),
            "",
        );
    }
    let label = if function::is_tentative(function) { "  - Tentative return [ " } else { "  - Return [ " };
    text + &around(label, decl.return_type.as_ref(), " ]\n") + "}\n"
}

pub(crate) fn property(property: &Property) -> String {
    let words = modifier_names(property.modifiers - Modifiers::VIRTUAL)
        .chain(modifier_names(property.modifiers & Modifiers::VIRTUAL));
    let default =
        property::has_default(property).then(|| property.decl.default.as_ref().map_or("NULL".into(), initializer));
    let hook = |hook: &Option<FunctionRef>, name| {
        around(" ", hook.as_ref().map(|hook| when(hook.modifiers.contains(Modifiers::FINAL), "final ")), name)
    };
    format!(
        "{}Property [ {} {}${}{}{} ]\n",
        doc_comment(&property.decl.doc_comment),
        words.collect::<Vec<_>>().join(" "),
        leading_type(&property.decl.ty),
        property.name,
        around(" = ", default, ""),
        around(" {", property.has_hooks().then(|| hook(&property.get, "get;") + &hook(&property.set, "set;")), " }"),
    )
}

pub(crate) fn dynamic_property(name: &Str) -> String {
    format!("Property [ <dynamic> public ${name} ]\n")
}

fn constant_value(vm: &mut Vm, value: &Value) -> Result<String> {
    match value.view() {
        View::Array(_) => Ok("Array".into()),
        View::Object(_) => Ok("Object".into()),
        _ => Ok(vm.to_str(value)?.to_string()),
    }
}

pub(crate) fn class_constant(vm: &mut Vm, constant: &'static ClassConstant) -> Result<String> {
    let (decl, value) = (&constant.decl, vm.class_constant_value(constant)?);
    let ty = decl.ty.as_ref().map_or_else(|| vm.type_name(&value), Type::to_string);
    let modifiers = modifier_names(decl.modifiers).collect::<Vec<_>>().join(" ");
    Ok(format!(
        "{}Constant [ {modifiers} {ty} {} ] {{ {} }}\n",
        doc_comment(&decl.doc_comment),
        decl.name,
        constant_value(vm, &value)?
    ))
}

fn enum_case(vm: &mut Vm, case: &'static ClassConstant) -> Result<String> {
    let value = vm.evaluate(&case.decl.value, Some(case.class))?;
    let value = (!value.is_null()).then(|| constant_value(vm, &value)).transpose()?;
    Ok(format!("{}Case {}{}\n", doc_comment(&case.decl.doc_comment), case.decl.name, around(" = ", value, "")))
}

pub(crate) fn constant(vm: &mut Vm, constant: &Constant, is_deprecated: bool) -> Result<String> {
    let flags: Vec<_> =
        constant.builtin.map(|_| "persistent").into_iter().chain(is_deprecated.then_some("deprecated")).collect();
    let flags = around("<", (!flags.is_empty()).then(|| flags.join(", ")), "> ");
    Ok(format!(
        "Constant [ {flags}{} {} ] {{ {} }}\n",
        vm.type_name(&constant.value),
        constant.name,
        constant_value(vm, &constant.value)?
    ))
}

fn class_heading(vm: &mut Vm, class: ClassRef, is_object: bool) -> String {
    let (decl, kind) = (&class.decl, class.kind_name());
    let mut modifiers = decl.modifiers;
    modifiers.set(Modifiers::ABSTRACT, class::is_abstract(class));
    let interfaces: Vec<_> = class.interfaces.iter().map(|interface| interface.to_string()).collect();
    let relation = if class.kind() == ClassKind::Interface { " extends " } else { " implements " };
    format!(
        "{}{} [ <{}{}> {}{}{kind} {class}{}{}{} ] {{\n{}",
        doc_comment(&decl.source.doc_comment),
        if is_object { "Object of class".into() } else { kind[..1].to_uppercase() + &kind[1..] },
        class.builtin.map_or("user", |_| "internal"),
        around(":", extension::of_class(vm, class), ""),
        when(
            class.kind() != ClassKind::Interface && class.is_a(vm.builtin_class("Traversable"))
                || class.properties.values().any(|property| property.has_hooks()),
            "<iterateable> "
        ),
        modifier_names(modifiers)
            .filter(|_| class.kind() == ClassKind::Class)
            .flat_map(|word| [word, " "])
            .collect::<String>(),
        around(": ", decl.backing_type.as_ref(), ""),
        around(" extends ", class.parent, ""),
        around(relation, (!interfaces.is_empty()).then(|| interfaces.join(", ")), ""),
        when(
            class.builtin.is_none(),
            &format!("  @@ {} {}-{}\n", decl.source.file, decl.source.first_line, decl.source.last_line)
        ),
    )
}

/// `dynamic` has the dynamic properties, when an object is reflected.
pub(crate) fn class(vm: &mut Vm, class: ClassRef, dynamic: Option<Vec<Str>>) -> Result<String> {
    let mut text = class_heading(vm, class, dynamic.is_some());
    let (cases, constants): (Vec<_>, Vec<_>) = class.constants.values().partition(|constant| constant.decl.is_case);
    if !cases.is_empty() {
        text +=
            &section("Enum cases", &cases.into_iter().map(|case| enum_case(vm, case)).collect::<Result<Vec<_>>>()?, "");
    }
    text += &section(
        "Constants",
        &constants.into_iter().map(|constant| class_constant(vm, constant)).collect::<Result<Vec<_>>>()?,
        "",
    );
    let properties = |is_static| {
        class::properties(class).filter(|listed| listed.is_static() == is_static).map(property).collect::<Vec<_>>()
    };
    let methods = |is_static| {
        let own = class
            .methods
            .values()
            .filter(|method| method.scope == Some(class) || !method.modifiers.contains(Modifiers::PRIVATE));
        own.filter(|method| method.is_static() == is_static)
            .map(|method| function(vm, method, Some(class)))
            .collect::<Vec<_>>()
    };
    text += &section("Static properties", &properties(true), "");
    text += &section("Static methods", &methods(true), "\n");
    text += &section("Properties", &properties(false), "");
    if let Some(names) = dynamic {
        text += &section("Dynamic properties", &names.iter().map(dynamic_property).collect::<Vec<_>>(), "");
    }
    Ok(text + &section("Methods", &methods(false), "\n") + "}\n")
}

pub(crate) fn extension(vm: &mut Vm, title: &str, parts: &[&Extension]) -> Result<String> {
    let (mut constants, mut functions, mut classes) = (Vec::new(), String::new(), Vec::new());
    for part in parts {
        for builtin in part.constants() {
            let value = builtin.value.to_value(vm)?;
            constants.push(format!(
                "Constant [ {} {} ] {{ {} }}\n",
                vm.type_name(&value),
                builtin.name,
                constant_value(vm, &value)?
            ));
        }
        for builtin in part.functions() {
            functions.extend(vm.find_function(builtin.name.as_bytes()).map(|found| function(vm, &found, None)));
        }
        for builtin in part.classes() {
            let found = vm.builtin_class(builtin.name);
            classes.push(class(vm, found, None)?);
        }
    }
    Ok(format!(
        "Extension [ <persistent> extension {title} ] {{\n{}{}{}}}\n",
        when(!constants.is_empty(), &section("Constants", &constants, "")),
        when(!functions.is_empty(), &format!("\n  - Functions {{\n{}  }}\n", indent(&functions, "    "))),
        when(!classes.is_empty(), &section("Classes", &classes, "\n")),
    ))
}
