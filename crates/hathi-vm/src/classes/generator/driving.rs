//! Moving a generator's frame on to the stack and off it.

use super::{Generator, Phase, Position, Progress, leaf_of, phase};

use crate::frame::FrameFlags;
use crate::interpreter::Next;
use crate::iterate::Wanted;
use crate::prelude::*;
use crate::tier::Step;

impl Vm {
    /// Moves the current frame into a new generator, which is the call's result.
    pub(crate) fn start_generator(&mut self) -> Result<Next> {
        let class = self.builtin_class("Generator");
        let generator = Object::new(self.initialize_class(class)?);
        let mut state = generator.state_mut::<Generator>();
        state.progress =
            Position { phase: Phase::Due, function: Some(self.stack.frame().function_ref()), ..Position::default() };
        state.closure.set(self.stack.frame().closure());
        let flags = self.stack.save_frame(&mut state.stack, usize::MAX)?;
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
        self.stack.restore_frame(&mut state.stack, [&leaf, driver], flags)?;
        state.progress.phase = Phase::Running;
        state.delegate.set(Value::NULL);
        Ok(())
    }

    /// Pushes the frame of a leaf that waits at a plain `yield`, if that is all it takes to go on. `state` is the leaf's.
    #[inline(always)]
    pub(crate) fn resume_plainly(
        &mut self,
        [leaf, driver]: [&Object; 2],
        state: &mut Generator,
        flags: FrameFlags,
    ) -> Option<()> {
        let is_plain = state.is_waiting() && state.delegate.peek().is_null();
        (is_plain && !self.settings.moves_stack && self.stack.has_room_for(&state.stack)).then_some(())?;
        state.stack.rescue();
        self.stack.restore_frame(&mut state.stack, [leaf, driver], flags).ok()?;
        (state.progress.phase, state.progress.is_past_first_yield) = (Phase::Running, true);
        Some(())
    }

    /// Moves on a generator that has a value, from native code, and runs it until it has another or has finished.
    #[inline(always)]
    pub(crate) fn advance_generator(&mut self, driver: &Object, sent: &Value) -> Result<()> {
        self.fibers.native_callers += 1;
        let stepped = match self.step_generator(driver, sent) {
            Step::Running(_, next) => self.run(next).map(|_| None),
            step => Ok(Some(step)),
        };
        self.fibers.native_callers -= 1;
        match stepped? {
            Some(Step::Yielded(_)) => return self.safepoint(),
            Some(_) => Generator::request_next_with(driver, sent),
            None => self.safepoint()?,
        }
        self.drive(driver)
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
        Ok(back_to_driver(self.stack.save_frame(&mut state.stack, usize::MAX)?))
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
    pub(super) fn throw_into(&mut self, leaf: Object, driver: &Object, error: Error) -> Result<()> {
        self.deeper(|vm| {
            vm.enter_generator(leaf, driver, FrameFlags::ENTRY)?;
            let error = vm.safepoint_during(error);
            vm.run_nested(Err(error)).map(drop)
        })
    }

    /// Drives a generator unless it has an element. One that is running has the one that it last yielded.
    pub(super) fn reach_element(&mut self, generator: &Object) -> Result<()> {
        if matches!(phase(&leaf_of(generator)), Phase::Running | Phase::Waiting) || phase(generator) == Phase::Finished
        {
            return Ok(());
        }
        self.require_frame().and_then(|()| self.drive(generator))
    }
}

/// A `foreach` runs its instruction again, and finds the value there.
#[inline]
fn back_to_driver(flags: FrameFlags) -> Next {
    if flags.contains(FrameFlags::ENTRY) { Next::Finish(Value::NULL) } else { Next::Resume }
}
