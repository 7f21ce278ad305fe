//! Giving a database the callbacks that its object, whose state is a `T`, keeps.

use hathi_ext_pdo::{Callbacks, Registration};
use hathi_vm::prelude::*;

use crate::engine::Database;

fn register<T: AsMut<Callbacks> + 'static>(
    this: &Object,
    role: &str,
    name: &Str,
    arguments: i64,
    callback: Callable,
) -> Registration {
    Callbacks::register::<T>(this, format!("{role} {arguments} {}", Shown(&name.to_ascii_lowercase())), Some(callback))
}

/// With `finish`, an aggregate.
pub fn define_function<T: AsMut<Callbacks> + 'static>(
    (this, database): (&Object, &Database),
    name: &Str,
    (call, finish): (Callable, Option<Callable>),
    arguments: i64,
    flags: i64,
) -> bool {
    let finish = finish.map(|finish| register::<T>(this, "finish", name, arguments, finish));
    database.define_function(name, arguments, flags, register::<T>(this, "call", name, arguments, call), finish)
}

pub fn define_collation<T: AsMut<Callbacks> + 'static>(
    this: &Object,
    database: &Database,
    name: &Str,
    compare: Callable,
) -> bool {
    database.define_collation(name, register::<T>(this, "compare", name, 2, compare))
}

pub fn set_authorizer<T: AsMut<Callbacks> + 'static>(this: &Object, database: &Database, callback: Option<Callable>) {
    database.set_authorizer(Callbacks::register::<T>(this, "authorize".into(), callback));
}
