use super::{Class, Function, Name};

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub line: u32,
    pub parenthesized: bool,
}

pub type ExprRef<'a> = &'a Expr<'a>;

/// The name of a member is a [`ExprKind::String`] when it is written out, and any other expression when computed.
#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    Int(i64),
    Float(f64),
    String(&'a [u8]),
    Interpolated(&'a [ExprRef<'a>]),
    Shell(&'a [ExprRef<'a>]),
    /// `None` is a skipped element, as in `[, $b]`.
    Array(&'a [Option<Element<'a>>], ArraySyntax),
    Constant(Name<'a>),
    Magic(Magic),
    /// Only as a callee or a class.
    Name(Name<'a>),
    /// Only as the class of a `new`.
    AnonymousClass(&'a Class<'a>),
    ClassConstant {
        class: ExprRef<'a>,
        name: ExprRef<'a>,
    },
    /// `A::class`
    ClassName(ExprRef<'a>),

    Variable(&'a [u8]),
    DynamicVariable(ExprRef<'a>),
    Index {
        base: ExprRef<'a>,
        key: Option<ExprRef<'a>>,
    },
    Property {
        object: ExprRef<'a>,
        name: ExprRef<'a>,
        nullsafe: bool,
    },
    StaticProperty {
        class: ExprRef<'a>,
        name: ExprRef<'a>,
    },

    /// `exit` and `clone` are calls of `\exit` and `\clone`.
    Call {
        callee: ExprRef<'a>,
        arguments: &'a Arguments<'a>,
    },
    MethodCall {
        object: ExprRef<'a>,
        name: ExprRef<'a>,
        arguments: &'a Arguments<'a>,
        nullsafe: bool,
    },
    StaticCall {
        class: ExprRef<'a>,
        name: ExprRef<'a>,
        arguments: &'a Arguments<'a>,
    },
    New {
        class: ExprRef<'a>,
        arguments: &'a Arguments<'a>,
    },

    Assign {
        target: ExprRef<'a>,
        value: ExprRef<'a>,
    },
    AssignReference {
        target: ExprRef<'a>,
        source: ExprRef<'a>,
    },
    /// `+=` and its like, `??=` included.
    Compound {
        operator: Binary,
        target: ExprRef<'a>,
        value: ExprRef<'a>,
    },
    Step(Step, ExprRef<'a>),
    Binary {
        operator: Binary,
        left: ExprRef<'a>,
        right: ExprRef<'a>,
    },
    Unary(Unary, ExprRef<'a>),
    Cast(Cast, ExprRef<'a>),
    Ternary {
        condition: ExprRef<'a>,
        then: Option<ExprRef<'a>>,
        otherwise: ExprRef<'a>,
    },
    Instanceof {
        value: ExprRef<'a>,
        class: ExprRef<'a>,
    },
    /// `isset($a, $b)` is `isset($a) && isset($b)`.
    Isset(ExprRef<'a>),
    Empty(ExprRef<'a>),
    Include(Include, ExprRef<'a>),
    Print(ExprRef<'a>),
    Throw(ExprRef<'a>),
    Yield {
        key: Option<ExprRef<'a>>,
        value: Option<ExprRef<'a>>,
    },
    YieldFrom(ExprRef<'a>),
    Closure(&'a Function<'a>),
    Match {
        subject: ExprRef<'a>,
        arms: &'a [Arm<'a>],
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Element<'a> {
    pub key: Option<ExprRef<'a>>,
    pub value: ExprRef<'a>,
    pub by_reference: bool,
    pub spread: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArraySyntax {
    Brackets,
    Array,
    List,
}

#[derive(Clone, Copy, Debug)]
pub struct Arguments<'a> {
    pub list: &'a [Argument<'a>],
    /// `f(...)`
    pub makes_closure: bool,
    /// The line of the opening parenthesis, or zero.
    pub line: u32,
}

impl Arguments<'_> {
    pub const NONE: Arguments<'static> = Arguments { list: &[], makes_closure: false, line: 0 };
}

#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    pub name: Option<&'a [u8]>,
    pub value: ExprRef<'a>,
    pub spread: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Arm<'a> {
    /// Empty for `default`.
    pub conditions: &'a [ExprRef<'a>],
    pub value: ExprRef<'a>,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Magic {
    Line,
    File,
    Dir,
    Class,
    Trait,
    Method,
    Function,
    Property,
    Namespace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Power,
    Concat,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    Identical,
    NotIdentical,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Spaceship,
    And,
    Or,
    Xor,
    Coalesce,
    Pipe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Plus,
    Minus,
    Not,
    BitNot,
    Silence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    Int,
    Float,
    String,
    Bool,
    Array,
    Object,
    Unset,
    Void,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Include {
    Include,
    IncludeOnce,
    Require,
    RequireOnce,
    Eval,
}

impl<'a> Expr<'a> {
    /// Whether this names storage: a variable, an element or a property.
    pub fn is_variable(&self) -> bool {
        use ExprKind::*;
        matches!(self.kind, Variable(_) | DynamicVariable(_) | Index { .. } | Property { .. } | StaticProperty { .. })
    }

    pub fn is_call(&self) -> bool {
        matches!(self.kind, ExprKind::Call { .. } | ExprKind::MethodCall { .. } | ExprKind::StaticCall { .. })
    }

    pub fn as_string(&self) -> Option<&'a [u8]> {
        if let ExprKind::String(text) = self.kind { Some(text) } else { None }
    }
}
