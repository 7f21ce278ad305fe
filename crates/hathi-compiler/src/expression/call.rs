//! Calls, and the constructs that stand for one.

use hathi_bytecode::{self as bytecode, Dst, Fetch, FunctionKind, HookKind, Op, Operand, Position, Temp, Wants};
use hathi_heap::Shown;
use hathi_syntax::Severity;
use hathi_syntax::tree::{Argument, Arguments, Body, Expr, ExprKind, ExprRef, ImportKind, NameKind};

use super::assignment::is_reference_pattern;
use super::chain::{is_nullsafe_chain, split_steps};
use super::place::is_place;
use crate::Result;
use crate::compiler::Compiler;
use crate::names::is_named;
use crate::printer;

/// What is known about how a callee takes its arguments.
#[derive(Clone, Copy, PartialEq)]
enum Passing {
    ByValue,
    Unknown,
}

const ONE_VALUE: bytecode::Arguments = bytecode::Arguments::Positional { count: 1, call_results: 0 };

impl<'a> Compiler<'a> {
    /// A call or a `new`, as part of a chain.
    pub(super) fn call(&mut self, call: ExprRef<'a>, dst: Dst, wants: Wants) -> Result {
        if let ExprKind::Call { callee: Expr { kind: ExprKind::Name(name), .. }, arguments } = call.kind
            && !arguments.makes_closure
        {
            if is_named(name.text, "clone")
                && let [Argument { name: None, spread: false, value }] = *arguments.list
            {
                let src = self.operand(value)?;
                self.emit(Op::Clone { dst, src });
                return Ok(());
            }
            if is_named(name.text, "assert")
                && name.kind != NameKind::Relative
                && self.names.imported(ImportKind::Function, name.text).is_none_or(|import| is_named(import, "assert"))
            {
                return self.assertion(call, arguments, dst);
            }
        }
        let callee = self.code.top();
        let (arguments, passing) = self.init_call(call, callee)?;
        if matches!(call.kind, ExprKind::Call { callee, .. } if !matches!(callee.kind, ExprKind::Name(_))) {
            self.line = arguments.line.max(self.line);
        }
        self.finish_call(callee, arguments, passing, dst, wants)
    }

    /// Emits the instruction that resolves a callee.
    fn init_call(&mut self, call: ExprRef<'a>, callee: Temp) -> Result<(&'a Arguments<'a>, Passing)> {
        let (op, arguments) = match call.kind {
            ExprKind::Call { callee: &Expr { kind: ExprKind::Name(name), line, .. }, arguments } => {
                let resolved = self.resolve(ImportKind::Function, name);
                let by_value = self.environment.takes_only_values(resolved.name);
                let (name, fallback) =
                    (self.name_constant(resolved.name), resolved.fallback.map(|name| self.name_constant(name)));
                self.line = line;
                self.emit(Op::InitFunction { callee, name, fallback });
                return Ok((arguments, if by_value { Passing::ByValue } else { Passing::Unknown }));
            }
            ExprKind::Call { callee: target, arguments } => {
                (Op::InitDynamic { callee, target: self.operand(target)? }, arguments)
            }
            ExprKind::MethodCall { object, name, arguments, nullsafe } => {
                if arguments.makes_closure && is_nullsafe_chain(call) {
                    fail!(self, "Cannot combine nullsafe operator with Closure creation");
                }
                let mut object = self.link_operand(object, Fetch::Read)?;
                if nullsafe {
                    object = self.exit_if_null(object, Fetch::Read);
                }
                (Op::InitMethod { callee, object, name: self.method_name(name)? }, arguments)
            }
            ExprKind::StaticCall { class, name, arguments } => match self.parent_hook(class, name, arguments)? {
                Some((property, hook)) => {
                    (Op::InitParentHook { callee, property: self.name_constant(property), hook }, arguments)
                }
                None => (
                    Op::InitStaticMethod { callee, class: self.linked_class(class)?, name: self.method_name(name)? },
                    arguments,
                ),
            },
            ExprKind::New { class, arguments } => {
                if arguments.makes_closure {
                    fail!(self, "Cannot create Closure for new expression");
                }
                let class = self.class_operand(class)?;
                self.line = call.line;
                (Op::InitNew { callee, class }, arguments)
            }
            _ => unreachable!("callers pass a call"),
        };
        self.emit(op);
        Ok((arguments, Passing::Unknown))
    }

    fn method_name(&mut self, name: ExprRef<'a>) -> Result<Operand> {
        if name.as_string().is_none() && self.fold(name).is_some_and(|name| name.as_str().is_none()) {
            fail!(self, "Method name must be a string");
        }
        self.operand(name)
    }

