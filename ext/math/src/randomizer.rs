//! `Random\Randomizer`.

use hathi_vm::prelude::*;

use crate::mersenne::unbiased;

const ATTEMPTS: usize = 50;

#[php_class(name = "Random\\IntervalBoundary", enum, cases(ClosedOpen, ClosedClosed, OpenClosed, OpenOpen))]
struct IntervalBoundary;

fn broken(complaint: impl Into<String>) -> Error {
    Error::exception("Random\\BrokenRandomEngineError", complaint)
}

fn exhausted() -> Error {
    broken(format!("Failed to generate an acceptable random number in {ATTEMPTS} attempts"))
}

/// One to eight bytes from the engine.
fn draw(vm: &mut Vm, randomizer: &Object) -> Result<Str> {
    let engine = randomizer.get(0).into_object().ok_or_else(|| Error::error("The randomizer has no engine"))?;
    let bytes = vm.call_method(&engine, "generate", [])?.into_str().filter(|bytes| !bytes.is_empty());
    bytes
        .map(|bytes| bytes.slice(0..bytes.len().min(8)))
        .ok_or_else(|| broken("A random engine must return a non-empty string"))
}

fn bytes(vm: &mut Vm, randomizer: &Object, count: usize) -> Result<Str> {
    let mut out = StrBuf::try_with_capacity(count)?;
    while out.len() < count {
        out.extend_from_slice(&draw(vm, randomizer)?);
    }
    out.truncate(count);
    Ok(out.finish())
}

