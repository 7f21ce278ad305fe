//! Conditions as jumps, and the operators that evaluate only one side.

use hathi_bytecode::{Dst, Fetch, Label, Op, Operand, Temp};
use hathi_syntax::tree::{Binary, ExprKind, ExprRef, Unary};

use crate::Result;
use crate::compiler::Compiler;

impl<'a> Compiler<'a> {
    /// Jumps to `target` if the truth of `condition` is `when`.
    pub fn branch(&mut self, condition: ExprRef<'a>, when: bool, target: Label) -> Result {
        self.line = condition.line;
        if let Some(truth) = self.fold_truth(condition) {
            if truth == when {
                self.emit(Op::Jump { target });
            }
            return Ok(());
        }
        let mark = self.code.top();
        self.nested(|compiler| compiler.test(condition, when, target))?;
        self.code.set_top(mark);
        Ok(())
    }

    fn test(&mut self, condition: ExprRef<'a>, when: bool, target: Label) -> Result {
        match condition.kind {
            ExprKind::Unary(Unary::Not, operand) => return self.branch(operand, !when, target),
            ExprKind::Binary { operator: operator @ (Binary::And | Binary::Or), left, right } => {
                let decisive = operator == Binary::Or;
                let after = self.code.label();
                self.branch(left, decisive, if decisive == when { target } else { after })?;
                self.branch(right, when, target)?;
                self.code.bind(after);
                return Ok(());
            }
            ExprKind::Binary { operator, left, right } => {
                if matches!(operator, Binary::Identical | Binary::NotIdentical)
                    && let Some(other) = self.other_than_null(left, right)
                {
                    let src = self.operand(other)?;
                    self.emit(Op::JumpIfNull { src, when: when == (operator == Binary::Identical), target });
                    return Ok(());
                }
                if let Some((test, left, right)) = self.comparison(operator, left, right)? {
                    self.emit(Op::JumpCompare { test, when, left, right, target });
                    return Ok(());
                }
            }
            _ => {}
        }
        let src = self.operand(condition)?;
        self.emit(Op::JumpIf { src, when, target });
        Ok(())
    }

    /// If one side is `null`, the other.
    fn other_than_null(&mut self, left: ExprRef<'a>, right: ExprRef<'a>) -> Option<ExprRef<'a>> {
        let mut is_null = |side: ExprRef<'a>| {
            matches!(side.kind, ExprKind::Constant(_)) && self.fold(side).is_some_and(|value| value.is_null())
        };
        if is_null(right) { Some(left) } else { is_null(left).then_some(right) }
    }

    /// The value of `&&` or `||`.
    pub(super) fn logical(&mut self, expr: ExprRef<'a>, dst: Dst) -> Result {
        let (otherwise, end) = (self.code.label(), self.code.label());
        self.test(expr, false, otherwise)?;
        if dst != Dst::Discard {
            self.load(dst, true);
            self.emit(Op::Jump { target: end });
        }
        self.code.bind(otherwise);
        self.load(dst, false);
        self.code.bind(end);
        Ok(())
    }

    pub(super) fn ternary(
        &mut self,
        condition: ExprRef<'a>,
        then: Option<ExprRef<'a>>,
        otherwise: ExprRef<'a>,
        dst: Dst,
    ) -> Result {
        if let ExprKind::Ternary { then: inner, .. } = condition.kind
            && !condition.parenthesized
            && (inner.is_some() || then.is_some())
        {
            let (first, second) = match (inner, then) {
                (Some(_), Some(_)) => ("? b : c", "? d : e"),
                (Some(_), None) => ("? b : c", "?: d"),
                _ => ("?: b", "? c : d"),
            };
            let (start, middle) = first.split_at(first.len() - 1);
            fail!(
                self,
                "Unparenthesized `a {first} {second}` is not supported. Use either `(a {first}) {second}` or `a {start}({middle} {second})`"
            );
        }
        let Some(then) = then else {
            let value = self.temp_operand(condition)?;
            let keep = |src, target| Op::JumpIf { src, when: true, target };
            return self.keep_or_replace(value, keep, otherwise, dst);
        };
        let (second, end) = (self.code.label(), self.code.label());
        self.branch(condition, false, second)?;
        self.used_value(then, dst)?;
        self.emit(Op::Jump { target: end });
        self.code.bind(second);
        self.used_value(otherwise, dst)?;
        self.code.bind(end);
        Ok(())
    }

    /// Computes a value that counts as used even if the enclosing expression's is not.
    pub fn used_value(&mut self, expr: ExprRef<'a>, dst: Dst) -> Result {
        if dst != Dst::Discard || !expr.is_call() {
            return self.compute(expr, dst);
        }
        let value = self.code.top();
        self.compute(expr, Dst::Temp(value))?;
        self.discard(value);
        Ok(())
    }

    pub(super) fn coalesce(&mut self, left: ExprRef<'a>, right: ExprRef<'a>, dst: Dst) -> Result {
        let value = if left.is_variable() {
            self.in_temp(|compiler, dst| compiler.fetch(left, Fetch::Quiet, dst))?
        } else {
            self.temp_operand(left)?
        };
        self.keep_or_replace(value, |src, target| Op::JumpIfNull { src, when: false, target }, right, dst)
    }

    /// Gives `temp`, the highest temporary, if the jump `keep` is taken, and else `replacement`.
    fn keep_or_replace(
        &mut self,
        temp: Temp,
        keep: impl FnOnce(Operand, Label) -> Op,
        replacement: ExprRef<'a>,
        dst: Dst,
    ) -> Result {
        let end = self.code.label();
        self.emit(keep(Operand::Peek(temp), end));
        self.discard(temp);
        self.code.set_top(temp);
        self.compute(replacement, Dst::Temp(temp))?;
        self.code.bind(end);
        self.copy(dst, Operand::Temp(temp));
        Ok(())
    }
}
