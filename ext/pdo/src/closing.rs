//! Closing the connections that are still open when the program ends, so that servers are told and journals removed.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use hathi_vm::Observer;
use hathi_vm::prelude::*;

pub trait Closable {
    /// Runs no PHP code. Whatever is asked of the connection afterwards fails.
    fn close(&self);
}

#[derive(Default)]
struct Open(RefCell<Vec<Weak<dyn Closable>>>);

impl Observer for Open {
    fn exiting(&self, _: &Vm) {
        self.0.take().iter().filter_map(Weak::upgrade).for_each(|connection| connection.close());
    }
}

pub fn close_at_exit(vm: &mut Vm, connection: Weak<dyn Closable>) {
    let open = vm.state::<Option<Rc<Open>>>().clone().unwrap_or_else(|| {
        let open = Rc::new(Open::default());
        vm.observe(open.clone());
        vm.state::<Option<Rc<Open>>>().insert(open).clone()
    });
    let mut open = open.0.borrow_mut();
    if open.len() == open.capacity() {
        open.retain(|connection| connection.strong_count() > 0);
        let room = open.len();
        open.reserve(room);
    }
    open.push(connection);
}
