//! From JSON to values.
//!
//! Elements wait on one stack until their container closes, so each array is allocated once, at its
//! exact size. Objects whose keys recur share a shape, and store no keys at all.

use hathi_heap::{KeyRef, ShapeId};
use hathi_vm::prelude::*;

use crate::error::{Fault, LastFault, Stop, deeper};
use crate::escape::{first_character, unquote};
use crate::flags::*;

struct Decoder<'a> {
    input: &'a [u8],
    flags: Flags,
    depth_left: i64,
    waiting: Vec<Value>,
    scratch: Vec<u8>,
}

impl Decoder<'_> {
    fn document(&mut self, vm: &mut Vm) -> Result<Value, Stop> {
        let value = self.value(vm)?;
        if self.peek().is_some() { Err(self.unexpected().into()) } else { Ok(value) }
    }

    /// The next byte that is not white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        while let [b' ' | b'\t' | b'\n' | b'\r', rest @ ..] = self.input {
            self.input = rest;
        }
        self.input.first().copied()
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.input = &self.input[usize::from(is_next)..];
        is_next
    }

    /// The fault for a token that cannot stand here. One that is itself malformed is blamed for that.
    #[cold]
    fn unexpected(&mut self) -> Fault {
        match self.input {
            [..0x20, ..] => Fault::ControlCharacter,
            [b'"', rest @ ..] => unquote(&mut &*rest, &mut self.scratch, self.flags).err().unwrap_or(Fault::Syntax),
            [_, ..] if first_character(self.input).is_none() => Fault::Utf8,
            _ => Fault::Syntax,
        }
    }

    #[inline(always)]
    fn value(&mut self, vm: &mut Vm) -> Result<Value, Stop> {
        Ok(match self.peek() {
            Some(b'"') => {
                self.input = &self.input[1..];
                unquote(&mut self.input, &mut self.scratch, self.flags)?.into()
            }
            Some(b'-' | b'0'..=b'9') => self.number()?,
            Some(opening @ (b'[' | b'{')) => self.container(vm, opening)?,
            _ => self.keyword()?,
        })
    }

    fn keyword(&mut self) -> Result<Value, Fault> {
        let (word, value): (&[u8], _) = match self.input.first() {
            Some(b't') => (b"true", Value::TRUE),
            Some(b'f') => (b"false", Value::FALSE),
            _ => (b"null", Value::NULL),
        };
        match self.input.split_at_checked(word.len()) {
            Some((found, rest)) if found == word => self.input = rest,
            _ => return Err(self.unexpected()),
        }
        Ok(value)
    }

    fn number(&mut self) -> Result<Value, Fault> {
        /// Any integer with this many digits fits.
        const SAFE_DIGITS: usize = 18;
        let input = self.input;
        let digits_end =
            |start: usize| start + input.iter().skip(start).take_while(|byte| byte.is_ascii_digit()).count();
        let start = usize::from(input[0] == b'-');
        let whole = if input.get(start) == Some(&b'0') { start + 1 } else { digits_end(start) };
        if whole == start {
            return Err(Fault::Syntax);
        }
        let mut end = if matches!(input[whole..], [b'.', b'0'..=b'9', ..]) { digits_end(whole + 1) } else { whole };
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = input[end..] {
            end = digits_end(end + 2);
        }
        let text;
        (text, self.input) = input.split_at(end);
        if end == whole {
            if end - start <= SAFE_DIGITS {
                let magnitude = text[start..].iter().fold(0, |int, digit| int * 10 + i64::from(digit - b'0'));
                return Ok(Value::int(if start == 0 { magnitude } else { -magnitude }));
            } else if let Some(int) = hathi_heap::integer_key(text) {
                return Ok(int.into());
            } else if self.flags.has(JSON_BIGINT_AS_STRING) {
                return Ok(text.into());
            }
        }
        Ok(hathi_ops::str_to_float(text).into())
    }

    fn container(&mut self, vm: &mut Vm, opening: u8) -> Result<Value, Stop> {
        if self.depth_left <= 1 {
            return Err(Fault::Depth.into());
        }
        (self.input, self.depth_left) = (&self.input[1..], self.depth_left - 1);
        let value = deeper(vm, |vm| match opening {
            b'[' => self.list(vm).map(Value::from),
            _ if self.flags.has(JSON_OBJECT_AS_ARRAY) => self.members(vm, |_| Ok(())).map(Value::from),
            _ => self.object(vm).map(Value::from),
        })?;
        self.depth_left += 1;
        Ok(value)
    }

    /// Consumes `closing` if it is next.
    #[inline(always)]
    fn closes(&mut self, closing: u8) -> Result<bool, Fault> {
        match self.peek() {
            Some(b']' | b'}') => self.eat(closing).then_some(true).ok_or(Fault::StateMismatch),
            _ => Ok(false),
        }
    }

    /// After an element: whether another follows.
    #[inline(always)]
    fn continues(&mut self, closing: u8) -> Result<bool, Fault> {
        if self.eat(b',') {
            return Ok(true);
        }
        if self.closes(closing)? { Ok(false) } else { Err(self.unexpected()) }
    }

    fn list(&mut self, vm: &mut Vm) -> Result<Array, Stop> {
        let (base, mut has_more) = (self.waiting.len(), !self.closes(b']')?);
        while has_more {
            let value = self.value(vm)?;
            self.waiting.push(value);
            has_more = self.continues(b']')?;
        }
        let list = Array::list(self.waiting.len() - base, |index| self.waiting[base + index].take());
        self.waiting.truncate(base);
        Ok(list)
    }

    fn object(&mut self, vm: &mut Vm) -> Result<Object, Stop> {
        // PHP makes the object, and so takes its id, once its first value has been read.
        let mut object = None;
        let properties = self.members(vm, |vm| {
            if object.is_none() {
                object = Some(vm.std_object(Array::new())?);
            }
            Ok(())
        })?;
        let object = object.map_or_else(|| vm.std_object(Array::new()), Ok)?;
        object.set_dynamic_properties(properties);
        Ok(object)
    }

    fn members(&mut self, vm: &mut Vm, mut after_value: impl FnMut(&mut Vm) -> Result<()>) -> Result<Array, Stop> {
        let (base, mut shape, mut has_more) = (self.waiting.len(), ShapeId::EMPTY, !self.closes(b'}')?);
        while has_more {
            let key = self.key()?;
            let next = if let KeyRef::Bytes(name) = key { shape.with_data_key(name) } else { None };
            let Some(next) = next else {
                let key = key.to_key();
                let members = self.record(base, shape);
                return self.members_by_key(vm, members, key, after_value);
            };
            let value = self.member_value(vm)?;
            after_value(vm)?;
            self.waiting.push(value);
            (shape, has_more) = (next, self.continues(b'}')?);
        }
        Ok(self.record(base, shape))
    }

    #[inline]
    fn record(&mut self, base: usize, shape: ShapeId) -> Array {
        let record = Array::record(shape, |index| self.waiting[base + index].take());
        self.waiting.truncate(base);
        record
    }

    /// Reads the rest of an object that no shape fits, from the value for `key` on.
    fn members_by_key(
        &mut self,
        vm: &mut Vm,
        mut members: Array,
        mut key: Key,
        mut after_value: impl FnMut(&mut Vm) -> Result<()>,
    ) -> Result<Array, Stop> {
        loop {
            members.set(key, self.member_value(vm)?);
            after_value(vm)?;
            if !self.continues(b'}')? {
                return Ok(members);
            }
            key = self.key()?.to_key();
        }
    }

    #[inline(always)]
    fn key(&mut self) -> Result<KeyRef<'_>, Fault> {
        if !self.eat(b'"') {
            return Err(self.unexpected());
        }
        match unquote(&mut self.input, &mut self.scratch, self.flags)? {
            name if self.flags.has(JSON_OBJECT_AS_ARRAY) => Ok(KeyRef::normalized_bytes(name)),
            [0, ..] => Err(Fault::InvalidPropertyName),
            name => Ok(KeyRef::Bytes(name)),
        }
    }

    #[inline(always)]
    fn member_value(&mut self, vm: &mut Vm) -> Result<Value, Stop> {
        if self.eat(b':') { self.value(vm) } else { Err(self.unexpected().into()) }
    }
}

