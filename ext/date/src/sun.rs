//! When the sun rises and sets, by Paul Schlyter's low-precision orbit.

use hathi_vm::prelude::*;

use crate::calendar::{Civil, SECONDS_PER_DAY};
use crate::functions::default_zone;
use crate::moment::Moment;

const SUNFUNCS_RET_TIMESTAMP: i64 = 0;
const SUNFUNCS_RET_STRING: i64 = 1;
const SUNFUNCS_RET_DOUBLE: i64 = 2;

/// 2000-01-01 12:00 UTC.
const J2000: f64 = 946_728_000.0;

fn sin(degrees: f64) -> f64 {
    degrees.to_radians().sin()
}

fn cos(degrees: f64) -> f64 {
    degrees.to_radians().cos()
}

fn revolution(degrees: f64) -> f64 {
    degrees - 360.0 * (degrees / 360.0).floor()
}

/// The sun's path over a place on one day.
struct Path {
    /// The timestamp of that date's start in UTC.
    midnight: f64,
    /// In hours after `midnight`.
    transit: f64,
    latitude: f64,
    declination: f64,
    /// The apparent one, in degrees.
    radius: f64,
}

impl Path {
    fn of(moment: &Moment, latitude: f64, longitude: f64) -> Self {
        let civil = moment.civil();
        let midnight = Civil::date(civil.year, civil.month, civil.day).to_seconds() as f64;
        let day = (midnight - J2000) / SECONDS_PER_DAY as f64 + 2.0 - longitude / 360.0;

        let anomaly = revolution(356.0470 + 0.985_600_258_5 * day);
        let perihelion = 282.9404 + 4.70935e-5 * day;
        let eccentricity = 0.016_709 - 1.151e-9 * day;
        let eccentric = anomaly + eccentricity.to_degrees() * sin(anomaly) * (1.0 + eccentricity * cos(anomaly));
        let (x, y) = (cos(eccentric) - eccentricity, (1.0 - eccentricity * eccentricity).sqrt() * sin(eccentric));
        let (distance, along_ecliptic) = (x.hypot(y), y.atan2(x).to_degrees() + perihelion);

        let obliquity = 23.4393 - 3.563e-7 * day;
        let (x, y) = (distance * cos(along_ecliptic), distance * sin(along_ecliptic));
        let (y, z) = (y * cos(obliquity), y * sin(obliquity));
        let sidereal = revolution(anomaly + perihelion + longitude);
        let hour_angle = revolution(sidereal - y.atan2(x).to_degrees() + 180.0) - 180.0;
        let declination = z.atan2(x.hypot(y)).to_degrees();
        Self { midnight, transit: 12.0 - hour_angle / 15.0, latitude, declination, radius: 0.2666 / distance }
    }

    /// The hours at which the sun's centre passes an altitude, or whether it stays above that.
    fn crossings(&self, altitude: f64) -> Result<[f64; 2], bool> {
        let cosine =
            (sin(altitude) - sin(self.latitude) * sin(self.declination)) / (cos(self.latitude) * cos(self.declination));
        let half = cosine.acos().to_degrees() / 15.0;
        if cosine.abs() >= 1.0 { Err(cosine < 0.0) } else { Ok([self.transit - half, self.transit + half]) }
    }

    fn timestamp(&self, hours: f64) -> i64 {
        (hours * 3600.0 + self.midnight) as i64
    }
}

#[php_function]
fn date_sun_info(vm: &mut Vm, timestamp: i64, latitude: f64, longitude: f64) -> Result<Array> {
    if let Some(index) = [latitude, longitude].iter().position(|angle| !angle.is_finite()) {
        return Err(Error::argument(index + 2, "must be finite"));
    }
    let path = Path::of(&Moment::at(timestamp, default_zone(vm)), latitude, longitude);
    let times = |names: [&'static str; 2], altitude: f64| {
        let crossings = path.crossings(altitude);
        [0, 1].map(|end| (names[end], crossings.map_or_else(Value::from, |hours| path.timestamp(hours[end]).into())))
    };
    let mut info = Array::from_iter(times(["sunrise", "sunset"], -35.0 / 60.0 - path.radius));
    info.set("transit", path.timestamp(path.transit));
    info.extend(times(["civil_twilight_begin", "civil_twilight_end"], -6.0));
    info.extend(times(["nautical_twilight_begin", "nautical_twilight_end"], -12.0));
    info.extend(times(["astronomical_twilight_begin", "astronomical_twilight_end"], -18.0));
    Ok(info)
}

