//! Statements.

mod choice;
mod exit;
mod file;
mod goto;
mod loops;
mod protection;

use hathi_bytecode::{Dst, Op, Operand, Place, Root, Scope, Step};
use hathi_heap::{Shown, Value};
use hathi_syntax::tree::{Block, ExprKind, ExprRef, Stmt, StmtKind};

pub(crate) use exit::Region;
pub(crate) use file::FileState;
pub(crate) use goto::Labels;

use crate::Result;
use crate::compiler::Compiler;
use crate::expression::{is_superglobal, is_variable_named};
use exit::Jump;

impl<'a> Compiler<'a> {
    pub fn block(&mut self, statements: Block<'a>) -> Result {
        self.nested(|compiler| statements.iter().try_for_each(|statement| compiler.statement(statement)))
    }

    fn statement(&mut self, statement: &'a Stmt<'a>) -> Result {
        self.line = statement.line;
        let mark = self.code.top();
        match statement.kind {
            StmtKind::Nothing => return Ok(()),
            StmtKind::Block(statements) => return self.block(statements),
            StmtKind::Label(name) => return self.goto_label(name),
            // A variable on its own is not even read.
            StmtKind::Expression(expr) if self.as_local(expr).is_some() => {}
            StmtKind::Expression(expr) => self.compute(expr, Dst::Discard)?,
            StmtKind::Echo(values) => values.iter().try_for_each(|value| self.echo(value))?,
            StmtKind::If { branches, otherwise } => self.if_statement(branches, otherwise)?,
            StmtKind::While { condition, body } => {
                self.while_loop(statement, std::slice::from_ref(&condition), &[], body)?
            }
            StmtKind::DoWhile { body, condition } => self.do_while(statement, body, condition)?,
            StmtKind::For(parts) => {
                self.discarded(parts.start)?;
                self.while_loop(statement, parts.condition, parts.step, parts.body)?;
            }
            StmtKind::Foreach(foreach) => self.foreach(statement, foreach)?,
            StmtKind::Switch { subject, cases } => self.switch(statement, subject, cases)?,
            StmtKind::Break(levels) => self.break_or_continue(Jump::Break, levels)?,
            StmtKind::Continue(levels) => self.break_or_continue(Jump::Continue, levels)?,
            StmtKind::Return(value) => self.return_statement(value)?,
            StmtKind::Goto(name) => self.goto(name)?,
            StmtKind::Try(parts) => self.try_statement(statement, parts)?,
            StmtKind::Global(variables) => variables.iter().try_for_each(|variable| self.global(variable))?,
            StmtKind::Static(variables) => {
                variables.iter().try_for_each(|&(name, value)| self.static_variable(name, value))?
            }
            StmtKind::Unset(targets) => targets.iter().try_for_each(|target| self.unset(target))?,
            StmtKind::Declare { directives, body } => self.declare(statement, directives, body)?,
            StmtKind::Function(function) => {
                let index = self.named_function(function)?;
                self.emit(Op::DeclareFunction { index });
            }
            StmtKind::Class(class) => {
                let index = self.class_declaration(class)?;
                self.emit(Op::DeclareClass { index });
            }
            StmtKind::Constants { attributes, constants } => self.global_constants(attributes, constants)?,
            StmtKind::Namespace { name, body } => self.namespace(statement, name, body)?,
            StmtKind::Use(imports) => imports.iter().try_for_each(|import| self.import(import))?,
            StmtKind::HaltCompiler(_) if self.file.is_in_braced_namespace => {
                fail!(self, "__HALT_COMPILER() can only be used from the outermost scope")
            }
            StmtKind::HaltCompiler(_) => {}
        }
        self.code.set_top(mark);
        if self.file.ticks > 0 {
            self.emit(Op::Tick { every: self.file.ticks });
        }
        Ok(())
    }

    fn discarded(&mut self, expressions: &[ExprRef<'a>]) -> Result {
        expressions.iter().try_for_each(|expr| self.compute(expr, Dst::Discard))
    }

    fn if_statement(&mut self, branches: &'a [(ExprRef<'a>, Block<'a>)], otherwise: Option<Block<'a>>) -> Result {
        let end = self.code.label();
        for (index, &(condition, body)) in branches.iter().enumerate() {
            let next = self.code.label();
            self.branch(condition, false, next)?;
            self.block(body)?;
            if otherwise.is_some() || index + 1 < branches.len() {
                self.emit(Op::Jump { target: end });
            }
            self.code.bind(next);
        }
        self.block(otherwise.unwrap_or_default())?;
        self.code.bind(end);
        Ok(())
    }

    fn global(&mut self, variable: ExprRef<'a>) -> Result {
        let whole = |root| Box::new(Place { root, steps: Box::default() });
        let mark = self.code.top();
        let (name, root) = match variable.kind {
            ExprKind::Variable(b"this") => fail!(self, "Cannot use $this as global variable"),
            ExprKind::Variable(name) if is_superglobal(name) => return Ok(()),
            ExprKind::Variable(name) => (Operand::Const(self.name_constant(name)), Root::Local(self.code.local(name))),
            ExprKind::DynamicVariable(name) => {
                let name = self.temp_operand(name)?;
                (Operand::Peek(name), Root::Variable { scope: Scope::Current, name: Operand::Temp(name) })
            }
            _ => unreachable!("the parser allows only simple variables"),
        };
        let reference = self.code.temp();
        self.emit(Op::MakeRef {
            dst: Dst::Temp(reference),
            place: whole(Root::Variable { scope: Scope::Global, name }),
        });
        self.emit(Op::BindRef { dst: Dst::Discard, place: whole(root), reference: Operand::Temp(reference) });
        self.code.set_top(mark);
        Ok(())
    }

    fn static_variable(&mut self, name: &'a [u8], value: Option<ExprRef<'a>>) -> Result {
        if name == b"this" {
            fail!(self, "Cannot use $this as static variable");
        }
        if self.code.statics.contains(&name) || self.function.captured.contains(&name) {
            fail!(self, "Duplicate declaration of static variable ${}", Shown(name));
        }
        let (local, index, end) = (self.code.local(name), self.code.statics.len() as u32, self.code.label());
        self.code.statics.push(name);
        self.emit(Op::BindStatic { local, index, target: end });
        let value = match value {
            Some(value) => self.operand(value)?,
            None => self.constant(Value::NULL),
        };
        self.emit(Op::InitStatic { local, index, value });
        self.code.bind(end);
        Ok(())
    }

    fn unset(&mut self, target: ExprRef<'a>) -> Result {
        match target.kind {
            ExprKind::Variable(b"this") => fail!(self, "Cannot unset $this"),
            ExprKind::Index { base, key: None } if is_variable_named(base, "GLOBALS") => {
                fail!(self, "Cannot use [] for unsetting")
            }
            _ => {}
        }
        let mark = self.code.top();
        let place = self.target(target)?;
        if place.steps.contains(&Step::Append) {
            fail!(self, "Cannot use [] for unsetting");
        }
        self.emit(Op::Unset { place });
        self.code.set_top(mark);
        Ok(())
    }
}
