//! Escape analysis.
//!
//! Each new object, array literal or closure starts *removed*: it is only a list of values in the translation's state, with a count
//! that is known as the code is made. It is allocated at the moment that it *escapes*, on just the paths where it does. If its
//! count reaches zero first, it never exists. An exit describes the cells that are removed there, and makes them if it is taken.
//!
//! A removed object still takes an id, so that ids are the same as in the interpreter.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder};
use hathi_heap::machine::{self, COUNT, Form, OBJECT_SLOTS, SLOT_BYTES};
use hathi_heap::{Tag, Template};
use hathi_vm::Function;

use super::Translator;
use super::state::{Position, State};
use super::value::{Hold, Payload, Val, tags};
use crate::deopt::Removed;
use crate::report::Named;
use crate::runtime::calls::{ClosureSite, make_closure};

/// The most slots of a cell that is removed.
pub const MOST_FIELDS: usize = 24;

#[derive(Clone)]
pub struct Cell {
    pub kind: Removed,
    /// How many of the values that name it are owned.
    pub holders: u32,
    /// An object's id, or nothing, and then the slots.
    pub fields: Vec<Val>,
    /// Which of the unit's allocations it is.
    pub origin: usize,
}

/// Why a cell has to exist.
#[derive(Clone, Copy)]
pub enum Escape {
    Stored,
    Returned,
    /// To a call that is not inlined, or in a register while that runs.
    Call(Option<&'static Function>),
    Operation,
    Merge,
    Loop,
}

/// One `new` or array literal of the unit.
pub struct Allocation {
    pub what: String,
    pub line: u32,
    pub escape: Option<(Escape, u32)>,
}

impl Allocation {
    pub fn describe(&self) -> String {
        let Allocation { what, line, escape } = self;
        let Some((escape, at)) = escape else { return format!("{what} of line {line} stays off the heap") };
        let why = match escape {
            Escape::Stored => "it is stored in the heap".into(),
            Escape::Returned => "it is returned".into(),
            Escape::Call(Some(callee)) => {
                format!("it is live across a call to {}, which is not inlined", Named(callee))
            }
            Escape::Call(None) => "it is live across a call that is not inlined".into(),
            Escape::Operation => "it is live in an operation that needs it to exist".into(),
            Escape::Merge => "its variable has another value on another path".into(),
            Escape::Loop => "it is live across a loop".into(),
        };
        format!("{what} of line {line} escapes at line {at}: {why}")
    }
}

/// A cell's kind and size, and where it is held and how. Cells on two paths can be one if these are the same.
pub type Signature = ((Removed, usize), Vec<(Position, Hold)>);

impl State {
    pub fn cell(&self, cell: usize) -> &Cell {
        self.cells[cell].as_ref().expect("the cell is removed")
    }

    pub fn cell_mut(&mut self, cell: usize) -> &mut Cell {
        self.cells[cell].as_mut().expect("the cell is removed")
    }

    /// The removed cells that are not nested with another, in the order of their first holders.
    pub fn signatures(&self) -> Vec<(usize, Signature)> {
        let mut found: Vec<(usize, Signature)> = Vec::new();
        if self.cells.iter().all(Option::is_none) {
            return found;
        }
        for position in self.holders() {
            let val = self.at(position);
            let Some(cell) = val.removed() else { continue };
            match found.iter_mut().find(|(known, _)| *known == cell) {
                Some((_, (_, holders))) => holders.push((position, val.hold)),
                None => found
                    .push((cell, ((self.cell(cell).kind, self.cell(cell).fields.len()), vec![(position, val.hold)]))),
            }
        }
        for field in self.fields() {
            if let (Position::Field(outer, _), Some(inner)) = (field, self.at(field).removed()) {
                found.retain(|&(cell, _)| cell != outer && cell != inner);
            }
        }
        found
    }
}

impl Translator<'_> {
    fn add_cell(&mut self, kind: Removed, fields: Vec<Val>, what: impl FnOnce() -> String) -> Payload {
        let what = if self.unit.reports.explains { what() } else { String::new() };
        self.allocations.push(Allocation { what, line: self.line(), escape: None });
        let cell = Some(Cell { kind, holders: 1, fields, origin: self.allocations.len() - 1 });
        let is_free =
            |&index: &usize| self.state.cells[index].is_none() && self.made.iter().all(|&(made, _)| made != index);
        let index = (0..self.state.cells.len()).find(is_free).unwrap_or_else(|| {
            self.state.cells.push(None);
            self.state.cells.len() - 1
        });
        (self.state.cells[index], self.stub) = (cell, None);
        Payload::Removed(index)
    }

