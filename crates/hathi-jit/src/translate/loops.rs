//! Loops.
//!
//! A loop is the range from the target of a backward jump to the last such jump. Code that enters it in the middle, as a
//! `while` does, gets a copy of the rest of the range, so every loop has one entry. What holds at that entry is decided before
//! the body is translated: the variables have the types that samples have shown there, which each path into it checks. Those
//! that the loop does not assign are so checked once, outside.

use std::collections::BTreeMap;

use cranelift_codegen::ir::Block;
use hathi_bytecode::{Code, Dst, Effect, FRAME_HEADER, Label, Local, Op, Operand, Root, Step};
use hathi_heap::machine::Form;
use hathi_vm::tier::Probe;

use super::Translator;
use super::escape::{Escape, Signature};
use super::flow::Phi;
use super::state::{Position, Register, State};
use super::value::{Hold, Payload, Val, tags};
use crate::deopt::{Reason, Role};

/// What an earlier try at the unit has learnt about a loop. Each is more careful than the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Hint {
    /// Its rounds pass removed cells to each other, so the first round is translated apart.
    Peel,
    /// No cell stays removed at its entry.
    Allocate,
    /// Nothing is assumed there that a guard cannot check.
    AssumeLittle,
}

/// The entry of a loop whose body is being translated.
pub struct Header {
    label: Label,
    /// Where the rounds after the first start, which is by looking for attention.
    latch: Block,
    expected: State,
    cells: Vec<Signature>,
    phis: Vec<Phi>,
    flushes: usize,
}

