//! Turning rows into what a fetch mode asks for.

use std::cell::RefCell;
use std::rc::Rc;

use hathi_streams::{Mode as StreamMode, Origin, Source, Stream};
use hathi_vm::prelude::*;

use super::handle::{Columns, Handle, PdoStatement};
use super::lazy;
use super::mode::{Mode, Style};
use super::repeats::Repeats;
use crate::driver::Direction;
use crate::{Fault, Outcome, Pdo, RowKeys, RowShape};

pub(super) fn stream_of(vm: &mut Vm, bytes: &[u8]) -> Value {
    let origin = Origin { wrapper: "", kind: "MEMORY", mode: b"rb".into(), uri: Vec::new() };
    hathi_ext_files::new_stream(vm, Stream::new(Source::memory(bytes.into()), StreamMode::READ, origin)).into()
}

fn general_error<T>(message: &str) -> Outcome<T> {
    Err(Fault::misuse("HY000", message).into())
}

/// What is worked out once for all the rows of one fetch.
struct Reader<'a> {
    handle: &'a Handle<'a>,
    mode: &'a Mode,
    columns: Rc<Columns>,
    /// The columns before this one are the row's key, or its class.
    first: usize,
    shape: Option<Rc<RowShape>>,
    function: Option<Callable>,
    /// Whether values are given as the driver gives them.
    is_plain: bool,
    /// Only when all the rows are kept.
    repeats: Option<RefCell<Repeats>>,
}

impl<'a> Reader<'a> {
    fn new(vm: &mut Vm, handle: &'a Handle<'a>, mode: &'a Mode, is_keyed: bool) -> Result<Reader<'a>> {
        let (columns, session) = (handle.columns(), &handle.shared.session);
        let first = usize::from(is_keyed) + usize::from(mode.flags & Pdo::FETCH_CLASSTYPE != 0);
        let keys = match mode.style {
            Style::Assoc => Some(RowKeys::Names),
            Style::Both => Some(RowKeys::NamesFirst),
            Style::Obj => Some(RowKeys::Properties),
            _ => None,
        };
        let function = (mode.style == Style::Func)
            .then(|| vm.callable(&mode.target.get())?.map_err(Error::type_error))
            .transpose()?;
        let is_plain =
            !columns.has_large_object && !session.stringifies.get() && session.nulls.get() == Pdo::NULL_NATURAL;
        Ok(Reader {
            handle,
            mode,
            shape: keys.map(|keys| columns.shape(first, keys)),
            columns,
            first,
            function,
            is_plain,
            repeats: None,
        })
    }

    #[inline]
    fn value(&self, vm: &mut Vm, column: usize) -> Value {
        let value = if self.is_plain { self.handle.shared.driver.value(column) } else { self.handle.value(vm, column) };
        match (&self.repeats, value.as_str()) {
            (Some(repeats), Some(text)) => repeats.borrow_mut().earlier(column, text).map_or(value, Value::from),
            _ => value,
        }
    }

    fn checked_value(&self, vm: &mut Vm, column: usize) -> Result<Value> {
        self.handle.check_column(column).map(|()| self.value(vm, column))
    }

    fn list(&self, vm: &mut Vm) -> Array {
        Array::list(self.columns.names.len().saturating_sub(self.first), |index| self.value(vm, self.first + index))
    }

    fn key(&self, vm: &mut Vm, column: usize) -> Result<Key> {
        let value = self.checked_value(vm, column)?;
        value.as_int().map(Key::Int).map_or_else(|| vm.to_str(&value).map(Key::normalized), Ok)
    }

    #[inline]
    fn row(&self, vm: &mut Vm) -> Outcome<Value> {
        if let Some(shape) = &self.shape {
            let row = shape.row(|column| self.value(vm, column));
            return Ok(if self.mode.style == Style::Obj { vm.std_object(row)?.into() } else { row.into() });
        }
        Ok(match self.mode.style {
            Style::Lazy => lazy::row_of(vm, self.handle)?.into(),
            Style::Bound => Value::TRUE,
            Style::Column => self.checked_value(vm, self.mode.column.unwrap_or(self.first))?,
            Style::KeyPair => Array::from_iter([self.pair(vm)?]).into(),
            Style::Named => self.named(vm).into(),
            Style::Class => self.object(vm)?.into(),
            Style::Into => match self.mode.target.get().into_object() {
                Some(object) => self.fill(vm, &object).map(|()| object.into())?,
                None => return general_error("No fetch-into object specified."),
            },
            _ => match (&self.function, self.list(vm)) {
                (Some(function), arguments) => vm.call_with(function, &arguments)?,
                (None, list) => list.into(),
            },
        })
    }

    fn pair(&self, vm: &mut Vm) -> Outcome<(Key, Value)> {
        if self.columns.names.len() != 2 {
            return general_error(
                "PDO::FETCH_KEY_PAIR fetch mode requires the result set to contain exactly 2 columns.",
            );
        }
        Ok((self.key(vm, 0)?, self.value(vm, 1)))
    }

    /// The values of columns that have one name are given as a list.
    fn named(&self, vm: &mut Vm) -> Array {
        let mut row = Array::new();
        for (column, name) in self.columns.names.iter().enumerate().skip(self.first) {
            let (key, value) = (Key::normalized(name.clone()), self.value(vm, column));
            let earlier = row
                .get(&key)
                .map(|earlier| earlier.as_array().cloned().unwrap_or_else(|| Array::from_iter([earlier.to_value()])));
            row.set(
                key,
                earlier.map_or(value.clone(), |list| {
                    list.values().map(Value::from).chain([value]).collect::<Array>().into()
                }),
            );
        }
        row
    }

    /// Sets properties as the object's own class would.
    fn fill(&self, vm: &mut Vm, object: &Object) -> Result<()> {
        let scope = (self.mode.style == Style::Class).then(|| vm.class_of(object));
        for (name, value) in
            self.columns.names[self.first.min(self.columns.names.len())..].iter().zip(self.list(vm).values())
        {
            vm.write_property(object, name, value.to_value(), scope)?;
        }
        Ok(())
    }

    fn object(&self, vm: &mut Vm) -> Outcome<Object> {
        let flags = self.mode.flags;
        let class = if flags & Pdo::FETCH_CLASSTYPE != 0 {
            let name = self.checked_value(vm, self.first - 1)?;
            let named = name.as_str().map(|name| vm.load_class(name)).transpose()?.flatten();
            named.unwrap_or_else(|| vm.builtin_class("stdClass"))
        } else {
            self.mode.class.map_or_else(|| general_error("No fetch class specified"), Ok)?
        };
        let object = vm.instantiate(class)?;
        if flags & Pdo::FETCH_SERIALIZE != 0 {
            if !is_instance(vm, &object.as_value(), "Serializable") {
                return general_error("cannot unserialize class");
            }
            let text = self.checked_value(vm, self.first)?;
            vm.call_method(&object, "unserialize", [text])?;
            return Ok(object);
        }
        let construct = |vm: &mut Vm| match &class.magic.construct {
            Some(constructor) => {
                vm.call_with(&Callable::of_method(constructor.clone(), object.clone()), &self.mode.arguments).map(drop)
            }
            None => Ok(()),
        };
        let made = match flags & Pdo::FETCH_PROPS_LATE {
            0 => self.fill(vm, &object).and_then(|()| construct(vm)),
            _ => construct(vm).and_then(|()| self.fill(vm, &object)),
        };
        made.inspect_err(|_| object.mark_destructed())?;
        Ok(object)
    }

    /// Adds the current row to the result of `fetchAll`.
    #[inline]
    fn collect(&self, vm: &mut Vm, all: &mut Array) -> Outcome<()> {
        let (flags, style) = (self.mode.flags, self.mode.style);
        let (key, row) = match (style, self.mode.column) {
            (Style::KeyPair, _) => self.pair(vm)?,
            _ if flags & (Pdo::FETCH_GROUP | Pdo::FETCH_UNIQUE) == 0 => {
                let _ = all.push(self.row(vm)?);
                return Ok(());
            }
            (Style::Column, Some(column)) if flags & Pdo::FETCH_UNIQUE == 0 => {
                (self.key(vm, column)?, self.value(vm, 0))
            }
            _ => (self.key(vm, 0)?, self.row(vm)?),
        };
        if style == Style::KeyPair || flags & Pdo::FETCH_UNIQUE != 0 {
            all.set(key, row);
            return Ok(());
        }
        // The group is taken out while it grows, so that it is not shared.
        let mut group = all.get(&key).and_then(|group| group.as_array().cloned()).unwrap_or_default();
        all.set(&key, Value::NULL);
        let _ = group.push(row);
        all.set(key, group);
        Ok(())
    }
}

impl Handle<'_> {
    pub(super) fn check_column(&self, column: usize) -> Result<()> {
        if column < self.columns().names.len() { Ok(()) } else { Err(Error::value_error("Invalid column index")) }
    }