    fn new_id(&mut self) -> Val {
        Val::int(self.state.freed_ids.pop().unwrap_or_else(|| self.take_id()))
    }

    /// A new closure. `this` is as a header has it, and it and the captured values are borrowed.
    pub fn new_closure(&mut self, site: ClosureSite, this: Val, captured: Vec<Val>) -> Val {
        let (class, bound) = (self.vm.class_with_id(site.template.class_id()), [this, Val::int(self.word(this))]);
        let mut fields = vec![self.new_id()];
        fields.extend(bound.into_iter().chain(captured).map(|val| self.own(val)));
        let is_large = fields.len() > MOST_FIELDS;
        // SAFETY: the generation outlives its code, and the exits that name the site.
        let kind = Removed::Closure(unsafe { &*self.generation.keep(site) });
        let closure = Val::new(self.add_cell(kind, fields, || "the closure".into()), tags::OBJECT).of_class(class);
        if is_large { self.real(closure, Escape::Operation) } else { closure }
    }

    /// A removed closure's function, and what it borrows from `holder`: the start of its calls' headers, and its captured values.
    pub fn removed_closure(&self, closure: Val, holder: usize) -> Option<(&'static Function, Val, Vec<Val>)> {
        let Cell { kind: Removed::Closure(site), fields, .. } = self.state.cell(closure.removed()?) else {
            return None;
        };
        let borrow = |&val: &Val| Val { hold: Hold::Register(holder), ..val };
        let this = Val { payload: fields[2].payload, ..borrow(&fields[1]) };
        Some((&site.function, this, fields[1 + ClosureSite::BOUND_FIELDS..].iter().map(borrow).collect()))
    }

    /// A new object, which is removed if its class allows.
    pub fn new_object(&mut self, template: &'static Template) -> Val {
        let class = self.vm.class_with_id(template.class_id());
        let Some(slots) = template.plain_slots().filter(|&slots| slots <= MOST_FIELDS) else {
            self.give_back_ids();
            let template = self.ir.address(template);
            let [object] = self.ir.call(machine::new_object as _, &[template]);
            return Val::new(Payload::Word(object), tags::OBJECT).of_class(class);
        };
        let mut fields = vec![self.new_id()];
        for slot in 0..slots as u32 {
            // The template keeps its defaults for ever.
            let default = self.constant(&template.get(slot));
            fields.push(self.own(default));
        }
        Val::new(self.add_cell(Removed::Object(template), fields, || format!("the {class}")), tags::OBJECT)
            .of_class(class)
    }

    /// A new list or record of one or more owned values.
    pub fn new_array(&mut self, form: Form, values: impl IntoIterator<Item = Val>) -> Val {
        let kind = Removed::Array(if let Form::Record(shape) = form { machine::form_of_shape(shape) } else { 0 });
        let cell = self.add_cell(kind, std::iter::once(Val::NULL).chain(values).collect(), || "the array".into());
        Val { form: Some(form), ..Val::new(cell, Tag::Array.bit()) }
    }

    /// Borrows a slot of a removed cell.
    pub fn field(&self, cell: usize, slot: usize) -> Option<Val> {
        self.state.cell(cell).fields.get(slot + 1).map(|&val| Val { hold: Hold::Heap, ..val })
    }

    /// The value, allocated if it was removed.
    pub fn real(&mut self, val: Val, escape: Escape) -> Val {
        let Some(index) = val.removed() else { return val };
        if let Some(&(_, address)) =
            self.made.iter().rev().find(|&&(made, _)| made == index && self.state.cells[index].is_none())
        {
            return Val { payload: Payload::Word(address), ..val };
        }
        for field in 1..self.state.cell(index).fields.len() {
            self.real(self.state.cell(index).fields[field], escape);
        }
        let Cell { kind, holders, fields, origin } = self.state.cells[index].take().expect("the cell is removed");
        let line = self.line();
        self.allocations[origin].escape.get_or_insert((escape, line));
        let fill = |this: &mut Self, address, first: i32, stride: i32| {
            fields[1..].iter().zip(0..).for_each(|(&field, at)| this.store_value(field, address, first + at * stride));
            address
        };
        let address = match kind {
            Removed::Object(template) => {
                let object = self.allocate_object(template, fields[0]);
                fill(self, object, OBJECT_SLOTS, SLOT_BYTES)
            }
            Removed::Array(form) => {
                let array = self.allocate_array(fields.len() as u32 - 1, form);
                fill(self, array, machine::slots_of_form(form), SLOT_BYTES)
            }
            Removed::Closure(site) => {
                let row = self.ir.address(site.fields.as_ptr());
                fill(self, row, 0, size_of::<hathi_heap::Value>() as i32);
                let arguments = [self.vm_address(), self.ir.address(site), self.word(fields[0])];
                let [closure] = self.ir.call(make_closure as _, &arguments);
                closure
            }
        };
        if holders != 1 {
            let holders = self.ir.int(holders.into());
            self.ir.store32(holders, address, COUNT);
        }
        self.state
            .values_mut()
            .filter(|val| val.removed() == Some(index))
            .for_each(|val| val.payload = Payload::Word(address));
        self.made.push((index, address));
        self.stub = None;
        Val { payload: Payload::Word(address), ..val }
    }