/// `depth` is argument number `position`.
fn decode(vm: &mut Vm, json: &[u8], flags: i64, depth: i64, position: usize) -> Result<Result<Value, Fault>> {
    if json.is_empty() {
        return Ok(Err(Fault::Syntax));
    } else if depth <= 0 {
        return Err(Error::argument(position, "must be greater than 0"));
    } else if depth > i32::MAX.into() {
        return Err(Error::argument(position, format!("must be less than {}", i32::MAX)));
    }
    let mut decoder =
        Decoder { input: json, flags: Flags(flags), depth_left: depth, waiting: Vec::new(), scratch: Vec::new() };
    decoder.waiting.reserve((json.len() / 4).min(32));
    match decoder.document(vm) {
        Ok(value) => Ok(Ok(value)),
        Err(Stop::Fault(fault)) => Ok(Err(fault)),
        Err(Stop::Thrown(error)) => Err(error),
    }
}

#[php_function(pure)]
fn json_decode(
    vm: &mut Vm,
    json: &[u8],
    #[default(null)] associative: Option<bool>,
    #[default(512)] depth: i64,
    #[default(0)] flags: i64,
) -> Result<Value> {
    let flags = associative
        .map_or(flags, |wanted| flags & !JSON_OBJECT_AS_ARRAY | if wanted { JSON_OBJECT_AS_ARRAY } else { 0 });
    let decoded = decode(vm, json, flags, depth, 3)?;
    if Flags(flags).has(JSON_THROW_ON_ERROR) {
        return decoded.map_err(Fault::exception);
    }
    vm.state::<LastFault>().0 = decoded.as_ref().err().copied();
    Ok(decoded.unwrap_or_default())
}

#[php_function]
fn json_validate(vm: &mut Vm, json: &[u8], #[default(512)] depth: i64, #[default(0)] flags: i64) -> Result<bool> {
    if flags & !JSON_INVALID_UTF8_IGNORE != 0 {
        return Err(Error::argument(3, "must be a valid flag (allowed flags: JSON_INVALID_UTF8_IGNORE)"));
    }
    let fault = decode(vm, json, flags | JSON_OBJECT_AS_ARRAY, depth, 2)?.err();
    vm.state::<LastFault>().0 = fault;
    Ok(fault.is_none())
}

php_exports! {
    functions: json_decode, json_validate;
}
