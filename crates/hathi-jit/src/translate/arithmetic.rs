//! Arithmetic on unboxed numbers, and casts.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::I64;
use hathi_bytecode::{BinaryOp, Cast, Operand};
use hathi_heap::Value;
use hathi_ops::Number;
use hathi_vm::tier::Probe;

use super::Translator;
use super::emit::{Cond, Word};
use super::value::{Hold, Val, tags};
use crate::runtime::scalars;

impl Translator<'_> {
    /// An operand that is a number, of the kinds that samples have shown.
    pub fn number(&mut self, operand: Operand) -> Option<Val> {
        let (val, probe) = (self.operand(operand)?, Probe::Operand(operand));
        let likely = self.likely(val, probe);
        (tags::within(likely, tags::NUMBER) || self.seen(probe).is_none())
            .then(|| self.expect(val, likely & tags::NUMBER))?
    }

    /// As [`Translator::number`], and whatever else the operator takes for a number.
    pub fn term(&mut self, op: &'static BinaryOp, operand: Operand) -> Option<Val> {
        let likely = self.seen(Probe::Operand(operand)).map_or(0, |seen| seen.tags);
        let (bare, text) = (tags::NULL | tags::BOOL, if op.reads_numbers_in_text() { tags::STR } else { 0 });
        if likely & (bare | text) == 0 || !tags::within(likely, bare | text | tags::NUMBER) {
            return self.number(operand);
        }
        let given = self.operand(operand)?;
        if tags::within(likely, bare | tags::INT) {
            let given = self.expect(given, bare | tags::INT)?;
            let [is_int, is_true] = [tags::INT, tags::TRUE].map(|wanted| self.has_tags(given, wanted));
            let (int, truth) = (self.word(given), self.ir.as_int(is_true));
            return Some(Val::int(self.ir.select(is_int, int, truth)));
        }
        let arguments = [&self.words(given)[..], &[self.ir.address(op)]].concat();
        let number = Val::pair(self.ir.call(scalars::term as _, &arguments), tags::NUMBER | tags::MISS, Hold::Owned);
        let gave_integers =
            *op != BinaryOp::Div && likely & tags::FLOAT == 0 && self.has_held_only(Probe::Result, tags::INT);
        self.expect(number, if gave_integers { tags::INT } else { tags::NUMBER })
    }

    pub fn arithmetic(&mut self, op: &'static BinaryOp, left: Val, right: Val) -> Option<Val> {
        let constant = |val: Val| val.known().and_then(|known| Number::of(&known));
        if let Some((left, right)) = constant(left).zip(constant(right)) {
            return op.on_numbers(left, right).map(|result| self.constant(&Value::from(result)));
        }
        let results = self.seen(Probe::Result).map_or(0, |seen| seen.tags);
        (results & tags::UNDEF == 0).then_some(())?;
        let is_basic = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div);
        if is_basic && (left.is(tags::FLOAT) || right.is(tags::FLOAT)) {
            let (left, right) = (self.float(left), self.float(right));
            return Some(Val::float(self.on_floats(*op, left, right)));
        }
        if left.is(tags::INT)
            && right.is(tags::INT)
            && results & tags::FLOAT == 0
            && !matches!(op, BinaryOp::Div | BinaryOp::Pow)
        {
            return self.on_integers(*op, left, right).map(Val::int);
        }
        let arguments = [&self.words(left)[..], &self.words(right), &[self.ir.address(op)]].concat();
        let result =
            Val::pair(self.ir.call(scalars::arithmetic as _, &arguments), tags::NUMBER | tags::MISS, Hold::Owned);
        self.expect(result, if op.takes_integers() { tags::INT } else { tags::NUMBER })
    }

    fn on_floats(&mut self, op: BinaryOp, left: Word, right: Word) -> Word {
        match op {
            BinaryOp::Add => self.ir.ins().fadd(left, right),
            BinaryOp::Sub => self.ir.ins().fsub(left, right),
            BinaryOp::Mul => self.ir.ins().fmul(left, right),
            _ => {
                let zero = self.ir.ins().f64const(0.0);
                let is_other = self.ir.ins().fcmp(FloatCC::NotEqual, right, zero);
                self.guard(is_other);
                self.ir.ins().fdiv(left, right)
            }
        }
    }

    /// Checks that dividing by an integer can neither fail nor overflow.
    pub fn divisor(&mut self, divisor: Val) -> Option<Word> {
        let word = self.word(divisor);
        match divisor.known_int() {
            Some(known) => (!matches!(known, 0 | -1)).then_some(word),
            None => {
                let raised = self.ir.offset(word, 1);
                let is_safe = self.ir.compare(IntCC::UnsignedGreaterThan, raised, 1);
                self.guard(is_safe);
                Some(word)
            }
        }
    }

    fn on_integers(&mut self, op: BinaryOp, left: Val, right: Val) -> Option<Word> {
        let (a, b) = (self.word(left), self.word(right));
        let (result, overflows) = match op {
            BinaryOp::Add => self.ir.ins().sadd_overflow(a, b),
            BinaryOp::Sub => self.ir.ins().ssub_overflow(a, b),
            BinaryOp::Mul => self.ir.ins().smul_overflow(a, b),
            BinaryOp::Mod => return self.divisor(right).map(|divisor| self.ir.ins().srem(a, divisor)),
            BinaryOp::BitAnd => return Some(self.ir.ins().band(a, b)),
            BinaryOp::BitOr => return Some(self.ir.ins().bor(a, b)),
            BinaryOp::BitXor => return Some(self.ir.ins().bxor(a, b)),
            BinaryOp::Shl | BinaryOp::Shr => {
                let is_small = right.known_int().map_or_else(
                    || self.ir.compare(IntCC::UnsignedLessThan, b, 64),
                    |count| Cond::Always((0..64).contains(&count)),
                );
                self.guard(Some(is_small).filter(|&cond| cond != Cond::Always(false))?);
                return Some(if op == BinaryOp::Shl { self.ir.ins().ishl(a, b) } else { self.ir.ins().sshr(a, b) });
            }
            BinaryOp::Div | BinaryOp::Pow | BinaryOp::Concat => return None,
        };
        self.guard(!Cond::from(overflows));
        Some(result)
    }

    pub fn bit_not(&mut self, src: Operand) -> Option<Val> {
        let int = self.number(src).filter(|number| number.is(tags::INT)).map(|int| self.word(int))?;
        Some(Val::int(self.ir.ins().bnot(int)))
    }

    pub fn cast(&mut self, to: &'static Cast, src: Operand) -> Option<Val> {
        let (same, convertible) = match to {
            Cast::Int => (tags::INT, tags::NUMBER | tags::TEXT | hathi_heap::Tag::Resource.bit()),
            Cast::Float => (tags::FLOAT, tags::NUMBER | tags::STR),
            Cast::String => (tags::STR, tags::TEXT),
            Cast::Array => (tags::ARRAY, tags::ARRAY | tags::TEXT),
            Cast::Bool | Cast::Object => return None,
        };
        let (val, probe) = (self.operand(src)?, Probe::Operand(src));
        if let Some(val) = self.expect_if_likely(val, probe, same) {
            return Some(self.take(src, val));
        }
        if *to == Cast::Float
            && let Some(number) = self.expect_if_likely(val, probe, tags::NUMBER)
        {
            return Some(Val::float(self.float(number)));
        }
        if *to == Cast::Int
            && let Some(float) = self.expect_if_likely(val, probe, tags::FLOAT)
        {
            let float = self.float(float);
            let (size, most) = (self.ir.ins().fabs(float), self.ir.ins().f64const(i64::MAX as f64));
            let fits = self.ir.ins().fcmp(FloatCC::LessThan, size, most);
            self.guard(fits);
            return Some(Val::int(self.ir.ins().fcvt_to_sint_sat(I64, float)));
        }
        (tags::within(self.likely(val, probe), convertible) || self.seen(probe).is_none()).then_some(())?;
        self.cast_by_call(val, to, same)
    }

    /// `tags` are those of the result.
    pub fn cast_by_call(&mut self, val: Val, to: &'static Cast, tags: u32) -> Option<Val> {
        let arguments = [&self.words(val)[..], &[self.ir.address(to)]].concat();
        let result = Val::pair(self.ir.call(scalars::cast as _, &arguments), tags | tags::MISS, Hold::Owned);
        self.expect(result, tags)
    }
}
