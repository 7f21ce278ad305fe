//! Classes and declared types.

use cranelift_codegen::ir::InstBuilder;
use hathi_bytecode::{ClassExpr, Modifiers, Operand, TypeMask};
use hathi_heap::ClassId;
use hathi_heap::machine::{Form, OBJECT_CLASS};
use hathi_vm::tier::{Probe, Resolved, Seen};
use hathi_vm::{ClassRef, TypeCheck};

use super::Translator;
use super::emit::{Cond, Word};
use super::value::{Val, tags};
use crate::runtime::{self, ClassTable, Question};

/// A value that is an instance of the class, if it is an object.
pub fn instance(val: Val, class: ClassRef) -> Val {
    Val { class: Some(class), is_exact: class.decl.modifiers.contains(Modifiers::FINAL), ..val }
}

impl Translator<'_> {
    /// The classes that samples have shown, if there are any and they are few.
    pub fn classes(&self, seen: Option<Seen>) -> Option<Vec<ClassRef>> {
        let kinds = seen?.kinds;
        let ids = kinds.few()?.iter().filter(|&&kind| Form::of(kind).is_none());
        Some(ids.map(|&id| self.vm.class_with_id(ClassId(id))).collect()).filter(|classes: &Vec<_>| !classes.is_empty())
    }

    pub fn has_class(&mut self, object: Val, class: ClassRef) -> Cond {
        match object.exact_class() {
            Some(exact) => Cond::Always(exact == class),
            None => {
                let address = self.word(object);
                self.ir.holds32(address, OBJECT_CLASS, class.id.0)
            }
        }
    }

    /// The address of an object's class.
    pub fn class_word(&mut self, object: Val) -> Word {
        if let Some(class) = object.exact_class() {
            return self.ir.address(class);
        }
        let arguments = [self.word(object), self.vm_address()];
        self.ir.call::<1>(runtime::classes::called_class as _, &arguments)[0]
    }

    /// An object, checked to be of its class if samples have shown only one.
    pub fn expect_sampled_class(&mut self, object: Val, probe: Probe) -> Val {
        match self.classes(self.seen(probe)).as_deref() {
            Some(&[class]) if object.exact_class().is_none() && object.class.is_none_or(|known| class.is_a(known)) => {
                let is_that = self.has_class(object, class);
                self.guard(is_that);
                self.refine(object, object.of_class(class))
            }
            _ => object,
        }
    }

    /// The answer for an object's class, from the question's table. The code is left if there is none.
    pub fn ask(&mut self, object: Val, question: Question) -> Word {
        let (address, table) = (self.word(object), self.generation.table(question));
        let (class, table) = (self.ir.load32(address, OBJECT_CLASS), self.ir.address(table));
        let index = self.ir.ins().band_imm_u(class, (1 << ClassTable::INDEX_BITS) - 1);
        let entry = self.ir.element(table, index, size_of::<u64>() as i32, 0);
        let (known, entry) = (self.ir.load16(entry, 0), self.ir.load(entry, 0));
        let rest = self.ir.ins().ushr_imm_u(class, i64::from(ClassTable::INDEX_BITS));
        let answer = self.ir.ins().ushr_imm_u(entry, i64::from(ClassTable::ANSWER_SHIFT));
        let is_there = self.ir.ins().icmp(cranelift_codegen::ir::condcodes::IntCC::Equal, known, rest);
        let (slow, done) = (self.ir.cold_block(), self.ir.block());
        self.ir.fork(is_there, done, &[answer], slow);
        self.ir.switch(slow);
        let vm = self.vm_address();
        let [learnt] = self.ir.call(runtime::classes::learn as _, &[table, class, vm]);
        let has_none = self.ir.equals(learnt, ClassTable::NO_ANSWER as i64);
        self.guard(!has_none);
        self.ir.jump(done, &[learnt]);
        self.ir.switch(done);
        self.ir.parameter(done)
    }

    /// The one class that a type names, if it takes no other objects and that class is loaded.
    fn named_class(&mut self, check: &TypeCheck) -> Option<ClassRef> {
        let takes_others = check.ty.mask.intersects(TypeMask::OBJECT | TypeMask::CALLABLE | TypeMask::STATIC);
        match &*check.ty.classes {
            [names] if let ([name], false) = (&**names, takes_others) => {
                check.relative(name).or_else(|| self.vm.find_class(name))
            }
            _ => None,
        }
    }

    /// A value that is known to have a declared type.
    pub fn typed(&mut self, val: Val, check: Option<&TypeCheck>) -> Val {
        let Some(check) = check else { return val };
        let mask = check.ty.mask;
        let objects = if check.ty.classes.is_empty() && !mask.contains(TypeMask::STATIC) { 0 } else { tags::OBJECT };
        let callables = if mask.contains(TypeMask::CALLABLE) { tags::OBJECT | tags::STR | tags::ARRAY } else { 0 };
        let void = if mask.contains(TypeMask::VOID) { tags::NULL } else { 0 };
        let allowed = check.tags.bits() | objects | callables | void | !tags::VALUES;
        let val = if val.may_be(allowed) { val.only(allowed) } else { val };
        match self.named_class(check) {
            Some(class) if val.class.is_none() => instance(val, class),
            _ => val,
        }
    }

    /// The value as a declared type takes it, if that needs no PHP code and no conversion but of an integer to a float.
    /// Only what `probe` has shown is let through, if there is one.
    pub fn admit(&mut self, val: Val, check: Option<&'static TypeCheck>, probe: Option<Probe>) -> Option<Val> {
        let Some(check) = check else { return Some(val) };
        let (plain, likely) = (check.tags.bits(), probe.map_or(val.tags, |probe| self.likely(val, probe)));
        if val.is(plain) {
            return Some(val);
        }
        if plain & tags::NUMBER == tags::FLOAT && tags::within(likely, tags::NUMBER) && likely & tags::INT != 0 {
            return self.expect(val, likely).map(|number| Val::float(self.float(number)));
        }
        let names_classes =
            !check.ty.classes.is_empty() || check.ty.mask.intersects(TypeMask::CALLABLE | TypeMask::STATIC);
        let objects = if names_classes && plain & tags::OBJECT == 0 { likely & tags::OBJECT } else { 0 };
        let is_sampled = probe.and_then(|probe| self.seen(probe)).is_some();
        (tags::within(likely, plain | objects) || !is_sampled).then_some(())?;
        let val = self.expect(val, if likely == tags::OBJECT && objects != 0 { objects } else { plain | objects })?;
        if !val.may_be(objects) {
            return Some(val);
        }
        let val = probe
            .filter(|_| val.is(tags::OBJECT) && val.class.is_none())
            .map_or(val, |probe| self.expect_sampled_class(val, probe));
        let called = self.known_called_class();
        if val.class.is_some_and(|class| self.vm.class_fits(class, check, called)) {
            return Some(val);
        }
        (val.exact_class().is_none() && !check.ty.mask.contains(TypeMask::STATIC)).then_some(())?;
        let (is_object, done) = (self.has_tags(val, tags::OBJECT), self.ir.block());
        if is_object != Cond::Always(true) {
            self.ir.leave_if(!is_object, done, &[]);
        }
        let named = self.named_class(check);
        match named.filter(|class| class.decl.modifiers.contains(Modifiers::FINAL)) {
            Some(class) => {
                let is_that = self.has_class(val, class);
                self.guard(is_that);
            }
            None => drop(self.ask(val, named.map_or(Question::Fits(check), |class| Question::Extends(class)))),
        }
        self.ir.jump(done, &[]);
        self.ir.switch(done);
        Some(self.refine(val, named.map_or(val, |class| instance(val, class))))
    }

    pub fn check_return(&mut self, src: Operand) -> Option<Val> {
        let (val, check) = (self.lazy_operand(src)?, self.frame().function.return_check()?);
        let this = self.state.registers[self.frame().base].value;
        let is_static = check.ty.mask.contains(TypeMask::STATIC) && val.is(tags::OBJECT) && val.payload == this.payload;
        let admitted = if is_static { val } else { self.admit(val, Some(check), Some(Probe::Operand(src)))? };
        Some(if admitted.is(tags::FLOAT) { admitted } else { self.take(src, admitted) })
    }

    /// Checks a default value that code has computed.
    pub fn check_parameter(&mut self, parameter: hathi_bytecode::Local) -> Option<Val> {
        let (register, index) = (self.local(parameter), parameter.0 as usize);
        let given = Some(self.load(register))
            .filter(|_| !self.frame().function.takes_reference(index))
            .and_then(|given| self.expect(given, tags::VALUES))?;
        let admitted = self.admit(given, self.frame().function.parameter_check(index), None)?;
        if admitted.payload != given.payload {
            self.set_local(register, admitted);
        }
        Some(Val::NULL)
    }

    fn instance_of_called_class(&mut self, src: Operand) -> Option<Cond> {
        let object = self.operand(src).and_then(|val| self.object(val, Probe::Operand(src)))?;
        let called = self.forwarded_class()?;
        let arguments = [self.word(object), self.word(called), self.vm_address()];
        Some(self.ir.call::<1>(runtime::classes::is_instance as _, &arguments)[0].into())
    }

    pub fn instance_of(&mut self, src: Operand, named: ClassExpr) -> Option<Cond> {
        let class = match (self.resolve(), named) {
            (None, ClassExpr::Static) => return self.instance_of_called_class(src),
            (Some(Resolved::Class(class)), _) => Ok(class),
            (Some(_), ClassExpr::Named(name)) => Err(self.code().constants[name.0 as usize].as_str()?.clone()),
            _ => return None,
        };
        let val = self.lazy_operand(src)?;
        let val = self.expect_if_likely(val, Probe::Operand(src), tags::OBJECT).unwrap_or(val);
        let is_object = self.has_tags(val, tags::OBJECT);
        let question = match class {
            _ if is_object == Cond::Always(false) => return Some(is_object),
            Ok(class) if val.class.is_some_and(|known| known.is_a(class)) => return Some(is_object),
            Ok(_) if val.exact_class().is_some() => return Some(Cond::Always(false)),
            Ok(class) => Question::InstanceOf(class.name.clone()),
            Err(name) => {
                self.vm.assume_unloaded(&name);
                Question::InstanceOf(name)
            }
        };
        let val = self.real(val, super::escape::Escape::Operation);
        if is_object == Cond::Always(true) {
            return Some(self.ask(val, question).into());
        }
        let (done, no) = (self.ir.block(), self.ir.int(0));
        self.ir.leave_if(!is_object, done, &[no]);
        let answer = self.ask(val, question);
        self.ir.jump(done, &[answer]);
        self.ir.switch(done);
        Some(self.ir.parameter(done).into())
    }

    /// What `static` means in the current frame, if that is always the same.
    pub fn known_called_class(&self) -> Option<ClassRef> {
        let (frame, this) = (self.frame(), self.state.registers[self.frame().base].value);
        let is_final =
            |class: &ClassRef| class.decl.modifiers.contains(Modifiers::FINAL) && !frame.function.is_closure();
        match this.payload {
            _ if this.is(tags::OBJECT) => this.exact_class(),
            // SAFETY: without an object, a header starts with a class or null.
            super::value::Payload::Constant(class) if this.is(tags::UNDEF) => unsafe {
                std::ptr::with_exposed_provenance::<hathi_vm::Class>(class as usize).as_ref()
            },
            _ => frame.function.scope.filter(is_final),
        }
    }
}
