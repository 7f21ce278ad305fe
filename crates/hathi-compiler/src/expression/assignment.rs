//! Assignments, destructuring included.

use hathi_bytecode::{ClassExpr, Dst, Effect, Fetch, Increment, Op, Operand, Place, Root, Step, Temp};
use hathi_syntax::tree::{self, ArraySyntax, Binary, Element, ExprKind, ExprRef};

use super::place::is_variable_named;
use super::{arithmetic, is_nullsafe_chain, peek};
use crate::Result;
use crate::compiler::Compiler;

type Elements<'a> = &'a [Option<Element<'a>>];

/// Whether a pattern takes anything by reference, at any depth.
fn takes_references(elements: Elements) -> bool {
    let mut patterns = vec![elements];
    while let Some(pattern) = patterns.pop() {
        for element in pattern.iter().flatten() {
            match element.value.kind {
                _ if element.by_reference => return true,
                ExprKind::Array(inner, _) => patterns.push(inner),
                _ => {}
            }
        }
    }
    false
}

/// The values of a non-empty list without keys, gaps, spreads or references.
fn plain_values<'a>(elements: Elements<'a>) -> Option<Vec<ExprRef<'a>>> {
    let plain = |element: &Element| element.key.is_none() && !element.by_reference && !element.spread;
    elements
        .iter()
        .map(|element| Some(element.filter(plain)?.value))
        .collect::<Option<Vec<_>>>()
        .filter(|values| !values.is_empty())
}

pub(crate) fn is_assignable(mut target: ExprRef) -> bool {
    let is_nullsafe = is_nullsafe_chain(target);
    while let ExprKind::Index { base, .. } | ExprKind::Property { object: base, .. } = target.kind {
        target = base;
    }
    (target.is_variable() || target.is_call()) && !is_nullsafe
}

pub(crate) fn is_reference_pattern(target: ExprRef) -> bool {
    matches!(target.kind, ExprKind::Array(elements, _) if takes_references(elements))
}

impl<'a> Compiler<'a> {
    pub(super) fn assign(&mut self, target: ExprRef<'a>, value: ExprRef<'a>, dst: Dst) -> Result {
        if let ExprKind::Array(elements, syntax) = target.kind {
            return self.assign_pattern(elements, syntax, value, dst);
        }
        if dst == Dst::Discard
            && let Some(local) = self.as_local(target)
        {
            return self.compute(value, Dst::Local(local));
        }
        let place = self.target(target)?;
        let line = self.line;
        let mut value = self.operand(value)?;
        // In `$a[0] = $a` the value is the array as it was.
        if !place.steps.is_empty()
            && matches!((place.root, value), (Root::Local(root), Operand::Local(local)) if root == local)
        {
            value = self.snapshot(value);
        }
        self.line = line;
        self.emit(Op::Assign { dst, place, value });
        Ok(())
    }

    /// Assigns a temporary to a target of a `foreach` or of destructuring.
    pub fn store(&mut self, target: ExprRef<'a>, value: Temp, by_reference: bool) -> Result {
        let mark = self.code.top();
        if let ExprKind::Array(elements, syntax) = target.kind {
            self.nested(|compiler| compiler.destructure(elements, syntax, value))?;
            self.discard(value);
        } else if !by_reference && let Some(local) = self.as_local(target) {
            self.copy(Dst::Local(local), Operand::Temp(value));
        } else {
            let (dst, place, value) = (Dst::Discard, self.target(target)?, Operand::Temp(value));
            self.emit(if by_reference {
                Op::BindRef { dst, place, reference: value }
            } else {
                Op::Assign { dst, place, value }
            });
        }
        self.code.set_top(mark);
        Ok(())
    }

    fn assign_pattern(&mut self, elements: Elements<'a>, syntax: ArraySyntax, value: ExprRef<'a>, dst: Dst) -> Result {
        // `[$a, $b] = [$b, $a];` needs no array.
        if let (Dst::Discard, ExprKind::Array(values, ArraySyntax::Brackets | ArraySyntax::Array)) = (dst, value.kind)
            && let (Some(targets), Some(values)) = (plain_values(elements), plain_values(values))
            && targets.len() == values.len()
            && targets.iter().all(|target| is_assignable(target))
        {
            let values = values.into_iter().map(|value| self.temp_operand(value)).collect::<Result<Vec<_>>>()?;
            return targets.into_iter().zip(values).try_for_each(|(target, value)| self.store(target, value, false));
        }
        let source = if !takes_references(elements) {
            self.temp_operand(value)?
        } else if value.is_variable() || value.is_call() {
            self.reference(value)?
        } else {
            fail!(self, "Cannot assign reference to non referenceable value");
        };
        self.destructure(elements, syntax, source)?;
        if takes_references(elements) {
            self.emit(Op::Copy { dst, src: Operand::Temp(source) });
        } else {
            self.copy(dst, Operand::Temp(source));
        }
        Ok(())
    }

