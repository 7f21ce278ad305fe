//! Patterns as PHP writes them, their cache, and the last error.

use std::rc::Rc;

use hathi_ext_strings::{ByteSet, escape_bytes};
use hathi_vm::Table;
use hathi_vm::prelude::*;
use pcre2_sys as sys;

use crate::engine::{self, Context, Failure, Matches, Options, Regex};

const CACHE_SIZE: usize = 4096;
const RECENT: usize = 256;

pub struct Pattern {
    pub regex: Regex,
    /// The name of each group, the whole match included.
    pub names: Box<[Option<Str>]>,
    /// How many groups have one.
    pub named: usize,
    pub has_marks: bool,
    context: Rc<Context>,
}

#[derive(Default)]
struct State {
    cache: Table<Rc<Pattern>>,
    /// Some of the cache, by the low bits of the text's hash.
    recent: Vec<Option<(Str, Rc<Pattern>)>>,
    context: Rc<Context>,
    last_error: Option<Failure>,
    /// The generation of the settings that the context's limits come from.
    settings: Option<u64>,
}

impl Pattern {
    /// The compiled form of `text`, or `None` after a warning. Clears the last error.
    #[inline]
    pub fn get(vm: &mut Vm, text: &Str) -> Result<Option<Rc<Self>>> {
        let generation = Some(vm.settings.generation);
        let state = vm.state::<State>();
        state.last_error = None;
        match state.recent.get(text.hash_code() as usize % RECENT) {
            Some(Some((known, pattern))) if state.settings == generation && known == text => Ok(Some(pattern.clone())),
            _ => Self::look_up(vm, text),
        }
    }

    #[inline(never)]
    fn look_up(vm: &mut Vm, text: &Str) -> Result<Option<Rc<Self>>> {
        let generation = Some(vm.settings.generation);
        let state = vm.state::<State>();
        let Some(pattern) = state.cache.get_str(text).filter(|_| state.settings == generation) else {
            return Self::prepare(vm, text);
        };
        state.recent.resize(RECENT, None);
        state.recent[text.hash_code() as usize % RECENT] = Some((text.clone(), pattern.clone()));
        Ok(Some(pattern.clone()))
    }

    #[cold]
    fn prepare(vm: &mut Vm, text: &Str) -> Result<Option<Rc<Self>>> {
        let [backtrack, depth] = ["pcre.backtrack_limit", "pcre.recursion_limit"].map(|name| vm.ini_int(name) as u32);
        let (generation, jit) = (vm.settings.generation, vm.ini_flag("pcre.jit"));
        vm.keep_state::<State>(|state| state.last_error = None);
        let state = vm.state::<State>();
        state.context.set_limits(backtrack, depth);
        state.settings = Some(generation);
        if let Some(pattern) = state.cache.get_str(text) {
            return Ok(Some(pattern.clone()));
        }
        match Self::compile(text, jit, state.context.clone()).map(Rc::new) {
            Ok(pattern) => {
                if state.cache.len() == CACHE_SIZE {
                    state.cache = Table::default();
                }
                state.cache.insert(text.clone(), pattern.clone());
                Ok(Some(pattern))
            }
            Err(complaint) => {
                state.last_error = Some(Failure::Internal);
                vm.warning(complaint).map(|()| None)
            }
        }
    }

    fn compile(text: &[u8], jit: bool, context: Rc<Context>) -> Result<Self, String> {
        let (source, modifiers) = unwrap(text)?;
        let regex = Regex::new(source, options(modifiers)?, jit)
            .map_err(|(message, offset)| format!("Compilation failed: {message} at offset {offset}"))?;
        let mut names = vec![None; regex.group_count()].into_boxed_slice();
        for (group, name) in regex.names() {
            names[group] = Some(Str::find_interned(name).unwrap_or_else(|| Str::new(name)));
        }
        let has_marks = source.windows(2).any(|pair| pair == b"(*");
        Ok(Self { named: names.iter().flatten().count(), has_marks, names, regex, context })
    }

    /// The matches in `subject` from `offset` on.
    #[inline]
    pub fn matches<'a>(&'a self, subject: &'a Str, offset: usize) -> Search<'a> {
        let matches = self.regex.matches(subject, offset, &self.context);
        Search { matches, has_failed: false }
    }
}

/// A walk over matches that records its failure as the last error.
pub struct Search<'a> {
    matches: Matches<'a>,
    pub has_failed: bool,
}

impl Search<'_> {
    #[inline]
    pub fn next(&mut self, vm: &mut Vm) -> Option<&engine::Groups> {
        match self.matches.advance() {
            Ok(found) => found.then_some(&self.matches.groups),
            Err(failure) => {
                (vm.state::<State>().last_error, self.has_failed) = (Some(failure), true);
                None
            }
        }
    }
}

