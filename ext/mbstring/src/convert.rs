//! Converting, checking and detecting encodings, and code points as numbers.

use std::collections::HashSet;

use hathi_vm::prelude::*;

use crate::armor::Armor;
use crate::encoding::{BINARY, Encoding};
use crate::settings::{chosen, chosen_list, detect_order, encoded};
use crate::utf8;

/// How unlikely a character is in text.
fn oddness(character: Option<char>) -> u64 {
    let is_everyday = |table: &'static encoding_rs::Encoding, last_row, character: char| matches!(*table.encode(character.encode_utf8(&mut [0; 4])).0, [row @ 0xa1..=0xff, 0x40..=0xff] if row <= last_row);
    match character {
        None => 1000,
        Some('!'..='/') => 6,
        Some(
            ' '..='~'
            | '\t'
            | '\n'
            | '\r'
            | '¡'..='¬'
            | '®'..='ÿ'
            | 'Ͱ'..='ѡ'
            | '\u{590}'..='ۿ'
            | '‐'..='‷'
            | '₠'..='₿'
            | '　'..='ヿ'
            | '！'..='｡',
        ) => 1,
        Some(letter) if "ĄąĆćČčĎďĘęĚěĞğİıŁłŃńŇňŐőŒœŘřŚśŞşŠšŤťŮůŰűŹźŻżŽž".contains(letter) => {
            1
        }
        Some(han @ '一'..='鿿')
            if is_everyday(encoding_rs::EUC_JP, 0xcf, han) || is_everyday(encoding_rs::BIG5, 0xc6, han) =>
        {
            1
        }
        Some(syllable @ '가'..='힣') if is_everyday(encoding_rs::EUC_KR, 0xc8, syllable) => 1,
        Some('\u{10000}'..) => 40,
        Some(_) => 30,
    }
}

/// The candidate in which `text` is likeliest. Earlier ones are preferred a little.
pub fn detect(text: &[u8], candidates: &[&'static Encoding], strict: bool) -> Option<&'static Encoding> {
    let is_eligible = |encoding: &&Encoding| {
        encoding.armor().is_none() && !matches!(encoding.name, "7bit" | "8bit") && (!strict || encoding.is_valid(text))
    };
    let score = |(place, encoding): &(usize, &Encoding)| {
        let decoded = encoding.decode(text);
        let sum: u64 = utf8::decode(decoded.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&decoded)).map(oddness).sum();
        // Two ASCII letters also read as one Chinese character.
        let sum = sum
            + if text.is_ascii() && !text.contains(&0) && encoding.length_at(b"") > Some(1) {
                30 * text.len() as u64
            } else {
                0
            };
        (sum + if encoding.has_state() && !encoding.is_valid(text) { 500 } else { 0 })
            * (10 * candidates.len() + 3 * place) as u64
            / (10 * candidates.len()) as u64
    };
    let eligible: Vec<_> = candidates.iter().copied().filter(is_eligible).enumerate().collect();
    if let [(_, only)] = eligible[..] {
        Some(only)
    } else {
        eligible.into_iter().min_by_key(score).map(|found| found.1)
    }
}

#[php_function(pure, or_false)]
fn mb_detect_encoding(
    vm: &mut Vm,
    call: &Call,
    string: &[u8],
    #[ty("array|string|null")]
    #[default(null)]
    encodings: &Value,
    #[default(false)] strict: bool,
) -> Result<Option<&'static str>> {
    let candidates = if encodings.is_null() { detect_order(vm) } else { chosen_list(vm, 2, encodings)? };
    let strict = if call.argument(2).is_undef() { vm.ini_flag("mbstring.strict_detection") } else { strict };
    Ok(detect(string, &candidates, strict).map(|encoding| encoding.name))
}

