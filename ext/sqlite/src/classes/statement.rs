//! The class `SQLite3Stmt`.

use std::rc::Rc;

use hathi_vm::prelude::*;

use super::database::complain;
use super::result::Rows;
use super::*;
use crate::engine::{Bound, Query};

#[derive(Default, Trace)]
pub(super) struct Stmt {
    owner: Slot,
    #[trace(skip)]
    query: Option<Rc<Query>>,
    /// Values or references, and their types, by position.
    targets: Array,
    kinds: Array,
}

/// A statement's query, and its `SQLite3`, if neither has been closed.
pub(super) fn parts(statement: &Object) -> Option<(Rc<Query>, Object)> {
    let state = statement.state::<Stmt>();
    state.query.clone().filter(|query| query.database.is_open()).zip(state.owner.get().into_object())
}

fn query(this: &Object) -> Result<Rc<Query>> {
    parts(this).map(|(query, _)| query).ok_or_else(|| closed("SQLite3"))
}

fn bind(this: &Object, parameter: &Value, target: Value, kind: Option<i64>) -> Result<bool> {
    let query = query(this)?;
    let position = match parameter.as_str() {
        Some(name) if matches!(name.first(), Some(b':' | b'@')) => query.position_of(name),
        Some(name) => query.position_of(&[b":", &name[..]].concat()),
        None => parameter.as_int().unwrap_or(0),
    };
    let kind = kind.unwrap_or(match target.deref_value().view() {
        View::Int(_) | View::Bool(_) => SQLITE3_INTEGER,
        View::Float(_) => SQLITE3_FLOAT,
        View::Null => SQLITE3_NULL,
        _ => SQLITE3_TEXT,
    });
    if position >= 1 {
        let mut state = this.state_mut::<Stmt>();
        state.targets.set(position, target);
        state.kinds.set(position, kind);
    }
    Ok(position >= 1)
}

/// Hands what is bound now to SQLite, and says whether the statement can run.
fn apply_bindings(vm: &mut Vm, this: &Object) -> Result<bool> {
    let (query, owner) = parts(this).ok_or_else(|| closed("SQLite3"))?;
    let (targets, kinds) = (this.state::<Stmt>().targets.clone(), this.state::<Stmt>().kinds.clone());
    for ((position, target), kind) in targets.iter().zip(kinds.values()) {
        let (position, value) = (position.as_int().unwrap_or(0), target.deref_value());
        let bound = match (kind.as_int().unwrap_or(0), value.view()) {
            (SQLITE3_NULL, _) | (_, View::Null) => Bound::Null,
            (SQLITE3_INTEGER, _) => Bound::Int(vm.to_int(&value)?),
            (SQLITE3_FLOAT, _) => Bound::Float(vm.to_float(&value)?),
            (SQLITE3_TEXT, _) => Bound::Text(vm.to_str(&value)?),
            (SQLITE3_BLOB, View::Resource(stream)) if hathi_ext_files::borrow(stream).is_err() => {
                return complain(vm, &owner, format!("Unable to read stream for parameter {position}"));
            }
            (SQLITE3_BLOB, View::Resource(stream)) => {
                Bound::Blob(hathi_ext_files::read_all(vm, stream, usize::MAX)?.unwrap_or_default())
            }
            (SQLITE3_BLOB, _) => Bound::Blob(vm.to_str(&value)?),
            (kind, _) => {
                return complain(vm, &owner, format!("Unknown parameter type: {kind} for parameter {position}"));
            }
        };
        if query.bind(position, &bound).is_err() {
            complain(vm, &owner, format!("Unable to bind parameter number {position}"))?;
        }
    }
    Ok(true)
}

#[php_class(name = "SQLite3Stmt", uncloneable, not_serializable, tentative)]
impl Stmt {
    const EXPLAIN_MODE_PREPARED: i64 = 0;
    const EXPLAIN_MODE_EXPLAIN: i64 = 1;
    const EXPLAIN_MODE_EXPLAIN_QUERY_PLAN: i64 = 2;

    #[php(skip)]
    pub fn wrap(vm: &mut Vm, owner: &Object, query: Query) -> Result<Object> {
        let class = vm.builtin_class("SQLite3Stmt");
        let state = Stmt { owner: Slot::new(owner), query: Some(Rc::new(query)), ..Stmt::default() };
        Ok(Object::with_state(vm.initialize_class(class)?, state))
    }

    #[php(private)]
    fn __construct(vm: &mut Vm, this: &Object, #[ty("SQLite3")] sqlite3: &Object, query: &Str) -> Result<()> {
        if let Some(query) = super::database::prepare(vm, sqlite3, query)? {
            *this.state_mut() = Stmt { owner: Slot::new(sqlite3), query: Some(Rc::new(query)), ..Stmt::default() };
        }
        Ok(())
    }

    /// Without a type, that of the value decides.
    fn bind_param(
        call: &Call,
        this: &Object,
        #[ty("string|int")] param: &Value,
        #[ty("mixed")] var: &Ref,
        #[default(SQLITE3_TEXT)] r#type: i64,
    ) -> Result<bool> {
        bind(this, param, var.clone().into(), (call.args.len() > 2).then_some(r#type))
    }

    fn bind_value(
        call: &Call,
        this: &Object,
        #[ty("string|int")] param: &Value,
        value: &Value,
        #[default(SQLITE3_TEXT)] r#type: i64,
    ) -> Result<bool> {
        bind(this, param, value.clone(), (call.args.len() > 2).then_some(r#type))
    }

    fn clear(this: &Object) -> Result<bool> {
        query(this)?.clear_bindings();
        let mut state = this.state_mut::<Self>();
        (state.targets, state.kinds) = Default::default();
        Ok(true)
    }

    #[php(returns = "true")]
    fn close(this: &Object) -> Result<bool> {
        query(this)?;
        *this.state_mut() = Stmt::default();
        Ok(true)
    }

    #[php(or_false, returns = "SQLite3Result|false")]
    fn execute(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        query(this)?.reset();
        if apply_bindings(vm, this)? { Rows::start(vm, this) } else { Ok(None) }
    }

    #[php(name = "getSQL", or_false)]
    fn get_sql(vm: &mut Vm, this: &Object, #[default(false)] expand: bool) -> Result<Option<Str>> {
        let query = query(this)?;
        Ok(if !apply_bindings(vm, this)? {
            None
        } else if expand {
            query.expanded_sql()
        } else {
            query.sql()
        })
    }

    fn param_count(this: &Object) -> Result<i64> {
        Ok(query(this)?.parameter_count())
    }

    fn read_only(this: &Object) -> Result<bool> {
        Ok(query(this)?.is_read_only())
    }

    fn reset(this: &Object) -> Result<bool> {
        query(this)?.reset();
        Ok(true)
    }

    #[php(firm)]
    fn busy(this: &Object) -> Result<bool> {
        Ok(query(this)?.is_busy())
    }

    #[php(firm)]
    fn explain(this: &Object) -> Result<i64> {
        Ok(query(this)?.explain_mode())
    }

    #[php(firm)]
    fn set_explain(vm: &mut Vm, this: &Object, mode: i64) -> Result<bool> {
        if !(Self::EXPLAIN_MODE_PREPARED..=Self::EXPLAIN_MODE_EXPLAIN_QUERY_PLAN).contains(&mode) {
            return Err(Error::argument(1, "must be one of the SQLite3Stmt::EXPLAIN_MODE_* constants"));
        }
        query(this)?.set_explain_mode(vm, mode)
    }
}

php_exports! { classes: Stmt; }
