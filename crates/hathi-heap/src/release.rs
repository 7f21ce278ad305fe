//! Freeing what has lost its last holder.
//!
//! Releasing runs no PHP code and does not recurse. It works depth-first through an explicit stack,
//! in PHP's order, and *pauses* at an object whose destructor must run: the stack is set aside, and
//! [`attention`](crate::attention) asks the VM to finish it.

use std::cell::{Cell, UnsafeCell};
use std::mem::ManuallyDrop;

use crate::attention::{self, Reason};
use crate::cell::{CellPtr, Kind};
use crate::collector::barrier;
use crate::table::heap_local;
use crate::{Array, Object, Ref, Resource, Slot, Tag, alloc};

#[derive(Clone, Copy)]
struct Frame {
    cell: CellPtr,
    /// The position of the next slot to release, or one of the stages below.
    next: usize,
}

/// The cell is dead, and nothing has been released yet.
const UNTOUCHED: usize = usize::MAX;
/// The frame holds the one count of an object that the VM has yet to see.
const AWAITING_DESTRUCTOR: usize = usize::MAX - 1;
/// The frame holds a count of an object that the VM has seen.
const DESTRUCTED: usize = usize::MAX - 2;
const NOT_DEFERRING: usize = usize::MAX;
/// A stack that has grown past this many frames is not kept for reuse.
const KEPT_FRAMES: usize = 4096;

thread_local! {
    static STACK: UnsafeCell<ManuallyDrop<Vec<Frame>>> = const { UnsafeCell::new(ManuallyDrop::new(Vec::new())) };
    /// While native state is dropped, the stack's height before that: cells that die meanwhile join the stack, unless
    /// none has yet and they take nothing with them.
    static DEFERRING: Cell<usize> = const { Cell::new(NOT_DEFERRING) };
}

heap_local! {
    /// The frames of all paused releases, in the order in which they are to be finished.
    static PAUSED: Vec<Frame> = Vec::new();
}

#[inline(always)]
fn with_stack<T>(use_it: impl FnOnce(&mut Vec<Frame>) -> T) -> T {
    // SAFETY: no caller's closure reaches the stack again.
    STACK.with(|stack| use_it(unsafe { &mut *stack.get() }))
}

/// The slow path of a decrement.
///
/// # Safety
/// The cell's count has just been lowered to zero or less.
#[inline(never)]
pub(crate) unsafe fn dead_or_watched(cell: CellPtr) {
    match cell.kind {
        Kind::Str => alloc::free(cell),
        _ if !cell.is_plainly_dead() || with_stack(|stack| stack.len()) > DEFERRING.get() => release_container(cell),
        Kind::Array => release_plain_array(cell),
        Kind::Object => release_plain_object(cell),
        _ => release_container(cell),
    }
}

/// Most cells take no other container with them, and need no stack.
#[inline(never)]
unsafe fn release_plain_array(cell: CellPtr) {
    let array = Array::lend(&cell);
    let Some((first, len)) = array.packed_slots() else { return release_container(cell) };
    for position in Slot::uncounted_run(first, len)..len {
        if is_last_hold_on_container(first.add(position)) {
            return run_or_pause(Frame { cell, next: position });
        }
        release_leaf(first.add(position));
    }
    alloc::free(cell);
}

#[inline(never)]
unsafe fn release_plain_object(cell: CellPtr) {
    let object = Object::lend(&cell);
    let class = object.class_id().registered();
    if !class.is_plain {
        return release_container(cell);
    }
    for index in 0..class.all_slots {
        let slot = object.slot(index as u32);
        if is_last_hold_on_container(slot) || (*slot).tag() == Tag::Ref {
            return run_or_pause(Frame { cell, next: index });
        }
        release_leaf(slot);
    }
    object.free();
}

/// Whether releasing a slot takes more than [`release_leaf`] does. A watched container counts too.
#[inline(always)]
unsafe fn is_last_hold_on_container(slot: *const Slot) -> bool {
    (*slot).tag().is_container() && (*slot).counted_cell().is_some_and(|child| child.count.get() <= 1)
}

