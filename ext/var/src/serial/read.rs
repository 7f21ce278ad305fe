//! `unserialize`: the syntax, and all values but objects.
//!
//! Arrays are values, so an earlier element cannot be turned into a reference afterwards. Instead the
//! text is first searched for `R:n;`, and each such value is made a reference as it is read.

use hashbrown::{HashMap, HashSet};
use hathi_vm::prelude::*;

use super::objects::Awakening;
use super::{lend, take_lent};

/// Why reading stops.
pub(super) enum Stop {
    /// The text is malformed at the current offset.
    Malformed,
    Thrown(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Thrown(error)
    }
}

pub(super) type Parsed<T> = Result<T, Stop>;

/// What nested calls share.
#[derive(Default)]
pub(super) struct Session {
    /// For each number, the object or reference that has it, or else null.
    numbered: Vec<Value>,
    bound: HashSet<usize>,
    pub awakenings: Vec<Awakening>,
    /// Lower-cased. `None` allows all.
    pub allowed_classes: Option<HashSet<Vec<u8>>>,
    /// By the name as written, to spare each object a search.
    pub classes: HashMap<Vec<u8>, ClassRef>,
    max_depth: i64,
    depth: i64,
}

/// Reads values that share one numbering.
pub struct Unserializer<'a> {
    pub input: &'a [u8],
    /// A built-in class may move this past separators of its own.
    pub offset: usize,
    pub(super) session: Session,
    names: [Option<Str>; RECENT_NAMES],
}

const RECENT_NAMES: usize = 32;

impl<'a> Unserializer<'a> {
    /// Runs `read`, and then the `__unserialize` and `__wakeup` methods of what it read. Inside
    /// `Serializable::unserialize`, the outer call's numbering continues, and those methods wait for it.
    pub fn run<T>(
        vm: &mut Vm,
        input: &'a [u8],
        read: impl FnOnce(&mut Vm, &mut Unserializer<'a>) -> Result<T>,
    ) -> Result<T> {
        let outer = take_lent::<Session>(vm);
        let is_nested = outer.is_some();
        let mut session =
            outer.unwrap_or_else(|| Session { max_depth: vm.ini_int("unserialize_max_depth"), ..Session::default() });
        let digits_at = |start: usize| input[start..].iter().take_while(|byte| byte.is_ascii_digit());
        let Ok(()) = hathi_ops::matches_nearby::<std::convert::Infallible>(input, b"R:", |at| {
            session.bound.insert(saturating_decimal(digits_at(at + 2)));
            Ok(())
        });
        session.numbered.reserve((input.len() / 8).min(4096));
        let mut reader = Unserializer { input, offset: 0, session, names: Default::default() };
        let result = read(vm, &mut reader);
        if is_nested {
            lend(vm, reader.session);
            return result;
        }
        let mut awakenings = reader.session.awakenings.into_iter();
        let result = result.and_then(|value| awakenings.try_for_each(|awakening| awakening.run(vm)).map(|()| value));
        awakenings.for_each(Awakening::cancel);
        result
    }

    /// The next value, which may be a reference, or `None` if the text is malformed at [`Self::offset`].
    pub fn next_value(&mut self, vm: &mut Vm) -> Result<Option<Value>> {
        let first = self.session.numbered.len();
        let stop = match self.value(vm) {
            Ok(value) => return Ok(Some(value)),
            Err(stop) => stop,
        };
        // What was read in part must not be referred to by an outer call.
        self.session.numbered[first..].fill(Value::UNDEF);
        match stop {
            Stop::Malformed => Ok(None),
            Stop::Thrown(error) => Err(error),
        }
    }

    #[inline(always)]
    pub(super) fn rest(&self) -> &'a [u8] {
        self.input.get(self.offset..).unwrap_or_default()
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, byte: u8) -> Parsed<()> {
        self.rest().first().filter(|&&found| found == byte).ok_or(Stop::Malformed)?;
        self.offset += 1;
        Ok(())
    }

    /// Fails, blaming an offset.
    pub(super) fn malformed_at<T>(&mut self, offset: usize) -> Parsed<T> {
        self.offset = offset;
        Err(Stop::Malformed)
    }

