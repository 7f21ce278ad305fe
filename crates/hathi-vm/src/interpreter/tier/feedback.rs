//! Sampling what the instructions of a warm function meet.
//!
//! Each instruction is sampled the next few times that it runs, however rarely that is: its twin's handler is
//! [`observe`], which looks at its operands and leaves it to the general executor. After that it runs at full speed.

use std::cell::{Ref, RefCell, RefMut};
use std::rc::{Rc, Weak};

use hathi_bytecode::{ClassExpr, Dst, Effect, Label, Op, Operand, Place, Root, Step};
use hathi_heap::{Tag, Value};

use super::{Access, plain_key};
use crate::classes::FixedItems;
use crate::frame::Frame;
use crate::interpreter::Instruction;
use crate::interpreter::fast::{Exit, lookup};
use crate::interpreter::specialize::Resolved;
use crate::{Function, Vm};

/// How many times an instruction is sampled in a row.
pub(super) const SAMPLES: u8 = 7;
const MOST_CALLEES: usize = 4;

/// Which of the values at an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    Operand(Operand),
    /// What a read or a place reaches after so many steps. In a `foreach`, level 0 is the key and 1 the value.
    Level(u8),
    /// The result of arithmetic on numbers, undefined where it fails.
    Result,
    /// The local that the result overwrites.
    Overwritten(Dst),
    /// What `static` means, or a class that is computed.
    Called,
    /// A local at the start of a loop.
    Local(u32),
}

/// The classes of objects and the [forms](hathi_heap::machine::form_of) of arrays, while they are few.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Kinds {
    known: [u32; Kinds::MOST],
    count: u8,
}

impl Kinds {
    const MOST: usize = 4;

    /// `None` if there have been too many.
    pub fn few(&self) -> Option<&[u32]> {
        self.known.get(..self.count.into())
    }

    /// All of them, or those that came before there were too many.
    pub fn first(&self) -> &[u32] {
        self.few().unwrap_or(&self.known)
    }

    fn add(&mut self, kind: u32) {
        if self.few().is_some_and(|known| !known.contains(&kind)) {
            if let Some(free) = self.known.get_mut(usize::from(self.count)) {
                *free = kind;
            }
            self.count += 1;
        }
    }
}

/// What the samples of one value have been.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Seen {
    /// Of the value itself, or of its content if it was a reference. What was missing counts as undefined.
    pub tags: u32,
    pub kinds: Kinds,
    pub was_reference: bool,
    pub was_direct: bool,
}

impl Seen {
    fn add(&mut self, stored: &Value) {
        // Dropping a copy would have the collector look again at all that a variable holds.
        let content = stored.as_reference().map(hathi_heap::Ref::get);
        let value = content.as_ref().unwrap_or(stored);
        *(if stored.tag() == Tag::Ref { &mut self.was_reference } else { &mut self.was_direct }) = true;
        self.tags |= value.tag().bit();
        if let Some(kind) =
            value.as_object().map(|object| object.class_id().0).or(value.as_array().map(hathi_heap::machine::form_of))
        {
            self.kinds.add(kind);
        }
    }
}

/// What is known of one instruction.
#[derive(Default)]
pub struct Site {
    pub(super) samples: u8,
    pub has_run: bool,
    /// How often it has been sampled.
    runs: u8,
    /// Compiled code has failed here for a reason that samples do not show, so it must assume nothing.
    pub is_general: bool,
    /// The same, for the types of the locals when a loop starts here.
    pub has_changing_locals: bool,
    /// Compiled code leaves it to its twin, which must not stand for the next instructions too.
    pub(in crate::interpreter) is_alone: bool,
    /// Changes whenever a sample shows something new.
    pub revision: u16,
    values: Vec<(Probe, Seen)>,
    /// Of a loop's start.
    locals: Box<[Seen]>,
    /// Of a call: its first callees, and one more if there have been others.
    callees: Box<[Weak<Function>]>,
}

impl Site {
    pub fn seen(&self, probe: Probe) -> Option<Seen> {
        match probe {
            Probe::Local(local) => self.locals.get(local as usize).copied(),
            _ => self.values.iter().find(|(known, _)| *known == probe).map(|(_, seen)| *seen),
        }
    }

    /// Whether it has run only a few times while its function ran often.
    pub fn is_rare(&self) -> bool {
        self.samples > 0 && self.runs <= 3
    }

    /// What a call has called, unless that is too much to list.
    pub fn callees(&self) -> Option<Vec<Rc<Function>>> {
        (self.callees.len() <= MOST_CALLEES).then(|| self.callees.iter().filter_map(Weak::upgrade).collect())
    }

    pub fn record(&mut self, probe: Probe, value: &Value) {
        self.change(probe, |seen| seen.add(value));
    }

