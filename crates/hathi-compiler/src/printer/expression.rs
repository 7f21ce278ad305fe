//! Expressions, with parentheses only where precedence needs them.

use hathi_heap::{Value, View};
use hathi_syntax::tree::{Arguments, Binary, Cast, Element, Expr, ExprKind, ExprRef, ImportKind, Magic, Step, Unary};

use super::Printer;
use crate::expression::{arithmetic, include};
use crate::names::relative_class;

const ASSIGNMENT: u8 = 9;
const TERNARY: u8 = 10;
const PREFIX: u8 = 24;
const POSTFIX: u8 = 26;

/// An operator's symbol and precedence, and the least precedence of a bare operand on each side.
fn layout(operator: Binary) -> (&'static str, u8, u8, u8) {
    let left = |symbol, level| (symbol, level, level, level + 1);
    let right = |symbol, level| (symbol, level, level + 1, level);
    let neither = |symbol, level| (symbol, level, level + 1, level + 1);
    let symbol = arithmetic(operator).map_or("", |op| op.symbol());
    match operator {
        Binary::Xor => left("xor", 4),
        Binary::Coalesce => right("??", 11),
        Binary::Or => left("||", 12),
        Binary::And => left("&&", 13),
        Binary::BitOr => left(symbol, 14),
        Binary::BitXor => left(symbol, 15),
        Binary::BitAnd => left(symbol, 16),
        Binary::Equal => neither("==", 17),
        Binary::NotEqual => neither("!=", 17),
        Binary::Identical => neither("===", 17),
        Binary::NotIdentical => neither("!==", 17),
        Binary::Less => neither("<", 18),
        Binary::LessOrEqual => neither("<=", 18),
        Binary::Greater => neither(">", 18),
        Binary::GreaterOrEqual => neither(">=", 18),
        Binary::Spaceship => neither("<=>", 18),
        Binary::Pipe => left("|>", 19),
        Binary::Concat => left(symbol, 20),
        Binary::ShiftLeft | Binary::ShiftRight => left(symbol, 21),
        Binary::Add | Binary::Subtract => left(symbol, 22),
        Binary::Multiply | Binary::Divide | Binary::Modulo => left(symbol, 23),
        Binary::Power => right(symbol, 25),
    }
}

/// A prefix operator's text, precedence and operand.
fn prefix<'a>(kind: ExprKind<'a>) -> Option<(&'static str, u8, ExprRef<'a>)> {
    Some(match kind {
        ExprKind::Unary(Unary::Plus, operand) => ("+", PREFIX, operand),
        ExprKind::Unary(Unary::Minus, operand) => ("-", PREFIX, operand),
        ExprKind::Unary(Unary::Not, operand) => ("!", PREFIX, operand),
        ExprKind::Unary(Unary::BitNot, operand) => ("~", PREFIX, operand),
        ExprKind::Unary(Unary::Silence, operand) => ("@", PREFIX, operand),
        ExprKind::Step(Step::PreIncrement, operand) => ("++", PREFIX, operand),
        ExprKind::Step(Step::PreDecrement, operand) => ("--", PREFIX, operand),
        ExprKind::Cast(Cast::Int, operand) => ("(int)", PREFIX, operand),
        ExprKind::Cast(Cast::Float, operand) => ("(float)", PREFIX, operand),
        ExprKind::Cast(Cast::String, operand) => ("(string)", PREFIX, operand),
        ExprKind::Cast(Cast::Bool, operand) => ("(bool)", PREFIX, operand),
        ExprKind::Cast(Cast::Array, operand) => ("(array)", PREFIX, operand),
        ExprKind::Cast(Cast::Object, operand) => ("(object)", PREFIX, operand),
        ExprKind::Cast(Cast::Unset, operand) => ("(unset)", PREFIX, operand),
        ExprKind::Cast(Cast::Void, operand) => ("(void)", POSTFIX, operand),
        ExprKind::Print(operand) => ("print ", 6, operand),
        ExprKind::Throw(operand) => ("throw ", 4, operand),
        ExprKind::YieldFrom(operand) => ("yield from ", 8, operand),
        _ => return None,
    })
}

fn precedence(kind: ExprKind) -> u8 {
    match kind {
        ExprKind::Binary { operator, .. } => layout(operator).1,
        ExprKind::Assign { .. } | ExprKind::AssignReference { .. } | ExprKind::Compound { .. } => ASSIGNMENT,
        ExprKind::Ternary { .. } => TERNARY,
        ExprKind::Yield { .. } => 7,
        ExprKind::Step(..) => PREFIX,
        _ => prefix(kind).map_or(u8::MAX, |(_, level, _)| level),
    }
}

fn continues_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x7f
}

fn is_plain_name(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit()) && name.iter().all(|&byte| continues_name(byte))
}

