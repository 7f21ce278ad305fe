//! Finding `?` and `:name` in SQL, for drivers whose databases have other placeholders, or that write the values in.
//!
//! What is inside a string, a quoted name or a comment is no placeholder. To get that wrong would let a value be
//! written into a string, where its own quotes would end it; so each dialect follows its server's current settings.

use std::ops::Range;

use hathi_vm::prelude::*;

use crate::driver::Parameter;
use crate::{Fault, Outcome};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Postgres,
    Mysql,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Syntax {
    pub dialect: Dialect,
    /// Whether a backslash escapes in ordinary strings.
    pub has_backslash_escapes: bool,
}

/// SQL with its placeholders found.
pub struct Template {
    sql: Str,
    syntax: Syntax,
    /// Each placeholder with the index of its key, and each `??` with none.
    marks: Vec<(Range<usize>, Option<usize>)>,
    /// Maps each position or name to its index. A name that recurs has one.
    keys: Array,
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn length_through(text: &[u8], start: usize, end: &[u8]) -> usize {
    memchr::memmem::find(&text[start..], end).map_or(text.len(), |at| start + at + end.len())
}

/// A doubled quote reads as two strings side by side, unless backslashes escape.
fn quoted_length(text: &[u8], has_escapes: bool) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at) {
        match byte {
            b'\\' if has_escapes => at += 2,
            _ if byte != text[0] => at += 1,
            _ if text.get(at + 1) == Some(&byte) => at += 2,
            _ => return at + 1,
        }
    }
    text.len()
}

fn nested_comment_length(text: &[u8]) -> usize {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 && at < text.len() {
        (at, depth) = match &text[at..] {
            [b'/', b'*', ..] => (at + 2, depth + 1),
            [b'*', b'/', ..] => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    at
}

impl Syntax {
    /// The length of the string, name, comment or other token at the start of `text`.
    fn token_length(self, text: &[u8]) -> usize {
        let is_postgres = self.dialect == Dialect::Postgres;
        let run = |is_part: &dyn Fn(u8) -> bool| 1 + text[1..].iter().take_while(|&&byte| is_part(byte)).count();
        let line = || run(&|byte| byte != b'\n' && !(is_postgres && byte == b'\r'));
        match text {
            [b'\'', ..] => quoted_length(text, self.has_backslash_escapes),
            [b'"', ..] => quoted_length(text, self.has_backslash_escapes && !is_postgres),
            [b'`', ..] if !is_postgres => quoted_length(text, false),
            [b'e' | b'E', b'\'', ..] if is_postgres => 1 + quoted_length(&text[1..], true),
            [b'-', b'-', ..] if is_postgres => line(),
            [b'-', b'-', ..=b' ', ..] | [b'#', ..] if !is_postgres => line(),
            [b'/', b'*', ..] if is_postgres => nested_comment_length(text),
            [b'/', b'*', ..] => length_through(text, 2, b"*/"),
            [b'$', next, ..] if is_postgres && !next.is_ascii_digit() => match run(&|byte| is_word(byte) || byte > 127)
            {
                tag if text.get(tag) == Some(&b'$') => length_through(text, tag + 1, &text[..=tag]),
                tag => tag,
            },
            [b':', b':', ..] => run(&|byte| byte == b':'),
            [first, ..] if is_word(*first) || *first > 127 => run(&|byte| is_word(byte) || byte > 127 || byte == b'$'),
            _ => 1,
        }
    }
}

fn invalid<T>(message: &str) -> Outcome<T> {
    Err(Fault::misuse("HY093", message).into())
}

impl Template {
    pub fn parse(sql: &Str, syntax: Syntax) -> Outcome<Template> {
        let (mut marks, mut keys, mut at) = (Vec::new(), Array::new(), 0);
        while at < sql.len() {
            let follows_word = at > 0 && sql[at - 1].is_ascii_alphanumeric();
            let (length, key) = match &sql[at..] {
                [b'?', b'?', ..] => (2, None),
                [b'?', ..] => (1, Some(Key::Int(keys.len() as i64))),
                [b':', name @ ..] if name.first().is_some_and(|&first| is_word(first)) && !follows_word => {
                    let length = 1 + name.iter().take_while(|&&byte| is_word(byte)).count();
                    (length, Some(Key::Str(Str::new(&sql[at..at + length]))))
                }
                rest => {
                    at += syntax.token_length(rest);
                    continue;
                }
            };
            let index = key.map(|key| {
                let index = keys.get(&key).and_then(|index| index.as_int()).map_or(keys.len(), |index| index as usize);
                keys.set(key, index);
                index
            });
            marks.push((at..at + length, index));
            at += length;
        }
        if !keys.has_list_layout() && keys.keys().any(|key| key.as_int().is_some()) {
            return invalid("mixed named and positional parameters");
        }
        Ok(Template { sql: sql.clone(), syntax, marks, keys })
    }

    /// A name may also be bound by its position.
    fn index_of(&self, key: &Key) -> Option<usize> {
        let by_position =
            key.as_int().and_then(|position| usize::try_from(position).ok()).filter(|&index| index < self.keys.len());
        by_position.or_else(|| Some(self.keys.get(key)?.as_int()? as usize))
    }

    pub fn check(&self, key: &Key) -> Outcome<()> {
        match key {
            _ if self.keys.is_empty() || self.index_of(key).is_some() => Ok(()),
            Key::Str(name) if self.syntax.dialect == Dialect::Postgres => invalid(&name.to_string()),
            _ => invalid("parameter was not defined"),
        }
    }

    /// The key's index for each placeholder in turn.
    pub fn indexes(&self) -> impl Iterator<Item = usize> {
        self.marks.iter().filter_map(|(_, index)| *index)
    }

    /// The parameter for each key, by index, if one is bound.
    pub fn arrange<'a>(&self, parameters: &'a [Parameter]) -> Vec<Option<&'a Parameter>> {
        let mut arranged = vec![None; self.keys.len()];
        for (parameter, index) in
            parameters.iter().filter_map(|parameter| Some((parameter, self.index_of(&parameter.key)?)))
        {
            arranged[index] = Some(parameter);
        }
        arranged
    }

    /// The SQL with what `write` appends in place of each placeholder.
    pub fn render(&self, mut write: impl FnMut(usize, &mut Vec<u8>)) -> Vec<u8> {
        let (mut text, mut done) = (Vec::with_capacity(self.sql.len()), 0);
        for (range, index) in &self.marks {
            text.extend_from_slice(&self.sql[std::mem::replace(&mut done, range.end)..range.start]);
            match index {
                Some(index) => write(*index, &mut text),
                None => text.push(b'?'),
            }
        }
        text.extend_from_slice(&self.sql[done..]);
        text
    }

    /// The SQL with each parameter written in as the literal that `quote` makes of it. `syntax` is the server's now.
    pub fn fill(
        &self,
        syntax: Syntax,
        parameters: &[Parameter],
        mut quote: impl FnMut(&Parameter) -> Outcome<Str>,
    ) -> Outcome<Str> {
        if syntax != self.syntax {
            return Template::parse(&self.sql, syntax)?.fill(syntax, parameters, quote);
        }
        if parameters.len() != self.keys.len() && !self.keys.is_empty() {
            return invalid("number of bound variables does not match number of tokens");
        }
        let literal =
            |parameter: Option<&Parameter>| parameter.map_or_else(|| invalid("parameter was not defined"), &mut quote);
        let literals = self.arrange(parameters).into_iter().map(literal).collect::<Outcome<Vec<_>>>()?;
        Ok(Str::new(&self.render(|index, text| {
            // After a minus, a negative number would begin a comment.
            text.extend((text.ends_with(b"-") && literals[index].starts_with(b"-")).then_some(b' '));
            text.extend_from_slice(&literals[index]);
        })))
    }
}

