//! The classes and functions that outlast a program, and the values in them that do not.
#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::rc::Rc;

use hashbrown::HashMap;
use hathi_bytecode::{ClassDecl, FunctionDecl, FunctionKind, Initializer};
use hathi_heap::{Array, Ref, Value};

use crate::link::Linked;
use crate::{Class, ClassConstant, ClassRef, Function, FunctionRef, Property, Storage, Vm};

#[derive(Default)]
pub(crate) struct Declarations {
    classes: HashMap<*const ClassDecl, Rc<KeptClass>>,
    /// Named functions, and the main code of files.
    functions: HashMap<*const FunctionDecl, FunctionRef>,
    /// The cell of each `static` variable, which code points at. It is undefined while it is not bound.
    statics: HashMap<(*const Function, i64), Ref>,
    /// What the running program has declared or evaluated, of which something must be forgotten.
    used_classes: Vec<Rc<KeptClass>>,
    bound: Vec<(FunctionRef, Ref)>,
    evaluated: Vec<&'static ClassConstant>,
}

pub(crate) struct KeptClass {
    pub linked: Linked,
    is_literal: bool,
    statics: Box<[&'static Property]>,
}

/// Empties a cell whose content a program no longer borrows. Twins that point into it are parked until it is set again.
fn empty<T>(cell: &OnceCell<T>) {
    // SAFETY: all of a `OnceCell` is mutable through a shared reference, and no code is running.
    drop(unsafe { std::ptr::from_ref(cell).cast_mut().replace(OnceCell::new()) });
}

impl Class {
    /// Whether initialising it runs no code, and so comes out the same in every program.
    pub(crate) fn is_literal(&'static self) -> bool {
        let has_code = |property: &&Property| matches!(property.decl.default, Some(Initializer::Code { .. }));
        self.builtin.is_some()
            || (self.constants.values().all(|constant| constant.is_literal())
                && !self.properties.values().any(has_code)
                && self.parent.is_none_or(Class::is_literal))
    }
}

impl KeptClass {
    fn new(linked: Linked) -> KeptClass {
        let class = linked.class;
        let own = class.properties.values().copied().filter(|property| property.class == class && property.is_static());
        KeptClass { is_literal: class.is_literal(), statics: own.collect(), linked }
    }

    fn forget_values(&self) {
        let state = &self.linked.class.state;
        if !self.is_literal {
            empty(&state.template);
            state.has_statics.set(false);
        }
        for property in &self.statics {
            let Storage::Static(value) = &property.storage else { continue };
            value.replace(match &property.decl.default {
                _ if !state.has_statics.get() => Value::UNINIT,
                Some(Initializer::Value(default)) => default.clone(),
                _ if property.ty.is_some() => Value::UNINIT,
                _ => Value::NULL,
            });
        }
    }
}

impl Declarations {
    pub fn forget_values(&mut self) {
        self.used_classes.drain(..).for_each(|class| class.forget_values());
        for (function, variable) in self.bound.drain(..) {
            function.statics.replace(Array::new());
            variable.set(Value::UNDEF);
        }
        self.evaluated.drain(..).for_each(|constant| empty(&constant.value));
    }

    /// What was last made of this declaration, if it fits.
    pub fn reuse_class(&mut self, decl: &Rc<ClassDecl>, fits: impl FnOnce(&Linked) -> bool) -> Option<Rc<KeptClass>> {
        let class = self.classes.get(&Rc::as_ptr(decl)).filter(|class| fits(&class.linked))?;
        if !class.is_literal || !class.statics.is_empty() {
            self.used_classes.push(class.clone());
        }
        Some(class.clone())
    }

    pub fn keep_class(&mut self, linked: Linked) {
        let decl = linked.class.decl.clone();
        self.classes.insert(Rc::as_ptr(&decl), Rc::new(KeptClass::new(linked)));
        self.reuse_class(&decl, |_| true);
    }

    pub fn note_evaluated(&mut self, constant: &'static ClassConstant) {
        self.evaluated.push(constant);
    }
}

impl Vm {
    /// The cell for a `static` variable of the running function, which is being given its first value.
    pub(crate) fn new_static(&mut self, index: i64, value: Value) -> Ref {
        let (variable, function) = (Ref::new(value), self.stack.frame().function_ref());
        let Some(kept) = self.kept.as_mut().filter(|_| !function.is_closure()) else { return variable };
        let variable = match function.decl.kind {
            FunctionKind::Function | FunctionKind::Method | FunctionKind::Hook(_) => {
                let cell = kept.declarations.statics.entry((Rc::as_ptr(&function), index)).or_insert(variable.clone());
                if cell.is_typed() {
                    *cell = variable
                } else {
                    cell.set(variable.get())
                }
                cell.clone()
            }
            _ => variable,
        };
        kept.declarations.bound.push((function, variable.clone()));
        variable
    }

    /// Whether an earlier program has declared this function.
    pub(crate) fn is_kept_function(&self, decl: &Rc<FunctionDecl>) -> bool {
        self.kept.as_ref().is_some_and(|kept| kept.declarations.functions.contains_key(&Rc::as_ptr(decl)))
    }

    /// The function for a declaration that is never freed.
    pub(crate) fn lasting_function(&mut self, decl: &Rc<FunctionDecl>, scope: Option<ClassRef>) -> FunctionRef {
        let make = || Rc::new(Function::new(decl.clone(), scope));
        let Some(kept) = &mut self.kept else { return make() };
        let function = kept.declarations.functions.entry(Rc::as_ptr(decl)).or_insert_with(make);
        if function.scope != scope {
            *function = make();
        }
        function.clone()
    }
}
