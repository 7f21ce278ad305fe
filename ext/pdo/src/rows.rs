//! Rows as arrays. Those of one result are records that share their keys.

use hathi_vm::hathi_heap::ShapeId;
use hathi_vm::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowKeys {
    Names,
    /// Names as an object's properties have them: never integers.
    Properties,
    /// Each name, then its position.
    NamesFirst,
    PositionsFirst,
}

pub struct RowShape {
    /// Maps each key to its column.
    template: Array,
    /// `None` for more or longer keys than a record can have.
    shape: Option<ShapeId>,
    columns: Vec<usize>,
}

impl RowShape {
    /// For the columns from `first` on.
    pub fn new(names: &[Str], first: usize, keys: RowKeys) -> RowShape {
        let mut template = Array::new();
        for (column, name) in names.iter().enumerate().skip(first) {
            if keys == RowKeys::PositionsFirst {
                template.set(column as i64, column);
            }
            template.set(
                if keys == RowKeys::Properties { Key::Str(name.clone()) } else { Key::normalized(name.clone()) },
                column,
            );
            if keys == RowKeys::NamesFirst && !template.contains_key(column as i64) {
                template.set(column as i64, column);
            }
        }
        // A key from data is given a shape only when it is seen a second time.
        let with_key = |shape: ShapeId, key: Key| shape.with_data_key(&key).or_else(|| shape.with_data_key(&key));
        let shape = template.keys().try_fold(ShapeId::EMPTY, with_key);
        let columns = template.values().map(|column| column.as_int().unwrap_or(0) as usize).collect();
        RowShape { template, shape, columns }
    }

    /// A column that has two keys in a row is asked for only once.
    #[inline]
    pub fn row(&self, mut value: impl FnMut(usize) -> Value) -> Array {
        let mut last = (usize::MAX, Value::NULL);
        let mut field = |index: usize| {
            let column = self.columns[index];
            if last.0 == column {
                return last.1.take();
            }
            let value = value(column);
            if self.columns.get(index + 1) == Some(&column) {
                last = (column, value.clone());
            }
            value
        };
        match self.shape {
            Some(shape) => Array::record(shape, field),
            None => {
                let mut indexes = 0..;
                let Ok(row) =
                    self.template.try_map(|_| Ok::<_, std::convert::Infallible>(field(indexes.next().unwrap_or(0))));
                row
            }
        }
    }
}
