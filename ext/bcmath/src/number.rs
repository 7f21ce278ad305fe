//! `BcMath\Number`, which also works with the arithmetic operators.

use std::cmp::Ordering;

use hathi_ext_math::Mode;
use hathi_vm::prelude::*;
use num_bigint::BigInt;

use crate::decimal::Decimal;
use crate::functions::{checked_scale, operand, rounded};

const NAME: &str = "BcMath\\Number";
/// How many more places than its operand an inexact result gets, if no scale is given.
const EXTRA_PLACES: usize = 10;

fn store(object: &Object, decimal: &Decimal) {
    object.set(0, decimal.text());
    object.set(1, decimal.scale);
}

fn create(vm: &mut Vm, decimal: Decimal, scale: Option<usize>) -> Result<Object> {
    let (class, decimal) = (vm.builtin_class(NAME), decimal.at_scale(scale.unwrap_or(decimal.scale))?);
    vm.instantiate(class).inspect(|object| store(object, &decimal))
}

fn value_of(number: &Object) -> Result<Decimal> {
    number
        .get(0)
        .as_str()
        .and_then(|text| Decimal::parse(text))
        .ok_or_else(|| Error::error("The number has not been constructed"))
}

/// An operand as a decimal: `None` for the wrong type, and `Some(None)` for a malformed string.
fn convert(vm: &mut Vm, value: &Value) -> Result<Option<Option<Decimal>>> {
    let whole = |int: i64| Some(Some(BigInt::from(int).into()));
    Ok(match value.view() {
        View::Int(int) => whole(int),
        View::Bool(bool) => whole(bool.into()),
        View::Float(float) => whole(vm.implicit_int(float)?),
        View::Str(text) => Some(Decimal::parse(text)),
        View::Object(number) if is_instance(vm, value, NAME) => Some(Some(value_of(number)?)),
        _ => None,
    })
}

fn argument(vm: &mut Vm, position: usize, value: &Value) -> Result<Decimal> {
    let value = if value.is_null() { vm.coerce_argument(position - 1, value)? } else { value.clone() };
    let converted = convert(vm, &value)?;
    let wrong_type = || {
        Error::argument_type(
            position,
            format!("must be of type int, string, or {NAME}, {} given", vm.value_name(&value)),
        )
    };
    converted.ok_or_else(wrong_type)?.ok_or_else(|| Error::argument(position, "is not well-formed"))
}

fn scale_argument(position: usize, scale: Option<i64>) -> Result<Option<usize>> {
    scale.map(|scale| checked_scale(position, scale)).transpose()
}

/// Computes to `scale` places, or else to a few more than `like` has, less the zeros at the end.
fn inexact(like: &Decimal, scale: Option<usize>, compute: impl FnOnce(usize) -> Result<Decimal>) -> Result<Decimal> {
    compute(scale.unwrap_or(like.scale + EXTRA_PLACES)).map(|result| result.trimmed(scale.unwrap_or(like.scale)))
}

fn calculate(
    op: BinaryOp,
    a: &Decimal,
    b: &Decimal,
    scale: Option<usize>,
    refuse: fn(String) -> Error,
) -> Result<Decimal> {
    match op {
        BinaryOp::Add => a.add(b),
        BinaryOp::Sub => a.subtract(b),
        BinaryOp::Mul => a.multiply(b),
        BinaryOp::Div => inexact(a, scale, |scale| a.divide(b, scale)),
        BinaryOp::Mod => a.remainder(b),
        _ => match b.as_exponent().map_err(|complaint| refuse(format!("exponent {complaint}")))? {
            exponent @ ..0 => inexact(a, scale, |scale| a.power(exponent, scale)),
            exponent => {
                match scale.or(a.scale.checked_mul(exponent as usize)).filter(|&scale| scale <= i32::MAX as usize) {
                    Some(scale) => a.power(exponent, 0)?.at_scale(scale),
                    None => Err(Error::value_error("scale of the result is too large")),
                }
            }
        },
    }
}

fn method(vm: &mut Vm, this: &Object, op: BinaryOp, other: &Value, scale: Option<i64>) -> Result<Object> {
    let (other, scale) = (argument(vm, 1, other)?, scale_argument(2, scale)?);
    create(vm, calculate(op, &value_of(this)?, &other, scale, |complaint| Error::argument(1, complaint))?, scale)
}

