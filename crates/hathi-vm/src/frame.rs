//! The header of a call's frame. `stack.rs` draws where it lies.
#![allow(unsafe_code)]

use std::mem::{ManuallyDrop, MaybeUninit, offset_of};
use std::rc::Rc;

use hathi_bytecode::{FRAME_HEADER, FunctionKind, Label};
use hathi_heap::{Array, Object, Str, Tag, Value};

use crate::interpreter::Instruction;
use crate::properties::Guard;
use crate::{Callable, Class, ClassRef, Function, FunctionRef};

pub(crate) const VALUE_BYTES: usize = size_of::<Value>();
pub(crate) const HEADER_BYTES: usize = FRAME_HEADER as usize * VALUE_BYTES;

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct FrameFlags: u8 {
        /// Native code waits for its result.
        const ENTRY = 1;
        /// `extras` is set.
        const EXTRAS = 1 << 1;
        /// `closure` is set.
        const CLOSURE = 1 << 2;
        /// Its result is `$this`.
        const CONSTRUCTOR = 1 << 3;
        /// A running generator's, with two registers of its own below the header.
        const GENERATOR = 1 << 4;
        /// Called through a value rather than by name.
        const DYNAMIC = 1 << 5;
        /// Called by a built-in that left no frame, so its arguments are coerced whatever the caller's mode.
        const FORWARDED = 1 << 6;
        /// A pending call to `__call` or `__callStatic`. The name is its closure's, or lies in place of that.
        const MAGIC = 1 << 7;
    }
}

/// The first nine bytes are a [`Value`]: the object that is `$this`, or else an undefined value whose payload
/// is the called class, if any.
#[repr(C)]
pub struct Frame {
    pub(crate) this_payload: u64,
    pub(crate) this_tag: Tag,
    pub(crate) flags: FrameFlags,
    /// How many arguments are in registers.
    pub(crate) arguments: u16,
    /// How many bytes lower the caller's frame is; zero at the bottom of a stack.
    pub(crate) back: u32,
    /// From a [`FunctionRef`] that outlives the frame: a class's, the VM's, a native caller's, or that of
    /// `closure` or `extras`.
    pub(crate) function: *const Function,
    /// The running instruction, whenever control is outside the interpreter's loop. Unused by built-ins.
    pub(crate) pc: *mut Instruction,
    pub(crate) closure: MaybeUninit<Object>,
    extras: MaybeUninit<Box<Extras>>,
}

const _: () = assert!(size_of::<Frame>() == HEADER_BYTES);

/// What few frames need.
#[derive(Default)]
pub(crate) struct Extras {
    /// The arguments for which there is no register, positional and then named. A variadic function has a spare local for them.
    pub surplus: Array,
    /// Variables that the code does not name.
    pub variables: Array,
    /// Lifted when the frame ends.
    pub guard: Option<Guard>,
    pub script: Option<crate::include::Running>,
    /// The positions of its loops by reference, by their iterators.
    pub cursors: Vec<(hathi_bytecode::Temp, hathi_heap::Cursor)>,
}

impl Frame {
    /// The word that holds the tag of `$this`, but for that tag.
    #[inline(always)]
    pub const fn second_word(flags: FrameFlags, arguments: u16, back: u32) -> u64 {
        const fn at(field: u64, offset: usize) -> u64 {
            field << (8 * (offset - offset_of!(Frame, this_tag)))
        }
        at(flags.bits() as u64, offset_of!(Frame, flags))
            | at(arguments as u64, offset_of!(Frame, arguments))
            | at(back as u64, offset_of!(Frame, back))
    }

    /// A header that only lacks what the call itself adds.
    #[inline(always)]
    pub fn new(function: *const Function, this: Option<Object>, called: Option<ClassRef>, flags: FrameFlags) -> Frame {
        let (this_payload, this_tag) = match this {
            Some(this) => (ManuallyDrop::new(Value::from(this)).payload(), Tag::Object),
            None => (called.map_or(0, |class| std::ptr::from_ref(class) as u64), Tag::Undef),
        };
        let (closure, extras) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        Frame {
            this_payload,
            this_tag,
            flags,
            arguments: 0,
            back: 0,
            function,
            pc: std::ptr::null_mut(),
            closure,
            extras,
        }
    }

    #[inline(always)]
    pub fn of(callable: &Callable, flags: FrameFlags) -> Frame {
        let mut frame = Frame::of_named(callable, flags);
        if let Some(name) = &callable.magic_name {
            frame.flags |= FrameFlags::MAGIC;
            if callable.closure.is_none() {
                // SAFETY: the field is free, and a string is as large as an object.
                unsafe { frame.closure.as_mut_ptr().cast::<Str>().write(name.clone()) };
            }
        }
        frame
    }

    /// [`Frame::of`] for a function that does not stand in for another.
    #[inline(always)]
    pub fn of_named(callable: &Callable, flags: FrameFlags) -> Frame {
        let mut frame = Frame::new(Rc::as_ptr(&callable.function), callable.this.clone(), callable.called, flags);
        if let Some(closure) = &callable.closure {
            frame.closure.write(closure.clone());
            frame.flags |= FrameFlags::CLOSURE;
        }
        frame
    }

