//! Functions and closures, and what methods and hooks share with them.

use std::rc::Rc;

use hathi_bytecode::{
    Capture, CaptureMode, FunctionDecl, FunctionKind, HookKind, Local, Modifiers, Op, Source, Type, TypeMask,
};
use hathi_heap::{Shown, Str};
use hathi_syntax::Severity;
use hathi_syntax::tree::{self, Body, ImportKind};

use super::attribute::has_checked;
use super::{Target, member_modifiers};
use crate::Result;
use crate::builder::Builder;
use crate::compiler::{Compiler, FunctionContext};
use crate::expression::is_superglobal;
use crate::names::is_named;

const LONGEST_OUTER_NAME: usize = 1024;

impl<'a> Compiler<'a> {
    /// Compiles the body of another function, and hands back what that built.
    pub(super) fn in_function<T>(
        &mut self,
        function: FunctionContext<'a>,
        compile: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, FunctionContext<'a>, Builder<'a>)> {
        let outer_function = std::mem::replace(&mut self.function, function);
        let outer_code = std::mem::replace(&mut self.code, self.spare_code.take());
        let result = self.nested(compile)?;
        Ok((
            result,
            std::mem::replace(&mut self.function, outer_function),
            std::mem::replace(&mut self.code, outer_code),
        ))
    }

    /// A declaration without parameters, captures or attributes.
    pub fn finish_function(
        &self,
        function: &FunctionContext<'a>,
        mut code: Builder<'a>,
        source: Source,
    ) -> FunctionDecl {
        let finished = code.finish(|name| self.string(name));
        self.spare_code.set(code);
        FunctionDecl {
            name: if function.kind == FunctionKind::Initializer { Str::empty() } else { self.string(function.name) },
            modifiers: function.modifiers,

            return_type: function.return_type.clone(),
            returns_reference: function.returns_reference,
            is_generator: function.is_generator,
            strict_types: self.file.strict_types,
            uses_this: function.uses_this,
            ..FunctionDecl::plain(function.kind, source, finished)
        }
    }

    /// The current function's name in messages.
    pub(super) fn function_name(&self) -> String {
        match (&self.class, self.function.kind) {
            (Some(class), FunctionKind::Method | FunctionKind::Hook(_)) => {
                format!("{}::{}", class.shown(), Shown(self.function.name))
            }
            _ => Shown(self.function.name).to_string(),
        }
    }

    /// Compiles any kind of function. `function` may hold a return type for when none is written.
    pub(super) fn function_declaration(
        &mut self,
        tree: &tree::Function<'a>,
        mut function: FunctionContext<'a>,
    ) -> Result<(FunctionDecl, FunctionContext<'a>)> {
        (function.returns_reference, function.is_generator) = (tree.returns_reference, tree.is_generator);
        if let Body::Block(body) = tree.body {
            function.body = body;
        }
        let is_method = matches!(function.kind, FunctionKind::Method | FunctionKind::Hook(_));
        let kept_names = std::mem::take(&mut self.keeps_constant_names);
        let ((attributes, parameters), function, code) = self.in_function(function, |compiler| {
            compiler.line = tree.line;
            let attributes =
                compiler.attributes(tree.attributes, if is_method { Target::METHOD } else { Target::FUNCTION })?;
            compiler.return_type(tree)?;
            if has_checked(&attributes, "NoDiscard") {
                compiler.check_no_discard()?;
            }
            let parameters = compiler.parameters(tree)?;
            compiler.line = tree.line;
            compiler.check_generator()?;
            compiler.bind_captures(tree)?;
            compiler.body(tree)?;
            Ok((attributes, parameters))
        })?;
        self.keeps_constant_names = kept_names;
        self.line = tree.line;
        let code = if matches!(tree.body, Body::None) { code.without_instructions() } else { code };
        let declaration =
            self.finish_function(&function, code, self.source(tree.line, tree.end_line, tree.doc_comment));
        Ok((with_spare_locals(FunctionDecl { attributes, parameters, ..declaration }), function))
    }

    fn return_type(&mut self, tree: &tree::Function<'a>) -> Result {
        if let Some(written) = self.optional_type(tree.return_type)? {
            self.function.return_type = Some(written);
        }
        if tree.returns_reference && self.return_mask() == Some(TypeMask::VOID) {
            let message =
                format!("{}(): Returning by reference from a void function is deprecated", self.function_name());
            self.warn(Severity::Deprecated, message);
        }
        Ok(())
    }

    fn return_mask(&self) -> Option<TypeMask> {
        self.function.return_type.as_ref().map(|ty| ty.mask)
    }

    fn check_no_discard(&self) -> Result {
        let noun = if self.class.is_some() { "method" } else { "function" };
        let kind = match self.return_mask() {
            _ if matches!(self.function.kind, FunctionKind::Hook(_)) => {
                fail!(self, "#[\\NoDiscard] is not supported for property hooks")
            }
            Some(TypeMask::VOID) => "void",
            Some(TypeMask::NEVER) => "never returning",
            _ => return Ok(()),
        };
        fail!(self, "A {kind} {noun} does not return a value, but #[\\NoDiscard] requires a return value")
    }

