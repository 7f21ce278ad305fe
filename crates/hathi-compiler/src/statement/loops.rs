//! Loops, which test at the bottom.

use hathi_bytecode::{Dst, Label, Op, Operand};
use hathi_syntax::tree::{Block, ExprKind, ExprRef, Foreach, Stmt};

use super::exit::{Held, RegionKind};
use crate::Result;
use crate::compiler::Compiler;
use crate::expression::{is_assignable, is_reference_pattern};

impl<'a> Compiler<'a> {
    /// Compiles a loop's body, binds the label of `continue` after it, and gives that of `break`.
    fn loop_body(&mut self, statement: &Stmt, held: Held, body: Block<'a>) -> Result<Label> {
        let (end, next) = (self.code.label(), self.code.label());
        self.in_region(statement, RegionKind::Loop { held, end, next: Some(next) }, |compiler| compiler.block(body))?;
        self.code.bind(next);
        Ok(end)
    }

    /// `while` and `for`. The last of `conditions` decides, and none means for ever.
    pub(super) fn while_loop(
        &mut self,
        statement: &Stmt,
        conditions: &[ExprRef<'a>],
        steps: &[ExprRef<'a>],
        body: Block<'a>,
    ) -> Result {
        let test = self.code.label();
        if !conditions.is_empty() {
            self.emit(Op::Jump { target: test });
        }
        let start = self.code.bound_label();
        let end = self.loop_body(statement, Held::Nothing, body)?;
        self.discarded(steps)?;
        self.code.bind(test);
        match conditions.split_last() {
            Some((last, others)) => {
                self.discarded(others)?;
                self.branch(last, true, start)?;
            }
            None => self.emit(Op::Jump { target: start }),
        }
        self.code.bind(end);
        Ok(())
    }

    pub(super) fn do_while(&mut self, statement: &Stmt, body: Block<'a>, condition: ExprRef<'a>) -> Result {
        let start = self.code.bound_label();
        let end = self.loop_body(statement, Held::Nothing, body)?;
        self.branch(condition, true, start)?;
        self.code.bind(end);
        Ok(())
    }

    pub(super) fn foreach(&mut self, statement: &Stmt, foreach: &Foreach<'a>) -> Result {
        if foreach.key_by_reference {
            fail!(self, "Key element cannot be a reference");
        }
        if foreach.key.is_some_and(|key| matches!(key.kind, ExprKind::Array(..))) {
            fail!(self, "Cannot use list as key element");
        }
        let by_reference = foreach.by_reference || is_reference_pattern(foreach.value);
        let (iterator, subject) = (self.code.top(), foreach.subject);
        let src = match by_reference {
            true if is_assignable(subject) => Operand::Temp(self.reference(subject)?),
            true => Operand::Temp(self.temp_operand(subject)?),
            false => self.operand(subject)?,
        };
        self.line = subject.line;
        self.emit(Op::IterStart { iterator, src, by_reference });
        let free = iterator.next().next();
        self.code.set_top(free);
        let fetch = self.code.label();
        self.emit(Op::Jump { target: fetch });

        let body = self.code.bound_label();
        let value = match self.as_local(foreach.value) {
            Some(local) if !by_reference => Dst::Local(local),
            _ => Dst::Temp(self.code.temp()),
        };
        let key = match (foreach.key.map(|key| self.as_local(key)), value) {
            (None, _) => Dst::Discard,
            (Some(Some(local)), Dst::Local(_)) => Dst::Local(local),
            _ => Dst::Temp(self.code.temp()),
        };
        if let Dst::Temp(value) = value {
            self.store(foreach.value, value, by_reference)?;
        }
        if let (Dst::Temp(key), Some(target)) = (key, foreach.key) {
            self.store(target, key, false)?;
        }
        self.code.set_top(free);
        let end = self.loop_body(statement, Held::Iterator(iterator), foreach.body)?;

        self.code.bind(fetch);
        self.line = subject.line;
        self.emit(Op::IterNext { iterator, value, key, by_reference, body });
        self.code.bind(end);
        self.emit(Op::IterEnd { iterator });
        Ok(())
    }
}
