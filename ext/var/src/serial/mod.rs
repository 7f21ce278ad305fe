//! PHP's serialisation format.
//!
//! Values are numbered from 1 in the order in which they start. `r:n;` repeats an object, and `R:n;`
//! binds a reference to value `n`. A `Serializable` object calls `serialize` or `unserialize` again
//! for its own payload, and that inner call continues the numbering of the outer one.

pub mod incomplete;
mod objects;
pub mod read;
pub mod write;

use hathi_vm::prelude::*;
pub use read::Unserializer;
pub use write::Serializer;

/// The numberings that outer calls have lent to the methods they are running, by fiber.
struct Lent<T>(Vec<(Option<u32>, T)>);

impl<T> Default for Lent<T> {
    fn default() -> Self {
        Lent(Vec::new())
    }
}

fn running_fiber(vm: &Vm) -> Option<u32> {
    vm.current_fiber().map(|fiber| fiber.id())
}

/// Offers a numbering to the next call in this fiber.
fn lend<T: 'static>(vm: &mut Vm, numbering: T) {
    let fiber = running_fiber(vm);
    vm.state::<Lent<T>>().0.push((fiber, numbering));
}

fn take_lent<T: 'static>(vm: &mut Vm) -> Option<T> {
    let fiber = running_fiber(vm);
    let lent = &mut vm.state::<Lent<T>>().0;
    lent.iter().rposition(|(owner, _)| *owner == fiber).map(|index| lent.remove(index).1)
}

/// Runs `call` while the numbering is on offer.
fn lending<T: Default + 'static, R>(vm: &mut Vm, numbering: &mut T, call: impl FnOnce(&mut Vm) -> R) -> R {
    lend(vm, std::mem::take(numbering));
    let result = call(vm);
    *numbering = take_lent(vm).unwrap_or_default();
    result
}
