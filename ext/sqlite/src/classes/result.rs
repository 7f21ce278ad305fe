//! The class `SQLite3Result`.

use std::rc::Rc;

use hathi_ext_pdo::{RowKeys, RowShape};
use hathi_vm::prelude::*;

use super::database::settle;
use super::*;
use crate::engine::Query;

#[derive(Default, Trace)]
pub(super) struct Rows {
    statement: Slot,
    /// For the mode that was asked for last.
    #[trace(skip)]
    shape: Option<(i64, Rc<RowShape>)>,
}

pub(super) fn shape(query: &Query, keys: RowKeys) -> RowShape {
    let names: Vec<_> = (0..query.column_count()).map(|column| query.column_name(column).unwrap_or_default()).collect();
    RowShape::new(&names, 0, keys)
}

fn parts(this: &Object) -> Result<(Rc<Query>, Object)> {
    this.state::<Rows>()
        .statement
        .peek()
        .as_object()
        .and_then(super::statement::parts)
        .ok_or_else(|| closed("SQLite3Result"))
}

/// `None` after an error.
fn next_row(vm: &mut Vm, this: &Object, mode: i64) -> Result<Option<Option<Array>>> {
    let (query, owner) = parts(this)?;
    let outcome = query.step(vm);
    let row = || match mode & SQLITE3_BOTH {
        0 => Array::new(),
        SQLITE3_NUM => Array::list(query.column_count(), |column| query.value(column)),
        mode => {
            let keys = if mode == SQLITE3_ASSOC { RowKeys::Names } else { RowKeys::PositionsFirst };
            let known = &mut this.state_mut::<Rows>().shape;
            known.take_if(|(earlier, _)| *earlier != mode);
            known.get_or_insert_with(|| (mode, Rc::new(shape(&query, keys)))).1.row(|column| query.value(column))
        }
    };
    Ok(settle(vm, &owner, EXECUTING, outcome)?.map(|has_row| has_row.then(row)))
}

#[php_class(name = "SQLite3Result", uncloneable, not_serializable, tentative)]
impl Rows {
    /// Runs a statement as far as its first row. As in PHP, fetching then runs it again from the start.
    #[php(skip)]
    pub fn start(vm: &mut Vm, statement: &Object) -> Result<Option<Object>> {
        let (query, owner) = super::statement::parts(statement).ok_or_else(|| closed("SQLite3"))?;
        let outcome = query.step(vm).inspect(|_| query.reset());
        if settle(vm, &owner, EXECUTING, outcome)?.is_none() {
            return Ok(None);
        }
        let class = vm.builtin_class("SQLite3Result");
        Ok(Some(Object::with_state(vm.initialize_class(class)?, Rows { statement: Slot::new(statement), shape: None })))
    }

    #[php(private)]
    fn __construct(_this: &Object) -> Result<()> {
        Err(Error::exception("Exception", "SQLite3Result cannot be directly instantiated"))
    }

    fn num_columns(this: &Object) -> Result<usize> {
        Ok(parts(this)?.0.column_count())
    }

    #[php(or_false)]
    fn column_name(this: &Object, column: i64) -> Result<Option<Str>> {
        Ok(parts(this)?.0.column_name(column as usize))
    }

    #[php(or_false)]
    fn column_type(this: &Object, column: i64) -> Result<Option<i64>> {
        parts(this).map(|(query, _)| query.has_row().then(|| query.column_type(column as usize)))
    }

    #[php(or_false)]
    fn fetch_array(vm: &mut Vm, this: &Object, #[default(SQLITE3_BOTH)] mode: i64) -> Result<Option<Array>> {
        Ok(next_row(vm, this, mode)?.flatten())
    }

    #[php(firm, or_false)]
    fn fetch_all(vm: &mut Vm, this: &Object, #[default(SQLITE3_BOTH)] mode: i64) -> Result<Option<Array>> {
        let mut rows = Array::new();
        loop {
            match next_row(vm, this, mode)? {
                Some(Some(row)) => _ = rows.push(row),
                ended => return Ok(ended.map(|_| rows)),
            }
            vm.safepoint()?;
        }
    }

    fn reset(this: &Object) -> Result<bool> {
        parts(this)?.0.reset();
        this.state_mut::<Self>().shape = None;
        Ok(true)
    }

    #[php(returns = "true")]
    fn finalize(this: &Object) -> Result<bool> {
        parts(this)?.0.reset();
        *this.state_mut() = Rows::default();
        Ok(true)
    }
}

php_exports! { classes: Rows; }
