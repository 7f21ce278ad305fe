//! The `printf` family.

use hathi_ops::{Digits, format_fixed, format_float, format_radix};
use hathi_vm::prelude::*;

use crate::search::find_byte;

const LARGEST: i64 = i32::MAX as i64;

/// Where the values came from, which decides the complaint when there are too few.
#[derive(Clone, Copy)]
pub enum Source {
    /// The call itself, after this many other arguments.
    Arguments(usize),
    Array,
}

/// One conversion's flags, width and precision.
struct Specifier {
    padding: u8,
    left_aligned: bool,
    always_signed: bool,
    width: usize,
    precision: Option<i64>,
    /// The precision of text, which a point alone does not give.
    most_bytes: Option<usize>,
}

struct Formatter<'a> {
    format: &'a [u8],
    values: &'a [Value],
    next_value: usize,
    /// How many values the format turned out to need.
    needed: usize,
    out: StrBuf,
}

/// Formats `values` as `sprintf` does.
pub fn format_values<'a>(vm: &mut Vm, mut format: &'a [u8], values: &'a [Value], source: Source) -> Result<Str> {
    let room = format.len() + values.iter().map(|value| value.as_str().map_or(8, |text| text.len())).sum::<usize>();
    let (mut out, mut next_value, mut needed) = (StrBuf::try_with_capacity(room)?, 0, 0);
    while let Some(at) = find_byte(format, b'%') {
        out.append(&format[..at])?;
        // Most conversions are a bare `%s` or `%d` with a value to match.
        match (format.get(at + 1), values.get(next_value)) {
            (Some(b'%'), _) => out.push(b'%'),
            (Some(b's'), Some(value)) if let Some(text) = value.as_str() => {
                out.append(text)?;
                next_value += 1;
            }
            (Some(b's' | b'd'), Some(value)) if let Some(int) = value.as_int() => {
                out.push_int(int);
                next_value += 1;
            }
            _ => {
                let mut formatter = Formatter { format: &format[at + 1..], values, next_value, needed, out };
                formatter.convert(vm)?;
                Formatter { format, next_value, needed, out, .. } = formatter;
                continue;
            }
        }
        format = &format[at + 2..];
    }
    let given = values.len();
    match source {
        _ if needed <= given => {
            out.append(format)?;
            Ok(out.finish())
        }
        Source::Arguments(others) => Err(Error::exception(
            "ArgumentCountError",
            format!("{} arguments are required, {} given", needed + others, given + others),
        )),
        Source::Array => {
            Err(Error::value_error(format!("The arguments array must contain {needed} items, {given} given")))
        }
    }
}

impl<'a> Formatter<'a> {
    fn eat(&mut self, byte: u8) -> bool {
        self.format.strip_prefix(&[byte]).map(|rest| self.format = rest).is_some()
    }

    fn next_byte(&mut self) -> Option<u8> {
        self.format.split_off_first().copied()
    }

    fn number(&mut self) -> i64 {
        let mut number = 0;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.format {
            (number, self.format) = ((number * 10 + i64::from(digit - b'0')).min(LARGEST), rest);
        }
        number
    }

    /// Reads a position such as `2$`, if one is there.
    fn position(&mut self) -> Result<Option<usize>> {
        let start = self.format;
        let number = self.number();
        if !self.eat(b'$') {
            self.format = start;
            return Ok(None);
        }
        if !(1..LARGEST).contains(&number) {
            return Err(Error::value_error(format!(
                "Argument number specifier must be greater than zero and less than {LARGEST}"
            )));
        }
        Ok(Some(number as usize - 1))
    }

