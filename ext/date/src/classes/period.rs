//! `DatePeriod`. Its state is its readonly properties.

use hathi_vm::prelude::*;

use super::date_time::{self, moment_of};
use super::interval::{self, span_of};
use super::{invalid_serialization, restore_properties, uninitialized};
use crate::moment::Moment;
use crate::parse::parse;
use crate::zone::Zone;

/// In the order of their slots.
const PROPERTIES: [&str; 7] =
    ["start", "current", "end", "interval", "recurrences", "include_start_date", "include_end_date"];
const START: u32 = 0;
const END: u32 = 2;
const INTERVAL: u32 = 3;
const RECURRENCES: u32 = 4;
const INCLUDES_START: u32 = 5;
const INCLUDES_END: u32 = 6;

#[php_class(extends = "DateException", strict_properties)]
struct DateMalformedPeriodStringException;

fn malformed(vm: &Vm, complaint: impl std::fmt::Display) -> Error {
    Error::exception("DateMalformedPeriodStringException", format!("{}(): {complaint}", vm.running_name()))
}

/// A copy of the object in a slot, so that nobody else can change the period.
fn copy_of(vm: &mut Vm, period: &Object, slot: u32) -> Result<Option<Object>> {
    if period.get(slot).is_undef() {
        return Err(uninitialized(vm, period));
    }
    period.get(slot).as_object().map(|object| vm.clone_object(object, &Array::new())).transpose()
}

fn flag(period: &Object, slot: u32) -> bool {
    period.get(slot).as_bool() == Some(true)
}

fn initialize(
    vm: &mut Vm,
    period: &Object,
    start: &Object,
    interval: &Object,
    end: &Value,
    options: i64,
) -> Result<()> {
    let recurrences = end.as_int().unwrap_or(0);
    if end.as_object().is_none() && !(1..i64::from(i32::MAX) - 7).contains(&recurrences) {
        return Err(malformed(
            vm,
            format!("Recurrence count must be greater or equal to 1 and lower than {}", i32::MAX - 7),
        ));
    }
    let class = vm.class_of(start);
    let [start, end] =
        [Some(start), end.as_object()].map(|date| date.map(|date| date_time::create(vm, class, moment_of(vm, date)?)));
    let (includes_start, includes_end) =
        (options & DatePeriod::EXCLUDE_START_DATE == 0, options & DatePeriod::INCLUDE_END_DATE != 0);
    let values: [Value; 7] = [
        start.transpose()?.into(),
        Value::NULL,
        end.transpose()?.into(),
        vm.clone_object(interval, &Array::new())?.into(),
        (recurrences + i64::from(includes_start) + i64::from(includes_end)).into(),
        includes_start.into(),
        includes_end.into(),
    ];
    (0..).zip(values).for_each(|(slot, value)| period.set(slot, value));
    Ok(())
}

/// Reads a repeating interval such as `R4/2012-07-01T00:00:00Z/P7D`.
fn initialize_from_text(vm: &mut Vm, period: &Object, text: &Str, class: &'static str, options: i64) -> Result<()> {
    let (mut dates, mut step, mut count) = (Vec::new(), None, None);
    for part in text.split(|&byte| byte == b'/') {
        let parsed = parse(part);
        match part {
            [b'R', digits @ ..] => count = Some(Value::int(hathi_ops::str_to_int(digits))),
            [b'P', ..] if let Some(interval) = interval::from_duration(vm, part)? => step = Some(interval),
            [.., b'Z'] if parsed.errors.is_empty() && parsed.fields.has_date() => {
                let class = vm.builtin_class(class);
                dates.push(date_time::create(
                    vm,
                    class,
                    Moment::at(parsed.resolve(Moment::at(0, Zone::Utc)).timestamp, Zone::Offset(0)),
                )?);
            }
            _ => {
                return Err(Error::exception(
                    "DateMalformedPeriodStringException",
                    format!("Unknown or bad format ({text})"),
                ));
            }
        }
    }
    let lacks = |what| malformed(vm, format!("ISO interval must contain {what}, \"{text}\" given"));
    let (start, step) =
        (dates.first().ok_or_else(|| lacks("a start date"))?, step.ok_or_else(|| lacks("an interval"))?);
    let end = dates.get(1).map(Value::from).or(count).ok_or_else(|| lacks("an end date or a recurrence count"))?;
    initialize(vm, period, start, &step, &end, options)
}

