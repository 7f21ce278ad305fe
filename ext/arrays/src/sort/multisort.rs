//! Sorting several arrays as the columns of one table.

use hathi_vm::prelude::*;

use super::order::*;
use super::stable::sorted_indexes;
use crate::slice::Renumbered;

struct Column<'a> {
    argument: &'a Value,
    array: Array,
    values: Vec<Value>,
    order: Option<Order>,
    direction: Option<Direction>,
}

fn columns<'a>(arguments: impl Iterator<Item = &'a Value>) -> Result<Vec<Column<'a>>> {
    let mut columns: Vec<Column> = Vec::new();
    for (argument, position) in arguments.zip(1..) {
        let value = argument.deref_value();
        let is_repeated = match (value.view(), columns.last_mut()) {
            (View::Array(array), _) => {
                let values = array.values().map(|value| value.deref_value()).collect();
                columns.push(Column { argument, array: array.clone(), values, order: None, direction: None });
                false
            }
            (View::Int(flag), None) if !(0..=SORT_NATURAL).contains(&(flag & !SORT_FLAG_CASE)) => {
                return Err(Error::argument(position, "must be a valid sort flag"));
            }
            (View::Int(_), None) => true,
            (View::Int(flag), Some(column)) => match flag & !SORT_FLAG_CASE {
                SORT_ASC => column.direction.replace(Direction::Ascending).is_some(),
                SORT_DESC => column.direction.replace(Direction::Descending).is_some(),
                SORT_REGULAR | SORT_NUMERIC | SORT_STRING | SORT_NATURAL | SORT_LOCALE_STRING => {
                    column.order.replace(Order::from_flags(flag)).is_some()
                }
                _ => return Err(Error::argument(position, "must be a valid sort flag")),
            },
            _ => return Err(Error::argument_type(position, "must be an array or a sort flag")),
        };
        if is_repeated {
            return Err(Error::argument_type(
                position,
                "must be an array or a sort flag that has not already been specified",
            ));
        }
    }
    Ok(columns)
}

#[php_function(returns = "true")]
fn array_multisort(
    vm: &mut Vm,
    #[prefer_ref]
    #[ty("")]
    array: &Value,
    #[prefer_ref]
    #[ty("")]
    rest: &[Value],
) -> Result<bool> {
    let columns = columns([array].into_iter().chain(rest))?;
    let len = columns[0].values.len();
    if columns.iter().any(|column| column.values.len() != len) {
        return Err(Error::value_error("Array sizes are inconsistent"));
    }
    let rows = sorted_indexes(len, |a, b| {
        for column in &columns {
            let ordering = column.order.unwrap_or(Order::Regular).compare(vm, &column.values[a], &column.values[b])?;
            if ordering.is_ne() {
                return Ok(column.direction.unwrap_or(Direction::Ascending).apply(ordering).is_gt());
            }
        }
        Ok(false)
    })?;
    for column in &columns {
        if let Some(variable) = column.argument.as_reference() {
            let mut sorted = Array::with_capacity(len);
            sorted.append_renumbered(column.array.permuted(&rows).iter());
            vm.assign(variable, sorted)?;
        }
    }
    Ok(true)
}

php_exports! {
    functions: array_multisort;
}