/// Sunrise if `end` is 0, and sunset if it is 1.
fn event(vm: &mut Vm, end: usize, timestamp: i64, form: i64, given: [Option<f64>; 4]) -> Result<Value> {
    if !(SUNFUNCS_RET_TIMESTAMP..=SUNFUNCS_RET_DOUBLE).contains(&form) {
        let forms = "SUNFUNCS_RET_TIMESTAMP, SUNFUNCS_RET_STRING, or SUNFUNCS_RET_DOUBLE";
        return Err(Error::argument(2, format!("must be one of {forms}")));
    }
    let settings =
        ["date.default_latitude", "date.default_longitude", ["date.sunrise_zenith", "date.sunset_zenith"][end]];
    let [latitude, longitude, zenith] = std::array::from_fn(|index| {
        given[index].unwrap_or_else(|| hathi_ops::str_to_float(&vm.ini(settings[index]).unwrap_or_default()))
    });
    let moment = Moment::at(timestamp, default_zone(vm));
    let path = Path::of(&moment, latitude, longitude);
    let Ok(crossings) = path.crossings(90.0 - zenith - path.radius) else { return Ok(Value::FALSE) };
    let mut hours = crossings[end] + given[3].unwrap_or(moment.zone.offset_at(0) as f64 / 3600.0);
    if !(0.0..=24.0).contains(&hours) {
        hours -= (hours / 24.0).floor() * 24.0;
    }
    Ok(match form {
        SUNFUNCS_RET_TIMESTAMP if crossings[end].is_finite() => path.timestamp(crossings[end]).into(),
        _ if !(0.0..=24.0).contains(&hours) || given[3].is_some_and(|offset| offset.abs() > 1e15) => Value::FALSE,
        SUNFUNCS_RET_STRING => format!("{:02}:{:02}", hours as i64, (hours.fract() * 60.0) as i64).into(),
        _ => hours.into(),
    })
}

macro_rules! event {
    ($name:ident, $end:literal) => {
        #[php_function(
            returns = "string|int|float|false",
            deprecated(since = "8.1", note = "use date_sun_info() instead")
        )]
        fn $name(
            vm: &mut Vm,
            timestamp: i64,
            #[name("returnFormat")]
            #[default(SUNFUNCS_RET_STRING)]
            form: i64,
            #[default(null)] latitude: Option<f64>,
            #[default(null)] longitude: Option<f64>,
            #[default(null)] zenith: Option<f64>,
            #[name("utcOffset")]
            #[default(null)]
            offset: Option<f64>,
        ) -> Result<Value> {
            event(vm, $end, timestamp, form, [latitude, longitude, zenith, offset])
        }
    };
}

event!(date_sunrise, 0);
event!(date_sunset, 1);

php_exports! {
    functions: date_sunrise, date_sunset, date_sun_info;
    constants:
        #[deprecated(since = "8.4", note = "as date_sunrise() and date_sunset() were deprecated in 8.1")]
        SUNFUNCS_RET_TIMESTAMP,
        #[deprecated(since = "8.4", note = "as date_sunrise() and date_sunset() were deprecated in 8.1")]
        SUNFUNCS_RET_STRING,
        #[deprecated(since = "8.4", note = "as date_sunrise() and date_sunset() were deprecated in 8.1")]
        SUNFUNCS_RET_DOUBLE;
    settings: "date.default_latitude" = "31.7667", "date.default_longitude" = "35.2333",
        "date.sunset_zenith" = "90.833333", "date.sunrise_zenith" = "90.833333";
}
