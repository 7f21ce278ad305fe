//! Casts, as functions.

use hathi_vm::prelude::*;

#[php_function(pure)]
fn intval(vm: &mut Vm, value: &Value, #[default(10)] base: i64) -> Result<i64> {
    match value.as_str() {
        Some(text) if base != 10 => Ok(parse_in_base(text, base)),
        _ => vm.to_int(value),
    }
}

/// Reads the longest prefix that is a number, saturating. Base 0 goes by the number's own prefix.
fn parse_in_base(text: &[u8], base: i64) -> i64 {
    let text = &text[text.iter().take_while(|&&byte| hathi_ops::is_space(byte)).count()..];
    let (sign, text) = match text {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] => (1, rest),
        _ => (1, text),
    };
    let (base, digits) = match (base, text) {
        (0 | 16, [b'0', b'x' | b'X', digits @ ..]) => (16, digits),
        (0 | 2, [b'0', b'b' | b'B', digits @ ..]) => (2, digits),
        (0, [b'0', b'o' | b'O', digits @ ..] | [b'0', digits @ ..]) => (8, digits),
        (0, _) => (10, text),
        (2..=36, _) => (base, text),
        _ => return 0,
    };
    let digits = digits.iter().map_while(|&digit| char::from(digit).to_digit(base as u32));
    digits.fold(0, |int: i64, digit| int.saturating_mul(base).saturating_add(sign * i64::from(digit)))
}

#[php_function(pure)]
fn floatval(vm: &mut Vm, value: &Value) -> Result<f64> {
    vm.to_float(value)
}

#[php_function(pure)]
fn boolval(vm: &mut Vm, value: &Value) -> Result<bool> {
    vm.to_bool(value)
}

#[php_function(pure)]
fn strval(vm: &mut Vm, value: &Value) -> Result<Str> {
    vm.to_str(value)
}

#[php_function]
fn settype(vm: &mut Vm, #[ty("mixed", unchecked)] var: &Ref, r#type: &[u8]) -> Result<bool> {
    let value = var.get();
    let converted = match &r#type.to_ascii_lowercase()[..] {
        b"int" | b"integer" => vm.to_int(&value)?.into(),
        b"float" | b"double" => vm.to_float(&value)?.into(),
        b"bool" | b"boolean" => vm.to_bool(&value)?.into(),
        b"string" => vm.to_str(&value)?.into(),
        b"array" => vm.to_array(&value)?.into(),
        b"object" => vm.to_object(&value)?.into(),
        b"null" => vm.warn_if_nan(&value, "null").map(|()| Value::NULL)?,
        b"resource" => return Err(Error::value_error("Cannot convert to resource type")),
        _ => return Err(Error::argument(2, "must be a valid type")),
    };
    vm.assign(var, converted)?;
    Ok(true)
}

php_exports! {
    functions: intval, floatval, doubleval = floatval, boolval, strval, settype;
}
