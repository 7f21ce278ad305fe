//! Where compiled code finds things: in frames, functions, closures and the VM. Offsets are in bytes.

use std::cell::RefCell;
use std::mem::offset_of;
use std::rc::Rc;

use hathi_bytecode::Label;

use super::Instruction;
use crate::classes::{Closure, FixedItems};
use crate::frame::Frame;
use crate::{Function, Vm};

/// The tag of `$this`, the flags, the number of arguments and the distance to the caller, which make one word.
pub const FRAME_THIS_TAG: i32 = offset_of!(Frame, this_tag) as i32;
pub const FRAME_FLAGS: i32 = offset_of!(Frame, flags) as i32;
pub const FRAME_ARGUMENTS: i32 = offset_of!(Frame, arguments) as i32;
pub const FRAME_BACK: i32 = offset_of!(Frame, back) as i32;
pub const FRAME_FUNCTION: i32 = offset_of!(Frame, function) as i32;
pub const FRAME_PC: i32 = offset_of!(Frame, pc) as i32;
pub const FRAME_CLOSURE: i32 = offset_of!(Frame, closure) as i32;

const _: () = assert!(
    FRAME_THIS_TAG == 8
        && FRAME_FLAGS == 9
        && FRAME_ARGUMENTS == 10
        && FRAME_BACK == 12
        && FRAME_FUNCTION == 16
        && FRAME_CLOSURE == 32
);

/// The [`Code`](super::Code) that calls it.
pub const FUNCTION_CODE: i32 = offset_of!(Function, tier.code) as i32;
/// A word whose bit n is set if argument n is taken by reference.
pub const FUNCTION_BY_REFERENCE: i32 = offset_of!(Function, by_reference) as i32;

pub const VM_STACK_LIMIT: i32 = offset_of!(Vm, stack.limit) as i32;
/// The address below which the native stack is too low for compiled code to call more of itself.
pub const VM_NATIVE_LOW: i32 = offset_of!(Vm, native.low) as i32;
pub const VM_CURRENT_FRAME: i32 = offset_of!(Vm, stack.current) as i32;
/// Each is a `bool`.
pub const VM_WAS_WALKED: i32 = offset_of!(Vm, stack.was_walked) as i32;
pub const VM_IS_FRAMELESS: i32 = offset_of!(Vm, is_frameless) as i32;
pub const VM_ASSERTIONS: i32 = offset_of!(Vm, settings.assertions) as i32;

/// The offset of a `T` from the start of the `RefCell` that holds it as an object's native state.
fn in_state<T: Default>() -> i32 {
    let cell = RefCell::new(T::default());
    (cell.as_ptr().addr() - (&raw const cell).addr()) as i32
}

/// The slot of the list in an object whose class [has fixed items](crate::Class::has_fixed_items).
pub fn fixed_items(class: crate::ClassRef) -> i32 {
    hathi_heap::machine::state_offset(class.id) + in_state::<FixedItems>()
}

/// Where a `Closure` keeps its parts, from the start of its native state.
#[derive(Clone, Copy)]
pub struct ClosureOffsets {
    /// A word that is the address of its function, less `function_bias`.
    pub function: i32,
    pub function_bias: i64,
    /// A word that is zero unless it stands in for a missing method.
    pub magic_name: i32,
    /// A slot.
    pub this: i32,
    /// A class's address, or zero.
    pub called: i32,
    /// A list, in which a variable that was undefined is uninitialised.
    pub captured: i32,
}

impl Vm {
    pub fn closure_offsets(&self) -> ClosureOffsets {
        let start = in_state::<Closure>();
        let at = |offset: usize| start + offset as i32;
        let function = &self.implicit.constructor;
        // SAFETY: an `Rc` of a sized type is one address.
        let held: usize = unsafe { std::mem::transmute_copy(function) };
        ClosureOffsets {
            function: at(offset_of!(Closure, call.function)),
            function_bias: Rc::as_ptr(function).addr() as i64 - held as i64,
            magic_name: at(offset_of!(Closure, call.magic_name)),
            this: at(offset_of!(Closure, call.this)),
            called: at(offset_of!(Closure, call.called)),
            captured: at(offset_of!(Closure, captured)),
        }
    }
}

impl Function {
    /// What a frame's `pc` is while it runs this instruction.
    pub fn pc(&self, label: Label) -> *mut Instruction {
        self.prepared().at(label)
    }
}
