//! `Closure`: a function with its `$this`, its scope and the variables it captured.

use std::cmp::Ordering;
use std::rc::Rc;

use hathi_bytecode::{CaptureMode, Op, Operand, Scope};

use super::HeldCallable;
use crate::Function;
use crate::prelude::*;

#[derive(Default, Trace)]
pub struct Closure {
    pub(crate) call: HeldCallable,
    /// By position among the function's captures. One that was undefined is [`Closure::ABSENT`].
    pub(crate) captured: Array,
    /// References, by position among the function's `static` variables.
    pub(crate) statics: Array,
    /// The function before it was bound to another scope, which caches the bound ones.
    #[trace(skip)]
    origin: Option<FunctionRef>,
}

impl Closure {
    /// No program sees the list of captured values, so it may hold what no other array does.
    pub(crate) const ABSENT: Value = Value::UNINIT;

    /// The closure that a `function () {}` or `fn` makes, from the template of its class.
    #[inline(always)]
    pub fn make(
        template: &hathi_heap::Template,
        function: &FunctionRef,
        this: Option<&Object>,
        called: Option<ClassRef>,
        captured: Array,
    ) -> Object {
        let mut state = Closure { captured, ..Closure::default() };
        (state.call.function, state.call.called) = (Some(function.clone()), called);
        state.call.this.set(this.filter(|_| !function.is_static()));
        Object::with_state(template, state)
    }

    /// The reference of one of its `static` variables, once that is initialised.
    pub fn static_variable(object: &Object, index: u32) -> Option<Value> {
        object.state::<Closure>().statics.get(i64::from(index)).map(|reference| reference.to_value())
    }

    /// What calling the object calls.
    #[inline(always)]
    pub fn callable(object: &Object) -> Callable {
        let callable = object.state::<Closure>().call.get().expect("a closure is made with its function");
        Callable { closure: Some(object.clone()), ..callable }
    }

    fn captured(object: &Object) -> Array {
        let state = object.state::<Closure>();
        let present =
            |position: i64| Some((position, state.captured.get_in_list(position).filter(|value| !value.is_undef())?));
        (0..state.captured.len() as i64)
            .filter_map(present)
            .map(|(position, value)| (position, value.to_value()))
            .collect()
    }

    /// The variables that it captured with `use`, by name.
    pub fn used_variables(object: &Object) -> Array {
        let (function, captured) = (Closure::callable(object).function, Closure::captured(object));
        let name = |index: usize| &function.decl.code.locals[function.decl.captures[index].inner.0 as usize];
        captured
            .iter()
            .filter_map(|(index, value)| Some((name(index.as_int()? as usize), value.copy_element())))
            .collect()
    }
}

impl Function {
    /// The same body in another scope.
    fn in_scope(self: &Rc<Function>, scope: Option<ClassRef>) -> FunctionRef {
        if self.scope == scope || !self.is_closure() {
            return self.clone();
        }
        let mut rebound = self.rebound.borrow_mut();
        rebound.iter().find(|function| function.scope == scope).cloned().unwrap_or_else(|| {
            let function = Rc::new(Function::new(self.decl.clone(), scope));
            rebound.push(function.clone());
            function
        })
    }
}

impl Vm {
    #[inline]
    pub(crate) fn new_closure(&mut self, state: Closure) -> Result<Object> {
        let class = self.symbols.closure_class.unwrap_or_else(|| self.builtin_class("Closure"));
        self.symbols.closure_class = Some(class);
        Ok(Object::with_state(self.initialize_class(class)?, state))
    }

    /// `Closure::fromCallable`.
    pub fn closure_of(&mut self, callable: Callable) -> Result<Object> {
        let is_invoke =
            callable.function.scope == Some(self.builtin_class("Closure")) && callable.function.name == "__invoke";
        match callable.closure.as_ref().or(callable.this.as_ref().filter(|_| is_invoke)) {
            Some(closure) => Ok(closure.clone()),
            None => self.new_closure(Closure { call: callable.into(), ..Closure::default() }),
        }
    }

