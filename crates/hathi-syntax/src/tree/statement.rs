use super::{AttributeGroups, Class, Constant, ExprRef, Function, Name};

#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub line: u32,
}

pub type Block<'a> = &'a [Stmt<'a>];

#[derive(Clone, Copy, Debug)]
pub enum StmtKind<'a> {
    /// A lone `;`.
    Nothing,
    Block(Block<'a>),
    Expression(ExprRef<'a>),
    /// Also text outside the tags.
    Echo(&'a [ExprRef<'a>]),
    If {
        branches: &'a [(ExprRef<'a>, Block<'a>)],
        otherwise: Option<Block<'a>>,
    },
    While {
        condition: ExprRef<'a>,
        body: Block<'a>,
    },
    DoWhile {
        body: Block<'a>,
        condition: ExprRef<'a>,
    },
    For(&'a For<'a>),
    Foreach(&'a Foreach<'a>),
    Switch {
        subject: ExprRef<'a>,
        cases: &'a [Case<'a>],
    },
    Break(Option<ExprRef<'a>>),
    Continue(Option<ExprRef<'a>>),
    Return(Option<ExprRef<'a>>),
    Goto(&'a [u8]),
    Label(&'a [u8]),
    Try(&'a Try<'a>),
    Global(&'a [ExprRef<'a>]),
    Static(&'a [(&'a [u8], Option<ExprRef<'a>>)]),
    Unset(&'a [ExprRef<'a>]),
    Declare {
        directives: &'a [Constant<'a>],
        body: Option<Block<'a>>,
    },
    Function(&'a Function<'a>),
    Class(&'a Class<'a>),
    Constants {
        attributes: AttributeGroups<'a>,
        constants: &'a [Constant<'a>],
    },
    Namespace {
        name: Option<&'a [u8]>,
        body: Option<Block<'a>>,
    },
    Use(&'a [Import<'a>]),
    /// With the offset of the data that follows.
    HaltCompiler(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct For<'a> {
    pub start: &'a [ExprRef<'a>],
    pub condition: &'a [ExprRef<'a>],
    pub step: &'a [ExprRef<'a>],
    pub body: Block<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Foreach<'a> {
    pub subject: ExprRef<'a>,
    pub key: Option<ExprRef<'a>>,
    pub key_by_reference: bool,
    pub value: ExprRef<'a>,
    pub by_reference: bool,
    pub body: Block<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Case<'a> {
    /// `None` for `default`.
    pub value: Option<ExprRef<'a>>,
    pub ends_in_semicolon: bool,
    pub body: Block<'a>,
    pub line: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Try<'a> {
    pub body: Block<'a>,
    pub catches: &'a [Catch<'a>],
    pub finally: Option<Block<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Catch<'a> {
    pub classes: &'a [Name<'a>],
    pub variable: Option<&'a [u8]>,
    pub body: Block<'a>,
    pub line: u32,
}

/// One name of a `use` statement, with its group's prefix put in front.
#[derive(Clone, Copy, Debug)]
pub struct Import<'a> {
    pub kind: ImportKind,
    pub name: &'a [u8],
    pub alias: Option<&'a [u8]>,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImportKind {
    Class,
    Function,
    Constant,
}
