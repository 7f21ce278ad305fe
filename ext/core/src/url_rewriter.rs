//! `output_add_rewrite_var`: an output handler that adds variables to a page's links and forms.

use std::rc::Rc;

use hathi_bytecode::Scope;
use hathi_ext_strings::{ENT_QUOTES, Url, htmlspecialchars, rawurlencode};
use hathi_vm::prelude::*;
use hathi_vm::{Function, OutputBuffer, OutputFlags};

use crate::output::ABILITIES;

#[derive(Default)]
struct Rewriter {
    /// For links: `a=1&b=2`.
    query: Vec<u8>,
    /// For forms: hidden inputs.
    fields: Vec<u8>,
    /// A tag that the last chunk of output ended in.
    unfinished: Vec<u8>,
    is_started: bool,
}

/// The program's variables and the session's ID are added by separate handlers, under separate settings.
#[derive(Clone, Copy)]
enum Channel {
    Variables,
    Session,
}

impl Channel {
    fn state(self, vm: &mut Vm) -> &mut Rewriter {
        &mut vm.state::<[Rewriter; 2]>()[self as usize]
    }

    fn setting(self, vm: &Vm, name: &str) -> Option<Str> {
        vm.ini(format!("{}{name}", ["url_rewriter.", "session.trans_sid_"][self as usize]))
    }
}

/// What to rewrite, and with what.
struct Rules {
    tags: Vec<u8>,
    hosts: Vec<u8>,
    separator: Str,
    query: Vec<u8>,
    fields: Vec<u8>,
}

impl Rules {
    fn is_ours(&self, url: &Url) -> bool {
        let is_web = |scheme: &[u8]| scheme.eq_ignore_ascii_case(b"http") || scheme.eq_ignore_ascii_case(b"https");
        let is_listed =
            |host: &[u8]| self.hosts.split(|&byte| byte == b',').any(|known| known.eq_ignore_ascii_case(host));
        url.scheme.is_none_or(is_web) && url.host.is_none_or(is_listed)
    }

    fn write_link(&self, link: &[u8], out: &mut Vec<u8>) {
        let Some(url) = Url::parse(link).filter(|url| self.is_ours(url) && !link.starts_with(b"#")) else {
            return out.extend(link);
        };
        let (address, fragment) = link.split_at(link.iter().position(|&byte| byte == b'#').unwrap_or(link.len()));
        let joint: &[u8] = match url {
            Url { query: Some(_), .. } => &self.separator,
            Url { host: Some(_), path: None, fragment: None, .. } => b"/?",
            _ => b"?",
        };
        out.extend([address, joint, &self.query, fragment].concat());
    }

    /// `tag` runs from `<` to `>`.
    fn write_tag(&self, tag: &[u8], out: &mut Vec<u8>) {
        let run = |from: usize, belongs: &dyn Fn(&u8) -> bool| {
            from + tag[from..].iter().take_while(|byte| belongs(byte)).count()
        };
        let mut at = run(1, &|byte| byte.is_ascii_alphabetic() || *byte == b':');
        let name = tag[1..at].to_ascii_lowercase();
        let mut entries = self.tags.split(|&byte| byte == b',');
        let Some(wanted) = entries.find_map(|entry| entry.trim_ascii().strip_prefix(&*name)?.strip_prefix(b"=")) else {
            return out.extend(tag);
        };
        let (mut copied, mut gets_fields) = (0, name == b"form");
        while let Some(equals) = tag[at..].iter().position(|&byte| byte == b'=').map(|offset| at + offset) {
            let attribute = tag[at..equals].trim_ascii_end().rsplit(u8::is_ascii_whitespace).next().unwrap_or_default();
            let open = run(equals + 1, &u8::is_ascii_whitespace);
            let quote = Some(tag[open]).filter(|byte| b"\"'".contains(byte));
            let start = open + usize::from(quote.is_some());
            at = run(start, &|&byte| byte != b'>' && quote.map_or(!byte.is_ascii_whitespace(), |quote| byte != quote));
            if attribute.eq_ignore_ascii_case(wanted) {
                out.extend(&tag[copied..start]);
                self.write_link(&tag[start..at], out);
                copied = at;
            } else if attribute.eq_ignore_ascii_case(b"action") {
                gets_fields &= Url::parse(&tag[start..at]).is_some_and(|url| self.is_ours(&url));
            }
        }
        out.extend(&tag[copied..]);
        out.extend(self.fields.iter().filter(|_| gets_fields));
    }
}