    fn value(&mut self, position: Option<usize>) -> Option<&'a Value> {
        let index = position.unwrap_or(self.next_value);
        self.next_value += usize::from(position.is_none());
        self.needed = self.needed.max(index + 1);
        self.values.get(index)
    }

    /// Reads a width or a precision: digits, or `*` for a value. `None` if that value is missing.
    fn amount(&mut self, what: &str) -> Result<Option<i64>> {
        if !self.eat(b'*') {
            return Ok(Some(self.number()));
        }
        let position = self.position()?;
        let integer =
            |value: &Value| value.as_int().ok_or_else(|| Error::value_error(format!("{what} must be an integer")));
        self.value(position).map(integer).transpose()
    }

    fn specifier(&mut self) -> Result<Option<Specifier>> {
        let mut specifier = Specifier {
            padding: b' ',
            left_aligned: false,
            always_signed: false,
            width: 0,
            precision: None,
            most_bytes: None,
        };
        while let [flag @ (b' ' | b'0' | b'-' | b'+' | b'\''), rest @ ..] = self.format {
            self.format = rest;
            match flag {
                b'-' => specifier.left_aligned = true,
                b'+' => specifier.always_signed = true,
                b'\'' => {
                    specifier.padding =
                        self.next_byte().ok_or_else(|| Error::value_error("Missing padding character"))?
                }
                _ => specifier.padding = *flag,
            }
        }
        specifier.width = match self.amount("Width")? {
            None => return Ok(None),
            Some(width @ 0..LARGEST) => width as usize,
            _ => return Err(Error::value_error(format!("Width must be between 0 and {LARGEST}"))),
        };
        if self.eat(b'.') {
            let lowest = if self.format.starts_with(b"*") { -1 } else { 0 };
            let is_given = matches!(self.format, [b'*' | b'0'..=b'9', ..]);
            specifier.precision = Some(match self.amount("Precision")? {
                None => return Ok(None),
                Some(precision @ -1..LARGEST) => precision,
                _ => return Err(Error::value_error(format!("Precision must be between {lowest} and {LARGEST}"))),
            });
            specifier.most_bytes = specifier.precision.filter(|_| is_given).map(|precision| precision as usize);
        }
        Ok(Some(specifier))
    }

    #[inline(never)]
    fn convert(&mut self, vm: &mut Vm) -> Result<()> {
        let position = self.position()?;
        let Some(mut specifier) = self.specifier()? else { return Ok(()) };
        self.eat(b'l');
        let Some(value) = self.value(position) else { return Ok(()) };
        let letter = self.next_byte().ok_or_else(|| Error::value_error("Missing format specifier at end of string"))?;
        if specifier.precision == Some(-1) && !b"gGhH".contains(&letter) {
            return Err(Error::value_error("Precision -1 is only supported for %g, %G, %h and %H"));
        }
        match letter {
            b's' => {
                let text = vm.to_str(value)?;
                let length = text.len().min(specifier.most_bytes.unwrap_or(usize::MAX));
                self.pad(&specifier, b"", &text[..length])
            }
            b'd' | b'u' => {
                let int = vm.to_int(value)?;
                if specifier.left_aligned && specifier.padding == b'0' {
                    specifier.padding = b' ';
                }
                let (sign, magnitude) = match letter {
                    b'd' => (specifier.sign(int < 0), int.unsigned_abs()),
                    _ => (&b""[..], int as u64),
                };
                self.pad(&specifier, sign, itoa::Buffer::new().format(magnitude).as_bytes())
            }
            b'b' | b'o' | b'x' | b'X' => {
                let base = if letter == b'b' {
                    2
                } else if letter == b'o' {
                    8
                } else {
                    16
                };
                let mut room = [0; 64];
                let digits = format_radix(vm.to_int(value)? as u64, base, &mut room);
                if letter == b'X' {
                    digits.make_ascii_uppercase();
                }
                self.pad(&specifier, b"", if specifier.most_bytes.is_some() { b"" } else { digits })
            }
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'h' | b'H' => {
                let float = vm.to_float(value)?;
                self.float(vm, &specifier, letter, float)
            }
            b'c' => Ok(self.out.append(&[vm.to_int(value)? as u8])?),
            b'%' => Ok(self.out.append(b"%")?),
            _ => Err(Error::value_error(format!("Unknown format specifier \"{}\"", Shown(&[letter])))),
        }
    }

    fn float(&mut self, vm: &mut Vm, specifier: &Specifier, letter: u8, float: f64) -> Result<()> {
        const MOST_PRECISE: i64 = 53;
        let asked = specifier.precision.unwrap_or(6);
        if asked > MOST_PRECISE {
            vm.notice(format!(
                "Requested precision of {asked} digits was truncated to PHP maximum of {MOST_PRECISE} digits"
            ))?;
        }
        let precision = asked.min(MOST_PRECISE);
        let sign = specifier.sign(float < 0.0);
        let point = if matches!(letter, b'f' | b'g' | b'G') { crate::locale::decimal_point() } else { b'.' };
        let mut text = match letter {
            _ if float.is_nan() => return Ok(self.out.append(b"NaN")?),
            _ if float.is_infinite() => return self.pad(specifier, sign, b"INF"),
            b'f' | b'F' if point == b'.' => {
                return self.pad(specifier, sign, &format_fixed(float.abs(), precision as usize));
            }
            b'f' => format_fixed(float.abs(), precision as usize).to_vec(),
            b'e' | b'E' => {
                let digits = Digits::significant(float, precision as usize + 1);
                let mut text = digits.to_vec();
                text.resize(precision as usize + 1, b'0');
                text.splice(1..1, (precision > 0).then_some(b'.'));
                text.extend(format!("E{:+}", digits.point - 1).bytes());
                text
            }
            _ => format_float(float.abs(), precision as i32).to_vec(),
        };
        text.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = point);
        if letter.is_ascii_lowercase() {
            text.make_ascii_lowercase();
        }
        let is_negative = if matches!(letter, b'e' | b'E') { float < 0.0 } else { float.is_sign_negative() };
        self.pad(specifier, specifier.sign(is_negative), &text)
    }

    /// Writes a field. Zeros go between the sign and the text; other padding goes outside both.
    fn pad(&mut self, specifier: &Specifier, sign: &[u8], text: &[u8]) -> Result<()> {
        let padding = specifier.width.saturating_sub(sign.len() + text.len());
        let (before, between, after) = match specifier.padding {
            _ if padding == 0 && sign.is_empty() => return Ok(self.out.append(text)?),
            _ if specifier.left_aligned => (0, 0, padding),
            b'0' => (0, padding, 0),
            _ => (padding, 0, 0),
        };
        self.out.pad(specifier.padding, before)?;
        self.out.append(sign)?;
        self.out.pad(specifier.padding, between)?;
        self.out.append(text)?;
        Ok(self.out.pad(specifier.padding, after)?)
    }
}

impl Specifier {
    fn sign(&self, is_negative: bool) -> &'static [u8] {
        match (is_negative, self.always_signed) {
            (true, _) => b"-",
            (_, true) => b"+",
            _ => b"",
        }
    }
}

#[php_function(pure)]
fn sprintf(vm: &mut Vm, format: &[u8], values: &[Value]) -> Result<Str> {
    format_values(vm, format, values, Source::Arguments(1))
}

#[php_function(pure)]
pub fn vsprintf(vm: &mut Vm, format: &[u8], values: &Array) -> Result<Str> {
    format_values(vm, format, &values.values().map(|value| value.deref_value()).collect::<Vec<_>>(), Source::Array)
}

#[php_function]
fn printf(vm: &mut Vm, format: &[u8], values: &[Value]) -> Result<usize> {
    let text = sprintf(vm, format, values)?;
    vm.echo(&text).map(|()| text.len())
}

#[php_function]
fn vprintf(vm: &mut Vm, format: &[u8], values: &Array) -> Result<usize> {
    let text = vsprintf(vm, format, values)?;
    vm.echo(&text).map(|()| text.len())
}

php_exports! {
    functions: sprintf, printf, vprintf, vsprintf;
}
