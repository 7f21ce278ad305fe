//! Expressions.
//!
//! [`Compiler::compute`] sends a result to a destination, and leaves the stack of temporaries as it found it. A
//! temporary destination may be the lowest free one, which the operands then use first.

mod array;
mod assignment;
mod call;
mod chain;
mod condition;
mod operator;
mod place;

use hathi_bytecode::{self as bytecode, ClassExpr, Dst, Fetch, FunctionKind, Op, Operand, Temp, TypeMask, Wants};
use hathi_heap::Value;
use hathi_syntax::tree::{self, Binary, Cast, ExprKind, ExprRef, ImportKind, Unary};

pub(crate) use assignment::{is_assignable, is_reference_pattern};
pub(crate) use chain::NullExit;
use chain::is_nullsafe_chain;
pub(crate) use operator::arithmetic;
pub(crate) use place::{is_superglobal, is_variable_named};

use crate::compiler::Compiler;
use crate::names::relative_class;
use crate::{Result, Severity};

/// The types that an expression can have, where its form tells.
pub(crate) fn evident_type(expr: ExprRef) -> Option<TypeMask> {
    use Binary::*;
    Some(match expr.kind {
        ExprKind::Binary { operator: Concat, .. } | ExprKind::Interpolated(_) | ExprKind::Cast(Cast::String, _) => {
            TypeMask::STRING
        }
        ExprKind::Binary { operator: Spaceship | Modulo | ShiftLeft | ShiftRight, .. }
        | ExprKind::Cast(Cast::Int, _) => TypeMask::INT,
        ExprKind::Binary {
            operator:
                Equal | NotEqual | Identical | NotIdentical | Less | LessOrEqual | Greater | GreaterOrEqual | And | Or | Xor,
            ..
        }
        | ExprKind::Unary(Unary::Not, _)
        | ExprKind::Cast(Cast::Bool, _)
        | ExprKind::Instanceof { .. }
        | ExprKind::Isset(_)
        | ExprKind::Empty(_) => TypeMask::BOOL,
        ExprKind::Array(..) | ExprKind::Cast(Cast::Array, _) => TypeMask::ARRAY,
        ExprKind::Cast(Cast::Float, _) => TypeMask::FLOAT,
        _ => return None,
    })
}

/// Whether an expression only reads, as far as a quick look tells. If not, it may change a local.
fn only_reads(mut expr: ExprRef) -> bool {
    let is_leaf = |expr: ExprRef| {
        use ExprKind::*;
        matches!(expr.kind, Int(_) | Float(_) | String(_) | Constant(_) | Magic(_) | Name(_) | Variable(_))
    };
    loop {
        expr = match expr.kind {
            ExprKind::Index { base, key: Some(other) }
            | ExprKind::Property { object: base, name: other, .. }
            | ExprKind::ClassConstant { class: base, name: other }
            | ExprKind::Binary {
                left: base,
                right: other,
                operator: Binary::Add | Binary::Subtract | Binary::Multiply,
            } if is_leaf(other) => base,
            _ => return is_leaf(expr),
        }
    }
}

impl<'a> Compiler<'a> {
    /// An operand with the expression's value. A local is read only when the operand is used.
    pub fn operand(&mut self, expr: ExprRef<'a>) -> Result<Operand> {
        match self.direct_operand(expr) {
            Some(operand) => Ok(operand),
            None => self.in_temp(|compiler, dst| compiler.compute_unfolded(expr, dst)).map(Operand::Temp),
        }
    }

    /// The operand for an expression that needs no instruction.
    fn direct_operand(&mut self, expr: ExprRef<'a>) -> Option<Operand> {
        self.line = expr.line;
        match expr.kind {
            ExprKind::Variable(b"this") => {
                self.function.uses_this = true;
                Some(Operand::This)
            }
            ExprKind::Variable(name) => {
                if name == b"http_response_header" && self.code.find_local(name).is_none() {
                    self.warn(
                        Severity::Deprecated,
                        "The predefined locally scoped $http_response_header variable is deprecated, \
                         call http_get_last_response_headers() instead",
                    );
                }
                self.as_local(expr).map(Operand::Local)
            }
            _ => self.fold(expr).map(|value| self.constant(value)),
        }
    }

    /// Has `fill` put a result in a new temporary.
    pub fn in_temp(&mut self, fill: impl FnOnce(&mut Self, Dst) -> Result) -> Result<Temp> {
        let temp = self.code.top();
        fill(self, Dst::Temp(temp))?;
        self.code.set_top(temp.next());
        Ok(temp)
    }

