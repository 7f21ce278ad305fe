//! Namespaces, imports and the resolution of names.

use foldhash::{HashMap, HashSet};
use hathi_bytecode::{ClassExpr, FunctionKind};
use hathi_heap::Shown;
use hathi_syntax::Severity;
use hathi_syntax::tree::{ClassKind, Import, ImportKind, Name, NameKind};

use crate::Result;
use crate::compiler::Compiler;

/// A name of some kind. Case counts only in those of constants.
#[derive(Clone, Copy, Eq)]
struct Symbol<'a>(ImportKind, &'a [u8]);

impl PartialEq for Symbol<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
            && (self.1 == other.1 || self.0 != ImportKind::Constant && self.1.eq_ignore_ascii_case(other.1))
    }
}

impl std::hash::Hash for Symbol<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        const CASE_BIT: u8 = 0x20;
        for chunk in self.1.chunks(8) {
            state.write_u64(chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte | CASE_BIT)));
        }
    }
}

#[derive(Default)]
pub(crate) struct Names<'a> {
    /// Empty in the global namespace.
    pub namespace: &'a [u8],
    imports: HashMap<Symbol<'a>, &'a [u8]>,
    declared: HashSet<Symbol<'a>>,
}

impl<'a> Names<'a> {
    pub fn enter(&mut self, namespace: &'a [u8]) {
        *self = Self { namespace, ..Self::default() };
    }

    pub fn imported(&self, kind: ImportKind, alias: &'a [u8]) -> Option<&'a [u8]> {
        if self.imports.is_empty() { None } else { self.imports.get(&Symbol(kind, alias)).copied() }
    }
}

pub(crate) fn is_named(name: &[u8], word: &str) -> bool {
    name.eq_ignore_ascii_case(word.as_bytes())
}

pub(crate) fn last_segment(name: &[u8]) -> &[u8] {
    name.rsplit(|&byte| byte == b'\\').next().unwrap_or(name)
}

/// The meaning of `self`, `parent` and `static`.
pub(crate) fn relative_class(name: &[u8]) -> Option<ClassExpr> {
    [("self", ClassExpr::SelfClass), ("parent", ClassExpr::Parent), ("static", ClassExpr::Static)]
        .into_iter()
        .find_map(|(word, class)| is_named(name, word).then_some(class))
}

fn is_reserved_class_name(name: &[u8]) -> bool {
    const TYPES: [&str; 14] = [
        "bool", "false", "float", "int", "null", "string", "true", "void", "never", "iterable", "object", "mixed",
        "array", "callable",
    ];
    let name = last_segment(name);
    relative_class(name).is_some() || TYPES.iter().any(|word| is_named(name, word))
}

/// A function's or constant's full name, and the global name to try if there is none such.
pub(crate) struct Resolved<'a> {
    pub name: &'a [u8],
    pub fallback: Option<&'a [u8]>,
}