fn word(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// A number from 0 to `span`.
fn up_to(vm: &mut Vm, randomizer: &Object, span: u64) -> Result<u64> {
    let (size, largest) = if span <= u32::MAX.into() { (4, u32::MAX.into()) } else { (8, u64::MAX) };
    for _ in 0..=ATTEMPTS {
        if let Some(number) = unbiased(word(&bytes(vm, randomizer, size)?), span, largest) {
            return Ok(number);
        }
    }
    Err(exhausted())
}

fn shuffle<T>(vm: &mut Vm, randomizer: &Object, items: &mut [T]) -> Result<()> {
    (1..items.len())
        .rev()
        .try_for_each(|last| up_to(vm, randomizer, last as u64).map(|other| items.swap(last, other as usize)))
}

fn positive(position: usize, length: i64) -> Result<usize> {
    if length > 0 { Ok(length as usize) } else { Err(Error::argument(position, "must be greater than 0")) }
}

struct Randomizer;

#[php_class(name = "Random\\Randomizer", final, stateless, uncloneable, strict_properties)]
#[property("engine", readonly, ty = "Random\\Engine")]
impl Randomizer {
    fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[ty("?Random\\Engine")]
        #[default(null)]
        engine: Option<&Object>,
    ) -> Result<()> {
        let secure = vm.builtin_class("Random\\Engine\\Secure");
        let engine = engine.cloned().map_or_else(|| vm.instantiate(secure), Ok)?;
        vm.set_property(this, &Str::intern(b"engine"), engine.into())
    }

    fn __serialize(this: &Object) -> Array {
        [Value::from(Array::from_iter([("engine", this.get(0))]))].into_iter().collect()
    }

    fn __unserialize(vm: &mut Vm, this: &Object, data: &Array) -> Result<()> {
        let members = data.get(0).filter(|_| data.len() == 1).and_then(|members| members.deref_value().into_array());
        let engine = members
            .filter(|members| members.len() == 1)
            .and_then(|members| members.get("engine")?.deref_value().into_object());
        let interface = vm.builtin_class("Random\\Engine");
        let engine = engine.filter(|engine| vm.instance_of(engine, interface));
        let invalid = || Error::exception("Exception", "Invalid serialization data for Random\\Randomizer object");
        Self::__construct(vm, this, Some(&engine.ok_or_else(invalid)?))
    }

    fn next_int(vm: &mut Vm, this: &Object) -> Result<i64> {
        Ok((word(&draw(vm, this)?) >> 1) as i64)
    }

    fn next_float(vm: &mut Vm, this: &Object) -> Result<f64> {
        Ok((word(&bytes(vm, this, 8)?) >> 11) as f64 / (1_u64 << 53) as f64)
    }

    /// Goualard's γ-section: equal steps, as fine as the floats at the larger end allow.
    fn get_float(
        vm: &mut Vm,
        this: &Object,
        min: f64,
        max: f64,
        #[ty("Random\\IntervalBoundary")]
        #[default(null, "Random\\IntervalBoundary::ClosedOpen")]
        boundary: &Value,
    ) -> Result<f64> {
        let name = boundary.as_object().and_then(|case| case.get(0).into_str()).unwrap_or_else(|| "ClosedOpen".into());
        let (has_min, has_max) = (name.starts_with(b"Closed"), name.ends_with(b"Closed"));
        if let Some(index) = [min, max].iter().position(|end| !end.is_finite()) {
            return Err(Error::argument(index + 1, "must be finite"));
        } else if max < min || (max == min && !(has_min && has_max)) {
            let or_equal = if has_min && has_max { " or equal to" } else { "" };
            return Err(Error::argument(2, format!("must be greater than{or_equal} argument #1 ($min)")));
        }
        let (from, to, has_from, has_to) =
            if min.abs() <= max.abs() { (max, min, has_max, has_min) } else { (min, max, has_min, has_max) };
        let step = if min.abs() <= max.abs() { max.next_down() - max } else { min.next_up() - min };
        let distance = to / step - from / step;
        let count =
            distance.ceil() as u64 + u64::from(distance.fract() == 0.0 && to / step - (distance + from / step) > 0.0);
        let first = u64::from(!has_from);
        let empty = || {
            Error::value_error(
                "The given interval is empty, there are no floats between argument #1 ($min) and argument #2 ($max).",
            )
        };
        let steps = first + up_to(vm, this, count.checked_sub(first + u64::from(!has_to)).ok_or_else(empty)?)?;
        Ok(if steps == count {
            to
        } else {
            4.0 * (from / 4.0 + (steps >> 2) as f64 * step) + (steps & 3) as f64 * step
        })
    }

    fn get_int(vm: &mut Vm, this: &Object, min: i64, max: i64) -> Result<i64> {
        if max < min {
            return Err(Error::argument(2, "must be greater than or equal to argument #1 ($min)"));
        }
        Ok(min.wrapping_add_unsigned(up_to(vm, this, max.abs_diff(min))?))
    }

    fn get_bytes(vm: &mut Vm, this: &Object, length: i64) -> Result<Str> {
        bytes(vm, this, positive(1, length)?)
    }

    fn get_bytes_from_string(vm: &mut Vm, this: &Object, string: &[u8], length: i64) -> Result<Str> {
        if string.is_empty() {
            return Err(Error::argument(1, "must not be empty"));
        }
        let length = positive(2, length)?;
        let (mut out, mut failures) = (StrBuf::try_with_capacity(length)?, 0);
        while out.len() < length && string.len() > 256 {
            out.push(string[up_to(vm, this, string.len() as u64 - 1)? as usize]);
        }
        while out.len() < length {
            for &byte in draw(vm, this)?.iter() {
                let chosen = string.get(usize::from(byte) & (string.len().next_power_of_two() - 1));
                failures = if chosen.is_some() { 0 } else { failures + 1 };
                out.extend(chosen.copied());
            }
            if failures > ATTEMPTS {
                return Err(exhausted());
            }
        }
        out.truncate(length);
        Ok(out.finish())
    }

    fn shuffle_array(vm: &mut Vm, this: &Object, array: &Array) -> Result<Array> {
        let mut values: Vec<Value> = array.values().map(|value| value.copy_element()).collect();
        shuffle(vm, this, &mut values).map(|()| values.into_iter().collect())
    }

    fn shuffle_bytes(vm: &mut Vm, this: &Object, bytes: &[u8]) -> Result<Vec<u8>> {
        let mut bytes = bytes.to_vec();
        shuffle(vm, this, &mut bytes).map(|()| bytes)
    }

    fn pick_array_keys(vm: &mut Vm, this: &Object, array: &Array, num: i64) -> Result<Array> {
        if array.is_empty() {
            return Err(Error::argument(1, "must not be empty"));
        } else if !(1..=array.len() as i64).contains(&num) {
            return Err(Error::argument(2, "must be between 1 and the number of elements in argument #1 ($array)"));
        }
        // When most are wanted, the ones to leave out are drawn instead.
        let draws_wanted = num == 1 || num as usize <= array.len() / 2;
        let (mut is_drawn, mut failures) = (vec![false; array.len()], 0);
        let mut left = if draws_wanted { num as usize } else { array.len() - num as usize };
        while left > 0 {
            let was_drawn = std::mem::replace(&mut is_drawn[up_to(vm, this, array.len() as u64 - 1)? as usize], true);
            (left, failures) = if was_drawn { (left, failures + 1) } else { (left - 1, 0) };
            if failures > ATTEMPTS {
                return Err(exhausted());
            }
        }
        Ok(array
            .keys()
            .zip(is_drawn)
            .filter(|(_, is_drawn)| *is_drawn == draws_wanted)
            .map(|(key, _)| Value::from(key))
            .collect())
    }
}

php_exports! {
    classes: Randomizer, IntervalBoundary;
}
