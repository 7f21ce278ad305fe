//! Variables by name: `$$name`, `$GLOBALS`, `compact`, and the variables that included files share.
//!
//! A variable lives in a register of the innermost frame whose code names it. Starting a script moves
//! the variables that it names out of its includer's scope, and ending it moves them back. A variable
//! that no running code names lives in a table: the function frame's, or the global one.

use hathi_bytecode::Scope;
use hathi_heap::{Array, Key, Ref, Str, Value};

use crate::place::{Anchor, Target};
use crate::stack::{FrameId, Stack};
use crate::{Error, Result, Vm};

/// Where a variable lives.
#[derive(Clone)]
pub(crate) enum Home {
    /// In [`Scope::Global`] the frame is on the main stack, else on the running one.
    Register(Scope, FrameId, usize),
    /// In the table of a frame on the running stack, or in the global one.
    Table(Option<FrameId>, Str),
}

impl Vm {
    fn stack_of(&self, scope: Scope) -> &Stack {
        self.fibers.resumers().last().filter(|_| scope == Scope::Global).unwrap_or(&self.stack)
    }

    pub(crate) fn stack_of_mut(&mut self, scope: Scope) -> &mut Stack {
        self.fibers.main_stack().filter(|_| scope == Scope::Global).unwrap_or(&mut self.stack)
    }

    fn innermost(&self, scope: Scope) -> Option<FrameId> {
        match scope {
            Scope::Current => self.stack.ids().find(|&id| self.stack.at(id).is_user_code()),
            Scope::Global => self.global_frame,
        }
    }

    pub(crate) fn home(&self, scope: Scope, name: &Str) -> Home {
        self.home_from(scope, self.innermost(scope), name)
    }

    fn home_from(&self, scope: Scope, mut frame: Option<FrameId>, name: &Str) -> Home {
        let stack = self.stack_of(scope);
        while let Some(id) = frame {
            if let Some(register) = stack.at(id).function().local_named(name) {
                return Home::Register(scope, id, register);
            }
            if !stack.at(id).is_script() {
                break;
            }
            frame = stack.caller(id);
        }
        Home::Table(frame, name.clone())
    }

    pub(crate) fn variable_table(&mut self, owner: Option<FrameId>) -> &mut Array {
        match owner {
            Some(id) => &mut self.stack.at_mut(id).extras_mut().variables,
            None => &mut self.globals,
        }
    }

    /// As [`Vm::variable_table`], but gives no frame a table: compiled code expects one only where it sees a write by name.
    fn existing_table(&self, owner: Option<FrameId>) -> Option<&Array> {
        owner.map_or(Some(&self.globals), |id| Some(&self.stack.at(id).extras()?.variables))
    }

    /// The variable as it is stored: undefined, a reference, or a value.
    pub(crate) fn peek_variable(&mut self, home: &Home) -> Value {
        match home {
            &Home::Register(scope, id, register) => self.stack_of(scope).register(id, register).clone(),
            Home::Table(owner, name) => self
                .existing_table(*owner)
                .and_then(|table| table.get(name))
                .map_or(Value::UNDEF, |value| value.clone()),
        }
    }

    /// Stores in the variable without following a reference; an undefined value removes it.
    pub(crate) fn replace_variable(&mut self, home: &Home, value: Value) -> Value {
        let old = self.peek_variable(home);
        match home {
            &Home::Register(scope, id, register) => *self.stack_of_mut(scope).register_mut(id, register) = value,
            Home::Table(owner, name) if value.is_undef() => drop(self.variable_table(*owner).remove(name)),
            Home::Table(owner, name) => self.variable_table(*owner).set(name, value),
        }
        old
    }

    /// Moves the variables that the script just pushed names into its registers.
    pub(crate) fn attach_script(&mut self) {
        self.exchange_with_includer();
    }

    /// Moves the ending script's variables back to its includer.
    pub(crate) fn detach_script(&mut self) {
        self.exchange_with_includer();
        if let Some(outer) = self.stack.frame().extras().and_then(|extras| extras.script.as_ref()?.outer_global) {
            self.global_frame = outer;
        }
    }

    fn exchange_with_includer(&mut self) {
        let (id, function) = (self.stack.id(), self.stack.frame().function_ref());
        for (register, name) in function.decl.code.locals.iter().enumerate() {
            let (home, own) =
                (self.home_from(Scope::Current, self.stack.caller(id), name), self.stack.take(id, register));
            let theirs = self.replace_variable(&home, own);
            self.stack.define(id, register, theirs);
        }
    }

    /// A variable of the innermost PHP code, or a global one, if it is defined.
    pub fn variable(&mut self, scope: Scope, name: &Str) -> Option<Value> {
        if scope == Scope::Current && **name == *b"this" {
            return self.this().map(Value::from);
        }
        let home = self.home(scope, name);
        Some(self.peek_variable(&home)).filter(|value| !value.is_undef()).map(Value::unref)
    }

    /// Assigns a variable as `=` does.
    pub fn set_variable(&mut self, scope: Scope, name: &Str, value: Value) -> Result<()> {
        let target = self.variable_target(scope, name)?;
        self.store(&target, value).map(drop)
    }

    /// Assigns a variable of the innermost PHP code, if that code names it or has other variables that it does not name.
    pub fn offer_variable(&mut self, name: &Str, value: Value) -> Result<()> {
        match self.home(Scope::Current, name) {
            Home::Table(owner, _) if self.existing_table(owner).is_none() => Ok(()),
            _ => self.set_variable(Scope::Current, name, value),
        }
    }

    /// Binds a variable as `=&` does.
    pub fn bind_variable(&mut self, scope: Scope, name: &Str, reference: Ref) -> Result<()> {
        let target = self.variable_target(scope, name)?;
        self.bind(&target, reference)
    }

    pub(crate) fn variable_target(&mut self, scope: Scope, name: &Str) -> Result<Target> {
        if scope == Scope::Current && **name == *b"this" {
            return Err(Error::error("Cannot re-assign $this"));
        }
        Ok(Target::at(Anchor::Variable(self.home(scope, name))))
    }

    /// Every defined variable of the scope, by name. Shared references stay references.
    pub fn variables(&mut self, scope: Scope) -> Array {
        let stack = self.stack_of(scope);
        let mut frames = Vec::new();
        let mut next = self.innermost(scope);
        while let Some(id) = next.filter(|_| frames.last().is_none_or(|&inner| stack.at(inner).is_script())) {
            frames.push(id);
            next = stack.caller(id);
        }
        let owner = frames.last().copied().filter(|&id| !stack.at(id).is_script());
        let named = frames.iter().rev().flat_map(|&id| {
            let names = stack.at(id).function().decl.code.named_locals().iter().enumerate();
            names.map(move |(register, name)| {
                (Key::normalized(name.clone()), stack.register(id, register).copy_element())
            })
        });
        let named: Vec<_> = named.collect();
        let table = crate::properties::with_array_keys(self.existing_table(owner).cloned().unwrap_or_default());
        let unnamed: Vec<_> = table.iter().map(|(key, value)| (key, value.copy_element())).collect();
        let mut variables = Array::new();
        for (name, value) in if owner.is_some() { [named, unnamed] } else { [unnamed, named] }.into_iter().flatten() {
            if !value.is_undef() {
                variables.set(name, value);
            }
        }
        variables
    }
}
