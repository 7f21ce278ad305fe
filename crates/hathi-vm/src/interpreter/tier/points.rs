//! Counting at the points where compiled code can start: a function's first instruction, its loops, and after each `yield`.
//!
//! A point's twin has [`at_point`] as its handler. As its count rises the function is sampled, twice, and then compiled.

use std::cell::{Cell, OnceCell, RefCell};

use hathi_bytecode::{Effect, FunctionKind, Label, Op};

use super::feedback::{SAMPLES, Site, observe};
use super::{Code, Policy, Start, call_slowly};
use crate::frame::Frame;
use crate::interpreter::fast::{Exit, Handler, unseen};
use crate::interpreter::{Entry, Instruction};
use crate::{Function, Vm};

/// How often a point that waits for its code asks for it.
const POLL_EVERY: u32 = 50;
/// A loop of a function that has been called this often is short, so the function is compiled whole.
const OFTEN_CALLED: u32 = 32;

/// Compiling costs by the size of the function, so a loop that is less than a twentieth of that has to run for longer first.
const LEAST_SHARE: usize = 20;
const MOST_PATIENCE: usize = 16;

pub(super) struct Point {
    label: Label,
    pc: *mut Instruction,
    /// How many times the threshold it waits for.
    patience: u8,
    count: Cell<u32>,
    /// The count at which something is next due.
    due: Cell<u32>,
    is_requested: Cell<bool>,
    /// The handler that the twin would have otherwise.
    beneath: Cell<Handler>,
    code: Cell<Option<Code>>,
    /// Whether its instruction is to be sampled next, which compiled code would not do.
    is_sampling: Cell<bool>,
}

impl Point {
    /// The code that is to run from here now, if any is.
    #[inline(always)]
    pub fn ready(&self) -> Option<Code> {
        self.code.get().filter(|_| !self.is_sampling.get())
    }
}

/// What a function has to do with compiled code.
pub(crate) struct Tiering {
    /// [`call_slowly`] until the function is compiled.
    pub(super) code: Cell<Code>,
    is_compiled: Cell<bool>,
    /// It has code, which is withdrawn.
    is_dormant: Cell<bool>,
    is_requested: Cell<bool>,
    /// The most bytes of stack that its code uses, with all that is inlined.
    pub reach: Cell<u32>,
    /// In the order of their labels.
    points: OnceCell<Box<[Point]>>,
    /// One for each instruction, once the function is warm.
    pub(super) sites: OnceCell<Box<[RefCell<Site>]>>,
}

impl Tiering {
    pub fn new(code: Code) -> Tiering {
        Tiering {
            code: Cell::new(code),
            is_compiled: Cell::new(false),
            is_dormant: Cell::new(false),
            is_requested: Cell::new(false),
            reach: Cell::new(0),
            points: OnceCell::new(),
            sites: OnceCell::new(),
        }
    }

    /// The code for a call, if the function has been compiled.
    #[inline(always)]
    pub fn compiled(&self) -> Option<Code> {
        self.is_compiled.get().then(|| self.code.get())
    }

    fn points(&self) -> &[Point] {
        self.points.get().map_or(&[], |points| points)
    }

    #[inline(always)]
    pub(super) fn point_at(&self, pc: *const Instruction) -> Option<&Point> {
        const FEW: usize = 6;
        match self.points() {
            points if points.len() <= FEW => points.iter().find(|point| point.pc.cast_const() == pc),
            points => points.binary_search_by_key(&pc, |point| point.pc).ok().map(|index| &points[index]),
        }
    }

    pub(super) fn point(&self, label: Label) -> Option<&Point> {
        let points = self.points();
        points.binary_search_by_key(&label, |point| point.label).ok().map(|index| &points[index])
    }

