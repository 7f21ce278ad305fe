//! Declared types, and whether constant values fit them.

use hathi_bytecode::{ClassExpr, Initializer, Type, TypeMask};
use hathi_heap::{Shown, Str, Value, View};
use hathi_syntax::Severity;
use hathi_syntax::tree::{self, ImportKind, Name, NameKind};

use crate::Result;
use crate::compiler::Compiler;
use crate::names::{is_named, relative_class};

/// The type of a constant value.
pub(crate) fn mask_of(value: &Value) -> TypeMask {
    match value.view() {
        View::Bool(true) => TypeMask::TRUE,
        View::Bool(false) => TypeMask::FALSE,
        View::Int(_) => TypeMask::INT,
        View::Float(_) => TypeMask::FLOAT,
        View::Str(_) => TypeMask::STRING,
        View::Array(_) => TypeMask::ARRAY,
        _ => TypeMask::NULL,
    }
}

/// A constant value's type in messages, with `true` and `false` told apart.
pub(crate) fn value_name(value: &Value) -> &'static str {
    mask_of(value).keywords().next().unwrap_or_default()
}

/// Makes a value that is known at compile time fit a type, or gives the name of its own.
pub(super) fn fit(initializer: &mut Initializer, ty: Option<&Type>) -> std::result::Result<(), &'static str> {
    let (Initializer::Value(value), Some(ty)) = (initializer, ty) else { return Ok(()) };
    match value.as_int() {
        _ if ty.mask.contains(mask_of(value)) => {}
        Some(int) if ty.mask.contains(TypeMask::FLOAT) => *value = (int as f64).into(),
        _ => return Err(if value.as_bool().is_some() { "bool" } else { value_name(value) }),
    }
    Ok(())
}

fn of_classes(names: Vec<Str>) -> Type {
    Type { mask: TypeMask::empty(), classes: [names.into()].into() }
}

fn has_class(names: &[Str], name: &Str) -> bool {
    names.iter().any(|other| other.eq_ignore_ascii_case(name))
}

impl<'a> Compiler<'a> {
    pub(super) fn optional_type(&mut self, ty: Option<tree::Type<'a>>) -> Result<Option<Type>> {
        ty.map(|ty| self.declared_type(ty)).transpose()
    }

    fn declared_type(&mut self, written: tree::Type<'a>) -> Result<Type> {
        let ty = match written {
            tree::Type::Named(name) => return self.single_type(name),
            tree::Type::Intersection(names) => return self.intersection(names),
            tree::Type::Union(members) => self.union(members)?,
            tree::Type::Nullable(name) => match self.single_type(name)? {
                ty if ty.mask == TypeMask::MIXED => {
                    fail!(self, "Type mixed cannot be marked as nullable since mixed already includes null")
                }
                ty if ty.mask == TypeMask::NULL => fail!(self, "null cannot be marked as nullable"),
                ty => Type { mask: ty.mask | TypeMask::NULL, ..ty },
            },
        };
        if ty.mask.contains(TypeMask::VOID) {
            fail!(self, "Void can only be used as a standalone type");
        }
        if ty.mask.contains(TypeMask::NEVER) {
            fail!(self, "never can only be used as a standalone type");
        }
        Ok(ty)
    }

    fn single_type(&mut self, name: Name<'a>) -> Result<Type> {
        let is_iterable = is_named(name.text, "iterable");
        let keyword = TypeMask::from_keyword(name.text);
        if name.kind != NameKind::Unqualified && (is_iterable || keyword.is_some_and(|mask| mask != TypeMask::STATIC)) {
            fail!(self, "Type declaration '{}' must be unqualified", Shown(&name.text.to_ascii_lowercase()));
        }
        if is_iterable {
            return Ok(Type::parse("iterable"));
        }
        if let Some(mask) = keyword.filter(|&mask| mask != TypeMask::STATIC) {
            return Ok(mask.into());
        }
        let mut class = self.class_name(name)?;
        match relative_class(class) {
            Some(ClassExpr::Static) => {
                return self.relative_class_name(ClassExpr::Static).map(|_| TypeMask::STATIC.into());
            }
            // An anonymous class's name is not fit to show.
            Some(relative) => {
                class = self.relative_class_name(relative)?.filter(|name| !name.contains(&0)).unwrap_or(class)
            }
            None => {
                self.check_class_name(class, "a type name")?;
                self.warn_if_confusable(name, class);
            }
        }
        Ok(of_classes(vec![self.string(class)]))
    }

