//! `DateInterval`. Its amounts are ordinary properties, which programs may change.

use std::cmp::Ordering;

use hathi_ops::str_to_int;
use hathi_vm::builtin::OBSOLETE;
use hathi_vm::prelude::*;

use super::date_time::complaint;
use super::{restore_properties, uninitialized};
use crate::format::push_padded;
use crate::moment::{Difference, MICROS_PER_SECOND};
use crate::parse::parse;
use crate::relative::Relative;

const AMOUNTS: [&str; 6] = ["y", "m", "d", "h", "i", "s"];
const OWN_PROPERTIES: [&str; 11] = ["y", "m", "d", "h", "i", "s", "f", "invert", "days", "from_string", "date_string"];

#[derive(Default, Trace)]
pub struct DateInterval {
    /// What properties cannot hold, such as `next friday`; `None` until the constructor has run.
    #[trace(skip)]
    extras: Option<Relative>,
    /// The text that it was made from.
    source: Option<Str>,
}

fn initialize(object: &Object, span: Relative, inverted: bool, total_days: Option<i64>) {
    object.state_mut::<DateInterval>().extras = Some(span);
    let own = record! {
        "y" => span.years, "m" => span.months, "d" => span.days, "h" => span.hours, "i" => span.minutes, "s" => span.seconds,
        "f" => span.micros as f64 / MICROS_PER_SECOND as f64, "invert" => i64::from(inverted),
        "days" => total_days.map_or(Value::FALSE, Value::int), "from_string" => false,
    };
    object.with_dynamic_properties(
        |properties| if properties.is_empty() { *properties = own } else { properties.extend(&own) },
    );
}

fn blank(vm: &mut Vm) -> Result<Object> {
    let class = vm.builtin_class("DateInterval");
    vm.instantiate(class)
}

pub fn from_difference(vm: &mut Vm, difference: &Difference) -> Result<Object> {
    blank(vm).inspect(|object| initialize(object, difference.span, difference.inverted, Some(difference.total_days)))
}

/// Reads amounts, and whether they are inverted, from properties.
fn read_amounts(vm: &mut Vm, properties: &Array, mut span: Relative) -> Result<(Relative, bool)> {
    let property = |name| properties.get(name).map_or(Value::NULL, |value| value.deref_value());
    for (name, amount) in AMOUNTS.into_iter().zip(span.amounts()) {
        *amount = vm.to_int(&property(name))?;
    }
    let micros = (vm.to_float(&property("f"))? * MICROS_PER_SECOND as f64).round();
    span.micros = vm.to_int(&micros.into())?;
    Ok((span, vm.to_int(&property("invert"))? != 0))
}

fn amounts_of(vm: &mut Vm, object: &Object) -> Result<(Relative, bool)> {
    let extras = object.state_cell::<DateInterval>().and_then(|state| state.borrow().extras);
    let extras = extras.ok_or_else(|| uninitialized(vm, object))?;
    read_amounts(vm, &object.dynamic_properties().unwrap_or_default(), extras)
}

/// What adding the interval does.
pub fn span_of(vm: &mut Vm, object: &Object) -> Result<Relative> {
    amounts_of(vm, object).map(|(span, inverted)| if inverted { span.negated() } else { span })
}

/// Fills `object` from a relative time in words, or complains.
fn read_words(object: &Object, text: &Str) -> Result<(), String> {
    let parsed = parse(text);
    if let Some(&problem) = parsed.errors.first() {
        return Err(format!("Unknown or bad format {}", complaint(text, problem)));
    }
    initialize(object, parsed.relative.unwrap_or_default(), false, None);
    object.state_mut::<DateInterval>().source = Some(text.clone());
    Ok(())
}

pub fn from_words(vm: &mut Vm, text: &Str) -> Result<Result<Object, String>> {
    let (object, parsed) = (blank(vm)?, parse(text));
    if parsed.errors.is_empty() && (parsed.fields.has_date() || parsed.fields.hour > Some(0) || parsed.zone.is_some()) {
        return Ok(Err(format!("String '{text}' contains non-relative elements")));
    }
    Ok(read_words(&object, text).map(|()| object))
}

