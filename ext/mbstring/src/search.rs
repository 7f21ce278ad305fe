//! Finding text, with positions in characters.

use std::borrow::Cow;

use hathi_ops::Case;
use hathi_vm::prelude::*;
use memchr::memmem;

use crate::case::fold_simply;
use crate::encoding::Encoding;
use crate::settings::chosen;
use crate::slice::{part, repaired};
use crate::utf8;

#[derive(Clone, Copy)]
pub enum Which {
    First,
    Last,
}

/// Text as it is compared. Simple folding keeps the number of characters.
#[inline(always)]
fn comparable<'a>(encoding: &'static Encoding, text: &'a [u8], case: Case) -> Cow<'a, [u8]> {
    match case {
        Case::Sensitive => encoding.for_slicing().decode(text),
        Case::Insensitive => fold_simply(&repaired(encoding.decode(text))).into(),
    }
}

#[inline]
pub fn find(
    encoding: &'static Encoding,
    haystack: &[u8],
    needle: &[u8],
    offset: i64,
    which: Which,
    case: Case,
) -> Result<Option<usize>> {
    let (haystack, needle) = (comparable(encoding, haystack, case), comparable(encoding, needle, case));
    if offset != 0 && offset.unsigned_abs() > utf8::length(&haystack) as u64 {
        return Err(Error::argument(3, "must be contained in argument #1 ($haystack)"));
    }
    let at = utf8::range(&haystack, offset, None).start;
    let found = match which {
        Which::First => hathi_ext_strings::find(&haystack[at..], &needle).map(|found| at + found),
        Which::Last if offset < 0 => memmem::rfind(&haystack[..haystack.len().min(at + needle.len())], &needle),
        Which::Last => memmem::rfind(&haystack[at..], &needle).map(|found| at + found),
    };
    Ok(found.map(|found| utf8::length(&haystack[..found])))
}

macro_rules! searches {
    ($($position:ident, $side:ident = $which:ident $case:ident;)*) => {$(
        #[php_function(pure, or_false)]
        fn $position(
            vm: &mut Vm,
            haystack: &[u8],
            needle: &[u8],
            #[default(0)] offset: i64,
            #[default(null)] encoding: Option<&[u8]>,
        ) -> Result<Option<usize>> {
            find(chosen(vm, 4, encoding)?, haystack, needle, offset, Which::$which, Case::$case)
        }

        #[php_function(pure, or_false)]
        fn $side(
            vm: &mut Vm,
            haystack: &Str,
            needle: &[u8],
            #[default(false)] before_needle: bool,
            #[default(null)] encoding: Option<&[u8]>,
        ) -> Result<Option<Str>> {
            let encoding = chosen(vm, 4, encoding)?;
            let found = find(encoding, haystack, needle, 0, Which::$which, Case::$case)?;
            Ok(found.map(|index| part(vm, encoding, haystack, |text| {
                let at = utf8::offset(text, index);
                if before_needle { 0..at } else { at..text.len() }
            })))
        }
    )*};
}

searches! {
    mb_strpos, mb_strstr = First Sensitive;
    mb_stripos, mb_stristr = First Insensitive;
    mb_strrpos, mb_strrchr = Last Sensitive;
    mb_strripos, mb_strrichr = Last Insensitive;
}

#[php_function(pure)]
fn mb_substr_count(
    vm: &mut Vm,
    haystack: &[u8],
    needle: &[u8],
    #[default(null)] encoding: Option<&[u8]>,
) -> Result<usize> {
    let encoding = chosen(vm, 3, encoding)?.for_slicing();
    let needle = Some(repaired(encoding.decode(needle)))
        .filter(|needle| !needle.is_empty())
        .ok_or_else(|| Error::argument(2, "must not be empty"))?;
    Ok(memmem::find_iter(&repaired(encoding.decode(haystack)), &needle).count())
}

php_exports! {
    functions: mb_strpos, mb_stripos, mb_strrpos, mb_strripos, mb_strstr, mb_stristr, mb_strrchr, mb_strrichr, mb_substr_count;
}
