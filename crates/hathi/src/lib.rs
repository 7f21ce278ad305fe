//! Hathi as a library: PHP inside a Rust program.
//!
//! ```
//! let mut php = hathi::Runtime::new();
//! php.set("factor", 6)?;
//! php.eval("function scale(int $n): int { return $GLOBALS['factor'] * $n; }")?;
//! assert_eq!(php.call("scale", [7.into()])?.as_int(), Some(42));
//! # Ok::<(), hathi::Failure>(())
//! ```
//!
//! Start at [`Runtime`]. Functions and classes for PHP code to use are written with the [`prelude`].

mod extensions;
mod failure;
mod host;
mod runtime;

use std::rc::Rc;

pub use extensions::EXTENSIONS;
pub use failure::{Failure, Location};
pub use hathi_vm::prelude::{self, Array, Object, Str, Value};
pub use hathi_vm::{SourceKind, Vm};
pub use runtime::Runtime;

/// A bare VM with the compiler and every extension wired in, which writes to standard output. A thread can have only one.
#[doc(hidden)]
pub fn new_vm() -> Box<Vm> {
    vm_with(EXTENSIONS)
}

/// As [`new_vm`], with another list of extensions.
#[doc(hidden)]
pub fn vm_with(extensions: &'static [&'static prelude::Extension]) -> Box<Vm> {
    let mut vm = Vm::new(extensions, Rc::new(host::Host::default()), Box::new(std::io::stdout()));
    hathi_ext_files::install(&mut vm, extensions::STREAMS);
    vm.set_compiler(Rc::new(hathi_jit::Jit::default()));
    hathi_ext_pdo::install(&mut vm, extensions::DATABASES);
    vm
}
