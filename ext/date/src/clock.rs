//! Reading clocks, and sleeping.

use std::time::Duration;

use hathi_vm::prelude::*;

use crate::functions::default_zone;
use crate::moment::{MICROS_PER_SECOND, Moment};
use crate::zone::Zone;

fn seconds(moment: &Moment) -> f64 {
    moment.timestamp as f64 + moment.micros as f64 / MICROS_PER_SECOND as f64
}

#[php_function(returns = "string|float")]
fn microtime(#[default(false)] as_float: bool) -> Value {
    let now = Moment::now(Zone::Utc);
    if as_float { seconds(&now).into() } else { format!("0.{:06}00 {}", now.micros, now.timestamp).into() }
}

#[php_function(returns = "array|float")]
fn gettimeofday(vm: &mut Vm, #[default(false)] as_float: bool) -> Value {
    let now = Moment::now(default_zone(vm));
    let is_dst = now.zone.is_dst_at(now.timestamp).into();
    let parts =
        [("sec", now.timestamp), ("usec", now.micros), ("minuteswest", -now.offset() / 60), ("dsttime", is_dst)];
    if as_float { seconds(&now).into() } else { Array::from_iter(parts).into() }
}

#[php_function(returns = "array|int|float|false")]
fn hrtime(#[default(false)] as_number: bool) -> Value {
    let elapsed = hathi_vm::clock::now();
    match as_number {
        true => Value::int(elapsed.as_nanos() as i64),
        false => Array::from_iter([Value::int(elapsed.as_secs() as i64), elapsed.subsec_nanos().into()]).into(),
    }
}

fn wait(vm: &mut Vm, duration: Duration) -> Result<()> {
    vm.flush_output()?;
    vm.idle(Some(duration), |time| {
        // Unlike `std::thread::sleep`, this ends at a signal.
        let _ = rustix::event::poll(&mut [], time.and_then(|time| time.try_into().ok()).as_ref());
        None::<()>
    });
    Ok(())
}

fn not_negative(position: usize, amount: i64) -> Result<u64> {
    amount.try_into().map_err(|_| Error::argument(position, "must be greater than or equal to 0"))
}

#[php_function]
fn sleep(vm: &mut Vm, seconds: i64) -> Result<i64> {
    wait(vm, Duration::from_secs(not_negative(1, seconds)?)).map(|()| 0)
}

#[php_function]
fn usleep(vm: &mut Vm, microseconds: i64) -> Result<()> {
    wait(vm, Duration::from_micros(not_negative(1, microseconds)?))
}

#[php_function(returns = "array|bool")]
fn time_nanosleep(vm: &mut Vm, seconds: i64, nanoseconds: i64) -> Result<bool> {
    match (not_negative(1, seconds)?, not_negative(2, nanoseconds)?) {
        (seconds, nanoseconds @ ..1_000_000_000) => wait(vm, Duration::new(seconds, nanoseconds as u32)).map(|()| true),
        _ => Err(Error::value_error("Nanoseconds was not in the range 0 to 999 999 999 or seconds was negative")),
    }
}

#[php_function]
fn time_sleep_until(vm: &mut Vm, timestamp: f64) -> Result<bool> {
    let latest = u64::MAX / 1_000_000_000;
    if !(0.0..=latest as f64).contains(&timestamp) {
        return Err(Error::argument(1, format!("must be between 0 and {latest}")));
    }
    match Duration::try_from_secs_f64(timestamp - seconds(&Moment::now(Zone::Utc))) {
        Ok(duration) => wait(vm, duration).map(|()| true),
        Err(_) => {
            vm.warning("Argument #1 ($timestamp) must be greater than or equal to the current time").map(|()| false)
        }
    }
}

/// The time of the last `uniqid`.
#[derive(Default)]
struct LastId((i64, i64));

#[php_function]
fn uniqid(vm: &mut Vm, #[default("")] prefix: &[u8], #[default(false)] more_entropy: bool) -> Vec<u8> {
    use std::hash::{BuildHasher, RandomState};
    let last = &mut vm.state::<LastId>().0;
    let previous = *last;
    while *last == previous {
        *last = Moment::now(Zone::Utc).instant();
    }
    let mut id = format!("{:08x}{:05x}", last.0, last.1);
    if more_entropy {
        let random = RandomState::new().hash_one(*last);
        id += &format!("{}.{:08}", random % 10, random / 10 % 100_000_000);
    }
    [prefix, id.as_bytes()].concat()
}

php_exports! {
    functions: microtime, gettimeofday, hrtime, sleep, usleep, time_nanosleep, time_sleep_until, uniqid;
}
