//! Loading documents, and the errors that the XML extensions share.

use encoding_rs::Encoding;
use hathi_vm::prelude::*;
use xmloxide::error::{ErrorSeverity, ParseDiagnostic};
use xmloxide::html::HtmlParseOptions;
use xmloxide::parser::ParseOptions;

use crate::tree::{self, Kind, Node, on_large_stack};

pub(crate) const LIBXML_RECOVER: i64 = 1;
pub(crate) const LIBXML_NOENT: i64 = 2;
pub(crate) const LIBXML_NOXMLDECL: i64 = 2;
pub(crate) const LIBXML_NOEMPTYTAG: i64 = 4;
const LIBXML_HTML_NODEFDTD: i64 = 4;
const LIBXML_NOERROR: i64 = 32;
const LIBXML_NOWARNING: i64 = 64;
pub(crate) const LIBXML_NOBLANKS: i64 = 256;
const LIBXML_HTML_NOIMPLIED: i64 = 8192;
const LIBXML_NOCDATA: i64 = 16384;
pub(crate) const LIBXML_PARSEHUGE: i64 = 524288;

const LIBXML_ERR_WARNING: i64 = 1;
const LIBXML_ERR_ERROR: i64 = 2;
const LIBXML_ERR_FATAL: i64 = 3;

/// libxml2's code for an error that it has no other for.
const INTERNAL_ERROR: i64 = 1;

#[derive(Clone, Default)]
pub(crate) struct Problem {
    level: i64,
    pub message: String,
    file: String,
    pub line: u32,
    pub column: u32,
}

impl Problem {
    pub fn error(message: impl Into<String>) -> Problem {
        Problem { level: LIBXML_ERR_ERROR, message: message.into(), ..Problem::default() }
    }

    fn of(diagnostic: &ParseDiagnostic) -> Problem {
        let level = match diagnostic.severity {
            ErrorSeverity::Warning => LIBXML_ERR_WARNING,
            ErrorSeverity::Error => LIBXML_ERR_ERROR,
            ErrorSeverity::Fatal => LIBXML_ERR_FATAL,
        };
        Problem {
            level,
            line: diagnostic.location.line,
            column: diagnostic.location.column,
            ..Problem::error(&diagnostic.message)
        }
    }

    fn to_object(&self, vm: &mut Vm) -> Result<Object> {
        let class = vm.builtin_class("LibXMLError");
        let error = vm.instantiate(class)?;
        let message = format!("{}\n", self.message);
        let fields = [
            self.level.into(),
            INTERNAL_ERROR.into(),
            i64::from(self.column).into(),
            message.into(),
            self.file.as_str().into(),
            i64::from(self.line).into(),
        ];
        (0..).zip::<[Value; 6]>(fields).for_each(|(slot, value)| error.set(slot, value));
        Ok(error)
    }
}

#[derive(Default)]
struct Errors {
    /// `Some` while errors are collected rather than raised.
    collected: Option<Vec<Problem>>,
    last: Option<Problem>,
}