    /// Reads a token such as `s:12:"`: a letter, a colon, a number and `end`. The offset moves only if
    /// it is all there.
    #[inline(always)]
    pub(super) fn sized(&mut self, end: &[u8]) -> Parsed<usize> {
        let [_, b':', rest @ ..] = self.rest() else { return Err(Stop::Malformed) };
        if let [digit @ b'0'..=b'9', after @ ..] = rest
            && after.starts_with(end)
        {
            self.offset += 3 + end.len();
            return Ok(usize::from(digit - b'0'));
        }
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        if digits == 0 || !rest[digits..].starts_with(end) {
            return Err(Stop::Malformed);
        }
        self.offset += 2 + digits + end.len();
        Ok(saturating_decimal(&rest[..digits]))
    }

    /// Reads a token such as `s:3:"abc"` and the byte that follows it.
    #[inline(always)]
    pub(super) fn quoted(&mut self, end: u8) -> Parsed<&'a [u8]> {
        let start = self.offset;
        let len = self.sized(b":\"")?;
        let Some(bytes) = self.rest().get(..len) else { return self.malformed_at(start + 2) };
        self.offset += len;
        self.expect(b'"')?;
        self.expect(end).map(|()| bytes)
    }

    /// Gives the value that is being read its number's entry. An object does so before its properties
    /// are read, as they may refer to it.
    #[inline(always)]
    pub(super) fn number(&mut self, index: usize, value: &Value) {
        match self.session.numbered[index].as_reference() {
            Some(reference) => reference.set(value),
            None if value.as_object().is_some() => self.session.numbered[index] = value.clone(),
            None => {}
        }
    }

    pub(super) fn value(&mut self, vm: &mut Vm) -> Parsed<Value> {
        if self.rest().starts_with(b"R:") {
            let number = self.sized(b";")?;
            let earlier = self.session.numbered.get(number.wrapping_sub(1)).and_then(Value::as_reference);
            return earlier.map(Value::from).ok_or(Stop::Malformed);
        }
        let index = self.session.numbered.len();
        let reference = (!self.session.bound.is_empty() && self.session.bound.contains(&(index + 1)))
            .then(|| Ref::new(Value::NULL));
        self.session.numbered.push(reference.clone().into());
        let value = match self.rest().first() {
            Some(b'a') => self.array(vm)?.into(),
            Some(b'O' | b'C') => self.object(vm, index)?.into(),
            Some(b'E') => self.enum_case(vm)?,
            Some(b'r') => {
                let number = self.sized(b";")?;
                let earlier = self.session.numbered.get(number.wrapping_sub(1)).map(Value::deref_value);
                earlier.filter(|value| value.as_object().is_some()).ok_or(Stop::Malformed)?
            }
            _ => self.scalar(vm)?,
        };
        self.number(index, &value);
        Ok(reference.map_or(value, Value::from))
    }

    #[inline(always)]
    fn scalar(&mut self, vm: &mut Vm) -> Parsed<Value> {
        let rest = self.rest();
        let text =
            || rest[2..].iter().position(|&byte| byte == b';').map(|len| &rest[2..2 + len]).ok_or(Stop::Malformed);
        let (value, len) = match rest {
            [b's', ..] => return self.quoted(b';').map(Value::from),
            [b'S', ..] => return self.escaped_string(vm),
            [b'N', b';', ..] => (Value::NULL, 2),
            [b'b', b':', bit @ (b'0' | b'1'), b';', ..] => (Value::from(*bit == b'1'), 4),
            [b'i', b':', digits @ ..] if let Some((int, len)) = short_integer(digits) => (int.into(), len + 3),
            [b'i', b':', ..] => (integer(vm, text()?)?.into(), text()?.len() + 3),
            [b'd', b':', ..] => (float(text()?).ok_or(Stop::Malformed)?.into(), text()?.len() + 3),
            [b'}', ..] => {
                return vm.warning("Unexpected end of serialized data").map_err(Stop::from).and(Err(Stop::Malformed));
            }
            _ => return Err(Stop::Malformed),
        };
        self.offset += len;
        Ok(value)
    }

    /// The old `S` format, in which `\` starts two hexadecimal digits.
    fn escaped_string(&mut self, vm: &mut Vm) -> Parsed<Value> {
        let start = self.offset;
        let (len, mut bytes) = (self.sized(b":\"")?, Vec::new());
        if len > self.rest().len() {
            return self.malformed_at(start + 2);
        }
        let digit = |byte: &u8| char::from(*byte).to_digit(16);
        while bytes.len() < len {
            let (byte, width) = match self.rest() {
                [b'\\', high, low, ..] => (digit(high).zip(digit(low)).map(|(high, low)| (high << 4 | low) as u8), 3),
                rest => (rest.first().copied().filter(|&byte| byte != b'\\'), 1),
            };
            let Some(byte) = byte else { return self.malformed_at(start) };
            bytes.push(byte);
            self.offset += width;
        }
        self.expect(b'"').and_then(|()| self.expect(b';'))?;
        vm.deprecated("Unserializing the 'S' format is deprecated")?;
        Ok(bytes.into())
    }

    /// Reads a key, which is not normalised.
    #[inline(always)]
    pub(super) fn key(&mut self, vm: &mut Vm) -> Parsed<Key> {
        if matches!(self.rest(), [b's', ..]) {
            return self.quoted(b';').map(|name| Key::Str(self.recent_name(name)));
        }
        if let [b'i', b':', digits @ ..] = self.rest()
            && let Some((int, len)) = short_integer(digits)
        {
            self.offset += len + 3;
            return Ok(Key::Int(int));
        }
        if matches!(self.rest(), [b'a', ..]) {
            self.sized(b":{")?;
            return Err(Stop::Malformed);
        }
        let key = self.odd_key(vm)?;
        key.as_int().map(Key::Int).or_else(|| key.into_str().map(Key::Str)).ok_or(Stop::Malformed)
    }

    #[cold]
    fn odd_key(&mut self, vm: &mut Vm) -> Parsed<Value> {
        self.scalar(vm)
    }

    /// Rows repeat their keys, which then share a string.
    #[inline]
    fn recent_name(&mut self, name: &[u8]) -> Str {
        let mix = name.iter().take(3).fold(name.len(), |mix, &byte| mix * 5 + usize::from(byte));
        match &mut self.names[mix % RECENT_NAMES] {
            Some(known) if **known == *name => known.clone(),
            entry => entry.insert(Str::find_interned(name).unwrap_or_else(|| name.into())).clone(),
        }
    }

    fn array(&mut self, vm: &mut Vm) -> Parsed<Array> {
        let len = self.sized(b":{")?;
        self.elements(vm, len)
    }

    /// Reads the elements of an array, up to its closing brace.
    pub(super) fn elements(&mut self, vm: &mut Vm, len: usize) -> Parsed<Array> {
        /// The length is only a claim, so more room than this has to be earned.
        const TRUSTED: usize = 1024;
        let mut array = Array::with_capacity(len.min(TRUSTED));
        self.nested(vm, len, |reader, vm| {
            let owned;
            let key = if matches!(reader.rest(), [b's', ..]) {
                KeyRef::normalized_bytes(reader.quoted(b';')?)
            } else {
                owned = reader.key(vm)?;
                owned.as_str().map_or(hathi_heap::IntoKey::key_ref(&owned), KeyRef::normalized)
            };
            let value = reader.value(vm)?;
            match key {
                KeyRef::Int(index) if array.has_list_layout() && index == array.len() as i64 => drop(array.push(value)),
                key => array.set_column(key, value),
            }
            Ok(())
        })?;
        Ok(array)
    }

    /// Reads `len` entries one level deeper, and the closing brace.
    pub(super) fn nested(
        &mut self,
        vm: &mut Vm,
        len: usize,
        mut entry: impl FnMut(&mut Self, &mut Vm) -> Parsed<()>,
    ) -> Parsed<()> {
        let Session { depth, max_depth, .. } = self.session;
        if len > self.rest().len() {
            return Err(Stop::Malformed);
        }
        if len > 0 && max_depth > 0 && depth >= max_depth {
            vm.warning(format!(
                "Maximum depth of {max_depth} exceeded. The depth limit can be changed using the max_depth unserialize() option \
                 or the unserialize_max_depth ini setting"
            ))?;
            return Err(Stop::Malformed);
        }
        self.session.depth += 1;
        let read = vm.deeper(|vm| Ok((0..len).try_for_each(|_| entry(self, vm))));
        self.session.depth -= 1;
        read?.and_then(|()| self.expect(b'}'))
    }

    /// Applies the options of one call to `unserialize`.
    fn configure(&mut self, vm: &mut Vm, options: &Array) -> Result<()> {
        if let Some(allowed) = options.get("allowed_classes").map(|value| value.deref_value()) {
            self.session.classes.clear();
            self.session.allowed_classes = match allowed.view() {
                View::Bool(all) => (!all).then(HashSet::new),
                View::Array(names) => {
                    Some(names.values().map(|name| allowed_name(vm, &name.deref_value())).collect::<Result<_>>()?)
                }
                _ => return Err(option_type(vm, "allowed_classes", "of type array|bool", &allowed)),
            };
        }
        if let Some(depth) = options.get("max_depth").map(|value| value.deref_value()) {
            let depth = depth.as_int().ok_or_else(|| option_type(vm, "max_depth", "of type int", &depth))?;
            if depth < 0 {
                return Err(Error::value_error(
                    "unserialize(): Option \"max_depth\" must be greater than or equal to 0",
                ));
            }
            (self.session.max_depth, self.session.depth) = (depth, 0);
        }
        Ok(())
    }
}

