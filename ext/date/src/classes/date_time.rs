//! `DateTime` and `DateTimeImmutable`, which differ only in whether a change goes to a copy.

use std::cmp::Ordering;

use hathi_ops::{float_fits_int, format_float};
use hathi_vm::builtin::OBSOLETE;
use hathi_vm::prelude::*;

use super::{interval, invalid_serialization, restore_properties, serialized, time_zone, uninitialized};
use crate::calendar::{Civil, iso_day_of_january};
use crate::format::format;
use crate::functions::{default_zone, problems, without_nul};
use crate::moment::{MICROS_PER_SECOND, Moment};
use crate::parse::{Parsed, Problem, parse, parse_by_format, parse_or_now};
use crate::zone::Zone;

/// The state of both classes; `None` until the constructor has run.
#[derive(Default, Trace)]
pub struct Date(#[trace(skip)] Option<Moment>);

pub const NOT_SUBTRACTABLE: &str = "Only non-special relative time specifications are supported for subtraction";

/// What `getLastErrors` returns, if the latest text had any.
#[derive(Default)]
struct LastProblems(Option<Array>);

#[inline(always)]
pub fn moment_of(vm: &Vm, object: &Object) -> Result<Moment> {
    let moment = object.state_cell::<Date>().and_then(|date| date.borrow().0.clone());
    moment.ok_or_else(|| uninitialized(vm, object))
}

pub fn create(vm: &mut Vm, class: ClassRef, moment: Moment) -> Result<Object> {
    let object = vm.instantiate(class)?;
    object.state_mut::<Date>().0 = Some(moment);
    Ok(object)
}

/// Records the problems of a text, and returns the first error.
fn review(vm: &mut Vm, parsed: &Parsed) -> Option<Problem> {
    let is_clean = parsed.errors.is_empty() && parsed.warnings.is_empty();
    vm.state::<LastProblems>().0 = (!is_clean).then(|| Array::from_iter(problems(parsed)));
    parsed.errors.first().copied()
}

/// The end of the message about a text that could not be read.
pub fn complaint(text: &[u8], problem: Problem) -> String {
    let found = text.trim_ascii_start().get(problem.at).copied().unwrap_or(b' ');
    format!("({}) at position {} ({}): {}", Shown(text), problem.at, Shown(&[found]), problem.message)
}

/// The moment that a text means now, in `timezone` unless it names its own.
pub fn read(vm: &mut Vm, parsed: &Parsed, timezone: Option<&Object>) -> Result<Result<Moment, Problem>> {
    let zone = match timezone {
        Some(timezone) => time_zone::zone_of(vm, timezone).map_err(|_| {
            Error::error("The DateTimeZone object has not been correctly initialized by its constructor")
        })?,
        None => default_zone(vm),
    };
    Ok(review(vm, parsed).map_or_else(|| Ok(parsed.resolve(Moment::now(zone))), Err))
}

/// The moment after `modify`, or the complaint about its text.
pub fn modified(vm: &mut Vm, mut moment: Moment, modifier: &[u8]) -> Result<Moment, String> {
    let parsed = parse(modifier);
    if let Some(problem) = review(vm, &parsed) {
        return Err(format!("Failed to parse time string {}", complaint(modifier, problem)));
    }
    if parsed.is_timestamp {
        moment.zone = Zone::Offset(0);
    }
    parsed.apply(&mut moment);
    Ok(moment)
}

fn from_timestamp(timestamp: Number) -> Result<Moment> {
    let mut moment = Moment::at(timestamp.to_int(), Zone::Offset(0));
    if let Number::Float(float) = timestamp {
        if !float_fits_int(float) {
            let given = format_float(float, 6).to_string().replace('E', "e");
            let range = format!("must be a finite number between {} and {}.999999, {given} given", i64::MIN, i64::MAX);
            return Err(Error::exception("DateRangeError", range).about_argument(1));
        }
        moment.add_micros((float.fract() * MICROS_PER_SECOND as f64).round() as i64);
    }
    Ok(moment)
}

fn state_properties(moment: &Moment) -> Array {
    let mut properties = Array::from_iter([("date", format(b"x-m-d H:i:s.u", moment))]);
    properties.extend(time_zone::state_properties(&moment.zone));
    properties
}

fn restore(object: &Object, data: &Array, class: &str) -> Result<()> {
    let moment = || {
        let parsed = parse(data.get("date")?.as_str()?);
        parsed.errors.is_empty().then_some(parsed.resolve(Moment::now(time_zone::from_properties(data)?)))
    };
    object.state_mut::<Date>().0 = Some(moment().ok_or_else(|| invalid_serialization(class))?);
    Ok(())
}

struct DateTimeInterface;

#[php_class(interface, tentative)]
impl DateTimeInterface {
    const ATOM: &str = r"Y-m-d\TH:i:sP";
    const COOKIE: &str = "l, d-M-Y H:i:s T";
    const ISO8601: &str = r"Y-m-d\TH:i:sO";
    const ISO8601_EXPANDED: &str = r"X-m-d\TH:i:sP";
    const RFC822: &str = "D, d M y H:i:s O";
    const RFC850: &str = "l, d-M-y H:i:s T";
    const RFC1036: &str = Self::RFC822;
    const RFC1123: &str = "D, d M Y H:i:s O";
    #[php(deprecated(since = "8.5", note = "as this format ignores the associated timezone and always uses GMT"))]
    const RFC7231: &str = r"D, d M Y H:i:s \G\M\T";
    const RFC2822: &str = Self::RFC1123;
    const RFC3339: &str = Self::ATOM;
    const RFC3339_EXTENDED: &str = r"Y-m-d\TH:i:s.vP";
    const RSS: &str = Self::RFC1123;
    const W3C: &str = Self::ATOM;

    fn format(this: &Object, format: &Str) -> Str;
    #[php(returns = "DateTimeZone|false")]
    fn get_timezone(this: &Object);
    fn get_offset(this: &Object) -> i64;
    fn get_timestamp(this: &Object) -> i64;
    #[php(firm)]
    fn get_microsecond(this: &Object) -> i64;
    #[php(returns = "DateInterval")]
    fn diff(this: &Object, #[ty("DateTimeInterface")] target_object: &Object, #[default(false)] absolute: bool);
    #[php(deprecated(since = "8.5", note = OBSOLETE))]
    fn __wakeup(this: &Object);
    #[php(firm)]
    fn __serialize(this: &Object) -> Array;
    #[php(firm)]
    fn __unserialize(this: &Object, data: &Array);
}

/// Why the result of a method must be used, if it must.
macro_rules! advice {
    ("DateTime", $method:literal) => {
        ""
    };
    ($class:literal, $method:literal) => {
        concat!("as ", $class, "::", $method, "() does not modify the object itself")
    };
}

macro_rules! date_class {
    ($class:ident, $name:tt, $name_or_false:literal, $target:expr, $from_other:ident, $other:literal) => {
        pub struct $class;

        #[php_class(implements = "DateTimeInterface", state = Date, tentative)]
        impl $class {
            /// The object that holds the moment after `change`.
            #[php(skip)]
            fn changed(
                vm: &mut Vm,
                this: &Object,
                change: impl FnOnce(&mut Vm, Moment) -> Result<Moment>,
            ) -> Result<Object> {
                let moment = change(vm, moment_of(vm, this)?)?;
                let object = $target(this);
                object.state_mut::<Date>().0 = Some(moment);
                Ok(object)
            }

            #[php(skip)]
            fn at_civil(
                vm: &mut Vm,
                this: &Object,
                micros: Option<i64>,
                civil: impl FnOnce(Civil) -> Civil,
            ) -> Result<Object> {
                Self::changed(vm, this, |_, mut moment| {
                    moment.set_civil(civil(moment.civil()));
                    moment.add_micros(micros.map_or(0, |micros| micros.wrapping_sub(moment.micros)));
                    Ok(moment)
                })
            }

            fn __construct(
                vm: &mut Vm,
                this: &Object,
                #[default("now")] datetime: &[u8],
                #[ty("?DateTimeZone")]
                #[default(null)]
                timezone: Option<&Object>,
            ) -> Result<()> {
                let moment = read(vm, &parse_or_now(datetime), timezone)?.map_err(|problem| {
                    let message = format!("Failed to parse time string {}", complaint(datetime, problem));
                    Error::exception("DateMalformedStringException", message)
                })?;
                this.state_mut::<Date>().0 = Some(moment);
                Ok(())
            }

            #[php(firm)]
            fn __serialize(vm: &mut Vm, this: &Object) -> Result<Array> {
                Ok(serialized(vm, this, state_properties(&moment_of(vm, this)?)))
            }

            #[php(firm)]
            fn __unserialize(vm: &mut Vm, this: &Object, data: &Array) -> Result<()> {
                restore(this, data, $name)?;
                restore_properties(vm, this, data, &["date", "timezone_type", "timezone"])
            }

            #[php(deprecated(since = "8.5", note = OBSOLETE))]
            fn __wakeup(vm: &mut Vm, this: &Object) -> Result<()> {
                restore(this, &vm.stored_properties(this), $name)
            }

            #[php(name = "__set_state", returns = $name)]
            fn set_state(vm: &mut Vm, array: &Array) -> Result<Object> {
                let class = vm.builtin_class($name);
                let object = vm.instantiate(class)?;
                restore(&object, array, $name).map(|()| object)
            }

            #[php(returns = "static")]
            fn $from_other(vm: &mut Vm, class: ClassRef, #[ty($other)] object: &Object) -> Result<Object> {
                create(vm, class, moment_of(vm, object)?)
            }

            #[php(firm, returns = $name)]
            fn create_from_interface(
                vm: &mut Vm,
                class: ClassRef,
                #[ty("DateTimeInterface")] object: &Object,
            ) -> Result<Object> {
                create(vm, class, moment_of(vm, object)?)
            }

            #[php(or_false, returns = $name_or_false)]
            pub fn create_from_format(
                vm: &mut Vm,
                class: ClassRef,
                format: &[u8],
                datetime: &[u8],
                #[ty("?DateTimeZone")]
                #[default(null)]
                timezone: Option<&Object>,
            ) -> Result<Option<Object>> {
                let datetime = without_nul(2, datetime)?;
                let moment = read(vm, &parse_by_format(format, datetime), timezone)?;
                moment.ok().map(|moment| create(vm, class, moment)).transpose()
            }

            #[php(returns = "static")]
            fn create_from_timestamp(vm: &mut Vm, class: ClassRef, timestamp: Number) -> Result<Object> {
                create(vm, class, from_timestamp(timestamp)?)
            }

            #[php(or_false)]
            pub fn get_last_errors(vm: &mut Vm) -> Option<Array> {
                vm.state::<LastProblems>().0.clone()
            }

            #[php(pure)]
            pub fn format(vm: &mut Vm, this: &Object, #[name("format")] pattern: &[u8]) -> Result<Str> {
                Ok(format(pattern, &moment_of(vm, this)?))
            }

            #[php(pure, returns = $name, no_discard = advice!($name, "modify"))]
            pub fn modify(vm: &mut Vm, this: &Object, modifier: &[u8]) -> Result<Object> {
                Self::changed(vm, this, |vm, moment| {
                    let refusal = |complaint| {
                        Error::exception("DateMalformedStringException", format!("{}::modify(): {complaint}", $name))
                    };
                    modified(vm, moment, modifier).map_err(refusal)
                })
            }

            #[php(pure, returns = $name, no_discard = advice!($name, "add"))]
            pub fn add(vm: &mut Vm, this: &Object, #[ty("DateInterval")] interval: &Object) -> Result<Object> {
                Self::changed(vm, this, |vm, mut moment| {
                    moment.set_shifted(moment.civil(), &interval::span_of(vm, interval)?);
                    Ok(moment)
                })
            }

            #[php(pure, returns = $name, no_discard = advice!($name, "sub"))]
            pub fn sub(vm: &mut Vm, this: &Object, #[ty("DateInterval")] interval: &Object) -> Result<Object> {
                Self::changed(vm, this, |vm, mut moment| {
                    let span = interval::span_of(vm, interval)?;
                    if span.is_special() {
                        return Err(Error::exception(
                            "DateInvalidOperationException",
                            format!("{}(): {NOT_SUBTRACTABLE}", vm.running_name()),
                        ));
                    }
                    moment.set_shifted(moment.civil(), &span.negated());
                    Ok(moment)
                })
            }

            #[php(pure, returns = "DateTimeZone|false")]
            pub fn get_timezone(vm: &mut Vm, this: &Object) -> Result<Object> {
                time_zone::create(vm, moment_of(vm, this)?.zone)
            }

            #[php(pure, returns = $name, no_discard = advice!($name, "setTimezone"))]
            pub fn set_timezone(vm: &mut Vm, this: &Object, #[ty("DateTimeZone")] timezone: &Object) -> Result<Object> {
                Self::changed(vm, this, |vm, moment| Ok(Moment { zone: time_zone::zone_of(vm, timezone)?, ..moment }))
            }

            #[php(pure)]
            pub fn get_offset(vm: &mut Vm, this: &Object) -> Result<i64> {
                Ok(moment_of(vm, this)?.offset())
            }

            #[php(pure, firm)]
            fn get_microsecond(vm: &mut Vm, this: &Object) -> Result<i64> {
                Ok(moment_of(vm, this)?.micros)
            }

            #[php(pure, returns = $name, no_discard = advice!($name, "setTime"))]
            pub fn set_time(
                vm: &mut Vm,
                this: &Object,
                hour: i64,
                minute: i64,
                #[default(0)] second: i64,
                #[default(0)] microsecond: i64,
            ) -> Result<Object> {
                Self::at_civil(vm, this, Some(microsecond), |civil| Civil { hour, minute, second, ..civil })
            }

            #[php(pure, returns = $name, no_discard = advice!($name, "setDate"))]
            pub fn set_date(vm: &mut Vm, this: &Object, year: i64, month: i64, day: i64) -> Result<Object> {
                Self::at_civil(vm, this, None, |civil| Civil { year, month, day, ..civil })
            }

            #[php(name = "setISODate", returns = $name, no_discard = advice!($name, "setISODate"))]
            pub fn set_iso_date(
                vm: &mut Vm,
                this: &Object,
                year: i64,
                week: i64,
                #[default(1)] day_of_week: i64,
            ) -> Result<Object> {
                Self::set_date(vm, this, year, 1, iso_day_of_january(year, week, day_of_week))
            }

            #[php(pure, returns = $name, no_discard = advice!($name, "setTimestamp"))]
            pub fn set_timestamp(vm: &mut Vm, this: &Object, timestamp: i64) -> Result<Object> {
                Self::changed(vm, this, |_, moment| Ok(Moment::at(timestamp, moment.zone)))
            }

            #[php(firm, returns = "static", no_discard = advice!($name, "setMicrosecond"))]
            fn set_microsecond(vm: &mut Vm, this: &Object, microsecond: i64) -> Result<Object> {
                if !(0..MICROS_PER_SECOND).contains(&microsecond) {
                    let range = format!("must be between 0 and 999999, {microsecond} given");
                    return Err(Error::exception("DateRangeError", range).about_argument(1));
                }
                Self::changed(vm, this, |_, moment| Ok(Moment { micros: microsecond, ..moment }))
            }

            #[php(pure)]
            pub fn get_timestamp(vm: &mut Vm, this: &Object) -> Result<i64> {
                let timestamp = this.state_cell::<Date>().and_then(|date| Some(date.borrow().0.as_ref()?.timestamp));
                timestamp.ok_or_else(|| uninitialized(vm, this))
            }

            #[php(pure, returns = "DateInterval")]
            pub fn diff(
                vm: &mut Vm,
                this: &Object,
                #[ty("DateTimeInterface")] target_object: &Object,
                #[default(false)] absolute: bool,
            ) -> Result<Object> {
                let mut difference = moment_of(vm, this)?.until(&moment_of(vm, target_object)?);
                difference.inverted &= !absolute;
                interval::from_difference(vm, &difference)
            }

            #[php(hook)]
            fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
                copy.state_mut::<Date>().0.clone_from(&original.state::<Date>().0);
                Ok(())
            }

            #[php(hook)]
            fn properties(_: &mut Vm, this: &Object, _: Purpose, mut properties: Array) -> Result<Array> {
                properties.extend(this.state::<Date>().0.as_ref().map(state_properties).unwrap_or_default().iter());
                Ok(properties)
            }

            #[php(hook)]
            fn compare(_: &mut Vm, left: &Object, right: &Object) -> Result<Option<Ordering>> {
                let Some(right) = right.state_cell::<Date>() else { return Ok(None) };
                match (&left.state::<Date>().0, &right.borrow().0) {
                    (Some(left), Some(right)) => Ok(Some(left.instant().cmp(&right.instant()))),
                    _ => Err(Error::exception(
                        "DateObjectError",
                        "Trying to compare an incomplete DateTime or DateTimeImmutable object",
                    )),
                }
            }
        }
    };
}

date_class!(DateTime, "DateTime", "DateTime|false", Object::clone, create_from_immutable, "DateTimeImmutable");
date_class!(
    DateTimeImmutable,
    "DateTimeImmutable",
    "DateTimeImmutable|false",
    Object::duplicate,
    create_from_mutable,
    "DateTime"
);

php_exports! {
    classes: DateTimeInterface, DateTime, DateTimeImmutable;
    constants: DATE_ATOM = DateTimeInterface::ATOM, DATE_COOKIE = DateTimeInterface::COOKIE,
        DATE_ISO8601 = DateTimeInterface::ISO8601, DATE_ISO8601_EXPANDED = DateTimeInterface::ISO8601_EXPANDED,
        DATE_RFC822 = DateTimeInterface::RFC822, DATE_RFC850 = DateTimeInterface::RFC850,
        DATE_RFC1036 = DateTimeInterface::RFC1036, DATE_RFC1123 = DateTimeInterface::RFC1123,
        #[deprecated(since = "8.5", note = "as this format ignores the associated timezone and always uses GMT")]
        DATE_RFC7231 = DateTimeInterface::RFC7231, DATE_RFC2822 = DateTimeInterface::RFC2822,
        DATE_RFC3339 = DateTimeInterface::RFC3339, DATE_RFC3339_EXTENDED = DateTimeInterface::RFC3339_EXTENDED,
        DATE_RSS = DateTimeInterface::RSS, DATE_W3C = DateTimeInterface::W3C;
}