/// Converts the strings in a value, keys included. `open` lists the arrays on the way to it.
pub fn convert(
    vm: &mut Vm,
    value: &Value,
    to: &'static Encoding,
    from: &[&'static Encoding],
    open: &mut HashSet<usize>,
) -> Result<Option<Value>> {
    match value.view() {
        View::Str(text) => {
            let from = if let [only] = from {
                Some(*only)
            } else {
                detect(text, from, vm.ini_flag("mbstring.strict_detection"))
            };
            let Some(from) = from else { return vm.warning("Unable to detect character encoding").map(|()| None) };
            // All but entities work on bytes, whatever the other encoding is.
            let is_raw = |encoding: &Encoding| encoding.armor().is_some_and(|armor| armor != Armor::Entities);
            let (from, to) = (if is_raw(to) { BINARY } else { from }, if is_raw(from) { BINARY } else { to });
            Ok(Some(encoded(vm, to, &from.decode(text)).into()))
        }
        View::Array(array) if open.contains(&array.identity()) => {
            vm.warning("Cannot convert recursively referenced values").map(|()| Some(Array::new().into()))
        }
        View::Array(array) => vm.deeper(|vm| {
            open.insert(array.identity());
            let mut converted = Array::new();
            for (key, value) in array.iter() {
                let key = convert(vm, &key.into(), to, from, open)?;
                if let Some((key, value)) = key.zip(convert(vm, &value.deref_value(), to, from, open)?) {
                    converted.add(vm.to_key(&key)?, value);
                }
            }
            open.remove(&array.identity());
            Ok(Some(converted.into()))
        }),
        View::Object(_) | View::Resource(_) => vm.warning("Object is not supported").map(|()| None),
        _ => Ok(Some(value.clone())),
    }
}

#[php_function(or_false, returns = "array|string|false")]
fn mb_convert_encoding(
    vm: &mut Vm,
    #[ty("array|string")] string: &Value,
    to_encoding: &[u8],
    #[ty("array|string|null")]
    #[default(null)]
    from_encoding: &Value,
) -> Result<Option<Value>> {
    let to = chosen(vm, 2, Some(to_encoding))?;
    let only = if from_encoding.is_null() {
        Some(chosen(vm, 3, None)?)
    } else {
        from_encoding.as_str().and_then(|name| Encoding::named(name))
    };
    let listed = if only.is_some() { Vec::new() } else { chosen_list(vm, 3, from_encoding)? };
    let from = if only.is_some() { only.as_slice() } else { &listed };
    convert(vm, string, to, from, &mut HashSet::new())
}

fn check(vm: &mut Vm, value: &Value, encoding: &Encoding, open: &mut HashSet<usize>) -> Result<bool> {
    match value.view() {
        View::Str(text) => Ok(encoding.is_valid(text)),
        View::Array(array) if open.contains(&array.identity()) => {
            vm.warning("Cannot not handle circular references").map(|()| false)
        }
        View::Array(array) => vm.deeper(|vm| {
            open.insert(array.identity());
            for (key, value) in array.iter() {
                if !check(vm, &key.into(), encoding, open)? || !check(vm, &value.deref_value(), encoding, open)? {
                    return Ok(false);
                }
            }
            open.remove(&array.identity());
            Ok(true)
        }),
        other => Ok(!matches!(other, View::Object(_) | View::Resource(_))),
    }
}

#[php_function(pure)]
fn mb_check_encoding(
    vm: &mut Vm,
    #[ty("array|string|null")]
    #[default(null)]
    value: &Value,
    #[default(null)] encoding: Option<&[u8]>,
) -> Result<bool> {
    let encoding = chosen(vm, 2, encoding)?;
    if value.is_null() {
        vm.deprecated("Calling mb_check_encoding() without argument is deprecated")?;
        return Ok(vm.state::<crate::settings::Settings>().illegal_count == 0);
    }
    check(vm, value, encoding, &mut HashSet::new())
}

#[php_function]
fn mb_scrub(vm: &mut Vm, string: &[u8], #[default(null)] encoding: Option<&[u8]>) -> Result<Str> {
    let encoding = chosen(vm, 2, encoding)?;
    Ok(encoded(vm, encoding, &encoding.decode(string)))
}

fn stateless(vm: &mut Vm, name: Option<&[u8]>) -> Result<&'static Encoding> {
    match chosen(vm, 2, name)? {
        encoding if !encoding.has_state() && encoding.armor().is_none() => Ok(encoding),
        encoding => Err(Error::value_error(format!(
            "{}() does not support the \"{}\" encoding",
            vm.running_name(),
            encoding.name
        ))),
    }
}

