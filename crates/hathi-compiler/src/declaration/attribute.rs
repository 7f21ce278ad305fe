//! Attributes, and the rules of those that PHP itself reads.

use hathi_bytecode::{Attribute, AttributeTargets, Initializer};
use hathi_heap::{Shown, Str};
use hathi_syntax::tree::{self, AttributeGroups};

use super::Context;
use crate::Result;
use crate::compiler::Compiler;
use crate::names::is_named;

pub(crate) type Target = AttributeTargets;

/// Whether a built-in attribute is present, and is to be checked now rather than by Reflection.
pub(super) fn has_checked(attributes: &[Attribute], name: &str) -> bool {
    let has = |name| attributes.iter().any(|attribute| is_named(&attribute.name, name));
    has(name) && !has("DelayedTargetValidation")
}

impl<'a> Compiler<'a> {
    /// With several targets, as for a promoted parameter, each built-in attribute must fit one.
    pub fn attributes(&mut self, groups: AttributeGroups<'a>, target: Target) -> Result<Box<[Attribute]>> {
        if groups.is_empty() {
            return Ok(Box::default());
        }
        let attributes: Box<[_]> =
            groups.iter().copied().flatten().map(|attribute| self.attribute(attribute)).collect::<Result<_>>()?;
        for attribute in &attributes {
            let Some((name, allowed)) = Target::of_builtin(&attribute.name) else { continue };
            if !allowed.intersects(target) && has_checked(&attributes, name) {
                let target = if target.contains(Target::PARAMETER) { Target::PARAMETER } else { target };
                fail!(self, "Attribute \"{}\" cannot target {target} (allowed targets: {allowed})", attribute.name);
            }
            if attributes.iter().filter(|other| is_named(&other.name, name)).count() > 1 {
                fail!(self, "Attribute \"{}\" must not be repeated", attribute.name);
            }
        }
        Ok(attributes)
    }

    fn attribute(&mut self, attribute: &tree::Attribute<'a>) -> Result<Attribute> {
        let written = attribute.arguments.unwrap_or(&tree::Arguments::NONE);
        if written.makes_closure {
            fail!(self, "Cannot create Closure as attribute argument");
        }
        let mut arguments: Vec<(Option<Str>, Initializer)> = Vec::new();
        for argument in written.list {
            match argument.name {
                _ if argument.spread => fail!(self, "Cannot use unpacking in attribute argument list"),
                Some(name) if arguments.iter().any(|(other, _)| other.as_deref() == Some(name)) => {
                    fail!(self, "Duplicate named parameter ${}", Shown(name))
                }
                None if arguments.last().is_some_and(|(name, _)| name.is_some()) => {
                    fail!(self, "Cannot use positional argument after named argument")
                }
                name => arguments.push((
                    name.map(|name| self.string(name)),
                    self.initializer(argument.value, Context::AllowsObjects)?,
                )),
            }
        }
        let name = self.string(self.class_name(attribute.name)?);
        Ok(Attribute {
            name,
            arguments: arguments.into(),
            file: self.options.file.clone(),
            line: attribute.line,
            strict_types: self.file.strict_types,
        })
    }
}
