//! The class `PDOStatement`.

mod binding;
mod fetch;
mod handle;
pub(crate) mod lazy;
mod mode;
mod repeats;

use hathi_vm::classes::{InternalIterator, Walk};
use hathi_vm::prelude::*;

use self::binding::Binding;
use self::handle::PdoStatement;
pub(crate) use self::handle::{Handle, create};
use self::mode::{Mode, Style};
use crate::driver::Direction;
use crate::{Fault, Pdo};

const QUERY_STRING: u32 = 0;

fn direction(orientation: i64, offset: i64) -> Direction {
    match orientation {
        Pdo::FETCH_ORI_PRIOR => Direction::Prior,
        Pdo::FETCH_ORI_FIRST => Direction::First,
        Pdo::FETCH_ORI_LAST => Direction::Last,
        Pdo::FETCH_ORI_ABS => Direction::Absolute(offset),
        Pdo::FETCH_ORI_REL => Direction::Relative(offset),
        _ => Direction::Next,
    }
}

fn fetch_for_loop(vm: &mut Vm, this: &Object) -> Result<()> {
    let handle = Handle::of(vm, this)?;
    let row = handle.fetch(vm, &handle.mode(), Direction::Next)?;
    this.state_mut::<PdoStatement>().current = row.map(Slot::new);
    Ok(())
}

static ROWS: Walk = Walk {
    rewind: |_, _| Ok(0),
    next: |vm, this, position| fetch_for_loop(vm, this).map(|()| position + 1),
    key: |this, position| this.state::<PdoStatement>().current.as_ref().map(|_| Value::int(position as i64)),
    current: |_, this, _| Ok(this.state::<PdoStatement>().current.as_ref().map_or(Value::NULL, Slot::get)),
};

