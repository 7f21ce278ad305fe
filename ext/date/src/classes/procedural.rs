//! The date classes' methods as functions. Where a method throws, these mostly return false.

use hathi_vm::prelude::*;

use super::date_time::{self, DateTime, DateTimeImmutable};
use super::interval::{self, DateInterval};
use super::time_zone::{self, DateTimeZone};
use crate::functions::without_nul;
use crate::parse::parse_or_now;

fn create(vm: &mut Vm, class: &'static str, datetime: &[u8], timezone: Option<&Object>) -> Result<Option<Object>> {
    let class = vm.builtin_class(class);
    let moment = date_time::read(vm, &parse_or_now(datetime), timezone)?;
    moment.ok().map(|moment| date_time::create(vm, class, moment)).transpose()
}

fn or_warn<T>(vm: &mut Vm, outcome: Result<T, String>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|complaint| vm.warning(complaint).map(|()| None))
}

macro_rules! creators {
    ($class:ident, $returns:literal, $from_text:ident, $from_format:ident) => {
        #[php_function(or_false, returns = $returns)]
        fn $from_text(
            vm: &mut Vm,
            #[default("now")] datetime: &[u8],
            #[ty("?DateTimeZone")]
            #[default(null)]
            timezone: Option<&Object>,
        ) -> Result<Option<Object>> {
            create(vm, stringify!($class), datetime, timezone)
        }

        #[php_function(or_false, returns = $returns)]
        fn $from_format(
            vm: &mut Vm,
            format: &[u8],
            datetime: &[u8],
            #[ty("?DateTimeZone")]
            #[default(null)]
            timezone: Option<&Object>,
        ) -> Result<Option<Object>> {
            let class = vm.builtin_class(stringify!($class));
            $class::create_from_format(vm, class, format, datetime, timezone)
        }
    };
}

creators!(DateTime, "DateTime|false", date_create, date_create_from_format);
creators!(DateTimeImmutable, "DateTimeImmutable|false", date_create_immutable, date_create_immutable_from_format);

#[php_function(or_false)]
fn date_get_last_errors(vm: &mut Vm) -> Option<Array> {
    DateTime::get_last_errors(vm)
}

#[php_function(or_false, returns = "DateTime|false")]
fn date_modify(vm: &mut Vm, #[ty("DateTime")] object: &Object, modifier: &[u8]) -> Result<Option<Object>> {
    let outcome = date_time::modified(vm, date_time::moment_of(vm, object)?, modifier);
    or_warn(vm, outcome)?.map(|_| DateTime::modify(vm, object, modifier)).transpose()
}

#[php_function(or_false, returns = "DateTimeZone|false")]
fn timezone_open(vm: &mut Vm, timezone: &[u8]) -> Result<Option<Object>> {
    or_warn(vm, time_zone::named(without_nul(1, timezone)?))?.map(|zone| time_zone::create(vm, zone)).transpose()
}

#[php_function(or_false, returns = "DateInterval|false")]
fn date_interval_create_from_date_string(vm: &mut Vm, datetime: &Str) -> Result<Option<Object>> {
    let outcome = interval::from_words(vm, datetime)?;
    or_warn(vm, outcome)
}

#[php_function(returns = "DateInterval")]
fn date_diff(
    vm: &mut Vm,
    #[name("baseObject")]
    #[ty("DateTimeInterface")]
    base: &Object,
    #[name("targetObject")]
    #[ty("DateTimeInterface")]
    target: &Object,
    #[default(false)] absolute: bool,
) -> Result<Object> {
    DateTime::diff(vm, base, target, absolute)
}

#[php_function(returns = "DateTime")]
fn date_sub(vm: &mut Vm, #[ty("DateTime")] object: &Object, #[ty("DateInterval")] interval: &Object) -> Result<Object> {
    if interval::span_of(vm, interval)?.is_special() {
        return vm.warning(date_time::NOT_SUBTRACTABLE).map(|()| object.clone());
    }
    DateTime::sub(vm, object, interval)
}

#[php_function(or_false)]
fn timezone_location_get(vm: &mut Vm, #[ty("DateTimeZone")] object: &Object) -> Result<Option<Array>> {
    DateTimeZone::get_location(vm, object)
}

#[php_function(or_false)]
fn timezone_transitions_get(
    vm: &mut Vm,
    #[ty("DateTimeZone")] object: &Object,
    #[name("timestampBegin")]
    #[default(i64::MIN, "PHP_INT_MIN")]
    begin: i64,
    #[name("timestampEnd")]
    #[default(2147483647)]
    end: i64,
) -> Result<Option<Array>> {
    DateTimeZone::get_transitions(vm, object, begin, end)
}

/// Declares functions that call a method on their first argument.
macro_rules! methods {
    ($($name:ident($class:literal $(, $(#[$note:meta])* $param:ident: $ty:ty)*) -> $returns:literal = $method:path;)*) => {$(
        #[php_function(returns = $returns)]
        fn $name(vm: &mut Vm, #[ty($class)] object: &Object $(, $(#[$note])* $param: $ty)*) -> Result<Value> {
            $method(vm, object $(, $param)*).map(Value::from)
        }
    )*};
}

methods! {
    date_format("DateTimeInterface", format: &[u8]) -> "string" = DateTime::format;
    date_add("DateTime", #[ty("DateInterval")] interval: &Object) -> "DateTime" = DateTime::add;
    date_timezone_get("DateTimeInterface") -> "DateTimeZone|false" = DateTime::get_timezone;
    date_timezone_set("DateTime", #[ty("DateTimeZone")] timezone: &Object) -> "DateTime" = DateTime::set_timezone;
    date_offset_get("DateTimeInterface") -> "int" = DateTime::get_offset;
    date_time_set("DateTime", hour: i64, minute: i64, #[default(0)] second: i64, #[default(0)] microsecond: i64)
        -> "DateTime" = DateTime::set_time;
    date_date_set("DateTime", year: i64, month: i64, day: i64) -> "DateTime" = DateTime::set_date;
    date_isodate_set("DateTime", year: i64, week: i64, #[name("dayOfWeek")] #[default(1)] day: i64)
        -> "DateTime" = DateTime::set_iso_date;
    date_timestamp_set("DateTime", timestamp: i64) -> "DateTime" = DateTime::set_timestamp;
    date_timestamp_get("DateTimeInterface") -> "int" = DateTime::get_timestamp;
    timezone_name_get("DateTimeZone") -> "string" = DateTimeZone::get_name;
    timezone_offset_get("DateTimeZone", #[ty("DateTimeInterface")] datetime: &Object) -> "int" = DateTimeZone::get_offset;
    date_interval_format("DateInterval", format: &[u8]) -> "string" = DateInterval::format;
}

php_exports! {
    functions: date_create, date_create_immutable, date_create_from_format, date_create_immutable_from_format,
        date_get_last_errors, date_format, date_modify, date_add, date_sub, date_timezone_get, date_timezone_set,
        date_offset_get, date_diff, date_time_set, date_date_set, date_isodate_set, date_timestamp_set,
        date_timestamp_get, timezone_open, timezone_name_get, timezone_offset_get, timezone_location_get,
        timezone_transitions_get, date_interval_create_from_date_string, date_interval_format;
}
