//! The interpreter's own form of an instruction.

use hathi_bytecode::Dst;

pub(crate) struct Instruction {
    pub dst: Dst,
}
