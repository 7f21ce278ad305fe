//! Reading documents and external entities, and writing files.

use std::path::Path;

use hathi_vm::classes::HeldCallable;
use hathi_vm::prelude::*;

use super::{LIBXML_DTDVALID, LIBXML_ERR_WARNING, LIBXML_NONET, LIBXML_RECOVER, Problem, report, report_all};
use crate::syntax::{Builder, Parser, Step};
use crate::tree::Node;

const LONGEST_PATH: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Xml,
    Html,
}

#[derive(Default)]
struct Loading {
    is_disabled: bool,
    context: Option<Resource>,
    /// As the program gave it, and resolved.
    loader: Option<(Value, HeldCallable)>,
}

/// Parses, and reports what is wrong. There is no document if it is too broken.
pub fn load(vm: &mut Vm, source: &[u8], file: &str, language: Language, options: i64) -> Result<Option<Node>> {
    if language == Language::Html {
        let (document, problems) = crate::html::parse(source, file, options);
        return report_all(vm, problems, options).map(|()| Some(document));
    }
    let mut parser = Parser::new(file, options);
    let mut builder = Builder::new(&parser.document, options);
    parser.feed(source, true);
    while let Step::Event(event) = parser.next(vm)? {
        builder.add(event);
    }
    report_all(vm, parser.take_problems(), options)?;
    let document = Some(parser.document).filter(|_| !parser.input.is_broken || options & LIBXML_RECOVER != 0);
    if let Some(document) = document.as_ref().filter(|_| options & LIBXML_DTDVALID != 0) {
        crate::dom::validation::against_doctype(vm, document, options)?;
    }
    Ok(document)
}

/// A stream, opened with the context that the program has set.
pub fn open(vm: &mut Vm, name: &[u8], mode: &[u8]) -> Result<Option<Resource>> {
    if memchr::memmem::find(name, b"%00").is_some() {
        return vm.warning("URI must not contain percent-encoded NUL bytes").map(|()| None);
    }
    let is_local = hathi_ext_files::scheme(name).is_none_or(|scheme| scheme == b"file");
    let is_escaped =
        is_local && name.contains(&b'%') && !hathi_ext_files::as_path(name).exists() && mode.starts_with(b"r");
    let name = if is_escaped {
        vm.call_function("rawurldecode", [name.into()])?.into_str().unwrap_or_default()
    } else {
        name.into()
    };
    let context = vm.state::<Loading>().context.clone();
    if mode.starts_with(b"r") {
        let is_directory = is_local && hathi_ext_files::as_path(&name).is_dir();
        return Ok(hathi_ext_files::try_open(vm, &name, mode, 0, context.as_ref())?.ok().filter(|_| !is_directory));
    }
    hathi_ext_files::fopen(vm, &name, mode, false, context.as_ref())
}

fn contents(vm: &mut Vm, stream: Option<Resource>) -> Result<Option<Vec<u8>>> {
    Ok(stream
        .map(|stream| hathi_ext_files::read_all(vm, &stream, usize::MAX))
        .transpose()?
        .flatten()
        .map(|all| all.to_vec()))
}

fn unloaded(vm: &mut Vm, name: &[u8]) -> Result<Option<Vec<u8>>> {
    let message = format!("failed to load external entity \"{}\"", Shown(name));
    report(vm, Problem { level: LIBXML_ERR_WARNING, code: 1549, ..Problem::error(message) }).map(|()| None)
}

/// A file's contents, or `None` after a report.
pub fn read(vm: &mut Vm, name: &[u8]) -> Result<Option<Vec<u8>>> {
    hathi_ext_files::path_argument(1, name)?;
    let stream = if name.is_empty() || vm.state::<Loading>().is_disabled { None } else { open(vm, name, b"rb")? };
    contents(vm, stream)?.map_or_else(|| unloaded(vm, name), |source| Ok(Some(source)))
}

pub fn is_too_long(name: &[u8]) -> bool {
    name.len() >= LONGEST_PATH
}

pub fn load_file(vm: &mut Vm, name: &[u8], language: Language, options: i64) -> Result<Option<Node>> {
    read(vm, name)?.map_or(Ok(None), |source| load(vm, &source, &crate::text(name), language, options))
}

/// Where `reference` leads from the document or directory at `base`.
pub fn resolve(base: &str, reference: &str) -> String {
    match base
        .rfind('/')
        .filter(|_| Path::new(reference).is_relative() && hathi_ext_files::scheme(reference.as_bytes()).is_none())
    {
        Some(slash) => format!("{}{reference}", &base[..=slash]),
        None => reference.into(),
    }
}

