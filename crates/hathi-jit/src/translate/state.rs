//! The VM's registers as the translation sees them at one point of the code, and writing them out.

use cranelift_codegen::ir::InstBuilder;
use hathi_bytecode::{FRAME_HEADER, Local, Temp};
use hathi_heap::Value;
use hathi_heap::machine::TAG;
use hathi_vm::tier::{Returned, offsets};

use super::Translator;
use super::emit::Word;
use super::escape::{Cell, Escape};
use super::searches::Search;
use super::value::{Hold, Payload, Val, tags};
use crate::deopt::Role;

#[derive(Clone, Copy, PartialEq)]
pub struct Register {
    pub role: Role,
    pub value: Val,
    /// The frame has the value, and with it any count.
    pub is_stored: bool,
}

impl Register {
    pub const EMPTY: Register = Register { role: Role::Empty, value: Val::UNDEF, is_stored: true };

    /// One that is only in the frame.
    pub fn stored(role: Role, tags: u32) -> Register {
        Register { role, value: Val::unloaded(tags), is_stored: true }
    }
}

#[derive(Clone)]
pub struct State {
    /// The address of the unit's own frame.
    pub frame: Word,
    /// From that frame's header on. Inlined frames lie where the interpreter would put them.
    pub registers: Vec<Register>,
    /// The instruction's result, until it is stored.
    pub result: Option<Val>,
    pub cells: Vec<Option<Cell>>,
    /// The ids of removed objects that have died and that the heap has yet to get back, oldest first.
    pub freed_ids: Vec<Word>,
    /// The instruction may have freed something with a destructor.
    pub has_released: bool,
    pub search: Option<Search>,
}

/// Somewhere that a state has a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    Register(usize),
    Result,
    Field(usize, usize),
}

impl State {
    /// The live registers, and the result.
    pub fn holders(&self) -> impl Iterator<Item = Position> {
        let registers = (0..self.registers.len()).filter(|&index| self.registers[index].role != Role::Empty);
        registers.map(Position::Register).chain(self.result.map(|_| Position::Result))
    }

    pub fn fields(&self) -> impl Iterator<Item = Position> {
        let cells = self.cells.iter().enumerate().filter_map(|(index, cell)| Some((index, cell.as_ref()?)));
        cells.flat_map(|(index, cell)| (0..cell.fields.len()).map(move |field| Position::Field(index, field)))
    }

    pub fn at(&self, position: Position) -> Val {
        match position {
            Position::Register(index) => self.registers[index].value,
            Position::Result => self.result.expect("there is a result"),
            Position::Field(cell, field) => self.cell(cell).fields[field],
        }
    }

    pub fn set(&mut self, position: Position, val: Val) {
        match position {
            Position::Register(index) => self.registers[index].value = val,
            Position::Result => self.result = Some(val),
            Position::Field(cell, field) => self.cell_mut(cell).fields[field] = val,
        }
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Val> {
        let fields = self.cells.iter_mut().flatten().flat_map(|cell| &mut cell.fields);
        self.registers.iter_mut().map(|register| &mut register.value).chain(&mut self.result).chain(fields)
    }

    pub fn is_stored(&self, position: Position) -> bool {
        matches!(position, Position::Register(index) if self.registers[index].is_stored)
    }
}

pub fn offset_of(register: usize) -> i32 {
    (register * size_of::<Value>()) as i32
}

impl Translator<'_> {
    pub fn local(&self, local: Local) -> usize {
        self.frame().base + (FRAME_HEADER + local.0) as usize
    }

    pub fn temp(&self, temp: Temp) -> usize {
        self.local(Local(self.code().locals.len() as u32 + temp.0))
    }

    pub fn register_address(&mut self, register: usize) -> Word {
        self.ir.offset(self.state.frame, offset_of(register))
    }

    /// The register's value as it is, with its words at hand.
    pub fn load(&mut self, register: usize) -> Val {
        let val = self.state.registers[register].value;
        if val.payload != Payload::Unloaded {
            return val;
        }
        let loaded = self.load_value(self.state.frame, offset_of(register), val.tags, Hold::Owned);
        self.state.registers[register].value = Val { payload: loaded.payload, tag: loaded.tag, ..val };
        self.state.registers[register].value
    }

