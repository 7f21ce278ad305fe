//! Functions, classes and their parts.

mod attribute;
mod class;
mod constant;
mod function;
mod initializer;
mod method;
mod parameter;
mod property;
mod types;

use hathi_bytecode::{Modifiers, Source};
use hathi_syntax::tree::{self, DocComment};

pub(crate) use attribute::Target;
pub(crate) use class::ClassContext;
pub(crate) use initializer::Context;
pub(crate) use types::{mask_of, value_name};

use crate::compiler::Compiler;

/// The modifiers as written.
fn written_modifiers(written: tree::Modifiers) -> Modifiers {
    macro_rules! same {
        ($($name:ident)*) => {
            Modifiers::empty() $(| if written.contains(tree::Modifiers::$name) { Modifiers::$name } else { Modifiers::empty() })*
        };
    }
    same!(PUBLIC PROTECTED PRIVATE PUBLIC_SET PROTECTED_SET PRIVATE_SET STATIC ABSTRACT FINAL READONLY)
}

/// A member's modifiers, with `public` where no visibility is written.
fn member_modifiers(written: tree::Modifiers) -> Modifiers {
    written_modifiers(if written.intersects(tree::Modifiers::VISIBILITY) {
        written
    } else {
        written | tree::Modifiers::PUBLIC
    })
}

impl Compiler<'_> {
    pub fn source(&self, first_line: u32, last_line: u32, doc_comment: DocComment) -> Source {
        Source {
            file: self.options.file.clone(),
            first_line,
            last_line,
            doc_comment: doc_comment.map(hathi_heap::Str::new),
        }
    }
}
