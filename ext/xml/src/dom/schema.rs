//! Validating against an XML Schema, by `xsd-schema`. Every file is read and parsed here, as any other document is.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use hathi_vm::prelude::*;
use xsd_schema::namespace::context::NamespaceContextSnapshot;
use xsd_schema::schema::composition::CompositionEdgeKind;
use xsd_schema::validation::{
    CollectingValidationSink, ExpectedElement, SchemaValidator, ValidationError, ValidationFlags, ValidationSubject,
};
use xsd_schema::{
    CompiledSchemaSet, EmbeddedLoader, LoaderChain, SchemaError, SchemaLoader, SchemaResult, SchemaSet,
    SchemaSetBuilder,
};

use crate::libxml::{self, LIBXML_SCHEMA_CREATE, Language, Problem};
use crate::tree::{Kind, MAX_DEPTH, Name, Node, Style, Visit, on_large_stack};

const INSTANCE_NAMESPACE: &str = "http://www.w3.org/2001/XMLSchema-instance";
/// The rule that an element's children fit its type.
const MISFIT: &str = "cvc-complex-type.2.4";
/// For parsing a schema.
pub const OPTIONS: i64 = libxml::LIBXML_NOENT | libxml::LIBXML_NO_XXE;

/// The files that a schema includes or imports. Reading one may run PHP code, so those that are missing are only noted, for the
/// next try.
#[derive(Debug, Default)]
struct Files {
    /// `None` for one that cannot be read.
    read: HashMap<String, Option<String>>,
    wanted: Vec<String>,
}

#[derive(Clone, Debug, Default)]
struct Loader(Arc<Mutex<Files>>);

impl Loader {
    fn with_files<T>(&self, use_them: impl FnOnce(&mut Files) -> T) -> T {
        use_them(&mut self.0.lock().expect("no holder panics"))
    }
}

impl SchemaLoader for Loader {
    fn load(&self, location: &str) -> SchemaResult<String> {
        let source = self.with_files(|files| {
            files.wanted.extend((!files.read.contains_key(location)).then(|| location.into()));
            files.read.get(location).cloned().flatten()
        });
        source.ok_or_else(|| SchemaError::resolution(format!("Failed to load the document '{location}'")))
    }

    fn can_load(&self, _: &str) -> bool {
        true
    }
}

/// In UTF-8, with no entities.
fn source_of(schema: &Node) -> String {
    schema.children().find(Node::is_element).map(|root| crate::text(&root.to_xml(Style::default()))).unwrap_or_default()
}

/// An import that cannot be read is only skipped.
fn with_all_inclusions(compiled: CompiledSchemaSet) -> SchemaResult<SchemaSet> {
    match compiled.directive_failures().iter().find(|failure| failure.kind() != CompositionEdgeKind::Import) {
        Some(failure) => {
            let location = failure.schema_location().unwrap_or_default();
            Err(SchemaError::resolution(format!("Failed to load the document '{location}' for inclusion.")))
        }
        None => Ok(compiled.into_schema_set()),
    }
}

/// `None`, after a report, if the schema is not valid.
pub fn compile(vm: &mut Vm, schema: &Node, path: &str) -> Result<Option<SchemaSet>> {
    let (source, loader) = (source_of(schema), Loader::default());
    loop {
        let mut loaders = LoaderChain::new();
        loaders.add(Box::new(EmbeddedLoader::new()));
        loaders.add(Box::new(loader.clone()));
        let compiled =
            on_large_stack(|| SchemaSetBuilder::with_loader(Box::new(loaders)).add_source(&source, path)?.compile())?;
        let wanted = loader.with_files(|files| std::mem::take(&mut files.wanted));
        if wanted.is_empty() {
            return match compiled.and_then(with_all_inclusions) {
                Ok(schema) => Ok(Some(schema)),
                Err(error) => libxml::report(vm, Problem::error(error.to_string())).map(|()| None),
            };
        }
        for location in wanted {
            if !loader.with_files(|files| files.read.contains_key(&location)) {
                let file = libxml::load_file(vm, location.as_bytes(), Language::Xml, OPTIONS)?;
                loader.with_files(|files| files.read.insert(location, file.as_ref().map(source_of)));
            }
        }
    }
}

/// `{namespace}name`
fn expanded(uri: &str, local: &str) -> String {
    if uri.is_empty() { local.into() } else { format!("{{{uri}}}{local}") }
}

/// The end of a complaint about an element's children.
fn expectation(schema: &SchemaSet, expected: &[ExpectedElement]) -> String {
    let name = |id| schema.name_table.resolve_ref(id);
    let names: Vec<_> =
        expected.iter().map(|one| expanded(one.namespace.map_or("", name), name(one.local_name))).collect();
    match &*names {
        [] => String::new(),
        [only] => format!(" Expected is ( {only} )."),
        _ => format!(" Expected is one of ( {} ).", names.join(", ")),
    }
}

