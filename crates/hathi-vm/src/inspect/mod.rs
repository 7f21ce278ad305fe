//! What tools see of a running program: its stacks, its roots, and what each cell holds, all by name.
//!
//! Nothing here runs PHP code, or makes or frees a cell.

mod frames;
mod holdings;
mod roots;

pub use frames::{FrameView, StackView, Variable};
pub use holdings::{Label, Visitor};
pub use roots::RootKind;
