//! Reading and changing settings.

use hathi_vm::prelude::*;

use crate::extensions::{extension_loaded, shares};

const INI_SYSTEM: i64 = 4;
const INI_ALL: i64 = 7;

#[php_function(pure, or_false)]
fn ini_get(vm: &mut Vm, option: &Str) -> Option<Str> {
    vm.declared_ini_named(option).map(Option::unwrap_or_default)
}

#[php_function(or_false)]
fn ini_set(
    vm: &mut Vm,
    option: &Str,
    #[ty("string|int|float|bool|null", unchecked)] value: &Value,
) -> Result<Option<Str>> {
    if matches!(value.view(), View::Array(_) | View::Object(_) | View::Resource(_)) {
        return Err(Error::argument_type(2, "must be of type string|int|float|bool|null"));
    }
    let (previous, value) = (ini_get(vm, option), vm.to_str(value)?);
    if let Some(complaint) = vm.setting_deprecation(option, &value) {
        vm.deprecated(complaint)?;
    }
    Ok(if vm.set_ini(option, Some(value))? { previous } else { None })
}

#[php_function]
fn ini_restore(vm: &mut Vm, option: &[u8]) -> Result<()> {
    vm.set_ini(option, vm.startup_ini(option)).map(drop)
}

#[php_function(or_false)]
fn ini_get_all(
    vm: &mut Vm,
    #[default(null)] extension: Option<&[u8]>,
    #[default(true)] details: bool,
) -> Result<Option<Array>> {
    let mut settings: Vec<_> = match extension {
        None => vm.extensions.iter().flat_map(|extension| extension.settings()).collect(),
        Some(name) if extension_loaded(vm, name) => shares(vm, name).flat_map(Extension::settings).collect(),
        Some(name) => return vm.warning(format!("Extension \"{}\" cannot be found", Shown(name))).map(|()| None),
    };
    settings.sort_by_key(|setting| setting.name.to_ascii_lowercase());
    let entries = settings.into_iter().map(|setting| {
        let (global, local) = (Value::from(vm.startup_ini(setting.name.as_bytes())), Value::from(vm.ini(setting.name)));
        let access = Value::int(if setting.system { INI_SYSTEM } else { INI_ALL });
        let value = match details {
            true => Array::from_iter([("global_value", global), ("local_value", local), ("access", access)]).into(),
            false => local,
        };
        (setting.name, value)
    });
    Ok(Some(entries.collect()))
}

#[php_function(or_false, returns = "array|string|false")]
fn get_cfg_var(vm: &mut Vm, option: &[u8]) -> Option<Str> {
    vm.settings.configured.get(option).cloned()
}

#[php_function(or_false)]
fn get_include_path(vm: &mut Vm) -> Option<Str> {
    vm.ini("include_path")
}

#[php_function(or_false)]
fn set_include_path(vm: &mut Vm, include_path: &Str) -> Result<Option<Str>> {
    if include_path.contains(&0) {
        return Err(Error::argument(1, "must not contain any null bytes"));
    }
    ini_set(vm, &name!("include_path"), &include_path.into())
}

/// The value of a size such as `2M` or `0x10k`, and any complaint about how it is written.
fn quantity(text: &[u8]) -> (i64, Option<String>) {
    const LEGACY: &str = "for backwards compatibility";
    let shown = |bytes: &[u8]| hathi_vm::escaped(bytes);
    let trimmed = text.trim_ascii();
    let unsigned = trimmed.strip_prefix(b"-").or(trimmed.strip_prefix(b"+")).unwrap_or(trimmed);
    let unread = |why: &str| (0, Some(format!("{why}, interpreting as \"0\" {LEGACY}")));
    let invalid = format!("Invalid quantity \"{}\":", shown(text));
    let (base, digits) = match unsigned {
        _ if trimmed.is_empty() => return (0, None),
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'o' | b'O', digits @ ..] => (8, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'0', prefix, ..] if !prefix.is_ascii_digit() && !b"kmgKMG".contains(prefix) => {
            return unread(&format!("Invalid prefix \"0{}\"", Shown(&[*prefix])));
        }
        [b'0', ..] => (8, unsigned),
        [b'1'..=b'9', ..] => (10, unsigned),
        _ => return unread(&format!("{invalid} no valid leading digits")),
    };
    let values = digits.iter().map_while(|&byte| char::from(byte).to_digit(base));
    let suffix = digits[values.clone().count()..].trim_ascii_start();
    if !digits.first().is_some_and(|&first| char::from(first).is_digit(base)) {
        return unread(&format!("{invalid} no digits after base prefix"));
    }
    let magnitude = values.fold(0_i128, |sum, digit| (sum * i128::from(base) + i128::from(digit)).min(u64::MAX.into()));
    let number = if trimmed[0] == b'-' { -magnitude } else { magnitude };
    let read = shown(&text[..text.trim_ascii_end().len() - suffix.len()]);
    let unit = suffix
        .last()
        .map(|unit| (shown(&[*unit]), b"kmg".iter().position(|known| *known == unit.to_ascii_lowercase())));
    let (scaled, complaint) = match unit {
        None => (number, None),
        Some((unit, None)) => {
            (number, Some(format!("{invalid} unknown multiplier \"{unit}\", interpreting as \"{read}\" {LEGACY}")))
        }
        Some((unit, Some(power))) => {
            let complaint = format!("Invalid quantity \"{}\", interpreting as \"{read}{unit}\" {LEGACY}", shown(text));
            (number << (10 * (power + 1)), (suffix.len() > 1).then_some(complaint))
        }
    };
    let overflow = || {
        i64::try_from(scaled).err().map(|_| format!("{invalid} value is out of range, using overflow result {LEGACY}"))
    };
    (scaled as i64, complaint.or_else(overflow))
}

#[php_function]
fn ini_parse_quantity(vm: &mut Vm, shorthand: &[u8]) -> Result<i64> {
    let (value, complaint) = quantity(shorthand);
    complaint.map_or(Ok(()), |complaint| vm.raise(Level::WARNING, complaint)).map(|()| value)
}

php_exports! {
    functions: ini_get, ini_get_all, ini_set, ini_alter = ini_set, ini_restore, ini_parse_quantity, get_cfg_var,
        set_include_path, get_include_path;
    constants: INI_USER = 1, INI_PERDIR = 2, INI_SYSTEM, INI_ALL;

}