    /// A borrowed copy of the register's value.
    pub fn view(&mut self, register: usize) -> Val {
        let val = self.load(register);
        if val.hold == Hold::Owned { Val { hold: Hold::Register(register), ..val } } else { val }
    }

    /// Fills a register that holds nothing, without writing to the frame.
    pub fn define(&mut self, register: usize, role: Role, value: Val) {
        self.state.registers[register] = Register { role, value, is_stored: false };
        self.stub = None;
    }

    /// Moves the value out of a register.
    pub fn vacate(&mut self, register: usize) -> Val {
        self.settle(|val| val.hold == Hold::Register(register));
        let val = self.load(register);
        (self.state.registers[register], self.stub) = (Register::EMPTY, None);
        val
    }

    /// Passes on what has been learnt about a value to each of its copies.
    pub fn refine(&mut self, old: Val, new: Val) -> Val {
        let is_copy = |val: &&mut Val| (val.payload, val.tag, val.tags) == (old.payload, old.tag, old.tags);
        if matches!(old.payload, Payload::Word(_)) || old.tag != super::value::TagBits::Implied {
            self.state.values_mut().filter(is_copy).for_each(|val| *val = Val { hold: val.hold, ..new });
        }
        new
    }

    /// Brings one register of the frame up to date.
    pub fn store_register(&mut self, register: usize, escape: Escape) {
        let Register { role, value, is_stored: false } = self.state.registers[register] else { return };
        let value = self.real(value, escape);
        let (value, frame, offset) = (self.own(value), self.state.frame, offset_of(register));
        match role {
            Role::Word => self.store_payload(value, frame, offset),
            Role::This(rest) => {
                self.store_payload(value, frame, offset);
                let tag = self.tag(value);
                let word = self.ir.ins().bor_imm_u(tag, rest as i64);
                self.ir.store(word, frame, offset + TAG);
            }
            // A generator's frame is copied in whole words, which would have to wait for a narrower store.
            _ if self.frames[0].function.decl.is_generator => {
                self.store_payload(value, frame, offset);
                let tag = self.tag(value);
                self.ir.store(tag, frame, offset + TAG);
            }
            _ => self.store_value(value, frame, offset),
        }
        (self.state.registers[register], self.stub) = (Register { role, value, is_stored: true }, None);
    }

    /// Gives up all that is known of a register that is stored, and that something else may write.
    pub fn forget(&mut self, register: usize, tags: u32) {
        (self.state.registers[register], self.stub) = (Register::stored(Role::Value, tags), None);
    }

    /// Makes the VM's frames exact, for a call that may look at them or abandon the code.
    pub fn flush(&mut self, escape: Escape) {
        for register in 0..self.state.registers.len() {
            self.store_register(register, escape);
        }
        self.give_back_ids();
        for index in 0..self.frames.len() {
            let (frame, address) = (&self.frames[index], self.state.frame);
            let (pc, offset) = (frame.function.pc(frame.label), offset_of(frame.base) + offsets::FRAME_PC);
            let pc = self.ir.address(pc);
            self.ir.store(pc, address, offset);
        }
        (self.flushes, self.state.search) = (self.flushes + 1, None);
    }

    /// Goes on after such a call, which has returned this word for the frame at `register`.
    pub fn come_back(&mut self, word: Word, register: usize) {
        let abandoned = self.abandoned();
        self.ir.leave_if(!super::emit::Cond::from(word), abandoned, &[]);
        let frame = self.ir.ins().ushr_imm_u(word, i64::from(Returned::FRAME_SHIFT));
        self.state.frame = self.ir.offset(frame, -offset_of(register));
        // Loading a value again costs no more than saving it across the call would have.
        for register in &mut self.state.registers {
            if !matches!((register.value.payload, register.value.single_tag()), (Payload::Constant(_), Some(_))) {
                register.value = register.value.facts();
            }
        }
        if self.frames[0].is_open {
            let locals = self.frames[0].function.decl.code.locals.len();
            (0..locals).for_each(|local| self.forget(FRAME_HEADER as usize + local, tags::ANY));
        }
        self.stub = None;
    }
}
