//! `switch` and `match`.

use hathi_bytecode::{Comparison, Dst, Label, Op, Operand, SwitchTable, TypeMask};
use hathi_heap::{Array, Key, Value};
use hathi_syntax::Severity;
use hathi_syntax::tree::{Arm, Case, ExprRef, Stmt};

use super::exit::{Held, RegionKind};
use crate::Result;
use crate::compiler::Compiler;
use crate::expression::{evident_type, peek};

/// Fewer cases are compared one by one.
const FEWEST_TABLE_CASES: usize = 3;

/// The jumps to the cases, whose table is filled in once the cases have their positions.
struct Dispatch {
    table: Option<(Label, Vec<(Key, Label)>)>,
    otherwise: Label,
}

impl<'a> Compiler<'a> {
    /// The cases as keys, if they are all integers or all strings that are not numeric.
    fn table_keys(&mut self, cases: &[(ExprRef<'a>, Label)]) -> Option<Vec<(Key, Label)>> {
        let key = |value: Value| match value.as_int() {
            Some(int) => Some(Key::Int(int)),
            None => value.into_str().filter(|text| hathi_ops::numeric(text).is_none()).map(Key::Str),
        };
        let keys: Vec<_> =
            cases.iter().map(|&(case, label)| Some((key(self.fold(case)?)?, label))).collect::<Option<_>>()?;
        let integers = keys.iter().filter(|(key, _)| matches!(key, Key::Int(_))).count();
        (keys.len() >= FEWEST_TABLE_CASES && (integers == 0 || integers == keys.len())).then_some(keys)
    }

    /// Jumps to the first case that `subject` passes `test` with, leaving `subject` live.
    fn dispatch(
        &mut self,
        subject: ExprRef<'a>,
        value: Operand,
        test: Comparison,
        cases: &[(ExprRef<'a>, Label)],
        otherwise: Label,
    ) -> Result<Dispatch> {
        let table = self.table_keys(cases).map(|keys| (self.code.here(), keys));
        if let Some((_, keys)) = &table {
            let table = SwitchTable { cases: Array::new(), is_strings: matches!(keys[0].0, Key::Str(_)), otherwise };
            self.emit(Op::Switch { src: peek(value), table: Box::new(table) });
        }
        let is_true = self.fold(subject).is_some_and(|subject| subject.as_bool() == Some(true));
        let mark = self.code.top();
        for &(case, target) in cases {
            if is_true && (test == Comparison::Equal || evident_type(case) == Some(TypeMask::BOOL)) {
                self.branch(case, true, target)?;
            } else {
                let right = self.operand(case)?;
                self.emit(Op::JumpCompare { test, when: true, left: peek(value), right, target });
                self.code.set_top(mark);
            }
            // A value that the table does not take is identical to no case. One comparison warns if it is undefined.
            if table.is_some() && test == Comparison::Identical {
                break;
            }
        }
        self.emit(Op::Jump { target: otherwise });
        Ok(Dispatch { table, otherwise })
    }

    fn fill_table(&mut self, dispatch: Dispatch) {
        let Some((position, keys)) = dispatch.table else { return };
        let mut cases = Array::new();
        // Of equal cases, the first counts.
        for (key, label) in keys.into_iter().rev() {
            cases.set(key, Value::from(i64::from(self.code.position(label).0)));
        }
        let otherwise = self.code.position(dispatch.otherwise);
        if let Op::Switch { table, .. } = self.code.op_mut(position) {
            (table.cases, table.otherwise) = (cases, otherwise);
        }
    }

    pub(super) fn switch(&mut self, statement: &Stmt, subject: ExprRef<'a>, cases: &'a [Case<'a>]) -> Result {
        let value = self.operand(subject)?;
        let end = self.code.label();
        let labels: Vec<_> = cases.iter().map(|_| self.code.label()).collect();
        let (mut tests, mut default) = (Vec::new(), None);
        for (case, &label) in cases.iter().zip(&labels) {
            self.line = case.line;
            if case.ends_in_semicolon {
                self.warn(
                    Severity::Deprecated,
                    "Case statements followed by a semicolon (;) are deprecated, use a colon (:) instead",
                );
            }
            match case.value {
                Some(value) => tests.push((value, label)),
                None if default.replace(label).is_some() => {
                    fail!(self, "Switch statements may only contain one default clause")
                }
                None => {}
            }
        }
        self.line = subject.line;
        let dispatch = self.dispatch(subject, value, Comparison::Equal, &tests, default.unwrap_or(end))?;
        let held = if let Operand::Temp(temp) = value { Held::Value(temp) } else { Held::Nothing };
        self.in_region(statement, RegionKind::Loop { held, end, next: None }, |compiler| {
            cases.iter().zip(labels).try_for_each(|(case, label)| {
                compiler.code.bind(label);
                compiler.block(case.body)
            })
        })?;
        self.code.bind(end);
        self.release(held);
        self.fill_table(dispatch);
        Ok(())
    }

    pub fn match_expression(&mut self, subject: ExprRef<'a>, arms: &'a [Arm<'a>], dst: Dst) -> Result {
        let mark = self.code.top();
        let value = self.operand(subject)?;
        let labels: Vec<_> = arms.iter().map(|_| self.code.label()).collect();
        let (mut tests, mut default) = (Vec::new(), None);
        for (arm, &label) in arms.iter().zip(&labels) {
            tests.extend(arm.conditions.iter().map(|&condition| (condition, label)));
            if arm.conditions.is_empty() && default.replace(label).is_some() {
                self.line = arm.line;
                fail!(self, "Match expressions may only contain one default arm");
            }
        }
        let (unmatched, end) = (self.code.label(), self.code.label());
        let dispatch = self.dispatch(subject, value, Comparison::Identical, &tests, default.unwrap_or(unmatched))?;
        if default.is_none() {
            self.code.bind(unmatched);
            self.line = subject.line;
            let mut src = value;
            // An undefined variable has had its warning.
            if matches!(value, Operand::Local(_)) && !tests.is_empty() {
                self.emit(Op::GetLocal { mode: hathi_bytecode::Fetch::Quiet, dst: Dst::Temp(mark), src });
                src = Operand::Temp(mark);
            }
            self.emit(Op::NoMatch { src });
        }
        self.code.set_top(mark);
        for (arm, label) in arms.iter().zip(labels) {
            self.code.bind(label);
            if let Operand::Temp(temp) = value {
                self.discard(temp);
            }
            self.used_value(arm.value, dst)?;
            self.emit(Op::Jump { target: end });
        }
        self.code.bind(end);
        self.fill_table(dispatch);
        Ok(())
    }
}
