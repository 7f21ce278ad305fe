//! What a function needs in order to run, made at its first call.
#![allow(unsafe_code)]

use std::any::Any;
use std::cell::{OnceCell, RefCell, UnsafeCell};
use std::mem::MaybeUninit;
use std::rc::Rc;

use hathi_bytecode::{ConstId, Dst, Initializer, Label, Op, Parameter, Type, TypeMask};
use hathi_heap::{Str, Value};

use super::instruction::{Instruction, Src};
use crate::builtin::Native;
use crate::frame::{HEADER_BYTES, VALUE_BYTES};
use crate::type_check::Tags;
use crate::{Function, FunctionRef, Table, TypeCheck};

#[repr(C)]
pub(crate) struct Prepared {
    /// The twins, followed by uncounted copies of the constants.
    instructions: Box<[UnsafeCell<MaybeUninit<Instruction>>]>,
    /// The fewest arguments of a plain call, and how many more it may have. No call is plain if the function warns.
    least: u32,
    optional: u32,
    pub locals: u32,
    pub frame_bytes: u32,
    pub has_captures: bool,
    /// A call to this built-in is not plain if its result is discarded.
    pub must_be_used: bool,
    pub native: Option<Native>,
    pub parameters: Box<[PreparedParameter]>,
    pub returns: Option<TypeCheck>,
    dsts: Box<[Dst]>,
    /// What twins point at.
    sites: RefCell<Vec<Box<dyn Any>>>,
    /// Its closures, in its scope.
    inner: Box<[OnceCell<FunctionRef>]>,
    names: OnceCell<Box<Table<usize>>>,
}

#[repr(C)]
pub(crate) struct PreparedParameter {
    /// The tags of arguments that need no further look.
    pub tags: Tags,
    pub by_reference: bool,
    /// What it is when no argument is passed: undefined if code has to compute that.
    pub default: Value,
    pub check: Option<TypeCheck>,
}

/// What the quickest calls need of a function, in one place: those that pass each of its few parameters.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    /// Zero if no call is that quick.
    pub parameters_plus_one: u32,
    pub frame_bytes: u32,
    pub locals: u32,
    pub tags: [Tags; Entry::MOST_PARAMETERS],
    pub start: *mut Instruction,
    /// Null for a parameter that is untyped or by reference.
    pub checks: [*const TypeCheck; Entry::MOST_PARAMETERS],
}

impl Entry {
    pub const MOST_PARAMETERS: usize = 3;
    /// Locals are made undefined this many at a time, so a frame needs this many spare registers.
    pub const SLACK: usize = 4;
    pub const NONE: Entry = Entry {
        parameters_plus_one: 0,
        frame_bytes: 0,
        locals: 0,
        tags: [Tags::from_bits(0); Entry::MOST_PARAMETERS],
        start: std::ptr::null_mut(),
        checks: [std::ptr::null(); Entry::MOST_PARAMETERS],
    };
}

impl Prepared {
    pub(super) fn entry(&self) -> Entry {
        let count = self.parameters.len();
        if count > Entry::MOST_PARAMETERS || !self.takes_plainly(count) || self.has_captures || self.native.is_some() {
            return Entry::NONE;
        }
        let frame_bytes = self.frame_bytes + (Entry::SLACK * VALUE_BYTES) as u32;
        let mut entry = Entry {
            parameters_plus_one: count as u32 + 1,
            frame_bytes,
            locals: self.locals,
            start: self.start(),
            ..Entry::NONE
        };
        for (index, parameter) in self.parameters.iter().enumerate() {
            entry.tags[index] = parameter.tags;
            entry.checks[index] = parameter
                .check
                .as_ref()
                .filter(|_| !parameter.by_reference)
                .map_or(std::ptr::null(), std::ptr::from_ref);
        }
        entry
    }

