//! `Generator`: a frame that is copied on to the stack to run, and off it to wait.
//!
//! Under `yield from`, generators form a chain from the one that the program *drives* to the *leaf* that
//! really runs. The driver remembers the chain, so a step costs the same at any depth.

mod driving;
mod methods;

pub(crate) use methods::EXPORTS;

use hathi_bytecode::HandlerKind;

use crate::interpreter::Next;
use crate::iterate::Element;
use crate::prelude::*;
use crate::stack::{FrameId, Stack};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    /// It has to run before it has a value.
    Due,
    /// It has a value.
    Waiting,
    /// It waits for the generator in `delegate`.
    Delegating,
    Running,
    #[default]
    Finished,
}

#[derive(Default, Trace)]
#[trace(finalizer = is_inside_finally)]
#[repr(C)]
pub struct Generator {
    pub(crate) stack: Stack,
    key: Slot,
    value: Slot,
    /// What the pending `yield` evaluates to, and at the end what was returned.
    result: Slot,
    /// What `yield from` is going through.
    delegate: Slot,
    /// The closure that it came from, which outlives its frame.
    closure: Slot,
    /// The generators below this one, down to the leaf, as last seen.
    chain: Vec<Slot>,
    #[trace(skip)]
    progress: Position,
}

#[derive(Default)]
struct Position {
    phase: Phase,
    /// In a delegate that is not a generator.
    in_delegate: usize,
    next_key: i64,
    is_past_first_yield: bool,
    has_returned: bool,
    is_force_closed: bool,
    function: Option<FunctionRef>,
}

/// What looking for a generator's current value came to.
pub(crate) enum Progress {
    /// It has one, or has finished.
    Settled,
    /// A frame has been pushed, and goes on like this.
    Entered(Result<Next>),
}

#[inline(always)]
fn phase(generator: &Object) -> Phase {
    generator.state::<Generator>().progress.phase
}

#[inline(always)]
fn leaf_of(driver: &Object) -> Object {
    driver.state::<Generator>().leaf().as_deref().and_then(Value::as_object).unwrap_or(driver).clone()
}

impl Generator {
    fn is_inside_finally(&self) -> bool {
        let frame = self.stack.ids().next().map(|id| self.stack.at(id));
        frame.is_some_and(|frame| {
            frame
                .function()
                .decl
                .code
                .handlers
                .iter()
                .any(|handler| handler.kind == HandlerKind::Finally && handler.range.contains(&frame.label()))
        })
    }

    pub(crate) fn check_traversable(generator: &Object, by_reference: bool) -> Result<()> {
        let state = generator.state::<Generator>();
        let refuse = |message| Err(Error::exception("Exception", message));
        if state.progress.phase == Phase::Finished {
            return refuse("Cannot traverse an already closed generator");
        }
        if by_reference && !state.progress.function.as_ref().is_some_and(|function| function.decl.returns_reference) {
            return refuse("You can only iterate a generator by-reference if it declared that it yields by-reference");
        }
        if state.progress.is_past_first_yield {
            refuse("Cannot rewind a generator that was already run")
        } else {
            Ok(())
        }
    }

    /// Gives up the current value, so that the generator runs when it is next driven.
    #[inline]
    pub(crate) fn request_next(driver: &Object) {
        driver.state_mut::<Generator>().progress.is_past_first_yield = true;
        let leaf = leaf_of(driver);
        let progress = &mut leaf.state_mut::<Generator>().progress;
        if progress.phase == Phase::Waiting {
            (progress.phase, progress.is_past_first_yield) = (Phase::Due, true);
        }
    }

    /// The same, with what a `yield` is to evaluate to.
    fn request_next_with(driver: &Object, sent: &Value) {
        let leaf = leaf_of(driver);
        let mut state = leaf.state_mut::<Generator>();
        if state.stack.ids().any(|id| matches!(state.stack.at(id).op(), hathi_bytecode::Op::Yield { .. })) {
            state.result.set(sent);
        }
        drop(state);
        Generator::request_next(driver);
    }

    /// Whether it has a value, and nothing is pending for when it goes on.
    #[inline(always)]
    fn is_waiting(&self) -> bool {
        self.progress.phase == Phase::Waiting && self.result.peek().is_null()
    }