    fn check_generator(&self) -> Result {
        let fits = |ty: &&Type| {
            let is_supertype =
                |name: &Str| ["Traversable", "Iterator", "Generator"].iter().any(|known| is_named(name, known));
            ty.mask.contains(TypeMask::OBJECT) || ty.classes.iter().flatten().any(is_supertype)
        };
        match self.function.return_type.as_ref().filter(|ty| self.function.is_generator && !fits(ty)) {
            Some(ty) => fail!(self, "Generator return type must be a supertype of Generator, {ty} given"),
            None => Ok(()),
        }
    }

    fn bind_captures(&mut self, tree: &tree::Function<'a>) -> Result {
        for capture in tree.captures {
            self.line = capture.line;
            let name = Shown(capture.name);
            match capture.name {
                b"this" => fail!(self, "Cannot use $this as lexical variable"),
                other if is_superglobal(other) => fail!(self, "Cannot use auto-global as lexical variable"),
                other if self.function.captured.contains(&other) => fail!(self, "Cannot use variable ${name} twice"),
                other if self.code.find_local(other).is_some() => {
                    fail!(self, "Cannot use lexical variable ${name} as a parameter name")
                }
                other => self.function.captured.push(other),
            }
            self.code.local(capture.name);
        }
        Ok(())
    }

    fn body(&mut self, tree: &tree::Function<'a>) -> Result {
        if tree.is_generator {
            self.emit(Op::StartGenerator);
        }
        match tree.body {
            Body::None => return Ok(()),
            Body::Block(statements) => self.block(statements)?,
            Body::Expression(value) if self.function.kind == FunctionKind::Hook(HookKind::Set) => {
                self.short_set_hook(value)?
            }
            Body::Expression(value) if self.return_mask() == Some(TypeMask::NEVER) => {
                self.compute(value, hathi_bytecode::Dst::Discard)?
            }
            Body::Expression(value) => return self.return_statement(Some(value)),
        }
        self.line = tree.end_line;
        self.implicit_return();
        Ok(())
    }

    fn add_function(&mut self, function: FunctionDecl) -> u32 {
        self.code.functions.push(Rc::new(function));
        self.code.functions.len() as u32 - 1
    }

    /// Gives the function's index in the current code.
    pub fn named_function(&mut self, tree: &tree::Function<'a>) -> Result<u32> {
        self.line = tree.line;
        let name = self.declare_name(ImportKind::Function, tree.name)?;
        if is_named(name, "__autoload") {
            fail!(self, "__autoload() is no longer supported, use spl_autoload_register() instead");
        }
        if is_named(tree.name, "assert") {
            fail!(self, "Defining a custom assert() function is not allowed, as the function has special semantics");
        }
        let class = self.class.take();
        let (function, _) = self.function_declaration(tree, FunctionContext::new(FunctionKind::Function, name))?;
        self.class = class;
        Ok(self.add_function(function))
    }

    /// Gives the closure's index in the current code.
    pub fn closure(&mut self, tree: &tree::Function<'a>) -> Result<u32> {
        let outer = match (&self.class, self.function.name) {
            (_, b"") => &self.options.file,
            // Each name contains that of the closure around it, which would make deep nesting quadratic.
            (_, name) if name.len() > LONGEST_OUTER_NAME => &self.options.file,
            (_, name) if self.function.can_be_rebound => name,
            (Some(class), name) => self.join(&[class.name, b"::", name, b"()"]),
            (None, name) => self.join(&[name, b"()"]),
        };
        let name = self.join(&[b"{closure:", outer, b":", tree.line.to_string().as_bytes(), b"}"]);
        let modifiers: Modifiers = member_modifiers(tree.modifiers);
        let (mut closure, _) = self.function_declaration(
            tree,
            FunctionContext { modifiers, ..FunctionContext::new(FunctionKind::Closure, name) },
        )?;

        // Captured variables follow the parameters. An arrow function captures every other variable that it names.
        let inner = (closure.parameters.len() as u32..).map(Local);
        closure.captures = if matches!(tree.body, Body::Expression(_)) {
            let names = closure.code.named_locals().iter().skip(closure.parameters.len());
            let capture = |(inner, name): (_, &Str)| Capture {
                outer: self.code.local(self.join(&[name])),
                inner,
                mode: CaptureMode::Implicit,
            };
            inner.zip(names).map(capture).collect()
        } else {
            let capture = |(inner, written): (_, &tree::Capture<'a>)| {
                let mode = if written.by_reference { CaptureMode::Reference } else { CaptureMode::Value };
                Capture { outer: self.code.local(written.name), inner, mode }
            };
            inner.zip(tree.captures).map(capture).collect()
        };
        Ok(self.add_function(closure))
    }
}

/// A variadic function keeps its further arguments as they were given, for traces. A callback often leaves out the last of
/// the few arguments that it is given, as `fn($value)` leaves out the key.
fn with_spare_locals(mut function: FunctionDecl) -> FunctionDecl {
    let spare = match &*function.parameters {
        [.., last] if last.is_variadic => 1,
        _ if function.is_generator || function.kind != FunctionKind::Closure => return function,
        [] => hathi_bytecode::Code::MOST_SPARE_LOCALS,
        [_] | [_, _] => 1,
        _ => return function,
    };
    let named = std::mem::take(&mut function.code.locals);
    function.code.locals = named.into_iter().chain(std::iter::repeat_n(Str::empty(), spare)).collect();
    function.code.spare_locals = spare as u8;
    function
}
