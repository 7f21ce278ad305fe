//! `try`, `catch` and `finally`.
//!
//! A `finally` block is compiled once. Each way into it fills three temporaries, which say how to go on afterwards.

use hathi_bytecode::{ClassExpr, Comparison, Dst, Handler, HandlerKind, Label, Op, Operand, Temp};
use hathi_heap::Value;
use hathi_syntax::tree::{Block, Catch, Stmt, Try};

use super::exit::{Exit, RegionKind};
use crate::Result;
use crate::compiler::Compiler;
use crate::names::relative_class;

#[derive(Clone, Copy)]
pub(super) struct Finally {
    start: Label,
    /// What is being thrown, or false.
    exception: Temp,
    /// The index of the exit to go on with, or null.
    route: Temp,
    /// What is being returned, or null.
    result: Temp,
}

impl<'a> Compiler<'a> {
    pub(super) fn try_statement(&mut self, statement: &Stmt, parts: &Try<'a>) -> Result {
        self.function.try_starts.push((self.function.regions.len(), self.code.bound_label()));
        self.protect(statement, parts)?;
        self.function.try_starts.pop();
        Ok(())
    }

    fn protect(&mut self, statement: &Stmt, parts: &Try<'a>) -> Result {
        let Some(block) = parts.finally else {
            if parts.catches.is_empty() {
                fail!(self, "Cannot use try without catch or finally");
            }
            return self.try_catch(parts.body, parts.catches);
        };
        let finally = Finally {
            start: self.code.label(),
            exception: self.code.temp(),
            route: self.code.temp(),
            result: self.code.temp(),
        };
        let start = self.code.here();
        let protected = RegionKind::Protected { finally, exits: Vec::new() };
        let protected =
            self.in_region(statement, protected, |compiler| compiler.try_catch(parts.body, parts.catches))?;
        let RegionKind::Protected { exits, .. } = protected else { unreachable!("a region keeps its kind") };
        let null = self.constant(Value::NULL);
        self.enter_finally(finally, None, null);

        let target = self.code.here();
        self.code.handlers.push(Handler {
            kind: HandlerKind::Finally,
            range: start..target,
            temp: finally.exception,
            target,
        });
        self.copy(Dst::Temp(finally.route), null);
        self.copy(Dst::Temp(finally.result), null);
        self.code.bind(finally.start);
        let start = self.code.here();
        self.in_region(statement, RegionKind::Finally(finally), |compiler| compiler.block(block))?;
        let range = start..self.code.here();
        if !range.is_empty() {
            self.code.handlers.push(Handler {
                kind: HandlerKind::InsideFinally,
                range,
                temp: finally.exception,
                target: start,
            });
        }
        self.resume_after(finally, &exits);
        Ok(())
    }

    pub(super) fn enter_finally(&mut self, finally: Finally, route: Option<usize>, result: Operand) {
        let dst = Dst::Temp(finally.result);
        self.emit(if matches!(result, Operand::Temp(_)) {
            Op::Move { dst, src: result }
        } else {
            Op::Copy { dst, src: result }
        });
        self.load(Dst::Temp(finally.exception), false);
        self.load(Dst::Temp(finally.route), route.map(|route| route as i64));
        self.emit(Op::Jump { target: finally.start });
    }

    /// Drops what was to happen after a `finally` block.
    pub(super) fn abandon(&mut self, finally: Finally) {
        for temp in [finally.result, finally.route, finally.exception] {
            self.discard(temp);
        }
    }

    fn jump_unless_identical(&mut self, temp: Temp, value: Value) -> Label {
        let (right, target) = (self.constant(value), self.code.label());
        self.emit(Op::JumpCompare {
            test: Comparison::Identical,
            when: false,
            left: Operand::Peek(temp),
            right,
            target,
        });
        target
    }

    fn resume_after(&mut self, finally: Finally, exits: &[Exit]) {
        for (route, &exit) in (0..).zip(exits) {
            let other = self.jump_unless_identical(finally.route, Value::from(route as i64));
            self.discard(finally.route);
            self.discard(finally.exception);
            let mut result = Operand::Temp(finally.result);
            if exit != Exit::Return {
                self.discard(finally.result);
                result = self.constant(Value::NULL);
            } else if self.checks_returned_reference() {
                // The block may have changed what the reference holds.
                self.emit(Op::CheckReturn { dst: hathi_bytecode::Dst::Temp(finally.result), src: result });
            }
            self.leave(exit, result);
            self.code.bind(other);
        }
        self.discard(finally.result);
        self.discard(finally.route);
        let throwing = self.jump_unless_identical(finally.exception, Value::FALSE);
        self.discard(finally.exception);
        let end = self.code.label();
        self.emit(Op::Jump { target: end });
        self.code.bind(throwing);
        self.emit(Op::Rethrow { src: Operand::Temp(finally.exception) });
        self.code.bind(end);
    }

    fn try_catch(&mut self, body: Block<'a>, catches: &[Catch<'a>]) -> Result {
        let start = self.code.here();
        self.block(body)?;
        if catches.is_empty() {
            return Ok(());
        }
        let (end, exception) = (self.code.label(), self.code.top());
        self.emit(Op::Jump { target: end });
        let target = self.code.here();
        self.code.handlers.push(Handler { kind: HandlerKind::Catch, range: start..target, temp: exception, target });
        for catch in catches {
            self.line = catch.line;
            let (caught, next) = (self.code.label(), self.code.label());
            self.code.set_top(exception.next());
            let fits = self.code.top();
            for &name in catch.classes {
                let name = self.class_name(name)?;
                if relative_class(name).is_some() {
                    fail!(self, "Bad class name in the catch statement");
                }
                let class = ClassExpr::Named(self.name_constant(name));
                self.emit(Op::InstanceOf { dst: Dst::Temp(fits), src: Operand::Peek(exception), class });
                self.emit(Op::JumpIf { src: Operand::Temp(fits), when: true, target: caught });
            }
            self.emit(Op::Jump { target: next });
            self.code.bind(caught);
            let dst = match catch.variable {
                Some(b"this") => fail!(self, "Cannot re-assign $this"),
                Some(name) => Dst::Local(self.code.local(name)),
                None => Dst::Discard,
            };
            self.copy(dst, Operand::Temp(exception));
            self.code.set_top(exception);
            self.block(catch.body)?;
            self.emit(Op::Jump { target: end });
            self.code.bind(next);
        }
        self.emit(Op::Rethrow { src: Operand::Temp(exception) });
        self.code.bind(end);
        Ok(())
    }
}
