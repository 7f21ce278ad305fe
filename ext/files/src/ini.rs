//! The ini format.

use std::os::unix::ffi::OsStrExt;

use hathi_ops::{numeric, str_to_int};
use hathi_vm::prelude::*;

use crate::contents::file_get_contents;

const INI_SCANNER_NORMAL: i64 = 0;
const INI_SCANNER_RAW: i64 = 1;
const INI_SCANNER_TYPED: i64 = 2;
const DEEPEST: u32 = 200;

pub struct SyntaxError {
    pub unexpected: String,
    pub line: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Names {
    AreConstants,
    AreText,
}

struct Reader<'a> {
    vm: &'a mut Vm,
    rest: &'a [u8],
    mode: i64,
    /// What would close the construct that is open, as a syntax error says it.
    expected: &'static str,
}

/// The entries of an ini text, with its sections merged.
pub fn parse_ini(vm: &mut Vm, text: &[u8]) -> Result<Array, SyntaxError> {
    parse(vm, text, false, INI_SCANNER_NORMAL)
}

fn parse(vm: &mut Vm, text: &[u8], by_section: bool, mode: i64) -> Result<Array, SyntaxError> {
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    let mut reader = Reader { vm, rest: text, mode, expected: "" };
    reader.entries(by_section).ok_or_else(|| SyntaxError {
        line: 1 + (0..text.len() - reader.rest.len()).filter(|&at| ends_line(&text[at..])).count(),
        unexpected: match reader.rest {
            _ if reader.expected.ends_with("']'") => format!("end of file{}", reader.expected),
            [] => format!("end of file{}", reader.expected),
            [b'\n' | b'\r' | b';', ..] => "END_OF_LINE".into(),
            [byte, ..] => format!("'{}'", Shown(&[*byte])),
        },
    })
}

fn ends_line(text: &[u8]) -> bool {
    matches!(text, [b'\n' | b'\r', ..]) && !text.starts_with(b"\r\n")
}

/// The value of `on`, `no`, `null` and the like.
fn keyword(word: &[u8]) -> Option<Value> {
    match &*word.to_ascii_lowercase() {
        b"true" | b"on" | b"yes" => Some(Value::TRUE),
        b"false" | b"off" | b"no" | b"none" => Some(Value::FALSE),
        b"null" => Some(Value::NULL),
        _ => None,
    }
}

/// Changes the array that `array` has under `key`, making it one if it is not.
fn nested(array: &mut Array, key: &Key, change: impl FnOnce(&mut Array)) {
    array.update(key, |value| {
        let mut inner = value.take().into_array().unwrap_or_default();
        change(&mut inner);
        *value = inner.into();
    });
}

