//! What tools see of a running program.

use hathi_heap::survey::Node;

impl crate::Vm {
    /// The memory of the running stack.
    pub fn stack_block(&self) -> Option<Node> {
        self.stack.block().map(Node::of_block)
    }
}