    /// Finds the points of this code, whose twins start at `first`. Gives their twins and their handler.
    pub(in crate::interpreter) fn find_points(
        &self,
        ops: &[Op],
        first: *mut Instruction,
    ) -> impl Iterator<Item = (*mut Instruction, Handler)> {
        // Each with how many instructions one pass through it stands for.
        let mut labels = vec![(Label(0), ops.len())];
        for (op, label) in ops.iter().zip(0..) {
            match op {
                Op::Yield { .. } | Op::StartGenerator => labels.push((Label(label + 1), ops.len())),
                _ => op.effects(&mut |effect| match effect {
                    Effect::JumpsTo(target) if target.0 <= label => {
                        labels.push((target, (label - target.0) as usize + 1))
                    }
                    _ => {}
                }),
            }
        }
        labels.retain(|(label, _)| ops.get(label.0 as usize).is_some());
        labels.sort_unstable_by_key(|&(label, span)| (label, std::cmp::Reverse(span)));
        labels.dedup_by_key(|(label, _)| *label);
        let point = |(label, span): (Label, usize)| Point {
            label,
            patience: (ops.len() / (span * LEAST_SHARE)).clamp(1, MOST_PATIENCE) as u8,
            pc: first.wrapping_add(label.0 as usize),
            count: Cell::new(0),
            due: Cell::new(0),
            is_requested: Cell::new(false),
            beneath: Cell::new(unseen),
            code: Cell::new(None),
            is_sampling: Cell::new(false),
        };
        let points = self.points.get_or_init(|| labels.into_iter().map(point).collect());
        points.iter().map(|point| (point.pc, at_point as Handler))
    }
}

impl Function {
    /// Gives a twin the handler that its kind, its sampling and its point call for.
    pub(in crate::interpreter) fn refresh_handler(&self, label: Label) {
        let twin = self.pc(label);
        let is_sampling = self.site(label).is_some_and(|site| site.samples > 0);
        // SAFETY: the label is one of this function's, and handlers hold no reference to a twin across a call.
        unsafe {
            let beneath = if is_sampling { observe } else { (*twin).choose_handler() };
            (*twin).handler = match self.tier.point(label).filter(|point| point.due.get() != u32::MAX) {
                Some(point) => {
                    point.beneath.set(beneath);
                    point.is_sampling.set(is_sampling);
                    at_point
                }
                None => beneath,
            };
        }
    }

    /// The handler that executes the twin, whether or not it is a point.
    #[inline(always)]
    pub(super) fn plain_handler(&self, twin: &Instruction) -> Handler {
        let is_point = std::ptr::fn_addr_eq(twin.handler, at_point as Handler);
        let point = is_point.then(|| self.tier.point_at(twin)).flatten();
        point.map_or(twin.handler, |point| point.beneath.get())
    }

    /// Whether calls with positional arguments can go straight to compiled code.
    pub fn can_compile_calls(&self) -> bool {
        let decl = &self.decl;
        matches!(
            decl.kind,
            FunctionKind::Function | FunctionKind::Method | FunctionKind::Closure | FunctionKind::Hook(_)
        ) && !(decl.is_generator || decl.returns_reference || self.builtin.is_some())
            && !(self.is_variadic() && self.takes_reference(self.fixed_parameters()))
            && self.prepared().takes_plainly(self.fixed_parameters())
    }

    /// Says whether this is the first code that the function has.
    pub(super) fn install(&self, start: Start, code: Code, reach: u32) -> bool {
        match start {
            Start::Call => {
                self.tier.code.set(code);
                self.tier.is_compiled.set(true);
                self.entry.set(Entry::NONE);
            }
            Start::At(label) => self.tier.point(label).into_iter().for_each(|point| point.code.set(Some(code))),
        }
        self.tier.reach.replace(reach.max(self.tier.reach.get())) == 0
    }

    /// Takes its code away, and leaves its counts as they are.
    pub(super) fn withdraw(&self, into: &mut Vec<(Start, Code)>) {
        if self.tier.is_compiled.replace(false) {
            into.push((Start::Call, self.tier.code.replace(call_slowly)));
            self.entry.set(self.prepared().entry());
        }
        into.extend(self.tier.points().iter().filter_map(|point| Some((Start::At(point.label), point.code.take()?))));
        self.tier.is_dormant.set(!into.is_empty());
    }

    pub(super) fn reinstate(&self, withdrawn: impl Iterator<Item = (Start, Code)>) {
        withdrawn.for_each(|(start, code)| _ = self.install(start, code, 0));
        self.tier.is_dormant.set(false);
    }

    pub(super) fn cool_down(&self) {
        self.tier.is_dormant.set(false);
        self.tier.code.set(call_slowly);
        self.tier.is_compiled.set(false);
        self.tier.reach.set(0);
        self.entry.set(self.prepared().entry());
        self.tier.points().iter().for_each(|point| point.code.set(None));
        self.forget_requests();
    }

