//! The state of one running program.

use std::io::Write;
use std::rc::Rc;

use hathi_heap::Array;

use crate::builtin::Extension;
use crate::calls::Implicit;
use crate::carrier::NativeBounds;
use crate::classes::Fibers;
use crate::include::IncludedFiles;
use crate::lifecycle::Lifecycle;
use crate::observers::Observers;
use crate::output::Output;
use crate::properties::{Guards, Reinitializing};
use crate::safepoint::Collecting;
use crate::settings::Settings;
use crate::stack::{FrameId, Stack};
use crate::symbols::Symbols;
use crate::{Callable, Errors, Host};

/// One PHP program: its stack, symbols and settings. Its values live in the thread's heap.
pub struct Vm {
    /// The running fiber's.
    pub(crate) stack: Stack,
    /// How the interpreter goes on when it leaves its loop.
    pub(crate) outcome: crate::Result<crate::interpreter::Next>,
    /// The result of a frame that native code waits for, on its way there.
    pub(crate) returned: hathi_heap::Value,
    pub(crate) native: NativeBounds,
    pub(crate) library_stacks: crate::libraries::LibraryStacks,
    pub(crate) tier: crate::tier::Tier,
    /// A pure built-in is being tried without a frame, so whatever a program could notice fails instead.
    pub(crate) is_frameless: bool,
    pub(crate) fibers: Fibers,
    /// The global variables that no running script has in a register.
    pub(crate) globals: Array,
    /// The innermost frame of the main stack that runs in the global scope.
    pub(crate) global_frame: Option<FrameId>,
    pub(crate) guards: Guards,
    pub(crate) reinitializing: Vec<Reinitializing>,
    /// The addresses of the `#[\Deprecated]` attributes whose arguments are being evaluated.
    pub(crate) markers_in_progress: Vec<usize>,
    /// From `register_tick_function`, with their arguments.
    pub tick_functions: Vec<(Callable, Array)>,
    pub(crate) ticks: u32,
    /// What the interpreter has spent on interning the keys of `eval` code.
    pub(crate) interned_key_bytes: std::cell::Cell<usize>,
    pub observers: Observers,
    pub collecting: Collecting,
    pub errors: Errors,
    pub output: Output,
    pub settings: Settings,
    pub lifecycle: Lifecycle,
    pub included: IncludedFiles,
    pub(crate) precompiled: IncludedFiles,
    /// Only in a VM that runs one program after another. What a new field holds of a program, [`Vm::renew`] must forget.
    pub(crate) kept: Option<Box<crate::renewal::Kept>>,
    pub extensions: &'static [&'static Extension],
    pub host: Rc<dyn Host>,
    pub(crate) states: crate::states::States,
    pub(crate) implicit: Implicit,
    pub symbols: Symbols,
}

impl Vm {
    /// A VM that writes its output to `sink`. The extensions include [`crate::EXTENSION`].
    /// It is boxed because parked fibers keep its address.
    pub fn new(extensions: &'static [&'static Extension], host: Rc<dyn Host>, sink: Box<dyn Write>) -> Box<Vm> {
        let mut vm = Box::new(Vm {
            stack: Stack::default(),
            outcome: Ok(crate::interpreter::Next::Resume),
            returned: hathi_heap::Value::UNDEF,
            native: NativeBounds::FOREIGN,
            library_stacks: Default::default(),
            tier: Default::default(),
            is_frameless: false,
            fibers: Fibers::default(),
            globals: Array::new(),
            global_frame: None,
            guards: Guards::default(),
            reinitializing: Vec::new(),
            markers_in_progress: Vec::new(),
            tick_functions: Vec::new(),
            ticks: 0,
            interned_key_bytes: Default::default(),
            observers: Observers::default(),
            collecting: Collecting::default(),
            errors: Errors::default(),
            output: Output::new(sink),
            settings: Settings::default(),
            lifecycle: Lifecycle::default(),
            included: IncludedFiles::default(),
            precompiled: IncludedFiles::default(),
            kept: None,
            extensions,
            host,
            states: Default::default(),
            implicit: Implicit::new(),
            symbols: Symbols::default(),
        });
        vm.apply_default_settings();
        vm
    }

    /// Fails if a built-in is being tried without a frame. It is then run again, with one.
    pub fn require_frame(&self) -> crate::Result<()> {
        if self.is_frameless { Err(crate::Error::error("The call needs a frame")) } else { Ok(()) }
    }

    /// An extension's state in this VM, made on first use.
    #[inline]
    pub fn state<T: Default + 'static>(&mut self) -> &mut T {
        self.states.get()
    }

    /// Has [`Vm::renew`] call `renew` on this state, which it would otherwise drop.
    pub fn keep_state<T: Default + 'static>(&mut self, renew: fn(&mut T)) {
        self.states.keep(renew);
    }
}
