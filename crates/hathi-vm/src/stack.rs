//! One contiguous stack of frames, which grows by copying.
//!
//! ```text
//!  base                               current                                  limit
//!  | header | locals | temporaries ... |                                        |
//!                       | header | arguments, locals | temporaries |   unused   |
//!  ^---------- back ----'
//! ```
//!
//! A callee's frame starts inside its caller's temporaries, where the caller has put its header and
//! arguments. A frame that native code pushes starts after the whole of the current one.
//!
//! Nothing points into a stack: frames name their callers by distance, everything else uses a
//! [`FrameId`], and the interpreter takes the current frame's address again after whatever may push.
//! Growing is therefore just allocate, copy, free, and so is shrinking, which a fiber's stack does when the
//! fiber waits with less than a quarter of it in use.
//!
//! Locals always hold a valid value. A temporary does only while [`hathi_bytecode::Liveness`] says so;
//! otherwise its bytes are stale, and nothing may look at them. The accessors here trust their callers
//! to name live registers, which verified bytecode guarantees.
//!
//! A suspended generator keeps its one frame in a stack of its own, so fibers and generators share
//! the code that traces and releases frames.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::ptr;

use hathi_bytecode::{Holds, Temp};
use hathi_heap::{Block, OutOfMemory, Trace, Tracer, Value};

use crate::frame::{Frame, FrameFlags, HEADER_BYTES, VALUE_BYTES};

/// The registers below a running generator's header: the generator, then the one that native code drives.
const GENERATOR_BYTES: usize = 2 * VALUE_BYTES;

/// The sizes of block worth keeping as the spare.
const SPARE_BYTES: std::ops::RangeInclusive<usize> = 2048..=1 << 20;

thread_local! {
    /// A large block that a stack has left. The next stack to outgrow its own takes it, so a fiber that goes
    /// deep between two waits grows in one step, and copies only its few waiting frames.
    static SPARE: RefCell<ManuallyDrop<Option<Block>>> = const { RefCell::new(ManuallyDrop::new(None)) };
}

#[inline]
fn keep_as_spare(block: Option<Block>) {
    if let Some(block) = block.filter(|block| SPARE_BYTES.contains(&block.size())) {
        SPARE.with_borrow_mut(|spare| {
            **spare = spare.take().filter(|spare| spare.size() > block.size()).or(Some(block))
        });
    }
}

/// Copies a frame, with other flags and another distance to its caller. It goes a word at a time, which for so few is
/// quicker than a call, and reads nothing wider than it was written, which would wait for that store.
///
/// # Safety
/// Both places have room for a header and that many registers.
#[inline(always)]
unsafe fn copy_frame(from: *const Frame, to: *mut Frame, registers: usize, flags: FrameFlags, back: u32) {
    type Words = std::mem::MaybeUninit<[u64; 2]>;
    // SAFETY: the function's contract. The reads are volatile, or they are merged.
    unsafe {
        to.cast::<u64>().write((*from).this_payload);
        let (tag, arguments) =
            ((&raw const (*from).this_tag).read_volatile(), (&raw const (*from).arguments).read_volatile());
        to.cast::<u64>().add(1).write_volatile(Frame::second_word(flags, arguments, back) | tag as u64);
        for index in 1..hathi_bytecode::FRAME_HEADER as usize + registers {
            to.cast::<Words>().add(index).write(from.cast::<Words>().add(index).read_volatile());
        }
    }
}

/// A frame's offset in its stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FrameId(usize);

impl FrameId {
    /// The header that starts at one of this frame's registers.
    #[inline]
    pub fn at_register(self, register: usize) -> FrameId {
        FrameId(self.0 + HEADER_BYTES + register * VALUE_BYTES)
    }
}