    /// Assigns the elements of `source`, which stays live.
    fn destructure(&mut self, elements: Elements<'a>, syntax: ArraySyntax, source: Temp) -> Result {
        let Some(first) = elements.iter().flatten().next() else { fail!(self, "Cannot use empty list") };
        let is_keyed = first.key.is_some();
        for (index, element) in elements.iter().enumerate() {
            let element = match element {
                None if is_keyed => fail!(self, "Cannot use empty array entries in keyed array assignment"),
                None => continue,
                Some(element) if element.spread => fail!(self, "Spread operator is not supported in assignments"),
                Some(element) if element.key.is_some() != is_keyed => {
                    fail!(self, "Cannot mix keyed and unkeyed array entries in assignments")
                }
                Some(element) => element,
            };
            let value = self.code.top();
            let key = match element.key {
                Some(key) => self.operand(key)?,
                None => self.constant(index as i64),
            };
            match element.value.kind {
                ExprKind::Array(_, ArraySyntax::Array) => fail!(self, "Cannot assign to array(), use [] instead"),
                ExprKind::Array(_, inner) if inner != syntax => fail!(self, "Cannot mix [] and list()"),
                ExprKind::Array(..) => {}
                _ if !is_assignable(element.value) => fail!(self, "Assignments can only happen to writable values"),
                _ => {}
            }
            let (base, by_reference) =
                (Operand::Peek(source), element.by_reference || is_reference_pattern(element.value));
            let local = if by_reference { None } else { self.as_local(element.value) };
            let dst = local.map_or(Dst::Temp(value), Dst::Local);
            self.emit(if by_reference {
                Op::MakeRef { dst, place: Box::new(Place { root: Root::Value(base), steps: [Step::Dim(key)].into() }) }
            } else {
                Op::GetDim { mode: Fetch::List, dst, base, key }
            });
            if local.is_none() {
                self.code.set_top(value.next());
                self.store(element.value, value, by_reference)?;
            }
            self.code.set_top(value);
        }
        Ok(())
    }

    pub(super) fn assign_reference(&mut self, target: ExprRef<'a>, source: ExprRef<'a>, dst: Dst) -> Result {
        let place = self.target(target)?;
        if is_variable_named(source, "GLOBALS") {
            fail!(self, "Cannot acquire reference to $GLOBALS");
        }
        if self.is_computed_in_place(source) {
            fail!(self, "Cannot use result of built-in function in write context");
        }
        let reference = Operand::Temp(self.reference(source)?);
        self.emit(Op::BindRef { dst, place, reference });
        Ok(())
    }

    pub(super) fn compound(&mut self, operator: Binary, target: ExprRef<'a>, value: ExprRef<'a>, dst: Dst) -> Result {
        let Some(op) = arithmetic(operator) else { return self.assign_if_null(target, value, dst) };
        if is_variable_named(target, "this") {
            let op = Op::Binary { op, dst, left: self.operand(target)?, right: self.operand(value)? };
            self.emit(op);
            return Ok(());
        }
        let place = self.target(target)?;
        let line = self.line;
        let value = self.operand(value)?;
        if !place.steps.is_empty() {
            self.line = line;
        }
        self.emit(Op::AssignOp { op, dst, place, value });
        Ok(())
    }

    pub(super) fn step(&mut self, step: tree::Step, target: ExprRef<'a>, dst: Dst) -> Result {
        let kind = match step {
            tree::Step::PreIncrement => Increment::PreIncrement,
            tree::Step::PreDecrement => Increment::PreDecrement,
            tree::Step::PostIncrement => Increment::PostIncrement,
            tree::Step::PostDecrement => Increment::PostDecrement,
        };
        let place = self.target(target)?;
        self.emit(Op::Increment { kind, dst, place });
        Ok(())
    }

    /// `??=`, which computes the target's operands once.
    fn assign_if_null(&mut self, target: ExprRef<'a>, value: ExprRef<'a>, dst: Dst) -> Result {
        let place = self.target(target)?;
        let root = match place.root {
            Root::Value(operand) => Root::Value(peek(operand)),
            Root::Variable { scope, name } => Root::Variable { scope, name: peek(name) },
            Root::Static { class: ClassExpr::Dynamic(class), name } => {
                Root::Static { class: ClassExpr::Dynamic(peek(class)), name: peek(name) }
            }
            Root::Static { class, name } => Root::Static { class, name: peek(name) },
            local @ Root::Local(_) => local,
        };
        let steps = place.steps.iter().map(|step| match *step {
            Step::Dim(key) => Ok((Step::Dim(peek(key)), self.line)),
            Step::Property(name) => Ok((Step::Property(peek(name)), self.line)),
            Step::Append => fail!(self, "Cannot use [] for reading"),
        });
        let steps = steps.collect::<Result<Vec<_>>>()?;
        let current = self.code.top();
        self.read_path(root, &steps, Fetch::Quiet, Dst::Temp(current));

        let (is_set, end) = (self.code.label(), self.code.label());
        self.emit(Op::JumpIfNull { src: Operand::Peek(current), when: false, target: is_set });
        self.discard(current);
        let mut held = Vec::new();
        Op::Unset { place: place.clone() }.effects(&mut |effect| {
            if let Effect::Reads(Operand::Temp(temp)) = effect {
                held.push(temp);
            }
        });
        let value = self.operand(value)?;
        self.emit(Op::Assign { dst, place, value });
        self.emit(Op::Jump { target: end });

        self.code.bind(is_set);
        held.into_iter().for_each(|temp| self.discard(temp));
        self.copy(dst, Operand::Temp(current));
        self.code.bind(end);
        Ok(())
    }
}
