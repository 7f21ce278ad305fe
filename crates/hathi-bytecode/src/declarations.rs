//! Functions and classes as written, before linking. Names are fully qualified, in their written case.

use std::rc::Rc;

use hathi_heap::{Str, Value};

use crate::{ClassExpr, Code, ConstId, Local, Op, Operand, Type};

bitflags::bitflags! {
    /// The modifiers of classes and members, with Reflection's values. A member has exactly one visibility.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modifiers: u32 {
        const PUBLIC = 1;
        const PROTECTED = 2;
        const PRIVATE = 4;
        const STATIC = 16;
        const FINAL = 32;
        /// Also on the methods and properties of interfaces.
        const ABSTRACT = 64;
        const READONLY = 128;
        /// A hooked property that has no slot of its own, as far as its own declaration tells.
        const VIRTUAL = 512;
        const PUBLIC_SET = 1024;
        /// Also implied by `public readonly`.
        const PROTECTED_SET = 2048;
        const PRIVATE_SET = 4096;
    }
}

impl Modifiers {
    /// "public", "protected" or "private".
    pub fn visibility_name(self) -> &'static str {
        match () {
            () if self.contains(Self::PRIVATE) => "private",
            () if self.contains(Self::PROTECTED) => "protected",
            () => "public",
        }
    }
}

/// Where a declaration stands.
#[derive(Clone, Debug)]
pub struct Source {
    pub file: Str,
    pub first_line: u32,
    pub last_line: u32,
    pub doc_comment: Option<Str>,
}

/// A constant expression.
#[derive(Clone, Debug)]
pub enum Initializer {
    Value(Value),
    /// A function of kind [`FunctionKind::Initializer`], run in the scope of the declaring class. `text` is the
    /// expression as Reflection prints it.
    Code {
        function: Rc<FunctionDecl>,
        text: Str,
    },
}

impl Initializer {
    /// `NAME` or `Class::NAME`, if the expression is just that constant.
    pub fn constant_name(&self) -> Option<String> {
        let Initializer::Code { function, .. } = self else { return None };
        let text = |id: &ConstId| function.code.constants[id.0 as usize].as_str().map(Str::to_string);
        match &*function.code.ops {
            [Op::GetConstant { name, .. }, _] => text(name),
            [Op::GetClassConstant { class, name: Operand::Const(name), .. }, _] => {
                let class = match class {
                    ClassExpr::Named(class) => text(class)?,
                    ClassExpr::Parent => "parent".into(),
                    _ => "self".into(),
                };
                Some(format!("{class}::{}", text(name)?))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Str,
    pub arguments: Box<[(Option<Str>, Initializer)]>,
    pub file: Str,
    pub line: u32,
    pub strict_types: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookKind {
    Get,
    Set,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Function,
    Method,
    /// Named as in traces: `{closure:file:line}`.
    Closure,
    /// Named `$property::get` or `$property::set`. A `set` hook always has its one parameter, and a `get` hook has
    /// the property's type as its return type.
    Hook(HookKind),
    Script,
    Initializer,
}

#[derive(Debug)]
pub struct FunctionDecl {
    pub kind: FunctionKind,
    pub name: Str,
    pub modifiers: Modifiers,
    pub parameters: Box<[Parameter]>,
    /// Present on every `__toString`.
    pub return_type: Option<Type>,
    pub returns_reference: bool,
    pub is_generator: bool,
    pub strict_types: bool,
    /// Whether the body names `$this`.
    pub uses_this: bool,
    pub captures: Box<[Capture]>,
    pub attributes: Box<[Attribute]>,
    pub source: Source,
    /// Empty if the function is abstract.
    pub code: Code,
}

impl FunctionDecl {
    /// The function itself, and every function, closure, method and hook declared in it at any depth.
    pub fn with_nested(&self) -> impl Iterator<Item = &FunctionDecl> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let function = waiting.pop()?;
            waiting.extend(function.code.functions.iter().map(Rc::as_ref));
            for class in &function.code.classes {
                let hooks = class.properties.iter().flat_map(|property| property.get.iter().chain(&property.set));
                waiting.extend(class.methods.iter().chain(hooks).map(Rc::as_ref));
            }
            Some(function)
        })
    }

    /// Public code with no name and no signature.
    pub fn plain(kind: FunctionKind, source: Source, code: Code) -> Self {
        Self {
            kind,
            name: Str::empty(),
            modifiers: Modifiers::PUBLIC,
            parameters: Box::default(),
            return_type: None,
            returns_reference: false,
            is_generator: false,
            strict_types: false,
            uses_this: false,
            captures: Box::default(),
            attributes: Box::default(),
            source,
            code,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Str,
    /// Includes null where a default of null implies it.
    pub ty: Option<Type>,
    /// Absent if a required parameter follows. A value already fits the type.
    pub default: Option<Initializer>,
    pub by_reference: bool,
    pub is_variadic: bool,
    /// The constructor's code assigns the property, which the class also lists.
    pub is_promoted: bool,
    pub attributes: Box<[Attribute]>,
    pub line: u32,
}

/// A variable that a closure takes from the code that makes it.
#[derive(Clone, Copy, Debug)]
pub struct Capture {
    pub outer: Local,
    pub inner: Local,
    pub mode: CaptureMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaptureMode {
    Value,
    Reference,
    /// By an arrow function: by value, and silent if undefined.
    Implicit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassKind {
    Class,
    Interface,
    Trait,
    Enum,
}

#[derive(Debug)]
pub struct ClassDecl {
    pub kind: ClassKind,
    /// For an anonymous class, the whole `class@anonymous\0file:line$n`.
    pub name: Str,
    pub is_anonymous: bool,
    /// `ABSTRACT`, `FINAL` (also on enums) and `READONLY`.
    pub modifiers: Modifiers,
    pub parent: Option<Str>,
    /// As written: the linker adds `Stringable`, `UnitEnum` and `BackedEnum`, and the members of enums.
    pub interfaces: Box<[Str]>,
    pub traits: Box<[Str]>,
    pub trait_rules: Box<[TraitRule]>,
    /// `int` or `string`, for a backed enum.
    pub backing_type: Option<Type>,
    /// Constants and enum cases, in order.
    pub constants: Box<[ConstantDecl]>,
    pub properties: Box<[PropertyDecl]>,
    pub methods: Box<[Rc<FunctionDecl>]>,
    pub attributes: Box<[Attribute]>,
    pub source: Source,
}

#[derive(Clone, Debug)]
pub enum TraitRule {
    /// `from::method insteadof excluded`
    Precedence { from: Str, method: Str, excluded: Box<[Str]> },
    /// `from::method as modifiers alias`
    Alias { from: Option<Str>, method: Str, modifiers: Modifiers, alias: Option<Str> },
}

#[derive(Clone, Debug)]
pub struct ConstantDecl {
    pub name: Str,
    pub modifiers: Modifiers,
    pub ty: Option<Type>,
    /// For an enum case, its backing value, or null.
    pub value: Initializer,
    pub is_case: bool,
    pub attributes: Box<[Attribute]>,
    pub doc_comment: Option<Str>,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub struct PropertyDecl {
    pub name: Str,
    pub modifiers: Modifiers,
    pub ty: Option<Type>,
    /// As written. A value already fits the type.
    pub default: Option<Initializer>,
    pub get: Option<Rc<FunctionDecl>>,
    pub set: Option<Rc<FunctionDecl>>,
    pub is_promoted: bool,
    pub attributes: Box<[Attribute]>,
    pub doc_comment: Option<Str>,
    pub line: u32,
}
