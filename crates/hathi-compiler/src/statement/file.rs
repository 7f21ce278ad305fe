//! A file's top level: hoisting, namespaces, `declare` and constants.

use std::rc::Rc;

use hathi_bytecode::{Op, Script};
use hathi_heap::{Shown, Value};
use hathi_syntax::tree::{AttributeGroups, Block, Constant, ExprKind, ExprRef, ImportKind, Stmt, StmtKind};
use hathi_syntax::{Diagnostic, Parsed, Severity, Start};

use crate::Result;
use crate::compiler::Compiler;
use crate::declaration::{Context, Target};
use crate::fold::keyword_constant;
use crate::names::is_named;

#[derive(Default)]
pub(crate) struct FileState<'a> {
    statements: Block<'a>,
    pub strict_types: bool,
    pub ticks: u32,
    pub halt_offset: Option<usize>,
    /// Whether the file's namespaces have braces, once it has one.
    braced_namespaces: Option<bool>,
    pub is_in_braced_namespace: bool,
    hoisted_functions: Vec<u32>,
    hoisted_classes: Vec<u32>,
}

impl<'a> Compiler<'a> {
    pub fn script(mut self, parsed: &Parsed<'a>) -> Result<Script> {
        (self.file.statements, self.function.body) = (parsed.statements, parsed.statements);
        if let Some(Stmt { kind: StmtKind::HaltCompiler(offset), .. }) = parsed.statements.last() {
            self.file.halt_offset = Some(*offset as usize);
        }
        self.top_statements(parsed.statements)?;
        self.line = parsed.end_line;
        let src = self.constant(if self.options.start == Start::Code { Value::NULL } else { 1.into() });
        self.emit(Op::Return { src });
        let code = std::mem::take(&mut self.code);
        Ok(Script {
            main: Rc::new(self.finish_function(&self.function, code, self.source(1, parsed.end_line, None))),
            hoisted_functions: self.file.hoisted_functions.into(),
            hoisted_classes: self.file.hoisted_classes.into(),
            halt_offset: self.file.halt_offset,
            warnings: Box::default(),
        })
    }

    fn top_statements(&mut self, statements: Block<'a>) -> Result {
        for statement in statements {
            self.line = statement.line;
            match statement.kind {
                StmtKind::Nothing => continue,
                StmtKind::Block(statements) => self.nested(|compiler| compiler.top_statements(statements))?,
                StmtKind::Function(function) => {
                    let index = self.named_function(function)?;
                    self.file.hoisted_functions.push(index);
                }
                StmtKind::Class(class) => {
                    let index = self.class_declaration(class)?;
                    self.emit(Op::DeclareClass { index });
                    self.file.hoisted_classes.push(index);
                }
                _ => self.statement(statement)?,
            }
            let is_outside = self.file.braced_namespaces == Some(true) && !self.file.is_in_braced_namespace;
            if is_outside && !matches!(statement.kind, StmtKind::Namespace { .. } | StmtKind::HaltCompiler(_)) {
                fail!(self, "No code may exist outside of namespace {{}}");
            }
        }
        Ok(())
    }

    /// Whether only `declare`, and what `also` allows, comes before a statement.
    fn is_first(&self, statement: &Stmt, also: impl Fn(&StmtKind) -> bool) -> bool {
        let mut statements = self.file.statements.iter();
        let first = statements.find(|&other| {
            std::ptr::eq(other, statement) || !(matches!(other.kind, StmtKind::Declare { .. }) || also(&other.kind))
        });
        first.is_some_and(|first| std::ptr::eq(first, statement))
    }

    pub(super) fn namespace(
        &mut self,
        statement: &Stmt<'a>,
        name: Option<&'a [u8]>,
        body: Option<Block<'a>>,
    ) -> Result {
        match self.file.braced_namespaces.replace(body.is_some()) {
            Some(braced) if braced != body.is_some() => {
                fail!(self, "Cannot mix bracketed namespace declarations with unbracketed namespace declarations")
            }
            _ if self.file.is_in_braced_namespace => fail!(self, "Namespace declarations cannot be nested"),
            None if !self.is_first(statement, |kind| matches!(kind, StmtKind::Nothing)) => {
                fail!(
                    self,
                    "Namespace declaration statement has to be the very first statement or after any declare call in the script"
                )
            }
            _ => {}
        }
        let name = name.unwrap_or_default();
        if is_named(name, "namespace") {
            fail!(self, "Cannot use '{}' as namespace name", Shown(name));
        }
        self.names.enter(name);
        if let Some(body) = body {
            self.file.is_in_braced_namespace = true;
            self.top_statements(body)?;
            self.file.is_in_braced_namespace = false;
            self.names.enter(b"");
        }
        Ok(())
    }

