//! Calls whose arguments are named, spread, forwarded or for `__call`. Where it can, the translation makes them positional.

use hathi_bytecode::{ConstId, Operand, Position, Temp, Wants};
use hathi_heap::machine::Form;
use hathi_heap::{Array, Key, ShapeId};
use hathi_vm::Function;
use hathi_vm::tier::{self, FrameFlags, Probe, offsets};

use super::Translator;
use super::calls::Pending;
use super::emit::Cond;
use super::escape::{Escape, MOST_FIELDS};
use super::state::{Position as Holder, Register};
use super::value::{Hold, Val, tags};
use crate::deopt::Role;
use crate::runtime::calls;

/// The parameter that each of these arguments is for, if each is for another, and none is variadic.
fn positions(function: &Function, keys: &[Key]) -> Option<Vec<usize>> {
    let parameters = &function.decl.parameters[..function.fixed_parameters()];
    let position = |key: &Key| match key {
        Key::Int(index) => Some(*index as usize).filter(|&index| index < parameters.len()),
        Key::Str(name) => parameters.iter().position(|parameter| parameter.name == *name),
    };
    let positions: Vec<_> = keys.iter().map(position).collect::<Option<_>>()?;
    let is_first = |(index, position): (usize, &usize)| {
        !positions[..index].contains(position) && !function.takes_reference(*position)
    };
    positions.iter().enumerate().all(is_first).then_some(positions)
}

fn are_positional(keys: &[Key]) -> bool {
    keys.iter().all(|key| key.as_int().is_some())
}

