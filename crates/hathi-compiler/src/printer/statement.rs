//! Statements, as they can stand in a closure.

use hathi_syntax::tree::{Block, ExprRef, Stmt, StmtKind};

use super::Printer;

impl<'a> Printer<'_, 'a> {
    pub(super) fn block(&mut self, statements: Block<'a>) -> &mut Self {
        self.braces(|printer| printer.statements(statements))
    }

    fn statements(&mut self, statements: Block<'a>) -> &mut Self {
        self.each(statements, "", Self::statement)
    }

    /// One line for each expression of a list.
    fn lines(&mut self, before: &str, expressions: &[ExprRef<'a>], after: &str) -> &mut Self {
        self.each(expressions, "", |printer, expr| printer.margin().put(before).expression(expr).put(after).put(";\n"))
    }

    fn statement(&mut self, statement: &Stmt<'a>) -> &mut Self {
        match statement.kind {
            StmtKind::Block(statements) => return self.nested(|printer| printer.statements(statements)),
            StmtKind::Echo(values) => return self.lines("echo ", values, ""),
            StmtKind::Global(variables) => return self.lines("global ", variables, ""),
            StmtKind::Unset(targets) => return self.lines("unset(", targets, ")"),
            StmtKind::Static(variables) => {
                return self.each(variables, "", |printer, &(name, value)| {
                    printer.margin().put("static $").put(name).optional(" = ", value).put(";\n")
                });
            }
            StmtKind::Expression(expr) => self.margin().expression(expr).put(";"),
            StmtKind::If { branches, otherwise } => self.margin().if_statement(branches, otherwise),
            StmtKind::While { condition, body } => {
                self.margin().put("while (").expression(condition).put(")").block(body)
            }
            StmtKind::DoWhile { body, condition } => {
                self.margin().put("do").block(body).put(" while (").expression(condition).put(");")
            }
            StmtKind::For(parts) => {
                self.margin().put("for (").expressions(parts.start);
                for clause in [parts.condition, parts.step] {
                    self.put(";").put_if(!clause.is_empty(), " ").expressions(clause);
                }
                self.put(")").block(parts.body)
            }
            StmtKind::Foreach(parts) => {
                self.margin()
                    .put("foreach (")
                    .expression(parts.subject)
                    .put(" as ")
                    .optional("", parts.key)
                    .put_if(parts.key.is_some(), " => ");
                self.put_if(parts.by_reference, "&").expression(parts.value).put(")").block(parts.body)
            }
            StmtKind::Switch { subject, cases } => {
                self.margin().put("switch (").expression(subject).put(")").braces(|printer| {
                    printer.each(cases, "", |printer, case| {
                        printer
                            .margin()
                            .put_if(case.value.is_none(), "default")
                            .optional("case ", case.value)
                            .put(":\n")
                            .indent += 1;
                        printer.statements(case.body).indent -= 1;
                        printer
                    })
                })
            }
            StmtKind::Break(levels) => self.margin().put("break").optional(" ", levels).put(";"),
            StmtKind::Continue(levels) => self.margin().put("continue").optional(" ", levels).put(";"),
            StmtKind::Return(value) => self.margin().put("return").optional(" ", value).put(";"),
            StmtKind::Goto(label) => self.margin().put("goto ").put(label).put(";"),
            StmtKind::Label(label) => self.margin().put(label).put(":"),
            StmtKind::Try(parts) => {
                self.margin().put("try").block(parts.body).each(parts.catches, "", |printer, catch| {
                    printer
                        .put(" catch (")
                        .names(catch.classes, " | ")
                        .each(catch.variable, "", |printer, name| printer.put(" $").put(name));
                    printer.put(")").block(catch.body)
                });
                self.each(parts.finally, "", |printer, body| printer.put(" finally").block(body))
            }
            StmtKind::Declare { directives, body } => {
                self.margin().put("declare(").constants(directives).put(")").put_if(body.is_none(), ";").each(
                    body,
                    "",
                    Self::block,
                )
            }
            StmtKind::Function(function) => self.margin().function(function),
            StmtKind::Class(class) => self.margin().class(class),
            // The others stand only at the top of a file.
            _ => return self,
        }
        .put("\n")
    }

    fn if_statement(&mut self, branches: &[(ExprRef<'a>, Block<'a>)], otherwise: Option<Block<'a>>) -> &mut Self {
        self.each(branches, " else", |printer, &(condition, body)| {
            printer.put("if (").expression(condition).put(")").block(body)
        });
        match otherwise {
            Some(&[Stmt { kind: StmtKind::If { branches, otherwise }, .. }]) => {
                self.put(" else ").nested(|printer| printer.if_statement(branches, otherwise))
            }
            Some(body) => self.put(" else").block(body),
            None => self,
        }
    }
}
