//! `break`, `continue` and `return`, and what a jump does on its way out of the statements around it.

use hathi_bytecode::{Dst, FunctionKind, Label, Op, Operand, Temp, TypeMask};
use hathi_heap::Value;
use hathi_syntax::Severity;
use hathi_syntax::tree::{ExprKind, ExprRef, Stmt};

use super::protection::Finally;
use crate::Result;
use crate::compiler::Compiler;
use crate::declaration::mask_of;
use crate::expression::{evident_type, is_variable_named};

/// A part of a statement that a jump cannot simply leave.
pub(crate) struct Region {
    /// The statement's address.
    pub(super) id: usize,
    pub(super) kind: RegionKind,
}

pub(super) enum RegionKind {
    /// A loop, or a `switch` if there is no `next` round.
    Loop {
        held: Held,
        end: Label,
        next: Option<Label>,
    },
    /// The body and `catch` clauses of a `try` that has a `finally`, with the jumps that wait for it to run.
    Protected {
        finally: Finally,
        exits: Vec<Exit>,
    },
    Finally(Finally),
}

/// What a loop or `switch` keeps in temporaries.
#[derive(Clone, Copy)]
pub(super) enum Held {
    Nothing,
    Value(Temp),
    Iterator(Temp),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exit {
    Return,
    /// To a label inside the outermost `depth` regions.
    Jump {
        target: Label,
        depth: usize,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Jump {
    Break,
    Continue,
}

pub(super) fn region_id(statement: &Stmt) -> usize {
    std::ptr::from_ref(statement).addr()
}

impl<'a> Compiler<'a> {
    pub(super) fn in_region(
        &mut self,
        statement: &Stmt,
        kind: RegionKind,
        compile: impl FnOnce(&mut Self) -> Result,
    ) -> Result<RegionKind> {
        self.function.regions.push(Region { id: region_id(statement), kind });
        compile(self)?;
        Ok(self.function.regions.pop().expect("pushed above").kind)
    }

    pub(super) fn release(&mut self, held: Held) {
        match held {
            Held::Nothing => {}
            Held::Value(temp) => self.discard(temp),
            Held::Iterator(iterator) => self.emit(Op::IterEnd { iterator }),
        }
    }

    /// Leaves regions up to the first that has a `finally` to run, which then goes on with the exit.
    pub(super) fn leave(&mut self, exit: Exit, value: Operand) {
        let depth = if let Exit::Jump { depth, .. } = exit { depth } else { 0 };
        for index in (depth..self.function.regions.len()).rev() {
            match &mut self.function.regions[index].kind {
                &mut RegionKind::Loop { held, .. } => self.release(held),
                &mut RegionKind::Finally(finally) => self.abandon(finally),
                RegionKind::Protected { finally, exits } => {
                    if !exits.contains(&exit) {
                        exits.push(exit);
                    }
                    let (finally, route) = (*finally, exits.iter().position(|known| *known == exit));
                    return self.enter_finally(finally, route, value);
                }
            }
        }
        self.emit(match exit {
            Exit::Jump { target, .. } => Op::Jump { target },
            Exit::Return if self.returns_by_reference() => Op::ReturnRef { src: value },
            Exit::Return => Op::Return { src: value },
        });
    }

    /// Jumps to a label inside the outermost `depth` regions.
    pub(super) fn jump_out(&mut self, target: Label, depth: usize) -> Result {
        if self.function.regions[depth..].iter().any(|region| matches!(region.kind, RegionKind::Finally(_))) {
            fail!(self, "jump out of a finally block is disallowed");
        }
        let nothing = self.constant(Value::NULL);
        self.leave(Exit::Jump { target, depth }, nothing);
        Ok(())
    }

    pub(super) fn break_or_continue(&mut self, jump: Jump, levels: Option<ExprRef<'a>>) -> Result {
        let word = if jump == Jump::Break { "break" } else { "continue" };
        let levels = match levels.map(|levels| levels.kind) {
            None => 1,
            Some(ExprKind::Int(levels @ 1..)) => levels as usize,
            Some(ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::String(_)) => {
                fail!(self, "'{word}' operator accepts only positive integers")
            }
            Some(_) => fail!(self, "'{word}' operator with non-integer operand is no longer supported"),
        };
        let loops = self.function.regions.iter().enumerate().rev().filter_map(|(index, region)| match region.kind {
            RegionKind::Loop { end, next, .. } => Some((index, end, next)),
            _ => None,
        });
        let count = loops.clone().count();
        let (index, end, next) = match { loops }.nth(levels - 1) {
            Some(found) => found,
            None if count == 0 => fail!(self, "'{word}' not in the 'loop' or 'switch' context"),
            None => fail!(self, "Cannot '{word}' {levels} levels"),
        };
        if jump == Jump::Continue && next.is_none() {
            let written = if levels == 1 { String::new() } else { format!(" {levels}") };
            let hint = if count > levels {
                format!(". Did you mean to use \"continue {}\"?", levels + 1)
            } else {
                String::new()
            };
            self.warn(
                Severity::CompileWarning,
                format!("\"continue{written}\" targeting switch is equivalent to \"break{written}\"{hint}"),
            );
        }
        self.jump_out(next.filter(|_| jump == Jump::Continue).unwrap_or(end), index + 1)
    }

    fn returns_by_reference(&self) -> bool {
        self.function.returns_reference && !self.function.is_generator
    }

    /// The return type that returns are checked against.
    fn checked_return_mask(&self) -> Option<TypeMask> {
        self.function.return_type.as_ref().filter(|_| !self.function.is_generator).map(|ty| ty.mask)
    }

    pub fn return_statement(&mut self, value: Option<ExprRef<'a>>) -> Result {
        let line = self.line;
        let needs_check = self.check_return(value)?;
        let mut src = match value {
            Some(value) if self.returns_by_reference() => self.reference_if_possible(value)?,
            Some(value) => self.operand(value)?,
            None => self.constant(Value::NULL),
        };
        if needs_check {
            let checked = if let Operand::Temp(temp) = src { temp } else { self.code.temp() };
            self.emit(Op::CheckReturn { dst: Dst::Temp(checked), src });
            src = Operand::Temp(checked);
        } else if self.function.regions.iter().any(|region| matches!(region.kind, RegionKind::Protected { .. })) {
            src = self.snapshot(src);
        }
        self.line = self.line.max(line);
        self.leave(Exit::Return, src);
        Ok(())
    }

    /// Checks a `return` against the declared type, and tells whether its value must be checked as it runs.
    fn check_return(&mut self, value: Option<ExprRef<'a>>) -> Result<bool> {
        let Some(mask) = self.checked_return_mask() else { return Ok(false) };
        let noun = if self.class.is_some() { "method" } else { "function" };
        let constant = value.and_then(|value| self.fold(value));
        match value {
            _ if mask == TypeMask::NEVER => fail!(self, "A never-returning {noun} must not return"),
            None if mask == TypeMask::VOID => Ok(false),
            None if mask.contains(TypeMask::NULL) => {
                fail!(
                    self,
                    "A {noun} with return type must return a value (did you mean \"return null;\" instead of \"return;\"?)"
                )
            }
            None => fail!(self, "A {noun} with return type must return a value"),
            Some(_) if mask == TypeMask::VOID && constant.as_ref().is_some_and(Value::is_null) => {
                fail!(
                    self,
                    "A void {noun} must not return a value (did you mean \"return;\" instead of \"return null;\"?)"
                )
            }
            Some(_) if mask == TypeMask::VOID => fail!(self, "A void {noun} must not return a value"),
            Some(value) if is_variable_named(value, "this") => Ok(!self.this_fits_return_type()),
            Some(value) => {
                Ok(!mask.contains(constant.as_ref().map(mask_of).or(evident_type(value)).unwrap_or(TypeMask::MIXED)))
            }
        }
    }

    pub(super) fn checks_returned_reference(&self) -> bool {
        self.returns_by_reference() && self.checked_return_mask().is_some_and(|mask| mask != TypeMask::VOID)
    }

    fn this_fits_return_type(&self) -> bool {
        let own = self.class.as_ref().filter(|_| self.function.kind == FunctionKind::Method).map(|class| class.name);
        self.function.return_type.as_ref().is_some_and(|ty| {
            ty.mask.intersects(TypeMask::STATIC | TypeMask::OBJECT)
                || ty.classes.iter().any(|names| matches!(&**names, [name] if Some(&**name) == own))
        })
    }

    /// The end of a function's body.
    pub fn implicit_return(&mut self) {
        if self.checked_return_mask().is_some_and(|mask| mask != TypeMask::VOID) {
            return self.emit(Op::MissingReturn);
        }
        let null = self.constant(Value::NULL);
        self.leave(Exit::Return, null);
    }
}
