//! The `Init…` instructions, which write a pending call's header at `b`.

use std::rc::Rc;

use hathi_bytecode::CaptureMode;
use hathi_heap::{Array, Object, Place, Str, Tag, Template, Value, View};

use super::{Handled, Machine};
use crate::classes::Closure;
use crate::frame::{Frame, FrameFlags};
use crate::interpreter::instruction::{Src, Word};
use crate::interpreter::sites::{Method, Site};
use crate::{Callable, Class, ClassRef, Function};

/// A method that lives as long as its class, and that calls need no more than a header for.
pub(in crate::interpreter) fn plain_method(callable: Callable) -> Option<Method> {
    // SAFETY: a class keeps its methods for ever.
    callable.magic_name.is_none().then(|| (unsafe { &*Rc::as_ptr(&callable.function) }, callable.this.is_none()))
}

impl Site<Method> {
    /// The method that a call by a computed name finds, if it is plain and not static.
    #[inline(always)]
    fn named_method(&self, vm: &crate::Vm, object: &Object, name: &Str) -> Option<&'static Function> {
        let find = || plain_method(vm.find_method(object, name, self.scope).ok()?).filter(|(_, is_static)| !is_static);
        let is_named = |(method, _): &Method| method.name == *name || method.name.eq_ignore_ascii_case(name);
        self.by_name(object.class_id(), name, is_named, find).map(|(method, _)| method)
    }
}

/// A cache for calling methods by computed names, for compiled code.
pub struct MethodSite(Site<Method>);

impl MethodSite {
    pub fn new(scope: Option<ClassRef>) -> MethodSite {
        MethodSite(Site::new(Str::empty(), scope))
    }

    #[inline(always)]
    pub fn find(&self, vm: &crate::Vm, object: &Object, name: &Str) -> Option<&'static Function> {
        self.0.named_method(vm, object, name)
    }
}

impl Machine {
    /// Writes only the fields that a pending call needs.
    #[inline(always)]
    pub(super) fn write_header(
        &self,
        function: *const Function,
        (payload, tag): (u64, Tag),
        flags: FrameFlags,
    ) -> *mut Frame {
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
        let learn = || Some(self.learn_for_now(site, key, self.vm().plain_construction(class()?, site.scope)?));
        let (template, constructor) = site.cache.get(key).or_else(learn)?;
        self.write_header(constructor, Value::from(Object::new(template)).into_raw(), FrameFlags::CONSTRUCTOR);
        self.advance(true)
    }

    /// `a` is a `Closure`, whose class is `c`.
    #[inline(always)]
    pub(super) fn init_closure(&mut self) -> Handled {
        let src = self.a();
        let target = self.defined(src)?;
        let Some(closure) = target.as_object().filter(|object| object.class_id().0 == self.op().c) else {
            return self.aside(Machine::init_invocation);
        };
        // SAFETY: it is a closure, and nothing changes it meanwhile.
        let state = unsafe { &*closure.bare_state::<Closure>().as_ptr() };
        let function = Rc::as_ptr(state.call.function.as_ref().filter(|_| state.call.magic_name.is_none())?);
        let this = match state.call.this.tag() {
            Tag::Object => state.call.this.get().into_raw(),
            _ => (state.call.called.map_or(0, |class: &Class| Word::pointing_at(class).0), Tag::Undef),
        };
        let closure = self.own(src, target).into_object()?;
        let header = self.write_header(function, this, FrameFlags::CLOSURE | FrameFlags::DYNAMIC);
        // SAFETY: the header has just been written.
        unsafe { (*header).closure.write(closure) };
        self.next()
    }

    /// `a` is an object with `__invoke`, a function's name, or an object and a method's name. `data` points at a site.
    #[inline(always)]
    fn init_invocation(&mut self) -> Handled {
        let (src, site) = (self.a(), self.site::<Site<Method>>());
        let target = self.defined(src)?;
        let (function, this) = match target.view() {
            View::Object(object) => (
                &**self.vm().class_of(object).magic.invoke.as_ref().filter(|invoke| !invoke.is_static())?,
                Value::clone(&target),
            ),
            View::Str(name) if name.is_interned() => {
                // No class and name make such a key.
                let key = name.address() as u64 >> 3;
                let learn = || {
                    Some(self.learn_for_now(
                        site,
                        key,
                        plain_method(Callable::of_static(self.vm().find_function(name)?, None))?,
                    ))
                };
                (site.cache.get(key).or_else(learn)?.0, Value::UNDEF)
            }
            View::Array(pair) if pair.len() == 2 => {
                let (object, name) = (pair.get_in_list(0)?, pair.get_in_list(1)?);
                (site.named_method(self.vm(), object.as_object()?, name.as_str()?)?, object.to_value())
            }
            _ => return None,
        };
        self.release(src);
        self.write_header(function, this.into_raw(), FrameFlags::DYNAMIC);
        self.advance(true)
    }

    /// `a->{c}`, with a site in `data`.
    #[inline(always)]
    pub(super) fn init_named_method(&mut self) -> Handled {
        let (src, site, named) = (self.a(), self.site::<Site<Method>>(), Src::from_bits(self.op().c));
        let (base, name) = (self.defined(src)?, self.peek(named));
        let (object, name) = (base.as_object()?, name.as_str()?);
        let method = site.named_method(self.vm(), object, name)?;
        self.release(named);
        self.write_header(method, self.own(src, base).into_raw(), FrameFlags::empty());
        self.next()
    }

    /// Makes the function's closure number `c`, whose class has the template that `data` points at.
    #[inline(always)]
    pub(super) fn make_closure(&mut self) -> Handled {
        let function = self.frame().function().inner(self.op().c);
        let captures = &function.decl.captures;
        let outer = |index: usize| self.register(Src::register(captures[index].outer.0 as usize).offset());
        (0..captures.len())
            .all(|index| !outer(index).is_undef() || captures[index].mode != CaptureMode::Value)
            .then_some(())?;
        let capture = |index: usize| match captures[index].mode {
            // SAFETY: the place is used at once.
            CaptureMode::Reference => unsafe { Place::register(outer(index)) }.make_reference().into(),
            CaptureMode::Implicit if outer(index).is_undef() => Closure::ABSENT,
            CaptureMode::Value | CaptureMode::Implicit => outer(index).deref_value(),
        };
        let closure = Closure::make(
            self.site(),
            function,
            self.frame().this(),
            self.called_class(),
            Array::list(captures.len(), capture),
        );
        self.finish(closure.into(), true)
    }
}
