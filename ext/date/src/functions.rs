//! The functions on timestamps, and the default zone.

use hathi_vm::prelude::*;

use crate::calendar::{Civil, MONTHS, WEEKDAYS};
use crate::format::{format, number};
use crate::moment::Moment;
use crate::parse::{Parsed, Problem, parse, parse_by_format};
use crate::relative::Anchor;
use crate::zone::Zone;

#[derive(Default)]
struct DefaultZone {
    /// By `date_default_timezone_set`.
    chosen: Option<Zone>,
    /// From `date.timezone`, with the generation of the settings.
    configured: Option<(u64, Zone)>,
}

pub fn default_zone(vm: &mut Vm) -> Zone {
    let generation = vm.settings.generation;
    match vm.state::<DefaultZone>() {
        DefaultZone { chosen: Some(zone), .. } => zone.clone(),
        DefaultZone { configured: Some((known, zone)), .. } if *known == generation => zone.clone(),
        _ => {
            let zone = vm.ini("date.timezone").and_then(|name| Zone::region(&name)).unwrap_or_default();
            vm.state::<DefaultZone>().configured.insert((generation, zone)).1.clone()
        }
    }
}

pub fn at(timestamp: Option<i64>, zone: Zone) -> Moment {
    Moment::at(timestamp.unwrap_or_else(time), zone)
}

#[php_function(pure)]
fn date_default_timezone_get(vm: &mut Vm) -> Str {
    match default_zone(vm) {
        Zone::Utc => name!("UTC"),
        zone => zone.name().into(),
    }
}

#[php_function]
fn date_default_timezone_set(vm: &mut Vm, #[name("timezoneId")] name: &Str) -> Result<bool> {
    let Some(zone) = Zone::region(name) else {
        return vm.notice(format!("Timezone ID '{name}' is invalid")).map(|()| false);
    };
    vm.state::<DefaultZone>().chosen = Some(zone);
    Ok(true)
}

#[php_function]
fn time() -> i64 {
    Moment::now(Zone::Utc).timestamp
}

#[php_function(pure)]
fn date(vm: &mut Vm, #[name("format")] pattern: &[u8], #[default(null)] timestamp: Option<i64>) -> Str {
    format(pattern, &at(timestamp, default_zone(vm)))
}

#[php_function]
fn gmdate(#[name("format")] pattern: &[u8], #[default(null)] timestamp: Option<i64>) -> Str {
    format(pattern, &at(timestamp, Zone::gmt()))
}

#[php_function(or_false)]
fn idate(vm: &mut Vm, format: &[u8], #[default(null)] timestamp: Option<i64>) -> Result<Option<i64>> {
    let &[letter] = format else { return vm.warning("idate format is one char").map(|()| None) };
    let moment = at(timestamp, default_zone(vm));
    let found = number(letter, &moment, moment.civil()).filter(|_| !b"uv".contains(&letter));
    found.map_or_else(|| vm.warning("Unrecognized date format token").map(|()| None), |(number, _)| Ok(Some(number)))
}

fn make_time(zone: Zone, hour: i64, [minute, second, month, day, year]: [Option<i64>; 5]) -> i64 {
    let now = Moment::now(zone.clone()).civil();
    let civil = Civil {
        year: year.map_or(now.year, |year| if year == 100 { 2000 } else { crate::calendar::widen_year(year) }),
        month: month.unwrap_or(now.month),
        day: day.unwrap_or(now.day),
        hour,
        minute: minute.unwrap_or(now.minute),
        second: second.unwrap_or(now.second),
    };
    zone.timestamp_of(civil.to_seconds())
}

#[php_function(returns = "int|false")]
fn mktime(
    vm: &mut Vm,
    hour: i64,
    #[default(null)] minute: Option<i64>,
    #[default(null)] second: Option<i64>,
    #[default(null)] month: Option<i64>,
    #[default(null)] day: Option<i64>,
    #[default(null)] year: Option<i64>,
) -> i64 {
    make_time(default_zone(vm), hour, [minute, second, month, day, year])
}

#[php_function(returns = "int|false")]
fn gmmktime(
    hour: i64,
    #[default(null)] minute: Option<i64>,
    #[default(null)] second: Option<i64>,
    #[default(null)] month: Option<i64>,
    #[default(null)] day: Option<i64>,
    #[default(null)] year: Option<i64>,
) -> i64 {
    make_time(Zone::Utc, hour, [minute, second, month, day, year])
}

#[php_function(pure)]
fn checkdate(month: i64, day: i64, year: i64) -> bool {
    (1..=32_767).contains(&year) && Civil::date(year, month, day).is_valid_date()
}

#[php_function(or_false)]
fn strtotime(
    vm: &mut Vm,
    datetime: &[u8],
    #[name("baseTimestamp")]
    #[default(null)]
    base: Option<i64>,
) -> Option<i64> {
    let parsed = parse(datetime).at_start_of_day();
    parsed.errors.is_empty().then(|| parsed.resolve(at(base, default_zone(vm))).timestamp)
}