    /// A value as the connection's attributes would have it.
    pub(super) fn adjusted(&self, vm: &mut Vm, value: Value) -> Value {
        let session = &self.shared.session;
        match value.view() {
            View::Str(text) if text.is_empty() && session.nulls.get() == Pdo::NULL_EMPTY_STRING => Value::NULL,
            View::Null if session.nulls.get() == Pdo::NULL_TO_STRING => Str::empty().into(),
            _ if !session.stringifies.get() => value,
            View::Bool(flag) => Str::from_int(flag.into()).into(),
            View::Int(int) => Str::from_int(int).into(),
            View::Float(float) => hathi_ops::format_float(float, vm.settings.precision).to_string().into(),
            _ => value,
        }
    }

    pub(super) fn value(&self, vm: &mut Vm, column: usize) -> Value {
        let value = self.shared.driver.value(column);
        match value.as_str() {
            Some(bytes) if self.shared.driver.is_large_object(column) && !self.shared.session.stringifies.get() => {
                stream_of(vm, bytes)
            }
            _ => self.adjusted(vm, value),
        }
    }

    #[inline]
    fn advance(&self, vm: &mut Vm, direction: Direction) -> Outcome<bool> {
        let has_row = self.shared.has_result.get() && self.shared.driver.advance(vm, direction)?;
        if has_row && !self.object.state::<PdoStatement>().bound_columns.is_empty() {
            self.fill_bound_columns(vm)?;
        }
        Ok(has_row)
    }

    pub(super) fn fetch(&self, vm: &mut Vm, mode: &Mode, direction: Direction) -> Result<Option<Value>> {
        let reader = Reader::new(vm, self, mode, false)?;
        let outcome = self.advance(vm, direction).and_then(|has_row| has_row.then(|| reader.row(vm)).transpose());
        Ok(self.settle(vm, outcome)?.flatten())
    }

    pub(super) fn fetch_all(&self, vm: &mut Vm, mode: &Mode) -> Result<Array> {
        let reader = Reader::new(vm, self, mode, mode.flags & (Pdo::FETCH_GROUP | Pdo::FETCH_UNIQUE) != 0)?;
        let reader = Reader { repeats: Some(RefCell::default()), ..reader };
        let mut all = Array::new();
        let mut collect = || {
            while self.advance(vm, Direction::Next)? {
                reader.collect(vm, &mut all)?;
                vm.safepoint()?;
            }
            Ok(())
        };
        let outcome = collect();
        self.settle(vm, outcome).map(|_| all)
    }
}
