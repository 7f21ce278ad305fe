//! Choosing a filter, and applying it to a value or to each in an array.

use hathi_vm::hathi_bytecode::Scope;
use hathi_vm::prelude::*;

use crate::flags::*;
use crate::{addresses, numbers, sanitize};

#[php_class(name = "Filter\\FilterException", extends = "Exception")]
struct FilterException;

#[php_class(name = "Filter\\FilterFailedException", extends = "Filter\\FilterException")]
struct FilterFailedException;

/// Gives `None` for text that it refuses.
type Filter = fn(&mut Vm, &Str, &Options) -> Result<Option<Value>>;

fn unchanged_if(text: &Str, is_valid: bool) -> Result<Option<Value>> {
    Ok(is_valid.then(|| text.into()))
}

const FILTERS: &[(&str, i64, Filter)] = &[
    ("int", FILTER_VALIDATE_INT, numbers::int),
    ("boolean", FILTER_VALIDATE_BOOL, numbers::bool),
    ("float", FILTER_VALIDATE_FLOAT, numbers::float),
    ("validate_regexp", FILTER_VALIDATE_REGEXP, regexp),
    ("validate_domain", FILTER_VALIDATE_DOMAIN, |_, text, options| {
        unchanged_if(
            text,
            if options.has(FILTER_FLAG_HOSTNAME) { addresses::is_hostname(text) } else { addresses::is_domain(text) },
        )
    }),
    ("validate_url", FILTER_VALIDATE_URL, |_, text, options| unchanged_if(text, addresses::is_url(text, options))),
    ("validate_email", FILTER_VALIDATE_EMAIL, |_, text, options| {
        unchanged_if(text, addresses::is_email(text, options))
    }),
    ("validate_ip", FILTER_VALIDATE_IP, |_, text, options| unchanged_if(text, addresses::is_ip(text, options))),
    ("validate_mac", FILTER_VALIDATE_MAC, |vm, text, options| {
        unchanged_if(text, addresses::is_mac(text, options.character(vm, "separator")?))
    }),
    ("string", FILTER_SANITIZE_STRING, sanitize::without_tags),
    ("stripped", FILTER_SANITIZE_STRING, sanitize::without_tags),
    ("encoded", FILTER_SANITIZE_ENCODED, sanitize::encoded),
    ("special_chars", FILTER_SANITIZE_SPECIAL_CHARS, sanitize::special_chars),
    ("full_special_chars", FILTER_SANITIZE_FULL_SPECIAL_CHARS, sanitize::full_special_chars),
    ("unsafe_raw", FILTER_UNSAFE_RAW, sanitize::raw),
    ("email", FILTER_SANITIZE_EMAIL, |_, text, _| sanitize::keeping(text, true, sanitize::EMAIL)),
    ("url", FILTER_SANITIZE_URL, |_, text, _| sanitize::keeping(text, true, sanitize::URL)),
    ("number_int", FILTER_SANITIZE_NUMBER_INT, |_, text, _| sanitize::keeping(text, false, "+-")),
    ("number_float", FILTER_SANITIZE_NUMBER_FLOAT, sanitize::number_float),
    ("add_slashes", FILTER_SANITIZE_ADD_SLASHES, |_, text, _| Ok(Some(hathi_ext_strings::addslashes(text)?.into()))),
    ("callback", FILTER_CALLBACK, callback),
];

pub struct Options {
    filter: i64,
    flags: i64,
    /// An array, or the callback.
    options: Value,
}

impl Options {
    /// Reads an argument that is either the flags or an array.
    fn read(vm: &mut Vm, filter: i64, given: &Value) -> Result<Self> {
        let entry = |name| Some(given.as_array()?.get(name)?.deref_value());
        let filter = entry("filter").map_or(Ok(filter), |filter| vm.to_int(&filter))?;
        let flags = entry("flags").map_or(Ok(given.as_int().unwrap_or(0)), |flags| vm.to_int(&flags))?;
        Ok(Self { filter, flags, options: entry("options").into() })
    }

    pub fn has(&self, flag: i64) -> bool {
        self.flags & flag != 0
    }

    pub fn get(&self, name: &str) -> Option<Value> {
        Some(self.options.as_array()?.get(name)?.deref_value())
    }