#[php_function(or_false)]
fn mb_ord(vm: &mut Vm, string: &[u8], #[default(null)] encoding: Option<&[u8]>) -> Result<Option<i64>> {
    if string.is_empty() {
        return Err(Error::argument(1, "must not be empty"));
    }
    let text = stateless(vm, encoding)?.decode(&string[..string.len().min(8)]);
    Ok(utf8::decode(&text).next().flatten().map(|character| u32::from(character).into()))
}

#[php_function(or_false)]
fn mb_chr(vm: &mut Vm, codepoint: i64, #[default(null)] encoding: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
    let encoding = stateless(vm, encoding)?;
    let text = u32::try_from(codepoint).ok().and_then(char::from_u32).map(String::from);
    Ok(text
        .map(|text| encoding.encode(text.as_bytes(), |_| String::new()).into_owned())
        .filter(|bytes| !bytes.is_empty()))
}

/// A conversion map's rows: the first and last code point, an offset and a mask.
fn rows(vm: &mut Vm, map: &Array) -> Result<Vec<[u32; 4]>> {
    const NOT_INTEGERS: &str = "must only be composed of values of type int";
    let numbers = map.values().map(|number| number.deref_value()).map(|number| match number.view() {
        View::Array(_) | View::Object(_) => Err(Error::argument(2, NOT_INTEGERS)),
        View::Str(text) if hathi_ops::numeric(text).is_none() => Err(Error::argument(2, NOT_INTEGERS)),
        _ => vm.to_int(&number).map(|number| number as u32),
    });
    match numbers.collect::<Result<Vec<_>>>()?.as_chunks() {
        (rows, []) => Ok(rows.to_vec()),
        _ => Err(Error::argument(2, "must have a multiple of 4 elements")),
    }
}

#[php_function]
fn mb_encode_numericentity(
    vm: &mut Vm,
    string: &[u8],
    map: &Array,
    #[default(null)] encoding: Option<&[u8]>,
    #[default(false)] hex: bool,
) -> Result<Str> {
    let (encoding, rows) = (chosen(vm, 3, encoding)?, rows(vm, map)?);
    let mapped = |code: u32| {
        rows.iter().find(|row| (row[0]..=row[1]).contains(&code)).map(|row| code.wrapping_add(row[2]) & row[3])
    };
    let mut out = Vec::with_capacity(string.len());
    for character in utf8::decode(&encoding.decode(string)) {
        match character.map(u32::from).and_then(mapped) {
            Some(code) => out.extend(if hex { format!("&#x{code:X};") } else { format!("&#{code};") }.bytes()),
            None => utf8::push(&mut out, character),
        }
    }
    Ok(encoded(vm, encoding, &out))
}

#[php_function]
fn mb_decode_numericentity(
    vm: &mut Vm,
    string: &[u8],
    map: &Array,
    #[default(null)] encoding: Option<&[u8]>,
) -> Result<Str> {
    let (encoding, rows) = (chosen(vm, 3, encoding)?, rows(vm, map)?);
    let entity = |text: &[u8]| {
        let (base, start) =
            if text.starts_with(b"&#x") { (16, 3) } else { text.starts_with(b"&#").then_some((10, 2))? };
        let end = start + text[start..].iter().take_while(|&&byte| char::from(byte).is_digit(base)).count();
        let digits = Some(&text[start..end]).filter(|digits| digits.len() <= if base == 16 { 8 } else { 10 })?;
        let number = u32::from_str_radix(str::from_utf8(digits).ok()?, base).ok()?;
        let code = rows
            .iter()
            .find_map(|row| Some(number.wrapping_sub(row[2])).filter(|code| (row[0]..=row[1]).contains(code)))?;
        Some((char::from_u32(code), end + usize::from(text.get(end) == Some(&b';'))))
    };
    let text = encoding.decode(string);
    let (mut rest, mut out) = (&*text, Vec::with_capacity(text.len()));
    while let Some(&byte) = rest.first() {
        let found = entity(rest);
        match found {
            Some((character, _)) => utf8::push(&mut out, character),
            None => out.push(byte),
        }
        rest = &rest[found.map_or(1, |(_, length)| length)..];
    }
    Ok(encoded(vm, encoding, &out))
}

php_exports! {
    functions: mb_convert_encoding, mb_detect_encoding, mb_check_encoding, mb_scrub, mb_ord, mb_chr,
        mb_encode_numericentity, mb_decode_numericentity;
}
