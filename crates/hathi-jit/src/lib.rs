//! The optimising compiler: hot bytecode, and what its samples have shown, to machine code.
//!
//! ```text
//!  the program's thread                                      a second thread
//!  bytecode + samples --translate/--> Cranelift's IR  --->  backend.rs: machine code
//!                                                                 |
//!  interpreter <--deopt.rs-- a guard fails <-- runs <-- pages.rs: installed
//! ```
//!
//! | To learn about | Read |
//! |---|---|
//! | Speculation, inlining, counts and escape analysis | `translate/` |
//! | Going back to the interpreter | `deopt.rs` |
//! | What compiled code calls | `runtime/` |
//! | How long code lives | `generation.rs` |
#![allow(unsafe_code)]

mod backend;
mod deopt;
mod generation;
mod pages;
mod report;
mod runtime;
mod translate;

use std::cell::RefCell;
use std::rc::Rc;

use hathi_heap::memory::as_overhead;
use hathi_vm::tier::{Compiler, Policy, Start};
use hathi_vm::{FunctionRef, Vm};

use backend::Backend;
use generation::{Generation, Unit};
use report::Reports;

/// The compiler of one VM. It does nothing until something is hot.
#[derive(Default)]
pub struct Jit(RefCell<Option<Running>>);

struct Running {
    backend: Backend,
    generation: Rc<Generation>,
    /// What the backend has, oldest first.
    waiting: std::collections::VecDeque<Rc<Unit>>,
    reports: Reports,
    most_bytes: usize,
    polls: u8,
}

impl Compiler for Jit {
    fn request(&self, vm: &mut Vm, function: &FunctionRef, start: Start) {
        let is_stressed = vm.policy() != Policy::WhenHot;
        let mut request = || {
            let mut running = self.0.borrow_mut();
            *running = running.take().or_else(|| Running::new(vm));
            match &mut *running {
                Some(running) => {
                    running.poll(vm);
                    running.follow_fork(vm);
                    running.request(vm, function, start);
                }
                None => vm.forbid_compiling(),
            }
        };
        as_overhead(|| if is_stressed { hathi_vm::clock::stopped(request) } else { request() });
    }

    fn is_busy(&self) -> bool {
        const MOST_WAITING: usize = 3;
        self.0.borrow().as_ref().is_some_and(|running| running.waiting.len() >= MOST_WAITING)
    }

    fn poll(&self, vm: &mut Vm) {
        let mut running = self.0.borrow_mut();
        let Some(running) = &mut *running else { return };
        as_overhead(|| {
            running.poll(vm);
            // That takes a system call, and code that waits polls often.
            running.polls = running.polls.wrapping_add(1);
            if running.polls == 0 {
                running.follow_fork(vm);
            }
        });
    }

    fn stop_thread(&self) {
        if let Some(running) = &mut *self.0.borrow_mut() {
            running.backend.stop();
            running.waiting.drain(..).for_each(|unit| unit.function.forget_requests());
        }
    }
}

impl Running {
    /// `None` on a processor that Cranelift has no backend for.
    fn new(vm: &mut Vm) -> Option<Running> {
        let most_bytes = usize::try_from(vm.ini_quantity("hathi.jit_memory")).unwrap_or(usize::MAX);
        let (generation, waiting) = (Generation::new(vm.epoch()), Default::default());
        Some(Running { backend: Backend::new()?, generation, waiting, reports: Reports::new(vm), most_bytes, polls: 0 })
    }

    fn request(&mut self, vm: &mut Vm, function: &FunctionRef, start: Start) {
        if self.generation.bytes() > self.most_bytes {
            self.reports.say(|| "all code is discarded, since it has outgrown hathi.jit_memory".into());
            vm.discard_compiled_code();
        }
        if self.generation.epoch != vm.epoch() {
            self.generation = Generation::new(vm.epoch());
        }
        let unit = self.generation.new_unit(function, start, self.reports);
        let (generation, convention) = (&self.generation, self.backend.convention());
        let translate =
            |vm: &mut Vm| vm.on_fresh_stack(|vm| Ok(translate::translate(vm, generation, &unit, convention)));
        let Ok(Some(code)) = vm.translating(function, translate) else {
            self.reports.say(|| format!("{unit} is too large to compile"));
            return function.give_up(start);
        };
        if self.backend.submit(code).is_none() {
            self.reports.say(|| "no thread can be started, so all code is interpreted".into());
            return vm.forbid_compiling();
        }
        self.waiting.push_back(unit);
        if vm.policy() != Policy::WhenHot {
            self.poll(vm);
        }
    }

    fn poll(&mut self, vm: &mut Vm) {
        let waits = vm.policy() != Policy::WhenHot;
        while let Some(machine_code) = self.backend.next_finished(waits && !self.waiting.is_empty()) {
            let unit = self.waiting.pop_front().expect("the backend answers each request once");
            self.install(vm, &unit, machine_code);
        }
    }

    /// Asks again for what the parent process was compiling, if this is a child.
    fn follow_fork(&mut self, vm: &mut Vm) {
        if !self.waiting.is_empty() && self.backend.was_left_in_parent() {
            for unit in std::mem::take(&mut self.waiting) {
                self.request(vm, &unit.function, unit.start);
            }
        }
    }

    fn install(&mut self, vm: &mut Vm, unit: &Unit, machine_code: Result<Vec<u8>, String>) {
        if unit.epoch != vm.epoch() {
            return unit.function.forget_requests();
        }
        let machine_code = match machine_code {
            Ok(machine_code) => machine_code,
            Err(reason) => {
                debug_assert!(false, "{unit}: {reason}");
                self.reports.say(|| format!("{unit} cannot be compiled: {reason}"));
                return unit.function.give_up(unit.start);
            }
        };
        let Some(code) = self.generation.place(&machine_code) else {
            self.reports.say(|| "the system refuses executable memory, so all code is interpreted".into());
            return vm.forbid_compiling();
        };
        self.reports.installed(unit, code as usize, machine_code.len());
        vm.install(&unit.function, unit.start, code, unit.translation().reach, self.generation.clone());
    }
}
