//! Recording a run for `hathi explain`: the state whenever control reaches another line, or the same one again.

mod events;
mod scene;

use std::cell::RefCell;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;

use hathi_inspect::recording::{File, Recording};
use hathi_vm::Observer;
use hathi_vm::prelude::*;

use self::events::History;

/// How much of what one step prints is kept.
const MOST_OUTPUT: usize = 4096;

/// The sink of a VM that is being recorded.
#[derive(Clone, Default)]
struct RecordedOutput(Rc<RefCell<Vec<u8>>>);

impl Write for RecordedOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut kept = self.0.borrow_mut();
        let room = (MOST_OUTPUT + 1).saturating_sub(kept.len());
        kept.extend_from_slice(&bytes[..bytes.len().min(room)]);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl RecordedOutput {
    fn take(&self) -> String {
        let kept = self.0.take();
        String::from_utf8_lossy(&kept).into_owned() + if kept.len() > MOST_OUTPUT { " …\n" } else { "" }
    }
}

/// Where control is: the fiber, the depth, the function and the line.
type Place = (Option<u32>, usize, usize, u32);

#[derive(Default)]
struct State {
    recording: Recording,
    history: History,
    /// Each file that has run, with its index and how many lines it has, if its source can be read.
    files: hashbrown::HashMap<Vec<u8>, Option<(usize, usize)>>,
    last: Option<(Place, u32)>,
}

struct Recorder {
    state: RefCell<State>,
    output: RecordedOutput,
    most_steps: usize,
    finish: Box<dyn Fn(&Recording)>,
}

impl State {
    fn file(&mut self, name: &Str) -> Option<(usize, usize)> {
        *self.files.entry_ref(name.as_bytes()).or_insert_with(|| {
            let path = std::path::Path::new(OsStr::from_bytes(name));
            let source = String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned();
            let lines = source.split(['\n', '\r']).count()
                - source.matches("\r\n").count()
                - usize::from(source.ends_with(['\n', '\r']));
            self.recording.files.push(File { name: path.file_name()?.display().to_string(), source });
            Some((self.recording.files.len() - 1, lines))
        })
    }
}

impl Recorder {
    fn record(&self, vm: &Vm, state: &mut State, next: Option<(usize, u32)>) {
        let step = state.history.step(vm, next, self.output.take());
        state.recording.steps.push(step);
    }
}

impl Observer for Recorder {
    fn step(&self, vm: &Vm) {
        let state = &mut *self.state.borrow_mut();
        let Some(frame) = vm.running_frames().next().filter(|_| !state.recording.is_cut) else { return };
        let (Some((file, line)), Some(instruction)) = (frame.location(), frame.instruction()) else { return };
        // A script's implicit return lies after its last line.
        let Some((file, _)) = state.file(file).filter(|&(_, lines)| line as usize <= lines) else { return };
        let function = std::ptr::from_ref(frame.function()).addr();
        let place = (vm.current_fiber().map(Object::id), vm.running_frames().count(), function, line);
        if state.last.replace((place, instruction)).is_some_and(|last| last.0 == place && last.1 < instruction) {
            return;
        }
        self.record(vm, state, Some((file, line)));
        if state.recording.steps.len() > self.most_steps {
            state.recording.is_cut = true;
            (self.finish)(&state.recording);
        }
    }

    fn script_ended(&self, vm: &Vm) {
        self.record(vm, &mut self.state.borrow_mut(), None);
    }

    /// Shutdown gets a last step only if it has run some code.
    fn exiting(&self, vm: &Vm) {
        let state = &mut *self.state.borrow_mut();
        if state.recording.steps.last().is_some_and(|last| last.next.is_some()) || !self.output.0.borrow().is_empty() {
            self.record(vm, state, None);
        }
        (self.finish)(&state.recording);
    }
}

/// Records all that a new VM runs and prints. `finish` is called at its end, or after `most_steps`.
pub fn record_steps(vm: &mut Vm, most_steps: usize, finish: impl Fn(&Recording) + 'static) {
    let output = RecordedOutput::default();
    let recorder = Recorder { state: RefCell::default(), output: output.clone(), most_steps, finish: Box::new(finish) };
    vm.observe_steps(Rc::new(recorder), Box::new(output));
}
