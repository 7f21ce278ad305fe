//! What a function needs in order to run, made at its first call.

use std::cell::OnceCell;
use std::rc::Rc;

use hathi_bytecode::{Dst, Effect, Label};
use hathi_heap::Str;

use super::Instruction;
use crate::{Function, FunctionRef, Table, TypeCheck};

pub(crate) struct Prepared {
    instructions: Box<[Instruction]>,
    pub parameters: Box<[PreparedParameter]>,
    pub returns: Option<TypeCheck>,
    /// Its closures, in its scope.
    inner: Box<[OnceCell<FunctionRef>]>,
    locals: OnceCell<Box<Table<usize>>>,
}

pub(crate) struct PreparedParameter {
    pub check: Option<TypeCheck>,
}

impl Prepared {
    #[cold]
    pub fn new(function: &Function) -> Prepared {
        let decl = &function.decl;
        let check = |ty: &Option<hathi_bytecode::Type>| ty.clone().map(|ty| TypeCheck::new(ty, function.scope));
        let twin = |op: &hathi_bytecode::Op| {
            let mut dst = Dst::Discard;
            op.effects(&mut |effect| {
                if let Effect::Writes(written) = effect {
                    dst = written
                }
            });
            Instruction { dst }
        };
        Prepared {
            instructions: decl.code.ops.iter().map(twin).collect(),
            parameters: decl
                .parameters
                .iter()
                .map(|parameter| PreparedParameter { check: check(&parameter.ty) })
                .collect(),
            returns: check(&decl.return_type),
            inner: decl.code.functions.iter().map(|_| OnceCell::new()).collect(),
            locals: OnceCell::new(),
        }
    }

    #[inline]
    pub fn start(&self) -> *mut Instruction {
        self.instructions.as_ptr().cast_mut()
    }

    #[inline]
    pub fn at(&self, label: Label) -> *mut Instruction {
        self.start().wrapping_add(label.0 as usize)
    }

    #[inline]
    pub fn label_of(&self, instruction: *const Instruction) -> Label {
        Label(((instruction.addr() - self.start().addr()) / size_of::<Instruction>()) as u32)
    }

    pub fn dst(&self, label: Label) -> Dst {
        self.instructions[label.0 as usize].dst
    }
}

impl Function {
    /// One of its closures.
    pub(crate) fn inner(&self, index: u32) -> &FunctionRef {
        let decl = &self.decl.code.functions[index as usize];
        self.prepared().inner[index as usize].get_or_init(|| Rc::new(Function::new(decl.clone(), self.scope)))
    }

    /// The register of the variable with this name, if its code has one.
    pub(crate) fn local_named(&self, name: &Str) -> Option<usize> {
        const FEW: usize = 16;
        let names = &self.decl.code.locals;
        if names.len() <= FEW {
            return names.iter().position(|local| local == name);
        }
        let index = || {
            let mut table = Table::default();
            names.iter().enumerate().for_each(|(register, name)| drop(table.insert(name.clone(), register)));
            Box::new(table)
        };
        self.prepared().locals.get_or_init(index).get_str(name).copied()
    }
}