/// All that an interval holds, apart from any object.
#[derive(Clone, Default)]
pub struct Interval {
    pub span: Relative,
    inverted: bool,
    total_days: Option<i64>,
}

impl Interval {
    pub fn of(vm: &mut Vm, object: &Object) -> Result<Self> {
        let (span, inverted) = amounts_of(vm, object)?;
        let total_days = object.get_dynamic("days").and_then(|days| days.as_int());
        Ok(Self { span, inverted, total_days })
    }

    pub fn from_duration(text: &[u8]) -> Option<Self> {
        read_duration(text).map(|span| Self { span, ..Self::default() })
    }

    /// Reads a duration, perhaps among the other parts of a repeating interval, or two dates.
    fn from_iso(text: &[u8]) -> Result<Self, &'static str> {
        let (mut dates, mut duration) = (Vec::new(), None);
        for part in text.trim_ascii().split(|&byte| byte == b'/') {
            match part {
                [b'R', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => {}
                [b'P', ..] => duration = Some(Self::from_duration(part).ok_or("Unknown or bad format")?),
                [] if !text.is_empty() => {}
                _ => dates.push(super::period::iso_date(part).ok_or("Unknown or bad format")?),
            }
        }
        match (duration, &dates[..]) {
            (Some(duration), _) => Ok(duration),
            (_, [start, end]) => {
                let Difference { span, inverted, total_days } = start.until(end);
                Ok(Self { span, inverted, total_days: Some(total_days) })
            }
            _ => Err("Failed to parse interval"),
        }
    }

    pub fn create(&self, vm: &mut Vm) -> Result<Object> {
        let object = blank(vm)?;
        initialize(&object, self.span, self.inverted, self.total_days);
        Ok(object)
    }
}

/// An ISO 8601 duration: `P1Y2DT3H` or `P0001-00-02T03:00:00`.
fn read_duration(text: &[u8]) -> Option<Relative> {
    let body = text.strip_prefix(b"P").filter(|body| !body.is_empty() && !body.ends_with(b"T"))?;
    let mut span = Relative::default();
    let shape = body.iter().map(|&byte| if byte.is_ascii_digit() { b'0' } else { byte });
    if shape.eq(*b"0000-00-00T00:00:00") {
        span.amounts()
            .into_iter()
            .zip(body.split(|byte| !byte.is_ascii_digit()))
            .for_each(|(to, from)| *to = str_to_int(from));
        return Some(span);
    }
    let mut in_time = false;
    for part in body.split_inclusive(|byte| !byte.is_ascii_digit()) {
        let (&unit, digits) = part.split_last()?;
        let (amount, multiple) = match (unit, in_time) {
            (b'T', false) if digits.is_empty() => {
                in_time = true;
                continue;
            }
            _ if !(1..=12).contains(&digits.len()) => return None,
            (b'Y', false) => (&mut span.years, 1),
            (b'M', false) => (&mut span.months, 1),
            (b'W', false) => (&mut span.days, 7),
            (b'D', false) => (&mut span.days, 1),
            (b'H', true) => (&mut span.hours, 1),
            (b'M', true) => (&mut span.minutes, 1),
            (b'S', true) => (&mut span.seconds, 1),
            _ => return None,
        };
        *amount = amount.checked_add(str_to_int(digits) * multiple)?;
    }
    Some(span)
}

fn restore(vm: &mut Vm, object: &Object, data: &Array) -> Result<()> {
    if let Some(text) = data.get("date_string").and_then(|text| text.as_str().cloned()) {
        return read_words(object, &text)
            .map_err(|complaint| Error::error(complaint.replacen("): ", ") while unserializing: ", 1)));
    }
    // An amount that is missing reads as -1.
    let mut complete: Array = AMOUNTS.into_iter().map(|name| (name, -1)).collect();
    complete.extend(data.iter());
    let (span, inverted) = read_amounts(vm, &complete, Relative::default())?;
    initialize(
        object,
        span,
        inverted,
        match data.get("days").map(|days| days.deref_value()) {
            Some(days) if days.as_bool() == Some(false) => None,
            Some(days) if days.as_array().is_none() && days.as_object().is_none() => Some(vm.to_int(&days)?),
            _ => Some(-1),
        },
    );
    Ok(())
}