/// What stands between the delimiters, and the modifiers after them.
fn unwrap(text: &[u8]) -> Result<(&[u8], &[u8]), String> {
    let start = text.iter().position(|&byte| !hathi_ops::is_space(byte)).ok_or("Empty regular expression")?;
    let (opening, body) = (text[start], &text[start + 1..]);
    if opening.is_ascii_alphanumeric() || matches!(opening, b'\\' | 0) {
        return Err("Delimiter must not be alphanumeric, backslash, or NUL byte".into());
    }
    let closing = b"([{<".iter().position(|&bracket| bracket == opening).map_or(opening, |index| b")]}>"[index]);
    let (mut at, mut depth) = (0, 0);
    while let Some(&byte) = body.get(at) {
        match byte {
            b'\\' => at += 1,
            _ if byte == closing && depth == 0 => return Ok((&body[..at], &body[at + 1..])),
            _ if byte == closing => depth -= 1,
            _ if byte == opening => depth += 1,
            _ => {}
        }
        at += 1;
    }
    let matching = if opening == closing { "" } else { "matching " };
    Err(format!("No ending {matching}delimiter '{}' found", Shown(&[closing])))
}

fn options(modifiers: &[u8]) -> Result<Options, String> {
    let mut options = Options::default();
    for &modifier in modifiers {
        options.main |= match modifier {
            b'i' => sys::PCRE2_CASELESS,
            b'm' => sys::PCRE2_MULTILINE,
            b'n' => sys::PCRE2_NO_AUTO_CAPTURE,
            b's' => sys::PCRE2_DOTALL,
            b'x' => sys::PCRE2_EXTENDED,
            b'A' => sys::PCRE2_ANCHORED,
            b'D' => sys::PCRE2_DOLLAR_ENDONLY,
            b'U' => sys::PCRE2_UNGREEDY,
            b'J' => sys::PCRE2_DUPNAMES,
            b'u' => sys::PCRE2_UTF | sys::PCRE2_UCP,
            b'r' => {
                options.extra |= sys::PCRE2_EXTRA_CASELESS_RESTRICT;
                0
            }
            b'S' | b'X' | b' ' | b'\n' | b'\r' => 0,
            0 => return Err("NUL byte is not a valid modifier".into()),
            _ => return Err(format!("Unknown modifier '{}'", Shown(&[modifier]))),
        };
    }
    Ok(options)
}

#[php_function(pure)]
fn preg_quote(str: &Str, #[default(null)] delimiter: Option<&[u8]>) -> Result<Str> {
    let delimiter = delimiter.and_then(<[u8]>::first).copied();
    static SPECIAL: ByteSet = ByteSet::of(b".\\+*?[^$(){}=!><|:-#]\0");
    let needs = |byte: u8| SPECIAL.contains(byte) | (Some(byte) == delimiter);
    escape_bytes(str, needs, |out, byte| Ok(if byte == 0 { out.append(br"\000") } else { out.append(&[b'\\', byte]) }?))
}

#[php_function(pure)]
fn preg_last_error(vm: &mut Vm) -> i64 {
    vm.state::<State>().last_error.map_or(0, |failure| failure as i64)
}

#[php_function(pure)]
fn preg_last_error_msg(vm: &mut Vm) -> &'static str {
    match vm.state::<State>().last_error {
        None => "No error",
        Some(Failure::Internal) => "Internal error",
        Some(Failure::BacktrackLimit) => "Backtrack limit exhausted",
        Some(Failure::RecursionLimit) => "Recursion limit exhausted",
        Some(Failure::BadUtf8) => "Malformed UTF-8 characters, possibly incorrectly encoded",
        Some(Failure::BadUtf8Offset) => "The offset did not correspond to the beginning of a valid UTF-8 code point",
        Some(Failure::JitStackLimit) => "JIT stack limit exhausted",
    }
}

php_exports! {
    functions: preg_quote, preg_last_error, preg_last_error_msg;
    constants: PREG_NO_ERROR = 0, PREG_INTERNAL_ERROR = 1, PREG_BACKTRACK_LIMIT_ERROR = 2,
        PREG_RECURSION_LIMIT_ERROR = 3, PREG_BAD_UTF8_ERROR = 4, PREG_BAD_UTF8_OFFSET_ERROR = 5,
        PREG_JIT_STACKLIMIT_ERROR = 6, PCRE_VERSION = Literal::Computed(|_| Ok(engine::version().into())),
        PCRE_VERSION_MAJOR = sys::PCRE2_MAJOR as i64, PCRE_VERSION_MINOR = sys::PCRE2_MINOR as i64,
        PCRE_JIT_SUPPORT = true;
    settings: "pcre.backtrack_limit" = "1000000", "pcre.recursion_limit" = "100000", "pcre.jit" = "1";
}
