//! Constant folding. An expression folds only if evaluating it would neither warn nor throw.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use hathi_bytecode::{BinaryOp, ClassExpr, FunctionKind};
use hathi_heap::{Array, Key, Value, View};
use hathi_ops::{Number, bitwise_strings, identical, to_bool};
use hathi_syntax::tree::{
    ArraySyntax, Binary, Cast, ClassKind, Element, ExprKind, ExprRef, ImportKind, Magic, Name, Unary,
};

use crate::compiler::Compiler;
use crate::expression::arithmetic;
use crate::names::{is_named, relative_class};

/// Failures are remembered from this depth on.
const DEEP: u32 = 32;

/// `true`, `false` and `null`, in any case.
pub(crate) fn keyword_constant(name: &[u8]) -> Option<Value> {
    [("null", Value::NULL), ("true", Value::TRUE), ("false", Value::FALSE)]
        .into_iter()
        .find_map(|(word, value)| is_named(name, word).then_some(value))
}

/// The text of a value, unless it depends on a setting.
fn text(value: &Value) -> Option<Vec<u8>> {
    match value.view() {
        View::Str(text) => Some(text.to_vec()),
        View::Int(int) => Some(int.to_string().into()),
        View::Bool(true) => Some(b"1".into()),
        View::Bool(false) | View::Null => Some(Vec::new()),
        _ => None,
    }
}

pub(crate) fn key(value: &Value) -> Option<Key> {
    match value.view() {
        View::Int(int) => Some(Key::Int(int)),
        View::Bool(flag) => Some(Key::Int(flag.into())),
        View::Str(text) => Some(Key::normalized(text.clone())),
        _ => None,
    }
}

fn binary(operator: Binary, left: &Value, right: &Value) -> Option<Value> {
    let order = || Some(Number::of(left)?.compare(Number::of(right)?));
    let reverse_order = || Some(Number::of(right)?.compare(Number::of(left)?));
    Some(match (operator, arithmetic(operator)) {
        (_, Some(BinaryOp::Concat)) => [text(left)?, text(right)?].concat().into(),
        (_, Some(op)) => match (left.as_str(), right.as_str()) {
            (Some(left), Some(right)) => bitwise_strings(op, left, right)?.into(),
            _ => op.on_numbers(Number::of(left)?, Number::of(right)?)?.into(),
        },
        (Binary::Identical, _) => identical(left, right)?.into(),
        (Binary::NotIdentical, _) => (!identical(left, right)?).into(),
        (Binary::Xor, _) => (to_bool(left) != to_bool(right)).into(),
        (Binary::Equal, _) => order()?.is_eq().into(),
        (Binary::NotEqual, _) => order()?.is_ne().into(),
        (Binary::Less, _) => order()?.is_lt().into(),
        (Binary::LessOrEqual, _) => order()?.is_le().into(),
        (Binary::Greater, _) => reverse_order()?.is_lt().into(),
        (Binary::GreaterOrEqual, _) => reverse_order()?.is_le().into(),
        (Binary::Spaceship, _) => (order()? as i64).into(),
        _ => return None,
    })
}

/// Converting NAN to anything but a number warns.
fn truth(value: &Value) -> Option<bool> {
    (!value.as_float().is_some_and(f64::is_nan)).then(|| to_bool(value))
}

impl<'a> Compiler<'a> {
    #[inline]
    pub fn fold(&mut self, expr: ExprRef<'a>) -> Option<Value> {
        match expr.kind {
            ExprKind::Int(int) => Some(int.into()),
            ExprKind::Float(float) => Some(float.into()),
            ExprKind::String(text) => Some(self.string(text).into()),
            ExprKind::Constant(name) => self.fold_constant(name),
            ExprKind::Magic(magic) => self.fold_magic(magic, expr.line),
            ExprKind::ClassName(class) => self.known_class_name(class).map(|name| self.string(name).into()),
            ExprKind::ClassConstant { class, name } => self.fold_class_constant(class, name.as_string()?),
            ExprKind::Array(..)
            | ExprKind::Binary { .. }
            | ExprKind::Unary(..)
            | ExprKind::Cast(..)
            | ExprKind::Ternary { .. }
            | ExprKind::Index { .. } => {
                let is_deep = self.depth >= DEEP;
                if !self.unfoldable.is_empty() && self.unfoldable.contains(&std::ptr::from_ref(expr)) {
                    return None;
                }
                let value = self.nested(|compiler| compiler.fold_operation(expr));
                if value.is_none() && is_deep && !self.keeps_constant_names {
                    self.unfoldable.insert(expr);
                }
                value
            }
            _ => None,
        }
    }

    pub fn fold_truth(&mut self, expr: ExprRef<'a>) -> Option<bool> {
        truth(&self.fold(expr)?)
    }

