//! Truth, comparisons and `switch`.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use hathi_bytecode::{Comparison, Label, Operand, SwitchTable};
use hathi_heap::machine::{self, FLAGS};
use hathi_vm::tier::Probe;

use super::Translator;
use super::emit::{Cond, Word};
use super::escape::Escape;
use super::value::{Val, tags};
use crate::runtime::scalars;

/// The most entries of a table that an integer `switch` jumps through by itself.
const MOST_DENSE_CASES: i64 = 1024;

/// An operand, and the tags that it is likely to have.
#[derive(Clone, Copy)]
struct Side {
    val: Val,
    likely: u32,
}

impl Side {
    fn is(self, wanted: u32) -> bool {
        tags::within(self.likely, wanted)
    }
}

impl Translator<'_> {
    pub fn condition(&mut self, src: Operand) -> Option<Cond> {
        self.lazy_operand(src).map(|val| self.truth(val, Probe::Operand(src)))
    }

    /// `(bool) val`, which may be missing.
    pub fn truth(&mut self, val: Val, probe: Probe) -> Cond {
        if let Some(known) =
            val.known().filter(|known| known.as_object().is_none() && !known.as_float().is_some_and(f64::is_nan))
        {
            return Cond::Always(hathi_ops::to_bool(&known));
        }
        if val.removed().is_some() {
            return Cond::Always(true);
        }
        if let Some(bare) = self.expect_if_likely(val, probe, tags::BARE) {
            return self.has_tags(bare, tags::TRUE);
        }
        if let Some(int) = self.expect_if_likely(val, probe, tags::INT) {
            return self.word(int).into();
        }
        if let Some(array) = self.expect_if_likely(val, probe, tags::ARRAY) {
            let length = self.length(array);
            return self.word(length).into();
        }
        if let Some(val) = self.expect_if_likely(val, probe, tags::OBJECT | tags::BARE) {
            let (is_object, address, dummy) =
                (self.has_tags(val, tags::OBJECT), self.word(val), self.ir.address(self.dummy));
            let header = self.ir.select(is_object, address, dummy);
            let flags = self.ir.load8(header, FLAGS);
            let is_falsy = self.ir.has_bits(flags, machine::spare_flag(hathi_ops::FALSY_OBJECT));
            self.guard(!is_falsy);
            return self.has_tags(val, tags::OBJECT | tags::TRUE);
        }
        let words = self.words(val);
        let answer = self.ir.call(scalars::truth as _, &words);
        self.answered(answer).into()
    }

    pub fn jump_if_null(&mut self, src: Operand, when: bool, target: Label) -> Option<()> {
        let val = self.lazy_operand(src)?;
        let is_null = self.has_tags(val, tags::NULL);
        self.consume_operands();
        let learn = |this: &mut Self, is_null| {
            let narrower = val.only(if is_null { tags::NULL } else { !tags::NULL });
            if narrower.tags != 0 {
                this.refine(val, narrower);
            }
        };
        self.when(if when { is_null } else { !is_null }, |this| {
            learn(this, when);
            this.go_to(target);
        });
        learn(self, !when);
        Some(())
    }

    fn sides(&mut self, left: Operand, right: Operand) -> Option<[Side; 2]> {
        let (first, second) = (self.lazy_operand(left)?, self.lazy_operand(right)?);
        Some(
            [(first, left), (second, right)]
                .map(|(val, operand)| Side { val, likely: self.likely(val, Probe::Operand(operand)) }),
        )
    }

    /// Both values, checked to be as likely, if that is among these tags.
    fn both_are(&mut self, [left, right]: [Side; 2], wanted: u32) -> Option<(Val, Val)> {
        (left.is(wanted) && right.is(wanted)).then_some(())?;
        Some((self.expect(left.val, left.likely)?, self.expect(right.val, right.likely)?))
    }

    fn compare_numbers(&mut self, sides: [Side; 2], as_integers: IntCC, as_floats: FloatCC) -> Option<Cond> {
        if let Some((left, right)) = self.both_are(sides, tags::INT) {
            let (left, right) = (self.word(left), self.word(right));
            return Some(self.ir.ins().icmp(as_integers, left, right).into());
        }
        let (left, right) =
            sides.iter().any(|side| side.is(tags::FLOAT)).then(|| self.both_are(sides, tags::NUMBER))??;
        let (left, right) = (self.float(left), self.float(right));
        Some(self.ir.ins().fcmp(as_floats, left, right).into())
    }

    /// Has the runtime compare two values, unless they are likely to be containers that it leaves to the VM.
    fn compare_by_call(&mut self, [left, right]: [Side; 2], call: *const ()) -> Option<Word> {
        let is_sampled = |side: Side| side.likely != tags::VALUES;
        let orders_arrays = left.likely & right.likely & tags::ARRAY != 0 && call == scalars::order as _;
        let is_deep = orders_arrays || (left.likely | right.likely) & tags::OBJECT != 0;
        (!is_deep || !is_sampled(left) && !is_sampled(right) || call == scalars::identical as _).then_some(())?;
        let (left, right) = (self.real(left.val, Escape::Operation), self.real(right.val, Escape::Operation));
        let arguments = [&self.words(left)[..], &self.words(right), &[self.vm_address()]].concat();
        let answer = self.ir.call(call, &arguments);
        Some(self.answered(answer))
    }

    pub fn comparison(&mut self, test: Comparison, left: Operand, right: Operand) -> Option<Cond> {
        let sides = self.sides(left, right)?;
        if let [Some(left), Some(right)] = sides.map(|side| side.val.known_int()) {
            return Some(Cond::Always(match test {
                Comparison::Equal | Comparison::Identical => left == right,
                Comparison::NotEqual | Comparison::NotIdentical => left != right,
                Comparison::Less => left < right,
                Comparison::LessOrEqual => left <= right,
            }));
        }
        let (as_integers, as_floats, most) = match test {
            Comparison::Identical => return self.identical(sides),
            Comparison::NotIdentical => return self.identical(sides).map(|cond| !cond),
            Comparison::Equal => return self.equal(sides),
            Comparison::NotEqual => return self.equal(sides).map(|cond| !cond),
            Comparison::Less => (IntCC::SignedLessThan, FloatCC::LessThan, 0),
            Comparison::LessOrEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual, 1),
        };
        self.compare_numbers(sides, as_integers, as_floats).or_else(|| {
            let order = self.compare_by_call(sides, scalars::order as _)?;
            Some(self.ir.compare(IntCC::UnsignedLessThanOrEqual, order, most))
        })
    }

    pub fn spaceship(&mut self, left: Operand, right: Operand) -> Option<Val> {
        let sides = self.sides(left, right)?;
        let Some((left, right)) = self.both_are(sides, tags::INT) else {
            return self.compare_by_call(sides, scalars::order as _).map(|order| Val::int(self.ir.offset(order, -1)));
        };
        let (left, right) = (self.word(left), self.word(right));
        let [above, below] = [IntCC::SignedGreaterThan, IntCC::SignedLessThan].map(|test| {
            let holds = self.ir.ins().icmp(test, left, right);
            self.ir.as_int(holds.into())
        });
        Some(Val::int(self.ir.ins().isub(above, below)))
    }

    fn equal(&mut self, sides: [Side; 2]) -> Option<Cond> {
        if let Some(cond) = self.compare_numbers(sides, IntCC::Equal, FloatCC::Equal) {
            return Some(cond);
        }
        for [null, other] in [sides, [sides[1], sides[0]]] {
            if null.val.is(tags::NULL) && other.is(tags::OBJECT | tags::BARE) {
                let other = self.expect(other.val, tags::OBJECT | tags::BARE)?;
                return Some(!self.has_tags(other, tags::OBJECT | tags::TRUE));
            }
        }
        // A string that is not numeric is equal only to the same bytes.
        let is_plain_text = |side: &Side| {
            side.val.known().is_some_and(|known| known.as_str().is_some_and(|text| hathi_ops::numeric(text).is_none()))
        };
        if sides.iter().any(is_plain_text)
            && let Some((left, right)) = self.both_are(sides, tags::STR)
        {
            return Some(self.same_strings(left, right));
        }
        if let Some((left, right)) = self.both_are(sides, tags::BOOL) {
            return Some(self.same_tags(left, right));
        }
        self.compare_by_call(sides, scalars::equal as _).map(Cond::from)
    }

    fn same_tags(&mut self, left: Val, right: Val) -> Cond {
        match (left.single_tag(), right.single_tag()) {
            (Some(_), _) => self.has_tags(right, left.tags),
            (_, Some(_)) => self.has_tags(left, right.tags),
            _ => {
                let (left, right) = (self.tag(left), self.tag(right));
                self.ir.ins().icmp(IntCC::Equal, left, right).into()
            }
        }
    }

    fn identical(&mut self, sides: [Side; 2]) -> Option<Cond> {
        let [left, right] = sides;
        if tags::widen(left.val.tags) & right.val.tags == 0 {
            return Some(Cond::Always(false));
        }
        if left.val.is(tags::BARE) || right.val.is(tags::BARE) {
            return Some(self.same_tags(left.val, right.val));
        }
        if (left.val.is(tags::OBJECT) && left.val.removed().is_some())
            || (right.val.is(tags::OBJECT) && right.val.removed().is_some())
        {
            return Some(Cond::Always(left.val.payload == right.val.payload));
        }
        if let Some((left, right)) = self.both_are(sides, tags::FLOAT) {
            let (left, right) = (self.float(left), self.float(right));
            return Some(self.ir.ins().fcmp(FloatCC::Equal, left, right).into());
        }
        for [one, other] in [[left, right], [right, left]] {
            let is_empty_array =
                one.val.known().is_some_and(|known| known.as_array().is_some_and(|array| array.is_empty()));
            if is_empty_array && other.is(tags::ARRAY) {
                let length = self.expect(other.val, tags::ARRAY).map(|array| self.length(array))?;
                return Some(!Cond::from(self.word(length)));
            }
            if one.val.is(tags::STR) && one.val.known().is_some() && other.val.removed().is_none() {
                return Some(self.same_strings(one.val, other.val));
            }
            // Two of these are identical just if they are the same bits.
            if let Some(kind) =
                [tags::INT, tags::OBJECT].into_iter().find(|&kind| one.is(kind) && other.val.removed().is_none())
            {
                let (first, second) = (
                    self.expect(one.val, kind)?,
                    if other.is(kind) { self.expect(other.val, kind)? } else { other.val },
                );
                let (has_tag, first, second) = (self.has_tags(second, kind), self.word(first), self.word(second));
                let has_payload = self.ir.ins().icmp(IntCC::Equal, first, second).into();
                return Some(self.ir.both(has_tag, has_payload));
            }
        }
        match self.both_are(sides, tags::STR) {
            Some((left, right)) => Some(self.same_strings(left, right)),
            None if sides.iter().all(|side| side.likely & tags::INT != 0 && side.val.removed().is_none()) => {
                self.identical_if_integer(sides)
            }
            None => self.compare_by_call(sides, scalars::identical as _).map(Cond::from),
        }
    }

    /// Answers in line if the left side is an integer, and else by a call.
    fn identical_if_integer(&mut self, sides: [Side; 2]) -> Option<Cond> {
        let [[left, left_tag], [right, right_tag]] = sides.map(|side| self.words(side.val));
        let [same_tag, same_payload] =
            [(left_tag, right_tag), (left, right)].map(|(one, other)| self.ir.ins().icmp(IntCC::Equal, one, other));
        let (is_same, is_int) =
            (self.ir.both(same_tag.into(), same_payload.into()), self.has_tags(sides[0].val, tags::INT));
        let (answer, done) = (self.ir.as_int(is_same), self.ir.block());
        self.ir.leave_if(is_int, done, &[answer]);
        let answer = self.ir.call(scalars::identical as _, &[left, left_tag, right, right_tag]);
        let answer = self.answered(answer);
        self.ir.jump(done, &[answer]);
        self.ir.switch(done);
        Some(self.ir.parameter(done).into())
    }

    pub fn switch(&mut self, src: Operand, table: &'static SwitchTable) -> Option<()> {
        let val = self.quiet_operand(src).map(|val| self.real(val, Escape::Operation))?;
        if let Some(known) = val.known() {
            return table.target(&known).map_or(Some(()), |target| self.jump(target));
        }
        let cases = || table.cases.keys().filter_map(|case| case.as_int());
        let range = cases()
            .min()
            .zip(cases().max())
            .filter(|(least, most)| most.checked_sub(*least).is_some_and(|span| span < MOST_DENSE_CASES));
        if let Some((least, most)) = range
            && let Some(int) = self.expect_if_likely(val, Probe::Operand(src), tags::INT)
        {
            let targets: Vec<_> = (least..=most).map(|case| table.target(&case.into())).collect();
            let int = self.word(int);
            let index = self.ir.offset(int, least.wrapping_neg());
            self.branch_by_index(index, &targets);
            return self.jump(table.otherwise);
        }
        let labels: std::collections::BTreeSet<_> =
            table.cases.values().filter_map(|label| label.as_int()).chain([table.otherwise.0.into()]).collect();
        let (&first, &last) = labels.first().zip(labels.last())?;
        let targets: Vec<_> =
            (first..=last).map(|label| labels.contains(&label).then_some(Label(label as u32))).collect();
        let arguments = [&self.words(val)[..], &[self.ir.address(table)]].concat();
        let [label] = self.ir.call(scalars::switch as _, &arguments);
        let index = self.ir.offset(label, -first);
        self.branch_by_index(index, &targets);
        Some(())
    }
}
