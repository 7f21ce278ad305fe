//! `range`.

use hathi_vm::prelude::*;

/// One end of a range.
#[derive(Clone, Copy)]
enum Bound {
    Number(Number),
    Byte(u8),
    /// A digit is a byte if the other end is one, and otherwise a number.
    Digit(u8),
}

impl Bound {
    fn of(vm: &mut Vm, value: &Value, position: usize) -> Result<Bound> {
        let Some(string) = value.as_str() else {
            return finite(Number::of(value).unwrap_or(Number::Int(0)), position).map(Bound::Number);
        };
        match (hathi_ops::numeric(string), &**string) {
            (Some(_), &[digit]) => Ok(Bound::Digit(digit)),
            (Some(number), _) => finite(number, position).map(Bound::Number),
            (None, []) => {
                vm.warning(format!("Argument {} must not be empty, casted to 0", name(position)))?;
                Ok(Bound::Number(Number::Int(0)))
            }
            (None, [byte, rest @ ..]) => {
                if !rest.is_empty() {
                    vm.warning(format!(
                        "Argument {} must be a single byte, subsequent bytes are ignored",
                        name(position)
                    ))?;
                }
                Ok(Bound::Byte(*byte))
            }
        }
    }

    fn byte(self) -> Option<u8> {
        match self {
            Bound::Byte(byte) | Bound::Digit(byte) => Some(byte),
            Bound::Number(_) => None,
        }
    }

    fn number(self) -> Number {
        match self {
            Bound::Number(number) => number,
            Bound::Digit(digit) => Number::Int((digit - b'0').into()),
            Bound::Byte(_) => Number::Int(0),
        }
    }
}

fn name(position: usize) -> &'static str {
    if position == 1 { "#1 ($start)" } else { "#2 ($end)" }
}

fn finite(number: Number, position: usize) -> Result<Number> {
    match number {
        Number::Float(float) if !float.is_finite() => Err(Error::argument(
            position,
            format!("must be a finite number, {} provided", if float.is_nan() { "NAN" } else { "INF" }),
        )),
        _ => Ok(number),
    }
}

#[php_function(pure)]
fn range(
    vm: &mut Vm,
    #[ty("string|int|float")] start: &Value,
    #[ty("string|int|float")] end: &Value,
    #[default(1)] step: Number,
) -> Result<Array> {
    if let (Some(start), Some(end), Number::Int(1)) = (start.as_int(), end.as_int(), step) {
        return integers(start, end, 1, Value::int);
    }
    let step = match finite(step, 3)? {
        Number::Int(i64::MIN) => return Err(Error::argument(3, format!("must be greater than {}", i64::MIN))),
        Number::Float(float) => hathi_ops::exact_int(float).filter(|&int| int != i64::MIN).map_or(step, Number::Int),
        int => int,
    };
    if step.to_float() == 0.0 {
        return Err(Error::argument(3, "cannot be 0"));
    }
    let (start, end) = (Bound::of(vm, start, 1)?, Bound::of(vm, end, 2)?);
    let is_byte = |bound| matches!(bound, Bound::Byte(_));
    match (start.byte(), end.byte(), step) {
        (Some(first), Some(last), Number::Int(step)) => {
            return integers(first.into(), last.into(), step, |byte| Str::byte(byte as u8).into());
        }
        _ if !is_byte(start) && !is_byte(end) => {}
        (Some(_), Some(_), _) => {
            vm.warning(
                "Argument #3 ($step) must be of type int when generating an array of characters, inputs converted to 0",
            )?;
        }
        _ => {
            let (byte, other) = if is_byte(start) { (name(1), name(2)) } else { (name(2), name(1)) };
            vm.warning(format!(
                "Argument {other} must be a single byte string if argument {byte} is a single byte string, argument {byte} converted to 0"
            ))?;
        }
    }
    match (start.number(), end.number(), step) {
        (Number::Int(start), Number::Int(end), Number::Int(step)) => integers(start, end, step, Value::int),
        (start, end, step) => floats(start.to_float(), end.to_float(), step.to_float()),
    }
}

#[inline]
fn check_step(is_increasing: bool, is_negative: bool, exceeds_span: bool) -> Result<()> {
    if is_increasing && is_negative {
        return Err(Error::argument(3, "must be greater than 0 for increasing ranges"));
    }
    if exceeds_span {
        return Err(Error::argument(
            3,
            "must be less than the range spanned by argument #1 ($start) and argument #2 ($end)",
        ));
    }
    Ok(())
}

#[inline(always)]
fn integers(start: i64, end: i64, step: i64, element: impl Fn(i64) -> Value) -> Result<Array> {
    let (span, stride) = (start.abs_diff(end), step.unsigned_abs());
    check_step(start < end, step < 0, span != 0 && span < stride)?;
    let (steps, most) = (span / stride, Array::MAX_LEN as u64);
    if steps >= most - 1 {
        return Err(Error::value_error(format!(
            "The supplied range exceeds the maximum array size by {} elements: start={}, end={}, step={stride}. Calculated size: \
             {steps}. Maximum size: {most}.",
            steps - (most - 1),
            start.min(end),
            start.max(end)
        )));
    }
    let step = if start < end { step.abs() } else { -step.abs() };
    Ok(Array::try_list(steps as usize + 1, |index| element(start.wrapping_add(step.wrapping_mul(index as i64))))?)
}

fn floats(start: f64, end: f64, step: f64) -> Result<Array> {
    let (span, stride) = ((end - start).abs(), step.abs());
    check_step(start < end, step < 0.0, span != 0.0 && span < stride)?;
    let (len, most) = (span / stride + 1.0, Array::MAX_LEN as f64);
    if len >= most {
        return Err(Error::value_error(format!(
            "The supplied range exceeds the maximum array size by {:.1} elements: start={:.1}, end={:.1}, step={stride:.1}. Max size: {most}",
            len - most,
            start.min(end),
            start.max(end)
        )));
    }
    // Adding zero would turn a first element of -0.0 into 0.0.
    let element = |index: usize| if index == 0 { start } else { start + index as f64 * stride.copysign(end - start) };
    let len = len.round() as usize;
    let overshoots = if start < end { element(len - 1) > end } else { element(len - 1) < end };
    Ok(Array::try_list(len - usize::from(overshoots), |index| element(index).into())?)
}

php_exports! {
    functions: range;
}
