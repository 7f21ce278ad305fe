//! Cranelift, on a thread of its own.

use std::sync::mpsc::{Receiver, Sender, channel};

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, ir};

/// Position-independent machine code, or why there is none.
type Compiled = Result<Vec<u8>, String>;

const STACK_BYTES: usize = 8 << 20;
/// After this long with no work, the memory that compiling took goes back to the system.
const LULL: std::time::Duration = std::time::Duration::from_millis(300);

pub struct Backend {
    isa: OwnedTargetIsa,
    worker: Option<Worker>,
}

struct Worker {
    requests: Sender<ir::Function>,
    results: Receiver<Compiled>,
    process: u32,
    thread: std::thread::JoinHandle<()>,
}

/// A context that is used again keeps each buffer as large as it has ever been, so each function gets its own.
fn compile(isa: &dyn TargetIsa, function: ir::Function) -> Compiled {
    let mut context = Context::for_function(function);
    let code = context.compile(isa, &mut ControlPlane::default()).map_err(|error| format!("{:?}", error.inner))?;
    if code.buffer.relocs().is_empty() {
        Ok(code.code_buffer().to_vec())
    } else {
        Err("it needs a library call".into())
    }
}

impl Backend {
    pub fn new() -> Option<Backend> {
        let mut flags = settings::builder();
        let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
        for (name, value) in [("opt_level", "speed"), ("enable_verifier", verifies), ("unwind_info", "false")] {
            flags.set(name, value).expect("Cranelift has this setting");
        }
        Some(Backend { isa: cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?, worker: None })
    }

    /// That of `extern "C"`.
    pub fn convention(&self) -> CallConv {
        self.isa.default_call_conv()
    }

    /// Hands the function to the other thread. `None` if there can be none.
    pub fn submit(&mut self, function: ir::Function) -> Option<()> {
        self.was_left_in_parent();
        self.worker = self.worker.take().or_else(|| self.start_worker());
        self.worker.as_ref()?.requests.send(function).ok()
    }

    /// The answer to the oldest request, if it is ready or is waited for.
    pub fn next_finished(&self, waits: bool) -> Option<Compiled> {
        let results = &self.worker.as_ref()?.results;
        if waits { results.recv().ok() } else { results.try_recv().ok() }
    }

    /// Whether the process has forked since the thread started. Its requests are then lost.
    pub fn was_left_in_parent(&mut self) -> bool {
        // Dropping the channels could wait for a thread that is not here.
        self.worker.take_if(|worker| worker.process != std::process::id()).map(std::mem::forget).is_some()
    }

    /// Ends the thread, and loses what it has not answered. The next request starts another.
    pub fn stop(&mut self) {
        self.was_left_in_parent();
        if let Some(Worker { requests, results, thread, .. }) = self.worker.take() {
            drop((requests, results));
            // It has nothing more to say, even if it has panicked.
            let _ = thread.join();
        }
    }

    fn start_worker(&self) -> Option<Worker> {
        let ((requests, requested), (finished, results), isa) = (channel(), channel(), self.isa.clone());
        let work = move || {
            while let Ok(first) = requested.recv() {
                for function in std::iter::once(first).chain(std::iter::from_fn(|| requested.recv_timeout(LULL).ok())) {
                    if finished.send(compile(&*isa, function)).is_err() {
                        return;
                    }
                }
                // SAFETY: this only gives unused memory back to the system.
                #[cfg(target_env = "gnu")]
                unsafe {
                    libc::malloc_trim(0);
                }
            }
        };
        let thread = with_signals_blocked(|| {
            std::thread::Builder::new().name("hathi-jit".into()).stack_size(STACK_BYTES).spawn(work)
        })
        .ok()?;
        Some(Worker { requests, results, process: std::process::id(), thread })
    }
}

/// A thread inherits the mask, so signals keep going to the program's own.
fn with_signals_blocked<T>(run: impl FnOnce() -> T) -> T {
    // SAFETY: both sets are initialised before they are read.
    unsafe {
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let result = run();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        result
    }
}
