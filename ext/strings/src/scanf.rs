//! `sscanf`.

use hathi_ops::{Numeric, is_space, parse_numeric, str_to_float, str_to_int, up_to_nul};
use hathi_vm::prelude::*;

use crate::byte_set::ByteSet;

enum Directive {
    Blanks,
    Literal(u8),
    /// `target` is `None` for `%*d`; `set` belongs to `%[…]`.
    Field {
        letter: u8,
        width: usize,
        set: Option<Box<ByteSet>>,
        target: Option<usize>,
    },
}

fn run(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| belongs(byte)).count()
}

fn take_number(format: &mut &[u8]) -> Option<usize> {
    let digits = format.split_off(..run(format, |byte| byte.is_ascii_digit()))?;
    (!digits.is_empty()).then(|| str_to_int(digits) as usize)
}

fn take_set(format: &mut &[u8]) -> Result<ByteSet> {
    let negated = format.starts_with(b"^");
    let list = &format[usize::from(negated)..];
    let end = list.iter().skip(1).position(|&byte| byte == b']');
    let (list, rest) = list.split_at(1 + end.ok_or_else(|| Error::value_error("Unmatched [ in format string"))?);
    *format = &rest[1..];
    let in_range =
        |byte: u8| list.windows(3).any(|w| w[1] == b'-' && (w[0].min(w[2])..=w[0].max(w[2])).contains(&byte));
    let is_listed =
        |byte: u8| if byte == b'-' { list[0] == byte || list.ends_with(b"-") } else { list.contains(&byte) };
    Ok(ByteSet::of(&(0..=u8::MAX).filter(|&byte| (is_listed(byte) || in_range(byte)) != negated).collect::<Vec<u8>>()))
}

/// The directives, and how many results they make. If there are `variables`, each must get one.
fn compile(mut format: &[u8], variables: usize) -> Result<(Vec<Directive>, usize)> {
    let (mut directives, mut sequential, mut positions) = (Vec::new(), 0, Vec::new());
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' || format.starts_with(b"%") {
            format = &format[usize::from(byte == b'%')..];
            directives.push(if is_space(byte) { Directive::Blanks } else { Directive::Literal(byte) });
            continue;
        }
        let mut ahead = format;
        let target = match (take_number(&mut ahead), ahead) {
            (None, [b'*', rest @ ..]) => {
                format = rest;
                None
            }
            (Some(position @ 1..=255), [b'$', rest @ ..]) if !positions.contains(&position) => {
                format = rest;
                positions.push(position);
                Some(position - 1)
            }
            (Some(1..=255), [b'$', ..]) => {
                return Err(Error::value_error("Variable is assigned by multiple \"%n$\" conversion specifiers"));
            }
            (Some(_), [b'$', ..]) => return Err(Error::value_error("\"%n$\" argument index out of range")),
            _ => {
                sequential += 1;
                Some(sequential - 1)
            }
        };
        if sequential > 0 && !positions.is_empty() {
            return Err(Error::value_error("cannot mix \"%\" and \"%n$\" conversion specifiers"));
        }
        if variables > 0 && target >= Some(variables) {
            return Err(Error::value_error(if sequential > 0 {
                "Different numbers of variable names and field specifiers"
            } else {
                "\"%n$\" argument index out of range"
            }));
        }
        let width = take_number(&mut format).filter(|&width| width > 0);
        format = &format[run(format, |byte| b"lLh".contains(&byte)).min(1)..];
        let letter = format.split_off_first().copied().unwrap_or(0);
        if !b"ndDioxXufeEgsc[".contains(&letter) {
            return Err(Error::value_error(format!("Bad scan conversion character \"{}\"", Shown(&[letter]))));
        }
        let set = if letter == b'[' { Some(Box::new(take_set(&mut format)?)) } else { None };
        let width = width.unwrap_or(if letter == b'c' { 1 } else { usize::MAX });
        directives.push(Directive::Field { letter, width, set, target });
    }
    if variables > sequential + positions.len() {
        return Err(Error::value_error("Variable is not assigned by any conversion specifiers"));
    }
    Ok((directives, positions.into_iter().max().unwrap_or(sequential)))
}