/// The last instruction of each loop, by its first. Loops that overlap are made to nest.
pub fn find_loops(code: &Code) -> BTreeMap<Label, Label> {
    let mut loops = BTreeMap::new();
    for (op, label) in code.ops.iter().zip((0..).map(Label)) {
        op.effects(&mut |effect| match effect {
            Effect::JumpsTo(target) if target <= label => drop(loops.insert(target, label)),
            _ => {}
        });
    }
    for first in loops.keys().rev().copied().collect::<Vec<_>>() {
        let last = loops.range(first..=loops[&first]).map(|(_, &last)| last).max();
        loops.extend(last.map(|last| (first, last)));
    }
    loops
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Usage {
    None,
    Read,
    Assigned,
}

fn usage_of_locals(code: &Code, ops: &[Op]) -> Vec<Usage> {
    let mut usages = vec![Usage::None; code.locals.len()];
    let mut note = |local: Local, usage| {
        if usages[local.0 as usize] < usage {
            usages[local.0 as usize] = usage;
        }
    };
    for op in ops {
        op.effects(&mut |effect| match effect {
            Effect::Reads(Operand::Local(local)) => note(local, Usage::Read),
            Effect::Writes(Dst::Local(local)) => note(local, Usage::Assigned),
            _ => {}
        });
        let only_reads = matches!(op, Op::Argument { .. })
            || op.place().is_some_and(|place| matches!(place.steps.first(), Some(Step::Property(_))));
        for local in super::general::changed_locals(code, op) {
            note(local, if only_reads { Usage::Read } else { Usage::Assigned });
        }
        if let Some(Root::Local(local)) = op.place().map(|place| place.root) {
            note(local, Usage::Read);
        }
    }
    usages
}

/// A variable that has been unset, or counted and of several types, may well get a type that it has not had. Ruling that out would
/// gain little.
fn with_likely_others(seen: u32) -> u32 {
    let is_one_type =
        [tags::STR, tags::ARRAY, tags::OBJECT, tags::REF].iter().any(|&one| tags::within(seen, one | tags::NULL));
    let is_open = seen == tags::UNDEF || seen & tags::COUNTED != 0 && !is_one_type;
    if is_open { seen | tags::VALUES | tags::UNDEF } else { seen }
}

impl Translator<'_> {
    fn hint(&self, first: Label) -> Option<Hint> {
        self.hints.get(&(self.frame().function, first)).copied()
    }

    /// Has the unit translated again.
    fn give_hint(&mut self, first: Label, hint: Hint) {
        if self.hint(first) < Some(hint) {
            self.hints.insert((self.frame().function, first), hint);
        }
        self.must_retry = true;
    }

    pub fn translate_loop(&mut self, first: Label, last: Label) -> Option<()> {
        let pass = |this: &mut Self, from: Label| {
            this.translate_range(from, last, Some(first))?;
            if this.is_live {
                this.go_to(Label(last.0 + 1));
            }
            Some(())
        };
        if self.is_live {
            self.go_to(first);
        }
        if self.frame().waiting.range(Label(first.0 + 1)..Label(last.0 + 1)).next().is_some() {
            pass(self, Label(first.0 + 1))?;
        }
        if self.hint(first) == Some(Hint::Peel) {
            pass(self, first)?;
        }
        self.arrive(first);
        if self.is_live && self.is_left_out() {
            self.exit(Reason::Unreached);
        }
        if self.is_live {
            self.open_loop(first, last);
            pass(self, first)?;
            self.frame_mut().headers.pop();
        }
        Some(())
    }

    /// What a local of the loop's own frame is taken to be at its entry.
    fn expected_local(&self, local: u32, now: Val, usage: Usage) -> Val {
        let label = self.frame().label;
        let is_trusted =
            !self.is_cautious && self.frame().function.site(label).is_some_and(|site| !site.has_changing_locals);
        let may_change = usage == Usage::Assigned || self.frame().is_open;
        let sampled = self.seen(Probe::Local(local)).filter(|_| is_trusted && usage != Usage::None);
        let Some(seen) = sampled else {
            let is_kept =
                !may_change && (usage == Usage::None || is_trusted && self.hint(label) != Some(Hint::AssumeLittle));
            return if is_kept { now.facts() } else { Val::unloaded(tags::ANY) };
        };
        let sampled =
            if seen.was_direct { tags::widen(seen.tags) } else { 0 } | if seen.was_reference { tags::REF } else { 0 };
        if may_change || self.hint(label) == Some(Hint::AssumeLittle) || !now.may_be(sampled) {
            // The first round may be unlike those that were sampled.
            let is_known = now.tags.count_ones() <= 2 || !now.may_be(sampled);
            let expected = if is_known { sampled | tags::widen(now.tags) } else { sampled };
            return Val::unloaded(if may_change { with_likely_others(expected) } else { expected });
        }
        let is_list =
            now.only(sampled).is(tags::ARRAY) && super::arrays::forms(Some(seen)).as_deref() == Some(&[Form::List]);
        Val { form: now.form.or(is_list.then_some(Form::List)), ..now.facts().only(sampled) }
    }

    fn open_loop(&mut self, first: Label, last: Label) {
        let (code, hint) = (self.code(), self.hint(first));
        let ops = &code.ops[first.0 as usize..=last.0 as usize];
        self.settle(|_| true);
        self.state.search = None;
        let kept: Vec<_> =
            self.state.signatures().into_iter().map(|(cell, _)| cell).filter(|_| hint <= Some(Hint::Peel)).collect();
        self.keep_only(&kept, Escape::Loop);

        let (usages, locals, temps) =
            (usage_of_locals(code, ops), self.local(Local(0)), self.temp(hathi_bytecode::Temp(0)));
        let counters: Vec<_> = ops
            .iter()
            .filter_map(
                |op| if let Op::IterNext { iterator, .. } = op { Some(self.temp(iterator.next())) } else { None },
            )
            .collect();
        let open_locals = FRAME_HEADER as usize..FRAME_HEADER as usize + self.frames[0].function.decl.code.locals.len();
        let (mut expected, mut changing) = (self.state.clone(), self.state.fields().collect::<Vec<_>>());
        for (index, register) in expected.registers.iter_mut().enumerate() {
            let now = register.value;
            let usage = index.checked_sub(locals).and_then(|local| usages.get(local)).copied();
            register.value = match usage {
                _ if register.role == Role::Empty || now.removed().is_some() => continue,
                Some(usage) => self.expected_local((index - locals) as u32, now, usage),
                None if self.frames[0].is_open && open_locals.contains(&index) => Val::unloaded(tags::ANY),
                None if counters.contains(&index) => Val::unloaded(tags::INT),
                None if index >= temps && register.role == Role::Value && hint == Some(Hint::AssumeLittle) => {
                    Val::unloaded(tags::ANY)
                }
                None if (index < locals || register.role != Role::Value) && now.known().is_some() => {
                    Val { hold: Hold::Owned, ..now }
                }
                None => now.facts(),
            };
            register.is_stored = true;
            let is_number = register.value.is(tags::INT) || register.value.is(tags::FLOAT);
            if is_number && (usage == Some(Usage::Assigned) || counters.contains(&index)) {
                changing.push(Position::Register(index));
            }
        }
        let with_parameters = |this: &mut Self| {
            let (block, mut state) = (this.ir.block(), expected.clone());
            state.frame = this.ir.parameter(block);
            let facts = |val: Val| Val { tags: tags::widen(val.tags), ..val.facts() };
            let phis: Vec<_> =
                changing.iter().map(|&position| this.phi(block, position, facts(expected.at(position)))).collect();
            changing.iter().zip(&phis).for_each(|(&position, phi)| state.set(position, phi.merged()));
            (block, state, phis)
        };
        let ((body, in_body, phis), (latch, at_latch, _)) = (with_parameters(self), with_parameters(self));
        let cells = expected.signatures().into_iter().map(|(_, signature)| signature).collect();
        let header = Header { label: first, latch, expected: in_body.clone(), cells, phis, flushes: self.flushes };
        self.enter_loop(&header, body);
        self.look_for_attention(&header, at_latch, body);
        self.ir.switch(body);
        (self.state, self.is_live, self.stub) = (in_body, true, None);
        self.frame_mut().headers.push(header);
    }

    /// Fills the latch.
    fn look_for_attention(&mut self, header: &Header, state: State, body: Block) {
        self.ir.switch(header.latch);
        (self.state, self.is_live, self.stub) = (state, true, None);
        let is_wanted = self.attention(u8::MAX);
        if header.cells.is_empty() {
            self.when(is_wanted, |this| {
                this.attend(this.frame().label, Escape::Loop);
                this.flushes -= 1;
                this.enter_loop(header, body);
            });
        } else {
            self.exit_if(is_wanted, Reason::Attention);
        }
        self.jump_with(body, &header.phis);
    }

    /// Starts the next round, if the target is the entry of a loop that the code is in.
    pub fn close_loop(&mut self, target: Label) -> bool {
        let Some(index) = self.frame().headers.iter().position(|header| header.label == target) else { return false };
        let (header, label) = (self.frame_mut().headers.remove(index), self.frame().label);
        self.frame_mut().label = target;
        self.settle(|_| true);
        let signatures = self.state.signatures();
        if self.hint(target).is_none() && header.flushes == self.flushes && signatures.len() > header.cells.len() {
            self.give_hint(target, Hint::Peel);
        }
        let kept: Option<Vec<_>> = header
            .cells
            .iter()
            .map(|wanted| signatures.iter().find(|(_, own)| own == wanted).map(|&(cell, _)| cell))
            .collect();
        match kept {
            Some(kept) => {
                self.keep_only(&kept, Escape::Loop);
                self.enter_loop(&header, header.latch);
            }
            None => self.retry_loop(target, Hint::Allocate),
        }
        self.frame_mut().headers.insert(index, header);
        self.frame_mut().label = label;
        true
    }

    fn retry_loop(&mut self, first: Label, hint: Hint) {
        let is_new = self.hint(first).is_none();
        if !(self.must_retry && self.hint(first) == Some(Hint::Peel)) || is_new {
            self.give_hint(first, hint);
        }
        self.exit(Reason::Locals);
    }

    /// Checks what the loop takes for granted, and jumps.
    fn enter_loop(&mut self, header: &Header, block: Block) {
        let locals = self.local(Local(0))..self.temp(hathi_bytecode::Temp(0));
        (self.reason, self.stub) = (Reason::Locals, None);
        let mut outcome = Ok(());
        for position in header.expected.holders().chain(header.expected.fields()) {
            let (wanted, now) = (header.expected.at(position), self.state.at(position));
            let is_local = matches!(position, Position::Register(index) if locals.contains(&index));
            let keeps_class = wanted.class.is_none()
                || !now.may_be(tags::OBJECT)
                || now.class.zip(wanted.class).is_some_and(|(class, supertype)| class.is_a(supertype))
                    && (!wanted.is_exact || now.exact_class() == wanted.class);
            let keeps_form = wanted.form.is_none() || !now.may_be(tags::ARRAY) || now.form == wanted.form;
            outcome = match position {
                _ if now.is(wanted.tags) && keeps_class && keeps_form => continue,
                Position::Register(index) if is_local && keeps_class && (keeps_form || wanted.is(tags::ARRAY)) => {
                    let now = self.load(index);
                    let checked = self
                        .expect(now, wanted.tags)
                        .and_then(|now| if keeps_form { Some(now) } else { self.expect_form(now, wanted.form?) });
                    checked.map(drop).ok_or(None)
                }
                Position::Register(index)
                    if wanted.is(tags::INT)
                        && !is_local
                        && now.payload == Payload::Unloaded
                        && now.may_be(tags::INT) =>
                {
                    let now = self.load(index);
                    self.expect(now, tags::INT).map(drop).ok_or(None)
                }
                Position::Field(..) => Err(Some(Hint::Allocate)),
                _ => Err(Some(Hint::AssumeLittle)),
            };
            if outcome.is_err() {
                break;
            }
        }
        self.reason = Reason::Guard;
        match outcome {
            Err(Some(hint)) => self.retry_loop(header.label, hint),
            Err(None) => self.exit(Reason::Locals),
            Ok(()) => {
                for (index, &Register { is_stored, .. }) in header.expected.registers.iter().enumerate() {
                    if is_stored {
                        self.store_register(index, Escape::Loop);
                    }
                }
                self.jump_with(block, &header.phis);
            }
        }
    }
}
