//! The `pcntl` and `posix` extensions, and the functions of `standard` that use the system's services.

mod children;
mod identity;
mod limits;
mod mail;
mod nodes;
mod scheduling;
mod services;
pub mod signals;
mod waiting;

pub use children::forks;
use hathi_vm::prelude::*;
use nix::errno::Errno;

pub static PCNTL: Extension =
    Extension { name: "pcntl", parts: &[children::EXPORTS, signals::EXPORTS, waiting::EXPORTS, scheduling::EXPORTS] };
pub static POSIX: Extension = Extension { name: "posix", parts: &[identity::EXPORTS, limits::EXPORTS, nodes::EXPORTS] };
pub static STANDARD: Extension = Extension { name: "standard", parts: &[services::EXPORTS, mail::EXPORTS] };

/// The numbers of the latest errors.
#[derive(Default)]
struct LastErrors {
    pcntl: i32,
    posix: i32,
}

/// The outcome of one of pcntl's calls, whose error is remembered.
fn pcntl<T>(vm: &mut Vm, outcome: nix::Result<T>) -> nix::Result<T> {
    outcome.inspect_err(|&error| vm.state::<LastErrors>().pcntl = error as i32)
}

/// The same for posix, which never says more.
fn posix<T>(vm: &mut Vm, outcome: nix::Result<T>) -> Option<T> {
    outcome.inspect_err(|&error| vm.state::<LastErrors>().posix = error as i32).ok()
}

#[php_function]
fn strerror(error_code: i64) -> String {
    hathi_ext_files::describe(&std::io::Error::from_raw_os_error(error_code as i32))
}

fn describe(error: Errno) -> String {
    strerror(error as i64)
}

/// An argument that must fit the C type `T`, from `least` on.
fn bounded<T: TryFrom<i64>>(position: usize, number: i64, least: i64, most: i64) -> Result<T> {
    let fitting = T::try_from(number).ok().filter(|_| (least..=most).contains(&number));
    fitting.ok_or_else(|| Error::argument(position, format!("must be between {least} and {most}")))
}
