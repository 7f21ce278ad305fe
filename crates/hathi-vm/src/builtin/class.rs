//! The table entry of a built-in class, interface or enum.

use std::cmp::Ordering;

use hathi_bytecode::Fetch;
use hathi_heap::{Array, NativeType, Object, Ref, Str, Trace, Value};

use hathi_ops::BinaryOp;

use super::{ConstantDef, FunctionDef, Literal, Visibility};
use crate::{ClassRef, Result, Vm};

/// A built-in class, which the VM links when a program first names it.
pub struct ClassDef {
    pub name: &'static str,
    /// The [`name_hash`](super::name_hash) of `name`.
    pub hash: u32,
    pub kind: ClassKind,
    pub parent: Option<&'static str>,
    /// For an interface, those that it extends.
    pub interfaces: &'static [&'static str],
    pub is_abstract: bool,
    pub is_final: bool,
    pub is_readonly: bool,
    pub uncloneable: bool,
    pub not_serializable: bool,
    /// Creating a dynamic property is an error.
    pub strict_properties: bool,
    pub attributes: &'static [AttributeDef],
    pub constants: &'static [ConstantDef],
    pub cases: &'static [CaseDef],
    pub properties: &'static [PropertyDef],
    pub methods: &'static [FunctionDef],
    /// The native state that its objects hold; `None` inherits the parent's.
    pub state: Option<StateDef>,
    pub hooks: Hooks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassKind {
    Class,
    Interface,
    Enum,
}

pub struct AttributeDef {
    pub name: &'static str,
    pub arguments: &'static [Literal],
}

pub struct CaseDef {
    pub name: &'static str,
    /// `None` in an enum that is not backed.
    pub value: Option<Literal>,
}

pub struct PropertyDef {
    pub name: &'static str,
    pub ty: &'static str,
    /// Without one, a typed property starts uninitialised and an untyped one null.
    pub default: Option<Literal>,
    pub visibility: Visibility,
    pub is_readonly: bool,
    pub is_static: bool,
    /// It has no slot: the class claims it.
    pub is_virtual: bool,
}

/// Describes a class's native state to the heap.
pub type StateDef = fn() -> NativeType;

pub const fn state_of<T: Default + Trace + 'static>() -> StateDef {
    NativeType::of::<T>
}

/// Why an object's properties are being listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// `var_dump` and `print_r`.
    Debug,
    /// `(array)`.
    Cast,
    /// `var_export`.
    Export,
    Json,
    Serialize,
}

#[derive(Clone, Copy)]
pub enum Member<'a> {
    Property(&'a Str),
    /// `None` is `[]`.
    Element(Option<&'a Value>),
}

/// What is done to a [`Member`].
#[derive(Clone, Copy)]
pub enum Touch<'a> {
    /// Gives what that fetch gives; [`as_fetched`](super::as_fetched) makes it from a value.
    Fetch(Fetch),
    /// Gives what a nested write goes on with.
    Enter,
    Write(&'a Value),
    Unset,
}

type CloneHook = fn(&mut Vm, &Object, &Object) -> Result<()>;
type PropertiesHook = fn(&mut Vm, &Object, Purpose, Array) -> Result<Array>;
type DestroyHook = fn(&mut Vm, &Object) -> Result<()>;
type ElementHook = fn(&mut Vm, &Object, Option<&Value>) -> Result<Ref>;
type BindElementHook = fn(&mut Vm, &Object, Option<&Value>, Ref) -> Result<()>;
type HasElementHook = fn(&mut Vm, &Object, &Value) -> Result<bool>;
type StepHook = fn(&mut Vm, &Object, &mut usize) -> Result<Option<(Value, Value)>>;
type OperateHook = fn(&mut Vm, BinaryOp, &Value, &Value) -> Result<Option<Value>>;
type OrderHook = fn(&mut Vm, &Value, &Value) -> Result<Ordering>;
type AccessHook = fn(&mut Vm, &Object, Member, Touch) -> Result<Value>;
type ImpliedObjectHook = fn(&mut Vm, ClassRef, &Str) -> Result<Option<Object>>;
type ClaimHook = fn(&Vm, &Object, &Str, Option<ClassRef>) -> bool;
type CompareHook = fn(&mut Vm, &Object, &Object) -> Result<Option<Ordering>>;

/// Behaviour that methods cannot express. A subclass inherits each hook that it leaves out.
#[derive(Clone, Copy)]
pub struct Hooks {
    /// Given the original and its copy, fills the copy's native state. Runs before `__clone`.
    pub clone: Option<CloneHook>,
    /// Given the ordinary properties under their mangled names, returns those to show.
    pub properties: Option<PropertiesHook>,
    /// Compares two objects, the first of this class; `None` falls back on their properties.
    pub compare: Option<CompareHook>,
    /// Applies an operator of which either operand is of this class; `None` refuses their types.
    pub operate: Option<OperateHook>,
    /// Compares two values of any type, of which either is of this class.
    pub order: Option<OrderHook>,
    /// Runs where a destructor would, if the native state asks for it.
    pub destroy: Option<DestroyHook>,
    /// A reference to `$object[$key]` (`None` is `[]`) for a nested write, used unless `offsetGet` is overridden.
    pub element: Option<ElementHook>,
    /// `$object[$key] = &$reference`.
    pub bind_element: Option<BindElementHook>,
    /// `isset($object[$key])`, used unless `offsetExists` is overridden.
    pub has_element: Option<HasElementHook>,
    /// One step of a `foreach`, used unless a method of `Iterator` is overridden: gives a key and a value. The
    /// loop's own `position` starts at zero.
    pub step: Option<StepHook>,
    /// Whether `access` takes a property of this name, as seen from a scope.
    pub claims_property: Option<ClaimHook>,
    /// Reads, writes or unsets a claimed property, or an element if the class is no `ArrayAccess`.
    pub access: Option<AccessHook>,
    /// The text that the object is converted to a number from.
    pub numeric_text: Option<fn(&Object) -> Str>,
    /// The object that gets calls to methods which this one lacks.
    pub forward: Option<fn(&Object) -> Option<Object>>,
    /// The object for a method that may also be called statically, when it is.
    pub implied_object: Option<ImpliedObjectHook>,
    /// The error that `new` throws.
    pub refuses_new: Option<fn() -> String>,
}

impl Hooks {
    pub const NONE: Self = Self {
        clone: None,
        properties: None,
        compare: None,
        operate: None,
        order: None,
        destroy: None,
        element: None,
        bind_element: None,
        has_element: None,
        step: None,
        claims_property: None,
        access: None,
        numeric_text: None,
        forward: None,
        implied_object: None,
        refuses_new: None,
    };

    /// These hooks, with the gaps filled from a parent's.
    pub fn or(self, parent: Self) -> Self {
        Self {
            clone: self.clone.or(parent.clone),
            properties: self.properties.or(parent.properties),
            compare: self.compare.or(parent.compare),
            operate: self.operate.or(parent.operate),
            order: self.order.or(parent.order),
            destroy: self.destroy.or(parent.destroy),
            element: self.element.or(parent.element),
            bind_element: self.bind_element.or(parent.bind_element),
            has_element: self.has_element.or(parent.has_element),
            step: self.step.or(parent.step),
            claims_property: self.claims_property.or(parent.claims_property),
            access: self.access.or(parent.access),
            numeric_text: self.numeric_text.or(parent.numeric_text),
            forward: self.forward.or(parent.forward),
            implied_object: self.implied_object.or(parent.implied_object),
            refuses_new: self.refuses_new.or(parent.refuses_new),
        }
    }
}
