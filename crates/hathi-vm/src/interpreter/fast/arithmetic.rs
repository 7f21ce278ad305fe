//! Arithmetic and comparison.

use hathi_heap::{Array, Tag, Value, View};
use hathi_ops::{BinaryOp, Number};

use super::{Handled, Machine};
use crate::type_check::Tags;

#[inline(always)]
fn as_float(number: &Value) -> Option<f64> {
    number.as_float().or(number.as_int().map(|int| int as f64))
}

/// `left == right`, if that takes no PHP code, and no look into an object or deep into an array.
#[inline(always)]
pub fn equal_plainly(left: &Value, right: &Value, precision: i32) -> Option<bool> {
    equal_within(left, right, precision, 8)
}

#[inline(always)]
fn equal_within(left: &Value, right: &Value, precision: i32, levels: u8) -> Option<bool> {
    match (left.view(), right.view()) {
        (View::Int(left), View::Int(right)) => Some(left == right),
        (View::Str(left), View::Str(right)) => Some(hathi_ops::strings_loosely_equal(left, right)),
        (View::Array(left), View::Array(right)) => equal_arrays(left, right, precision, levels.checked_sub(1)?),
        _ => hathi_ops::compare_shallow(left, right, precision).map(std::cmp::Ordering::is_eq),
    }
}

#[inline(never)]
fn equal_arrays(left: &Array, right: &Array, precision: i32, levels: u8) -> Option<bool> {
    if left.identity() == right.identity() || left.len() != right.len() {
        return Some(left.len() == right.len());
    }
    let equal = |left: &Value, right: &Value| equal_within(left, right, precision, levels).ok_or(());
    // Keys in another order are for the general rule.
    let is_in_step = left.has_list_layout() && right.has_list_layout()
        || left.shape().is_some_and(|shape| right.shape() == Some(shape));
    hathi_ops::same_entries(left, right, equal).ok().filter(|&is_equal| is_equal || is_in_step)
}

impl Machine {
    /// Stores a result that is not counted and not discarded, with one test for both kinds of register.
    #[inline(always)]
    fn finish_number(&mut self, result: Value) -> Handled {
        let (store, dst) = (self.op().store, self.op().dst as usize);
        // SAFETY: a stale temporary's tag is some byte, and its mask is zero.
        let old_tag = unsafe { self.fp.cast::<u8>().add(dst + size_of::<u64>()).read_volatile() };
        if old_tag & store as u8 != 0 {
            std::hint::cold_path();
            return self.finish(result, false);
        }
        self.define(dst, result);
        self.next()
    }