macro_rules! number_class {
    ($($method:ident($parameter:ident) = $op:ident),*) => {
        struct BcNumber;

        #[php_class(name = "BcMath\\Number", implements = "Stringable", final, readonly, stateless, strict_properties)]
        #[property("value", readonly, ty = "string")]
        #[property("scale", readonly, ty = "int")]
        impl BcNumber {
            fn __construct(vm: &mut Vm, this: &Object, #[ty("string|int")] num: &Value) -> Result<()> {
                if !this.get(0).is_undef() {
                    return Err(Error::error(format!("Cannot modify readonly property {NAME}::$value")));
                }
                operand(1, &vm.to_str(num)?).map(|decimal| store(this, &decimal))
            }

            $(
                #[php(returns = "BcMath\\Number")]
                fn $method(
                    vm: &mut Vm,
                    this: &Object,
                    #[ty("BcMath\\Number|string|int", unchecked)] $parameter: &Value,
                    #[default(null)] scale: Option<i64>,
                ) -> Result<Object> {
                    method(vm, this, BinaryOp::$op, $parameter, scale)
                }
            )*

            fn divmod(
                vm: &mut Vm,
                this: &Object,
                #[ty("BcMath\\Number|string|int", unchecked)] num: &Value,
                #[default(null)] scale: Option<i64>,
            ) -> Result<Array> {
                let (divisor, scale, dividend) = (argument(vm, 1, num)?, scale_argument(2, scale)?, value_of(this)?);
                let parts = [create(vm, dividend.divide(&divisor, 0)?, None)?, create(vm, dividend.remainder(&divisor)?, scale)?];
                Ok(parts.into_iter().map(Value::from).collect())
            }

            #[php(returns = "BcMath\\Number")]
            fn powmod(
                vm: &mut Vm,
                this: &Object,
                #[ty("BcMath\\Number|string|int", unchecked)] exponent: &Value,
                #[ty("BcMath\\Number|string|int", unchecked)] modulus: &Value,
                #[default(null)] scale: Option<i64>,
            ) -> Result<Object> {
                let (exponent, modulus, scale) = (argument(vm, 1, exponent)?, argument(vm, 2, modulus)?, scale_argument(3, scale)?);
                match value_of(this)?.power_modulo(&exponent, &modulus)? {
                    Ok(power) => create(vm, power, scale),
                    Err((0, complaint)) => Err(Error::value_error(format!("Base number {complaint}"))),
                    Err((position, complaint)) => Err(Error::argument(position, complaint)),
                }
            }

            #[php(returns = "BcMath\\Number")]
            fn sqrt(vm: &mut Vm, this: &Object, #[default(null)] scale: Option<i64>) -> Result<Object> {
                let (scale, number) = (scale_argument(1, scale)?, value_of(this)?);
                if number.is_negative() {
                    return Err(Error::value_error("Base number must be greater than or equal to 0"));
                }
                create(vm, inexact(&number, scale, |scale| number.square_root(scale))?, scale)
            }

            #[php(returns = "BcMath\\Number")]
            fn floor(vm: &mut Vm, this: &Object) -> Result<Object> {
                create(vm, value_of(this)?.round(0, Mode::Floor)?, None)
            }

            #[php(returns = "BcMath\\Number")]
            fn ceil(vm: &mut Vm, this: &Object) -> Result<Object> {
                create(vm, value_of(this)?.round(0, Mode::Ceiling)?, None)
            }

            #[php(returns = "BcMath\\Number")]
            fn round(
                vm: &mut Vm,
                this: &Object,
                #[default(0)] precision: i64,
                #[ty("RoundingMode")] #[default(null, "RoundingMode::HalfAwayFromZero")] mode: &Value,
            ) -> Result<Object> {
                create(vm, rounded(&value_of(this)?, 1, precision, mode)?, None)
            }

            #[php(name = "compare")]
            fn compare_to(
                vm: &mut Vm,
                this: &Object,
                #[ty("BcMath\\Number|string|int", unchecked)] num: &Value,
                #[default(null)] scale: Option<i64>,
            ) -> Result<i64> {
                let (other, scale) = (argument(vm, 1, num)?, scale_argument(2, scale)?);
                let cut = |number: Decimal| number.at_scale(scale.unwrap_or(usize::MAX).min(number.scale));
                Ok(cut(value_of(this)?)?.compare(&cut(other)?)? as i64)
            }

            fn __to_string(this: &Object) -> Result<Str> {
                Ok(value_of(this)?.text())
            }

            fn __serialize(this: &Object) -> Result<Array> {
                Ok(Array::from_iter([("value", value_of(this)?.text())]))
            }

            fn __unserialize(vm: &mut Vm, this: &Object, data: &Array) -> Result<()> {
                let is_number = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty() && Decimal::parse(text).is_some());
                let invalid = || Error::exception("Exception", format!("Invalid serialization data for {NAME} object"));
                Self::__construct(vm, this, &data.get("value").map(Value::from).filter(is_number).ok_or_else(invalid)?)
            }

            #[php(hook)]
            fn operate(vm: &mut Vm, op: BinaryOp, left: &Value, right: &Value) -> Result<Option<Value>> {
                if op == BinaryOp::Concat || (op.takes_integers() && op != BinaryOp::Mod) {
                    return Ok(None);
                }
                let Some((left, right)) = convert(vm, left)?.zip(convert(vm, right)?) else { return Ok(None) };
                let malformed = |side| Error::value_error(format!("{side} string operand cannot be converted to {NAME}"));
                let (left, right) = (left.ok_or_else(|| malformed("Left"))?, right.ok_or_else(|| malformed("Right"))?);
                Ok(Some(create(vm, calculate(op, &left, &right, None, Error::value_error)?, None)?.into()))
            }

            #[php(hook)]
            fn order(vm: &mut Vm, left: &Value, right: &Value) -> Result<Ordering> {
                if left.is_null() || right.is_null() {
                    return Ok(vm.to_bool(left)?.cmp(&vm.to_bool(right)?));
                }
                let operands = convert(vm, left)?.flatten().zip(convert(vm, right)?.flatten());
                operands.map_or(Ok(Ordering::Greater), |(left, right)| left.compare(&right))
            }
        }
    };
}

number_class!(add(num) = Add, sub(num) = Sub, mul(num) = Mul, div(num) = Div, mod_(num) = Mod, pow(exponent) = Pow);

php_exports! {
    classes: BcNumber;
}
