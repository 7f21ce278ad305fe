//! Readying the frame of user code whose header and arguments are in place.

use hathi_bytecode::Code;
use hathi_heap::{Array, Tag, Value};

use super::{lend, through_reference};
use crate::Function;
use crate::classes::Closure;
use crate::frame::{Frame, HEADER_BYTES, VALUE_BYTES};
use crate::interpreter::Instruction;
use crate::interpreter::prepared::{Entry, Prepared, PreparedParameter};
use crate::type_check::Tags;

#[inline(always)]
pub(super) fn has_room(frame: *mut Frame, prepared: &Prepared, limit: *mut u8) -> bool {
    frame.cast::<u8>().wrapping_add(prepared.frame_bytes as usize + Entry::SLACK * VALUE_BYTES) <= limit
}

/// Readies the frame of user code whose header and arguments are in place, if the call is a plain one.
///
/// # Safety
/// `prepared` is the header's function's, `arguments` values follow the header, and `limit` ends their stack.
#[inline(always)]
pub(crate) unsafe fn enter_plainly(
    frame: *mut Frame,
    prepared: &Prepared,
    arguments: usize,
    limit: *mut u8,
) -> Option<()> {
    // SAFETY: the function's contract; a plain call has no more arguments than parameters, or those than locals.
    unsafe {
        let registers = frame.byte_add(HEADER_BYTES).cast::<Value>();
        if !has_room(frame, prepared, limit) {
            return None;
        }
        let (mut parameter, mut register) = (prepared.parameters.as_ptr(), registers);
        while register != registers.add(arguments) {
            if !(*parameter).tags.contains(super::load(register).tag()) && !takes_otherwise(&*parameter, &mut *register)
            {
                return None;
            }
            (parameter, register) = (parameter.add(1), register.add(1));
        }
        while register != registers.add(prepared.parameters.len()) {
            register.write((*parameter).default.clone());
            (parameter, register) = (parameter.add(1), register.add(1));
        }
        clear(register, registers.add(prepared.locals as usize));
        if prepared.has_captures {
            copy_captured(frame);
        }
        (*frame).arguments = arguments as u16;
    }
    Some(())
}

/// Whether the parameter takes an object, a reference, or an integer that becomes a float.
#[inline(always)]
fn takes_otherwise(parameter: &PreparedParameter, argument: &mut Value) -> bool {
    let Some(check) = &parameter.check else { return false };
    if parameter.by_reference {
        return argument.as_reference().is_some() && check.surely_fits(&through_reference(lend(argument)));
    }
    match argument.as_int() {
        Some(int) => check.tags.contains(Tag::Float).then(|| *argument = Value::float(int as f64)).is_some(),
        None => check.surely_fits(argument),
    }
}

/// Makes registers undefined, [`Entry::SLACK`] at a time and at least once, so perhaps some past `end`.
///
/// # Safety
/// Those registers hold nothing, and lie in the stack.
#[inline(always)]
unsafe fn clear(mut register: *mut Value, end: *mut Value) {
    loop {
        for _ in 0..Entry::SLACK {
            // SAFETY: the function's contract. A volatile store keeps the loop short, where a vectorised one would not be.
            unsafe { register.cast::<Tag>().add(size_of::<u64>()).write_volatile(Tag::Undef) };
            register = register.wrapping_add(1);
        }
        if register >= end {
            break;
        }
    }
}

/// # Safety
/// The frame is a closure's, and the locals that it captures hold nothing.
#[inline(always)]
unsafe fn copy_captured(frame: *mut Frame) {
    // SAFETY: the function's contract; nothing changes the closure meanwhile.
    unsafe {
        let Some(closure) = (*frame).closure() else { return };
        let (state, registers) =
            (&*closure.bare_state::<Closure>().as_ptr(), frame.byte_add(HEADER_BYTES).cast::<Value>());
        for (capture, position) in (*frame).function().decl.captures.iter().zip(0..) {
            if let Some(value) =
                state.captured.get_in_list(position).filter(|value| value.tag() != Closure::ABSENT.tag())
            {
                registers.add(capture.inner.0 as usize).write(value.to_value());
            }
        }
    }
}

/// As [`enter_plainly`], for a function with just this many parameters. Gives its first instruction.
///
/// # Safety
/// That many arguments follow the header, and `limit` ends their stack.
#[inline(always)]
pub(crate) unsafe fn enter_exactly(frame: *mut Frame, arguments: usize, limit: *mut u8) -> Option<*mut Instruction> {
    // SAFETY: the function's contract, and the frame's size is checked before its locals are touched.
    unsafe {
        let (entry, registers) = (&*(*frame).function().entry.as_ptr(), frame.byte_add(HEADER_BYTES).cast::<Value>());
        if entry.parameters_plus_one as usize != arguments + 1
            || (*frame).is_magic()
            || frame.cast::<u8>().wrapping_add(entry.frame_bytes as usize) > limit
        {
            return None;
        }
        for index in 0..arguments {
            let argument = super::load(registers.add(index));
            if !entry.tags.get_unchecked(index).contains(argument.tag())
                && !entry.checks.get_unchecked(index).as_ref()?.surely_admits(argument.as_object()?.class_id())
            {
                return None;
            }
        }
        clear(registers.add(arguments), registers.add(entry.locals as usize));
        (*frame).arguments = arguments as u16;
        Some(entry.start)
    }
}

