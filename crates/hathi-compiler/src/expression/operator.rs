//! Unary and binary operators, casts and concatenation.

use hathi_bytecode::{self as bytecode, BinaryOp, Comparison, Dst, Op, Operand};
use hathi_syntax::tree::{Binary, Cast, ExprKind, ExprRef, Unary};

use super::only_reads;
use crate::Result;
use crate::compiler::Compiler;

/// The most parts that one instruction joins, which bounds the temporaries of a long chain.
const JOINED_PARTS: usize = 32;

pub(crate) fn arithmetic(operator: Binary) -> Option<BinaryOp> {
    Some(match operator {
        Binary::Add => BinaryOp::Add,
        Binary::Subtract => BinaryOp::Sub,
        Binary::Multiply => BinaryOp::Mul,
        Binary::Divide => BinaryOp::Div,
        Binary::Modulo => BinaryOp::Mod,
        Binary::Power => BinaryOp::Pow,
        Binary::Concat => BinaryOp::Concat,
        Binary::BitAnd => BinaryOp::BitAnd,
        Binary::BitOr => BinaryOp::BitOr,
        Binary::BitXor => BinaryOp::BitXor,
        Binary::ShiftLeft => BinaryOp::Shl,
        Binary::ShiftRight => BinaryOp::Shr,
        _ => return None,
    })
}

impl<'a> Compiler<'a> {
    /// The test and operands of a comparison, or `None` for another operator.
    pub(super) fn comparison(
        &mut self,
        operator: Binary,
        left: ExprRef<'a>,
        right: ExprRef<'a>,
    ) -> Result<Option<(Comparison, Operand, Operand)>> {
        let test = match operator {
            Binary::Equal => Comparison::Equal,
            Binary::NotEqual => Comparison::NotEqual,
            Binary::Identical => Comparison::Identical,
            Binary::NotIdentical => Comparison::NotIdentical,
            Binary::Less | Binary::Greater => Comparison::Less,
            Binary::LessOrEqual | Binary::GreaterOrEqual => Comparison::LessOrEqual,
            _ => return Ok(None),
        };
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        // A constant goes to the right of a strict comparison, where the order cannot be seen.
        let is_strict = matches!(test, Comparison::Identical | Comparison::NotIdentical);
        let swaps = matches!(operator, Binary::Greater | Binary::GreaterOrEqual)
            || is_strict && matches!(left, Operand::Const(_));
        Ok(Some(if swaps { (test, right, left) } else { (test, left, right) }))
    }

    pub(super) fn binary(
        &mut self,
        expr: ExprRef<'a>,
        operator: Binary,
        left: ExprRef<'a>,
        right: ExprRef<'a>,
        dst: Dst,
    ) -> Result {
        let op = match operator {
            Binary::And | Binary::Or => return self.logical(expr, dst),
            Binary::Coalesce => return self.coalesce(left, right, dst),
            Binary::Pipe => return self.pipe(left, right, dst, hathi_bytecode::Wants::Value),
            Binary::Concat => return self.concat_chain(expr, dst),
            Binary::Spaceship => Op::Spaceship { dst, left: self.operand(left)?, right: self.operand(right)? },
            Binary::Xor => {
                let operands = [self.operand(left)?, self.operand(right)?];
                let [left, right] = operands.map(|src| {
                    let negation = self.code.temp();
                    self.emit(Op::Not { dst: Dst::Temp(negation), src });
                    Operand::Temp(negation)
                });
                Op::Compare { test: Comparison::NotIdentical, dst, left, right }
            }
            _ => match (arithmetic(operator), self.comparison(operator, left, right)?) {
                (Some(op), _) => Op::Binary { op, dst, left: self.operand(left)?, right: self.operand(right)? },
                (_, Some((test, left, right))) => Op::Compare { test, dst, left, right },
                (None, None) => unreachable!("every other operator is handled above"),
            },
        };
        self.emit(op);
        Ok(())
    }

    fn concat_chain(&mut self, mut expr: ExprRef<'a>, dst: Dst) -> Result {
        let mut parts = Vec::new();
        while let ExprKind::Binary { operator: Binary::Concat, left, right } = expr.kind {
            parts.push(right);
            expr = left;
        }
        if let [right] = *parts {
            let op = Op::Binary { op: BinaryOp::Concat, dst, left: self.operand(expr)?, right: self.operand(right)? };
            self.emit(op);
            return Ok(());
        }
        parts.push(expr);
        parts.reverse();
        self.concatenate(&parts, dst)
    }

    pub(super) fn concatenate(&mut self, parts: &[ExprRef<'a>], dst: Dst) -> Result {
        let first = self.code.top();
        let last_writer = parts.iter().rposition(|part| !only_reads(part)).unwrap_or(0);
        let mut operands = Vec::with_capacity(parts.len().min(JOINED_PARTS));
        for (index, part) in parts.iter().enumerate() {
            if operands.len() == JOINED_PARTS {
                self.emit(Op::Join { dst: Dst::Temp(first), parts: std::mem::take(&mut operands).into() });
                self.code.set_top(first.next());
                operands.push(Operand::Temp(first));
            }
            if part.as_string() == Some(b"") {
                continue;
            }
            let mut operand = self.operand(part)?;
            if index < last_writer && matches!(operand, Operand::Local(_) | Operand::This) {
                let text = self.code.temp();
                self.emit(Op::Cast { to: bytecode::Cast::String, dst: Dst::Temp(text), src: operand });
                operand = Operand::Temp(text);
            }
            operands.push(operand);
        }
        self.emit(match *operands {
            [src] => Op::Cast { to: bytecode::Cast::String, dst, src },
            _ => Op::Join { dst, parts: operands.into() },
        });
        Ok(())
    }

    pub(super) fn unary(&mut self, operator: Unary, operand: ExprRef<'a>, dst: Dst) -> Result {
        let op = match operator {
            Unary::Not => Op::Not { dst, src: self.operand(operand)? },
            Unary::BitNot => Op::BitNot { dst, src: self.operand(operand)? },
            Unary::Plus => Op::Binary { op: BinaryOp::Mul, dst, left: self.operand(operand)?, right: self.constant(1) },
            Unary::Minus => {
                Op::Binary { op: BinaryOp::Mul, dst, left: self.operand(operand)?, right: self.constant(-1) }
            }
            Unary::Silence => {
                let saved = self.code.temp();
                self.emit(Op::BeginSilence { saved });
                if dst == Dst::Discard {
                    self.compute(operand, dst)?;
                    Op::EndSilence { saved }
                } else {
                    let value = self.temp_operand(operand)?;
                    self.emit(Op::EndSilence { saved });
                    Op::Copy { dst, src: Operand::Temp(value) }
                }
            }
        };
        self.emit(op);
        Ok(())
    }

    pub(super) fn cast(&mut self, cast: Cast, operand: ExprRef<'a>, dst: Dst) -> Result {
        let src = self.operand(operand)?;
        let to = match cast {
            Cast::Int => bytecode::Cast::Int,
            Cast::Float => bytecode::Cast::Float,
            Cast::String => bytecode::Cast::String,
            Cast::Bool => bytecode::Cast::Bool,
            Cast::Array => bytecode::Cast::Array,
            Cast::Object => bytecode::Cast::Object,
            Cast::Unset => fail!(self, "The (unset) cast is no longer supported"),
            Cast::Void => {
                self.copy(Dst::Discard, src);
                return Ok(());
            }
        };
        self.emit(Op::Cast { to, dst, src });
        Ok(())
    }
}