    fn warn_if_confusable(&mut self, name: Name<'a>, class: &[u8]) {
        let meant = match name.text {
            b"boolean" => Some("bool"),
            b"integer" => Some("int"),
            b"double" => Some("float"),
            b"resource" => None,
            _ => return,
        };
        if name.kind != NameKind::Unqualified || self.names.imported(ImportKind::Class, name.text).is_some() {
            return;
        }
        let problem = match meant {
            Some(meant) => format!("will be interpreted as a class name. Did you mean \"{meant}\"?"),
            None => "is not a supported builtin type and will be interpreted as a class name.".into(),
        };
        let import = if self.names.namespace.is_empty() { "" } else { " or import the class with \"use\"" };
        let message =
            format!("\"{}\" {problem} Write \"\\{}\"{import} to suppress this warning", Shown(name.text), Shown(class));
        self.warn(Severity::CompileWarning, message);
    }

    fn intersection(&mut self, members: &[Name<'a>]) -> Result<Type> {
        let mut names = Vec::new();
        for &member in members {
            let ty = self.single_type(member)?;
            let name = match ty.classes.first() {
                Some(class) if ty.mask.is_empty() && relative_class(&class[0]).is_none() => class[0].clone(),
                _ => fail!(self, "Type {ty} cannot be part of an intersection type"),
            };
            if has_class(&names, &name) {
                fail!(self, "Duplicate type {name} is redundant");
            }
            names.push(name);
        }
        Ok(of_classes(names))
    }

    fn union(&mut self, members: &[tree::Type<'a>]) -> Result<Type> {
        let (mut mask, mut classes, mut names_class) = (TypeMask::empty(), Vec::<Box<[Str]>>::new(), false);
        for &member in members {
            let ty = self.declared_type(member)?;
            let added = ty.mask - TypeMask::WRITTEN_ITERABLE;
            if added == TypeMask::MIXED {
                fail!(self, "Type mixed can only be used as a standalone type");
            }
            if mask.intersects(added) {
                fail!(self, "Duplicate type {} is redundant", Type::from(mask & added));
            }
            if (mask | added).contains(TypeMask::BOOL)
                && mask.intersects(TypeMask::BOOL)
                && added.intersects(TypeMask::BOOL)
            {
                fail!(self, "Type contains both true and false, bool must be used instead");
            }
            mask |= added;
            names_class |= added.is_empty() || added == TypeMask::STATIC;
            for names in ty.classes {
                classes.iter().try_for_each(|earlier| self.check_not_redundant(earlier, &names))?;
                classes.push(names);
            }
        }
        let ty = Type { mask, classes: classes.into() };
        if mask.contains(TypeMask::OBJECT) && names_class {
            fail!(self, "Type {ty} contains both object and a class type, which is redundant");
        }
        Ok(ty)
    }

    /// Two members of a union, of which neither may include the other.
    fn check_not_redundant(&self, earlier: &[Str], later: &[Str]) -> Result {
        let (smaller, larger) = if earlier.len() > later.len() { (later, earlier) } else { (earlier, later) };
        if !smaller.iter().all(|name| has_class(larger, name)) {
            return Ok(());
        }
        let (general, specific) = (of_classes(smaller.to_vec()), of_classes(larger.to_vec()));
        match larger.len() {
            1 => fail!(self, "Duplicate type {specific} is redundant"),
            length if length == smaller.len() => fail!(self, "Type {specific} is redundant with type {general}"),
            _ => fail!(self, "Type {specific} is redundant as it is more restrictive than type {general}"),
        }
    }
}
