//! The internal encoding, the detection order and the substitute character.

use hathi_vm::prelude::*;

use crate::encoding::{ASCII, ENCODINGS, Encoding, UTF8};

#[derive(Clone, Copy)]
enum Substitute {
    Character(char),
    None,
    Long,
    Entity,
}

pub struct Settings {
    /// `None` follows the `default_charset` setting.
    internal: Option<&'static Encoding>,
    pub detect_order: Vec<&'static Encoding>,
    substitute: Substitute,
}

impl Default for Settings {
    fn default() -> Self {
        Self { internal: None, detect_order: vec![ASCII, UTF8], substitute: Substitute::Character('?') }
    }
}

/// The encoding that argument number `position` names, or the internal one.
#[inline]
pub fn chosen(vm: &mut Vm, position: usize, name: Option<&[u8]>) -> Result<&'static Encoding> {
    let Some(name) = name else {
        return Ok(vm.state::<Settings>().internal.or_else(|| Encoding::named(&vm.default_charset()?)).unwrap_or(UTF8));
    };
    Encoding::named(name)
        .ok_or_else(|| Error::argument(position, format!("must be a valid encoding, \"{}\" given", Shown(name))))
}

/// The encodings in an array or a comma-separated string.
pub fn chosen_list(vm: &mut Vm, position: usize, names: &Value) -> Result<Vec<&'static Encoding>> {
    let names: Vec<Str> = match names.as_array() {
        Some(names) => names.values().map(|name| vm.to_str(&name.deref_value())).collect::<Result<_>>()?,
        None => {
            let text = vm.to_str(names)?;
            text.split(|&byte| byte == b',')
                .filter(|_| !text.is_empty())
                .map(|name| Str::new(name.trim_ascii()))
                .collect()
        }
    };
    let mut list = Vec::new();
    for name in &names {
        match Encoding::named(name) {
            Some(encoding) => list.push(encoding),
            None if name.eq_ignore_ascii_case(b"auto") => list.extend([ASCII, UTF8]),
            None => return Err(Error::argument(position, format!("contains invalid encoding \"{name}\""))),
        }
    }
    if list.is_empty() { Err(Error::argument(position, "must specify at least one encoding")) } else { Ok(list) }
}

/// UTF-8 `text` in `encoding`, with substitutes for what is malformed or missing there.
pub fn encoded(vm: &mut Vm, encoding: &Encoding, text: &[u8]) -> Str {
    Str::new(&encoding.encode(text, |character| match (vm.state::<Settings>().substitute, character) {
        (Substitute::Character(substitute), _) => substitute.into(),
        (Substitute::None, _) => String::new(),
        (_, None) => "?".into(),
        (Substitute::Long, Some(character)) => format!("U+{:X}", u32::from(character)),
        (Substitute::Entity, Some(character)) => format!("&#x{:X};", u32::from(character)),
    }))
}

fn names<'a>(encodings: impl IntoIterator<Item = &'a Encoding>) -> Array {
    encodings.into_iter().map(|encoding| Value::from(encoding.name)).collect()
}

#[php_function(returns = "string|bool")]
fn mb_internal_encoding(vm: &mut Vm, #[default(null)] encoding: Option<&[u8]>) -> Result<Value> {
    let internal = chosen(vm, 1, encoding)?;
    if encoding.is_none() {
        return Ok(internal.name.into());
    }
    vm.state::<Settings>().internal = Some(internal);
    Ok(Value::TRUE)
}

#[php_function(returns = "array|bool")]
fn mb_detect_order(
    vm: &mut Vm,
    #[ty("array|string|null")]
    #[default(null)]
    encoding: &Value,
) -> Result<Value> {
    if encoding.is_null() {
        return Ok(names(vm.state::<Settings>().detect_order.iter().copied()).into());
    }
    vm.state::<Settings>().detect_order = chosen_list(vm, 1, encoding)?;
    Ok(Value::TRUE)
}

#[php_function(returns = "string|int|bool")]
fn mb_substitute_character(
    vm: &mut Vm,
    #[ty("string|int|null")]
    #[default(null)]
    substitute_character: &Value,
) -> Result<Value> {
    let substitute = &mut vm.state::<Settings>().substitute;
    *substitute = match substitute_character.view() {
        View::Int(code) => {
            let character = u32::try_from(code).ok().and_then(char::from_u32);
            Substitute::Character(character.ok_or_else(|| Error::argument(1, "is not a valid codepoint"))?)
        }
        View::Str(name) => match &*name.to_ascii_lowercase() {
            b"none" => Substitute::None,
            b"long" => Substitute::Long,
            b"entity" => Substitute::Entity,
            _ => return Err(Error::argument(1, r#"must be "none", "long", "entity" or a valid codepoint"#)),
        },
        _ => {
            return Ok(match *substitute {
                Substitute::Character(character) => u32::from(character).into(),
                Substitute::None => "none".into(),
                Substitute::Long => "long".into(),
                Substitute::Entity => "entity".into(),
            });
        }
    };
    Ok(Value::TRUE)
}

#[php_function(pure)]
fn mb_list_encodings() -> Array {
    names(ENCODINGS)
}

#[php_function]
fn mb_encoding_aliases(vm: &mut Vm, encoding: &[u8]) -> Result<Array> {
    Ok(chosen(vm, 1, Some(encoding))?.aliases.iter().map(|&alias| Value::from(alias)).collect())
}

php_exports! {
    functions: mb_internal_encoding, mb_detect_order, mb_substitute_character, mb_list_encodings, mb_encoding_aliases;
}