    /// Lets the function get hot again, since what was asked for will not come.
    pub fn forget_requests(&self) {
        self.tier.is_requested.set(self.tier.is_compiled.get());
        for point in self.tier.points().iter().filter(|point| point.due.get() != u32::MAX) {
            point.is_requested.set(point.code.get().is_some());
            point.count.set(0);
            point.due.set(0);
        }
    }

    /// Stops counting at a start that cannot be compiled.
    pub fn give_up(&self, start: Start) {
        let label = if let Start::At(label) = start { label } else { Label(0) };
        if let Some(point) = self.tier.point(label).filter(|point| point.code.get().is_none()) {
            point.due.set(u32::MAX);
            self.refresh_handler(label);
        }
    }
}

/// The handler of a point's twin.
fn at_point(vm: *mut Vm, fp: *mut Frame, pc: *mut Instruction, fuel: usize) -> Exit {
    // SAFETY: a handler has the VM to itself, and its frame keeps the function alive.
    let (machine, function) = unsafe { (&mut *vm, &*(*fp).function) };
    let point = function.tier.point_at(pc).expect("only points have this handler");
    if point.code.get().is_some() {
        if let Some(code) = point.ready().filter(|_| machine.has_native_stack()) {
            // SAFETY: the code was compiled for this point of this frame's function.
            return unsafe { machine.resume_compiled(code, fp, pc, fuel) };
        }
    } else if function.tier.is_dormant.get()
        || point.count.replace(point.count.get().wrapping_add(1)) >= point.due.get()
    {
        machine.stack.current = fp;
        machine.stack.frame_mut().pc = pc;
        if function.tier.is_dormant.get() {
            machine.wake(function)
        } else {
            machine.heat_up(point)
        }
        if point.code.get().is_some() {
            return Exit::at(pc);
        }
    }
    point.beneath.get()(vm, fp, pc, fuel)
}

impl Vm {
    /// Does what is due at a point of the current frame.
    #[cold]
    fn heat_up(&mut self, point: &Point) {
        let (function, count) = (self.stack.frame().function_ref(), point.count.get());
        let (policy, Some(compiler)) = (self.policy(), self.compiler()) else {
            return function.give_up(Start::At(point.label));
        };
        // The counts at which a function is sampled. At the last it is compiled.
        let threshold = self.tier.threshold.saturating_mul(point.patience.into()).min(i32::MAX as u32);
        let (tier, stages) = (&function.tier, [3, 5, 6].map(|sixths| threshold / 6 * sixths));
        let calls = tier.points()[0].count.get();
        point.due.set(count.saturating_add(POLL_EVERY).min(u32::MAX - 1));
        let start = match policy {
            _ if point.is_requested.get() => return compiler.poll(self),
            Policy::WhenHot if let Some(&stage) = stages.iter().find(|&&stage| count <= stage) => {
                if count > stages[0] {
                    function.sample_all(SAMPLES);
                }
                return point.due.set(stage);
            }
            Policy::WhenHot if compiler.is_busy() => return compiler.poll(self),
            Policy::WhenHot if function.can_compile_calls() && !tier.is_compiled.get() && calls >= OFTEN_CALLED => {
                if tier.is_requested.replace(true) {
                    compiler.poll(self);
                } else {
                    compiler.request(self, &function, Start::Call);
                }
                if tier.is_compiled.get() {
                    // What still comes by a point from now on is worth code of its own only if it is hot by itself.
                    tier.points().iter().for_each(|point| {
                        point
                            .due
                            .set(point.due.get().max(point.count.get().saturating_add(stages[2]).min(u32::MAX - 1)))
                    });
                }
                return;
            }
            Policy::WhenHot => Start::At(point.label),
            _ => {
                function.sample_all(0);
                if function.can_compile_calls() && !tier.is_requested.replace(true) {
                    compiler.request(self, &function, Start::Call);
                }
                Start::At(point.label)
            }
        };
        point.is_requested.set(true);
        match function.decl.code.ops[point.label.0 as usize] {
            // Compiled code would hand these straight back.
            Op::Return { .. } | Op::Yield { .. } | Op::StartGenerator => function.give_up(start),
            _ => compiler.request(self, &function, start),
        }
    }
}