    /// `cache` points at the operator too.
    #[inline(always)]
    pub(super) fn arithmetic(&mut self, op: BinaryOp) -> Handled {
        let (left, right) = (self.raw(self.a()), self.raw(self.b()));
        if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
            if let Number::Int(result) = op.on_numbers(Number::Int(left), Number::Int(right))? {
                return self.finish_number(result.into());
            }
        } else if let (Some(left), Some(right), false) = (as_float(&left), as_float(&right), op.takes_integers()) {
            return self.finish_number(op.on_numbers(Number::Float(left), Number::Float(right))?.into());
        }
        std::hint::cold_path();
        self.aside(Machine::mixed_arithmetic)
    }

    #[inline(always)]
    pub(super) fn mixed_arithmetic(&mut self) -> Handled {
        let (op, [a, b]) = (self.cached::<BinaryOp>(), [self.a(), self.b()]);
        let result = op.on_numbers(op.plain_term(&*self.defined(a)?)?, op.plain_term(&*self.defined(b)?)?)?;
        self.finish(result.into(), self.release(a) | self.release(b))
    }

    /// The register `a` plus the integer in `data`.
    #[inline(always)]
    pub(super) fn add_int(&mut self) -> Handled {
        let addend = self.op().data.0 as i64;
        match self.raw_register(self.a()).as_int().and_then(|int| int.checked_add(addend)) {
            Some(sum) => self.finish_number(sum.into()),
            None => self.aside(Machine::mixed_arithmetic),
        }
    }

    /// Adds `data` to the local `a`, and gives the old value plus `cache`.
    #[inline(always)]
    pub(super) fn increment(&mut self) -> Handled {
        let op = self.op();
        // SAFETY: the place is used at once.
        let mut place = unsafe { hathi_heap::Place::register(self.register(self.a().offset())) };
        place.follow_reference();
        let old = place.peek().as_int()?;
        std::mem::forget(place.replace(old.checked_add(op.data.0 as i64)?.into()));
        self.finish((old + op.cache.0 as i64).into(), false)
    }

    /// `++a`, and the jump after it if `a < b`.
    #[inline(always)]
    pub(super) fn increment_and_loop(&mut self) -> Handled {
        let (Some(old), Some(bound)) = (self.raw_register(self.a()).as_int(), self.raw(self.b()).as_int()) else {
            return self.aside(Machine::increment);
        };
        let new = old.checked_add(1)?;
        self.define(self.a().offset(), new.into());
        if new < bound { self.jump() } else { self.go(self.pc.wrapping_add(2), false) }
    }

    /// `a <=> b`, which are consumed if that takes no PHP code.
    #[inline(always)]
    fn order_of_scalars(&self) -> Option<std::cmp::Ordering> {
        let (left, right) = (self.defined(self.a())?, self.defined(self.b())?);
        if let Some((left, right)) = Number::of(&left).zip(Number::of(&right)) {
            return Some(left.compare(right));
        }
        let order = hathi_ops::compare_shallow(&left, &right, self.vm().settings.precision)?;
        self.release(self.a());
        self.release(self.b());
        Some(order)
    }

    /// Tests `a < b`, or `a <= b`.
    #[inline(always)]
    pub(super) fn order<const OR_EQUAL: bool>(&mut self) -> Handled {
        let (left, right) = (self.raw(self.a()), self.raw(self.b()));
        if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
            return self.answer(if OR_EQUAL { left <= right } else { left < right }, false);
        }
        self.aside(|machine| {
            let order = machine.order_of_scalars()?;
            machine.answer(if OR_EQUAL { order.is_le() } else { order.is_lt() }, true)
        })
    }

    /// Jumps if the register `a` is an integer at most `data` above `cache`, wrapping round: any comparison
    /// with a constant. Meeting any other value, it becomes an ordinary comparison.
    #[inline(always)]
    pub(super) fn jump_if_in_range(&mut self) -> Handled {
        let op = self.op();
        let Some(int) = self.raw_register(self.a()).as_int() else { return self.aside(Machine::generalize) };
        if (int as u64).wrapping_sub(op.cache.0) <= op.data.0 { self.jump() } else { self.next() }
    }

    #[inline(always)]
    fn generalize(&mut self) -> Handled {
        self.save().generalize_comparison();
        Some(super::Flow::Go)
    }

    #[inline(always)]
    pub(super) fn identical<const WANTED: bool>(&mut self) -> Handled {
        // Two of these are identical just if they are the same bits.
        const BY_PAYLOAD: Tags = Tags::from_bits(Tag::Int.bit() | Tag::StaticStr.bit() | Tag::Object.bit());
        let (a, b) = (self.a(), self.b());
        let (left, right) = (self.raw(a), self.raw(b));
        let answer = if left.tag() == right.tag() && BY_PAYLOAD.contains(left.tag()) {
            Some(left.payload() == right.payload())
        } else if let (Some(left), Some(right)) = (left.as_str(), right.as_str()) {
            (left.len() != right.len() || left.first() != right.first()).then_some(false)
        } else {
            let are_values = Tags::VALUES.contains(left.tag()) && Tags::VALUES.contains(right.tag());
            (are_values && left.tag() != right.tag() && !left.tag().is_array()).then_some(false)
        };
        match answer {
            Some(answer) if self.drops_cheaply(a) && !(b.is_consumed() && right.is_counted()) => {
                self.frees_nothing = true;
                self.answer(answer == WANTED, self.release(a))
            }
            _ => self.aside(|machine| {
                let (a, b) = (machine.a(), machine.b());
                let (left, right) = (machine.defined(a)?, machine.defined(b)?);
                let answer = if let (Some(left), Some(right)) = (left.as_str(), right.as_str()) {
                    left == right
                } else {
                    hathi_ops::identical_plainly(&left, &right)?
                };
                machine.answer(answer == WANTED, machine.release(a) | machine.release(b))
            }),
        }
    }

    #[inline(always)]
    pub(super) fn equal<const WANTED: bool>(&mut self) -> Handled {
        let (a, b) = (self.a(), self.b());
        let (left, right) = (self.raw(a), self.raw(b));
        if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
            return self.answer((left == right) == WANTED, false);
        }
        // Strings that differ can be equal only as numbers, and no number starts with a byte above the digits.
        if let (Some([first, ..]), Some([other, ..])) =
            (left.as_str().map(|text| &**text), right.as_str().map(|text| &**text))
            && first != other
            && *first.max(other) > b'9'
            && !(a.is_consumed() && left.is_counted() || b.is_consumed() && right.is_counted())
        {
            return self.answer(!WANTED, false);
        }
        self.aside(|machine| {
            let (a, b) = (machine.a(), machine.b());
            let (left, right) = (machine.defined(a)?, machine.defined(b)?);
            let answer = equal_plainly(&left, &right, machine.vm().settings.precision)?;
            machine.answer(answer == WANTED, machine.release(a) | machine.release(b))
        })
    }

    #[inline(always)]
    pub(super) fn spaceship(&mut self) -> Handled {
        let (left, right) = (self.raw(self.a()), self.raw(self.b()));
        let Some((left, right)) = left.as_int().zip(right.as_int()) else {
            return self.aside(|machine| {
                machine.order_of_scalars().and_then(|order| machine.finish((order as i64).into(), true))
            });
        };
        self.finish((left.cmp(&right) as i64).into(), false)
    }
}
