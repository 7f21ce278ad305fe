//! Answers that depend on an object's class, for sites that meet many.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::rc::Rc;

use hathi_heap::machine::{OBJECT_SLOTS, SLOT_BYTES};
use hathi_heap::{ClassId, Object, Place, Ref, Slot, Str};
use hathi_vm::tier::{Access, Change, FieldStep};
use hathi_vm::{Class, ClassRef, TypeCheck, Vm};

use super::Pair;

/// The class whose code asks, if any.
type Scope = *const Class;

/// What a table answers for each class.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Question {
    /// The address of the method that a call finds, which is not static.
    Method(Str, Scope),
    /// The offset of a property's slot.
    Readable(Str, Scope),
    /// The same, if values with these tags may be assigned to it at any time. Objects among them are instances of the
    /// class, if there is one.
    Writable(Str, Scope, u32, *const Class),
    /// One if it is the class of that name or a subtype, else zero.
    InstanceOf(Str),
    /// Anything, if it is this class or a subtype.
    Extends(*const Class),
    /// Anything, if its objects fit the type, which the generation keeps.
    Fits(*const TypeCheck),
}

/// A direct-mapped cache. An entry is the answer, above sixteen bits of the class's number that its index does not give.
#[repr(C)]
pub struct ClassTable {
    entries: [Cell<u64>; 1 << ClassTable::INDEX_BITS],
    question: Question,
}

impl ClassTable {
    pub const INDEX_BITS: u32 = 8;
    pub const ANSWER_SHIFT: u32 = 16;
    /// What [`learn`] gives for a class whose case is for the interpreter.
    pub const NO_ANSWER: u64 = u64::MAX;
    const EMPTY: u64 = (1 << ClassTable::ANSWER_SHIFT) - 1;

    pub fn new(question: Question) -> Box<ClassTable> {
        Box::new(ClassTable { entries: [const { Cell::new(ClassTable::EMPTY) }; _], question })
    }
}

fn offset(access: Access) -> Option<u64> {
    access.has_slot().then(|| (OBJECT_SLOTS + access.slot as i32 * SLOT_BYTES) as u64)
}

fn writable_offset(access: Access, tags: u32) -> Option<u64> {
    offset(access).filter(|_| access.change == Change::Freely && tags & !access.tags.bits() == 0)
}

impl Question {
    pub fn answer(&self, vm: &mut Vm, class: ClassRef) -> Option<u64> {
        // SAFETY: classes are never freed, and the generation keeps a type's function.
        unsafe {
            match self {
                Question::Method(name, scope) => {
                    let method = class.method_from(name, scope.as_ref())?;
                    (method.is_visible_from(scope.as_ref()) && !method.is_static())
                        .then(|| Rc::as_ptr(method).expose_provenance() as u64)
                }
                Question::Readable(name, scope) => offset(Access::of(class, name, scope.as_ref())),
                Question::Writable(name, scope, tags, stored) => {
                    let access = Access::of(class, name, scope.as_ref());
                    let check = access.property.and_then(|property| property.ty.as_ref());
                    let fits =
                        check.zip(stored.as_ref()).is_some_and(|(check, stored)| vm.class_fits(stored, check, None));
                    writable_offset(access, if fits { tags & !hathi_heap::Tag::Object.bit() } else { *tags })
                }
                Question::InstanceOf(name) => Some(vm.find_class(name).is_some_and(|named| class.is_a(named)).into()),
                Question::Extends(supertype) => class.is_a(&**supertype).then_some(1),
                Question::Fits(check) => vm.class_fits(class, &**check, None).then_some(1),
            }
        }
    }
}

/// Answers for a class that the table lacks.
pub extern "C" fn learn(table: &ClassTable, class: u32, vm: &mut Vm) -> u64 {
    let Some(answer) = table.question.answer(vm, vm.class_with_id(ClassId(class))) else {
        return ClassTable::NO_ANSWER;
    };
    let rest = u64::from(class >> ClassTable::INDEX_BITS);
    if rest < ClassTable::EMPTY && answer.leading_zeros() >= ClassTable::ANSWER_SHIFT {
        table.entries[class as usize % table.entries.len()].set(answer << ClassTable::ANSWER_SHIFT | rest);
    }
    answer
}

pub extern "C" fn called_class(object: ManuallyDrop<Object>, vm: &Vm) -> ClassRef {
    vm.class_of(&object)
}

/// Lends a property that may be missing or dynamic, or have a computed name.
pub extern "C" fn read_property(
    object: ManuallyDrop<Object>,
    name: ManuallyDrop<Str>,
    site: &hathi_vm::tier::PropertySite,
    vm: &Vm,
) -> Pair {
    site.read(vm, &object, &name).map_or(Pair::MISS, |found| Pair::found(found.as_deref()))
}

/// Lends a property of a `stdClass`.
pub extern "C" fn read_dynamic(object: ManuallyDrop<Object>, name: ManuallyDrop<Str>) -> Pair {
    // Such a name is an error.
    if name.first() == Some(&0) { Pair::MISS } else { object.with_dynamic(&*name, Pair::found) }
}

/// The slot of a property with a computed name, if values with these tags may be assigned to it at any time; else null.
pub extern "C" fn writable_slot(
    object: ManuallyDrop<Object>,
    name: ManuallyDrop<Str>,
    site: &hathi_vm::tier::PropertySite,
    vm: &Vm,
    tags: u32,
) -> u64 {
    writable_offset(site.access(vm, &object, &name), tags).map_or(0, |offset| object.as_value().payload() + offset)
}

/// The slot of a dynamic property, which is null if it is new and `creates` is set. Misses for a lazy object.
pub extern "C" fn dynamic_slot(object: ManuallyDrop<Object>, field: &FieldStep, creates: bool) -> *mut Slot {
    // SAFETY: compiled code keeps the contract of a place while it walks.
    let place = (!object.flag(hathi_vm::lazy::LAZY)).then(|| unsafe { Place::dynamic_properties(&object) });
    place.and_then(|mut place| field.enter(&mut place, creates).then(|| place.address())).unwrap_or_default()
}

/// Whether the typed properties that hold a reference take the value as it is.
pub unsafe extern "C" fn holders_admit(reference: ManuallyDrop<Ref>, payload: u64, tag: u64, vm: &Vm) -> u64 {
    // SAFETY: the module's contract.
    vm.holders_admit(&reference, &*unsafe { super::lent(payload, tag) }).into()
}

pub extern "C" fn find_method(
    object: ManuallyDrop<Object>,
    name: ManuallyDrop<Str>,
    site: &hathi_vm::tier::MethodSite,
    vm: &Vm,
) -> Option<&'static hathi_vm::Function> {
    site.find(vm, &object, &name)
}

pub extern "C" fn is_instance(object: ManuallyDrop<Object>, class: ClassRef, vm: &Vm) -> u64 {
    vm.instance_of(&object, class).into()
}

pub fn is_copied_plainly(class: ClassRef) -> bool {
    let adds_nothing = class.magic.clone.is_none() && class.hooks.clone.is_none();
    adds_nothing
        && class.kind() == hathi_bytecode::ClassKind::Class
        && !class.flags.contains(hathi_vm::ClassFlags::UNCLONEABLE)
}

/// Copies an object, if that is all that `clone` does with it.
pub extern "C" fn duplicate(object: ManuallyDrop<Object>, vm: &Vm) -> Option<Object> {
    (is_copied_plainly(vm.class_of(&object)) && !object.flag(hathi_vm::lazy::LAZY)).then(|| object.duplicate())
}
