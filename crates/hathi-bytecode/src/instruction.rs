//! The instruction set, declared once.

use hathi_heap::Array;
use hathi_ops::BinaryOp;

use crate::operand::Field;
use crate::{Attribute, ClassExpr, ConstId, Dst, Effect, HookKind, Item, Label, Local, Operand, Place, Scope, Temp};

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident $({ $($field:ident: $type:ty),* })?,)*) => {
        /// One instruction. A field of type [`Temp`] is a register with a role that the instruction describes.
        #[derive(Debug)]
        pub enum Op {
            $($(#[$doc])* $name $({ $($field: $type),* })?,)*
        }

        impl Op {
            pub fn name(&self) -> &'static str {
                match self {
                    $(Op::$name { .. } => stringify!($name),)*
                }
            }

            /// Reports each operand, result and jump target.
            pub fn effects(&self, report: &mut dyn FnMut(Effect)) {
                match self {
                    $(Op::$name $({ $($field),* })? => { $($($field.effects(report);)*)? })*
                }
            }
        }
    };
}

instructions! {
    /// `dst = src`. A reference in a consumed temporary is replaced by its content.
    Copy { dst: Dst, src: Operand },
    /// Moves a temporary to another as it is, reference or not.
    Move { dst: Dst, src: Operand },
    Binary { op: BinaryOp, dst: Dst, left: Operand, right: Operand },
    /// `a > b` is `b < a`.
    Compare { test: Comparison, dst: Dst, left: Operand, right: Operand },
    Spaceship { dst: Dst, left: Operand, right: Operand },
    Not { dst: Dst, src: Operand },
    BitNot { dst: Dst, src: Operand },
    Cast { to: Cast, dst: Dst, src: Operand },
    /// Converts the parts to strings, in order, and joins them: interpolation, and chains of `.`.
    Join { dst: Dst, parts: Box<[Operand]> },
    /// Does not autoload.
    InstanceOf { dst: Dst, src: Operand, class: ClassExpr },
    Clone { dst: Dst, src: Operand },
    Echo { src: Operand },

    Jump { target: Label },
    /// Jumps if `(bool) src == when`.
    JumpIf { src: Operand, when: bool, target: Label },
    /// Jumps if `(src === null) == when`.
    JumpIfNull { src: Operand, when: bool, target: Label },
    /// Jumps if the comparison gives `when`.
    JumpCompare { test: Comparison, when: bool, left: Operand, right: Operand, target: Label },
    /// Jumps through the table if `src` has the type of its keys, else goes on. `src` is not a consumed
    /// temporary, and an undefined local goes on in silence.
    Switch { src: Operand, table: Box<SwitchTable> },
    /// Jumps unless `zend.assertions` is 1.
    JumpUnlessAsserting { target: Label },
    /// Throws `UnhandledMatchError`.
    NoMatch { src: Operand },

    /// Reads a local or `$this` in a mode other than [`Fetch::Read`].
    GetLocal { mode: Fetch, dst: Dst, src: Operand },
    /// In the modes that are quiet, so is reading `base`. A peeked `base` may hold a reference.
    GetDim { mode: Fetch, dst: Dst, base: Operand, key: Operand },
    /// In the modes that are quiet, so is reading `base`.
    GetProperty { mode: Fetch, dst: Dst, base: Operand, name: Operand },
    GetStatic { mode: Fetch, dst: Dst, class: ClassExpr, name: Operand },
    GetVariable { mode: Fetch, dst: Dst, scope: Scope, name: Operand },
    /// `$GLOBALS` as a whole.
    GetGlobals { dst: Dst },
    /// `name` is fully qualified; `fallback` is the global name to try next.
    GetConstant { dst: Dst, name: ConstId, fallback: Option<ConstId> },
    GetClassConstant { dst: Dst, class: ClassExpr, name: Operand },
    /// `class::class`, and `__CLASS__` where it is known only at run time.
    GetClassName { dst: Dst, class: ClassExpr },

    /// Throws if a constant expression may not use the peeked `src` in this role.
    CheckConstant { src: Operand, role: ConstantRole },

    /// `dst = (place = value)`.
    Assign { dst: Dst, place: Box<Place>, value: Operand },
    AssignOp { op: BinaryOp, dst: Dst, place: Box<Place>, value: Operand },
    Increment { kind: Increment, dst: Dst, place: Box<Place> },
    /// Makes the place a reference, and puts that reference in the temporary `dst`.
    MakeRef { dst: Dst, place: Box<Place> },
    /// `dst = (place = &reference)`. A call's result that is no reference is assigned, with PHP's notice.
    BindRef { dst: Dst, place: Box<Place>, reference: Operand },
    Unset { place: Box<Place> },
    /// If static variable `index` is initialised, binds `local` to it and jumps.
    BindStatic { local: Local, index: u32, target: Label },
    /// Initialises static variable `index`, unless that happened meanwhile, and binds `local` to it.
    InitStatic { local: Local, index: u32, value: Operand },

    /// An array literal, whole or its start.
    NewArray { dst: Dst, items: Box<[Item]> },
    /// Adds to the literal under construction in `array`.
    ArrayAdd { array: Temp, item: Item },
    ArraySpread { array: Temp, src: Operand },

    /// Starts a `foreach`, defining `iterator` and the temporary after it. With `by_reference`, `src` is a
    /// temporary that may hold a reference.
    IterStart { iterator: Temp, src: Operand, by_reference: bool },
    /// Stores the next element and jumps to `body`, or goes on when there is none. In a loop by reference
    /// `value` is a temporary and gets a reference. The value is stored before the key.
    IterNext { iterator: Temp, value: Dst, key: Dst, by_reference: bool, body: Label },
    /// Consumes both temporaries of a `foreach`.
    IterEnd { iterator: Temp },

    /// `name` is fully qualified, in its written case; `fallback` is the global name to try next.
    InitFunction { callee: Temp, name: ConstId, fallback: Option<ConstId> },
    /// `object` may be the temporary `callee`; so may the operands of the other `Init…` instructions.
    InitMethod { callee: Temp, object: Operand, name: Operand },
    InitStaticMethod { callee: Temp, class: ClassExpr, name: Operand },
    /// `$target(…)`
    InitDynamic { callee: Temp, target: Operand },
    /// Makes the object and prepares its constructor, if any. The result of the call is the object.
    InitNew { callee: Temp, class: ClassExpr },
    /// `parent::$property::get(…)` and `::set(…)`.
    InitParentHook { callee: Temp, property: ConstId, hook: HookKind },
    /// An argument that is a variable: [`Op::MakeRef`] if the callee takes it by reference, else a read.
    /// Other arguments are computed straight into their temporaries.
    Argument { dst: Dst, callee: Temp, position: Position, place: Box<Place> },
    /// For a call with named or spread arguments, whose first argument register holds an array (start it with
    /// an empty [`Op::NewArray`]) that collects them all. A temporary `value` may hold a reference.
    AddArgument { callee: Temp, name: Option<ConstId>, value: Operand, is_call_result: bool },
    SpreadArguments { callee: Temp, src: Operand },
    /// Consumes the callee and its arguments.
    Call { dst: Dst, callee: Temp, arguments: Arguments, wants: Wants },
    /// `f(...)`: consumes the callee.
    MakeCallable { dst: Dst, callee: Temp },
    /// A closure for [`crate::Code::functions`]`[index]`.
    MakeClosure { dst: Dst, index: u32 },
    Include { kind: Include, dst: Dst, src: Operand },

    /// Skips the code of a default value. Calls check the types of passed arguments and fill in
    /// [`crate::Initializer::Value`] defaults; a function starts with code only for other defaults.
    JumpIfPassed { parameter: Local, target: Label },
    /// Checks and coerces a default value that code has just stored.
    CheckParameter { parameter: Local },
    /// Checks `src` against the return type, coercing it into the temporary `dst`. A reference in a
    /// temporary stays one. Not used in generators, nor where the compiler knows that the type fits.
    CheckReturn { dst: Dst, src: Operand },
    /// Throws for reaching the end of a function whose return type forbids that.
    MissingReturn,
    /// Also ends a generator, a file (with 1), an `eval` (with null) and an initializer.
    Return { src: Operand },
    /// In a function that returns by reference. Gives PHP's notice if `src` holds no reference.
    ReturnRef { src: Operand },

    /// In a generator, follows the code for defaults and promotions: returns the `Generator` to the caller.
    StartGenerator,
    /// `dst` gets what is sent. In a generator that yields by reference, `value` may hold a reference, and
    /// if not, PHP's notice is given (a bare `yield` has no `value`).
    Yield { dst: Dst, key: Option<Operand>, value: Option<Operand> },
    YieldFrom { dst: Dst, src: Operand },

    Throw { src: Operand },
    /// Goes on unwinding with what a [`crate::Handler`] delivered.
    Rethrow { src: Operand },
    /// `@`: defines `saved`.
    BeginSilence { saved: Temp },
    /// Consumes `saved`, which need not be the highest live temporary.
    EndSilence { saved: Temp },

    /// Declares [`crate::Code::functions`]`[index]`.
    DeclareFunction { index: u32 },
    /// Declares [`crate::Code::classes`]`[index]`, unless it was hoisted.
    DeclareClass { index: u32 },
    DeclareConstant { name: ConstId, value: Operand, attributes: Box<[Attribute]> },
    /// After each statement under `declare(ticks=every)`.
    Tick { every: u32 },
}