impl<'a> Printer<'_, 'a> {
    pub(super) fn expression(&mut self, expr: ExprRef<'a>) -> &mut Self {
        self.operand(expr, 0)
    }

    pub(super) fn expressions(&mut self, expressions: &[ExprRef<'a>]) -> &mut Self {
        self.each(expressions, ", ", |printer, expr| printer.expression(expr))
    }

    /// `before` and the expression, if there is one.
    pub(super) fn optional(&mut self, before: &str, expr: Option<ExprRef<'a>>) -> &mut Self {
        self.each(expr, "", |printer, expr| printer.put(before).expression(expr))
    }

    fn operand(&mut self, expr: ExprRef<'a>, least: u8) -> &mut Self {
        if let Some(value) = self.resolver.as_mut().and_then(|compiler| compiler.fold(expr)) {
            return self.value(&value);
        }
        let is_wrapped =
            precedence(expr.kind) < least || expr.parenthesized && matches!(expr.kind, ExprKind::Closure(_));
        self.put_if(is_wrapped, "(").nested(|printer| printer.bare(expr)).put_if(is_wrapped, ")")
    }

    fn bare(&mut self, expr: ExprRef<'a>) -> &mut Self {
        if let Some((symbol, level, operand)) = prefix(expr.kind) {
            return self.put(symbol).operand(operand, if level == POSTFIX { 0 } else { level + 1 });
        }
        let arrow = |nullsafe| if nullsafe { "?->" } else { "->" };
        match expr.kind {
            ExprKind::Int(int) => self.value(&int.into()),
            ExprKind::Float(float) => self.value(&float.into()),
            ExprKind::String(text) => self.single_quoted(text),
            ExprKind::Interpolated(parts) => self.interpolated(parts, b'"'),
            ExprKind::Shell(parts) => self.interpolated(parts, b'`'),
            ExprKind::Array(elements, _) => self.put("[").each(elements, ", ", Self::element).put("]"),
            ExprKind::Constant(name) => {
                match self.resolver.as_ref().map(|compiler| compiler.resolve(ImportKind::Constant, name)) {
                    Some(resolved) => self.put(resolved.name),
                    None => self.name(name),
                }
            }
            ExprKind::Name(name) => match self.resolver.as_ref().filter(|_| relative_class(name.text).is_none()) {
                Some(compiler) => {
                    let full = compiler.resolve(ImportKind::Class, name).name;
                    self.put("\\").put(full)
                }
                None => self.name(name),
            },
            ExprKind::Magic(magic) => self.put(magic_name(magic)),
            // PHP leaves this name as it is written if resolving does not change it.
            ExprKind::ClassConstant { class: &Expr { kind: ExprKind::Name(class), .. }, name }
                if self
                    .resolver
                    .as_ref()
                    .is_some_and(|compiler| compiler.resolve(ImportKind::Class, class).name == class.text) =>
            {
                self.name(class).put("::").member(name)
            }
            ExprKind::ClassConstant { class, name } => self.expression(class).put("::").member(name),
            ExprKind::ClassName(class) => self.expression(class).put("::class"),
            ExprKind::Variable(name) if is_plain_name(name) => self.put("$").put(name),
            ExprKind::Variable(name) => self.put("${").put(name).put("}"),
            ExprKind::DynamicVariable(name) => self.put("$").member(name),
            ExprKind::Index { base, key } => self.operand(base, POSTFIX).put("[").optional("", key).put("]"),
            ExprKind::Property { object, name, nullsafe } => self.expression(object).put(arrow(nullsafe)).member(name),
            ExprKind::StaticProperty { class, name } => self.expression(class).put("::$").member(name),
            ExprKind::Call { callee, arguments }
                if let (ExprKind::Name(name), Some(compiler)) = (callee.kind, &self.resolver) =>
            {
                let resolved = compiler.resolve(ImportKind::Function, name);
                self.put_if(resolved.fallback.is_none(), "\\").put(resolved.name).arguments(arguments)
            }
            ExprKind::Call { callee, arguments } => self.expression(callee).arguments(arguments),
            ExprKind::MethodCall { object, name, arguments, nullsafe } => {
                self.expression(object).put(arrow(nullsafe)).member(name).arguments(arguments)
            }
            ExprKind::StaticCall { class, name, arguments } => {
                self.expression(class).put("::").member(name).arguments(arguments)
            }
            ExprKind::New { class, arguments } => match class.kind {
                ExprKind::AnonymousClass(class) => self.put("new ").anonymous_class(class, arguments),
                _ => self.put("new ").expression(class).arguments(arguments),
            },
            ExprKind::Assign { target, value } => self.expression(target).put(" = ").operand(value, ASSIGNMENT),
            ExprKind::AssignReference { target, source } => self.expression(target).put(" =& ").expression(source),
            ExprKind::Compound { operator, target, value } => {
                self.expression(target).put(" ").put(layout(operator).0).put("= ").operand(value, ASSIGNMENT)
            }
            ExprKind::Step(step, target) => {
                self.expression(target).put(if step == Step::PostIncrement { "++" } else { "--" })
            }
            ExprKind::Binary { operator, left, right } => {
                let (symbol, _, least_left, least_right) = layout(operator);
                self.operand(left, least_left).put(" ").put(symbol).put(" ").operand(right, least_right)
            }
            ExprKind::Ternary { condition, then, otherwise } => {
                self.operand(condition, TERNARY)
                    .put(" ?")
                    .each(then, "", |printer, then| printer.put(" ").operand(then, TERNARY + 1).put(" "));
                self.put(": ").operand(otherwise, TERNARY + 1)
            }
            ExprKind::Instanceof { value, class } => self.expression(value).put(" instanceof ").expression(class),
            ExprKind::Isset(operand) => self.put("isset(").expression(operand).put(")"),
            ExprKind::Empty(operand) => self.put("empty(").expression(operand).put(")"),
            ExprKind::Include(kind, operand) => self.put(include(kind).keyword()).put("(").expression(operand).put(")"),
            ExprKind::Yield { key, value } => {
                self.put("yield ").optional("", key).put_if(key.is_some(), " => ").optional("", value)
            }
            ExprKind::Closure(closure) => self.closure(closure),
            ExprKind::Match { subject, arms } => self.put("match (").expression(subject).put(")").braces(|printer| {
                printer.each(arms, "", |printer, arm| {
                    printer.margin().put_if(arm.conditions.is_empty(), "default").expressions(arm.conditions);
                    printer.put(" => ").expression(arm.value).put(",\n")
                })
            }),
            _ => unreachable!("prefix operators and anonymous classes are printed above"),
        }
    }

    pub(super) fn arguments(&mut self, arguments: &Arguments<'a>) -> &mut Self {
        self.put("(").put_if(arguments.makes_closure, "...").each(arguments.list, ", ", |printer, argument| {
            printer.each(argument.name, "", |printer, name| printer.put(name).put(": "));
            printer.put_if(argument.spread, "...").expression(argument.value)
        });
        self.put(")")
    }

    fn element(&mut self, element: &Option<Element<'a>>) -> &mut Self {
        let Some(element) = element else { return self };
        self.optional("", element.key).put_if(element.key.is_some(), " => ");
        self.put_if(element.by_reference, "&").put_if(element.spread, "...").expression(element.value)
    }

    /// The name of a member or variable.
    fn member(&mut self, name: ExprRef<'a>) -> &mut Self {
        match name.kind {
            ExprKind::String(text) if is_plain_name(text) => self.put(text),
            ExprKind::Variable(_) | ExprKind::DynamicVariable(_) => self.expression(name),
            _ => self.put("{").expression(name).put("}"),
        }
    }

    fn value(&mut self, value: &Value) -> &mut Self {
        match value.view() {
            View::Bool(flag) => self.put(flag.to_string()),
            View::Int(int) => self.put(int.to_string()),
            View::Float(float) => {
                self.put(hathi_ops::format_float(float, hathi_ops::SHORTEST).with_fraction().to_string())
            }
            View::Str(text) => self.single_quoted(text),
            View::Array(array) => {
                self.put("[").each(array.iter(), ", ", |printer, (key, value)| {
                    if !array.is_list() {
                        printer.value(&key.into()).put(" => ");
                    }
                    printer.nested(|printer| printer.value(&value))
                });
                self.put("]")
            }
            _ => self.put("null"),
        }
    }

    fn single_quoted(&mut self, text: &[u8]) -> &mut Self {
        self.put("'")
            .each(text, "", |printer, &byte| printer.put_if(matches!(byte, b'\'' | b'\\'), "\\").put([byte]))
            .put("'")
    }

    fn interpolated(&mut self, parts: &[ExprRef<'a>], quote: u8) -> &mut Self {
        self.put([quote]);
        for (index, part) in parts.iter().enumerate() {
            let next = parts.get(index + 1).and_then(|next| next.as_string()?.first().copied());
            match part.kind {
                ExprKind::String(text) => self.each(text, "", |printer, &byte| printer.escaped(byte, quote)),
                ExprKind::Variable(_) if !next.is_some_and(|byte| continues_name(byte) || byte == b'[') => {
                    self.expression(part)
                }
                _ => self.put("{").expression(part).put("}"),
            };
        }
        self.put([quote])
    }

    fn escaped(&mut self, byte: u8, quote: u8) -> &mut Self {
        match byte {
            b'\n' => self.put("\\n"),
            b'\r' => self.put("\\r"),
            b'\t' => self.put("\\t"),
            0x0b => self.put("\\v"),
            0x0c => self.put("\\f"),
            0x1b => self.put("\\e"),
            ..b' ' => self.put(format!("\\{byte:03o}")),
            _ => self.put_if(byte == quote || matches!(byte, b'$' | b'\\'), "\\").put([byte]),
        }
    }
}

fn magic_name(magic: Magic) -> String {
    format!("__{magic:?}__").to_uppercase()
}
