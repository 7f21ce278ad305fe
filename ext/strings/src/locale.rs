//! Locales. A C locale belongs to the whole process, so Hathi has only `C`, and refuses others.

use hathi_vm::prelude::*;

const CHAR_MAX: i64 = 127;
const LC_ALL: i64 = 6;

#[php_function(or_false)]
fn setlocale(
    vm: &mut Vm,
    category: i64,
    #[ty("")] locales: &Value,
    #[ty("")] rest: &[Value],
) -> Result<Option<&'static str>> {
    for argument in std::iter::once(locales).chain(rest) {
        let names = argument
            .as_array()
            .map_or_else(|| vec![argument.clone()], |names| names.values().map(Value::from).collect());
        for name in names {
            if matches!(&*vm.to_str(&name.deref_value())?, b"" | b"0" | b"C" | b"POSIX")
                && (0..=LC_ALL).contains(&category)
            {
                return Ok(Some("C"));
            }
        }
    }
    Ok(None)
}

#[php_function(pure)]
fn localeconv() -> Array {
    let texts =
        "thousands_sep int_curr_symbol currency_symbol mon_decimal_point mon_thousands_sep positive_sign negative_sign";
    let numbers =
        "int_frac_digits frac_digits p_cs_precedes p_sep_by_space n_cs_precedes n_sep_by_space p_sign_posn n_sign_posn";
    let groups = [
        ("decimal_point", Value::from(".")),
        (texts, "".into()),
        (numbers, CHAR_MAX.into()),
        ("grouping mon_grouping", Array::new().into()),
    ];
    Array::from_iter(groups.iter().flat_map(|(names, value)| names.split(' ').map(|name| (name, value.clone()))))
}

php_exports! {
    functions: setlocale, localeconv;
    constants: CHAR_MAX, LC_CTYPE = 0, LC_NUMERIC = 1, LC_TIME = 2, LC_COLLATE = 3, LC_MONETARY = 4, LC_MESSAGES = 5, LC_ALL;
}
