//! Converting what comes into a program, and what goes out of it.

use std::collections::HashSet;

use hathi_vm::prelude::*;

use crate::convert::detect;
use crate::encoding::Encoding;
use crate::settings::{Settings, check_list, chosen, chosen_list, encoded};

/// Passes each string in arrays and in objects' properties through `change`, keys apart.
fn map_strings(
    vm: &mut Vm,
    value: &Value,
    change: &mut dyn FnMut(&mut Vm, &Str) -> Str,
    open: &mut HashSet<u64>,
) -> Result<Option<Value>> {
    let value = value.deref_value();
    if open.contains(&value.payload()) && value.is_counted() {
        return Ok(None);
    }
    let is_new = open.insert(value.payload());
    let mut members = |vm: &mut Vm, members: &Array| -> Result<Option<Array>> {
        members
            .iter()
            .map(|(key, member)| {
                Ok(vm.deeper(|vm| map_strings(vm, &member, change, open))?.map(|member| (key, member)))
            })
            .collect()
    };
    let mapped = match value.view() {
        View::Array(array) => members(vm, array)?.map(Value::from),
        View::Object(object) => {
            let properties = vm.visible_stored_properties(object)?;
            let Some(mapped) = members(vm, &properties)? else { return Ok(None) };
            for ((name, new), old) in mapped.iter().zip(properties.values()) {
                if !vm.strict_equals(&new, &old)? {
                    vm.set_property(object, &name.into_str(), new.into())?;
                }
            }
            Some(value.clone())
        }
        View::Str(text) => Some(change(vm, text).into()),
        _ => Some(value.clone()),
    };
    if is_new {
        open.remove(&value.payload());
    }
    Ok(mapped)
}

#[php_function(or_false)]
fn mb_convert_variables(
    vm: &mut Vm,
    to_encoding: &[u8],
    #[ty("array|string")] from_encoding: &Value,
    #[by_ref] var: &Value,
    #[by_ref] vars: &[Value],
) -> Result<Option<&'static str>> {
    let (to, candidates) = (chosen(vm, 1, Some(to_encoding))?, chosen_list(vm, 2, from_encoding)?);
    let variables = || std::iter::once(var).chain(vars).filter_map(Value::as_reference);
    let mut sample = Vec::new();
    for variable in variables() {
        let mut collect = |_: &mut Vm, text: &Str| {
            sample.extend_from_slice(text);
            text.clone()
        };
        if map_strings(vm, &variable.get(), &mut collect, &mut HashSet::new())?.is_none() {
            return vm.warning("Cannot handle recursive references").map(|()| None);
        }
    }
    let Some(from) = (if let [only] = *candidates {
        Some(only)
    } else {
        detect(&sample, &candidates, vm.ini_flag("mbstring.strict_detection"))
    }) else {
        return vm.warning("Unable to detect encoding").map(|()| None);
    };
    for variable in variables() {
        let converted =
            map_strings(vm, &variable.get(), &mut |vm, text| encoded(vm, to, &from.decode(text)), &mut HashSet::new())?;
        vm.assign(variable, converted)?;
    }
    Ok(Some(from.name))
}

/// The encodings that input may be in.
fn input_encodings(vm: &mut Vm) -> Vec<&'static Encoding> {
    let names = ["mbstring.http_input", "input_encoding", "default_charset"]
        .into_iter()
        .filter_map(|name| vm.ini(name))
        .find(|list| !list.is_empty());
    chosen_list(vm, 1, &names.unwrap_or_default().into()).unwrap_or_default()
}

#[php_function]
fn mb_parse_str(vm: &mut Vm, string: &[u8], result: &Ref) -> Result<bool> {
    hathi_ext_strings::parse_str(vm, string, result)?;
    let (candidates, sample) = (input_encodings(vm), hathi_ext_strings::rawurldecode(string)?);
    let from = if let [only] = candidates[..] {
        Some(only)
    } else {
        detect(&sample, &candidates, vm.ini_flag("mbstring.strict_detection"))
    };
    vm.state::<Settings>().input = from;
    if let Some(from) = from {
        let internal = chosen(vm, 1, None)?;
        let converted = crate::convert::convert(vm, &result.get(), internal, &[from], &mut HashSet::new())?;
        vm.assign(result, converted)?;
    } else if !candidates.is_empty() {
        vm.warning("Unable to detect encoding")?;
    }
    Ok(!string.is_empty())
}

