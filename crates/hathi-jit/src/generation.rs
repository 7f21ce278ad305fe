//! Compiled code, and all that it points at.
//!
//! Code is not freed piece by piece, since any piece may be running, in any fiber. It belongs to a *generation*. When that
//! outgrows its cap the VM forgets all of its code and starts another, and the old one goes once none of it runs.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use hathi_heap::Str;
use hathi_vm::tier::{Code, Start};
use hathi_vm::{Function, FunctionRef};

use crate::deopt::Exit;
use crate::pages::Pages;
use crate::report::Reports;
use crate::runtime::fields::FieldTable;
use crate::runtime::{ClassTable, Dummy, Question};

pub struct Generation {
    pub epoch: u32,
    pages: RefCell<Pages>,
    kept: RefCell<Vec<Box<dyn Any>>>,
    tables: RefCell<HashMap<Question, Box<ClassTable>>>,
    field_tables: RefCell<HashMap<Str, Box<FieldTable>>>,
    /// How often each start has been compiled.
    versions: RefCell<HashMap<(*const Function, Start), u8>>,
    functions: RefCell<HashMap<*const Function, FunctionRef>>,
    dummy: Dummy,
    bytes: Cell<usize>,
}

/// One compilation of a function, from one start.
pub struct Unit {
    pub function: FunctionRef,
    pub start: Start,
    pub epoch: u32,
    /// How many came before it.
    pub version: u8,
    pub reports: Reports,
    pub translation: OnceCell<Translation>,
    /// How often a guard has failed, or code was reached that was left out.
    pub failures: Cell<u32>,
}

/// What translating a unit leaves besides its code.
pub struct Translation {
    pub exits: Box<[Exit]>,
    /// The bytes of stack that its frames take.
    pub reach: u32,
    /// How many bytecode instructions it has, with those that are inlined.
    pub size: u32,
    /// For `--explain-jit`.
    pub remarks: Vec<String>,
}

impl Unit {
    /// The version that leaves nothing out, and that is not compiled again.
    pub const LAST_VERSION: u8 = 9;

    pub fn translation(&self) -> &Translation {
        self.translation.get().expect("only a translated unit has code")
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", crate::report::Named(&self.function))?;
        match self.start {
            Start::Call => Ok(()),
            Start::At(label) => write!(f, " from line {}", self.function.decl.code.lines[label.0 as usize]),
        }
    }
}

impl Generation {
    pub fn new(epoch: u32) -> Rc<Generation> {
        let (pages, kept, tables, field_tables, versions, functions, bytes) = Default::default();
        Rc::new(Generation {
            epoch,
            pages,
            kept,
            tables,
            field_tables,
            versions,
            functions,
            dummy: Dummy::new(),
            bytes,
        })
    }

    /// Roughly, all the memory that it holds.
    pub fn bytes(&self) -> usize {
        self.bytes.get()
    }

    pub fn charge(&self, bytes: usize) {
        self.bytes.set(self.bytes.get() + bytes);
    }

    pub fn new_unit(&self, function: &FunctionRef, start: Start, reports: Reports) -> Rc<Unit> {
        let mut versions = self.versions.borrow_mut();
        let version = *versions
            .entry((Rc::as_ptr(function), start))
            .and_modify(|version| *version = version.saturating_add(1))
            .or_default();
        let (translation, failures) = Default::default();
        let unit = Rc::new(Unit {
            function: function.clone(),
            start,
            epoch: self.epoch,
            version,
            reports,
            translation,
            failures,
        });
        self.charge(size_of::<Unit>());
        self.keep(unit.clone());
        unit
    }

    /// Keeps something for as long as the code, and gives its address.
    pub fn keep<T: Any>(&self, kept: T) -> *const T {
        let kept = Box::new(kept);
        let address = &raw const *kept;
        self.charge(size_of::<T>() + size_of::<Box<dyn Any>>());
        self.kept.borrow_mut().push(kept);
        address
    }

    /// The same for a function, which may be an `eval`'s that nothing else keeps.
    pub fn keep_function(&self, function: &FunctionRef) -> *const Function {
        const BYTES_PER_OP: usize = 200;
        if self.functions.borrow_mut().insert(Rc::as_ptr(function), function.clone()).is_none() {
            self.charge(function.decl.code.ops.len() * BYTES_PER_OP);
        }
        Rc::as_ptr(function)
    }

    pub fn dummy(&self) -> *const Dummy {
        &self.dummy
    }

    /// The one table for this question.
    pub fn table(&self, question: Question) -> *const ClassTable {
        let mut tables = self.tables.borrow_mut();
        let table = tables.entry(question.clone()).or_insert_with(|| {
            self.charge(size_of::<ClassTable>());
            ClassTable::new(question)
        });
        &raw const **table
    }

    /// The one table for this key.
    pub fn field_table(&self, key: &Str) -> *const FieldTable {
        let mut tables = self.field_tables.borrow_mut();
        let table = tables.entry(key.clone()).or_insert_with(|| {
            self.charge(size_of::<FieldTable>());
            FieldTable::new(key.clone())
        });
        &raw const **table
    }

    pub fn place(&self, machine_code: &[u8]) -> Option<Code> {
        self.charge(machine_code.len());
        // SAFETY: every unit is compiled to this signature.
        self.pages
            .borrow_mut()
            .place(machine_code)
            .map(|start| unsafe { std::mem::transmute::<*const u8, Code>(start) })
    }
}