    /// The expression's value as it is now, in a new temporary.
    pub fn temp_operand(&mut self, expr: ExprRef<'a>) -> Result<Temp> {
        self.in_temp(|compiler, dst| compiler.compute(expr, dst))
    }

    /// Reads a local now, since what follows may change it.
    pub fn snapshot(&mut self, operand: Operand) -> Operand {
        if !matches!(operand, Operand::Local(_)) {
            return operand;
        }
        let temp = self.code.temp();
        self.emit(Op::Copy { dst: Dst::Temp(temp), src: operand });
        Operand::Temp(temp)
    }

    pub fn copy(&mut self, dst: Dst, src: Operand) {
        match (dst, src) {
            (Dst::Discard, Operand::Const(_) | Operand::Peek(_)) => {}
            (Dst::Temp(to), Operand::Temp(from)) if to == from => {}
            _ => self.emit(Op::Copy { dst, src }),
        }
    }

    pub fn load(&mut self, dst: Dst, value: impl Into<Value>) {
        if dst != Dst::Discard {
            let src = self.constant(value);
            self.emit(Op::Copy { dst, src });
        }
    }

    pub fn discard(&mut self, temp: Temp) {
        self.emit(Op::Copy { dst: Dst::Discard, src: Operand::Temp(temp) });
    }

    pub fn compute(&mut self, expr: ExprRef<'a>, dst: Dst) -> Result {
        match self.direct_operand(expr) {
            Some(src) => self.copy(dst, src),
            None => self.compute_unfolded(expr, dst)?,
        }
        Ok(())
    }

    fn compute_unfolded(&mut self, expr: ExprRef<'a>, dst: Dst) -> Result {
        let mark = self.code.top();
        self.nested(|compiler| compiler.operation(expr, dst))?;
        self.code.set_top(mark);
        Ok(())
    }

    fn operation(&mut self, expr: ExprRef<'a>, dst: Dst) -> Result {
        let op = match expr.kind {
            ExprKind::Variable(_)
            | ExprKind::DynamicVariable(_)
            | ExprKind::Index { .. }
            | ExprKind::Property { .. }
            | ExprKind::StaticProperty { .. } => {
                return self.fetch(expr, Fetch::Read, dst);
            }
            ExprKind::Call { .. } | ExprKind::MethodCall { .. } | ExprKind::StaticCall { .. } => {
                return self.fetch(expr, Fetch::Read, dst);
            }
            ExprKind::New { .. } => return self.call(expr, dst, Wants::Value),
            ExprKind::Assign { target, value } => return self.assign(target, value, dst),
            ExprKind::AssignReference { target, source } => return self.assign_reference(target, source, dst),
            ExprKind::Compound { operator, target, value } => return self.compound(operator, target, value, dst),
            ExprKind::Step(step, target) => return self.step(step, target, dst),
            ExprKind::Binary { operator, left, right } => return self.binary(expr, operator, left, right, dst),
            ExprKind::Unary(operator, operand) => return self.unary(operator, operand, dst),
            ExprKind::Cast(cast, operand) => return self.cast(cast, operand, dst),
            ExprKind::Ternary { condition, then, otherwise } => return self.ternary(condition, then, otherwise, dst),
            ExprKind::Match { subject, arms } => return self.match_expression(subject, arms, dst),
            ExprKind::Interpolated(parts) => return self.concatenate(parts, dst),
            ExprKind::Shell(parts) => return self.shell(parts, dst),
            ExprKind::Array(elements, syntax) => return self.array(elements, syntax, dst),
            ExprKind::Isset(operand) if operand.is_variable() => return self.fetch(operand, Fetch::Isset, dst),
            ExprKind::Isset(_) => {
                fail!(
                    self,
                    "Cannot use isset() on the result of an expression (you can use \"null !== expression\" instead)"
                )
            }
            ExprKind::Empty(operand) if operand.is_variable() => return self.fetch(operand, Fetch::Empty, dst),
            ExprKind::Empty(operand) => return self.unary(Unary::Not, operand, dst),
            ExprKind::Print(operand) => {
                self.echo(operand)?;
                self.load(dst, 1);
                return Ok(());
            }
            ExprKind::Constant(name) => {
                let resolved = self.resolve(ImportKind::Constant, name);
                Op::GetConstant {
                    dst,
                    name: self.name_constant(resolved.name),
                    fallback: resolved.fallback.map(|name| self.name_constant(name)),
                }
            }
            // The only one that does not fold is `__CLASS__` in a trait.
            ExprKind::Magic(_) => Op::GetClassName { dst, class: ClassExpr::SelfClass },
            ExprKind::ClassName(class) => match self.fold(class) {
                Some(value) if value.as_str().is_some() => Op::Copy { dst, src: self.constant(value) },
                Some(_) if matches!(class.kind, ExprKind::Int(_) | ExprKind::Float(_)) => {
                    fail!(self, "Illegal class name")
                }
                Some(value) => fail!(self, "Cannot use \"::class\" on {}", crate::declaration::value_name(&value)),
                None => Op::GetClassName { dst, class: self.class_operand(class)? },
            },
            ExprKind::ClassConstant { class, name } => {
                Op::GetClassConstant { dst, class: self.class_operand(class)?, name: self.operand(name)? }
            }
            ExprKind::Instanceof { value, .. } if self.fold(value).is_some() => {
                Op::Copy { dst, src: self.constant(false) }
            }
            ExprKind::Instanceof { value, class } => {
                Op::InstanceOf { dst, src: self.operand(value)?, class: self.class_operand(class)? }
            }
            ExprKind::Include(kind, operand) => Op::Include { kind: include(kind), dst, src: self.operand(operand)? },
            ExprKind::Throw(operand) => Op::Throw { src: self.operand(operand)? },
            ExprKind::Yield { key, value } => self.yield_value(key, value, dst)?,
            ExprKind::YieldFrom(operand) => {
                self.require_generator()?;
                if self.function.returns_reference {
                    fail!(self, "Cannot use \"yield from\" inside a by-reference generator");
                }
                Op::YieldFrom { dst, src: self.operand(operand)? }
            }
            ExprKind::Closure(closure) => Op::MakeClosure { dst, index: self.closure(closure)? },
            ExprKind::Int(_)
            | ExprKind::Float(_)
            | ExprKind::String(_)
            | ExprKind::Name(_)
            | ExprKind::AnonymousClass(_) => {
                unreachable!("literals fold, and classes are not values")
            }
        };
        self.emit(op);
        Ok(())
    }