fn option_type(vm: &Vm, option: &str, wanted: &str, given: &Value) -> Error {
    Error::type_error(format!("unserialize(): Option \"{option}\" must be {wanted}, {} given", vm.value_name(given)))
}

fn allowed_name(vm: &mut Vm, name: &Value) -> Result<Vec<u8>> {
    match name.view() {
        View::Str(_) | View::Object(_) => match vm.to_str(name)? {
            name if super::objects::is_class_name(&name) => Ok(name.to_ascii_lowercase()),
            name => {
                let shown = Shown(hathi_ops::up_to_nul(&name));
                Err(Error::value_error(format!(
                    "unserialize(): Option \"allowed_classes\" must be an array of class names, \"{shown}\" given"
                )))
            }
        },
        _ => Err(option_type(vm, "allowed_classes", "an array of class names", name)),
    }
}

pub(super) fn saturating_decimal<'a>(digits: impl IntoIterator<Item = &'a u8>) -> usize {
    digits.into_iter().fold(0, |sum: usize, digit| sum.saturating_mul(10).saturating_add(usize::from(digit - b'0')))
}

/// The value and the length of a run of digits that cannot overflow, if a semicolon ends it.
#[inline]
fn short_integer(text: &[u8]) -> Option<(i64, usize)> {
    let mut int = 0;
    for (len, &byte) in text.iter().enumerate().take(18) {
        match byte {
            b'0'..=b'9' => int = int * 10 + i64::from(byte - b'0'),
            _ => return (byte == b';' && len > 0).then_some((int, len)),
        }
    }
    None
}

