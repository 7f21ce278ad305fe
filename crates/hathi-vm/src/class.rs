//! Linked classes. They are never freed, so a plain reference is their handle.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Deref;
use std::rc::Rc;

use hathi_bytecode::{ClassDecl, ClassKind, ConstantDecl, Initializer, Modifiers, PropertyDecl};
use hathi_heap::{ClassId, Str, Value};

use crate::builtin::{ClassDef, Hooks};
use crate::objects::ClassState;
use crate::{FunctionRef, Table, TypeCheck};

pub type ClassRef = &'static Class;

/// The class of unserialised objects whose own is unknown or not allowed.
pub const INCOMPLETE_CLASS: &str = "__PHP_Incomplete_Class";
/// The dynamic property in which those keep the name of their own.
pub const INCOMPLETE_NAME: &str = "__PHP_Incomplete_Class_Name";

/// A class, interface, trait or enum.
///
/// Members point back at their class, so it is made in two steps: first its place in the hierarchy,
/// then its [`Members`], which it dereferences to.
pub struct Class {
    pub name: Str,
    /// For a built-in class, made from its table entry.
    pub decl: Rc<ClassDecl>,
    pub builtin: Option<&'static ClassDef>,
    pub parent: Option<ClassRef>,
    /// Every interface that it has, directly or not, in PHP's order.
    pub interfaces: Box<[ClassRef]>,
    /// The traits that it uses itself.
    pub traits: Box<[ClassRef]>,
    pub(crate) members: OnceCell<Members>,
    pub(crate) state: ClassState,
}

/// What a class has, inherited members included, private ones too. Each table is in PHP's order.
pub struct Members {
    pub id: ClassId,
    pub constants: Table<&'static ClassConstant>,
    /// Static and instance properties.
    pub properties: Table<&'static Property>,
    /// By lower-cased name.
    pub methods: Table<FunctionRef>,
    /// The property in each slot of an object, with those that a subclass hides.
    pub slots: Box<[&'static Property]>,
    pub magic: Magic,
    pub flags: ClassFlags,
    /// Those of the built-in classes that it is or extends.
    pub hooks: Hooks,
}

bitflags::bitflags! {
    /// Each is inherited.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ClassFlags: u8 {
        /// `#[\AllowDynamicProperties]`
        const ALLOWS_DYNAMIC = 1;
        /// Enums, readonly classes and strict built-ins.
        const FORBIDS_DYNAMIC = 1 << 1;
        const UNCLONEABLE = 1 << 2;
        const NOT_SERIALIZABLE = 1 << 3;
        /// Only [`INCOMPLETE_CLASS`].
        const INCOMPLETE = 1 << 4;
    }
}

/// The methods that the engine calls by itself.
#[derive(Default)]
pub struct Magic {
    pub construct: Option<FunctionRef>,
    pub destruct: Option<FunctionRef>,
    pub clone: Option<FunctionRef>,
    pub get: Option<FunctionRef>,
    pub set: Option<FunctionRef>,
    pub isset: Option<FunctionRef>,
    pub unset: Option<FunctionRef>,
    pub call: Option<FunctionRef>,
    pub call_static: Option<FunctionRef>,
    pub invoke: Option<FunctionRef>,
    pub to_string: Option<FunctionRef>,
    pub debug_info: Option<FunctionRef>,
}

impl Magic {
    pub fn of(methods: &Table<FunctionRef>) -> Magic {
        let magic: smallvec::SmallVec<[_; 8]> = methods.iter().filter(|(name, _)| name.starts_with(b"__")).collect();
        let find = |wanted: &str| magic.iter().find(|(name, _)| **name == wanted).map(|&(_, method)| method.clone());
        Magic {
            construct: find("__construct"),
            destruct: find("__destruct"),
            clone: find("__clone"),
            get: find("__get"),
            set: find("__set"),
            isset: find("__isset"),
            unset: find("__unset"),
            call: find("__call"),
            call_static: find("__callstatic"),
            invoke: find("__invoke"),
            to_string: find("__tostring"),
            debug_info: find("__debuginfo"),
        }
    }
}

/// A declared property. A subclass that does not declare it again shares this.
pub struct Property {
    pub name: Str,
    /// Its key in `(array)`: `\0Class\0name` if private, `\0*\0name` if protected.
    pub mangled: Str,
    pub decl: PropertyDecl,
    /// With `VIRTUAL` only if it has no slot after inheritance.
    pub modifiers: Modifiers,
    /// The class that declares it, or that uses the trait which does.
    pub class: ClassRef,
    /// The topmost class that declares it, which decides who may see it when it is protected.
    pub root: ClassRef,
    pub ty: Option<TypeCheck>,
    pub storage: Storage,
    /// Its own hooks, or else inherited ones.
    pub get: Option<FunctionRef>,
    pub set: Option<FunctionRef>,
}

