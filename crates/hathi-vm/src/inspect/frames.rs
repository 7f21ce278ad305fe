//! Stacks, frames and variables.

use std::fmt;

use hathi_bytecode::{Dst, Holds, Op, Operand, Root};
use hathi_heap::survey::Node;
use hathi_heap::{Array, Object, Str, Value};

use crate::classes::{Fiber, Generator};
use crate::frame::{Frame, FrameFlags, HEADER_BYTES, VALUE_BYTES};
use crate::stack::{FrameId, Stack};
use crate::{Function, Vm};

#[derive(Clone, Copy)]
pub struct StackView<'a>(&'a Stack);

#[derive(Clone, Copy)]
pub struct FrameView<'a> {
    stack: &'a Stack,
    id: FrameId,
}

/// How a frame holds a value.
#[derive(Clone, Copy)]
pub enum Variable<'a> {
    Named(&'a Str),
    This,
    /// A built-in's, counted from one.
    Argument(usize),
    /// The array of the variables that the code does not name.
    Table,
    /// Something that no program can name.
    Hidden(&'static str),
}

impl fmt::Display for Variable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Variable::Named(name) => write!(f, "${name}"),
            Variable::This => f.write_str("$this"),
            Variable::Argument(number) => write!(f, "argument {number}"),
            Variable::Table => f.write_str("variables"),
            Variable::Hidden(what) => f.write_str(what),
        }
    }
}

impl<'a> StackView<'a> {
    /// Innermost first.
    pub fn frames(self) -> impl Iterator<Item = FrameView<'a>> {
        self.0.ids().map(move |id| FrameView { stack: self.0, id })
    }

    pub fn block(self) -> Option<Node> {
        self.0.block().map(Node::of_block)
    }

    /// The bytes up to the end of the innermost frame, and the bytes that there is room for.
    pub fn used_and_capacity(self) -> (usize, usize) {
        let used = self.frames().next().zip(self.0.block()).map(|(top, block)| {
            self.0.pointer(top.id).addr() - block.as_ptr().addr() + HEADER_BYTES + top.frame().registers() * VALUE_BYTES
        });
        (used.unwrap_or(0), self.0.block().map_or(0, |block| block.size()))
    }
}

impl<'a> FrameView<'a> {
    fn frame(self) -> &'a Frame {
        self.stack.at(self.id)
    }

    pub fn function(self) -> &'a Function {
        self.frame().function()
    }

    pub fn is_script(self) -> bool {
        self.frame().is_script()
    }

    /// The running file and line, unless this is a built-in.
    pub fn location(self) -> Option<(&'a Str, u32)> {
        self.frame().is_user_code().then(|| (&self.function().decl.source.file, self.frame().line()))
    }

    /// Which of its function's instructions the frame is at.
    pub fn instruction(self) -> Option<u32> {
        self.frame().is_user_code().then(|| self.frame().label().0)
    }

    /// Shows every value that the frame owns, and its undefined variables.
    pub fn for_each_value(self, visit: &mut dyn FnMut(Variable<'_>, &Value)) {
        let (stack, id, frame) = (self.stack, self.id, self.frame());
        for_each_in_header(frame, Variable::This, visit);
        if frame.flags.contains(FrameFlags::GENERATOR) {
            stack.owners(id).iter().for_each(|owner| visit(Variable::Hidden("generator"), owner));
        }
        if !frame.is_user_code() {
            return (0..frame.arguments.into())
                .for_each(|at| visit(Variable::Argument(at + 1), stack.register(id, at)));
        }
        let code = &self.function().decl.code;
        for register in 0..code.locals.len() {
            let variable =
                code.named_locals().get(register).map_or(Variable::Hidden("further arguments"), Variable::Named);
            visit(variable, stack.register(id, register));
        }
        for (temp, holds) in self.function().liveness().each_during(frame.label()) {
            let (register, temporary) = (stack.temp_register(id, temp), Variable::Hidden("temporary"));
            match holds {
                Holds::Callee => for_each_in_header(stack.at(id.at_register(register)), temporary, visit),
                Holds::Value | Holds::Silence => visit(temporary, stack.register(id, register)),
            }
        }
    }

    /// Whether the frame is making a call whose result it does not use.
    pub fn discards_result(self) -> bool {
        self.frame().is_user_code() && matches!(self.frame().op(), Op::Call { dst: Dst::Discard, .. })
    }

    /// The variable that the frame is passing as the only argument of its call, as it is stored.
    pub fn passed_variable(self) -> Option<&'a Value> {
        let before = self.function().decl.code.ops.get(self.instruction()?.checked_sub(1)? as usize)?;
        let local = match before {
            Op::Copy { src: Operand::Local(local), .. } => local,
            Op::Argument { place, .. } if place.steps.is_empty() => match &place.root {
                Root::Local(local) => local,
                _ => return None,
            },
            _ => return None,
        };
        Some(self.stack.register(self.id, local.0 as usize))
    }
}

/// The name as traces show it, without brackets. A script's is `{main}`.
impl fmt::Display for FrameView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_script() { f.write_str("{main}") } else { self.function().fmt(f) }
    }
}

fn for_each_in_header(header: &Frame, this: Variable<'_>, visit: &mut dyn FnMut(Variable<'_>, &Value)) {
    header.this().inspect(|object| visit(this, &object.as_value()));
    header.closure().inspect(|closure| visit(Variable::Hidden("closure"), &closure.as_value()));
    if let Some(extras) = header.extras() {
        let arrays: [(_, &Array); 2] =
            [(Variable::Hidden("further arguments"), &extras.surplus), (Variable::Table, &extras.variables)];
        arrays.iter().filter(|(_, array)| !array.is_static()).for_each(|(name, array)| visit(*name, &array.as_value()));
    }
}

pub(super) fn has_state<T: 'static>(object: &Object) -> bool {
    object.class_id().layout().native.is_some_and(|native| native.is::<T>())
}

impl Vm {
    pub fn main_stack(&self) -> StackView<'_> {
        StackView(self.fibers.resumers().next_back().unwrap_or(&self.stack))
    }

    /// The frames of the running fiber and of those that resumed it, innermost first.
    pub fn running_frames(&self) -> impl Iterator<Item = FrameView<'_>> {
        std::iter::once(&self.stack).chain(self.fibers.resumers()).flat_map(|stack| StackView(stack).frames())
    }

    /// Reads the stack of a generator, or of a fiber that has started and not ended.
    pub fn with_stack_of<T>(&self, object: &Object, read: impl FnOnce(StackView<'_>) -> T) -> Option<T> {
        if has_state::<Fiber>(object) {
            return self.with_fiber_stack(object, |stack| read(StackView(stack)));
        }
        has_state::<Generator>(object).then(|| read(StackView(&object.state::<Generator>().stack)))
    }

    /// Every live `Fiber`, in order of id.
    pub fn all_fibers(&self) -> Vec<Object> {
        Object::all_where(has_state::<Fiber>)
    }
}
