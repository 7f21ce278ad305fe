//! A body of instructions.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use hathi_heap::{Str, Value};

use crate::{ClassDecl, FunctionDecl, Label, Op, Temp};

/// The body of a function, a file or an initializer.
#[derive(Debug, Default)]
pub struct Code {
    pub ops: Box<[Op]>,
    /// The source line of each instruction.
    pub lines: Box<[u32]>,
    /// In a file's first compilation these are static and names are interned; otherwise they are counted.
    pub constants: Box<[Value]>,
    /// Variables' names, without `$`: parameters first, the rest in order of appearance. `$this` is not one.
    pub locals: Box<[Str]>,
    /// How many of the last locals have no name, and can hold arguments for which there is no parameter: one each, or in
    /// a variadic function all in one array.
    pub spare_locals: u8,
    /// How many temporaries the code uses, callees' headers and arguments included.
    pub temps: u32,
    /// In the order in which their ranges end, so the innermost comes first.
    pub handlers: Box<[Handler]>,
    /// The names of `static` variables.
    pub statics: Box<[Str]>,
    /// Closures, and the named functions declared here.
    pub functions: Box<[Rc<FunctionDecl>]>,
    pub classes: Box<[Rc<ClassDecl>]>,
}

impl Code {
    pub const MOST_SPARE_LOCALS: usize = 2;

    pub fn named_locals(&self) -> &[Str] {
        &self.locals[..self.locals.len() - usize::from(self.spare_locals)]
    }
}

/// Frees nested declarations without recursion.
impl Drop for Code {
    fn drop(&mut self) {
        let mut waiting = Vec::new();
        self.give_up_nested(&mut waiting);
        while let Some(function) = waiting.pop() {
            if let Some(mut function) = Rc::into_inner(function) {
                function.code.give_up_nested(&mut waiting);
            }
        }
    }
}

impl Code {
    fn give_up_nested(&mut self, functions: &mut Vec<Rc<FunctionDecl>>) {
        functions.extend(std::mem::take(&mut self.functions));
        for class in std::mem::take(&mut self.classes).into_iter().filter_map(Rc::into_inner) {
            functions.extend(class.methods);
            functions
                .extend(class.properties.into_iter().flat_map(|property| property.get.into_iter().chain(property.set)));
        }
    }
}

/// What happens when an instruction in `range` throws.
///
/// At `target` the live temporaries are `temp` and those live at the start of `range`, which is not empty. A
/// handler is passed over once one of those has been consumed, so the code of a `break` or `return`
/// that ends an outer `foreach` may lie inside its range.
#[derive(Clone, Debug)]
pub struct Handler {
    pub kind: HandlerKind,
    pub range: Range<Label>,
    pub temp: Temp,
    pub target: Label,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandlerKind {
    /// `temp` gets the exception. The code tests it with `InstanceOf`, and rethrows if no clause fits.
    Catch,
    /// `temp` gets the exception, or null when a suspended generator or fiber is destroyed. The code runs the
    /// `finally` block and rethrows. Other ways into the block put `false` in `temp`, and keep where to go
    /// next and any return value in temporaries of their own.
    Finally,
    /// Covers a `finally` block, and has no `target`. An exception that leaves it gets the one in `temp`,
    /// if there is one, as its previous.
    InsideFinally,
}

/// A compiled file, or the code of an `eval`.
#[derive(Debug)]
pub struct Script {
    pub main: Rc<FunctionDecl>,
    /// Indexes into the main code's `functions`: those declared before it runs, which have no instruction.
    pub hoisted_functions: Box<[u32]>,
    /// Indexes into its `classes`: those at the top level, declared before it runs if PHP would do so.
    pub hoisted_classes: Box<[u32]>,
    /// `__COMPILER_HALT_OFFSET__`.
    pub halt_offset: Option<usize>,
    /// Raised each time that the script starts.
    pub warnings: Box<[CompileWarning]>,
}

#[derive(Debug)]
pub struct CompileWarning {
    /// The value of an `E_*` constant.
    pub level: i64,
    pub message: Str,
    pub line: u32,
}

/// The disassembly.
impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "locals {:?}, {} temporaries, constants {:?}", self.locals, self.temps, self.constants)?;
        for (index, (op, line)) in self.ops.iter().zip(&self.lines).enumerate() {
            writeln!(f, "{index:4}  line {line:<4} {op:?}")?;
        }
        self.handlers.iter().try_for_each(|handler| writeln!(f, "{handler:?}"))
    }
}