#[php_class(name = "PDOStatement", implements = "IteratorAggregate", uncloneable, not_serializable, tentative)]
#[property("queryString", ty = "string")]
impl PdoStatement {
    fn bind_column(
        vm: &mut Vm,
        this: &Object,
        #[ty("string|int")] column: &Value,
        #[ty("mixed")] var: &Ref,
        #[default(Pdo::PARAM_STR, "PDO::PARAM_STR")] r#type: i64,
        #[default(0)] _max_length: i64,
        #[default(null)] _driver_options: &Value,
    ) -> Result<bool> {
        let binding = Binding::new(column, r#type, var.clone().into())?;
        Handle::of(vm, this)?.attempt(vm, |_, handle| handle.bind_column(binding))
    }

    fn bind_param(
        vm: &mut Vm,
        this: &Object,
        #[ty("string|int")] param: &Value,
        #[ty("mixed")] var: &Ref,
        #[default(Pdo::PARAM_STR, "PDO::PARAM_STR")] r#type: i64,
        #[default(0)] _max_length: i64,
        #[default(null)] _driver_options: &Value,
    ) -> Result<bool> {
        let binding = Binding::new(param, r#type, var.clone().into())?;
        Handle::of(vm, this)?.attempt(vm, |vm, handle| handle.bind_parameter(vm, binding))
    }

    fn bind_value(
        vm: &mut Vm,
        this: &Object,
        #[ty("string|int")] param: &Value,
        value: &Value,
        #[default(Pdo::PARAM_STR, "PDO::PARAM_STR")] r#type: i64,
    ) -> Result<bool> {
        let binding = Binding::new(param, r#type, value.clone())?;
        Handle::of(vm, this)?.attempt(vm, |vm, handle| handle.bind_parameter(vm, binding))
    }

    fn close_cursor(vm: &mut Vm, this: &Object) -> Result<bool> {
        Handle::of(vm, this)?.attempt(vm, |vm, handle| handle.close_cursor(vm))
    }

    fn column_count(vm: &mut Vm, this: &Object) -> Result<usize> {
        Ok(Handle::of(vm, this)?.columns().names.len())
    }

    fn debug_dump_params(vm: &mut Vm, this: &Object) -> Result<Option<bool>> {
        let text = Handle::of(vm, this)?.dump_parameters();
        vm.echo(&hathi_heap::message_bytes(&text)).map(|()| None)
    }

    fn error_code(vm: &mut Vm, this: &Object) -> Result<Option<Str>> {
        Ok(Handle::of(vm, this)?.shared.status.borrow().code().map(Str::from))
    }

    fn error_info(vm: &mut Vm, this: &Object) -> Result<Array> {
        Ok(Handle::of(vm, this)?.shared.status.borrow().info())
    }

    fn execute(vm: &mut Vm, this: &Object, #[default(null)] params: Option<&Array>) -> Result<bool> {
        Handle::of(vm, this)?.attempt(vm, |vm, handle| {
            params.map(|params| handle.bind_all(vm, params)).transpose()?;
            handle.execute(vm)
        })
    }

    fn fetch(
        vm: &mut Vm,
        this: &Object,
        #[default(Pdo::FETCH_DEFAULT, "PDO::FETCH_DEFAULT")] mode: i64,
        #[default(Pdo::FETCH_ORI_NEXT, "PDO::FETCH_ORI_NEXT")] cursor_orientation: i64,
        #[default(0)] cursor_offset: i64,
    ) -> Result<Value> {
        let handle = Handle::of(vm, this)?;
        let mode = handle.mode().for_one_row(vm, mode, 1)?;
        Ok(handle.fetch(vm, &mode, direction(cursor_orientation, cursor_offset))?.unwrap_or(Value::FALSE))
    }

    fn fetch_all(
        vm: &mut Vm,
        this: &Object,
        #[default(Pdo::FETCH_DEFAULT, "PDO::FETCH_DEFAULT")] mode: i64,
        args: &[Value],
    ) -> Result<Array> {
        let handle = Handle::of(vm, this)?;
        let mode = handle.mode().for_all_rows(vm, mode, args)?;
        handle.fetch_all(vm, &mode)
    }

    fn fetch_column(vm: &mut Vm, this: &Object, #[default(0)] column: i64) -> Result<Value> {
        let column =
            column.try_into().map_err(|_| Error::value_error("Column index must be greater than or equal to 0"))?;
        let mode = Mode { style: Style::Column, column: Some(column), ..Mode::default() };
        Ok(Handle::of(vm, this)?.fetch(vm, &mode, Direction::Next)?.unwrap_or(Value::FALSE))
    }

    #[php(returns = "object|false")]
    fn fetch_object(
        vm: &mut Vm,
        this: &Object,
        #[default("stdClass")] class: Option<&Str>,
        #[default([])] constructor_args: &Array,
    ) -> Result<Value> {
        let (handle, name) = (Handle::of(vm, this)?, class.map_or(&b"stdClass"[..], |name| name));
        let class = vm
            .load_class(name)?
            .ok_or_else(|| Error::argument_type(1, format!("must be a valid class name, {} given", Shown(name))))?;
        let mode = Mode { style: Style::Class, ..Mode::default() }.with_class(class, constructor_args.clone(), 1)?;
        Ok(handle.fetch(vm, &mode, Direction::Next)?.unwrap_or(Value::FALSE))
    }

    fn get_attribute(vm: &mut Vm, this: &Object, name: i64) -> Result<Value> {
        let handle = Handle::of(vm, this)?;
        let value =
            handle.shared.driver.attribute(name).or((name == Pdo::ATTR_EMULATE_PREPARES).then_some(Value::FALSE));
        let outcome =
            value.ok_or_else(|| Fault::misuse("IM001", "driver doesn't support getting that attribute").into());
        Ok(handle.settle(vm, outcome)?.unwrap_or(Value::FALSE))
    }

    #[php(or_false)]
    fn get_column_meta(vm: &mut Vm, this: &Object, column: i64) -> Result<Option<Array>> {
        let handle = Handle::of(vm, this)?;
        let column = usize::try_from(column).map_err(|_| Error::argument(1, "must be greater than or equal to 0"))?;
        let Some(name) = handle.columns().names.get(column).cloned() else { return Ok(None) };
        let outcome = handle.shared.driver.describe_column(vm, column);
        Ok(handle.settle(vm, outcome)?.flatten().map(|mut meta| {
            meta.entries.extend([
                ("name", Value::from(name)),
                ("len", meta.length.into()),
                ("precision", meta.precision.into()),
            ]);
            meta.entries
        }))
    }

    fn next_rowset(vm: &mut Vm, this: &Object) -> Result<bool> {
        let handle = Handle::of(vm, this)?;
        let outcome = handle.next_rowset(vm);
        Ok(handle.settle(vm, outcome)? == Some(true))
    }

    fn row_count(vm: &mut Vm, this: &Object) -> Result<i64> {
        Ok(Handle::of(vm, this)?.shared.driver.row_count())
    }

    fn set_attribute(vm: &mut Vm, this: &Object, attribute: i64, value: &Value) -> Result<bool> {
        let handle = Handle::of(vm, this)?;
        let outcome = handle.shared.driver.set_attribute(vm, attribute, value);
        Ok(handle.settle(vm, outcome)? == Some(true))
    }

    #[php(returns = "true")]
    fn set_fetch_mode(vm: &mut Vm, this: &Object, mode: i64, args: &[Value]) -> Result<bool> {
        Handle::of(vm, this)?.set_mode(vm, mode, args, 1).map(|()| true)
    }

    #[php(firm, returns = "Iterator")]
    fn get_iterator(vm: &mut Vm, this: &Object) -> Result<Object> {
        fetch_for_loop(vm, this)?;
        InternalIterator::over(vm, this, &ROWS)
    }
}

php_exports! { classes: PdoStatement; }