    /// Makes one of the running function's closures.
    pub(crate) fn make_closure(&mut self, index: u32) -> Result<Object> {
        let (id, outer) = (self.stack.id(), self.stack.frame().function_ref());
        let function = outer.inner(index).clone();
        let mut captured = Array::with_capacity(function.decl.captures.len());
        for (capture, position) in function.decl.captures.iter().zip(0i64..) {
            let register = capture.outer.0 as usize;
            let value = match capture.mode {
                CaptureMode::Reference => self.stack.register_mut(id, register).make_reference().into(),
                _ if !self.stack.register(id, register).is_undef() => self.stack.register(id, register).deref_value(),
                CaptureMode::Value => {
                    self.warn_undefined_variable(Scope::Current, &outer.decl.code.locals[register])?.into()
                }
                CaptureMode::Implicit => Closure::ABSENT,
            };
            if captured.len() as i64 == position {
                captured.push(value);
            } else {
                captured.set(position, value);
            }
        }
        let this = self.stack.frame().this().filter(|_| !function.is_static()).cloned();
        let call = Callable { this, ..Callable::of_static(function, self.called_class()) }.into();
        self.new_closure(Closure { call, captured, ..Closure::default() })
    }

    /// The values of a function's `static` variables by name, after a closure's captured ones. One that has
    /// not been initialised has its initial value if that is a constant, and else null.
    pub fn static_variables(&self, callable: &Callable) -> Array {
        let closure = callable.closure.as_ref().filter(|_| callable.function.is_closure());
        let statics = closure.map_or_else(
            || callable.function.statics.borrow().clone(),
            |closure| closure.state::<Closure>().statics.clone(),
        );
        let mut variables = closure.map(Closure::used_variables).unwrap_or_default();
        let code = &callable.function.decl.code;
        for (name, index) in code.statics.iter().zip(0i64..) {
            let initial = || {
                code.ops.iter().find_map(|op| match *op {
                    Op::InitStatic { index: own, value: Operand::Const(id), .. } if i64::from(own) == index => {
                        Some(code.constants[id.0 as usize].clone())
                    }
                    _ => None,
                })
            };
            variables.set(name, statics.get(index).map(|value| value.deref_value()).or_else(initial));
        }
        variables
    }

    /// The closure with another `$this` and scope, or `None` after a warning.
    fn rebind_closure(
        &mut self,
        closure: &Object,
        this: Option<&Object>,
        scope: Option<ClassRef>,
    ) -> Result<Option<Closure>> {
        let old = Closure::callable(closure);
        let (function, is_written) = (&old.function, old.function.is_closure());
        let refusal = match (this, function.scope.filter(|_| !is_written)) {
            (Some(_), _) if function.is_static() => "Cannot bind an instance to a static closure".into(),
            (Some(this), Some(class)) if !self.instance_of(this, class) => {
                format!("Cannot bind method {function}() to object of class {}", self.class_of(this))
            }
            (None, Some(_)) if !function.is_static() => "Cannot unbind $this of method".into(),
            (None, None) if old.this.is_some() && function.decl.uses_this => {
                "Cannot unbind $this of closure using $this".into()
            }
            _ if scope == function.scope => String::new(),
            _ if let Some(scope) = scope.filter(|scope| scope.builtin.is_some()) => {
                format!("Cannot bind closure to scope of internal class {scope}")
            }
            (_, Some(_)) => "Cannot rebind scope of closure created from method".into(),
            _ if !is_written => "Cannot rebind scope of closure created from function".into(),
            _ => String::new(),
        };
        if !refusal.is_empty() {
            return self.raise(Level::WARNING, format!("{refusal}, this will be an error in PHP 9")).map(|()| None);
        }
        let scope = scope.or(this.filter(|_| is_written).map(|_| self.builtin_class("Closure")));
        let mut state = Closure::copy(closure);
        let origin = state.origin.get_or_insert_with(|| function.clone());
        let this = this.filter(|_| scope.is_some()).cloned();
        state.call = Callable { function: origin.in_scope(scope), this, called: scope, closure: None, ..old }.into();
        Ok(Some(state))
    }
}

#[php_class(final, not_serializable, strict_properties)]
impl Closure {
    /// A copy whose `static` variables go their own way.
    #[php(skip)]
    fn copy(object: &Object) -> Closure {
        let state = object.state::<Closure>();
        let statics = state.statics.iter().map(|(index, value)| (index, Ref::new(value.deref_value()))).collect();
        Closure {
            call: state.call.get().map(Into::into).unwrap_or_default(),
            captured: state.captured.clone(),
            statics,
            origin: state.origin.clone(),
        }
    }

    #[php(private)]
    fn __construct(this: &Object) -> Result<()> {
        let _ = this;
        Err(Error::error(Closure::refuses_new()))
    }