#[inline(always)]
unsafe fn release_leaf(slot: *const Slot) {
    if let Some(child) = (*slot).counted_cell() {
        child.count.set(child.count.get() - 1);
        if child.count.get() == 0 {
            alloc::free(child);
        }
    }
}

#[inline(never)]
unsafe fn release_container(cell: CellPtr) {
    if !is_dead(cell) {
        return;
    }
    run_or_pause(Frame { cell, next: UNTOUCHED });
}

#[inline(never)]
unsafe fn run_or_pause(frame: Frame) {
    if DEFERRING.get() != NOT_DEFERRING {
        with_stack(|stack| stack.push(frame));
    } else if !run(frame) {
        pause();
    }
}

/// Frees garbage that the collector has emptied.
///
/// # Safety
/// Nothing holds the cell, and it holds nothing.
#[inline]
pub(crate) unsafe fn free_emptied(cell: CellPtr) {
    match cell.kind {
        Kind::Object => {
            let object = Object::lend(&cell);
            object.drop_attachments(object.class_id().registered());
            object.free();
        }
        Kind::Array if cell.flags.get() == 0 => alloc::free(cell),
        _ => release_container(cell),
    }
}

/// Settles a count that has been lowered to zero or less.
#[inline(always)]
fn is_dead(cell: CellPtr) -> bool {
    if cell.holders() != 0 {
        barrier::lost_reference(cell);
        return false;
    }
    cell.count.set(0);
    barrier::died(cell)
}

#[cold]
fn pause() {
    PAUSED.with(|paused| with_stack(|stack| paused.borrow_mut().extend(stack.drain(..).rev())));
    with_stack(forget_if_large);
    attention::raise(Reason::PausedRelease);
}

/// Works off a frame and then the stack. Returns false if it stopped at an object that awaits its
/// destructor, whose frame is then on top.
#[inline(always)]
unsafe fn run(mut frame: Frame) -> bool {
    loop {
        match step(frame) {
            Step::Descend(child) => frame = Frame { cell: child, next: UNTOUCHED },
            Step::Pause => return false,
            Step::Done => match with_stack(Vec::pop) {
                Some(parent) => frame = parent,
                None => break,
            },
        }
    }
    with_stack(forget_if_large);
    true
}

#[inline(always)]
fn forget_if_large(empty: &mut Vec<Frame>) {
    if empty.capacity() > KEPT_FRAMES {
        *empty = Vec::new();
    }
}

enum Step {
    /// This child has died. The frame that was being worked on is on the stack.
    Descend(CellPtr),
    Pause,
    Done,
}

#[inline(always)]
unsafe fn step(Frame { cell, next }: Frame) -> Step {
    let is_new = next == UNTOUCHED;
    let start = if is_new { 0 } else { next };
    match cell.kind {
        Kind::Object => return step_object(cell, next),
        Kind::Array => {
            let array = Array::lend(&cell);
            if is_new {
                array.begin_release();
            }
            let (first, stride, end) = array.slots();
            for position in start..end {
                if let Some(child) = release_slot(first.byte_add(position * stride)) {
                    if position + 1 == end {
                        alloc::free(cell);
                        return Step::Descend(child);
                    }
                    return descend(cell, position + 1, child);
                }
            }
        }
        Kind::Ref => {
            Ref::begin_release(cell);
            let child = release_slot(Ref::slot_of(cell));
            alloc::free(cell);
            return child.map_or(Step::Done, Step::Descend);
        }
        _ => _ = deferring(|| Resource::lend(&cell).close()),
    }
    alloc::free(cell);
    Step::Done
}

