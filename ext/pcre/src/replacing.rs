//! Replacing matches.

use hathi_vm::prelude::*;

use crate::engine::Groups;
use crate::pattern::Pattern;

#[derive(Clone, Copy)]
enum Replacement<'a> {
    /// A template, or an array with one for each pattern.
    Templates(&'a Value),
    /// With the flags for the match array that it gets.
    Callback(&'a Callable, i64),
}

/// The group that `$1`, `\1` or `${1}` at the start of `text` names, and what follows it.
fn back_reference(text: &[u8]) -> Option<(usize, &[u8])> {
    let (digits, is_braced) = text.strip_prefix(b"${").map_or((&text[1..], false), |rest| (rest, true));
    let (number, rest) = match digits {
        [tens @ b'0'..=b'9', ones @ b'0'..=b'9', rest @ ..] => ((tens - b'0') * 10 + (ones - b'0'), rest),
        [ones @ b'0'..=b'9', rest @ ..] => (ones - b'0', rest),
        _ => return None,
    };
    Some((number.into(), if is_braced { rest.strip_prefix(b"}")? } else { rest }))
}

fn expand(out: &mut StrBuf, mut template: &[u8], subject: &[u8], groups: &Groups) -> Result<()> {
    while let Some(at) = template.iter().position(|byte| matches!(byte, b'\\' | b'$')) {
        out.append(&template[..at])?;
        let text;
        (text, template) = match (&template[at..], back_reference(&template[at..])) {
            ([b'\\', b'\\' | b'$', ..], _) => template[at + 1..].split_at(1),
            (_, Some((group, rest))) => (&subject[groups.get(group).unwrap_or_default()], rest),
            (rest, None) => rest.split_at(1),
        };
        out.append(text)?;
    }
    Ok(out.append(template)?)
}

struct Replacer {
    limit: i64,
    count: i64,
    /// Subjects in which nothing matched are left out.
    filters: bool,
}

impl Replacer {
    fn new(limit: i64) -> Self {
        Self { limit, count: 0, filters: false }
    }

    /// Applies one pattern; `None` if that fails.
    fn apply(&mut self, vm: &mut Vm, pattern: &Str, replacement: Replacement, subject: Str) -> Result<Option<Str>> {
        let Some(pattern) = Pattern::get(vm, pattern)? else { return Ok(None) };
        let mut search = pattern.matches(&subject, 0);
        let (mut out, mut copied, mut done) = (StrBuf::new(), 0, 0);
        while done != self.limit
            && let Some(groups) = search.next(vm)
        {
            if done == 0 {
                out = StrBuf::try_with_capacity(subject.len() + 16)?;
            }
            out.append(&subject[copied..groups.whole().start])?;
            match replacement {
                Replacement::Templates(template) if let Some(template) = template.as_str() => {
                    expand(&mut out, template, &subject, groups)?
                }
                Replacement::Templates(template) => expand(&mut out, &vm.to_str(template)?, &subject, groups)?,
                Replacement::Callback(callback, flags) => {
                    let answer = vm.call(callback, [pattern.match_array(&subject, groups, flags)?.into()])?;
                    out.append(&vm.to_str(&answer)?)?;
                }
            }
            (copied, done) = (groups.whole().end, done + 1);
        }
        self.count += done;
        if search.has_failed {
            return Ok(None);
        }
        drop(search);
        if done == 0 {
            return Ok(Some(subject));
        }
        out.append(&subject[copied..])?;
        Ok(Some(out.finish()))
    }

    /// Applies a pattern, or each of an array in turn.
    fn apply_each(
        &mut self,
        vm: &mut Vm,
        patterns: &Value,
        replacement: Replacement,
        mut subject: Str,
    ) -> Result<Option<Str>> {
        if let Some(pattern) = patterns.as_str() {
            return self.apply(vm, pattern, replacement, subject);
        }
        let mut templates = match replacement {
            Replacement::Templates(templates) => templates.as_array().map(Array::values),
            Replacement::Callback(..) => None,
        };
        for pattern in patterns.as_array().into_iter().flat_map(Array::values) {
            let pattern = vm.to_str(&pattern.deref_value())?;
            let template =
                templates.as_mut().map(|templates| templates.next().map_or(Value::NULL, |value| value.deref_value()));
            let template = template.map(|template| vm.to_str(&template).map(Value::from)).transpose()?;
            match self.apply(vm, &pattern, template.as_ref().map_or(replacement, Replacement::Templates), subject)? {
                Some(replaced) => subject = replaced,
                None => return Ok(None),
            }
        }
        Ok(Some(subject))
    }

    /// Replaces in a string, or in each of an array.
    fn run(&mut self, vm: &mut Vm, patterns: &Value, replacement: Replacement, subjects: &Value) -> Result<Value> {
        let mut replace = |vm: &mut Vm, subject: &Value| -> Result<Option<Str>> {
            let (subject, before) = (vm.to_str(subject)?, self.count);
            Ok(self.apply_each(vm, patterns, replacement, subject)?.filter(|_| !self.filters || self.count > before))
        };
        let Some(subjects) = subjects.as_array() else { return Ok(replace(vm, subjects)?.into()) };
        let mut results = Array::new();
        for (key, subject) in subjects.iter() {
            if let Some(result) = replace(vm, &subject.deref_value())? {
                results.set(key, result);
            }
        }
        Ok(results.into())
    }

    fn finish(self, vm: &mut Vm, count: Option<&Ref>, result: Value) -> Result<Value> {
        count.map_or(Ok(()), |count| vm.assign(count, self.count)).map(|()| result)
    }

    fn with_templates(
        mut self,
        vm: &mut Vm,
        [pattern, replacement, subject]: [&Value; 3],
        count: Option<&Ref>,
    ) -> Result<Value> {
        if pattern.as_array().is_none() && replacement.as_array().is_some() {
            return Err(Error::argument_type(
                1,
                "must be of type array when argument #2 ($replacement) is an array, string given",
            ));
        }
        let result = self.run(vm, pattern, Replacement::Templates(replacement), subject)?;
        self.finish(vm, count, result)
    }
}

#[php_function(pure, returns = "array|string|null")]
fn preg_replace(
    vm: &mut Vm,
    #[ty("array|string")] pattern: &Value,
    #[ty("array|string")] replacement: &Value,
    #[ty("array|string")] subject: &Value,
    #[default(-1)] limit: i64,
    #[default(null)] count: Option<&Ref>,
) -> Result<Value> {
    Replacer::new(limit).with_templates(vm, [pattern, replacement, subject], count)
}

#[php_function(pure, returns = "array|string|null")]
fn preg_filter(
    vm: &mut Vm,
    #[ty("array|string")] pattern: &Value,
    #[ty("array|string")] replacement: &Value,
    #[ty("array|string")] subject: &Value,
    #[default(-1)] limit: i64,
    #[default(null)] count: Option<&Ref>,
) -> Result<Value> {
    Replacer { filters: true, ..Replacer::new(limit) }.with_templates(vm, [pattern, replacement, subject], count)
}

#[php_function(returns = "array|string|null")]
fn preg_replace_callback(
    vm: &mut Vm,
    #[ty("array|string")] pattern: &Value,
    callback: Callable,
    #[ty("array|string")] subject: &Value,
    #[default(-1)] limit: i64,
    #[default(null)] count: Option<&Ref>,
    #[default(0)] flags: i64,
) -> Result<Value> {
    let mut replacer = Replacer::new(limit);
    let result = replacer.run(vm, pattern, Replacement::Callback(&callback, flags), subject)?;
    replacer.finish(vm, count, result)
}

#[php_function(returns = "array|string|null")]
fn preg_replace_callback_array(
    vm: &mut Vm,
    pattern: &Array,
    #[ty("array|string")] subject: &Value,
    #[default(-1)] limit: i64,
    #[default(null)] count: Option<&Ref>,
    #[default(0)] flags: i64,
) -> Result<Value> {
    let mut replacer = Replacer::new(limit);
    let mut result = subject.clone();
    for (pattern, callback) in pattern.iter() {
        let Key::Str(pattern) = pattern else {
            return Err(Error::argument_type(1, "must contain only string patterns as keys"));
        };
        let callback = vm
            .callable(&callback.deref_value())?
            .map_err(|_| Error::argument_type(1, "must contain only valid callbacks"))?;
        result = replacer.run(vm, &pattern.into(), Replacement::Callback(&callback, flags), &result)?;
        if result.is_null() {
            return Ok(result);
        }
    }
    replacer.finish(vm, count, result)
}

php_exports! {
    functions: preg_replace, preg_filter, preg_replace_callback, preg_replace_callback_array;
}
