//! Unicode's four normal forms.

use hathi_vm::prelude::*;
use unicode_normalization::{UnicodeNormalization, is_nfc, is_nfd, is_nfkc, is_nfkd};

const NFD: i64 = 4;
const NFKD: i64 = 8;
const NFC: i64 = 16;
const NFKC: i64 = 32;

struct Form {
    holds: fn(&str) -> bool,
    apply: fn(&str) -> String,
}

impl Form {
    fn numbered(number: i64) -> Result<Form> {
        Ok(match number {
            NFD => Form { holds: is_nfd, apply: |text| text.nfd().collect() },
            NFKD => Form { holds: is_nfkd, apply: |text| text.nfkd().collect() },
            NFC => Form { holds: is_nfc, apply: |text| text.nfc().collect() },
            NFKC => Form { holds: is_nfkc, apply: |text| text.nfkc().collect() },
            _ => return Err(Error::argument(2, "must be a a valid normalization form")),
        })
    }
}

#[php_function(pure, or_false)]
fn normalizer_normalize(string: &[u8], #[default(NFC, "Normalizer::FORM_C")] form: i64) -> Result<Option<String>> {
    Ok(str::from_utf8(string).ok().map(Form::numbered(form)?.apply))
}

#[php_function(pure)]
fn normalizer_is_normalized(string: &[u8], #[default(NFC, "Normalizer::FORM_C")] form: i64) -> Result<bool> {
    Ok(str::from_utf8(string).is_ok_and(Form::numbered(form)?.holds))
}

struct Normalizer;

#[php_class(name = "Normalizer", stateless, tentative)]
impl Normalizer {
    const FORM_D: i64 = NFD;
    const NFD: i64 = NFD;
    const FORM_KD: i64 = NFKD;
    const NFKD: i64 = NFKD;
    const FORM_C: i64 = NFC;
    const NFC: i64 = NFC;
    const FORM_KC: i64 = NFKC;
    const NFKC: i64 = NFKC;

    #[php(or_false)]
    fn normalize(string: &[u8], #[default(NFC, "Normalizer::FORM_C")] form: i64) -> Result<Option<String>> {
        normalizer_normalize(string, form)
    }

    fn is_normalized(string: &[u8], #[default(NFC, "Normalizer::FORM_C")] form: i64) -> Result<bool> {
        normalizer_is_normalized(string, form)
    }
}

php_exports! {
    functions: normalizer_normalize, normalizer_is_normalized;
    classes: Normalizer;
}