fn restore(vm: &mut Vm, period: &Object, data: &Array) -> Result<()> {
    for (slot, name) in (0..).zip(PROPERTIES) {
        let is_fit = |value: &Value| match slot {
            INTERVAL => is_instance(vm, value, "DateInterval"),
            RECURRENCES => value.as_int() >= Some(0),
            INCLUDES_START | INCLUDES_END => value.as_bool().is_some(),
            _ => value.is_null() || is_instance(vm, value, "DateTimeInterface"),
        };
        let value = data.get(name).map(|value| value.deref_value()).filter(is_fit);
        period.set(slot, value.ok_or_else(|| invalid_serialization("DatePeriod"))?);
    }
    Ok(())
}

struct DatePeriod;

#[php_class(implements = "IteratorAggregate", stateless, tentative)]
#[property("start", readonly, ty = "?DateTimeInterface")]
#[property("current", readonly, ty = "?DateTimeInterface")]
#[property("end", readonly, ty = "?DateTimeInterface")]
#[property("interval", readonly, ty = "?DateInterval")]
#[property("recurrences", readonly, ty = "int")]
#[property("include_start_date", readonly, ty = "bool")]
#[property("include_end_date", readonly, ty = "bool")]
impl DatePeriod {
    const EXCLUDE_START_DATE: i64 = 1;
    const INCLUDE_END_DATE: i64 = 2;

    #[php(name = "createFromISO8601String", firm, returns = "static")]
    fn from_iso(vm: &mut Vm, class: ClassRef, specification: &Str, #[default(0)] options: i64) -> Result<Object> {
        let period = vm.instantiate(class)?;
        initialize_from_text(vm, &period, specification, "DateTimeImmutable", options).map(|()| period)
    }

    fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[ty("")] start: &Value,
        #[ty("")]
        #[optional]
        interval: Option<&Value>,
        #[ty("")]
        #[optional]
        end: Option<&Value>,
        #[ty("")]
        #[optional]
        options: Option<&Value>,
    ) -> Result<()> {
        let flags = |options: Option<&Value>| options.and_then(Value::as_int).unwrap_or(0);
        match (start.view(), interval.and_then(Value::as_object), end) {
            (View::Object(date), Some(step), Some(end))
                if is_instance(vm, start, "DateTimeInterface")
                    && is_instance(vm, &step.into(), "DateInterval")
                    && (end.as_int().is_some() || is_instance(vm, end, "DateTimeInterface")) =>
            {
                initialize(vm, this, date, step, end, flags(options))
            }
            (View::Str(text), None, None) => {
                let advice = "use DatePeriod::createFromISO8601String() instead";
                vm.raise(
                    Level::DEPRECATED,
                    format!(
                        "Calling DatePeriod::__construct(string $isostr, int $options = 0) is deprecated, {advice}"
                    ),
                )?;
                initialize_from_text(vm, this, text, "DateTime", flags(interval))
            }
            _ => Err(Error::type_error(
                "DatePeriod::__construct() accepts (DateTimeInterface, DateInterval, int [, int]), or \
                 (DateTimeInterface, DateInterval, DateTime [, int]), or (string [, int]) as arguments",
            )),
        }
    }

    #[php(returns = "DateTimeInterface")]
    fn get_start_date(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        copy_of(vm, this, START)
    }

    #[php(returns = "?DateTimeInterface")]
    fn get_end_date(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        copy_of(vm, this, END)
    }

    #[php(returns = "DateInterval")]
    fn get_date_interval(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        copy_of(vm, this, INTERVAL)
    }

    fn get_recurrences(this: &Object) -> Option<i64> {
        let count = this.get(RECURRENCES).as_int()?
            - i64::from(flag(this, INCLUDES_START))
            - i64::from(flag(this, INCLUDES_END));
        (count != 0).then_some(count)
    }

    #[php(firm)]
    fn __serialize(vm: &mut Vm, this: &Object) -> Result<Array> {
        copy_of(vm, this, START).and_then(|_| vm.properties(this, Purpose::Cast))
    }

    #[php(firm)]
    fn __unserialize(vm: &mut Vm, this: &Object, data: &Array) -> Result<()> {
        restore(vm, this, data).and_then(|()| restore_properties(vm, this, data, &PROPERTIES))
    }

    #[php(name = "__set_state", returns = "DatePeriod")]
    fn set_state(vm: &mut Vm, array: &Array) -> Result<Object> {
        let class = vm.builtin_class("DatePeriod");
        let period = vm.instantiate(class)?;
        restore(vm, &period, array).map(|()| period)
    }

    #[php(firm, returns = "Iterator")]
    fn get_iterator(vm: &mut Vm, this: &Object) -> Result<Object> {
        let class = vm.builtin_class("Hathi\\DatePeriodIterator");
        let iterator = vm.instantiate(class)?;
        iterator.state_mut::<Walk>().period.set(this);
        Walk::rewind(vm, &iterator).map(|()| iterator)
    }
}