/// The hosts whose links are rewritten: those listed, or else the one that was asked for the page.
fn hosts(vm: &mut Vm, channel: Channel) -> Option<Vec<u8>> {
    if let Some(listed) = channel.setting(vm, "hosts").filter(|listed| !listed.is_empty()) {
        return Some(listed.to_vec());
    }
    let server = vm.variable(Scope::Global, &Str::intern(b"_SERVER"))?.into_array()?;
    Some(server.get("HTTP_HOST")?.as_str()?.split(|&byte| byte == b':').next()?.to_vec())
}

#[php_function]
fn rewrite_variables(vm: &mut Vm, output: &[u8], phase: i64) -> Vec<u8> {
    rewrite(vm, Channel::Variables, output, phase)
}

#[php_function]
fn rewrite_session(vm: &mut Vm, output: &[u8], phase: i64) -> Vec<u8> {
    rewrite(vm, Channel::Session, output, phase)
}

fn rewrite(vm: &mut Vm, channel: Channel, output: &[u8], phase: i64) -> Vec<u8> {
    let tags = channel.setting(vm, "tags").unwrap_or_default().to_ascii_lowercase();
    let (hosts, separator) =
        (hosts(vm, channel).unwrap_or_default(), vm.ini("arg_separator.output").unwrap_or_default());
    let state = channel.state(vm);
    let text = [&std::mem::take(&mut state.unfinished), output].concat();
    state.is_started = phase & OutputFlags::FINAL.bits() == 0;
    if state.query.is_empty() {
        return text;
    }
    let rules = Rules { tags, hosts, separator, query: state.query.clone(), fields: state.fields.clone() };
    let mut out = Vec::with_capacity(text.len());
    for piece in text.split_inclusive(|&byte| byte == b'>') {
        let (before, tag) = piece.split_at(piece.iter().rposition(|&byte| byte == b'<').unwrap_or(piece.len()));
        out.extend(before);
        match tag {
            [.., b'>'] => rules.write_tag(tag, &mut out),
            _ if state.is_started => state.unfinished = tag.to_vec(),
            _ => out.extend(tag),
        }
    }
    out
}

/// Makes the page's links and forms carry a session's ID, in place of any earlier one.
pub fn add_session_to_links(vm: &mut Vm, name: &Str, id: &Str) -> Result<()> {
    let state = Channel::Session.state(vm);
    (state.query, state.fields) = Default::default();
    add(vm, Channel::Session, name, id).map(drop)
}

#[php_function]
fn output_add_rewrite_var(vm: &mut Vm, name: &Str, value: &Str) -> Result<bool> {
    add(vm, Channel::Variables, name, value)
}

fn add(vm: &mut Vm, channel: Channel, name: &Str, value: &Str) -> Result<bool> {
    if !std::mem::replace(&mut channel.state(vm).is_started, true) {
        let function = [&PHP_FUNCTION_REWRITE_VARIABLES, &PHP_FUNCTION_REWRITE_SESSION][channel as usize];
        let handler = Some(Callable::of_static(Rc::new(Function::from_builtin(function, None)), None));
        let (contents, name) = (StrBuf::new(), Str::from("URL-Rewriter"));
        vm.push_output_buffer(OutputBuffer { contents, handler, name, chunk_size: 0, flags: ABILITIES })?;
    }
    let mut escape = |text| htmlspecialchars(vm, text, ENT_QUOTES, None, true);
    let field = format!(r#"<input type="hidden" name="{}" value="{}" />"#, escape(name)?, escape(value)?);
    let separator = vm.ini("arg_separator.output").unwrap_or_default();
    let state = channel.state(vm);
    let separator = if state.query.is_empty() { &b""[..] } else { &separator };
    state.query.extend([separator, &rawurlencode(name)?, b"=", &rawurlencode(value)?].concat());
    state.fields.extend(hathi_heap::message_bytes(&field));
    Ok(true)
}

#[php_function]
fn output_reset_rewrite_vars(vm: &mut Vm) -> bool {
    let state = Channel::Variables.state(vm);
    (state.query, state.fields) = Default::default();
    true
}

php_exports! {
    functions: output_add_rewrite_var, output_reset_rewrite_vars;
    settings: "url_rewriter.tags" = "form=", "url_rewriter.hosts" = "";
}
