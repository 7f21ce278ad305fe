//! Parameters, and the code that a function starts with for their defaults and promotions.

use hathi_bytecode::{
    Dst, FunctionKind, Initializer, Local, Modifiers, Op, Operand, Parameter, Place, Root, Step, Type, TypeMask,
};
use hathi_heap::Shown;
use hathi_syntax::Severity;
use hathi_syntax::tree::{self, Body};

use super::types::fit;
use super::{Context, Target};
use crate::Result;
use crate::compiler::Compiler;
use crate::expression::is_superglobal;
use crate::names::is_named;

fn is_promoted(parameter: &tree::Parameter) -> bool {
    !parameter.modifiers.is_empty() || parameter.hooks.is_some()
}

impl<'a> Compiler<'a> {
    pub(super) fn parameters(&mut self, function: &tree::Function<'a>) -> Result<Box<[Parameter]>> {
        let written = function.parameters.unwrap_or_default();
        let last_required = written.iter().rposition(|parameter| parameter.default.is_none() && !parameter.variadic);
        let mut parameters = Vec::<Parameter>::with_capacity(written.len());
        for (index, parameter) in written.iter().enumerate() {
            self.line = parameter.line;
            if parameters.last().is_some_and(|previous| previous.is_variadic) {
                fail!(self, "Only the last parameter can be variadic");
            }
            let required_later = last_required.filter(|&last| last > index).map(|last| written[last].name);
            let compiled = self.parameter(parameter, required_later)?;
            if compiled.is_promoted {
                self.check_promotion(function, parameter)?;
                self.promoted_property(parameter, &compiled)?;
            }
            parameters.push(compiled);
        }
        for (local, (written, parameter)) in (0..).map(Local).zip(written.iter().zip(&parameters)) {
            if let (Some(value), Some(Initializer::Code { .. })) = (written.default, &parameter.default) {
                self.line = written.line;
                let passed = self.code.label();
                self.emit(Op::JumpIfPassed { parameter: local, target: passed });
                self.function.is_constant = true;
                self.without_warnings(|compiler| compiler.compute(value, Dst::Local(local)))?;
                self.function.is_constant = false;
                if parameter.ty.is_some() {
                    self.emit(Op::CheckParameter { parameter: local });
                }
                self.code.bind(passed);
            }
        }
        for (local, parameter) in (0..).map(Local).zip(written).filter(|(_, parameter)| is_promoted(parameter)) {
            self.promote(local, parameter);
        }
        Ok(parameters.into())
    }

    fn parameter(&mut self, parameter: &tree::Parameter<'a>, required_later: Option<&[u8]>) -> Result<Parameter> {
        let name = Shown(parameter.name);
        match parameter.name {
            b"this" => fail!(self, "Cannot use $this as parameter"),
            other if is_superglobal(other) => fail!(self, "Cannot re-assign auto-global variable {name}"),
            other if self.code.find_local(other).is_some() => fail!(self, "Redefinition of parameter ${name}"),
            _ if parameter.variadic && parameter.default.is_some() => {
                fail!(self, "Variadic parameter cannot have a default value")
            }
            other => self.code.local(other),
        };
        self.keeps_constant_names = true;
        let mut default = parameter.default.map(|value| self.initializer(value, Context::AllowsObjects)).transpose()?;
        self.keeps_constant_names = false;

        let mut ty = self.optional_type(parameter.ty)?;
        let defaults_to_null = matches!(&default, Some(Initializer::Value(value)) if value.is_null());
        let implies_null =
            defaults_to_null && !is_promoted(parameter) && ty.as_ref().is_some_and(|ty| !ty.allows_null());
        if let Some(required) = required_later
            && default.is_some()
            && !implies_null
        {
            let message = format!(
                "{}(): Optional parameter ${name} declared before required parameter ${} is implicitly treated as a required parameter",
                self.function_name(),
                Shown(required)
            );
            self.warn(Severity::Deprecated, message);
        }
        if let Some(ty) = &mut ty {
            self.check_parameter_type(ty)?;
            if implies_null {
                ty.mask |= TypeMask::NULL;
                let message = format!(
                    "{}(): Implicitly marking parameter ${name} as nullable is deprecated, the explicit nullable type must be used instead",
                    self.function_name()
                );
                self.warn(Severity::Deprecated, message);
            }
            if let Some(Err(given)) = default.as_mut().map(|default| fit(default, Some(ty))) {
                fail!(self, "Cannot use {given} as default value for parameter ${name} of type {ty}");
            }
        }
        let target = if is_promoted(parameter) { Target::PARAMETER | Target::PROPERTY } else { Target::PARAMETER };
        Ok(Parameter {
            name: self.string(parameter.name),
            ty,
            default: default.filter(|_| required_later.is_none()),
            by_reference: parameter.by_reference,
            is_variadic: parameter.variadic,
            is_promoted: is_promoted(parameter),
            attributes: self.attributes(parameter.attributes, target)?,
            line: parameter.line,
        })
    }

    fn check_parameter_type(&self, ty: &Type) -> Result {
        if ty.mask.intersects(TypeMask::VOID | TypeMask::NEVER) {
            fail!(self, "{ty} cannot be used as a parameter type");
        }
        Ok(())
    }

    fn check_promotion(&self, function: &tree::Function<'a>, parameter: &tree::Parameter<'a>) -> Result {
        if self.function.kind != FunctionKind::Method || !is_named(function.name, "__construct") {
            fail!(self, "Cannot declare promoted property outside a constructor");
        }
        if self.function.modifiers.contains(Modifiers::ABSTRACT) || matches!(function.body, Body::None) {
            fail!(self, "Cannot declare promoted property in an abstract constructor");
        }
        if parameter.variadic {
            fail!(self, "Cannot declare variadic promoted property");
        }
        Ok(())
    }

    /// The property `name` of `$this`.
    pub(super) fn own_property(&mut self, name: &[u8]) -> Box<Place> {
        self.function.uses_this = true;
        let name = Operand::Const(self.name_constant(name));
        Box::new(Place { root: Root::Value(Operand::This), steps: [Step::Property(name)].into() })
    }

    fn promote(&mut self, local: Local, parameter: &tree::Parameter<'a>) {
        self.line = parameter.line;
        let (dst, place) = (Dst::Discard, self.own_property(parameter.name));
        if parameter.by_reference {
            let reference = self.code.top();
            let variable = Box::new(Place { root: Root::Local(local), steps: Box::default() });
            self.emit(Op::MakeRef { dst: Dst::Temp(reference), place: variable });
            self.emit(Op::BindRef { dst, place, reference: Operand::Temp(reference) });
        } else {
            self.emit(Op::Assign { dst, place, value: Operand::Local(local) });
        }
    }
}
