//! What a twin or a piece of machine code takes names to mean.

use std::rc::Rc;

use hathi_heap::{Ref, Str, Tag, Template, Value, View};

use crate::{ClassConstant, ClassRef, FunctionRef, Vm};

/// Something that held when code was made. Once it holds for a program, it does until that ends.
#[derive(Clone)]
pub(crate) enum Need {
    /// By lower-cased name, as is a function.
    Class(Str, ClassRef),
    Function(Str, FunctionRef),
    Constant(Str, Value),
    /// It has been evaluated, and to this value if that is plain.
    ClassConstant(&'static ClassConstant, Option<Value>),
    /// The class has been initialised, and with those of its defaults that are plain.
    Template(ClassRef, Box<[Option<Value>]>),
    /// This `static` variable has been bound.
    Static(Ref),
    /// No class has some name. Code that assumes so must notice by itself when one does.
    NoClass,
    /// No function or constant has this lower-cased name.
    Absent(Str),
}

/// Whether a value has no identity, so that an equal one can stand for it.
fn is_plain(value: &Value) -> bool {
    const MOST_DEPTH: u32 = 16;
    fn within(value: &Value, depth: u32) -> bool {
        match value.view() {
            _ if value.as_reference().is_some() || value.as_object().is_some() || value.as_resource().is_some() => {
                false
            }
            View::Array(array) => depth > 0 && array.values().all(|element| within(&element, depth - 1)),
            _ => true,
        }
    }
    within(value, MOST_DEPTH)
}

/// Whether a plain value cannot be told from another value.
fn is_same(plain: &Value, other: &Value) -> bool {
    match (plain.view(), other.view()) {
        _ if other.as_reference().is_some() => false,
        (View::Str(one), View::Str(other)) => one == other,
        (View::Array(one), View::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other.iter()).all(|(a, b)| a.0 == b.0 && is_same(&a.1, &b.1))
        }
        (View::Int(_) | View::Float(_), _) => plain.tag() == other.tag() && plain.payload() == other.payload(),
        _ => plain.tag() == other.tag(),
    }
}

fn if_plain(value: Value) -> Option<Value> {
    Some(value).filter(is_plain)
}

impl Need {
    pub fn is_met(&self, vm: &Vm) -> bool {
        let fits =
            |expected: &Option<Value>, value: &Value| expected.as_ref().is_none_or(|plain| is_same(plain, value));
        match self {
            Need::Class(name, class) => vm.symbols.classes.get_str(name) == Some(class),
            Need::Function(name, function) => {
                vm.symbols.functions.get_str(name).is_some_and(|found| Rc::ptr_eq(found, function))
            }
            Need::Constant(name, value) => vm
                .symbols
                .constants
                .get_str(name)
                .is_some_and(|constant| constant.attributes.is_empty() && is_same(value, &constant.value)),
            Need::ClassConstant(constant, expected) => constant.value.get().is_some_and(|value| fits(expected, value)),
            Need::Template(class, defaults) => class.state.template.get().is_some_and(|template| {
                defaults.iter().zip(0..).all(|(expected, slot)| fits(expected, &template.get(slot)))
            }),
            Need::Static(variable) => variable.tag() != Tag::Undef,
            Need::NoClass | Need::Absent(_) => true,
        }
    }

    /// Whether the two are about the same thing.
    pub fn repeats(&self, other: &Need) -> bool {
        match (self, other) {
            (Need::Class(name, class), Need::Class(other_name, other)) => class == other && name == other_name,
            (Need::Function(_, function), Need::Function(_, other)) => Rc::ptr_eq(function, other),
            (Need::Constant(name, value), Need::Constant(other_name, other)) => {
                name == other_name && is_same(value, other)
            }
            _ => false,
        }
    }
}

impl Vm {
    /// Whether code may hold on to this value.
    pub fn may_keep(&self, value: &Value) -> bool {
        self.kept.is_none() || is_plain(value)
    }

    /// The same for a template's defaults.
    pub fn may_keep_defaults(&self, template: &Template) -> bool {
        let slots = self.class_with_id(template.class_id()).slots.len() as u32;
        self.kept.is_none() || (0..slots).all(|slot| is_plain(&template.get(slot)))
    }

    /// A class's template, if the class has been initialised.
    pub fn ready_template(&self, class: ClassRef) -> Option<&'static Template> {
        let template = class.state.template.get()?;
        self.note(|| {
            let defaults = (0..class.slots.len() as u32).map(|slot| if_plain(template.get(slot)));
            (!class.is_literal()).then(|| Need::Template(class, defaults.collect()))
        });
        Some(template)
    }

    /// A class constant's value, if it has been evaluated.
    pub(crate) fn ready_value(&self, constant: &'static ClassConstant) -> Option<&'static Value> {
        let value = constant.value.get()?;
        self.note(|| (!constant.is_literal()).then(|| Need::ClassConstant(constant, if_plain(value.clone()))));
        Some(value)
    }

    /// A reference to a function's `static` variable, if that has been bound.
    pub(crate) fn ready_static(&self, function: &crate::Function, index: u32) -> Option<Value> {
        let variable = function.statics.borrow().get(i64::from(index))?.to_value();
        self.note(|| variable.as_reference().cloned().map(Need::Static));
        Some(variable)
    }

    pub(crate) fn note_constant(&self, key: &[u8], value: &Value) {
        self.note(|| is_plain(value).then(|| Need::Constant(Str::new(key), value.clone())));
    }

    #[inline]
    pub(crate) fn is_noting(&self) -> bool {
        self.symbols.needs.is_some()
    }

    #[inline]
    pub(crate) fn note(&self, need: impl FnOnce() -> Option<Need>) {
        if let Some(needs) = &self.symbols.needs {
            needs.borrow_mut().extend(need());
        }
    }

    /// Does something that runs no PHP code, and gives what its look-ups have found.
    pub(crate) fn noting<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> (T, Vec<Need>) {
        let outer = self.symbols.needs.replace(Default::default());
        let result = work(self);
        (result, std::mem::replace(&mut self.symbols.needs, outer).unwrap_or_default().into_inner())
    }

    /// Drops the needs of a function's code that need no checking.
    pub(crate) fn simplify(&mut self, function: &FunctionRef, needs: &mut Vec<Need>) {
        let Some(kept) = &mut self.kept else { return };
        needs.retain(|need| match need {
            Need::Class(name, class) => {
                !(function.scope.is_some_and(|scope| scope.is_a(class)) && name.eq_ignore_ascii_case(&class.name))
            }
            Need::Absent(name) => {
                let mut users = kept.absent.insert(name.clone(), Vec::new()).unwrap_or_default();
                users.retain(|user| user.strong_count() > 0 && user.as_ptr() != Rc::as_ptr(function));
                users.push(Rc::downgrade(function));
                kept.absent.insert(name.clone(), users);
                false
            }
            _ => true,
        });
    }

    /// Starts over with the code that fell back on a global name for want of this lower-cased one, which is being declared.
    pub(crate) fn note_declared(&mut self, key: &Str) {
        let Some(kept) = self.kept.as_mut().filter(|kept| kept.absent.get_str(key).is_some()) else { return };
        let users = kept.absent.remove(key).unwrap_or_default();
        users.iter().filter_map(std::rc::Weak::upgrade).for_each(|function| function.forget_twins());
        self.discard_compiled_code();
    }
}
