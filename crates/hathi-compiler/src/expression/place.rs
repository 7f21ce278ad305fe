//! Variables as things to write to.

use hathi_bytecode::{Cast, ClassExpr, Dst, Fetch, Local, Op, Operand, Place, Root, Scope, Step, Temp, Wants};
use hathi_syntax::tree::{Binary, Expr, ExprKind, ExprRef, ImportKind};

use super::chain::{is_nullsafe_chain, split_steps};
use crate::Result;
use crate::compiler::Compiler;
use crate::names::is_named;

pub(crate) fn is_superglobal(name: &[u8]) -> bool {
    matches!(
        name,
        b"GLOBALS" | b"_GET" | b"_POST" | b"_COOKIE" | b"_FILES" | b"_SERVER" | b"_ENV" | b"_REQUEST" | b"_SESSION"
    )
}

pub(crate) fn is_variable_named(expr: ExprRef, wanted: &str) -> bool {
    matches!(expr.kind, ExprKind::Variable(name) if name == wanted.as_bytes())
}

/// The `name` of `$GLOBALS[name]`.
pub(super) fn global_name<'a>(expr: ExprRef<'a>) -> Option<ExprRef<'a>> {
    match expr.kind {
        ExprKind::Index { base, key } if is_variable_named(base, "GLOBALS") => key,
        _ => None,
    }
}

/// Whether a reference can be taken to an expression.
pub(super) fn is_place(expr: ExprRef) -> bool {
    let mut base = expr;
    while let ExprKind::Index { base: inner, .. } | ExprKind::Property { object: inner, .. } = base.kind {
        base = inner;
    }
    let is_storage = base.is_variable() || base.is_call() || matches!(base.kind, ExprKind::New { .. });
    expr.is_variable() && is_storage && !is_nullsafe_chain(expr) && !is_variable_named(expr, "GLOBALS")
}

impl<'a> Compiler<'a> {
    /// The register of a plain variable.
    pub fn as_local(&mut self, expr: ExprRef<'a>) -> Option<Local> {
        match expr.kind {
            ExprKind::Variable(name) if name != b"this" && !is_superglobal(name) => Some(self.code.local(name)),
            _ => None,
        }
    }

    /// The start of a path. `variable` is no property, and no element other than one of `$GLOBALS`.
    pub(super) fn root(&mut self, variable: ExprRef<'a>, mode: Fetch) -> Result<Root> {
        if let Some(local) = self.as_local(variable) {
            return Ok(Root::Local(local));
        }
        Ok(match (variable.kind, global_name(variable)) {
            (_, Some(name)) => Root::Variable { scope: Scope::Global, name: self.operand(name)? },
            (ExprKind::Variable(b"this"), _) => Root::Value(self.operand(variable)?),
            (ExprKind::Variable(name), _) => {
                Root::Variable { scope: Scope::Global, name: Operand::Const(self.name_constant(name)) }
            }
            (ExprKind::DynamicVariable(name), _) => {
                let is_global =
                    self.fold(name).is_some_and(|name| name.as_str().is_some_and(|name| is_superglobal(name)));
                Root::Variable {
                    scope: if is_global { Scope::Global } else { Scope::Current },
                    name: self.operand(name)?,
                }
            }
            (ExprKind::StaticProperty { class, name }, _) => {
                Root::Static { class: self.linked_class(class)?, name: self.operand(name)? }
            }
            _ => Root::Value(self.link_operand(variable, mode)?),
        })
    }

    /// The class before `::`, as part of a chain.
    pub(super) fn linked_class(&mut self, class: ExprRef<'a>) -> Result<ClassExpr> {
        if is_nullsafe_chain(class) {
            self.link_operand(class, Fetch::Read).map(ClassExpr::Dynamic)
        } else {
            self.class_operand(class)
        }
    }

    /// Computes the key of an element, or the name of a property.
    pub(super) fn step_of(&mut self, step: ExprRef<'a>) -> Result<Step> {
        match step.kind {
            ExprKind::Index { key: Some(key), .. } => self.operand(key).map(Step::Dim),
            ExprKind::Property { object, name, .. } => {
                if name.as_string().is_some()
                    && name.as_string() == self.function.property
                    && is_variable_named(object, "this")
                {
                    self.function.uses_property = true;
                }
                let name = self.operand(name)?;
                // A constant expression converts the name before it looks at the object.
                if let (true, Operand::Temp(temp)) = (self.function.is_constant, name) {
                    self.emit(Op::Cast { to: Cast::String, dst: Dst::Temp(temp), src: name });
                }
                Ok(Step::Property(name))
            }
            _ => Ok(Step::Append),
        }
    }