#[inline(always)]
unsafe fn step_object(cell: CellPtr, mut next: usize) -> Step {
    let object = Object::lend(&cell);
    let class = object.class_id().registered();
    if next >= DESTRUCTED {
        if next == DESTRUCTED {
            cell.count.set(cell.count.get().wrapping_sub(1));
            if cell.count.get() > 0 || !is_dead(cell) {
                return Step::Done;
            }
        } else if next == AWAITING_DESTRUCTOR || object.needs_finalizer_as(class) {
            if next == UNTOUCHED {
                object.mark_destructed();
                cell.count.set(1);
            }
            with_stack(|stack| stack.push(Frame { cell, next: AWAITING_DESTRUCTOR }));
            return Step::Pause;
        }
        if object.has_attachments(class) {
            with_stack(|stack| stack.push(Frame { cell, next: 0 }));
            if deferring(|| object.drop_attachments(class)) {
                return Step::Done;
            }
            with_stack(Vec::pop);
        }
        next = 0;
    }
    for index in next..class.all_slots {
        let slot = object.slot(index as u32);
        if (*slot).tag() == Tag::Ref {
            object.unbind(index as u32, &(*slot).peek());
        }
        if let Some(child) = release_slot(slot) {
            return descend(cell, index + 1, child);
        }
    }
    // Only now, as PHP reuses a parent's id before its children's.
    object.free();
    Step::Done
}

#[inline(always)]
fn descend(cell: CellPtr, next: usize, child: CellPtr) -> Step {
    with_stack(|stack| stack.push(Frame { cell, next }));
    Step::Descend(child)
}

/// Gives up a slot's count, and returns its cell if that is a container that has now died.
#[inline(always)]
unsafe fn release_slot(slot: *mut Slot) -> Option<CellPtr> {
    if !(*slot).tag().is_counted() {
        return None;
    }
    let child = (*slot).peek().cell();
    let count = child.count.get().wrapping_sub(1);
    child.count.set(count);
    if count > 0 {
        return None;
    }
    if (*slot).tag() == Tag::Str {
        alloc::free(child);
        return None;
    }
    is_dead(child).then_some(child)
}

/// Runs Rust destructors, and stacks the cells that they kill so that the first is released first. Says whether there are any.
#[inline(always)]
fn deferring(drop_state: impl FnOnce()) -> bool {
    let base = with_stack(|stack| stack.len());
    DEFERRING.set(base);
    drop_state();
    DEFERRING.set(NOT_DEFERRING);
    with_stack(|stack| {
        if stack.len() > base + 1 {
            stack[base..].reverse()
        }
        stack.len() > base
    })
}

/// Releases that wait for destructors. Each item is an object whose destructor or finalizer must run
/// now; it is already marked as destructed. Drop it before asking for the next, which frees it, unless
/// it has been resurrected, and goes on releasing.
///
/// Whatever is left when this is dropped is paused again.
pub struct Paused(Vec<Frame>);

/// Takes over all paused releases, in the order in which they were dropped.
#[inline]
pub fn take_paused() -> Option<Paused> {
    attention::take(Reason::PausedRelease).then(|| {
        let mut frames = PAUSED.with(|paused| paused.take());
        frames.reverse();
        Paused(frames)
    })
}

impl Iterator for Paused {
    type Item = Object;

    fn next(&mut self) -> Option<Object> {
        let frame = self.0.pop()?;
        with_stack(|stack| std::mem::swap(stack, &mut self.0));
        // SAFETY: the frames are those of releases that were set aside.
        unsafe { run(frame) };
        with_stack(|stack| std::mem::swap(stack, &mut self.0));
        let top = self.0.last_mut()?;
        top.next = DESTRUCTED;
        // SAFETY: `run` leaves frames behind only when it stops at an object.
        Some(unsafe { Object::lend(&top.cell) }.clone())
    }
}

impl Drop for Paused {
    fn drop(&mut self) {
        PAUSED.with(|paused| {
            let paused = &mut *paused.borrow_mut();
            if !self.0.is_empty() {
                paused.extend(self.0.iter().rev());
                attention::raise(Reason::PausedRelease);
            } else if paused.capacity() == 0 {
                // The next pause then allocates nothing.
                forget_if_large(&mut self.0);
                std::mem::swap(paused, &mut self.0);
            }
        });
    }
}
