//! Functions as the VM calls them: a declaration in a scope, with what the interpreter has learnt about it.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use hathi_bytecode::{Code, FunctionDecl, FunctionKind, Initializer, Liveness, Modifiers, Parameter, Source, Type};
use hathi_heap::{Array, Str};

use crate::ClassRef;
use crate::builtin::{FunctionDef, ParamDef, Passing, Visibility};
use crate::interpreter::{Entry, Prepared};

pub type FunctionRef = Rc<Function>;

/// A function, method, hook, closure body, file or initializer.
///
/// Its scope never changes, so its inline caches need not check visibility again. Each class that uses a
/// trait, and each scope that a closure is bound to, has a `Function` of its own for the same declaration.
pub struct Function {
    /// Differs from the declaration's for a trait method's alias, as do the modifiers.
    pub name: Str,
    pub modifiers: Modifiers,
    /// For a built-in, made from its table entry, with no code.
    pub decl: Rc<FunctionDecl>,
    pub builtin: Option<&'static FunctionDef>,
    pub scope: Option<ClassRef>,
    /// The topmost method that this one overrides or implements.
    pub prototype: OnceCell<FunctionRef>,
    /// Bit n is set if argument n is taken by reference; the last bit stands for all later ones too.
    pub(crate) by_reference: u64,
    /// Its locals and temporaries.
    pub(crate) registers: u32,
    pub(crate) entry: Cell<Entry>,
    pub(crate) prepared: OnceCell<Prepared>,
    pub(crate) tier: crate::tier::Tiering,
    pub(crate) liveness: OnceCell<Box<Liveness>>,
    /// References to its `static` variables by position, unless it is a closure: those have their own.
    pub(crate) statics: RefCell<Array>,
    /// The same closure body in other scopes.
    pub(crate) rebound: RefCell<Vec<FunctionRef>>,
}

impl Function {
    pub fn new(decl: Rc<FunctionDecl>, scope: Option<ClassRef>) -> Function {
        let takes_reference = |index| receiving(&decl.parameters, index).is_some_and(|param| param.by_reference);
        let any_reference = decl.parameters.iter().any(|parameter| parameter.by_reference);
        let by_reference = match any_reference {
            true => (0..63).filter(|&index| takes_reference(index)).fold(1 << 63, |bits, index| bits | 1 << index),
            false => 0,
        };
        Function {
            name: decl.name.clone(),
            modifiers: decl.modifiers,
            builtin: None,
            scope,
            prototype: OnceCell::new(),
            by_reference,
            registers: decl.code.locals.len() as u32 + decl.code.temps,
            entry: Cell::new(Entry::NONE),
            prepared: OnceCell::new(),
            tier: crate::tier::Tiering::new(crate::tier::call_slowly),
            liveness: OnceCell::new(),
            statics: RefCell::default(),
            rebound: RefCell::default(),
            decl,
        }
    }

    /// A built-in function, or a built-in method of `scope`.
    pub fn from_builtin(def: &'static FunctionDef, scope: Option<ClassRef>) -> Function {
        let mut modifiers = match def.visibility {
            Visibility::Public => Modifiers::PUBLIC,
            Visibility::Protected => Modifiers::PROTECTED,
            Visibility::Private => Modifiers::PRIVATE,
        };
        modifiers.set(Modifiers::STATIC, def.is_static && scope.is_some());
        modifiers.set(Modifiers::FINAL, def.is_final);
        modifiers.set(Modifiers::ABSTRACT, def.native.is_none());
        let decl = FunctionDecl {
            kind: if scope.is_some() { FunctionKind::Method } else { FunctionKind::Function },
            name: Str::intern(def.name.as_bytes()),
            modifiers,
            parameters: def.params.iter().map(builtin_parameter).collect(),
            return_type: (!def.returns.is_empty()).then(|| Type::parse(def.returns)),
            returns_reference: false,
            is_generator: false,
            strict_types: false,
            uses_this: false,
            captures: Box::default(),
            attributes: def.attributes(),
            source: Source { file: Str::empty(), first_line: 0, last_line: 0, doc_comment: None },
            code: Code::default(),
        };
        Function {
            builtin: Some(def),
            tier: crate::tier::Tiering::new(crate::tier::call_builtin),
            ..Function::new(Rc::new(decl), scope)
        }
    }

    pub fn is_static(&self) -> bool {
        self.modifiers.contains(Modifiers::STATIC)
    }

    pub fn is_abstract(&self) -> bool {
        self.modifiers.contains(Modifiers::ABSTRACT)
    }

    /// Whether it is the body of a `function () {}` or `fn`.
    pub fn is_closure(&self) -> bool {
        self.decl.kind == FunctionKind::Closure
    }

    /// The name of the property that it is a hook of.
    pub fn hooked_property(&self) -> Option<&[u8]> {
        self.name.strip_prefix(b"$").and_then(|name| name.get(..name.len().checked_sub("::get".len())?))
    }