    #[php(returns = "?Closure")]
    fn bind(
        vm: &mut Vm,
        #[ty("Closure")] closure: &Object,
        new_this: Option<&Object>,
        #[ty("object|string|null")]
        #[default("static")]
        new_scope: &Value,
    ) -> Result<Option<Object>> {
        let scope = match new_scope.view() {
            View::Object(object) => Some(vm.class_of(object)),
            View::Str(name) if *name == "static" => Closure::callable(closure).function.scope,
            View::Str(name) => match vm.load_class(name)? {
                None => return vm.raise(Level::WARNING, format!("Class \"{name}\" not found")).map(|()| None),
                class => class,
            },
            _ => None,
        };
        vm.rebind_closure(closure, new_this, scope)?.map(|state| vm.new_closure(state)).transpose()
    }

    #[php(returns = "?Closure")]
    fn bind_to(
        vm: &mut Vm,
        this: &Object,
        new_this: Option<&Object>,
        #[ty("object|string|null")]
        #[default("static")]
        new_scope: &Value,
    ) -> Result<Option<Object>> {
        Closure::bind(vm, this, new_this, new_scope)
    }

    #[php(named)]
    fn call(vm: &mut Vm, call: &Call, this: &Object, new_this: &Object, _args: &[Value]) -> Result<Value> {
        let Some(state) = vm.rebind_closure(this, Some(new_this), Some(vm.class_of(new_this)))? else {
            return Ok(Value::NULL);
        };
        // The original keeps the bound function alive, and shares its variables with the call.
        this.state_mut::<Closure>().origin = state.origin;
        let callable = Callable { closure: Some(this.clone()), ..state.call.get().expect("it was just bound") };
        Err(Error::tail_call(callable, super::functions::forwarded(call, 1)))
    }

    #[php(returns = "Closure")]
    fn from_callable(vm: &mut Vm, #[ty("callable", unchecked)] callback: &Value) -> Result<Object> {
        let callable = vm
            .callable(callback)?
            .map_err(|reason| Error::type_error(format!("Failed to create closure from callable: {reason}")))?;
        vm.closure_of(callable)
    }

    #[php(returns = "Closure")]
    fn get_current(vm: &mut Vm) -> Result<Object> {
        let caller = vm
            .stack
            .caller(vm.stack.id())
            .map(|caller| vm.stack.at(caller))
            .filter(|caller| caller.function().is_closure());
        caller
            .and_then(|caller| caller.closure().cloned())
            .ok_or_else(|| Error::error("Current function is not a closure"))
    }

    #[php(named, returns = "")]
    fn __invoke(call: &Call, this: &Object, #[prefer_ref] _args: &[Value]) -> Result<Value> {
        Err(Error::tail_call(Closure::callable(this), super::functions::forwarded(call, 0)))
    }

    #[php(hook)]
    fn refuses_new() -> String {
        "Instantiation of class Closure is not allowed".into()
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        *copy.state_mut() = Closure::copy(original);
        Ok(())
    }

    #[php(hook)]
    fn compare(vm: &mut Vm, left: &Object, right: &Object) -> Result<Option<Ordering>> {
        let held =
            |object: &Object| object.state::<Closure>().call.get().filter(|callable| !callable.function.is_closure());
        let is_same =
            vm.class_of(left) == vm.class_of(right) && held(left).is_some_and(|left| Some(left) == held(right));
        Ok(Some(if is_same { Ordering::Equal } else { Ordering::Greater }))
    }

    #[php(hook)]
    fn properties(vm: &mut Vm, object: &Object, purpose: Purpose, mut shown: Array) -> Result<Array> {
        let callable = Closure::callable(object);
        let function = &callable.function;
        if purpose != Purpose::Debug {
            return Ok(shown);
        }
        if function.is_closure() {
            shown.set("name", &function.name);
            shown.set("file", &function.decl.source.file);
            shown.set("line", function.decl.source.first_line);
        } else {
            shown.set("function", vm.callable_name(&object.as_value())?);
        }
        let required = function.required_parameters();
        let parameters = function.decl.parameters.iter().enumerate().filter(|_| callable.magic_name.is_none()).map(
            |(index, parameter)| {
                let name = [if parameter.by_reference { &b"&$"[..] } else { b"$" }, &parameter.name].concat();
                (Str::new(&name), if index < required { "<required>" } else { "<optional>" })
            },
        );
        let non_empty = |array: Array| Some(Value::from(array.clone())).filter(|_| !array.is_empty());
        shown.extend(non_empty(vm.static_variables(&callable)).map(|statics| ("static", statics)));
        shown.extend(callable.this.as_ref().map(|this| ("this", this)));
        shown.extend(non_empty(parameters.collect()).map(|parameters| ("parameter", parameters)));
        Ok(shown)
    }
}

php_exports! { classes: Closure; }