    /// The generator that last ran for this one, if that is another.
    #[inline(always)]
    pub(crate) fn leaf(&self) -> Option<hathi_heap::Peek<'_>> {
        self.chain.last().map(Slot::peek)
    }

    /// Takes the next element of an array under `yield from`, which needs no frame.
    #[inline]
    pub(crate) fn step_in_array(&mut self) -> Option<()> {
        let delegate = self.delegate.peek();
        let array = delegate.as_array().filter(|_| self.is_waiting())?;
        let (position, value) = array.next_value(self.progress.in_delegate)?;
        let (key, value) = (array.key_at(position)?.to_key(), value.deref_value());
        (self.progress.in_delegate, self.progress.is_past_first_yield) = (position + 1, true);
        self.key.set(key);
        self.value.set(value);
        Some(())
    }

    #[inline(always)]
    pub(crate) fn pass_first_yield(&mut self) {
        self.progress.is_past_first_yield = true;
    }

    /// The current key and value of a generator that has been driven.
    #[inline(always)]
    pub(crate) fn element(driver: &Object, by_reference: bool) -> Option<Element> {
        driver
            .state::<Generator>()
            .own_element()
            .filter(|_| !by_reference)
            .or_else(|| Generator::leaf_element(driver, by_reference))
    }

    fn leaf_element(driver: &Object, by_reference: bool) -> Option<Element> {
        let leaf = leaf_of(driver);
        let state = leaf.state::<Generator>();
        let value = if by_reference {
            Ref::into(state.value.get().into_reference().unwrap_or_else(|| Ref::new(state.value.get())))
        } else {
            state.value.get().unref()
        };
        (state.progress.phase != Phase::Finished).then(|| (state.key.get(), value))
    }

    #[inline(always)]
    pub(crate) fn may_yield(&self) -> bool {
        !self.progress.is_force_closed
    }

    /// Takes what a `yield` gives as the current element.
    #[inline(always)]
    pub(crate) fn hold(&mut self, key: Option<Value>, value: Value) {
        let key = key.unwrap_or(self.progress.next_key.into());
        if let Some(int) = key.as_int().filter(|&int| int >= self.progress.next_key) {
            self.progress.next_key = int.wrapping_add(1);
        }
        self.key.set(key);
        self.value.set(value);
        self.progress.phase = Phase::Waiting;
    }

    /// Whether it has a current element that it yielded itself.
    #[inline(always)]
    fn has_own_element(&self) -> bool {
        self.progress.phase == Phase::Waiting && self.chain.is_empty()
    }

    #[inline(always)]
    pub(crate) fn own_element(&self) -> Option<Element> {
        self.has_own_element().then(|| (self.key.get(), self.value.get().unref()))
    }

    /// The slots of what it last yielded: the key, and then the value.
    #[inline(always)]
    pub(crate) fn slots(&self) -> *const [Slot; 2] {
        const { assert!(std::mem::offset_of!(Generator, value) == std::mem::offset_of!(Generator, key) + size_of::<Slot>()) };
        std::ptr::from_ref(&self.key).cast()
    }

    /// The same for whichever generator has the current element of one that has been driven.
    pub(crate) fn element_slots(driver: &Object) -> Option<*const [Slot; 2]> {
        let leaf = leaf_of(driver);
        let state = leaf.state::<Generator>();
        (state.progress.phase != Phase::Finished).then(|| state.slots())
    }

    /// Visits the suspended frames between a running leaf and its driver, innermost first.
    pub(crate) fn for_each_delegator([leaf, driver]: &[Value; 2], mut visit: impl FnMut(&Stack, FrameId)) {
        let Some(driver) = driver.as_object().filter(|&driver| Some(driver) != leaf.as_object()) else { return };
        let state = driver.state::<Generator>();
        for generator in
            state.chain.iter().rev().skip(1).filter_map(|link| link.get().into_object()).chain([driver.clone()])
        {
            let state = generator.state::<Generator>();
            state.stack.ids().for_each(|id| visit(&state.stack, id));
        }
    }

    /// Visits the frame of a generator that is not running, and then those of the generators that it waits for.
    pub(crate) fn for_each_frame(generator: &Object, mut visit: impl FnMut(&Stack, FrameId)) {
        let delegate = |outer: &Object| {
            outer.state::<Generator>().delegate.get().into_object().filter(|_| phase(outer) == Phase::Delegating)
        };
        for generator in std::iter::successors(Some(generator.clone()), delegate) {
            let state = generator.state::<Generator>();
            state.stack.ids().for_each(|id| visit(&state.stack, id));
        }
    }

    /// For Reflection: the function, and unless it is running or finished, its line and `$this`.
    pub fn inspect(generator: &Object) -> (Option<FunctionRef>, Option<(u32, Option<Object>)>) {
        let state = generator.state::<Generator>();
        let frame = state.stack.ids().next().map(|id| state.stack.at(id));
        (state.progress.function.clone(), frame.map(|frame| (frame.line(), frame.this().cloned())))
    }

    pub fn is_finished(generator: &Object) -> bool {
        phase(generator) == Phase::Finished
    }

    /// The generator that really runs when this one is resumed.
    pub fn executing(generator: &Object) -> Object {
        let delegate = |outer: &Object| {
            outer
                .state::<Generator>()
                .delegate
                .get()
                .into_object()
                .filter(|inner| phase(outer) == Phase::Delegating && phase(inner) != Phase::Finished)
        };
        std::iter::successors(Some(generator.clone()), delegate).last().unwrap_or_else(|| generator.clone())
    }

    fn finish(&mut self) {
        self.progress.phase = Phase::Finished;
        self.delegate.set(Value::NULL);
    }
}
