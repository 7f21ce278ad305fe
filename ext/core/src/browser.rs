//! `get_browser`, which looks a user agent up in the file that `browscap` names.

use std::cmp::Reverse;

use hathi_bytecode::Scope;
use hathi_vm::prelude::*;

/// The file's sections, by their pattern in lower case. Each has the pattern as written, and its entries.
#[derive(Default)]
struct Capabilities(Option<Array>);

fn load(vm: &mut Vm, path: Str) -> Result<Array> {
    const RAW: i64 = 1;
    let sections = vm.call_function("parse_ini_file", [path.into(), true.into(), RAW.into()])?.into_array();
    let section = |(pattern, entries): (Key, Peek)| {
        let pattern = pattern.into_str();
        let mut section = Array::from_iter([("browser_name_pattern", &pattern)]);
        for (name, value) in entries.as_array()? {
            let value = match &*value.as_str()?.to_ascii_lowercase() {
                b"on" | b"yes" | b"true" => "1".into(),
                b"off" | b"no" | b"none" | b"false" => "".into(),
                _ => value.to_value(),
            };
            section.set(Str::new(&name.into_str().to_ascii_lowercase()), value);
        }
        Some((Str::new(&pattern.to_ascii_lowercase()), section))
    };
    Ok(sections.unwrap_or_default().iter().filter_map(section).collect())
}

/// `*` stands for any text, and `?` for any byte.
fn matches(pattern: &[u8], text: &[u8]) -> bool {
    let (mut at, mut read, mut retry) = (0, 0, None);
    while read < text.len() {
        (at, read) = match (pattern.get(at), retry) {
            (Some(b'*'), _) => *retry.insert((at + 1, read)),
            (Some(&byte), _) if byte == b'?' || byte == text[read] => (at + 1, read + 1),
            (_, Some((after_star, tried))) => *retry.insert((after_star, tried + 1)),
            _ => return false,
        };
    }
    pattern[at..].iter().all(|&byte| byte == b'*')
}

fn as_regex(pattern: &[u8]) -> Vec<u8> {
    let piece = |&byte: &u8| match byte {
        b'*' => b".*".to_vec(),
        b'?' => b".".to_vec(),
        b'.' | b'\\' | b'(' | b')' | b'~' | b'+' => vec![b'\\', byte],
        _ => vec![byte],
    };
    b"~^".iter().copied().chain(pattern.iter().flat_map(piece)).chain(*b"$~").collect()
}

#[php_function(or_false, returns = "object|array|false")]
fn get_browser(
    vm: &mut Vm,
    #[default(null)] user_agent: Option<&Str>,
    #[default(false)] return_array: bool,
) -> Result<Option<Value>> {
    let Some(path) = vm.ini("browscap").filter(|path| !path.is_empty()) else {
        return vm.warning("browscap ini directive not set").map(|()| None);
    };
    let sections = vm.state::<Capabilities>().0.clone().map_or_else(|| load(vm, path), Ok)?;
    vm.state::<Capabilities>().0 = Some(sections.clone());
    let server = vm.variable(Scope::Global, &Str::intern(b"_SERVER")).and_then(Value::into_array).unwrap_or_default();
    let Some(agent) = user_agent.cloned().or_else(|| server.get("HTTP_USER_AGENT")?.as_str().cloned()) else {
        return vm.warning("HTTP_USER_AGENT variable is not set, cannot determine user agent name").map(|()| None);
    };
    let agent = agent.to_ascii_lowercase();
    // The pattern that leaves least to wildcards wins.
    let fixed = |pattern: &Str| Reverse(pattern.iter().filter(|byte| !b"*?".contains(byte)).count());
    let best = sections.keys().map(Key::into_str).filter(|pattern| matches(pattern, &agent)).min_by_key(fixed);
    let default = Some(Str::from("default browser capability settings")).filter(|name| sections.contains_key(name));
    let Some(pattern) = best.or(default) else { return Ok(None) };

    let mut found = Array::from_iter([("browser_name_regex", as_regex(&pattern))]);
    let section = |name: &[u8]| sections.get(Str::new(&name.to_ascii_lowercase()))?.as_array().cloned();
    let lineage = std::iter::successors(section(&pattern), |child| section(child.get("parent")?.as_str()?));
    for entries in lineage.take(sections.len()) {
        for name in ["browser_name_pattern", "parent"].into_iter().map(Key::from).chain(entries.keys()) {
            entries.get(&name).map(|value| found.add(&name, value));
        }
    }
    Ok(Some(if return_array { found.into() } else { vm.std_object(found)?.into() }))
}

php_exports! {
    functions: get_browser;
    settings: #[system] "browscap";
}