/// The commonest complaints are in libxml2's words. `misfit` is the one for children that do not fit their parent's type.
fn problem(error: &ValidationError, element: &Node, misfit: Option<&str>) -> Problem {
    let attribute = match error.subject() {
        Some(ValidationSubject::Attribute(name)) => Some(expanded(name.namespace_uri(), name.local_name())),
        _ => None,
    };
    let about = attribute.as_ref().map(|name| format!(", attribute '{name}'")).unwrap_or_default();
    let (code, complaint) = match (error.constraint, &attribute) {
        ("cvc-elt.1", _) => (1845, "No matching global declaration available for the validation root.".into()),
        ("cvc-complex-type.3.2.2", Some(name)) => (1866, format!("The attribute '{name}' is not allowed.")),
        ("cvc-complex-type.4", _) if let Some(name) = error.message.split('\'').nth(1) => {
            (1868, format!("The attribute '{name}' is required but missing."))
        }
        (MISFIT, _) if let Some(misfit) = misfit => (1871, misfit.into()),
        _ => (1824, error.message.clone()),
    };
    let (data, file) = (element.data(), element.document().map(|document| document.details().uri.clone()));
    let message = format!("Element '{}'{about}: {complaint}", expanded(&data.name.uri, &data.name.local));
    Problem { code, line: data.line, file: file.unwrap_or_default(), ..Problem::error(message) }
}

/// What values that are qualified names are resolved in.
fn namespaces(schema: &SchemaSet, element: &Node) -> NamespaceContextSnapshot {
    let mut snapshot = NamespaceContextSnapshot::default();
    for (prefix, uri) in element.namespaces().filter(|(prefix, uri)| !prefix.is_empty() && !uri.is_empty()) {
        snapshot.bindings.push((schema.name_table.add(&prefix), schema.name_table.add(&uri)));
    }
    snapshot.default_ns = element.namespace_of("").map(|uri| schema.name_table.add(&uri));
    snapshot
}

/// All that is wrong with a document. With [`LIBXML_SCHEMA_CREATE`], it gets the attributes that have defaults.
pub fn validate(schema: &SchemaSet, document: &Node, flags: i64) -> Vec<Problem> {
    let validator = SchemaValidator::new(schema, ValidationFlags::empty());
    let (mut errors, mut warnings, mut problems) = (Vec::new(), Vec::new(), Vec::new());
    let mut run = validator.start_run(CollectingValidationSink { errors: &mut errors, warnings: &mut warnings });
    let Some(root) = document.children().find(Node::is_element) else {
        return vec![Problem { code: 1872, ..Problem::error("The document has no document element.") }];
    };
    // After a child that does not fit, nothing more is said of its parent's content.
    let mut spoilt: Option<Node> = None;
    let mut depth = 0;
    let is_checked = |visit: &Visit| match visit {
        Visit::Enter(node) => node.is_element() || node.is_text() || node.kind() == Kind::EntityReference,
        Visit::Leave(node) => node.is_element(),
    };
    for visit in root.walk().filter(is_checked) {
        let (expected, is_start) = (run.get_expected_elements(), matches!(visit, Visit::Enter(_)));
        let concerned = match visit {
            Visit::Enter(element) if element.is_element() => {
                depth += 1;
                if depth > MAX_DEPTH {
                    return vec![Problem::error(format!("Excessive depth in document: {MAX_DEPTH}"))];
                }
                let instance = |local| Some(element.attribute(|name| name.is(INSTANCE_NAMESPACE, local))?.text());
                let (name, ty, nil) = (element.data().name.clone(), instance("type"), instance("nil"));
                run.validate_element(
                    &name.local,
                    &name.uri,
                    ty.as_deref(),
                    nil.as_deref(),
                    &namespaces(schema, &element),
                );
                for attribute in element.attributes() {
                    run.validate_attribute(&attribute.data().name.local, &attribute.data().name.uri, &attribute.text());
                }
                let defaults = (flags & LIBXML_SCHEMA_CREATE != 0).then(|| run.get_default_attributes());
                for default in defaults.into_iter().flatten() {
                    let uri = default.namespace.map(|uri| schema.name_table.resolve(uri)).unwrap_or_default();
                    let name = Name { uri, ..Name::plain(schema.name_table.resolve(default.local_name)) };
                    element.add_attribute(element.attribute_name(name), default.value);
                }
                run.validate_end_of_attributes();
                element
            }
            Visit::Enter(text) => {
                let content = text.text();
                if content.trim_ascii().is_empty() {
                    run.validate_whitespace(&content)
                } else {
                    run.validate_text(&content)
                }
                text.lineage().find(Node::is_element).unwrap_or(text)
            }
            Visit::Leave(element) => {
                depth -= 1;
                run.validate_end_element();
                element
            }
        };
        for error in run.sink.errors.drain(..) {
            if spoilt.is_none() {
                let misfit = if is_start { "This element is not expected." } else { "Missing child element(s)." };
                problems.push(problem(
                    &error,
                    &concerned,
                    Some(&(misfit.to_owned() + &expectation(schema, &expected))),
                ));
                spoilt = concerned.parent().filter(|_| is_start && error.constraint == MISFIT);
            }
        }
        spoilt.take_if(|parent| !is_start && *parent == concerned);
    }
    let last = run.end_validation().err();
    problems.extend(run.sink.errors.drain(..).chain(last).map(|error| problem(&error, &root, None)));
    problems
}