pub(crate) struct Stack {
    block: Option<Block>,
    base: *mut u8,
    /// The running frame, or null.
    pub current: *mut Frame,
    pub limit: *mut u8,
    /// Compiled code clears this, and `current`, before it calls a built-in without a frame. Its own frames are out of date,
    /// so it learns from this that the built-in has looked for them, as for its scope.
    pub was_walked: std::cell::Cell<bool>,
}

impl Default for Stack {
    fn default() -> Stack {
        Stack {
            block: None,
            base: ptr::null_mut(),
            current: ptr::null_mut(),
            limit: ptr::null_mut(),
            was_walked: false.into(),
        }
    }
}

impl Stack {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.current.is_null()
    }

    pub fn block(&self) -> Option<&Block> {
        self.block.as_ref()
    }

    #[inline]
    pub fn id(&self) -> FrameId {
        debug_assert!(!self.is_empty());
        FrameId(self.current.addr() - self.base.addr())
    }

    #[inline]
    pub fn caller(&self, id: FrameId) -> Option<FrameId> {
        let back = self.at(id).back as usize;
        (back != 0).then(|| FrameId(id.0 - back))
    }

    /// The frames, innermost first.
    pub fn ids(&self) -> impl Iterator<Item = FrameId> {
        self.was_walked.set(true);
        std::iter::successors((!self.is_empty()).then(|| self.id()), |&id| self.caller(id))
    }

    #[inline]
    pub fn pointer(&self, id: FrameId) -> *mut Frame {
        self.base.wrapping_add(id.0).cast()
    }

    #[inline]
    pub fn at(&self, id: FrameId) -> &Frame {
        // SAFETY: an id names a header of this stack.
        unsafe { &*self.pointer(id) }
    }

    #[inline]
    pub fn at_mut(&mut self, id: FrameId) -> &mut Frame {
        // SAFETY: an id names a header of this stack.
        unsafe { &mut *self.pointer(id) }
    }

    #[inline]
    pub fn frame(&self) -> &Frame {
        self.at(self.id())
    }

    #[inline]
    pub fn frame_mut(&mut self) -> &mut Frame {
        self.at_mut(self.id())
    }

    #[inline]
    fn register_pointer(&self, id: FrameId, register: usize) -> *mut Value {
        self.pointer(id.at_register(register)).cast()
    }

    #[inline]
    pub fn register(&self, id: FrameId, register: usize) -> &Value {
        // SAFETY: the register is live.
        unsafe { &*self.register_pointer(id, register) }
    }

    #[inline]
    pub fn register_mut(&mut self, id: FrameId, register: usize) -> &mut Value {
        // SAFETY: the register is live.
        unsafe { &mut *self.register_pointer(id, register) }
    }

    /// Moves a live register's value out, and leaves it undefined.
    #[inline]
    pub fn take(&mut self, id: FrameId, register: usize) -> Value {
        self.register_mut(id, register).take()
    }

    /// Fills a register that is not live.
    #[inline]
    pub fn define(&mut self, id: FrameId, register: usize, value: Value) {
        debug_assert!(self.register_pointer(id, register + 1).cast() <= self.limit);
        // SAFETY: the register lies in a frame, or in room that `reserve` made.
        unsafe { self.register_pointer(id, register).write(value) }
    }

    /// Fills a header that is not live.
    #[inline]
    pub fn define_header(&mut self, id: FrameId, header: Frame) {
        // SAFETY: the header lies in a frame's temporaries, or in room that `reserve` made.
        unsafe { self.pointer(id).write(header) }
    }

    /// Moves a header out, and leaves one that holds nothing.
    #[inline]
    pub fn take_header(&mut self, id: FrameId) -> Frame {
        std::mem::replace(self.at_mut(id), Frame::new(ptr::null(), None, None, FrameFlags::empty()))
    }

    /// Where the current frame ends.
    #[inline]
    pub fn top(&self) -> FrameId {
        if self.is_empty() { FrameId(0) } else { self.id().at_register(self.frame().registers()) }
    }

    #[inline]
    pub fn has_room(&self, id: FrameId, registers: usize) -> bool {
        registers <= u16::MAX.into() && id.at_register(registers).0 <= self.capacity()
    }

    /// Makes room for a frame with this many registers at `id`.
    #[inline]
    pub fn reserve(&mut self, id: FrameId, registers: usize) -> Result<(), OutOfMemory> {
        let needed = id.at_register(registers).0;
        if needed <= self.capacity() { Ok(()) } else { self.grow(needed) }
    }

    #[inline]
    fn capacity(&self) -> usize {
        self.limit.addr() - self.base.addr()
    }

    /// Gives an empty stack the spare block, so that it need not grow before its fiber first waits and it shrinks.
    pub fn start_roomy(&mut self) -> Result<(), OutOfMemory> {
        let spare = SPARE.with_borrow_mut(|spare| spare.take());
        self.move_to(spare.map_or_else(|| Block::new(2 * SPARE_BYTES.start()), Ok)?);
        Ok(())
    }

    /// Moves the stack though it has room, to show up anything that points into it.
    pub fn relocate_for_stress(&mut self) -> Result<(), OutOfMemory> {
        // Beyond this size, copying at every call would make deep recursion take hours.
        const LARGEST: usize = 64 << 10;
        if (1..=LARGEST).contains(&self.capacity()) {
            self.move_to(Block::new(self.capacity())?);
        }
        Ok(())
    }

    /// Gives memory back if less than a quarter is in use. Compiled code that may be running keeps its room.
    #[inline]
    pub fn shrink(&mut self) {
        self.shrink_to(|frame| frame.function().tier.reach.get() as usize);
    }

    /// [`Stack::shrink`] for a stack whose frames no native code waits for.
    #[inline]
    pub fn shrink_abandoned(&mut self) {
        self.shrink_to(|_| 0);
    }

    #[inline]
    fn shrink_to(&mut self, reach: fn(&Frame) -> usize) {
        if !self.is_empty() && self.top().0 < self.capacity() / 4 {
            self.shrink_to_fit(reach);
        }
    }

    #[cold]
    fn shrink_to_fit(&mut self, reach: fn(&Frame) -> usize) {
        let used = self
            .ids()
            .map(|id| id.at_register(self.at(id).registers()).0.max(id.0 + reach(self.at(id))))
            .max()
            .unwrap_or(0);
        // Without memory for the smaller copy, the stack just stays as it is.
        if let Some(Ok(block)) = (used < self.capacity() / 4).then(|| Block::new(used)) {
            self.move_to(block);
        }
    }

    #[cold]
    fn grow(&mut self, needed: usize) -> Result<(), OutOfMemory> {
        let wanted = needed.max(self.capacity() * 2);
        let spare =
            SPARE.with_borrow_mut(|spare| spare.take_if(|spare| self.block.is_some() && spare.size() >= wanted));
        self.move_to(spare.map_or_else(|| Block::new(wanted), Ok)?);
        Ok(())
    }

    fn move_to(&mut self, block: Block) {
        let (base, bytes) = (block.as_ptr(), block.size());
        if self.block.is_some() {
            // SAFETY: both blocks are at least this large, and distinct.
            unsafe {
                ptr::copy_nonoverlapping(self.base, base, self.capacity().min(bytes));
                if cfg!(debug_assertions) {
                    self.base.write_bytes(0xdb, self.capacity());
                }
            }
        }
        if !self.is_empty() {
            self.current = base.wrapping_add(self.id().0).cast();
        }
        (self.base, self.limit) = (base, base.wrapping_add(bytes));
        keep_as_spare(self.block.replace(block));
    }

    /// Makes the frame at `id`, whose locals are set, the current one.
    #[inline]
    pub fn link(&mut self, id: FrameId) {
        self.at_mut(id).back = if self.is_empty() { 0 } else { (id.0 - self.id().0) as u32 };
        self.current = self.pointer(id);
    }

    /// Makes the caller of a frame that has been released, or never entered, the current one.
    #[inline(always)]
    pub fn leave_popped(&mut self, frame: *mut Frame) {
        // SAFETY: the header's bytes are still there.
        let back = unsafe { (*frame).back } as usize;
        self.current = if back == 0 { ptr::null_mut() } else { frame.wrapping_byte_sub(back) };
    }

    /// Makes room for all that the current frame's compiled code may use.
    #[inline(always)]
    pub fn reserve_reach(&mut self) -> Result<(), OutOfMemory> {
        match self.id().0 + self.frame().function().tier.reach.get() as usize {
            needed if needed <= self.capacity() => Ok(()),
            // A fiber that has just been resumed would otherwise grow and shrink at each switch.
            needed if needed < *SPARE_BYTES.start() => Block::new(needed).map(|block| self.move_to(block)),
            needed => self.grow(needed),
        }
    }

    /// Makes the caller current, leaving the frame's bytes as they are.
    #[inline]
    fn unlink(&mut self) {
        self.leave_popped(self.current);
    }

    /// Releases the current frame's locals, or a built-in's arguments, and takes the frame off.
    /// Its temporaries must be gone.
    #[inline]
    pub fn pop(&mut self) -> Frame {
        let id = self.id();
        for register in 0..self.variables(id) {
            drop(self.take(id, register));
        }
        self.unlink();
        self.take_header(id)
    }

    #[inline]
    fn variables(&self, id: FrameId) -> usize {
        let frame = self.at(id);
        if frame.is_user_code() { frame.function().decl.code.locals.len() } else { frame.arguments.into() }
    }

    pub fn temp_register(&self, id: FrameId, temp: Temp) -> usize {
        self.variables(id) + temp.0 as usize
    }

    /// Releases a live temporary, or a pending call's header.
    pub fn release_temp(&mut self, id: FrameId, temp: Temp, holds: Holds) {
        let register = self.temp_register(id, temp);
        match holds {
            Holds::Callee => drop(self.take_header(id.at_register(register))),
            Holds::Value | Holds::Silence => drop(self.take(id, register)),
        }
    }

    fn live_temps(&self, id: FrameId) -> hathi_bytecode::LiveSet {
        let frame = self.at(id);
        if frame.is_user_code() { frame.function().liveness().during(frame.label()) } else { Vec::new() }
    }

    /// Moves the current frame to `home`, which is empty, and returns its flags. No register is live past the first `live`.
    #[inline(always)]
    pub fn save_frame(&mut self, home: &mut Stack, live: usize) -> Result<FrameFlags, OutOfMemory> {
        let (frame, registers, flags) = (self.current, self.frame().function().registers as usize, self.frame().flags);
        home.reserve(FrameId(0), registers)?;
        self.unlink();
        // SAFETY: the frame has just left this stack, and `home` has room for it.
        unsafe {
            copy_frame(
                frame,
                home.base.cast(),
                registers.min(live),
                flags & (FrameFlags::EXTRAS | FrameFlags::CLOSURE),
                0,
            )
        };
        home.current = home.base.cast();
        Ok(flags)
    }

    /// Whether [`Stack::restore_frame`] would leave this stack where it is.
    #[inline]
    pub fn has_room_for(&self, home: &Stack) -> bool {
        self.top().0 + GENERATOR_BYTES + home.capacity() <= self.capacity()
    }

    /// Moves the frame of a generator from `home` to the top of this stack, with it and its driver below it.
    #[inline(always)]
    pub fn restore_frame(
        &mut self,
        home: &mut Stack,
        [generator, driver]: [&hathi_heap::Object; 2],
        flags: FrameFlags,
    ) -> Result<(), OutOfMemory> {
        let (id, registers) = (FrameId(self.top().0 + GENERATOR_BYTES), home.frame().function().registers as usize);
        self.reserve(id, registers)?;
        let flags = home.frame().flags | flags | FrameFlags::GENERATOR;
        let back = if self.is_empty() { 0 } else { (id.0 - self.id().0) as u32 };
        home.current = ptr::null_mut();
        // SAFETY: the frame has just left `home`, and there is room for it and its owners.
        unsafe {
            copy_frame(home.base.cast(), self.pointer(id), registers, flags, back);
            self.pointer(id).cast::<Value>().sub(2).write(generator.into());
            self.pointer(id).cast::<Value>().sub(1).write(driver.into());
        }
        self.current = self.pointer(id);
        Ok(())
    }

    /// What lies below a running generator's frame.
    #[inline]
    pub fn owners(&self, id: FrameId) -> &[Value; 2] {
        debug_assert!(self.at(id).flags.contains(FrameFlags::GENERATOR));
        // SAFETY: `restore_frame` put them there.
        unsafe { &*self.pointer(id).cast::<[Value; 2]>().sub(1) }
    }

    /// Takes what lies below the current frame, which is about to leave the stack.
    #[inline]
    pub fn take_owners(&mut self) -> [Value; 2] {
        // SAFETY: they are owned by the frame, and clearing the flag ends that.
        let owners = self
            .owners(self.id())
            .each_ref()
            .map(|owner| unsafe { Value::from_raw(owner.payload(), hathi_heap::Tag::Object) });
        self.frame_mut().flags.remove(FrameFlags::GENERATOR);
        owners
    }

    /// The collector's barrier, for a suspended stack that is about to run.
    #[inline]
    pub fn rescue(&self) {
        if hathi_heap::collector::is_mid_trial() {
            self.rescue_values();
        }
    }

    #[cold]
    fn rescue_values(&self) {
        self.for_each_value(&mut Value::rescue);
        hathi_heap::collector::note_stack_rescued();
    }

    /// Shows every value that the frames of a suspended stack own.
    pub fn for_each_value(&self, visit: &mut dyn FnMut(&Value)) {
        let visit_header = |header: &Frame, visit: &mut dyn FnMut(&Value)| {
            visit(header.this_value());
            header.closure().inspect(|closure| visit(&closure.as_value()));
            for array in header.extras().into_iter().flat_map(|extras| [&extras.surplus, &extras.variables]) {
                visit(&array.as_value());
            }
        };
        for id in self.ids() {
            visit_header(self.at(id), visit);
            if self.at(id).flags.contains(FrameFlags::GENERATOR) {
                self.owners(id).iter().for_each(&mut *visit);
            }
            (0..self.variables(id)).for_each(|register| visit(self.register(id, register)));
            let frame = Some(self.at(id)).filter(|frame| frame.is_user_code());
            for (temp, holds) in
                frame.into_iter().flat_map(|frame| frame.function().liveness().each_during(frame.label()))
            {
                let register = self.temp_register(id, temp);
                match holds {
                    Holds::Callee => visit_header(self.at(id.at_register(register)), visit),
                    Holds::Value | Holds::Silence => visit(self.register(id, register)),
                }
            }
        }
    }
}

impl Trace for Stack {
    fn trace(&self, tracer: &mut Tracer) {
        self.for_each_value(&mut |value| tracer.value(value));
    }
}

/// Releases what suspended frames hold, without running any of their code.
impl Drop for Stack {
    #[inline]
    fn drop(&mut self) {
        if self.block.is_some() {
            self.release();
        }
    }
}

impl Stack {
    fn release(&mut self) {
        while !self.is_empty() {
            let id = self.id();
            for (temp, holds) in self.live_temps(id) {
                self.release_temp(id, temp, holds);
            }
            let owners = self.frame().flags.contains(FrameFlags::GENERATOR).then(|| self.take_owners());
            drop((self.pop(), owners));
        }
        keep_as_spare(self.block.take());
    }
}
