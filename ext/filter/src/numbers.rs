//! Validating integers, floats and booleans.

use hathi_ops::numeric;
use hathi_vm::prelude::*;

use crate::apply::Options;
use crate::flags::*;

fn trimmed(text: &[u8]) -> Option<&str> {
    Some(str::from_utf8(text).ok()?.trim_matches([' ', '\t', '\r', '\n', '\x0b']))
}

fn within_range(vm: &mut Vm, number: Option<Number>, options: &Options) -> Result<Option<Value>> {
    let Some(number) = number else { return Ok(None) };
    for (name, outside) in [("min_range", std::cmp::Ordering::Less), ("max_range", std::cmp::Ordering::Greater)] {
        let Some(bound) = options.get(name) else { continue };
        let bound = if let Number::Int(_) = number {
            Number::Int(vm.to_int(&bound)?)
        } else {
            Number::Float(vm.to_float(&bound)?)
        };
        if number.compare(bound) == outside {
            return Ok(None);
        }
    }
    Ok(Some(number.into()))
}

pub fn int(vm: &mut Vm, text: &Str, options: &Options) -> Result<Option<Value>> {
    let unsigned =
        |digits: &str, base| Some(u64::from_str_radix(digits, base).ok().filter(|_| !digits.starts_with('+'))? as i64);
    let read = |text: &str| match text.as_bytes() {
        b"0" | b"+0" | b"-0" => Some(0),
        [b'0', b'x' | b'X', ..] if options.has(FILTER_FLAG_ALLOW_HEX) => unsigned(&text[2..], 16),
        [b'0', b'o' | b'O', ..] if options.has(FILTER_FLAG_ALLOW_OCTAL) => unsigned(&text[2..], 8),
        [b'0', ..] if options.has(FILTER_FLAG_ALLOW_OCTAL) => unsigned(text, 8),
        [b'0', ..] | [b'+' | b'-', b'0', ..] => None,
        _ => text.parse().ok(),
    };
    let int = hathi_vm::hathi_heap::integer_key(text).or_else(|| trimmed(text).and_then(read));
    within_range(vm, int.map(Number::Int), options)
}

pub fn float(vm: &mut Vm, text: &Str, options: &Options) -> Result<Option<Value>> {
    let point = options.character(vm, "decimal")?.unwrap_or(b'.');
    let separators = options.get("thousand").and_then(Value::into_str).unwrap_or_else(|| "',.".into());
    if separators.is_empty() {
        return Err(Error::value_error(format!("{}(): \"thousand\" option must not be empty", vm.running_name())));
    }
    let read = |text: &[u8]| {
        let (sign, text) = text.split_at(usize::from(matches!(text, [b'+' | b'-', ..])));
        let (whole, rest) = text.split_at(text.iter().take_while(|&&byte| byte != point && byte | 32 != b'e').count());
        let groups: Vec<&[u8]> =
            whole.split(|byte| options.has(FILTER_FLAG_ALLOW_THOUSAND) && separators.contains(byte)).collect();
        let is_grouped = groups.len() == 1
            || ((1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3));
        let (point, rest) = rest.strip_prefix(&[point]).map_or((&b""[..], rest), |rest| (b".", rest));
        let whole = Some(groups.concat()).filter(|whole| is_grouped && whole.iter().all(u8::is_ascii_digit))?;
        let float = numeric(&[sign, &whole, point, rest].concat())?.to_float();
        let has_underflowed = float == 0.0 && text.iter().any(|byte| matches!(byte, b'1'..=b'9'));
        (float.is_finite() && !has_underflowed).then_some(Number::Float(float))
    };
    within_range(vm, trimmed(text).map(str::as_bytes).and_then(read), options)
}

pub fn bool(_: &mut Vm, text: &Str, _: &Options) -> Result<Option<Value>> {
    Ok(match trimmed(text).map(str::to_ascii_lowercase).as_deref() {
        Some("1" | "on" | "yes" | "true") => Some(Value::TRUE),
        Some("" | "0" | "off" | "no" | "false") => Some(Value::FALSE),
        _ => None,
    })
}
