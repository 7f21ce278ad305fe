//! PDO: the classes that programs use, over the [traits](driver) that each database's driver implements.
//!
//! A driver may run PHP code while it works, as SQLite does for a program's own functions. So drivers are shared,
//! take `&self`, and are never called while an object's state is borrowed.

mod attributes;
mod callbacks;
mod class;
mod closing;
pub mod driver;
mod dsn;
mod fault;
pub mod placeholders;
mod rows;
mod session;
mod statement;

pub use attributes::{as_flag, as_integer};
pub use callbacks::{Callbacks, Registration};
pub use class::Pdo;
pub use closing::{Closable, close_at_exit};
pub use dsn::Dsn;
pub use fault::{Failure, Fault, Outcome};
use hathi_vm::prelude::*;
pub use rows::{RowKeys, RowShape};
pub use session::{Session, install};

pub static EXTENSION: Extension =
    Extension { name: "PDO", parts: &[fault::EXPORTS, class::EXPORTS, statement::EXPORTS, statement::lazy::EXPORTS] };