    /// What a header that has not been entered would call.
    pub fn to_callable(&self) -> Callable {
        let (this, closure, magic_name) = (self.this().cloned(), self.closure().cloned(), self.magic_name());
        Callable { function: self.function_ref(), this, called: self.static_class(), closure, magic_name }
    }

    #[inline(always)]
    pub fn is_magic(&self) -> bool {
        self.flags.contains(FrameFlags::MAGIC)
    }

    /// The name that `__call` is to get.
    fn magic_name(&self) -> Option<Str> {
        match self.closure() {
            _ if !self.is_magic() => None,
            Some(closure) => closure.state::<crate::classes::Closure>().call.magic_name.clone(),
            // SAFETY: the flags say that the name is there.
            None => Some(unsafe { &*self.closure.as_ptr().cast::<Str>() }.clone()),
        }
    }

    /// Makes the header that of a plain call to the magic method.
    #[inline]
    pub fn take_magic_name(&mut self) -> Option<Str> {
        let name = self.is_magic().then(|| match self.closure() {
            Some(_) => self.magic_name(),
            // SAFETY: the flags say that the name is there, and are changed below.
            None => Some(unsafe { self.closure.as_ptr().cast::<Str>().read() }),
        })?;
        self.flags.remove(FrameFlags::MAGIC);
        name
    }

    #[inline(always)]
    pub fn function(&self) -> &Function {
        // SAFETY: the function outlives the frame; see the field.
        unsafe { &*self.function }
    }

    pub fn function_ref(&self) -> FunctionRef {
        // SAFETY: the pointer came from a live `Rc`.
        unsafe {
            Rc::increment_strong_count(self.function);
            Rc::from_raw(self.function)
        }
    }

    /// `$this`, or undefined.
    #[inline(always)]
    pub fn this_value(&self) -> &Value {
        // SAFETY: the header starts with a value's payload and tag; the rest of a value is padding.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    #[inline(always)]
    pub fn this(&self) -> Option<&Object> {
        self.this_value().as_object()
    }

    /// The called class of a frame with no `$this`.
    #[inline(always)]
    pub fn static_class(&self) -> Option<ClassRef> {
        // SAFETY: without an object the payload is null or a `ClassRef`.
        if self.this_tag == Tag::Object { None } else { unsafe { (self.this_payload as *const Class).as_ref() } }
    }

    #[inline(always)]
    pub fn closure(&self) -> Option<&Object> {
        // SAFETY: the flag says that the field is set.
        self.flags.contains(FrameFlags::CLOSURE).then(|| unsafe { self.closure.assume_init_ref() })
    }

    pub(crate) fn extras(&self) -> Option<&Extras> {
        // SAFETY: the flag says that the field is set.
        self.flags.contains(FrameFlags::EXTRAS).then(|| unsafe { &**self.extras.assume_init_ref() })
    }

    pub(crate) fn extras_mut(&mut self) -> &mut Extras {
        if !self.flags.contains(FrameFlags::EXTRAS) {
            self.extras.write(Box::default());
            self.flags |= FrameFlags::EXTRAS;
        }
        // SAFETY: the field was set just now, if not before.
        unsafe { self.extras.assume_init_mut() }
    }

    pub(crate) fn take_extras(&mut self) -> Option<Box<Extras>> {
        let is_set = self.flags.contains(FrameFlags::EXTRAS);
        self.flags.remove(FrameFlags::EXTRAS);
        // SAFETY: the field was set, and the flag no longer says so.
        is_set.then(|| unsafe { self.extras.assume_init_read() })
    }

    pub fn is_user_code(&self) -> bool {
        self.function().builtin.is_none()
    }

    pub fn is_script(&self) -> bool {
        self.function().decl.kind == FunctionKind::Script
    }

    /// The running instruction of user code.
    #[inline]
    pub fn label(&self) -> Label {
        self.function().prepared().label_of(self.pc)
    }

    pub fn op(&self) -> &hathi_bytecode::Op {
        &self.function().decl.code.ops[self.label().0 as usize]
    }

    pub fn line(&self) -> u32 {
        self.function().decl.code.lines[self.label().0 as usize]
    }

    /// How many registers follow the header.
    #[inline]
    pub fn registers(&self) -> usize {
        let function = self.function();
        if function.builtin.is_some() { self.arguments.into() } else { function.registers as usize }
    }
}

/// Releases what the header holds; the closure goes last, since it may own the function.
impl Drop for Frame {
    #[inline]
    fn drop(&mut self) {
        // An object whose constructor did not finish is not destructed.
        if let Some(this) = self.this().filter(|_| self.flags.contains(FrameFlags::CONSTRUCTOR)) {
            this.mark_destructed();
        }
        if self.flags.intersects(FrameFlags::EXTRAS | FrameFlags::MAGIC) {
            drop((self.take_extras(), self.take_magic_name()));
        }
        // SAFETY: the header owns `$this` and, if the flag is set, the closure.
        unsafe {
            drop(Value::from_raw(self.this_payload, self.this_tag));
            if self.flags.contains(FrameFlags::CLOSURE) {
                self.closure.assume_init_drop();
            }
        }
    }
}
