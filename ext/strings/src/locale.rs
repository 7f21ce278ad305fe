//! Locales. They are the C library's, so, as on PHP, one is in force for the whole process.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use hathi_ops::c_string;
use hathi_vm::prelude::*;

const CHAR_MAX: i64 = c_char::MAX as i64;
const LONGEST_NAME: usize = 254;

/// Held across each call that touches the locale. It is true once the initial one has been chosen.
static IS_READY: Mutex<bool> = Mutex::new(false);
static IS_CHANGED: AtomicBool = AtomicBool::new(false);

/// Runs a call of the C library, and copies the text that it gives.
fn ask(call: impl FnOnce() -> *const c_char) -> Option<Vec<u8>> {
    let mut is_ready = IS_READY.lock().ok()?;
    if !std::mem::replace(&mut is_ready, true) {
        // SAFETY: the names end in NUL, and the lock keeps other users of the locale out.
        unsafe { libc::setlocale(libc::LC_CTYPE, c"C.UTF-8".as_ptr()) };
    }
    let text = call();
    // SAFETY: the library gives a C string, which lasts until the locale changes.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes().to_vec())
}

fn item(item: i64) -> Vec<u8> {
    // SAFETY: any item may be asked for.
    ask(|| unsafe { libc::nl_langinfo(item as libc::nl_item) }).unwrap_or_default()
}

/// The first byte of the locale's decimal separator.
#[inline]
pub fn decimal_point() -> u8 {
    if IS_CHANGED.load(Ordering::Relaxed) { item(DECIMAL_POINT).first().copied().unwrap_or(b'.') } else { b'.' }
}

#[php_function(pure)]
pub fn strcoll(string1: &[u8], string2: &[u8]) -> i64 {
    let (left, right, _lock) = (c_string(string1), c_string(string2), IS_READY.lock());
    // SAFETY: both strings end in NUL.
    unsafe { libc::strcoll(left.as_ptr(), right.as_ptr()) }.into()
}

#[php_function(or_false)]
fn setlocale(
    vm: &mut Vm,
    category: i64,
    #[ty("")] locales: &Value,
    #[ty("")] rest: &[Value],
) -> Result<Option<Vec<u8>>> {
    let mut names = smallvec::SmallVec::<[Value; 2]>::new();
    for (position, argument) in (2..).zip(std::iter::once(locales).chain(rest)) {
        match argument.view() {
            View::Array(list) => names.extend(list.values().map(|name| name.deref_value())),
            View::Str(_) | View::Null => names.push(argument.clone()),
            View::Int(_) | View::Float(_) | View::Bool(_) if !vm.caller_is_strict() => names.push(argument.clone()),
            View::Object(object) if let Some(text) = vm.object_to_str(object)? => names.push(text.into()),
            _ => {
                let given = vm.value_name(argument);
                return Err(Error::argument_type(
                    position,
                    format!("must be of type array|string|null, {given} given"),
                ));
            }
        }
    }
    for name in names {
        let name = vm.to_str(&name)?;
        if name.len() > LONGEST_NAME {
            vm.warning("Specified locale name is too long")?;
            continue;
        }
        let wanted = (name != "0").then(|| c_string(&name));
        let pointer = wanted.as_deref().map_or(std::ptr::null(), CStr::as_ptr);
        // SAFETY: the name is null or ends in NUL, and `ask` holds the lock.
        if let Some(chosen) = ask(|| unsafe { libc::setlocale(category as c_int, pointer) }) {
            IS_CHANGED.fetch_or(wanted.is_some() && chosen != b"C", Ordering::Relaxed);
            return Ok(Some(chosen));
        }
    }
    Ok(None)
}

#[php_function]
fn localeconv() -> Array {
    let texts = "int_curr_symbol currency_symbol mon_decimal_point mon_thousands_sep";
    let numbers =
        "int_frac_digits frac_digits p_cs_precedes p_sep_by_space n_cs_precedes n_sep_by_space p_sign_posn n_sign_posn";
    let number = |byte: u8| Value::int(if byte == u8::MAX { CHAR_MAX } else { byte.into() });
    let mut conventions = Array::new();
    for (names, first) in [
        ("decimal_point thousands_sep", DECIMAL_POINT),
        (texts, INT_CURR_SYMBOL),
        ("positive_sign negative_sign", POSITIVE_SIGN),
    ] {
        conventions.extend(names.split(' ').zip((first..).map(item)));
    }
    conventions
        .extend(numbers.split(' ').zip((INT_FRAC_DIGITS..).map(|id| number(item(id).first().copied().unwrap_or(0)))));
    for (name, id) in [("grouping", GROUPING), ("mon_grouping", MON_GROUPING)] {
        conventions.set(name, item(id).into_iter().map(number).collect::<Array>());
    }
    conventions
}

