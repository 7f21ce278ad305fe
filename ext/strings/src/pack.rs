//! `pack` and `unpack`.

use hathi_vm::prelude::*;

use crate::bin2hex;
use crate::url::cut;

/// How a number is laid out.
#[derive(Clone, Copy)]
struct Layout {
    size: usize,
    kind: Kind,
    big_endian: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Signed,
    Unsigned,
    Float,
}

impl Layout {
    #[inline]
    fn of(code: u8) -> Option<Self> {
        let size = match code {
            b'c' | b'C' => 1,
            b's' | b'S' | b'n' | b'v' => 2,
            b'i' | b'I' | b'l' | b'L' | b'N' | b'V' | b'f' | b'g' | b'G' => 4,
            b'q' | b'Q' | b'J' | b'P' | b'd' | b'e' | b'E' => 8,
            _ => return None,
        };
        let kind = match code {
            b'c' | b's' | b'i' | b'l' | b'q' => Kind::Signed,
            b'f' | b'g' | b'G' | b'd' | b'e' | b'E' => Kind::Float,
            _ => Kind::Unsigned,
        };
        let big_endian = matches!(code, b'n' | b'N' | b'J' | b'G' | b'E')
            || (cfg!(target_endian = "big") && !b"vVPge".contains(&code));
        Some(Self { size, kind, big_endian })
    }

    fn write(self, vm: &mut Vm, value: &Value, out: &mut StrBuf) -> Result<()> {
        let bits = match (self.kind, self.size) {
            (Kind::Float, 4) => (vm.to_float(value)? as f32).to_bits().into(),
            (Kind::Float, _) => vm.to_float(value)?.to_bits(),
            _ => vm.to_int(value)? as u64,
        };
        let ordered = if self.big_endian { (bits << (64 - 8 * self.size)).swap_bytes() } else { bits };
        out.reserve(8)?;
        out.push_first(ordered.to_le_bytes(), self.size);
        Ok(())
    }

    fn read(self, bytes: &[u8]) -> Value {
        let shift_in = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.big_endian { bytes.iter().fold(0, shift_in) } else { bytes.iter().rfold(0, shift_in) };
        let unused = 64 - 8 * self.size;
        match (self.kind, self.size) {
            (Kind::Float, 4) => f64::from(f32::from_bits(bits as u32)).into(),
            (Kind::Float, _) => f64::from_bits(bits).into(),
            (Kind::Signed, _) => ((bits << unused) as i64 >> unused).into(),
            (Kind::Unsigned, _) => (bits as i64).into(),
        }
    }
}