impl<'a> Reader<'a> {
    fn until(&mut self, stops: &[u8]) -> &'a [u8] {
        self.rest.split_off(..self.rest.iter().take_while(|byte| !stops.contains(byte)).count()).unwrap_or_default()
    }

    fn blanks(&mut self) -> &'a [u8] {
        self.rest
            .split_off(..self.rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count())
            .unwrap_or_default()
    }

    fn eat(&mut self, expected: u8) -> Option<()> {
        self.rest.strip_prefix(&[expected]).map(|rest| self.rest = rest)
    }

    fn at_line_end(&self) -> bool {
        matches!(self.rest, [] | [b'\n' | b'\r' | b';', ..])
    }

    /// A section's name as it stands, up to the last `]` of its line.
    fn raw_section(&mut self) -> Option<Str> {
        let line = self.rest.split(|byte| b"\r\n".contains(byte)).next()?;
        let name = &line[..line.iter().rposition(|&byte| byte == b']').or_else(|| self.unclosed_bracket())?];
        self.rest = &self.rest[name.len() + 1..];
        Some(name.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(name).into())
    }

    /// On a syntax error it stops where the error is.
    fn entries(&mut self, by_section: bool) -> Option<Array> {
        let (mut all, mut section) = (Array::new(), None);
        loop {
            self.rest = self.rest.trim_ascii_start();
            if self.rest.is_empty() {
                return Some(all);
            } else if self.eat(b';').is_some() {
                self.until(b"\r\n");
            } else if self.eat(b'[').is_some() {
                let name = Key::normalized(if self.mode == INI_SCANNER_RAW {
                    self.raw_section()?
                } else {
                    self.bracketed(Names::AreText)?
                });
                section = by_section.then(|| all.set(&name, Array::new())).map(|()| name);
            } else {
                let name = Some(self.until(b"=\r\n\t;&|^$~(){}!\"[]").trim_ascii()).filter(|name| !name.is_empty())?;
                let index = if self.eat(b'[').is_some() { Some(self.bracketed(Names::AreConstants)?) } else { None };
                self.blanks();
                if self.eat(b'=').is_none() {
                    index.is_none().then_some(())?;
                    continue;
                }
                let (name, value) = (keyword(name).is_none().then(|| Key::normalized(name.into()))?, self.value()?);
                let store = |entries: &mut Array| match index {
                    None => entries.set(name, value),
                    Some(index) if index.is_empty() => nested(entries, &name, |list| _ = list.push(value)),
                    Some(index) => nested(entries, &name, |map| map.set(Key::normalized(index), value)),
                };
                match &section {
                    Some(section) => nested(&mut all, section, store),
                    None => store(&mut all),
                }
            }
        }
    }

    fn bracketed(&mut self, names: Names) -> Option<Str> {
        let text = self.text(b"]\r\n;", names)?;
        self.eat(b']').map(|()| text).or_else(|| self.unclosed_bracket())
    }

    /// PHP takes the end of the line for that of the file here.
    fn unclosed_bracket<T>(&mut self) -> Option<T> {
        self.expected = ", expecting ']'";
        None
    }

    fn value(&mut self) -> Option<Value> {
        self.blanks();
        let start = self.rest;
        let line = self.until(b"\r\n");
        let bare = line.split(|&byte| byte == b';').next().unwrap_or_default().trim_ascii_end();
        if self.mode == INI_SCANNER_RAW {
            let quoted =
                line.strip_prefix(b"\"").and_then(|rest| Some(&rest[..rest.iter().rposition(|&byte| byte == b'"')?]));
            return Some(
                quoted
                    .filter(|quoted| matches!(line[quoted.len() + 2..].trim_ascii(), [] | [b';', ..]))
                    .unwrap_or(bare)
                    .into(),
            );
        }
        let is_plain_number = !matches!(bare, [b'+', ..]) && !bare.iter().any(u8::is_ascii_alphabetic);
        let number =
            numeric(bare).filter(|number| matches!(number, Number::Int(_)) && is_plain_number || bare.contains(&b'.'));
        match (keyword(bare), number) {
            (Some(value), _) if self.mode == INI_SCANNER_TYPED => Some(value),
            (Some(value), _) => Some(if value.as_bool() == Some(true) { "1" } else { "" }.into()),
            (_, Some(number)) if self.mode == INI_SCANNER_TYPED => Some(number.into()),
            _ if bare.is_empty() => Some("".into()),
            _ => {
                self.rest = start;
                let text = self.expression(0).filter(|_| self.at_line_end())?;
                let is_computed =
                    bare.iter().any(|byte| b"|&^~!".contains(byte)) && !bare.iter().any(|byte| b"\"'".contains(byte));
                Some(if is_computed && self.mode == INI_SCANNER_TYPED { str_to_int(&text).into() } else { text.into() })
            }
        }
    }

    /// The binary operators have one precedence, and work on 32 bits.
    fn expression(&mut self, depth: u32) -> Option<Str> {
        let mut value = self.operand(depth)?;
        while let [operator @ (b'|' | b'&' | b'^'), rest @ ..] = self.rest {
            self.rest = rest;
            let (left, right) = (str_to_int(&value) as i32, str_to_int(&self.operand(depth)?) as i32);
            let result = if *operator == b'|' {
                left | right
            } else if *operator == b'&' {
                left & right
            } else {
                left ^ right
            };
            value = Str::from_int(result.into());
        }
        Some(value)
    }

    fn operand(&mut self, depth: u32) -> Option<Str> {
        self.blanks();
        let [prefix @ (b'~' | b'!' | b'('), rest @ ..] = self.rest else {
            let length = self.rest.len();
            return self.text(b"=\r\n;&|^~()!", Names::AreConstants).filter(|_| self.rest.len() < length);
        };
        self.rest = (depth < DEEPEST).then_some(rest)?;
        if *prefix == b'(' {
            let value = self.expression(depth + 1)?;
            self.eat(b')')?;
            self.blanks();
            return Some(value);
        }
        let operand = str_to_int(&self.operand(depth + 1)?) as i32;
        Some(Str::from_int(if *prefix == b'~' { (!operand).into() } else { (operand == 0).into() }))
    }

    /// Words, constants, quotations and `${variables}` run together, up to one of `stops`.
    fn text(&mut self, stops: &[u8], names: Names) -> Option<Str> {
        let mut out = StrBuf::new();
        self.blanks();
        loop {
            let blanks = self.blanks();
            if self.rest.first().is_none_or(|byte| stops.contains(byte)) {
                return Some(out.finish());
            } else if self.eat(b'"').is_some() {
                self.quotation(&mut out)?;
                self.blanks();
                continue;
            }
            out.extend_from_slice(blanks);
            if self.rest.starts_with(b"${") {
                self.variable(&mut out)?;
            } else if self.eat(b'\'').is_some() {
                out.extend_from_slice(self.until(b"'"));
                self.eat(b'\'')?;
            } else if self.eat(b'$').is_some() {
                out.push(b'$');
            } else {
                let word = self.until(&[stops, b" \t\"'$"].concat());
                let is_name =
                    word.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_') && keyword(word).is_none();
                let constant =
                    if is_name && names == Names::AreConstants { self.vm.find_constant(word).ok()? } else { None };
                out.extend_from_slice(
                    &constant.map_or(Ok(word.into()), |constant| self.vm.to_str(&constant.value)).ok()?,
                );
            }
        }
    }

    fn quotation(&mut self, out: &mut StrBuf) -> Option<()> {
        while self.eat(b'"').is_none() {
            match self.rest {
                [b'$', b'{', ..] => self.variable(out)?,
                // A path may end in a backslash.
                [b'\\', b'"'] | [b'\\', b'"', b'\r' | b'\n', ..] => out.push(*self.rest.split_off_first()?),
                [b'\\', byte @ (b'"' | b'\\' | b'$'), rest @ ..] | [byte, rest @ ..] => {
                    out.push(*byte);
                    self.rest = rest;
                }
                [] => {
                    self.expected = ", expecting TC_DOLLAR_CURLY or TC_QUOTED_STRING or '\"'";
                    return None;
                }
            }
        }
        Some(())
    }

    /// `${name}` or `${name:-fallback}`: a setting from start-up, or an environment variable.
    fn variable(&mut self, out: &mut StrBuf) -> Option<()> {
        let inside = &self.until(b"}\r\n")[2..];
        let split = inside.windows(2).position(|pair| pair == b":-");
        let (name, fallback) = split.map_or((inside, &[][..]), |at| (&inside[..at], &inside[at + 2..]));
        let environment =
            || std::env::var_os(std::ffi::OsStr::from_bytes(name)).map(|value| Str::new(value.as_bytes()));
        let value = self.vm.settings.configured.get(name).cloned().or_else(environment);
        out.extend_from_slice(value.as_deref().unwrap_or(fallback));
        let closed = self.eat(b'}');
        if closed.is_none() {
            self.expected = ", expecting TC_FALLBACK or '}'";
        }
        closed
    }
}

