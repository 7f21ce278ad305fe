//! `PDORow`: a view of whichever row its statement is at.

use hathi_vm::builtin::{Member, Touch, as_fetched};
use hathi_vm::hathi_heap::weak::WeakHandle;
use hathi_vm::prelude::*;

use super::QUERY_STRING;
use super::handle::{Handle, PdoStatement};

#[derive(Default, Trace)]
struct Row {
    statement: Slot,
}

pub(super) fn row_of(vm: &mut Vm, handle: &Handle<'_>) -> Result<Object> {
    if let Some(row) = handle.object.state::<PdoStatement>().lazy_row.target() {
        return Ok(row);
    }
    let class = vm.builtin_class("PDORow");
    let row = Object::with_state(vm.initialize_class(class)?, Row { statement: Slot::new(handle.object) });
    handle.object.state_mut::<PdoStatement>().lazy_row = WeakHandle::new(&row);
    Ok(row)
}

fn statement_of(row: &Object) -> Result<Object> {
    row.state::<Row>().statement.get().into_object().ok_or_else(|| Error::error("PDORow object is uninitialized"))
}

fn read(vm: &mut Vm, row: &Object, name: &Str) -> Result<Value> {
    let statement = statement_of(row)?;
    let handle = Handle::of(vm, &statement)?;
    let names = &handle.columns().names;
    let column = match hathi_heap::integer_key(name) {
        _ if *name == "queryString" => return Ok(statement.get(QUERY_STRING)),
        Some(position) => usize::try_from(position).ok().filter(|&column| column < names.len()),
        None => names.iter().position(|known| known == name),
    };
    Ok(column.map_or(Value::NULL, |column| handle.value(vm, column)))
}

#[php_class(name = "PDORow", final, uncloneable, not_serializable)]
#[property("queryString", virtual, ty = "string")]
impl Row {
    fn __construct(_this: &Object) -> Result<()> {
        Err(Error::exception("PDOException", "You may not create a PDORow manually"))
    }

    #[php(hook)]
    fn claims_property(_: &Vm, _: &Object, _: &Str, _: Option<ClassRef>) -> bool {
        true
    }

    #[php(hook)]
    fn access(vm: &mut Vm, this: &Object, member: Member, touch: Touch) -> Result<Value> {
        let (name, what) = match member {
            Member::Property(name) => (name.clone(), "property"),
            Member::Element(Some(key)) => (vm.to_str(key)?, "offset"),
            Member::Element(None) => return Err(Error::error("Cannot append to PDORow offset")),
        };
        match touch {
            Touch::Fetch(mode) => Ok(as_fetched(read(vm, this, &name)?, mode)),
            Touch::Enter => read(vm, this, &name),
            Touch::Write(_) => Err(Error::error(format!("Cannot write to PDORow {what}"))),
            Touch::Unset => Err(Error::error(format!("Cannot unset PDORow {what}"))),
        }
    }

    #[php(hook)]
    fn properties(vm: &mut Vm, this: &Object, purpose: Purpose, stored: Array) -> Result<Array> {
        if purpose != Purpose::Debug {
            return Ok(stored);
        }
        let columns = Handle::of(vm, &statement_of(this)?)?.columns();
        let names = [Str::intern(b"queryString")].into_iter().chain(columns.names.iter().cloned());
        names.map(|name| read(vm, this, &name).map(|value| (Key::Str(name), value))).collect()
    }
}

php_exports! { classes: Row; }
