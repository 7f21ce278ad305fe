//! `DateTimeZone`.

use std::cmp::Ordering;

use hathi_vm::builtin::OBSOLETE;
use hathi_vm::prelude::*;

use super::date_time::moment_of;
use super::{invalid_serialization, restore_properties, serialized, uninitialized};
use crate::format::format;
use crate::functions::without_nul;
use crate::moment::Moment;
use crate::zone::{Zone, catalogue};

/// `None` until the constructor has run.
#[derive(Default, Trace)]
pub struct DateTimeZone(#[trace(skip)] Option<Zone>);

pub fn zone_of(vm: &Vm, object: &Object) -> Result<Zone> {
    object.state::<DateTimeZone>().0.clone().ok_or_else(|| uninitialized(vm, object))
}

pub fn create(vm: &mut Vm, zone: Zone) -> Result<Object> {
    let class = vm.builtin_class("DateTimeZone");
    let object = vm.instantiate(class)?;
    object.state_mut::<DateTimeZone>().0 = Some(zone);
    Ok(object)
}

/// The zone that all of `name` stands for, or the complaint.
pub fn named(name: &[u8]) -> Result<Zone, String> {
    match Zone::scan(name) {
        (length, Some(Zone::Offset(offset))) if length == name.len() && offset.abs() >= 100 * 3600 => {
            Err(format!("Timezone offset is out of range ({})", Shown(name)))
        }
        (length, Some(zone)) if length == name.len() => Ok(zone),
        _ => Err(format!("Unknown or bad timezone ({})", Shown(name))),
    }
}

pub fn state_properties(zone: &Zone) -> [(&'static str, Value); 2] {
    [("timezone_type", zone.kind().into()), ("timezone", zone.name().into())]
}

pub fn from_properties(data: &Array) -> Option<Zone> {
    let name = data.get("timezone")?;
    match data.get("timezone_type")?.as_int()? {
        1 | 2 => named(name.as_str()?).ok(),
        3 => Zone::region(name.as_str()?),
        _ => None,
    }
}

#[php_class(tentative)]
impl DateTimeZone {
    const AFRICA: i64 = 1;
    const AMERICA: i64 = 2;
    const ANTARCTICA: i64 = 4;
    const ARCTIC: i64 = 8;
    const ASIA: i64 = 16;
    const ATLANTIC: i64 = 32;
    const AUSTRALIA: i64 = 64;
    const EUROPE: i64 = 128;
    const INDIAN: i64 = 256;
    const PACIFIC: i64 = 512;
    const UTC: i64 = 1024;
    const ALL: i64 = catalogue::ALL;
    const ALL_WITH_BC: i64 = catalogue::ALL_WITH_BC;
    const PER_COUNTRY: i64 = catalogue::PER_COUNTRY;

    fn __construct(this: &Object, timezone: &[u8]) -> Result<()> {
        let timezone = without_nul(1, timezone)?;
        let refusal = |complaint| {
            Error::exception("DateInvalidTimeZoneException", format!("DateTimeZone::__construct(): {complaint}"))
        };
        this.state_mut::<Self>().0 = Some(named(timezone).map_err(refusal)?);
        Ok(())
    }

    #[php(pure)]
    pub fn get_name(vm: &mut Vm, this: &Object) -> Result<String> {
        Ok(zone_of(vm, this)?.name())
    }

    #[php(pure)]
    pub fn get_offset(vm: &mut Vm, this: &Object, #[ty("DateTimeInterface")] datetime: &Object) -> Result<i64> {
        Ok(zone_of(vm, this)?.offset_at(moment_of(vm, datetime)?.timestamp))
    }

    #[php(or_false)]
    pub fn get_transitions(
        vm: &mut Vm,
        this: &Object,
        #[default(i64::MIN, "PHP_INT_MIN")] timestamp_begin: i64,
        #[default(2147483647)] timestamp_end: i64,
    ) -> Result<Option<Array>> {
        let zone = zone_of(vm, this)?;
        let describe = |at: i64| {
            Value::from(Array::from_iter([
                ("ts", Value::int(at)),
                ("time", format(br"x-m-d\TH:i:sP", &Moment::at(at, Zone::Utc)).into()),
                ("offset", zone.offset_at(at).into()),
                ("isdst", zone.is_dst_at(at).into()),
                ("abbr", zone.abbreviation_at(at).into()),
            ]))
        };
        let later = zone.transitions_after(timestamp_begin).take_while(|&at| at < timestamp_end);
        Ok((zone.kind() == 3).then(|| std::iter::once(timestamp_begin).chain(later).map(describe).collect()))
    }

    #[php(or_false)]
    pub fn get_location(vm: &mut Vm, this: &Object) -> Result<Option<Array>> {
        Ok(catalogue::location(&zone_of(vm, this)?))
    }

    fn list_abbreviations(vm: &mut Vm) -> Array {
        catalogue::timezone_abbreviations_list(vm)
    }

    fn list_identifiers(
        #[default(DateTimeZone::ALL)] timezone_group: i64,
        #[default(null)] country_code: Option<&[u8]>,
    ) -> Result<Array> {
        catalogue::timezone_identifiers_list(timezone_group, country_code)
    }

    #[php(firm)]
    fn __serialize(vm: &mut Vm, this: &Object) -> Result<Array> {
        Ok(serialized(vm, this, Array::from_iter(state_properties(&zone_of(vm, this)?))))
    }

    #[php(firm)]
    fn __unserialize(vm: &mut Vm, this: &Object, data: &Array) -> Result<()> {
        this.state_mut::<Self>().0 = Some(from_properties(data).ok_or_else(|| invalid_serialization("DateTimeZone"))?);
        restore_properties(vm, this, data, &["timezone_type", "timezone"])
    }

    #[php(deprecated(since = "8.5", note = OBSOLETE))]
    fn __wakeup(vm: &mut Vm, this: &Object) -> Result<()> {
        let data = vm.stored_properties(this);
        Self::__unserialize(vm, this, &data)
    }

    #[php(name = "__set_state", returns = "DateTimeZone")]
    fn set_state(vm: &mut Vm, array: &Array) -> Result<Object> {
        create(vm, from_properties(array).ok_or_else(|| invalid_serialization("DateTimeZone"))?)
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        copy.state_mut::<Self>().0.clone_from(&original.state::<Self>().0);
        Ok(())
    }

    #[php(hook)]
    fn properties(_: &mut Vm, this: &Object, _: Purpose, mut properties: Array) -> Result<Array> {
        properties.extend(this.state::<Self>().0.iter().flat_map(state_properties));
        Ok(properties)
    }

    #[php(hook)]
    fn compare(_: &mut Vm, left: &Object, right: &Object) -> Result<Option<Ordering>> {
        let Some(right) = right.state_cell::<Self>().map(|state| state.borrow().0.clone()) else { return Ok(None) };
        let both = left.state::<Self>().0.clone().zip(right);
        let (left, right) = both.ok_or_else(|| {
            Error::exception("DateObjectError", "Trying to compare uninitialized DateTimeZone objects")
        })?;
        if left.kind() != right.kind() {
            return Err(Error::exception(
                "DateException",
                "Cannot compare two different kinds of DateTimeZone objects",
            ));
        }
        Ok(Some(if left == right { Ordering::Equal } else { Ordering::Greater }))
    }
}

php_exports! {
    classes: DateTimeZone;
}