    fn fold_operation(&mut self, expr: ExprRef<'a>) -> Option<Value> {
        Some(match expr.kind {
            ExprKind::Array(elements, syntax) if syntax != ArraySyntax::List => self.fold_array(elements)?.into(),
            ExprKind::Binary { operator: Binary::And, left, right } => {
                (self.fold_truth(left)? && self.fold_truth(right)?).into()
            }
            ExprKind::Binary { operator: Binary::Or, left, right } => {
                (self.fold_truth(left)? || self.fold_truth(right)?).into()
            }
            ExprKind::Binary { operator: Binary::Coalesce, left, right } => {
                let left = self.fold(left)?;
                if left.is_null() { self.fold(right)? } else { left }
            }
            ExprKind::Binary { operator, left, right } => binary(operator, &self.fold(left)?, &self.fold(right)?)?,
            ExprKind::Unary(Unary::Not, operand) => (!self.fold_truth(operand)?).into(),
            ExprKind::Unary(Unary::Plus, operand) => Number::of(&self.fold(operand)?)?.into(),
            ExprKind::Unary(Unary::Minus, operand) => (Number::of(&self.fold(operand)?)? * Number::Int(-1)).into(),
            ExprKind::Unary(Unary::BitNot, operand) => (!self.fold(operand)?.as_int()?).into(),
            ExprKind::Cast(Cast::Bool, operand) => self.fold_truth(operand)?.into(),
            ExprKind::Cast(Cast::Float, operand) => Number::of(&self.fold(operand)?)?.to_float().into(),
            ExprKind::Cast(Cast::String, operand) => text(&self.fold(operand)?)?.into(),
            // A chain without parentheses is an error, which folding must not hide.
            ExprKind::Ternary { condition, .. }
                if matches!(condition.kind, ExprKind::Ternary { .. }) && !condition.parenthesized =>
            {
                return None;
            }
            ExprKind::Ternary { condition, then, otherwise } => {
                let chosen = if self.fold_truth(condition)? { then.unwrap_or(condition) } else { otherwise };
                let other = if std::ptr::eq(chosen, otherwise) { then.unwrap_or(condition) } else { otherwise };
                self.fold(other)?;
                self.fold(chosen)?
            }
            ExprKind::Index { base, key: Some(index) } => {
                let base = self.fold(base)?;
                base.as_array()?.get(&key(&self.fold(index)?)?)?.to_value()
            }
            _ => return None,
        })
    }

    fn fold_array(&mut self, elements: &'a [Option<Element<'a>>]) -> Option<Array> {
        let mut array = Array::new();
        for element in elements {
            let element = element.filter(|element| !element.by_reference)?;
            let value = self.fold(element.value)?;
            if element.spread {
                for (key, value) in value.as_array()?.iter() {
                    match key {
                        Key::Int(_) => array.push(value.to_value()).then_some(())?,
                        key => array.set(key, value.to_value()),
                    }
                }
            } else if let Some(index) = element.key {
                array.set(key(&self.fold(index)?)?, value);
            } else {
                array.push(value).then_some(())?;
            }
        }
        Some(array)
    }

    fn fold_constant(&mut self, name: Name<'a>) -> Option<Value> {
        if let Some(value) = keyword_constant(name.text).filter(|_| name.kind != hathi_syntax::tree::NameKind::Relative)
        {
            return Some(value);
        }
        let resolved = self.resolve(ImportKind::Constant, name);
        if resolved.fallback.unwrap_or(resolved.name) == b"__COMPILER_HALT_OFFSET__" {
            return self.file.halt_offset.map(|offset| (offset as i64).into());
        }
        keyword_constant(resolved.name)
            .or_else(|| if self.keeps_constant_names { None } else { self.environment.constant(resolved.name) })
    }

    /// The name of the class that `class` stands for, if that is certain.
    fn known_class_name(&self, class: ExprRef<'a>) -> Option<&'a [u8]> {
        let ExprKind::Name(name) = class.kind else { return class.as_string() };
        let name = self.class_name(name).ok()?;
        relative_class(name).map_or(Some(name), |class| self.relative_class_name(class).ok()?)
    }

    /// A constant that the class being compiled has already declared.
    fn fold_class_constant(&mut self, class: ExprRef<'a>, name: &[u8]) -> Option<Value> {
        let ExprKind::Name(class) = class.kind else { return None };
        let context = self.class.as_ref().filter(|_| !self.keeps_constant_names && self.is_scope_known())?;
        let value = context.known_constants.get(name)?;
        let class = self.class_name(class).ok()?;
        (relative_class(class) == Some(ClassExpr::SelfClass) || class.eq_ignore_ascii_case(context.name))
            .then(|| value.clone())
    }

    fn fold_magic(&mut self, magic: Magic, line: u32) -> Option<Value> {
        let function = &self.function;
        let text: &[u8] = match (magic, &self.class) {
            (Magic::Line, _) => return Some(i64::from(line).into()),
            (Magic::File, _) => &self.options.file,
            (Magic::Dir, _) => match Path::new(std::ffi::OsStr::from_bytes(&self.options.file)).parent() {
                Some(parent) if parent != Path::new("") => &self.options.file[..parent.as_os_str().len()],
                _ => self.join(&[std::env::current_dir().unwrap_or_default().as_os_str().as_bytes()]),
            },
            (Magic::Namespace, _) => self.names.namespace,
            (Magic::Class, Some(class)) if class.tree.kind == ClassKind::Trait => return None,
            (Magic::Class, Some(class)) => class.name,
            (Magic::Trait, Some(class)) if class.tree.kind == ClassKind::Trait => class.name,
            (Magic::Class | Magic::Trait, _) => b"",
            (Magic::Method, Some(class))
                if function.kind != FunctionKind::Closure && !function.can_be_rebound && !function.name.is_empty() =>
            {
                self.join(&[class.name, b"::", function.name])
            }
            (Magic::Function | Magic::Method, _) => function.name,
            (Magic::Property, _) => function.property.unwrap_or_default(),
        };
        Some(self.string(text).into())
    }
}
