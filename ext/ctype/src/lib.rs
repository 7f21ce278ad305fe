//! The `ctype` extension, in the C locale.

use hathi_vm::prelude::*;

pub static EXTENSION: Extension = Extension { name: "ctype", parts: &[EXPORTS] };

#[inline]
fn consists_of(vm: &mut Vm, text: &Value, class: fn(&u8) -> bool) -> Result<bool> {
    match text.as_str() {
        Some(text) => Ok(!text.is_empty() && text.iter().all(class)),
        None => not_a_string(vm, text, class),
    }
}

/// A small integer is a character code, and a large one its digits.
#[cold]
fn not_a_string(vm: &mut Vm, value: &Value, class: fn(&u8) -> bool) -> Result<bool> {
    let given = vm.type_name(value);
    vm.deprecated(format!("Argument of type {given} will be interpreted as string in the future"))?;
    Ok(match value.as_int() {
        Some(code @ -128..=255) => class(&(code as u8)),
        Some(number) => number.to_string().as_bytes().iter().all(class),
        None => false,
    })
}

macro_rules! character_classes {
    ($($name:ident = $class:expr,)*) => {
        $(
            #[php_function(pure)]
            fn $name(vm: &mut Vm, text: &Value) -> Result<bool> {
                consists_of(vm, text, $class)
            }
        )*
        php_exports! { functions: $($name),*; }
    };
}

character_classes! {
    ctype_alnum = u8::is_ascii_alphanumeric,
    ctype_alpha = u8::is_ascii_alphabetic,
    ctype_cntrl = u8::is_ascii_control,
    ctype_digit = u8::is_ascii_digit,
    ctype_lower = u8::is_ascii_lowercase,
    ctype_graph = u8::is_ascii_graphic,
    ctype_print = |byte| matches!(byte, b' '..=b'~'),
    ctype_punct = u8::is_ascii_punctuation,
    ctype_space = |&byte| hathi_ops::is_space(byte),
    ctype_upper = u8::is_ascii_uppercase,
    ctype_xdigit = u8::is_ascii_hexdigit,
}
