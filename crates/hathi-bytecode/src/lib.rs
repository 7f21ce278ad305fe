//! The instruction set, and the declarations that the compiler hands to the VM.
//!
//! A frame's registers are its [`Local`]s (parameters first) followed by its [`Temp`]s. The rules:
//!
//! 1. A temporary is defined once and then consumed exactly once on every path, by an
//!    [`Operand::Temp`]; [`Operand::Peek`] reads it in between. Where paths merge, the same
//!    temporaries are live. None is live at a return. [`Liveness`] checks this, and tells the VM
//!    what to release when it unwinds.
//! 2. An instruction consumes its temporaries even when it throws, and defines its result only when it
//!    does not. The result may reuse a register that the instruction consumes.
//! 3. A temporary holds a PHP reference only where an instruction says so.
//! 4. A callee's frame overlaps its caller's temporaries. An `Init…` instruction fills [`FRAME_HEADER`]
//!    temporaries from `callee` on, the arguments are computed into those that follow, and at the
//!    [`Op::Call`] nothing above them is live. So temporaries are allocated as a stack.
//!
//! The instructions are general; the VM specialises them as they run. The compiler's part in speed
//! is to emit few: results go straight to a [`Dst::Local`] or [`Dst::Discard`], conditions use
//! [`Op::JumpCompare`], and loops test at the bottom.

mod attribute_targets;
mod code;
mod declarations;
mod instruction;
mod liveness;
mod operand;
mod types;

pub use attribute_targets::*;
pub use code::*;
pub use declarations::*;
pub use hathi_ops::BinaryOp;
pub use instruction::*;
pub use liveness::*;
pub use operand::*;
pub use types::*;
