//! The order of version strings.

use std::cmp::Ordering;

use hathi_vm::prelude::*;

/// A part of a version, as its rank among words and then its number.
type Part = (i8, i64);

const NUMBER: i8 = 4;

/// The runs of digits and of letters.
fn parts(version: &[u8]) -> impl Iterator<Item = Part> {
    const WORDS: [(&str, i8); 7] = [("dev", 0), ("a", 1), ("b", 2), ("RC", 3), ("rc", 3), ("#", NUMBER), ("p", 5)];
    let runs = version.chunk_by(|a, b| {
        (a.is_ascii_digit() && b.is_ascii_digit())
            || ((a.is_ascii_alphabetic() || *a == b'#') && b.is_ascii_alphabetic())
    });
    runs.filter_map(|run| match run[0] {
        b'0'..=b'9' => Some((NUMBER, hathi_ops::str_to_int(run))),
        b'a'..=b'z' | b'A'..=b'Z' | b'#' => {
            Some((WORDS.iter().find(|(word, _)| run.starts_with(word.as_bytes())).map_or(-1, |word| word.1), 0))
        }
        _ => None,
    })
}

fn compare(a: &[u8], b: &[u8]) -> Ordering {
    /// A version that has ended is above its pre-releases, and below any further number.
    const END: Part = (NUMBER, -1);
    if a.is_empty() || b.is_empty() {
        return a.len().cmp(&b.len());
    }
    parts(a).chain([END]).cmp(parts(b).chain([END]))
}

#[php_function(pure, returns = "int|bool")]
fn version_compare(version1: &[u8], version2: &[u8], #[default(null)] operator: Option<&[u8]>) -> Result<Value> {
    let order = compare(version1, version2);
    Ok(match operator {
        None => Value::from(order as i64),
        Some(b"<" | b"lt") => order.is_lt().into(),
        Some(b"<=" | b"le") => order.is_le().into(),
        Some(b">" | b"gt") => order.is_gt().into(),
        Some(b">=" | b"ge") => order.is_ge().into(),
        Some(b"==" | b"=" | b"eq") => order.is_eq().into(),
        Some(b"!=" | b"<>" | b"ne") => order.is_ne().into(),
        Some(_) => return Err(Error::argument(3, "must be a valid comparison operator")),
    })
}

php_exports! {
    functions: version_compare;
}
