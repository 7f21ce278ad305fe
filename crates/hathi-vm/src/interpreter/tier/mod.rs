//! The interpreter's side of compiled code: what is hot, what it has met, and how control passes between the two.
//!
//! | File | Its job |
//! |---|---|
//! | `points.rs` | Counts at each function's start, loop and `yield`, and asks the [`Compiler`] for what gets hot |
//! | `feedback.rs` | Samples the operands of each instruction of a warm function |
//! | `transitions.rs` | Calls from either tier to the other |
//! | `generators.rs` | The same for generators |
//! | `operations.rs` | Other operations that run PHP code |
//! | `dormant.rs` | Sets code aside between the programs of one VM |
//! | `offsets.rs` | Where compiled code finds things |
//!
//! Compiled code keeps its frames on the VM's stack, and writes them out whole before it calls anything that could look
//! at them. It can therefore be *abandoned* at any call: its native frame just returns, and the interpreter goes on with
//! the VM's. That is how an exception or a suspending fiber passes through it.
#![allow(unsafe_code)]

mod dormant;
mod feedback;
mod generators;
pub mod offsets;
mod operations;
mod points;
mod transitions;

use std::any::Any;
use std::rc::Rc;

use hathi_bytecode::Label;

pub(crate) use dormant::Dormancy;
pub use feedback::{Kinds, Probe, Seen, Site};
pub(crate) use generators::Step;
pub use generators::{DELIVERED, next_in_generator, yield_element};
pub use operations::{join_converted, next_in_object, read_magic, write_magic};
pub(crate) use points::Tiering;
pub use transitions::{
    Code, Departure, Returned, attend, attend_after_return, call_builtin, call_collected, call_slowly, depart,
    drop_extras, execute,
};

pub use super::fast::{
    MethodSite, PropertySite, append_to, cast_plainly, equal_plainly, gather_surplus, join, lookup, plain_key,
    set_byte_in, spreads_plainly, text_of,
};
pub use super::instruction::Instruction;
pub use super::prepared::MOST_PLAIN_ARGUMENTS;
pub use super::sites::{Access, Change, FieldStep};
pub use super::specialize::{Resolved, type_tested_by};
pub use crate::dims::{add_missing, spread_array};
pub use crate::frame::{Frame, FrameFlags};
pub use crate::type_check::Tags;
use crate::{ClassRef, FunctionRef, Vm, php_exports};

/// Where a piece of compiled code starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Start {
    /// At a call whose header and positional arguments are in place.
    Call,
    /// In a frame that is running, before this instruction.
    At(Label),
}

/// What turns hot code into machine code.
pub trait Compiler {
    /// Starts compiling. The code is handed to [`Vm::install`] now, or in a later [`Compiler::poll`].
    fn request(&self, vm: &mut Vm, function: &FunctionRef, start: Start);

    /// Whether it has enough to do. What waits takes memory, and what is hottest asks again first.
    fn is_busy(&self) -> bool;

    /// Installs what has been finished meanwhile.
    fn poll(&self, vm: &mut Vm);

    /// Ends its thread until the next request. What was being compiled has to get hot again.
    fn stop_thread(&self);
}

/// When code is compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    Never,
    WhenHot,
    /// `hathi.stress=jit`: at first use, and at once.
    Eagerly,
    /// `hathi.stress=deopt`: eagerly, with guards that fail at random.
    Failing,
}

/// One VM's compiled code.
#[derive(Default)]
pub(crate) struct Tier {
    compiler: Option<Rc<dyn Compiler>>,
    /// Read from the settings when code first runs.
    policy: Option<Policy>,
    /// `hathi.jit_threshold`, read with that.
    threshold: u32,
    /// The functions that have code.
    compiled: Vec<FunctionRef>,
    /// What owns that code. Each native caller of compiled code holds it too, so discarded code lasts while it runs.
    owner: Option<Rc<dyn Any>>,
    /// Counts the times that all code was discarded.
    epoch: u32,
    has_added_hooks: bool,
    /// Names that compiled code takes to be no class's that exists already.
    unloaded: crate::Table<()>,
}

