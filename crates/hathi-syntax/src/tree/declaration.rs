use super::{Arguments, Block, ExprRef, Name};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modifiers: u16 {
        const PUBLIC = 1;
        const PROTECTED = 1 << 1;
        const PRIVATE = 1 << 2;
        const PUBLIC_SET = 1 << 3;
        const PROTECTED_SET = 1 << 4;
        const PRIVATE_SET = 1 << 5;
        const STATIC = 1 << 6;
        const ABSTRACT = 1 << 7;
        const FINAL = 1 << 8;
        const READONLY = 1 << 9;
    }
}

impl Modifiers {
    pub const VISIBILITY: Self = Self::PUBLIC.union(Self::PROTECTED).union(Self::PRIVATE);
    pub const SET_VISIBILITY: Self = Self::PUBLIC_SET.union(Self::PROTECTED_SET).union(Self::PRIVATE_SET);
}

pub type AttributeGroups<'a> = &'a [&'a [Attribute<'a>]];
pub type DocComment<'a> = Option<&'a [u8]>;

#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    pub name: Name<'a>,
    pub arguments: Option<&'a Arguments<'a>>,
    pub line: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Type<'a> {
    /// Built-in types too.
    Named(Name<'a>),
    Nullable(Name<'a>),
    Union(&'a [Type<'a>]),
    Intersection(&'a [Name<'a>]),
}

/// A function, method, closure or property hook.
#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    /// Empty for a closure.
    pub name: &'a [u8],
    pub attributes: AttributeGroups<'a>,
    pub doc_comment: DocComment<'a>,
    pub modifiers: Modifiers,
    pub returns_reference: bool,
    /// `None` for a hook without parentheses.
    pub parameters: Option<&'a [Parameter<'a>]>,
    pub captures: &'a [Capture<'a>],
    pub return_type: Option<Type<'a>>,
    pub body: Body<'a>,
    pub is_generator: bool,
    pub line: u32,
    pub end_line: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Body<'a> {
    None,
    Block(Block<'a>),
    /// After `=>`.
    Expression(ExprRef<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    pub name: &'a [u8],
    pub attributes: AttributeGroups<'a>,
    pub doc_comment: DocComment<'a>,
    pub modifiers: Modifiers,
    pub ty: Option<Type<'a>>,
    pub by_reference: bool,
    pub variadic: bool,
    pub default: Option<ExprRef<'a>>,
    pub hooks: Option<&'a [Function<'a>]>,
    pub line: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Capture<'a> {
    pub name: &'a [u8],
    pub by_reference: bool,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassKind {
    Class,
    Interface,
    Trait,
    Enum,
}

#[derive(Clone, Copy, Debug)]
pub struct Class<'a> {
    pub kind: ClassKind,
    /// `None` for an anonymous class.
    pub name: Option<&'a [u8]>,
    pub attributes: AttributeGroups<'a>,
    pub doc_comment: DocComment<'a>,
    pub modifiers: Modifiers,
    pub parent: Option<Name<'a>>,
    /// What a class implements, or an interface extends.
    pub interfaces: &'a [Name<'a>],
    pub backing_type: Option<Type<'a>>,
    pub members: &'a [Member<'a>],
    pub line: u32,
    pub end_line: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Member<'a> {
    Method(&'a Function<'a>),
    Properties(&'a Group<'a, Property<'a>>),
    Constants(&'a Group<'a, Constant<'a>>),
    Case(&'a EnumCase<'a>),
    Traits { names: &'a [Name<'a>], rules: &'a [TraitRule<'a>], line: u32 },
}

/// Properties or constants that share one declaration.
#[derive(Clone, Copy, Debug)]
pub struct Group<'a, T> {
    pub attributes: AttributeGroups<'a>,
    pub modifiers: Modifiers,
    pub ty: Option<Type<'a>>,
    pub items: &'a [T],
}

#[derive(Clone, Copy, Debug)]
pub struct Property<'a> {
    pub name: &'a [u8],
    pub doc_comment: DocComment<'a>,
    pub default: Option<ExprRef<'a>>,
    pub hooks: Option<&'a [Function<'a>]>,
    pub line: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Constant<'a> {
    pub name: &'a [u8],
    pub doc_comment: DocComment<'a>,
    pub value: ExprRef<'a>,
    pub line: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct EnumCase<'a> {
    pub name: &'a [u8],
    pub attributes: AttributeGroups<'a>,
    pub doc_comment: DocComment<'a>,
    pub value: Option<ExprRef<'a>>,
    pub line: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum TraitRule<'a> {
    Alias { class: Option<Name<'a>>, method: &'a [u8], modifiers: Modifiers, alias: Option<&'a [u8]> },
    Precedence { class: Name<'a>, method: &'a [u8], instead_of: &'a [Name<'a>] },
}