/// The contents of an external entity or subset, through the program's loader if it has set one.
pub fn load_entity(
    vm: &mut Vm,
    entity: &Node,
    document: &Node,
    doctype: &Option<Node>,
    options: i64,
) -> Result<Option<Vec<u8>>> {
    let (base, ids) = (document.details().uri.clone(), entity.details().clone());
    let (public_id, system_id) = (ids.public_id, ids.system_id);
    let url = resolve(&base, &system_id);
    let Some(loader) = vm.state::<Loading>().loader.as_ref().and_then(|(_, loader)| loader.get()) else {
        let is_forbidden = options & LIBXML_NONET != 0 && ["http", "ftp"].iter().any(|scheme| url.starts_with(scheme));
        return if is_forbidden || url.contains('\0') {
            unloaded(vm, url.as_bytes())
        } else {
            read(vm, url.as_bytes())
        };
    };
    let of_doctype = |part: fn(&Node) -> String| crate::unless_empty(&doctype.as_ref().map(part).unwrap_or_default());
    let context = Array::from_iter([
        (
            "directory",
            if document.children().next().is_some() {
                Value::NULL
            } else {
                std::env::current_dir()
                    .ok()
                    .map(|here| resolve(&format!("{}/", here.display()), &resolve(&base, "")))
                    .into()
            },
        ),
        ("intSubName", of_doctype(|doctype| doctype.data().name.to_string())),
        ("extSubURI", of_doctype(|doctype| doctype.details().system_id.clone())),
        ("extSubSystem", of_doctype(|doctype| doctype.details().public_id.clone())),
    ]);
    let answer = vm.call(&loader, [crate::unless_empty(&public_id), url.as_str().into(), context.into()])?;
    let complaint = match answer.view() {
        View::Null if public_id.is_empty() => {
            "Failed to load external entity because the resolver function returned null".into()
        }
        View::Null => format!("Failed to load external entity \"{public_id}\""),
        View::Resource(stream) if hathi_ext_files::borrow(stream).is_ok() => return contents(vm, Some(stream.clone())),
        View::Resource(_) => {
            let given = libxml_get_external_entity_loader(vm);
            let name = vm.callable_name(&given)?;
            return Err(Error::type_error(format!(
                "{}(): The user entity loader callback \"{name}\" has returned a resource, but it is not a stream",
                vm.running_name()
            )));
        }
        _ => return vm.to_str(&answer).and_then(|name| read(vm, &name)),
    };
    report(vm, Problem::error(complaint)).map(|()| None)
}

/// Writes a file, and gives its length.
pub fn save(vm: &mut Vm, name: &Str, contents: Vec<u8>) -> Result<Option<i64>> {
    if hathi_ext_files::path_argument(1, name)?.as_os_str().is_empty() {
        return Err(Error::argument(1, "must not be empty"));
    }
    let Some(stream) = open(vm, name, b"wb")? else { return Ok(None) };
    let written = hathi_ext_files::write(vm, &stream, &contents)?;
    hathi_ext_files::fclose(vm, &stream).map(|_| written.map(|count| count as i64))
}

#[php_function(deprecated(since = "8.0", note = "as external entity loading is disabled by default"))]
fn libxml_disable_entity_loader(vm: &mut Vm, #[default(true)] disable: bool) -> bool {
    std::mem::replace(&mut vm.state::<Loading>().is_disabled, disable)
}

#[php_function]
fn libxml_set_streams_context(vm: &mut Vm, context: &Resource) -> Result<()> {
    if context.kind() != "stream-context" {
        return Err(Error::type_error(
            "libxml_set_streams_context(): supplied resource is not a valid Stream-Context resource",
        ));
    }
    vm.state::<Loading>().context = Some(context.clone());
    Ok(())
}

#[php_function(returns = "true")]
fn libxml_set_external_entity_loader(vm: &mut Vm, call: &Call, resolver_function: Option<Callable>) -> bool {
    vm.state::<Loading>().loader = resolver_function.map(|loader| (call.argument(0).clone(), loader.into()));
    true
}

#[php_function(returns = "?callable")]
fn libxml_get_external_entity_loader(vm: &mut Vm) -> Value {
    vm.state::<Loading>().loader.as_ref().map(|(given, _)| given.clone()).into()
}

php_exports! {
    functions: libxml_disable_entity_loader, libxml_set_streams_context, libxml_set_external_entity_loader,
        libxml_get_external_entity_loader;
}
