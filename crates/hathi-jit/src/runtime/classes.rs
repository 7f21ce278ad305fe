//! Answers that depend on an object's class, for sites that meet many.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::rc::Rc;

use hathi_heap::machine::{OBJECT_SLOTS, SLOT_BYTES};
use hathi_heap::{ClassId, Object, Str};
use hathi_vm::tier::{Access, Change};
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
    /// The same, if values with these tags may be assigned to it at any time.
    Writable(Str, Scope, u32),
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

impl Question {
    pub fn answer(&self, vm: &mut Vm, class: ClassRef) -> Option<u64> {
        let offset =
            |access: Access| access.has_slot().then(|| (OBJECT_SLOTS + access.slot as i32 * SLOT_BYTES) as u64);
        // SAFETY: classes are never freed, and the generation keeps a type's function.
        unsafe {
            match self {
                Question::Method(name, scope) => {
                    let method = class.method_from(name, scope.as_ref())?;
                    (method.is_visible_from(scope.as_ref()) && !method.is_static())
                        .then(|| Rc::as_ptr(method).expose_provenance() as u64)
                }
                Question::Readable(name, scope) => offset(Access::of(class, name, scope.as_ref())),
                Question::Writable(name, scope, tags) => {
                    let access = Access::of(class, name, scope.as_ref());
                    offset(access).filter(|_| access.change == Change::Freely && tags & !access.tags.bits() == 0)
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