impl<'a> Compiler<'a> {
    pub fn in_namespace(&self, name: &'a [u8]) -> &'a [u8] {
        if self.names.namespace.is_empty() { name } else { self.join(&[self.names.namespace, b"\\", name]) }
    }

    pub fn resolve(&self, kind: ImportKind, name: Name<'a>) -> Resolved<'a> {
        let certain = match name.kind {
            NameKind::FullyQualified => Some(name.text),
            NameKind::Relative => None,
            NameKind::Unqualified => self.names.imported(kind, name.text),
            NameKind::Qualified => {
                let (first, rest) = name.text.split_at(name.text.iter().position(|&byte| byte == b'\\').unwrap_or(0));
                self.names.imported(ImportKind::Class, first).map(|prefix| self.join(&[prefix, rest]))
            }
        };
        let falls_back = certain.is_none() && name.kind == NameKind::Unqualified && !self.names.namespace.is_empty();
        Resolved {
            name: certain.unwrap_or_else(|| self.in_namespace(name.text)),
            fallback: falls_back.then_some(name.text),
        }
    }

    /// A class's full name. `self`, `parent` and `static` stay as they are.
    pub fn class_name(&self, name: Name<'a>) -> Result<&'a [u8]> {
        match (relative_class(name.text), name.kind) {
            (None, _) => Ok(self.resolve(ImportKind::Class, name).name),
            (_, NameKind::FullyQualified) => fail!(self, "'\\{}' is an invalid class name", Shown(name.text)),
            (_, NameKind::Relative) => fail!(self, "'namespace\\{}' is an invalid class name", Shown(name.text)),
            _ => Ok(name.text),
        }
    }

    /// The full name of a parent, an interface or a trait.
    pub fn inherited_name(&self, name: Name<'a>, role: &str) -> Result<hathi_heap::Str> {
        if name.kind != NameKind::FullyQualified && relative_class(name.text).is_some() {
            fail!(self, "Cannot use \"{}\" as {role} name, as it is reserved", Shown(name.text));
        }
        Ok(self.string(self.class_name(name)?))
    }

    /// Whether the code's class, or that it has none, is certain.
    pub fn is_scope_known(&self) -> bool {
        !self.function.can_be_rebound
            && match &self.class {
                Some(class) => class.tree.kind != ClassKind::Trait,
                None => !self.function.name.is_empty() && self.function.kind != FunctionKind::Script,
            }
    }

    /// Checks a use of `self`, `parent` or `static`, and gives the class's name if that is certain.
    pub fn relative_class_name(&self, class: ClassExpr) -> Result<Option<&'a [u8]>> {
        if !self.is_scope_known() {
            return Ok(None);
        }
        match (&self.class, class) {
            (None, ClassExpr::SelfClass) => fail!(self, "Cannot use \"self\" when no class scope is active"),
            (None, ClassExpr::Parent) => fail!(self, "Cannot use \"parent\" when no class scope is active"),
            (None, _) => fail!(self, "Cannot use \"static\" when no class scope is active"),
            (Some(context), ClassExpr::SelfClass) => Ok(Some(context.name)),
            (Some(context), ClassExpr::Parent) if context.parent.is_none() => {
                fail!(self, "Cannot use \"parent\" when current class scope has no parent")
            }
            (Some(context), ClassExpr::Parent) => Ok(context.parent),
            _ => Ok(None),
        }
    }

    /// `role` is such as "a class name".
    pub fn check_class_name(&mut self, name: &[u8], role: &str) -> Result {
        if is_reserved_class_name(name) {
            fail!(self, "Cannot use \"{}\" as {role} as it is reserved", Shown(name));
        }
        if name == b"_" {
            self.warn(Severity::Deprecated, format!("Using \"_\" as {role} is deprecated since 8.4"));
        }
        Ok(())
    }

    /// Notes a declaration, and gives its full name.
    pub fn declare_name(&mut self, kind: ImportKind, short: &'a [u8]) -> Result<&'a [u8]> {
        let name = self.in_namespace(short);
        if self.names.imported(kind, short).is_some_and(|import| Symbol(kind, import) != Symbol(kind, name)) {
            let name = Shown(name);
            match kind {
                ImportKind::Class => fail!(self, "Cannot redeclare class {name} (previously declared as local import)"),
                ImportKind::Function => {
                    fail!(self, "Cannot redeclare function {name}() (previously declared as local import)")
                }
                ImportKind::Constant => fail!(self, "Cannot declare const {name} because the name is already in use"),
            }
        }
        self.names.declared.insert(Symbol(kind, short));
        Ok(name)
    }

    pub fn import(&mut self, import: &Import<'a>) -> Result {
        self.line = import.line;
        let alias = import.alias.unwrap_or(last_segment(import.name));
        let (name, shown_alias) = (Shown(import.name), Shown(alias));
        if import.alias.is_none() && alias == import.name && self.names.namespace.is_empty() {
            self.warn(Severity::Warning, format!("The use statement with non-compound name '{name}' has no effect"));
        }
        if import.kind == ImportKind::Class && is_reserved_class_name(alias) {
            fail!(self, "Cannot use {name} as {shown_alias} because '{shown_alias}' is a special class name");
        }
        let key = Symbol(import.kind, alias);
        let hides_declaration =
            self.names.declared.contains(&key) && !self.in_namespace(alias).eq_ignore_ascii_case(import.name);
        if hides_declaration || self.names.imports.insert(key, import.name).is_some() {
            let kind = match import.kind {
                ImportKind::Class => "",
                ImportKind::Function => " function",
                ImportKind::Constant => " const",
            };
            fail!(self, "Cannot use{kind} {name} as {shown_alias} because the name is already in use");
        }
        Ok(())
    }
}