impl Op {
    /// The class that the instruction names.
    pub fn class(&self) -> Option<ClassExpr> {
        use Op::*;
        match *self {
            InstanceOf { class, .. } | GetStatic { class, .. } | GetClassConstant { class, .. } => Some(class),
            GetClassName { class, .. } | InitStaticMethod { class, .. } | InitNew { class, .. } => Some(class),
            _ => {
                if let crate::Root::Static { class, .. } = self.place()?.root {
                    Some(class)
                } else {
                    None
                }
            }
        }
    }

    /// Where its result goes; for [`Op::IterNext`], its key.
    pub fn result(&self) -> Dst {
        let mut dst = Dst::Discard;
        self.effects(&mut |effect| {
            if let Effect::Writes(written) = effect {
                dst = written;
            }
        });
        dst
    }

    /// What the instruction writes, or may take a reference to.
    pub fn place(&self) -> Option<&Place> {
        use Op::*;
        match self {
            Assign { place, .. } | AssignOp { place, .. } | Increment { place, .. } | MakeRef { place, .. } => {
                Some(place)
            }
            BindRef { place, .. } | Unset { place } | Argument { place, .. } => Some(place),
            _ => None,
        }
    }

    /// The variable and the tail of `$text = $text . $tail`. Where both are strings that is `.=`, which needs no copy.
    pub fn as_append(&self) -> Option<(crate::Local, Operand)> {
        match *self {
            Op::Binary { op: crate::BinaryOp::Concat, dst: Dst::Local(local), left, right } => {
                (left == Operand::Local(local) && right != left).then_some((local, right))
            }
            _ => None,
        }
    }