fn parse_or_warn(vm: &mut Vm, text: &[u8], source: &[u8], by_section: bool, mode: i64) -> Result<Option<Array>> {
    if !(INI_SCANNER_NORMAL..=INI_SCANNER_TYPED).contains(&mode) {
        return Err(Error::argument(3, "must be one of INI_SCANNER_NORMAL, INI_SCANNER_RAW, or INI_SCANNER_TYPED"));
    }
    parse(vm, text, by_section, mode).map(Some).or_else(|SyntaxError { unexpected, line }| {
        vm.raise(Level::WARNING, format!("syntax error, unexpected {unexpected} in {} on line {line}\n", Shown(source)))
            .map(|()| None)
    })
}

#[php_function(or_false)]
fn parse_ini_string(
    vm: &mut Vm,
    ini_string: &[u8],
    #[default(false)] process_sections: bool,
    #[default(INI_SCANNER_NORMAL)] scanner_mode: i64,
) -> Result<Option<Array>> {
    parse_or_warn(vm, hathi_ops::up_to_nul(ini_string), b"Unknown", process_sections, scanner_mode)
}

#[php_function(or_false)]
fn parse_ini_file(
    vm: &mut Vm,
    filename: &[u8],
    #[default(false)] process_sections: bool,
    #[default(INI_SCANNER_NORMAL)] scanner_mode: i64,
) -> Result<Option<Array>> {
    if filename.is_empty() {
        return Err(Error::argument(1, "must not be empty"));
    }
    let Some(text) = file_get_contents(vm, filename, true, None, 0, None)? else { return Ok(None) };
    parse_or_warn(vm, &text, filename, process_sections, scanner_mode)
}

php_exports! {
    functions: parse_ini_string, parse_ini_file;
    constants: INI_SCANNER_NORMAL, INI_SCANNER_RAW, INI_SCANNER_TYPED;
}