pub enum Storage {
    /// An index into [`Members::slots`].
    Slot(u32),
    /// Starts as `Value::UNINIT`; the VM stores the default when the class is first used.
    Static(RefCell<Value>),
    Virtual,
}

impl Property {
    pub fn slot(&self) -> Option<u32> {
        if let Storage::Slot(slot) = self.storage { Some(slot) } else { None }
    }

    pub fn is_static(&self) -> bool {
        self.modifiers.contains(Modifiers::STATIC)
    }

    pub fn is_readonly(&self) -> bool {
        self.modifiers.contains(Modifiers::READONLY)
    }

    pub fn has_hooks(&self) -> bool {
        self.get.is_some() || self.set.is_some()
    }
}

/// A class constant or an enum case. Subclasses share it.
pub struct ClassConstant {
    pub decl: ConstantDecl,
    /// The class that declares it, or that uses the trait which does.
    pub class: ClassRef,
    pub(crate) value: OnceCell<Value>,
    pub(crate) is_being_evaluated: Cell<bool>,
}

impl ClassConstant {
    pub fn new(decl: ConstantDecl, class: ClassRef) -> &'static ClassConstant {
        let value = match &decl.value {
            Initializer::Value(value) if !decl.is_case => OnceCell::from(value.clone()),
            _ => OnceCell::new(),
        };
        Box::leak(Box::new(ClassConstant { decl, class, value, is_being_evaluated: Cell::new(false) }))
    }

    /// Whether it has its value from the start.
    pub(crate) fn is_literal(&self) -> bool {
        matches!(self.decl.value, Initializer::Value(_)) && !self.decl.is_case
    }
}

impl Class {
    /// A class with no members yet; `Vm::complete_class` gives it those.
    pub(crate) fn new(
        decl: Rc<ClassDecl>,
        builtin: Option<&'static ClassDef>,
        parent: Option<ClassRef>,
        interfaces: Box<[ClassRef]>,
        traits: Box<[ClassRef]>,
    ) -> ClassRef {
        let (name, members, state) = (decl.name.clone(), OnceCell::new(), ClassState::default());
        Box::leak(Box::new(Class { name, decl, builtin, parent, interfaces, traits, members, state }))
    }

    pub fn kind(&self) -> ClassKind {
        self.decl.kind
    }

    /// "class", "interface", "trait" or "enum".
    pub fn kind_name(&self) -> &'static str {
        match self.kind() {
            ClassKind::Class => "class",
            ClassKind::Interface => "interface",
            ClassKind::Trait => "trait",
            ClassKind::Enum => "enum",
        }
    }

    /// The class itself, then its parent, and so on.
    pub fn lineage(&'static self) -> impl Iterator<Item = ClassRef> {
        std::iter::successors(Some(self), |class| class.parent)
    }

    /// Whether it is `other`, extends it or implements it.
    pub fn is_a(&'static self, other: ClassRef) -> bool {
        self == other
            || match other.kind() {
                ClassKind::Interface => self.interfaces.contains(&other),
                _ => self.lineage().any(|class| class == other),
            }
    }

    /// The method with this name, in any case, whatever its visibility.
    pub fn method(&self, name: &[u8]) -> Option<&FunctionRef> {
        self.methods.get_folded(name)
    }

    /// Whether code in `scope` may use a member that `self` declares and that `root` declared first.
    pub fn shows(&'static self, modifiers: Modifiers, root: ClassRef, scope: Option<ClassRef>) -> bool {
        if modifiers.contains(Modifiers::PRIVATE) {
            scope == Some(self)
        } else if modifiers.contains(Modifiers::PROTECTED) {
            scope.is_some_and(|scope| scope.is_a(root) || root.is_a(scope))
        } else {
            true
        }
    }
}

impl Deref for Class {
    type Target = Members;

    #[inline]
    fn deref(&self) -> &Members {
        self.members.get().expect("the class is linked")
    }
}

impl PartialEq for Class {
    #[inline]
    fn eq(&self, other: &Class) -> bool {
        std::ptr::eq(self, other)
    }
}

/// The name as messages show it: an anonymous class's ends at its NUL byte.
impl std::fmt::Display for Class {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        hathi_heap::Shown(hathi_ops::up_to_nul(&self.name)).fmt(f)
    }
}
