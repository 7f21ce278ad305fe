//! Constant expressions: the values of constants, defaults and attribute arguments.

use std::rc::Rc;

use hathi_bytecode::{FunctionKind, Initializer, Op};
use hathi_syntax::tree::{self, Arguments, Binary, Body, Cast, ExprKind, ExprRef, Unary};

use crate::Result;
use crate::compiler::{Compiler, FunctionContext};
use crate::names::{is_named, relative_class};
use crate::printer;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Context {
    /// A class's constant or property.
    Member,
    /// Where `new` may be used.
    AllowsObjects,
}

fn is_static(class: ExprRef) -> bool {
    matches!(class.kind, ExprKind::Name(name) if is_named(name.text, "static"))
}

impl<'a> Compiler<'a> {
    pub(super) fn initializer(&mut self, expr: ExprRef<'a>, context: Context) -> Result<Initializer> {
        if let Some(value) = self.fold(expr) {
            return Ok(Initializer::Value(self.literal(value)));
        }
        self.check_constant_expression(expr, context)?;
        let line = self.line;
        let mut function = FunctionContext::new(FunctionKind::Initializer, self.function.name);
        (function.can_be_rebound, function.property) = (self.function.can_be_rebound, self.function.property);
        let ((), function, code) = self.in_function(function, |compiler| {
            let src = compiler.operand(expr)?;
            compiler.emit(Op::Return { src });
            Ok(())
        })?;
        let function = Rc::new(self.finish_function(&function, code, self.source(expr.line, expr.line, None)));
        self.line = line;
        let text = match &*function.code.functions {
            [closure] if matches!(expr.kind, ExprKind::Closure(_)) => [b"Closure(", &*closure.name, b")"].concat(),
            _ => printer::resolved(expr, self),
        };
        Ok(Initializer::Code { function, text: self.string(&text) })
    }

    /// Checks the parts of an expression that can be evaluated.
    pub fn check_constant_expression(&mut self, expr: ExprRef<'a>, context: Context) -> Result {
        let mut work = vec![expr];
        while let Some(expr) = work.pop() {
            let count = work.len();
            self.check_constant_operation(expr, context, &mut work)?;
            work[count..].reverse();
        }
        Ok(())
    }

    fn check_constant_operation(
        &mut self,
        expr: ExprRef<'a>,
        context: Context,
        operands: &mut Vec<ExprRef<'a>>,
    ) -> Result {
        match expr.kind {
            ExprKind::Int(_)
            | ExprKind::Float(_)
            | ExprKind::String(_)
            | ExprKind::Constant(_)
            | ExprKind::Magic(_) => {}
            ExprKind::Binary { operator: Binary::And | Binary::Or | Binary::Coalesce, .. }
                if self.fold(expr).is_some() => {}
            ExprKind::Binary { operator, left, right } if operator != Binary::Pipe => operands.extend([left, right]),
            ExprKind::Unary(operator, operand) if operator != Unary::Silence => operands.push(operand),
            ExprKind::Cast(Cast::Object, _) if context == Context::Member => {
                fail!(self, "Object casts are not supported in this context")
            }
            ExprKind::Cast(_, operand) => operands.push(operand),
            ExprKind::Ternary { condition, then, otherwise } => match self.fold_truth(condition) {
                Some(true) => operands.extend(then),
                Some(false) => operands.push(otherwise),
                None => operands.extend([Some(condition), then, Some(otherwise)].into_iter().flatten()),
            },
            ExprKind::Index { base, key } => operands.extend([base].into_iter().chain(key)),
            ExprKind::Property { object, name, .. } => operands.extend([object, name]),
            ExprKind::Array(elements, _) => {
                operands.extend(
                    elements.iter().flatten().flat_map(|element| element.key.into_iter().chain([element.value])),
                );
            }
            ExprKind::ClassConstant { class, name } => {
                self.check_constant_class(
                    class,
                    "Dynamic class names are not allowed in compile-time class constant references",
                )?;
                if is_static(class) {
                    fail!(self, "\"static::\" is not allowed in compile-time constants");
                }
                operands.push(name);
            }
            ExprKind::ClassName(class) => {
                match class.kind {
                    ExprKind::Name(name) => {
                        relative_class(name.text).map(|class| self.relative_class_name(class)).transpose()?;
                    }
                    ExprKind::String(_) => {}
                    ExprKind::Int(_) | ExprKind::Float(_) => fail!(self, "Illegal class name"),
                    _ => fail!(self, "(expression)::class cannot be used in constant expressions"),
                }
                if is_static(class) {
                    fail!(self, "static::class cannot be used for compile-time class name resolution");
                }
            }
            ExprKind::New { .. } if context == Context::Member => {
                fail!(self, "New expressions are not supported in this context")
            }
            ExprKind::New { class, arguments } => {
                self.check_called_class(class)?;
                self.check_constant_arguments(arguments)?;
                operands.extend(arguments.list.iter().map(|argument| argument.value));
            }
            ExprKind::Closure(closure) if matches!(closure.body, Body::Block(_)) => {
                if !closure.modifiers.contains(tree::Modifiers::STATIC) {
                    fail!(self, "Closures in constant expressions must be static");
                }
                if !closure.captures.is_empty() {
                    fail!(self, "Cannot use(...) variables in constant expression");
                }
            }
            ExprKind::Call { callee, arguments } if arguments.makes_closure => match callee.kind {
                ExprKind::Name(_) | ExprKind::String(_) => {}
                ExprKind::Int(_) | ExprKind::Float(_) => fail!(self, "Illegal function name"),
                _ => fail!(self, "Cannot use dynamic function name in constant expression"),
            },
            ExprKind::StaticCall { class, name, arguments } if arguments.makes_closure => {
                self.check_called_class(class)?;
                if name.as_string().is_none() {
                    fail!(self, "Cannot use dynamic method name in constant expression");
                }
            }
            _ => fail!(self, "Constant expression contains invalid operations"),
        }
        Ok(())
    }

    fn check_constant_class(&mut self, class: ExprRef<'a>, refusal: &str) -> Result {
        if !matches!(class.kind, ExprKind::Name(_)) && self.fold(class).is_none() {
            fail!(self, "{refusal}");
        }
        Ok(())
    }

    /// The class of a `new` or of a method.
    fn check_called_class(&mut self, class: ExprRef<'a>) -> Result {
        if matches!(class.kind, ExprKind::AnonymousClass(_)) {
            fail!(self, "Cannot use anonymous class in constant expression");
        }
        if is_static(class) {
            fail!(self, "\"static\" is not allowed in compile-time constants");
        }
        self.check_constant_class(class, "Cannot use dynamic class name in constant expression")
    }

    fn check_constant_arguments(&self, arguments: &Arguments) -> Result {
        if arguments.list.iter().any(|argument| argument.spread) {
            fail!(self, "Argument unpacking in constant expressions is not supported");
        }
        Ok(())
    }
}