    pub(super) fn declare(
        &mut self,
        statement: &Stmt<'a>,
        directives: &[Constant<'a>],
        body: Option<Block<'a>>,
    ) -> Result {
        let outer_ticks = self.file.ticks;
        for &Constant { name, value, .. } in directives {
            let is_literal = matches!(value.kind, ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::String(_));
            if is_named(name, "encoding") {
                if !is_literal {
                    return Err(Box::new(Diagnostic::new(
                        Severity::CompileError,
                        "Encoding must be a literal",
                        self.line,
                    )));
                }
                self.check_encoding(value);
                if !self.is_first(statement, |_| false) {
                    fail!(self, "Encoding declaration pragma must be the very first statement in the script");
                }
            } else if !is_literal {
                fail!(self, "declare({}) value must be a literal", Shown(name));
            } else if is_named(name, "ticks") {
                self.file.ticks = match value.kind {
                    ExprKind::Int(every) => every as u32,
                    ExprKind::Float(every) => every as u32,
                    _ => hathi_ops::str_to_int(value.as_string().unwrap_or_default()) as u32,
                };
            } else if is_named(name, "strict_types") {
                match value.kind {
                    _ if !self.is_first(statement, |kind| matches!(kind, StmtKind::Nothing)) => {
                        fail!(self, "strict_types declaration must be the very first statement in the script")
                    }
                    _ if body.is_some() => fail!(self, "strict_types declaration must not use block mode"),
                    ExprKind::Int(strict @ (0 | 1)) => self.file.strict_types |= strict == 1,
                    _ => fail!(self, "strict_types declaration must have 0 or 1 as its value"),
                }
            } else {
                self.warn(Severity::CompileWarning, format!("Unsupported declare '{}'", Shown(name)));
            }
        }
        if let Some(body) = body {
            self.block(body)?;
            self.file.ticks = outer_ticks;
        }
        Ok(())
    }

    pub(super) fn global_constants(&mut self, attributes: AttributeGroups<'a>, constants: &[Constant<'a>]) -> Result {
        if !attributes.is_empty() && constants.len() > 1 {
            fail!(self, "Cannot apply attributes to multiple constants at once");
        }
        let mark = self.code.top();
        for constant in constants {
            self.line = constant.line;
            self.check_constant_expression(constant.value, Context::AllowsObjects)?;
            if keyword_constant(constant.name).is_some() {
                fail!(self, "Cannot redeclare constant '{}'", Shown(constant.name));
            }
            let name = self.declare_name(ImportKind::Constant, constant.name)?;
            self.function.is_constant = true;
            let (name, value) = (self.name_constant(name), self.operand(constant.value)?);
            self.function.is_constant = false;
            let attributes = self.attributes(attributes, Target::CONSTANT)?;
            self.line = constant.line;
            self.emit(Op::DeclareConstant { name, value, attributes });
            self.code.set_top(mark);
        }
        Ok(())
    }

    /// Source is never converted, so only an encoding that needs no conversion is supported.
    fn check_encoding(&mut self, encoding: ExprRef<'a>) {
        let name = match encoding.kind {
            ExprKind::Int(int) => int.to_string(),
            ExprKind::Float(float) => hathi_ops::format_float(float, 14).to_string(),
            _ => Shown(encoding.as_string().unwrap_or_default()).to_string(),
        };
        if !self.environment.heeds_encoding() {
            self.warn(
                Severity::CompileWarning,
                "declare(encoding=...) ignored because Zend multibyte feature is turned off by settings",
            );
        } else if !self.environment.knows_encoding(name.as_bytes()) {
            self.warn(Severity::CompileWarning, format!("Unsupported encoding [{name}]"));
        }
    }
}
