//! Running one program after another in a VM that keeps its code, as a server does with requests.
//!
//! Each program starts from nothing: it declares its classes and functions again, its autoloaders are called, and its
//! statics and constants are evaluated again. What is kept is the *work* of compiling, linking and specialising:
//!
//! | Kept | Used again when | Where |
//! |---|---|---|
//! | A file's bytecode | The file has not changed | `files.rs` |
//! | A linked class, a function | It is declared again, on the same supertypes | `declarations.rs` |
//! | A twin that names something | The names mean what they did | `interpreter/parking.rs` |
//! | Machine code | The same | `interpreter/tier/dormant.rs` |
//!
//! For the last two, every look-up that specialising or translating makes is noted as a [`Need`]. Between programs the twin
//! or the code is set aside, and the first time that the next program gets there with those needs met, it is put back.
//!
//! Nothing that is kept may hold an object or a resource. [`Vm::renew`] fails if an object survives it.

mod declarations;
mod files;
mod needs;

use std::io::Write;

use hathi_heap::{Array, Object, Resource, memory};

pub(crate) use self::needs::Need;
use crate::interpreter::Parking;
use crate::output::Output;
use crate::tier::Dormancy;
use crate::{Table, Vm};

/// What a VM needs in order to be renewed.
#[derive(Default)]
pub(crate) struct Kept {
    pub files: files::Files,
    /// The paths of the files that have been compiled.
    pub compiled: Table<()>,
    pub declarations: declarations::Declarations,
    pub parking: Parking,
    pub dormancy: Dormancy,
    /// The names of functions and constants that code takes to be undeclared, and the functions that do.
    absent: Table<Vec<std::rc::Weak<crate::Function>>>,
}

impl Vm {
    /// Prepares for [`Vm::renew`]. No code may have run.
    pub fn keep_code(&mut self) {
        self.kept = Some(Box::default());
    }

    /// Forgets the program, which has shut down, and sends the next one's output to `sink`.
    /// If this fails, as it does after a fatal error, the VM must run nothing more.
    #[must_use]
    pub fn renew(&mut self, sink: Box<dyn Write>) -> bool {
        if self.lifecycle.has_aborted || !self.stack.is_empty() {
            return false;
        }
        let Some(mut kept) = self.kept.take() else { return false };
        kept.parking.park();
        kept.dormancy.put_to_sleep(self.epoch());
        kept.declarations.forget_values();
        kept.files.age();
        self.kept = Some(kept);

        self.symbols.forget_program();
        self.states.renew();
        self.output = Output::new(sink);
        (self.globals, self.errors, self.lifecycle, self.included) =
            (Array::new(), Default::default(), Default::default(), Table::default());
        (self.tick_functions, self.ticks, self.collecting) = Default::default();
        if !self.free_garbage() {
            return false;
        }
        Resource::restart_ids();
        memory::reset_peak();
        self.restore_settings().is_ok()
    }

    /// Frees what the program has left, without destructors, and says whether no object remains.
    fn free_garbage(&mut self) -> bool {
        self.lifecycle.has_aborted = true;
        let is_empty = self.finish_releases().is_ok()
            && (Object::restart_ids() || (self.collect_cycles().is_ok() && Object::restart_ids()));
        self.lifecycle.has_aborted = !is_empty;
        is_empty
    }
}