    /// Allocates every removed cell but these, which are then numbered in that order.
    pub fn keep_only(&mut self, kept: &[usize], escape: Escape) {
        for cell in (0..self.state.cells.len()).filter(|cell| !kept.contains(cell)) {
            if self.state.cells[cell].is_some() {
                self.real(Val::new(Payload::Removed(cell), 0), escape);
            }
        }
        for val in self.state.values_mut() {
            if let Some(number) = kept.iter().position(|&cell| val.removed() == Some(cell)) {
                val.payload = Payload::Removed(number);
            }
        }
        self.state.cells = kept.iter().map(|&cell| self.state.cells[cell].take()).collect();
        self.made.clear();
        self.give_back_ids();
    }

    /// Whether freeing a value may free a real container, and so perhaps stop at a destructor.
    fn may_free_container(&self, val: Val) -> bool {
        match val.removed() {
            Some(cell) => self.state.cell(cell).fields.iter().any(|&field| self.may_free_container(field)),
            None => val.may_be(tags::CONTAINERS) && matches!(val.payload, Payload::Word(_)),
        }
    }

    /// Whether the cell must exist to be released: it is about to die, and holds removed cells and real containers both.
    pub fn dies_in_layers(&self, val: Val, cell: usize) -> bool {
        let Cell { holders, fields, .. } = self.state.cell(cell);
        *holders == 1 && fields.iter().any(|field| field.removed().is_some()) && self.may_free_container(val)
    }

    pub fn release_cell(&mut self, index: usize) {
        self.state.cell_mut(index).holders -= 1;
        let Some(cell) = self.state.cells[index].take_if(|cell| cell.holders == 0) else { return };
        let containers: Vec<_> = cell.fields.iter().copied().filter(|&field| self.may_free_container(field)).collect();
        let has_id = !matches!(cell.kind, Removed::Array(_));
        // A real release waits for a destructor before it frees the rest.
        let done = (containers.len() + usize::from(has_id) > 1 && !containers.is_empty())
            .then(|| self.release_whole_if_last(&cell, &containers));
        cell.fields[1..].iter().for_each(|&field| self.release(field));
        if has_id {
            let id = self.word(cell.fields[0]);
            self.state.freed_ids.push(id);
        }
        if let Some(done) = done {
            self.give_back_ids();
            self.ir.jump(done, &[]);
            self.ir.switch(done);
        }
    }

    /// Makes and releases a dead cell if it may be the last holder of one of these. Gives the block where that path ends.
    fn release_whole_if_last(&mut self, cell: &Cell, containers: &[Val]) -> Block {
        self.give_back_ids();
        let (whole, done) = (self.ir.cold_block(), self.ir.block());
        for &container in containers {
            let address = self.counted_cell(container);
            let count = self.ir.ins().sload32(super::emit::UNALIGNED, address, COUNT);
            let may_die = self.ir.compare(IntCC::SignedLessThanOrEqual, count, containers.len() as i64);
            self.ir.leave_if(may_die, whole, &[]);
        }
        let resume = self.ir.current();
        self.ir.switch(whole);
        let (parts, fields) = (self.lend_all(&cell.fields), self.ir.int(cell.fields.len() as i64 - 1));
        let arguments = [self.keep(cell.kind), self.vm_address(), parts, fields];
        let [] = self.ir.call(crate::deopt::release_whole as _, &arguments);
        self.ir.jump(done, &[]);
        self.ir.switch(resume);
        done
    }

    /// Comes before anything that may make or free a real object.
    pub fn give_back_ids(&mut self) {
        for id in std::mem::take(&mut self.state.freed_ids) {
            let [] = self.ir.call(machine::give_back_id as _, &[id]);
            self.stub = None;
        }
    }
}
