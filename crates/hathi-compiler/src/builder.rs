//! A body of instructions under construction.

use std::rc::Rc;

use foldhash::HashMap;
use hathi_bytecode::{ClassDecl, Code, ConstId, FunctionDecl, Handler, Label, Local, Op, Temp};
use hathi_heap::{Str, Value};

/// Jumps hold labels made by [`Builder::label`], which [`Builder::finish`] turns into positions.
#[derive(Default)]
pub(crate) struct Builder<'a> {
    ops: Vec<Op>,
    lines: Vec<u32>,
    constants: Vec<Value>,
    positions: Vec<Label>,
    local_ids: HashMap<&'a [u8], Local>,
    pub locals: Vec<&'a [u8]>,
    pub statics: Vec<&'a [u8]>,
    pub handlers: Vec<Handler>,
    pub functions: Vec<Rc<FunctionDecl>>,
    pub classes: Vec<Rc<ClassDecl>>,
    /// The lowest free temporary. They are allocated as a stack, and freed by setting this back.
    top: u32,
    temps: u32,
}

impl<'a> Builder<'a> {
    #[inline]
    pub fn push(&mut self, op: Op, line: u32) {
        self.ops.push(op);
        self.lines.push(line);
    }

    /// The position of the next instruction.
    pub fn here(&self) -> Label {
        Label(self.ops.len() as u32)
    }

    pub fn op_mut(&mut self, position: Label) -> &mut Op {
        &mut self.ops[position.0 as usize]
    }

    pub fn label(&mut self) -> Label {
        self.positions.push(Label(u32::MAX));
        Label(self.positions.len() as u32 - 1)
    }

    /// Puts a label at the next instruction.
    pub fn bind(&mut self, label: Label) {
        self.positions[label.0 as usize] = self.here();
    }

    pub fn bound_label(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    pub fn position(&self, label: Label) -> Label {
        self.positions[label.0 as usize]
    }

    pub fn constant(&mut self, value: Value) -> ConstId {
        self.constants.push(value);
        ConstId(self.constants.len() as u32 - 1)
    }

    pub fn find_local(&self, name: &[u8]) -> Option<Local> {
        self.local_ids.get(name).copied()
    }

    pub fn local(&mut self, name: &'a [u8]) -> Local {
        *self.local_ids.entry(name).or_insert_with(|| {
            self.locals.push(name);
            Local(self.locals.len() as u32 - 1)
        })
    }

    /// The lowest free temporary, which stays free.
    #[inline]
    pub fn top(&mut self) -> Temp {
        self.temps = self.temps.max(self.top + 1);
        Temp(self.top)
    }

    /// Makes `temp` the lowest free temporary.
    #[inline]
    pub fn set_top(&mut self, temp: Temp) {
        self.top = temp.0;
        self.temps = self.temps.max(self.top);
    }

    pub fn temp(&mut self) -> Temp {
        let temp = self.top();
        self.top += 1;
        temp
    }

    /// For an abstract function, which keeps only its parameters' names.
    pub fn without_instructions(self) -> Self {
        Self { locals: self.locals, ..Self::default() }
    }

    /// Leaves the builder empty, with its buffers.
    pub fn finish(&mut self, string: impl Fn(&[u8]) -> Str) -> Code {
        for op in &mut self.ops {
            if let Op::Jump { target }
            | Op::JumpIf { target, .. }
            | Op::JumpIfNull { target, .. }
            | Op::JumpCompare { target, .. }
            | Op::JumpUnlessAsserting { target }
            | Op::JumpIfPassed { target, .. }
            | Op::BindStatic { target, .. }
            | Op::IterNext { body: target, .. } = op
            {
                *target = self.positions[target.0 as usize];
            }
        }
        self.positions.clear();
        self.local_ids.clear();
        self.top = 0;
        Code {
            ops: moved(&mut self.ops),
            lines: moved(&mut self.lines),
            constants: moved(&mut self.constants),
            locals: self.locals.drain(..).map(&string).collect(),
            spare_locals: 0,
            temps: std::mem::take(&mut self.temps),
            handlers: moved(&mut self.handlers),
            statics: self.statics.drain(..).map(&string).collect(),
            functions: moved(&mut self.functions),
            classes: moved(&mut self.classes),
        }
    }
}

fn moved<T>(buffer: &mut Vec<T>) -> Box<[T]> {
    let mut exact = Vec::with_capacity(buffer.len());
    exact.append(buffer);
    exact.into()
}
