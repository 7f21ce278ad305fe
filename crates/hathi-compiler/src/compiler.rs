//! The state of one file's compilation.

use foldhash::HashSet;
use hathi_bytecode::{ConstId, FunctionKind, Modifiers, Op, Operand, Type};
use hathi_heap::{Str, Value, message_bytes};
use hathi_syntax::tree::{Block, Expr};
use hathi_syntax::{Arena, Diagnostic, Severity, descend};

use crate::builder::Builder;
use crate::declaration::ClassContext;
use crate::expression::NullExit;
use crate::names::Names;
use crate::statement::{FileState, Region};
use crate::{Environment, Options};

pub(crate) struct Compiler<'a> {
    pub arena: &'a Arena,
    pub options: &'a Options,
    pub environment: &'a mut dyn Environment,
    warnings: &'a mut Vec<Diagnostic>,
    pub file: FileState<'a>,
    pub names: Names<'a>,
    pub class: Option<ClassContext<'a>>,
    pub function: FunctionContext<'a>,
    /// The body of `function`.
    pub code: Builder<'a>,
    /// That of the last finished function, whose buffers the next one takes over.
    pub spare_code: std::cell::Cell<Builder<'a>>,
    /// The line of what was begun last. Instructions and errors get it.
    pub line: u32,
    pub depth: u32,
    /// Set for default values, which Reflection shows with their constants' names.
    pub keeps_constant_names: bool,
    /// Deep expressions that failed to fold, so that trying each level stays linear.
    pub unfoldable: HashSet<*const Expr<'a>>,
}

/// What is known about the function being compiled.
pub(crate) struct FunctionContext<'a> {
    pub kind: FunctionKind,
    pub name: &'a [u8],
    pub modifiers: Modifiers,
    pub body: Block<'a>,
    pub return_type: Option<Type>,
    pub returns_reference: bool,
    pub is_generator: bool,
    /// Whether it is a closure, or an initializer inside one. Either can be bound to any class.
    pub can_be_rebound: bool,
    /// Whether a constant expression is being compiled.
    pub is_constant: bool,
    pub uses_this: bool,
    /// The variables of a closure's `use`.
    pub captured: Vec<&'a [u8]>,
    /// For a hook: its property, and whether the hook names it on `$this`.
    pub property: Option<&'a [u8]>,
    pub uses_property: bool,
    /// The statements around the current one that a jump has to leave, outermost first.
    pub regions: Vec<Region>,
    /// The starts of the `try` statements around the current one, each with the number of regions around it.
    pub try_starts: Vec<(usize, hathi_bytecode::Label)>,
    pub labels: Option<crate::statement::Labels<'a>>,
    /// The `?->` of the chains being compiled.
    pub null_exits: Vec<NullExit>,
}

impl<'a> FunctionContext<'a> {
    pub fn new(kind: FunctionKind, name: &'a [u8]) -> Self {
        Self {
            kind,
            name,
            modifiers: Modifiers::PUBLIC,
            body: &[],
            return_type: None,
            returns_reference: false,
            is_generator: false,
            can_be_rebound: kind == FunctionKind::Closure,
            is_constant: kind == FunctionKind::Initializer,
            uses_this: false,
            captured: Vec::new(),
            property: None,
            uses_property: false,
            regions: Vec::new(),
            try_starts: Vec::new(),
            labels: None,
            null_exits: Vec::new(),
        }
    }
}

impl<'a> Compiler<'a> {
    pub fn new(
        arena: &'a Arena,
        options: &'a Options,
        environment: &'a mut dyn Environment,
        warnings: &'a mut Vec<Diagnostic>,
    ) -> Self {
        Self {
            arena,
            options,
            environment,
            warnings,
            file: FileState::default(),
            names: Names::default(),
            class: None,
            function: FunctionContext::new(FunctionKind::Script, b""),
            code: Builder::default(),
            spare_code: Default::default(),
            line: 1,
            depth: 0,
            keeps_constant_names: false,
            unfoldable: HashSet::default(),
        }
    }

    /// Wraps each level of recursion over the tree.
    #[inline]
    pub fn nested<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        let result = descend(self.depth, || compile(self));
        self.depth -= 1;
        result
    }

    #[cold]
    pub fn error(&self, message: String) -> Box<Diagnostic> {
        Box::new(Diagnostic::new(Severity::Fatal, message_bytes(&message), self.line))
    }

    #[cold]
    pub fn warn(&mut self, severity: Severity, message: impl AsRef<str>) {
        self.warnings.push(Diagnostic::new(severity, message_bytes(message.as_ref()), self.line));
    }

    /// Runs a second compilation of some code, which must not repeat the first one's warnings.
    pub fn without_warnings<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.warnings.len();
        let result = compile(self);
        self.warnings.truncate(count);
        result
    }

    #[inline]
    pub fn emit(&mut self, op: Op) {
        self.code.push(op, self.line);
    }

    /// Code that can be freed interns nothing, but shares what is interned already: caches go by address.
    pub fn string(&self, text: &[u8]) -> Str {
        if self.options.permanent {
            Str::intern(text)
        } else {
            Str::find_interned(text).unwrap_or_else(|| Str::new(text))
        }
    }

    /// A value as compiled code keeps it.
    pub fn literal(&self, value: Value) -> Value {
        if self.options.permanent {
            return value.into_static();
        }
        value.as_str().and_then(|text| Str::find_interned(text)).map_or(value, Value::from)
    }

    pub fn constant(&mut self, value: impl Into<Value>) -> Operand {
        let value = self.literal(value.into());
        Operand::Const(self.code.constant(value))
    }

    pub fn name_constant(&mut self, name: &[u8]) -> ConstId {
        let name = self.string(name);
        self.code.constant(name.into())
    }

    /// Concatenates in the arena.
    pub fn join(&self, parts: &[&[u8]]) -> &'a [u8] {
        let joined = self.arena.alloc_slice_fill_copy(parts.iter().map(|part| part.len()).sum(), 0);
        let mut at = 0;
        for part in parts {
            joined[at..at + part.len()].copy_from_slice(part);
            at += part.len();
        }
        joined
    }
}
