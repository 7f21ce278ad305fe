//! Code as text, laid out as PHP does for `assert()` and Reflection.

mod declaration;
mod expression;
mod statement;

use hathi_syntax::descend;
use hathi_syntax::tree::{Arguments, ExprRef, Name, NameKind};

use crate::compiler::Compiler;

/// An argument list with its parentheses.
pub(crate) fn arguments(arguments: &Arguments) -> Vec<u8> {
    let mut printer = Printer { text: Vec::new(), indent: 0, depth: 0, resolver: None };
    printer.arguments(arguments);
    printer.text
}

/// A constant expression, with its names resolved and its constant parts folded.
pub(crate) fn resolved<'a>(expr: ExprRef<'a>, compiler: &mut Compiler<'a>) -> Vec<u8> {
    let mut printer = Printer { text: Vec::new(), indent: 0, depth: compiler.depth, resolver: Some(compiler) };
    printer.expression(expr);
    printer.text
}

struct Printer<'c, 'a> {
    text: Vec<u8>,
    indent: usize,
    depth: u32,
    resolver: Option<&'c mut Compiler<'a>>,
}

impl<'a> Printer<'_, 'a> {
    fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.text.extend_from_slice(text.as_ref());
        self
    }

    fn put_if(&mut self, condition: bool, text: &str) -> &mut Self {
        self.put(if condition { text } else { "" })
    }

    /// Starts a line.
    fn margin(&mut self) -> &mut Self {
        self.put("    ".repeat(self.indent))
    }

    fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        mut print: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            print(self.put_if(index > 0, separator), item);
        }
        self
    }

    fn nested(&mut self, print: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        self.depth += 1;
        descend(self.depth, || print(self)).depth -= 1;
        self
    }

    /// ` {`, indented lines and `}`.
    fn braces(&mut self, print: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        self.put(" {\n").indent += 1;
        self.nested(print).indent -= 1;
        self.margin().put("}")
    }

    fn name(&mut self, name: Name<'a>) -> &mut Self {
        self.put_if(name.kind == NameKind::FullyQualified, "\\")
            .put_if(name.kind == NameKind::Relative, "namespace\\")
            .put(name.text)
    }

    fn names(&mut self, names: &[Name<'a>], separator: &str) -> &mut Self {
        self.each(names, separator, |printer, &name| printer.name(name))
    }
}
