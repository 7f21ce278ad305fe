//! Reading properties, and what belongs to a class.

use cranelift_codegen::ir::InstBuilder;
use hathi_bytecode::{Fetch, Operand};
use hathi_heap::Str;
use hathi_heap::machine::{OBJECT_SLOTS, SLOT_BYTES};
use hathi_vm::tier::{Access, Probe, PropertySite, Resolved};
use hathi_vm::{Class, Property, Storage};

use super::Translator;
use super::emit::Word;
use super::escape::Escape;
use super::operands::References;
use super::value::{Hold, Val, tags};
use crate::runtime::{self, Question};

impl Translator<'_> {
    /// The class whose code this is, as questions name it.
    pub fn scope(&self) -> *const Class {
        self.frame().function.scope.map_or(std::ptr::null(), std::ptr::from_ref)
    }

    pub fn name(&self, operand: Operand) -> Option<&'static Str> {
        if let Operand::Const(name) = operand { self.code().constants[name.0 as usize].as_str() } else { None }
    }

    /// Borrows what a slot holds, through any reference that samples have shown. It is missing only if `mode` allows that.
    pub fn read_slot(&mut self, address: Word, offset: i32, probe: Probe, mode: Fetch) -> Option<Val> {
        let val = self.load_content(address, offset, References::of(self.seen(probe)));
        self.accept(val, probe, mode)
    }

    /// Borrows what a slot holds, which may be missing, and may be a reference if none is expected.
    pub fn load_content(&mut self, address: Word, offset: i32, references: References) -> Val {
        let any = tags::ANY | tags::UNINIT;
        let stored = self.load_value(address, offset, any, Hold::Heap);
        if references == References::Never {
            return stored;
        }
        let slot = self.ir.offset(address, offset);
        let content = self.content_slot(stored, slot, references);
        self.load_value(content, 0, any & !tags::REF, Hold::Heap)
    }

    /// Checks what a fetch has found.
    pub fn accept(&mut self, found: Val, probe: Probe, mode: Fetch) -> Option<Val> {
        match mode {
            Fetch::Read | Fetch::List => self.expect_narrowly(found, self.seen(probe), tags::VALUES),
            Fetch::Isset => self.expect(found, tags::VALUES | tags::MISSING),
            Fetch::Quiet | Fetch::Empty => self.expect_narrowly(found, self.seen(probe), tags::VALUES | tags::MISSING),
        }
    }

    /// Whether samples have shown that a read finds nothing.
    pub fn has_been_missing(&self, probe: Probe) -> bool {
        self.seen(probe).is_some_and(|seen| seen.tags & tags::MISSING != 0)
    }

    /// How the property of an object is reached, if its class or a supertype settles that, or one class has been sampled.
    pub fn access(&mut self, object: Val, probe: Probe, name: &Str) -> (Val, Option<Access>) {
        let scope = self.frame().function.scope;
        let is_inherited = self.vm.are_slots_inherited_plainly();
        let settled = |object: Val| {
            let access = Access::of(object.class?, name, scope);
            (object.is_exact || is_inherited && access.has_slot()).then_some(access)
        };
        let object = if settled(object).is_some() { object } else { self.expect_sampled_class(object, probe) };
        (object, settled(object))
    }

    /// The address of a property's slot, as a table says.
    pub fn slot_by_table(&mut self, object: Val, probe: Probe, question: Question) -> Option<Word> {
        let classes = self.classes(self.seen(probe)).unwrap_or_default();
        classes.into_iter().all(|class| question.answer(self.vm, class).is_some()).then_some(())?;
        let (address, offset) = (self.word(object), self.ask(object, question));
        Some(self.ir.ins().iadd(address, offset))
    }

    /// Borrows `object->name`, which is at this level of the instruction's samples.
    pub fn property(&mut self, object: Val, probe: Probe, name: Operand, mode: Fetch, level: u8) -> Option<Val> {
        let (found, is_missing) = (Probe::Level(level), self.has_been_missing(Probe::Level(level)));
        if mode.is_quiet() && object.is(tags::NULL) {
            return Some(Val::NULL);
        }
        (mode.is_quiet() || !is_missing).then_some(())?;
        let object = self.object(object, probe)?;
        let Some(known_name) = self.name(name).filter(|_| !is_missing) else {
            return self.look_up_property(object, probe, name, mode, found);
        };
        match self.access(object, probe, known_name) {
            (object, Some(access)) if access.has_slot() => {
                let val = match object.removed() {
                    Some(cell) => self.field(cell, access.slot as usize).filter(|val| val.is(tags::VALUES))?,
                    None => {
                        let address = self.word(object);
                        self.read_slot(address, OBJECT_SLOTS + access.slot as i32 * SLOT_BYTES, found, Fetch::Read)?
                    }
                };
                Some(self.typed(val, access.property.and_then(|property| property.ty.as_ref())))
            }
            (object, Some(_)) => self.look_up_property(object, probe, name, mode, found),
            (object, None) => {
                match self.slot_by_table(object, probe, Question::Readable(known_name.clone(), self.scope())) {
                    Some(slot) => self.read_slot(slot, 0, found, Fetch::Read),
                    None => self.look_up_property(object, probe, name, mode, found),
                }
            }
        }
    }

    /// A property that may be dynamic or missing, or whose name is computed.
    fn look_up_property(&mut self, object: Val, probe: Probe, name: Operand, mode: Fetch, found: Probe) -> Option<Val> {
        let (scope, classes) = (self.frame().function.scope, self.classes(self.seen(probe)).unwrap_or_default());
        let runs_code = |class: &hathi_vm::ClassRef| {
            let is_magic = self.has_been_missing(found) && class.supplies_missing_properties();
            is_magic || self.name(name).is_some_and(|name| Access::of(class, name, scope).slot == Access::INDIRECT)
        };
        (!classes.iter().chain(&object.exact_class()).any(runs_code)).then_some(())?;
        let name = self.operand(name).and_then(|name| self.expect(name, tags::STR))?;
        let object = self.expect_sampled_class(object, probe);
        let object = self.real(object, Escape::Operation);
        let [address, name] = [self.word(object), self.word(name)];
        let pair = if object.exact_class() == Some(self.vm.builtin_class("stdClass")) {
            self.ir.call(runtime::classes::read_dynamic as _, &[address, name])
        } else {
            let arguments = [address, name, self.keep(PropertySite::new(scope)), self.vm_address()];
            self.ir.call(runtime::classes::read_property as _, &arguments)
        };
        self.accept(Val::pair(pair, tags::VALUES | tags::UNDEF | tags::MISS, Hold::Heap), found, mode)
    }

    /// The static property that the instruction names, and the address of its value.
    pub fn static_slot(&mut self) -> Option<(&'static Property, Word)> {
        let Resolved::Static(property @ Property { storage: Storage::Static(value), .. }) = self.resolve()? else {
            return None;
        };
        Some((property, self.ir.address(value.as_ptr())))
    }

    pub fn static_value(&mut self) -> Option<Val> {
        let (property, slot) = self.static_slot().filter(|_| !self.has_been_missing(Probe::Level(0)))?;
        self.read_slot(slot, 0, Probe::Level(0), Fetch::Read).map(|val| self.typed(val, property.ty.as_ref()))
    }

    pub fn named_constant(&mut self) -> Option<Val> {
        let Resolved::Value(value) = self.resolve()? else { return None };
        let val = self.constant(&value);
        if value.is_counted() {
            self.generation.keep(value);
        }
        Some(val)
    }

    /// An operand that is an object, unless samples have shown otherwise.
    pub fn object(&mut self, val: Val, probe: Probe) -> Option<Val> {
        if self.seen(probe).is_some() {
            self.expect_if_likely(val, probe, tags::OBJECT)
        } else {
            self.expect(val, tags::OBJECT)
        }
    }

    /// An operand that is an object, if its class is always the same or samples have shown only one.
    pub fn object_of_one_class(&mut self, src: Operand) -> Option<(Val, hathi_vm::ClassRef)> {
        let object = self.lazy_operand(src).and_then(|val| self.object(val, Probe::Operand(src)))?;
        let object = self.expect_sampled_class(object, Probe::Operand(src));
        Some((object, object.exact_class()?))
    }

    pub fn class_name(&mut self, src: Operand) -> Option<Val> {
        self.object_of_one_class(src).map(|(_, class)| self.constant(&class.name.as_value()))
    }

    pub fn duplicate(&mut self, src: Operand) -> Option<Val> {
        let (probe, object) = (Probe::Operand(src), self.operand(src)?);
        let object = self.object(object, probe).map(|object| self.expect_sampled_class(object, probe))?;
        let classes = self.classes(self.seen(probe)).unwrap_or_default();
        classes.into_iter().chain(object.exact_class()).all(runtime::classes::is_copied_plainly).then_some(())?;
        let object = self.real(object, Escape::Operation);
        self.give_back_ids();
        let arguments = [self.word(object), self.vm_address()];
        let [copy] = self.ir.call(runtime::classes::duplicate as _, &arguments);
        self.guard(copy);
        Some(Val {
            class: object.class,
            is_exact: object.is_exact,
            ..Val::new(super::value::Payload::Word(copy), tags::OBJECT)
        })
    }

    /// The class that an object or a name stands for, if samples have shown only one.
    pub fn expect_computed_class(&mut self, src: Operand) -> Option<hathi_vm::ClassRef> {
        let &[class] = self.classes(self.seen(Probe::Called))?.as_slice() else { return None };
        let (given, probe) = (self.lazy_operand(src)?, Probe::Operand(src));
        let is_that = match self.expect_if_likely(given, probe, tags::OBJECT) {
            Some(object) => self.has_class(object, class),
            None => {
                let name = self.expect_if_likely(given, probe, tags::STR)?;
                self.vm.find_class(&class.name).filter(|&found| found == class)?;
                self.same_strings(self.constant(&class.name.as_value()), name)
            }
        };
        self.guard(Some(is_that).filter(|&cond| cond != super::emit::Cond::Always(false))?);
        Some(class)
    }

    /// What `static` means, if that is always the same or samples have shown only one class.
    pub fn expect_called_class(&mut self) -> Option<hathi_vm::ClassRef> {
        if let Some(class) = self.known_called_class() {
            return Some(class);
        }
        let &[class] = self.classes(self.seen(Probe::Called))?.as_slice() else { return None };
        let this = self.load(self.frame().base);
        let is_that = match this.tags {
            tags::OBJECT => self.has_class(this, class),
            tags::UNDEF => {
                let called = self.word(this);
                self.ir.equals(called, std::ptr::from_ref(class).addr() as i64)
            }
            _ => return None,
        };
        self.guard(is_that);
        if this.is(tags::OBJECT) {
            self.refine(this, this.of_class(class));
        }
        Some(class)
    }
}
