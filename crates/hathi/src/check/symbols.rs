//! The functions, classes and constants that compiled code declares and names.

use std::collections::HashSet;
use std::fmt;

use hathi_bytecode::{ClassExpr, Code, ConstId, FunctionDecl, FunctionKind, Op, Operand};
use hathi_vm::prelude::Str;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Function,
    Class,
    Constant,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kind::Function => "function",
            Kind::Class => "class",
            Kind::Constant => "constant",
        })
    }
}

/// A name, in lower case where case does not count.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Symbol(Kind, Vec<u8>);

impl Symbol {
    pub fn new(kind: Kind, name: &[u8]) -> Self {
        let name = name.strip_prefix(b"\\").unwrap_or(name);
        Self(kind, if kind == Kind::Constant { name.to_vec() } else { name.to_ascii_lowercase() })
    }
}

pub struct Use {
    pub kind: Kind,
    /// The names that are tried, in order.
    pub names: Vec<Str>,
    pub line: u32,
}

/// The symbols of one file.
#[derive(Default)]
pub struct Symbols {
    pub declared: Vec<Symbol>,
    /// In the order of their lines.
    pub used: Vec<Use>,
    /// The literal arguments of `function_exists` and its like.
    tested: HashSet<Symbol>,
}

fn text(code: &Code, id: ConstId) -> Option<Str> {
    code.constants[id.0 as usize].as_str().cloned()
}

/// Argument `index` of the call that starts at `position`, if it and those before it are literal.
fn literal_argument(code: &Code, position: usize, index: usize) -> Option<Str> {
    match code.ops.get(position + 1 + index)? {
        Op::Copy { src: Operand::Const(id), .. } => text(code, *id),
        _ => None,
    }
}

impl Symbols {
    pub fn of(main: &FunctionDecl) -> Self {
        let mut symbols = Self::default();
        for function in main.with_nested() {
            if function.kind == FunctionKind::Function {
                symbols.declared.push(Symbol::new(Kind::Function, &function.name));
            }
            for class in &function.code.classes {
                symbols.declared.push(Symbol::new(Kind::Class, &class.name));
                let inherited = class.parent.iter().chain(&class.interfaces).chain(&class.traits);
                symbols.used.extend(inherited.map(|name| Use {
                    kind: Kind::Class,
                    names: vec![name.clone()],
                    line: class.source.first_line,
                }));
            }
            (0..function.code.ops.len()).for_each(|position| symbols.read_instruction(&function.code, position));
        }
        symbols.used.sort_by_key(|used| used.line);
        symbols
    }

    pub fn tests_for(&self, symbol: &Symbol) -> bool {
        self.tested.contains(symbol)
    }

    fn read_instruction(&mut self, code: &Code, position: usize) {
        let (kind, name, fallback) = match code.ops[position] {
            Op::InitFunction { name, fallback, .. } => (Kind::Function, name, fallback),
            Op::GetConstant { name, fallback, .. } => (Kind::Constant, name, fallback),
            Op::InitNew { class: ClassExpr::Named(name), .. }
            | Op::InitStaticMethod { class: ClassExpr::Named(name), .. }
            | Op::GetStatic { class: ClassExpr::Named(name), .. }
            | Op::GetClassConstant { class: ClassExpr::Named(name), .. } => (Kind::Class, name, None),
            Op::DeclareConstant { name, .. } => {
                return self.declared.extend(text(code, name).map(|name| Symbol::new(Kind::Constant, &name)));
            }
            _ => return,
        };
        let names: Vec<_> = [name].into_iter().chain(fallback).filter_map(|id| text(code, id)).collect();
        let argument = |kind, index| literal_argument(code, position, index).map(|name| Symbol::new(kind, &name));
        match names.last().filter(|_| kind == Kind::Function).map_or(&[][..], |name| name) {
            b"define" => self.declared.extend(argument(Kind::Constant, 0)),
            b"class_alias" => self.declared.extend(argument(Kind::Class, 1)),
            b"defined" => self.tested.extend(argument(Kind::Constant, 0)),
            b"function_exists" | b"is_callable" => self.tested.extend(argument(Kind::Function, 0)),
            b"class_exists" | b"interface_exists" | b"enum_exists" => self.tested.extend(argument(Kind::Class, 0)),
            _ => {}
        }
        self.used.push(Use { kind, names, line: code.lines[position] });
    }
}
