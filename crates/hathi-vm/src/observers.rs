//! Interrupts: tools that look at the running program, and events that it must react to.

use std::rc::Rc;
use std::time::{Duration, Instant};

use hathi_heap::{Interrupt, memory};

use crate::{Result, Vm};

/// Looks at a program without its noticing. Every frame is exact during each of these calls.
pub trait Observer {
    /// [`Interrupt::Observation`] has been raised, perhaps for another observer.
    fn interrupted(&self, _: &Vm) {}

    /// An instruction is about to run. Only an observer from [`Vm::observe_steps`] hears of it.
    fn step(&self, _: &Vm) {}

    /// The error for `memory_limit` has been shown, and nothing has been freed yet.
    fn out_of_memory(&self, _: &Vm) {}

    /// Shutdown functions and destructors are about to run.
    fn script_ended(&self, _: &Vm) {}

    /// No more PHP code will run.
    fn exiting(&self, _: &Vm) {}
}

#[derive(Default)]
pub struct Observers {
    all: Vec<Rc<dyn Observer>>,
    stepping: Option<Rc<dyn Observer>>,
    /// Each is called at the first safepoint after [`Interrupt::Event`], and may run PHP code.
    pub event_handlers: Vec<fn(&mut Vm) -> Result<()>>,
}

impl Vm {
    pub fn observe(&mut self, observer: Rc<dyn Observer>) {
        self.observers.all.push(observer);
    }

    /// Also shows the observer each instruction, by leaving all of them to the general executor, and sends the
    /// program's output to `sink`. No code may have run.
    pub fn observe_steps(&mut self, observer: Rc<dyn Observer>, sink: Box<dyn std::io::Write>) {
        self.output = crate::output::Output::new(sink);
        self.forbid_compiling();
        self.observers.stepping = Some(observer.clone());
        self.observe(observer);
    }

    /// Shows the current instruction to whoever observes steps, and says whether anyone does.
    #[inline]
    pub(crate) fn observe_step(&self) -> bool {
        self.observers.stepping.as_ref().inspect(|observer| observer.step(self)).is_some()
    }

    pub(crate) fn tell_observers(&self, tell: impl Fn(&dyn Observer, &Vm)) {
        self.observers.all.iter().for_each(|observer| tell(&**observer, self));
    }

    #[inline]
    pub(crate) fn serve_observers(&self) {
        if Interrupt::Observation.take() {
            self.tell_observers(|observer, vm| observer.interrupted(vm));
        }
    }

    #[inline]
    pub(crate) fn deliver_events(&mut self) -> Result<()> {
        if Interrupt::Event.take() {
            self.observers.event_handlers.clone().into_iter().try_for_each(|handle| handle(self))?;
        }
        Ok(())
    }

    /// [`memory::idle`] that also serves observers. Built-ins that block go through here.
    ///
    /// `wait` returns `None` when a signal cuts it short, and is called again. The result is `None` once the time is
    /// up, or as soon as [`Interrupt::Event`] is raised.
    pub fn idle<T>(
        &self,
        duration: Option<Duration>,
        mut wait: impl FnMut(Option<Duration>) -> Option<T>,
    ) -> Option<T> {
        let start = Instant::now();
        loop {
            let ended = memory::idle(duration.map(|duration| duration.saturating_sub(start.elapsed())), |time| {
                self.serve_observers();
                if Interrupt::Event.is_raised() { Some(None) } else { wait(time).map(Some) }
            });
            if ended.is_some() || duration.is_some_and(|duration| start.elapsed() >= duration) {
                return ended.flatten();
            }
        }
    }
}