    /// Recognises `parent::$property::get()` and `::set()`.
    fn parent_hook(
        &self,
        class: ExprRef<'a>,
        name: ExprRef<'a>,
        arguments: &Arguments,
    ) -> Result<Option<(&'a [u8], HookKind)>> {
        let ExprKind::StaticProperty { class: Expr { kind: ExprKind::Name(owner), .. }, name: property } = class.kind
        else {
            return Ok(None);
        };
        let (hook, word) = match name.as_string() {
            _ if class.parenthesized || !is_named(owner.text, "parent") => return Ok(None),
            Some(name) if is_named(name, "get") => (HookKind::Get, "get"),
            Some(name) if is_named(name, "set") => (HookKind::Set, "set"),
            _ => return Ok(None),
        };
        let property = match property.kind {
            ExprKind::String(text) => text,
            ExprKind::Int(int) => self.join(&[int.to_string().as_bytes()]),
            _ => return Ok(None),
        };
        if self.class.is_none() {
            fail!(self, "Cannot use \"parent\" when no class scope is active");
        }
        if arguments.makes_closure {
            fail!(self, "Cannot create Closure for parent property hook call");
        }
        let refusal = format!("Must not use parent::${}::{word}()", Shown(property));
        match (self.function.kind, self.function.property) {
            (FunctionKind::Hook(_), Some(own)) if own != property => {
                fail!(self, "{refusal} in a different property (${})", Shown(own))
            }
            (FunctionKind::Hook(own), _) if own == hook => Ok(Some((property, hook))),
            (FunctionKind::Hook(own), _) => fail!(
                self,
                "{refusal} in a different property hook ({})",
                if own == HookKind::Get { "get" } else { "set" }
            ),
            _ => fail!(self, "{refusal} outside a property hook"),
        }
    }

    /// Passes the arguments and calls. The call gets the line of the instruction that resolved the callee.
    fn finish_call(
        &mut self,
        callee: Temp,
        arguments: &Arguments<'a>,
        passing: Passing,
        dst: Dst,
        wants: Wants,
    ) -> Result {
        let line = self.line;
        self.code.set_top(callee.argument(0));
        if arguments.makes_closure {
            if self.function.is_constant {
                self.emit(Op::CheckConstant { src: Operand::Peek(callee), role: bytecode::ConstantRole::Callee });
            }
            self.emit(Op::MakeCallable { dst, callee });
            return Ok(());
        }
        let arguments = if arguments.list.iter().any(|argument| argument.spread || argument.name.is_some()) {
            self.collect_arguments(callee, arguments.list, passing)?;
            bytecode::Arguments::Collected
        } else {
            let mut call_results = 0;
            for (index, argument) in (0..).zip(arguments.list) {
                if self.argument(callee, Position::Index(index), argument.value, passing, Wants::Argument(callee))? {
                    call_results |= 1u32.checked_shl(index).unwrap_or(0);
                }
            }
            bytecode::Arguments::Positional { count: arguments.list.len() as u32, call_results }
        };
        self.line = line;
        self.emit(Op::Call { dst, callee, arguments, wants });
        Ok(())
    }

    /// Computes an argument into a new temporary, and tells whether it is the result of a call.
    fn argument(
        &mut self,
        callee: Temp,
        position: Position,
        value: ExprRef<'a>,
        passing: Passing,
        wants: Wants,
    ) -> Result<bool> {
        let is_call = value.is_call() && !is_nullsafe_chain(value) && !self.is_computed_in_place(value);
        let bound = match value.kind {
            ExprKind::AssignReference { target, .. } => Some(target),
            ExprKind::Assign { target, value } if is_reference_pattern(target) => Some(value),
            _ => None,
        };
        if let Some(variable) = bound.filter(|&variable| self.as_local(variable).is_some()) {
            self.compute(value, Dst::Discard)?;
            return self.argument(callee, position, variable, passing, wants);
        }
        self.in_temp(|compiler, dst| {
            compiler.line = value.line;
            if passing == Passing::Unknown && is_call {
                compiler.nested(|compiler| compiler.call(value, dst, wants))
            } else if passing == Passing::Unknown
                && is_place(value)
                && !compiler.is_computed_in_place(split_steps(value).0)
            {
                let place = compiler.nested(|compiler| compiler.place(value))?;
                compiler.emit(Op::Argument { dst, callee, position, place });
                Ok(())
            } else {
                compiler.compute(value, dst)
            }
        })?;
        Ok(is_call || matches!(value.kind, ExprKind::New { .. } | ExprKind::AssignReference { .. }))
    }