/// As [`enter_exactly`], for user code that has no parameter for some of the arguments.
///
/// # Safety
/// As for [`enter_exactly`].
#[inline(always)]
pub(crate) unsafe fn enter_with_surplus(
    frame: *mut Frame,
    arguments: usize,
    limit: *mut u8,
) -> Option<*mut Instruction> {
    // SAFETY: the function's contract. Everything is checked before an argument is moved, so that entering cannot fail.
    unsafe {
        let argument = |index: usize| &mut *frame.byte_add(HEADER_BYTES).cast::<Value>().add(index);
        let function = &*(*frame).function;
        let (prepared, fixed) = (function.prepared.get()?, function.fixed_parameters());
        let fits = |index: usize| match prepared.parameters.get(index.min(fixed)) {
            Some(parameter) => takes_unchanged(parameter, argument(index)),
            None => Tags::VALUES.contains(argument(index).tag()),
        };
        let is_plain = prepared.native.is_none() && prepared.takes_plainly(fixed) && !(*frame).is_magic();
        (is_plain && arguments > fixed && has_room(frame, prepared, limit) && (0..arguments).all(fits)).then_some(())?;
        if function.takes_in_spare_locals(arguments) {
            let surplus: [_; Code::MOST_SPARE_LOCALS] =
                std::array::from_fn(|index| (fixed + index < arguments).then(|| argument(fixed + index).take()));
            enter_plainly(frame, prepared, fixed, limit).expect("the call has been checked");
            for (value, index) in surplus.into_iter().flatten().zip(fixed..) {
                *argument(function.register_of(index)) = value;
            }
            (*frame).arguments = arguments as u16;
            return Some(prepared.start());
        }
        let surplus = Array::list(arguments - fixed, |index| argument(fixed + index).take());
        enter_plainly(frame, prepared, fixed, limit).expect("the call has been checked");
        if function.is_variadic() {
            *argument(fixed) = Value::from(&surplus);
            *argument(function.surplus_register()) = surplus.into();
        } else {
            (*frame).extras_mut().surplus = surplus;
        }
        Some(prepared.start())
    }
}

#[inline(always)]
fn takes_unchanged(parameter: &PreparedParameter, argument: &mut Value) -> bool {
    parameter.tags.contains(argument.tag()) || argument.tag() == Tag::Object && takes_otherwise(parameter, argument)
}

/// Moves the arguments for a variadic parameter out of their registers, if all fit its type.
///
/// # Safety
/// The header has its number of arguments, which follow it, and its function [takes them so](Function::takes_in_list).
pub unsafe extern "C" fn gather_surplus(frame: *mut Frame) -> Option<Array> {
    // SAFETY: the function's contract.
    unsafe {
        let argument = |index: usize| &mut *frame.byte_add(HEADER_BYTES).cast::<Value>().add(index);
        let (variadic, fixed) = (*(*frame).function).prepared.get()?.parameters.split_last()?;
        let surplus = fixed.len()..usize::from((*frame).arguments);
        surplus.clone().all(|index| takes_unchanged(variadic, argument(index))).then_some(())?;
        let list = Array::list(surplus.len(), |index| argument(surplus.start + index).take());
        (*frame).arguments = fixed.len() as u16;
        Some(list)
    }
}

/// Whether `...list` can stand as it is for all of a call's arguments.
#[inline(always)]
pub fn spreads_plainly(list: &Array, function: &Function) -> bool {
    function.by_reference == 0 && list.has_list_layout() && list.values().all(|value| value.tag() != Tag::Ref)
}

/// Replaces a call's collected arguments by positional ones, if they are a list that passes the test. Gives their number.
///
/// # Safety
/// The collected arguments follow the header, nothing above them is live, and `limit` ends their stack.
#[inline(always)]
pub(crate) unsafe fn unpack_arguments(
    frame: *mut Frame,
    limit: *mut u8,
    is_wanted: impl FnOnce(&Array) -> bool,
) -> Option<usize> {
    // SAFETY: the function's contract, and the arguments are written only if they fit.
    unsafe {
        let registers = frame.byte_add(HEADER_BYTES).cast::<Value>();
        let collected = super::load(registers);
        let list = collected.as_array().filter(|list| list.has_list_layout())?;
        let count = list.len();
        (registers.wrapping_add(count).cast() <= limit && is_wanted(list)).then_some(())?;
        list.values().enumerate().for_each(|(index, argument)| registers.add(index).write(argument.to_value()));
        drop(std::mem::ManuallyDrop::into_inner(collected));
        Some(count)
    }
}