    /// Computes the operands of a variable that is to be written.
    pub fn place(&mut self, variable: ExprRef<'a>) -> Result<Box<Place>> {
        self.line = variable.line;
        let (base, steps) = split_steps(variable);
        let first = steps.first().map(|step| step.kind);
        let root = match first {
            Some(ExprKind::Index { key: None, .. }) if is_variable_named(base, "GLOBALS") => {
                fail!(self, "Cannot append to $GLOBALS")
            }
            _ if is_variable_named(base, "GLOBALS") => Root::Value(self.operand(base)?),
            _ if base.is_variable() => self.root(base, Fetch::Read)?,
            _ if self.is_computed_in_place(base) => {
                fail!(self, "Cannot use result of built-in function in write context")
            }
            Some(ExprKind::Index { .. }) if base.is_call() => Root::Value(Operand::Temp(self.call_reference(base)?)),
            _ if !base.is_call() && !matches!(base.kind, ExprKind::New { .. }) => {
                fail!(self, "Cannot use temporary expression in write context")
            }
            _ => Root::Value(self.operand(base)?),
        };
        let mut compiled = Vec::with_capacity(steps.len());
        for step in steps {
            compiled.push(self.step_of(step)?);
        }
        Ok(Box::new(Place { root, steps: compiled.into() }))
    }

    /// Whether PHP compiles a call to an instruction, whose result cannot be written to.
    pub(super) fn is_computed_in_place(&self, call: ExprRef<'a>) -> bool {
        const FUNCTIONS: [&str; 8] =
            ["clone", "strlen", "count", "sizeof", "gettype", "get_class", "get_called_class", "func_get_args"];
        let ExprKind::Call { callee: &Expr { kind: ExprKind::Name(name), .. }, arguments } = call.kind else {
            return false;
        };
        let name = self.resolve(ImportKind::Function, name).name;
        arguments.list.len() <= 1
            && !arguments.makes_closure
            && FUNCTIONS.iter().any(|function| is_named(name, function))
    }

    pub fn check_writable(&self, target: ExprRef<'a>) -> Result {
        match target.kind {
            ExprKind::Call { .. } => fail!(self, "Can't use function return value in write context"),
            _ if target.is_call() => fail!(self, "Can't use method return value in write context"),
            _ if is_nullsafe_chain(target) => fail!(self, "Can't use nullsafe operator in write context"),
            ExprKind::Variable(b"GLOBALS") => {
                fail!(self, "$GLOBALS can only be modified using the $GLOBALS[$name] = $value syntax")
            }
            _ => Ok(()),
        }
    }

    /// The place of an assignment.
    pub fn target(&mut self, target: ExprRef<'a>) -> Result<Box<Place>> {
        if is_variable_named(target, "this") {
            fail!(self, "Cannot re-assign $this");
        }
        self.check_writable(target)?;
        self.place(target)
    }

    /// A call's result, which is a reference if the callee returns one.
    fn call_reference(&mut self, call: ExprRef<'a>) -> Result<Temp> {
        self.in_temp(|compiler, dst| compiler.nested(|compiler| compiler.call(call, dst, Wants::Reference)))
    }

    /// A reference to a variable, or a call's result as it is returned.
    pub fn reference(&mut self, source: ExprRef<'a>) -> Result<Temp> {
        if is_nullsafe_chain(source) {
            fail!(self, "Cannot take reference of a nullsafe chain");
        }
        if source.is_call() {
            return self.call_reference(source);
        }
        if is_variable_named(source, "GLOBALS") {
            return self.temp_operand(source);
        }
        self.in_temp(|compiler, dst| {
            let place = compiler.nested(|compiler| compiler.place(source))?;
            compiler.emit(Op::MakeRef { dst, place });
            Ok(())
        })
    }

    /// What is returned or yielded by reference.
    pub fn reference_if_possible(&mut self, source: ExprRef<'a>) -> Result<Operand> {
        if let ExprKind::Binary { operator: Binary::Pipe, left, right } = source.kind {
            self.in_temp(|compiler, dst| compiler.pipe(left, right, dst, Wants::Reference)).map(Operand::Temp)
        } else if source.is_variable() || source.is_call() {
            self.reference(source).map(Operand::Temp)
        } else {
            self.operand(source)
        }
    }
}
