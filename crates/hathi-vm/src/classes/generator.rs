//! `Generator`: a frame that is copied on to the stack to run, and off it to wait.
//!
//! Under `yield from`, generators form a chain from the one that the program *drives* to the *leaf* that
//! really runs. The driver remembers the chain, so a step costs the same at any depth.

use hathi_bytecode::HandlerKind;

use crate::error::Cause;
use crate::frame::FrameFlags;
use crate::interpreter::Next;
use crate::iterate::{Element, Wanted};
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

fn phase(generator: &Object) -> Phase {
    generator.state::<Generator>().progress.phase
}

fn leaf_of(driver: &Object) -> Object {
    driver.state::<Generator>().chain.last().and_then(|leaf| leaf.get().into_object()).unwrap_or_else(|| driver.clone())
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

    /// The current key and value of a generator that has been driven.
    #[inline]
    pub(crate) fn element(driver: &Object, by_reference: bool) -> Option<Element> {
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

    /// The current element, if the generator has one that it yielded itself.
    #[inline]
    pub(crate) fn own_element(&self) -> Option<Element> {
        (self.progress.phase == Phase::Waiting && self.chain.is_empty())
            .then(|| (self.key.get(), self.value.get().unref()))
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

impl Vm {
    /// Moves the current frame into a new generator, which is the call's result.
    pub(crate) fn start_generator(&mut self) -> Result<Next> {
        let class = self.builtin_class("Generator");
        let generator = Object::new(self.initialize_class(class)?);
        let mut state = generator.state_mut::<Generator>();
        state.progress =
            Position { phase: Phase::Due, function: Some(self.stack.frame().function_ref()), ..Position::default() };
        state.closure.set(self.stack.frame().closure());
        let flags = self.stack.save_frame(&mut state.stack)?;
        drop(state);
        if flags.contains(FrameFlags::ENTRY) {
            Ok(Next::Finish(generator.into()))
        } else {
            self.complete_call(generator.into())
        }
    }

    /// Goes towards the driver's current value, as far as it can without running a generator's code.
    pub(crate) fn settle(&mut self, driver: &Object, flags: FrameFlags) -> Result<Progress> {
        loop {
            let leaf = leaf_of(driver);
            let delegate = leaf.state::<Generator>().delegate.get();
            let outcome = match (phase(&leaf), delegate.as_object()) {
                (Phase::Waiting, _) => return Ok(Progress::Settled),
                (Phase::Running, _) => return Err(Error::error("Cannot resume an already running generator")),
                (Phase::Finished, _) => match driver.state_mut::<Generator>().chain.pop() {
                    Some(_) => continue,
                    None => return Ok(Progress::Settled),
                },
                (Phase::Delegating, Some(inner)) if phase(inner) != Phase::Finished => {
                    driver.state_mut::<Generator>().chain.push(Slot::new(inner));
                    continue;
                }
                (Phase::Delegating, Some(inner)) => {
                    // Another driver finished it. Until this one moves on, the last value stays its current one.
                    let (inner, mut state) = (inner.state::<Generator>(), leaf.state_mut::<Generator>());
                    if inner.progress.has_returned {
                        (state.key, state.value, state.result) =
                            (inner.key.clone(), inner.value.clone(), inner.result.clone());
                        state.delegate.set(Value::NULL);
                        state.progress.phase = Phase::Waiting;
                        continue;
                    }
                    Err(Error::exception(
                        "ClosedGeneratorException",
                        "Generator yielded from aborted, no return value available",
                    ))
                }
                _ => Ok(leaf.state_mut::<Generator>().result.take()),
            };
            self.enter_generator(leaf, driver, flags)?;
            return Ok(Progress::Entered(outcome.and_then(|sent| match delegate.is_null() {
                true => self.complete(sent),
                false => self.yield_next_of(delegate),
            })));
        }
    }

    /// Yields the next element of an array or iterator under `yield from`, or else completes that.
    fn yield_next_of(&mut self, delegate: Value) -> Result<Next> {
        let mut position = self.running_generator().state::<Generator>().progress.in_delegate;
        let Some((key, value)) = self.next_element(&delegate, &mut position, Wanted::COPIES)? else {
            drop(delegate);
            return self.complete_call(Value::NULL);
        };
        self.suspend_generator(Phase::Waiting, |state| {
            state.progress.in_delegate = position;
            state.key.set(key);
            state.value.set(value);
            state.delegate.set(delegate);
        })
    }

    /// Pushes the leaf's frame, at the instruction where it stopped.
    #[inline]
    fn enter_generator(&mut self, leaf: Object, driver: &Object, flags: FrameFlags) -> Result<()> {
        let mut state = leaf.state_mut::<Generator>();
        if self.settings.moves_stack {
            self.stack.relocate_for_stress()?;
        }
        state.stack.rescue();
        self.stack.restore_frame(&mut state.stack, [Value::from(&leaf), driver.into()], flags)?;
        state.progress.phase = Phase::Running;
        state.delegate.set(Value::NULL);
        Ok(())
    }

    /// Pushes the frame of a generator that waits at a plain `yield`, if that is all it takes to go on.
    #[inline(always)]
    pub(crate) fn resume_plainly(
        &mut self,
        generator: &Object,
        state: &mut Generator,
        flags: FrameFlags,
    ) -> Option<()> {
        let is_plain = state.progress.phase == Phase::Waiting
            && state.chain.is_empty()
            && state.delegate.peek().is_null()
            && state.result.peek().is_null();
        (is_plain && !self.settings.moves_stack && self.stack.has_room_for(&state.stack)).then_some(())?;
        state.stack.rescue();
        self.stack.restore_frame(&mut state.stack, [generator.into(), generator.into()], flags).ok()?;
        (state.progress.phase, state.progress.is_past_first_yield) = (Phase::Running, true);
        Some(())
    }

    /// Moves a generator on from native code, and gives its next element.
    pub(crate) fn advance_generator(&mut self, generator: &Object, by_reference: bool) -> Result<Option<Element>> {
        let state = generator.state_cell::<Generator>().expect("it is a generator");
        let is_resumed = !by_reference
            && self.has_native_stack()
            && self.resume_plainly(generator, &mut state.borrow_mut(), FrameFlags::ENTRY).is_some();
        if is_resumed {
            let next = self.complete(Value::NULL);
            self.run_nested(next)?;
            self.safepoint()?;
            if let Some(element) = state.borrow().own_element() {
                return Ok(Some(element));
            }
        } else {
            Generator::request_next(generator);
        }
        self.drive(generator)?;
        Ok(Generator::element(generator, by_reference))
    }

    /// Runs the generator until it has a value or has finished.
    pub(crate) fn drive(&mut self, driver: &Object) -> Result<()> {
        self.deeper(|vm| {
            while let Progress::Entered(next) = vm.settle(driver, FrameFlags::ENTRY)? {
                vm.run_nested(next)?;
                vm.safepoint()?;
            }
            Ok(())
        })
    }

    /// The generator whose frame is the current one.
    fn running_generator(&self) -> &Object {
        self.stack.owners(self.stack.id())[0].as_object().expect("a generator's frame lies above its generator")
    }

    /// Moves the current frame back into its generator, and returns to whoever drives it.
    #[inline]
    fn suspend_generator(&mut self, phase: Phase, update: impl FnOnce(&mut Generator)) -> Result<Next> {
        let generator = self.running_generator().clone();
        let mut state = generator.state_mut::<Generator>();
        if state.progress.is_force_closed {
            return Err(Error::error("Cannot yield from finally in a force-closed generator"));
        }
        update(&mut state);
        state.progress.phase = phase;
        let _owners = self.stack.take_owners();
        Ok(back_to_driver(self.stack.save_frame(&mut state.stack)?))
    }

    #[inline]
    pub(crate) fn yield_value(&mut self, key: Option<Value>, value: Value) -> Result<Next> {
        self.suspend_generator(Phase::Waiting, |state| state.hold(key, value))
    }

    pub(crate) fn yield_from(&mut self, source: Value) -> Result<Next> {
        if !self.is_iterable(&source) {
            return Err(Error::error("Can use \"yield from\" only with arrays and Traversables"));
        }
        if self.running_generator().state::<Generator>().progress.is_force_closed {
            return Err(Error::error("Cannot use \"yield from\" in a force-closed generator"));
        }
        self.running_generator().state_mut::<Generator>().progress.in_delegate = 0;
        let Some(inner) = source.as_object() else { return self.yield_next_of(source) };
        let Some(state) = inner.state_cell::<Generator>().map(|state| state.borrow()) else {
            let iterator = self.start_iteration(inner.clone(), false)?;
            drop(source);
            return self.yield_next_of(iterator.into());
        };
        let result = state.progress.has_returned.then(|| state.result.get());
        drop(state);
        match (phase(&Generator::executing(inner)), result) {
            (_, Some(result)) => self.complete(result),
            (Phase::Running, _) => Err(Error::error("Impossible to yield from the Generator being currently run")),
            (Phase::Finished, _) => Err(Error::error(
                "Generator passed to yield from was aborted without proper return and is unable to continue",
            )),
            _ => self.suspend_generator(Phase::Delegating, |state| state.delegate.set(source)),
        }
    }

    /// Notes that the current frame's generator is being destroyed, and so may not yield again.
    pub(crate) fn force_close_generator(&mut self) {
        self.running_generator().state_mut::<Generator>().progress.is_force_closed = true;
    }

    /// Ends the current frame's generator, and gives that generator, its driver and the frame's flags.
    fn end_generator(&mut self) -> ([Value; 2], FrameFlags) {
        self.running_generator().state_mut::<Generator>().finish();
        let owners = self.stack.take_owners();
        (owners, self.pop_frame().flags & FrameFlags::ENTRY)
    }

    pub(crate) fn finish_generator(&mut self, result: Value) -> Next {
        let mut state = self.running_generator().state_mut::<Generator>();
        let result = result.unref();
        state.result.set(&result);
        state.progress.has_returned = true;
        drop(state);
        let ([leaf, driver], flags) = self.end_generator();
        if let Some(driver) = driver.as_object().filter(|&driver| Some(driver) != leaf.as_object()) {
            driver.state_mut::<Generator>().chain.pop();
            let delegator = leaf_of(driver);
            let mut state = delegator.state_mut::<Generator>();
            state.progress.phase = Phase::Due;
            state.result.set(result);
            state.delegate.set(Value::NULL);
        }
        back_to_driver(flags)
    }

    /// Ends the current frame's generator, which an error is leaving. If another delegated to it, pushes that
    /// one's frame for the error to go on in, and says so.
    pub(crate) fn abandon_generator(&mut self) -> Result<bool> {
        let ([leaf, driver], flags) = self.end_generator();
        let Some(driver) = driver.as_object().filter(|&driver| Some(driver) != leaf.as_object()) else {
            return Ok(false);
        };
        driver.state_mut::<Generator>().chain.pop();
        self.enter_generator(leaf_of(driver), driver, flags).map(|()| true)
    }

    /// Throws into a generator that is suspended.
    fn throw_into(&mut self, leaf: Object, driver: &Object, error: Error) -> Result<()> {
        self.deeper(|vm| {
            vm.enter_generator(leaf, driver, FrameFlags::ENTRY)?;
            let error = vm.safepoint_during(error);
            vm.run_nested(Err(error)).map(drop)
        })
    }

    /// The current element; a generator that is running has the one that it last yielded.
    fn current_element(&mut self, generator: &Object) -> Result<Option<Element>> {
        if phase(&leaf_of(generator)) != Phase::Running {
            self.drive(generator)?;
        }
        Ok(Generator::element(generator, false))
    }
}

/// A `foreach` runs its instruction again, and finds the value there.
#[inline]
fn back_to_driver(flags: FrameFlags) -> Next {
    if flags.contains(FrameFlags::ENTRY) { Next::Finish(Value::NULL) } else { Next::Resume }
}

#[php_class(final, uncloneable, not_serializable, strict_properties, implements = "Iterator")]
impl Generator {
    fn rewind(vm: &mut Vm, this: &Object) -> Result<()> {
        vm.current_element(this)?;
        match this.state::<Generator>().progress.is_past_first_yield {
            true => Err(Error::exception("Exception", "Cannot rewind a generator that was already run")),
            false => Ok(()),
        }
    }

    fn valid(vm: &mut Vm, this: &Object) -> Result<bool> {
        Ok(vm.current_element(this)?.is_some())
    }

    fn current(vm: &mut Vm, this: &Object) -> Result<Value> {
        Ok(vm.current_element(this)?.map(|(_, value)| value).into())
    }

    fn key(vm: &mut Vm, this: &Object) -> Result<Value> {
        Ok(vm.current_element(this)?.map(|(key, _)| key).into())
    }

    fn next(vm: &mut Vm, this: &Object) -> Result<()> {
        Generator::send(vm, this, &Value::NULL).map(drop)
    }

    fn send(vm: &mut Vm, this: &Object, value: &Value) -> Result<Value> {
        vm.drive(this)?;
        let leaf = leaf_of(this);
        let mut state = leaf.state_mut::<Generator>();
        if state.stack.ids().any(|id| matches!(state.stack.at(id).op(), hathi_bytecode::Op::Yield { .. })) {
            state.result.set(value);
        }
        drop(state);
        Generator::request_next(this);
        Generator::current(vm, this)
    }

    #[php(name = "throw")]
    fn throw(vm: &mut Vm, this: &Object, #[ty("Throwable")] exception: &Object) -> Result<Value> {
        let error = Error::thrown(exception.clone());
        let is_running = phase(&leaf_of(this)) == Phase::Running;
        if let Err(earlier) = vm.drive(this) {
            return Err(if is_running { earlier } else { vm.chain(earlier, error) });
        }
        if phase(this) == Phase::Finished {
            return Err(error);
        }
        Generator::request_next(this);
        vm.throw_into(leaf_of(this), this, error)?;
        Generator::current(vm, this)
    }

    fn get_return(vm: &mut Vm, this: &Object) -> Result<Value> {
        vm.current_element(this)?;
        let state = this.state::<Generator>();
        let unfinished =
            || Error::exception("Exception", "Cannot get return value of a generator that hasn't returned");
        state.progress.has_returned.then(|| state.result.get()).ok_or_else(unfinished)
    }

    #[php(name = "__debugInfo")]
    fn debug_info(this: &Object) -> Array {
        let function = this.state::<Generator>().progress.function.clone();
        let name = |function: FunctionRef| match function.scope.filter(|_| !function.is_closure()) {
            Some(class) => format!("{}::{}", class.name, function.name),
            None => function.name.to_string(),
        };
        Array::from_iter([("function", function.map(|function| hathi_heap::message_bytes(&name(function))))])
    }

    #[php(hook)]
    fn refuses_new() -> String {
        "The \"Generator\" class is reserved for internal use and cannot be manually instantiated".into()
    }

    /// Runs the `finally` blocks around the place where it stopped.
    #[php(hook)]
    fn destroy(vm: &mut Vm, this: &Object) -> Result<()> {
        // One that waits for a generator inside a suspended fiber is unwound with that fiber.
        if !this.state::<Generator>().is_inside_finally() || phase(&Generator::executing(this)) == Phase::Running {
            return Ok(());
        }
        this.state_mut::<Generator>().chain.clear();
        vm.throw_into(this.clone(), this, Error::new(Cause::Destroying)).or_else(Error::unless_destroying)
    }
}

php_exports! { classes: Generator; }
