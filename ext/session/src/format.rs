//! The stored forms of `$_SESSION`.

use hathi_bytecode::Scope;
use hathi_ext_var::{Serializer, Unserializer};
use hathi_vm::prelude::*;

use crate::{failure, session, setting};

const LONGEST_BINARY_NAME: u8 = 127;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    /// `name|value` for each variable.
    Delimited,
    /// Each name follows its length.
    Binary,
    /// One serialized array.
    Whole,
}

impl Format {
    pub fn named(name: &[u8]) -> Option<Format> {
        Some(match &*name.to_ascii_lowercase() {
            b"php" => Format::Delimited,
            b"php_binary" => Format::Binary,
            b"php_serialize" => Format::Whole,
            _ => return None,
        })
    }

    pub fn current(vm: &Vm) -> Option<Format> {
        Format::named(&setting(vm, "serialize_handler"))
    }

    /// The name at the start of `text`, and the offset of its value.
    fn name(self, text: &[u8]) -> Option<(&[u8], usize)> {
        if self == Format::Binary {
            let end = 1 + usize::from(text.first()? & LONGEST_BINARY_NAME);
            return Some((text.get(1..end)?, end));
        }
        text.iter().position(|&byte| byte == b'|').map(|end| (&text[..end], end + 1))
    }
}

/// Makes `$_SESSION` a new variable.
pub fn track(vm: &mut Vm, value: impl Into<Value>) -> Result<()> {
    let variables = session(vm).variables.insert(Ref::new(value)).clone();
    vm.bind_variable(Scope::Global, &Str::intern(b"_SESSION"), variables)
}

pub fn variables(vm: &mut Vm) -> Option<Array> {
    session(vm).variables.as_ref()?.get().into_array()
}

pub fn clear(vm: &mut Vm) {
    session(vm).variables.as_ref().and_then(|variables| variables.with_array(std::mem::take));
}

pub fn encode(vm: &mut Vm) -> Result<Option<Str>> {
    let (Some(variables), Some(format)) = (variables(vm), Format::current(vm)) else {
        return failure(vm, "Cannot encode non-existent session");
    };
    let mut is_whole = true;
    let text = Serializer::run(vm, |vm, writer| {
        if format == Format::Whole {
            return writer.value(vm, &variables.into());
        }
        for (name, value) in &variables {
            match (name, format) {
                (Key::Int(number), _) => vm.warning(format!("Skipping numeric key {number}"))?,
                (Key::Str(name), Format::Binary) if name.len() > LONGEST_BINARY_NAME.into() => {}
                (Key::Str(name), Format::Binary) => {
                    writer.out.append(&[&[name.len() as u8], &name[..]].concat())?;
                    writer.value(vm, &value.into())?;
                }
                (Key::Str(name), _) if name.contains(&b'|') => {
                    is_whole = false;
                    return vm.warning(format!("Failed to write session data. Data contains invalid key \"{name}\""));
                }
                (Key::Str(name), _) => {
                    writer.out.append(&[&name[..], b"|"].concat())?;
                    writer.value(vm, &value.into())?;
                }
            }
        }
        Ok(())
    })?;
    Ok((is_whole && !text.is_empty()).then_some(text))
}

fn read(vm: &mut Vm, text: &[u8], format: Format) -> Result<bool> {
    if format == Format::Whole {
        let value = Unserializer::run(vm, text, |vm, reader| reader.next_value(vm))?;
        let is_good = value.is_some() || text.is_empty();
        let value = value.map(|value| value.deref_value()).filter(|value| !value.is_null());
        return track(vm, value.unwrap_or_else(|| Array::new().into())).map(|()| is_good);
    }
    Unserializer::run(vm, text, |vm, reader| {
        while let Some(rest) = text.get(reader.offset..).filter(|rest| !rest.is_empty()) {
            let Some((name, length)) = format.name(rest) else { return Ok(false) };
            reader.offset += length;
            let Some(value) = reader.next_value(vm)? else { return Ok(false) };
            if let Some(variables) = &session(vm).variables {
                variables.with_array(|variables| variables.set(KeyRef::normalized_bytes(name), value));
            }
        }
        Ok(true)
    })
}

/// Adds to `$_SESSION`. Malformed text destroys the session.
pub fn decode(vm: &mut Vm, text: &[u8]) -> Result<bool> {
    let outcome = Format::current(vm).map_or(Ok(false), |format| read(vm, text, format));
    if !matches!(outcome, Ok(true)) {
        crate::lifecycle::destroy(vm)?;
        track(vm, Array::new())?;
        vm.warning("Failed to decode session object. Session has been destroyed")?;
    }
    outcome
}