/// The value at the start of `text`, and its length.
fn read_field(letter: u8, set: Option<&ByteSet>, text: &[u8]) -> Option<(Value, usize)> {
    let string = |length: usize| (Value::from(&text[..length]), length);
    match letter {
        b's' | b'c' => Some(string(run(text, |byte| !is_space(byte)))),
        b'[' => {
            Some(run(text, |byte| set.is_some_and(|set| set.contains(byte)))).filter(|&length| length > 0).map(string)
        }
        b'f' | b'e' | b'E' | b'g' => {
            let longest = run(text, |byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)).min(63);
            let length =
                (1..=longest).rev().find(|&length| matches!(parse_numeric(&text[..length]), Numeric::Whole(_)))?;
            Some((str_to_float(&text[..length]).into(), length))
        }
        _ => {
            let sign = run(text, |byte| matches!(byte, b'+' | b'-')).min(1);
            let (base, start) = match (letter, &text[sign..]) {
                (b'x' | b'X' | b'i', [b'0', b'x' | b'X', digit, ..]) if digit.is_ascii_hexdigit() => (16, sign + 2),
                (b'x' | b'X', _) => (16, sign),
                (b'o', _) | (b'i', [b'0', ..]) => (8, sign),
                _ => (10, sign),
            };
            let digits = text[start..].iter().map_while(|&byte| char::from(byte).to_digit(base));
            let end = start + Some(digits.clone().count()).filter(|&count| count > 0)?;
            let magnitude =
                digits.fold(0_u64, |sum, digit| sum.saturating_mul(base.into()).saturating_add(digit.into()));
            let number = if text[0] == b'-' { -i128::from(magnitude) } else { magnitude.into() };
            let value = match letter {
                b'u' if (number as i64) < 0 => (number as u64).to_string().into(),
                _ => Value::from(number.clamp(i64::MIN.into(), i64::MAX.into()) as i64),
            };
            Some((value, end))
        }
    }
}

#[php_function(returns = "array|int|null")]
pub fn sscanf(vm: &mut Vm, string: &[u8], format: &[u8], #[by_ref] vars: &[Value]) -> Result<Value> {
    let (directives, count) = compile(up_to_nul(format), vars.len())?;
    let string = up_to_nul(string);
    let mut results = vec![Value::NULL; count];
    let (mut rest, mut conversions, mut ran_out) = (string, 0_i64, false);
    for directive in directives {
        if matches!(directive, Directive::Blanks | Directive::Field { letter: ..b'[' | b'd'..=b'm' | b'o'.., .. }) {
            rest = &rest[run(rest, is_space)..];
        }
        let (value, length, target) = match directive {
            Directive::Blanks => continue,
            Directive::Field { letter: b'n', target, .. } => {
                (Value::from((string.len() - rest.len()) as i64), 0, target)
            }
            _ if rest.is_empty() => {
                ran_out = true;
                break;
            }
            Directive::Literal(byte) if rest.split_off_first() == Some(&byte) => continue,
            Directive::Literal(_) => break,
            Directive::Field { letter, width, set, target } => {
                match read_field(letter, set.as_deref(), &rest[..width.min(rest.len())]) {
                    Some((value, length)) => (value, length, target),
                    None => break,
                }
            }
        };
        (rest, conversions) = (&rest[length..], conversions + 1);
        match (target, target.and_then(|index| vars.get(index)?.as_reference())) {
            (_, Some(variable)) => vm.assign(variable, value)?,
            (Some(index), None) => results[index] = value,
            (None, None) => {}
        }
    }
    Ok(match (vars.is_empty(), ran_out && conversions == 0) {
        (true, true) => Value::NULL,
        (true, false) => results.into_iter().collect::<Array>().into(),
        (false, true) => Value::from(-1_i64),
        (false, false) => conversions.into(),
    })
}

php_exports! {
    functions: sscanf;
}
