//! Reading through chains of elements, properties and calls.
//!
//! As in PHP, all the keys of `$a[f()][g()]` are computed before anything is fetched, and a `?->` on null skips the
//! rest of its chain.

use hathi_bytecode::{ConstantRole, Dst, Fetch, Label, Op, Operand, Root, Step, Temp, Wants};
use hathi_heap::Value;
use hathi_syntax::tree::{ExprKind, ExprRef};
use smallvec::SmallVec;

use super::peek;
use super::place::{global_name, is_variable_named};
use crate::Result;
use crate::compiler::Compiler;

/// Where a `?->` on null jumps, and the temporary that holds the null.
pub(crate) struct NullExit {
    label: Label,
    object: Option<Temp>,
}

pub(crate) fn is_nullsafe_chain(mut expr: ExprRef) -> bool {
    loop {
        expr = match expr.kind {
            ExprKind::Property { nullsafe: true, .. } | ExprKind::MethodCall { nullsafe: true, .. } => return true,
            ExprKind::Index { base, .. }
            | ExprKind::Property { object: base, .. }
            | ExprKind::MethodCall { object: base, .. }
            | ExprKind::StaticProperty { class: base, .. }
            | ExprKind::StaticCall { class: base, .. } => base,
            _ => return false,
        }
    }
}

/// Splits off the elements and properties at the end of an expression, innermost first. Only the first can be `?->`.
pub(super) fn split_steps<'a>(mut expr: ExprRef<'a>) -> (ExprRef<'a>, SmallVec<[ExprRef<'a>; 4]>) {
    let mut steps = SmallVec::new();
    while let ExprKind::Index { base, .. } | ExprKind::Property { object: base, .. } = expr.kind
        && global_name(expr).is_none()
    {
        let step = std::mem::replace(&mut expr, base);
        steps.push(step);
        if matches!(step.kind, ExprKind::Property { nullsafe: true, .. }) {
            break;
        }
    }
    steps.reverse();
    (expr, steps)
}

impl<'a> Compiler<'a> {
    /// Reads a variable or makes a call, as the end of a chain.
    pub(super) fn fetch(&mut self, expr: ExprRef<'a>, mode: Fetch, dst: Dst) -> Result {
        let outer_exits = self.function.null_exits.len();
        self.link(expr, mode, dst)?;
        if self.function.null_exits.len() == outer_exits {
            return Ok(());
        }
        let end = self.code.label();
        for exit in self.function.null_exits.split_off(outer_exits) {
            self.emit(Op::Jump { target: end });
            self.code.bind(exit.label);
            if let Some(object) = exit.object {
                self.discard(object);
            }
            self.load(
                dst,
                if matches!(mode, Fetch::Isset | Fetch::Empty) { (mode == Fetch::Empty).into() } else { Value::NULL },
            );
        }
        self.code.bind(end);
        Ok(())
    }

    /// The operand for what a chain has reached so far.
    pub(super) fn link_operand(&mut self, expr: ExprRef<'a>, mode: Fetch) -> Result<Operand> {
        let is_plain = matches!(expr.kind, ExprKind::Variable(_)) && self.as_local(expr).is_some()
            || is_variable_named(expr, "this");
        if is_plain || !(expr.is_variable() || expr.is_call()) {
            return self.operand(expr);
        }
        self.in_temp(|compiler, dst| compiler.nested(|compiler| compiler.link(expr, mode, dst))).map(Operand::Temp)
    }

    /// Leaves the chain if `object` is null.
    pub(super) fn exit_if_null(&mut self, mut object: Operand, mode: Fetch) -> Operand {
        if mode.is_quiet() && matches!(object, Operand::Local(_)) {
            let value = self.code.temp();
            self.emit(Op::GetLocal { mode: Fetch::Quiet, dst: Dst::Temp(value), src: object });
            object = Operand::Temp(value);
        }
        let label = self.code.label();
        self.emit(Op::JumpIfNull { src: peek(object), when: true, target: label });
        self.function
            .null_exits
            .push(NullExit { label, object: if let Operand::Temp(temp) = object { Some(temp) } else { None } });
        object
    }

    fn link(&mut self, expr: ExprRef<'a>, mode: Fetch, dst: Dst) -> Result {
        self.line = expr.line;
        if expr.is_call() {
            return self.call(expr, dst, Wants::Value);
        }
        if is_variable_named(expr, "GLOBALS") {
            match mode {
                Fetch::Isset | Fetch::Empty => self.load(dst, mode == Fetch::Isset),
                _ => self.emit(Op::GetGlobals { dst }),
            }
            return Ok(());
        }
        let (base, steps) = split_steps(expr);
        let inner_mode = if mode.is_quiet() { Fetch::Quiet } else { Fetch::Read };
        let root = match steps.first().map(|step| step.kind) {
            None => self.root(base, inner_mode)?,
            Some(ExprKind::Property { nullsafe: true, .. }) => {
                let object = self.link_operand(base, inner_mode)?;
                Root::Value(self.exit_if_null(object, mode))
            }
            Some(_) if base.is_variable() && !is_variable_named(base, "GLOBALS") => self.root(base, inner_mode)?,
            Some(ExprKind::Index { key: None, .. }) if is_variable_named(base, "GLOBALS") => {
                fail!(self, "Cannot use [] for reading")
            }
            Some(_) => Root::Value(self.link_operand(base, inner_mode)?),
        };
        let steps = steps.into_iter().map(|step| Ok((self.step_of(step)?, self.line))).collect::<Result<Vec<_>>>()?;
        if steps.iter().any(|(step, _)| *step == Step::Append) {
            fail!(self, "Cannot use [] for reading");
        }
        self.read_path(root, &steps, mode, dst);
        Ok(())
    }

    /// Reads from `root` through `steps`, each with its line. None is an append.
    pub(super) fn read_path(&mut self, root: Root, steps: &[(Step, u32)], mode: Fetch, dst: Dst) {
        let level = match root {
            Root::Value(Operand::Temp(temp)) => temp,
            _ => self.code.top(),
        };
        let inner = (if mode.is_quiet() { Fetch::Quiet } else { Fetch::Read }, Dst::Temp(level));
        let (root_mode, root_dst) = if steps.is_empty() { (mode, dst) } else { inner };
        let mut base = Operand::Temp(level);
        match root {
            Root::Local(local) => base = Operand::Local(local),
            Root::Value(operand) => base = operand,
            Root::Static { class, name } => self.emit(Op::GetStatic { mode: root_mode, dst: root_dst, class, name }),
            Root::Variable { scope, name } => {
                self.emit(Op::GetVariable { mode: root_mode, dst: root_dst, scope, name })
            }
        }
        if steps.is_empty() && matches!(root, Root::Local(_) | Root::Value(_)) {
            self.emit(if mode == Fetch::Read {
                Op::Copy { dst, src: base }
            } else {
                Op::GetLocal { mode, dst, src: base }
            });
        }
        for (index, &(step, line)) in steps.iter().enumerate() {
            let (mode, dst) = if index + 1 == steps.len() { (mode, dst) } else { inner };
            self.line = line;
            if self.function.is_constant {
                let role = if let Step::Property(_) = step { ConstantRole::Owner } else { ConstantRole::Container };
                self.emit(Op::CheckConstant { src: peek(base), role });
            }
            self.emit(match step {
                Step::Dim(key) => Op::GetDim { mode, dst, base, key },
                Step::Property(name) => Op::GetProperty { mode, dst, base, name },
                Step::Append => unreachable!("callers refuse to read `[]`"),
            });
            base = Operand::Temp(level);
        }
    }
}
