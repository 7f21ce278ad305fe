//! Arithmetic, bitwise and string operators on any values.

use hathi_heap::{Str, Value, View};
use hathi_ops::{BinaryOp, Number, Numeric, parse_numeric};

use crate::builtin::Hooks;
use crate::{Error, Level, Result, Vm};

pub(crate) fn join<'a>(strings: impl Iterator<Item = &'a Str> + Clone) -> Result<Str> {
    let mut text = hathi_heap::StrBuf::try_with_capacity(strings.clone().map(|string| string.len()).sum())?;
    strings.for_each(|string| text.extend_from_slice(string));
    Ok(text.finish())
}

impl Vm {
    /// `left op right`
    pub fn binary(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Result<Value> {
        match (op, left.view(), right.view()) {
            (_, View::Ref(_), _) | (_, _, View::Ref(_)) => {
                return self.binary(op, &left.deref_value(), &right.deref_value());
            }
            (BinaryOp::Concat, ..) => return join([self.to_str(left)?, self.to_str(right)?].iter()).map(Value::from),
            (BinaryOp::Add, View::Array(left), View::Array(right)) => {
                let mut union = left.clone();
                crate::dims::add_missing(&mut union, right);
                return Ok(union.into());
            }
            (_, View::Str(left), View::Str(right)) => {
                if let Some(bytes) = hathi_ops::bitwise_strings(op, left, right) {
                    return Ok(bytes.into());
                }
            }
            _ => {}
        }
        if let Some(hook) = self.operand_hook(left, right, |hooks| hooks.operate)
            && let Some(result) = hook(self, op, left, right)?
        {
            return Ok(result);
        }
        let mut operand = |value| match self.numeric_operand(op, value)? {
            Some(number) => Ok(number),
            None => {
                let (left, right) = (self.type_name(left), self.type_name(right));
                Err(Error::type_error(format!("Unsupported operand types: {left} {} {right}", op.symbol())))
            }
        };
        let (left, right) = (operand(left)?, operand(right)?);
        if let Some(result) = op.on_numbers(left, right) {
            return Ok(result.into());
        }
        match op {
            BinaryOp::Div => Err(Error::exception("DivisionByZeroError", "Division by zero")),
            BinaryOp::Mod => Err(Error::exception("DivisionByZeroError", "Modulo by zero")),
            BinaryOp::Pow => {
                self.raise(Level::DEPRECATED, "Power of base 0 and negative exponent is deprecated")?;
                Ok(left.pow(right).into())
            }
            _ => Err(Error::exception("ArithmeticError", "Bit shift by negative number")),
        }
    }

    /// A hook of the first operand that is an object and has it.
    #[inline]
    pub(crate) fn operand_hook<T>(&self, left: &Value, right: &Value, hook: fn(&Hooks) -> Option<T>) -> Option<T> {
        [left, right].into_iter().find_map(|operand| hook(&self.class_of(operand.as_object()?).hooks))
    }

    fn numeric_operand(&mut self, op: BinaryOp, value: &Value) -> Result<Option<Number>> {
        let number = match value.view() {
            View::Undef | View::Null => Number::Int(0),
            View::Bool(bool) => Number::Int(bool.into()),
            View::Object(object) if let Some(text) = self.class_of(object).hooks.numeric_text => {
                hathi_ops::numeric(&text(object)).unwrap_or_else(|| Number::Int(hathi_ops::str_to_int(&text(object))))
            }
            View::Int(int) => Number::Int(int),
            View::Float(float) => Number::Float(float),
            View::Str(string) => match parse_numeric(string) {
                Numeric::Whole(number) => number,
                Numeric::Leading(number) => {
                    self.raise(Level::WARNING, "A non-numeric value encountered").map(|()| number)?
                }
                Numeric::None => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ok(Some(match (number, value.as_str()) {
            (Number::Float(float), Some(string)) if op.takes_integers() => {
                Number::Int(self.implicit_int_of_str(string, float)?)
            }
            (Number::Float(float), None) if op.takes_integers() => Number::Int(self.implicit_int(float)?),
            _ => number,
        }))
    }

    /// `~$value`
    pub(crate) fn bit_not(&mut self, value: &Value) -> Result<Value> {
        Ok(match value.view() {
            View::Int(int) => (!int).into(),
            View::Float(float) => (!self.implicit_int(float)?).into(),
            View::Str(string) => hathi_ops::bitwise_not(string).into(),
            _ => return Err(Error::type_error(format!("Cannot perform bitwise not on {}", self.value_name(value)))),
        })
    }

    /// The value after `++` (`by` is 1) or `--` (`by` is -1).
    pub(crate) fn stepped(&mut self, value: &Value, by: i64) -> Result<Value> {
        let (verb, noun) = if by > 0 { ("increment", "Increment") } else { ("decrement", "Decrement") };
        let number = match value.view() {
            View::Int(int) => Number::Int(int),
            View::Float(float) => Number::Float(float),
            View::Undef | View::Null if by > 0 => Number::Int(0),
            View::Undef | View::Null | View::Bool(_) => {
                let ty = self.type_name(value);
                let message =
                    format!("{noun} on type {ty} has no effect, this will change in the next major version of PHP");
                return self.raise(Level::WARNING, message).map(|()| value.clone());
            }
            View::Str(string) => match hathi_ops::numeric(string) {
                Some(number) => number,
                None => return self.stepped_text(string, by),
            },
            _ if self.operand_hook(value, value, |hooks| hooks.operate).is_some() => {
                return self.binary(BinaryOp::Add, value, &by.into());
            }
            _ => return Err(Error::type_error(format!("Cannot {verb} {}", self.type_name(value)))),
        };
        Ok((number + Number::Int(by)).into())
    }

    fn stepped_text(&mut self, text: &Str, by: i64) -> Result<Value> {
        let (message, result) = match (by > 0, text.is_empty()) {
            (true, is_empty) => (
                "Increment on non-numeric string is deprecated, use str_increment() instead",
                if is_empty { "1".into() } else { hathi_ops::increment_string(text).into() },
            ),
            (false, true) => ("Decrement on empty string is deprecated as non-numeric", Value::from(-1)),
            (false, false) => ("Decrement on non-numeric string has no effect and is deprecated", text.clone().into()),
        };
        self.raise(Level::DEPRECATED, message).map(|()| result)
    }
}
