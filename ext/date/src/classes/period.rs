//! `DatePeriod`. Its properties are made anew from its state at each read.

use hathi_vm::builtin::{Member, OBSOLETE, Touch, as_fetched};
use hathi_vm::classes::{InternalIterator, Walk};
use hathi_vm::prelude::*;

use super::date_time::{self, moment_of};
use super::interval::Interval;
use super::{invalid_serialization, never_constructed, restore_properties, serialized, uninitialized};
use crate::moment::Moment;
use crate::parse::parse;
use crate::zone::Zone;

const PROPERTIES: [&str; 7] =
    ["start", "current", "end", "interval", "recurrences", "include_start_date", "include_end_date"];
const MOST_RECURRENCES: i64 = i32::MAX as i64 - 7;

#[derive(Clone)]
struct Period {
    /// The class of the dates.
    class: ClassRef,
    start: Moment,
    /// Where the latest loop has got to.
    current: Option<Moment>,
    end: Option<Moment>,
    interval: Interval,
    /// Counts the start and the end, where they are included.
    recurrences: i64,
    includes_start: bool,
    includes_end: bool,
}

/// `None` until the constructor has run.
#[derive(Default, Trace)]
struct DatePeriod(#[trace(skip)] Option<Period>);

#[php_class(extends = "DateException", strict_properties)]
struct DateMalformedPeriodStringException;

fn malformed(vm: &Vm, complaint: impl std::fmt::Display) -> Error {
    Error::exception("DateMalformedPeriodStringException", format!("{}(): {complaint}", vm.running_name()))
}

fn period_of(vm: &Vm, object: &Object) -> Result<Period> {
    object.state::<DatePeriod>().0.clone().ok_or_else(|| uninitialized(vm, object))
}

impl Period {
    fn new(vm: &Vm, class: ClassRef, start: Moment, interval: Interval, end: End, options: i64) -> Result<Self> {
        let (end, count) = match end {
            End::At(end) => (Some(end), 0),
            End::After(count) => (None, count),
        };
        let bounds = format_args!("Recurrence count must be greater or equal to 1 and lower than {MOST_RECURRENCES}");
        if end.is_none() && !(1..MOST_RECURRENCES).contains(&count) {
            return Err(malformed(vm, bounds));
        }
        let includes_start = options & DatePeriod::EXCLUDE_START_DATE == 0;
        let includes_end = options & DatePeriod::INCLUDE_END_DATE != 0;
        let recurrences = count + i64::from(includes_start) + i64::from(includes_end);
        if recurrences >= MOST_RECURRENCES {
            let message = format!("{}(): {bounds} (including options)", vm.running_name());
            return Err(Error::exception("DateMalformedStringException", message));
        }
        Ok(Self { class, start, current: None, end, interval, recurrences, includes_start, includes_end })
    }

    /// Reads a repeating interval such as `R4/2012-07-01T00:00:00Z/P7D`.
    fn from_text(vm: &mut Vm, text: &Str, class: &'static str, options: i64) -> Result<Self> {
        let (mut dates, mut step, mut count) = (Vec::new(), None, None);
        for part in text.split(|&byte| byte == b'/') {
            match part {
                [b'R', digits @ ..] => count = Some(End::After(hathi_ops::str_to_int(digits))),
                [b'P', ..] if let Some(interval) = Interval::from_duration(part) => step = Some(interval),
                _ if let Some(date) = iso_date(part) => dates.push(date),
                _ => {
                    let message = format!("Unknown or bad format ({text})");
                    return Err(Error::exception("DateMalformedPeriodStringException", message));
                }
            }
        }
        let (class, mut dates) = (vm.builtin_class(class), dates.into_iter());
        let lacks = |what| malformed(vm, format!("ISO interval must contain {what}, \"{text}\" given"));
        let start = dates.next().ok_or_else(|| lacks("a start date"))?;
        let step = step.ok_or_else(|| lacks("an interval"))?;
        let end = dates.next().map(End::At).or(count).ok_or_else(|| lacks("an end date or a recurrence count"))?;
        Self::new(vm, class, start, step, end, options)
    }

    fn from_properties(vm: &mut Vm, data: &Array) -> Option<Self> {
        let [start, current, end, interval, recurrences, includes_start, includes_end] =
            PROPERTIES.map(|name| data.get(name).map(|value| value.deref_value()));
        let start = start?.into_object()?;
        let interval = interval?.into_object().filter(|object| vm.class_of(object).builtin.is_some())?;
        let interval = Interval::of(vm, &interval).ok()?;
        let date =
            |value: Value| if value.is_null() { Some(None) } else { moment_of(vm, value.as_object()?).ok().map(Some) };
        Some(Self {
            class: vm.class_of(&start),
            start: moment_of(vm, &start).ok()?,
            current: date(current?)?,
            end: date(end?)?,
            interval,
            recurrences: recurrences?.as_int().filter(|count| (0..=i32::MAX.into()).contains(count))?,
            includes_start: includes_start?.as_bool()?,
            includes_end: includes_end?.as_bool()?,
        })
    }

    fn property(&self, vm: &mut Vm, name: &[u8]) -> Result<Value> {
        let date = match name {
            b"start" => Some(&self.start),
            b"current" => self.current.as_ref(),
            b"end" => self.end.as_ref(),
            b"interval" => return self.interval.create(vm).map(Value::from),
            b"recurrences" => return Ok(self.recurrences.into()),
            b"include_start_date" => return Ok(self.includes_start.into()),
            _ => return Ok(self.includes_end.into()),
        };
        Ok(date.map(|date| date_time::create(vm, self.class, date.clone())).transpose()?.into())
    }

    fn properties(&self, vm: &mut Vm) -> Result<Array> {
        PROPERTIES.into_iter().map(|name| Ok((name, self.property(vm, name.as_bytes())?))).collect()
    }
}

enum End {
    At(Moment),
    After(i64),
}

/// A date and time in UTC, in full.
pub fn iso_date(text: &[u8]) -> Option<Moment> {
    let parsed = Some(parse(text)).filter(|parsed| parsed.errors.is_empty() && parsed.fields.has_date())?;
    text.ends_with(b"Z").then(|| Moment::at(parsed.resolve(Moment::at(0, Zone::Utc)).timestamp, Zone::Offset(0)))
}

static WALK: Walk = Walk {
    rewind: |vm, this| {
        let mut state = this.state_mut::<DatePeriod>();
        let period = state.0.as_mut().ok_or_else(|| Error::error("DatePeriod has not been initialized correctly"))?;
        period.current = Some(period.start.clone());
        let includes_start = period.includes_start;
        drop(state);
        if includes_start { Ok(0) } else { (WALK.next)(vm, this, 0).map(|_| 0) }
    },
    next: |_, this, index| {
        if let Some(Period { current: Some(moment), interval, .. }) = &mut this.state_mut::<DatePeriod>().0 {
            moment.set_shifted(moment.civil(), &interval.span);
        }
        Ok(index + 1)
    },
    key: |this, index| {
        let state = this.state::<DatePeriod>();
        let period = state.0.as_ref()?;
        let goes_on = match (&period.end, period.current.as_ref()?.instant()) {
            (Some(end), now) => now < end.instant() || (now == end.instant() && period.includes_end),
            (None, _) => (index as i64) < period.recurrences,
        };
        goes_on.then_some(Value::int(index as i64))
    },
    current: |vm, this, _| {
        let Period { class, current, .. } = period_of(vm, this)?;
        let class = class.lineage().find(|class| class.builtin.is_some());
        Ok(class.zip(current).map(|(class, moment)| date_time::create(vm, class, moment)).transpose()?.into())
    },
};

fn restore(vm: &mut Vm, this: &Object, data: &Array) -> Result<()> {
    let period = Period::from_properties(vm, data).ok_or_else(|| invalid_serialization("DatePeriod"))?;
    this.state_mut::<DatePeriod>().0 = Some(period);
    Ok(())
}

#[php_class(implements = "IteratorAggregate", tentative)]
#[property("start", virtual, ty = "?DateTimeInterface")]
#[property("current", virtual, ty = "?DateTimeInterface")]
#[property("end", virtual, ty = "?DateTimeInterface")]
#[property("interval", virtual, ty = "?DateInterval")]
#[property("recurrences", virtual, ty = "int")]
#[property("include_start_date", virtual, ty = "bool")]
#[property("include_end_date", virtual, ty = "bool")]
impl DatePeriod {
    const EXCLUDE_START_DATE: i64 = 1;
    const INCLUDE_END_DATE: i64 = 2;

    #[php(name = "createFromISO8601String", firm, returns = "static")]
    fn from_iso(vm: &mut Vm, class: ClassRef, specification: &Str, #[default(0)] options: i64) -> Result<Object> {
        let object = vm.instantiate(class)?;
        let period = Period::from_text(vm, specification, "DateTimeImmutable", options)?;
        object.state_mut::<Self>().0 = Some(period);
        Ok(object)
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
        let mut number = |given: Option<&Value>| match given.map(Value::view) {
            None | Some(View::Null) => Ok(Some(0)),
            Some(View::Str(text)) => Ok(hathi_ops::numeric(text).map(Number::to_int)),
            Some(View::Array(_) | View::Object(_) | View::Resource(_)) => Ok(None),
            _ => given.map(|given| vm.to_int(given)).transpose(),
        };
        let (second, count, options) = (number(interval)?, number(end)?, number(options)?);
        let period = match (start.view(), interval.and_then(Value::as_object), end, second.or(options)) {
            (View::Object(date), Some(step), Some(end), Some(options))
                if is_instance(vm, start, "DateTimeInterface")
                    && is_instance(vm, &step.into(), "DateInterval")
                    && (count.is_some() || is_instance(vm, end, "DateTimeInterface")) =>
            {
                let moment = |date| moment_of(vm, date).map_err(|_| never_constructed("DateTimeInterface"));
                let start = moment(date)?;
                let end = end.as_object().map_or(Ok(End::After(count.unwrap_or(0))), |end| moment(end).map(End::At))?;
                let step = Interval::of(vm, step)?;
                Period::new(vm, vm.class_of(date), start, step, end, options)?
            }
            (View::Str(_) | View::Null | View::Int(_), None, None, Some(options)) => {
                if start.is_null() {
                    vm.deprecated("Passing null to parameter #1 ($start) of type string is deprecated")?;
                }
                let form = "DatePeriod::__construct(string $isostr, int $options = 0)";
                let advice = "use DatePeriod::createFromISO8601String() instead";
                vm.raise(Level::DEPRECATED, format!("Calling {form} is deprecated, {advice}"))?;
                let text = vm.to_str(start)?;
                Period::from_text(vm, &text, "DateTime", options)?
            }
            _ => {
                return Err(Error::type_error(
                    "DatePeriod::__construct() accepts (DateTimeInterface, DateInterval, int [, int]), or \
                     (DateTimeInterface, DateInterval, DateTime [, int]), or (string [, int]) as arguments",
                ));
            }
        };
        this.state_mut::<Self>().0 = Some(period);
        Ok(())
    }

    #[php(returns = "DateTimeInterface")]
    fn get_start_date(vm: &mut Vm, this: &Object) -> Result<Value> {
        period_of(vm, this)?.property(vm, b"start")
    }

    #[php(returns = "?DateTimeInterface")]
    fn get_end_date(vm: &mut Vm, this: &Object) -> Result<Value> {
        period_of(vm, this).map_or(Ok(Value::NULL), |period| period.property(vm, b"end"))
    }

    #[php(returns = "DateInterval")]
    fn get_date_interval(vm: &mut Vm, this: &Object) -> Result<Value> {
        period_of(vm, this)?.property(vm, b"interval")
    }

    fn get_recurrences(this: &Object) -> Option<i64> {
        let count =
            |period: &Period| period.recurrences - i64::from(period.includes_start) - i64::from(period.includes_end);
        this.state::<Self>().0.as_ref().map(count).filter(|&count| count != 0)
    }

    #[php(firm)]
    fn __serialize(vm: &mut Vm, this: &Object) -> Result<Array> {
        let state = period_of(vm, this)?.properties(vm)?;
        Ok(serialized(vm, this, state))
    }

    #[php(firm)]
    fn __unserialize(vm: &mut Vm, this: &Object, data: &Array) -> Result<()> {
        restore(vm, this, data).and_then(|()| restore_properties(vm, this, data, &PROPERTIES))
    }

    #[php(deprecated(since = "8.5", note = OBSOLETE))]
    fn __wakeup(vm: &mut Vm, this: &Object) -> Result<()> {
        restore(vm, this, &vm.stored_properties(this))
    }

    #[php(name = "__set_state", returns = "DatePeriod")]
    fn set_state(vm: &mut Vm, array: &Array) -> Result<Object> {
        let class = vm.builtin_class("DatePeriod");
        let period = vm.instantiate(class)?;
        restore(vm, &period, array).map(|()| period)
    }

    #[php(firm, returns = "Iterator")]
    fn get_iterator(vm: &mut Vm, this: &Object) -> Result<Object> {
        period_of(vm, this).map_err(|_| never_constructed("DatePeriod"))?;
        InternalIterator::over(vm, this, &WALK)
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        copy.state_mut::<Self>().0.clone_from(&original.state::<Self>().0);
        Ok(())
    }

    #[php(hook)]
    fn properties(vm: &mut Vm, this: &Object, _: Purpose, mut properties: Array) -> Result<Array> {
        if let Ok(period) = period_of(vm, this) {
            properties.extend(period.properties(vm)?.iter());
        }
        Ok(properties)
    }

    #[php(hook)]
    fn claims_property(_: &Vm, _: &Object, name: &Str, _: Option<ClassRef>) -> bool {
        PROPERTIES.iter().any(|own| name == own)
    }

    #[php(hook)]
    fn access(vm: &mut Vm, this: &Object, member: Member, touch: Touch) -> Result<Value> {
        let class = vm.class_of(this);
        let Member::Property(name) = member else {
            return Err(hathi_vm::builtin::not_an_array(class));
        };
        match (touch, period_of(vm, this)) {
            (Touch::Fetch(mode), Ok(period)) => period.property(vm, name).map(|value| as_fetched(value, mode)),
            (Touch::Fetch(mode), _) => Ok(as_fetched(Value::NULL, mode)),
            (Touch::Unset, _) => Err(Error::error(format!("Cannot unset {class}::${name}"))),
            _ => Err(Error::error(format!("Cannot modify readonly property DatePeriod::${name}"))),
        }
    }
}

php_exports! {
    classes: DatePeriod, DateMalformedPeriodStringException;
}