    /// Whether control can reach the next instruction.
    pub fn falls_through(&self) -> bool {
        use Op::*;
        !matches!(
            self,
            Jump { .. }
                | NoMatch { .. }
                | MissingReturn
                | Return { .. }
                | ReturnRef { .. }
                | Throw { .. }
                | Rethrow { .. }
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Identical,
    NotIdentical,
    Less,
    LessOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    Bool,
    Int,
    Float,
    String,
    Array,
    Object,
}

/// How a read treats what is missing, and what it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fetch {
    /// The value, with a warning if it is missing.
    Read,
    /// As `Read`, for destructuring.
    List,
    /// The value or null: the left of `??`, and the inner levels of `isset` and `empty`.
    Quiet,
    /// The result of `isset`.
    Isset,
    /// The result of `empty`.
    Empty,
}

impl Fetch {
    pub fn is_quiet(self) -> bool {
        !matches!(self, Fetch::Read | Fetch::List)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Increment {
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Include {
    Include,
    IncludeOnce,
    Require,
    RequireOnce,
    Eval,
}

impl Include {
    pub fn keyword(self) -> &'static str {
        match self {
            Include::Include => "include",
            Include::IncludeOnce => "include_once",
            Include::Require => "require",
            Include::RequireOnce => "require_once",
            Include::Eval => "eval",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstantRole {
    /// What a property is read from: no object but an enum case.
    Owner,
    /// What an element is read from: no object.
    Container,
    /// A pending callee that is to become a closure: not a magic method.
    Callee,
}

/// Which parameter an argument is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Index(u32),
    Named(ConstId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arguments {
    /// `count` temporaries. Bit n of `call_results` is set if argument n is the result of a call or of `new`:
    /// passing that by reference is a notice, where any other value is an error.
    Positional { count: u32, call_results: u32 },
    /// One array; see [`Op::AddArgument`].
    Collected,
}

/// Whether a call keeps a reference that the callee returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wants {
    Value,
    Reference,
    /// The result is a positional argument of the pending callee: it stays a reference if that takes one.
    Argument(Temp),
}

/// The cases of a `switch` or `match`.
#[derive(Debug)]
pub struct SwitchTable {
    /// Maps each case to its [`Label`], as an integer. The cases are all integers, or all strings that are not numeric.
    pub cases: Array,
    pub is_strings: bool,
    /// Where a value of the right type that no case has goes.
    pub otherwise: Label,
}

impl SwitchTable {
    /// Where the value goes, if it has the type of the cases.
    #[inline]
    pub fn target(&self, value: &hathi_heap::Value) -> Option<Label> {
        let case = if self.is_strings { self.cases.get(value.as_str()?) } else { self.cases.get(value.as_int()?) };
        Some(case.and_then(|target| target.as_int()).map_or(self.otherwise, |target| Label(target as u32)))
    }
}

impl Field for Box<SwitchTable> {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        let targets = self.cases.iter().filter_map(|(_, target)| target.as_int());
        targets.map(|target| Label(target as u32)).chain([self.otherwise]).for_each(|label| label.effects(report));
    }
}

macro_rules! inert_fields {
    ($($type:ty),*) => { $(impl Field for $type {})* };
}

inert_fields!(bool, u32, Local, Temp, ConstId, Scope, BinaryOp, Comparison, Cast, Fetch, Increment, Include);
inert_fields!(ConstantRole, Position, Arguments, Wants, HookKind, Attribute);