impl Translator<'_> {
    /// The keys and the values of the arguments in a register, while those are known one by one.
    fn collected(&self, register: usize) -> Option<(Vec<Key>, Vec<Val>)> {
        let val = self.state.registers[register].value;
        let Some(cell) = val.removed() else { return val.known()?.as_array()?.is_empty().then(Default::default) };
        let (cell, is_lent) = (self.state.cell(cell), val.is_borrowed());
        let values = Some(cell.fields[1..].to_vec()).filter(|_| cell.holders == 1 && !is_lent)?;
        Some((
            if let Form::Record(shape) = val.form? {
                shape.keys().to_vec()
            } else {
                (0..values.len() as i64).map(Key::Int).collect()
            },
            values,
        ))
    }

    /// Empties a register whose collected values have been taken over.
    fn dissolve(&mut self, register: usize) {
        if let Some(cell) = self.state.registers[register].value.removed() {
            self.state.cells[cell] = None;
        }
        self.state.registers[register] = Register::EMPTY;
    }

    pub fn is_magic(&self, header: usize) -> bool {
        self.header_flags(header).is_some_and(|flags| flags.contains(FrameFlags::MAGIC))
    }

    /// Replaces the collected arguments by these.
    fn recollect(&mut self, register: usize, form: Form, values: Vec<Val>) {
        self.dissolve(register);
        let collected = self.new_array(form, values);
        self.define(register, Role::Value, collected);
    }

    pub fn add_argument(&mut self, callee: Temp, name: Option<ConstId>, src: Operand) -> Option<Val> {
        let (header, register, value) = (self.temp(callee), self.temp(callee.argument(0)), self.lazy_operand(src)?);
        let (mut keys, mut values) = self.collected(register).filter(|(keys, _)| keys.len() < MOST_FIELDS)?;
        let form = match name {
            Some(name) => {
                keys.push(Key::Str(self.vm.field_key(self.frame().function, Operand::Const(name))?));
                positions(self.known_callee(header).filter(|_| !self.is_magic(header))?, &keys)?;
                Form::Record(ShapeId::for_keys(keys)?)
            }
            None if are_positional(&keys) && !self.takes_reference(callee, Position::Index(keys.len() as u32))? => {
                Form::List
            }
            None => return None,
        };
        values.push(self.take_owned(src, value));
        self.recollect(register, form, values);
        Some(Val::NULL)
    }

    pub fn spread_arguments(&mut self, callee: Temp, src: Operand) -> Option<Val> {
        let (register, probe) = (self.temp(callee.argument(0)), Probe::Operand(src));
        let (_, mut values) = self.collected(register).filter(|(keys, _)| are_positional(keys))?;
        let list = self.lazy_operand(src).and_then(|list| self.expect_list(list, probe))?;
        let function = self.load(self.temp(callee) + 1);
        let fields = list.removed().map(|cell| self.state.cell(cell).fields[1..].to_vec());
        if let Some(fields) = fields.filter(|fields| values.len() + fields.len() <= MOST_FIELDS) {
            self.expect_by_value(function, None);
            values.extend(fields.into_iter().map(|field| self.own(Val { hold: Hold::Heap, ..field })));
            self.recollect(register, Form::List, values);
            return Some(Val::NULL);
        }
        let list = self.real(list, Escape::Operation);
        self.expect_by_value(function, Some(list));
        if !values.is_empty() {
            return self.spread_items(callee.argument(0), src);
        }
        let list = self.take(src, list);
        self.define(register, Role::Value, list);
        Some(Val::NULL)
    }

    pub fn call_collected(&mut self, callee: Temp, wants: Wants) -> Option<()> {
        let call = Pending { callee, header: self.temp(callee), count: 1, wants };
        match self.place_arguments(call) {
            Some(call) => self.call_rearranged(call),
            None => self.call_through(call, Some(tier::call_collected)),
        }
        Some(())
    }

    /// Makes a call whose exit is pinned.
    fn call_rearranged(&mut self, call: Pending) {
        let known = self.known_callee(call.header).filter(|function| function.can_compile_calls());
        let may_inline = !self.is_general() && !self.is_magic(call.header);
        if known.filter(|_| may_inline).and_then(|function| self.inline(call, function)).is_none() {
            self.call_directly(call);
        }
    }

    /// Makes the registers of a call's arguments ones that the state has. They may lie past the frame's own temporaries.
    pub fn make_room_for(&mut self, call: Pending) {
        self.most_registers = self.most_registers.max(call.argument(call.count));
        self.state.registers.resize(call.argument(call.count).max(self.state.registers.len()), Register::EMPTY);
    }

    /// Calls `__call` or `__callStatic` with the name, and a list of the arguments.
    pub fn call_magic(&mut self, call: Pending, function: &'static Function) {
        let is_plain = call.count <= MOST_FIELDS && function.can_compile_calls();
        if !is_plain || (0..call.count).any(|index| self.admit_argument(call, index, None).is_none()) {
            return self.call_directly(call);
        }
        (call.header + 2..call.argument(call.count)).for_each(|register| self.own_at(Holder::Register(register)));
        let name = self.state.registers[call.header + 2].value;
        let this = self.load(call.header);
        self.pin_exit();
        let arguments = self.take_as_list(call.argument(0)..call.argument(call.count));
        let call = Pending { count: 2, ..call };
        self.make_room_for(call);
        self.define(call.header, Role::This(0), this);
        self.state.registers[call.header + 2] = Register::EMPTY;
        self.define(call.argument(0), Role::Value, name);
        self.define(call.argument(1), Role::Value, arguments);
        self.call_rearranged(call);
    }

    /// Empties registers into a new list.
    pub fn take_as_list(&mut self, registers: std::ops::Range<usize>) -> Val {
        let take = |register| {
            let val = self.vacate(register);
            self.own(val)
        };
        let values: Vec<_> = registers.map(take).collect();
        if values.is_empty() { self.constant(&Array::new().into()) } else { self.new_array(Form::List, values) }
    }

    /// Moves arguments that are known one by one to their registers, with defaults between them.
    fn place_arguments(&mut self, call: Pending) -> Option<Pending> {
        let (keys, mut arguments) = self.collected(call.argument(0))?;
        self.header_flags(call.header)?;
        if !are_positional(&keys) {
            let function = self.known_callee(call.header)?;
            let positions = positions(function, &keys)?;
            let count = positions.iter().max().map_or(0, |last| last + 1);
            let argument = |index| match positions.iter().position(|&position| position == index) {
                Some(given) => Some(arguments[given]),
                None => Some(self.default_of(function, index))
                    .filter(|default| default.is(tags::VALUES) && !function.takes_reference(index)),
            };
            arguments = (0..count).map(argument).collect::<Option<_>>().filter(|_| function.takes_plainly(count))?;
        }
        let call = Pending { count: arguments.len(), ..call };
        self.pin_exit();
        self.dissolve(call.argument(0));
        self.make_room_for(call);
        arguments
            .into_iter()
            .enumerate()
            .for_each(|(index, argument)| self.define(call.argument(index), Role::Value, argument));
        Some(call)
    }

    /// Makes the call that `call_user_func` stands for, or with `has_list` `call_user_func_array`, if that is of a closure or of
    /// an object's method.
    pub fn forward(&mut self, call: Pending, has_list: bool) -> Option<()> {
        let count = call.count.checked_sub(1).filter(|&count| !has_list || count == 1)?;
        (self.header_flags(call.header) == Some(FrameFlags::empty())).then_some(())?;
        let list = match has_list.then(|| self.view(call.argument(1))) {
            Some(list) => Some(self.expect_list(list, call.probe(1)).map(|list| self.real(list, Escape::Operation))?),
            None => None,
        };
        let target = self.load(call.argument(0));
        let is_pair = tags::within(self.likely(target, call.probe(0)), tags::ARRAY);
        let (this, function) = if is_pair {
            self.parts_of_pair(target, call.probe(0))?
        } else {
            let closure = self.expect_if_likely(target, call.probe(0), tags::OBJECT)?;
            self.parts_of_closure(closure, call.probe(0), call.callee)?
        };
        self.expect_by_value(function, list);
        if is_pair {
            self.state.result = Some(self.own(this));
            self.release_register(call.argument(0));
            let this = self.state.result.take()?;
            self.define_header(call.callee, this, function, FrameFlags::DYNAMIC | FrameFlags::FORWARDED);
        } else {
            let closure = self.vacate(call.argument(0));
            self.define_closure_header(call.callee, [this, function, closure], FrameFlags::FORWARDED);
        }
        for index in 0..count {
            let argument = self.vacate(call.argument(index + 1));
            self.define(call.argument(index), Role::Value, argument);
        }
        self.call_through(Pending { count, ..call }, has_list.then_some(tier::call_collected));
        Some(())
    }

    fn expect_list(&mut self, val: Val, probe: Probe) -> Option<Val> {
        let list = self.expect_if_likely(val, probe, tags::ARRAY)?;
        self.forms_of(list, probe).filter(|forms| super::arrays::are_lists(forms)).map(|_| list)
    }

    /// Checks that a function takes no reference, and that a list of arguments for it, if there is one, has none.
    fn expect_by_value(&mut self, function: Val, list: Option<Val>) {
        let function = self.word(function);
        let is_plain = match list.map(|list| self.word(list)) {
            Some(list) => self.ir.call::<1>(calls::spreads_plainly as _, &[list, function])[0].into(),
            None => !Cond::from(self.ir.load(function, offsets::FUNCTION_BY_REFERENCE)),
        };
        self.guard(is_plain);
    }
}