    pub fn is_variadic(&self) -> bool {
        self.decl.parameters.last().is_some_and(|last| last.is_variadic)
    }

    /// How many parameters it has, not counting a variadic one.
    pub fn fixed_parameters(&self) -> usize {
        self.decl.parameters.len() - usize::from(self.is_variadic())
    }

    /// How many arguments a call must have.
    pub fn required_parameters(&self) -> usize {
        match self.builtin {
            Some(def) => def.required.into(),
            None => {
                self.decl.parameters.iter().rposition(|p| p.default.is_none() && !p.is_variadic).map_or(0, |i| i + 1)
            }
        }
    }

    /// The parameter that receives the argument at `index`.
    pub fn parameter(&self, index: usize) -> Option<&Parameter> {
        receiving(&self.decl.parameters, index)
    }

    #[inline]
    pub fn takes_reference(&self, index: usize) -> bool {
        self.by_reference >> index.min(63) & 1 != 0
            && (index < 63 || self.parameter(index).is_some_and(|parameter| parameter.by_reference))
    }

    /// Whether code in `scope` may call this method.
    pub fn is_visible_from(&self, scope: Option<ClassRef>) -> bool {
        let root = self.prototype.get().and_then(|prototype| prototype.scope);
        self.scope.is_none_or(|class| class.shows(self.modifiers, root.unwrap_or(class), scope))
    }

    #[inline]
    pub(crate) fn prepared(&self) -> &Prepared {
        self.prepared.get_or_init(|| Prepared::new(self))
    }

    /// Whether a call with this many positional arguments needs nothing but registers.
    pub fn takes_plainly(&self, arguments: usize) -> bool {
        self.prepared().takes_plainly(arguments)
    }

    /// Whether a call has arguments beyond the parameters, and is plain once those are in spare locals.
    #[inline]
    pub fn takes_in_spare_locals(&self, arguments: usize) -> bool {
        let parameters = self.decl.parameters.len();
        arguments.wrapping_sub(parameters + 1) < self.decl.code.spare_locals.into() && self.takes_plainly(parameters)
    }

    /// Whether a call has arguments for a variadic parameter, and is plain once those are in a list.
    #[inline]
    pub fn takes_in_list(&self, arguments: usize) -> bool {
        let fixed = self.fixed_parameters();
        arguments > fixed && self.is_variadic() && self.takes_plainly(fixed) && !self.takes_reference(fixed)
    }

    /// The spare local of variadic user code. It has the further arguments as they were given, or is undefined.
    #[inline]
    pub fn surplus_register(&self) -> usize {
        self.decl.code.named_locals().len()
    }

    /// Where a frame keeps one of the arguments that it has in registers.
    #[inline]
    pub fn register_of(&self, argument: usize) -> usize {
        let surplus = argument.checked_sub(self.decl.parameters.len()).filter(|_| self.builtin.is_none());
        surplus.map_or(argument, |surplus| self.decl.code.named_locals().len() + surplus)
    }

    /// The type of a parameter, if it has one.
    pub fn parameter_check(&self, index: usize) -> Option<&crate::TypeCheck> {
        let parameters = &self.prepared().parameters;
        parameters.get(index).or(parameters.last().filter(|_| self.is_variadic()))?.check.as_ref()
    }

    pub fn return_check(&self) -> Option<&crate::TypeCheck> {
        self.prepared().returns.as_ref()
    }

    /// The built-in's code, if it can be tried without a frame once the tags of its arguments fit.
    pub fn pure_native(&self) -> Option<crate::builtin::Native> {
        use crate::builtin::Check;
        let is_pure = |def: &&FunctionDef| {
            def.pure && def.params.iter().all(|param| !matches!(param.check, Check::Callable | Check::CallableOrNull))
        };
        self.builtin.filter(is_pure).filter(|_| !self.must_be_used())?.native
    }

    pub fn liveness(&self) -> &Liveness {
        self.liveness.get_or_init(|| Box::new(Liveness::of(&self.decl.code).expect("compiled code verifies")))
    }
}

/// The name as messages show it: `name` or `Class::name`.
impl std::fmt::Display for Function {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.scope {
            Some(class) => write!(f, "{class}::{}", self.name),
            None => self.name.fmt(f),
        }
    }
}

fn receiving(parameters: &[Parameter], index: usize) -> Option<&Parameter> {
    parameters.get(index).or(parameters.last().filter(|last| last.is_variadic))
}

/// A default that only a VM can compute is left out here; the table entry has it, and every default's text.
fn builtin_parameter(def: &ParamDef) -> Parameter {
    Parameter {
        name: Str::intern(def.name.as_bytes()),
        ty: (!def.ty.is_empty()).then(|| Type::parse(def.ty)),
        default: def.default.and_then(|default| default.value.constant()).map(Initializer::Value),
        by_reference: def.passing != Passing::ByValue,
        is_variadic: def.variadic,
        is_promoted: false,
        attributes: Box::default(),
        line: 0,
    }
}
