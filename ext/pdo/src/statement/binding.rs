//! Values and variables that are bound to parameters, and variables that are bound to columns.

use std::fmt::Write;

use hathi_vm::prelude::*;

use super::QUERY_STRING;
use super::fetch::stream_of;
use super::handle::{Handle, PdoStatement};
use crate::driver::{Parameter, base_kind};
use crate::{Fault, Outcome, Pdo};

pub(super) struct Binding {
    /// A position from zero, or a name.
    key: Key,
    kind: i64,
    /// A reference, or else the value itself.
    target: Value,
}

impl Binding {
    pub fn new(key: &Value, kind: i64, target: Value) -> Result<Binding> {
        let key = match (key.as_str(), key.as_int()) {
            (Some(name), _) if name.is_empty() => return Err(Error::argument(1, "must not be empty")),
            (Some(name), _) => Key::Str(name.clone()),
            (_, Some(position @ 1..)) => Key::Int(position - 1),
            _ => return Err(Error::argument(1, "must be greater than or equal to 1")),
        };
        Ok(Binding { key, kind, target })
    }
}

/// Two arrays with the same keys, in the order of binding.
#[derive(Default, Clone, Trace)]
pub(super) struct Bindings {
    targets: Array,
    kinds: Array,
}

impl Bindings {
    fn add(&mut self, Binding { key, kind, target }: Binding) {
        self.targets.set(&key, target);
        self.kinds.set(key, kind);
    }

    fn iter(&self) -> impl Iterator<Item = Binding> {
        let pairs = self.targets.iter().zip(self.kinds.values());
        pairs.map(|((key, target), kind)| Binding { key, kind: kind.as_int().unwrap_or(0), target: target.to_value() })
    }

    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }
}

impl Handle<'_> {
    pub(super) fn bind_parameter(&self, vm: &mut Vm, mut binding: Binding) -> Outcome<()> {
        let value = binding.target.deref_value();
        let converted = match (base_kind(binding.kind), value.view()) {
            (Pdo::PARAM_STR, View::Null | View::Str(_)) => None,
            (Pdo::PARAM_STR, _) => Some(Value::from(vm.to_str(&value)?)),
            (Pdo::PARAM_INT, View::Bool(flag)) => Some(i64::from(flag).into()),
            (Pdo::PARAM_BOOL, View::Int(int)) => Some((int != 0).into()),
            _ => None,
        };
        match (converted, binding.target.as_reference()) {
            // A typed property keeps its type.
            (Some(converted), Some(variable)) if !variable.is_typed() => vm.assign(variable, converted)?,
            (Some(converted), None) => binding.target = converted,
            _ => {}
        }
        if let Some(name) = binding.key.as_str().filter(|name| !name.starts_with(b":")) {
            binding.key = Key::Str(Str::concat(&[b":", name])?);
        }
        self.shared.driver.check_parameter(&binding.key)?;
        self.object.state_mut::<PdoStatement>().parameters.add(binding);
        Ok(())
    }

    /// Replaces all bindings with the arguments of `execute`.
    pub(super) fn bind_all(&self, vm: &mut Vm, values: &Array) -> Outcome<()> {
        self.object.state_mut::<PdoStatement>().parameters = Bindings::default();
        values.iter().try_for_each(|(key, value)| {
            self.bind_parameter(vm, Binding { key, kind: Pdo::PARAM_STR, target: value.deref_value() })
        })
    }

    /// What is bound now. A stream is read to its end, and its variable gets the contents.
    pub(super) fn parameter_values(&self, vm: &mut Vm) -> Outcome<Vec<Parameter>> {
        let bindings = self.object.state::<PdoStatement>().parameters.clone();
        let resolve = |Binding { key, kind, target }| {
            let mut value: Value = target.deref_value();
            if let Some(stream) = value.as_resource().filter(|_| base_kind(kind) == Pdo::PARAM_LOB) {
                if hathi_ext_files::borrow(stream).is_err() {
                    return Err(Fault::misuse("HY105", "Expected a stream resource").into());
                }
                value = hathi_ext_files::read_all(vm, stream, usize::MAX)?.unwrap_or_default().into();
                match target.as_reference() {
                    Some(variable) => vm.assign(variable, value.clone())?,
                    None => self.object.state_mut::<PdoStatement>().parameters.add(Binding {
                        key: key.clone(),
                        kind,
                        target: value.clone(),
                    }),
                }
            }
            Ok(Parameter { key, kind, value })
        };
        bindings.iter().map(resolve).collect()
    }

    pub(super) fn bind_column(&self, binding: Binding) -> Outcome<()> {
        let names = &self.columns().names;
        if let Some(name) = binding.key.as_str().filter(|name| !names.is_empty() && !names.contains(name)) {
            let message = format!("Did not find column name '{name}' in the defined columns; it will not be bound");
            return Err(Fault::misuse("HY000", message).into());
        }
        self.object.state_mut::<PdoStatement>().bound_columns.add(binding);
        Ok(())
    }

    /// Gives each bound variable its column of the current row.
    pub(super) fn fill_bound_columns(&self, vm: &mut Vm) -> Outcome<()> {
        let (bindings, columns) = (self.object.state::<PdoStatement>().bound_columns.clone(), self.columns());
        for Binding { key, kind, target } in bindings.iter() {
            let column = key
                .as_int()
                .map(|position| position as usize)
                .or_else(|| columns.names.iter().position(|name| Some(name) == key.as_str()));
            let (Some(column), Some(variable)) = (column, target.as_reference()) else { continue };
            self.check_column(column)?;
            let raw = self.shared.driver.value(column);
            let value = match base_kind(kind) {
                _ if raw.is_null() => raw,
                Pdo::PARAM_NULL => Value::NULL,
                Pdo::PARAM_INT => vm.to_int(&raw)?.into(),
                Pdo::PARAM_BOOL => hathi_ops::to_bool(&raw).into(),
                Pdo::PARAM_STR => vm.to_str(&raw)?.into(),
                Pdo::PARAM_LOB if let Some(stream) = self.shared.driver.open_large_object(vm, column)? => stream.into(),
                Pdo::PARAM_LOB if let Some(bytes) = raw.as_str().filter(|_| !self.shared.session.stringifies.get()) => {
                    stream_of(vm, bytes)
                }
                _ => raw,
            };
            let value = self.adjusted(vm, value);
            vm.assign(variable, value)?;
        }
        Ok(())
    }

    pub(super) fn dump_parameters(&self) -> String {
        let (sql, state) =
            (self.object.get(QUERY_STRING).into_str().unwrap_or_default(), self.object.state::<PdoStatement>());
        let mut text = format!("SQL: [{}] {sql}\n", sql.len());
        if let Some(sent) = self.shared.driver.sent_sql().filter(|sent| *sent != sql) {
            let _ = writeln!(text, "Sent SQL: [{}] {sent}", sent.len());
        }
        let _ = writeln!(text, "Params:  {}", state.parameters.targets.len());
        for Binding { key, kind, .. } in state.parameters.iter() {
            let _ = match key {
                Key::Str(name) => {
                    writeln!(text, "Key: Name: [{0}] {name}\nparamno=-1\nname=[{0}] \"{name}\"", name.len())
                }
                Key::Int(position) => writeln!(text, "Key: Position #{position}:\nparamno={position}\nname=[0] \"\""),
            };
            let _ = writeln!(text, "is_param=1\nparam_type={kind}");
        }
        text
    }
}