    fn change(&mut self, probe: Probe, change: impl FnOnce(&mut Seen)) {
        let seen = if let Probe::Local(local) = probe {
            &mut self.locals[local as usize]
        } else {
            let index = self.values.iter().position(|(known, _)| *known == probe).unwrap_or_else(|| {
                self.values.reserve_exact(1);
                self.values.push((probe, Seen::default()));
                self.values.len() - 1
            });
            &mut self.values[index].1
        };
        let before = *seen;
        change(seen);
        self.revision = self.revision.wrapping_add((*seen != before).into());
    }

    fn record_callee(&mut self, callee: &Rc<Function>) {
        if self.callees.len() <= MOST_CALLEES && !self.callees.iter().any(|known| known.as_ptr() == Rc::as_ptr(callee))
        {
            self.callees = std::mem::take(&mut self.callees).into_iter().chain([Rc::downgrade(callee)]).collect();
            self.revision = self.revision.wrapping_add(1);
        }
    }
}

impl Function {
    pub fn site(&self, label: Label) -> Option<Ref<'_, Site>> {
        Some(self.tier.sites.get()?[label.0 as usize].borrow())
    }

    pub fn site_mut(&self, label: Label) -> RefMut<'_, Site> {
        self.tier.sites.get_or_init(|| self.decl.code.ops.iter().map(|_| RefCell::default()).collect())
            [label.0 as usize]
            .borrow_mut()
    }

    /// Samples an instruction at least the next so many times that it runs.
    pub fn sample(&self, label: Label, times: u8) {
        let mut site = self.site_mut(label);
        if site.samples < times {
            site.samples = times;
            drop(site);
            self.refresh_handler(label);
        }
    }

    pub fn sample_all(&self, times: u8) {
        (0..self.decl.code.ops.len() as u32).for_each(|label| self.sample(Label(label), times));
    }

    /// Has compiled code leave an instruction to [`execute`](super::execute).
    pub fn isolate(&self, label: Label) {
        if !std::mem::replace(&mut self.site_mut(label).is_alone, true) {
            self.prepared().reset(label);
            self.refresh_handler(label);
        }
    }
}

/// The handler of a twin that is being sampled.
pub(super) fn observe(vm: *mut Vm, fp: *mut Frame, pc: *mut Instruction, _: usize) -> Exit {
    // SAFETY: a handler has the VM to itself.
    let vm = unsafe { &mut *vm };
    vm.stack.current = fp;
    vm.stack.frame_mut().pc = pc;
    vm.take_sample();
    Exit::MISSED
}

impl Vm {
    fn take_sample(&mut self) {
        let (function, label) = (self.stack.frame().function_ref(), self.stack.frame().label());
        let op = &function.decl.code.ops[label.0 as usize];
        let called = match op.class() {
            Some(ClassExpr::Static) => self.called_class(),
            Some(ClassExpr::Dynamic(operand)) => self.computed_class(operand),
            _ => None,
        };
        let is_static = matches!(op, Op::GetStatic { .. })
            || op.place().is_some_and(|place| matches!(place.root, Root::Static { .. }));
        let static_start = match is_static.then(|| self.resolve(&function, label, called)).flatten() {
            Some(Resolved::Static(property)) => Some(property.static_value()),
            _ => None,
        };
        let mut site = function.site_mut(label);
        self.sample_operands(&mut site, op);
        self.sample_levels(&mut site, op, static_start);
        if let Some(called) = called {
            site.change(Probe::Called, |seen| seen.kinds.add(called.id.0));
        }
        if function.tier.point(label).is_some() && label != Label(0) {
            const MOST_LOCALS: usize = 64;
            if site.locals.is_empty() {
                site.locals = vec![Seen::default(); function.decl.code.locals.len().min(MOST_LOCALS)].into();
            }
            for local in 0..site.locals.len() {
                site.record(Probe::Local(local as u32), self.stack.register(self.stack.id(), local));
            }
        }
        let callee = if let Op::Call { callee, .. } = *op {
            Some(self.stack.at(self.callee_at(callee)).function_ref())
        } else {
            None
        };
        callee.iter().for_each(|callee| site.record_callee(callee));
        (site.has_run, site.runs, site.samples) = (true, site.runs.saturating_add(1), site.samples.saturating_sub(1));
        let is_done = site.samples == 0;
        drop(site);
        if is_done {
            function.refresh_handler(label);
        }
        // What may be inlined needs samples of its own.
        const MOST_INLINED_OPS: usize = 150;
        if let Some(callee) =
            callee.filter(|callee| callee.tier.sites.get().is_none() && callee.decl.code.ops.len() <= MOST_INLINED_OPS)
        {
            callee.sample_all(2 * SAMPLES);
        }
    }

    /// The class of an object, or the one whose name is spelt just so.
    fn computed_class(&mut self, operand: Operand) -> Option<crate::ClassRef> {
        let value = self.as_stored(operand).unref();
        match value.as_str() {
            Some(name) => self.find_class(name).filter(|class| class.name == *name),
            None => value.as_object().map(|object| self.class_of(object)),
        }
    }