/// Requests are not converted as they arrive, so only `mb_parse_str` identifies an encoding.
#[php_function(returns = "array|string|false")]
fn mb_http_input(vm: &mut Vm, #[default(null)] r#type: Option<&[u8]>) -> Result<Value> {
    let names: Vec<_> = input_encodings(vm).iter().map(|encoding| encoding.name).collect();
    Ok(match r#type.map(<[u8]>::to_ascii_uppercase).as_deref() {
        None => vm.state::<Settings>().input.map_or(Value::FALSE, |encoding| encoding.name.into()),
        Some(b"I") => names.into_iter().map(Value::from).collect::<Array>().into(),
        Some(b"L") if !names.is_empty() => names.join(",").into(),
        Some(b"G" | b"P" | b"C" | b"S" | b"L") => Value::FALSE,
        Some(_) => return Err(Error::argument(1, r#"must be one of "G", "P", "C", "S", "I", or "L""#)),
    })
}

/// Whether the response is of a type that is converted.
fn is_converted(vm: &mut Vm) -> Result<bool> {
    let headers = &vm.state::<hathi_ext_core::Response>().headers;
    let line = headers.iter().rev().find(|line| line.to_ascii_lowercase().starts_with(b"content-type:"));
    let Some(kind) = line.map(|line| Str::new(line["content-type:".len()..].trim_ascii())) else { return Ok(true) };
    let pattern =
        Str::concat(&[b"\x01", &vm.ini("mbstring.http_output_conv_mimetypes").unwrap_or_default(), b"\x01i"])?;
    Ok(vm.call_function("preg_match", [pattern.into(), kind.into()])?.as_int() == Some(1))
}

fn check_input(vm: &mut Vm) -> Result<()> {
    check_list(vm, "mbstring.http_input")
}

/// `None` passes output unchanged.
pub fn output_encoding(vm: &mut Vm) -> Option<&'static Encoding> {
    let chosen = vm.state::<Settings>().output;
    let names = ["mbstring.http_output", "output_encoding", "default_charset"];
    chosen.unwrap_or_else(|| {
        Encoding::named(&names.into_iter().filter_map(|name| vm.ini(name)).find(|name| !name.is_empty())?)
    })
}

#[php_function(returns = "string|bool")]
fn mb_http_output(vm: &mut Vm, #[default(null)] encoding: Option<&[u8]>) -> Result<Value> {
    vm.state::<Settings>().output = match encoding {
        None => return Ok(output_encoding(vm).map_or("pass", |encoding| encoding.name).into()),
        Some(b"pass") => Some(None),
        name => Some(Some(chosen(vm, 1, name)?)),
    };
    Ok(Value::TRUE)
}

/// The bytes at the end of the last chunk of output, which may be the start of a character.
#[derive(Default)]
struct Unfinished(Vec<u8>);

#[php_function]
fn mb_output_handler(vm: &mut Vm, string: &Str, status: i64) -> Result<Str> {
    let (internal, Some(output)) = (chosen(vm, 1, None)?, output_encoding(vm)) else { return Ok(string.clone()) };
    if !is_converted(vm)? {
        return Ok(string.clone());
    }
    let held = &mut vm.state::<Unfinished>().0;
    let mut bytes = [&std::mem::take(held)[..], string].concat();
    if status & hathi_vm::OutputFlags::FINAL.bits() == 0 {
        let end = (bytes.len().saturating_sub(3)..=bytes.len()).rev().find(|&end| internal.is_valid(&bytes[..end]));
        *held = bytes.split_off(end.unwrap_or(bytes.len()));
    }
    Ok(encoded(vm, output, &internal.decode(&bytes)))
}

php_exports! {
    functions: mb_convert_variables, mb_parse_str, mb_http_input, mb_http_output, mb_output_handler;
    settings: #[deprecated] "mbstring.http_output", #[deprecated] #[then(check_input)] "mbstring.http_input",
        #[system] "mbstring.encoding_translation" = "0",
        "mbstring.http_output_conv_mimetypes" = r"^(text/|application/xhtml\+xml)";
}