    #[cold]
    pub fn new(function: &Function) -> Prepared {
        let (decl, code) = (&function.decl, &function.decl.code);
        let check = |ty: &Option<Type>| ty.clone().map(|ty| TypeCheck::new(ty, function.scope));
        let prepare = |parameter: &Parameter| {
            let tags = match (&parameter.ty, parameter.by_reference) {
                (None, true) => Tags::REFERENCE,
                (Some(_), true) => Tags::default(),
                (ty, false) => Tags::of(ty.as_ref().map_or(TypeMask::MIXED, |ty| ty.mask)),
            };
            let default = match &parameter.default {
                Some(Initializer::Value(value)) => value.clone(),
                _ if parameter.is_variadic => hathi_heap::Array::new().into(),
                _ => Value::UNDEF,
            };
            PreparedParameter { tags, by_reference: parameter.by_reference, default, check: check(&parameter.ty) }
        };
        let dsts: Box<[Dst]> = code.ops.iter().map(Op::result).collect();
        let twins = dsts.iter().map(|&dst| MaybeUninit::new(Instruction::UNSEEN.storing(dst, code.locals.len())));
        let spare = (code.constants.len() * VALUE_BYTES).div_ceil(size_of::<Instruction>());
        let is_builtin = function.builtin.is_some();
        let is_plain =
            !(if is_builtin { function.is_deprecated() } else { function.is_marked() }) && !function.is_abstract();
        let most =
            function.builtin.map_or(function.fixed_parameters(), |def| def.most_arguments().min(MOST_PLAIN_ARGUMENTS));
        let prepared = Prepared {
            instructions: twins.chain(std::iter::repeat_n(MaybeUninit::uninit(), spare)).map(UnsafeCell::new).collect(),
            least: if is_plain { function.required_parameters() as u32 } else { u32::MAX },
            optional: if is_plain { most.saturating_sub(function.required_parameters()) as u32 } else { 0 },
            locals: code.locals.len() as u32,
            frame_bytes: (HEADER_BYTES + (code.locals.len() + code.temps as usize) * VALUE_BYTES) as u32,
            must_be_used: function.must_be_used(),
            has_captures: !decl.captures.is_empty(),
            native: function.builtin.and_then(|def| def.native),
            parameters: decl.parameters.iter().map(prepare).collect(),
            returns: check(&decl.return_type),
            dsts,
            sites: RefCell::default(),
            inner: code.functions.iter().map(|_| OnceCell::new()).collect(),
            names: OnceCell::new(),
        };
        // SAFETY: the spare twins have room for the constants, which the declaration keeps alive.
        unsafe {
            prepared
                .at(Label(code.ops.len() as u32))
                .cast::<Value>()
                .copy_from_nonoverlapping(code.constants.as_ptr(), code.constants.len())
        };
        for (twin, handler) in function.tier.find_points(&code.ops, prepared.start()) {
            // SAFETY: nothing else sees the twins yet.
            unsafe { (*twin).handler = handler };
        }
        function.entry.set(prepared.entry());
        prepared
    }

    /// Whether a call with this many positional arguments needs nothing but registers.
    #[inline(always)]
    pub fn takes_plainly(&self, arguments: usize) -> bool {
        (arguments as u32).wrapping_sub(self.least) <= self.optional
    }

    #[inline(always)]
    pub fn start(&self) -> *mut Instruction {
        self.instructions.as_ptr().cast::<Instruction>().cast_mut()
    }

    #[inline]
    pub fn at(&self, label: Label) -> *mut Instruction {
        self.start().wrapping_add(label.0 as usize)
    }

    #[inline]
    pub fn label_of(&self, instruction: *const Instruction) -> Label {
        Label(((instruction.addr() - self.start().addr()) / size_of::<Instruction>()) as u32)
    }

    #[inline]
    pub fn dst(&self, label: Label) -> Dst {
        self.dsts[label.0 as usize]
    }

    /// A constant as the instruction at `label` reaches it.
    pub(super) fn constant(&self, label: Label, constant: ConstId) -> Src {
        Src::constant(
            (self.dsts.len() - label.0 as usize) * size_of::<Instruction>() + constant.0 as usize * VALUE_BYTES,
        )
    }

    pub(super) fn rewrite(&self, label: Label, twin: Instruction) {
        // SAFETY: handlers copy fields out of a twin, and hold no reference to it across a call.
        unsafe { self.instructions[label.0 as usize].get().write(MaybeUninit::new(twin)) }
    }

    /// Makes a twin one that has not run yet.
    pub(super) fn reset(&self, label: Label) {
        self.rewrite(label, Instruction::UNSEEN.storing(self.dst(label), self.locals as usize));
    }

    /// Keeps something for as long as the twins that point at it.
    pub(super) fn keep<T: Any>(&self, site: T) -> super::instruction::Word {
        let site = Box::new(site);
        let address = super::instruction::Word::pointing_at(&*site);
        self.sites.borrow_mut().push(site);
        address
    }
}

/// The most arguments of a plain call to a built-in.
pub const MOST_PLAIN_ARGUMENTS: usize = 8;

impl Function {
    /// One of its closures.
    pub fn inner(&self, index: u32) -> &FunctionRef {
        let decl = &self.decl.code.functions[index as usize];
        self.prepared().inner[index as usize].get_or_init(|| Rc::new(Function::new(decl.clone(), self.scope)))
    }

    /// The register of the variable with this name, if its code has one.
    pub(crate) fn local_named(&self, name: &Str) -> Option<usize> {
        const FEW: usize = 16;
        let names = self.decl.code.named_locals();
        if names.len() <= FEW {
            return names.iter().position(|local| local == name);
        }
        let index = || {
            let mut table = Table::default();
            for (register, name) in names.iter().enumerate() {
                table.insert(name.clone(), register);
            }
            Box::new(table)
        };
        self.prepared().names.get_or_init(index).get_str(name).copied()
    }
}