fn integer(vm: &mut Vm, text: &[u8]) -> Parsed<i64> {
    use std::num::IntErrorKind::{NegOverflow, PosOverflow};
    let nearest = match str::from_utf8(text).map_err(|_| Stop::Malformed)?.parse::<i64>().map_err(|error| *error.kind())
    {
        Ok(int) => return Ok(int),
        Err(PosOverflow) if text[1..].iter().all(u8::is_ascii_digit) => i64::MAX,
        Err(NegOverflow) if text[1..].iter().all(u8::is_ascii_digit) => i64::MIN,
        Err(_) => return Err(Stop::Malformed),
    };
    vm.warning("Numerical result out of range")?;
    Ok(nearest)
}

fn float(text: &[u8]) -> Option<f64> {
    match text {
        b"NAN" => Some(f64::NAN),
        b"INF" => Some(f64::INFINITY),
        b"-INF" => Some(f64::NEG_INFINITY),
        [b'0'..=b'9', .., b'0'..=b'9'] if let Some(Number::Float(float)) = hathi_ops::numeric(text) => Some(float),
        _ if text.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E')) => {
            str::from_utf8(text).ok()?.parse().ok()
        }
        _ => None,
    }
}

#[php_function]
fn unserialize(vm: &mut Vm, data: &[u8], #[default([])] options: &Array) -> Result<Value> {
    let read = |vm: &mut Vm, reader: &mut Unserializer<'_>| {
        reader.configure(vm, options)?;
        let value = reader.next_value(vm)?;
        let (offset, len) = (reader.offset, data.len());
        match value {
            None if data.is_empty() => {}
            None => vm.warning(format!("Error at offset {offset} of {len} bytes"))?,
            Some(_) if offset < len => vm.warning(format!("Extra data starting at offset {offset} of {len} bytes"))?,
            Some(_) => {}
        }
        Ok(value.unwrap_or(Value::FALSE))
    };
    let value = Unserializer::run(vm, data, |vm, reader| {
        // An inner call's options last only for that call.
        let Session { max_depth, depth, .. } = reader.session;
        let allowed_classes = reader.session.allowed_classes.clone();
        let value = read(vm, reader);
        reader.session.classes.clear();
        (reader.session.max_depth, reader.session.depth, reader.session.allowed_classes) =
            (max_depth, depth, allowed_classes);
        value
    });
    value.map(Value::unref)
}

php_exports! {
    functions: unserialize;
    settings: "unserialize_max_depth" = "4096", "unserialize_callback_func";
}
