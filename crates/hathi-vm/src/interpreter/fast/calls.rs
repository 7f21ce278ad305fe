//! Preparing, making and returning from calls with positional arguments.
//!
//! The `Init…` handlers write the header at `b`.

use std::mem::{ManuallyDrop, MaybeUninit};
use std::rc::Rc;

use hathi_bytecode::TypeMask;
use hathi_heap::{Object, Place, Tag, Template, Value};

use super::{Exit, Flow, Handled, Lent, Machine, lend, through_reference};
use crate::classes::Closure;
use crate::frame::{Frame, FrameFlags, HEADER_BYTES, VALUE_BYTES};
use crate::interpreter::Next;
use crate::interpreter::instruction::Word;
use crate::interpreter::prepared::{MOST_PLAIN_ARGUMENTS, Prepared, PreparedParameter};
use crate::interpreter::sites::{Method, Site};
use crate::type_check::Tags;
use crate::{Callable, Class, ClassRef, Function, TypeCheck};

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
        if frame.cast::<u8>().wrapping_add(prepared.frame_bytes as usize) > limit {
            return None;
        }
        let parameters = prepared.parameters.as_ptr();
        for index in 0..arguments {
            let (parameter, argument) = (&*parameters.add(index), &mut *registers.add(index));
            if !parameter.tags.contains(super::load(argument).tag()) && !takes_otherwise(parameter, argument) {
                return None;
            }
        }
        let mut next = arguments;
        while next < prepared.parameters.len() {
            registers.add(next).write((*parameters.add(next)).default.clone());
            next += 1;
        }
        while next < prepared.locals as usize {
            // A volatile store keeps this a short loop rather than a vectorised one.
            registers.add(next).cast::<Tag>().add(size_of::<u64>()).write_volatile(Tag::Undef);
            next += 1;
        }
        if prepared.has_captures
            && let Some(closure) = (*frame).closure()
        {
            copy_captured(closure, (*frame).function(), registers);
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

/// # Safety
/// `registers` are the function's locals, and those that it captures hold nothing.
#[inline]
unsafe fn copy_captured(closure: &Object, function: &Function, registers: *mut Value) {
    let state = closure.state::<Closure>();
    for (capture, position) in function.decl.captures.iter().zip(0i64..) {
        if let Some(value) = state.captured.get(position) {
            // SAFETY: the function's contract.
            unsafe { registers.add(capture.inner.0 as usize).write(value.to_value()) };
        }
    }
}

/// A method that lives as long as its class, and that calls need no more than a header for.
fn plain_method(callable: Callable) -> Option<Method> {
    // SAFETY: a class keeps its methods for ever.
    callable.magic_name.is_none().then(|| (unsafe { &*Rc::as_ptr(&callable.function) }, callable.this.is_none()))
}

/// Completes the instruction of the frame that has been returned to, once destructors have run.
#[cold]
#[inline(never)]
fn complete_in_vm(vm: *mut crate::Vm, fp: *mut Frame, value: Value) {
    // SAFETY: the handler has the VM to itself.
    let vm = unsafe { &mut *vm };
    vm.stack.current = fp;
    vm.outcome = vm.complete_call(value);
}

impl Machine {
    #[inline(always)]
    fn header_at(&self, offset: usize) -> *mut Frame {
        self.fp.wrapping_byte_add(offset)
    }

    /// Writes only the fields that a pending call needs.
    #[inline(always)]
    fn write_header(&self, function: *const Function, (payload, tag): (u64, Tag), flags: FrameFlags) -> *mut Frame {
        let header = self.header_at(self.b().offset());
        // SAFETY: the header lies in this frame's temporaries.
        unsafe {
            ((*header).this_payload, (*header).this_tag, (*header).flags, (*header).function) =
                (payload, tag, flags, function)
        };
        header
    }

    /// `cache` points at a function or static method, and `data` at the called class, if any.
    #[inline(always)]
    pub(super) fn init_function(&mut self) -> Handled {
        self.write_header(self.op().cache.pointer(), (self.op().data.0, Tag::Undef), FrameFlags::empty());
        self.next()
    }

    /// A method of `a`, with a site in `data`. `c` and `cache` are the first class seen and its method.
    #[inline(always)]
    pub(super) fn init_method(&mut self) -> Handled {
        let op = self.op();
        let base = self.raw_register(self.a());
        if base.as_object().is_none_or(|object| object.class_id().0 != op.c) {
            return self.aside(Machine::init_other_method);
        }
        self.write_header(op.cache.pointer(), self.own(self.a(), base).into_raw(), FrameFlags::empty());
        self.next()
    }

    #[inline(always)]
    fn init_other_method(&mut self) -> Handled {
        let (src, site) = (self.a(), self.site::<Site<Method>>());
        let base = self.defined(src)?;
        let object = base.as_object()?;
        let key = object.class_id().0.into();
        let learn =
            || Some(site.cache.insert(key, plain_method(self.vm().find_method(object, &site.name, site.scope).ok()?)?));
        let (method, is_static) = site.cache.get(key).or_else(learn)?;
        if is_static {
            let class = Word::pointing_at(self.vm().class_of(object));
            self.release(src);
            self.write_header(method, (class.0, Tag::Undef), FrameFlags::empty());
            return self.advance(true);
        }
        if self.op().c == u32::MAX {
            (self.op_mut().c, self.op_mut().cache) = (object.class_id().0, Word::pointing_at(method));
        }
        self.write_header(method, self.own(src, base).into_raw(), FrameFlags::empty());
        self.next()
    }

    /// `self::` or `parent::` in a method. `cache` points at the callee, which is static if `c` is set.
    #[inline(always)]
    pub(super) fn init_forwarding(&mut self) -> Handled {
        self.forward_to(self.cached(), self.op().c != 0)
    }

    #[inline(always)]
    fn forward_to(&mut self, method: &Function, is_static: bool) -> Handled {
        let this = match is_static {
            true => (Word::pointing_at(self.called_class()?).0, Tag::Undef),
            false => Value::from(self.frame().this()?).into_raw(),
        };
        self.write_header(method, this, FrameFlags::empty());
        self.next()
    }

    /// `static::name`, with a site in `data`.
    #[inline(always)]
    pub(super) fn init_late(&mut self) -> Handled {
        let (site, class) = (self.site::<Site<Method>>(), self.called_class()?);
        let find = || self.vm().find_static_method(class, &site.name, site.scope, self.frame().this(), class).ok();
        let learn = || {
            Some(site.cache.insert(
                class.id.0.into(),
                plain_method(find().filter(|_| class.kind() != hathi_bytecode::ClassKind::Trait)?)?,
            ))
        };
        let (method, is_static) = site.cache.get(class.id.0.into()).or_else(learn)?;
        self.forward_to(method, is_static)
    }

    /// `data` points at the template, and `cache` at the constructor. With `fused`, there is none to call.
    #[inline(always)]
    pub(super) fn init_new(&mut self) -> Handled {
        let object = Value::from(Object::new(self.site::<Template>()));
        if self.op().fused != 0 {
            self.skip_fused();
            return self.finish(object, true);
        }
        self.write_header(self.op().cache.pointer(), object.into_raw(), FrameFlags::CONSTRUCTOR);
        self.advance(true)
    }

    /// `new static` if `c` is set, else `new $a`, with a site in `data`.
    #[inline(always)]
    pub(super) fn init_new_of(&mut self) -> Handled {
        let (src, site) = (self.a(), self.site::<Site<(&'static Template, &'static Function)>>());
        let (name, called) = (self.peek(src), self.called_class().filter(|_| self.op().c != 0));
        let name = name.as_str().filter(|name| name.is_interned());
        let key = called.map(|class| class.id.0.into()).or(name.map(|name| name.address() as u64 >> 3))?;
        let class = || -> Option<ClassRef> { called.or_else(|| self.vm().find_class(name?)) };
        let learn = || Some(site.cache.insert(key, self.vm().plain_construction(class()?, site.scope)?));
        let (template, constructor) = site.cache.get(key).or_else(learn)?;
        self.write_header(constructor, Value::from(Object::new(template)).into_raw(), FrameFlags::CONSTRUCTOR);
        self.advance(true)
    }

    /// `a` is a `Closure`, whose class is `c`.
    #[inline(always)]
    pub(super) fn init_closure(&mut self) -> Handled {
        let src = self.a();
        let target = self.defined(src)?;
        let state = target.as_object().filter(|object| object.class_id().0 == self.op().c)?.state::<Closure>();
        let function = Rc::as_ptr(state.call.function.as_ref().filter(|_| state.call.magic_name.is_none())?);
        let this = match state.call.this.tag() {
            Tag::Object => state.call.this.get().into_raw(),
            _ => (state.call.called.map_or(0, |class: &Class| Word::pointing_at(class).0), Tag::Undef),
        };
        drop(state);
        let closure = self.own(src, target).into_object()?;
        let header = self.write_header(function, this, FrameFlags::CLOSURE | FrameFlags::DYNAMIC);
        // SAFETY: the header has just been written.
        unsafe { (*header).closure.write(closure) };
        self.next()
    }

    /// Passes if the callee takes this argument by value. The argument's index is in `fused`.
    #[inline(always)]
    pub(super) fn by_value(&self) -> Option<()> {
        let index = usize::from(self.op().fused);
        // SAFETY: a pending call's header lies before its arguments.
        let callee = unsafe { &*self.header_at(self.op().dst as usize - index * VALUE_BYTES - HEADER_BYTES) };
        (callee.function().by_reference >> index & 1 == 0).then_some(())
    }

    /// The local `a`.
    #[inline(always)]
    pub(super) fn local_argument(&mut self) -> Handled {
        let (variable, dst) = (self.register(self.a().offset()), self.op().dst as usize);
        let argument = match self.by_value() {
            Some(()) if variable.is_undef() => return None,
            Some(()) => Value::clone(&through_reference(lend(variable))),
            None => return self.aside(Machine::reference_argument),
        };
        self.define(dst, argument);
        self.next()
    }

    #[inline(always)]
    fn reference_argument(&mut self) -> Handled {
        // SAFETY: the place is used at once.
        let reference = unsafe { Place::register(self.register(self.a().offset())) }.make_reference();
        self.define(self.op().dst as usize, reference.into());
        self.next()
    }

    /// The header is at `b`, with `c` arguments.
    #[inline(always)]
    pub(super) fn call(&mut self) -> Handled {
        let (offset, arguments) = (self.b().offset(), self.op().c as usize);
        let callee = self.header_at(offset);
        // SAFETY: verified code has put a header and that many arguments there.
        unsafe {
            let prepared = (*callee).function().prepared.get()?;
            if !prepared.takes_plainly(arguments) || (*callee).flags.contains(FrameFlags::EXTRAS) {
                return None;
            }
            if prepared.native.is_some() {
                return self.aside(Machine::call_builtin);
            }
            enter_plainly(callee, prepared, arguments, self.vm().stack.limit)?;
            (*callee).back = offset as u32;
            self.frame().pc = self.pc;
            (self.fp, self.pc) = (callee, prepared.start());
        }
        Some(Flow::Go)
    }

    #[inline(always)]
    fn call_builtin(&mut self) -> Handled {
        let (offset, count) = (self.b().offset(), self.op().c as usize);
        // SAFETY: as in `call`.
        let callee = unsafe { &mut *self.header_at(offset) };
        let mut lent = [const { MaybeUninit::<Lent>::uninit() }; MOST_PLAIN_ARGUMENTS];
        for (index, copy) in lent[..count].iter_mut().enumerate() {
            let argument = copy.write(lend(self.register(offset + HEADER_BYTES + index * VALUE_BYTES)));
            if callee.function().by_reference >> index & 1 != 0 && argument.tag() != Tag::Ref {
                return None;
            }
        }
        (callee.arguments, callee.back, self.frame().pc) = (count as u16, offset as u32, self.pc);
        let (vm, flags) = (self.vm(), callee.flags);
        vm.stack.current = callee;
        // SAFETY: the copies have just been written, and the callee's frame holds what they name.
        let result = vm.run_builtin(unsafe { std::slice::from_raw_parts(lent.as_ptr().cast(), count) }, None);
        let Ok(value) = result else {
            let result = vm.finish_builtin(result).map(Some).or_else(|error| vm.follow_tail_call(error, flags));
            return self.leave_with(result.and_then(|result| vm.entered(result)));
        };
        let fp = std::mem::replace(&mut self.fp, vm.stack.current);
        let handled = self.pop_and_return(value, count, true);
        if self.fp == fp { handled } else { self.in_other_frame(handled) }
    }

    /// The operand, if it has one of the tags `c` or surely fits the type that `data` may point at.
    #[inline(always)]
    fn returned(&self) -> Option<Value> {
        let (src, tags) = (self.a(), Tags::from_bits(self.op().c));
        let value = self.raw(src);
        if tags.contains(value.tag()) {
            return Some(self.own(src, value));
        }
        let value = self.defined(src)?;
        if tags.contains(value.tag()) {
            return Some(self.own(src, value));
        }
        if let Some(int) = value.as_int() {
            return tags.contains(Tag::Float).then(|| Value::float(int as f64));
        }
        let check = self.site::<TypeCheck>();
        let class = value.as_object()?.class_id();
        let called = self
            .frame()
            .this()
            .map(Object::class_id)
            .or(self.frame().static_class().and_then(|class| Some(class.members.get()?.id)));
        (check.surely_fits(&value) || check.ty.mask.contains(TypeMask::STATIC) && called == Some(class))
            .then(|| self.own(src, value))
    }

    #[inline(always)]
    pub(super) fn check_return(&mut self) -> Handled {
        self.returned().and_then(|value| self.finish(value, false))
    }

    /// Returns `a`, checked as by [`Machine::returned`], from a frame with `jump` locals.
    #[inline(always)]
    pub(super) fn leave(&mut self) -> Handled {
        if self.frame().flags.intersects(FrameFlags::EXTRAS | FrameFlags::GENERATOR) {
            return None;
        }
        let value = self.returned()?;
        self.pop_and_return(value, self.op().jump as usize, false)
    }

    /// Releases the current frame's first registers and its header, and completes the caller's instruction.
    #[inline(always)]
    fn pop_and_return(&mut self, mut value: Value, registers: usize, mut is_safepoint: bool) -> Handled {
        for register in 0..registers {
            is_safepoint |=
                ManuallyDrop::into_inner(lend(self.register(HEADER_BYTES + register * VALUE_BYTES))).release();
        }
        let (flags, back) = (self.frame().flags, self.frame().back as usize);
        let mut this = ManuallyDrop::into_inner(lend(self.frame().this_value()));
        if flags.contains(FrameFlags::CONSTRUCTOR) {
            std::mem::swap(&mut this, &mut value);
        }
        is_safepoint |= this.release();
        if let Some(closure) = self.frame().closure() {
            is_safepoint |= ManuallyDrop::into_inner(lend(&closure.as_value())).release();
        }
        self.fp = self.fp.wrapping_byte_sub(back);
        if flags.contains(FrameFlags::ENTRY) {
            self.vm().stack.current = if back == 0 { std::ptr::null_mut() } else { self.fp };
            return self.leave_with(Ok(Next::Finish(value)));
        }
        self.move_to(self.frame().pc);
        if is_safepoint && hathi_heap::attention() {
            std::hint::cold_path();
            complete_in_vm(self.vm, self.fp, value);
            return Some(Flow::Exit(Exit::Left));
        }
        self.finish(value, false)
    }
}
