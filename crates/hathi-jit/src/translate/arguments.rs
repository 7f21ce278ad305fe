//! Calls whose arguments are named, spread or forwarded. Where it can, the translation makes them positional.

use hathi_bytecode::{ConstId, Operand, Temp, Wants};
use hathi_heap::machine::Form;
use hathi_heap::{Key, ShapeId};
use hathi_vm::Function;
use hathi_vm::tier::{self, FrameFlags, Probe, offsets};

use super::Translator;
use super::calls::Pending;
use super::emit::Cond;
use super::escape::MOST_FIELDS;
use super::state::Register;
use super::value::{Val, tags};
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

    pub fn add_argument(&mut self, callee: Temp, name: Option<ConstId>, src: Operand) -> Option<Val> {
        let (register, function, value) =
            (self.temp(callee.argument(0)), self.known_callee(self.temp(callee))?, self.lazy_operand(src)?);
        let (mut keys, mut values) = self.collected(register).filter(|(keys, _)| keys.len() < MOST_FIELDS)?;
        keys.push(match name {
            Some(name) => Key::Str(self.vm.field_key(self.frame().function, Operand::Const(name))?),
            None => keys.iter().all(|key| key.as_int().is_some()).then_some(Key::Int(keys.len() as i64))?,
        });
        positions(function, &keys)?;
        let form = if name.is_some() { Form::Record(ShapeId::for_keys(keys)?) } else { Form::List };
        values.push(self.take_owned(src, value));
        self.dissolve(register);
        let collected = self.new_array(form, values);
        self.define(register, Role::Value, collected);
        Some(Val::NULL)
    }

    pub fn spread_arguments(&mut self, callee: Temp, src: Operand) -> Option<Val> {
        let register = self.temp(callee.argument(0));
        self.collected(register).filter(|(keys, _)| keys.is_empty())?;
        let list = self.operand(src).and_then(|list| self.expect_if_likely(list, Probe::Operand(src), tags::ARRAY))?;
        self.forms_of(list, Probe::Operand(src)).filter(|forms| super::arrays::are_lists(forms))?;
        let function = self.load(self.temp(callee) + 1);
        let arguments = [self.word(list), self.word(function)];
        let [is_plain] = self.ir.call(calls::spreads_plainly as _, &arguments);
        self.guard(is_plain);
        let list = self.take(src, list);
        self.define(register, Role::Value, list);
        Some(Val::NULL)
    }

    pub fn call_collected(&mut self, callee: Temp, wants: Wants) -> Option<()> {
        let call = Pending { callee, header: self.temp(callee), count: 1, wants };
        match self.place_arguments(call) {
            Some((call, function))
                if function.can_compile_calls() && !self.is_general() && self.inline(call, function).is_some() => {}
            Some((call, _)) => self.call_directly(call),
            None => self.call_through(call, Some(tier::call_collected)),
        }
        Some(())
    }

    /// Moves arguments that are known one by one to their registers, with defaults between them.
    fn place_arguments(&mut self, call: Pending) -> Option<(Pending, &'static Function)> {
        let (function, (keys, values)) = (self.known_callee(call.header)?, self.collected(call.argument(0))?);
        self.header_flags(call.header)?;
        let positions = positions(function, &keys)?;
        let count = positions.iter().max().map_or(0, |last| last + 1);
        let argument = |index| match positions.iter().position(|&position| position == index) {
            Some(given) => Some(values[given]),
            None => Some(self.default_of(function, index))
                .filter(|default| default.is(tags::VALUES) && !function.takes_reference(index)),
        };
        let arguments =
            (0..count).map(argument).collect::<Option<Vec<_>>>().filter(|_| function.takes_plainly(count))?;
        self.pin_exit();
        self.dissolve(call.argument(0));
        // They may lie past the frame's own temporaries.
        self.most_registers = self.most_registers.max(call.argument(count));
        self.state.registers.resize(call.argument(count).max(self.state.registers.len()), Register::EMPTY);
        arguments
            .into_iter()
            .enumerate()
            .for_each(|(index, argument)| self.define(call.argument(index), Role::Value, argument));
        Some((Pending { count, ..call }, function))
    }

    /// Turns `call_user_func` of a closure into the call that it stands for.
    pub fn forward(&mut self, call: Pending) -> Option<Pending> {
        let count =
            call.count.checked_sub(1).filter(|_| self.header_flags(call.header) == Some(FrameFlags::empty()))?;
        let closure = self.load(call.argument(0));
        let closure = self.expect_if_likely(closure, call.probe(0), tags::OBJECT)?;
        let (this, function) = self.parts_of_closure(closure, call.probe(0), call.callee)?;
        let address = self.word(function);
        let by_reference = self.ir.load(address, offsets::FUNCTION_BY_REFERENCE);
        self.guard(!Cond::from(by_reference));
        let closure = self.vacate(call.argument(0));
        self.define_closure_header(call.callee, [this, function, closure], FrameFlags::FORWARDED);
        for index in 0..count {
            let argument = self.vacate(call.argument(index + 1));
            self.define(call.argument(index), Role::Value, argument);
        }
        Some(Pending { count, ..call })
    }
}
