//! Arithmetic, comparison and strings.

use std::mem::ManuallyDrop;

use hathi_bytecode::{BinaryOp, Cast, SwitchTable};
use hathi_heap::{Place, Slot, Str, Value};
use hathi_ops::Number;
use hathi_vm::Vm;
use hathi_vm::tier::{append_to, cast_plainly, set_byte_in, text_of};

use super::{MISS, Pair, answer, lent};

pub unsafe extern "C" fn arithmetic(left: u64, left_tag: u64, right: u64, right_tag: u64, op: &BinaryOp) -> Pair {
    // SAFETY: the module's contract.
    let operands = unsafe { Number::of(&lent(left, left_tag)).zip(Number::of(&lent(right, right_tag))) };
    Pair::owned(operands.and_then(|(left, right)| op.on_numbers(left, right)).map(Value::from))
}

pub unsafe extern "C" fn term(payload: u64, tag: u64, op: &BinaryOp) -> Pair {
    // SAFETY: the module's contract.
    Pair::owned(op.plain_term(&*unsafe { lent(payload, tag) }).map(Value::from))
}

pub unsafe extern "C" fn identical(left: u64, left_tag: u64, right: u64, right_tag: u64) -> u64 {
    // SAFETY: the module's contract.
    answer(unsafe { hathi_ops::identical_plainly(&lent(left, left_tag), &lent(right, right_tag)) })
}

pub extern "C" fn same_strings(left: ManuallyDrop<Str>, right: ManuallyDrop<Str>) -> u64 {
    (left == right).into()
}

pub unsafe extern "C" fn equal(left: u64, left_tag: u64, right: u64, right_tag: u64, vm: &Vm) -> u64 {
    // SAFETY: the module's contract.
    let (left, right) = unsafe { (lent(left, left_tag), lent(right, right_tag)) };
    answer(hathi_vm::tier::equal_plainly(&left, &right, vm.settings.precision))
}

/// One more than `left <=> right`.
pub unsafe extern "C" fn order(left: u64, left_tag: u64, right: u64, right_tag: u64, vm: &Vm) -> u64 {
    // SAFETY: the module's contract.
    let order =
        unsafe { hathi_ops::compare_shallow(&lent(left, left_tag), &lent(right, right_tag), vm.settings.precision) };
    order.map_or(MISS, |order| (order as i64 + 1) as u64)
}

pub unsafe extern "C" fn truth(payload: u64, tag: u64) -> u64 {
    // SAFETY: the module's contract.
    let value = unsafe { lent(payload, tag) };
    answer((!value.as_float().is_some_and(f64::is_nan)).then(|| hathi_ops::to_bool(&value)))
}

pub unsafe extern "C" fn cast(payload: u64, tag: u64, to: &Cast) -> Pair {
    // SAFETY: the module's contract.
    Pair::owned(cast_plainly(*to, &*unsafe { lent(payload, tag) }))
}

/// The label that the value goes to, or all ones.
pub unsafe extern "C" fn switch(payload: u64, tag: u64, table: &SwitchTable) -> u64 {
    // SAFETY: the module's contract.
    table.target(&*unsafe { lent(payload, tag) }).map_or(u64::MAX, |label| label.0.into())
}

pub unsafe extern "C" fn concat(left: u64, left_tag: u64, right: u64, right_tag: u64) -> Pair {
    // SAFETY: the module's contract.
    let (left, right, [first, second]) =
        unsafe { (lent(left, left_tag), lent(right, right_tag), &mut [itoa::Buffer::new(); 2]) };
    let parts = text_of(&left, first).zip(text_of(&right, second));
    Pair::owned(parts.and_then(|(left, right)| Str::concat(&[left, right]).ok()).map(Value::from))
}

/// Takes over `left`, a string, unless it misses.
pub unsafe extern "C" fn extend(left: u64, left_tag: u64, right: u64, right_tag: u64) -> Pair {
    // SAFETY: the module's contract; the place is the lent copy, which stands in for the caller's value.
    unsafe {
        let mut text = lent(left, left_tag);
        if text.holders() != Some(1) {
            let joined = concat(left, left_tag, right, right_tag);
            if joined.tag != MISS {
                drop(ManuallyDrop::into_inner(text));
            }
            return joined;
        }
        Pair::owned(
            append_to(&mut Place::register(&mut text), &lent(right, right_tag))
                .map(|()| ManuallyDrop::into_inner(text)),
        )
    }
}

pub unsafe extern "C" fn join(parts: *const Value, count: usize) -> Pair {
    // SAFETY: that many lent values are there.
    Pair::owned(hathi_vm::tier::join(unsafe { std::slice::from_raw_parts(parts, count) }.iter()).map(Value::from))
}

/// `place .= tail`. Gives zero if it misses.
pub unsafe extern "C" fn append(place: &mut Slot, tail: u64, tail_tag: u64) -> u64 {
    // SAFETY: the module's contract, and the place is used at once.
    unsafe { append_to(&mut Place::slot(place), &lent(tail, tail_tag)) }.is_some().into()
}

/// `place[offset] = byte`. Gives zero if it misses.
pub extern "C" fn set_byte(place: &mut Slot, offset: i64, byte: ManuallyDrop<Str>) -> u64 {
    // SAFETY: the place is used at once.
    set_byte_in(&mut unsafe { Place::slot(place) }, offset, &byte).is_some().into()
}

/// Gives zero if it misses.
pub unsafe extern "C" fn echo(payload: u64, tag: u64, vm: &mut Vm) -> u64 {
    // SAFETY: the module's contract.
    vm.echo_plainly(&*unsafe { lent(payload, tag) }).is_some().into()
}

pub extern "C" fn begin_silence(vm: &mut Vm) -> i64 {
    vm.begin_silence()
}

pub extern "C" fn end_silence(vm: &mut Vm, saved: i64) {
    vm.end_silence(saved);
}