#[derive(Default, Trace)]
struct Walk {
    period: Slot,
    index: i64,
    #[trace(skip)]
    moment: Option<Moment>,
}

#[php_class(name = "Hathi\\DatePeriodIterator", implements = "Iterator", final, uncloneable, not_serializable)]
impl Walk {
    /// The period, and the object in one of its slots.
    #[php(skip)]
    fn part(this: &Object, slot: u32) -> Result<(Object, Object)> {
        let period = this.state::<Self>().period.get().into_object();
        let parts = period.and_then(|period| period.get(slot).into_object().map(|part| (period, part)));
        parts.ok_or_else(|| Error::error("DatePeriod has not been initialized correctly"))
    }

    fn rewind(vm: &mut Vm, this: &Object) -> Result<()> {
        let (period, start) = Self::part(this, START)?;
        *this.state_mut::<Self>() = Self { period: Slot::new(&period), index: 0, moment: Some(moment_of(vm, &start)?) };
        if flag(&period, INCLUDES_START) { Ok(()) } else { Self::next(vm, this) }
    }

    fn next(vm: &mut Vm, this: &Object) -> Result<()> {
        let span = span_of(vm, &Self::part(this, INTERVAL)?.1)?;
        let mut walk = this.state_mut::<Self>();
        walk.index += 1;
        walk.moment.iter_mut().for_each(|moment| moment.set_shifted(moment.civil(), &span));
        Ok(())
    }

    fn valid(vm: &mut Vm, this: &Object) -> Result<bool> {
        let ((period, _), walk) = (Self::part(this, START)?, this.state::<Self>());
        let Some(end) = period.get(END).into_object() else {
            return Ok(Some(walk.index - i64::from(!flag(&period, INCLUDES_START))) < period.get(RECURRENCES).as_int());
        };
        let order = walk.moment.as_ref().map(Moment::instant).cmp(&Some(moment_of(vm, &end)?.instant()));
        Ok(order.is_lt() || (order.is_eq() && flag(&period, INCLUDES_END)))
    }

    #[php(returns = "mixed")]
    fn key(this: &Object) -> i64 {
        this.state::<Self>().index
    }

    #[php(returns = "mixed")]
    fn current(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        let class = vm.class_of(&Self::part(this, START)?.1).lineage().find(|class| class.builtin.is_some());
        let moment = this.state::<Self>().moment.clone();
        class.zip(moment).map(|(class, moment)| date_time::create(vm, class, moment)).transpose()
    }
}

php_exports! {
    classes: DatePeriod, Walk, DateMalformedPeriodStringException;
}