impl Vm {
    pub fn set_compiler(&mut self, compiler: Rc<dyn Compiler>) {
        self.tier.compiler = Some(compiler);
    }

    pub fn compiler(&self) -> Option<Rc<dyn Compiler>> {
        self.tier.compiler.clone().filter(|_| self.tier.policy != Some(Policy::Never))
    }

    /// From now on all code is interpreted.
    pub fn forbid_compiling(&mut self) {
        self.tier.policy = Some(Policy::Never);
        self.discard_compiled_code();
    }

    /// For a system call that a process with a second thread may not make.
    pub fn stop_compiler_thread(&mut self) {
        self.compiler().into_iter().for_each(|compiler| compiler.stop_thread());
    }

    pub fn policy(&mut self) -> Policy {
        if let Some(policy) = self.tier.policy {
            return policy;
        }
        self.tier.threshold = self.ini_int("hathi.jit_threshold").clamp(6, i32::MAX.into()) as u32;
        let policy = match self.ini("hathi.stress").as_deref() {
            _ if self.tier.compiler.is_none() || !self.ini_flag("hathi.jit") => Policy::Never,
            Some(b"jit") => Policy::Eagerly,
            Some(b"deopt") => Policy::Failing,
            _ => Policy::WhenHot,
        };
        *self.tier.policy.insert(policy)
    }

    /// Makes `code` what runs from `start`. It needs `reach` bytes of stack, and lasts as long as `owner`, which is
    /// the same for all code of one epoch.
    pub fn install(&mut self, function: &FunctionRef, start: Start, code: Code, reach: u32, owner: Rc<dyn Any>) {
        if function.install(start, code, reach) {
            self.tier.compiled.push(function.clone());
        }
        self.tier.owner = Some(owner);
        self.check_installed(function);
    }

    /// Changes whenever all code is discarded.
    pub fn epoch(&self) -> u32 {
        self.tier.epoch
    }

    /// Goes back to the interpreter until code is hot again. Code that is running is abandoned when its call returns.
    pub fn discard_compiled_code(&mut self) {
        self.tier.compiled.drain(..).for_each(|function| function.cool_down());
        (self.tier.owner, self.tier.epoch) = (None, self.tier.epoch + 1);
    }

    /// Whether a method finds each property of its class in the same plain slot, whatever the subclass of `$this`.
    pub fn are_slots_inherited_plainly(&self) -> bool {
        !self.tier.has_added_hooks
    }

    /// Has all code discarded if this name, which no class has yet, becomes an alias.
    pub fn assume_unloaded(&mut self, name: &[u8]) {
        self.tier.unloaded.insert(hathi_heap::Str::new(&name.to_ascii_lowercase()), ());
    }

    /// Takes note of a name that a class has just been given.
    pub(crate) fn check_name(&mut self, name: &[u8], class: ClassRef) {
        if !name.eq_ignore_ascii_case(&class.name) && self.tier.unloaded.get_folded(name).is_some() {
            self.discard_compiled_code();
        }
    }

    /// Takes note of a class that has just been linked.
    pub(crate) fn check_assumptions(&mut self, class: ClassRef) {
        let adds_hooks =
            |(inherited, own): (&&crate::Property, &&crate::Property)| own.has_hooks() && !inherited.has_hooks();
        if !self.tier.has_added_hooks
            && class.parent.is_some_and(|parent| parent.slots.iter().zip(&class.slots).any(adds_hooks))
        {
            self.tier.has_added_hooks = true;
            self.discard_compiled_code();
        }
    }
}

php_exports! {
    settings:
        #[system] "hathi.jit" = "1", #[system] "hathi.jit_memory" = "128M", #[system] "hathi.explain_jit" = "0",
        #[system] "hathi.perf_map" = "0", #[system] "hathi.jit_threshold" = "6000";
}