    pub fn character(&self, vm: &mut Vm, name: &str) -> Result<Option<u8>> {
        match self.get(name).and_then(Value::into_str).as_deref() {
            None => Ok(None),
            Some(&[byte]) => Ok(Some(byte)),
            Some(_) => Err(Error::value_error(format!(
                "{}(): \"{name}\" option must be one character long",
                vm.running_name()
            ))),
        }
    }

    fn failure(&self, why: impl FnOnce() -> String) -> Result<Value> {
        if self.has(FILTER_THROW_ON_FAILURE) {
            return Err(Error::exception(
                "Filter\\FilterFailedException",
                format!("filter validation failed: {}", why()),
            ));
        }
        Ok(if self.has(FILTER_NULL_ON_FAILURE) { Value::NULL } else { Value::FALSE })
    }

    fn apply(&self, vm: &mut Vm, value: &Value) -> Result<Value> {
        let takes_arrays = self.has(FILTER_REQUIRE_ARRAY | FILTER_FORCE_ARRAY)
            || (self.filter == FILTER_CALLBACK && !self.has(FILTER_REQUIRE_SCALAR));
        match value.as_array() {
            Some(_) if !takes_arrays => self.failure(|| "not a scalar value (got an array)".into()),
            None if self.has(FILTER_REQUIRE_ARRAY) => {
                self.failure(|| format!("not an array (got {})", vm.type_name(value)))
            }
            None if self.has(FILTER_FORCE_ARRAY) => Ok(Array::from_iter([self.apply_within(vm, value)?]).into()),
            _ => self.apply_within(vm, value),
        }
    }

    fn apply_within(&self, vm: &mut Vm, value: &Value) -> Result<Value> {
        let known = |id| FILTERS.iter().find(|filter| filter.1 == id);
        let (name, _, filter) = known(self.filter).or(known(FILTER_DEFAULT)).expect("the default filter is listed");
        let text = match value.view() {
            View::Array(array) => {
                return vm.deeper(|vm| Ok(array.try_map(|value| self.apply_within(vm, &value.deref_value()))?.into()));
            }
            View::Object(object) => vm.object_to_str(object)?,
            _ => Some(vm.to_str(value)?),
        };
        match text.as_ref().map(|text| filter(vm, text, self)).transpose()?.flatten() {
            Some(filtered) => Ok(filtered),
            None => {
                let failed =
                    self.failure(|| format!("filter {name} not satisfied by '{}'", text.unwrap_or_default()))?;
                Ok(self.get("default").unwrap_or(failed))
            }
        }
    }
}

fn regexp(vm: &mut Vm, text: &Str, options: &Options) -> Result<Option<Value>> {
    let missing = || Error::value_error(format!("{}(): \"regexp\" option is missing", vm.running_name()));
    let pattern = options.get("regexp").and_then(Value::into_str).ok_or_else(missing)?;
    unchanged_if(text, hathi_ext_pcre::preg_match(vm, &pattern, text, None, 0, 0)? == Some(1))
}

fn callback(vm: &mut Vm, text: &Str, options: &Options) -> Result<Option<Value>> {
    let callback = vm.callable(&options.options)?;
    let callback =
        callback.map_err(|_| Error::type_error(format!("{}(): Option must be a valid callback", vm.running_name())))?;
    vm.call(&callback, [text.into()]).map(Some)
}

fn is_known(vm: &mut Vm, filter: i64) -> Result<bool> {
    let is_known = FILTERS.iter().any(|known| known.1 == filter);
    if is_known { Ok(true) } else { vm.warning(format!("Unknown filter with ID {filter}")).map(|()| false) }
}

#[php_function(pure)]
fn filter_var(
    vm: &mut Vm,
    value: &Value,
    #[default(FILTER_DEFAULT)] filter: i64,
    #[ty("array|int")]
    #[default(0)]
    options: &Value,
) -> Result<Value> {
    let options = Options::read(vm, filter, options)?;
    if options.has(FILTER_NULL_ON_FAILURE) && options.has(FILTER_THROW_ON_FAILURE) {
        return Err(Error::argument(3, "cannot use both FILTER_NULL_ON_FAILURE and FILTER_THROW_ON_FAILURE"));
    }
    if is_known(vm, filter)? { options.apply(vm, value) } else { Ok(Value::FALSE) }
}