#[php_function]
fn getdate(vm: &mut Vm, #[default(null)] timestamp: Option<i64>) -> Array {
    let moment = at(timestamp, default_zone(vm));
    let civil = moment.civil();
    let mut parts = Array::from_iter([
        ("seconds", civil.second),
        ("minutes", civil.minute),
        ("hours", civil.hour),
        ("mday", civil.day),
        ("wday", civil.weekday()),
        ("mon", civil.month),
        ("year", civil.year),
        ("yday", civil.day_of_year()),
    ]);
    parts.extend([("weekday", WEEKDAYS[civil.weekday() as usize]), ("month", MONTHS[civil.month as usize - 1])]);
    parts.push(moment.timestamp);
    parts
}

#[php_function]
fn localtime(vm: &mut Vm, #[default(null)] timestamp: Option<i64>, #[default(false)] associative: bool) -> Array {
    let moment = at(timestamp, default_zone(vm));
    let civil = moment.civil();
    let parts = [
        ("tm_sec", civil.second),
        ("tm_min", civil.minute),
        ("tm_hour", civil.hour),
        ("tm_mday", civil.day),
        ("tm_mon", civil.month - 1),
        ("tm_year", civil.year - 1900),
        ("tm_wday", civil.weekday()),
        ("tm_yday", civil.day_of_year()),
        ("tm_isdst", moment.zone.is_dst_at(moment.timestamp).into()),
    ];
    if associative { Array::from_iter(parts) } else { parts.into_iter().map(|(_, part)| Value::int(part)).collect() }
}

/// The counts and lists of a text's warnings and errors.
pub fn problems(parsed: &Parsed) -> [(&'static str, Value); 4] {
    let list = |problems: &[Problem]| {
        problems.iter().map(|problem| (problem.at as i64, problem.message)).collect::<Array>().into()
    };
    [
        ("warning_count", parsed.warnings.len().into()),
        ("warnings", list(&parsed.warnings)),
        ("error_count", parsed.errors.len().into()),
        ("errors", list(&parsed.errors)),
    ]
}

fn describe(parsed: &Parsed) -> Array {
    const UNITS: [&str; 6] = ["year", "month", "day", "hour", "minute", "second"];
    let fields = parsed.fields;
    let stated = [fields.year, fields.month, fields.day, fields.hour, fields.minute, fields.second];
    let mut parts: Array = UNITS.into_iter().zip(stated.map(|field| field.map_or(Value::FALSE, Value::int))).collect();
    parts.set("fraction", fields.micros.map_or(Value::FALSE, |micros| Value::float(micros as f64 / 1e6)));
    parts.extend(problems(parsed));
    parts.set("is_localtime", parsed.zone.is_some());
    if parsed.zone.is_none() && parsed.errors.iter().any(|problem| problem.message.starts_with("The timezone")) {
        parts.extend([("is_localtime", Value::TRUE), ("zone_type", 0.into())]);
    }
    if let Some(zone) = &parsed.zone {
        parts.set("zone_type", zone.kind());
        parts.extend((*zone == Zone::Utc).then(|| ("tz_abbr", zone.name())));
        if zone.kind() == 3 {
            parts.set("tz_id", zone.name());
        } else {
            parts.set("zone", zone.offset_at(0) - 3600 * i64::from(zone.is_dst_at(0)));
            parts.set("is_dst", zone.is_dst_at(0));
            parts.extend((zone.kind() != 1).then(|| ("tz_abbr", zone.name())));
        }
    }
    if let Some(mut relative) = parsed.relative {
        let mut amounts: Array = UNITS.into_iter().zip(relative.amounts().map(|amount| *amount)).collect();
        amounts.extend(relative.weekday.map(|weekday| ("weekday", weekday)));
        amounts.extend(relative.business_days.map(|count| ("weekdays", count)));
        amounts.extend(match relative.anchor {
            Some(Anchor::FirstDay) => Some(("first_day_of_month", true)),
            Some(Anchor::LastDay) => Some(("last_day_of_month", true)),
            _ => None,
        });
        parts.set("relative", amounts);
    }
    parts
}

#[php_function(pure)]
fn date_parse(datetime: &[u8]) -> Array {
    describe(&parse(datetime))
}

#[php_function(pure)]
fn date_parse_from_format(format: &[u8], datetime: &[u8]) -> Result<Array> {
    Ok(describe(&parse_by_format(format, without_nul(2, datetime)?)))
}

pub fn without_nul(position: usize, text: &[u8]) -> Result<&[u8]> {
    if text.contains(&0) { Err(Error::argument(position, "must not contain any null bytes")) } else { Ok(text) }
}

fn unknown_zone(name: &[u8]) -> Option<String> {
    Zone::region(name).is_none().then(|| format!("Invalid date.timezone value '{}', using 'UTC' instead", Shown(name)))
}

php_exports! {
    functions: strtotime, date, idate, gmdate, mktime, gmmktime, checkdate, time, localtime, getdate, date_parse,
        date_parse_from_format, date_default_timezone_set, date_default_timezone_get;
    settings: #[check(unknown_zone)] "date.timezone" = "UTC";
}
