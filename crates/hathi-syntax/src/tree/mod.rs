//! The syntax tree. Nodes are `Copy` and live in an arena; names and plain strings are slices of the source.

mod declaration;
mod expression;
mod statement;

pub use declaration::*;
pub use expression::*;
pub use statement::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name<'a> {
    /// Without a leading `\` or `namespace\`.
    pub text: &'a [u8],
    pub kind: NameKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Unqualified,
    Qualified,
    FullyQualified,
    /// `namespace\name`
    Relative,
}
