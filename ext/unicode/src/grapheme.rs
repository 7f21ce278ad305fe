//! Text as a row of what readers take for characters.

use hathi_vm::prelude::*;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

const GRAPHEME_EXTR_COUNT: i64 = 0;
const GRAPHEME_EXTR_MAXBYTES: i64 = 1;
const GRAPHEME_EXTR_MAXCHARS: i64 = 2;

fn clusters(text: &[u8]) -> Option<Vec<&str>> {
    Some(str::from_utf8(text).ok()?.graphemes(true).collect())
}

/// A position among `count` things, from the end if it is negative.
fn absolute(position: i64, count: usize) -> i64 {
    if position < 0 { position + count as i64 } else { position }
}

#[php_function(returns = "int|false|null")]
fn grapheme_strlen(string: &[u8]) -> Option<i64> {
    Some(str::from_utf8(string).ok()?.graphemes(true).count() as i64)
}

#[php_function(or_false)]
fn grapheme_substr(string: &[u8], offset: i64, #[default(null)] length: Option<i64>) -> Option<String> {
    let all = clusters(string)?;
    let clamped = |position, count| absolute(position, count).clamp(0, count as i64) as usize;
    let rest = &all[clamped(offset, all.len())..];
    Some(rest[..clamped(length.unwrap_or(i64::MAX), rest.len())].concat())
}

#[php_function(pure, or_false)]
fn grapheme_str_split(string: &[u8], #[default(1)] length: i64) -> Result<Option<Array>> {
    if !(1..1 << 30).contains(&length) {
        return Err(Error::argument(2, "must be greater than 0 and less than or equal to 1073741823"));
    }
    Ok(clusters(string).map(|all| all.chunks(length as usize).map(|chunk| Value::from(chunk.concat())).collect()))
}

#[php_function(or_false)]
fn grapheme_extract(
    vm: &mut Vm,
    haystack: &[u8],
    size: i64,
    #[default(GRAPHEME_EXTR_COUNT)] r#type: i64,
    #[default(0)] offset: i64,
    #[default(null)] next: Option<&Ref>,
) -> Result<Option<String>> {
    let measure: fn(&str) -> usize = match r#type {
        GRAPHEME_EXTR_COUNT => |_| 1,
        GRAPHEME_EXTR_MAXBYTES => str::len,
        GRAPHEME_EXTR_MAXCHARS => |cluster| cluster.chars().count(),
        _ => {
            let types = "GRAPHEME_EXTR_COUNT, GRAPHEME_EXTR_MAXBYTES, or GRAPHEME_EXTR_MAXCHARS";
            return Err(Error::argument(3, format!("must be one of {types}")));
        }
    };
    let mut room = usize::try_from(size).map_err(|_| Error::argument(2, "must be greater than or equal to 0"))?;
    let offset = absolute(offset, haystack.len());
    let found = str::from_utf8(haystack).ok().and_then(|text| {
        let start = (usize::try_from(offset).ok()?..text.len()).find(|&at| text.is_char_boundary(at))?;
        let fits = |cluster: &&str| room.checked_sub(measure(cluster)).map(|rest| room = rest).is_some();
        Some((start, text[start..].graphemes(true).take_while(fits).collect::<String>()))
    });
    if let Some(next) = next {
        vm.assign(next, found.as_ref().map_or(offset, |(start, text)| (start + text.len()) as i64))?;
    }
    Ok(found.map(|(_, text)| text))
}

/// Clusters are alike if these give the same for them.
type Fold = fn(&str) -> String;
const EXACT: Fold = |cluster| cluster.nfd().collect();
const CASELESS: Fold = |cluster| cluster.nfd().flat_map(char::to_lowercase).collect();

fn search([haystack, needle]: [&[u8]; 2], offset: i64, fold: Fold, wants_last: bool) -> Result<Option<i64>> {
    let folded = |text| Some(clusters(text)?.into_iter().map(fold).collect::<Vec<_>>());
    let Some((haystack, needle)) = folded(haystack).zip(folded(needle)) else { return Ok(None) };
    let at = usize::try_from(absolute(offset, haystack.len())).ok().filter(|&at| at <= haystack.len());
    let at = at.ok_or_else(|| Error::argument(3, "must be contained in argument #1 ($haystack)"))?;
    let starts = if wants_last && offset < 0 { 0..=at } else { at..=haystack.len() };
    let mut matches = starts.filter(|&start| haystack[start..].starts_with(&needle));
    Ok(if wants_last { matches.next_back() } else { matches.next() }.map(|start| start as i64))
}

#[php_function(pure, or_false)]
fn grapheme_strpos(haystack: &[u8], needle: &[u8], #[default(0)] offset: i64) -> Result<Option<i64>> {
    search([haystack, needle], offset, EXACT, false)
}

#[php_function(pure, or_false)]
fn grapheme_stripos(haystack: &[u8], needle: &[u8], #[default(0)] offset: i64) -> Result<Option<i64>> {
    search([haystack, needle], offset, CASELESS, false)
}

#[php_function(pure, or_false)]
fn grapheme_strrpos(haystack: &[u8], needle: &[u8], #[default(0)] offset: i64) -> Result<Option<i64>> {
    search([haystack, needle], offset, EXACT, true)
}

#[php_function(pure, or_false)]
fn grapheme_strripos(haystack: &[u8], needle: &[u8], #[default(0)] offset: i64) -> Result<Option<i64>> {
    search([haystack, needle], offset, CASELESS, true)
}

php_exports! {
    functions:
        grapheme_strlen, grapheme_substr, grapheme_str_split, grapheme_extract, grapheme_strpos, grapheme_stripos,
        grapheme_strrpos, grapheme_strripos;
    constants: GRAPHEME_EXTR_COUNT, GRAPHEME_EXTR_MAXBYTES, GRAPHEME_EXTR_MAXCHARS;
}
