//! Hathi as a library: a VM with the compiler and every extension wired in.
//!
//! ```
//! use hathi::{SourceKind, Str};
//!
//! let mut vm = hathi::new_vm();
//! vm.run_main(b"exit(6 * 7);", &Str::new(b"example"), SourceKind::Eval);
//! assert_eq!(vm.shut_down(), 42);
//! ```

mod extensions;
mod host;

use std::rc::Rc;

pub use extensions::EXTENSIONS;
pub use hathi_vm::prelude::Str;
pub use hathi_vm::{SourceKind, Vm};

/// A VM that writes to standard output.
pub fn new_vm() -> Box<Vm> {
    vm_with(EXTENSIONS)
}

/// As [`new_vm`], with another list of extensions.
pub fn vm_with(extensions: &'static [&'static hathi_vm::prelude::Extension]) -> Box<Vm> {
    let mut vm = Vm::new(extensions, Rc::new(host::Host::default()), Box::new(std::io::stdout()));
    hathi_ext_files::install(&mut vm, extensions::STREAMS);
    vm.set_compiler(Rc::new(hathi_jit::Jit::default()));
    hathi_ext_pdo::install(&mut vm, extensions::DATABASES);
    vm
}
