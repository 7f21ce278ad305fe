//! The attributes that PDO keeps itself.

use hathi_vm::hathi_bytecode::Modifiers;
use hathi_vm::prelude::*;

use crate::{Fault, Outcome, Pdo, Session};

fn wrong_type(vm: &Vm, wanted: &str, value: &Value) -> Error {
    Error::type_error(format!(
        "Attribute value must be of type {wanted} for selected attribute, {} given",
        vm.value_name(value)
    ))
}

pub fn as_integer(vm: &Vm, value: &Value) -> Result<i64> {
    match value.view() {
        View::Int(int) => Ok(int),
        View::Bool(flag) => Ok(flag.into()),
        View::Str(text) if let Some(Number::Int(int)) = hathi_ops::numeric(text) => Ok(int),
        _ => Err(wrong_type(vm, "int", value)),
    }
}

pub fn as_flag(vm: &Vm, value: &Value) -> Result<bool> {
    value.as_bool().or(value.as_int().map(|int| int != 0)).ok_or_else(|| wrong_type(vm, "bool", value))
}

/// The class and the constructor's arguments that a value of `ATTR_STATEMENT_CLASS` names.
pub(crate) fn statement_class(
    vm: &mut Vm,
    value: &Value,
    blame: impl Fn(Error) -> Error,
) -> Result<(ClassRef, Option<Array>)> {
    let refuse = |message: &str| blame(Error::type_error(format!("PDO::ATTR_STATEMENT_CLASS {message}")));
    let parts = value
        .as_array()
        .ok_or_else(|| refuse(&format!("value must be of type array, {} given", vm.value_name(value))))?;
    let [name, arguments] = [0, 1].map(|index| parts.get(index).map(|part| part.deref_value()));
    let format = "PDO::ATTR_STATEMENT_CLASS value must be an array with the format array(classname, constructor_args)";
    let name = name.ok_or_else(|| blame(Error::value_error(format)))?;
    let class = name.as_str().map(|name| vm.load_class(name)).transpose()?.flatten();
    let class = class.ok_or_else(|| refuse("class must be a valid class"))?;
    let base = vm.builtin_class("PDOStatement");
    if !std::iter::successors(Some(class), |class| class.parent).any(|ancestor| ancestor == base) {
        return Err(refuse("class must be derived from PDOStatement"));
    }
    if class.magic.construct.as_ref().is_some_and(|constructor| constructor.modifiers.contains(Modifiers::PUBLIC)) {
        return Err(blame(Error::type_error("User-supplied statement class cannot have a public constructor")));
    }
    let as_array =
        |given: Value| given.into_array().ok_or_else(|| refuse("constructor_args must be of type ?array, array given"));
    Ok((class, arguments.map(as_array).transpose()?))
}

/// `position` is that of the argument which the value came in.
pub(crate) fn set(
    vm: &mut Vm,
    this: &Object,
    session: &Session,
    attribute: i64,
    value: &Value,
    position: usize,
) -> Outcome<bool> {
    let one_of = |vm: &Vm, what: &str, prefix: &str| match as_integer(vm, value)? {
        mode @ 0..=2 => Ok(mode),
        _ => Err(Error::argument(position, format!("{what} mode must be one of the PDO::{prefix}_* constants"))),
    };
    match attribute {
        Pdo::ATTR_ERRMODE => session.error_mode.set(one_of(vm, "Error", "ERRMODE")?),
        Pdo::ATTR_CASE => session.case.set(one_of(vm, "Case folding", "CASE")?),
        Pdo::ATTR_ORACLE_NULLS => session.nulls.set(as_integer(vm, value)?),
        Pdo::ATTR_STRINGIFY_FETCHES => {
            session.stringifies.set(as_flag(vm, value)?);
            session.connection.set_attribute(vm, attribute, value)?;
        }
        Pdo::ATTR_DEFAULT_FETCH_MODE => session.default_fetch_mode.set(default_fetch_mode(vm, value, position)?),
        Pdo::ATTR_STATEMENT_CLASS if session.is_persistent => {
            return Err(Fault::misuse(
                "HY000",
                "PDO::ATTR_STATEMENT_CLASS cannot be used with persistent PDO instances",
            )
            .into());
        }
        Pdo::ATTR_STATEMENT_CLASS => {
            let (class, arguments) = statement_class(vm, value, |error| error.about_argument(position))?;
            let mut state = this.state_mut::<Pdo>();
            (state.statement_class, state.statement_arguments) = (Some(class), arguments);
        }
        _ => return session.connection.set_attribute(vm, attribute, value),
    }
    Ok(true)
}

fn default_fetch_mode(vm: &mut Vm, value: &Value, position: usize) -> Result<i64> {
    let first = value.as_array().and_then(|parts| parts.get(0)?.as_int());
    if matches!(first, Some(Pdo::FETCH_INTO | Pdo::FETCH_CLASS)) {
        return Err(Error::argument(
            position,
            "PDO::FETCH_INTO and PDO::FETCH_CLASS cannot be set as the default fetch mode",
        ));
    }
    match if value.tag().is_array() { vm.to_int(value)? } else { as_integer(vm, value)? } {
        Pdo::FETCH_DEFAULT => Err(Error::argument(position, "Fetch mode must be a bitmask of PDO::FETCH_* constants")),
        mode => Ok(mode),
    }
}

pub(crate) fn get(vm: &mut Vm, this: &Object, session: &Session, attribute: i64) -> Outcome<Value> {
    Ok(match attribute {
        Pdo::ATTR_PERSISTENT => session.is_persistent.into(),
        Pdo::ATTR_ERRMODE => session.error_mode.get().into(),
        Pdo::ATTR_CASE => session.case.get().into(),
        Pdo::ATTR_ORACLE_NULLS => session.nulls.get().into(),
        Pdo::ATTR_STRINGIFY_FETCHES => session.stringifies.get().into(),
        Pdo::ATTR_DEFAULT_FETCH_MODE => session.default_fetch_mode.get().into(),
        Pdo::ATTR_DRIVER_NAME => session.driver.name.into(),
        Pdo::ATTR_STATEMENT_CLASS => {
            let state = this.state::<Pdo>();
            let name = state.statement_class.map_or("PDOStatement".into(), |class| Value::from(&class.name));
            [name].into_iter().chain(state.statement_arguments.clone().map(Value::from)).collect::<Array>().into()
        }
        _ => (session.connection.attribute(vm, attribute)?)
            .ok_or_else(|| Fault::misuse("IM001", "driver does not support that attribute"))?,
    })
}
