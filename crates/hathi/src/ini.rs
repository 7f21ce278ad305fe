//! Settings from an ini file and from `-d`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use hathi_vm::prelude::*;

use crate::arguments::Command;

const MAX_NESTING: u32 = 64;

/// Reads the file that `-c` or `PHPRC` names, and then `-d`.
pub fn configure(vm: &mut Vm, command: &Command) -> Result<(), String> {
    let default = || std::env::var_os("PHPRC").filter(|_| !command.ignores_default_ini);
    if let Some(mut path) = command.ini_path.clone().or_else(default).map(PathBuf::from) {
        if path.is_dir() {
            path.push("php.ini");
        }
        // As in PHP, a file that is not there sets nothing.
        let text = std::fs::read(&path).unwrap_or_default();
        for (number, line) in (1..).zip(text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii)) {
            if let Some((name, value)) = split_setting(line).filter(|_| !matches!(line, [b';' | b'[', ..])) {
                let value = evaluate(vm, value)
                    .ok_or_else(|| format!("hathi: syntax error in {} on line {number}", path.display()))?;
                vm.configure(name, &value);
            }
        }
    }
    for setting in &command.settings {
        let (name, text) = split_setting(setting.as_bytes()).unwrap_or((setting.as_bytes(), b"1"));
        let is_expression = text.first().is_some_and(|first| first.is_ascii_alphanumeric() || b"\"'".contains(first));
        let value = is_expression.then(|| evaluate(vm, text)).flatten();
        vm.configure(name, value.as_deref().unwrap_or(text));
    }
    Ok(())
}

fn split_setting(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let equals = line.iter().position(|&byte| byte == b'=')?;
    Some((line[..equals].trim_ascii(), line[equals + 1..].trim_ascii()))
}

/// A value: quoted or bare text, constants, `${VARIABLE}`, and `|`, `&`, `^`, `~` and `!` on integers.
fn evaluate(vm: &mut Vm, text: &[u8]) -> Option<Vec<u8>> {
    let mut reader = Reader { vm, rest: text };
    let value = reader.expression(0)?;
    matches!(reader.rest, [] | [b';', ..]).then_some(value)
}

struct Reader<'a> {
    vm: &'a mut Vm,
    rest: &'a [u8],
}

fn integer(text: &[u8]) -> i64 {
    hathi_ops::str_to_int(text)
}

impl<'a> Reader<'a> {
    /// The binary operators have one precedence.
    fn expression(&mut self, depth: u32) -> Option<Vec<u8>> {
        let mut value = self.operand(depth)?;
        while let [operator @ (b'|' | b'&' | b'^'), rest @ ..] = self.rest {
            self.rest = rest;
            let (left, right) = (integer(&value), integer(&self.operand(depth)?));
            let result = match operator {
                b'|' => left | right,
                b'&' => left & right,
                _ => left ^ right,
            };
            value = result.to_string().into();
        }
        Some(value)
    }

    fn operand(&mut self, depth: u32) -> Option<Vec<u8>> {
        self.rest = self.rest.trim_ascii_start();
        let [prefix @ (b'~' | b'!' | b'('), rest @ ..] = self.rest else { return self.text() };
        self.rest = (depth < MAX_NESTING).then_some(rest)?;
        if *prefix == b'(' {
            let value = self.expression(depth + 1)?;
            self.rest = self.rest.strip_prefix(b")")?.trim_ascii_start();
            return Some(value);
        }
        let operand = integer(&self.operand(depth + 1)?);
        Some(if *prefix == b'~' { !operand } else { i64::from(operand == 0) }.to_string().into())
    }

    fn until(&mut self, is_end: impl Fn(u8) -> bool) -> &'a [u8] {
        let length = self.rest.iter().position(|&byte| is_end(byte)).unwrap_or(self.rest.len());
        self.rest.split_off(..length).unwrap_or_default()
    }

    fn text(&mut self) -> Option<Vec<u8>> {
        let (mut value, mut is_quoted) = (Vec::new(), false);
        loop {
            match *self.rest {
                [b'"', ..] => is_quoted = !is_quoted,
                [b'$', b'{', ..] => {
                    let name = &self.until(|byte| byte == b'}')[2..];
                    value.extend(std::env::var_os(OsStr::from_bytes(name)).unwrap_or_default().as_bytes());
                }
                [b'\\', escaped @ (b'"' | b'\\' | b'$'), ..] if is_quoted => {
                    value.push(*self.rest.split_off_first().and(Some(&escaped))?)
                }
                [byte, ..] if is_quoted => value.push(byte),
                [b'\'', ..] => {
                    self.rest.split_off_first();
                    value.extend(self.until(|byte| byte == b'\''));
                }
                [] | [b'|' | b'&' | b'^' | b')' | b';' | b'~' | b'!' | b'(', ..] => {
                    return (!is_quoted).then_some(value);
                }
                [b'$', ..] => value.push(b'$'),
                _ => {
                    let word = self.until(|byte| b"\"'$|&^);~!(".contains(&byte));
                    value.extend(self.word(if self.rest.starts_with(b"$") { word } else { word.trim_ascii() }));
                    continue;
                }
            }
            self.rest.split_off_first()?;
        }
    }

    fn word(&mut self, word: &[u8]) -> Vec<u8> {
        match &*word.to_ascii_lowercase() {
            b"on" | b"yes" | b"true" => return b"1".into(),
            b"off" | b"no" | b"false" | b"none" | b"null" => return Vec::new(),
            _ => {}
        }
        let constant =
            word.first().is_some_and(u8::is_ascii_uppercase).then(|| self.vm.find_constant(word).ok()?).flatten();
        constant
            .and_then(|constant| self.vm.to_str(&constant.value).ok())
            .map_or_else(|| word.to_vec(), |text| text.to_vec())
    }
}
