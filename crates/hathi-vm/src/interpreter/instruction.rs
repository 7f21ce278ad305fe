//! The interpreter's own form of an instruction.

use hathi_bytecode::Dst;

use super::fast::{Handler, Kind, unseen};
use crate::frame::{HEADER_BYTES, VALUE_BYTES};

/// The twin of one bytecode instruction. Each handler says what the general fields mean to it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Instruction {
    pub(crate) handler: Handler,
    pub(crate) kind: Kind,
    pub(crate) store: Store,
    /// What a test does with its answer.
    pub(crate) branch: Branch,
    /// How many following instructions this one stands for too; for an argument, its index.
    pub(crate) fused: u8,
    /// The result's offset in the frame.
    pub(crate) dst: u32,
    pub(crate) a: Src,
    pub(crate) b: Src,
    pub(crate) c: u32,
    /// In bytes from this instruction.
    pub(crate) jump: i32,
    pub(crate) cache: Word,
    pub(crate) data: Word,
}

const _: () = assert!(size_of::<Instruction>() == 48);

/// What the result's register holds before. The values are masks for its old tag: a match needs more than a plain store.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Store {
    Temp = 0,
    Local = 16,
    Discard = 0xff,
}

const _: () = assert!(hathi_heap::Tag::Str as u8 - hathi_heap::Tag::StaticStr as u8 == Store::Local as u8);

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Branch {
    IfFalse = 0,
    IfTrue = 1,
    /// The answer is the result.
    Store,
}

impl Branch {
    pub fn when(answer: bool) -> Branch {
        if answer { Branch::IfTrue } else { Branch::IfFalse }
    }
}

/// An operand: a byte offset from the frame, or for a constant from the instruction, with flags in its low bits.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Src(u32);

impl Src {
    pub const CONSUMED: u32 = 1;
    pub const CONSTANT: u32 = 2;
    /// The frame's header starts with `$this`.
    pub const THIS: Src = Src(0);

    pub fn register(register: usize) -> Src {
        Src((HEADER_BYTES + register * VALUE_BYTES) as u32)
    }

    pub fn constant(offset: usize) -> Src {
        Src(offset as u32 | Src::CONSTANT)
    }

    pub fn flags(self) -> u32 {
        self.0 & (Src::CONSUMED | Src::CONSTANT)
    }

    /// The same operand, with flags that the compiler can see are these.
    #[inline(always)]
    pub fn with_flags(self, flags: u32) -> Src {
        Src(self.offset() as u32 | flags)
    }

    pub fn bits(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub fn from_bits(bits: u32) -> Src {
        Src(bits)
    }

    pub fn consumed(self) -> Src {
        Src(self.0 | Src::CONSUMED)
    }

    #[inline(always)]
    pub fn is_consumed(self) -> bool {
        self.0 & Src::CONSUMED != 0
    }

    #[inline(always)]
    pub fn is_constant(self) -> bool {
        self.0 & Src::CONSTANT != 0
    }

    #[inline(always)]
    pub fn offset(self) -> usize {
        (self.0 & !(Src::CONSUMED | Src::CONSTANT)) as usize
    }
}

/// Eight bytes of immediate data: a number, a cache, or the address of something that outlives the instruction.
#[derive(Clone, Copy, Default)]
pub(crate) struct Word(pub u64);

impl Word {
    pub fn pointing_at<T>(target: &T) -> Word {
        Word(std::ptr::from_ref(target).expose_provenance() as u64)
    }

    #[inline(always)]
    pub fn pointer<T>(self) -> *const T {
        std::ptr::with_exposed_provenance(self.0 as usize)
    }

    #[inline(always)]
    pub fn pair(low: u32, high: u32) -> Word {
        Word(u64::from(low) | u64::from(high) << 32)
    }

    #[inline(always)]
    pub fn low(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub fn high(self) -> u32 {
        (self.0 >> 32) as u32
    }
}

impl Instruction {
    pub(crate) const UNSEEN: Instruction = Instruction {
        handler: unseen,
        kind: Kind::Unseen,
        store: Store::Discard,
        branch: Branch::Store,
        fused: 0,
        dst: 0,
        a: Src::THIS,
        b: Src::THIS,
        c: 0,
        jump: 0,
        cache: Word(0),
        data: Word(0),
    };

    /// The same instruction with its result going to `dst`, in a frame with that many locals.
    pub(crate) fn storing(self, dst: Dst, locals: usize) -> Instruction {
        let (store, register) = match dst {
            Dst::Temp(temp) => (Store::Temp, locals + temp.0 as usize),
            Dst::Local(local) => (Store::Local, local.0 as usize),
            Dst::Discard => return Instruction { store: Store::Discard, ..self },
        };
        Instruction { store, dst: Src::register(register).offset() as u32, ..self }
    }
}