    fn require_generator(&self) -> Result {
        if self.function.kind == FunctionKind::Script {
            fail!(self, "The \"yield\" expression can only be used inside a function");
        }
        Ok(())
    }

    fn yield_value(&mut self, key: Option<ExprRef<'a>>, value: Option<ExprRef<'a>>, dst: Dst) -> Result<Op> {
        self.require_generator()?;
        let key = key.map(|key| self.operand(key)).transpose()?;
        let value = match value {
            Some(value) if self.function.returns_reference => Some(self.reference_if_possible(value)?),
            Some(value) => Some(self.operand(value)?),
            None => None,
        };
        Ok(Op::Yield { dst, key, value })
    }

    pub fn echo(&mut self, expr: ExprRef<'a>) -> Result {
        let mark = self.code.top();
        let src = self.operand(expr)?;
        self.emit(Op::Echo { src });
        self.code.set_top(mark);
        Ok(())
    }

    /// The class before `::`, or after `new` or `instanceof`.
    pub fn class_operand(&mut self, class: ExprRef<'a>) -> Result<ClassExpr> {
        let name = match class.kind {
            ExprKind::Name(name) => self.class_name(name)?,
            ExprKind::AnonymousClass(class) => return self.class_declaration(class).map(ClassExpr::Anonymous),
            _ => match self.fold(class).map(Value::into_str) {
                Some(Some(name)) => self.join(&[name.strip_prefix(b"\\").unwrap_or(&name)]),
                Some(None) => fail!(self, "Illegal class name"),
                None => return self.operand(class).map(ClassExpr::Dynamic),
            },
        };
        match relative_class(name) {
            // A constant expression's classes are checked only when it is evaluated.
            Some(class) if self.function.is_constant => Ok(class),
            Some(class) => self.relative_class_name(class).map(|_| class),
            None => Ok(ClassExpr::Named(self.name_constant(name))),
        }
    }
}

pub(crate) fn include(kind: tree::Include) -> bytecode::Include {
    match kind {
        tree::Include::Include => bytecode::Include::Include,
        tree::Include::IncludeOnce => bytecode::Include::IncludeOnce,
        tree::Include::Require => bytecode::Include::Require,
        tree::Include::RequireOnce => bytecode::Include::RequireOnce,
        tree::Include::Eval => bytecode::Include::Eval,
    }
}

/// The same operand, but not consumed.
pub(crate) fn peek(operand: Operand) -> Operand {
    if let Operand::Temp(temp) = operand { Operand::Peek(temp) } else { operand }
}
