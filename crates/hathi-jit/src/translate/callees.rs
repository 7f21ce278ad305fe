//! The `Init…` instructions. A pending call's header is three registers of the state: `$this`, the function and the closure.

use hathi_bytecode::{CaptureMode, Modifiers, Op, Operand, Place, Position, Root, Temp};
use hathi_heap::machine::{ARRAY_LENGTH, Form, LIST_SLOTS, OBJECT_SLOTS, SLOT_BYTES};
use hathi_heap::{Str, Tag};
use hathi_vm::tier::{Frame, FrameFlags, Probe, Resolved, offsets};
use hathi_vm::{ClassRef, Function};

use super::Translator;
use super::emit::Cond;
use super::escape::Escape;
use super::value::{Hold, Payload, Val, tags};
use crate::deopt::Role;
use crate::runtime::{self, Question, calls};

pub fn address_of(function: &Function) -> Val {
    Val::constant_int(std::ptr::from_ref(function).expose_provenance() as i64)
}

/// What a header has in place of `$this`.
fn called(class: Option<ClassRef>) -> Val {
    Val::new(
        Payload::Constant(class.map_or(0, |class| std::ptr::from_ref(class).expose_provenance() as u64)),
        tags::UNDEF,
    )
}

impl Translator<'_> {
    pub fn define_header(&mut self, callee: Temp, this: Val, function: Val, flags: FrameFlags) {
        let header = self.temp(callee);
        self.define(header, Role::This(Frame::second_word(flags, 0, 0)), this);
        self.define(header + 1, Role::Word, function);
    }

    /// The function of the header at a register, if that is always the same.
    pub fn known_callee(&self, header: usize) -> Option<&'static Function> {
        // SAFETY: the code keeps every function whose address it has.
        self.state.registers[header + 1]
            .value
            .known_int()
            .map(|address| unsafe { &*std::ptr::with_exposed_provenance(address as usize) })
    }

    pub fn assume_callee(&mut self, header: usize, function: &Function) {
        self.state.registers[header + 1].value = address_of(function);
    }

    /// The flags of the header at a register, unless the interpreter wrote it.
    pub fn header_flags(&self, header: usize) -> Option<FrameFlags> {
        let Role::This(word) = self.state.registers[header].role else { return None };
        Some(FrameFlags::from_bits_retain((word >> (8 * (offsets::FRAME_FLAGS - offsets::FRAME_THIS_TAG))) as u8))
    }

    pub fn init_named(&mut self, callee: Temp) -> Option<()> {
        let (function, this) = match self.resolve()? {
            Resolved::Callee(function, class) => (function, called(class)),
            Resolved::Magic(method, class) => {
                let Op::InitStaticMethod { name, .. } = *self.op() else { return None };
                let (this, scope) = (self.load(self.frame().base), self.frame().function.scope);
                let is_unrelated = |own: ClassRef| !own.is_a(class) && !class.is_a(own) && this.class == scope;
                if class.magic.call.is_some() && !scope.is_some_and(is_unrelated) {
                    self.expect(this, tags::UNDEF)?;
                }
                return self.define_magic_header(callee, called(Some(class)), method, self.name(name)?);
            }
            Resolved::Forwarded(method) if method.is_static() => (method, self.forwarded_class()?),
            Resolved::Forwarded(method) => (method, self.lazy_operand(Operand::This)?),
            _ => return None,
        };
        let function = address_of(self.keep_function(&function));
        self.consume_operands();
        self.define_header(callee, this, function, FrameFlags::empty());
        Some(())
    }

    fn define_magic_header(&mut self, callee: Temp, this: Val, method: &'static Function, name: &Str) -> Option<()> {
        self.define_header(callee, this, address_of(method), FrameFlags::MAGIC);
        self.define(self.temp(callee) + 2, Role::Word, self.constant(&name.as_value()));
        Some(())
    }

    /// What `static` means, as a header has it.
    pub fn forwarded_class(&mut self) -> Option<Val> {
        if let Some(class) = self.known_called_class() {
            return Some(called(Some(class)));
        }
        let this = self.load(self.frame().base);
        match this.tags {
            tags::UNDEF if !self.frame().function.is_closure() => Some(this),
            tags::OBJECT => Some(Val::new(Payload::Word(self.class_word(this)), tags::UNDEF)),
            _ => None,
        }
    }

    pub fn init_method(&mut self, callee: Temp, src: Operand, name: Operand) -> Option<()> {
        let (probe, scope) = (Probe::Operand(src), self.frame().function.scope);
        let object = self.lazy_operand(src)?;
        let object = self.object(object, probe)?;
        let Some(name) = self.name(name) else { return self.init_computed_method(callee, src, object, name) };
        let settled = |object: Val| {
            let method = object.class?.method_from(name, scope)?;
            let is_own_private = method.modifiers.contains(Modifiers::PRIVATE) && method.scope == scope;
            (object.is_exact
                || is_own_private
                || method.modifiers.contains(Modifiers::FINAL)
                    && !method.modifiers.contains(Modifiers::PRIVATE)
                    && method.scope == scope)
                .then_some(method)
        };
        let object = if settled(object).is_some() { object } else { self.expect_sampled_class(object, probe) };
        let is_missing =
            |class: &ClassRef| class.method_from(name, scope).is_none_or(|method| !method.is_visible_from(scope));
        if let Some(magic) = object.exact_class().filter(is_missing).and_then(|class| class.magic.call.as_ref()) {
            let this = self.take(src, object);
            return self.define_magic_header(callee, this, magic, name);
        }
        let function = match settled(object) {
            Some(method) if !method.is_visible_from(scope) || method.is_static() && !object.is_exact => {
                return None;
            }
            Some(method) if method.is_static() => {
                self.consume_operands();
                self.define_header(callee, called(object.class), address_of(method), FrameFlags::empty());
                return Some(());
            }
            Some(method) => address_of(method),
            None => {
                let (question, classes) =
                    (Question::Method(name.clone(), self.scope()), self.classes(self.seen(probe)).unwrap_or_default());
                classes
                    .into_iter()
                    .chain(object.exact_class())
                    .all(|class| question.answer(self.vm, class).is_some())
                    .then_some(())?;
                Val::int(self.ask(object, question))
            }
        };
        let this = self.take(src, object);
        self.define_header(callee, this, function, FrameFlags::empty());
        Some(())
    }

    fn init_computed_method(&mut self, callee: Temp, src: Operand, object: Val, named: Operand) -> Option<()> {
        let name = self.operand(named).and_then(|name| self.expect(name, tags::STR))?;
        let object = self.real(object, Escape::Operation);
        let method = self.find_method(object, name);
        let this = self.take(src, object);
        let this = self.consume_operands_keeping(this)?;
        self.define_header(callee, this, method, FrameFlags::empty());
        Some(())
    }

    /// The method of a computed name, checked to be a plain one that is not static.
    fn find_method(&mut self, object: Val, name: Val) -> Val {
        let site = hathi_vm::tier::MethodSite::new(self.frame().function.scope);
        let arguments = [self.word(object), self.word(name), self.keep(site), self.vm_address()];
        let [method] = self.ir.call(runtime::classes::find_method as _, &arguments);
        self.guard(method);
        Val::int(method)
    }

    /// Checks that a value is `[$object, 'name']`. Borrows the object, and gives the method.
    pub fn parts_of_pair(&mut self, pair: Val, probe: Probe) -> Option<(Val, Val)> {
        let pair = self.expect_if_likely(pair, probe, tags::ARRAY)?;
        self.forms_of(pair, probe).filter(|forms| *forms == [Form::List])?;
        let parts = match pair.removed() {
            Some(cell) if self.field(cell, 2).is_none() => [self.field(cell, 0)?, self.field(cell, 1)?],
            Some(_) => return None,
            None => {
                let address = self.expect_form(pair, Form::List).map(|pair| self.word(pair))?;
                let is_pair = self.ir.holds32(address, ARRAY_LENGTH, 2);
                self.guard(is_pair);
                [0, SLOT_BYTES]
                    .map(|at| self.load_value(address, LIST_SLOTS + at, tags::VALUES | tags::REF, Hold::Heap))
            }
        };
        let (object, name) = (self.expect(parts[0], tags::OBJECT)?, self.expect(parts[1], tags::STR)?);
        let object = self.real(object, Escape::Operation);
        Some((object, self.find_method(object, name)))
    }

    pub fn init_new(&mut self, callee: Temp) -> Option<()> {
        let Resolved::Construction(template, constructor) = self.resolve()? else { return None };
        let object = self.new_object(template);
        let object = self.consume_operands_keeping(object)?;
        self.define_header(callee, object, address_of(constructor), FrameFlags::CONSTRUCTOR);
        Some(())
    }

    pub fn init_closure(&mut self, callee: Temp, src: Operand) -> Option<()> {
        let probe = Probe::Operand(src);
        let target = self.lazy_operand(src)?;
        if self.has_held_only(probe, tags::ARRAY) {
            let (this, method) = self.parts_of_pair(target, probe)?;
            let this = self.own(this);
            let this = self.consume_operands_keeping(this)?;
            self.define_header(callee, this, method, FrameFlags::DYNAMIC);
            return Some(());
        }
        if self.has_held_only(probe, tags::STR) {
            let arguments = [self.expect(target, tags::STR).map(|name| self.word(name))?, self.vm_address()];
            let [function] = self.ir.call(calls::find_function as _, &arguments);
            self.guard(function);
            self.consume_operands();
            self.define_header(callee, called(None), Val::int(function), FrameFlags::DYNAMIC);
            return Some(());
        }
        let target = self.object(target, probe).map(|target| self.expect_sampled_class(target, probe))?;
        let class = target.exact_class().filter(|&class| class != self.vm.builtin_class("Closure"));
        if let Some(class) = class {
            let invoke = class.magic.invoke.as_ref().filter(|invoke| !invoke.is_static())?;
            let this = self.take(src, target);
            self.define_header(callee, this, address_of(invoke), FrameFlags::DYNAMIC);
            return Some(());
        }
        let (this, function) = self.parts_of_closure(target, probe, callee)?;
        let closure = self.take(src, target);
        self.define_closure_header(callee, [this, function, closure], FrameFlags::empty());
        Some(())
    }

    pub fn define_closure_header(&mut self, callee: Temp, [this, function, closure]: [Val; 3], flags: FrameFlags) {
        self.define_header(callee, this, function, flags | FrameFlags::CLOSURE | FrameFlags::DYNAMIC);
        self.define(self.temp(callee) + 2, Role::Word, closure);
    }

    /// Checks that an object is a closure. Gives what the header of a call to it starts with, and its function.
    pub fn parts_of_closure(&mut self, closure: Val, probe: Probe, callee: Temp) -> Option<(Val, Val)> {
        let (class, offsets) = (self.vm.builtin_class("Closure"), self.vm.closure_offsets());
        if let Some((function, this, _)) = self.removed_closure(closure, self.temp(callee) + 2) {
            return Some((this, address_of(function)));
        }
        self.classes(self.seen(probe)).is_none_or(|classes| classes == [class]).then_some(())?;
        let is_closure = Some(self.has_class(closure, class)).filter(|&cond| cond != Cond::Always(false))?;
        self.guard(is_closure);
        let closure = self.refine(closure, closure.of_class(class));
        let address = self.word(closure);
        let [magic_name, function, class] = [offsets.magic_name, offsets.function, offsets.called]
            .map(|offset| self.ir.load(address, OBJECT_SLOTS + offset));
        self.guard(!Cond::from(magic_name));
        let (function, header) = (self.ir.offset(function, offsets.function_bias), self.temp(callee));
        let bound = self.load_value(address, OBJECT_SLOTS + offsets.this, tags::OBJECT | tags::NULL, Hold::Heap);
        let (is_bound, object) = (self.has_tags(bound, tags::OBJECT), self.word(bound));
        let [with, without] = [Tag::Object, Tag::Undef].map(|tag| self.ir.int(tag as i64));
        let this = [self.ir.select(is_bound, object, class), self.ir.select(is_bound, with, without)];
        Some((Val::pair(this, tags::OBJECT | tags::UNDEF, Hold::Register(header + 2)), Val::int(function)))
    }

    /// Whether a pending callee takes an argument by reference. One that is not known is checked not to.
    pub fn takes_reference(&mut self, callee: Temp, position: Position) -> Option<bool> {
        let header = self.temp(callee);
        let index = match (position, self.known_callee(header)) {
            (Position::Index(index @ ..63), None) => index,
            (Position::Index(index), Some(function)) => return Some(function.takes_reference(index as usize)),
            (Position::Named(name), Some(function)) => {
                let parameters = &function.decl.parameters[..function.fixed_parameters()];
                let name = self.name(Operand::Const(name))?;
                return parameters
                    .iter()
                    .find(|parameter| parameter.name == *name)
                    .map(|parameter| parameter.by_reference);
            }
            _ => return None,
        };
        let function = self.load(header + 1);
        let function = self.word(function);
        let by_reference = self.ir.load(function, offsets::FUNCTION_BY_REFERENCE);
        let takes_one = self.ir.has_bits(by_reference, 1i64 << index);
        self.guard(!takes_one);
        Some(false)
    }

    pub fn make_closure(&mut self, index: u32) -> Option<Val> {
        let Resolved::Template(template) = self.resolve()? else { return None };
        let function = self.frame().function.inner(index).clone();
        let (by_reference, by_value): (Vec<_>, Vec<_>) =
            function.decl.captures.iter().enumerate().partition(|(_, capture)| capture.mode == CaptureMode::Reference);
        let mut captured = vec![Val::NULL; function.decl.captures.len()];
        for (position, capture) in by_value {
            captured[position] = self.operand(Operand::Local(capture.outer))?;
        }
        for (position, capture) in by_reference {
            captured[position] = self.reference(&Place { root: Root::Local(capture.outer), steps: Box::default() })?;
        }
        // A `static` closure keeps only the class.
        let this = function.is_static().then(|| self.forwarded_class()).flatten();
        let is_exact = this.is_some() || !function.is_static();
        let this = this.unwrap_or_else(|| self.view(self.frame().base));
        let this = self.real(this, Escape::Stored);
        let closure = self.new_closure(calls::ClosureSite::new(template, function), this, captured);
        Some(if is_exact { closure } else { self.real(closure, Escape::Operation) })
    }
}
