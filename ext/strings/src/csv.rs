//! Comma-separated values.

use hathi_ops::is_space;
use hathi_vm::prelude::*;

#[derive(Clone, Copy)]
pub struct Dialect {
    pub separator: u8,
    pub enclosure: u8,
    /// Keeps the byte after it from closing a field, and stays in the text itself.
    pub escape: Option<u8>,
}

fn without_line_end(line: &[u8]) -> &[u8] {
    match line {
        [text @ .., b'\r', b'\n'] | [text @ .., b'\r' | b'\n'] | text => text,
    }
}

impl Dialect {
    /// Checks three arguments, of which the separator is number `position`.
    pub fn from_arguments(
        vm: &mut Vm,
        call: &Call,
        position: usize,
        [separator, enclosure, escape]: [&[u8]; 3],
    ) -> Result<Self> {
        let one_byte = |text: &[u8], position| match text {
            &[byte] => Ok(byte),
            _ => Err(Error::argument(position, "must be a single character")),
        };
        let (separator, enclosure) = (one_byte(separator, position)?, one_byte(enclosure, position + 1)?);
        if escape.len() > 1 {
            return Err(Error::argument(position + 2, "must be empty or a single character"));
        }
        if call.argument(position + 1).is_undef() {
            vm.deprecated("the $escape parameter must be provided as its default value will change")?;
        }
        Ok(Self { separator, enclosure, escape: escape.first().copied() })
    }

    /// Splits a record. While an enclosed field stays open, `next_line` is asked for more of it.
    pub fn parse(self, line: &[u8], mut next_line: impl FnMut() -> Result<Vec<u8>>) -> Result<Array> {
        if without_line_end(line).is_empty() {
            return Ok([Value::NULL].into_iter().collect());
        }
        let mut text = line.to_vec();
        let mut fields = Array::new();
        let mut at = 0;
        loop {
            let mut field = Vec::new();
            let opening = at + text[at..].iter().take_while(|&&byte| is_space(byte) && byte != self.separator).count();
            let is_enclosed = text.get(opening) == Some(&self.enclosure);
            if is_enclosed {
                at = opening + 1;
                loop {
                    if at == text.len() {
                        text.extend(next_line()?);
                    }
                    let (kept, passed) = match text[at..] {
                        [] => break,
                        [first, second, ..] if first == self.enclosure && second == first => (1, 2),
                        [first, ..] if first == self.enclosure => {
                            at += 1;
                            break;
                        }
                        [first, _, ..] if Some(first) == self.escape => (2, 2),
                        _ => (1, 1),
                    };
                    field.extend(&text[at..at + kept]);
                    at += passed;
                }
            }
            let length = memchr::memchr(self.separator, &text[at..]);
            let rest = length.map_or(without_line_end(&text[at..]), |length| &text[at..at + length]);
            field.extend(if is_enclosed { rest } else { without_line_end(rest) });
            fields.push(field);
            match length {
                Some(length) => at += length + 1,
                None => return Ok(fields),
            }
        }
    }

    /// One record, without its line ending.
    pub fn format(self, vm: &mut Vm, fields: &Array) -> Result<Vec<u8>> {
        let is_special = |&byte: &u8| {
            b" \t\r\n".contains(&byte) || byte == self.separator || byte == self.enclosure || Some(byte) == self.escape
        };
        let mut line = Vec::new();
        for (index, field) in fields.values().enumerate() {
            let field = vm.to_str(&field.deref_value())?;
            let enclosure = field.iter().any(is_special).then_some(self.enclosure);
            line.extend((index > 0).then_some(self.separator));
            line.extend(enclosure);
            let mut is_escaped = false;
            for &byte in field.iter() {
                let is_escape = Some(byte) == self.escape;
                line.extend((byte == self.enclosure && !is_escaped && !is_escape).then_some(byte));
                line.push(byte);
                is_escaped = is_escape;
            }
            line.extend(enclosure);
        }
        Ok(line)
    }
}

#[php_function(pure)]
fn str_getcsv(
    vm: &mut Vm,
    call: &Call,
    string: &[u8],
    #[default(",")] separator: &[u8],
    #[default("\"")] enclosure: &[u8],
    #[default("\\")] escape: &[u8],
) -> Result<Array> {
    Dialect::from_arguments(vm, call, 2, [separator, enclosure, escape])?.parse(string, || Ok(Vec::new()))
}

php_exports! {
    functions: str_getcsv;
}
