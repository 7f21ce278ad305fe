//! Comparing and printing the signatures of methods.

use std::fmt::{self, Write};

use hathi_bytecode::{Initializer, Modifiers, Parameter, TypeMask};
use hathi_heap::{Shown, Str, View};

use super::variance::{Scoped, Verdict};
use crate::{ClassRef, Error, FunctionRef, Result, Vm};

/// A method, as one side of a comparison.
#[derive(Clone)]
pub(super) struct Signature {
    pub method: FunctionRef,
    /// The class that messages name.
    pub owner: ClassRef,
    /// What `self` means, which for a trait's abstract method is the class that uses it.
    pub scope: ClassRef,
}

pub(super) enum Fit {
    Is(Verdict),
    /// Only a tentative return type is not respected.
    Deprecated,
}

impl Signature {
    pub fn of(method: &FunctionRef, linked: ClassRef) -> Signature {
        let owner = method.scope.unwrap_or(linked);
        Signature { method: method.clone(), owner, scope: owner }
    }

    /// The method's own place, or that of the class being linked if it is built in.
    pub fn location(&self, linked: ClassRef) -> (&Str, u32) {
        let source = if self.method.builtin.is_some() { &linked.decl.source } else { &self.method.decl.source };
        (&source.file, source.first_line)
    }

    pub fn fatal(&self, message: String, linked: ClassRef) -> Error {
        let (file, line) = self.location(linked);
        Error::fatal(message).at(file, line)
    }

    pub fn check_modifiers(&self, overridden: &Signature, linked: ClassRef) -> Result<()> {
        let (method, other, owner) = (&self.method, &overridden.method, self.owner);
        let name = || format!("{}::{}()", overridden.owner, method.name);
        let message = match () {
            () if other.modifiers.contains(Modifiers::FINAL) => format!("Cannot override final method {other}()"),
            () if method.is_static() && !other.is_static() => {
                format!("Cannot make non static method {} static in class {owner}", name())
            }
            () if !method.is_static() && other.is_static() => {
                format!("Cannot make static method {} non static in class {owner}", name())
            }
            () if method.is_abstract() && !other.is_abstract() => {
                format!("Cannot make non abstract method {} abstract in class {owner}", name())
            }
            () => return Ok(()),
        };
        Err(self.fatal(message, linked))
    }

    /// Whether the method can stand in for `required`. Classes that would decide it are added to `missing`.
    pub fn fit(&self, required: &Signature, vm: &mut Vm, missing: &mut Vec<Str>) -> Fit {
        let (method, other) = (&self.method, &required.method);
        if method.required_parameters() > other.required_parameters()
            || (other.decl.returns_reference && !method.decl.returns_reference)
            || (other.is_variadic() && !method.is_variadic())
        {
            return Fit::Is(Verdict::No);
        }
        let count = method.decl.parameters.len().max(other.decl.parameters.len());
        let parameters =
            Verdict::all((0..count).map(|index| match (method.parameter(index), other.parameter(index)) {
                (_, None) => Verdict::Yes,
                (Some(own), Some(given)) if own.by_reference == given.by_reference => match (&own.ty, &given.ty) {
                    (Some(own), Some(given)) => {
                        vm.is_subtype(Scoped(given, required.scope), Scoped(own, self.scope), missing)
                    }
                    (Some(own), None) => own.mask.contains(TypeMask::MIXED).into(),
                    (None, _) => Verdict::Yes,
                },
                _ => Verdict::No,
            }));
        if parameters == Verdict::No {
            return Fit::Is(Verdict::No);
        }
        let result = match (&method.decl.return_type, &other.decl.return_type) {
            (Some(own), Some(promised)) => {
                vm.is_subtype(Scoped(own, self.scope), Scoped(promised, required.scope), missing)
            }
            (_, promised) => promised.is_none().into(),
        };
        match result {
            Verdict::No if other.builtin.is_some_and(|def| def.tentative) && parameters == Verdict::Yes => {
                Fit::Deprecated
            }
            Verdict::No if other.builtin.is_some_and(|def| def.tentative) => Fit::Is(parameters),
            _ => Fit::Is(Verdict::all([parameters, result])),
        }
    }

    fn write_parameter(&self, f: &mut fmt::Formatter<'_>, index: usize, parameter: &Parameter) -> fmt::Result {
        if let Some(ty) = &parameter.ty {
            write!(f, "{} ", Scoped(ty, self.scope))?;
        }
        let (reference, dots) =
            (if parameter.by_reference { "&" } else { "" }, if parameter.is_variadic { "..." } else { "" });
        write!(f, "{reference}{dots}${}", parameter.name)?;
        if index < self.method.required_parameters() || parameter.is_variadic {
            return Ok(());
        }
        f.write_str(" = ")?;
        match (self.method.builtin, &parameter.default) {
            (Some(def), _) => f.write_str(def.params[index].default.map_or("<default>", |default| default.source)),
            (None, Some(default)) => write_default(f, default),
            (None, None) => Ok(()),
        }
    }
}

fn write_default(f: &mut fmt::Formatter<'_>, default: &Initializer) -> fmt::Result {
    const SHOWN_BYTES: usize = 10;
    let Initializer::Value(value) = default else {
        return f.write_str(default.constant_name().as_deref().unwrap_or("<expression>"));
    };
    match value.view() {
        View::Bool(bool) => write!(f, "{bool}"),
        View::Int(int) => write!(f, "{int}"),
        View::Float(float) => write!(f, "{}", hathi_ops::format_float(float, 14)),
        View::Str(string) if string.len() > SHOWN_BYTES => write!(f, "'{}...'", Shown(&string[..SHOWN_BYTES])),
        View::Str(string) => write!(f, "'{string}'"),
        View::Array(array) => f.write_str(if array.is_empty() { "[]" } else { "[...]" }),
        _ => f.write_str("null"),
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decl = &self.method.decl;
        write!(f, "{}{}::{}(", if decl.returns_reference { "& " } else { "" }, self.owner, self.method.name)?;
        for (index, parameter) in decl.parameters.iter().enumerate() {
            f.write_str(if index > 0 { ", " } else { "" })?;
            self.write_parameter(f, index, parameter)?;
        }
        f.write_char(')')?;
        decl.return_type.iter().try_for_each(|ty| write!(f, ": {}", Scoped(ty, self.scope)))
    }
}
