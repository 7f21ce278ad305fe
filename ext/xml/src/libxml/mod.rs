//! The options and the errors that the XML extensions share.

pub mod loading;

use hathi_vm::prelude::*;
pub use loading::{Language, is_too_long, load, load_entity, load_file, open, read, resolve, save};

/// Not one of libxml2's: a problem is one warning, as `DOMDocument` gives it, and not three.
pub const TERSE: i64 = 1 << 40;
pub const LIBXML_DTDLOAD: i64 = 4;
pub const LIBXML_DTDATTR: i64 = 8;
pub const LIBXML_DTDVALID: i64 = 16;
pub const LIBXML_NONET: i64 = 2048;
pub const LIBXML_NSCLEAN: i64 = 8192;
pub const LIBXML_NO_XXE: i64 = 8388608;
pub const LIBXML_SCHEMA_CREATE: i64 = 1;
pub const LIBXML_RECOVER: i64 = 1;
pub const LIBXML_NOENT: i64 = 2;
pub const LIBXML_NOXMLDECL: i64 = 2;
pub const LIBXML_NOEMPTYTAG: i64 = 4;
pub const LIBXML_HTML_NODEFDTD: i64 = 4;
pub const LIBXML_NOERROR: i64 = 32;
pub const LIBXML_NOWARNING: i64 = 64;
pub const LIBXML_NOBLANKS: i64 = 256;
pub const LIBXML_HTML_NOIMPLIED: i64 = 8192;
pub const LIBXML_NOCDATA: i64 = 16384;
pub const LIBXML_PARSEHUGE: i64 = 524288;

pub const LIBXML_ERR_WARNING: i64 = 1;
pub const LIBXML_ERR_ERROR: i64 = 2;
pub const LIBXML_ERR_FATAL: i64 = 3;

/// libxml2's code for an error that it has no other for.
const INTERNAL_ERROR: i64 = 1;

#[derive(Clone, Default)]
pub struct Problem {
    pub level: i64,
    pub code: i64,
    pub message: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The line of the source, before and after the place.
    pub context: Option<[String; 2]>,
}

impl Problem {
    pub fn error(message: impl Into<String>) -> Problem {
        Problem { level: LIBXML_ERR_ERROR, code: INTERNAL_ERROR, message: message.into(), ..Problem::default() }
    }

    fn warnings(self) -> Vec<String> {
        let Problem { level, code, message, file, line, context, .. } = self;
        let Some([before, after]) = context else {
            return vec![match (code, line) {
                (1549, _) => format!("I/O warning : {message}"),
                (_, 0) => message,
                _ => format!("{message} in {}, line: {line}", if file.is_empty() { "Entity" } else { &file }),
            }];
        };
        let place = if file.is_empty() { format!("Entity: line {line}") } else { format!("{file}:{line}") };
        let domain = if matches!(code, 100 | 200..300) { "namespace" } else { "parser" };
        let severity = if level == LIBXML_ERR_WARNING { "warning" } else { "error" };
        let margin: String = before.bytes().map(|byte| if byte == b'\t' { '\t' } else { ' ' }).collect();
        vec![format!("{place}: {domain} {severity} : {message}"), before + &after, margin + "^"]
    }

    fn to_object(&self, vm: &mut Vm) -> Result<Object> {
        let class = vm.builtin_class("LibXMLError");
        let error = vm.instantiate(class)?;
        let message = format!("{}\n", self.message);
        let fields = [
            self.level.into(),
            self.code.into(),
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

/// The error of a document that nests too deeply.
pub const TOO_DEEP: i64 = 114;

/// The complaint about starting an element inside so many others, if these options do not allow it.
pub fn excessive_depth(open: usize, options: i64) -> Option<String> {
    let deepest = if options & LIBXML_PARSEHUGE == 0 { 256 } else { 2048 };
    (open >= deepest).then(|| format!("Excessive depth in document: {deepest}, use XML_PARSE_HUGE option"))
}

pub fn report(vm: &mut Vm, problem: Problem) -> Result<()> {
    let errors = vm.state::<Errors>();
    errors.last = Some(problem.clone());
    if let Some(collected) = &mut errors.collected {
        collected.push(problem);
        return Ok(());
    }
    problem.warnings().into_iter().try_for_each(|warning| vm.warning(warning))
}

/// Reports the problems that the options do not silence.
pub fn report_all(vm: &mut Vm, problems: Vec<Problem>, options: i64) -> Result<()> {
    for mut problem in problems {
        problem.context.take_if(|_| options & TERSE != 0);
        let silencer = if problem.level == LIBXML_ERR_WARNING { LIBXML_NOWARNING } else { LIBXML_NOERROR };
        if options & silencer == 0 || vm.state::<Errors>().collected.is_some() {
            report(vm, problem)?;
        }
    }
    Ok(())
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

php_exports! {
functions:
        libxml_use_internal_errors, libxml_get_last_error, libxml_get_errors, libxml_clear_errors;
    classes: LibXmlError;
    constants:
        LIBXML_VERSION = 21400, LIBXML_DOTTED_VERSION = "2.14.0", LIBXML_LOADED_VERSION = "21400", LIBXML_RECOVER, LIBXML_NOENT,
        LIBXML_NO_XXE, LIBXML_DTDLOAD, LIBXML_DTDATTR, LIBXML_DTDVALID, LIBXML_NOERROR, LIBXML_NOWARNING,
        LIBXML_NOBLANKS, LIBXML_XINCLUDE = 1024, LIBXML_NSCLEAN, LIBXML_NOCDATA, LIBXML_NONET, LIBXML_PEDANTIC = 128,
        LIBXML_COMPACT = 65536, LIBXML_NOXMLDECL, LIBXML_PARSEHUGE, LIBXML_BIGLINES = 4194304, LIBXML_NOEMPTYTAG,
        LIBXML_SCHEMA_CREATE, LIBXML_HTML_NOIMPLIED, LIBXML_HTML_NODEFDTD, LIBXML_ERR_NONE = 0, LIBXML_ERR_WARNING,
        LIBXML_ERR_ERROR, LIBXML_ERR_FATAL;
}