#[test]
fn only_what_is_outside_strings_names_and_comments_is_a_placeholder() {
    let shown = |dialect, has_backslash_escapes, sql: &str| {
        let template = Template::parse(&sql.into(), Syntax { dialect, has_backslash_escapes }).ok()?;
        String::from_utf8(template.render(|index, text| text.extend(format!("<{index}>").bytes()))).ok()
    };
    for (dialect, has_escapes, sql, expected) in [
        (Dialect::Postgres, false, r"'\' ? E'\'?' ?", r"'\' <0> E'\'?' <1>"),
        (Dialect::Postgres, true, r"'\' ?' ?", r"'\' ?' <0>"),
        (
            Dialect::Postgres,
            false,
            "$a$ ? $$ $a$ a$b$ ? /* /* */ ? */ ?? --?\n?",
            "$a$ ? $$ $a$ a$b$ <0> /* /* */ ? */ ? --?\n<1>",
        ),
        (Dialect::Postgres, false, "a::b :x::int [1:2] :y :x \":z\"", "a::b <0>::int [1:2] <1> <0> \":z\""),
        (
            Dialect::Mysql,
            true,
            "`?``?` \"\\\"?\" ? --? -- ?\n# ?\n/* ? */ ?",
            "`?``?` \"\\\"?\" <0> --<1> -- ?\n# ?\n/* ? */ <2>",
        ),
        (Dialect::Mysql, false, r"'\' ? '?", r"'\' <0> '?"),
    ] {
        assert_eq!(shown(dialect, has_escapes, sql).as_deref(), Some(expected));
    }
    assert_eq!(shown(Dialect::Mysql, true, "? :a"), None);
}