#[php_function(returns = "array|false|null")]
fn filter_var_array(
    vm: &mut Vm,
    array: &Array,
    #[ty("array|int")]
    #[default(FILTER_DEFAULT)]
    options: &Value,
    #[default(true)] add_empty: bool,
) -> Result<Value> {
    let Some(definitions) = options.as_array() else {
        return filter_var(vm, &array.into(), options.as_int().unwrap_or_default(), &FILTER_REQUIRE_ARRAY.into());
    };
    let mut filtered = Array::new();
    for (key, definition) in definitions.iter() {
        let name = key.as_str().ok_or_else(|| Error::argument_type(2, "must contain only string keys"))?;
        if name.is_empty() {
            return Err(Error::argument(2, "cannot contain empty keys"));
        }
        let options = match definition.deref_value() {
            definition if definition.as_array().is_some() => Options::read(vm, FILTER_DEFAULT, &definition)?,
            filter => Options { filter: vm.to_int(&filter)?, flags: 0, options: Value::NULL },
        };
        let value = array.get(name).map(|value| options.apply(vm, &value.deref_value())).transpose()?;
        if value.is_some() || add_empty {
            filtered.set(name, value);
        }
    }
    Ok(filtered.into())
}

/// The variables of one `INPUT_*` kind. On the command line only the server's and the environment's have any.
fn input(vm: &mut Vm, kind: i64) -> Result<Array> {
    let name = match kind {
        0..=2 => return Ok(Array::new()),
        4 => "_ENV",
        5 => "_SERVER",
        _ => return Err(Error::argument(1, "must be an INPUT_* constant")),
    };
    Ok(vm.variable(Scope::Global, &name.into()).and_then(Value::into_array).unwrap_or_default())
}

#[php_function]
fn filter_has_var(vm: &mut Vm, input_type: i64, var_name: &Str) -> Result<bool> {
    Ok(input(vm, input_type)?.contains_key(var_name))
}

#[php_function]
fn filter_input(
    vm: &mut Vm,
    r#type: i64,
    var_name: &Str,
    #[default(FILTER_DEFAULT)] filter: i64,
    #[ty("array|int")]
    #[default(0)]
    options: &Value,
) -> Result<Value> {
    if !is_known(vm, filter)? {
        return Ok(Value::FALSE);
    }
    if let Some(value) = input(vm, r#type)?.get(var_name) {
        return filter_var(vm, &value.deref_value(), filter, options);
    }
    // A missing variable gives whichever of null and false a failure would not.
    let options = Options::read(vm, filter, options)?;
    Ok(options.get("default").unwrap_or(if options.has(FILTER_NULL_ON_FAILURE) { Value::FALSE } else { Value::NULL }))
}

#[php_function(returns = "array|false|null")]
fn filter_input_array(
    vm: &mut Vm,
    r#type: i64,
    #[ty("array|int")]
    #[default(FILTER_DEFAULT)]
    options: &Value,
    #[default(true)] add_empty: bool,
) -> Result<Value> {
    if !options.as_int().map_or(Ok(true), |filter| is_known(vm, filter))? {
        return Ok(Value::FALSE);
    }
    let variables = input(vm, r#type)?;
    if variables.is_empty() { Ok(Value::NULL) } else { filter_var_array(vm, &variables, options, add_empty) }
}

#[php_function(pure)]
fn filter_list() -> Array {
    FILTERS.iter().map(|filter| Value::from(filter.0)).collect()
}

#[php_function(pure, or_false)]
fn filter_id(name: &Str) -> Option<i64> {
    FILTERS.iter().find(|filter| *name == filter.0).map(|filter| filter.1)
}

php_exports! {
    functions: filter_var, filter_var_array, filter_has_var, filter_input, filter_input_array, filter_list, filter_id;
    constants: INPUT_POST = 0, INPUT_GET = 1, INPUT_COOKIE = 2, INPUT_ENV = 4, INPUT_SERVER = 5;
    classes: FilterException, FilterFailedException;
}