    fn collect_arguments(&mut self, callee: Temp, arguments: &[Argument<'a>], passing: Passing) -> Result {
        let array = self.code.temp();
        self.emit(Op::NewArray { dst: Dst::Temp(array), items: Box::default() });
        let (mut after_spread, mut after_name) = (false, false);
        for (index, argument) in (0..).zip(arguments) {
            match (argument.spread, argument.name) {
                (true, _) if after_name => fail!(self, "Cannot use argument unpacking after named arguments"),
                (false, None) if after_spread => fail!(self, "Cannot use positional argument after argument unpacking"),
                (false, None) if after_name => fail!(self, "Cannot use positional argument after named argument"),
                _ => {}
            }
            after_spread |= argument.spread;
            after_name |= argument.name.is_some();
            let op = if argument.spread {
                Op::SpreadArguments { callee, src: self.operand(argument.value)? }
            } else {
                let name = argument.name.map(|name| self.name_constant(name));
                let position = name.map_or(Position::Index(index), Position::Named);
                let value = Operand::Temp(self.code.top());
                let is_call_result = self.argument(callee, position, argument.value, passing, Wants::Reference)?;
                Op::AddArgument { callee, name, value, is_call_result }
            };
            self.emit(op);
            self.code.set_top(array.next());
        }
        Ok(())
    }

    /// `assert()`, which gets its own text as the message, and is skipped where assertions are off.
    fn assertion(&mut self, call: ExprRef<'a>, arguments: &Arguments<'a>, dst: Dst) -> Result {
        if !self.options.assertions {
            self.load(dst, true);
            return Ok(());
        }
        let (skipped, end) = (self.code.label(), self.code.label());
        self.emit(Op::JumpUnlessAsserting { target: skipped });
        let mut list = arguments.list;
        if let [only] = *list
            && !only.spread
        {
            let text = ExprKind::String(self.join(&[b"assert", &printer::arguments(arguments)]));
            let value = self.arena.alloc(Expr { kind: text, line: call.line, parenthesized: false });
            list =
                self.arena.alloc([only, Argument { name: only.name.and(Some(b"description")), value, spread: false }]);
        }
        let callee = self.code.top();
        let (_, passing) = self.init_call(call, callee)?;
        self.finish_call(callee, &Arguments { list, ..*arguments }, passing, dst, Wants::Value)?;
        if dst != Dst::Discard {
            self.emit(Op::Jump { target: end });
        }
        self.code.bind(skipped);
        self.load(dst, true);
        self.code.bind(end);
        Ok(())
    }

    /// `value |> callable`. With `f(...)` on the right, `f` is called without making a closure.
    pub(super) fn pipe(&mut self, value: ExprRef<'a>, callable: ExprRef<'a>, dst: Dst, wants: Wants) -> Result {
        if matches!(callable.kind, ExprKind::Closure(closure) if matches!(closure.body, Body::Expression(_)))
            && !callable.parenthesized
        {
            fail!(self, "Arrow functions on the right hand side of |> must be parenthesized");
        }
        let value = self.temp_operand(value)?;
        let callee = self.code.top();
        match callable.kind {
            ExprKind::Call { arguments, .. }
            | ExprKind::MethodCall { arguments, .. }
            | ExprKind::StaticCall { arguments, .. }
                if arguments.makes_closure && !is_nullsafe_chain(callable) =>
            {
                self.init_call(callable, callee)?;
            }
            _ => {
                let target = self.operand(callable)?;
                self.emit(Op::InitDynamic { callee, target });
            }
        }
        self.code.set_top(callee.argument(1));
        self.copy(Dst::Temp(callee.argument(0)), Operand::Temp(value));
        self.emit(Op::Call { dst, callee, arguments: ONE_VALUE, wants });
        Ok(())
    }

    pub(super) fn shell(&mut self, parts: &'a [ExprRef<'a>], dst: Dst) -> Result {
        self.warn(Severity::Deprecated, "The backtick (`) operator is deprecated, use shell_exec() instead");
        let (callee, name) = (self.code.top(), self.name_constant(b"shell_exec"));
        self.emit(Op::InitFunction { callee, name, fallback: None });
        self.code.set_top(callee.argument(0));
        self.in_temp(|compiler, dst| compiler.concatenate(parts, dst))?;
        self.emit(Op::Call { dst, callee, arguments: ONE_VALUE, wants: Wants::Value });
        Ok(())
    }
}