/// Takes the count after a code: `None` for `*`, and 1 if there is none.
#[inline]
fn take_count(format: &mut &[u8]) -> Option<usize> {
    if let Some(rest) = format.strip_prefix(b"*") {
        *format = rest;
        return None;
    }
    let digits = format.split_off(..format.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
    Some(digits.iter().fold(usize::from(digits.is_empty()), |sum, digit| {
        sum.saturating_mul(10).saturating_add((digit - b'0').into())
    }))
}

fn resize(out: &mut StrBuf, length: usize, padding: u8) -> Result<()> {
    out.truncate(length);
    Ok(out.pad(padding, length - out.len())?)
}

#[php_function(pure)]
fn pack(vm: &mut Vm, mut format: &[u8], mut values: &[Value]) -> Result<Str> {
    let mut out = StrBuf::with_capacity(16);
    while let Some(&code) = format.split_off_first() {
        let count = take_count(&mut format);
        let about = |complaint: &str| format!("Type {}: {complaint}", Shown(&[code]));
        if count > Some(i32::MAX as usize) {
            return Err(Error::value_error(about("integer overflow in format string")));
        }
        let start = out.len();
        match code {
            b'x' | b'X' | b'@' => {
                if count.is_none() {
                    vm.warning(about("'*' ignored"))?;
                }
                let count = count.unwrap_or(1);
                if code == b'X' && count > start {
                    vm.warning(about("outside of string"))?;
                }
                let length = if code == b'x' {
                    start + count
                } else if code == b'X' {
                    start.saturating_sub(count)
                } else {
                    count
                };
                resize(&mut out, length, 0)?;
            }
            b'a' | b'A' | b'Z' | b'h' | b'H' => {
                let value =
                    values.split_off_first().ok_or_else(|| Error::value_error(about("not enough arguments")))?;
                let text = vm.to_str(value)?;
                let terminator = usize::from(code == b'Z');
                let count = count.unwrap_or(text.len() + terminator);
                let used = &text[..text.len().min(count.saturating_sub(terminator))];
                if matches!(code, b'h' | b'H') {
                    if count > text.len() {
                        vm.warning(about("not enough characters in string"))?;
                    }
                    out.pad(0, used.len().div_ceil(2))?;
                    for (index, &digit) in used.iter().enumerate() {
                        match char::from(digit).to_digit(16) {
                            Some(nibble) => {
                                out[start + index / 2] |=
                                    (nibble as u8) << (4 * ((index + usize::from(code == b'H')) % 2))
                            }
                            None => vm.warning(about(&format!("illegal hex digit {}", Shown(&[digit]))))?,
                        }
                    }
                } else {
                    out.append(used)?;
                    resize(&mut out, start + count, if code == b'A' { b' ' } else { 0 })?;
                }
            }
            _ => {
                let layout = Layout::of(code).ok_or_else(|| Error::value_error(about("unknown format code")))?;
                let numbers = values.split_off(..count.unwrap_or(values.len()));
                for number in numbers.ok_or_else(|| Error::value_error(about("too few arguments")))? {
                    layout.write(vm, number, &mut out)?;
                }
            }
        }
    }
    if !values.is_empty() {
        vm.warning(format!("{} arguments unused", values.len()))?;
    }
    Ok(out.finish())
}

fn read_text(code: u8, bytes: &[u8], count: Option<usize>) -> Result<Value> {
    Ok(match code {
        b'a' => bytes.into(),
        b'Z' => cut(bytes, 0).0.into(),
        b'A' => bytes[..bytes.iter().rposition(|byte| !b"\0 \t\r\n".contains(byte)).map_or(0, |last| last + 1)].into(),
        _ => {
            let turn = if code == b'h' { 4 } else { 0 };
            let digits = bin2hex(&bytes.iter().map(|byte| byte.rotate_left(turn)).collect::<Vec<u8>>())?;
            digits[..count.unwrap_or(digits.len())].into()
        }
    })
}

#[php_function(pure, or_false)]
fn unpack(vm: &mut Vm, mut format: &[u8], string: &[u8], #[default(0)] offset: i64) -> Result<Option<Array>> {
    let data =
        string.get(offset as usize..).ok_or_else(|| Error::argument(3, "must be contained in argument #2 ($data)"))?;
    let mut fields = Array::new();
    let mut at = 0;
    while let Some(&code) = format.split_off_first() {
        let count = take_count(&mut format);
        let (name, rest) = cut(format, b'/');
        format = rest.unwrap_or_default();
        let about = |complaint: &str| format!("Type {}: {complaint}", Shown(&[code]));
        if count > Some(i32::MAX as usize) {
            return vm.warning(about("integer overflow")).map(|()| None);
        }
        let (left, layout) = (data.len() - at, Layout::of(code));
        let (size, repeats) = match (code, layout) {
            (b'X' | b'@', _) => {
                if count.is_none() {
                    vm.warning(about("'*' ignored"))?;
                }
                let count = count.unwrap_or(usize::from(code == b'@'));
                let target =
                    if code == b'X' { at.checked_sub(count) } else { Some(count).filter(|&to| to <= data.len()) };
                if target.is_none() {
                    vm.warning(about("outside of string"))?;
                }
                at = target.unwrap_or(if code == b'X' { 0 } else { at });
                continue;
            }
            (b'a' | b'A' | b'Z', _) => (count.unwrap_or(left), 1),
            (b'h' | b'H', _) => (count.map_or(left, |digits| digits.div_ceil(2)), 1),
            (b'x', _) => (1, count.unwrap_or(left)),
            (_, Some(Layout { size, .. })) => (size, count.unwrap_or(left / size)),
            _ => return Err(Error::value_error(format!("Invalid format type {}", Shown(&[code])))),
        };
        if fields.is_empty() && name.is_empty() && layout.is_some() {
            fields = Array::try_with_capacity(repeats.min(left / size))?;
        }
        for index in 1..=repeats {
            let Some(bytes) = data[at..].get(..size) else {
                let (left, verb) = (data.len() - at, if data.len() - at == 1 { "was" } else { "were" });
                vm.warning(about(&format!(
                    "not enough input values, need {size} values but only {left} {verb} provided"
                )))?;
                return Ok(None);
            };
            at += size;
            if code == b'x' {
                continue;
            }
            let value = layout.map_or_else(|| read_text(code, bytes, count), |layout| Ok(layout.read(bytes)))?;
            match name {
                [] => fields.set(index as i64, value),
                _ if layout.is_none() || count == Some(1) => fields.set_column(KeyRef::normalized_bytes(name), value),
                _ => fields.set(Key::normalized(Str::concat(&[name, &Str::from_int(index as i64)])?), value),
            }
        }
    }
    Ok(Some(fields))
}

php_exports! {
    functions: pack, unpack;
}