pub(crate) fn report(vm: &mut Vm, problem: Problem) -> Result<()> {
    let errors = vm.state::<Errors>();
    errors.last = Some(problem.clone());
    if let Some(collected) = &mut errors.collected {
        collected.push(problem);
        return Ok(());
    }
    let Problem { message, file, line, .. } = problem;
    vm.warning(if line == 0 {
        message
    } else {
        format!("{message} in {}, line: {line}", if file.is_empty() { "Entity" } else { &file })
    })
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Language {
    Xml,
    Html,
}

/// The document, unless it is too broken, and all that is wrong with it. External entities are never loaded.
pub(crate) fn parse(source: &[u8], language: Language, options: i64) -> (Option<Node>, Vec<Problem>) {
    let has = |option| options & option != 0;
    let html_encoding = (language == Language::Html).then(|| html_encoding(source));
    let decoded = match &html_encoding {
        Some(label) => {
            Ok(Encoding::for_label(label.as_bytes()).unwrap_or(encoding_rs::WINDOWS_1252).decode(source).0.into())
        }
        None => xmloxide::encoding::decode_to_utf8(source),
    };
    let text = match decoded {
        Ok(text) => text,
        Err(error) => {
            return (None, vec![Problem { level: LIBXML_ERR_FATAL, line: 1, ..Problem::error(error.to_string()) }]);
        }
    };
    let parsed = on_large_stack(|| match language {
        Language::Xml => {
            let mut settings = ParseOptions::default().recover(has(LIBXML_RECOVER));
            if has(LIBXML_PARSEHUGE) {
                settings = settings.max_depth(2048).max_text_length(usize::MAX).max_attribute_length(usize::MAX);
            }
            xmloxide::parser::parse_str_with_options(&text, &settings)
        }
        Language::Html => xmloxide::html::parse_html_with_options(
            &text,
            &HtmlParseOptions::default().no_implied(has(LIBXML_HTML_NOIMPLIED)),
        ),
    });
    match parsed {
        Ok(parsed) => {
            let document = tree::import(&parsed);
            match html_encoding {
                Some(encoding) => {
                    let mut details = document.details();
                    (details.is_html, details.standalone, details.encoding) = (true, Some(true), encoding);
                }
                None => tree::note_tags(&document, &text),
            }
            if language == Language::Html && has(LIBXML_HTML_NODEFDTD) && !text.trim_start().starts_with("<!") {
                document.children().filter(|node| node.kind() == Kind::Doctype).for_each(|doctype| doctype.detach());
            }
            tidy(&document, if language == Language::Xml { options } else { options & LIBXML_NOBLANKS });
            // HTML may leave end tags out.
            let is_omission =
                |message: &str| message.starts_with("unclosed element") || message.starts_with("implicitly closing");
            let faults =
                parsed.diagnostics.iter().filter(|fault| language == Language::Xml || !is_omission(&fault.message));
            (Some(document), faults.map(Problem::of).collect())
        }
        Err(error) => (
            None,
            vec![Problem::of(&ParseDiagnostic {
                severity: ErrorSeverity::Fatal,
                message: error.message,
                location: error.location,
            })],
        ),
    }
}

/// The encoding that a page names. One that names none is in windows-1252, unless it is plain ASCII.
fn html_encoding(source: &[u8]) -> String {
    let head = crate::text(&source[..source.len().min(4096)]);
    let after =
        |word: &str| Some(head[head.to_ascii_lowercase().find(word)? + word.len()..].trim_start_matches(['"', '\'']));
    let label = after("charset=")
        .or_else(|| after("encoding="))
        .and_then(|rest| rest.split(['"', '\'', ' ', '>', ';', '?', '/']).next());
    match label.filter(|label| Encoding::for_label(label.as_bytes()).is_some()) {
        Some(label) => label.into(),
        None if Encoding::for_bom(source).is_some() => "UTF-8".into(),
        None => if source.is_ascii() { "" } else { "windows-1252" }.into(),
    }
}

/// Applies the options that leave things out of a tree.
fn tidy(document: &Node, options: i64) {
    if options & (LIBXML_NOENT | LIBXML_NOCDATA | LIBXML_NOBLANKS) == 0 {
        return;
    }
    for element in document.subtree().filter(Node::is_element).collect::<Vec<_>>() {
        let is_blank = |node: &Node| node.kind() == Kind::Text && node.data().value.trim_ascii().is_empty();
        let children: Vec<_> = element.children().collect();
        let drops_blanks = options & LIBXML_NOBLANKS != 0
            && children.len() > 1
            && children.iter().all(|child| child.kind() != Kind::Text || is_blank(child));
        for child in children {
            match child.kind() {
                Kind::Text if drops_blanks => child.detach(),
                Kind::CData if options & LIBXML_NOCDATA != 0 => child.edit().kind = Kind::Text,
                Kind::EntityReference if options & LIBXML_NOENT != 0 => child.edit().kind = Kind::Text,
                _ => {}
            }
        }
        crate::dom::merge_texts(&element);
    }
}

/// Parses, and reports what is wrong.
pub(crate) fn load(vm: &mut Vm, source: &[u8], file: &str, language: Language, options: i64) -> Result<Option<Node>> {
    let (document, problems) = parse(source, language, options);
    for problem in problems {
        if options & if problem.level == LIBXML_ERR_WARNING { LIBXML_NOWARNING } else { LIBXML_NOERROR } == 0 {
            report(vm, Problem { file: file.into(), ..problem })?;
        }
    }
    document.iter().for_each(|document| document.details().uri = file.into());
    Ok(document)
}

/// A file's contents, or `None` after a report.
pub(crate) fn read(vm: &mut Vm, name: &[u8]) -> Result<Option<Vec<u8>>> {
    if name.contains(&0) {
        return Err(Error::argument(1, "must not contain any null bytes"));
    }
    let source = if name.is_empty() { None } else { hathi_ext_files::read_script(vm, name)?.ok() };
    if source.is_none() {
        let message = format!("I/O warning : failed to load external entity \"{}\"", Shown(name));
        report(vm, Problem { level: LIBXML_ERR_WARNING, ..Problem::error(message) })?;
    }
    Ok(source)
}

pub(crate) fn load_file(vm: &mut Vm, name: &[u8], language: Language, options: i64) -> Result<Option<Node>> {
    read(vm, name)?.map_or(Ok(None), |source| load(vm, &source, &crate::text(name), language, options))
}

/// Writes a file, and gives its length.
pub(crate) fn save(vm: &mut Vm, name: &Str, contents: Vec<u8>) -> Result<Option<i64>> {
    if name.is_empty() {
        return Err(Error::argument(1, "must not be empty"));
    }
    Ok(vm.call_function("file_put_contents", [name.into(), contents.into()])?.as_int())
}

#[php_class(name = "LibXMLError", stateless)]
#[property("level", ty = "int")]
#[property("code", ty = "int")]
#[property("column", ty = "int")]
#[property("message", ty = "string")]
#[property("file", ty = "string")]
#[property("line", ty = "int")]
struct LibXmlError;

#[php_function]
fn libxml_use_internal_errors(vm: &mut Vm, #[default(null)] use_errors: Option<bool>) -> bool {
    let collected = &mut vm.state::<Errors>().collected;
    let was_collecting = collected.is_some();
    if use_errors == Some(!was_collecting) {
        *collected = (!was_collecting).then(Vec::new);
    }
    was_collecting
}

#[php_function(or_false, returns = "LibXMLError|false")]
fn libxml_get_last_error(vm: &mut Vm) -> Result<Option<Object>> {
    vm.state::<Errors>().last.clone().map(|problem| problem.to_object(vm)).transpose()
}

#[php_function]
fn libxml_get_errors(vm: &mut Vm) -> Result<Array> {
    vm.state::<Errors>()
        .collected
        .clone()
        .iter()
        .flatten()
        .map(|problem| problem.to_object(vm).map(Value::from))
        .collect()
}

#[php_function]
fn libxml_clear_errors(vm: &mut Vm) {
    let errors = vm.state::<Errors>();
    errors.last = None;
    errors.collected.iter_mut().for_each(Vec::clear);
}

/// External entities stay unloaded either way.
#[derive(Default)]
struct LoaderDisabled(bool);

#[php_function(deprecated(since = "8.0", note = "as external entity loading is disabled by default"))]
fn libxml_disable_entity_loader(vm: &mut Vm, #[default(true)] disable: bool) -> bool {
    std::mem::replace(&mut vm.state::<LoaderDisabled>().0, disable)
}

php_exports! {
functions:
        libxml_use_internal_errors, libxml_get_last_error, libxml_get_errors, libxml_clear_errors, libxml_disable_entity_loader;
    classes: LibXmlError;
    constants:
        LIBXML_VERSION = 21400, LIBXML_DOTTED_VERSION = "2.14.0", LIBXML_LOADED_VERSION = "21400", LIBXML_RECOVER, LIBXML_NOENT,
        LIBXML_NO_XXE = 8388608, LIBXML_DTDLOAD = 4, LIBXML_DTDATTR = 8, LIBXML_DTDVALID = 16, LIBXML_NOERROR, LIBXML_NOWARNING,
        LIBXML_NOBLANKS, LIBXML_XINCLUDE = 1024, LIBXML_NSCLEAN = 8192, LIBXML_NOCDATA, LIBXML_NONET = 2048, LIBXML_PEDANTIC = 128,
        LIBXML_COMPACT = 65536, LIBXML_NOXMLDECL, LIBXML_PARSEHUGE, LIBXML_BIGLINES = 4194304, LIBXML_NOEMPTYTAG,
        LIBXML_SCHEMA_CREATE = 1, LIBXML_HTML_NOIMPLIED, LIBXML_HTML_NODEFDTD, LIBXML_ERR_NONE = 0, LIBXML_ERR_WARNING,
        LIBXML_ERR_ERROR, LIBXML_ERR_FATAL;
}