#[php_class(tentative)]
impl DateInterval {
    fn __construct(this: &Object, duration: &Str) -> Result<()> {
        let refusal =
            |complaint| Error::exception("DateMalformedIntervalStringException", format!("{complaint} ({duration})"));
        let Interval { span, inverted, total_days } = Interval::from_iso(duration).map_err(refusal)?;
        initialize(this, span, inverted, total_days);
        Ok(())
    }

    #[php(returns = "DateInterval")]
    fn create_from_date_string(vm: &mut Vm, datetime: &Str) -> Result<Object> {
        from_words(vm, datetime)?
            .map_err(|complaint| Error::exception("DateMalformedIntervalStringException", complaint))
    }

    #[php(pure)]
    pub fn format(vm: &mut Vm, this: &Object, mut format: &[u8]) -> Result<Str> {
        let (mut span, inverted) = amounts_of(vm, this)?;
        let mut out = StrBuf::new();
        while let Some(&byte) = format.split_off_first() {
            let Some(&letter) = (if byte == b'%' { format.split_off_first() } else { None }) else {
                out.extend((byte != b'%').then_some(byte));
                continue;
            };
            match (letter, b"ymdhisf".iter().position(|unit| *unit == letter.to_ascii_lowercase())) {
                (b'F', _) => push_padded(&mut out, span.micros, 6),
                (_, Some(index)) => {
                    let amount = *span.amounts()[index];
                    push_padded(&mut out, amount, if letter.is_ascii_uppercase() && amount >= 0 { 2 } else { 1 });
                }
                (b'a', _) => match this.get_dynamic("days").and_then(|days| days.as_int()) {
                    Some(days) => push_padded(&mut out, days, 1),
                    None => out.push_str("(unknown)"),
                },
                (b'r' | b'R', _) if inverted => out.push(b'-'),
                (b'R', _) => out.push(b'+'),
                (b'r', _) => {}
                (b'%', _) => out.push(b'%'),
                _ => out.extend([b'%', letter]),
            }
        }
        Ok(out.finish())
    }

    #[php(firm)]
    fn __serialize(vm: &mut Vm, this: &Object) -> Result<Array> {
        amounts_of(vm, this)?;
        let mut properties = vm.properties(this, Purpose::Cast)?;
        let own: Array = OWN_PROPERTIES.into_iter().filter_map(|name| Some((name, properties.remove(name)?))).collect();
        let mut all = own;
        all.extend(properties.iter());
        Ok(all)
    }

    #[php(firm)]
    fn __unserialize(vm: &mut Vm, this: &Object, data: &Array) -> Result<()> {
        restore(vm, this, data)?;
        restore_properties(vm, this, data, &OWN_PROPERTIES)
    }

    #[php(deprecated(since = "8.5", note = OBSOLETE))]
    fn __wakeup(vm: &mut Vm, this: &Object) -> Result<()> {
        restore(vm, this, &vm.stored_properties(this))
    }

    #[php(name = "__set_state", returns = "DateInterval")]
    fn set_state(vm: &mut Vm, array: &Array) -> Result<Object> {
        let object = blank(vm)?;
        restore(vm, &object, array).map(|()| object)
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        let original = original.state::<Self>();
        *copy.state_mut::<Self>() = Self { extras: original.extras, source: original.source.clone() };
        Ok(())
    }

    #[php(hook)]
    fn properties(_: &mut Vm, this: &Object, _: Purpose, mut properties: Array) -> Result<Array> {
        if let Some(source) = &this.state::<Self>().source {
            OWN_PROPERTIES.into_iter().for_each(|name| drop(properties.remove(name)));
            properties.extend([("from_string", Value::TRUE), ("date_string", source.into())]);
        }
        Ok(properties)
    }

    #[php(hook)]
    fn compare(vm: &mut Vm, _: &Object, right: &Object) -> Result<Option<Ordering>> {
        if right.state_cell::<Self>().is_some() {
            vm.raise(Level::WARNING, "Cannot compare DateInterval objects")?;
        }
        Ok(Some(Ordering::Greater))
    }
}

php_exports! {
    classes: DateInterval;
}