    /// The operand as it is stored.
    fn as_stored(&self, operand: Operand) -> Value {
        let id = self.stack.id();
        match operand {
            Operand::Local(local) => self.stack.register(id, local.0 as usize).clone(),
            Operand::Temp(temp) | Operand::Peek(temp) => self.stack.register(id, self.register_of(temp)).clone(),
            Operand::Const(constant) => self.code().constants[constant.0 as usize].clone(),
            Operand::This => self.stack.frame().this_value().clone(),
        }
    }

    fn sample_operands(&self, site: &mut Site, op: &Op) {
        op.effects(&mut |effect| match effect {
            Effect::Reads(Operand::Const(_)) => {}
            Effect::Reads(operand) => site.record(Probe::Operand(operand), &self.as_stored(operand)),
            Effect::Writes(dst @ Dst::Local(local)) => {
                site.record(Probe::Overwritten(dst), &self.as_stored(Operand::Local(local)))
            }
            _ => {}
        });
        let implied = match *op {
            Op::Call { callee, arguments: hathi_bytecode::Arguments::Positional { count, .. }, .. } => {
                (0..count.min(8)).map(|index| Operand::Temp(callee.argument(index))).collect()
            }
            Op::MakeClosure { index, .. } => self.code().functions[index as usize]
                .captures
                .iter()
                .map(|capture| Operand::Local(capture.outer))
                .collect(),
            Op::IterNext { iterator, .. } => vec![Operand::Peek(iterator)],
            _ if let Some(&Place { root: Root::Local(local), .. }) = op.place() => vec![Operand::Local(local)],
            _ => Vec::new(),
        };
        implied.into_iter().for_each(|operand| site.record(Probe::Operand(operand), &self.as_stored(operand)));
    }

    fn sample_levels(&self, site: &mut Site, op: &Op, static_start: Option<Value>) {
        let mut walk = |start: Value, steps: &[Step]| {
            let mut value = start;
            for (step, level) in steps.iter().zip(1..u8::MAX) {
                value = self.peek_step(&value.deref_value(), *step).unwrap_or(Value::UNDEF);
                site.record(Probe::Level(level), &value);
            }
            value
        };
        let (op, left, right) = match *op {
            Op::GetDim { base, key, .. } => return drop(walk(self.as_stored(base), &[Step::Dim(key)])),
            Op::GetProperty { base, name, .. } => return drop(walk(self.as_stored(base), &[Step::Property(name)])),
            Op::GetStatic { .. } => return static_start.iter().for_each(|value| site.record(Probe::Level(0), value)),
            Op::IterNext { iterator, .. } => {
                let (subject, position) =
                    (self.as_stored(Operand::Peek(iterator)), self.as_stored(Operand::Peek(iterator.next())));
                let next = subject.as_array().and_then(|array| array.entry_from(position.as_int()? as usize));
                let generator = subject.as_object().and_then(|object| object.state_cell::<crate::classes::Generator>());
                let next = next
                    .map(|(key, value)| (key.into(), value.to_value()))
                    .or_else(|| generator?.try_borrow().ok()?.own_element());
                return next.into_iter().for_each(|(key, value)| {
                    site.record(Probe::Level(0), &key);
                    site.record(Probe::Level(1), &value);
                });
            }
            Op::Binary { op, left, right, .. } => (op, self.as_stored(left), right),
            _ => {
                let Some(place) = op.place() else { return };
                let start = match place.root {
                    Root::Local(local) => self.as_stored(Operand::Local(local)),
                    Root::Value(operand) => self.as_stored(operand),
                    _ => static_start.clone().unwrap_or(Value::UNDEF),
                };
                let old = walk(start, &place.steps);
                static_start.iter().for_each(|value| site.record(Probe::Level(0), value));
                let Op::AssignOp { op, value, .. } = *op else { return };
                (op, old, value)
            }
        };
        let operands = op.plain_term(&left.unref()).zip(op.plain_term(&self.as_stored(right).unref()));
        if let Some((left, right)) = operands {
            site.record(Probe::Result, &op.on_numbers(left, right).map_or(Value::UNDEF, Value::from));
        }
    }

    /// What one step reaches, as it is stored, if finding that takes no PHP code.
    fn peek_step(&self, base: &Value, step: Step) -> Option<Value> {
        let found = match step {
            Step::Dim(key)
                if let Some(object) = base.as_object().filter(|own| self.class_of(own).has_fixed_items()) =>
            {
                let index = self.as_stored(key).unref().as_int()?;
                return FixedItems::read(object, |items| Some(items.get_in_list(index)?.to_value()));
            }
            Step::Dim(key) => lookup(base, Some(&self.as_stored(key).unref()).filter(|key| plain_key(key).is_some())?)?,
            Step::Property(name) => {
                let (object, name) = (base.as_object()?, self.as_stored(name).unref().into_str()?);
                let access = Access::of(self.class_of(object), &name, self.stack.frame().function().scope);
                return if access.has_slot() { Some(object.get(access.slot)) } else { object.get_dynamic(&name) };
            }
            Step::Append => None,
        };
        found.map(|value| Value::clone(&value))
    }
}