/// Declares the items of `nl_langinfo`, by their numbers on Linux.
macro_rules! items {
    ($($name:ident = $value:expr),*) => {
        $(const $name: i64 = $value;)*

        const ITEMS: &[i64] = &[$($name),*];

        php_exports! {
            functions: setlocale, localeconv, nl_langinfo, strcoll;
            constants: CHAR_MAX, LC_CTYPE = libc::LC_CTYPE as i64, LC_NUMERIC = libc::LC_NUMERIC as i64,
                LC_TIME = libc::LC_TIME as i64, LC_COLLATE = libc::LC_COLLATE as i64, LC_MONETARY = libc::LC_MONETARY as i64,
                LC_MESSAGES = libc::LC_MESSAGES as i64, LC_ALL = libc::LC_ALL as i64, $($name),*;
        }
    };
}

#[php_function(or_false)]
fn nl_langinfo(vm: &mut Vm, #[name("item")] id: i64) -> Result<Option<Vec<u8>>> {
    if ITEMS.contains(&id) {
        Ok(Some(item(id)))
    } else {
        vm.warning(format!("Item '{id}' is not valid")).map(|()| None)
    }
}

items! {
    ABDAY_1 = 0x20000, ABDAY_2 = 0x20001, ABDAY_3 = 0x20002, ABDAY_4 = 0x20003, ABDAY_5 = 0x20004, ABDAY_6 = 0x20005,
    ABDAY_7 = 0x20006, DAY_1 = 0x20007, DAY_2 = 0x20008, DAY_3 = 0x20009, DAY_4 = 0x2000a, DAY_5 = 0x2000b,
    DAY_6 = 0x2000c, DAY_7 = 0x2000d, ABMON_1 = 0x2000e, ABMON_2 = 0x2000f, ABMON_3 = 0x20010, ABMON_4 = 0x20011,
    ABMON_5 = 0x20012, ABMON_6 = 0x20013, ABMON_7 = 0x20014, ABMON_8 = 0x20015, ABMON_9 = 0x20016, ABMON_10 = 0x20017,
    ABMON_11 = 0x20018, ABMON_12 = 0x20019, MON_1 = 0x2001a, MON_2 = 0x2001b, MON_3 = 0x2001c, MON_4 = 0x2001d,
    MON_5 = 0x2001e, MON_6 = 0x2001f, MON_7 = 0x20020, MON_8 = 0x20021, MON_9 = 0x20022, MON_10 = 0x20023,
    MON_11 = 0x20024, MON_12 = 0x20025, AM_STR = 0x20026, PM_STR = 0x20027, D_T_FMT = 0x20028, D_FMT = 0x20029,
    T_FMT = 0x2002a, T_FMT_AMPM = 0x2002b, ERA = 0x2002c, ERA_YEAR = 0x2002d, ERA_D_T_FMT = 0x20030,
    ERA_D_FMT = 0x2002e, ERA_T_FMT = 0x20031, ALT_DIGITS = 0x2002f, INT_CURR_SYMBOL = 0x40000,
    CURRENCY_SYMBOL = 0x40001, CRNCYSTR = 0x4000f, MON_DECIMAL_POINT = 0x40002, MON_THOUSANDS_SEP = 0x40003,
    MON_GROUPING = 0x40004, POSITIVE_SIGN = 0x40005, NEGATIVE_SIGN = 0x40006, INT_FRAC_DIGITS = 0x40007,
    FRAC_DIGITS = 0x40008, P_CS_PRECEDES = 0x40009, P_SEP_BY_SPACE = 0x4000a, N_CS_PRECEDES = 0x4000b,
    N_SEP_BY_SPACE = 0x4000c, P_SIGN_POSN = 0x4000d, N_SIGN_POSN = 0x4000e, DECIMAL_POINT = 0x10000,
    RADIXCHAR = 0x10000, THOUSANDS_SEP = 0x10001, THOUSEP = 0x10001, GROUPING = 0x10002, YESEXPR = 0x50000,
    NOEXPR = 0x50001, YESSTR = 0x50002, NOSTR = 0x50003, CODESET = 0xe
}
