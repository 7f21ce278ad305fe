//! The `T_*` constants, from the lexer's own table.

use hathi_syntax::Kind;
use hathi_vm::builtin::{ConstantDef, Exports, Literal};

const fn constant(name: &'static str, kind: Kind) -> ConstantDef {
    ConstantDef::new(name, Literal::Int(kind as i64), None)
}

const CONSTANTS: [ConstantDef; Kind::NAMED.len() + 1] = {
    let mut constants = [const { constant("T_PAAMAYIM_NEKUDOTAYIM", Kind::DoubleColon) }; _];
    let mut index = 0;
    while index < Kind::NAMED.len() {
        constants[index] = constant(Kind::NAMED[index].0, Kind::NAMED[index].1);
        index += 1;
    }
    constants
};

pub(crate) const EXPORTS: Exports = Exports { functions: &[], classes: &[], constants: &CONSTANTS, settings: &[] };

/// The name of the constant with this value.
pub(crate) fn name_of(id: i64) -> Option<&'static str> {
    let index = usize::try_from(id.checked_sub(Kind::NAMED[0].1 as i64)?).ok()?;
    Some(Kind::NAMED.get(index)?.0)
}
